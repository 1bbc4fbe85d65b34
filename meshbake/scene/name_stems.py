"""Tells the number of a copy from a number that belongs to the name."""

from .three_names import name_stem


class NameStems:
    def __init__(self, names: list[str]) -> None:
        self.with_copies = {stem for name in names if (stem := name_stem(name)) != name}

    def of(self, name: str) -> str:
        """Rock for Rock_2, but team_2 for team_2 in a file that has a team_2.001."""
        return name if name in self.with_copies else name_stem(name)
