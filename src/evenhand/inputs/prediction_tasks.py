"""Matched rows of truth and predictions to one task: its kind, its classes, and what each team said."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.predictions import Kind, PredictionTask
from evenhand.core.reading import Answer, ambiguous, record_reading
from evenhand.core.words import counted, quoted
from evenhand.inputs.choices import YOU_SAID, flag
from evenhand.inputs.labels import (
    MAX_CLASSES,
    MOST_GRADES,
    NEGATIVE,
    PLAIN_CLASSES,
    POSITIVE,
    are_plain,
    class_key,
)
from evenhand.inputs.odd_labels import check_for_failure_code, check_for_odd_labels
from evenhand.inputs.operating_points import OperatingPoints
from evenhand.inputs.prediction_tables import CLASS_PREFIX
from evenhand.inputs.truth import TruthChoices


def row_place(row: Mapping[str, Any]) -> str:
    return f"{row['source']}, row {row['row']}"


def prediction_task(
    name: str,
    known: pl.DataFrame,
    given: pl.DataFrame,
    points: OperatingPoints,
    wanted: TruthChoices,
    notes: list[str],
    *,
    strict_top: bool,
    is_label: bool,
) -> PredictionTask:
    # Teams format their answers differently, so each is read on its own, with a row for every case.
    by_team = {
        str(team): _used_columns(
            known.select("case").join(rows, on="case", how="left", maintain_order="left")
        )
        for (team,), rows in sorted(given.partition_by("team", as_dict=True).items())
    }
    given = _used_columns(given)
    source, teams, cases = str(known["source"].min()), tuple(by_team), tuple(known["case"])
    if not _class_columns(given):
        check_for_odd_labels(known, given, wanted)
    kind, why = (cast(Kind, wanted.task), YOU_SAID) if wanted.task else _kind(known, given, wanted)
    of_task = f' of "{name}"' if name else ""
    other = "regression" if kind == "classification" else "classification"
    fits = kind == "survival" or (
        not known["number"].null_count() and known["truth"].n_unique() <= MAX_CLASSES
    )
    decisive = not is_label  # or a line for each label would crowd out the threshold's
    record_reading(
        source, f"task{of_task}", kind, why, flag("task", other) if fits else "", decisive=decisive
    )
    if kind != "classification":
        if known["number"].null_count() or (kind == "survival" and "event" not in known.columns):
            raise InputError(
                f'{known["source"][0]}: for {kind} the truth must be numbers (survival: "time" and "event").'
            )
        predicted = np.array([_values(rows, kind) for rows in by_team.values()])
        if np.isnan(predicted).all():
            raise InputError(f"{given['source'][0]}: every prediction is missing. Check that column.")
        event = known["event"].to_numpy() if kind == "survival" else None
        return PredictionTask(name, kind, teams, cases, known["number"].to_numpy(), predicted, event=event)

    classes, index = _classes(known, given, set(_class_columns(given)), wanted.positive)
    if len(classes) == 2:
        why = "its name says so" if wanted.positive is None else YOU_SAID
        change = flag("positive", classes[0] if classes[0] in known["truth"] else "CLASS")
        record_reading(source, f"positive class{of_task}", classes[1], why, change, decisive=decisive)
    answers = {team: _answers(rows, classes, index) for team, rows in by_team.items()}
    labels, class_scores = (np.array(both) for both in zip(*answers.values(), strict=True))
    has_labels, has_scores = ~np.isnan(labels).all(axis=1), ~np.isnan(class_scores).all(axis=(1, 2))
    if not (has_labels | has_scores).any():
        raise InputError(
            f"{given['source'][0]}: found no predictions for the {len(classes)} classes.\n"
            f'Add a "prediction" column, or one for each class, such as "prob_{classes[0]}".'
        )
    threshold = points.default
    called = (
        class_scores[:, :, 1] >= threshold
        if len(classes) == 2
        else np.nan_to_num(class_scores).argmax(axis=2)
    )
    predicted = np.where(np.isnan(labels) & ~np.isnan(class_scores[:, :, 0]), called, labels)
    names = np.array(teams)
    is_tied = np.isnan(labels) & ((class_scores == class_scores.max(axis=2, keepdims=True)).sum(axis=2) > 1)
    if len(classes) > 2 and is_tied.any():
        predicted[is_tied & strict_top] = np.nan
        taken = f"The first of them in this order was taken: {quoted(classes)}."
        notes.append(
            f"In {counted(int(is_tied.sum()), 'prediction')}, classes tie for the highest score. "
            + ("Each counts as a missing answer." if strict_top else taken)
        )
    if len(classes) == 2 and (has_scores & ~has_labels).any() and points.is_shared:
        record_reading(
            given["source"].min(), "threshold", f"positive from {threshold:g}",
            "the default" if threshold == 0.5 else YOU_SAID, "--threshold NUMBER", decisive=True,
        )  # fmt: skip
    off_scale = ~has_labels & ((class_scores < 0) | (class_scores > 1)).any(axis=(1, 2))
    off_scale &= [not points.sets(team, name) for team in teams]
    if len(classes) == 2 and off_scale.any():
        if (has_scores & ~has_labels & ~off_scale).any() and points.is_shared:
            source = by_team[str(names[off_scale][0])]["source"].drop_nulls()[0]
            raise InputError(
                f"{source}: {quoted(names[off_scale])} gave numbers outside 0 to 1, "
                "and other teams probabilities, so no one threshold fits.\n"
                'Use one scale for all teams (write 85% or 0.85), add a "prediction" column of labels, or give '
                f"each its own, as in {option('threshold', {str(names[off_scale][0]): 50})}."
            )
        notes.append(
            f"The predictions are not probabilities; check that the threshold, {threshold:g}, suits them."
        )
    only_labels = has_labels & ~has_scores
    if only_labels.any() and has_scores.any():
        notes.append(
            f"{quoted(names[only_labels])} gave labels and no probabilities, so all are compared by their labels. "
            "Teams are ranked, and groups compared, by AUC or calibration only if every team gives probabilities."
        )
    truth = known["truth"].replace_strict(index, return_dtype=pl.Float64).to_numpy()
    task = PredictionTask(
        name, kind, teams, cases, truth, predicted, classes, None if only_labels.any() else class_scores
    )
    if len(classes) != 2 or not has_scores.any():
        return task
    return replace(
        task, positive_scores=class_scores[:, :, 1], thresholds=np.where(has_labels, np.nan, threshold)
    )


def _used_columns(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(column for column in rows if column.null_count() < rows.height)


def _class_columns(rows: pl.DataFrame) -> dict[str, str]:
    return {name.removeprefix(CLASS_PREFIX): name for name in rows.columns if name.startswith(CLASS_PREFIX)}


def _floats(rows: pl.DataFrame, column: str) -> Floats:
    if column not in rows.columns:
        return np.full(rows.height, np.nan)
    return rows[column].cast(pl.Float64).fill_null(np.nan).to_numpy(writable=True)


def _first_word(rows: pl.DataFrame) -> dict[str, Any]:
    words = rows.filter(pl.col("answer").is_not_null())
    return words.sort(pl.col("answer").cast(pl.Float64, strict=False).is_not_null(), maintain_order=True).row(
        0, named=True
    )


def _values(rows: pl.DataFrame, kind: Kind) -> Floats:
    if "answer" in rows.columns and "number" not in rows.columns:
        row = _first_word(rows)
        raise InputError(
            f'{row_place(row)}: "{row["answer"]}" is not a number, which {kind} needs. Correct it.'
        )
    values = _floats(rows, "number" if "number" in rows.columns else "probability")
    values[np.isinf(values)] = np.nan
    return values


def _answers(rows: pl.DataFrame, classes: tuple[str, ...], index: Mapping[str, int]) -> tuple[Floats, Floats]:
    """One team's labels, and its score for each class; NaN where it gave none."""
    labels, score = np.full(rows.height, np.nan), _floats(rows, "probability")
    if "answer" in rows.columns:
        coded = rows["answer"].replace_strict(index, default=None, return_dtype=pl.Float64)
        strange = coded.is_null() & rows["answer"].is_not_null()
        if not strange.any():
            labels = coded.fill_null(np.nan).to_numpy()
        elif len(classes) == 2 and "number" in rows.columns and "probability" not in rows.columns:
            score = _floats(rows, "number")
        else:
            row = _first_word(rows.filter(strange))
            raise InputError(
                f'{row_place(row)}: "{row["answer"]}" is not a class of the truth. {suggest(row["answer"], classes)}'
            )
    check_for_failure_code(rows, score)
    class_scores = np.full((rows.height, len(classes)), np.nan)
    by_class = _class_columns(rows)
    places = {label: index.get(label, -1) for label in by_class}
    if len(by_class) > len(classes) and sorted(places.values()) == [0] * (len(places) - 1) + [1]:
        # One class against the rest. A logit alone would not order the cases as its probability does.
        own = _floats(rows, by_class[max(places, key=places.__getitem__)])
        if not ((own < 0) | (own > 1)).any():
            score, by_class = own, {}
    if by_class:
        if sorted(places.values()) != list(range(len(classes))):
            source = rows["source"].drop_nulls()[0]
            raise InputError(f"{source}: give one column of probabilities for each of {quoted(classes)}.")
        for label, column in by_class.items():
            class_scores[:, index[label]] = _floats(rows, column)
        class_scores[np.isnan(class_scores).any(axis=1)] = np.nan
    elif len(classes) == 2:
        class_scores = np.stack([1 - score, score], axis=1)
    return labels, class_scores


def _kind(known: pl.DataFrame, given: pl.DataFrame, wanted: TruthChoices) -> tuple[Kind, str]:
    if "event" in known.columns:
        return "survival", "the truth is a time and an event"
    numbers = known["number"]
    if wanted.positive is not None and numbers.n_unique() <= MOST_GRADES:
        return "classification", "you named a positive class"
    if numbers.null_count() or any(column.startswith(CLASS_PREFIX) for column in given.columns):
        return "classification", "the classes have names"
    if (numbers % 1 != 0).any() or numbers.n_unique() > MOST_GRADES:
        return "regression", "the truth is a measurement"
    if numbers.n_unique() <= 2 or "number" not in given.columns:
        return "classification", "the truth takes few values"
    if (given["number"] % 1 == 0).all() and (numbers.abs() <= MOST_GRADES).all():
        return "classification", "the truth and the predictions are a few whole numbers"
    return "regression", "the predictions are not among the truth's few values"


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
    if positive is None and are_plain(names):
        pair = (min(names & NEGATIVE, default="0"), min(names & POSITIVE, default="1"))
        return pair, PLAIN_CLASSES
    if positive is not None:
        wanted = class_key(str(positive))
        if wanted not in names:
            raise InputError(
                f'{source}: no case has the truth "{positive}". {suggest(wanted, sorted(names))}'
            )
        rest = sorted(names - {wanted})
        # Where no class has such a name, true and false can only say whether a case is of the positive one.
        decisions = {} if names & PLAIN_CLASSES.keys() else {"false": 0, "true": 1}
        index = decisions | dict.fromkeys(rest, 0) | {wanted: 1}
        return (rest[0] if len(rest) == 1 else f"not {wanted}", wanted), index
    if len(names) <= 2:
        if len(names & NEGATIVE) != 1 or len(names) < 2:
            raise ambiguous(
                source,
                f"which of {quoted(sorted(names), last='or')} is the positive class? Say so with {option('positive')}.",
                *(Answer(f'"{name}" is positive', "positive", name) for name in sorted(names)),
            )
        ordered = sorted(names, key=lambda name: name not in NEGATIVE)
    elif all(name.lstrip("-").isdecimal() for name in names):
        # A grade that no case has can still be predicted.
        ordered = sorted(names | {a for a in answers if a.isdecimal() and int(a) <= MOST_GRADES}, key=int)
    else:
        ordered = sorted(names)
    return tuple(ordered), {name: index for index, name in enumerate(ordered)}
