"""What a record keeps of one region's pair, be it of masks, points or boxes."""

from evenhand.metrics.lesion_pair import LesionPair
from evenhand.metrics.mask_metric import MaskMetric, mask_scores
from evenhand.metrics.user_function import MetricFailure
from evenhand.scoring.jobs import Recipe, TeamRecord


def new_record() -> TeamRecord:
    return TeamRecord(scores={}, evidence={}, predicted=[], findings={}, problems={}, notes=[], detections={})


def record_pair(record: TeamRecord, recipe: Recipe, region: str, pair: LesionPair) -> None:
    of_lesions = recipe.holds_lesions(region)
    metrics = [m for m in recipe.metrics if isinstance(m, MaskMetric) and (of_lesions or not m.of_lesions)]
    try:
        record["scores"][region] = mask_scores(pair, [metric for metric in metrics if not metric.curve_with])
        record["evidence"][region] = evidence_of(recipe, region, pair)
    except MetricFailure as error:
        raise error.at(f'region "{region}"') from error.__cause__
    if pair.filled[1]:
        record["predicted"].append(region)
    if recipe.scores_lesions and of_lesions:
        record["detections"][region] = (pair.matching.found.tolist(), int(pair.matching.false.sum()))
    if any(metric.curve_with for metric in metrics):
        record["findings"][region] = pair.findings


def evidence_of(recipe: Recipe, region: str, pair: LesionPair) -> dict[str, list[float]]:
    return {
        part.evidence_key: part.gather(pair) for part in recipe.gatherers_in(region).values() if part.gather
    }


def both_empty_scores(recipe: Recipe, pair: LesionPair) -> dict[str, float]:
    return mask_scores(
        pair, [metric for metric in recipe.metrics if isinstance(metric, MaskMetric) and metric.code]
    )
