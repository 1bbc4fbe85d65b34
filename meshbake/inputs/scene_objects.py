"""The scene objects of other libraries, as the bytes of a file."""

import sys
from pathlib import Path
from typing import Any

from ..errors import MeshbakeError
from ..gltf.write import glb_pieces

# What trimesh notes for itself. Exported, it would pass for game data, and hold paths of the user's machine.
TRIMESH_NOTES = frozenset(
    (
        *("_ply_raw", "file_element", "file_name", "file_path", "from_gltf_primitive", "header", "name", "node"),
        *("processed", "units"),
    )
)
TRIMESH_SHAPE = frozenset(("shape", "extents", "height", "radius", "r_min", "r_max", "major_radius", "minor_radius"))


def object_bytes(scene: Any) -> tuple[bytes, Path | None]:
    """Also the folder that its side files lie in. A library that made the object is imported already."""
    try:
        if (library := sys.modules.get("pygltflib")) and isinstance(scene, library.GLTF2):
            binary = scene.binary_blob()
            pieces = glb_pieces(scene.gltf_to_json(indent=None).encode(), [binary] if binary else [])
            return b"".join(pieces), getattr(scene, "_path", None)
        if (library := sys.modules.get("trimesh")) and isinstance(scene, library.Scene | library.Geometry):
            return scene.export(file_type="glb", tree_postprocessor=_without_notes), None
    except (ValueError, TypeError) as error:
        raise MeshbakeError(f"its library cannot export it ({error!s:.200}). Mend that in the scene.") from None
    raise MeshbakeError("is no scene. Pass a path, the bytes of a file, a pygltflib.GLTF2 or a trimesh.Scene.")


def _without_notes(tree: dict[str, Any]) -> None:
    for item in (*tree.get("scenes", ()), *tree.get("meshes", ())):
        extras = item.pop("extras", {})
        notes = TRIMESH_NOTES | TRIMESH_SHAPE if "shape" in extras else TRIMESH_NOTES
        if data := {key: value for key, value in extras.items() if key not in notes}:
            item["extras"] = data
