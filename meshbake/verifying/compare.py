"""The order of the checks: the record's claims, data and nodes, geometry at rest, and then each pose."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import numpy as np

from ..errors import MeshbakeError
from ..gltf.document import Document
from ..support.arrays import Array, totals
from .accounting import Accounting
from .geometry.comparer import Comparer
from .geometry.labels import Labels
from .geometry.position_tolerance import PositionTolerance
from .look.texels import Texels
from .lossy.allowed_losses import AllowedLosses
from .lossy.blob_shadows import find_discs
from .lossy.claims import excessive_claims
from .lossy.lite_materials import with_lite_materials
from .nodes.extension_data import binary_data_differences
from .nodes.pairs import NodePairs
from .nodes.poses import pose_pairs
from .nodes.root_data import root_differences
from .reading.compared_file import BAKED, SOURCE, ComparedFile
from .reading.elements import Elements
from .reading.parts import SourceParts
from .reading.textures import Textures
from .rules import Rules
from .verdict import Compared, Difference, LeftOut, Tolerances, Verdict

MOST_DIFFERENCES = 50


def compare(source: Document, baked: Document) -> Verdict:
    with _in_baked_file():
        rules = Rules(baked)
    if rules.allowed.lite_materials:
        source, baked = with_lite_materials(source, baked, rules)
    comparison = Comparison(source, baked, rules)
    comparison.check_poses()
    return comparison.verdict()


class Comparison:
    """Making one reads both files and compares them at rest."""

    def __init__(self, source: Document, baked: Document, rules: Rules) -> None:
        self._rules = rules
        self._textures = Textures()
        self._source = ComparedFile(source, self._textures, rules, SOURCE)
        with _in_baked_file():
            self._baked = ComparedFile(baked, self._textures, rules, BAKED)
        self._rest = (self._source.rest, self._baked.rest)
        self._elements = [(Elements(self._source, corners), Elements(self._baked, corners)) for corners in (3, 2, 1)]
        self._parts = SourceParts([pair[SOURCE] for pair in self._elements])
        self._losses = AllowedLosses(self._parts, self._baked, rules)
        self._pose_count = 1

        self._found = excessive_claims(rules, self._parts)
        claimed = rules.error_bound + rules.allowed.extra_tolerance.get("position", 0)
        error_bound = 0 if self._found else claimed  # a large one would make one crowd of all vertices
        self._tolerance = PositionTolerance(self._source, self._parts.mesh_boxes, error_bound)

        self._found += root_differences(source, baked, rules)
        self._found += binary_data_differences(source, baked, rules)
        self._nodes = NodePairs(self._source, self._baked, rules)
        self._found += self._nodes.differences()
        self._found += self._nodes.displaced(self._rest, self._tolerance.of_nodes, "")

        _, baked_triangles = self._elements[0]
        widest_tolerance = self._tolerance.at_rest.max(initial=0)
        discs = find_discs(self._parts, self._losses.blob_casters(), baked_triangles, widest_tolerance)
        comparers = self._comparers(may_stop_casting=self._losses.tiny_casters() | discs.casters)
        self._accounting = Accounting(comparers, self._parts, self._losses)
        self._found += self._accounting.differences(discs.triangles)

    def check_poses(self) -> None:
        stride = self._tolerance.largest_coordinate / 4 + 1000 * self._tolerance.error_bound  # far beyond any tolerance
        failed_series = set()
        for pose in pose_pairs(self._source, self._baked, self._nodes, stride):
            if pose.series in failed_series or len(self._found) > MOST_DIFFERENCES:
                continue
            self._pose_count += 1
            new = self._accounting.in_pose(pose)
            named = {difference.node for difference in self._found + new}
            displaced = self._nodes.displaced(pose.poses, self._tolerance.of_nodes, pose.when)
            new += [difference for difference in displaced if difference.node not in named]
            if new:
                self._found += new
                failed_series.add(pose.series)

    def verdict(self) -> Verdict:
        differences = self._found[:MOST_DIFFERENCES]
        if unlisted := len(self._found) - len(differences):
            differences.append(Difference(f"and at least {unlisted:,} more", "more"))
        waived = {}
        if shrunk := self._element_counts(self._accounting.shrunk)["triangles"]:
            waived["simplify"] = [f"{shrunk:,} triangles that are scaled to nothing at rest"]
        absent = self._accounting.absent
        return Verdict(
            same=not differences,
            differences=differences,
            recorded=self._rules.recorded,
            checked=self._checked(),
            left_out=LeftOut(parts=self._parts.count(absent), **self._element_counts(absent)),
            tolerances=self._tolerances(),
            lossy=msgspec.to_builtins(self._rules.lossy),
            waived=waived,
            loosened=self._rules.allowed.loosened(),
        )

    def _comparers(self, may_stop_casting: Array) -> list[Comparer]:
        labels = Labels(self._source, self._baked, self._rules, may_stop_casting)
        texels = Texels(self._textures)
        return [
            Comparer((source, baked), self._rest, labels, self._tolerance, self._rules, texels)
            for source, baked in self._elements
            if len(source) or len(baked)
        ]

    def _checked(self) -> Compared:
        compared = ~self._accounting.absent & ~self._accounting.shrunk
        return Compared(
            scenes=len(self._source.document.items("scenes")),
            **self._element_counts(compared),
            simplified_triangles=self._element_counts(compared & self._losses.simplified)["triangles"],
            nodes=len(self._nodes.expected),
            moved_nodes=int(self._nodes.movable.sum()),
            clips=len(self._source.clips.tracks),
            poses=self._pose_count,
        )

    def _element_counts(self, marked: Array) -> dict[str, int]:
        """Of the marked draws of the source."""
        draws = self._source.draws
        counts = self._source.document.primitives.elements[draws.primitive[marked]]
        by_corners = totals(draws.corners[marked], counts, 4).tolist()
        return {"triangles": by_corners[3], "lines": by_corners[2], "points": by_corners[1]}

    def _tolerances(self) -> Tolerances:
        positions = self._tolerance.at_rest if len(self._tolerance.at_rest) else np.zeros(1)
        return msgspec.structs.replace(
            self._rules.tolerances,
            least_position=float(positions.min()),
            most_position=float(positions.max()),
            error_bound=self._rules.error_bound,
            simplified=self._accounting.simplify_error,
        )


@contextmanager
def _in_baked_file() -> Iterator[None]:
    """The caller names the source in an error, so one from the other file has to say so."""
    try:
        yield
    except MeshbakeError as error:
        raise MeshbakeError(f"in its baked file, {error}") from None
