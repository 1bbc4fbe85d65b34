"""Tells whether the code goes on to the children of a node that it has looked up."""

import re
from functools import cached_property

CHILDREN = rb"\.(?:children|getChildren|getChildMeshes|getChildTransformNodes|get_child)"
AT_ONCE = re.compile(rb"(?:\s*\+\s*\w+)?(?: as \w+)?[\])!?]*(?:\.traverse|%s)" % CHILDREN)
WORD_AT_END = re.compile(rb"\b(\w+)[!?]?$")
ASSIGNED = re.compile(rb"\b(\w+)\s*(?::[\w .<>|]*)?=(?![=>])[^;\n]*$")  # car = scene.getObjectByName(
KEYED = re.compile(rb"\b(\w+): ?$")  # const NAMES = { car: 'Car' }
RENAMED = re.compile(rb"\s*:\s*(\w+)")  # const { Car: car } = nodes
TESTED = re.compile(rb"\b(\w+)\??\.name\b[^;\n]*$")  # if (part.name ===
PARENT_OR_CHILDREN = re.compile(rb"\.parent[!?]?\.name\b[^;\n]*$|\{[^{}]*\bchildren\b[^{}]*\} ?=[^;\n]*$")
NAME_IN_A_VARIABLE = re.compile(rb"ByName\((?:\w+\.)?(\w+)\)")
BYTES_BEFORE = 100
BYTES_OF_A_BRANCH = 400


class ChildAccess:
    """Follows one variable, within one script."""

    def __init__(self, code: bytes) -> None:
        self._code = code

    def follows(self, start: int, end: int) -> bool:
        """Whether it does so from the lookup between these offsets."""
        code = self._code
        if AT_ONCE.match(code, end):
            return True
        if not self._parents and not self._may_go_by_parent:
            return False
        before = _line_before(code, start)
        if PARENT_OR_CHILDREN.search(before):
            return True
        holders = (ASSIGNED.search(before), KEYED.search(before), RENAMED.match(code, end))
        variables = [found[1] for found in holders if found]
        if not self._parents.isdisjoint([code[start:end], *variables]):
            return True
        tested = TESTED.search(before)  # its variable stands for every node in turn, so only the branch counts
        return bool(tested and tested[1] in _parents_in(code[end : end + BYTES_OF_A_BRANCH]))

    @cached_property
    def _parents(self) -> set[bytes]:
        """With the constants that name them: COINS, in `coins = scene.getObjectByName(COINS)`."""
        parents = _parents_in(self._code)
        for found in NAME_IN_A_VARIABLE.finditer(self._code):
            assigned = ASSIGNED.search(_line_before(self._code, found.start()))
            if AT_ONCE.match(self._code, found.end()) or (assigned and assigned[1] in parents):
                parents.add(found[1])
        return parents

    @cached_property
    def _may_go_by_parent(self) -> bool:
        return b".parent" in self._code or b"children" in self._code


def _line_before(code: bytes, offset: int) -> bytes:
    return code[max(offset - BYTES_BEFORE, 0) : offset].rpartition(b"\n")[2]


def _parents_in(code: bytes) -> set[bytes]:
    """The variables whose children are asked for."""
    places = (found.start() for found in re.finditer(CHILDREN, code))
    words = (WORD_AT_END.search(code, max(place - BYTES_BEFORE, 0), place) for place in places)
    return {word[1] for word in words if word}
