"""Decides which members share an atlas, by the cost model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...scene.cost import TEXEL_BYTES
from ...scene.images import ImageEncoding
from ...scene.table import Scene
from ...settings.options import Options
from .members import MaterialUse, Member
from .sources import EMISSIVE, SLOTS, Filters

FULLEST = 0.85  # of an atlas's area: packing leaves gaps
EMISSION_RANGE = 8  # the widest ratio of emission strengths that one 8-bit image holds
OPEN_ATLASES = 8  # the latest ones, which a member is offered to: all of them would take quadratic time
LOSSY_FORMATS = ("webp", "avif", "jpeg")  # of --texture-format


class Benefit(NamedTuple):
    """What one more member would bring an atlas."""

    draws_saved: int
    gain: float


REFUSED = Benefit(0, -math.inf)


@dataclass
class Atlas:
    """The members of one atlas. The first has textures."""

    uv_set: int
    filters: Filters
    members: list[Member] = field(default_factory=list)
    draws_saved: int = 0
    gain: float = 0  # by the cost model, before the size of the encoded images is known
    area: int = 0
    bucket_vertices: dict[int, int] = field(default_factory=dict)
    encodings: dict[str, ImageEncoding] = field(default_factory=dict)  # by slot
    emission_strengths: set[float] = field(default_factory=set)
    image_ids: tuple[int, ...] = (0,) * len(SLOTS)  # equal for the slots that can still share one image

    @property
    def has_lossy_sources(self) -> bool:
        return any(encoding.is_lossy for encoding in self.encodings.values())

    def uses(self) -> Iterator[tuple[Member, MaterialUse]]:
        return ((member, use) for member in self.members for use in member.uses)

    def benefit_of(self, scene: Scene, member: Member) -> Benefit:
        if not (self._has_room_for(member, scene.options) and self._goes_with(member, scene.options)):
            return REFUSED
        saved = self._draws_saved_by(member, scene.options.vertex_limit)
        texture_bytes = max(self._texels_added_by(member), 0) * TEXEL_BYTES
        gain = scene.cost.gain(draws=-saved, gpu_bytes=texture_bytes, buffer_bytes=member.uv_bytes[self.uv_set])
        return Benefit(saved, gain)

    def add(self, member: Member, benefit: Benefit) -> None:
        self.members.append(member)
        self.draws_saved += benefit.draws_saved
        self.gain += benefit.gain
        self.area += member.crop.area
        for bucket, vertices in member.bucket_vertices.items():
            self.bucket_vertices[bucket] = self.bucket_vertices.get(bucket, 0) + vertices
        self.emission_strengths |= _emission_strengths(member)
        self.image_ids = self._image_ids_with(member)
        if member.textures:
            self.encodings |= member.textures.encodings

    def _has_room_for(self, member: Member, options: Options) -> bool:
        side = options.longest_atlas
        crop = member.crop
        return max(crop.width, crop.height) <= side and self.area + crop.area <= FULLEST * side**2

    def _goes_with(self, member: Member, options: Options) -> bool:
        """Whether one sampler and one image for each slot can serve this member too."""
        if member.textures:
            if member.textures.sampling.filters != self.filters:
                return False
            for slot, encoding in member.textures.encodings.items():
                if not _encodings_agree(self.encodings.get(slot, encoding), encoding, options):
                    return False
        has_emissive_image = EMISSIVE in self.encodings or EMISSIVE in member.images
        strengths = self.emission_strengths | _emission_strengths(member)
        return not (has_emissive_image and strengths and max(strengths) > EMISSION_RANGE * min(strengths))

    def _draws_saved_by(self, member: Member, vertex_limit: float) -> int:
        def draws(vertices: int) -> int:
            return max(math.ceil(vertices / vertex_limit), 1) if vertices else 0

        saved = 0
        for bucket, added in member.bucket_vertices.items():
            present = self.bucket_vertices.get(bucket, 0)
            saved += draws(added) + draws(present) - draws(added + present)
        return saved

    def _texels_added_by(self, member: Member) -> int:
        """Less those of its own images, which the atlas replaces."""
        slots = set(self.encodings)
        before = self.area * _image_count(self.image_ids, slots)
        after = (self.area + member.crop.area) * _image_count(self._image_ids_with(member), slots.union(member.images))
        replaced = member.textures.image_texels * len(set(member.images.values())) if member.textures else 0
        return after - before - replaced

    def _image_ids_with(self, member: Member) -> tuple[int, ...]:
        images = member.images
        pictures = [(image_id, images.get(slot, slot)) for image_id, slot in zip(self.image_ids, SLOTS, strict=True)]
        return tuple(pictures.index(picture) for picture in pictures)


def choose_atlases(scene: Scene, members: list[Member]) -> list[Atlas]:
    """Tries each UV set, takes the one that gains most, and goes on with the members that are left."""
    chosen: list[Atlas] = []
    members = sorted(members, key=lambda member: (member.textures is None, -member.crop.area))
    while len(members) > 1:
        trials = [fill_atlases(scene, members, uv_set) for uv_set in range(scene.engine.uv_sets)]
        best = max(trials, key=lambda atlases: sum(atlas.gain for atlas in atlases))
        if not best:
            break
        chosen += best
        placed = {id(member) for atlas in best for member in atlas.members}
        members = [member for member in members if id(member) not in placed]
    return chosen


def fill_atlases(scene: Scene, members: list[Member], uv_set: int) -> list[Atlas]:
    """Each member in turn joins the atlas where it gains most, or opens a new one. Returns those that gain."""
    atlases: list[Atlas] = []
    for member in members:
        benefits = [(atlas.benefit_of(scene, member), atlas) for atlas in atlases[-OPEN_ATLASES:]]
        benefit, atlas = max(benefits, key=lambda pair: pair[0].gain, default=(REFUSED, None))
        if atlas and benefit.gain > 0 and benefit.draws_saved:
            atlas.add(member, benefit)
        elif member.textures:
            atlas = Atlas(uv_set, member.textures.sampling.filters)
            benefit = atlas.benefit_of(scene, member)
            if benefit.gain > -math.inf:
                atlas.add(member, benefit)
                atlases.append(atlas)
    return [atlas for atlas in atlases if atlas.gain > 0]


def _encodings_agree(one: ImageEncoding, other: ImageEncoding, options: Options) -> bool:
    """JPEGs need equal tables to be encoded again without harm, unless a new encoding was asked for."""
    return one.name == other.name if options.texture_format in LOSSY_FORMATS else one == other


def _emission_strengths(member: Member) -> set[float]:
    return {max(*use.emission, 1) for use in member.uses if any(use.emission)}


def _image_count(image_ids: tuple[int, ...], slots: set[str]) -> int:
    return len({image_id for image_id, slot in zip(image_ids, SLOTS, strict=True) if slot in slots})
