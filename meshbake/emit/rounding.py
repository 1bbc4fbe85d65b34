"""Rounds the vertices of the output for its codec.

Positions go onto a grid whose step is a power of two, in the space that they are stored in. Vertices that were equal
in two batches of one anchor therefore stay equal, and no transform has to change.
"""

from dataclasses import replace

import numpy as np

from ..gltf.formats import BYTE, FLOAT, SHORT, UBYTE, USHORT, VEC3, Format, linear_to_srgb
from ..gltf.meshoptimizer import octahedral
from ..gltf.quantization import WORST, power_below, uv_steps
from ..plan.planner import BatchKind, Plan
from ..scene import transforms
from ..scene.extents import mesh_scales, world_matrices
from ..scene.geometry import Pool
from ..scene.table import Scene
from ..scene.welding import weld_pool
from ..support.arrays import Array, lookup, mask
from .seams import Seams

STEP, UNIT, UV_STEP, EVENNESS = range(4)  # what a row needs. Where rows share vertices, the least of each counts
FILTERED = "filtered:"  # before an attribute's name, in a pool: what its meshopt filter needs for each vertex
EVEN_ENOUGH = 0.8  # shortest axis over longest. A stretch magnifies the error of a normal
FINEST_STEP = 2.0**-100  # a finer one leaves the vertices as they are
MANTISSA = 2**23  # of the exponential filter
SCALE_STEP = 2.0**-11  # the coarsest, relative: an uneven error in a scale turns normals
Filtered = tuple[Array, tuple[str, Array] | None]  # values, and the meshopt filter that gives them with its input


class Rounding:
    def __init__(self, scene: Scene, plan: Plan) -> None:
        self._codec = scene.codec
        self.reached = 0.0
        self._is_asked_for = scene.options.compress != "auto"
        self.is_on = bool(scene.draws.tolerance.any())
        if not self.is_on:
            return
        draws = scene.draws
        source = scene.graph.document
        uv_step = uv_steps(scene.assets, draws.material)
        coarse = np.full(len(source.primitives.items), self._is_asked_for)
        for attribute_set in source.primitives.attribute_sets:
            coarse[attribute_set.primitives] |= attribute_set.formats.get("NORMAL", VEC3).component == BYTE

        def needs(scale: Array, world: Array, share: Array | float = 1) -> Array:
            step = np.nan_to_num(power_below(share * draws.tolerance / WORST / scale), posinf=0)
            lengths = transforms.axis_lengths(world)
            evenness = np.nan_to_num(lengths.min(axis=1) / lengths.max(axis=1)) * (
                1 - np.nan_to_num(transforms.shear(world))
            )
            return np.column_stack(
                [step * (step > FINEST_STEP), 1 / scale, uv_step, evenness * coarse[draws.primitive]]
            )

        of_anchor, of_mesh = mesh_scales(scene)
        self.merged = needs(of_anchor, lookup(scene.graph.world, draws.anchor, transforms.IDENTITY))
        # Inherited steps differ from mesh to mesh, as they did in the source.
        self._seams = Seams(scene, plan, self.merged[:, STEP]) if self._is_asked_for else None
        self._places_instances = self._is_asked_for and self._codec == "meshopt"
        is_placed = mask(len(draws), plan.rows[np.repeat(plan.kind == BatchKind.INSTANCED, plan.counts)])
        self.shared = needs(of_mesh, world_matrices(scene), np.where(is_placed & self._places_instances, 0.5, 1))

    def placed(self, rows: Array, batch: Array, reach: Array, translation: Array, scale: Array) -> list[Filtered]:
        """Rounds instances whose meshes extend this far from their origins. Each column gets a quarter of the bound."""
        if not (self.is_on and self._places_instances and self.merged[rows, STEP].all()):
            return [(translation, None), (scale, None)]
        step = self.merged[rows, STEP] / 4
        scale_step = power_below(np.minimum(step / reach, scale.min(axis=1) * SCALE_STEP))
        steps = least(np.column_stack([step, scale_step]), batch)[batch]
        found = [_exponential(values, np.log2(steps[:, [at]])) for at, values in enumerate((translation, scale))]
        moved = np.linalg.norm(found[0][0] - translation, axis=1) + np.abs(found[1][0] - scale).max(axis=1) * reach
        of_mesh = WORST * self.shared[rows, STEP] / self.shared[rows, UNIT]
        self.reached = max(self.reached, float((moved / self.merged[rows, UNIT] + of_mesh).max()))
        return found

    def rounded(self, pool: Pool, needs: Array, batches: Array | None = None) -> Pool:
        """`needs` has a row for each geometry, and so has `batches` if they merge. Each is welded again by itself."""
        if not needs[:, STEP].all():
            return pool
        step, unit, uv_step = (
            np.repeat(needs[:, column], pool.vertex_counts)[:, None] for column in (STEP, UNIT, UV_STEP)
        )
        step = self._seams.steps(pool, batches, step) if self._seams and batches is not None else step
        exact = pool.floats("POSITION")
        stored = dict(pool.attributes)
        formats = pool.layout.formats
        self._on_grid(stored, "POSITION", exact, step)
        formats["POSITION"] = VEC3
        moved = (stored["POSITION"] - exact) / unit
        self.reached = max(self.reached, float(np.einsum("vi,vi->v", moved, moved).max()) ** 0.5)
        for name, form in pool.layout.attributes:
            kind = name.partition("_")[0]
            if name in ("NORMAL", "TANGENT"):
                formats[name] = self._directions(stored, name, form, needs[:, EVENNESS].min())
            elif kind == "COLOR":
                formats[name] = self._colors(stored, name, form)
            elif kind == "TEXCOORD" and form.component == FLOAT and np.isfinite(stored[name]).all():
                formats[name] = self._uvs(stored, name, form, uv_step)
        pool = replace(pool, layout=pool.layout.with_formats(formats), attributes=stored)
        # Vertices that no triangle uses hold the bounds of a skin or of a blended mesh.
        has_outline = not mask(len(exact), pool.pool_indices()).all()
        return pool if has_outline else weld_pool(pool, for_size=True)

    def _on_grid(self, stored: dict[str, Array], name: str, values: Array, step: Array) -> None:
        whole = np.rint(values / step)
        stored[name] = (whole * step + 0).astype(np.float32)  # adding zero turns -0.0 into 0.0
        if (
            self._codec == "meshopt"
            and np.abs(whole).max() < MANTISSA
            and 2.0**-100 < step.min() <= step.max() < 2.0**100
        ):
            stored[FILTERED + name] = np.log2(step).astype(np.int8)

    def _directions(self, stored: dict[str, Array], name: str, form: Format, evenness: float) -> Format:
        values = np.nan_to_num(form.to_float(stored[name]))
        is_coarse = evenness >= EVEN_ENOUGH
        if self._codec == "draco":  # it rounds normals itself, and takes no signed integers
            stored[name] = values
            return Format(FLOAT, form.type)
        signed = np.ones((len(values), 4), np.float32)
        signed[:, : form.width] = values
        packed, unpacked = octahedral(signed, 8 if is_coarse else 12 if evenness > 0.1 else 14)
        stored[name] = np.ascontiguousarray(unpacked[:, : form.width])
        if self._codec == "meshopt":
            stored[FILTERED + name] = packed
        return Format(BYTE if is_coarse else SHORT, form.type, True)

    def _colors(self, stored: dict[str, Array], name: str, form: Format) -> Format:
        """Colours are linear, where 8 bits are too few for the dark ones."""
        values = form.to_float(stored[name])
        byte = Format(UBYTE, form.type, True)
        if form == byte or not np.all((values >= 0) & (values <= 1)):
            return form
        error = np.abs(linear_to_srgb(byte.to_float(byte.from_float(values))) - linear_to_srgb(values)).max()
        new = byte if self._is_asked_for and error <= 2 / 255 else Format(USHORT, form.type, True)
        stored[name] = new.from_float(values)
        return new

    def _uvs(self, stored: dict[str, Array], name: str, form: Format, step: Array) -> Format:
        values = stored[name]
        short = Format(USHORT, form.type, True)
        if self._codec == "meshopt" and self._is_asked_for:
            self._on_grid(stored, name, values, step)
        elif self._codec == "draco" and name == "TEXCOORD_0":  # it rounds the first set itself
            return form
        elif (
            (self._is_asked_for or self._codec == "draco")
            and step.min() >= 2.0**-15
            and np.all(np.abs(values - 0.5) <= 0.5)
        ):
            stored[name] = short.from_float(values)
            return short
        return form


def precision_classes(needs: Array) -> Array:
    """Geometries of one class get the same formats."""
    return np.asarray((needs[:, STEP] > 0) * (1 + (needs[:, EVENNESS] < EVEN_ENOUGH)))


def least(needs: Array, ids: Array) -> Array:
    """What all rows of each id need together."""
    found = np.full((ids.max(initial=0) + 1, needs.shape[1]), np.inf)
    np.minimum.at(found, ids, needs)
    return found


def filtered(pool: Pool, name: str) -> Filtered:
    values = pool.attributes[name]
    hint = pool.attributes.get(FILTERED + name)
    if hint is None or values.dtype != np.float32:
        return values, None if hint is None else ("OCTAHEDRAL", hint)
    return _exponential(values, hint)  # a rig's corners are not on the grid yet


def _exponential(values: Array, exponent: Array) -> Filtered:
    """On a grid of these powers of two, if the filter can hold that."""
    exponent = exponent.astype(np.int32)
    whole = np.rint(np.ldexp(values, -exponent))
    if not np.abs(whole).max() < MANTISSA or np.abs(exponent).max() > 100:
        return values, None
    return np.ldexp(whole, exponent) + np.float32(0), ("EXPONENTIAL", whole.astype("<i4") & 0xFFFFFF | exponent << 24)
