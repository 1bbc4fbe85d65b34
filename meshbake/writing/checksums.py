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
    if _json_member(UNSEALED) not in text:
        return text
    value = checksum([text, *binary])
    return text.replace(_json_member(UNSEALED), _json_member(value), 1)


def is_intact(text: bytes, binary: Pieces, claimed: str) -> bool:
    """Whether the JSON and its binary data still have the checksum that the JSON claims."""
    compact = msgspec.json.format(text, indent=-1)
    unsealed = compact.replace(_json_member(claimed), _json_member(UNSEALED), 1)
    return checksum([unsealed, *binary]) == claimed


def _json_member(value: str) -> bytes:
    return f'"checksum":"{value}"'.encode()
