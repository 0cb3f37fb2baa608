"""Case attributes, in a table of their own or beside scores or predictions, to `Cases`."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from evenhand.core.cases import CaseColumns, Cases, merge_cases
from evenhand.core.errors import InputError
from evenhand.core.ids import matching_ids
from evenhand.core.reading import NOT_USED
from evenhand.core.words import name_key, quoted
from evenhand.files.cells import MISSING_TEXTS, clean_text, parse_numbers
from evenhand.files.columns import INDEX_NAMES, SYNONYMS, without_summary_rows
from evenhand.files.disk import visible_files
from evenhand.files.grid import Grid
from evenhand.files.sources import each_source
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike, read_grid
from evenhand.inputs.choices import USUAL_NAME, YOU_SAID, TableChoices, flag, record_column

_USUAL_ATTRIBUTES = ("age", "sex", "gender", "centre", "center", "site")
_USUAL_KEYS = frozenset(map(name_key, (*_USUAL_ATTRIBUTES, *SYNONYMS["case"])))


def read_cases(
    tables: TableLike | Sequence[TableLike], *, ids: Sequence[str] = (), choices: TableChoices | None = None
) -> Cases:
    """Read and join tables of cases. The scores' `ids`, if given, identify the id column by its content."""
    expanded: list[TableLike] = []
    for table in each_source(tables):
        if isinstance(table, str | os.PathLike) and Path(table).is_dir():
            expanded += [p for p in visible_files(Path(table)) if p.name.lower().endswith(TABLE_SUFFIXES)]
        else:
            expanded.append(table)
    if not expanded:
        raise InputError(f"{tables}: found no table of cases. Name a CSV, xlsx or Parquet file.")
    expected = (*SYNONYMS["case"], *_USUAL_ATTRIBUTES)
    read = []
    for table in expanded:
        grid = read_grid(table, expected, choices.sheets if choices else None)
        column = _id_column(grid, ids)
        read.append(_cases(grid, column))
        why = USUAL_NAME if column == grid.find(SYNONYMS["case"]) else "it holds the ids of the scored cases"
        record_column(grid, column, "case", why)
        for name in read[-1].attributes:
            values = "numbers" if name in read[-1].numbers.columns else "categories"
            record_column(grid, name, "attribute", f"it holds {values}")
    return merge_cases(read)


class NoAttributes(InputError):
    """There is nothing to group by, so a study can name the field that it lacks."""


def is_usual_attribute(heading: str) -> bool:
    """Also a second id, such as the patient's, and with a unit, as in "Age (years)"."""
    return name_key(re.sub(r"[(\[].*", "", heading)) in _USUAL_KEYS


def same_in_each_case(grid: Grid, keys: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Those of `columns` that have no more than one value among the rows that share their `keys`."""

    def is_steady(name: str) -> bool:
        rows = grid.frame[[*keys, name]].drop_nulls(name)
        return rows.hash_rows().n_unique() == rows.drop(name).hash_rows().n_unique()

    return list(filter(is_steady, columns))


def case_columns(
    grid: Grid,
    case: str,
    used: Collection[str],
    choices: TableChoices,
    role: str,
    judged: Mapping[str, tuple[str, str]],
    nameable: Sequence[str] = (),
) -> list[CaseColumns]:
    """Record what the columns that are not `used` are, and keep those that may describe the cases.

    `role` is the one that such a column could be given. `judged` has the evidence and the override for the
    columns that were found not to be teams. The `nameable` ones are used, but may be grouped by.
    """
    rest = [name for name in grid.columns if name not in used]
    steady, attributes = same_in_each_case(grid, [case], rest), []
    for name in rest:
        instead = flag("column", f"{role}={name}")
        if choices.role(name) == NOT_USED:
            record_column(grid, name, NOT_USED, YOU_SAID)
        elif name in INDEX_NAMES:
            record_column(grid, name, NOT_USED, "it numbers the rows", flag("column", f"case={name}"))
        elif name not in steady:
            record_column(
                grid,
                name,
                NOT_USED,
                "it has no role, and differs between a case's rows",
                instead,
                decisive=role == "prediction",
            )
        elif grid.frame[name].null_count() == grid.frame.height:
            record_column(grid, name, NOT_USED, "it is empty", flag("role", f"{name}=team"))
        else:
            why, override = judged.get(
                name, (YOU_SAID if choices.role(name) else "it has no other role", instead)
            )
            record_column(grid, name, "attribute", why, override, decisive=name in judged)
            attributes.append(name)
    cells = grid.frame[[*rest, *nameable]]
    columns = CaseColumns(grid.source, grid.frame[case], cells, attributes, grid.comma_is_decimal)
    return [columns] if cells.width else []


def gathered_cases(
    tables: Sequence[CaseColumns], ids: Sequence[str], named: Collection[str], *, only_named: bool
) -> Cases | None:
    """The attributes that stand beside scores, predictions or the truth. None if there are none."""
    wanted, known = set(map(name_key, named)), pl.Series(ids, dtype=pl.String)
    spelling: dict[str, str] = {"case": ""}
    frames, sources = [], []
    for table in tables:
        names = [
            name
            for name in table.cells.columns
            if name_key(name) != "case"
            and (name_key(name) in wanted or (name in table.attributes and not only_named))
        ]
        if names:
            distinct = pl.DataFrame([table.ids.alias("case"), *table.cells[names]]).unique()
            case = clean_text(distinct["case"])
            columns = {
                spelling.setdefault(name_key(name), name): clean_text(distinct[name]) for name in names
            }
            frames.append(pl.DataFrame({"case": case.replace(matching_ids(case, known)), **columns}))
            sources.append(table.source)
    if not frames:
        return None
    rows = pl.concat(frames, how="diagonal").drop_nulls("case")
    grid = Grid(
        sources[0],
        rows,
        np.arange(rows.height),
        comma_is_decimal=any(table.comma_is_decimal for table in tables),
    )
    steady = same_in_each_case(grid, ["case"], rows.columns[1:])
    for name in rows.columns[1:]:
        if name not in steady and name_key(name) in wanted:
            raise InputError(
                f'{sources[0]}: "{name}" differs between the rows of one case, so it is no attribute of the cases. '
                "Give each case one value."
            )
    frame = rows[["case", *steady]].group_by("case").agg(pl.all().drop_nulls().first())
    return _cases(replace(grid, frame=frame, rows=np.arange(frame.height)), "case") if steady else None


def _cases(grid: Grid, column: str) -> Cases:
    grid = without_summary_rows(grid, column)
    case = grid.required(column, "case id").alias("case")
    if case.is_duplicated().any():
        second = int((~case.is_first_distinct()).arg_true()[0])
        first = int((case == case[second]).arg_true()[0])
        raise InputError(
            f'{grid.place(second)}: case "{case[second]}" is also in row {grid.rows[first]}.\n'
            "Keep one row for each case."
        )
    texts, numbers = [case], [case]
    for name in grid.columns:
        if name in (column, "case"):
            continue
        text = grid.text(name)
        text = text.set(text.str.to_lowercase().is_in(MISSING_TEXTS).fill_null(False), None)
        values, unreadable, ambiguous = parse_numbers(text, comma_is_decimal=grid.comma_is_decimal)
        texts.append(text)
        flags = text.str.contains(r"(?i)^(true|false)$").any()
        if not (unreadable.any() or ambiguous.any() or flags) and values.null_count() < len(values):
            numbers.append(values.alias(name))
    return Cases(
        grid.source, pl.DataFrame(texts).sort("case"), pl.DataFrame(numbers).sort("case"), grid.notes
    )


def _id_column(grid: Grid, ids: Sequence[str]) -> str:
    if plain := grid.find(["case"]):
        return plain
    named = grid.find(SYNONYMS["case"])
    if ids:
        wanted = pl.Series(ids, dtype=pl.String).implode()
        # Ids that are small numbers also turn up among ages, so only a column with no repeats can win.
        texts = {name: grid.text(name) for name in grid.columns}
        matches = {
            name: text.is_in(wanted).sum()
            for name, text in texts.items()
            if name == named or not text.drop_nulls().is_duplicated().any()
        }
        best = max(matches, key=lambda name: (matches[name], name == named), default=None)
        if best and matches[best] and not (named and 2 * matches[named] >= matches[best]):
            return best
    if named:
        return named
    raise InputError(
        f"{grid.source}: none of the columns {quoted(grid.columns)} holds the case ids.\n"
        'Name that column "case", and use the ids that the scores use.'
    )
