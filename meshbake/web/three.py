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
    """The package that the user named, else the nearest in a node_modules, else a pinned release on a CDN."""
    if folder and not _is_three(folder):
        raise MeshbakeError(f"--three {label(folder)}: is not the three package. Name a node_modules/three folder.")
    folder = folder or _nearest_three()
    if folder is None:
        return Three(origin=CDN, address=CDN, routes={})
    return Three(origin=label(folder), address="/three/", routes=file_routes("/three/", folder, SERVED))


def _nearest_three() -> Path | None:
    here = Path.cwd()
    candidates = (above / "node_modules" / "three" for above in (here, *here.parents))
    return next(filter(_is_three, candidates), None)


def _is_three(folder: Path) -> bool:
    return all(os.path.isfile(folder / name) for name in NEEDED)  # noqa: PTH113  # Path's can raise
