"""The table of the heaviest draws, which is also the legend of the map."""

from collections import Counter

from ...auditing.counts import DrawnParts
from ...auditing.names import EXAMPLES
from ...emit.part_map import Holder, PartMap
from ...result import Result
from ...settings.units import number
from .charts import bar
from .map import Map
from .markup import Content, Html, table, tag

COLUMNS = {"#": "narrow", "node": "name", "triangles": "number", "": "chart", "vertices": "number", "casts": "short"}


def heaviest_of_source(draw_map: Map) -> Html:
    rows = []
    for rank, row in enumerate(draw_map.heaviest, 1):
        rows.append(_cells(draw_map, rank, row, "before", draw_map.drawn.material_name(row)))
    return table(COLUMNS, rows)


def heaviest_of_bake(draw_map: Map, result: Result) -> Html:
    """Also tells what each draw holds, and why it is one of its own."""
    drawn = draw_map.drawn
    explanations = result.explain_draws()
    holders = {(holder.node, holder.primitive): holder for holder in result.parts.holders}
    rows = []
    for rank, row in enumerate(draw_map.heaviest, 1):
        key = _node_and_primitive(drawn, row)
        explanation = explanations[key]
        materials = explanation.materials or drawn.material_name(row)
        contents = _contents(result.parts, holders[key])
        rows.append([*_cells(draw_map, rank, row, "after", materials, contents), explanation.description])
    return table(COLUMNS | {"why a draw of its own": "advice"}, rows)


def _cells(draw_map: Map, rank: int, row: int, bar_class: str, materials: str, contents: str = "") -> list[Content]:
    drawn = draw_map.drawn
    node = int(drawn.node[row])
    notes = []
    if drawn.graph.instanced[node]:
        notes.append(number(int(drawn.copies[row]), "instance"))
    if materials:
        notes.append(f"material {materials:.100}")
    if contents:
        notes.append(contents)
    return [
        draw_map.legend_key(rank, row),
        [f"{drawn.graph.label(node):.60}", tag("p.note", " · ".join(notes))],
        f"{drawn.triangles[row]:,}",
        bar(drawn.triangles[row], drawn.triangles.max(), bar_class),
        f"{drawn.vertices[row] * drawn.copies[row]:,}",
        "yes" if drawn.casts[row] else "no",
    ]


def _node_and_primitive(drawn: DrawnParts, row: int) -> tuple[int, int]:
    """The primitive is numbered within its mesh."""
    primitives = drawn.graph.document.primitives
    primitive = drawn.primitive[row]
    first_in_mesh = primitives.first_in_mesh[primitives.mesh[primitive]]
    return int(drawn.node[row]), int(primitive - first_in_mesh)


def _contents(parts: PartMap, holder: Holder) -> str:
    """The name of a batch says little, so its largest parts stand under it."""
    sizes = Counter(holder.instances or ())
    for _, count, part in holder.ranges or ():
        sizes[part] += count
    largest = [parts.parts[part] for part, _ in sizes.most_common(EXAMPLES)]
    names = list(dict.fromkeys(part.name or f"nodes[{part.node}]" for part in largest))
    if names == [holder.name]:
        return ""
    examples = ", ".join(f"{name:.32}" for name in names)
    return examples if holder.instances else f"{number(len(sizes), 'part')}: {examples}"
