"""Counts, sizes and shares as people write them."""

import re

AMOUNT = re.compile(r"([1-9]\d{0,2}(?:[,_ ]\d{3})+|\d+|(?=\.))(\.\d+)?\s*([a-z%]*)")
COUNT_UNITS = {"": 1, "k": 10**3, "m": 10**6}
BYTE_UNITS = {"": 1, "b": 1, "bytes": 1} | {
    prefix + suffix: base ** (power + 1)
    for power, prefix in enumerate("kmg")
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}


def parse_amount(text: str, units: dict[str, int], example: str) -> int:
    found = AMOUNT.fullmatch(" ".join(text.lower().split()))
    # Half the world reads 1.500 as 1500, so a fraction needs a unit.
    if not found or found[3] not in units or (found[2] and units[found[3]] == 1) or len(text) > 40:
        raise ValueError(f"cannot read {text!r:.40}. Write it like {example}")
    return round(float(re.sub(r"\D", "", found[1]) + (found[2] or "")) * units[found[3]])


def parse_percent(text: str) -> float:
    if not re.fullmatch(r"\s*\d{1,9}(\.\d+)?\s*%?\s*", text):
        raise ValueError(f"cannot read {text!r:.40}. Write it like 5% or 0.5%")
    return float(text.replace("%", ""))


def format_bytes(amount: float) -> str:
    unit, scale = next(((u, s) for u, s in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)) if amount >= s), ("B", 1))
    return f"{amount / scale:.{int(scale > 1)}f} {unit}"


def number(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"
