"""Metrics of masks, points, boxes and texts that pool all cases, from the evidence that each case gave.

Every kind of evidence is a list of numbers, of which the first is 0 only where the reference is empty. With several
regions, a metric is the mean of its values in those where it has one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.arrays import Array, Bools, Floats, Ints, ratio
from evenhand.core.errors import InputError
from evenhand.core.metric import Direction, MetricParameter
from evenhand.geometry.masks import spread
from evenhand.metrics.classification import over_classes
from evenhand.metrics.lesion_pair import BOXES, POINTS, LesionPair
from evenhand.metrics.lesions import FROC_RATES, MATCHING_METHOD, panoptic_sums
from evenhand.metrics.mask_pair import MaskPair
from evenhand.metrics.per_case import same_shape
from evenhand.metrics.pooled import EVIDENCE, PooledMetric, Sample, weighted_mean
from evenhand.metrics.text import LONGEST_PHRASE, TextPair, shared_phrases, shared_sequence
from evenhand.stats.concordance import weighted_auc

# Spaced as pycocotools spaces them, to the last bit.
_IOUS, _RECALLS = np.append(np.linspace(0.05, 0.45, 9), np.linspace(0.5, 0.95, 10)), np.linspace(0, 1, 101)
_MOST_CANDIDATES = 100  # that COCO counts, of a class in an image
_FOR = " for "
_ROUNDING = 1e-9  # of sums of weights


@dataclass(frozen=True)
class Evidence:
    name: str
    gather: Callable[[Any], list[float]]
    length: Callable[[Floats], float]  # of a sound list that starts so
    takes: tuple[str, ...] = (MaskPair.holds,)
    holding: str = "masks"  # what arrays hold
    of_lesions: bool = True

    def is_sound(self, numbers: Floats) -> bool:
        return len(numbers) > 2 and numbers[:3].min() >= 0 and len(numbers) == self.length(numbers)


def _gather_findings(pair: LesionPair) -> list[float]:
    """The counts of lesions, hits, false and ignored candidates; then the confidences of the last three."""
    (hits, false), matching = pair.findings, pair.matching
    ignored = pair.candidates[matching.ignored].tolist()
    return [pair.lesions.reference, len(hits), len(false), len(ignored), *hits, *false, *ignored]


def _gather_overlaps(pair: LesionPair) -> list[float]:
    """The objects, the candidates and the case's order; then each one's confidence, and then its outcomes."""
    from evenhand.geometry.thresholds import outcomes_by_threshold

    if not pair.filled[1]:
        return [len(pair.layout.sizes[0]), 0, pair.order]
    kept = np.argsort(-pair.candidates, kind="stable")[:_MOST_CANDIDATES]
    outcomes = outcomes_by_threshold(pair.layout, kept, _IOUS)
    return [
        len(pair.layout.sizes[0]),
        len(kept),
        pair.order,
        *pair.candidates[kept].tolist(),
        *outcomes.tolist(),
    ]


def _gather_volumes(pair: MaskPair) -> list[float]:
    """In mm³, or a case would weigh more for being scanned more finely."""
    return [count * prod(pair.measuring.spacing) for count in pair.voxels]


_FINDINGS = Evidence(
    "findings",
    _gather_findings,
    lambda head: 4 + head[1:4].sum(),
    (MaskPair.holds, POINTS, BOXES),
    "confidences",
)
_OVERLAPS = Evidence(
    "overlaps", _gather_overlaps, lambda head: 3 + 2 * head[1], (MaskPair.holds, BOXES), "confidences"
)
_VOXELS = Evidence("voxels", _gather_volumes, lambda _: 3, of_lesions=False)
_PAIRS = Evidence(
    "pairs", lambda pair: [len(pair.layout.sizes[0]), *panoptic_sums(pair)], lambda _: 3, holding="instances"
)
_PHRASES = Evidence(
    "phrases", shared_phrases, lambda _: 2 + LONGEST_PHRASE, (TextPair.holds,), of_lesions=False
)
_SEQUENCE = Evidence("sequence", shared_sequence, lambda _: 3, (TextPair.holds,), of_lesions=False)
KINDS = {evidence.name: evidence for evidence in (_FINDINGS, _OVERLAPS, _VOXELS, _PAIRS, _PHRASES, _SEQUENCE)}


class _Cases:
    """The evidence of one region, end to end."""

    def __init__(self, lists: Sequence[Floats] | Array) -> None:
        lengths = np.fromiter(map(len, lists), np.intp)
        self.numbers, self.starts = np.concatenate(list(lists)), np.cumsum(lengths) - lengths

    def item(self, index: int) -> Floats:
        return self.numbers[self.starts + index]

    def items(self, first: Floats | int, counts: Floats) -> tuple[Ints, Floats]:
        """Of each case so many numbers: their cases, and the numbers."""
        case, at = spread(self.starts + np.asarray(first, np.intp), counts.astype(np.intp))
        return case, self.numbers[at]


@dataclass(frozen=True, kw_only=True, repr=False)
class GatheredMetric(PooledMetric):
    kind: Evidence

    @property
    def evidence_key(self) -> str:
        return key_of(self.kind)

    def of_arrays(self, reference: ArrayLike, prediction: ArrayLike, **options: Any) -> float:
        """The first axis holds the cases, each a 2D or 3D image. Lists of images may differ in their shapes."""
        sides: Any = reference, prediction
        is_list = all(hasattr(side, "__len__") and not isinstance(side, str) for side in sides)
        if not is_list or not 0 < len(sides[0]) == len(sides[1]):
            raise InputError(
                f"{self.name} pools cases. Give equally many references and predictions, in two lists."
            )
        lists = np.empty((len(sides[0]), 1), object)
        for case, images in enumerate(zip(*sides, strict=True)):
            pair = self._pair(*images, **options)
            lists[case, 0] = np.array(self.kind.gather(pair), float)
        zeros = np.zeros(len(lists))
        return float(
            self.value(Sample(zeros, zeros, evidence={self.evidence_key: lists}), zeros[None] + 1)[0]
        )

    def _pair(self, reference: Any, prediction: Any, **options: Any) -> MaskPair | TextPair:
        if TextPair.holds in self.kind.takes:
            if not (isinstance(reference, str) and isinstance(prediction, str)):
                raise InputError(f"{self.name} takes two lists of strings, with a text for each case.")
            return TextPair(reference, prediction, **options)
        arrays = same_shape(reference, prediction)
        if arrays[0].ndim < 2:
            raise InputError(
                f"{self.name} pools cases. Put a single image in a list: [reference], [prediction]."
            )
        return MaskPair.of_arrays(*arrays, **{"holding": self.kind.holding, **options})


def key_of(kind: Evidence) -> str:
    """Apart from any name of a user's metric."""
    return f"<{kind.name}>"


def stored_name(part: PooledMetric, metric: str) -> str:
    """In pooled.csv, of the evidence that a `metric` needs for one of its parts."""
    return f"{part.kind.name}{_FOR}{metric}" if isinstance(part, GatheredMetric) else part.name


def key_and_metric(stored: str) -> tuple[str, str]:
    """Where a sample holds this evidence, and the metric that it was gathered for."""
    kind, _, metric = stored.partition(_FOR)
    return (key_of(KINDS[kind]), metric) if kind in KINDS and metric else (stored, stored)


def _pooling(
    kind: Evidence, direction: Direction = "higher", high: float = 1, **fields: Any
) -> Callable[[Callable[..., Floats]], GatheredMetric]:
    needs = "scores" if kind.holding == "confidences" else "answers"

    def define(pool: Callable[..., Floats]) -> GatheredMetric:
        @wraps(pool)
        def value(sample: Sample, weights: Floats, **parameters: float) -> Floats:
            regions = []
            for lists in sample.evidence[key_of(kind)].T:
                annotated = np.fromiter(map(len, lists), np.intp) > 0
                if annotated.any():
                    own = weights if annotated.all() else weights[:, annotated]
                    regions.append(pool(_Cases(lists[annotated]), own, **parameters))
            return over_classes(regions or [np.full(len(weights), np.nan)])

        return GatheredMetric.define(
            direction, (0, high), takes=EVIDENCE, also_takes=kind.takes, kind=kind, gather=kind.gather, usual=False,
            **{"methods": (MATCHING_METHOD,) * (kind is _FINDINGS), "needs": needs, **fields},
        )(value)  # fmt: skip

    return define


class _Curve(NamedTuple):
    """Row x the confidences of the hits, from the highest: the weight of the candidates that reach each."""

    hits: Floats
    false: Floats
    lesions: Floats  # row


def _running(weights: Floats, case: Ints, step: Ints, steps: int) -> Floats:
    """Row x step: the weight of the candidates up to each. One past the last step is in none."""
    from scipy.sparse import csr_array

    kept = step < steps
    counts = csr_array((np.ones(int(kept.sum())), (step[kept], case[kept])), (steps, weights.shape[1]))
    running: Floats = np.cumsum(counts @ weights.T, axis=0).T
    return running


def _curve(cases: _Cases, weights: Floats, *, with_ties: bool = True) -> _Curve:
    """`with_ties` counts the false candidates that are just as sure as a hit."""
    hits, false = cases.items(4, cases.item(1)), cases.items(4 + cases.item(1), cases.item(2))
    levels = np.unique(-hits[1])
    steps = (
        np.searchsorted(levels, -hits[1]),
        np.searchsorted(levels, -false[1], "left" if with_ties else "right"),
    )
    return _Curve(
        _running(weights, hits[0], steps[0], len(levels)),
        _running(weights, false[0], steps[1], len(levels)),
        weights @ cases.item(0),
    )


def _sensitivities(cases: _Cases, weights: Floats, rates: Sequence[float]) -> Floats:
    """The mean over the rates."""
    return np.asarray(_found_within(cases, weights, rates).mean(axis=0))


def _found_within(cases: _Cases, weights: Floats, rates: Sequence[float]) -> Floats:
    curve, scans = _curve(cases, weights), weights.sum(axis=1, keepdims=True)
    found = [
        curve.hits.max(axis=1, where=curve.false <= rate * scans + _ROUNDING, initial=0) for rate in rates
    ]
    return ratio(np.array(found), curve.lesions)


def lesions_found(sample: Sample, weights: Floats, rates: Floats) -> Floats:
    """Row x rate: the share of the lesions found within so many false positives per scan."""
    regions = []
    for lists in sample.evidence[key_of(_FINDINGS)].T:
        if (annotated := np.fromiter(map(len, lists), np.intp) > 0).any():
            regions.append(_found_within(_Cases(lists[annotated]), weights[:, annotated], rates.tolist()))
    return over_classes(regions).T


def _interpolated_sensitivities(cases: _Cases, weights: Floats, rates: Sequence[float]) -> Floats:
    """The same on straight lines between the curve's points, which slope only where hits tie with false candidates."""
    curve, scans = _curve(cases, weights), weights.sum(axis=1, keepdims=True)
    tied = curve.false - _curve(cases, weights, with_ties=False).false
    excess = (np.maximum(curve.false - rate * scans - _ROUNDING, 0) for rate in rates)
    shares = sum(np.maximum(1 - over / np.maximum(tied, _ROUNDING**2), 0) for over in excess)
    return ratio((np.diff(curve.hits, axis=1, prepend=0) * shares).sum(axis=1) / len(rates), curve.lesions)


@_pooling(_VOXELS, label="aggregated Dice", aliases=("dice_agg", "dsc_agg"), test="swap")
def aggregated_dice(cases: _Cases, weights: Floats) -> Floats:
    """The Dice of all cases' volumes together, so that large structures weigh more (Andrearczyk et al. 2023).

    >>> evenhand.metrics.aggregated_dice([[[1, 1, 1]], [[1, 0, 0]]], [[[1, 1, 1]], [[0, 1, 0]]])
    0.75
    """
    return ratio(2 * weights @ cases.item(2), weights @ (cases.item(0) + cases.item(1)))


@_pooling(_PAIRS, label="pooled panoptic quality")
def pooled_pq(cases: _Cases, weights: Floats) -> Floats:
    """The panoptic quality of all cases' objects together (Graham et al. 2024). Each label of an array is an object.

    >>> evenhand.metrics.pooled_pq([[[1, 2, 3]], [[1, 0, 0]]], [[[3, 2, 1]], [[0, 1, 0]]])
    0.75
    """
    return ratio(2 * weights @ cases.item(1), weights @ cases.item(2))


@_pooling(_FINDINGS, label="pooled F1", nicknames=("f1",), needs="answers")
def pooled_f1(cases: _Cases, weights: Floats) -> Floats:
    """The F1 of all cases' lesions together.

    >>> evenhand.metrics.pooled_f1([[[1, 0, 1, 0, 1]], [[1, 0]]], [[[1, 0, 1, 0, 1]], [[0, 1]]])
    0.75
    """
    return ratio(2 * weights @ cases.item(1), weights @ (cases.item(0) + cases.item(1) + cases.item(2)))


@_pooling(_FINDINGS, label="pooled precision", needs="answers")
def pooled_precision(cases: _Cases, weights: Floats) -> Floats:
    """The share of all cases' candidates that hit a lesion, and 0 with no candidate.

    >>> evenhand.metrics.pooled_precision([[[1, 0, 1, 0, 1]], [[1, 0]]], [[[1, 0, 1, 0, 1]], [[0, 1]]])
    0.75
    """
    return np.nan_to_num(ratio(weights @ cases.item(1), weights @ (cases.item(1) + cases.item(2))))


@_pooling(_FINDINGS, label="pooled recall", needs="answers")
def pooled_recall(cases: _Cases, weights: Floats) -> Floats:
    """The share of all cases' lesions that were found.

    >>> evenhand.metrics.pooled_recall([[[1, 0, 1, 0, 1]], [[1, 0]]], [[[1, 0, 1, 0, 1]], [[0, 0]]])
    0.75
    """
    return ratio(weights @ cases.item(1), weights @ cases.item(0))


@_pooling(_FINDINGS, label="lesion-level AP", nicknames=("ap", "average_precision"))
def lesion_ap(cases: _Cases, weights: Floats) -> Floats:
    """The mean over all lesions of the precision at which each is found, and 0 for one that never is.

    >>> evenhand.metrics.lesion_ap([[[1, 0, 0]], [[0, 0, 0]]], [[[0.6, 0, 0]], [[0, 0, 0.9]]])
    0.5
    """
    hits, false, lesions = _curve(cases, weights)
    precision = hits / np.maximum(hits + false, _ROUNDING)
    return ratio(np.einsum("ij,ij->i", np.diff(hits, axis=1, prepend=0), precision), lesions)


@_pooling(
    _FINDINGS, label="patient-level AUROC", aliases=("patient_auroc",), nicknames=("auroc", "auc"), methods=()
)
def patient_auc(cases: _Cases, weights: Floats) -> Floats:
    """How well a scan's most confident candidate tells scans with a lesion from those without.

    >>> evenhand.metrics.patient_auc([[[1, 0, 0]], [[0, 0, 0]]], [[[0, 0, 0.9]], [[0, 0, 0.6]]])
    1.0
    """
    highest = np.full(len(cases.starts), -np.inf)
    np.maximum.at(highest, *cases.items(4, cases.item(1) + cases.item(2) + cases.item(3)))
    return weighted_auc(cases.item(0) > 0, highest, weights)


@_pooling(
    _FINDINGS, label="FROC score", aliases=("cpm",), nicknames=("froc",), test="bootstrap",
    parameters=(MetricParameter("interpolate", 0, 0, 1),),
)  # fmt: skip
def froc_score(cases: _Cases, weights: Floats, *, interpolate: float) -> Floats:
    """The mean share of all lesions found, at 1/8, 1/4, 1/2, 1, 2, 4 and 8 false positives per scan.

    With `interpolate=1`, straight lines join the points of the curve. That matters only where confidences tie.

    >>> evenhand.metrics.froc_score([[[1, 0, 1]], [[0, 0, 0]]], [[[0.9, 0, 0]], [[0, 0, 0.6]]])
    0.5
    """
    return (_interpolated_sensitivities if interpolate else _sensitivities)(cases, weights, FROC_RATES)


@_pooling(
    _FINDINGS, label="lesions found", parameters=(MetricParameter("false_positives", 1),), test="bootstrap"
)
def sensitivity_at_false_positives(cases: _Cases, weights: Floats, *, false_positives: float) -> Floats:
    """The greatest share of all lesions that is found within so many `false_positives` per scan.

    >>> evenhand.metrics.sensitivity_at_false_positives([[[1, 0, 0]]], [[[0.6, 0, 0.9]]], false_positives=0.5)
    0.0
    """
    return _sensitivities(cases, weights, [false_positives])


@_pooling(
    _FINDINGS, "lower", inf, label="false positives per scan", test="bootstrap",
    parameters=(MetricParameter("sensitivity", 0.8, 1e-6, 1),),
)  # fmt: skip
def false_positives_at_sensitivity(cases: _Cases, weights: Floats, *, sensitivity: float) -> Floats:
    """The fewest false positives per scan at which that share of all lesions is found; infinite if it never is.

    >>> evenhand.metrics.false_positives_at_sensitivity([[[1, 0, 0]]], [[[0.6, 0, 0.9]]])
    1.0
    """
    hits, false, lesions = _curve(cases, weights)
    fewest = false.min(axis=1, where=hits >= sensitivity * lesions[:, None] - _ROUNDING, initial=inf)
    return ratio(fewest, weights.sum(axis=1) * (lesions > 0))


@_pooling(
    _OVERLAPS, label="mAP", aliases=("map", "mean_average_precision"),
    parameters=(MetricParameter("from_iou", 0.5, 0.05, 0.95), MetricParameter("to_iou", 0.95, 0.05, 0.95)),
    methods=("mAP followed COCO's evaluation (Lin et al. 2014), with up to 100 candidates of a class in a case.",),
)  # fmt: skip
def mean_ap(cases: _Cases, weights: Floats, *, from_iou: float, to_iou: float) -> Floats:
    """COCO's mean average precision, over the IoUs from `from_iou` to `to_iou` in steps of 0.05, and the classes.

    >>> evenhand.metrics.mean_ap([[[1, 1, 1, 1]]], [[[0.9, 0.9, 0.9, 0]]])
    0.6
    """
    steps = np.array([from_iou, to_iou]) * 20
    if from_iou > to_iou or not np.allclose(steps, steps.round()):
        raise InputError(
            f"mean_ap runs from an IoU of {from_iou:g} to {to_iou:g}. Give rising multiples of 0.05."
        )
    (case, confidence), (_, codes) = (cases.items(3 + skip * cases.item(1), cases.item(1)) for skip in (0, 1))
    order = np.lexsort((cases.item(2)[case], -confidence))
    case, codes, objects = case[order], codes[order].astype(np.int64), weights @ cases.item(0)
    outcomes = (codes // 3**level % 3 for level in range(round(steps[0]) - 1, round(steps[1])))
    values = [_interpolated_ap(weights, case, outcome == 1, outcome == 0, objects) for outcome in outcomes]
    return np.where(objects > 0, np.sum(values, axis=0) / len(values), np.nan)


@_pooling(_OVERLAPS, label="mAR", aliases=("mean_average_recall",))
def mean_ar(cases: _Cases, weights: Floats) -> Floats:
    """COCO's average recall with 100 candidates, over the IoUs from 0.5 to 0.95 and the classes.

    >>> evenhand.metrics.mean_ar([[[1, 1, 1, 1]]], [[[0.9, 0.9, 0.9, 0]]])
    0.6
    """
    case, codes = cases.items(3 + cases.item(1), cases.item(1))
    levels = 3 ** np.flatnonzero(_IOUS >= 0.5)
    found = (codes.astype(np.int64)[:, None] // levels % 3 == 1).mean(axis=1)
    return ratio(weights[:, case] @ found, weights @ cases.item(0))


def _interpolated_ap(weights: Floats, case: Ints, hit: Bools, false: Bools, objects: Floats) -> Floats:
    """The mean at 101 recalls of the best precision from each on. The candidates are in order of confidence."""
    hits = np.cumsum(weights[:, case[hit]], axis=1)
    alarms = _running(weights, case[false], np.cumsum(hit, dtype=np.intp)[false], hits.shape[1])
    best = np.maximum.accumulate((hits / np.maximum(hits + alarms, _ROUNDING))[:, ::-1], axis=1)[:, ::-1]
    reached = np.searchsorted(_RECALLS, hits / np.maximum(objects, _ROUNDING)[:, None], side="right")
    return np.asarray(np.einsum("ij,ij->i", best, np.diff(reached, axis=1, prepend=0)) / len(_RECALLS))


@_pooling(
    _PHRASES, label="corpus BLEU", parameters=(MetricParameter("order", LONGEST_PHRASE, 1, LONGEST_PHRASE),),
    methods=("Corpus BLEU pooled the phrases of all cases, with words split at white space and no smoothing.",),
)  # fmt: skip
def corpus_bleu(cases: _Cases, weights: Floats, *, order: float) -> Floats:
    """The share of all predicted phrases that are in their references, with a penalty for brevity.

    As the COCO caption evaluation computes it, so letter case and punctuation belong to a word.

    >>> evenhand.metrics.corpus_bleu(["No effusion", "Clear lungs"], ["No nodule", "Clear lungs"], order=1)
    0.75
    """
    real, made = weights @ cases.item(0), weights @ cases.item(1)
    shares = [
        ratio(weights @ cases.item(2 + extra), weights @ np.maximum(cases.item(1) - extra, 0))
        for extra in range(int(order))
    ]
    brevity = np.exp(np.minimum(1 - ratio(real, made), 0))
    return np.asarray(np.nan_to_num(brevity * np.prod(shares, axis=0) ** (1 / int(order))))


@_pooling(
    _SEQUENCE, label="corpus ROUGE-L", parameters=(MetricParameter("beta", 1.2, 0.01, 100),),
    methods=("Corpus ROUGE-L was the mean of each case's F-measure, with words split at every space.",),
)  # fmt: skip
def corpus_rouge_l(cases: _Cases, weights: Floats, *, beta: float) -> Floats:
    """The mean ROUGE-L of the cases, in which recall weighs `beta` times as much as precision.

    As the COCO caption evaluation computes it, so two spaces in a row hold an empty word.

    >>> evenhand.metrics.corpus_rouge_l(["No effusion", "Clear lungs"], ["No nodule", "Clear lungs"], beta=1)
    0.75
    """
    real, made, shared = map(cases.item, range(3))
    return weighted_mean((1 + beta**2) * shared / (beta**2 * real + made), weights)
