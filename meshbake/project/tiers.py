"""One source as a file for each quality level, and their manifest."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from ..api import bake
from ..auditing.manifest import SUFFIX, Manifest, ManifestLevel, RenderSettings, new_manifest
from ..auditing.results import REPORT_VERSION, Report
from ..codecs import FOR_DOWNLOADS, readable_choice
from ..errors import MeshbakeError
from ..gltf.meshoptimizer import simplifier
from ..inputs.game_files import game_files
from ..inputs.sources import Source, path_of, read_source, working_on
from ..settings.config import Choice, Config, level_names, load_config, merged
from ..settings.engines import ENGINES, Engine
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
    """The manifest that `tiers` wrote, and the report of each level's bake."""

    version: int = REPORT_VERSION
    file: str  # the manifest's
    manifest: Manifest
    reports: dict[Level, Report]


class LevelSettings(NamedTuple):
    options: Options
    render: RenderSettings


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
    inputs = [path] if path else []
    project = load_config(config, inputs)
    plain = project.settings(Options, path, given)
    chosen = level_names(levels, "--levels") or project.levels or LEVELS
    settings_for = partial(_level_settings, project, path, given)
    if any(settings_for(level).options.simplify for level in chosen):
        simplifier()  # fails before any work if the extra is missing

    name = _base_name(name, path)
    manifest_file = folder / f"{name}{SUFFIX}"
    scenes = {level: folder / f"{name}.{level}.glb" for level in chosen}
    part_maps = {level: folder / f"{name}.{level}.parts.json" for level in chosen if parts}
    gate = Gate(force, [*inputs, *project.files_read(given)])
    for scene in scenes.values():
        gate.claim(scene, BAKE)
    for part_map in part_maps.values():
        gate.claim(part_map, PART_MAP)
    gate.claim(manifest_file, MANIFEST)
    with working_on(source):
        source_codec = read_source(source, plain.root).codec

    files: dict[Path, Pieces] = {}
    entries = []
    reports = {}
    run = new_run()
    for level in chosen:
        stage(f"baking the {level} level")
        settings = settings_for(level, source_codec)
        result = within(run, partial(bake, source, settings.options))
        gate.protect(result.inputs + within(run, partial(game_files, [settings.options], inputs)))
        files[scenes[level]] = result.pieces
        if parts:
            files[part_maps[level]] = result.parts.pieces()
        entry = ManifestLevel(
            name=level,
            file=scenes[level].name,
            parts=part_maps[level].name if parts else "",
            audit=result.report.after,
            render=settings.render,
        )
        entries.append(entry)
        reports[level] = result.report
    manifest = new_manifest(entries)
    gate.write(files | {manifest_file: manifest.pieces()})
    return Tiers(file=label(manifest_file), manifest=manifest, reports=reports)


def _base_name(name: str, path: Path | None) -> str:
    """What the names of all the files start with."""
    if not name and path:
        name = label(path.stem)
    if not name or any(character in name for character in "/\\\0"):
        raise MeshbakeError("the levels need a name, without a folder in it. Pass one as `name`.")
    return name


def _level_settings(
    project: Config, path: Path | None, given: Values, level: Level, source_codec: str = ""
) -> LevelSettings:
    plain = project.settings(Options, path, given)
    strongest = [*project.level_layers(level), given]
    engine_name = merged(Options, [{"engine": plain.engine}, *strongest]).engine
    storage = _storage_defaults(level, ENGINES[engine_name], source_codec)
    layers = [storage, *project.layers(path), built_in(level, plain), *strongest]
    options = merged(Options, layers)
    render = merged(Render, layers)
    if options.lite_materials:  # or each pane of glass would be a draw, which it is not in the plain bake
        options = merged(Options, [{"blend": "glass"}, *layers])
    if not render.shadow_cascades:  # with equal flags, more merges too
        options = replace(options, no_cast=("*",), no_receive=("*",), min_caster_size=0)
        render = replace(render, shadow_map_size=0, shadow_distance=0)
    render_settings = RenderSettings(**asdict(render), materials="lite" if options.lite_materials else "full")
    return LevelSettings(options, render_settings)


def _storage_defaults(level: Level, engine: Engine, source_codec: str) -> Values:
    """The levels below the highest are compressed, as far as the engine can read that."""
    if level == LEVELS[-1] or not engine.quantization:
        return {}
    return {
        "compress": readable_choice(source_codec or FOR_DOWNLOADS, engine),
        "texture_format": "webp" if engine.webp else "keep",
        "spare_draws": 0,
    }
