"""The whole audit of some cards, as tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import polars as pl

from evenhand.auditing import checklist, consistency, field_figures, representation, reuse
from evenhand.auditing.access_rules import licence_findings
from evenhand.auditing.card import Card, value_at
from evenhand.auditing.cohort import CaseGroups, tally
from evenhand.auditing.countries import card_countries, world_population
from evenhand.auditing.policy import Policy, blocking, policy_findings, with_waivers
from evenhand.auditing.records import Dossier, record_findings
from evenhand.auditing.representation import Population
from evenhand.auditing.rules import RULES, Finding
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
    },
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
    dossier: Dossier
    stars: Stars
    findings: list[Finding]
    checks: list[consistency.Check]
    answers: list[reuse.Answer]


@dataclass(frozen=True, eq=False)
class CohortView:
    """What the cases table shows, whichever card it is held against."""

    cohort: CaseGroups
    population: Population | None
    tables: dict[str, pl.DataFrame]
    findings: list[Finding]


def view_cohort(cohort: CaseGroups, population: Population | None) -> CohortView:
    tables = {"composition": representation.composition(cohort)}
    findings: list[Finding] = []
    if population:
        tables["population"] = representation.against_population(cohort, population)
        findings += representation.population_findings(tables["population"], population)
    if (shift := representation.training_against_test(cohort)).height:
        tables["shift"] = shift
        findings += representation.shift_findings(shift)
    return CohortView(cohort, population, tables, findings)


def assess(
    dossier: Dossier, view: CohortView | None, policy: Policy | None, others: Sequence[Card]
) -> Assessment:
    card, stars = dossier.card, grade(dossier.card)
    findings = [
        *licence_findings(card),
        *record_findings(dossier),
        *checklist.documentation_findings(card),
        *representation.origin_findings(card),
        *(policy_findings(card, stars, policy) if policy else ()),
    ]
    checks = consistency.checks(card, view.cohort) if view else []
    if view:
        findings += [*consistency.consistency_findings(checks, view.cohort), *view.findings]
    findings = sorted(
        with_waivers(findings, card, policy), key=lambda one: (-one.severity, _RULE_ORDER[one.rule.id])
    )
    return Assessment(dossier, stars, findings, checks, reuse.answers(card, others))


def labels(dossiers: Sequence[Dossier]) -> list[str]:
    """A name for each card that no other has."""
    uses = Counter(dossier.card.name for dossier in dossiers)
    return [
        one.card.name if uses[one.card.name] == 1 else f"{one.card.name} ({one.file or number})"
        for number, one in enumerate(dossiers, 1)
    ]


def audit_part(
    assessments: Sequence[Assessment], view: CohortView | None, policy: Policy | None, fail_on: str | None
) -> AuditPart:
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in _COLUMNS}
    names = labels([one.dossier for one in assessments])
    for name, assessment in zip(names, assessments, strict=True):
        for table, own in _rows(assessment, fail_on).items():
            rows[table] += [(name, *row) for row in own]
    tables = {name: pl.DataFrame(rows[name], {"card": _TEXT} | _COLUMNS[name], orient="row") for name in rows}
    plotted = {name: tables.pop(name) for name in ("counts", "modalities")}
    gate = None
    if fail_on:
        failed = [one.rule.id for each in assessments for one in blocking(each.findings, fail_on)]
        gate = Gate(fail_on, not failed, tuple(dict.fromkeys(failed)))
    settings = AuditSettings(fail_on, policy)
    if not view:
        del tables["checks"]
        return Part("audit", settings, AuditFacts(gate), tables, plotted)
    cohort, citation = view.cohort, view.population.citation if view.population else None
    by_patient, overlap = cohort.patients is not None, consistency.patient_overlap(cohort)
    facts = AuditFacts(
        gate, cohort.cases.text.height, by_patient, by_patient and cohort.splits is not None, citation
    )
    notes, exports = _cohort_notes(view, len(assessments)), {"overlap": overlap} if overlap.height else {}
    return Part("audit", settings, facts, tables | view.tables, plotted, tuple(notes), exports)


def _rows(assessment: Assessment, fail_on: str | None) -> dict[str, list[tuple[Any, ...]]]:
    card, stars, findings = assessment.dossier.card, assessment.stars, assessment.findings
    levels = Counter(one.severity.level for one in findings if one.waiver is None)
    statuses = checklist.statuses(card)
    by_status = Counter(statuses.values())
    counts = {field: value_at(card, field) for field in field_figures.MEDIANS}
    return {
        "findings": [
            (one.rule.id, one.rule.category, one.message, one.fix, one.severity.level, one.waiver)
            for one in findings
        ],
        "summary": [
            (
                *(stars.stars, stars.low, stars.high, licence_label(card)),
                *(levels["error"], levels["warning"], levels["note"]),
                *(by_status["reported"], len(statuses) - by_status["not applicable"]),
                not blocking(findings, fail_on) if fail_on else None,
                assessment.dossier.file or None,
            )
        ],
        "stars": [
            (one.part, one.title, one.low, one.high, " ".join(one.criteria), one.explanation)
            for one in stars.parts()
        ],
        "reuse": [(one.question, one.verdict, one.why) for one in assessment.answers],
        "documentation": [
            (
                *(item.id, item.label, statuses[item.id]),
                checklist.advice(item) if statuses[item.id] in ("missing", "partial") else None,
                None if item.share_missing is None else round(1 - item.share_missing, 2),
            )
            for item in checklist.ITEMS
        ],
        "origins": [
            (one.code, one.name, one.continent, one.population / world_population() or None)
            for one in card_countries(card)[0]
        ],
        "checks": [(one.field, one.stated, one.found, one.outcome) for one in assessment.checks],
        "counts": [
            (
                field,
                float(value) if isinstance(value, int | float) else None,
                float(field_figures.MEDIANS[field]),
            )
            for field, value in counts.items()
        ],
        "modalities": [(name,) for name in card.task.modalities]
        if isinstance(card.task.modalities, tuple)
        else [],
    }


def _cohort_notes(view: CohortView, cards: int) -> list[str]:
    cohort, source = view.cohort, view.cohort.cases.source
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
    if cohort.splits is not None and "shift" not in view.tables:
        found = listed(tally(cohort.splits)) or "none"
        notes.append(
            f"{source}: training was not compared with test, which needs both splits (found: {found}) and an attribute."
        )
    shown = {*view.tables["composition"]["attribute"], cohort.column("patient"), cohort.column("split")}
    if skipped := [column for column in cohort.cases.attributes if column not in shown]:
        notes.append(f"{source}: the audit does not group by {listed(skipped)} (ids, free text or empty).")
    return notes
