"""`meshbake view`: a source on the left, and its bakes on the right."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import msgspec

from ..api import bake
from ..errors import MeshbakeError
from ..scene.patterns import Misses
from ..settings.fields import Values
from ..support.files import label
from .content import Content, SceneFile, Shown, describe_size, scene_files
from .explain import Explanation, explain, explain_by_rebaking, read_parts, unexplained
from .server import Routes
from .three import Three


def view_routes(source: Path, baked: Path | None, three: Three, settings: Values) -> Routes:
    """A manifest alone has no source, so its highest level stands in for that."""
    content = Content([source], settings)
    named = scene_files(source)
    highest = named[-1]
    is_manifest = highest.level is not None
    if baked and is_manifest:
        raise MeshbakeError(f"{label(source)}: is a manifest. Name the source first, or the manifest alone.")
    shown_source = content.add_scene(highest)
    if baked:
        bakes = [_add_saved_bake(content, scene, source) for scene in scene_files(baked)]
    elif is_manifest:
        bakes = [_add_saved_bake(content, scene, None) for scene in named]
    else:
        bakes = [_add_new_bake(content, source, settings)]
    return content.routes("view.html", three, source=shown_source, bakes=bakes)


def _add_new_bake(content: Content, source: Path, settings: Values) -> Shown:
    misses = Misses()
    result = bake(source, content.options(source), misses)
    for key, message in misses.items():  # the config speaks of a whole project, so only a typed pattern has to match
        option, _, pattern = key.partition(" ")
        if pattern in settings.get(option, ()):
            raise MeshbakeError(f"{label(source)}: {message}")
    return Shown(
        name="baked in memory",
        file=content.add(result.to_bytes),
        side_files={},
        size=describe_size(result.report.after),
        explanation=_add_on_demand(content, lambda: explain(result)),
    )


def _add_saved_bake(content: Content, scene: SceneFile, source: Path | None) -> Shown:
    shown = content.add_scene(scene)
    parts = read_parts(scene.path.parent / scene.level.parts) if scene.level and scene.level.parts else None

    def explanation() -> Explanation:
        if source is None:
            return unexplained(parts, has_source=False)
        explained = explain_by_rebaking(source, content.read(shown.file), content.options(source))
        return explained or unexplained(parts, has_source=True)

    shown.explanation = _add_on_demand(content, explanation)
    return shown


def _add_on_demand(content: Content, explanation: Callable[[], Explanation]) -> str:
    """Only the first click pays for it."""
    encoded = cache(lambda: msgspec.json.encode(explanation()))
    return content.add(encoded, ".json")
