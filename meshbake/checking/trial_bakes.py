"""Finds what brings a figure within its limit by baking, so that each figure in the advice is a measured one."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from ..api import bake
from ..auditing.bounds import focus_bounds
from ..auditing.counts import DrawnParts
from ..auditing.remedies import Step, flags, steps_for, together
from ..auditing.results import Report
from ..errors import MeshbakeError
from ..inputs.sources import Source
from ..scene.patterns import Misses
from ..settings.budgets import MEASURES, Frame, figure
from ..settings.config import merged
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from ..settings.units import number
from .results import Figures, figures_of

GROWTH = "If the growth is meant, record it with --update-baseline."
BY_HAND = "remove or reduce what costs most in the source"
WORTHWHILE = 0.97  # a step that leaves more of a figure than this is not worth its catch, unless it meets the limit
MOST_REASONS = 2


class Trial(NamedTuple):
    step: Step
    report: Report
    figures: Figures


class Trials:
    """Bakes of one source with further options. `typed` are those of `options` that no config would supply."""

    def __init__(self, source: Source, options: Options, typed: Values, frame: Frame, bake: Report | None) -> None:
        self._source = source
        self._options = asdict(options) | {"engine": typed.get("engine", options.engine)}
        self._typed = typed
        self._frame = frame
        self._reports: dict[str, Report | None] = {"": bake} if bake else {}

    def mend(self, name: str, drawn: DrawnParts, figures: Figures, limits: Figures) -> str:
        """For a figure of `drawn` that is over its limit."""
        held = [other for other, limit in limits.items() if figures[other] <= limit]
        if (best := self._best([name, *held], drawn, limits)) is None:
            return f"{BY_HAND.capitalize()}."
        reached = best.figures[name]
        sentences = []
        if reached <= limits[name] or reached < WORTHWHILE * figures[name]:
            command = f"meshbake optimize {flags(_on_top(self._typed, best.step.options))}".strip()
            catch = best.step.catch and f", but {best.step.catch}"
            sentences.append(f"`{command}` brings it to {figure(name, reached)}{catch}.")
            sentences += [
                f"It takes the {MEASURES[other].title} over its limit, to {figure(other, best.figures[other])}."
                for other in held
                if best.figures[other] > limits[other]
            ]
        if reached > limits[name]:
            by_hand = f"For the rest, {BY_HAND}." if sentences else f"No option helps: {BY_HAND}."
            sentences += _by_reason(name, best.report) or [by_hand]
        return " ".join(sentences)

    def _best(self, names: list[str], drawn: DrawnParts, limits: Figures) -> Trial | None:
        """Adds one step after the other, and keeps those that help. The bake itself may break a limit that held."""
        if (plain := self._trial([])) is None:
            return None
        best = plain
        kept: list[Step] = []
        size = float(np.ptp(focus_bounds(drawn), axis=0).max())
        for name in names:
            for step in steps_for(name, limits[name], plain.report, Options(**self._options), size):
                if best.figures[name] <= limits[name]:
                    break
                trial = self._trial([*kept, step])
                if trial and _is_better(name, trial.figures, best.figures, limits):
                    best = trial
                    kept.append(step)
        return best

    def _trial(self, steps: list[Step]) -> Trial | None:
        """None for options that the engine cannot read, and for a bake that fails: that must not hide the excess."""
        step = together(steps)
        if (key := flags(step.options)) not in self._reports:
            try:
                layers = [self._options, parse_fields(step.options, [Options]), {"verify": False}]
                self._reports[key] = bake(self._source, merged(Options, layers), Misses()).report
            except MeshbakeError:
                self._reports[key] = None
        report = self._reports[key]
        return Trial(step, report, figures_of(report.after, self._frame)) if report else None


def _on_top(typed: Values, more: Values) -> Values:
    """Lists of patterns add up."""
    return typed | {name: (*typed.get(name, ()), *new) if isinstance(new, tuple) else new for name, new in more.items()}


def _is_better(name: str, new: Figures, old: Figures, limits: Figures) -> bool:
    """A step must not break a limit that held."""
    breaks_another = any(old[other] <= limit < new[other] for other, limit in limits.items())
    return not breaks_another and (new[name] <= limits[name] or new[name] < WORTHWHILE * old[name])


def _by_reason(name: str, bake: Report) -> list[str]:
    """The audit's own advice, for the figures that it is about."""
    held = [each for each in bake.reasons if each.remedy] if name in ("draws", "frame_draws") else []
    return [
        f"For the bake's {number(each.draws, 'draw')} ({each.description}: {', '.join(each.examples)}): {each.remedy}."
        for each in held[:MOST_REASONS]
    ]
