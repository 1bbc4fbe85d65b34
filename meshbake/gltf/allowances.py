"""What a lossy pass may declare, so that verify lets its change through.

A pass returns `scene.allowing(...)` with one of these. They go into the bake's record, where verify reads them. Each
loosens one check by an amount or a rule, and leaves all others as strict as ever. They are declarations only: verify
works out for itself what they excuse. Sizes are in scene units.

`Tolerate`, `DropPrimitives` and `ChangeMaterialSettings` fit any pass. The others each name one rule.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Amount = Annotated[float, Meta(ge=0)]
Index = Annotated[int, Meta(ge=0, lt=2**31)]
Check = Literal["position", "normal", "base colour", "metallic or roughness", "emission"]


class Declaration(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True, tag_field="allow"):
    option: str = ""  # the option that asked for the loss, which the verdict names


class Tolerate(Declaration, frozen=True):
    """Each component may differ by `amount` more: of a position, a unit normal, or a linear colour or factor."""

    check: Check
    amount: Amount


class DropPrimitives(Declaration, frozen=True):
    """These may be missing, unless their node is kept."""

    draws: list[tuple[Index, Index]]  # a node of the source, and a primitive as counted through all its meshes


class ChangeMaterialSettings(Declaration, frozen=True):
    """These may differ, unless the material is kept."""

    names: list[str]  # "doubleSided", "alphaMode", "alphaCutoff", or an extension that samples no texture


class DropNamed(Declaration, frozen=True):
    """The parts on and below the nodes that match may be missing."""

    patterns: list[str]


class DropLevels(Declaration, frozen=True):
    """The parts on and below nodes with one of these values of `meshbakeLevel` may be missing."""

    levels: list[str]


class DropSmall(Declaration, frozen=True):
    """Static parts whose longest side is less may be missing."""

    size: Amount


class ThinScatter(Declaration, frozen=True):
    """Only a share of the pieces of scatter must stay: those below nodes that match, or that are marked."""

    share: Annotated[float, Meta(ge=0, le=1)]
    patterns: list[str]


class Simplify(Declaration, frozen=True):
    """Meshes may have other triangles over their own vertices, while no surface moves further."""

    error: Amount


class StopCasting(Declaration, frozen=True):
    """Parts whose longest side is less may stop casting shadows, unless they say that they cast."""

    size: Amount


class BlobShadows(Declaration, frozen=True):
    """The nodes that match may stop casting shadows, if a dark disc lies under them."""

    patterns: list[str]


class LiteMaterials(Declaration, frozen=True):
    """Materials may be cut down to base colour, emission and alpha."""


class ScaleTextures(Declaration, frozen=True):
    """Images are scaled down to this longest side."""

    size: Index


class ConvertTextures(Declaration, frozen=True):
    """Images may be encoded again, with the loss of their new format."""


class PruneAttributes(Declaration, frozen=True):
    """Attributes that no material reads may be missing, and so may the normals of flat-shaded meshes."""


# In the order in which a verdict names them.
Allowance = (
    DropNamed
    | DropSmall
    | DropLevels
    | ThinScatter
    | DropPrimitives
    | Simplify
    | StopCasting
    | BlobShadows
    | LiteMaterials
    | ScaleTextures
    | ConvertTextures
    | PruneAttributes
    | ChangeMaterialSettings
    | Tolerate
)
