"""The two sides of `meshbake view`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ..api import bake
from ..errors import MeshbakeError
from ..scene.patterns import Misses
from ..settings.fields import Values
from ..support.files import label
from .content import Named, Site, scenes_in, size_of
from .explain import Explanation, explain, explain_again, read_parts, unexplained
from .server import Routes
from .three import Three


def view_routes(source: Path, baked: Path | None, three: Three, settings: Values) -> Routes:
    """A manifest alone has no source, so its highest level stands in for that."""
    site = Site([source], settings)
    lefts = scenes_in(source)
    if baked and lefts[-1].level:
        raise MeshbakeError(f"{label(source)}: is a manifest. Name the source first, or the manifest alone.")
    left = site.add_scene(lefts[-1])
    if baked:
        rights = [_saved(site, named, source) for named in scenes_in(baked)]
    else:
        rights = [_saved(site, named, None) for named in lefts] if lefts[-1].level else [_fresh(site, source, settings)]
    return site.routes("view.html", three, source=left, bakes=rights)


def _fresh(site: Site, source: Path, settings: Values) -> dict[str, Any]:
    options = site.options(source)
    misses = Misses()
    result = bake(source, options, misses)
    for key, message in misses.items():  # the config speaks of a whole project, so only a typed pattern has to match
        option, _, pattern = key.partition(" ")
        if pattern in settings.get(option, ()):
            raise MeshbakeError(f"{label(source)}: {message}")
    size = size_of(result.report.after)
    shown = {"name": "baked in memory", "file": site.add(result.to_bytes), "sideFiles": {}, "size": size}
    return shown | _on_demand(site, lambda: explain(result))


def _saved(site: Site, named: Named, source: Path | None) -> dict[str, Any]:
    shown = site.add_scene(named)
    (path, level) = named
    known = unexplained(read_parts(path.parent / level.parts) if level and level.parts else None, bool(source))

    def explanation() -> Explanation:
        return (source and explain_again(source, site.content(shown["file"]), site.options(source))) or known

    return shown | _on_demand(site, explanation)


def _on_demand(site: Site, explanation: Callable[[], Explanation]) -> dict[str, str]:
    """Only the first click pays for it."""
    return {"explanation": site.add(cache(lambda: msgspec.json.encode(explanation())), ".json")}
