"""Finds tests of a name against a variable, as in `name.startsWith(prefix)`. Any string may end up there."""

import re

NAME_TEST = re.compile(
    rb"""ame\b(?:\??\.trim\(\))?(?P<case>\??\.to_?[lLuU]\w+\(\))?\??\.(?:as_str\(\)\.)?
    (?:(?P<within>(?:includes|indexOf|contains|match)\(\s*[\w&`]|split\([^()\n]{1,9}\)(?:\[[1-9]|\.(?:pop|at|includes)))
    |(?P<start>(?:starts_?[wW]ith|begins_with)\(\s*[\w&`]|split\(|(?:slice|substr|substring)\(0,)
    |(?P<end>ends_?[wW]ith\(\s*[\w&`]|slice\(-)
    |(?P<number>replace\())""",
    re.VERBOSE,
)
NAME_FROM_VARIABLES = [re.compile(call + rb"(?:`\$\{|[\w.]+ ?\+)") for call in (rb"ByName\(", rb"nodes\[")]
NAME_OF_NO_NODE = re.compile(rb"(?i)(?:file|path|host|class|tag|user|constructor|error|event)\.?n$")
WALKS_A_SCENE = re.compile(rb"\.traverse|\.meshes|isMesh|get_children|&Name")
BYTES_BEFORE = 20


def variable_tests_in(code: bytes) -> set[str]:
    """Which parts of a name are tested: its "start", its "end", any "within", all but its "number"; in any "case"."""
    kinds = {"start"} if any(regex.search(code) for regex in NAME_FROM_VARIABLES) else set()
    tests = [(code[max(test.start() - BYTES_BEFORE, 0) : test.start()], test) for test in NAME_TEST.finditer(code)]
    walks_a_scene = bool(tests and WALKS_A_SCENE.search(code))  # then a variable called name may be a node's too
    for before, test in tests:
        if (before.endswith(b".n") or walks_a_scene) and not NAME_OF_NO_NODE.search(before):
            kinds |= {kind for kind, text in test.groupdict().items() if text}
    if walks_a_scene and b"LowerCase" in code:
        kinds.add("case")
    return kinds
