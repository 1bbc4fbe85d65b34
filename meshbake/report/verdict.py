"""A verdict as plain text."""

from ..settings.fields import flag_name
from ..settings.units import number
from ..verifying.verdict import Compared, LeftOut, Tolerances, Verdict
from .terminal import as_text, wrapped

NO_RECORD = "The baked file has no record of a bake, so nothing counts as dropped or flagged on purpose."


def verified_line(verdict: Verdict) -> str:
    """What `optimize --verify` says of a bake that passed."""
    if caveats := _caveats(verdict):
        return f"Verified {caveats}."
    return f"Verified: the bake draws what the source draws ({_geometry(verdict.checked)})."


def render_verdict(verdict: Verdict, source: str, baked: str) -> str:
    # Not wrapped, so that the first line never claims more than the second would allow.
    lines = [as_text(_headline(verdict, source, baked)), ""]
    if verdict.differences:
        for difference in verdict.differences:
            lines += wrapped(difference.message, "  - ")
        lines.append("")
    rows = [("checked", _checked(verdict.checked)), ("tolerances", _tolerances(verdict.tolerances))]
    for option, checks in verdict.waived.items():
        rows.append(("not checked", f"{'; '.join(checks)} ({flag_name(option)})"))
    if not verdict.recorded:
        rows.append(("note", NO_RECORD))
    for title, text in rows:
        lines += wrapped(text, f"  {title:13}")
    return "\n".join(lines)


def _headline(verdict: Verdict, source: str, baked: str) -> str:
    if not verdict.same:
        bound = verdict.tolerances.error_bound
        note = f" (its error bound is {bound:.3g})" if bound else ""
        return f"{baked} differs from {source}{note}"
    if caveats := _caveats(verdict):
        return f"{baked} matches {source} {caveats}"
    return f"{baked} draws the same as {source} ({_geometry(verdict.checked)})"


def _counted(**amounts: int) -> str:
    """Such as `3 clips, 1 pose`, without the nouns of which there are none."""
    return ", ".join(number(amount, noun) for noun, amount in amounts.items() if amount)


def _geometry(amounts: Compared | LeftOut) -> str:
    return _counted(triangle=amounts.triangles, line=amounts.lines, point=amounts.points) or "no geometry"


def _caveats(verdict: Verdict) -> str:
    """All that keeps a match from being exact, the greatest first. Empty if it is exact."""
    allowed = verdict.tolerances
    clauses = []
    if parts := verdict.left_out.parts:
        clauses.append(f"without {number(parts, 'part')} ({_geometry(verdict.left_out)}) left out on purpose")
    if allowed.simplified:
        clauses.append(f"with surfaces simplified by up to {allowed.simplified:.3g}")
    clauses += [f"with {change}" for change in verdict.loosened]
    if allowed.error_bound:
        clauses.append(f"within an error bound of {allowed.error_bound:.3g}")
    if verdict.lossy:
        clauses.append(f"allowing for {', '.join(map(flag_name, verdict.lossy))}")
    if not clauses:
        return ""
    waived = dict.fromkeys(check for checks in verdict.waived.values() for check in checks)
    not_compared = "".join(f"; not {check}" for check in waived)
    return f"{', '.join(clauses)}: {_geometry(verdict.checked)} compared{not_compared}"


def _checked(checked: Compared) -> str:
    geometry = _geometry(checked)
    if checked.simplified_triangles:
        geometry += f" ({checked.simplified_triangles:,} by distance)"
    clauses = [f"{geometry} in {_counted(scene=checked.scenes) or 'no scene'}"]
    if checked.nodes:
        clauses.append(f"{number(checked.nodes, 'node')} that a game relies on ({checked.moved_nodes:,} moved)")
    clauses.append(_counted(clip=checked.clips, pose=checked.poses))
    return "; ".join(clauses)


def _tolerances(allowed: Tolerances) -> str:
    least = f"{allowed.least_position:.2g}"
    most = f"{allowed.most_position:.2g}"
    position = least if least == most else f"{least} to {most}"
    return (
        f"position {position} scene units, by the size of the part; normals and tangents {allowed.direction:.2g}; "
        f"factors and colours {allowed.factor:.2g}; UVs {allowed.uv:.2g}; "
        f"texels {allowed.texel * 255:.0f}/255 ({allowed.lossy_texel * 255:.0f}/255 in a new lossy image)"
    )
