"""A check's report in each `--format`: for a terminal, a pull request and the CI systems."""

from collections.abc import Callable

from ...checking.results import CheckReport
from .github import render_github
from .junit import render_junit
from .markdown import render_markdown
from .text import render_text

FORMATS: dict[str, Callable[[CheckReport], str]] = {
    "text": render_text,
    "json": CheckReport.to_json,
    "markdown": render_markdown,
    "junit": render_junit,
    "github": render_github,
}
