"""The config file: `meshbake.toml`, or `[tool.meshbake]` in pyproject.toml."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..errors import MeshbakeError, suggestion
from ..support.files import PathLike, absolute, default_root, label, read_text, relative
from ..support.globs import covers, escape, matching_files
from .budgets import PRESETS, Budget, Frame, limits_of
from .fields import Values, key_name, parse_fields
from .game_engine import game_engine
from .levels import Render
from .options import LEVELS, REPLACING, Level, Options

FORMAT_VERSION = 1
NAME = "meshbake.toml"
BAKED_SUFFIX = ".baked.glb"
TABLES = {"override": (Options, Budget, Frame), "total": (Budget,)}
TOP_ONLY = ("exclude", "baseline")
Settings = TypeVar("Settings", bound=msgspec.Struct)
Choice = PathLike | bool  # a file; True to search upward for one; False for none


class Section(NamedTuple):
    files: tuple[str, ...]
    values: Values


class Config(NamedTuple):
    file: Path | None = None
    top: Values = {}  # noqa: RUF012
    overrides: Sequence[Section] = ()
    totals: Sequence[Section] = ()
    levels: Sequence[Level] = ()  # those that `tiers` writes, if not all
    tiers: dict[str, Values] = {}  # by level, and under "" what holds for all  # noqa: RUF012

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path.cwd()

    def covers(self, patterns: tuple[str, ...], file: Path) -> bool:
        return bool(patterns) and covers(patterns, self._names(file))

    def _names(self, file: Path) -> list[str]:
        """What is said of NAME.glb holds for NAME.baked.glb too."""
        name = relative(file, self.folder)
        stem = name.removesuffix(BAKED_SUFFIX)
        return [name] if stem == name else [name, f"{stem}.glb", f"{stem}.gltf"]

    def layers(self, file: Path | None) -> list[Values]:
        """The weakest first."""
        names = self._names(file) if file and self.overrides else []
        engine = game_engine(file)
        return [
            {"engine": engine} if engine else {},
            self.top,
            *(each.values for each in self.overrides if covers(each.files, names)),
        ]

    def level_layers(self, level: Level) -> list[Values]:
        return [self.tiers.get(name, {}) for name in ("", level)]

    def settings(self, struct: type[Settings], file: Path | None, given: Values) -> Settings:
        return merged(struct, [*self.layers(file), given])

    def files_read(self, given: Values) -> list[Path]:
        """This config, and the code that `keep-from` may name for any asset or level."""
        layers = (self.top, given, *(each.values for each in self.overrides), *self.tiers.values())
        globs = {glob for layer in layers for glob in layer.get("keep_from", ())}
        code = [file.absolute() for glob in globs for file in matching_files(glob)]
        return [self.file, *code] if self.file else code

    def idle_overrides(self, files: Sequence[Path]) -> list[Section]:
        names = [name for file in files for name in self._names(file)] if self.overrides else []
        return [each for each in self.overrides if not covers(each.files, names)]


def merged(struct: type[Settings], layers: Iterable[Values]) -> Settings:
    """A later layer wins, but lists of patterns add up: a flag must not undo what the config keeps."""
    values: Values = {}
    for layer in layers:
        for name, value in (PRESETS.get(layer.get("preset", ""), {}) | layer).items():
            adds_up = isinstance(value, tuple) and name not in REPLACING
            values[name] = values.get(name, ()) + value if adds_up else value
    return struct(**{name: value for name, value in values.items() if name in struct.__struct_fields__})


def load_config(choice: Choice, inputs: Sequence[Path] = ()) -> Config:
    """Searches upward from the inputs, then from the current folder."""
    if not isinstance(choice, bool):
        if (table := _table(Path(choice))) is None:
            raise MeshbakeError(f"{label(choice)}: has no [tool.meshbake] table. Add one, or name another file.")
        return _parsed(absolute(choice), table)
    if not choice:
        return Config()

    @cache
    def nearest(folder: Path) -> Path | None:
        for file in (folder / NAME, folder / "pyproject.toml"):
            if os.path.isfile(file) and _table(file) is not None:  # noqa: PTH113  # Path's can raise
                return file
        return nearest(folder.parent) if folder.parent != folder else None

    found = [file for file in dict.fromkeys(nearest(absolute(path)) for path in inputs) if file]
    if len(found) > 1:
        both = " and ".join(relative(file, ".") for file in found[:2])
        raise MeshbakeError(f"the inputs fall under two configs, {both}. Run once for each, or pass --config.")
    file = found[0] if found else nearest(Path.cwd())
    return _parsed(file, _table(file)) if file else Config()


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except MeshbakeError as error:
        raise MeshbakeError(f"{place}: {error}") from None


def _table(file: Path) -> Any:
    text = read_text(file)
    is_shared = file.name == "pyproject.toml"
    if is_shared and "meshbake" not in text:
        return None
    import tomllib

    try:
        table: Any = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        mend = "Text needs straight quotes, as in max-download = '5 MB', and paths take forward slashes."
        raise MeshbakeError(f"{relative(file, '.')}: is not valid TOML: {error}. {mend}") from None
    nested = table["tool"].get("meshbake") if isinstance(table.get("tool"), dict) else None
    return nested if is_shared or table.keys() == {"tool"} else table


def _parsed(file: Path, table: Any) -> Config:
    with _at(relative(file, ".")):
        if not isinstance(table, dict):
            raise MeshbakeError("tool.meshbake must be a table. Write it as [tool.meshbake].")
        _check_version(table.pop("version", FORMAT_VERSION))
        overrides, totals = (_sections(name, table.pop(name, []), file.parent) for name in TABLES)
        levels, tiers = _tiers(table.pop("tiers", {}), file.parent)
        for name, value in table.items():
            if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict) for v in value)):
                mend = (
                    suggestion(name, [*TABLES, "tiers"])
                    or " Its keys belong at the top of the file, or in an [[override]]."
                )
                raise MeshbakeError(f"there is no table {name!r}.{mend}")
        return Config(file, _values(table, TABLES["override"], file.parent), overrides, totals, levels, tiers)


def _check_version(version: Any) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise MeshbakeError(f"has version {version!r:.20}, and this meshbake reads {FORMAT_VERSION}. Upgrade it.")
    if version != FORMAT_VERSION:
        mend = f"Write version = {FORMAT_VERSION}, without quotes."
        raise MeshbakeError(f"version: is {version!r:.20}, but must be the number of the config's format. {mend}")


def level_names(given: Any, place: str) -> list[Level]:
    """The lowest first. One text may hold several, with commas."""
    names = [
        name.strip()
        for each in (given if isinstance(given, list | tuple) else [given])
        for name in str(each).split(",")
    ]
    for name in [name for name in names if name not in LEVELS]:
        raise MeshbakeError(f"{place}: there is no level {name!r:.40}. Choose from {', '.join(LEVELS)}.")
    return [level for level in LEVELS if level in names]


def _tiers(table: Any, folder: Path) -> tuple[list[Level], dict[str, Values]]:
    if not isinstance(table, dict):
        raise MeshbakeError("tiers must be a table. Write it as [tiers].")
    levels = level_names(table.pop("levels", ()), "[tiers] levels")
    tables = {name: table.pop(name) for name in list(table) if isinstance(table[name], dict)}
    level_names(list(tables), "[tiers]")
    found = {}
    for name, own in (tables | {"": table}).items():
        with _at(f"[tiers.{name}]" if name else "[tiers]"):
            found[name] = _inner_values(own, (Options, Render, Budget), folder)
    return levels, found


def _inner_values(table: Values, structs: Iterable[type[msgspec.Struct]], folder: Path) -> Values:
    values = _values(table, structs, folder)
    for key in [key for key in TOP_ONLY if key in table]:
        raise MeshbakeError(f"{key} holds for the whole project. Move it above the first table.")
    return values


def _sections(name: str, tables: Any, folder: Path) -> list[Section]:
    sections = []
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
        with _at(f"[[{name}]] number {number}"):
            files = table.pop("files", None) if isinstance(table, dict) else None
            files = [files] if isinstance(files, str) else files
            if not files or not isinstance(files, list) or not all(isinstance(glob, str) for glob in files):
                raise MeshbakeError("needs the glob that it is for, as in files = 'levels/*.glb'.")
            sections.append(Section(tuple(files), _inner_values(table, TABLES[name], folder)))
            if name == "total" and (
                table.keys() & {"require", "bake", "tolerance"} or not limits_of(merged(Budget, [sections[-1].values]))
            ):
                raise MeshbakeError("takes limits and nothing else, as in max-download = '20 MB'.")
    return sections


def _values(table: Values, structs: Iterable[type[msgspec.Struct]], folder: Path) -> Values:
    given = {key.replace("-", "_"): value for key, value in table.items()}
    if len(given) < len(table):
        raise MeshbakeError("a key is set twice, with - and with _. Remove one.")
    values = parse_fields(given, structs, key_name)
    merged(Options, [values])
    if "keep_from" in values:
        values["keep_from"] = tuple(f"{escape(folder)}/" + glob.replace("\\", "/") for glob in values["keep_from"])
    for name in [name for name in ("root", "baseline") if values.get(name)]:
        values[name] = str(folder / values[name].replace("\\", "/"))
        # A config that came with downloaded assets must not reach into the rest of the disk.
        if "\0" in values[name] or not Path(values[name]).resolve().is_relative_to(default_root(folder.resolve())):
            raise MeshbakeError(f"{name}: lies outside the project. Pass it as --{name} instead.")
    return values
