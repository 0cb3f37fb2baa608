"""`evenhand.survey`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand.core.errors import InputError
from evenhand.core.part import Provenance
from evenhand.files.disk import record_input, recording_inputs
from evenhand.files.folder import sha256
from evenhand.files.tabular import TableLike
from evenhand.results.recording import verb
from evenhand.results.result import Result
from evenhand.results.result_json import WITHHELD
from evenhand.surveying.analysis import analyse
from evenhand.surveying.merging import Task, decide, merge
from evenhand.surveying.read.decisions import read_decisions
from evenhand.surveying.read.screening import read_screenings
from evenhand.surveying.report.catalogue import catalogue_page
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
) -> Result:
    """Review a field: merge each task's screenings, then count what the cards say.

    Args:
        cards: A folder of cards, a screening spreadsheet or frame, or several of these.
        decisions: The sheet of disagreements from an earlier run, with its `decision` column filled in.
        aggregate_only: Name no task, challenge or file in any output.
    """
    if not isinstance(aggregate_only, bool):
        raise InputError(f"aggregate_only is {aggregate_only!r}. Give true or false.")
    remarks = Remarks()
    if aggregate_only:
        with _withholding_names():
            tasks = _read(cards, decisions, remarks)
        withheld = {"cards": WITHHELD} | ({} if decisions is None else {"decisions": WITHHELD})
        return Result([analyse(tasks, remarks, aggregate_only=True)], Provenance(settings=withheld), TITLE)

    tasks = _read(cards, decisions, remarks)
    part = analyse(tasks, remarks, aggregate_only=False)
    files = {"catalogue.html": catalogue_page(part.exports["catalogue"])}
    if any(len(task.screenings) > 1 or task.disputes for task in tasks):
        files |= merged_card_files(tasks)
    facts = dict(part.facts)
    if part.facts["unsettled"]:
        facts["sheet"] = _next_sheet(decisions)
        files[facts["sheet"]] = decisions_bytes(part.tables["disagreements"])
    return Result([replace(part, facts=facts, files=files)], title=TITLE)


def _read(
    cards: TableLike | Sequence[TableLike], decisions: TableLike | None, remarks: Remarks
) -> list[Task]:
    sources: list[Any] = list(cards) if isinstance(cards, list | tuple) else [cards]
    tasks = merge(read_screenings(sources, remarks), remarks)
    if not tasks:
        problems = [f"{source}: {why}" for source, why in remarks.left_out[:5]]
        hint = "Name a folder of YAML or JSON cards, or a screening spreadsheet."
        raise InputError("\n".join(["Found no card that can be used.", *(problems or [hint])]))
    return tasks if decisions is None else decide(tasks, read_decisions(decisions, tasks, remarks), remarks)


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
                "run without --aggregate-only to see it."
            ) from None
        finally:
            digest = sha256("".join(sorted(inputs.values())).encode())
            inputs.clear()
    record_input(WITHHELD, digest)
