"""`evenhand.survey`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.part import Provenance
from evenhand.files.disk import record_input, recording_inputs
from evenhand.files.folder import sha256
from evenhand.files.sources import each_source
from evenhand.files.tabular import TableLike
from evenhand.results.recording import verb
from evenhand.results.result_json import WITHHELD
from evenhand.surveying.analysis import analyse
from evenhand.surveying.merging import MergedTask, decide, merge
from evenhand.surveying.read.decisions import read_decisions
from evenhand.surveying.read.screening import read_screenings
from evenhand.surveying.report.catalogue import catalogue_page
from evenhand.surveying.result import Survey
from evenhand.surveying.screenings import Remarks
from evenhand.surveying.write.merged_cards import merged_card_files
from evenhand.surveying.write.screening_sheets import decisions_bytes

TITLE = "Survey of a field"


@verb
def survey(
    cards: TableLike | Sequence[TableLike],
    *,
    decisions: TableLike | None = None,
    aggregate_only: bool = False,
) -> Survey:
    """Review a whole field from many cards.

    The screenings of each task are merged into one card, and then the cards are counted.

    Args:
        cards: Folders of cards, or spreadsheets with one row for each task and screener.
        decisions: The sheet of disagreements from an earlier run, with its decisions filled in.
        aggregate_only: Name no task, challenge or file in any output.

    Returns:
        A `Survey`, with every share in `summary`, and the screeners' `agreement` and `disagreements`.

    Examples:
        >>> import polars as pl
        >>> sheet = pl.DataFrame({"name": "Liver", "screener": ["A", "B"], "splits.test": [70, 72]})
        >>> evenhand.survey(sheet).disagreements.select("field", "answer_1", "answer_2").rows()
        [('splits.test', '70', '72')]
    """
    if not isinstance(aggregate_only, bool):
        raise InputError(f"{option('aggregate_only')} is {aggregate_only!r}. Give true or false.")
    remarks = Remarks()
    if aggregate_only:
        with _withholding_names():
            tasks = _read(cards, decisions, remarks)
        withheld = {"cards": WITHHELD} | ({} if decisions is None else {"decisions": WITHHELD})
        return Survey([analyse(tasks, remarks, aggregate_only=True)], Provenance(settings=withheld), TITLE)

    tasks = _read(cards, decisions, remarks)
    part = analyse(tasks, remarks, aggregate_only=False)
    files = {"catalogue.html": catalogue_page(part.exports["catalogue"])}
    if any(len(task.screenings) > 1 or task.disputes for task in tasks):
        files |= merged_card_files(tasks)
    if sheet := _next_sheet(decisions) if part.facts.unsettled else None:
        files[sheet] = decisions_bytes(part.tables["disagreements"])
    return Survey([replace(part, facts=replace(part.facts, sheet=sheet), files=files)], title=TITLE)


def _read(
    cards: TableLike | Sequence[TableLike], decisions: TableLike | None, remarks: Remarks
) -> list[MergedTask]:
    sources = each_source(cards)
    tasks = merge(read_screenings(sources, remarks), remarks)
    if not tasks:
        problems = [f"{source}: {why}" for source, why in remarks.left_out[:5]]
        hint = "Name a folder of YAML or JSON cards, or a screening spreadsheet."
        raise InputError("\n".join(["Found no card that can be used.", *(problems or [hint])]))
    by_task = {} if decisions is None else read_decisions(decisions, tasks, remarks)
    return [decide(task, by_task.get(task.label, {}), remarks) for task in tasks]


def _next_sheet(decisions: TableLike | None) -> str:
    """Each round has a sheet of its own, since the one just filled in must not be overwritten."""
    name = Path(decisions).name if isinstance(decisions, str | os.PathLike) else ""
    earlier = re.match(r"(?i)decisions-(\d{1,6})", name)
    return f"decisions-{int(earlier[1]) + 1 if earlier else 1}.xlsx"


@contextmanager
def _withholding_names() -> Iterator[None]:
    """Paths and messages name challenges. The inputs are recorded as one hash of their hashes."""
    with recording_inputs() as inputs:
        try:
            yield
        except (InputError, OSError):
            raise InputError(
                "The cards or the decisions cannot be found or read. The reason may name a challenge: "
                f"run without {option('aggregate_only', True)} to see it."
            ) from None
        finally:
            digest = sha256("".join(sorted(inputs.values())).encode())
            inputs.clear()
    record_input(WITHHELD, digest)
