"""What the user may say about any table, and the lines that tell how its columns were read."""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypedDict, get_args

from evenhand.core.errors import InputError, check_choice, suggest
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import name_key
from evenhand.files.grid import Grid

Predicts = Literal["risk", "time"]
COLUMN_ROLES = ("team", "region", "attribute")
YOU_SAID, USUAL_NAME = "you said so", "it has a usual name for that"


class TableReading(TypedDict, total=False):
    """Reading tables.

    Args:
        ignore: Leave out these columns, sheets, teams, metrics or regions.
        columns: By role, the column that holds the team, case, task, region, metric or value; for predictions,
            the truth, prediction, probability, time or event.
        roles: By the name of a column or sheet, whether it is a team, a region or an attribute of the cases.
        sheets: Of a workbook that has any of these sheets, read only those.
        predicts: For survival, whether a higher prediction is a higher risk or a longer time.
        ignore_labels: Leave out the cases whose truth is one of these, such as -1 for uncertain.
        multilabel: Each 0/1 column of the truth is a label of its own, even if no case has two.
        strict_top: Of three or more classes, a tie for the highest score is no answer. By default the first is taken.
    """

    ignore: Sequence[str]
    columns: Mapping[str, str]
    roles: Mapping[str, str]
    sheets: Sequence[str]
    predicts: Predicts
    ignore_labels: Sequence[str]
    multilabel: bool
    strict_top: bool


@dataclass(frozen=True)
class TableChoices:
    columns: Mapping[str, str] = field(default_factory=dict)
    ignore: Collection[str] = ()  # as `name_key` gives them
    roles: Mapping[str, str] = field(default_factory=dict)
    sheets: Sequence[str] = ()

    @classmethod
    def of(cls, reading: TableReading) -> "TableChoices":
        roles = reading.get("roles") or {}
        for role in roles.values():
            check_choice("role", role, COLUMN_ROLES)
        if predicts := reading.get("predicts"):
            check_choice("kind of survival prediction", predicts, get_args(Predicts))
        ignore = {name_key(name) for name in as_names(reading.get("ignore"))}
        return cls(reading.get("columns") or {}, ignore, roles, as_names(reading.get("sheets")))

    def role(self, name: str) -> str | None:
        """What the user said that a column, sheet or team is."""
        if name_key(name) in self.ignore:
            return NOT_USED
        return next((role for known, role in self.roles.items() if name_key(known) == name_key(name)), None)

    def undeclared(self, grid: Grid) -> Grid:
        """The columns whose role is left to their names."""
        if not (self.ignore or self.roles):
            return grid
        return replace(grid, frame=grid.frame.drop(name for name in grid.columns if self.role(name)))

    def check_found(self, names: Iterable[str], *, columns: bool = True) -> None:
        """A misspelt name must not pass for an answer."""
        known = {name_key(name): name for name in names if name}
        for parameter, wanted in (
            ("roles", self.roles),
            ("columns", self.columns.values() if columns else ()),
        ):
            for name in wanted:
                if name_key(name) not in known:
                    raise InputError(
                        f'{option(parameter)}: no table has "{name}". {suggest(name, known.values())}'
                    )


def as_names(names: Sequence[str] | None) -> list[str]:
    return [str(name) for name in ([names] if isinstance(names, str | int | float) else names or ())]


def heading_words(heading: str) -> list[str]:
    """`VendorA_v2` has the words vendor, a and v."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())


def named_alike(first: str, second: str) -> bool:
    """As the headings of teams often are: "Vendor A" and "Vendor B", "model1" and "model2", or "A" and "B"."""
    one, other = (heading_words(re.sub(r"\(.*\)", "", name)) or [""] for name in (first, second))
    return one[0] == other[0] or one[-1] == other[-1] or max(len(first), len(second)) == 1


def flag(name: str, value: str) -> str:
    """An override in the reading, which is a flag for every caller."""
    return f"--{name} {shlex.quote(value)}"


def record_column(
    grid: Grid, column: str, read_as: str, why: str, override: str = "", *, decisive: bool = False
) -> None:
    if column not in grid.made:
        record_reading(grid.source, f'column "{column}"', read_as, why, override, decisive=decisive)


def record_roles(grid: Grid, roles: Mapping[str, str], choices: TableChoices) -> None:
    for role, column in roles.items():
        why = YOU_SAID if name_key(choices.columns.get(role, "")) == name_key(column) else USUAL_NAME
        record_column(grid, column, role, why, flag("column", f"{role}=NAME"))
