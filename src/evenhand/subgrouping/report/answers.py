"""The summary: the leading findings, and what was and was not ruled out."""

import polars as pl

from evenhand.core.words import counted, listed
from evenhand.subgrouping.report.findings import GroupFinding, intersection_sentences, who
from evenhand.subgrouping.report.view import MEASURE, SubgroupView
from evenhand.subgrouping.terms import (
    ALPHA,
    HIDDEN,
    MIN_CASES,
    MISCALIBRATED,
    NO_TUMOUR,
    TOO_FEW,
    WITHIN_MARGIN,
    WORSE,
)

_LEADING, _NAMED = 3, 8


def answers(view: SubgroupView, groups: list[pl.DataFrame], found: list[GroupFinding]) -> list[str]:
    intersection = intersection_sentences(view, depth=2 if found else 1)[:1]
    sentences = [finding.sentence for finding in found[: _LEADING - len(intersection)]]
    if others := [
        f"{view.cases(*rows.select('attribute', 'group', 'task').row(0))} ({who(view, rows)})"
        for rows in groups[len(sentences) :]
    ]:
        if len(others) > _NAMED + 1:
            others[_NAMED:] = [counted(len(others) - _NAMED, "more group")]
        sentences.append(f"Results are also worse on {listed(others, most=_NAMED)}.")
    sentences += intersection
    # A group that no number of such cases could settle, such as one without a positive case, is no comparison.
    unsettled = view.groups.filter(pl.col("group") != NO_TUMOUR, verdict=TOO_FEW)
    few = unsettled["cases_needed"].count()
    total = few + view.groups["verdict"].is_in([WORSE, WITHIN_MARGIN]).sum()
    flagged = set(view.groups.filter(verdict=WORSE)["attribute"])
    miscalibrated = set(view.groups.filter(verdict=MISCALIBRATED)["attribute"])
    hidden = set(view.groups.filter(verdict=HIDDEN)["attribute"])
    compared = set(view.gaps.drop_nulls("p_value")["attribute"])
    wide = view.gaps.join(view.margins, on=MEASURE).filter(
        pl.col("p_adjusted") <= ALPHA, pl.col("gap") > pl.col("margin")
    )
    differing = set(wide["attribute"]) - flagged
    quiet, uneven, partly_hidden, untested = (
        listed((view.name(name) for name in view.attributes if name in names), most=10, last="or")
        for names in (
            compared - flagged - miscalibrated - hidden - differing,
            differing,
            hidden,
            set(view.attributes) - compared - hidden,
        )
    )
    closing = []
    if uneven:
        closing.append(
            f"Some results differ by {uneven} beyond chance, though no one group is shown to be worse."
        )
    if not sentences and quiet:
        nobody = "No team was" if len(view.teams) > 1 else f"{view.teams[0]} was not"
        sentences = [f"{nobody} shown to do worse in any group by {quiet}."]
    elif quiet and not intersection:
        closing.append(f"No group by {quiet} was shown to do worse.")
    if names := [view.name(name) for name in view.attributes if name in miscalibrated]:
        closing.append(f"Risks are miscalibrated in some groups by {listed(names, most=10)}.")
    if partly_hidden:
        closing.append(f"Some groups by {partly_hidden} are hidden, so a gap there would not show.")
    if untested:
        closing.append(f"There are no two groups by {untested} with enough cases to compare.")
    if few:
        tiny = unsettled.filter(pl.col("n") < MIN_CASES)["cases_needed"].count()
        closing.append(
            f"In {few:,} of {counted(int(total), 'comparison')} there are too few cases to rule a gap in or out"
            + f"; in {tiny:,} of them, fewer than {MIN_CASES}" * (0 < tiny < few)
            + "."
        )
    elif total and not (
        found or miscalibrated or intersection or uneven or partly_hidden or untested or unsettled.height
    ):
        typical = " in its typical score" * view.asks_two_questions
        closing.append(
            f"Every single group has enough cases to rule out a gap{typical} larger than the margin."
        )
    return [*sentences, *filter(None, [" ".join(closing)])]
