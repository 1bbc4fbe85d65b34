"""Animation clips: their values at a time, and what they drive."""

import re
from collections import defaultdict
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from ...errors import MeshbakeError
from ...gltf.document import Document
from ...gltf.extensions import POINTER, extension
from ...gltf.schema import Json
from ...support.arrays import Array
from .hierarchy import AT_REST, NodeValues

POINTER_PARTS = re.compile(r"(?:/extensions/\w+)?/(\w+)/([0-9]{1,12})/(.+)")


class ChannelTarget(NamedTuple):
    collection: str
    number: int
    path: str


@dataclass(frozen=True)
class Track:
    """The keyframes of one channel."""

    collection: str
    index: int
    path: str
    interpolation: str
    times: Array  # (K,)
    values: Array  # (K, 1 or 3, width); a spline's tangents stand on either side of its value

    @property
    def poses_node(self) -> bool:
        return self.collection == "nodes" and (self.path in AT_REST or self.path == "weights")

    def digest(self) -> str:
        return blake2b(self.interpolation.encode() + self.times.tobytes() + self.values.tobytes()).hexdigest()[:12]

    def at(self, time: float) -> Array:
        keys: Array = self.values[:, self.values.shape[1] // 2]
        after = int(np.searchsorted(self.times, time, "right"))
        if after in (0, len(keys)) or self.interpolation == "STEP":
            return np.asarray(keys[max(after - 1, 0)])
        span = self.times[after] - self.times[after - 1]
        t = (time - self.times[after - 1]) / span
        start = keys[after - 1]
        end = keys[after]
        if self.interpolation == "CUBICSPLINE":
            leaving = self.values[after - 1, 2] * span
            arriving = self.values[after, 0] * span
            eased = start + t * t * (3 - 2 * t) * (end - start)
            value = eased + t * (1 - t) * ((1 - t) * leaving - t * arriving)
        elif self.path == "rotation":  # along the shorter arc
            cosine = start @ end
            angle = max(np.arccos(min(abs(cosine), 1)), 1e-6)
            value = np.sin((1 - t) * angle) * start + np.copysign(np.sin(t * angle), cosine) * end
        else:
            value = start + t * (end - start)
        return np.asarray(value / (np.linalg.norm(value) or 1) if self.path == "rotation" else value)


class Clips:
    def __init__(self, document: Document) -> None:
        self.tracks = [_tracks(document, number) for number in range(len(document.items("animations")))]
        self._driving: dict[tuple[str, int], list[tuple[int, Track]]] = defaultdict(list)
        for number, tracks in enumerate(self.tracks):
            for track in tracks:
                self._driving[track.collection, track.index].append((number, track))

    def driven(self, collection: str) -> list[int]:
        return [index for name, index in self._driving if name == collection]

    def keyframes(self, collection: str, index: int, posing: bool = True) -> dict[str, str]:
        """A digest of each track on an object. `posing` includes those that a pose shows anyway."""
        return {
            f"{track.path} in animations[{clip}]": track.digest()
            for clip, track in self._driving.get((collection, index), ())
            if posing or not track.poses_node
        }

    def duration(self, clip: int) -> float:
        return max((float(track.times[-1]) for track in self.tracks[clip]), default=0)

    def node_values(self, clip: int, time: float) -> NodeValues:
        found: NodeValues = defaultdict(dict)
        for track in self.tracks[clip]:
            if track.poses_node:
                found[track.index][track.path] = track.at(time)
        return found


def _tracks(document: Document, number: int) -> list[Track]:
    clip = document.items("animations")[number]
    tracks = []
    for channel in clip["channels"]:
        if target := _target(channel["target"]):
            place = f"animations[{number}].samplers[{channel['sampler']}]"
            tracks.append(_track(document, target, clip["samplers"][channel["sampler"]], place))
    return tracks


def _track(document: Document, target: ChannelTarget, sampler: Json, place: str) -> Track:
    times = document.accessors.floats(sampler["input"]).astype(float)
    values = document.accessors.floats(sampler["output"]).astype(float)
    if times.shape[1] != 1 or not len(times) or not np.isfinite(times).all() or (np.diff(times, axis=0) < 0).any():
        raise MeshbakeError(f"{place}.input: is not a list of rising times. Export again.")
    interpolation = sampler.get("interpolation", "LINEAR")
    per_key = 3 if interpolation == "CUBICSPLINE" else 1
    width, left_over = divmod(values.size, len(times) * per_key)
    is_transform = target.collection == "nodes" and target.path in AT_REST
    if left_over or not width or (is_transform and width != len(AT_REST[target.path])):
        raise MeshbakeError(
            f"{place}.output: {values.size:,} numbers do not fit {len(times):,} keyframes of {target.path:.40}. "
            "Export again."
        )
    return Track(*target, interpolation, times[:, 0], values.reshape(-1, per_key, width))


def _target(target: Json) -> ChannelTarget | None:
    pointer = extension(target, POINTER)
    if pointer and (parts := POINTER_PARTS.fullmatch(pointer["pointer"])):
        collection, index, path = parts.groups()
        if collection != "nodes" or pointer["pointer"].startswith("/nodes/"):  # an extension may have its own "nodes"
            return ChannelTarget(collection, int(index), path)
    return ChannelTarget("nodes", target["node"], target["path"]) if "node" in target else None
