"""Animation clips: their values at a time, and what they drive."""

import re
from collections import defaultdict
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from ...errors import MeshbakeError
from ...gltf.document import Document
from ...gltf.extensions import POINTER, extension
from ...gltf.schema import Json
from ...support.arrays import Array
from .hierarchy import AT_REST, Settings

POINTER_PARTS = re.compile(r"(?:/extensions/\w+)?/(\w+)/([0-9]{1,12})/(.+)")


@dataclass(frozen=True)
class Track:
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
            value = start + t * t * (3 - 2 * t) * (end - start) + t * (1 - t) * ((1 - t) * leaving - t * arriving)
        elif self.path == "rotation":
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
        return [index for kind, index in self._driving if kind == collection]

    def keyframes(self, collection: str, index: int, posing: bool = True) -> dict[str, str]:
        """A digest of each track on an object. `posing` includes those that a pose shows anyway."""
        found = self._driving.get((collection, index), ())
        return {f"{t.path} in animations[{clip}]": t.digest() for clip, t in found if posing or not t.poses_node}

    def duration(self, clip: int) -> float:
        return max((float(track.times[-1]) for track in self.tracks[clip]), default=0)

    def settings(self, clip: int, time: float) -> Settings:
        found: Settings = defaultdict(dict)
        for track in self.tracks[clip]:
            if track.poses_node:
                found[track.index][track.path] = track.at(time)
        return found


def _tracks(document: Document, number: int) -> list[Track]:
    clip = document.items("animations")[number]
    tracks = []
    for channel in clip["channels"]:
        if not (target := _target(channel["target"])):
            continue
        sampler = clip["samplers"][channel["sampler"]]
        place = f"animations[{number}].samplers[{channel['sampler']}]"
        times, values = (document.accessors.floats(sampler[end]).astype(float) for end in ("input", "output"))
        if times.shape[1] != 1 or not len(times) or not np.isfinite(times).all() or (np.diff(times, axis=0) < 0).any():
            raise MeshbakeError(f"{place}.input: is not a list of rising times. Export again.")
        interpolation = sampler.get("interpolation", "LINEAR")
        per_key = 3 if interpolation == "CUBICSPLINE" else 1
        width, spare = divmod(values.size, len(times) * per_key)
        if spare or not width or (target[0] == "nodes" and target[2] in AT_REST and width != len(AT_REST[target[2]])):
            raise MeshbakeError(
                f"{place}.output: {values.size:,} numbers do not fit {len(times):,} keyframes of {target[2]:.40}. "
                "Export again."
            )
        tracks.append(Track(*target, interpolation, times[:, 0], values.reshape(-1, per_key, width)))
    return tracks


def _target(target: Json) -> tuple[str, int, str] | None:
    if pointer := extension(target, POINTER):
        parts = POINTER_PARTS.fullmatch(pointer["pointer"])
        if parts and (parts[1] != "nodes" or pointer["pointer"].startswith("/nodes/")):
            return parts[1], int(parts[2]), parts[3]
    return ("nodes", target["node"], target["path"]) if "node" in target else None
