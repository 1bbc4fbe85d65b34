"""Turns the settings that are declared in `meshbake.settings` into a command's flags."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from meshbake.settings.config import Choice
from meshbake.settings.fields import Setting, Values, flag_name
from meshbake.settings.options import FILES

from .parsing import typed_names

CommandFunction = Callable[..., None]
ConfigFlag = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", description="Use this config instead of the nearest meshbake.toml.", rich_help_panel=FILES
    ),
]
NoConfigFlag = Annotated[bool, typer.Option("--no-config", description="Use no config.", rich_help_panel=FILES)]


def with_settings(*settings: Setting) -> Callable[[CommandFunction], CommandFunction]:
    """Gives a command a flag for each of these settings, and --config and --no-config.

    The command's parameter `settings` receives those that were typed, as keywords for the API. Their values stay
    text: the library reads them, as it does those of the config.
    """
    flags = [_parameter_for(setting) for setting in settings]
    flags.append(_parameter("config", ConfigFlag, None))
    flags.append(_parameter("no_config", NoConfigFlag, False))

    def decorate(command: CommandFunction) -> CommandFunction:
        own = dict(inspect.signature(command).parameters)
        del own["settings"]

        @wraps(command)
        def with_flags(context: typer.Context, **values: Any) -> None:
            values["context"] = context
            command(**{name: values[name] for name in own}, settings=_typed_settings(context, settings))

        parameters = {"context": _parameter("context", typer.Context, inspect.Parameter.empty)} | own
        keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters.values()]
        with_flags.__signature__ = inspect.Signature([*keywords, *flags])  # type: ignore[attr-defined]
        return with_flags

    return decorate


def _typed_settings(context: typer.Context, settings: tuple[Setting, ...]) -> Values:
    typed = typed_names(context)
    values: Values = {"config": _config_choice(context)}
    for setting in settings:
        if setting.name not in typed:
            continue
        value = context.params[setting.name]
        if setting.is_switch:
            value = not setting.default if value else setting.default
        values[setting.name] = value
    return values


def _config_choice(context: typer.Context) -> Choice:
    """Of --config and --no-config, the later wins."""
    choice: Choice = True
    for name in typed_names(context):
        if name == "config":
            choice = context.params["config"]
        elif name == "no_config":
            choice = False
    return choice


def _parameter_for(setting: Setting) -> inspect.Parameter:
    about = setting.about
    panel = None if about.is_common else about.group
    if setting.is_switch:
        # The flag that changes the default comes first. Its opposite is there to undo the config.
        opposite = flag_name(setting.name if setting.default else f"no_{setting.name}")
        switch = typer.Option(
            f"{setting.flag}/{opposite}", description=about.text, show_default=False, rich_help_panel=panel
        )
        return _parameter(setting.name, Annotated[bool, switch], False)

    option = typer.Option(
        setting.flag,
        metavar=about.metavar,
        description=setting.help,
        autocompletion=(lambda: setting.choices) if setting.choices else None,
        rich_help_panel=panel,
    )
    if setting.is_list:
        return _parameter(setting.name, Annotated[list[str] | None, option], None)
    return _parameter(setting.name, Annotated[str | None, option], setting.shown_default or None)


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
