"""What the audit's blocks share."""

import polars as pl

from evenhand.auditing.rules import CATEGORY_SHARES
from evenhand.core.part import Part

IN_REVIEW = pl.col("category").is_in(list(CATEGORY_SHARES))


def card_choice(part: Part) -> tuple[str, ...]:
    """With several cards, the reader picks one."""
    return ("card",) if part.tables["summary"].height > 1 else ()


def standing_findings(part: Part) -> pl.DataFrame:
    return part.tables["findings"].filter(pl.col("waiver").is_null())
