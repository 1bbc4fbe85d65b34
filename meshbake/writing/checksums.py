"""A checksum inside a file, by which a later run sees whether anybody has changed it.

It covers the file with UNSEALED in its own place. JSON counts without its white space, which Git and formatters change.
"""

import zlib

import msgspec

from ..support.files import Pieces

UNSEALED = "unsealed"  # as long as a checksum


def checksum(pieces: Pieces) -> str:
    value = 0
    for piece in pieces:
        value = zlib.crc32(piece, value)
    return f"{value:08x}"


def sealed(text: bytes, binary: Pieces) -> bytes:
    """Compact JSON, with the checksum of itself and its binary data in the place of UNSEALED."""
    if _member(UNSEALED) not in text:
        return text
    return text.replace(_member(UNSEALED), _member(checksum([text, *binary])), 1)


def is_intact(text: bytes, binary: Pieces, claimed: str) -> bool:
    compact = msgspec.json.format(text, indent=-1)
    return checksum([compact.replace(_member(claimed), _member(UNSEALED), 1), *binary]) == claimed


def _member(value: str) -> bytes:
    return f'"checksum":"{value}"'.encode()
