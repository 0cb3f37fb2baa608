"""The answers on how to read the tables, as the options that a study gives to ranking and subgroups."""

from collections.abc import Sequence
from typing import Any

from evenhand.app.answers import IGNORE, SHARED_ROLES, SINGLE_ROLES, Answers, merged
from evenhand.app.tables import DroppedTable
from evenhand.core.errors import InputError


def reading_options(answers: Answers, tables: Sequence[DroppedTable]) -> dict[str, Any]:
    """An answer about a column or sheet that is gone waits for it to come back.

    A table of cases is read whole, and its ids are found by their values. Only its truth needs an option.
    """
    headings = {name for table in tables for name in table.first_values}
    beside_results = {name for table in tables if table.kind != "cases" for name in table.first_values}
    roles = {
        column: role
        for column, role in answers.named("column").items()
        if column in beside_results or (column in headings and role in ("truth", "time", "event"))
    }
    sheets = {table.sheet for table in tables}
    roles |= {sheet: role for sheet, role in answers.named("sheet").items() if sheet in sheets}
    options = {
        "columns": {role: name for name, role in roles.items() if role in SINGLE_ROLES},
        "roles": {name: SHARED_ROLES[role] for name, role in roles.items() if role in SHARED_ROLES},
        "ignore": [
            *(name for name, role in roles.items() if role == IGNORE),
            *filter(None, map(str.strip, answers["leave-out"].split(";"))),
        ],
        "task": answers["task"],
    }
    return _given(merged(options, answers.replies.values()))


def prediction_options(answers: Answers) -> dict[str, Any]:
    return _given({name: answers[name] for name in ("positive", "predicts")})


def operating_point(answers: Answers, teams: Sequence[str]) -> dict[str, Any]:
    match rule := answers["cut"]:
        case "shared":
            return {"threshold": _number(answers["threshold"] or "0.5", "The threshold")}
        case "each":
            own = {team: text for team, text in answers.named("threshold").items() if team in teams}
            return _given(
                {"threshold": {team: _number(text, f"The threshold of {team}") for team, text in own.items()}}
            )
        case "specificity" | "sensitivity":
            return {"at": f"{rule}={as_share(answers['level'] or '0.9', f'The {rule}', or_all=True)}"}
        case "youden":
            return {"at": rule}
    return {}


def as_share(text: str, what: str, *, or_all: bool = False) -> float:
    share = _number(text.removesuffix("%"), what)
    share = round(share / 100, 12) if text.endswith("%") else share
    if not (0 < share < 1 or (or_all and share == 1)):
        most = "up to" if or_all else "under"
        raise InputError(f"{what} is {text}. Give a share above 0 and {most} 1, such as 0.9 or 90%.")
    return share


def _number(text: str, what: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f'{what} is "{text}". Give a number with a decimal point, such as 0.5.') from None


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}
