"""Remedies for draws that the planner chose: for flags, for repeated props and for culling."""

from collections.abc import Iterator

import numpy as np

from ...scene.reasons import Reason
from ...support.arrays import Array, totals
from .forecast import Forecast
from .remedy import Remedy
from .steps import (
    MERGE_COPIES,
    NO_CASTERS,
    NO_CELLS,
    NO_RECEIVERS,
    ONE_ORDER,
    Step,
    together,
)

MOST_MERGED_VERTICES = 2_000_000  # that we advise to store copy by copy: some 60 MB
UNIFYING_STEPS = {"order": ONE_ORDER, "receive": NO_RECEIVERS, "cast": NO_CASTERS}  # by column of `MergeKey`


def different_flags(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """Each flag that varies alone, then all of them."""
    varying = [column for column in UNIFYING_STEPS if np.ptp(getattr(forecast.key, column)[forecast.is_batched])]
    each_alone = [[column] for column in varying]
    for columns in [*each_alone, varying]:
        step = together([UNIFYING_STEPS[column] for column in columns])
        saved = forecast.saved_by_unifying(None, **dict.fromkeys(columns, 0))
        yield Remedy(saved, f"even them out: {step}")


def repeated_props(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    shares_geometry = forecast.shares_geometry
    if forecast.vertices[shares_geometry].sum() <= MOST_MERGED_VERTICES:
        yield Remedy(forecast.saved(shares_geometry, shared_geometry=-1), str(MERGE_COPIES))


def cut_for_culling(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """A draw cost so high that even the prop with the most triangles stays in one draw."""
    scene = forecast.scene
    is_cut = forecast.planner_reason == Reason.CULLING
    batch_triangles = forecast.sum_of_rows(scene.triangles)
    prop_triangles = totals(forecast.key.shared_geometry[is_cut], batch_triangles[is_cut])
    megabytes = int(np.ceil(scene.cost.draw_price_without_culling(prop_triangles.max()) / 1e6))
    step = Step({"draw_cost": f"{megabytes}MB"}, NO_CELLS.catch)
    yield Remedy(1, str(step))


def split_into_cells(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield Remedy(forecast.saved(forecast.is_batched, cell=0), str(NO_CELLS))
