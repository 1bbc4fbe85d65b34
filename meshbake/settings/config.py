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
from .game_engine import game_engine, game_project
from .levels import Render
from .options import LEVELS, REPLACING, Level, Options

FORMAT_VERSION = 1
NAME = "meshbake.toml"
BAKED_SUFFIX = ".baked.glb"
TOP_SETTINGS = (Options, Budget, Frame)
SECTION_SETTINGS = {"override": TOP_SETTINGS, "total": (Budget,)}
LEVEL_SETTINGS = (Options, Render, Budget)
TOP_ONLY = ("exclude", "baseline")  # they hold for the whole project
ALL_LEVELS = ""  # the key of what stands in [tiers] itself
Settings = TypeVar("Settings", bound=msgspec.Struct)
Choice = PathLike | bool  # a file; True to search upward for one; False for none


class Section(NamedTuple):
    """An [[override]] or a [[total]]."""

    files: tuple[str, ...]
    values: Values


class Config(NamedTuple):
    """A config as it was read. Without a file, it sets nothing."""

    file: Path | None = None
    top: Values = {}  # what stands above the first table  # noqa: RUF012
    overrides: Sequence[Section] = ()
    totals: Sequence[Section] = ()
    levels: Sequence[Level] = ()  # those that `tiers` writes, if not all
    tiers: dict[str, Values] = {}  # by level, or ALL_LEVELS  # noqa: RUF012

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path.cwd()

    def covers(self, patterns: tuple[str, ...], file: Path) -> bool:
        """Whether one of these globs, which start at the config's folder, matches the file or a folder above it."""
        return bool(patterns) and covers(patterns, self._names(file))

    def layers(self, file: Path | None) -> list[Values]:
        """All that the project sets for a file, the weakest first."""
        found = {"engine": game_engine(file), "project": game_project(file)}
        detected = {name: value for name, value in found.items() if value}
        names = self._names(file) if file and self.overrides else []
        overrides = [override.values for override in self.overrides if covers(override.files, names)]
        return [detected, self.top, *overrides]

    def level_layers(self, level: Level) -> list[Values]:
        """What the [tiers] tables set for a level, the weakest first."""
        return [self.tiers.get(ALL_LEVELS, {}), self.tiers.get(level, {})]

    def settings(self, struct: type[Settings], file: Path | None, given: Values) -> Settings:
        """The settings for a file. Those that are `given`, as flags or keywords, win."""
        return merged(struct, [*self.layers(file), given])

    def files_read(self, given: Values) -> list[Path]:
        """This config, and the code that `keep-from` may name for any asset or level."""
        layers = [self.top, given, *self.tiers.values()]
        layers += [override.values for override in self.overrides]
        globs = {glob for layer in layers for glob in layer.get("keep_from", ())}
        code = [file.absolute() for glob in globs for file in matching_files(glob)]
        return [self.file, *code] if self.file else code

    def idle_overrides(self, files: Sequence[Path]) -> list[Section]:
        """Those that match none of these files."""
        if not self.overrides:
            return []
        names = [name for file in files for name in self._names(file)]
        return [override for override in self.overrides if not covers(override.files, names)]

    def _names(self, file: Path) -> list[str]:
        """The names that a glob may match the file by. What is said of NAME.glb holds for NAME.baked.glb too."""
        name = relative(file, self.folder)
        if not name.endswith(BAKED_SUFFIX):
            return [name]
        stem = name.removesuffix(BAKED_SUFFIX)
        return [name, f"{stem}.glb", f"{stem}.gltf"]


def merged(struct: type[Settings], layers: Iterable[Values]) -> Settings:
    """A later layer wins, but lists of patterns add up: a flag must not undo what the config keeps."""
    values: Values = {}
    for layer in layers:
        preset = PRESETS.get(layer.get("preset", ""), {})
        for name, value in (preset | layer).items():
            adds_up = isinstance(value, tuple) and name not in REPLACING
            values[name] = values.get(name, ()) + value if adds_up else value
    fields = {name: value for name, value in values.items() if name in struct.__struct_fields__}
    return struct(**fields)


def load_config(choice: Choice, inputs: Sequence[Path] = ()) -> Config:
    """The chosen config. The search for one goes upward from the inputs, then from the current folder."""
    if isinstance(choice, bool):
        file = _find_config(inputs) if choice else None
        return _parse_config(file, _read_table(file)) if file else Config()
    table = _read_table(Path(choice))
    if table is None:
        raise MeshbakeError(f"{label(choice)}: has no [tool.meshbake] table. Add one, or name another file.")
    return _parse_config(absolute(choice), table)


def level_names(given: Any, place: str) -> list[Level]:
    """The levels in a text or a list of texts, the lowest first. A text may hold several, with commas."""
    texts = given if isinstance(given, list | tuple) else [given]
    names = [name.strip() for text in texts for name in str(text).split(",")]
    if unknown := [name for name in names if name not in LEVELS]:
        raise MeshbakeError(f"{place}: there is no level {unknown[0]!r:.40}. Choose from {', '.join(LEVELS)}.")
    return [level for level in LEVELS if level in names]


def _find_config(inputs: Sequence[Path]) -> Path | None:
    @cache
    def nearest(folder: Path) -> Path | None:
        for file in (folder / NAME, folder / "pyproject.toml"):
            if os.path.isfile(file) and _read_table(file) is not None:  # noqa: PTH113  # Path's can raise
                return file
        return nearest(folder.parent) if folder.parent != folder else None

    distinct = dict.fromkeys(nearest(absolute(path)) for path in inputs)
    files = [file for file in distinct if file]
    if len(files) > 1:
        both = " and ".join(relative(file, ".") for file in files[:2])
        raise MeshbakeError(f"the inputs fall under two configs, {both}. Run once for each, or pass --config.")
    return files[0] if files else nearest(Path.cwd())


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except MeshbakeError as error:
        raise MeshbakeError(f"{place}: {error}") from None


def _read_table(file: Path) -> Any:
    """meshbake's part of a TOML file, or None if it has none."""
    text = read_text(file)
    is_pyproject = file.name == "pyproject.toml"
    if is_pyproject and "meshbake" not in text:
        return None
    import tomllib

    try:
        table: Any = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Text needs straight quotes, as in max-download = '5 MB', and paths take forward slashes."
        raise MeshbakeError(f"{relative(file, '.')}: is not valid TOML: {error}. {remedy}") from None
    if not is_pyproject and table.keys() != {"tool"}:
        return table
    tools = table.get("tool")
    return tools.get("meshbake") if isinstance(tools, dict) else None


def _parse_config(file: Path, table: Any) -> Config:
    folder = file.parent
    with _errors_at(relative(file, ".")):
        if not isinstance(table, dict):
            raise MeshbakeError("tool.meshbake must be a table. Write it as [tool.meshbake].")
        _check_version(table.pop("version", FORMAT_VERSION))
        overrides = _parse_sections("override", table.pop("override", []), folder)
        totals = _parse_sections("total", table.pop("total", []), folder)
        tiers_table = table.pop("tiers", {})
        if not isinstance(tiers_table, dict):
            raise MeshbakeError("tiers must be a table. Write it as [tiers].")
        levels = level_names(tiers_table.pop("levels", ()), "[tiers] levels")
        tiers = _parse_tiers(tiers_table, folder)
        _refuse_unknown_tables(table)
        top = _parse_values(table, TOP_SETTINGS, folder)
    return Config(file, top, overrides, totals, levels, tiers)


def _refuse_unknown_tables(table: Values) -> None:
    for name, value in table.items():
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, dict) for item in items):
            remedy = suggestion(name, [*SECTION_SETTINGS, "tiers"])
            remedy = remedy or " Its keys belong at the top of the file, or in an [[override]]."
            raise MeshbakeError(f"there is no table {name!r}.{remedy}")


def _check_version(version: Any) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise MeshbakeError(f"has version {version!r:.20}, and this meshbake reads {FORMAT_VERSION}. Upgrade it.")
    if version != FORMAT_VERSION:
        remedy = f"Write version = {FORMAT_VERSION}, without quotes."
        raise MeshbakeError(f"version: is {version!r:.20}, but must be the number of the config's format. {remedy}")


def _parse_tiers(table: Values, folder: Path) -> dict[str, Values]:
    tables = {name: value for name, value in table.items() if isinstance(value, dict)}
    level_names(list(tables), "[tiers]")  # refuses a table that is named for no level
    tables[ALL_LEVELS] = {name: value for name, value in table.items() if name not in tables}
    tiers = {}
    for name, level_table in tables.items():
        with _errors_at("[tiers]" if name == ALL_LEVELS else f"[tiers.{name}]"):
            tiers[name] = _parse_inner_values(level_table, LEVEL_SETTINGS, folder)
    return tiers


def _parse_sections(name: str, tables: Any, folder: Path) -> list[Section]:
    sections = []
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
        with _errors_at(f"[[{name}]] number {number}"):
            globs = _pop_globs(table)
            values = _parse_inner_values(table, SECTION_SETTINGS[name], folder)
            if name == "total":
                _check_total(values)
        sections.append(Section(globs, values))
    return sections


def _pop_globs(table: Any) -> tuple[str, ...]:
    files = table.pop("files", None) if isinstance(table, dict) else None
    globs: list[Any] = files if isinstance(files, list) else [files]
    if not globs or not all(isinstance(glob, str) for glob in globs):
        raise MeshbakeError("needs the glob that it is for, as in files = 'levels/*.glb'.")
    return tuple(globs)


def _check_total(values: Values) -> None:
    has_other_settings = bool(values.keys() & {"require", "bake", "tolerance"})
    if has_other_settings or not limits_of(merged(Budget, [values])):
        raise MeshbakeError("takes limits and nothing else, as in max-download = '20 MB'.")


def _parse_inner_values(table: Values, structs: Iterable[type[msgspec.Struct]], folder: Path) -> Values:
    """The settings of a table below the top."""
    values = _parse_values(table, structs, folder)
    if misplaced := [key for key in TOP_ONLY if key in table]:
        raise MeshbakeError(f"{misplaced[0]} holds for the whole project. Move it above the first table.")
    return values


def _parse_values(table: Values, structs: Iterable[type[msgspec.Struct]], folder: Path) -> Values:
    """The settings of a table. Their paths, which start at the config's folder, become absolute."""
    given = {key.replace("-", "_"): value for key, value in table.items()}
    if len(given) < len(table):
        raise MeshbakeError("a key is set twice, with - and with _. Remove one.")
    values = parse_fields(given, structs, key_name)
    merged(Options, [values])  # refuses options that do not go together, while the error can name the table
    if "keep_from" in values:
        globs = [glob.replace("\\", "/") for glob in values["keep_from"]]
        values["keep_from"] = tuple(f"{escape(folder)}/{glob}" for glob in globs)
    for name in ("root", "project", "baseline"):
        if values.get(name):
            values[name] = _path_in_project(name, values[name], folder)
    return values


def _path_in_project(name: str, value: str, folder: Path) -> str:
    """A config that came with downloaded assets must not reach into the rest of the disk."""
    path = folder / value.replace("\\", "/")
    if "\0" in value or not path.resolve().is_relative_to(default_root(folder.resolve())):
        raise MeshbakeError(f"{name}: lies outside the project. Pass it as --{name} instead.")
    return str(path)
