"""What holds the draws, and what the game's code kept, in the words of one file or of many."""

from collections.abc import Sequence

from ..auditing.results import Cause, CodeRead, Holdout, Offer
from ..settings.units import number
from .terminal import wrapped

LONGEST_EXAMPLE = 32  # so that two fit on a line
MOST_CAUSES = 6  # of one reason, in a terminal
NO_CODE = "No project was found, or reading is off, so {} dropped unchecked against the game's code."
NAME_THE_GAME = "Name its folder with --project, or keep what it looks up with --keep or --keep-material."


def reason_lines(heading: str, reasons: list[Holdout]) -> list[str]:
    if not reasons:
        return []
    lines = ["", f"{heading}:"]
    for reason in reasons:
        examples = ", ".join(map(_shortened, reason.examples))
        lines += wrapped(f"{reason.description}: {examples}", f"{reason.draws:7,}  ")
        lines += _cause_lines(reason.causes)
        lines += wrapped(own_remedy(reason), f"{'':9}fewer: ")
    return lines


def own_remedy(reason: Holdout) -> str:
    """Empty if it only repeats an offer."""
    offers = [offer for cause in reason.causes[:MOST_CAUSES] for offer in cause.offers]
    is_repeat = any(reason.remedy.endswith(f"{offer.flags}, if the game does not read that") for offer in offers)
    return "" if is_repeat else reason.remedy


def offer_text(offer: Offer) -> str:
    return f"{offer.flags} saves about {offer.saved:,}, {offer.catch}"


def lost_name_lines(nodes: int, materials: int, reads: Sequence[CodeRead]) -> list[str]:
    """Of a bake. `reads` has an entry for each file."""
    if not nodes and not materials:
        return paragraph(code_text(reads, ""))
    lost = f"{number(nodes, 'node name')} and {number(materials, 'material name')} went with the merge"
    return paragraph(f"{lost} (--json lists them).") + wrapped(code_text(reads, "names were"))


def code_text(reads: Sequence[CodeRead], dropped: str) -> str:
    """`dropped` is the subject and verb for the names that go, and empty if none do."""
    sentences = []
    if counts := [read.scripts for read in reads if read.scripts is not None]:
        uses = [use for read in reads for use in read.uses]
        nodes = number(sum(use.nodes for use in uses), "node")
        materials = number(sum(use.materials for use in uses), "material")
        scripts = number(max(counts), "script")
        sentences.append(f"Read {scripts} of the game, and kept {nodes} and {materials} that the code looks up.")
    if dropped and not all(read.scripts for read in reads):
        subject = f"in some files {dropped}" if any(read.scripts for read in reads) else dropped
        sentences.append(NO_CODE.format(subject) if len(counts) < len(reads) else f"So {subject} dropped unchecked.")
        sentences.append(NAME_THE_GAME)
    return " ".join(sentences)


def paragraph(text: str) -> list[str]:
    return ["", *wrapped(text)] if text else []


def _cause_lines(causes: list[Cause]) -> list[str]:
    lines = []
    for cause in causes[:MOST_CAUSES]:
        lines += wrapped(cause.text, f"{cause.draws:12,}  ")
        for offer in cause.offers:
            lines += wrapped(offer_text(offer), f"{'':14}fewer: ")
    if others := causes[MOST_CAUSES:]:
        draws = sum(cause.draws for cause in others)
        lines += wrapped(f"for {number(len(others), 'other cause')} (--json lists them)", f"{draws:12,}  ")
    return lines


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_EXAMPLE else name[: LONGEST_EXAMPLE - 3] + "..."
