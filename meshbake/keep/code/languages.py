"""The languages that are read, each as a tree-sitter grammar and a query for what could name a node."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node


class Language(NamedTuple):
    package: str
    grammar: str  # the function in that package
    query: str  # captures: @string, @regex, @property, an object's @key, and Godot's @path
    placeholder: str  # a regular expression for what formatting fills in within a plain string


class Parsed(NamedTuple):
    captures: dict[str, list["Node"]]
    has_error: bool


DEEPEST = 2000  # level of the tree that is searched. The time of a query grows with the square of it
SCRIPT_QUERY = """
[(string) (template_string)] @string
(regex) @regex
[(enum_body name: (property_identifier) @key) (enum_assignment name: (property_identifier) @key)]
(object (method_definition name: (property_identifier) @key))
(member_expression property: (property_identifier) @property)
[(pair key: (property_identifier) @key) (shorthand_property_identifier) @key]
[(pair_pattern key: (property_identifier) @property) (shorthand_property_identifier_pattern) @property]
(ERROR [(identifier) (property_identifier)] @property)
"""
NO_PLACEHOLDER = "(?!)"
WILDCARD = r"\*"  # as in Godot's find_child("Torch*")
# TSX also reads JavaScript and JSX. Plain TypeScript differs from it in casts such as <Mesh>node.
TSX = Language("tree_sitter_typescript", "language_tsx", SCRIPT_QUERY, NO_PLACEHOLDER)
TYPESCRIPT = TSX._replace(grammar="language_typescript")
GDSCRIPT = Language(
    "tree_sitter_gdscript",
    "language",
    "[(string) (string_name) (node_path)] @string (get_node) @path",
    rf"{WILDCARD}|%[-+0-9.]*[sdxXv]|\{{\w*\}}",
)
RUST = Language("tree_sitter_rust", "language", "[(string_literal) (raw_string_literal)] @string", r"\{[^{}]*\}")

LANGUAGES = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".tsx"), TSX),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".gd": GDSCRIPT,
    ".rs": RUST,
}
MARKUP_SUFFIXES = (".html", ".htm", ".vue", ".svelte")
QUOTED_SUFFIXES = (".tscn", ".tres", ".cs", ".astro")  # without a grammar: every quoted text counts
SCRIPT_SUFFIXES = (*LANGUAGES, *MARKUP_SUFFIXES, *QUOTED_SUFFIXES, ".glb.import", ".gltf.import")


@cache
def parser_for(language: Language) -> Callable[[bytes], Parsed]:
    from tree_sitter import Language as Grammar  # only a game with a script to parse pays for the import
    from tree_sitter import Parser, Query, QueryCursor

    grammar = Grammar(getattr(import_module(language.package), language.grammar)())
    query = Query(grammar, language.query)

    def parse(code: bytes) -> Parsed:
        root = Parser(grammar).parse(code).root_node
        cursor = QueryCursor(query)
        cursor.set_max_start_depth(DEEPEST)
        return Parsed(cursor.captures(root), root.has_error)

    return parse
