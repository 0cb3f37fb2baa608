"""From every source's claims to the tables of an extraction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from evenhand.core.part import Part
from evenhand.extraction.accuracy import Values, accuracy_table
from evenhand.extraction.attributes import AttributeSpec
from evenhand.extraction.claims import FOREIGN, TABULAR, Claim, Value, value_text
from evenhand.extraction.facts import ExtractionFacts, ExtractionPart, ExtractionSettings
from evenhand.extraction.merging import MergedCase, ReviewItem, merge_claims
from evenhand.extraction.organs import ORGAN_ATTRIBUTES, merge_organs, sheet_name, split_sheet_name

UNANSWERED = "the model gave no usable reply"
REVIEW_COLUMNS = (
    "case", "attribute", "value", "corrected", "reason",
    "method", "quote", "other_value", "other_method", "other_quote",
)  # fmt: skip
_TUMOUR_COLUMNS: dict[str, Any] = {
    "case": pl.String,
    "organ": pl.String,
    "present": pl.Boolean,
    "size_mm": pl.Float64,
    "location": pl.String,
}
_TYPES: dict[str, Any] = {"boolean": pl.Boolean, "integer": pl.Int64, "number": pl.Float64}


@dataclass
class CaseClaims:
    """All that was read about one case."""

    readings: list[list[Claim]] = field(default_factory=list)  # one list for each report, row or header
    rejected: list[Claim] = field(default_factory=list)
    reports: int = 0
    asked: bool = False  # the model was asked about it
    unanswered: bool = False

    @property
    def accepted(self) -> list[Claim]:
        return [claim for claims in self.readings for claim in claims]


def extraction_part(
    claims_by_case: Mapping[str, CaseClaims],
    attributes: Sequence[AttributeSpec],
    settings: ExtractionSettings,
    *,
    labels: Values | None,
    sheet: str,
) -> ExtractionPart:
    """`sheet` names the review sheet. Only counts go into the tables that the report may show."""
    names, precedence = settings.attributes, settings.precedence
    values: dict[str, list[Value | None]] = {name: [] for name in names}
    stated, tumours, to_review = [], [], list[tuple[str | None, ...]]()
    for case, gathered in sorted(claims_by_case.items()):
        merged = merge_claims(gathered.readings, precedence)
        for name in names:
            claim = merged.values.get(name)
            values[name].append(claim.value if claim else None)
            if claim:
                stated.append(_evidence_row(case, claim))
        to_review += [_review_row(case, item) for item in _review_items(gathered, merged, names)]
        main = merged.values["tumour_organ"].value if "tumour_organ" in merged.values else None
        whole = merged.values.get("tumour_present")
        for organ, finding in merge_organs(gathered.readings, precedence, merged.values).items():
            found = [finding.values.get(name) for name in ORGAN_ATTRIBUTES]
            tumours.append((case, organ, *(claim and claim.value for claim in found)))
            if organ != main:
                stated += [_evidence_row(case, claim, organ) for claim in found if claim]
            # Otherwise a person is about to judge the whole report, or has done so.
            if whole and whole.method != "review":
                to_review += [_review_row(case, item, organ) for item in finding.review_items]
    schema = {attribute.name: _TYPES.get(attribute.type, pl.String) for attribute in attributes}
    cases = pl.DataFrame({"case": sorted(claims_by_case), **values}, {"case": pl.String, **schema})
    evidence = _texts(("case", "attribute", "value", "quote", "method"), stated)
    review = _texts(REVIEW_COLUMNS, to_review).unique(
        ["case", "attribute"], keep="first", maintain_order=True
    )
    rejected = [claim for gathered in claims_by_case.values() for claim in gathered.rejected]
    tables = {"coverage": _coverage(names, cases.height, evidence, review, rejected)}
    if labels is not None:
        tables["accuracy"] = accuracy_table(_by_method(claims_by_case, labels, precedence), labels, names)
    accepted = (claim for gathered in claims_by_case.values() for claim in gathered.accepted)
    facts = ExtractionFacts(
        cases=cases.height,
        tumours=int(cases["tumour_present"].sum()),
        no_tumour=int((~cases["tumour_present"]).sum()),
        sheet=f"{sheet}.csv",
        reasons=dict(sorted(Counter(review["reason"]).items())),
        rejections=dict(sorted(Counter(claim.doubt for claim in rejected).items())),
        model_accepted=sum(claim.method == "model" and claim.value is not None for claim in accepted),
        unanswered=sum(gathered.unanswered for gathered in claims_by_case.values()),
        labelled_cases=len(labels or ()),
        reports=sum(gathered.reports for gathered in claims_by_case.values()),
    )
    of_cases = evidence.filter(pl.col("attribute").is_in(names))
    sources = of_cases.group_by("attribute", "method").len("cases").sort("attribute", "method")
    return Part(
        "extraction",
        settings,
        facts,
        tables=tables,
        plotted={"sources": sources, "values": _distribution(cases, attributes)},
        exports={
            "cases": cases,
            "tumours": pl.DataFrame(tumours, _TUMOUR_COLUMNS, orient="row"),
            "evidence": evidence,
            sheet: review,
        },
    )


def _texts(columns: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    cells = list(zip(*rows, strict=True))
    return pl.DataFrame(cells, dict.fromkeys(columns, pl.String), orient="col")


def _review_items(gathered: CaseClaims, merged: MergedCase, names: Sequence[str]) -> list[ReviewItem]:
    """The first reason to check each attribute, unless a person has reviewed it already."""
    if not merged.review_items and not gathered.asked:
        return []
    methods: dict[str, set[str]] = {}
    for claim in gathered.accepted:
        if claim.value is not None or claim.method == "review":
            methods.setdefault(sheet_name(claim.attribute, claim.organ), set()).add(claim.method)
    # Where the rules gave up, it matters more why the model gave nothing.
    beyond = [item for item in merged.review_items if gathered.asked and item.reason in (FOREIGN, TABULAR)]
    items = [item for item in merged.review_items if item not in beyond]
    for claim in gathered.rejected:
        kept = None if claim.organ else merged.values.get(claim.attribute)
        if not claim.organ or claim.value is not False:  # an organ that is not cleared is merely unknown
            items.append(ReviewItem(sheet_name(claim.attribute, claim.organ), claim.doubt, kept, claim))
    if gathered.unanswered:
        items.append(ReviewItem("tumour_present", UNANSWERED, merged.values.get("tumour_present")))
    elif gathered.asked:
        for name, claim in merged.values.items():
            if methods[name] == {"rules"}:
                items.append(ReviewItem(name, "only the rules found this", claim))
    items += [item._replace(reason="the model left this empty") for item in beyond]
    first = {item.attribute: item for item in reversed(items)}
    ordered = dict.fromkeys([*names, *sorted(first)])
    return [first[name] for name in ordered if name in first and "review" not in methods.get(name, ())]


def _evidence_row(case: str, claim: Claim, organ: str = "") -> tuple[str | None, ...]:
    return case, sheet_name(claim.attribute, organ), value_text(claim.value), claim.quote, claim.method


def _review_row(case: str, item: ReviewItem, organ: str = "") -> tuple[str | None, ...]:
    (value, method, quote), other = (
        (value_text(claim.value), claim.method, claim.quote) if claim else (None, None, None)
        for claim in (item.kept, item.other)
    )
    return (case, sheet_name(item.attribute, organ), value, None, item.reason, method, quote, *other)


def _coverage(
    names: Sequence[str], cases: int, evidence: pl.DataFrame, review: pl.DataFrame, rejected: Sequence[Claim]
) -> pl.DataFrame:
    stated = Counter(evidence["attribute"])
    listed = Counter(split_sheet_name(name)[0] for name in review["attribute"])
    refused = Counter(claim.attribute for claim in rejected)
    rows = [(name, stated[name], cases - stated[name], listed[name], refused[name]) for name in names]
    return pl.DataFrame(rows, ["attribute", "stated", "not_stated", "to_review", "rejected"], orient="row")


def _distribution(cases: pl.DataFrame, attributes: Sequence[AttributeSpec]) -> pl.DataFrame:
    """Counts of the values that come from a fixed list: free text could carry words of a report."""
    rows = [
        (attribute.name, value_text(value), count)
        for attribute in attributes
        if attribute.type in ("choice", "boolean")
        for value, count in Counter(cases[attribute.name].drop_nulls().sort()).most_common()
    ]
    return pl.DataFrame(rows, {"attribute": pl.String, "value": pl.String, "cases": pl.Int64}, orient="row")


def _by_method(
    claims_by_case: Mapping[str, CaseClaims], labels: Values, precedence: Sequence[str]
) -> dict[str, Values]:
    """What the sources give for the labelled cases before any correction: together, and each reader alone."""
    variants = {"merged": [method for method in precedence if method != "review"]}
    if any(gathered.asked for gathered in claims_by_case.values()):
        variants |= {"rules": ["rules"], "model": ["model"]}

    def values(case: str, methods: Sequence[str]) -> dict[str, Value | None]:
        merged = merge_claims(claims_by_case[case].readings, methods)
        return {name: claim.value for name, claim in merged.values.items()}

    return {name: {case: values(case, methods) for case in labels} for name, methods in variants.items()}
