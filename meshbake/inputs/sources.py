"""What the API takes as a scene."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.read import read
from ..result import Result
from ..support.files import label
from ..support.progress import stage
from .formats import CONVERTED_SUFFIXES
from .scene_objects import object_bytes

if TYPE_CHECKING:
    import pygltflib
    import trimesh

    from ..support.files import PathLike

Source: TypeAlias = "PathLike | bytes | bytearray | memoryview | Result | pygltflib.GLTF2 | trimesh.Scene"


def path_of(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def name_of(source: Source) -> str:
    return label(source) if isinstance(source, str | os.PathLike) else f"<{type(source).__name__}>"


def read_source(source: Source, root: str) -> Document:
    stage("reading")
    root_folder = Path(root) if root else None
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source), root_folder)
    if isinstance(source, bytes | bytearray | memoryview | Result):
        return read(source.to_bytes() if isinstance(source, Result) else bytes(source), root_folder)
    data, folder = object_bytes(source)
    return read(data, root_folder, folder)


def _read_path(path: Path, root: Path | None) -> Document:
    if path.suffix.lower() not in CONVERTED_SUFFIXES:
        return read(path, root)
    from .formats.convert import convert  # trimesh is slow to import

    return read(path, root, decode=partial(convert, path))


@contextmanager
def working_on(source: Source) -> Iterator[str]:
    """Names the file in errors. Pauses the garbage collector, which would scan the JSON over and over."""
    name = name_of(source)
    if was_collecting := gc.isenabled():  # else another thread may be about to switch it back on
        gc.disable()
    try:
        with np.errstate(all="ignore"):  # NaN and overflow in a file's numbers are looked for where they matter
            yield name
    except MeshbakeError as error:
        raise MeshbakeError(f"{name}: {error}") from None
    except RecursionError:
        raise MeshbakeError(f"{name}: its JSON is nested too deeply. Flatten its extras.") from None
    except MemoryError:
        raise MeshbakeError(f"{name}: needs more memory than is free. Split the scene into smaller files.") from None
    finally:
        if was_collecting:
            gc.enable()
