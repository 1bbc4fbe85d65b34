"""Sums up what the game's code looks up in one file."""

from collections import Counter

from ..scene.keeps import CodeUses, Use
from .results import CodeRead, CodeUse


def code_read(in_code: CodeUses) -> CodeRead:
    nodes = Counter(in_code.nodes.values())
    materials = Counter(in_code.materials.values())
    uses = [CodeUse(use.file, use.line, use.text, nodes[use], materials[use]) for use in distinct_uses(in_code)]
    return CodeRead(in_code.scripts, uses)


def distinct_uses(in_code: CodeUses) -> list[Use]:
    """In the order of the nodes and materials, which an edit of a script does not change."""
    by_item = [*sorted(in_code.nodes.items()), *sorted(in_code.materials.items())]
    return list(dict.fromkeys(use for _, use in by_item))
