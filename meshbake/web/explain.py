"""What a click on a baked scene can tell: the source part, and why the draw is one of its own."""

from contextlib import suppress
from pathlib import Path

import msgspec

from ..api import bake
from ..emit.part_map import PartMap
from ..errors import MeshbakeError
from ..gltf.container import parse
from ..gltf.record import read_record
from ..result import Result
from ..scene.patterns import Misses
from ..settings.config import merged
from ..settings.fields import parse_fields
from ..settings.options import UNRECORDED, Options
from ..support.files import label, read_text

NO_SOURCE = "not known without the source. Name it before the manifest: meshbake view SOURCE MANIFEST"
OTHER_SOURCE = "not known: baking the source does not give this very file. Leave BAKED out to bake in memory."


class Explanation(msgspec.Struct):
    parts: PartMap | None = None
    reasons: dict[str, tuple[str, str]] = {}  # by "node/primitive": what holds the draw, and what would lift it
    materials: dict[str, str] = {}  # by the same key: their names in the source
    unknown: str = ""  # what to say of a draw without a reason


def explain(result: Result) -> Explanation:
    of_draws = result.explain_draws()
    explanation = Explanation(result.parts)
    for holder in result.parts.holders:
        draw = of_draws[holder.node, holder.primitive]
        key = f"{holder.node}/{holder.primitive}"
        explanation.reasons[key] = (draw.description, draw.remedy)
        if draw.materials:
            explanation.materials[key] = draw.materials
    return explanation


def unexplained(parts: PartMap | None, has_source: bool) -> Explanation:
    return Explanation(parts, unknown=OTHER_SOURCE if has_source else NO_SOURCE)


def explain_by_rebaking(source: Path, baked: bytes, options: Options) -> Explanation | None:
    """A bake records its options, and equal options give equal bytes: so it can be made again, and asked.

    None if this source does not give these very bytes.
    """
    with suppress(MeshbakeError):
        json, _ = parse(baked)
        if record := read_record(json):
            paths = {name: getattr(options, name) for name in UNRECORDED}  # never from the file
            recorded = parse_fields(record.options, [Options]) | paths
            result = bake(source, merged(Options, [recorded, {"verify": False}]), Misses())
            if result.to_bytes() == baked:
                return explain(result)
    return None


def read_parts(path: Path) -> PartMap:
    try:
        return msgspec.json.decode(read_text(path), type=PartMap)
    except (msgspec.DecodeError, RecursionError) as error:
        raise MeshbakeError(f"{label(path)}: is no part map ({error}). Write it with `meshbake tiers`.") from None
