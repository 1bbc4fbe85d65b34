"""Tells whether an edit of the game's code bears on a bake, so that most edits bake nothing again."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from .. import pipeline
from ..auditing.code_read import code_read, distinct_uses
from ..auditing.results import Cause
from ..errors import MeshbakeError
from ..inputs.sources import read_source, working_on
from ..scene.keeps import CodeUses
from ..settings.options import Options
from .cache import CacheEntry, digest


def findings_digest(in_code: CodeUses) -> str:
    """Without the numbers of lines, which nearly every edit shifts."""
    numbers = {use: number for number, use in enumerate(distinct_uses(in_code))}
    uses = [use._replace(line=0) for use in numbers]
    found = [sorted((item, numbers[use]) for item, use in each.items()) for each in (in_code.nodes, in_code.materials)]
    findings = [in_code.scripts is None, repr(uses), found, sorted(in_code.trees)]
    return digest([msgspec.json.encode(findings)])


def after_edit(entry: CacheEntry, source: Path, options: Options, scripts: str) -> CacheEntry | None:
    """The entry with the lines as they are now. None if the source must be baked again."""
    try:
        with working_on(source) as name:
            in_code = pipeline.look_up(read_source(source, options.root), options, name)
    except MeshbakeError:  # the bake will report it
        return None
    if findings_digest(in_code) != entry.findings:
        return None
    causes = [cause for reason in entry.reasons for cause in reason.causes]
    if any(any(map(in_code.mentions, cause.keys)) != bool(cause.is_mentioned) for cause in causes):
        return None

    code = code_read(in_code)
    new_lines = {(old.file, old.line): new.line for old, new in zip(entry.code.uses, code.uses, strict=True)}
    if any(new_lines[old.file, old.line] != new.line for old, new in zip(entry.code.uses, code.uses, strict=True)):
        return None  # a line was split, and a cause does not tell which half it is about

    def moved(cause: Cause) -> Cause:
        return replace(cause, line=new_lines.get((cause.file, cause.line), cause.line))

    reasons = [replace(reason, causes=list(map(moved, reason.causes))) for reason in entry.reasons]
    return replace(entry, scripts=scripts, script_warnings=in_code.warnings, code=code, reasons=reasons)
