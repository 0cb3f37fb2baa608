"""Lesions found and missed. A lesion is a connected part of a mask, an instance, a point or a box."""

import math
from collections.abc import Sequence
from functools import partial
from math import inf, nan

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.metric import MetricParameter
from evenhand.geometry.conventions import ConventionName
from evenhand.geometry.matching import assigned, iou_links
from evenhand.metrics import overlap, surface
from evenhand.metrics.lesion_pair import BOXES, POINTS, LesionPair
from evenhand.metrics.mask_metric import OVERLAP, SHARE_OF_REFERENCE, MaskMetric, WhenEmpty
from evenhand.metrics.mask_pair import MaskPair

LESION_PENALTY = 373.0  # mm: BraTS's distance for a missed or false lesion, the diagonal of its scans
FROC_RATES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # false positives per scan
MATCHING_METHOD = "{matching}"
OBJECTS = (POINTS, BOXES)
_FAILURES = (
    "Lesion-wise means left out reference lesions under {min_lesion_volume} mm³, and counted each missed or "
    "false lesion as 0, or as 373 mm, unless a penalty was fixed."
)


def _lesion_wise(whole: MaskMetric, failure: float, *, matched_only: bool) -> MaskMetric:
    """The mean of a metric of whole regions over lesions, in which a missed or false one is worth `failure`."""

    in_tools: dict[ConventionName, WhenEmpty] = {"brats": WhenEmpty(failure, nan, nan)}

    def value(pair: MaskPair) -> float:
        if not pair.counted_lesions.any():  # as for an empty reference
            return failure if pair.matching.unpaired and pair.convention.name not in in_tools else nan
        values = [scores[whole.name] for scores in pair.matched_scores]
        if not matched_only:
            missed = int(pair.counted_lesions.sum()) - len(values)
            values += [failure] * (missed + pair.matching.unpaired)
        return math.fsum(values) / len(values) if values else failure

    name = f"{'matched' if matched_only else 'lesion'}_{whole.name}"
    rest = "that were matched" if matched_only else f"with {failure:g} for each missed or false one"
    return MaskMetric(
        name,
        whole.direction,
        *whole.bounds,
        label=f"{whole.label} of matched lesions" if matched_only else f"lesion-wise {whole.label}",
        unit=whole.unit,
        doc=f"The mean {whole.label} of the lesions {rest}.\n\n"
        f">>> evenhand.metrics.{name}([[1, 0, 0]], [[1, 0, 1]], min_lesion_volume=0)\n"
        f"{float(whole.best_bound) if matched_only else (whole.best_bound + failure) / 2}\n",
        methods=(*whole.methods, MATCHING_METHOD, *([] if matched_only else [_FAILURES])),
        aliases=tuple(name.replace(whole.name, alias) for alias in whole.aliases),
        family=whole.family,
        value=value,
        empty=WhenEmpty(failure, failure, nan),
        in_tools=in_tools,
        of_lesions=True,
        measure=whole.name,
        charging=partial(_lesion_wise, whole, matched_only=matched_only),
    )


lesion_dice = _lesion_wise(overlap.dice, 0, matched_only=False)
lesion_hd95 = _lesion_wise(surface.hd95, LESION_PENALTY, matched_only=False)
lesion_nsd = _lesion_wise(surface.nsd, 0, matched_only=False)
matched_dice = _lesion_wise(overlap.dice, 0, matched_only=True)
matched_hd95 = _lesion_wise(surface.hd95, LESION_PENALTY, matched_only=True)
matched_nsd = _lesion_wise(surface.nsd, 0, matched_only=True)


_matched = partial(MaskMetric.define, of_lesions=True, also_takes=OBJECTS, methods=(MATCHING_METHOD,))
_unmatched = partial(MaskMetric.define, "lower", (0, inf), of_lesions=True, handles_empty=True)


@_matched("higher", (0, 1), empty=SHARE_OF_REFERENCE)
def lesion_sensitivity(pair: LesionPair) -> float:
    """The share of the reference's lesions that were found.

    >>> evenhand.metrics.lesion_sensitivity([[1, 0, 1]], [[1, 0, 0]])
    0.5
    """
    return pair.lesions.shared / pair.lesions.reference


@_matched("lower", (0, inf), label="false positives per scan", empty=WhenEmpty(0, 1, 0), handles_empty=True)
def false_positives(pair: LesionPair) -> float:
    """The number of predicted lesions that found none of the reference's.

    >>> evenhand.metrics.false_positives([[1, 0, 0]], [[1, 0, 1]])
    1.0
    """
    return pair.lesions.prediction - pair.lesions.shared


@_matched("higher", (0, 1), label="lesion F1", empty=OVERLAP)
def lesion_f1(pair: LesionPair) -> float:
    """Twice the lesions found, over the real and the predicted ones together.

    >>> evenhand.metrics.lesion_f1([[1, 0, 1, 0, 0]], [[1, 0, 0, 0, 1]])
    0.5
    """
    reference, prediction, found = pair.lesions
    return 2 * found / (reference + prediction)


@_matched("higher", (0, 1), empty=OVERLAP)
def lesion_precision(pair: LesionPair) -> float:
    """The share of the predicted lesions that found one of the reference's; 0 if there are none.

    >>> evenhand.metrics.lesion_precision([[1, 0, 0]], [[1, 0, 1]])
    0.5
    """
    return pair.lesions.shared / (pair.lesions.prediction or 1)


@_matched(
    "higher",
    (0, 1),
    label="lesion F-beta",
    empty=OVERLAP,
    parameters=(MetricParameter("beta", 1, 1e-6, 1e6),),
)
def lesion_f_beta(pair: LesionPair, *, beta: float) -> float:
    """The lesion F1 in which finding a lesion matters `beta` times as much as avoiding a false one.

    >>> evenhand.metrics.lesion_f_beta([[1, 0, 0]], [[1, 0, 1]], beta=2)
    0.8333333333333334
    """
    reference, prediction, found = pair.lesions
    return (1 + beta**2) * found / (beta**2 * reference + prediction)


@MaskMetric.define(
    "higher", (0, 1), aliases=("pq",), empty=OVERLAP, of_lesions=True, of_instances=True,
    parameters=(MetricParameter("iou", 0.5, 0, 1),),
)  # fmt: skip
def panoptic_quality(pair: MaskPair, *, iou: float) -> float:
    """The F1 of objects that overlap by more than `iou`, times the mean IoU of these pairs.

    From Kirillov et al. (2019). In an array of several labels, each label is an object.

    >>> evenhand.metrics.panoptic_quality([[1, 1, 2, 2]], [[7, 7, 7, 0]])
    0.4444444444444444
    """
    overlap, objects = panoptic_sums(pair, iou)
    return 2 * overlap / objects


def panoptic_sums(pair: MaskPair, iou: float = 0.5) -> list[float]:
    """The sum of the pairs' IoU, and the number of objects on both sides."""
    links, excluded = iou_links(pair.layout), pair.layout.excluded_share > iou
    links = links.where(links.value > iou)
    pairs = links.where(assigned(links, "optimal", pair.candidates))
    excluded[pairs.predicted] = False
    return [math.fsum(pairs.value), float(sum(map(len, pair.layout.sizes)) - excluded.sum())]


@_unmatched(empty=WhenEmpty(1, 1, 0), also_takes=OBJECTS)
def lesion_count_difference(pair: LesionPair) -> float:
    """By how many lesions the prediction and the reference differ, without its sign.

    >>> evenhand.metrics.lesion_count_difference([[1, 1, 1]], [[1, 0, 1]])
    1.0
    """
    return abs(len(pair.layout.sizes[0]) - len(pair.layout.sizes[1]))


@_unmatched(label="false-positive volume", unit="ml", empty=WhenEmpty(0, 1, 0))
def false_positive_volume(pair: MaskPair) -> float:
    """The volume of the predicted lesions that overlap none of the reference's (Gatidis et al. 2024).

    >>> evenhand.metrics.false_positive_volume([[[1, 0, 0]]], [[[1, 0, 1]]], spacing=(10, 10, 10))
    1.0
    """
    sizes = pair.layout.sizes[1] * (pair.layout.excluded_share == 0)
    return pair.millilitres(np.delete(sizes, pair.layout.shared.predicted).sum())


@_unmatched(label="false-negative volume", unit="ml", empty=WhenEmpty(1, 0, 0))
def false_negative_volume(pair: MaskPair) -> float:
    """The volume of the reference's lesions that no predicted one overlaps (Gatidis et al. 2024).

    >>> evenhand.metrics.false_negative_volume([[[1, 0, 1]]], [[[1, 0, 0]]], spacing=(10, 10, 10))
    1.0
    """
    return pair.millilitres(np.delete(pair.layout.sizes[0], pair.layout.shared.reference).sum())


@_matched("higher", (0, 1), empty=SHARE_OF_REFERENCE, methods=())
def patient_sensitivity(pair: LesionPair) -> float:
    """Whether anything was predicted in a scan that has a lesion.

    >>> evenhand.metrics.patient_sensitivity([[1, 0, 0]], [[0, 0, 1]])
    1.0
    """
    return pair.filled[1]


@_matched("higher", (0, 1), empty=WhenEmpty(nan, 0, 1), methods=())
def patient_specificity(pair: LesionPair) -> float:
    """Whether nothing was predicted in a scan that has no lesion.

    >>> evenhand.metrics.patient_specificity([[0, 0, 0]], [[0, 0, 1]])
    0.0
    """
    return nan


@_matched(
    "higher",
    (0, 1),
    label="FROC",
    empty=SHARE_OF_REFERENCE,
    curve_with=("lesion_sensitivity", "false_positives"),
)
def froc(pair: LesionPair) -> float:
    """The mean share of lesions found, at 1/8 to 8 false positives per scan.

    On two masks this is the curve of that one scan, with larger predicted lesions counted first.

    >>> evenhand.metrics.froc([[1, 0, 1]], [[1, 0, 0]])
    0.5
    """
    hits, false_alarms = map(np.array, pair.findings)
    return float(froc_curve(hits, false_alarms, pair.lesions.reference, 1, FROC_RATES).mean())


def froc_curve(
    hits: Floats, false_alarms: Floats, lesions: int, scans: int, rates: Sequence[float]
) -> Floats:
    """From the confidences of true and false findings: the best sensitivity that does not pass each rate."""
    thresholds = np.unique(np.concatenate([hits, false_alarms, [np.inf]]))[::-1]
    found, false = (len(side) - np.searchsorted(np.sort(side), thresholds) for side in (hits, false_alarms))
    reached: Floats = np.append(0.0, found / lesions)[np.searchsorted(false / scans, rates, side="right")]
    return reached
