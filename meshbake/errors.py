from collections.abc import Iterable


class MeshbakeError(Exception):
    """Bad input or usage. The message names the place and the mend."""

    @property
    def lines(self) -> list[str]:
        return list(self.args)

    def __str__(self) -> str:
        return "\n".join(self.lines)


class MismatchError(MeshbakeError):
    """A bake that was to be verified does not draw what its source draws."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known words nearest to a mistyped one, or nothing."""
    import difflib

    by_lowercase = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), by_lowercase, cutoff=0.5)
    return f" Did you mean {' or '.join(repr(by_lowercase[name]) for name in near)}?" if near else ""
