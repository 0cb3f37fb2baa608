"""`evenhand survey`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.core.errors import InputError
from evenhand.terminal.display import say
from evenhand.terminal.options import DEFAULT_OUTPUT, Output

if TYPE_CHECKING:
    from evenhand.results.result import Result


def survey(
    *cards: Path,
    decisions: Path | None = None,
    aggregate_only: bool = False,
    template: Path | None = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Review a whole field from many cards.

    Args:
        cards: A folder of cards, or a spreadsheet with one row for each task and screener.
        decisions: The sheet of disagreements from an earlier run, with its decisions filled in.
        aggregate_only: Name no task, challenge or file in any output.
        template: Write an empty screening spreadsheet (.xlsx) here, and do nothing else.
    """
    if template and not cards:
        _write_template(template)
        return
    if template or not cards:
        raise InputError(
            "Name a folder of cards or a screening spreadsheet, or else give --template FILE.xlsx alone."
        )

    from evenhand.surveying.verb import survey as run_survey

    def work() -> "Result":
        result = run_survey(
            cards[0] if len(cards) == 1 else cards, decisions=decisions, aggregate_only=aggregate_only
        )
        edited_in_place = decisions and decisions.resolve() == (output.out / "disagreements.csv").resolve()
        return _beside_the_edited_sheet(result) if edited_in_place and not aggregate_only else result

    output.deliver(work)


def _beside_the_edited_sheet(result: "Result") -> "Result":
    from evenhand.results.result import Result

    (part,) = result._parts
    tables = {
        f"{name}_updated" if name == "disagreements" else name: one for name, one in part.tables.items()
    }
    note = "disagreements.csv holds your decisions and stays as it is. The new list is disagreements_updated.csv."
    return Result(
        [replace(part, tables=tables, notes=(note, *part.notes))], result._provenance, result._title
    )


def _write_template(path: Path) -> None:
    from evenhand.files.folder import write_atomically, writing_to
    from evenhand.surveying.write.screening_sheets import template_bytes

    if path.suffix.lower() != ".xlsx":
        raise InputError(f"--template {path}: end the name in .xlsx, which can hold drop-down lists.")
    if path.exists():
        raise InputError(f"{path} exists already. Move it, or choose another name.")
    with writing_to(path.parent):
        write_atomically(path, template_bytes())
    say(f"Fill in one row for each task and screener, then run: evenhand survey {path}")
