"""Per-case predictions and the truth to `Predictions`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from evenhand.arrays import Floats
from evenhand.errors import InputError, check_choice, suggest
from evenhand.readers.columns import SYNONYMS
from evenhand.readers.prediction_tables import (
    CLASS_PREFIX,
    PREDICTION_NAMES,
    class_columns,
    class_key,
    prediction_frames,
    prediction_roles,
    truth_frame,
)
from evenhand.readers.scores import ScoresLike
from evenhand.readers.sources import condensed, labelled_grids
from evenhand.readers.tabular import TableLike, peek, read_grid
from evenhand.tables.ids import bare_ids, loose_ids
from evenhand.tables.predictions import Kind, Predictions, PredictionTask
from evenhand.words import counted, quoted

MAX_CLASSES = 1000
_MOST_GRADES = 20  # whole numbers with more values than this are a measurement
_NEGATIVE = frozenset(
    {"0", "false", "no", "n", "negative", "neg", "absent", "benign", "normal", "healthy", "control"}
)
_POSITIVE = frozenset({"1", "true", "yes", "y", "positive", "pos", "present", "malignant", "abnormal"})


def holds_predictions(sources: ScoresLike) -> bool:
    """Whether the first table has a column of predictions or probabilities, or the truth, and no metric column."""
    grid = peek(sources[0] if isinstance(sources, list | tuple) and sources else sources, PREDICTION_NAMES)
    if grid is None or grid.find(SYNONYMS["metric"]):
        return False
    roles = prediction_roles(grid, {})
    plain_truth = "truth" in roles and not grid.find(["label", "class", "reference", "target"])
    named = "prediction" in roles or "probability" in roles or bool(class_columns(grid))
    return (named or plain_truth) and not grid.find(["dice", "dsc"])


def read_predictions(
    sources: ScoresLike,
    truth: "TableLike | None" = None,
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
    frames = []
    for grid, path, alone in grids:
        team = (
            None
            if alone or not path
            else path[0]
            if len({p[-1] for _, p, _ in grids}) == 1
            else "/".join(path)
        )
        frames += prediction_frames(grid, team, chosen, truth_column, labels, notes)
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
    for (name,), own in sorted(known.partition_by("task", as_dict=True).items()):
        if (answers := given.filter(pl.col("task") == name)).height:
            tasks.append(_task(name, own.sort("case"), answers, threshold, positive, kind, notes))
    return Predictions(tuple(tasks), condensed(notes))


def _place(row: Mapping[str, Any]) -> str:
    return f"{row['source']}, row {row['row']}"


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
            f'{_place(second)}: the truth of case "{second["case"]}" differs from that in {_place(first)}.\n'
            "Give each case one truth. If this column holds predictions, name the truth's file with --truth."
        )
    if lacking := frame.select("task", "case").n_unique() - known.height:
        notes.append(f"Left out {counted(lacking, 'case')} with no truth.")
    return known


def _matched(given: pl.DataFrame, known: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Spell case ids as the truth does, and refuse those that match nothing or come twice."""
    ids = known["case"].unique()
    strangers = given["case"].unique()
    strangers = strangers.filter(~strangers.is_in(ids.implode())).sort()
    if len(strangers):
        bare = bare_ids(ids)
        spelling = dict(zip(bare.filter(bare.is_unique()), ids.filter(bare.is_unique()), strict=True))
        found = {
            own: spelling[key]
            for own, key in zip(strangers, bare_ids(strangers), strict=True)
            if key in spelling
        }
        given = given.with_columns(pl.col("case").replace(found))
    extra = given.join(known, on=["task", "case"], how="anti", maintain_order="left")
    if extra.height:
        matched = given.join(known, on=["task", "case"], how="semi")
        near = loose_ids(extra["case"]).is_in(loose_ids(ids).implode()) & ~extra["case"].is_in(ids.implode())
        apart = near | ~extra["team"].is_in(matched["team"].unique().implode())
        if apart.any():
            row = extra.filter(apart).row(0, named=True)
            raise InputError(
                f'{_place(row)}: case "{row["case"]}" is not in the truth, which has {quoted(ids.sort().head(3))}.\n'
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
            f'{_place(second)}: team "{second["team"]}" has two predictions for case "{second["case"]}" '
            f'(also in {_place(first)}).\nRemove one, or add a "task" column.'
        )
    return given


def _task(
    name: str, known: pl.DataFrame, given: pl.DataFrame, threshold: float, positive: str | None, kind: Kind | None, notes: list[str]
) -> PredictionTask:  # fmt: skip
    teams, cases = given["team"].unique().sort(), known["case"]
    cell = tuple(
        given[role].cast(pl.Enum(names)).to_physical().to_numpy()
        for role, names in (("team", teams), ("case", cases))
    )
    given = given.select(column for column in given if column.null_count() < given.height)

    def spread(values: pl.Series) -> Floats:
        table = np.full((len(teams), len(cases)), np.nan)
        table[cell] = values.cast(pl.Float64).fill_null(np.nan).to_numpy()
        return table

    kind = kind or _kind(known, given)
    if kind != "classification":
        if known["number"].null_count() or (kind == "survival" and "event" not in known.columns):
            raise InputError(
                f'{known["source"][0]}: for {kind} the truth must be numbers (survival: "time" and "event").'
            )
        column = next((column for column in ("number", "probability") if column in given.columns), None)
        if column is None or (
            "answer" in given.columns and given[column].null_count() > given["answer"].null_count()
        ):
            raise InputError(f"{given['source'][0]}: for {kind} every prediction must be a number.")
        predicted = spread(given[column])
        predicted[np.isinf(predicted)] = np.nan
        event = known["event"].to_numpy() if kind == "survival" else None
        return PredictionTask(
            name, kind, tuple(teams), tuple(cases), known["number"].to_numpy(), predicted, event=event
        )

    by_class = {c.removeprefix(CLASS_PREFIX): c for c in given.columns if c.startswith(CLASS_PREFIX)}
    classes, index = _classes(known, given, set(by_class), positive)
    labels = (
        given["answer"].replace_strict(index, default=None, return_dtype=pl.Int64)
        if "answer" in given.columns
        else None
    )
    score = given["probability"] if "probability" in given.columns else None
    if labels is not None and labels.null_count() > given["answer"].null_count():
        if (
            len(classes) > 2
            or score is not None
            or "number" not in given.columns
            or given["number"].null_count() > given["answer"].null_count()
        ):
            row = given.filter(labels.is_null() & given["answer"].is_not_null()).row(0, named=True)
            raise InputError(
                f'{_place(row)}: "{row["answer"]}" is not a class of the truth. {suggest(row["answer"], classes)}'
            )
        labels, score = None, given["number"]
    certainty = None
    if by_class:
        certainty = np.full((len(teams), len(cases), len(classes)), np.nan)
        if sorted(index.get(label, -1) for label in by_class) != list(range(len(classes))):
            raise InputError(
                f"{given['source'][0]}: give one column of probabilities for each of {quoted(classes)}."
            )
        for label, column in by_class.items():
            certainty[:, :, index[label]] = spread(given[column])
        certainty[np.isnan(certainty).any(axis=2)] = np.nan
    elif score is not None and len(classes) == 2:
        certainty = np.stack([1 - spread(score), spread(score)], axis=2)
    if labels is not None:
        predicted = spread(labels)
    elif certainty is None:
        raise InputError(
            f"{given['source'][0]}: found no predictions for the {len(classes)} classes.\n"
            f'Add a "prediction" column, or one for each class, such as "prob_{classes[0]}".'
        )
    else:
        predicted = np.full((len(teams), len(cases)), np.nan)
    if certainty is not None:
        called = (
            certainty[:, :, 1] >= threshold if len(classes) == 2 else np.nan_to_num(certainty).argmax(axis=2)
        )
        predicted = np.where(np.isnan(predicted) & ~np.isnan(certainty[:, :, 0]), called, predicted)
        if labels is None and len(classes) == 2 and ((certainty < 0) | (certainty > 1)).any():
            notes.append(
                f"Some predictions are not probabilities from 0 to 1; check that the threshold, {threshold:g}, suits them."
            )
    truth = known["truth"].replace_strict(index, return_dtype=pl.Float64).to_numpy()
    return PredictionTask(name, kind, tuple(teams), tuple(cases), truth, predicted, classes, certainty)


def _kind(known: pl.DataFrame, given: pl.DataFrame) -> Kind:
    if "event" in known.columns:
        return "survival"
    numbers = known["number"]
    if numbers.null_count() or any(column.startswith(CLASS_PREFIX) for column in given.columns):
        return "classification"
    if (numbers % 1 != 0).any() or numbers.n_unique() > _MOST_GRADES:
        return "regression"
    if numbers.n_unique() <= 2 or "number" not in given.columns:
        return "classification"
    on_the_scale = (given["number"] % 1 == 0).all() and numbers.abs().max() <= _MOST_GRADES  # type: ignore[operator]
    return "classification" if on_the_scale else "regression"


def _classes(
    known: pl.DataFrame, given: pl.DataFrame, with_columns: set[str], positive: str | None
) -> tuple[tuple[str, ...], dict[str, int]]:
    """Return the classes in order, and the index of each spelling."""
    source, names = known["source"][0], set(known["truth"].unique())
    answers = set(given["answer"].drop_nulls().unique()) if "answer" in given.columns else set()
    if len(with_columns) > 2:
        names |= with_columns
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"{source}: the truth has more than the limit of {MAX_CLASSES:,} classes. Is it the right column?"
        )
    plain = names <= _NEGATIVE | _POSITIVE and (
        len(names) < 2 or bool(names & _NEGATIVE and names & _POSITIVE)
    )
    if positive is None and plain and not (len(names) > 2 and {"benign", "normal"} <= names):
        pair = (min(names & _NEGATIVE, default="0"), min(names & _POSITIVE, default="1"))
        return pair, dict.fromkeys(_NEGATIVE, 0) | dict.fromkeys(_POSITIVE, 1)
    if positive is not None:
        wanted = class_key(str(positive))
        if wanted not in names:
            raise InputError(
                f'{source}: no case has the truth "{positive}". {suggest(wanted, sorted(names))}'
            )
        rest = sorted(names - {wanted})
        return (rest[0] if len(rest) == 1 else f"not {wanted}", wanted), dict.fromkeys(rest, 0) | {wanted: 1}
    if len(names) <= 2:
        if len(names & _NEGATIVE) != 1 or len(names) < 2:
            raise InputError(
                f"{source}: which of {quoted(sorted(names), last='or')} is the positive class? Say so with --positive."
            )
        ordered = sorted(names, key=lambda name: name not in _NEGATIVE)
    elif all(name.lstrip("-").isdecimal() for name in names):
        # A grade that no case has can still be predicted.
        ordered = sorted(names | {a for a in answers if a.isdecimal() and int(a) <= _MOST_GRADES}, key=int)
    else:
        ordered = sorted(names)
    return tuple(ordered), {name: index for index, name in enumerate(ordered)}
