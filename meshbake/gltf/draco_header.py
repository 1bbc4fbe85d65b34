"""The sizes that a Draco stream states, read without decoding it."""

import struct
from io import BytesIO
from typing import NamedTuple

HEADER = struct.Struct("<5sBBBBH")
POINT_CLOUD = 0
EDGEBREAKER = 1
HAS_METADATA = 0x8000


class DracoCounts(NamedTuple):
    vertices: int
    faces: int


def stated_counts(data: memoryview) -> DracoCounts:
    """Raises ValueError when the header is damaged."""
    stream = BytesIO(data)
    magic, major, minor, geometry, method, flags = HEADER.unpack(_take(stream, HEADER.size))
    if magic != b"DRACO" or major != 2:
        raise ValueError("no Draco 2 header")
    if flags & HAS_METADATA:
        for _ in range(_varint(stream)):
            _varint(stream)  # the attribute that it describes
            _skip_metadata(stream)
        _skip_metadata(stream)  # of the whole mesh
    if geometry == POINT_CLOUD:
        return DracoCounts(vertices=_uint32(stream), faces=0)
    if method != EDGEBREAKER:
        read_number = _varint if minor >= 2 else _uint32
        faces = read_number(stream)
        vertices = read_number(stream)
        return DracoCounts(vertices, faces)
    _take(stream, 1)  # the kind of traversal
    if minor < 2:
        _varint(stream)  # the vertices that were split
    vertices = _varint(stream)
    faces = _varint(stream)
    return DracoCounts(vertices, faces)


def _skip_metadata(stream: BytesIO) -> None:
    """A block of named values, and the named blocks within it."""
    nested_blocks = 0
    while True:
        for _ in range(_varint(stream)):
            _skip_name(stream)
            _take(stream, _varint(stream))
        nested_blocks += _varint(stream)
        if not nested_blocks:
            return
        nested_blocks -= 1
        _skip_name(stream)


def _skip_name(stream: BytesIO) -> None:
    (length,) = _take(stream, 1)
    _take(stream, length)


def _take(stream: BytesIO, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ValueError("cut off")
    return data


def _uint32(stream: BytesIO) -> int:
    return int.from_bytes(_take(stream, 4), "little")


def _varint(stream: BytesIO) -> int:
    value = 0
    for shift in range(0, 35, 7):
        (byte,) = _take(stream, 1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("an endless number")
