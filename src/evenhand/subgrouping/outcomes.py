"""What is compared between groups: one metric in one region, for every team."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError
from evenhand.core.metric import Metric
from evenhand.core.missing import Missing, counted_cells, filled_values, oriented_values, with_stand_ins
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Task
from evenhand.metrics.pooled import PooledMetric, Sample
from evenhand.stats.concordance import weighted_auc
from evenhand.stats.ranks import cell_ranks
from evenhand.subgrouping.estimators import BOOTSTRAP, ESTIMATORS, PROPORTION, SCORE, Estimator
from evenhand.subgrouping.terms import ALL_REGIONS, MEAN_RANK

RESAMPLES = 1000
_BLOCK = 1_000_000  # weights at a time
_FAILED = Metric("failed", "lower", 0, 1)


@dataclass(frozen=True, eq=False)
class GroupOutcome:
    """One metric in one region. Its estimator says what `values` holds: for the AUC, the scores of the class."""

    region: str
    metric: Metric
    estimator: Estimator
    cases: Ints  # which of the task's cases it applies to
    values: Floats  # team x those cases
    positive: Bools | None = None  # the truth, for a metric of both classes: the AUC, F1 and precision
    derived: bool = False  # made from cases that other outcomes count apart
    cells: Floats | None = None  # where a case's value is a sum over several cells, their number
    lacking: Bools | None = None  # team x case: a missing score, counted as the worst, went into the value
    failure: float | None = None  # the user's threshold
    seed: int = 0

    @cached_property
    def worst_first(self) -> Ints:
        """Team x case: the order of the scores."""
        return np.argsort(self.values * self.metric.sign, axis=1).astype(np.int32)

    @cached_property
    def failure_threshold(self) -> float:
        """By default the middle of the metric's range; without one, Tukey's outer fence over all teams' scores."""
        if self.failure is not None:
            return self.failure
        if np.isfinite(self.metric.high - self.metric.low):
            return (self.metric.low + self.metric.high) / 2
        given = self.values if self.lacking is None else self.values[~self.lacking]
        worse, better = np.quantile(given if given.size else self.values, [0.25, 0.75])[:: self.metric.sign]
        return float(f"{worse + 3 * (worse - better):.2g}")

    @property
    def failures(self) -> "GroupOutcome | None":
        """Of scores: 1 where one is past the threshold, the worst possible, or missing."""
        if not self.estimator.is_score:
            return None
        failed = self.metric.sign * self.values < self.metric.sign * self.failure_threshold
        failed |= self.values == self.metric.worst_bound
        if self.lacking is not None and self.region != ALL_REGIONS:
            failed |= self.lacking
        return GroupOutcome(self.region, _FAILED, PROPORTION, self.cases, failed.astype(float))

    @property
    def is_mean(self) -> bool:
        """Whether this is a plain mean over the same cases for every team, with a better direction."""
        return (self.estimator.is_score or self.estimator.is_percentage) and self.positive is None

    @property
    def takes_fractions(self) -> bool:
        """Whether cases can be weighted by other than whole numbers."""
        return not isinstance(self.metric, PooledMetric) or self.metric.takes_fractions

    @property
    def layout(self) -> bytes:
        """Equal for outcomes on the same cases and classes, which can share a model or a search."""
        return self.cases.tobytes() + (b"" if self.positive is None else self.positive.tobytes())

    def oriented(self, estimates: Floats) -> Floats:
        """The estimates, turned so that higher is better."""
        return -np.abs(estimates) if self.estimator.best_at_zero else estimates * self.metric.sign

    def spread(self) -> float:
        """The typical team's standard deviation over cases."""
        return float(np.median(self.values.std(axis=1)))

    def called(self, team: int) -> Bools:
        """For F1 and precision, the cases that a team called positive."""
        called: Bools = self.values[team] == self.positive
        return called

    def from_rates(self, found: Floats, false: Floats, prevalence: float) -> tuple[Floats, Floats, Floats]:
        """F1 or precision from the true and the false positive rate, and its slope in each."""
        hits, alarms = prevalence * found, (1 - prevalence) * false
        scale, total = (2, hits + alarms + prevalence) if self.estimator.from_jaccard else (1, hits + alarms)
        total = np.maximum(total, 1e-9)
        slopes = prevalence * (total - hits), -(1 - prevalence) * hits
        return scale * hits / total, scale * slopes[0] / total**2, scale * slopes[1] / total**2

    def within(self, at: Ints) -> "GroupOutcome":
        return replace(
            self,
            cases=self.cases[at],
            values=self.values.take(at, axis=1),
            positive=None if self.positive is None else self.positive[at],
            cells=None if self.cells is None else self.cells[at],
            lacking=None if self.lacking is None else self.lacking.take(at, axis=1),
        )

    def overall(self) -> Floats:
        """Each team's estimate on all of this outcome's cases."""
        return self.weighted(np.ones((1, len(self.cases))))[:, 0]

    def weighted(self, weights: Floats) -> Floats:
        """Each team's estimate under each row of weights on this outcome's cases: team x row."""
        if self.estimator.concordance and self.positive is not None:
            return np.array([weighted_auc(self.positive, row, weights) for row in self.values])
        with np.errstate(invalid="ignore"):
            if self.estimator.continuous:
                totals = weights.sum(axis=1) if self.cells is None else weights @ self.cells
                return self.values @ weights.T / totals
            means = np.nan_to_num(self.values) @ weights.T / (~np.isnan(self.values) @ weights.T)
            return self.estimator.reported(means)


@dataclass(frozen=True, eq=False)
class PooledOutcome(GroupOutcome):
    """A metric that is known only by its value under weights. No case has a value, so `values` is all 0."""

    metric: PooledMetric
    samples: Sequence[Sample] = ()  # each team's, of all the task's cases

    def weighted(self, weights: Floats) -> Floats:
        full = np.zeros((len(weights), len(self.samples[0].truth)))
        full[:, self.cases] = weights
        used, values = full.any(axis=1), np.full((len(self.samples), len(weights)), np.nan)
        if used.any():
            values[:, used] = [self.metric.value(sample, full[used]) for sample in self.samples]
        return np.where(np.isfinite(values), values, np.nan)

    def resampled(self, members: Bools, clusters: Ints | None, codes: Ints) -> Floats:
        """Team x set of cases x resample. All sets share the resamples, so their differences are paired.

        Cases are drawn within their group, and so are clusters if none spans groups.
        """
        sets, inverse = np.unique(members, axis=0, return_inverse=True)
        _, first, unit = np.unique(
            np.arange(len(codes)) if clusters is None else clusters, return_index=True, return_inverse=True
        )
        strata = codes[first] * np.array_equal(codes[first][unit], codes)
        order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
        starts = (sizes.cumsum() - sizes)[strata]
        rng, step, blocks = np.random.default_rng(self.seed), max(_BLOCK // len(unit), 1), []
        for start in range(0, RESAMPLES, step):
            drawn = order[
                starts + rng.integers(sizes[strata], size=(min(step, RESAMPLES - start), len(first)))
            ]
            weights = np.array([np.bincount(row, minlength=len(first))[unit] for row in drawn], float)
            blocks.append(np.stack([self.weighted(weights * cases) for cases in sets], axis=1))
        return np.concatenate(blocks, axis=2)[:, inverse.ravel()]

    def spread(self) -> float:
        """That of as many scores whose mean would be as precise."""
        draws = self.resampled(np.ones((1, len(self.cases)), bool), None, 0 * self.cases)[:, 0]
        return float(np.median(np.ma.masked_invalid(draws).std(axis=1).filled(0)) * len(self.cases) ** 0.5)

    def informative(self, inside: Bools) -> Bools:
        """The cases of a set that limit its precision: the events, or those outside its commonest class."""
        sample = self.samples[0]
        if sample.classes:
            truth = sample.truth[self.cases].astype(int)
            return np.asarray(inside & (truth != np.bincount(truth[inside], minlength=1).argmax()))
        return inside if sample.event is None else inside & sample.event[self.cases]


def score_outcomes(task: Task, missing: Missing, lacking: Bools) -> list[GroupOutcome]:
    """For each metric, the mean over regions within each case, and then every region.

    `lacking` is team x case x measure: the values that a missing score goes into.
    """
    counted = counted_cells(task, missing)
    outcomes = []
    for metric in dict.fromkeys(measure.metric for measure in task.measures):
        regions = []
        for index, (region, other) in enumerate(task.measures):
            cases, at = np.flatnonzero(counted[:, index]), slice(index, index + 1)
            if other == metric and len(cases):
                layer = replace(task, measures=task.measures[at], values=task.values[:, :, at])
                values = filled_values(layer, "worst")[:, :, 0].take(cases, axis=1)
                regions.append(_scores(region, metric, cases, values, lacking[:, cases, index]))
        if len(regions) > 1 and all(outcome.region not in ("", ALL_REGIONS) for outcome in regions):
            sums, counts = np.zeros(task.values.shape[:2]), np.zeros(len(task.cases))
            for outcome in regions:
                sums[:, outcome.cases] += outcome.values
                counts[outcome.cases] += 1
            cases = np.flatnonzero(counts)
            means = sums.take(cases, axis=1) / counts[cases]
            of_metric = [other == metric for _, other in task.measures]
            anywhere = np.asarray(lacking[:, :, of_metric].any(axis=2)).take(cases, axis=1)
            outcomes.append(
                GroupOutcome(ALL_REGIONS, metric, SCORE, cases, means, derived=True, lacking=anywhere)
            )
        outcomes += regions
    return outcomes


def rank_outcome(task: Task, missing: Missing) -> GroupOutcome:
    """PermRanker's cumulative rank in each case."""
    counted, oriented = counted_cells(task, missing), oriented_values(task, missing)
    sums = np.zeros(task.values.shape[:2])
    for index, cells in enumerate(counted.T):
        sums += cell_ranks(np.where(cells, oriented[:, :, index], 0)) * cells
    cases = np.flatnonzero(counted.any(axis=1))
    metric, counts = Metric(MEAN_RANK, "lower"), counted.sum(axis=1)[cases].astype(float)
    return GroupOutcome("", metric, SCORE, cases, sums.take(cases, axis=1), derived=True, cells=counts)


def _scores(region: str, metric: Metric, cases: Ints, values: Floats, lacking: Bools) -> GroupOutcome:
    is_amount = metric.high == 100 or (metric.low, metric.high) == (0, np.inf)
    binary = not is_amount and ((values == 0) | (values == 1)).all()
    return GroupOutcome(region, metric, PROPORTION if binary else SCORE, cases, values, lacking=lacking)


def prediction_outcomes(
    task: PredictionTask, metrics: Sequence[PooledMetric], seed: int = 0
) -> list[GroupOutcome]:
    """With more than two classes, a metric of one class has each as a region, judged against the rest."""
    samples = [Sample.of(task, team) for team in range(len(task.teams))]
    everyone, spans_classes = np.arange(len(task.cases)), bool(task.classes)
    outcomes: list[GroupOutcome] = []
    for metric in metrics:
        if split := metric.by_group:
            for index in samples[0].judged_classes if split.each_class else [1]:
                real = task.truth == index
                cases = everyone if split.only_truth is None else np.flatnonzero(real == split.only_truth)
                region = task.classes[index] if split.each_class and len(task.classes) > 2 else ""
                values = np.array([split.values(sample, index)[cases] for sample in samples])
                estimator, positive = ESTIMATORS[split.estimator], real if split.both_classes else None
                derived = spans_classes and split.only_truth is None
                outcomes.append(
                    GroupOutcome(region, metric.in_groups, estimator, cases, values, positive, derived)
                )
        elif metric.code and metric.per_case:  # a user's score for each case
            values = np.array([metric.per_case[1](sample) for sample in samples])
            scores = _scores("", metric, everyone, with_stand_ins(values, metric, values), np.isnan(values))
            outcomes.append(replace(scores, derived=spans_classes))
        else:
            outcomes.append(_pooled(metric, samples, seed))
    return [outcome for outcome in outcomes if len(outcome.cases)]


def _pooled(metric: PooledMetric, samples: Sequence[Sample], seed: int) -> PooledOutcome:
    cases, derived = np.arange(len(samples[0].truth)), bool(samples[0].classes)
    zeros = np.zeros((len(samples), len(cases)))
    outcome = PooledOutcome("", metric, BOOTSTRAP, cases, zeros, derived=derived, samples=samples, seed=seed)
    once, twice = outcome.weighted(np.outer([1.0, 2.0], np.ones(len(outcome.cases)))).T
    if once.any() and np.allclose(twice, 2 * once, atol=0):
        raise InputError(
            f'"{outcome.metric.name}" doubles when every case counts twice, so groups would differ by their size '
            "alone. Have it give a mean or a rate instead of a total."
        )
    return outcome
