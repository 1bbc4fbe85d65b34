"""A remedy, and the ladders that have only one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...support.arrays import Array, mask
from .forecast import Forecast
from .steps import (
    Step,
    flags,
)


class Remedy(NamedTuple):
    saved: int  # draws, by the forecast
    text: str


# The remedies for the batches that one reason holds, given as a mask. Each is worked out only when it is asked for.
Ladder = Callable[[Forecast, Array], Iterator[Remedy]]


def with_saving(step: Step, saved: int) -> Remedy:
    """Names the saving too, for an option whose catch the user must weigh against it."""
    return Remedy(saved, f"{flags(step.options)} saves about {saved:,}, but {step.catch}")


def always(text: str) -> Ladder:
    def ladder(forecast: Forecast, held: Array) -> Iterator[Remedy]:
        yield Remedy(1, text)

    return ladder


def by_unpinning(text: str) -> Ladder:
    """For meshes that would merge if they did not have to stay on their nodes."""

    def ladder(forecast: Forecast, held: Array) -> Iterator[Remedy]:
        yield Remedy(forecast.saved_by_unpinning(held), text)

    return ladder


def by_releasing_anchors(text: str) -> Ladder:
    """For batches that would merge with others if the nodes that they hang on were no anchors."""

    def ladder(forecast: Forecast, held: Array) -> Iterator[Remedy]:
        anchors = forecast.anchor[held]
        is_released = mask(forecast.scene.graph.size, anchors[anchors >= 0])
        yield Remedy(forecast.saved_by_releasing(is_released), text)

    return ladder


def by_unifying(column: str, text: str) -> Ladder:
    """For batches that differ only in this column of `MergeKey`."""

    def ladder(forecast: Forecast, held: Array) -> Iterator[Remedy]:
        yield Remedy(forecast.saved_by_unifying(None, **{column: 0}), text)

    return ladder
