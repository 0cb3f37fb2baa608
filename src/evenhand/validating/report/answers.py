"""The validation in sentences."""

from collections.abc import Iterator, Sequence

import polars as pl

from evenhand.core.predictions import MEAN_OF_LABELS
from evenhand.core.words import counted, listed
from evenhand.validating.facts import (
    AT_PREVALENCE,
    CALIBRATED,
    MET,
    MISCALIBRATED,
    NOT_MET,
    ValidationPart,
)
from evenhand.validating.report.wording import (
    LABELS,
    Row,
    claim_text,
    claimed_figure,
    group_text,
    interval_text,
    subject,
)

_MOST = 4
_SUBJECT = ("task", "region", "team")
_GATES = {
    "not-shown": "every claim to be met, overall and in each group",
    "not-shown-overall": "every claim to be met overall",
    "not-met": "no claim to be shown false, overall or in any group",
}
_HEADLINE = ("auc", "sensitivity", "specificity", "c_index", "froc_score")


def answers(part: ValidationPart) -> list[str]:
    overall = part.tables["performance"].filter(attribute="")
    return [*_questions(part), *_thresholds(part), *_figures(part, overall), *_calibration(part)]


def _questions(part: ValidationPart) -> Iterator[str]:
    if (table := part.tables.get("questions")) is None:
        return
    if part.facts.passed is not None:
        yield (
            f"The gate is {'passed' if part.facts.passed else 'failed'}. "
            f"It needs {_GATES[str(part.settings.fail_on)]}."
        )
    asked = table.partition_by(*_SUBJECT, "question", "metric")
    asked.sort(key=lambda rows: bool((rows["verdict"] == MET).all()))
    for rows in asked[: 2 * _MOST]:
        first, *groups = rows.to_dicts()
        figure = "" if first["estimate"] is None else f", with {claimed_figure(first)}"
        text = f"{subject(first)}: {claim_text(first)} is {first['verdict']} overall{figure}."
        if groups and all(row["verdict"] == MET for row in groups):
            text += f" It is met in each of the {len(groups):,} groups."
        if failed := [group_text(row) for row in groups if row["verdict"] == NOT_MET]:
            text += f" It is not met for {listed(failed, most=_MOST)}."
        if unsure := [group_text(row) for row in groups if row["verdict"] not in (MET, NOT_MET)]:
            text += f" It is not shown either way for {listed(unsure, most=_MOST)}."
        yield text
    if len(asked) > 2 * _MOST:
        yield f"questions.csv holds {counted(len(asked) - 2 * _MOST, 'more answer')}."


def _thresholds(part: ValidationPart) -> Iterator[str]:
    table = part.tables.get("thresholds")
    if table is not None and (part.facts.rule or table["threshold"].n_unique() > 1):
        each = (
            f"{row['threshold']:.4g} for {row['team']}" + f" in {row['task']}" * bool(row["task"])
            for row in table.to_dicts()
        )
        cases = "the tuning set" if part.facts.tuned else "these same cases"
        how = f", chosen on {cases} for {part.facts.rule}" * bool(part.facts.rule)
        about = "about " * bool(part.facts.rule and part.settings.hide_below)
        yield f"Scores count as positive from {about}{listed(each, most=_MOST)}{how}."


def _figures(part: ValidationPart, overall: pl.DataFrame) -> Iterator[str]:
    means = overall.filter((pl.col("task") == MEAN_OF_LABELS) | (pl.col("region") == MEAN_OF_LABELS))
    subjects = (means if means.height else overall).partition_by(_SUBJECT)
    for rows in subjects if len(subjects) <= _MOST else ():
        found, first = rows.to_dicts(), rows.row(0, named=True)
        usual = [
            f"{LABELS[row['metric']]} {interval_text(row)}" for row in found if row["metric"] in _HEADLINE
        ]
        predictive = "" if means.height else _at_prevalence(part, found)
        yield f"{subject(first)}: {listed(usual)}.{predictive}"
    if means.height:  # a prevalence belongs to one label
        labels = overall.filter(pl.col("task") != MEAN_OF_LABELS, pl.col("region") != MEAN_OF_LABELS)
        labels = labels.filter(pl.col("metric").str.ends_with(AT_PREVALENCE))
        for rows in labels.partition_by(_SUBJECT)[:_MOST]:
            yield f"{subject(rows.row(0, named=True))}:{_at_prevalence(part, rows.to_dicts())}"
    if len(subjects) > _MOST:
        yield f"performance.csv holds the figures of {counted(overall['team'].n_unique(), 'team')}, with intervals."


def _at_prevalence(part: ValidationPart, rows: Sequence[Row]) -> str:
    """Either value may be hidden or undefined, so each is named."""
    found = [
        f"{LABELS[row['metric'].removesuffix(AT_PREVALENCE)]} is {interval_text(row)}"
        for row in rows
        if row["metric"].endswith(AT_PREVALENCE) and row["estimate"] is not None
    ]
    prevalence = part.settings.prevalence_of(rows[0]["region"] or rows[0]["task"])
    return f" At a prevalence of {100 * prevalence:g}%, {listed(found)}." if found and prevalence else ""


def _calibration(part: ValidationPart) -> Iterator[str]:
    if (table := part.tables.get("calibration")) is None:
        return
    surely_off = pl.max_horizontal(
        1 - pl.col("slope_high"),
        1 - 1 / pl.col("slope_low").clip(1),
        "intercept_low",
        -pl.col("intercept_high"),
    )
    faulty = table.filter(verdict=MISCALIBRATED).sort(-surely_off, maintain_order=True)
    # All cases lead, and otherwise the group that is most surely off.
    faulty = faulty.sort(pl.col("attribute") != "", maintain_order=True)
    worst = faulty.unique(_SUBJECT, keep="first", maintain_order=True).head(_MOST - 1)
    for row in worst.to_dicts():
        same = faulty.filter(**{name: row[name] for name in _SUBJECT})
        others = [
            group_text(other) + _fault(other) * (not row["attribute"] and at == 0)
            for at, other in enumerate(same.to_dicts()[1:])
        ]
        yield (
            f"{subject(row)}: miscalibrated for {group_text(row)} ({row['fault']}), with {_fit(row)}."
            + f" It is also miscalibrated for {listed(others, most=_MOST)}." * bool(others)
        )
    if more := faulty.n_unique(_SUBJECT) - worst.height:
        yield f"calibration.csv holds {more:,} more with miscalibrated risks."
    if faulty.is_empty():
        overall = table.filter(attribute="").drop_nulls("slope")
        fit = f": {_fit(overall.row(0, named=True))}" if overall.height == 1 else ""
        unsure = table.filter(pl.col("verdict") != CALIBRATED)
        if unsure.is_empty():
            yield f"The risks are calibrated{fit}."
        elif "" not in unsure["attribute"]:
            groups = counted(unsure.n_unique(["attribute", "group"]), "group")
            yield f"The risks are calibrated overall{fit}. In {groups} there are too few cases to tell."
        else:
            yield f"No miscalibration was shown, nor ruled out everywhere{fit}."


def _fault(row: Row) -> str:
    name = "slope" if "confident" in row["fault"] else "intercept"
    return f" ({name} {row[name]:.2f})"


def _fit(row: Row) -> str:
    return listed(
        f"{name} {row[name]:.2f} ({row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f})"
        for name in ("slope", "intercept")
        if row[name] is not None
    )
