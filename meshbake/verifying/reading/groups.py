"""What a game reads from the node that draws a part, where the bake was asked to group parts by it."""

from collections.abc import Hashable

import numpy as np

from ...gltf.extensions import INSTANCING, extension
from ...support.arrays import Array
from ..json_values import canonical
from ..rules import Rules
from .compared_file import ComparedFile
from .names import NodeFinder

Texts = dict[str, list[str]]  # by the names that messages give them: one for each node, empty where it has none


def group_properties(source: ComparedFile, baked: ComparedFile, rules: Rules) -> list[dict[str, Array]]:
    """For each file, the texts that must be equal, with a row for each draw."""
    before = _values(source, rules)
    after = _values(baked, rules)
    if rules.options.group:
        before["group"], after["group"] = _group_names(source, baked, rules)
    return [_of_draws(source, before), _of_draws(baked, after)]


def _values(file: ComparedFile, rules: Rules) -> Texts:
    def value(index: int, key: str) -> str:
        extras = file.document.items("nodes")[index].get("extras")
        if isinstance(extras, dict) and key in extras and _is_plain_mesh(file, index):
            return canonical(extras[key])
        return ""

    return {f"extras.{key}": [value(index, key) for index in range(len(file.names))] for key in rules.group_keys}


def _group_names(source: ComparedFile, baked: ComparedFile, rules: Rules) -> tuple[list[str], list[str]]:
    """A baked node is of the group that its name says, unless it is one that the patterns left out."""
    finder = NodeFinder(source.document)
    matched = {node for pattern in rules.options.group for node in finder.find(pattern)}
    matched = {node for node in matched if _is_plain_mesh(source, node)}
    copied = {_less_number(name) for name in source.names}

    def stem_of(name: str) -> str:
        """Beside team_2.001, the 2 of team_2 is part of the name."""
        return name if name in copied else _less_number(name)

    stems = list(map(stem_of, source.names))
    groups = {stems[node] for node in matched}
    # Nodes that are grouped by their data keep the name of a group too.
    values = _values(source, rules).values()
    matched |= {node for texts in values for node, text in enumerate(texts) if text and stems[node] in groups}
    left_out = {name for node, name in enumerate(source.names) if node not in matched}
    in_place = {_name_and_place(source, node) for node in matched if source.names[node] in left_out}

    def is_member(node: int) -> bool:
        name = baked.names[node]
        if name in left_out:
            return _name_and_place(baked, node) in in_place
        return stem_of(name) in groups and _is_plain_mesh(baked, node)

    before = [stem if node in matched else "" for node, stem in enumerate(stems)]
    after = [stem_of(name) if is_member(node) else "" for node, name in enumerate(baked.names)]
    return before, after


def _of_draws(file: ComparedFile, of_nodes: Texts) -> dict[str, Array]:
    """With the material of each grouped draw: a fold or an atlas would put a part of it into the vertices."""
    if not of_nodes:
        return {}
    properties = {name: np.array(texts, object)[file.draws.node] for name, texts in of_nodes.items()}
    is_grouped = np.any([texts != "" for texts in properties.values()], axis=0)
    names = np.array([*(material.get("name", "") for material in file.document.items("materials")), ""], object)
    material = file.document.primitives.material[file.draws.primitive]
    return properties | {"the group's material": np.where(is_grouped, names[material], "")}


def _is_plain_mesh(file: ComparedFile, index: int) -> bool:
    node = file.document.items("nodes")[index]
    return "mesh" in node and not extension(node, INSTANCING)


def _name_and_place(file: ComparedFile, node: int) -> Hashable:
    return file.names[node], *file.rest.world[node].astype(np.float32).flat


def _less_number(name: str) -> str:
    """Without a number at its end, and the separator before that."""
    start = name.rstrip("0123456789")
    return start[:-1] if start != name and start[-1:] in (".", "_", "-", " ") else start
