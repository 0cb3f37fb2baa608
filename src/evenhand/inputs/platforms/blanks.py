"""Tools leave a score blank both where a team was wholly right and where it was wholly wrong.

Left as missing, the first would put a team that rightly drew nothing behind one that drew a false structure.
The second would vanish from a mean, or under `--missing drop`.
"""

import math

import polars as pl

from evenhand.core.metric import Metric
from evenhand.core.words import counted
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.platforms.tool_scores import ToolScores

_STRUCTURE = ("task", "team", "case", "region")
_CELL = ("task", "case", "region", "metric")


def with_presence(file: ToolScores) -> pl.DataFrame:
    """Add whether the reference and the prediction hold each region: null where the file does not say."""
    metric, value = pl.col("metric"), pl.col("value")

    def present(counts: tuple[str, ...]) -> pl.Expr:
        found = value.filter(metric.str.to_lowercase().is_in([name.lower() for name in counts]))
        return pl.when(found.count() == len(counts)).then(found.sum() > 0).over("case", "region")

    unknown = pl.lit(file.settled or None, pl.Boolean)  # with both present, no blank is filled
    return file.scores.with_columns(
        in_reference=present(file.sizes.reference) if file.sizes else unknown,
        in_prediction=present(file.sizes.prediction) if file.sizes else unknown,
        by_reference=metric.is_in(list(file.by_reference)),
        blank_means_empty=pl.lit(file.blank_means_empty),
    )


def settle_blanks(scores: pl.DataFrame, book: MetricBook, notes: list[str]) -> pl.DataFrame:
    """`scores` holds every team's rows from `with_presence`, with the task and team of each."""
    value = pl.col("value")
    if not scores["value"].null_count():
        return scores
    scores = scores.join(_traits(scores["metric"].unique(), book), on="metric", maintain_order="left")
    overlap = value.filter("is_overlap")
    failed = (overlap.max() == 0).fill_null(False) | value.filter("is_distance").is_infinite().any()
    # An overlap that is blank for every team shows an empty reference; a team's other scores then show
    # whether it drew something there.
    empty = (
        pl.col("blank_means_empty")
        & (overlap.len() > overlap.count()).over(_STRUCTURE)
        & (overlap.max().fill_null(0) == 0).over("task", "case", "region")
        & (value.filter("needs_reference").count() == 0).over("task", "case", "region")
    )
    reference, prediction = pl.col("in_reference"), pl.col("in_prediction")
    scores = scores.with_columns(
        right=(~reference & ~prediction).fill_null(empty & (value.count() == 0).over(_STRUCTURE)),
        wrong=(reference != prediction).fill_null(failed.over(_STRUCTURE)),
        contested=(value.count() > 0).over(_CELL),
    )
    applies = ~pl.col("by_reference") & (reference.fill_null(False) | pl.col("is_distance"))
    scores = scores.with_columns(
        right=value.is_null() & pl.col("right") & pl.col("contested") & pl.col("best").is_not_null(),
        wrong=value.is_null()
        & pl.col("wrong")
        & (applies | pl.col("contested"))
        & pl.col("worst").is_not_null(),
    )
    for flag, remark in (
        ("right", "the best value, where a team rightly found no structure and another drew a false one"),
        ("wrong", "the worst value, where a team missed a structure or drew a false one"),
    ):
        if count := int(scores[flag].sum()):
            notes.append(f"Gave {counted(count, 'blank score')} {remark}.")
    scores = scores.with_columns(
        value=pl.when("right").then("best").when("wrong").then("worst").otherwise(value)
    )
    doubtful = value.is_null() & pl.col("is_overlap") & (value.max() == 0).over(_CELL)
    if count := scores.select(doubtful.sum()).item():
        notes.append(
            f"Counted {counted(count, 'blank overlap')} as missing where every other team has 0. If a blank "
            "means that the team rightly found no structure, use --missing drop."
        )
    return scores


def _traits(names: pl.Series, book: MetricBook) -> pl.DataFrame:
    rows = []
    for name in names:
        metric = book.find(name) or Metric(name, "higher")
        best, worst = metric.best_bound, metric.worst_bound
        unbounded = (best, worst) == (0, math.inf)
        rows.append(
            {
                "metric": name,
                "best": float(best) if math.isfinite(best) else None,
                "worst": float(worst) if math.isfinite(worst) or unbounded else None,
                "is_distance": metric.family == "distance",
                "is_overlap": metric.family in ("overlap", "surface overlap"),
                # MONAI leaves these blank for an empty reference whatever was predicted.
                "needs_reference": metric.family == "overlap",
            }
        )
    return pl.DataFrame(rows, schema_overrides={"best": pl.Float64, "worst": pl.Float64})
