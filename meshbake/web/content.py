"""What the viewer and the benchmark serve: a page, its modules, and the scenes that were named."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..auditing.bounds import focus_bounds
from ..auditing.counts import DrawnParts, count
from ..auditing.manifest import ManifestLevel, read_manifest
from ..auditing.results import Counts
from ..errors import MeshbakeError
from ..gltf.container import parse
from ..gltf.document import Document
from ..gltf.side_files import DATA_URI, SideFiles
from ..gltf.write import encode_glb
from ..inputs.formats import CONVERTED_SUFFIXES
from ..inputs.sources import read_source, working_on
from ..scene.graph import Graph
from ..settings.config import load_config
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from ..settings.units import format_bytes
from ..support.files import label
from .server import Route, Routes, file_routes
from .three import Three

WEB = Path(__file__).parent


class Named(NamedTuple):
    """A scene file, with its entry if a manifest named it."""

    path: Path
    level: ManifestLevel | None = None


def scenes_in(path: Path) -> list[Named]:
    if path.suffix.lower() != ".json":
        return [Named(path)]
    return [Named(path.parent / entry.file, entry) for entry in read_manifest(path).levels]


def size_of(counts: Counts) -> str:
    return f"{format_bytes(counts.file_bytes)} file · {format_bytes(counts.gpu_bytes)} GPU memory"


class Site:
    """Scenes are read once and checked like any input, then served from memory as they are."""

    def __init__(self, paths: list[Path], settings: Values) -> None:
        given = dict(settings)
        self._project = load_config(given.pop("config", True), paths)
        self._given = parse_fields(given, [Options])
        self._routes: Routes = {}
        self._box: list[list[float]] = []  # of the first scene, so that all are seen from the same places

    def options(self, path: Path) -> Options:
        return self._project.settings(Options, path, self._given)

    def add(self, content: Callable[[], bytes], suffix: str = "") -> str:
        """Each gets a folder of its own, so that two scenes' equal URIs stay apart."""
        address = f"files/{len(self._routes)}/content{suffix}"
        self._routes[f"/{address}"] = Route(suffix, content)
        return address

    def content(self, address: str) -> bytes:
        return self._routes[f"/{address}"].content()

    def add_scene(self, named: Named) -> dict[str, Any]:
        """Returns a `Shown` of viewer/setup.js."""
        path = named.path
        root = self.options(named.path).root
        with working_on(path):
            document = read_source(path, root)
            drawn = DrawnParts(Graph(document))  # which refuses a scene that is too large
            self._box = self._box or focus_bounds(drawn).tolist()
            size = size_of(count(drawn, document.file_bytes))
            is_foreign = path.suffix.lower() in CONVERTED_SUFFIXES
            data = b"".join(encode_glb(document)) if is_foreign else document.sources[path]
            side_files = {} if is_foreign else self._add_side_files(path, document, root)
        level = {"level": named.level.name, "render": named.level.render} if named.level else {}
        shown = {"name": label(path.name), "file": self.add(lambda: data), "sideFiles": side_files, "size": size}
        return shown | level

    def _add_side_files(self, path: Path, document: Document, root: str) -> dict[str, str]:
        """The address for each URI. The browser could not follow `..` or a backslash as the reader did."""
        json = parse(document.sources[path])[0]
        found = {}
        finder = SideFiles(path.parent, Path(root) if root else None)
        has_any = len(document.sources) > 1
        for item in (*(json.get("buffers") or ()), *(json.get("images") or ())) if has_any else ():
            uri = item.get("uri")
            if uri and uri not in found and not DATA_URI.match(uri):
                with suppress(MeshbakeError, KeyError):  # the reader had no use for it
                    found[uri] = self.add(partial(bytes, document.sources[finder.find(uri, "")[0]]))
        return found

    def routes(self, page: str, three: Three, **setup: Any) -> Routes:
        html = (WEB / "viewer" / page).read_text(encoding="utf-8").replace("{three}", three.address)
        html = html.replace("{cdn}", "" if three.routes else three.address)
        own = file_routes("/", WEB, ("runtime/*.js", "viewer/*.js", "viewer/*.css"))
        pages = {
            "/": Route(".html", html.encode),
            "/setup.json": Route(".json", partial(msgspec.json.encode, setup | {"box": self._box})),
        }
        return three.routes | own | self._routes | pages
