"""Generated reports against one real report."""

from typing import cast

from evenhand.core.arrays import Array
from evenhand.metrics.per_case import case_scores
from evenhand.metrics.text import TextPair
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TaskKind, TeamRecord, only_file
from evenhand.scoring.read.arguments import Given
from evenhand.scoring.read.submissions import Files, Submissions


class RealText:
    def __init__(self, recipe: Recipe, files: Files) -> None:
        self._recipe, self._text = recipe, cast(Array, only_file(files))
        unanswered = TextPair(self._text.item(), "")
        self.record: ReferenceRecord = {"labels": [], "evidence": self._evidence(unanswered)}

    def score(self, files: Files) -> TeamRecord:
        pair = TextPair.of_arrays(self._text, cast(Array, only_file(files)))
        return {"scores": {"": case_scores(pair, self._recipe.metrics)}, "evidence": self._evidence(pair)}

    def _evidence(self, pair: TextPair) -> dict[str, dict[str, list[float]]]:
        parts = self._recipe.gatherers.values()
        return {"": {part.evidence_key: part.gather(pair) for part in parts if part.gather}}


def _read(given: Given) -> Submissions:
    from evenhand.scoring.read.texts import text_submissions  # it loads polars, which no worker needs

    return text_submissions(given.references, given.predictions, given.replacements, given.unwanted)


TEXT = TaskKind(
    "text",
    TextPair.holds,
    lambda *_: ["bleu", "rouge_l"],
    RealText,
    (".txt",),
    read=_read,
    options=("replacements", "unwanted"),
)
