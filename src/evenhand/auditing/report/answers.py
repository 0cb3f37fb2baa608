"""The sentences that open the audit."""

import polars as pl

from evenhand.auditing.assessment import AuditPart
from evenhand.auditing.field_figures import FREE_OF_PROBLEMS, MEDIAN_STARS
from evenhand.auditing.report.cards import IN_REVIEW, skipped_sentence, standing_findings
from evenhand.auditing.stars import stars_text
from evenhand.core.words import counted, listed
from evenhand.pages.formats import capitalised

_PHRASES = {
    "registration-restrictive": "a restrictive licence stands behind a registration",
    "extra-agreement": "an agreement stands beside the licence",
    "approval-restrictive": "access to restricted data needs approval",
    "no-derivatives": "derivatives are forbidden",
    "context-restrictive": "restricted data is limited to a country, time or event",
    "software-licence": "the licence was written for software",
    "registration-open": "open data needs a registration",
    "data-unavailable": "the data cannot be had",
    "approval-open": "open data needs approval",
    "context-open": "open data is limited to a country, time or event",
    "conflicting-sources": "its licences conflict",
    "licence-missing": "it has no licence",
    "contradictory-terms": "an added term contradicts the licence",
    "upstream-violation": "the terms of reused data are not kept",
    "incompatible-combination": "its licences cannot all be met",
    "rights-reserved": "all rights are reserved",
    "promise-broken": "the licence is not the one promised at review",
    "patient-overlap": "some patients are in two splits",
    "count-mismatch": "the card's counts differ from the cases",
    "distribution-mismatch": "the card's distributions differ from the cases",
    "record-conflict": "a record disagrees with the card",
    "population-gap": "the cases differ from the named population",
    "split-shift": "the test cases differ from the training cases",
    "design-pitfall": "the protocol has known pitfalls",
    "single-centre": "all cases come from one centre",
    "single-device": "all cases come from one device",
    "narrow-geography": "all cases come from one continent",
}
_IN_DOUBT = pl.col("rule").is_in(["terms-unreported", "licence-unrecognised", "terms-not-understood"])
_ABOUT_TERMS = IN_REVIEW | pl.col("rule").is_in(["promise-broken", "rights-reserved"])


def sentences(part: AuditPart) -> list[str]:
    several = part.tables["summary"].height > 1
    return list(
        filter(
            None,
            [*(_several_cards(part) if several else _one_card(part)), skipped_sentence(part), _gate(part)],
        )
    )


def _one_card(part: AuditPart) -> list[str]:
    summary, findings = part.tables["summary"].row(0, named=True), standing_findings(part)
    waived = part.tables["findings"].filter(_ABOUT_TERMS).height - findings.filter(_ABOUT_TERMS).height
    problems = _phrases(findings.filter(_ABOUT_TERMS))
    if problems:
        first = f"The data has {counted(len(problems), 'licence or access problem')}: {_clauses(problems)}."
    elif "terms-not-understood" in findings["rule"]:
        first = "Some of the data's terms were not understood, so a person must read them."
    elif findings.filter(_IN_DOUBT).height:
        first = "The card says too little to rule out licence or access problems."
    elif summary["licence"] in ("none", "not reported", "not found") and not waived:
        first = "The data is not available, and no licence is stated."
    else:
        first = (
            f"No {'other ' if waived else ''}licence or access problem was found. The licence is "
            f"{summary['licence']}."
        )
    if waived:
        first = f"{counted(waived, 'finding is', 'findings are')} waived. {first}"
    second = (
        f"It earns {stars_text(summary['stars_low'], summary['stars_high'])} of 5 stars for reusability (the field's "
        f"median is {MEDIAN_STARS}), and the card reports {summary['items_reported']} of "
        f"{summary['items']} checklist items."
    )
    if not_found := summary.get("items_not_found"):
        second += f" The draft did not find {not_found} of the others, which a person should look for."
    others = _clauses(_phrases(findings.filter(~_ABOUT_TERMS)))
    return [first, second, others and f"{capitalised(others)}."]


def _several_cards(part: AuditPart) -> list[str]:
    summary, findings = part.tables["summary"], part.tables["findings"]
    troubled = set(findings.filter(IN_REVIEW | (pl.col("rule") == "rights-reserved"))["card"])
    unsure = set(findings.filter(_IN_DOUBT)["card"]) - troubled
    free = summary.height - len(troubled) - len(unsure)
    first = (
        f"{free:,} of {summary.height:,} cards {'is' if free == 1 else 'are'} free of licence and access problems "
        f"({FREE_OF_PROBLEMS:.0%} in the field)"
        + (f"; {counted(len(unsure), 'other says', 'others say')} too little to tell." if unsure else ".")
    )
    counts = findings.filter(IN_REVIEW).group_by("rule", maintain_order=True).agg(pl.col("card").n_unique())
    commonest = [
        f"{_PHRASES[rule].replace('its ', 'the ').replace('it has', 'there is')} ({counted(count, 'card')})"
        for rule, count in counts.sort("card", descending=True, maintain_order=True).head(2).iter_rows()
    ]
    stars = summary["stars"].to_numpy()
    others = standing_findings(part).filter(
        ~IN_REVIEW, pl.col("level") == "error", pl.col("rule").is_in(list(_PHRASES))
    )
    also = f" In {counted(others['card'].n_unique(), 'card')}: {_clauses(_phrases(others))}."
    spread = f"earn {stars_text(stars.min(), stars.max())} of 5 stars for reusability"
    return [
        first,
        f"Most often, {listed(commonest)}." if commonest else "",
        f"On what they report, the cards {spread}.{also if others.height else ''}",
    ]


def _gate(part: AuditPart) -> str:
    gate = part.facts.gate
    if not gate:
        return ""
    if gate.passed:
        return f'The gate at "{gate.level}" is passed.'
    if not gate.rules:
        return f'The gate at "{gate.level}" is failed, since not all could be read.'
    summary = part.tables["summary"]
    failing = (
        f" by {summary['passed'].not_().sum():,} of {summary.height:,} cards" if summary.height > 1 else ""
    )
    return f'The gate at "{gate.level}" is failed{failing}: {listed(gate.rules, most=4)}.'


def _phrases(findings: pl.DataFrame) -> list[str]:
    return [_PHRASES[rule] for rule in findings["rule"].unique(maintain_order=True) if rule in _PHRASES]


def _clauses(phrases: list[str]) -> str:
    return "; ".join(phrases if len(phrases) <= 4 else [*phrases[:3], f"and {len(phrases) - 3} more"])
