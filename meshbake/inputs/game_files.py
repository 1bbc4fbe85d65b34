"""The files of a game that a run reads besides its assets, and so must never replace."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..keep.code.scripts import game_scripts
from ..settings.game_engine import PROJECT_MARKS
from ..settings.options import Options
from ..support.files import absolute


def game_files(options: Iterable[Options], assets: Iterable[Path]) -> list[Path]:
    """The scripts, and each package.json or the like that may have told the project or its engine."""
    of_each_game = {(each.project, each.keep_from, each.read_code): each for each in options}.values()
    games = filter(None, map(game_scripts, of_each_game))
    code = [script.path.absolute() for scripts in games for script in scripts.all]
    starts = {Path.cwd(), *(absolute(each.project) for each in of_each_game), *map(absolute, assets)}
    folders = {folder for start in starts for folder in (start, *start.parents)}
    marks = [folder / mark for folder in folders for mark in PROJECT_MARKS]
    return code + list(filter(os.path.isfile, marks))
