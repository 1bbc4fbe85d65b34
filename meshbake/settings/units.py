"""Counts, sizes and shares as people write them."""

import re

AMOUNT = re.compile(
    r"""
    (?P<whole> [1-9]\d{0,2} (?:[,_ ]\d{3})+ | \d+ | (?=\.) )  # 65,535 or 65535, or nothing before .5
    (?P<fraction> \.\d+ )?
    \s*
    (?P<unit> [a-z%]* )
    """,
    re.VERBOSE,
)
LONGEST_AMOUNT = 40  # characters, so that no number overflows
COUNT_UNITS = {"": 1, "k": 10**3, "m": 10**6}
BYTE_UNITS = {
    **dict.fromkeys(("", "b", "bytes"), 1),
    **dict.fromkeys(("k", "kb"), 10**3),
    **dict.fromkeys(("m", "mb"), 10**6),
    **dict.fromkeys(("g", "gb"), 10**9),
    "kib": 2**10,
    "mib": 2**20,
    "gib": 2**30,
}


def parse_amount(text: str, units: dict[str, int], example: str) -> int:
    """Reads a number with one of these units. Raises ValueError, with the example, if it cannot."""
    unreadable = ValueError(f"cannot read {text!r:.40}. Write it like {example}")
    normalized = " ".join(text.lower().split())
    amount = AMOUNT.fullmatch(normalized)
    if not amount or amount["unit"] not in units or len(text) > LONGEST_AMOUNT:
        raise unreadable
    scale = units[amount["unit"]]
    fraction = amount["fraction"] or ""
    if fraction and scale == 1:  # half the world reads 1.500 as 1500
        raise unreadable
    digits = re.sub(r"\D", "", amount["whole"])
    return round(float(digits + fraction) * scale)


def parse_percent(text: str) -> float:
    if not re.fullmatch(r"\s*\d{1,9}(\.\d+)?\s*%?\s*", text):
        raise ValueError(f"cannot read {text!r:.40}. Write it like 5% or 0.5%")
    return float(text.replace("%", ""))


def format_bytes(amount: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if amount >= scale:
            return f"{amount / scale:.1f} {unit}"
    return f"{amount:.0f} B"


def number(amount: int, noun: str) -> str:
    """As in "1 draw" and "1,200 draws"."""
    plural = "" if amount == 1 else "s"
    return f"{amount:,} {noun}{plural}"
