"""Finds the patterns that match nothing in a run over many files."""

from collections.abc import Iterable

from ..settings.options import Options


def never_matched(files: Iterable[tuple[Options, dict[str, str]]]) -> list[str]:
    """From each file's options and misses. A file that failed has none: it might have matched, so it counts as one."""
    messages: dict[str, str] = {}
    matched: set[str] = set()
    for options, misses in files:
        matched.update(key for key in options.pattern_keys() if key not in misses)
        for key, message in misses.items():
            if key not in messages or "Did you mean" in message:
                messages[key] = message
    return [f"in all files, {message}" for key, message in messages.items() if key not in matched]
