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
WALKS_A_SCENE = (b".traverse", b".meshes", b"isMesh", b"get_children", b"&Name", b"nodes)", b"materials)")
BYTES_BEFORE = 20
NAME_ALIASES = [
    re.compile(rb"\b(\w{1,40}) ?:?= ?\(?[\w.?]{1,60}\.name\b"),
    re.compile(rb"Object\.(?:keys|entries)\([\w.]*(?:nodes|materials)\)\s*\.\w+\([(\[\s]*(\w+)"),
    re.compile(rb"(?:const|let) \[?(\w+)[\w, \]]{0,40} (?:in |of Object\.\w+\()[\w.]*(?:nodes|materials)\b"),
]
BUILT_REGEX = re.compile(rb"""RegExp\(\s*(?:(?P<start>[`'"]\^\(?(?:\$\{|['"] ?\+))|(?P<within>[\w\[]|`\$\{))""")
IN_NAME = re.compile(rb"(?:if|and|or|not) \w+ in [\w.]{0,40}name\b")  # GDScript's way to ask for a part of a text
NAME_CHANGES_CASE = re.compile(rb"ame\b[^;\n]{0,24}?\.(?:[tT]o_?(?:Locale|ascii_)?[lLuU](?:ower|pper)|eq_ignore)")


def variable_tests_in(code: bytes) -> set[str]:
    """Which parts of a name are tested: its "start", its "end", any "within", all but its "number"; in any "case"."""
    kinds = {"start"} if any(regex.search(code) for regex in NAME_FROM_VARIABLES) else set()
    walks_a_scene = _walks_a_scene(code)  # then a variable called name may be a node's too
    if walks_a_scene:
        code = _with_aliases_spelled_out(code)
        kinds |= {str(built.lastgroup) for built in BUILT_REGEX.finditer(code) if b".name" in code}
        kinds |= {"within"} if IN_NAME.search(code) else set()
        kinds |= {"case"} if NAME_CHANGES_CASE.search(code) else set()
    kinds |= {"case"} if b".name.toLowerCase()]" in code else set()  # the key of a table
    for test in NAME_TEST.finditer(code):
        before = code[max(test.start() - BYTES_BEFORE, 0) : test.start()]
        if (before.endswith(b".n") or walks_a_scene) and not NAME_OF_NO_NODE.search(before):
            kinds |= {kind for kind, text in test.groupdict().items() if text}
    return kinds


def changes_case_of_names(code: bytes) -> bool:
    return bool(NAME_CHANGES_CASE.search(_with_aliases_spelled_out(code) if _walks_a_scene(code) else code))


def _walks_a_scene(code: bytes) -> bool:
    return any(mark in code for mark in WALKS_A_SCENE)


def _with_aliases_spelled_out(code: bytes) -> bytes:
    """After `const n = part.name`, a test of `n` is one of a name."""
    aliases = {alias for regex in NAME_ALIASES for alias in regex.findall(code)} - {b"name"}
    return re.sub(rb"(?<![\w.])(?:%s)\b" % b"|".join(sorted(aliases)), b"it.name", code) if aliases else code
