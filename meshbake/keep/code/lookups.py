"""Turns a script into the patterns by which it could look up a name."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .languages import LANGUAGES, MARKUP_SUFFIXES, TSX, TYPESCRIPT, Language, parser_for
from .literals import literal_texts, quoted_stretches
from .markup import code_snippets
from .patterns import Pattern, containing, ending, regex_patterns, starting

if TYPE_CHECKING:
    from tree_sitter import Node

NAME_TESTS: dict[str, Callable[..., Pattern]] = {
    **dict.fromkeys(("startsWith", "starts_with", "begins_with", "strip_prefix", "trim_prefix"), starting),
    **dict.fromkeys(("endsWith", "ends_with", "strip_suffix", "trim_suffix"), ending),
    **dict.fromkeys(("includes", "indexOf", "lastIndexOf", "contains", "containsn", "find", "findn"), containing),
}
REGEX_CALL = re.compile(r"\b(RegExp|Regex::new|create_from_string|compile|match|matchAll|search)$")
CASE_CHANGE = re.compile(rb"(?i)\.to_?(locale|ascii_)?(lower|upper)|\.(findn|containsn|eq_ignore_ascii_case)\b")
# Properties of these are no nodes, though an exporter names nodes Plane, Sphere or floor.
NAMESPACES = (b"THREE.", b"BABYLON.", b"CANNON.", b"RAPIER.", b"Math.", b"console.", b"document.")
NO_NAME = re.compile(r"(\.type\s*[=!]==?|\b(from|import|require\())\s*$")  # before 'Mesh' or the path of a module
MATERIAL_NAME = re.compile(r"(?i)(\bmat|material)\??\.name\b[^&|=]*$")
ABOVE_CHILDREN = re.compile(rb"[\])!?]*\.(children|traverse|getChildren|getChildMeshes|get_child)")
TRACK_PROPERTY = re.compile(r"\.(position|quaternion|rotation|scale|visible|material|morphTargetInfluences)\b.*")
CONTEXT_BYTES = 80


class Lookup(NamedTuple):
    pattern: Pattern
    line: int
    is_string: bool = False  # a plain one, which other code may use as the start or a part of a name
    ignores_case: bool = False
    only_materials: bool = False
    reaches_children: bool = False  # the code goes on to what lies below the node


class Lookups(NamedTuple):
    found: list[Lookup]
    has_error: bool


def find_lookups(suffix: str, code: bytes) -> Lookups:
    if suffix in LANGUAGES:
        return _Reader(LANGUAGES[suffix], code).read()
    found: list[Lookup] = []
    has_error = False
    for snippet in code_snippets(code.decode(errors="replace")) if suffix in MARKUP_SUFFIXES else ():
        language = TYPESCRIPT if snippet.is_script else TSX
        lookups = _Reader(language, snippet.code.encode()).read()
        found += [each._replace(line=each.line + snippet.line - 1) for each in lookups.found]
        has_error |= snippet.is_script and lookups.has_error
    return Lookups(found, has_error)


def quoted_lookups(code: bytes) -> list[Lookup]:
    """For text that no grammar has read whole."""
    return [
        Lookup(Pattern((name,)), line, is_string=True)
        for line, text in quoted_stretches(code.decode(errors="replace"))
        for name in _names_in(text)
    ]


def _names_in(text: str) -> set[str]:
    """A string may be a path, "House/Door", or the name of a track, "Door.quaternion"."""
    return {text, *text.split("/"), TRACK_PROPERTY.sub("", text)} - {""}


class _Reader:
    def __init__(self, language: Language, code: bytes) -> None:
        self._language = language
        self._code = code
        self._changes_case = bool(CASE_CHANGE.search(code))

    def read(self) -> Lookups:
        try:
            captures, has_error = parser_for(self._language)(self._code)
        except ImportError:  # GDScript's grammar has no build for Linux on ARM
            return Lookups([], has_error=True)
        readers = {"string": self._string, "regex": self._regex, "property": self._property, "path": self._path}
        found = [lookup for name, nodes in captures.items() for node in nodes for lookup in readers[name](node)]
        return Lookups(sorted(found, key=lambda lookup: lookup.line), has_error)

    def _property(self, node: "Node") -> Iterator[Lookup]:
        if not self._code.endswith(NAMESPACES, 0, node.start_byte):
            yield self._lookup(node, Pattern((self._text(node),)))

    def _path(self, node: "Node") -> Iterator[Lookup]:
        for name in self._text(node).lstrip("$%").strip("\"'").split("/"):
            yield self._lookup(node, Pattern((name.lstrip("%"),)))

    def _regex(self, node: "Node") -> Iterator[Lookup]:
        source, _, flags = self._text(node)[1:].rpartition("/")
        for pattern in regex_patterns(source):
            yield self._lookup(node, pattern, ignores_case="i" in flags or self._changes_case)

    def _string(self, node: "Node") -> Iterator[Lookup]:
        if NO_NAME.search(self._before(node)):
            return
        whole, texts = literal_texts(node, self._language.placeholder)
        callee = self._callee(whole)
        on_material = bool(MATERIAL_NAME.search(callee))
        is_on_name = "name" in callee.lower()
        lookup = self._lookup(whole, Pattern(tuple(texts)), ignores_case=self._changes_case)

        if REGEX_CALL.search(callee):
            for pattern in regex_patterns(".*".join(texts)):
                yield lookup._replace(pattern=pattern, ignores_case=True)
        if test := NAME_TESTS.get(re.split(r"\W", callee)[-1]):
            pattern = test(*texts)
            # A mark such as "_L" or "#" is no word, but asked of a name it is a convention.
            if pattern.has_word or (is_on_name and test is not containing and _is_mark("".join(texts))):
                yield lookup._replace(pattern=pattern, only_materials=on_material)
        if len(texts) == 1:
            for name in _names_in(texts[0]):
                yield lookup._replace(pattern=Pattern((name,)), is_string=True, only_materials=on_material)
        elif lookup.pattern.has_word:
            yield lookup
            yield lookup._replace(pattern=_last_step(texts))
        elif texts[0] and not any(texts[1:]):  # `P${number}`
            yield lookup._replace(pattern=Pattern((texts[0],), numbered=True))

    def _lookup(self, node: "Node", pattern: Pattern, ignores_case: bool = False) -> Lookup:
        reaches_children = bool(ABOVE_CHILDREN.match(self._code, node.end_byte))
        return Lookup(pattern, node.start_point[0] + 1, ignores_case=ignores_case, reaches_children=reaches_children)

    def _callee(self, argument: "Node") -> str:
        """The code before the call that takes this argument, such as `part.name.startsWith`."""
        call = argument.parent
        is_call = call and call.type in ("arguments", "token_tree")
        return self._before(call).rstrip("?.") if call and is_call else ""

    def _before(self, node: "Node") -> str:
        start = max(node.start_byte - CONTEXT_BYTES, 0)
        return self._code[start : node.start_byte].decode(errors="replace")

    def _text(self, node: "Node") -> str:
        return self._code[node.start_byte : node.end_byte].decode(errors="replace")


def _is_mark(text: str) -> bool:
    return len(text) > 1 or (text != "" and not text.isalnum())


def _last_step(texts: list[str]) -> Pattern:
    """The name at the end of a path such as `Level/Torch${i}`, if that has a word of its own."""
    step = Pattern(tuple("\0".join(texts).rpartition("/")[2].split("\0")))
    return step if step.has_word else Pattern(tuple(texts))
