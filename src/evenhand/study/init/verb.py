"""Write the card and the study file, prefilled from the user's tables and records."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evenhand.auditing.cohort import CaseGroups
from evenhand.auditing.prefill import prefilled
from evenhand.auditing.read.card_records import read_record
from evenhand.auditing.write.card_template import SCHEMA_FILE, card_template, schema_text
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.words import listed
from evenhand.files.folder import write_atomically, writing_to
from evenhand.inputs.cases import read_cases
from evenhand.study.init.template import study_template

PathLike = str | os.PathLike[str]


def init(
    scores: PathLike | Sequence[PathLike] = (),
    *,
    cases: PathLike | None = None,
    records: Sequence[PathLike] = (),
    out: PathLike = ".",
) -> list[Path]:
    """Write a card and a study file to fill in. A file that exists is never overwritten.

    Args:
        scores: Score tables, for the study file to name.
        cases: One row per case. Its counts and distributions go into the card.
        records: Croissant, Hugging Face, Zenodo, DataCite or BIDS files, for the card to name.
        out: The folder to write into.

    Returns:
        The files that were written, the card's JSON Schema among them.
    """
    folder = Path(out)
    tables = [Path(path) for path in ([scores] if isinstance(scores, str | os.PathLike) else scores)]
    for path in tables:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
    card, study = folder / "card.yaml", folder / "study.yaml"
    if os.path.lexists(card) and os.path.lexists(study):
        raise InputError(
            f"{listed(map(str, (card, study)))} exist already. Move them, or choose another {option('out')}."
        )
    values: dict[str, Any] = {} if cases is None else prefilled(CaseGroups(read_cases(cases)))
    values["records"] = [Path(os.path.relpath(path, folder)).as_posix() for path in records]
    for record in records:
        values.setdefault("name", read_record(Path(record)).card.name)
    values.setdefault("name", folder.resolve().name or "My task")
    files = {
        card: card_template(values),
        study: study_template(tables, None if cases is None else Path(cases), card, folder),
        folder / SCHEMA_FILE: schema_text(),
    }
    written = [path for path in files if not os.path.lexists(path)]
    with writing_to(folder):
        for path in written:
            write_atomically(path, files[path].encode(errors="replace"))
    return written
