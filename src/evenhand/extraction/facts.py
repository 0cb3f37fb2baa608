"""What `result.json` keeps of an extraction beside its tables: counts, never a report's words."""

from dataclasses import dataclass
from typing import TypeAlias

from evenhand.core.part import Part


@dataclass(frozen=True)
class ExtractionSettings:
    model: str | None
    precedence: tuple[str, ...]  # the methods, from the one that wins down
    attributes: tuple[str, ...]


@dataclass(frozen=True)
class ExtractionFacts:
    cases: int
    tumours: int  # cases with a tumour
    no_tumour: int
    sheet: str  # the file name of the review sheet
    reasons: dict[str, int]  # rows of that sheet, by reason
    rejections: dict[str, int]  # the model's values that failed the quotation check, by reason
    model_accepted: int
    unanswered: int  # cases for which the model gave no usable reply
    labelled_cases: int
    reports: int


ExtractionPart: TypeAlias = Part[ExtractionSettings, ExtractionFacts]
