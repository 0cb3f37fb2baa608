"""Lesions found and missed. A lesion is a connected part of a mask, and lesions are matched one to one."""

import math
from collections.abc import Sequence
from functools import partial
from math import inf, nan

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.metrics import overlap, surface
from evenhand.metrics.mask_metric import OVERLAP, SHARE_OF_REFERENCE, MaskMetric, WhenEmpty
from evenhand.metrics.mask_pair import MaskPair

LESION_PENALTY = 373.0  # mm: BraTS's distance for a missed or false lesion, the diagonal of its scans
FROC_RATES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # false positives per scan
_MATCHING = (
    "Lesions were connected components, matched one to one for the greatest total Dice and found at {found}."
)
_FAILURES = (
    "Lesion-wise means left out reference lesions under {min_lesion_volume} mm³, and counted each missed or "
    "false lesion as 0, or as 373 mm, unless a penalty was fixed."
)


def _lesion_wise(whole: MaskMetric, failure: float, *, matched_only: bool) -> MaskMetric:
    """The mean of a metric of whole regions over lesions, in which a missed or false one is worth `failure`."""

    def value(pair: MaskPair) -> float:
        if not pair.counted_lesions.any():
            return nan
        values = [scores[whole.name] for scores in pair.matched_scores]
        if not matched_only:
            missed = int(pair.counted_lesions.sum()) - len(values)
            values += [failure] * (missed + pair.lesions.prediction - len(pair.matching.predicted))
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
        methods=(*whole.methods, _MATCHING, *([] if matched_only else [_FAILURES])),
        aliases=tuple(name.replace(whole.name, alias) for alias in whole.aliases),
        family=whole.family,
        value=value,
        empty=WhenEmpty(failure, failure, nan),
        in_tools={"brats": WhenEmpty(failure, nan, nan)},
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


@MaskMetric.define("higher", (0, 1), empty=SHARE_OF_REFERENCE, of_lesions=True, methods=(_MATCHING,))
def lesion_sensitivity(pair: MaskPair) -> float:
    """The share of the reference's lesions that were found.

    >>> evenhand.metrics.lesion_sensitivity([[1, 0, 1]], [[1, 0, 0]])
    0.5
    """
    return pair.lesions.shared / pair.lesions.reference


@MaskMetric.define(
    "lower", (0, inf), label="false positives per scan", empty=WhenEmpty(0, 1, 0), handles_empty=True,
    of_lesions=True, methods=(_MATCHING,),
)  # fmt: skip
def false_positives(pair: MaskPair) -> float:
    """The number of predicted lesions that found none of the reference's.

    >>> evenhand.metrics.false_positives([[1, 0, 0]], [[1, 0, 1]])
    1.0
    """
    return pair.lesions.prediction - pair.lesions.shared


@MaskMetric.define("higher", (0, 1), label="lesion F1", empty=OVERLAP, of_lesions=True, methods=(_MATCHING,))
def lesion_f1(pair: MaskPair) -> float:
    """Twice the lesions found, over the real and the predicted ones together.

    >>> evenhand.metrics.lesion_f1([[1, 0, 1, 0, 0]], [[1, 0, 0, 0, 1]])
    0.5
    """
    reference, prediction, found = pair.lesions
    return 2 * found / (reference + prediction)


@MaskMetric.define("higher", (0, 1), empty=SHARE_OF_REFERENCE, of_lesions=True)
def patient_sensitivity(pair: MaskPair) -> float:
    """Whether anything was predicted in a scan that has a lesion.

    >>> evenhand.metrics.patient_sensitivity([[1, 0, 0]], [[0, 0, 1]])
    1.0
    """
    return pair.voxels.prediction > 0


@MaskMetric.define("higher", (0, 1), empty=WhenEmpty(nan, 0, 1), of_lesions=True)
def patient_specificity(pair: MaskPair) -> float:
    """Whether nothing was predicted in a scan that has no lesion.

    >>> evenhand.metrics.patient_specificity([[0, 0, 0]], [[0, 0, 1]])
    0.0
    """
    return nan


@MaskMetric.define(
    "higher", (0, 1), label="FROC", empty=SHARE_OF_REFERENCE, of_lesions=True, methods=(_MATCHING,),
    curve_with=("lesion_sensitivity", "false_positives"),
)  # fmt: skip
def froc(pair: MaskPair) -> float:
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
