"""The words in which every report compares a bake with its source."""

from ..auditing.results import Report
from ..settings.fields import flag_name
from .terminal import wrapped

COUNT_TITLES = {
    "draws": "draw calls",
    "shadow_draws": "shadow draw calls",
    "triangles": "triangles",
    "vertices": "vertices",
    "materials": "materials",
    "gpu_bytes": "GPU memory",
    "file_bytes": "file size",
}


def change(before: int, after: int) -> str:
    """Such as `-40%` or `2.5x`. Empty where it would round to nothing."""
    ratio = after / before if before else 1
    if abs(ratio - 1) < 0.005:
        return ""
    if ratio >= 2:
        return f"{ratio:,.1f}x"
    greatest_fall = -0.99 if after else -1  # never -100% while anything is left
    return f"{max(ratio - 1, greatest_fall):+.0%}"


def describe_losses(report: Report, include_idle: bool = True) -> list[str]:
    """What compression and each lossy option took. An idle option is one that took nothing."""
    texts = []
    compression = report.compression
    if compression.codec != "none":
        moved = f"vertices moved by at most {compression.error:.2g}, within a bound of {compression.error_bound:.2g}"
        texts.append(f"stored with {compression.codec}: {moved if compression.error_bound else 'no vertex moved'}")
    for loss in report.losses:
        if include_idle or loss.amount:
            cause = "atlases" if loss.option == "atlas" else flag_name(loss.option)  # no flag asks for atlases
            texts.append(f"{cause}: {loss.description}")
    return texts


def loss_lines(report: Report, include_idle: bool = True) -> list[str]:
    return [line for text in describe_losses(report, include_idle) for line in wrapped(text, "  ", 4)]
