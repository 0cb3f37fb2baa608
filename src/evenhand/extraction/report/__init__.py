"""The section on attributes read from reports and headers. It shows counts, never a report's words."""

import polars as pl

from evenhand.core.words import counted, listed, percent_text
from evenhand.extraction.attributes import TUMOUR_DETAILS
from evenhand.extraction.facts import ExtractionPart
from evenhand.extraction.report.files import FILES
from evenhand.pages.blocks import Block, Callout, Chart, Details, Section, Table, Text
from evenhand.pages.citations import cited
from evenhand.pages.formats import capitalised
from evenhand.pages.theme import PALE, PALETTE

_SOURCES = {
    "review": "corrections",
    "column": "table or FHIR fields",
    "dicom": "DICOM headers",
    "sidecar": "sidecars",
    "rules": "rules",
    "model": "language model",
    "nifti": "NIfTI spacing",
}
_NAMES = {
    "tumour_present": "tumour present",
    "tumour_size_mm": "tumour size",
    "tumour_organ": "tumour organ",
    "tumour_location": "tumour location",
    "tumour_count": "tumour count",
    "phase": "contrast phase",
    "slice_thickness_mm": "slice thickness",
}


def build(part: ExtractionPart) -> Section:
    facts, coverage = part.facts, part.tables["coverage"]
    shown = _named(coverage).with_columns(share=pl.col("stated") / facts.cases)
    columns = {
        "attribute": "Attribute",
        "stated": "Cases with a value",
        "share": "Share",
        "to_review": "To review",
    }
    if part.settings.model:
        columns["rejected"] = "Model's values rejected"
    table = Table("coverage", "Values found", shown, columns, {"share": "percent"})
    blocks: list[Block] = [
        Text(
            "An attribute that is not stated stays empty; nothing is guessed. The words behind each value are "
            "in evidence.csv, and none of them on this page."
        ),
        _sources_chart(part),
        *_model(part),
        *_accuracy(part),
    ]
    numbers = [table]
    if (values := part.plotted["values"]).height:
        headings = {"attribute": "Attribute", "value": "Value", "cases": "Cases"}
        numbers.append(Table("values", "Cases by value", _named(values), headings))
    blocks.append(Details("The numbers", numbers))
    if advice := _checking(part):
        blocks.append(Details("Checking the values", advice))
    methods = _methods(part)
    title = "What do the reports and headers say?"
    return Section(
        title, _answers(part), blocks, methods, cited(methods), table, prepares_data=True, files=FILES
    )


def _named(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("attribute").replace(_NAMES))


def _tumours(cases: int, tumours: int, without: int) -> str:
    if cases in (tumours, without):
        every = f"all {cases:,} cases" if cases > 1 else "the one case"
        return f"The reports find {'a' if tumours else 'no'} tumour in {every}."
    if not tumours + without:
        return f"For none of the {counted(cases, 'case')} does a report settle whether there is a tumour."
    found = [f"a tumour in {tumours:,}"] * bool(tumours) + [f"no tumour in {without:,}"] * bool(without)
    rest = cases - tumours - without
    silent = f"; for the other {rest:,} they leave it open or do not say" if rest else ""
    return f"Of {counted(cases, 'case')}, the reports find {listed(found)}{silent}."


def _answers(part: ExtractionPart) -> list[str]:
    facts = part.facts
    answers = [_tumours(facts.cases, facts.tumours, facts.no_tumour)] if facts.reports else []
    # Only a case with a tumour can have its details.
    is_detail = pl.col("attribute").is_in(TUMOUR_DETAILS)
    possible = pl.when(is_detail).then(max(facts.tumours, 1)).otherwise(facts.cases)
    usable = part.tables["coverage"].filter(
        2 * pl.col("stated") >= possible, pl.col("attribute") != "tumour_present"
    )
    known = [
        f"{listed(names, most=8)} {'is' if len(names) == 1 else 'are'} known for at least half of the "
        f"{counted(count, noun)}"
        for rows, count, noun in (
            (~is_detail, facts.cases, "case"),
            (is_detail, facts.tumours, "tumour"),
        )
        if (names := [name.removeprefix("tumour ") for name in _named(usable.filter(rows))["attribute"]])
    ]
    sentence = "; ".join(known) or "no attribute of patient or scan is known for even half of the cases"
    answers.append(f"{capitalised(sentence)}.")
    if to_review := sum(facts.reasons.values()):
        answers.append(
            f"{counted(to_review, 'value is', 'values are')} listed in {facts.sheet} for a person to check."
        )
    if "accuracy" in part.tables:
        sums = (
            part.tables["accuracy"].group_by("method").agg(pl.col("correct", "extracted", "labelled").sum())
        )
        counts = {method: figures for method, *figures in sums.rows()}
        right, given, wanted = counts.get("merged", (0, 0, 0))
        answers.append(
            f"In {counted(facts.labelled_cases, 'labelled case')}, {right:,} of the {given:,} "
            f"extracted values were right, out of {wanted:,} to be found."
        )
        if "model" in counts:
            model, rules = (f"{counts[name][0]:,} of {counts[name][1]:,}" for name in ("model", "rules"))
            answers.append(f"Of the model's own values {model} were right, and of the rules' {rules}.")
    return answers


def _sources_chart(part: ExtractionPart) -> Chart:
    order = {name: at for at, name in enumerate(part.settings.attributes)}
    unknown = part.tables["coverage"].select("attribute", method=pl.lit("not stated"), cases="not_stated")
    data = pl.concat([part.plotted["sources"], unknown], how="vertical_relaxed")
    used = [method for method in part.settings.precedence if method in data["method"]]
    names = [*(_SOURCES[method] for method in used), "not stated"]
    data = data.with_columns(
        row=pl.col("attribute").replace_strict(order), source=pl.col("method").replace(_SOURCES)
    ).with_columns(layer=pl.col("source").replace_strict({name: at for at, name in enumerate(names)}))
    spec = {
        "width": "container",
        "height": {"step": 22},
        "mark": "bar",
        "encoding": {
            "y": {
                "field": "attribute",
                "type": "nominal",
                "title": None,
                "sort": {"field": "row", "op": "min"},
            },
            "x": {
                "field": "cases",
                "type": "quantitative",
                "title": "Cases",
                "scale": {"nice": False},
                "axis": {"tickMinStep": 1, "format": ",d"},
            },
            "color": {
                "field": "source",
                "title": None,
                "scale": {"domain": names, "range": [*PALETTE[: len(used)], PALE]},
                "legend": {"columns": 2},
            },
            "order": {"field": "layer"},
            "tooltip": [{"field": "attribute"}, {"field": "source"}, {"field": "cases"}],
        },
    }
    return Chart(
        "extraction_sources",
        "Where each attribute came from",
        spec,
        _named(data.drop("method")),
        "The longer the pale part, the less a subgroup analysis by that attribute can say. Only cases "
        "with a tumour can have its details.",
        "A bar for each attribute, split by the source of its values.",
    )


def _model(part: ExtractionPart) -> list[Block]:
    if not part.settings.model:
        return []
    facts = part.facts
    rejected = sum(facts.rejections.values())
    lines = [f"{count:,}: {reason}." for reason, count in facts.rejections.items()]
    if facts.unanswered:
        lines.append(f"For {counted(facts.unanswered, 'case')} it gave no usable reply.")
    title = (
        f"Of the model's {counted(rejected + facts.model_accepted, 'value')}, {rejected:,} "
        f"{'was' if rejected == 1 else 'were'} rejected"
    )
    return [
        Callout(
            title, lines, "warning" if facts.unanswered or 10 * rejected > facts.model_accepted else "note"
        )
    ]


def _checking(part: ExtractionPart) -> list[Block]:
    facts = part.facts
    blocks: list[Block] = []
    if facts.reports and "accuracy" not in part.tables:
        blocks.append(
            Text(
                "Reports differ between hospitals. To learn how well yours are read, label a sample and "
                "give it with --labels."
            )
        )
    if facts.reasons:
        rows = sorted(facts.reasons.items(), key=lambda row: -row[1])
        reasons = pl.DataFrame(rows, ["reason", "values"], orient="row")
        reading = f'Fill in the column "corrected" of {facts.sheet}, and run again with --review.'
        headings = {"reason": "Reason", "values": "Values"}
        blocks.append(Table("review_reasons", "Why values need a look", reasons, headings, reading=reading))
    return blocks


def _percent_number(share: float) -> str:
    return percent_text(share, 1).removesuffix("%").removesuffix(".0")


def _accuracy(part: ExtractionPart) -> list[Block]:
    if "accuracy" not in part.tables:
        return []

    def interval(measure: str) -> pl.Expr:
        value, low, high = (
            pl.col(measure + end).map_elements(_percent_number, pl.String) for end in ("", "_low", "_high")
        )
        return pl.format("{}% ({} to {})", value, low, high).fill_null("–").alias(measure)

    data = _named(part.tables["accuracy"]).select(
        "method", "attribute", "extracted", "labelled", interval("precision"), interval("recall")
    )
    headings = {
        name: name.capitalize() for name in ("attribute", "extracted", "precision", "labelled", "recall")
    }
    reading = (
        "Precision is the share of extracted values that are right, recall the share of labelled "
        "values that were found; with 95% intervals, before any correction."
    )
    choices = ("method",) if data["method"].n_unique() > 1 else ()
    return [Table("accuracy", "Agreement with the labels", data, headings, reading=reading, choices=choices)]


def _methods(part: ExtractionPart) -> list[str]:
    facts, model = part.facts, part.settings.model
    methods = []
    if facts.reports:
        methods.append(
            f"Case attributes were read from {counted(facts.reports, 'report')} by rules for sections, negation, "
            "uncertainty and history. Tumour size was the longest current diameter of the largest primary tumour."
        )
    if model:
        methods.append(
            f"The language model {model} read each report under a JSON Schema. A value was kept only if its "
            "quotation stood in the report, any number agreed with the quotation, and the rules or a second, narrow "
            "question to the model did not contradict it."
        )
    used = [
        _SOURCES[method] for method in part.settings.precedence if method in part.plotted["sources"]["method"]
    ]
    if len(used) > 1:
        methods.append(f"Where sources differed, the order of precedence was {listed(used, last='then')}.")
    elif used and not facts.reports:
        methods.append(f"Case attributes were read from {used[0]}.")
    if "accuracy" in part.tables:
        methods.append(
            f"Precision and recall were measured on {counted(facts.labelled_cases, 'labelled case')}, "
            f"with 95% intervals (Wilson 1927)."
        )
    return methods
