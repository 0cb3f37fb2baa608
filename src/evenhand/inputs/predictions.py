"""Per-case predictions and the truth to `Predictions`."""

from collections.abc import Mapping

import polars as pl

from evenhand.core.errors import InputError, check_choice
from evenhand.core.ids import bare_ids, loose_ids
from evenhand.core.options import option
from evenhand.core.predictions import Kind, Predictions
from evenhand.core.words import counted, quoted
from evenhand.files.columns import SYNONYMS
from evenhand.files.sources import condensed, labelled_grids
from evenhand.files.tabular import TableLike, peek, read_grid
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.prediction_tables import (
    PREDICTION_NAMES,
    class_columns,
    prediction_frames,
    prediction_roles,
    truth_frame,
)
from evenhand.inputs.prediction_tasks import MAX_CLASSES, prediction_task, row_place
from evenhand.inputs.scores import ScoresLike


def holds_predictions(sources: ScoresLike) -> bool:
    """Whether the first table has a column of predictions or probabilities, or the truth, and no metric column."""
    grid = peek(sources[0] if isinstance(sources, list | tuple) and sources else sources, PREDICTION_NAMES)
    if grid is None or grid.find(SYNONYMS["metric"]):
        return False
    roles = prediction_roles(grid, {})
    plain_truth = "truth" in roles and not grid.find(["label", "class", "reference", "target"])
    named = "prediction" in roles or "probability" in roles or bool(class_columns(grid))
    scored = any(map(MetricBook().split, set(grid.columns) - set(roles.values())))
    return (named and plain_truth) or ((named or plain_truth) and not scored)


def read_predictions(
    sources: ScoresLike,
    truth: TableLike | None = None,
    threshold: float = 0.5,
    positive: str | None = None,
    columns: Mapping[str, str] | None = None,
    kind: Kind | None = None,
) -> Predictions:
    """Read one table or one for each team. The truth is a column beside the predictions, or in `truth`."""
    if kind:
        check_choice("kind of task", kind, ("classification", "regression", "survival"))
    chosen, notes = dict(columns or {}), list[str]()
    expected = {*PREDICTION_NAMES, *chosen.values()}
    grids = list(labelled_grids(sources, expected, notes))
    truths = [
        truth_frame(grid, chosen, notes)
        for grid in ([read_grid(truth, expected)] if truth is not None else [g for g, _, _ in grids])
    ]
    known = _one_truth_each(pl.concat([frame for frame, _ in truths], how="diagonal"), notes)
    labels = set(known["truth"].unique().head(MAX_CLASSES + 1))
    truth_column = truths[0][1] if truth is not None else None
    two_classes = kind in (None, "classification") and (len(labels) == 2 or positive is not None)
    frames, one_file_name = [], len({path[-1:] for _, path, _ in grids}) == 1
    for grid, path, alone in grids:
        team = None if alone or not path else path[0] if one_file_name else "/".join(path)
        frames += prediction_frames(
            grid, team, chosen, truth_column, labels, notes, wants_shares=two_classes and threshold <= 1
        )
    given = pl.concat(frames, how="diagonal")
    if set(known["task"]) == {""}:
        known = known.drop("task").join(given.select("task").unique(), how="cross")
    given = _matched(given, known, notes)
    if "usage" in known.columns and known["usage"].n_unique() > 1:
        notes.append(
            f'Split the cases by "Usage" into {quoted(known["usage"].drop_nulls().unique().sort())}.'
        )
        part = (pl.col("task") + " " + pl.col("usage").fill_null("Other")).str.strip_chars().alias("task")
        # A team that left out one part has still entered it.
        entered = given.select("task", "team").unique().join(known.select("task", "case", "usage"), on="task")
        given = entered.join(given, on=["task", "team", "case"], how="left").with_columns(part)
        known = known.with_columns(part).filter(pl.col("usage").ne_missing("Ignored"))
    tasks = []
    for (name,), truths_of_task in sorted(known.partition_by("task", as_dict=True).items()):
        if (answers := given.filter(pl.col("task") == name)).height:
            tasks.append(
                prediction_task(name, truths_of_task.sort("case"), answers, threshold, positive, kind, notes)
            )
    return Predictions(tuple(tasks), condensed(notes))


def _one_truth_each(frame: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    known = frame.filter(pl.col("truth").is_not_null())
    if known.is_empty():
        raise InputError(f"{frame['source'][0]}: no case has a truth. Fill in that column.")
    known = known.unique(
        [c for c in ("task", "case", "truth", "event") if c in known.columns],
        keep="first",
        maintain_order=True,
    )
    repeats = known.filter(pl.struct("task", "case").is_duplicated()).sort(
        "task", "case", maintain_order=True
    )
    if repeats.height:
        first, second = repeats.head(2).iter_rows(named=True)
        raise InputError(
            f'{row_place(second)}: the truth of case "{second["case"]}" differs from that in {row_place(first)}.\n'
            f"Give each case one truth. If this column holds predictions, name the truth's file with {option('truth')}."
        )
    if lacking := frame.select("task", "case").n_unique() - known.height:
        notes.append(f"Left out {counted(lacking, 'case')} with no truth.")
    return known


def _matched(given: pl.DataFrame, known: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Spell case ids as the truth does, and refuse those that match nothing or come twice."""
    ids = known["case"].unique()
    unmatched = given["case"].unique()
    unmatched = unmatched.filter(~unmatched.is_in(ids.implode())).sort()
    if len(unmatched):
        bare = bare_ids(ids)
        spelling = dict(zip(bare.filter(bare.is_unique()), ids.filter(bare.is_unique()), strict=True))
        keys = zip(unmatched, bare_ids(unmatched), strict=True)
        found = {case: spelling[key] for case, key in keys if key in spelling}
        given = given.with_columns(pl.col("case").replace(found))
    extra = given.join(known, on=["task", "case"], how="anti", maintain_order="left")
    if extra.height:
        matched = given.join(known, on=["task", "case"], how="semi")
        near = loose_ids(extra["case"]).is_in(loose_ids(ids).implode()) & ~extra["case"].is_in(ids.implode())
        apart = near | ~extra["team"].is_in(matched["team"].unique().implode())
        if apart.any():
            row = extra.filter(apart).row(0, named=True)
            raise InputError(
                f'{row_place(row)}: case "{row["case"]}" is not in the truth, which has {quoted(ids.sort().head(3))}.\n'
                "Ids are text (007 is not 7). Use the same case ids and task names in both."
            )
        names = extra["case"].unique().sort()
        notes.append(
            f"Left out predictions for {counted(len(names), 'case')} with no truth ({quoted(names, most=3)})."
        )
        given = matched
    repeats = given.filter(pl.struct("task", "team", "case").is_duplicated()).sort(
        "task", "team", "case", "row"
    )
    if repeats.height:
        first, second = repeats.head(2).iter_rows(named=True)
        raise InputError(
            f'{row_place(second)}: team "{second["team"]}" has two predictions for case "{second["case"]}" '
            f'(also in {row_place(first)}).\nRemove one, or add a "task" column.'
        )
    return given
