"""Further metrics of how well probabilities match what happened. They are computed when named."""

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from evenhand.core.arrays import Floats, ratio
from evenhand.core.errors import InputError
from evenhand.core.metric import MetricParameter
from evenhand.metrics import classification
from evenhand.metrics.pooled import PooledMetric, Sample, weighted_mean

MAX_KERNEL_CASES = 5000  # a kernel holds a number for each pair of cases
_LEAST_PROBABILITY = float(
    np.finfo(float).eps
)  # as in scikit-learn, so that one certain error is not infinite
_of_probabilities = partial(PooledMetric.define, takes="classification", needs="probabilities", usual=False)
_BINS = MetricParameter("bins", 10, 1, 1000)


@_of_probabilities("lower", (0, inf), label="root Brier score", aliases=("rbs",))
def root_brier(sample: Sample, weights: Floats) -> Floats:
    """The root of the Brier score.

    >>> evenhand.metrics.root_brier([0, 1], [0.25, 0.75])
    0.25
    """
    return np.sqrt(classification.brier.value(sample, weights))


def _surprises(sample: Sample) -> Floats:
    assert sample.class_scores is not None
    given = np.nan_to_num(sample.class_scores[np.arange(len(sample.truth)), sample.truth.astype(int)])
    return np.asarray(0.0 - np.log(np.maximum(given, _LEAST_PROBABILITY)))


@_of_probabilities(
    "lower", (0, inf), aliases=("nll", "negative_log_likelihood"), per_case=("log_loss", _surprises)
)
def log_loss(sample: Sample, weights: Floats) -> Floats:
    """The mean negative logarithm of the probability that was given to the truth.

    >>> evenhand.metrics.log_loss([0, 1], [0.5, 0.5])
    0.6931471805599453
    """
    return weighted_mean(_surprises(sample), weights)


@_of_probabilities("higher", (-inf, 0), label="logarithmic score")
def logarithmic_score(sample: Sample, weights: Floats) -> Floats:
    """The mean logarithm of the probability that was given to the truth.

    >>> evenhand.metrics.logarithmic_score([0, 1], [0.5, 0.5])
    -0.6931471805599453
    """
    return 0.0 - weighted_mean(_surprises(sample), weights)


@_of_probabilities(
    "lower", (0, 1), label="class-wise ECE", aliases=("cwece",), parameters=(_BINS,), test="bootstrap"
)
def classwise_ece(sample: Sample, weights: Floats, *, bins: float) -> Floats:
    """The expected calibration error of each class's probabilities, averaged over all classes.

    >>> evenhand.metrics.classwise_ece([0, 1], [0.75, 0.75], bins=2)
    0.25
    """
    errors = [
        classification.binned_errors(sample, weights, index, int(bins))[0] for index in range(sample.classes)
    ]
    return ratio(np.sum(errors, axis=(0, 2)) / sample.classes, weights.sum(axis=1))


@_of_probabilities("lower", (0, 1), label="maximum calibration error", parameters=(_BINS,), test="bootstrap")
def maximum_calibration_error(sample: Sample, weights: Floats, *, bins: float) -> Floats:
    """The farthest that the probabilities of any bin lie from its observed rate.

    >>> evenhand.metrics.maximum_calibration_error([0, 1, 1], [0.75, 0.75, 1], bins=10)
    0.25
    """
    gaps = (
        ratio(*classification.binned_errors(sample, weights, index, int(bins)))
        for index in sample.judged_classes
    )
    return classification.over_classes([np.nan_to_num(gap).max(axis=1) for gap in gaps])


@_of_probabilities("lower", (-2, 2), label="kernel calibration error", aliases=("kce",), test="bootstrap")
def kernel_calibration_error(sample: Sample, weights: Floats) -> Floats:
    """How far cases with like probabilities err alike: near 0 for a calibrated model.

    The unbiased estimate of Widmann et al. (2019), which can fall below 0, with a Laplacian kernel as wide as
    the median of the matrix of distances between the cases' probabilities.

    >>> evenhand.metrics.kernel_calibration_error([0, 0], [0.5, 0.5])
    0.5
    """
    from scipy.spatial.distance import pdist, squareform

    def value(probabilities: Floats, truth: Floats, weights: Floats) -> Floats:
        distances, errors = squareform(pdist(probabilities)), truth - probabilities
        products = np.exp(-distances / (np.median(distances) or 1e-12)) * (errors @ errors.T)
        np.fill_diagonal(products, 0)
        pairs = weights.sum(axis=1) ** 2 - (weights**2).sum(axis=1)
        return ratio(((weights @ products) * weights).sum(axis=1), pairs)

    return _by_kernel(sample, weights, value, worst=2)


@_of_probabilities(
    "lower",
    (0, 2**0.5),
    label="kernel ECE",
    parameters=(MetricParameter("bandwidth", 0.5, 0.01, 100),),
    test="bootstrap",
)
def ece_kde(sample: Sample, weights: Floats, *, bandwidth: float) -> Floats:
    """The calibration error with a Dirichlet kernel in place of bins.

    The mean distance from each case's probabilities to the smoothed outcomes of the others (Popordanoska et al.
    2022).

    >>> evenhand.metrics.ece_kde([0, 0, 1, 1], [0, 0, 1, 1])
    0.0
    """
    from scipy.special import gammaln

    def value(probabilities: Floats, truth: Floats, weights: Floats) -> Floats:
        shapes = probabilities / bandwidth + 1
        # Column j holds the density at case j of each other case's kernel.
        logs = (shapes - 1) @ np.log(np.maximum(probabilities, 1e-300)).T
        logs += (gammaln(shapes.sum(axis=1)) - gammaln(shapes).sum(axis=1))[:, None]
        np.fill_diagonal(logs, -inf)
        kernel = np.exp(logs - logs.max(axis=0))
        totals, squares = np.maximum(weights @ kernel, 1e-300), np.zeros(weights.shape)
        for actual, given in zip(truth.T, probabilities.T, strict=True):
            squares += ((weights * actual) @ kernel / totals - given) ** 2
        return ratio((weights * np.sqrt(squares)).sum(axis=1), weights.sum(axis=1))

    return _by_kernel(sample, weights, value, worst=2**0.5)


def _by_kernel(
    sample: Sample, weights: Floats, value: Callable[[Floats, Floats, Floats], Floats], worst: float
) -> Floats:
    """A wrong answer can cancel other errors, so the missing ones' share of the cases counts as `worst`."""
    assert sample.class_scores is not None
    if len(sample.truth) > MAX_KERNEL_CASES:
        raise InputError(
            f"A kernel takes at most {MAX_KERNEL_CASES:,} cases, and not {len(sample.truth):,}. Use ece."
        )
    answered = ~np.isnan(sample.class_scores).any(axis=1)
    if answered.sum() < 2:
        return np.full(len(weights), np.nan if answered.all() else worst)
    truth = np.eye(sample.classes)[sample.truth[answered].astype(int)]
    missing = weighted_mean((~answered).astype(float), weights)
    return (1 - missing) * value(sample.class_scores[answered], truth, weights[:, answered]) + missing * worst
