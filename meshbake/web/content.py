"""What the viewer and the benchmark serve: a page, its modules, and the scenes that were named."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..auditing.bounds import focus_bounds
from ..auditing.counts import DrawnParts, count
from ..auditing.manifest import ManifestLevel, RenderSettings, read_manifest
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


class SceneFile(NamedTuple):
    path: Path
    level: ManifestLevel | None = None  # if a manifest named it


class Shown(msgspec.Struct, kw_only=True, rename="camel", omit_defaults=True):
    """A scene as a page is told of it. viewer/setup.js has the same type."""

    name: str
    file: str  # its address
    side_files: dict[str, str]  # the address for each URI
    size: str
    level: str | None = None
    render: RenderSettings | None = None
    explanation: str | None = None  # the address of an `Explanation`


def scene_files(path: Path) -> list[SceneFile]:
    """The file itself, or the levels of a tier manifest, the lowest first."""
    if path.suffix.lower() != ".json":
        return [SceneFile(path)]
    return [SceneFile(path.parent / level.file, level) for level in read_manifest(path).levels]


def describe_size(counts: Counts) -> str:
    return f"{format_bytes(counts.file_bytes)} file · {format_bytes(counts.gpu_bytes)} GPU memory"


class Content:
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
        """Returns its address. Each gets a folder of its own, so that two scenes' equal URIs do not clash."""
        address = f"files/{len(self._routes)}/content{suffix}"
        self._routes[f"/{address}"] = Route(suffix, content)
        return address

    def read(self, address: str) -> bytes:
        return self._routes[f"/{address}"].content()

    def add_scene(self, scene: SceneFile) -> Shown:
        path = scene.path
        root = self.options(path).root
        with working_on(path):
            document = read_source(path, root)
            drawn = DrawnParts(Graph(document))  # which refuses a scene that is too large
            self._box = self._box or focus_bounds(drawn).tolist()
            size = describe_size(count(drawn, document.file_bytes))
            if path.suffix.lower() in CONVERTED_SUFFIXES:
                data = b"".join(encode_glb(document))
                side_files = {}
            else:
                data = document.sources[path]
                side_files = self._add_side_files(path, document, root)
        shown = Shown(name=label(path.name), file=self.add(lambda: data), side_files=side_files, size=size)
        if scene.level:
            shown.level = scene.level.name
            shown.render = scene.level.render
        return shown

    def _add_side_files(self, path: Path, document: Document, root: str) -> dict[str, str]:
        """The address for each URI. The browser could not follow `..` or a backslash as the reader did."""
        if len(document.sources) == 1:
            return {}
        json, _ = parse(document.sources[path])
        buffers = json.get("buffers") or []
        images = json.get("images") or []
        side_files = SideFiles(path.parent, Path(root) if root else None)
        addresses = {}
        for item in (*buffers, *images):
            uri = item.get("uri")
            if not uri or uri in addresses or DATA_URI.match(uri):
                continue
            with suppress(MeshbakeError, KeyError):  # the reader had no use for it
                file, _ = side_files.find(uri, "")
                addresses[uri] = self.add(partial(bytes, document.sources[file]))
        return addresses

    def routes(self, page: str, three: Three, **setup: Shown | list[Shown]) -> Routes:
        """All that a page of viewer/ needs. It fetches `setup` as setup.json."""
        html = (WEB / "viewer" / page).read_text(encoding="utf-8")
        html = html.replace("{three}", three.address)
        html = html.replace("{cdn}", "" if three.routes else three.address)
        modules = file_routes("/", WEB, ("runtime/*.js", "viewer/*.js", "viewer/*.css"))
        pages = {
            "/": Route(".html", html.encode),
            "/setup.json": Route(".json", partial(msgspec.json.encode, {**setup, "box": self._box})),
        }
        return three.routes | modules | self._routes | pages
