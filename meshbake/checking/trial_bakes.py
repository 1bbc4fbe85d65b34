"""Finds what brings a figure within its limit by baking, so that each figure in the advice is a measured one."""

import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from ..api import bake
from ..auditing.advice.steps import Step, flags, together
from ..auditing.bounds import focus_bounds
from ..auditing.counts import DrawnParts
from ..auditing.results import Report
from ..errors import MeshbakeError
from ..inputs.assets import baked_name
from ..inputs.sources import Source
from ..scene.patterns import Misses
from ..settings.budgets import MEASURES, Frame, figure
from ..settings.config import merged
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from ..settings.units import number
from ..support.files import label
from .results import Figures, figures_of
from .steps_to_try import steps_for

BY_HAND = "remove or reduce what costs most in the source"
WORTHWHILE = 0.97  # a step that leaves more of a figure than this is not worth its catch, unless it meets the limit
MOST_REASONS = 2  # of the audit's, so that the advice stays a few lines


class Trial(NamedTuple):
    step: Step
    report: Report
    figures: Figures


class EarlierBake(NamedTuple):
    """A checked file that meshbake wrote. It names neither its source nor all its options, so it is baked again."""

    file: Path
    codec: str  # which a further bake inherits
    level: str  # empty unless `tiers` wrote it


class TrialBakes:
    """Bakes of one source with further options, each made once.

    `typed` are those of `options` that no config would supply, so the advised command repeats them.
    `baked` is the report of the bake with no further option, if there is one already.
    `earlier` is given if the source is itself a bake.
    """

    def __init__(
        self,
        source: Source,
        options: Options,
        typed: Values,
        frame: Frame,
        baked: Report | None,
        earlier: EarlierBake | None,
    ) -> None:
        self._earlier = earlier
        self._source = source
        self._options = asdict(options) | {"engine": typed.get("engine", options.engine)}
        self._typed = typed
        self._frame = frame
        self._reports: dict[str, Report | None] = {"": baked} if baked else {}  # by the further flags

    def advice(self, name: str, drawn: DrawnParts, figures: Figures, limits: Figures) -> str:
        """For a figure of `drawn` that is over its limit."""
        within_limit = [other for other, limit in limits.items() if figures[other] <= limit]
        best = self._best_trial([name, *within_limit], drawn, limits)
        if best is None:
            return f"{BY_HAND.capitalize()}."
        sentences = []
        if _helps(name, best.figures, figures, limits):
            sentences.append(self._command_sentence(name, best))
            for other in within_limit:
                if (value := best.figures[other]) > limits[other]:
                    sentences.append(f"It takes the {MEASURES[other].title} over its limit, to {figure(other, value)}.")
            if self._earlier:
                sentences.append(_what_was_measured(self._earlier))
        if best.figures[name] > limits[name]:
            by_hand = f"For the rest, {BY_HAND}." if sentences else f"No option helps: {BY_HAND}."
            sentences += _audit_advice(name, best.report) or [by_hand]
        return " ".join(sentences)

    def _command_sentence(self, name: str, trial: Trial) -> str:
        options = _combined(self._typed, trial.step.options)
        file = [shlex.quote(label(self._earlier.file))] if self._earlier else []
        command = " ".join(["meshbake optimize", *file, flags(options)]).strip()
        catch = f", but {trial.step.catch}" if trial.step.catch else ""
        return f"`{command}` brings it to {figure(name, trial.figures[name])}{catch}."

    def _best_trial(self, names: list[str], drawn: DrawnParts, limits: Figures) -> Trial | None:
        """Adds one step after the other for each of these figures, and keeps those that help.

        Figures that are within their limits now are among them, since the bake itself may take one over.
        """
        plain = self._trial([])
        if plain is None:
            return None
        best = plain
        kept: list[Step] = []
        scene_size = float(np.ptp(focus_bounds(drawn), axis=0).max())
        for name in names:
            for step in steps_for(name, limits[name], plain.report, Options(**self._options), scene_size):
                if best.figures[name] <= limits[name]:
                    break
                step = self._without_inherited_codec(step)
                trial = self._trial([*kept, step])
                if trial is None or _breaks_a_limit(trial.figures, best.figures, limits):
                    continue
                if _helps(name, trial.figures, best.figures, limits):
                    best = trial
                    kept.append(step)
        return best

    def _without_inherited_codec(self, step: Step) -> Step:
        inherited = self._earlier.codec if self._earlier and self._options["compress"] == Options().compress else ""
        if step.options.get("compress") != inherited:
            return step
        return Step({name: value for name, value in step.options.items() if name != "compress"})

    def _trial(self, steps: list[Step]) -> Trial | None:
        step = together(steps)
        key = flags(step.options)
        if key not in self._reports:
            self._reports[key] = self._bake(step.options)
        report = self._reports[key]
        return Trial(step, report, figures_of(report.after, self._frame)) if report else None

    def _bake(self, further: Values) -> Report | None:
        """None for options that the engine cannot read, and for a bake that fails: that must not hide the excess."""
        try:
            options = merged(Options, [self._options, parse_fields(further, [Options]), {"verify": False}])
            return bake(self._source, options, Misses()).report
        except MeshbakeError:
            return None


def _what_was_measured(earlier: EarlierBake) -> str:
    measured = f"That bakes this bake again, into {label(baked_name(earlier.file))}"
    if not earlier.level:
        return f"{measured}. Baking its source instead loses less, and may give another figure."
    lasting = f"The level itself follows [tiers.{earlier.level}] in the config, when `meshbake tiers` bakes its source"
    return f"{measured}, which the manifest does not list. {lasting}."


def _combined(typed: Values, further: Values) -> Values:
    """A further option replaces a typed one, but lists of patterns add up."""
    options = dict(typed)
    for name, value in further.items():
        options[name] = (*typed.get(name, ()), *value) if isinstance(value, tuple) else value
    return options


def _helps(name: str, new: Figures, old: Figures, limits: Figures) -> bool:
    return new[name] <= limits[name] or new[name] < WORTHWHILE * old[name]


def _breaks_a_limit(new: Figures, old: Figures, limits: Figures) -> bool:
    return any(old[name] <= limit < new[name] for name, limit in limits.items())


def _audit_advice(name: str, report: Report) -> list[str]:
    """The audit's remedies for the bake's largest reasons. They are about draws, and no other figure."""
    if name not in ("draws", "frame_draws"):
        return []
    with_remedy = [reason for reason in report.reasons if reason.remedy]
    sentences = []
    for reason in with_remedy[:MOST_REASONS]:
        cause = f"{reason.description}: {', '.join(reason.examples)}"
        sentences.append(f"For the bake's {number(reason.draws, 'draw')} ({cause}): {reason.remedy}.")
    return sentences
