"""A verdict as plain text."""

from ..fields import flag_name
from ..verifying.verdict import Checked, Tolerances, Verdict
from .terminal import wrapped

NO_RECORD = "The baked file has no record of a bake, so nothing counts as dropped or flagged on purpose."


def verified_line(verdict: Verdict) -> str:
    """What `optimize --verify` says of a bake that passed."""
    return "Verified: the bake draws what the source draws."


def render_verdict(verdict: Verdict, source: str, baked: str) -> str:
    lines = wrapped(f"{baked} {'draws the same as' if verdict.same else 'differs from'} {source}")
    if verdict.differences:
        lines += ["", *(line for difference in verdict.differences for line in wrapped(difference.message, "  - "))]
    rows = [("checked", _checked(verdict.checked)), ("tolerances", _tolerances(verdict.tolerances))]
    rows += [("not checked", f"{'; '.join(checks)} ({flag_name(name)})") for name, checks in verdict.waived.items()]
    rows += [] if verdict.recorded else [("note", NO_RECORD)]
    return "\n".join([*lines, "", *(line for label, text in rows for line in wrapped(text, f"  {label:13}"))])


def _counted(**amounts: int) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in amounts.items() if count)


def _checked(checked: Checked) -> str:
    drawn = _counted(triangle=checked.triangles, line=checked.lines, point=checked.points) or "no geometry"
    parts = [f"{drawn} in {_counted(scene=checked.scenes) or 'no scene'}"]
    if checked.nodes:
        parts.append(f"{_counted(node=checked.nodes)} that a game relies on ({checked.moved_nodes:,} moved)")
    parts.append(_counted(clip=checked.clips, pose=checked.poses))
    return "; ".join(parts)


def _tolerances(allowed: Tolerances) -> str:
    position = " to ".join(dict.fromkeys(f"{end:.2g}" for end in (allowed.least_position, allowed.most_position)))
    return (
        f"position {position} scene units, by the size of the part; normals and tangents {allowed.direction:.2g}; "
        f"factors and colours {allowed.factor:.2g}; UVs {allowed.uv:.2g}; "
        f"texels {allowed.texel * 255:.0f}/255 ({allowed.lossy_texel * 255:.0f}/255 in a new lossy image)"
    )
