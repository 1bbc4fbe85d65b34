"""The sections of a page about several files, and the links to them."""

from collections.abc import Callable

from ...errors import MeshbakeError
from ...support.run_context import current_run, new_run, within
from .markup import Content, listing, tag

MOST_SCENES = 8  # shown in full. Each costs a bake and two pictures


def order_note(rule: str, files: int) -> str:
    if files > MOST_SCENES:
        return f"{rule} The first {MOST_SCENES} are shown in full below."
    return rule


def section(name: str, rank: int, *content: Content) -> Content:
    return tag("article", tag("h2", name), content, id=f"file-{rank}")


def section_link(name: str, rank: int, sections: int) -> Content:
    """Only the first files have a section. The name of any other is plain text."""
    return tag("a", name, href=f"#file-{rank}") if rank < sections else name


def cards_or_error(make_cards: Callable[[], Content]) -> Content:
    """One file that cannot be baked must not cost the page of all."""
    try:
        return within(current_run.get() or new_run(), make_cards)
    except MeshbakeError as error:
        return listing("No map of this file", error.lines)
