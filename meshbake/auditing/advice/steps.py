"""The options that advice names, each with its catch."""

import shlex
from typing import NamedTuple

from ...settings.fields import Values, flag_name


class Step(NamedTuple):
    """Options to bake with, and what they cost."""

    options: Values
    catch: str = ""

    def __str__(self) -> str:
        return f"{flags(self.options)}, but {self.catch}" if self.catch else flags(self.options)


RIG = Step({"rig": True}, "parts can then not be hidden or picked alone")
MERGE_BLENDED = Step({"blend": "merge"}, "may change which part is in front")
MERGE_COPIES = Step({"instancing": False}, "it takes more memory")
NO_VERTEX_LIMIT = Step({"max_vertices": 0}, "devices must then take 32-bit indices")
NO_CELLS = Step({"cell_size": 0}, "less can be culled")
NO_CASTERS = Step({"no_cast": ("*",)}, "nothing then casts a shadow")
NO_RECEIVERS = Step({"no_receive": ("*",)}, "nothing then receives a shadow")
ONE_ORDER = Step({"render_order": ("*=0",)}, "all is then drawn in one order")


def flags(options: Values) -> str:
    """As they are typed into a shell."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(flag_name(name if value else f"no_{name}"))
        elif isinstance(value, tuple):
            words += [_flag_with_value(name, str(each)) for each in value]
        else:
            words.append(_flag_with_value(name, str(value)))
    return " ".join(words)


def _flag_with_value(name: str, value: str) -> str:
    separator = "=" if value.startswith("-") else " "  # which would else be read as the next flag
    return flag_name(name) + separator + shlex.quote(value)


def together(steps: list[Step]) -> Step:
    """A later value of an option replaces an earlier one, with its catch."""
    last_step = {name: step for step in steps for name in step.options}
    options = {name: step.options[name] for name, step in last_step.items()}
    catches = [catch for step in last_step.values() for catch in step.catch.split("; ") if catch]
    return Step(options, "; ".join(dict.fromkeys(catches)))
