"""The page of each command."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ...checking.results import Checked
from ...errors import MeshbakeError
from ...project.figures import Outcome
from ...support.attempts import new_run, within
from ...writing.gate import Gate
from .markup import Content, listing, tag
from .scene_cards import Scenes

MOST_SCENES = 8  # told of in full. Each costs a bake and two pictures


def _order(rule: str, count: int) -> str:
    return rule + (f" The first {MOST_SCENES} are shown in full below." if count > MOST_SCENES else "")


def _link(name: str, rank: int, linked: int = MOST_SCENES) -> Content:
    return tag("a", name, href=f"#file-{rank}") if rank < linked else name


def _section(name: str, rank: int, *content: Content) -> Content:
    return tag("article", tag("h2", name), content, id=f"file-{rank}")


def _cards(make: Callable[[], Content]) -> Content:
    """One file that cannot be baked must not cost the page of all."""
    try:
        return within(new_run(), make)
    except MeshbakeError as error:
        return listing("No map of this file", error.lines)


def _write(gate: Gate, path: Path, page: str, scenes: Scenes, files: Iterable[Outcome | Checked] = ()) -> None:
    gate.protect([*scenes.read, *(Path(each.file) for each in files)])
    gate.write({path: [page.encode()]})
