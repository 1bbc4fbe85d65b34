"""The reasons of many files as one list, which is no longer for a thousand files than for ten."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from ..auditing.results import Cause, Holdout, Offer

EXAMPLES = 3


def summed_reasons(reasons_by_file: dict[str, list[Holdout]]) -> list[Holdout]:
    """Largest first. The words of a reason are those of the file where it holds the most."""
    files_by_reason: dict[str, dict[str, Holdout]] = defaultdict(dict)
    for file, reasons in reasons_by_file.items():
        for reason in reasons:
            files_by_reason[reason.reason][file] = reason
    sums = [_summed(by_file, names_file=len(reasons_by_file) > 1) for by_file in files_by_reason.values()]
    return sorted(sums, key=lambda reason: -reason.draws)


def _summed(by_file: dict[str, Holdout], names_file: bool) -> Holdout:
    largest_first = sorted(by_file.items(), key=lambda entry: -entry[1].draws)
    reasons = [reason for _, reason in largest_first]
    remedies = [
        f"in {file}, {each.remedy}" if names_file else each.remedy for file, each in largest_first if each.remedy
    ]
    examples = dict.fromkeys(example for reason in reasons for example in reason.examples)
    return replace(
        reasons[0],
        draws=sum(reason.draws for reason in reasons),
        examples=list(examples)[:EXAMPLES],
        remedy=remedies[0] if remedies else "",
        causes=_summed_causes([cause for reason in reasons for cause in reason.causes]),
    )


def _summed_causes(causes: list[Cause]) -> list[Cause]:
    by_text: dict[str, list[Cause]] = defaultdict(list)
    for cause in causes:
        by_text[cause.text].append(cause)
    sums = []
    for alike in by_text.values():
        saved = Counter[tuple[str, str]]()
        for offer in (offer for cause in alike for offer in cause.offers):
            saved[offer.flags, offer.catch] += offer.saved
        offers = [Offer(flags, draws, catch) for (flags, catch), draws in saved.items()]
        sums.append(replace(alike[0], draws=sum(cause.draws for cause in alike), offers=offers))
    return sorted(sums, key=lambda cause: -cause.draws)
