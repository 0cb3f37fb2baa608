"""The teams' records of all cases, as arrays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.metric import Metric
from evenhand.scoring.jobs import ScoredCase
from evenhand.scoring.summary import ScoreCube


class Gathered(NamedTuple):
    cube: ScoreCube
    predicted: Bools  # team x case x region: the prediction is not empty
    failed: Bools  # the same: it could not be scored


def gathered(
    teams: Sequence[str], regions: Sequence[str], metrics: Sequence[Metric], cases: Mapping[str, ScoredCase]
) -> Gathered:
    shape, place = (len(teams), len(cases), len(regions)), {name: index for index, name in enumerate(regions)}
    values = np.full((*shape, len(metrics)), np.nan)
    predicted, failed = np.zeros(shape, bool), np.zeros(shape, bool)
    for case, scored in enumerate(cases.values()):
        for team, name in enumerate(teams):
            record = scored.teams[name]
            for region in record.get("scores", {}).keys() & place:
                scores = record["scores"][region]
                values[team, case, place[region]] = [scores.get(metric.name, np.nan) for metric in metrics]
                predicted[team, case, place[region]] = region in record.get("predicted", ())
            for region in record.get("problems", ()):
                failed[team, case, place[region] if region else slice(None)] = True
    expected = ~np.isnan(values).all(axis=0) | failed[..., None].all(axis=0)
    return Gathered(ScoreCube(teams, list(cases), regions, metrics, values, expected), predicted, failed)
