"""Where meshbake's commands differ from typer's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from meshbake.errors import MeshbakeError


def typed_names(context: typer.Context) -> list[str]:
    """The parameters that stand on the command line, in their order there."""
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turns bad usage, Ctrl-C and a closed pipe into errors of one line, with the exit code of any bad input."""
    try:
        yield
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "meshbake"
        message = error.format_message()
        sentence = message if message.endswith((".", "?")) else f"{message}."
        raise MeshbakeError(f"{sentence} See `{command} --help`.") from None
    except KeyboardInterrupt:
        raise MeshbakeError("interrupted. No output was left half written.") from None
    except OSError as error:  # the library wraps its own, so this is a closed pipe or a full disk under stdout
        raise MeshbakeError(f"cannot print the report: {error.strerror}.") from None


class Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _convert_quickly(self.get_params(ctx))
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _shorten_switches(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def invoke(self, ctx: Any) -> Any:
        with plain_errors():  # before typer gives them exit codes of its own
            return super().invoke(ctx)


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _convert_quickly(self.get_params(ctx))
        if not ctx.resilient_parsing:  # as it is while the shell completes a word
            self._refuse_flag_as_value(ctx, args)
        # Typer would take the equals sign for a part of the name.
        args = [arg.replace("-o=", "--output=", 1) if arg.startswith("-o=") else arg for arg in args]
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _shorten_switches(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def _refuse_flag_as_value(self, context: typer.Context, args: list[str]) -> None:
        """With its value forgotten, `-o --json` would write into a folder named --json."""
        options = [parameter for parameter in self.get_params(context) if isinstance(parameter, TyperOption)]
        flags = {flag for option in options for flag in option.opts + option.secondary_opts}
        taking_value = {flag for option in options if not option.is_flag for flag in option.opts}
        for word, following in pairwise(takewhile(lambda arg: arg != "--", args)):
            if word in taking_value and following.partition("=")[0] in flags:
                context.fail(f"Option {word!r} requires an argument.")


def _shorten_switches(parameters: list[Any]) -> None:
    """The help shows one form of each, and no type: more columns would leave the text no room in a line of 80."""
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.secondary_opts = []
            parameter.metavar = ""


class QuickConverter:
    """Converts text, paths and choices itself, and leaves the rest to typer.

    Typer converts every value with pydantic, whose import would add a quarter to the time of a small bake.
    """

    def __init__(self, parameter: TyperArgument | TyperOption) -> None:
        self._typers_converter = parameter.get_runtime_param

    def __call__(self) -> "QuickConverter":
        return self

    def coerce(self, value: Any, param: TyperArgument | TyperOption, ctx: typer.Context) -> Any:
        declared = param.type_descriptor
        if value is None or value is param.default or value in (declared.choices or ()):
            return value
        if declared.item_type not in (str, Path):
            return self._typers_converter().coerce(value, param=param, ctx=ctx)
        if declared.is_variadic:
            return [declared.item_type(item) for item in value]
        return declared.item_type(value)


def _convert_quickly(parameters: list[Any]) -> None:
    for parameter in parameters:
        if isinstance(parameter, TyperArgument | TyperOption):
            parameter.get_runtime_param = QuickConverter(parameter)  # type: ignore[assignment, method-assign]
