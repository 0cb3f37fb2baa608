"""What the audit's blocks share."""

import polars as pl

from evenhand.auditing.assessment import AuditPart
from evenhand.auditing.rules import CATEGORY_SHARES

IN_REVIEW = pl.col("category").is_in(list(CATEGORY_SHARES))


def card_choice(part: AuditPart) -> tuple[str, ...]:
    """With several cards, the reader picks one."""
    return ("card",) if part.tables["summary"].height > 1 else ()


def standing_findings(part: AuditPart) -> pl.DataFrame:
    return part.tables["findings"].filter(pl.col("waiver").is_null())
