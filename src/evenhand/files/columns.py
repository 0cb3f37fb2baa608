"""The usual names of the columns that have a role, and the rows and columns that only summarise."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools
from evenhand.core.errors import InputError, check_choice, suggest
from evenhand.core.words import counted, quoted
from evenhand.files.cells import clean_text
from evenhand.files.grid import UNNAMED, Grid

# For each role, the first name that a table has wins.
SYNONYMS = {
    role: tuple(names.split())
    for role, names in {
        "task": "task task_name task_id subtask",
        "team": "team team_name team_id algorithm algorithm_name alg_name algo model model_name method "
        "method_name submission participant vendor system",
        "case": "case case_id case_name case_number test_case image_id image image_name scan_id scan exam_id study_id "
        "accession_number accession sample_id sample filename file subject_id subject participant_id "
        "patient_id patient id name",
        "region": "region structure organ roi class class_name label label_name",
        "metric": "metric metric_name measure",
        "value": "value metric_value score result",
    }.items()
}
ROLE_NAMES = frozenset(name for names in SYNONYMS.values() for name in names)
INDEX_NAMES = (UNNAMED, "Unnamed: 0", "index")  # what pandas calls its row labels

_SUMMARY = (
    r"(?i)^\W*((grand|overall|macro)[ _]?)?(mean|average|avg|median|std|stdev|stddev|std[ ._]+dev|sd|sem|"
    r"standard[ _]deviation|variance|min|max|minimum|maximum|total|totals|sum|count|overall|summary|iqr|"
    r"(25|50|75)%|(25|75)[ _]?(th)?[ _]?(quantile|percentile)|q[13])(\s*(±|\+/-)\s*(sd|std))?\W*$"
)


def find_roles(grid: Grid, chosen: Mapping[str, str], undeclared: Grid | None = None) -> dict[str, str]:
    """Map each role to its column: the one that the user chose, else an `undeclared` one with a usual name."""
    roles = {}
    for role, name in chosen.items():
        check_choice("column role", role, SYNONYMS)
        if not (column := grid.find([name])):
            raise InputError(f'{grid.source} has no column "{name}". {suggest(name, grid.columns)}')
        roles[role] = column
    for role, names in SYNONYMS.items():
        if (
            role not in roles
            and (column := (undeclared or grid).find(names))
            and column not in roles.values()
        ):
            roles[role] = column
    if "case" not in roles and (column := grid.find(INDEX_NAMES)):
        roles["case"] = column
    return roles


def is_summary(names: pl.Series) -> Bools:
    return names.str.contains(_SUMMARY).fill_null(False).to_numpy()


def without_summary_rows(grid: Grid, case_column: str) -> Grid:
    """Leave out rows such as "mean" and "std", which stand where a case id should or beside an empty one."""
    cells = grid.frame[case_column]
    distinct = cells.unique()
    names = clean_text(distinct)
    words = set(names.filter(is_summary(names)))
    summary = cells.is_in(distinct.filter(is_summary(names)).implode()).fill_null(False).to_numpy().copy()
    if names.null_count():
        blank = np.flatnonzero(grid.text(case_column).is_null().to_numpy())
        for column in grid.frame[blank]:
            text = clean_text(column)
            summary[blank[is_summary(text)]] = True
            words |= set(text.filter(is_summary(text)))
    return grid.without_rows(
        summary, f"left out {counted(int(summary.sum()), 'summary row')} ({quoted(sorted(words))})."
    )
