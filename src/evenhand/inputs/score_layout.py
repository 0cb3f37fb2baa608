"""Work out how one table lays out its scores: long or wide, and what its columns and its name stand for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.cases import CaseColumns
from evenhand.core.errors import InputError
from evenhand.core.metric import UNBOUNDED, Direction, Metric
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.cells import clean_cell, clean_text
from evenhand.files.columns import INDEX_NAMES, SYNONYMS, find_roles, is_summary, without_summary_rows
from evenhand.files.grid import UNNAMED, Grid
from evenhand.inputs.cases import case_columns, is_usual_attribute
from evenhand.inputs.choices import YOU_SAID, TableChoices, flag, record_column, record_roles
from evenhand.inputs.metric_book import MetricBook, no_direction
from evenhand.inputs.prediction_layout import may_be_an_attribute, teams_or_attribute
from evenhand.inputs.score_questions import check_columns_are_alike, no_metric
from evenhand.inputs.stand_ins import without_stand_in_column
from evenhand.metrics.registry import known_metric

ROLES = ("task", "team", "case", "region", "metric")
METRIC_COLUMNS = ("direction", "lowest", "highest")  # with these a long table describes its own metrics
_PLAIN_FILE_NAMES = ("scores", "results", "metrics", "summary", "evaluation", "output", "percase")


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of names, each distinct name held once. A single code applies to every row."""

    names: pl.Series  # "" for an empty cell
    codes: Ints

    @classmethod
    def constant(cls, name: str) -> "Labels":
        return cls(pl.Series([clean_cell(name) or ""], dtype=pl.String), np.zeros(1, np.int32))

    @classmethod
    def of(cls, cells: pl.Series) -> "Labels":
        if cells.dtype != pl.Categorical:
            text = (clean_text(cells) if cells.dtype.is_float() else cells.cast(pl.String)).fill_null("")
            distinct = text.unique()
            return cls(
                clean_text(distinct).fill_null(""), text.cast(pl.Enum(distinct)).to_physical().to_numpy()
            )
        # Categories are numbered over all columns, and a number says nothing until it is looked up.
        distinct = cells.unique()
        numbers = (distinct.to_physical() + 1).fill_null(0).to_numpy()
        codes = np.zeros(numbers.max() + 1, np.min_scalar_type(len(distinct)))
        codes[numbers] = np.arange(len(distinct))
        return cls(
            clean_text(distinct).fill_null(""), codes[(cells.to_physical() + 1).fill_null(0).to_numpy()]
        )

    def at(self, index: int) -> str:
        return str(self.names[int(self.codes[index if len(self.codes) > 1 else 0])])


@dataclass(frozen=True, eq=False)
class ScoreColumn:
    """One column of scores, with the task, team, case, region and metric of each."""

    source: str
    rows: Ints
    labels: Mapping[str, Labels]
    values: Floats
    unit: str = "row"  # what the file calls the things that `rows` numbers

    def place(self, index: int) -> str:
        return f"{self.source}, {self.unit} {self.rows[index]}"


@dataclass(frozen=True)
class TableOptions:
    """What the user said about the tables."""

    book: MetricBook
    choices: TableChoices = field(default_factory=TableChoices)
    only: Collection[str] = ()  # as `name_key` gives them

    @property
    def columns(self) -> Mapping[str, str]:
        return self.choices.columns

    @property
    def ignore(self) -> Collection[str]:
        return self.choices.ignore

    def wants(self, metric: str) -> bool:
        return name_key(metric) not in self.ignore and (not self.only or name_key(metric) in self.only)


def read_score_columns(
    grid: Grid, path: tuple[str, ...], alone: bool, options: TableOptions, sheets: Sequence[Grid] = ()
) -> tuple[list[ScoreColumn], list[CaseColumns], tuple[str, ...]]:
    """Split a table into its columns of scores. `path` holds the names that set it apart from others."""
    found = find_roles(grid, options.columns, options.choices.undeclared(grid))
    roles = {role: column for role, column in found.items() if name_key(column) not in options.ignore}
    if "value" in roles and "metric" not in roles and "value" not in options.columns:
        beside_metrics = any(options.book.split(c) for c in grid.columns if c not in roles.values())
        if beside_metrics or options.book.find(roles["value"]):
            del roles["value"]
    if "case" in roles:
        grid = without_summary_rows(grid, roles["case"])
    if "metric" in roles and "value" in roles:
        grid = without_stand_in_column(_without_metric_columns(grid, roles["metric"], options.book))
    grid, scored = _columns_with_scores(grid, roles, options)
    if "case" not in roles:
        _check_columns_are_cases(grid, roles, scored, options.book)
    elif "team" in roles and "task" not in roles and may_be_an_attribute(grid, roles, options.choices):
        raise teams_or_attribute(grid, roles["team"])
    shared = {role: Labels.of(grid.frame[column]) for role, column in roles.items() if role != "value"}

    heads: dict[str, dict[str, str]] = {column: {} for column in scored}
    means: list[str] = []
    by_metric = "metric" not in roles and "value" not in roles and _are_metrics(scored, path, options.book)
    if by_metric:
        heads = _metric_columns(grid, scored, "region" in roles, options)
        if means := _means_of_regions(heads, options):
            heads = {column: head for column, head in heads.items() if column not in means}
            for column in means:
                record_column(grid, column, NOT_USED, "it is a mean over the regions", flag("only", column))
            grid = grid.noting(f"left out {quoted(means)}: a mean over regions would count them twice.")
    named = _named_by_path(path, options.book, needs_metric=not by_metric and "metric" not in roles)
    if not by_metric and "metric" not in roles and "metric" not in named:
        if len(options.book.declared) != 1:
            raise no_metric(grid, roles, scored, sheets)
        named["metric"] = options.book.declared[0]
    if alone and not by_metric and "value" not in roles:
        named.pop("team", None)
    if "team" in roles:
        named = {role: name for role, name in named.items() if role == "metric"}
    if not by_metric and "value" not in roles:
        role = "case" if "case" not in roles else "region" if "team" in roles or "team" in named else "team"
        if role in roles:
            raise no_direction(grid.source, scored[0])
        if role != "case":
            check_columns_are_alike(grid, scored, role, options.choices)
        heads = {column: {role: column} for column in scored}
        if role == "team":
            grid = grid.noting(f"read the columns {quoted(scored, most=3)} as teams.")
    elif "team" not in roles:
        named.setdefault("team", path[-1] if path else "model")

    _record(grid, roles, heads, named, alone, options)
    used = {*roles.values(), *heads, *means}
    for column in scored:
        if column not in used:
            record_column(grid, column, NOT_USED, YOU_SAID)
    attributes = []
    if "case" in roles:
        as_role = "team" if "team" not in roles and "team" not in named else "region"
        judged = {
            name: ("it has the usual name of one", flag("role", f"{name}={as_role}"))
            for name in grid.columns
            if "value" not in roles
            and not by_metric
            and is_usual_attribute(name)
            and name not in used
            and not grid.holds_text(name)
        }
        attributes = case_columns(grid, roles["case"], {*used, *scored}, options.choices, "value", judged)
    constants = {role: Labels.constant(named.get(role, "")) for role in ROLES}
    score_columns = []
    for column, head in heads.items():
        labels = constants | shared | {role: Labels.constant(name) for role, name in head.items()}
        score_columns.append(ScoreColumn(grid.source, grid.rows, labels, grid.numbers(column)))
    return score_columns, attributes, grid.notes


def describes_cases(grid: Grid, others: Sequence[Grid], options: TableOptions) -> str | None:
    """The id column of a sheet that holds no scores, where `others` in its workbook do."""
    said, roles = options.choices.role(grid.sheet), find_roles(grid, {})
    case = grid.find([options.columns.get("case", "")]) or roles.get("case")
    if said or not others:
        return case if said == "attribute" else None

    def names_scores(sheet: Grid) -> bool:
        chosen = [name for role, name in options.columns.items() if role in ("metric", "value")]
        has_role = sheet.find((*SYNONYMS["metric"], *SYNONYMS["value"], *chosen))
        return bool(has_role) or any(map(options.book.split, (sheet.sheet, *sheet.columns)))

    free = [name for name in grid.columns if name != case and not is_usual_attribute(name)]
    if names_scores(grid) or any(other.find(free) for other in others):
        return None
    return case if any(map(names_scores, others)) or all(map(grid.holds_text, free)) else None


def _record(
    grid: Grid,
    roles: Mapping[str, str],
    heads: Mapping[str, Mapping[str, str]],
    named: Mapping[str, str],
    alone: bool,
    options: TableOptions,
) -> None:
    record_roles(grid, roles, options.choices)
    for role, name in named.items():
        if role not in roles:
            why = YOU_SAID if name in options.book.declared else "the name of its file, folder or sheet"
            lone = role == "team" and alone
            why = "no column names the teams" if lone else why
            record_reading(grid.source, role, name, why, flag("column", f"{role}=NAME"), decisive=lone)
    if any("case" in head for head in heads.values()):
        record_reading(
            grid.source, "the other columns", "cases", "no column holds case ids", "--column case=NAME"
        )
        return
    for column, head in heads.items():
        if "metric" in head:
            read_as = " in the region ".join(head.values())
            record_column(
                grid, column, f"scores of {read_as}", "it is named after a metric", flag("ignore", column)
            )
        elif head:
            why = YOU_SAID if options.choices.role(column) else "it holds numbers, and names no metric"
            record_column(grid, column, next(iter(head)), why, flag("role", f"{column}=attribute"))
    if teams := [head["team"] for head in heads.values() if "team" in head]:
        why = "each has a column of scores"
        record_reading(
            grid.source, "teams", quoted(teams, most=12), why, "--role NAME=attribute", decisive=True
        )


def _without_metric_columns(grid: Grid, column: str, book: MetricBook) -> Grid:
    """Record what the table states of its metrics."""
    direction, *bounds = (grid.find([name]) for name in METRIC_COLUMNS)
    if direction is None:
        return grid
    directions = grid.text(direction).str.to_lowercase()
    if not directions.drop_nulls().is_in(get_args(Direction)).all():  # a column of some other meaning
        return grid
    limits = [
        np.nan_to_num(grid.numbers(name), nan=none, posinf=np.inf, neginf=-np.inf)
        if name
        else np.full(len(directions), none)
        for name, none in zip(bounds, UNBOUNDED, strict=True)
    ]
    stated = pl.DataFrame(
        dict(zip(("metric", *METRIC_COLUMNS), (grid.text(column), directions, *limits), strict=True))
    )
    for name, better, low, high in stated.drop_nulls().unique(maintain_order=True).rows():
        known = None if any(bounds) else known_metric(name)
        book.state(
            known if known and known.direction == better else Metric(name, better, low, high), grid.source
        )
    return replace(grid, frame=grid.frame.drop(direction, *filter(None, bounds)))


def _columns_with_scores(
    grid: Grid, roles: Mapping[str, str], options: TableOptions
) -> tuple[Grid, list[str]]:
    said = {column: options.choices.role(column) for column in grid.columns if column not in roles.values()}
    free = [column for column, role in said.items() if role not in (NOT_USED, "attribute")]
    if "value" in roles:
        scored = [roles["value"]]
    else:
        summaries = is_summary(pl.Series(free, dtype=pl.String))
        scored = [
            column
            for column, summary in zip(free, summaries, strict=True)
            if said[column]
            or options.book.split(column)
            or not (summary or column in INDEX_NAMES or is_usual_attribute(column) or grid.holds_text(column))
        ]
    if not scored:
        raise InputError(
            f"{grid.source}: none of the columns {quoted(grid.columns)} holds scores.\n"
            'A long table has the columns "team", "case", "metric" and "value"; '
            f"name others with {option('columns')}."
        )
    if unused := [column for column in free if column not in scored and column != UNNAMED]:
        grid = grid.noting(f"did not use {counted(len(unused), 'column')} ({quoted(unused)}).")
    return grid, scored


def _check_columns_are_cases(
    grid: Grid, roles: Mapping[str, str], scored: list[str], book: MetricBook
) -> None:
    if "team" in roles and "value" not in roles and not any(map(book.split, scored)):
        return
    raise InputError(
        f"{grid.source}: none of the columns {quoted(grid.columns)} is known to hold case ids.\n"
        f'Name it "case", or say which it is with {option("columns", {"case": "NAME"})}. '
        "A table of averages alone cannot be analysed case by case."
    )


def _are_metrics(columns: list[str], path: tuple[str, ...], book: MetricBook) -> bool:
    splits = [book.split(column) for column in columns]
    if path and book.find(path[-1]) and not all(splits):
        # In dice.csv, a team called HD-BET is not a Hausdorff distance.
        return any(map(book.find, columns))
    return any(splits)


def _metric_columns(
    grid: Grid, scored: list[str], has_regions: bool, options: TableOptions
) -> dict[str, dict[str, str]]:
    heads = {}
    for column in scored:
        metric, region = options.book.split(column) or (column, "")
        if region and has_regions:
            metric, region = column, ""
        if options.wants(metric):
            if not options.book.find(metric):
                raise no_direction(grid.source, metric, is_column=True)
            heads[column] = {"metric": metric} | ({"region": region} if region else {})
    return heads


def _means_of_regions(heads: Mapping[str, Mapping[str, str]], options: TableOptions) -> list[str]:
    by_region = {name_key(head["metric"]) for head in heads.values() if "region" in head}
    means = {key for metric in by_region for key in ("mean" + metric, metric + "mean")}
    return [column for column in heads if name_key(column) in means and name_key(column) not in options.only]


def _named_by_path(path: tuple[str, ...], book: MetricBook, *, needs_metric: bool) -> dict[str, str]:
    """Read `task/team/metric`, or the end of it, from a file's place."""
    names, named = list(path), {}
    if needs_metric:
        splits = [(index, split) for index, name in enumerate(names) if (split := book.split(name))]
        if splits:
            index, (named["metric"], rest) = min(reversed(splits), key=lambda found: bool(found[1][1]))
            names[index : index + 1] = [rest] if rest and name_key(rest) not in _PLAIN_FILE_NAMES else []
    elif len(names) > 1 and book.find(names[-1]):
        names.pop()
    if len(names) > 1 and name_key(names[-1]) in _PLAIN_FILE_NAMES:
        names.pop()
    if names:
        named["team"] = names.pop()
    if names:
        named["task"] = "/".join(names)
    return named
