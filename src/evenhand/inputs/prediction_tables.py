"""Tables of predictions and of the truth, each to one long frame that remembers its rows."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from evenhand.core.errors import InputError, check_choice, suggest
from evenhand.core.options import option
from evenhand.core.words import name_key, quoted
from evenhand.files.cells import MISSING_TEXTS
from evenhand.files.columns import SYNONYMS, without_summary_rows
from evenhand.files.grid import UNNAMED, Grid

PREDICTION_SYNONYMS = {role: SYNONYMS[role] for role in ("task", "team", "case")} | {
    role: tuple(names.split())
    for role, names in {
        "truth": "truth ground_truth y_true true_label true_class gt reference target actual label class outcome",
        "prediction": "prediction predicted pred y_pred predicted_label predicted_class predicted_value "
        "risk risk_score",
        "probability": "probability prob proba y_prob y_score predicted_probability likelihood confidence logit",
        "time": "time survival_time time_to_event duration follow_up",
        "event": "event event_observed observed status",
        "usage": "usage",
    }.items()
}
PREDICTION_NAMES = frozenset(name for names in PREDICTION_SYNONYMS.values() for name in names)
CLASS_PREFIX = "class:"

_CLASS_COLUMN = re.compile(r"(?i)^(?:probability|proba|prob|p)[ _.:-]+(?:class[ _]?)?(.+)$")
_TELLING_WORDS = {
    "probability": {"probability", "prob", "likelihood", "score"},
    "prediction": {"prediction", "predicted", "result"},
}
# With one of these, a heading may be about the other class, or about something else.
_DOUBTFUL_WORDS = {"no", "non", "not", "normal", "benign", "negative", "healthy", "confidence", "quality"}


def prediction_roles(grid: Grid, chosen: Mapping[str, str]) -> dict[str, str]:
    roles = {}
    for role, name in chosen.items():
        check_choice("column role", role, PREDICTION_SYNONYMS)
        if column := grid.find([name]):
            roles[role] = column
    for role, names in PREDICTION_SYNONYMS.items():
        if role not in roles and (column := grid.find(names)) and column not in roles.values():
            roles[role] = column
    if "case" not in roles and UNNAMED in grid.columns:
        roles["case"] = UNNAMED
    return roles


def class_columns(grid: Grid) -> dict[str, str]:
    """Columns such as `prob_glioma`, by class."""
    found = {class_key(match[1]): column for column in grid.columns if (match := _CLASS_COLUMN.match(column))}
    return found if len(found) > 1 else {}


def class_key(label: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label.strip().lower())


def truth_frame(grid: Grid, chosen: Mapping[str, str], notes: list[str]) -> tuple[pl.DataFrame, str]:
    """Return task, case, truth (text), number and event, with the name of the truth's column."""
    grid, roles = _prepared(grid, chosen, notes)
    free = [column for column in grid.columns if column not in roles.values()]
    survival = "time" in roles and "event" in roles and "truth" not in chosen
    column = roles["time"] if survival else roles.get("truth") or roles.get("prediction")
    if "truth" in chosen and not grid.find([chosen["truth"]]):
        raise InputError(
            f'{grid.source} has no column "{chosen["truth"]}". {suggest(chosen["truth"], grid.columns)}'
        )
    if column is None and len(free) != 1:
        raise InputError(
            f"{grid.source}: none of the columns {quoted(grid.columns)} is known to hold the truth.\n"
            f'Name it "truth" (or "time" and "event"), or use {option("columns", {"truth": "NAME"})}. '
            f"If the truth is in another file, give that with {option('truth')}."
        )
    column = column or free[0]
    frame = _keys(grid, roles).with_columns(*_answers(grid, column, "truth", "number"))
    if "usage" in roles:
        frame = frame.with_columns(usage=grid.text(roles["usage"]).str.to_titlecase())
    if survival:
        grid.numbers(column)
        event = grid.numbers(roles["event"])
        if (odd := ~np.isin(event, (0, 1)) & frame["truth"].is_not_null().to_numpy()).any():
            raise InputError(
                f"{grid.place(int(odd.argmax()), roles['event'])}: write 1 for an event and 0 if censored."
            )
        frame = frame.with_columns(event=pl.Series(event == 1))
    return frame, column


def prediction_frames(
    grid: Grid,
    team: str | None,
    chosen: Mapping[str, str],
    truth_column: str | None,
    classes: set[str],
    notes: list[str],
    *,
    wants_shares: bool,
) -> list[pl.DataFrame]:
    """Return task, team, case and whichever of answer, number, probability and class columns there are.

    `team` is the file's name, or None for a lone table; `truth_column` is set where the truth is elsewhere.
    `wants_shares` says that numbers will be cut at a threshold from 0 to 1.
    """
    grid, roles = _prepared(grid, chosen, notes)
    frame = _keys(grid, roles)
    by_class = class_columns(grid)
    if not by_class and len(classes) > 1 and classes <= {class_key(column) for column in grid.columns}:
        by_class = {class_key(column): column for column in grid.columns if class_key(column) in classes}
    free = [column for column in grid.columns if column not in (*roles.values(), *by_class.values())]
    if not (by_class or "prediction" in roles or "probability" in roles):
        # A submission usually repeats the heading of the truth's column.
        same = truth_column and (grid.find([truth_column]) or roles.get("truth"))
        column = grid.find(SYNONYMS["value"]) or same
        may_be_teams = team is None and "team" not in roles
        told = {} if column or len(free) < 2 else _told_by_a_word(free)
        others = [name for name in free if name not in told.values()]
        if told and not (may_be_teams and (len(told) > 1 or any(_may_be_answers(grid, n) for n in others))):
            roles |= told
            notes.append(f"{grid.source}: took the predictions from {quoted(told.values())}.")
        elif not column and may_be_teams and free:
            notes.append(f"{grid.source}: read the columns {quoted(free)} as teams.")
            return [
                frame.with_columns(*_answers(grid, name, "answer", "number"), team=pl.lit(name)).pipe(
                    _as_shares, grid, {"number": name} if wants_shares else {}, notes
                )
                for name in free
            ]
        elif not column and len(free) != 1:
            raise InputError(
                f"{grid.source}: none of the columns {quoted(grid.columns)} is known to hold predictions.\n"
                f'Name it "prediction" or "probability", or use {option("columns", {"prediction": "NAME"})}.'
            )
        else:
            roles["prediction"] = column or free[0]
    if "prediction" in roles:
        frame = frame.with_columns(*_answers(grid, roles["prediction"], "answer", "number"))
    numeric = {CLASS_PREFIX + name: column for name, column in by_class.items()}
    if "probability" in roles:
        if (
            name_key(roles["probability"]) == "confidence"
            and "prediction" in roles
            and "probability" not in chosen
        ):
            notes.append(f'{grid.source}: did not use "confidence", which may be that of either class.')
        else:
            numeric["probability"] = roles["probability"]
    frame = frame.with_columns(
        pl.Series(name, grid.numbers(c), nan_to_null=True) for name, c in numeric.items()
    )
    if wants_shares:
        headings = numeric | ({"number": roles["prediction"]} if "prediction" in roles else {})
        frame = _as_shares(frame, grid, headings, notes)
    if "team" in roles:
        return [frame.with_columns(team=grid.required(roles["team"], "team"))]
    return [frame.with_columns(team=pl.lit(team or "model"))]


def _told_by_a_word(columns: list[str]) -> dict[str, str]:
    """Roles for headings such as "Tumour probability" and "AI result". Empty if there is any doubt."""
    words = {column: set(re.findall(r"[a-z]+", column.lower())) for column in columns}
    told: dict[str, str] = {}
    for role, telling in _TELLING_WORDS.items():
        fitting = [column for column in columns if words[column] & telling and column not in told.values()]
        if len(fitting) > 1 or any(words[column] & _DOUBTFUL_WORDS for column in fitting):
            return {}
        if fitting:
            told[role] = fitting[0]
    return told


def _may_be_answers(grid: Grid, column: str) -> bool:
    """Whether this could be another team's column, unlike a software version that is the same in every row."""
    return grid.text(column).drop_nulls().n_unique() > 1


def _as_shares(
    frame: pl.DataFrame, grid: Grid, headings: Mapping[str, str], notes: list[str]
) -> pl.DataFrame:
    """Read 85 under "Score (%)" as 0.85. A spreadsheet's own percentages arrive as shares already."""
    for name, heading in headings.items():
        values = frame[name]
        if re.search(r"(?i)%|percent", heading) and (values > 1).any() and values.is_between(0, 100).all():
            # Rounded, so that 57 meets a threshold of 0.57 exactly.
            frame = frame.with_columns((values / 100).round(14))
            notes.append(f'{grid.source}: read "{heading}" as percentages.')
    return frame


def _prepared(grid: Grid, chosen: Mapping[str, str], notes: list[str]) -> tuple[Grid, dict[str, str]]:
    roles = prediction_roles(grid, chosen)
    if "case" not in roles:
        raise InputError(
            f"{grid.source}: none of the columns {quoted(grid.columns)} is known to hold case ids.\n"
            f'Name it "case", or say which it is with {option("columns", {"case": "NAME"})}.'
        )
    grid = without_summary_rows(grid, roles["case"])
    notes += grid.notes
    return grid, roles


def _keys(grid: Grid, roles: Mapping[str, str]) -> pl.DataFrame:
    task = grid.required(roles["task"], "task") if "task" in roles else pl.lit("")
    keys = pl.DataFrame({"case": grid.required(roles["case"], "case id"), "row": grid.rows})
    return keys.with_columns(task=task, source=pl.lit(grid.source))


def _answers(grid: Grid, column: str, text_name: str, number_name: str) -> tuple[pl.Series, pl.Series]:
    """A column as class names and, where it holds numbers only, as numbers."""
    text = grid.text(column).str.to_lowercase().str.replace(r"^(-?\d+)[.,]0+$", "${1}")
    text = text.set(text.is_in(MISSING_TEXTS).fill_null(False), None)
    looks_numeric = text.str.contains(r"^[-+−]?[\d.,]+(e[-+]?\d+)?\s*%?$").sum()
    mostly_numbers = 2 * looks_numeric > len(text) - text.null_count() and text.n_unique() > 20
    all_numbers = looks_numeric == len(text) - text.null_count()
    numbers = grid.numbers(column) if all_numbers or mostly_numbers else np.full(len(text), np.nan)
    return text.alias(text_name), pl.Series(number_name, numbers, nan_to_null=True)
