"""From every source's claims to the tables of an extraction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from evenhand.core.part import Part
from evenhand.extraction.accuracy import Values, accuracy_table
from evenhand.extraction.attributes import Attribute
from evenhand.extraction.claims import Claim, Value, value_text
from evenhand.extraction.facts import ExtractionFacts, ExtractionPart, ExtractionSettings
from evenhand.extraction.merging import Query, Settled, settle

UNANSWERED = "the model gave no usable reply"
MODEL_ONLY = "only the model found this"
RULES_ONLY = "only the rules found this"
REVIEW_COLUMNS = (
    "case", "attribute", "value", "corrected", "reason",
    "method", "quote", "other_value", "other_method", "other_quote",
)  # fmt: skip
_TYPES: dict[str, Any] = {"boolean": pl.Boolean, "integer": pl.Int64, "number": pl.Float64}


@dataclass
class Dossier:
    """All that was read about one case."""

    readings: list[list[Claim]] = field(default_factory=list)  # one list for each report, row or header
    rejected: list[Claim] = field(default_factory=list)
    reports: int = 0
    asked: bool = False  # the model was asked about it
    unanswered: bool = False


def extraction_part(
    dossiers: Mapping[str, Dossier],
    attributes: Sequence[Attribute],
    settings: ExtractionSettings,
    *,
    labels: Values | None,
    sheet: str,
) -> ExtractionPart:
    """`sheet` names the review sheet. Only counts go into the tables that the report may show."""
    names, precedence = settings.attributes, settings.precedence
    settled = {case: settle(dossiers[case].readings, precedence) for case in sorted(dossiers)}
    columns = [pl.Series("case", list(settled), pl.String)]
    for attribute in attributes:
        claims = (merged.values.get(attribute.name) for merged in settled.values())
        values = [claim.value if claim else None for claim in claims]
        columns.append(pl.Series(attribute.name, values, _TYPES.get(attribute.type, pl.String)))
    cases = pl.DataFrame(columns)
    stated, to_review = [], list[tuple[str | None, ...]]()
    for case, merged in settled.items():
        kept = filter(None, map(merged.values.get, names))
        stated += [
            (case, claim.attribute, value_text(claim.value), claim.quote, claim.method) for claim in kept
        ]
        to_review += [_review_row(case, query) for query in _queries(dossiers[case], merged, names)]
    evidence = _texts(("case", "attribute", "value", "quote", "method"), stated)
    review = _texts(REVIEW_COLUMNS, to_review)
    rejected = [claim for dossier in dossiers.values() for claim in dossier.rejected]
    tables = {"coverage": _coverage(names, len(settled), evidence, review, rejected)}
    if labels is not None:
        tables["accuracy"] = accuracy_table(_by_method(dossiers, labels, precedence), labels, names)
    accepted = (claim for dossier in dossiers.values() for claims in dossier.readings for claim in claims)
    facts = ExtractionFacts(
        cases=len(settled),
        tumours=int(cases["tumour_present"].sum()),
        no_tumour=int((~cases["tumour_present"]).sum()),
        sheet=f"{sheet}.csv",
        reasons=dict(sorted(Counter(review["reason"]).items())),
        rejections=dict(sorted(Counter(claim.doubt for claim in rejected).items())),
        model_accepted=sum(claim.method == "model" for claim in accepted),
        unanswered=sum(dossier.unanswered for dossier in dossiers.values()),
        labelled_cases=len(labels or ()),
        reports=sum(dossier.reports for dossier in dossiers.values()),
    )
    sources = evidence.group_by("attribute", "method").len("cases").sort("attribute", "method")
    return Part(
        "extraction",
        settings,
        facts,
        tables=tables,
        plotted={"sources": sources, "values": _distribution(cases, attributes)},
        exports={"cases": cases, "evidence": evidence, sheet: review},
    )


def _texts(columns: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    cells = zip(*rows, strict=True) if rows else [[] for _ in columns]
    return pl.DataFrame([pl.Series(name, own, pl.String) for name, own in zip(columns, cells, strict=True)])


def _queries(dossier: Dossier, settled: Settled, names: Sequence[str]) -> list[Query]:
    """At most one for each attribute, and none for one that was reviewed."""
    queries = {query.attribute: query for query in settled.queries}
    if not queries and not dossier.asked:
        return []
    methods: dict[str, set[str]] = {}
    for claim in (claim for claims in dossier.readings for claim in claims):
        if claim.value is not None or claim.method == "review":
            methods.setdefault(claim.attribute, set()).add(claim.method)
    for claim in dossier.rejected:
        queries.setdefault(
            claim.attribute, Query(claim.attribute, claim.doubt, settled.values.get(claim.attribute), claim)
        )
    if dossier.unanswered:
        queries.setdefault(
            "tumour_present", Query("tumour_present", UNANSWERED, settled.values.get("tumour_present"))
        )
    elif dossier.asked:
        for name, claim in settled.values.items():
            if methods[name] in ({"model"}, {"rules"}):
                queries.setdefault(
                    name, Query(name, MODEL_ONLY if claim.method == "model" else RULES_ONLY, claim)
                )
    return [queries[name] for name in names if name in queries and "review" not in methods.get(name, ())]


def _review_row(case: str, query: Query) -> tuple[str | None, ...]:
    (value, method, quote), other = (
        (value_text(claim.value), claim.method, claim.quote) if claim else (None, None, None)
        for claim in (query.kept, query.other)
    )
    return (case, query.attribute, value, None, query.reason, method, quote, *other)


def _coverage(
    names: Sequence[str], cases: int, evidence: pl.DataFrame, review: pl.DataFrame, rejected: Sequence[Claim]
) -> pl.DataFrame:
    stated, listed = (dict(table["attribute"].value_counts().rows()) for table in (evidence, review))
    refused = Counter(claim.attribute for claim in rejected)
    return pl.DataFrame(
        [
            (name, stated.get(name, 0), cases - stated.get(name, 0), listed.get(name, 0), refused[name])
            for name in names
        ],
        ["attribute", "stated", "not_stated", "to_review", "rejected"],
        orient="row",
    )


def _distribution(cases: pl.DataFrame, attributes: Sequence[Attribute]) -> pl.DataFrame:
    """Counts of the values that come from a fixed list: free text could carry words of a report."""
    rows = [
        (one.name, value_text(value), count)
        for one in attributes
        if one.type in ("choice", "boolean")
        for value, count in sorted(
            cases[one.name].drop_nulls().value_counts(name="#").rows(), key=lambda row: (-row[1], row[0])
        )
    ]
    return pl.DataFrame(rows, {"attribute": pl.String, "value": pl.String, "cases": pl.Int64}, orient="row")


def _by_method(
    dossiers: Mapping[str, Dossier], labels: Values, precedence: Sequence[str]
) -> dict[str, Values]:
    """What the sources give for the labelled cases before any correction: together, and each reader alone."""
    variants = {"merged": [method for method in precedence if method != "review"]}
    if any(dossier.asked for dossier in dossiers.values()):
        variants |= {"rules": ["rules"], "model": ["model"]}

    def values(case: str, methods: Sequence[str]) -> dict[str, Value | None]:
        return {name: claim.value for name, claim in settle(dossiers[case].readings, methods).values.items()}

    return {name: {case: values(case, methods) for case in labels} for name, methods in variants.items()}
