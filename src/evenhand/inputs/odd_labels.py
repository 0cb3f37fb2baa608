"""Codes for "uncertain", "unknown" or "failed", which would otherwise count as a class or a value."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.reading import Answer, ambiguous
from evenhand.core.words import quoted
from evenhand.inputs.labels import MOST_GRADES, PLAIN_CLASSES, POSITIVE, are_plain
from evenhand.inputs.truth import TruthChoices

_MOST_ODD = 2


def check_for_odd_labels(known: pl.DataFrame, given: pl.DataFrame, wanted: TruthChoices) -> None:
    if "event" in known.columns or wanted.positive is not None:
        return
    source = str(known["source"].min())
    answers = given["answer"].drop_nulls() if "answer" in given.columns else pl.Series(dtype=pl.String)
    if wanted.implied_task != "regression" and (odd := _beside_two_classes(known, given, answers, wanted)):
        pair = set(known["truth"].unique()).difference(odd)
        readings = [Answer("leave those cases out", "ignore_labels", odd)]
        positives = pair & POSITIVE if are_plain(pair) else pair
        readings += [Answer(f'all but "{name}" is negative', "positive", name) for name in sorted(positives)]
        if len(answers) and answers.is_in([*pair, *PLAIN_CLASSES]).all():
            readings.append(Answer("they are classes of their own", "task", "classification"))
        elif not known["number"].null_count():
            readings.append(Answer("the truth is a measurement", "task", "regression"))
        raise ambiguous(
            source,
            f"the truth has {quoted(odd)} beside {quoted(sorted(pair))}, and the predictions are for two classes. "
            "What are those cases?",
            *readings,
        )
    if not wanted.task and (code := _code_among_values(known["number"])) and code not in answers:
        are_grades = (
            known["truth"].n_unique() <= MOST_GRADES and answers.is_in(known["truth"].implode()).all()
        )
        raise ambiguous(
            source,
            f'is the truth "{code}" a value, or a code for none? It stands apart from all others.',
            Answer("leave those cases out", "ignore_labels", [code]),
            Answer("it is a value", "task", "classification" if are_grades else "regression"),
        )


def check_for_failure_code(rows: pl.DataFrame, scores: Floats) -> None:
    """One team's scores for two classes: a lone whole number outside 0 to 1 would count as the surest answer."""
    outside = (scores < 0) | (scores > 1)
    if not outside.any():
        return
    codes, usual = np.unique(scores[outside]), np.unique(scores[(scores >= 0) & (scores <= 1)])
    if len(codes) == 1 and float(codes[0]).is_integer() and len(usual) > MOST_GRADES:
        row = rows.row(int(outside.argmax()), named=True)
        raise InputError(
            f'{row["source"]}, row {row["row"]}: {codes[0]:g} stands among probabilities of "{row["team"]}".\n'
            "Correct it or, if it marks a failure, leave the cell empty."
        )


def _beside_two_classes(
    known: pl.DataFrame, given: pl.DataFrame, answers: pl.Series, wanted: TruthChoices
) -> list[str]:
    """The truth's further labels, where the predictions allow for two alone."""
    counts = known["truth"].value_counts().sort("count", "truth", descending=[True, False])
    names = counts["truth"].head(MOST_GRADES).to_list()
    odd = sorted(set(names) - PLAIN_CLASSES.keys())
    has_plain_pair = len(names) - len(odd) >= 2 and are_plain(set(names).difference(odd))
    odd = odd if has_plain_pair else sorted(names[2:])
    if not 1 <= len(odd) <= _MOST_ODD:
        return []
    are_grades = sorted(known["number"].drop_nulls().unique()) == list(range(len(names)))
    if len(answers) and answers.is_in([*names, *PLAIN_CLASSES]).all():
        fits = has_plain_pair and not (wanted.task or are_grades or answers.is_in(odd).any())
    elif "number" in given.columns:
        are_shares = given["number"].is_between(0, 1).all()
        measured = not known["number"].null_count() and known["number"].is_between(0, 1).all()
        fits = (has_plain_pair and not are_grades) or (are_shares and not measured)
    else:
        fits = not len(answers)
    return odd if fits else []


def _code_among_values(numbers: pl.Series) -> str | None:
    """-1 or a row of nines, as the only negative value or further off than the rest are wide."""
    values = numbers.drop_nulls().unique().sort().to_numpy()
    if len(values) <= 3:
        return None
    for code, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
        repeated, gap = (numbers == code).sum() > 1, np.abs(rest - code).min()
        stands_apart = (code < 0 <= rest[0] and (repeated or gap > 2)) or (
            gap > np.ptp(rest) and (repeated or len(rest) > MOST_GRADES)
        )
        if stands_apart and (code == -1 or set(f"{abs(code):g}") == {"9"}):
            return f"{code:g}"
    return None
