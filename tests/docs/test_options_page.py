import re

import typer
from meshbake.cli.main import build_app
from options_page import PAGE, options_page


def test_the_options_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == options_page(), "Run: python tests/docs/options_page.py"


def test_the_options_page_has_every_flag():
    program = typer.main.get_command(build_app())
    parameters = [parameter for command in (program, *program.commands.values()) for parameter in command.params]
    flags = {parameter.opts[0] for parameter in parameters if parameter.param_type_name == "option"}
    assert len(flags) > 70
    assert flags <= set(re.findall(r"--[a-z-]+", PAGE.read_text(encoding="utf-8")))
