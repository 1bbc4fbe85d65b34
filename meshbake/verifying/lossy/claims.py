"""Refuses a record that asks for so much room that a match would mean nothing."""

from typing import NamedTuple

from ...gltf.document import Document
from ...gltf.formats import FLOAT
from ..reading.parts import SourceParts
from ..rules import Rules
from ..verdict import Difference

# Shares of the scene's size. A bake rounds by 1/148 of a part at most, or by 1/32 of a step that its source had.
MOST_BOUND = 1 / 100
MOST_INHERITED_BOUND = 1 / 25
MOST_MOVE = 1 / 25  # for a pass that moves vertices: further, and all of them would be one crowd
ERROR_FOR_ANY_SCENE = 1  # the quality levels simplify by less than this, however small the scene


class Claim(NamedTuple):
    name: str
    amount: float
    limit: float


def excessive_claims(rules: Rules, parts: SourceParts) -> list[Difference]:
    simplify_error = rules.allowed.simplify_error
    move = rules.allowed.extra_tolerance.get("position", 0)
    if not (rules.error_bound or simplify_error or move):
        return []
    size = parts.scene_size
    bound_share = MOST_INHERITED_BOUND if _is_rounded(parts.file.document) else MOST_BOUND
    claims = (
        Claim("an error bound", rules.error_bound, size * bound_share),
        Claim("a --simplify error", simplify_error, max(size, ERROR_FOR_ANY_SCENE)),
        Claim("a change of position", move, size * MOST_MOVE),
    )
    too_large = f"too large for a scene of size {size:.3g}"
    return [
        Difference(f"the record claims {claim.name} of {claim.amount:g}, {too_large}", "record", amount=claim.amount)
        for claim in claims
        if claim.amount > claim.limit
    ]


def _is_rounded(document: Document) -> bool:
    positions = (attributes.formats.get("POSITION") for attributes in document.primitives.attribute_sets)
    return bool(document.codec) or any(form and form.component != FLOAT for form in positions)
