"""Each table's columns as the page shows them: the role that was read, and the roles on offer."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.app.answers import IGNORE, Answers
from evenhand.app.preview import Preview
from evenhand.app.tables import DroppedTable
from evenhand.core.reading import NOT_USED

ROLES = {
    "case": "Case",
    "team": "Team's name",
    "of-team": "One team's results",
    "prediction": "Prediction",
    "probability": "Probability",
    "truth": "Truth",
    "attribute": "Attribute",
    IGNORE: "Ignore",
    "task": "Task's name",
    "region": "Region's name",
    "of-region": "One region's scores",
    "metric": "Metric's name",
    "value": "Metric's value",
    "time": "Survival time",
    "event": "Event",
}
_OF_SCORES = ("region", "of-region", "metric", "value")
_OF_CASES = ("truth", "attribute", IGNORE, "time", "event")


@dataclass(frozen=True)
class ShownColumn:
    name: str
    cells: Sequence[str]
    read_as: str
    why: str
    roles: dict[str, str]


def shown_columns(table: DroppedTable, preview: Preview) -> list[ShownColumn]:
    lines = {line.item: line for line in preview.lines if line.file == table.source}
    unused = next(
        (line for line in lines.values() if line.item in ("file", "sheet") and line.read_as == NOT_USED), None
    )
    by_heading = table.prediction_roles if preview.are_predictions else table.score_roles
    offered = {
        role: label
        for role, label in ROLES.items()
        if (
            role in _OF_CASES
            if table.kind == "cases"
            else not (preview.are_predictions and role in _OF_SCORES)
        )
    }
    columns = []
    for name, cells in table.first_values.items():
        line = lines.get(f'column "{name}"', unused)
        role = line.read_as if line else by_heading.get(name, "")
        # A column that the reader calls a team or a region either names them, or holds the results of one.
        role = (
            f"of-{role}"
            if role in ("team", "region") and line and line.override.startswith("--role")
            else role
        )
        read_as = "Not used" if role == NOT_USED else ROLES.get(role) or role[:1].upper() + role[1:]
        roles = {} if table.is_fixed or unused or (table.kind == "cases" and role == "case") else offered
        columns.append(ShownColumn(name, cells, read_as, line.why if line else "", roles))
    return columns


def truth_values(tables: Sequence[DroppedTable], preview: Preview, answers: Answers) -> list[str]:
    """What the positive class, or an event, may be."""
    offered = [answer.value for answer in preview.question if answer.parameter == "positive"]
    wanted = ROLES["event" if preview.task == "survival" else "truth"]
    for table in tables:
        for column in shown_columns(table, preview):
            if (ROLES.get(answers[f"column:{column.name}"]) or column.read_as) == wanted:
                offered += table.values.get(column.name, ())
    return list(dict.fromkeys(filter(None, [*offered, answers["positive"]])))
