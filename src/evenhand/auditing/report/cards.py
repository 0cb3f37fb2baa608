"""What the audit's blocks share."""

from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from evenhand.auditing.assessment import AuditPart
from evenhand.auditing.rules import CATEGORY_SHARES
from evenhand.core.part import Part
from evenhand.core.words import counted, listed
from evenhand.pages.blocks import Block, Table

IN_REVIEW = pl.col("category").is_in(list(CATEGORY_SHARES))


def card_choice(part: AuditPart) -> tuple[str, ...]:
    """With several cards, the reader picks one."""
    return ("card",) if part.tables["summary"].height > 1 else ()


def standing_findings(part: AuditPart) -> pl.DataFrame:
    return part.tables["findings"].filter(pl.col("waiver").is_null())


def skipped_sentence(part: Part) -> str:
    if (skipped := part.tables.get("skipped")) is None:
        return ""
    names = listed((PurePath(file).name for file in skipped["file"]), most=4)
    return f"{counted(skipped.height, 'file')} could not be read: {names}."


def skipped_blocks(part: Part) -> Iterator[Block]:
    if (skipped := part.tables.get("skipped")) is not None:
        yield Table(f"{part.kind}-skipped", "Not read", skipped, {"file": "File", "problem": "Problem"})
