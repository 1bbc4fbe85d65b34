"""Refuses a record that asks for so much room that a match would mean nothing."""

from ...gltf.formats import FLOAT
from ..reading.parts import Parts
from ..rules import Rules
from ..verdict import Difference

# Of the scene's size. A bake rounds by 1/148 of a part at most, or by 1/32 of a step that its source had.
MOST_BOUND = 1 / 100
MOST_INHERITED_BOUND = 1 / 25
ANY_SCENE = 1  # the quality levels simplify by less than this, however small the scene


def excessive_claims(rules: Rules, parts: Parts) -> list[Difference]:
    error = rules.options.simplify
    if not (rules.error_bound or error):
        return []
    source = parts.file.document
    positions = (attribute_set.formats.get("POSITION") for attribute_set in source.primitives.attribute_sets)
    is_rounded = source.codec or any(form and form.component != FLOAT for form in positions)
    size = parts.scene_size
    claims = (
        ("an error bound", rules.error_bound, size * (MOST_INHERITED_BOUND if is_rounded else MOST_BOUND)),
        ("a --simplify error", error, max(size, ANY_SCENE)),
    )
    too_large = f"too large for a scene of size {size:.3g}"
    return [
        Difference(f"the record claims {name} of {claimed:g}, {too_large}", "record", amount=claimed)
        for name, claimed, most in claims
        if claimed > most
    ]
