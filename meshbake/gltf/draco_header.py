"""The sizes that a Draco stream states, read without decoding it."""

import struct
from io import BytesIO

HEADER = struct.Struct("<5sBBBBH")
POINT_CLOUD = 0
EDGEBREAKER = 1
HAS_METADATA = 0x8000


def stated_counts(data: memoryview) -> tuple[int, int]:
    """Vertices and faces. Raises ValueError when the header is damaged."""
    stream = BytesIO(data)
    magic, major, minor, geometry, method, flags = HEADER.unpack(_take(stream, HEADER.size))
    if magic != b"DRACO" or major != 2:
        raise ValueError("no Draco 2 header")
    if flags & HAS_METADATA:
        for _ in range(_varint(stream)):
            _varint(stream)
            _skip_metadata(stream)
        _skip_metadata(stream)
    if geometry == POINT_CLOUD:
        return _uint32(stream), 0
    if method != EDGEBREAKER:
        number = _varint if minor >= 2 else _uint32
        faces = number(stream)
        return number(stream), faces
    _take(stream, 1)  # the kind of traversal
    if minor < 2:
        _varint(stream)
    return _varint(stream), _varint(stream)


def _skip_metadata(stream: BytesIO) -> None:
    pending = 0
    while True:
        for _ in range(_varint(stream)):
            _take(stream, _take(stream, 1)[0])
            _take(stream, _varint(stream))
        pending += _varint(stream)
        if not pending:
            return
        pending -= 1
        _take(stream, _take(stream, 1)[0])  # the name of a nested block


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
