"""What `score` returns."""

from typing import Any

from evenhand.core.predictions import Predictions
from evenhand.inputs.given import Scored
from evenhand.metrics.choosing import Request
from evenhand.results.result import Result, TableAttribute


class Scoring(Result):
    """Each team's scores. Give it to `rank`, `subgroups` or `plan` as it is."""

    scores = TableAttribute("A value for each team, case, region and metric.")
    means = TableAttribute("Each team's mean, or its pooled value, for each region and metric.")
    overall = TableAttribute("With several regions: the mean of the region means, and that of all cells.")
    stand_ins = TableAttribute("How many scores in each mean were not measured, if there are any.")
    problems = TableAttribute("The predictions that could not be scored, and why.")
    matches = TableAttribute("For files: which one was taken for which case.")
    cases = TableAttribute("For masks: the size, count and volume of each reference's lesions.")
    lesions = TableAttribute("For masks: each lesion of the references.")
    detections = TableAttribute("With a metric of lesions: whether each team found each lesion.")
    adjusted = TableAttribute(
        "The scores of empty masks that differ from the convention's, if there are any."
    )
    froc = TableAttribute("With that metric: the sensitivity at each rate of false positives.")
    pooled = TableAttribute("With a pooled metric of masks: the evidence that each case gave it.")

    _requests: tuple[Request, ...] = ()
    _predictions: Predictions | None = None

    def _as_argument(self, name: str) -> Any:
        table = super()._as_argument(name)
        if name != "scores":
            return table
        doubts = tuple(doubt for part in self._parts for doubt in part.doubts)
        pooled, detections = self.tables.get("pooled"), self.tables.get("detections")
        return Scored(table, self._requests, self._predictions, pooled, doubts, detections)
