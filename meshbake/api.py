"""The public functions for one scene. They never print or exit; bad input raises MeshbakeError."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from . import pipeline
from .auditing.results import Audit
from .errors import MeshbakeError, MismatchError
from .inputs.game_files import game_files
from .inputs.sources import Source, path_of, read_source, working_on
from .result import Result, claim_outputs
from .scene.keeps import CodeUses, Use
from .scene.patterns import Misses
from .settings.budgets import Frame
from .settings.config import Choice, load_config, merged
from .settings.fields import Values, parse_fields
from .settings.options import Options
from .support.files import PathLike
from .support.progress import stage
from .support.run_context import one_run
from .verifying.verdict import Verdict
from .writing.gate import Gate


def optimize(
    source: Source,
    output: PathLike | None = None,
    *,
    parts: PathLike | None = None,
    force: bool = False,
    config: Choice = True,
    **options: Any,
) -> Result:
    """Bakes a scene, and saves it if `output` is given. The options are the fields of `Options`, or one as `options`.

    With `verify=True`, a bake that differs from its source raises MismatchError, and nothing is written.
    `parts` names a file for the map from the output's triangles and instances to the source's nodes.
    `force` lets the part map and side files replace files that meshbake did not write.
    `config` names a config file; True searches upward for one, and False uses none.
    """
    if isinstance(output, Options):
        raise MeshbakeError("the second argument names the output. Pass an Options as `options=`.")
    if output is None and parts is not None:
        raise MeshbakeError("`parts` names a file to write beside `output`. Without one, read `result.parts`.")
    given = parse_fields(options, [Options])
    path = path_of(source)
    inputs = [path] if path else []
    project = load_config(config, inputs)
    chosen = project.settings(Options, path, given)
    config_and_code = project.files_read(given)
    gate = Gate(force, [*inputs, *config_and_code])
    part_map = None if parts is None else Path(parts)
    if output is not None:
        claim_outputs(gate, Path(output), part_map)
    with one_run():
        result = bake(source, chosen)
        result.inputs += config_and_code + game_files([chosen], inputs)
    if output is not None:
        result.write(gate, Path(output), part_map)
    return result


def audit(source: Source, *, camera: bool = False, config: Choice = True, **options: Any) -> Audit:
    """Counts what a file costs as it is, and explains the draws that a bake with these options would leave.

    The options are the fields of `Options` and `Frame`. `camera` also counts what each of the file's cameras sees.
    """
    given = parse_fields(options, [Options, Frame])
    layers = _setting_layers(source, config, given)
    misses = Misses()
    findings = examine(source, merged(Options, layers), merged(Frame, layers), camera, misses)
    # The config speaks of a whole project, and an audit changes nothing: only a typed pattern has to match.
    for key in merged(Options, [given]).pattern_keys():
        if key in misses:
            raise MeshbakeError(f"{findings.file}: {misses[key]}")
    config_warnings = [f"From the config: {message}" for message in misses.values()]
    return replace(findings, warnings=[*findings.warnings, *config_warnings])


def verify(
    source: Source,
    baked: Source,
    *,
    root: PathLike | None = None,
    project: PathLike | None = None,
    keep_from: str | Sequence[str] | None = None,
    read_code: bool | None = None,
    config: Choice = True,
) -> Verdict:
    """Whether two files draw the same thing, however they are batched, and the game's code still finds its names."""
    keywords = {"root": root or None, "project": project, "keep_from": keep_from, "read_code": read_code}
    given = parse_fields({name: value for name, value in keywords.items() if value is not None}, [Options])
    options = merged(Options, _setting_layers(source, config, given))
    return _compare(source, baked, options, reads_code=True)


def bake(source: Source, options: Options, misses: Misses | None = None) -> Result:
    """Bakes with exactly these options. With `misses`, a pattern that matches nothing is noted there, not raised."""
    with working_on(source) as name:
        result = pipeline.bake(read_source(source, options.root), options, name, misses)
    if options.verify:
        result.verdict = _compare(source, result, options)
        if not result.verdict.same:
            heading = f"{name}: the bake differs from its source, so nothing was written."
            raise MismatchError(heading, *(difference.message for difference in result.verdict.differences))
    return result


def examine(source: Source, options: Options, frame: Frame, camera: bool, misses: Misses) -> Audit:
    """Audits with exactly these options."""
    with working_on(source) as name:
        return pipeline.examine(read_source(source, options.root), options, name, frame, camera, misses)


def _setting_layers(source: Source, config: Choice, given: Values) -> list[Values]:
    path = path_of(source)
    project = load_config(config, [path] if path else [])
    return [*project.layers(path), given]


def _compare(source: Source, baked: Source, options: Options, reads_code: bool = False) -> Verdict:
    """A bake that was just made needs no second reading of the code: its record lists what was found."""
    from .verifying.compare import compare
    from .verifying.lookups import Lookups, with_lost_lookups

    with working_on(baked):
        after = read_source(baked, options.root)
    with working_on(source) as name:
        before = read_source(source, options.root)
        stage("verifying")
        verdict = compare(before, after)
        in_code = pipeline.look_up(before, options, name) if reads_code else CodeUses()
        if not (in_code.nodes or in_code.trees or in_code.materials):
            return verdict
        named_outright = {node for node, use in in_code.nodes.items() if use.is_exact and not use.is_loop}
        lookups = Lookups(_places(in_code.nodes), _places(in_code.trees), _places(in_code.materials), named_outright)
        return with_lost_lookups(verdict, before, after, lookups)


def _places(uses: dict[int, Use]) -> dict[int, str]:
    return {item: f"{use.file}:{use.line}" for item, use in uses.items()}
