"""Tables of predictions, long or wide, to frames that remember their rows."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.ids import matching_ids
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, Answer, ambiguous, record_reading
from evenhand.core.words import name_key, quoted
from evenhand.files.columns import SYNONYMS
from evenhand.files.grid import Grid
from evenhand.inputs.cases import is_usual_attribute
from evenhand.inputs.choices import TableChoices, flag, heading_words, record_column, record_roles
from evenhand.inputs.labels import (
    MAX_CLASSES,
    MOST_GRADES,
    PERCENT_HEADING,
    PLAIN_CLASSES,
    are_plain,
    class_key,
    class_names,
    names_and_numbers,
)
from evenhand.inputs.prediction_layout import PredictionTable, check_team_column, class_columns
from evenhand.inputs.team_columns import CLEAR, EMPTY, SHARES, WORDS, CandidateColumn, column_roles

CLASS_PREFIX = "class:"

_TELLING_WORDS = {
    "probability": {"probability", "prob", "likelihood", "score"},
    "prediction": {"prediction", "predicted", "result"},
}
# With one of these, a heading may be about the other class, or about something else.
_DOUBTFUL_WORDS = {"no", "non", "not", "normal", "benign", "negative", "healthy", "confidence", "quality"}


class AnswerReader:
    """Finds what the teams said, given the truth.

    Its frames have task, team, case and whichever of answer, number, probability and class columns there are.
    """

    def __init__(
        self,
        known: pl.DataFrame,
        truth_column: str | None,
        choices: TableChoices,
        positive: str | None,
        notes: list[str],
        *,
        wants_shares: bool,
    ) -> None:
        """`truth_column` is set where the truth is elsewhere. `wants_shares`: the threshold is from 0 to 1."""
        self._known, self._truth_column, self._choices, self._notes = known, truth_column, choices, notes
        self._wants_shares = wants_shares
        self._labels = set(known["truth"].unique().head(MAX_CLASSES + 1))
        self._classes = _class_index(known, self._labels, positive)
        self.warnings: list[str] = []
        self.headings: dict[str, str] = {}  # of each team's predictions
        self.attributes: dict[PredictionTable, dict[str, tuple[str, str]]] = {}  # column -> why, override

    def frames(self, tables: Sequence[PredictionTable]) -> list[pl.DataFrame]:
        for table in tables:
            check_team_column(table, self._choices)
        named = {table: self._named_columns(table, len(tables) == 1) for table in tables}
        wide = self._team_columns(named) if not all(named.values()) else {}
        answering = [table for table in tables if named[table] or wide.get(table)]
        if not answering:
            raise _no_predictions(tables[0].grid, tables[0].free)
        frames = []
        for table in answering:
            team = table.team if len(answering) > 1 else None
            if named[table]:
                frames.append(self._long_frame(table, named[table], team))
                continue
            if not (team and len(wide[table]) == 1):
                team = None
                self._notes.append(f"{table.grid.source}: read the columns {quoted(wide[table])} as teams.")
            record_reading(
                table.grid.source, "teams", quoted([team] if team else wide[table], most=12),
                "each has a column of predictions", "--role NAME=attribute", decisive=True,
            )  # fmt: skip
            for column in wide[table]:
                self.headings[team or column] = column
                frames.append(
                    self._frame(table, {"prediction": column}).with_columns(team=pl.lit(team or column))
                )
        return frames

    def _named_columns(self, table: PredictionTable, alone: bool) -> dict[str, str]:
        """The columns of answers by role, where a table has one set of them. Empty if its columns may be teams."""
        grid, roles, choices = table.grid, table.roles, self._choices
        may_be_teams = "team" not in roles and (alone or bool(grid.sheet) or bool(table.used))
        if may_be_teams and any(choices.role(name) == "team" for name in table.free):
            for role in ("prediction", "probability"):
                roles.pop(role, None)
            return {}
        undeclared = choices.undeclared(grid)
        by_class = class_columns(undeclared)
        keys = {class_key(column): column for column in undeclared.columns}
        if not by_class and len(self._labels) > 1 and self._labels <= keys.keys():
            by_class = {label: column for label, column in keys.items() if label in self._labels}
        found: dict[str, str] = {role: roles[role] for role in ("prediction", "probability") if role in roles}
        found = {role: name for role, name in found.items() if name not in table.used}
        if (
            name_key(found.get("probability", "")) == "confidence"
            and "prediction" in found
            and "probability" not in choices.columns
        ):
            self._notes.append(f'{grid.source}: did not use "confidence", which may be that of either class.')
            del found["probability"]
        record_roles(grid, found, choices)
        for label, column in by_class.items():
            record_column(
                grid, column, "the probability of a class", "it is named after one", flag("ignore", column)
            )
            found[CLASS_PREFIX + label] = column
        free = [name for name in table.free if name not in found.values() and not choices.role(name)]
        if not found:
            found = self._unusual_columns(table, free, may_be_teams)
        if may_be_teams and len(found) == 1 and not choices.columns.keys() & found.keys():
            self._check_no_other_team(table, next(iter(found.values())), free)
        return found

    def _unusual_columns(self, table: PredictionTable, free: list[str], may_be_teams: bool) -> dict[str, str]:
        grid, undeclared = table.grid, self._choices.undeclared(table.grid)
        # A submission usually repeats the heading of the truth's column.
        same = self._truth_column and (undeclared.find([self._truth_column]) or table.roles.get("truth"))
        value = next((name for name in [undeclared.find(SYNONYMS["value"])] if name in free), None)
        value = None if may_be_teams and table.team else value  # a sheet of cases may have a score too
        same = None if same in table.used else same
        if same and free and not value and self._repeats_the_truth(table, same):
            record_column(grid, same, NOT_USED, "it repeats the truth", flag("column", f"prediction={same}"))
            table.used.add(same)
            same, free = None, [name for name in free if name != same]
        if value or same:
            found, why = {"prediction": value or same or ""}, "it is headed as predictions or the truth are"
        else:
            found, why = _told_by_a_word(free) if len(free) > 1 else {}, "a word in its heading says so"
            others = [name for name in free if name not in found.values()]
            if may_be_teams and (len(found) != 1 or any(_varies(grid, name) for name in others)):
                return {}
            lone = (
                free
                if len(free) < 2
                else [
                    name
                    for name in free
                    if not (is_usual_attribute(name) or self._candidate(table, name).form in (WORDS, EMPTY))
                ]
            )
            if found:
                self._notes.append(f"{grid.source}: took the predictions from {quoted(found.values())}.")
            elif len(lone) == 1 and (len(free) == 1 or _DOUBTFUL_WORDS.isdisjoint(heading_words(lone[0]))):
                found, why = {"prediction": lone[0]}, "no other column could be"
            else:
                raise _no_predictions(grid, free)
        for role, column in found.items():
            record_column(grid, column, role, why, flag("column", f"{role}=NAME"))
        return found

    def _check_no_other_team(self, table: PredictionTable, column: str, free: list[str]) -> None:
        """One team's column may happen to be headed "score" or "prediction"."""
        others = [
            self._candidate(table, name) for name in free if name != column and not is_usual_attribute(name)
        ]
        if not others:
            return
        own = self._candidate(table, column)
        rivals = [other for other in others if other.form == own.form and other.strength > CLEAR]
        # One column of labels or measurements that goes with the truth is as likely an attribute.
        if len(rivals) > 1 or (rivals and (own.form == SHARES or column not in table.roles.values())):
            raise ambiguous(
                table.grid.source,
                f"is {quoted([rival.name for rival in rivals], last='or')} another team? It holds {own.form} "
                f'that follow the truth, as "{column}" does.',
                Answer("each is a team", "roles", {rival.name: "team" for rival in rivals}),
                Answer(f'"{column}" alone holds predictions', "columns", {"prediction": column}),
            )

    def _team_columns(
        self, named: Mapping[PredictionTable, Mapping[str, str]]
    ) -> dict[PredictionTable, list[str]]:
        candidates: dict[CandidateColumn, PredictionTable] = {}
        for table, found in named.items():
            truth = self._truth_beside(table)
            for name in list(found.values())[-1:] or table.free:
                candidates[CandidateColumn(table.grid, name, truth, self._classes, bool(found))] = table
        teams: dict[PredictionTable, list[str]] = {}
        for column, (role, why, is_unsure) in column_roles(list(candidates), self._choices).items():
            table = candidates[column]
            if role == "team":
                record_column(table.grid, column.name, role, why, flag("role", f"{column.name}=attribute"))
                teams.setdefault(table, []).append(column.name)
                table.used.add(column.name)
                if is_unsure:
                    self.warnings.append(
                        f'The column "{column.name}" was read as a team, but does not clearly follow the truth. '
                        "If it describes the cases, give it the role of an attribute."
                    )
            elif role == "attribute":
                change = (
                    flag("ignore", column.name)
                    if column.form == WORDS
                    else flag("role", f"{column.name}=team")
                )
                self.attributes.setdefault(table, {})[column.name] = why, change
        return {table: sorted(names, key=table.grid.columns.index) for table, names in teams.items()}

    def _candidate(self, table: PredictionTable, column: str) -> CandidateColumn:
        return CandidateColumn(table.grid, column, self._truth_beside(table), self._classes)

    def _repeats_the_truth(self, table: PredictionTable, column: str) -> bool:
        same = class_names(table.grid, column) == self._truth_beside(table)["truth"]
        return bool(same.all()) and same.count() > 0

    def _truth_beside(self, table: PredictionTable) -> pl.DataFrame:
        on = ["task", "case"] if "task" in table.roles and (self._known["task"] != "").any() else ["case"]
        keys = table.keys.with_columns(
            pl.col("case").replace(matching_ids(table.keys["case"], self._known["case"]))
        )
        truth = keys.select(on).join(
            self._known.unique(on, keep="first"), on=on, how="left", maintain_order="left"
        )
        return truth.with_columns(
            index=pl.col("truth").replace_strict(self._classes, default=None, return_dtype=pl.Float64)
        )

    def _long_frame(self, table: PredictionTable, found: Mapping[str, str], team: str | None) -> pl.DataFrame:
        table.used |= set(found.values())
        if "team" in table.roles:
            teams = table.grid.required(table.roles["team"], "team")
        else:
            teams = pl.Series([team or "model"])
            why = "the name of its file or sheet" if team else "no column names the teams"
            record_reading(table.grid.source, "team", teams[0], why, "--column team=NAME", decisive=not team)
        self.headings |= dict.fromkeys(teams.unique(), next(iter(found.values())))
        return self._frame(table, found).with_columns(
            team=teams if "team" in table.roles else pl.lit(teams[0])
        )

    def _frame(self, table: PredictionTable, found: Mapping[str, str]) -> pl.DataFrame:
        grid, frame = table.grid, table.keys
        for role, column in found.items():
            if role == "prediction":
                frame = frame.with_columns(*names_and_numbers(grid, column, "answer", "number"))
            else:
                frame = frame.with_columns(pl.Series(role, grid.numbers(column), nan_to_null=True))
            # Read 85 under "Score (%)" as 0.85. A spreadsheet's own percentages arrive as shares already.
            values = frame["number" if role == "prediction" else role]
            in_percent = self._wants_shares and re.search(PERCENT_HEADING, column)
            if in_percent and (values > 1).any() and values.is_between(0, 100).all():
                # Rounded, so that 57 meets a threshold of 0.57 exactly.
                frame = frame.with_columns((values / 100).round(14))
                self._notes.append(f'{grid.source}: read "{column}" as percentages.')
                record_reading(
                    grid.source,
                    f'scale of "{column}"',
                    "percentages",
                    "its heading says so",
                    "--threshold 50",
                )
        return frame


def _class_index(known: pl.DataFrame, labels: set[str], positive: str | None) -> dict[str, int]:
    """A first idea of the classes, before any prediction is read. Empty for measurements and times."""
    numbers = known["number"]
    if "event" in known.columns or (
        not numbers.null_count()
        and (len(labels) > MOST_GRADES or (len(labels) > 3 and (numbers % 1 != 0).any()))
    ):
        return {}
    if positive is not None:
        return {label: int(label == class_key(str(positive))) for label in labels}
    return (
        PLAIN_CLASSES if are_plain(labels) else {label: index for index, label in enumerate(sorted(labels))}
    )


def _no_predictions(grid: Grid, free: Sequence[str]) -> InputError:
    return ambiguous(
        grid.source,
        f"none of the columns {quoted(grid.columns)} is known to hold predictions.\n"
        f'Name it "prediction" or "probability", or use {option("columns", {"prediction": "NAME"})}.',
        *(Answer(f'"{name}" holds them', "columns", {"prediction": name}) for name in free[:8]),
    )


def _told_by_a_word(columns: list[str]) -> dict[str, str]:
    """Roles for headings such as "Tumour probability" and "AI result". Empty if there is any doubt."""
    words = {column: set(heading_words(column)) for column in columns}
    told: dict[str, str] = {}
    for role, telling in _TELLING_WORDS.items():
        fitting = [column for column in columns if words[column] & telling and column not in told.values()]
        if len(fitting) > 1 or any(words[column] & _DOUBTFUL_WORDS for column in fitting):
            return {}
        if fitting:
            told[role] = fitting[0]
    return told


def _varies(grid: Grid, column: str) -> bool:
    """Whether this could be another team's column, unlike a software version that is the same in every row."""
    return grid.text(column).drop_nulls().n_unique() > 1
