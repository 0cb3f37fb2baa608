"""`evenhand survey`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.files.folder import write_atomically, writing_to
from evenhand.surveying import verb
from evenhand.surveying.result import Survey
from evenhand.surveying.write.screening_sheets import template_bytes
from evenhand.terminal.commands import DEFAULT_OUT, Call, Out, command, delivered
from evenhand.terminal.display import say


@command(verb.survey)
def survey(call: Call, *, template: Path | None = None, out: Out = DEFAULT_OUT) -> None:
    """Run the survey, or write its template.

    Args:
        template: Write an empty screening spreadsheet (.xlsx) here, and do nothing else.
    """
    cards, decisions = call.keywords["cards"], call.keywords.get("decisions")
    if bool(template) == bool(cards):
        raise InputError(
            "Name a folder of cards or a screening spreadsheet, or else give --template FILE.xlsx alone."
        )
    if template:
        _write_template(template)
        return
    call = partial(call, cards=cards[0] if len(cards) == 1 else cards)
    edited_in_place = decisions and decisions.resolve() == (out / "disagreements.csv").resolve()
    if edited_in_place and not call.keywords.get("aggregate_only"):
        call = partial(_keeping_the_edited_sheet, call)
    delivered(call, out)


def _keeping_the_edited_sheet(call: Call) -> Survey:
    result = call()
    (part,) = result._parts
    tables = {
        f"{name}_updated" if name == "disagreements" else name: rows for name, rows in part.tables.items()
    }
    note = "disagreements.csv holds your decisions and stays as it is. The new list is disagreements_updated.csv."
    return Survey(
        [replace(part, tables=tables, notes=(note, *part.notes))], result._provenance, result._title
    )


def _write_template(path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"--template {path}: end the name in .xlsx, which can hold drop-down lists.")
    if path.exists():
        raise InputError(f"{path} exists already. Move it, or choose another name.")
    with writing_to(path.parent):
        write_atomically(path, template_bytes())
    say(f"Fill in one row for each task and screener, then run: evenhand survey {path}")
