"""A verdict as plain text."""

from ..settings.fields import flag_name
from ..verifying.verdict import Checked, LeftOut, Tolerances, Verdict
from .terminal import as_text, wrapped

NO_RECORD = "The baked file has no record of a bake, so nothing counts as dropped or flagged on purpose."


def verified_line(verdict: Verdict) -> str:
    """What `optimize --verify` says of a bake that passed."""
    if limits := _limits(verdict):
        return f"Verified {limits}."
    return f"Verified: the bake draws what the source draws ({_drawn(verdict.checked)})."


def render_verdict(verdict: Verdict, source: str, baked: str) -> str:
    bound = verdict.tolerances.error_bound
    if not verdict.same:
        headline = f"{baked} differs from {source}" + (f" (its error bound is {bound:.3g})" if bound else "")
    elif limits := _limits(verdict):
        headline = f"{baked} matches {source} {limits}"
    else:
        headline = f"{baked} draws the same as {source} ({_drawn(verdict.checked)})"
    lines = [as_text(headline)]  # whole, so that the first line never claims more than the second would allow
    if verdict.differences:
        lines += ["", *(line for difference in verdict.differences for line in wrapped(difference.message, "  - "))]
    rows = [("checked", _checked(verdict.checked)), ("tolerances", _tolerances(verdict.tolerances))]
    rows += [("not checked", f"{'; '.join(checks)} ({flag_name(name)})") for name, checks in verdict.waived.items()]
    rows += [] if verdict.recorded else [("note", NO_RECORD)]
    return "\n".join([*lines, "", *(line for label, text in rows for line in wrapped(text, f"  {label:13}"))])


def _counted(**amounts: int) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in amounts.items() if count)


def _drawn(amounts: Checked | LeftOut) -> str:
    return _counted(triangle=amounts.triangles, line=amounts.lines, point=amounts.points) or "no geometry"


def _limits(verdict: Verdict) -> str:
    """All that keeps a match from being exact, the greatest first. Empty if it is exact."""
    allowed = verdict.tolerances
    clauses = []
    if parts := verdict.left_out.parts:
        clauses.append(f"without {_counted(part=parts)} ({_drawn(verdict.left_out)}) left out on purpose")
    if allowed.simplified:
        clauses.append(f"with surfaces simplified by up to {allowed.simplified:.3g}")
    clauses += [f"with {change}" for change in verdict.loosened]
    if allowed.error_bound:
        clauses.append(f"within an error bound of {allowed.error_bound:.3g}")
    if verdict.lossy:
        clauses.append(f"allowing for {', '.join(map(flag_name, verdict.lossy))}")
    if not clauses:
        return ""
    unchecked = dict.fromkeys(check for checks in verdict.waived.values() for check in checks)
    return f"{', '.join(clauses)}: {_drawn(verdict.checked)} compared" + "".join(f"; not {each}" for each in unchecked)


def _checked(checked: Checked) -> str:
    drawn = _drawn(checked)
    if checked.simplified_triangles:
        drawn += f" ({checked.simplified_triangles:,} by distance)"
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
