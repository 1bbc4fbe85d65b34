"""The tables of a PLY file. trimesh parses them, once they are checked for what it would pass over."""

import struct
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply

from ...errors import MeshbakeError
from ...gltf.container import CUT_OFF
from ...support.arrays import Array

STRUCT_CODES = {
    **{"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"},
    **{"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I"},
    **{"float32": "f", "float64": "d"},
}
Table = dict[str, Array]  # by property: (rows, values), or (rows,) of arrays where lists differ in length


class Property(NamedTuple):
    name: str
    type: str
    length_type: str  # empty unless it is a list

    def __str__(self) -> str:
        list_of = f"list {self.length_type} " if self.length_type else ""
        return f"property {list_of}{self.type} {self.name}"


class TableHeader(NamedTuple):
    name: str
    rows: int
    properties: list[Property]


def read_tables(header: list[list[str]], body: bytes) -> dict[str, Table]:
    """Those that have rows, by name. `header` holds the words of each line."""
    tables = _table_headers(header)
    encoding = "".join(words[1] for words in header if words[0] == "format")
    if encoding != "ascii":
        try:
            return _parse(tables, encoding, body)
        except ValueError:  # trimesh reads binary lists only if all have one length
            body = _as_text(tables, ">" if "big" in encoding else "<", body)
    if b"," in body:
        raise MeshbakeError("a number has a decimal comma. Export with a decimal point.")
    lines = [line for line in body.splitlines() if line.strip()]
    rows = sum(table.rows for table in tables)
    if len(lines) < rows:
        raise MeshbakeError(f"has {len(lines):,} of its {rows:,} rows: it {CUT_OFF}")
    _check_rows(tables, lines)
    return _parse(tables, "ascii", b"\n".join(lines[:rows]))


def _table_headers(header: list[list[str]]) -> list[TableHeader]:
    tables: list[TableHeader] = []
    for key, *words in header:
        if key == "element":
            tables.append(TableHeader(words[0], int(words[1]), []))
        elif key == "property":
            length_type = words[1] if words[0] == "list" else ""
            tables[-1].properties.append(Property(words[-1], words[-2], length_type))
    return [table for table in tables if table.rows > 0 and table.properties]


def _check_rows(tables: list[TableHeader], lines: list[bytes]) -> None:
    remaining = iter(lines)
    for table in tables:
        for row, line in zip(range(table.rows), remaining, strict=False):
            words = line.split()
            expected = 0
            for each in table.properties:
                if each.length_type and expected < len(words):
                    expected += int(words[expected])
                expected += 1
            if expected != len(words):
                raise MeshbakeError(f"{table.name:.40} {row}: has {len(words)} of {expected} values. Export it again.")


def _parse(tables: list[TableHeader], encoding: str, body: bytes) -> dict[str, Table]:
    header = ["ply", f"format {encoding} 1.0"]
    for number, table in enumerate(tables):  # under names that trimesh builds no mesh from
        header += [f"element {number} {table.rows}", *map(str, table.properties)]
    loaded: Any = load_ply(BytesIO("\n".join([*header, "end_header\n"]).encode() + body), skip_materials=True)
    found = {}
    # _ply_raw is private, which is why pyproject.toml holds trimesh below its next major release.
    for table, raw in zip(tables, loaded["metadata"]["_ply_raw"].values(), strict=True):
        if len(raw["properties"]) != len(table.properties):
            raise ValueError("a list is missing")
        found[table.name] = {each.name: _column(raw["data"][each.name], table.rows) for each in table.properties}
    return found


def _column(raw: Array, rows: int) -> Array:
    if raw.dtype.names:  # a binary list, as its lengths and its values
        if np.ptp(raw["f0"]):
            raise ValueError("the lists differ in length")
        raw = raw["f1"]
    return raw if raw.dtype == object else raw.reshape(rows, -1)


def _as_text(tables: list[TableHeader], byte_order: str, body: bytes) -> bytes:
    stream = BytesIO(body)

    def take(type_name: str, count: int = 1) -> tuple[Any, ...]:
        layout = struct.Struct(f"{byte_order}{count}{STRUCT_CODES[type_name]}")
        if stream.tell() + layout.size > len(body):
            raise MeshbakeError(f"has fewer bytes than its header says: it {CUT_OFF}")
        return layout.unpack(stream.read(layout.size))

    def values(each: Property) -> tuple[Any, ...]:
        if not each.length_type:
            return take(each.type)
        (length,) = take(each.length_type)
        return length, *take(each.type, length)

    lines = []
    for table in tables:
        for _ in range(table.rows):
            lines.append(" ".join(str(value) for each in table.properties for value in values(each)))
    return "\n".join(lines).encode()
