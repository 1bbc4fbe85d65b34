"""Turns a script into the patterns by which it could look up a name."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .children import ChildAccess
from .languages import LANGUAGES, MARKUP_SUFFIXES, QUOTED_SUFFIXES, TSX, TYPESCRIPT, Language, parser_for
from .literals import literal_texts, quoted_stretches
from .markup import code_snippets
from .patterns import Pattern, containing, ending, regex_patterns, starting
from .variable_tests import changes_case_of_names, variable_tests_in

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
# Before 'Mesh', 'object' or the path of a module.
NO_NAME = re.compile(r"((\.type|\btypeof [\w.?\[\]]+)\s*[=!]==?|\b(from|import|require\())\s*$")
# These compare whole names, so that getObjectByName('Cube') is not about Cube.001.
EXACT_CALL = re.compile(r"\.(get(Object|Mesh|Node|TransformNode|Material)|find)ByName$")
# Exporters number these, as in Object_12, and any program has them in strings that are about something else.
COMMON_WORDS = frozenset(("object", "mesh", "node", "material", "group", "geometry", "primitive", "default"))
MATERIAL_NAME = re.compile(r"(?i)(\bmat|material)\??\.name\b[^&|=]*$")
TRACK_PROPERTY = re.compile(r"\.(position|quaternion|rotation|scale|visible|material|morphTargetInfluences)\b.*")
PROPERTY = re.compile(r"(?<!THREE)\.(\w+)")
PRIMITIVE_SUFFIX = re.compile(r"_primitive\d*$")  # which Babylon.js adds to the name of a node
NAME_PLUS = re.compile(r"[nN]ame ?\+ ?$")
NAME_REPLACE = re.compile(r"\bname\??\.replace$")
PIECE_BY_WHAT_FOLLOWS = re.compile(rb"""(?:, ?[\w.]+){1,4}\]\.join\(["'][-_.]?["']| in [\w.(]{0,40}name\b""")
C_SHARP_TEST = re.compile(r'\.(StartsWith|EndsWith|Contains)\("([^"\n]+)"')
C_SHARP_TEMPLATE = re.compile(r'\$"([^"\n]+)"|"([^"\n]+)" ?\+')
CONTEXT_BYTES = 80
MOST_PARSED_BYTES = 1_000_000  # a larger script is generated, and could take minutes
MOST_UNCLOSED_BRACKETS = 5000  # so could more of these


class Lookup(NamedTuple):
    pattern: Pattern
    line: int
    is_string: bool = False  # a plain one, which other code may use as the start or a part of a name
    ignores_case: bool = False
    only_materials: bool = False
    builds_name: bool = False
    reaches_children: bool = False  # the code goes on to what lies below the node


class Lookups(NamedTuple):
    found: list[Lookup]
    has_error: bool


def find_lookups(suffix: str, code: bytes) -> Lookups:
    if suffix == ".astro":
        return Lookups(guessed_lookups(code), has_error=False)
    if suffix == ".cs":
        return Lookups([*quoted_lookups(code), *_c_sharp_lookups(code)], has_error=False)
    if suffix in (*QUOTED_SUFFIXES, ".import", ".json"):
        return Lookups(quoted_lookups(code), has_error=False)
    if suffix in LANGUAGES:
        return _Reader(LANGUAGES[suffix], code).read()
    found: list[Lookup] = []
    has_error = False
    for snippet in code_snippets(code.decode(errors="replace")) if suffix in MARKUP_SUFFIXES else ():
        language = TYPESCRIPT if snippet.is_script else TSX
        lookups = _Reader(language, snippet.code.encode()).read()
        guessed = guessed_lookups(snippet.code.encode()) if lookups.has_error else []
        found += [each._replace(line=each.line + snippet.line - 1) for each in lookups.found + guessed]
        has_error |= snippet.is_script and lookups.has_error
    return Lookups(found, has_error)


def quoted_lookups(code: bytes) -> list[Lookup]:
    """For text that no grammar reads."""
    return [
        Lookup(Pattern((name,)), line, is_string=True)
        for line, text in quoted_stretches(code.decode(errors="replace"))
        for name in _names_in(text)
    ]


def guessed_lookups(code: bytes) -> list[Lookup]:
    """For code with an error. A parser that has lost its way takes strings for code, and code for strings."""
    return quoted_lookups(code) + [
        Lookup(Pattern((name,)), number)
        for number, line in enumerate(code.decode(errors="replace").split("\n"), 1)
        for name in dict.fromkeys(PROPERTY.findall(line))
    ]


def _c_sharp_lookups(code: bytes) -> Iterator[Lookup]:
    tests = {"StartsWith": starting, "EndsWith": ending, "Contains": containing}
    for number, line in enumerate(code.decode(errors="replace").split("\n"), 1):
        patterns = [tests[test](text) for test, text in C_SHARP_TEST.findall(line)]
        for template, start in C_SHARP_TEMPLATE.findall(line):
            patterns.append(_last_step(re.split(r"\{[^}]*\}", template) if template else [start, ""]))
        yield from (Lookup(pattern, number, ignores_case=True) for pattern in patterns if pattern.has_word)


def _names_in(text: str) -> set[str]:
    """A string may be a path, "House/%Door:position", a track, "Door.quaternion", "Door_primitive0", or
    the "PATH:Door" of Godot's import settings."""
    steps = [step.lstrip("%").partition(":")[0] for step in text.removeprefix("PATH:").split("/")]
    return {text, *text.split("/"), *steps, TRACK_PROPERTY.sub("", text), PRIMITIVE_SUFFIX.sub("", text)} - {""}


class _Reader:
    def __init__(self, language: Language, code: bytes) -> None:
        self._language = language
        self._code = code
        # Any change of case may bear on a test of a name. A plain string could be about anything, so it asks for more.
        self._changes_case = bool(CASE_CHANGE.search(code))
        self._names_change_case = self._changes_case and changes_case_of_names(code)
        self._tests_variables = bool(variable_tests_in(code))
        self._children = ChildAccess(code)

    def read(self) -> Lookups:
        unclosed = sum(map(self._code.count, b"([{<")) - sum(map(self._code.count, b")]}>"))
        if len(self._code) > MOST_PARSED_BYTES or unclosed > MOST_UNCLOSED_BRACKETS:
            return Lookups([], has_error=True)
        try:
            captures, has_error = parser_for(self._language)(self._code)
        except ImportError:  # GDScript's grammar has no build for Linux on ARM
            return Lookups([], has_error=True)
        readers = {
            "string": self._string,
            "regex": self._regex,
            "property": self._property,
            "key": self._key,
            "path": self._path,
        }
        found = [lookup for name, nodes in captures.items() for node in nodes for lookup in readers[name](node)]
        return Lookups(sorted(found, key=lambda lookup: lookup.line), has_error)

    def _property(self, node: "Node") -> Iterator[Lookup]:
        if not self._code.endswith(NAMESPACES, 0, node.start_byte):
            yield self._lookup(node, Pattern((self._text(node),)))

    def _key(self, node: "Node") -> Iterator[Lookup]:
        """The keys of a table are as good as strings to a script that tests names against variables."""
        key = self._text(node)
        lookup = self._lookup(node, Pattern((key,)))
        if self._tests_variables and key.lower() not in COMMON_WORDS:
            lookup = lookup._replace(is_string=True, ignores_case=self._names_change_case)
        yield lookup

    def _path(self, node: "Node") -> Iterator[Lookup]:
        for name in self._text(node).lstrip("$%").strip("\"'").split("/"):
            yield self._lookup(node, Pattern((name.lstrip("%"),)))

    def _regex(self, node: "Node") -> Iterator[Lookup]:
        source, _, flags = self._text(node)[1:].rpartition("/")
        for pattern in regex_patterns(source):
            yield self._lookup(node, pattern, ignores_case="i" in flags or self._changes_case)

    def _string(self, node: "Node") -> Iterator[Lookup]:
        before = self._before(node)
        if NO_NAME.search(before):
            return
        texts = literal_texts(node, self._language.placeholder, self._code)
        callee = _callee(before)
        on_material = bool(MATERIAL_NAME.search(callee))
        is_on_name = "name" in callee.lower()
        lookup = self._lookup(node, Pattern(tuple(texts)), ignores_case=self._changes_case)

        if REGEX_CALL.search(callee):
            for pattern in regex_patterns(".*".join(texts)):
                yield lookup._replace(pattern=pattern, ignores_case=True)
        if lookup.pattern.has_word and self._is_piece_of_a_name(node, callee):
            yield lookup._replace(pattern=containing(*texts), builds_name=True)
        if test := NAME_TESTS.get(re.split(r"\W", callee)[-1]):
            pattern = test(*texts)
            # A mark such as "_L" or "#" is no word, but asked of a name it is a convention.
            if pattern.has_word or (is_on_name and _is_mark("".join(texts), test)):
                yield lookup._replace(pattern=pattern, only_materials=on_material)
                is_part_of_name = test is not containing or "name" in re.split(r"\W", callee)  # not names.includes()
                if is_part_of_name and len(texts) == 1 and texts[0].isidentifier():
                    return  # it asks for no node outright
        lookup = lookup._replace(builds_name=len(texts) > 1)
        if len(texts) == 1:
            is_common = texts[0].lower() in COMMON_WORDS and "name" not in before.lower()
            is_string = not is_common and not EXACT_CALL.search(callee)
            lookup = lookup._replace(is_string=is_string, only_materials=on_material)
            for name in _names_in(texts[0]):
                yield lookup._replace(pattern=Pattern((name,)), ignores_case=is_string and self._names_change_case)
        elif lookup.pattern.has_word:
            yield lookup
            yield lookup._replace(pattern=_last_step(texts))
            yield lookup._replace(pattern=Pattern((PRIMITIVE_SUFFIX.sub("", texts[0]),)))
        elif texts[0] and not any(texts[1:]):  # `P${number}`
            yield lookup._replace(pattern=Pattern((texts[0],), numbered=True))
        elif any(map(str.isalnum, "".join(texts))) and (NAME_PLUS.search(before) or EXACT_CALL.search(callee)):
            yield lookup  # lamp.name + '_on', or getObjectByName(floor + 'F')

    def _is_piece_of_a_name(self, node: "Node", callee: str) -> bool:
        """As in `name.replace('Button', 'Door')`, `['wheel', side].join('_')` or GDScript's `"Lamp" in name`."""
        return bool(NAME_REPLACE.search(callee) or PIECE_BY_WHAT_FOLLOWS.match(self._code, node.end_byte))

    def _lookup(self, node: "Node", pattern: Pattern, ignores_case: bool = False) -> Lookup:
        reaches_children = self._children.follows(node.start_byte, node.end_byte)
        return Lookup(pattern, node.start_point[0] + 1, ignores_case=ignores_case, reaches_children=reaches_children)

    def _before(self, node: "Node") -> str:
        start = max(node.start_byte - CONTEXT_BYTES, 0)
        return self._code[start : node.start_byte].decode(errors="replace")

    def _text(self, node: "Node") -> str:
        return self._code[node.start_byte : node.end_byte].decode(errors="replace")


def _callee(before: str) -> str:
    """From the code before an argument, that before its call, such as `part.name.startsWith`."""
    callee, _, earlier_arguments = before.rpartition("(")
    return "" if re.search(r"[){\[=;]", earlier_arguments) else callee.rstrip("?.")


def _is_mark(text: str, test: Callable[..., Pattern]) -> bool:
    return len(text) > 1 or (text != "" and not text.isalnum() and test is not containing)


def _last_step(texts: list[str]) -> Pattern:
    """The name at the end of a path such as `Level/Torch${i}`, if that has a word of its own."""
    step = Pattern(tuple("\0".join(texts).rpartition("/")[2].split("\0")))
    return step if step.has_word else Pattern(tuple(texts))
