"""The validation's tables."""

from collections.abc import Iterator

import polars as pl

from evenhand.pages.blocks import Block, Format, Heading, Table, Text
from evenhand.pages.formats import capitalised
from evenhand.validating.calibration import TOLERANCE
from evenhand.validating.facts import MET, MISCALIBRATED, ValidationPart
from evenhand.validating.report.wording import (
    LABELS,
    choices,
    claim_text,
    cut_note,
    fitting,
    interval_text,
    labelled,
)

_SUBJECT = ["task", "region", "team"]


def question_blocks(table: pl.DataFrame) -> Iterator[Block]:
    rows = labelled(fitting(table))
    rows = rows.with_columns(
        claim=pl.Series([capitalised(claim_text(row)) for row in rows.to_dicts()]),
        figure=_intervals(rows),
        open=pl.col("verdict") != MET,
    )
    columns = {
        "label": "Group",
        "n": "Cases",
        "figure": "Estimate or difference (95% CI)",
        "verdict": "Verdict",
    }
    reading = (
        "“Met” means that the whole interval is on the good side of the bound, and “not met” that it is all on the "
        f"other. “Not shown” is neither, and may need more cases. Among many groups, one may be “not met” by chance."
        f"{cut_note(rows, table, 'questions')}"
    )
    title = "Goals and non-inferiority"
    yield Table(
        "validation-questions", title, rows, columns, {}, reading, choices(rows, "team", "claim"), "open"
    )


def performance_blocks(table: pl.DataFrame) -> Iterator[Block]:
    overall, groups = table.filter(attribute=""), table.filter(pl.col("attribute") != "")
    figures = {"n": "Cases", "figure": "Estimate (95% CI)"}
    for name, title, whole in (
        ("overall", "Performance", overall),
        ("groups", "Performance by group", groups),
    ):
        if (rows := labelled(fitting(whole))).is_empty():
            continue
        metrics = {metric: capitalised(label) for metric, label in LABELS.items()}
        rows = rows.with_columns(pl.col("metric").replace(metrics), figure=_intervals(rows))
        if whole is groups:
            columns, picked = {"label": "Group"}, choices(rows, "team", "metric")
        elif rows.n_unique(_SUBJECT) == 1:
            columns, picked = {"metric": "Metric"}, []
        else:
            columns, picked = {column: column.capitalize() for column in choices(rows, "team")}, ["metric"]
        reading = cut_note(rows, whole, "performance").strip()
        yield Table(f"validation-{name}", title, rows, columns | figures, {}, reading, picked)


def threshold_blocks(table: pl.DataFrame) -> Iterator[Block]:
    columns = dict.fromkeys(choices(table), "Task") | {"team": "Team", "threshold": "Positive from"}
    if table["low"].count():
        columns |= {"low": "In resamples, from", "high": "To"}
    yield Table("validation-thresholds", "Thresholds", table, columns)


def confusion_blocks(table: pl.DataFrame) -> Iterator[Block]:
    if table["predicted"].n_unique() > 21:
        yield Text("confusion.csv holds the confusion matrix, which is too wide for this page.")
        return
    names = {name: f"class_{at}" for at, name in enumerate(table["predicted"].unique(maintain_order=True))}
    wide = table.with_columns(pl.col("predicted").replace(names)).pivot("predicted", values="cases")
    columns = {"truth": "Truth"} | {column: f"Predicted: {name}" for name, column in names.items()}
    yield Table("validation-confusion", "Confusion matrix", wide, columns, choices=choices(wide, "team"))


def calibration_blocks(table: pl.DataFrame) -> Iterator[Block]:
    rows = labelled(fitting(table))
    rows = rows.with_columns(
        *(
            _intervals(rows.select(estimate=name, low=f"{name}_low", high=f"{name}_high"), "auc").alias(name)
            for name in ("intercept", "slope")
        ),
        verdict=pl.concat_str("verdict", "fault", separator=": ", ignore_nulls=True),
        faulty=pl.col("verdict") == MISCALIBRATED,
    )
    columns = {
        "label": "Group",
        "intercept": "Intercept (95% CI)",
        "slope": "Slope (95% CI)",
        "verdict": "Verdict",
    }
    reading = (
        "An intercept under 0 means that the risks are too high, and a slope under 1 that they are too extreme. "
        f"“Calibrated” rules out that the slope or the odds are off by a factor of {TOLERANCE:g}."
        + cut_note(rows, table, "calibration")
    )
    yield Table(
        "validation-calibration", "Calibration", rows, columns, {}, reading, choices(rows, "team"), "faulty"
    )


def cohort_blocks(part: ValidationPart) -> Iterator[Block]:
    cohort, exclusions = labelled(part.tables["cohort"]), part.tables["exclusions"]
    columns = {
        "label": "Group", "cases": "Cases", "share": "Of all", "clusters": "Clusters",
        "positives": "Positive, or with an event", "prevalence": "Prevalence",
    }  # fmt: skip
    shares: dict[str, Format] = {"share": "percent", "prevalence": "percent"}
    shown = {name: heading for name, heading in columns.items() if cohort[name].count()}
    least = part.settings.hide_below
    blank = f"A blank stands for, or covers, a count under {least}." * bool(least)
    yield Heading("The cases")
    yield Table("validation-cohort", "The cohort", cohort, shown, shares, blank, choices(cohort))
    if exclusions.is_empty():
        yield Text("No case was left out, and no prediction is missing.")
        return
    named = [name for name in ("task", "team", "reason", "handling") if (exclusions[name] != "").any()]
    columns = {name: name.capitalize() for name in (*named, "cases")}
    yield Table("validation-exclusions", "Cases left out or unanswered", exclusions, columns, {}, blank)


def _intervals(rows: pl.DataFrame, metric: str | None = None) -> pl.Series:
    return pl.Series([interval_text(row, metric) for row in rows.to_dicts()], dtype=pl.String)
