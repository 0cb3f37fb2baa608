"""How well does it perform?"""

from evenhand.pages.blocks import Block, Section
from evenhand.pages.citations import cited
from evenhand.validating.facts import ValidationPart
from evenhand.validating.report import tables
from evenhand.validating.report.answers import answers
from evenhand.validating.report.charts import curve_blocks
from evenhand.validating.report.methods import methods

_BLOCKS = {
    "questions": tables.question_blocks,
    "performance": tables.performance_blocks,
    "thresholds": tables.threshold_blocks,
    "confusion": tables.confusion_blocks,
    "calibration": tables.calibration_blocks,
    "curves": curve_blocks,
}
_FILES = {
    "questions.csv": "Whether each goal and each claim of non-inferiority is met, overall and in each group.",
    "performance.csv": "Each team's figures with their intervals, overall and in each group.",
    "thresholds.csv": "Each team's threshold.",
    "confusion.csv": "The confusion matrices.",
    "calibration.csv": "Calibration intercepts and slopes, with their verdicts.",
    "curves.csv": "The points and bands of every curve.",
    "cohort.csv": "The cases in each group, and how many are positive.",
    "exclusions.csv": "How many cases were left out or unanswered, and why.",
    "left_out.csv": "Each of those cases.",
}


def build(part: ValidationPart) -> Section:
    blocks: list[Block] = [
        block for name, draw in _BLOCKS.items() if name in part.tables for block in draw(part.tables[name])
    ]
    blocks += tables.cohort_blocks(part)
    sentences = list(methods(part))
    return Section(
        "How well does it perform?", answers(part), blocks, sentences, cited(sentences), files=_FILES
    )
