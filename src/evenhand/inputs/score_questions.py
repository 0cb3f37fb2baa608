"""What a table of scores leaves open: whether a column is a team, and whether these are scores at all."""

from collections.abc import Mapping, Sequence

import numpy as np

from evenhand.core.options import option
from evenhand.core.reading import ambiguous
from evenhand.core.words import quoted
from evenhand.files.grid import Grid
from evenhand.inputs.cases import is_usual_attribute
from evenhand.inputs.choices import TableChoices, named_alike
from evenhand.inputs.labels import class_names, lenient_numbers
from evenhand.inputs.metric_book import NoMetric
from evenhand.inputs.team_columns import team_or_attribute
from evenhand.inputs.truth import truth_answer
from evenhand.metrics.choosing import either_direction

_FEWEST_TO_TELL = 8


def check_columns_are_alike(grid: Grid, columns: list[str], role: str, choices: TableChoices) -> None:
    """Among columns of fractions, one of whole numbers alone is more like a code, a count or the truth."""
    whole = {}
    for column in columns if len(columns) > 1 else ():
        if (values := lenient_numbers(grid, column)) is not None:
            values = values[~np.isnan(values)]
            if len(values) >= _FEWEST_TO_TELL and np.ptp(values):
                whole[column] = (values % 1 == 0).mean()
    fractions = [column for column, share in whole.items() if share < 0.5]
    for column in (column for column, share in whole.items() if share == 1 and fractions):
        if not (choices.role(column) or any(named_alike(column, other) for other in fractions)):
            evidence = "holds only whole numbers, unlike the others"
            raise team_or_attribute(
                grid, column, evidence, role, [truth_answer(column)] if role == "team" else []
            )


def no_metric(grid: Grid, roles: Mapping[str, str], scored: list[str], sheets: Sequence[Grid]) -> NoMetric:
    example = "NAME" if "value" in roles or len(scored) > 1 else scored[0]
    problem = (
        f"neither the file's name nor {quoted(scored, most=3)} is a metric with a known direction.\n"
        f"Name the metric and say which way is better: {either_direction(example)}."
    )
    others = [name for name in grid.columns if name not in (roles.get("case"), roles.get("team"))]
    truths = []
    if "case" in roles and len(others) > 1:
        truths = [name for name in others if _has_two_values(grid, name)]
        beside = [
            name
            for sheet in sheets
            if sheet is not grid
            for name in sheet.columns
            if _has_two_values(sheet, name)
        ]
        truths = truths if len(truths) < len(others) or not beside else []
        truths += [name for name in beside if name not in grid.columns]
        if truths and truths != others:
            problem = f"which column is the truth? These may be predictions, since {problem}"
        else:
            problem += (
                f"\nIf these are predictions, name the truth with {option('columns', {'truth': 'NAME'})}."
            )
    truths = sorted(truths, key=is_usual_attribute)[:8]
    question = ambiguous(grid.source, problem, *map(truth_answer, truths))
    error = NoMetric(str(question))
    error.answers = question.answers
    return error


def _has_two_values(grid: Grid, column: str) -> bool:
    return class_names(grid, column).drop_nulls().n_unique() == 2
