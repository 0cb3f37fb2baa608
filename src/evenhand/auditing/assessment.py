"""The whole audit of some cards, as tables."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import polars as pl

from evenhand.auditing import checklist, consistency, field_figures, representation, reuse
from evenhand.auditing.access_rules import licence_findings
from evenhand.auditing.card import Card, value_at
from evenhand.auditing.cohort import CaseGroups, tally
from evenhand.auditing.countries import card_countries, world_population
from evenhand.auditing.fields import NOT_APPLICABLE, NOT_FOUND, items_of
from evenhand.auditing.policy import Policy, blocking, policy_findings, with_waivers
from evenhand.auditing.records import LoadedCard, record_findings
from evenhand.auditing.representation import Population
from evenhand.auditing.rules import RULES, Finding, finding
from evenhand.auditing.stars import Stars, grade
from evenhand.auditing.statements import licence_label
from evenhand.core.part import Part
from evenhand.core.words import listed

_RULE_ORDER = {rule: index for index, rule in enumerate(RULES)}
_TEXT, _NUMBER, _COUNT = pl.String, pl.Float64, pl.Int64
_COLUMNS: dict[str, dict[str, Any]] = {
    "findings": dict.fromkeys(("rule", "category", "message", "fix", "level", "waiver"), _TEXT),
    "summary": {
        **dict.fromkeys(("stars", "stars_low", "stars_high"), _NUMBER),
        "licence": _TEXT,
        **dict.fromkeys(("errors", "warnings", "notes", "items_reported", "items"), _COUNT),
        "passed": pl.Boolean,
        "file": _TEXT,
        **dict.fromkeys(("items_not_found", "test_cases", "centres", "countries", "design_pitfalls"), _COUNT),
        "fixes": _TEXT,
    },
    "design": dict.fromkeys(("item", "stated", "source"), _TEXT),
    "stars": {"part": _TEXT, "title": _TEXT, "low": _NUMBER, "high": _NUMBER, "failed": _TEXT, "why": _TEXT},
    "reuse": dict.fromkeys(("question", "answer", "why"), _TEXT),
    "documentation": {
        **dict.fromkeys(("item", "label", "status", "advice"), _TEXT),
        "field_reports": _NUMBER,
    },
    "origins": {"code": _TEXT, "country": _TEXT, "continent": _TEXT, "world_share": _NUMBER},
    "checks": dict.fromkeys(("field", "stated", "found", "outcome"), _TEXT),
    "counts": {"field": _TEXT, "value": _NUMBER, "field_median": _NUMBER},
    "modalities": {"modality": _TEXT},
}


@dataclass(frozen=True)
class AuditSettings:
    fail_on: str | None
    policy: Policy | None


@dataclass(frozen=True)
class Gate:
    level: str
    passed: bool
    rules: tuple[str, ...]  # those whose findings fail it


@dataclass(frozen=True)
class AuditFacts:
    gate: Gate | None
    cases: int | None = None  # None without a cases table
    by_patient: bool = False  # whether the tests count each patient once
    overlap_checked: bool = False  # whether patients were looked for in several splits
    population: str | None = None  # the citation of the one that the cases were compared with


AuditPart: TypeAlias = Part[AuditSettings, AuditFacts]


@dataclass(frozen=True)
class Assessment:
    loaded: LoadedCard
    stars: Stars
    findings: list[Finding]
    checks: list[consistency.CardCheck]
    answers: list[reuse.ReuseAnswer]


@dataclass(frozen=True, eq=False)
class CohortAnalysis:
    """What the cases table shows by itself. It is the same for every card."""

    cohort: CaseGroups
    population: Population | None
    tables: dict[str, pl.DataFrame]
    findings: list[Finding]


def analyse_cohort(cohort: CaseGroups, population: Population | None) -> CohortAnalysis:
    tables = {"composition": representation.composition(cohort)}
    findings: list[Finding] = []
    if population:
        tables["population"] = representation.against_population(cohort, population)
        findings += representation.population_findings(tables["population"], population)
    if (shift := representation.training_against_test(cohort)).height:
        tables["shift"] = shift
        findings += representation.shift_findings(shift)
    return CohortAnalysis(cohort, population, tables, findings)


def assess(
    loaded: LoadedCard, analysis: CohortAnalysis | None, policy: Policy | None, others: Sequence[Card]
) -> Assessment:
    card, stars = loaded.card, grade(loaded.card)
    findings = [
        *licence_findings(card),
        *record_findings(loaded),
        *checklist.documentation_findings(card),
        *representation.origin_findings(card),
        *(
            finding("design-pitfall", *_problem_and_fix(text))
            for text in (loaded.review.pitfalls if loaded.review else ())
        ),
        *(policy_findings(card, stars, policy) if policy else ()),
    ]
    checks = consistency.checks(card, analysis.cohort) if analysis else []
    if analysis:
        findings += [*consistency.consistency_findings(checks, analysis.cohort), *analysis.findings]
    findings = sorted(
        with_waivers(findings, card, policy), key=lambda found: (-found.severity, _RULE_ORDER[found.rule.id])
    )
    return Assessment(loaded, stars, findings, checks, reuse.answers(card, others))


def _problem_and_fix(pitfall: str) -> tuple[str, str | None]:
    problem, stop, fix = pitfall.rpartition(". ")
    return (f"{problem}.", fix) if stop else (pitfall, None)


def card_folders(names: Sequence[str]) -> list[str]:
    """Where the files of each card go."""
    return [f"cards/{number}-{slug(name)}/" if len(names) > 1 else "" for number, name in enumerate(names, 1)]


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "card"


def skipped_table(faults: Mapping[str, str]) -> pl.DataFrame:
    return pl.DataFrame(sorted(faults.items()), {"file": _TEXT, "problem": _TEXT}, orient="row")


def _unique_names(loaded_cards: Sequence[LoadedCard]) -> list[str]:
    uses = Counter(loaded.card.name for loaded in loaded_cards)
    return [
        loaded.card.name if uses[loaded.card.name] == 1 else f"{loaded.card.name} ({loaded.file or number})"
        for number, loaded in enumerate(loaded_cards, 1)
    ]


def audit_part(
    assessments: Sequence[Assessment],
    analysis: CohortAnalysis | None,
    policy: Policy | None,
    fail_on: str | None,
    faults: Mapping[str, str],
) -> AuditPart:
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in _COLUMNS}
    names = _unique_names([assessment.loaded for assessment in assessments])
    folders = card_folders([assessment.loaded.card.name for assessment in assessments])
    for name, folder, assessment in zip(names, folders, assessments, strict=True):
        for table, card_rows in _rows(assessment, fail_on, folder).items():
            rows[table] += [(name, *row) for row in card_rows]
    tables = {name: pl.DataFrame(rows[name], {"card": _TEXT} | _COLUMNS[name], orient="row") for name in rows}
    plotted = {name: tables.pop(name) for name in ("counts", "modalities")}
    tables |= {"skipped": skipped_table(faults)} if faults else {}
    gate = None
    if fail_on:
        failed = [
            found.rule.id for assessment in assessments for found in blocking(assessment.findings, fail_on)
        ]
        gate = Gate(fail_on, not (failed or faults), tuple(dict.fromkeys(failed)))
    settings = AuditSettings(fail_on, policy)
    if not analysis:
        del tables["checks"]
        return Part("audit", settings, AuditFacts(gate), tables, plotted)
    cohort, overlap = analysis.cohort, consistency.patient_overlap(analysis.cohort)
    facts = AuditFacts(
        gate,
        cases=cohort.cases.text.height,
        by_patient=cohort.patients is not None,
        overlap_checked=cohort.patients is not None and cohort.splits is not None,
        population=analysis.population.citation if analysis.population else None,
    )
    notes = tuple(_cohort_notes(analysis, len(assessments)))
    exports = {"overlap": overlap} if overlap.height else {}
    return Part("audit", settings, facts, tables | analysis.tables, plotted, notes, exports)


def _rows(assessment: Assessment, fail_on: str | None, folder: str) -> dict[str, list[tuple[Any, ...]]]:
    card, stars, findings = assessment.loaded.card, assessment.stars, assessment.findings
    levels = Counter(found.severity.level for found in findings if found.waiver is None)
    statuses = {item.id: item.status(card) for item in checklist.ITEMS}
    by_status = Counter(statuses.values())
    return {
        "findings": [
            (found.rule.id, found.rule.category, found.message, found.fix, found.severity.level, found.waiver)
            for found in findings
        ],
        "summary": [
            (
                *(stars.low, stars.low, stars.high, licence_label(card)),
                *(levels["error"], levels["warning"], levels["note"]),
                *(by_status["reported"], len(statuses) - by_status["not applicable"]),
                not blocking(findings, fail_on) if fail_on else None,
                assessment.loaded.file or None,
                by_status["not found"],
                *(
                    None if count == NOT_APPLICABLE else count
                    for count in (card.splits.test, card.data.centres)
                ),
                len(card_countries(card)[0]) or None,
                len(review.pitfalls) if (review := assessment.loaded.review) else None,
                f"{folder}fixes.html",
            )
        ],
        "design": list(_design_rows(assessment.loaded)),
        "stars": [
            (part.part, part.title, part.low, part.high, " ".join(part.criteria), part.explanation)
            for part in stars.parts()
        ],
        "reuse": [(answer.question, answer.verdict, answer.why) for answer in assessment.answers],
        "documentation": [
            (
                *(item.id, item.label, statuses[item.id]),
                item.advice if statuses[item.id] in checklist.LACKING else None,
                None if item.share_missing is None else round(1 - item.share_missing, 2),
            )
            for item in checklist.ITEMS
        ],
        "origins": [
            (country.code, country.name, country.continent, country.population / world_population() or None)
            for country in card_countries(card)[0]
        ],
        "checks": [(check.field, check.stated, check.found, check.outcome) for check in assessment.checks],
        "counts": [
            (field, None if (value := value_at(card, field)) == NOT_APPLICABLE else value, median)
            for field, median in field_figures.MEDIANS.items()
        ],
        "modalities": [(name,) for name in items_of(card.task.modalities)],
    }


def _design_rows(loaded: LoadedCard) -> Iterator[tuple[str, str, str | None]]:
    card, review = loaded.card, loaded.review
    for field, label in (("metrics", "Metrics"), ("ranking", "Ranking"), ("missing_cases", "Missing cases")):
        if review:
            yield label, getattr(review, field), f"the protocol {review.title}"
        if words := getattr(card.design, field):
            yield label, words, "the card"
        elif not review:
            yield label, NOT_FOUND if f"design.{field}" in card.not_found else "not reported", None
    if review:
        yield from (("Pitfall", text, "the audit") for text in review.pitfalls)
        if not review.pitfalls:
            yield "Pitfalls", "None of the known ones.", "the audit"


def _cohort_notes(analysis: CohortAnalysis, cards: int) -> list[str]:
    cohort, source = analysis.cohort, analysis.cohort.cases.source
    notes = list(cohort.cases.notes)
    if cards > 1:
        notes.append(f"{source} was held against each of the {cards:,} cards.")
    if lacking := [role for role in ("patient", "split") if not cohort.column(role)]:
        notes.append(
            f"{source} has no {listed(lacking, last='or')} column, so no one was looked for in two splits."
        )
    elif cohort.patients is not None and cohort.splits is not None:
        unknown = (cohort.patients.is_null() | cohort.splits.is_null()).sum()
        if unknown:
            notes.append(
                f"{source}: cases with no patient or split ({unknown:,}) were not looked for in two splits."
            )
    if cohort.splits is not None and "shift" not in analysis.tables:
        found = listed(tally(cohort.splits)) or "none"
        notes.append(
            f"{source}: training was not compared with test, which needs both splits (found: {found}) and an attribute."
        )
    shown = {*analysis.tables["composition"]["attribute"], cohort.column("patient"), cohort.column("split")}
    if skipped := [column for column in cohort.cases.attributes if column not in shown]:
        notes.append(f"{source}: the audit does not group by {listed(skipped)} (ids, free text or empty).")
    return notes
