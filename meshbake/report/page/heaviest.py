"""The table of the heaviest draws, which is the legend of the map."""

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


def heaviest(plan: Map, result: Result | None) -> Html:
    """`result` is the bake that the map shows, if it shows one."""
    drawn = plan.drawn
    blame = result.explain_draws() if result else {}
    holders = {(each.node, each.primitive): each for each in result.parts.holders} if result else {}

    def cells(rank: int, row: int) -> list[Content]:
        place = _place(drawn, row)
        material = blame[place].materials if result and blame[place].materials else _material(drawn, row)
        notes = [material and f"material {material:.100}", _contents(result.parts, holders[place]) if result else ""]
        if drawn.graph.instanced[place[0]]:
            notes.insert(0, number(int(drawn.copies[row]), "instance"))
        return [
            plan.key(rank, row),
            [f"{drawn.graph.label(place[0]):.60}", tag("p.note", " · ".join(filter(None, notes)))],
            f"{drawn.triangles[row]:,}",
            bar(drawn.triangles[row], drawn.triangles.max(), "after" if result else "before"),
            f"{drawn.vertices[row] * drawn.copies[row]:,}",
            "yes" if drawn.casts[row] else "no",
            *([blame[place].description] if result else []),
        ]

    columns = COLUMNS | ({"why a draw of its own": "advice"} if result else {})
    return table(columns, (cells(rank, row) for rank, row in enumerate(plan.heaviest, 1)))


def _place(drawn: DrawnParts, row: int) -> tuple[int, int]:
    primitives = drawn.graph.document.primitives
    primitive = drawn.primitive[row]
    return int(drawn.node[row]), int(primitive - primitives.first_in_mesh[primitives.mesh[primitive]])


def _material(drawn: DrawnParts, row: int) -> str:
    name = drawn.material[row] >= 0 and drawn.graph.document.json["materials"][drawn.material[row]].get("name")
    return name or ""


def _contents(parts: PartMap, holder: Holder) -> str:
    """The name of a batch says little, so its largest parts stand under it."""
    sizes = Counter(holder.instances or ())
    for _, count, part in holder.ranges or ():
        sizes[part] += count
    largest = (parts.parts[part] for part, _ in sizes.most_common(EXAMPLES))
    names = list(dict.fromkeys(part.name or f"nodes[{part.node}]" for part in largest))
    lead = "" if holder.instances else f"{number(len(sizes), 'part')}: "
    return "" if names == [holder.name] else lead + ", ".join(f"{name:.32}" for name in names)
