"""Finds three.js for the viewer."""

import os
from pathlib import Path
from typing import NamedTuple

from ..errors import MeshbakeError
from ..support.files import label
from .server import Routes, file_routes

CDN = "https://cdn.jsdelivr.net/npm/three@0.188.0/"
NEEDED = ("build/three.module.js", "examples/jsm/loaders/GLTFLoader.js")
SERVED = ("build/*.js", "examples/jsm/**/*.js", "examples/jsm/libs/**/*.wasm")


class Three(NamedTuple):
    origin: str  # for the user
    address: str  # for the page
    routes: Routes


def find_three(folder: Path | None) -> Three:
    if folder is None:
        nearby = (above / "node_modules" / "three" for above in (Path.cwd(), *Path.cwd().parents))
        if not (folder := next(filter(_is_three, nearby), None)):
            return Three(CDN, CDN, {})
    elif not _is_three(folder):
        raise MeshbakeError(f"--three {label(folder)}: is not the three package. Name a node_modules/three folder.")
    return Three(label(folder), "/three/", file_routes("/three/", folder, SERVED))


def _is_three(folder: Path) -> bool:
    return all(os.path.isfile(folder / name) for name in NEEDED)  # noqa: PTH113  # Path's can raise
