"""Takes the code out of HTML pages and of Vue and Svelte components."""

import json
import re
from html.parser import HTMLParser
from typing import NamedTuple


class Snippet(NamedTuple):
    code: str
    line: int
    is_script: bool  # else it is an expression in the markup, which need not parse by itself


def code_snippets(markup: str) -> list[Snippet]:
    collector = _Collector()
    collector.feed(markup.replace("<![", "<! "))  # some versions of Python raise at an unknown section
    # What is left is an unclosed tag. `close` would search it for its end again and again.
    return [*collector.snippets, Snippet(collector.rawdata, collector.getpos()[0], is_script=False)]


class _Collector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.snippets: list[Snippet] = []
        self._inside = ""
        self._type = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._inside = tag
        self._type = dict(attrs).get("type") or "module"
        source = self.get_starttag_text() or ""
        line = self.getpos()[0]
        if "{" in source:  # Svelte's expressions need no quotes, so they do not come as whole attributes
            self.snippets.append(Snippet(source.rstrip("/>") + "/>", line, False))
        for name, value in attrs:
            if not value:
                continue
            own_line = line + source.count("\n", 0, max(source.find(value), 0))
            if name.startswith((":", "@", "#", "v-", "on")):
                self.snippets.append(Snippet(f"({value})", own_line, False))
            elif name not in ("class", "style"):
                if "{" in value:  # Svelte fills in name="Torch_{i}"
                    self.snippets.append(Snippet("`" + re.sub(r"\{[^}]*\}", "${_}", value) + "`", own_line, False))
                words = [value, *re.split(r"\s*[:;,]\s*", value)]  # A-Frame writes gltf-part="part: Door; src: #house"
                self.snippets.append(Snippet(json.dumps(words), own_line, False))

    def handle_endtag(self, tag: str) -> None:
        self._inside = ""

    def handle_data(self, data: str) -> None:
        is_script = self._inside == "script" and self._type.endswith(("module", "script"))  # no import map or shader
        if is_script or (self._inside != "style" and ("{" in data or "}" in data)):
            self.snippets.append(Snippet(data, self.getpos()[0], is_script))
