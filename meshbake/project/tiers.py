"""One source as a file for each quality level, and their manifest."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from ..api import bake
from ..auditing.manifest import SUFFIX, Manifest, ManifestLevel, RenderSettings, new_manifest
from ..auditing.results import REPORT_VERSION, Report
from ..codecs import FOR_DOWNLOADS, readable_choice
from ..errors import MeshbakeError
from ..gltf.meshoptimizer import simplifier
from ..inputs.sources import Source, path_of, read_source, working_on
from ..settings.config import Choice, Config, level_names, load_config, merged
from ..settings.engines import ENGINES
from ..settings.fields import Values, parse_fields
from ..settings.levels import Render, built_in
from ..settings.options import LEVELS, Level, Options
from ..support.files import PathLike, Pieces, label
from ..support.progress import stage
from ..support.run_context import new_run, within
from ..writing.gate import Gate
from ..writing.kinds import BAKE, MANIFEST, PART_MAP
from ..writing.versioned import Stored


class Tiers(Stored, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    file: str  # the manifest's
    manifest: Manifest
    reports: dict[Level, Report]


def tiers(
    source: Source,
    folder: PathLike,
    *,
    name: str = "",
    levels: Sequence[str] = (),
    parts: bool = False,
    force: bool = False,
    config: Choice = True,
    **options: Any,
) -> Tiers:
    """Writes NAME.LEVEL.glb for each level and NAME.tiers.json into the folder: all of them, or none.

    The options are the fields of `Options`, and hold for every level. `parts` also writes each level's part map.
    `force` replaces files that meshbake did not write.
    """
    path = path_of(source)
    given = parse_fields(options, [Options])
    folder = Path(folder)
    project = load_config(config, [path] if path else [])
    plain = project.settings(Options, path, given)
    chosen = level_names(levels, "--levels") or project.levels or LEVELS
    if any(_settings(project, path, level, given, "")[0].simplify for level in chosen):
        simplifier()  # before any work, if the extra is missing
    if not (name := name or label(path.stem if path else "")) or set(name) & set("/\\\0"):
        raise MeshbakeError("the levels need a name, without a folder in it. Pass one as `name`.")
    target = folder / f"{name}{SUFFIX}"
    scenes = {level: folder / f"{name}.{level}.glb" for level in chosen}
    part_maps = {level: folder / f"{name}.{level}.parts.json" for level in chosen if parts}
    gate = Gate(force, [*([path] if path else []), *project.files_read(given)])
    for kind, outputs in ((BAKE, scenes.values()), (PART_MAP, part_maps.values()), (MANIFEST, [target])):
        for output in outputs:
            gate.claim(output, kind)
    with working_on(source):
        codec = read_source(source, plain.root).codec

    files = dict[Path, Pieces]()
    entries = []
    reports = {}
    run = new_run()
    for level in chosen:
        stage(f"baking the {level} level")
        settings, render = _settings(project, path, level, given, codec)
        result = within(run, partial(bake, source, settings))
        files[scenes[level]] = result.pieces
        if parts:
            files[part_maps[level]] = result.parts.pieces()
        file = scenes[level].name
        part_map = part_maps[level].name if parts else ""
        entries.append(ManifestLevel(name=level, file=file, parts=part_map, audit=result.report.after, render=render))
        reports[level] = result.report
    manifest = new_manifest(entries)
    gate.protect(result.inputs)
    gate.write(files | {target: manifest.pieces()})
    return Tiers(file=label(target), manifest=manifest, reports=reports)


def _settings(
    project: Config, path: Path | None, level: Level, given: Values, codec: str
) -> tuple[Options, RenderSettings]:
    plain = project.settings(Options, path, given)
    delivery: Values = {}
    engine = ENGINES[merged(Options, [{"engine": plain.engine}, *project.level_layers(level), given]).engine]
    if level != LEVELS[-1] and engine.quantization:
        delivery = {
            "compress": readable_choice(codec or FOR_DOWNLOADS, engine),
            "texture_format": "webp" if engine.webp else "keep",
            "spare_draws": 0,
        }
    layers = [delivery, *project.layers(path), built_in(level, plain), *project.level_layers(level), given]
    options = merged(Options, layers)
    render = merged(Render, layers)
    if options.lite_materials:  # or each pane of glass would be a draw, which it is not in the plain bake
        options = merged(Options, [{"blend": "glass"}, *layers])
    if not render.shadow_cascades:  # with equal flags, more merges too
        options = replace(options, no_cast=("*",), no_receive=("*",), min_caster_size=0)
        render = replace(render, shadow_map_size=0, shadow_distance=0)
    return options, RenderSettings(**asdict(render), materials="lite" if options.lite_materials else "full")
