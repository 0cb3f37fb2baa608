"""The words for a row's team, label, group and figures."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from evenhand.core.words import number_text, percent_text, shortened
from evenhand.validating.facts import ALL_CASES, GOAL, METRIC_LABELS, NON_INFERIOR

Row = Mapping[str, Any]
LABELS = METRIC_LABELS | {"c_index": "C-index", "froc_score": "FROC score"}
_NO_PERCENTAGES = ("auc", "f1", "brier", "c_index", "froc_score")
_MOST_ROWS = 6000


def value_text(metric: str, value: float) -> str:
    return number_text(value) if metric in _NO_PERCENTAGES else percent_text(value, 1)


def interval_text(row: Row, metric: str | None = None) -> str:
    """Such as "91.2% (88.0% to 93.6%)" or, for a difference, "-1.2 points (-3.0 to 0.6)"."""
    if row["estimate"] is None:
        return "–"
    value, low, high = (
        None if row[name] is None else value_text(metric or row["metric"], row[name])
        for name in ("estimate", "low", "high")
    )
    text = f"{value} ({low} to {high})" if low and high else str(value)
    return text if row.get("question", GOAL) == GOAL else text.replace("%", " points", 1).replace("%", "")


def claimed_figure(row: Row) -> str:
    return interval_text(row) if row["question"] == GOAL else f"a difference of {interval_text(row)}"


def subject(row: Row) -> str:
    """The team, with the label or class where there are several."""
    label = " ".join(filter(None, [row["task"], row["region"]]))
    return f"{row['team']}, {label}" if label else str(row["team"])


def group_text(row: Row) -> str:
    return shortened(f"{row['attribute']} {row['group']}") if row["attribute"] else ALL_CASES


def claim_text(row: Row) -> str:
    """Such as "sensitivity above 90.0%"."""
    label, bound = LABELS[row["metric"]], value_text(row["metric"], abs(row["bound"]))
    if row["question"] == GOAL:
        return f"{label} {'under' if row['metric'] == 'brier' else 'above'} {bound}"
    if row["question"] == NON_INFERIOR:
        return f"{label} non-inferior to {row['reference_team']} by {bound.replace('%', ' points')}"
    return f"{label} higher than that of {row['reference_team']}"


def choices(table: pl.DataFrame, *names: str) -> list[str]:
    """The reader's choices, without a task or region where there is none."""
    return [name for name in ("task", "region") if name in table.columns and (table[name] != "").any()] + [
        *names
    ]


def labelled(table: pl.DataFrame) -> pl.DataFrame:
    named = pl.col("attribute") + ": " + pl.col("group")
    return table.with_columns(label=pl.when(pl.col("attribute") != "").then(named).otherwise("group"))


def fitting(table: pl.DataFrame, most: int = _MOST_ROWS) -> pl.DataFrame:
    """As many whole teams and labels as a page can hold."""
    start = pl.int_range(pl.len()).min().over("task", "region", "team")
    return table.sort(start, maintain_order=True).filter(start < most)


def cut_note(shown: pl.DataFrame, table: pl.DataFrame, name: str) -> str:
    return f" Some teams or labels are only in {name}.csv." * (shown.height < table.height)
