"""Deals members out to atlases, by the cost model."""

import math
from dataclasses import dataclass, field

from ...scene.images import ImageEncoding
from ...settings.options import Options
from .members import Member
from .sources import EMISSIVE, SLOTS

TEXEL_BYTES = 4 * 4 / 3  # with mipmaps
FULLEST = 0.85  # of an atlas's area: packing leaves gaps
GLOW_RANGE = 8  # the widest ratio of emission strengths that one 8-bit image holds
OPEN_SHEETS = 8  # that a member is offered to
LOSSY_FORMATS = ("webp", "avif", "jpeg")  # of --texture-format


@dataclass
class Sheet:
    """The members of one atlas."""

    uv_set: int
    members: list[Member] = field(default_factory=list)
    saved: int = 0  # draws
    gain: float = 0  # their worth, less the bytes that they cost
    area: int = 0
    cells: dict[int, int] = field(default_factory=dict)
    codecs: dict[str, ImageEncoding] = field(default_factory=dict)
    filters: tuple[int, int] | None = None
    glows: set[float] = field(default_factory=set)
    sharing: tuple[int, ...] = (0,) * len(SLOTS)  # equal for the slots that can still share one image

    @property
    def has_lossy_sources(self) -> bool:
        return any(codec.is_lossy for codec in self.codecs.values())

    def offer(self, member: Member, options: Options) -> tuple[int, float]:
        """The draws that the member would save here, and the gain, which is negative if it does not belong."""
        source = member.source
        (_, _, width, height) = member.crop
        codecs = (source.codecs if source else {}) | self.codecs
        glows = self.glows | _glows(member)
        if (
            (source and not all(_go_together(codecs[slot], codec, options) for slot, codec in source.codecs.items()))
            or (source and self.filters not in (None, source.sampling.filters))
            or (EMISSIVE in codecs and glows and max(glows) > GLOW_RANGE * min(glows))
            or max(width, height) > options.longest_atlas
            or self.area + width * height > FULLEST * options.longest_atlas**2
        ):
            return 0, -math.inf

        def draws(vertices: int) -> int:
            return max(math.ceil(vertices / options.vertex_limit), 1) if vertices else 0

        saved = sum(
            draws(new) + draws(old) - draws(new + old)
            for cell, new in member.cells.items()
            for old in [self.cells.get(cell, 0)]
        )
        texels = (self.area + width * height) * _images(self._sharing_with(member), codecs)
        texels -= self.area * _images(self.sharing, self.codecs)
        texels -= math.prod(source.sampling.size) * len(set(source.images.values())) if source else 0
        return saved, saved * options.draw_cost - max(texels, 0) * TEXEL_BYTES - member.uv_bytes[self.uv_set]

    def add(self, member: Member, saved: int, gain: float) -> None:
        self.members.append(member)
        self.saved = self.saved + saved
        self.gain = self.gain + gain
        self.area += member.crop[2] * member.crop[3]
        self.cells |= {cell: self.cells.get(cell, 0) + vertices for cell, vertices in member.cells.items()}
        self.glows, self.sharing = self.glows | _glows(member), self._sharing_with(member)
        if member.source:
            self.codecs = self.codecs | member.source.codecs
            self.filters = member.source.sampling.filters

    def _sharing_with(self, member: Member) -> tuple[int, ...]:
        images = member.source.images if member.source else {}
        pairs = [(label, images.get(slot, slot)) for label, slot in zip(self.sharing, SLOTS, strict=True)]
        return tuple(map(pairs.index, pairs))


def choose_sheets(members: list[Member], options: Options) -> list[Sheet]:
    """Tries each UV set, takes the one that gains most, and goes on with the members that are left."""
    chosen: list[Sheet] = []
    members = sorted(members, key=lambda member: (member.source is None, -member.crop[2] * member.crop[3]))
    while len(members) > 1:
        trials = [deal(members, uv_set, options) for uv_set in range(len(members[0].uv_bytes))]
        best = max(trials, key=lambda sheets: sum(sheet.gain for sheet in sheets))
        if not best:
            break
        chosen += best
        dealt = {id(member) for sheet in best for member in sheet.members}
        members = [member for member in members if id(member) not in dealt]
    return chosen


def deal(members: list[Member], uv_set: int, options: Options) -> list[Sheet]:
    sheets: list[Sheet] = []
    for member in members:
        offers = [(*sheet.offer(member, options), sheet) for sheet in sheets[-OPEN_SHEETS:]]
        saved, gain, sheet = max(offers, key=lambda offer: offer[1], default=(0, 0.0, Sheet(uv_set)))
        if gain <= 0 or not saved:
            sheet = Sheet(uv_set)
            saved, gain = sheet.offer(member, options)
            if member.source is None or gain == -math.inf:
                continue
            sheets.append(sheet)
        sheet.add(member, saved, gain)
    return [sheet for sheet in sheets if sheet.gain > 0]


def _go_together(one: ImageEncoding, other: ImageEncoding, options: Options) -> bool:
    """JPEGs need equal tables to be encoded again without harm, unless a new encoding was asked for."""
    return one.name == other.name if options.texture_format in LOSSY_FORMATS else one == other


def _glows(member: Member) -> set[float]:
    return {max(*look.emission, 1) for look in member.looks if any(look.emission)}


def _images(sharing: tuple[int, ...], codecs: dict[str, ImageEncoding]) -> int:
    return len({label for label, slot in zip(sharing, SLOTS, strict=True) if slot in codecs})
