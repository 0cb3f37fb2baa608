"""A metric of the whole test set as a criterion, and its paired tests."""

import math
import zlib
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Floats, ratio
from evenhand.core.predictions import PredictionTask
from evenhand.metrics.operating import has_rule, resampled_values
from evenhand.metrics.pooled import PooledMetric, Sample
from evenhand.ranking.criteria import Criterion
from evenhand.ranking.pairs import PairTest, Tested
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.units import Units
from evenhand.stats.delong import auc_influence, auc_variance
from evenhand.stats.ranks import BLOCK
from evenhand.stats.sign_flip import sign_flip_test
from evenhand.stats.subset_sums import SMALLEST

_JACKKNIFED, _JACKKNIFE_GROUPS = 2000, 200  # past this many units, they are left out in this many groups
_MOST_SWAPPED_CLASSES = 20
_MOST_SWAPPED_CASES = 500  # the work grows with their square
_TEST_RESAMPLES = 500
_FEW = 30  # with fewer cases of a class, DeLong's z is referred to a t distribution
_UNTESTABLE = Tested(1.0, 1.0, "none")


class SetCriterion(Criterion):
    def __init__(
        self, task: PredictionTask, metric: PooledMetric, units: Units, settings: RankingSettings
    ) -> None:
        super().__init__(len(task.teams), units, metric.sign)
        self._task, self.metric, self._settings = task, metric, settings
        ones = np.ones((len(task.cases), 1))
        self._weights = (units.equalised(ones) if settings.equal_clusters else ones)[:, 0]
        slow = any(part.code for part in metric.leaves) and metric.test == "bootstrap"  # a call for each row
        self.has_influence = len(units) <= (_JACKKNIFE_GROUPS if slow else _JACKKNIFED)
        self._chooses = has_rule(task) and not metric.needs_scores  # its thresholds, in each resample

    def values(self, draws: Floats) -> Floats:
        blocks = np.array_split(draws, min(1 + len(draws) * len(self._weights) // (2 * BLOCK), len(draws)))
        weights = (block[:, self.units.of_case] * self._weights for block in blocks)
        if self._chooses and draws.max() > 1:  # only a resample repeats a unit
            rng = np.random.default_rng([self._settings.seed, zlib.crc32(draws.tobytes())])
            return np.concatenate(
                [resampled_values(self.metric, self._task, rows, rng) for rows in weights]
            ).T
        if self.metric.code and self.metric.per_case and not self._task.labels:
            return np.hstack([ratio(self._case_scores @ rows.T, rows.sum(axis=1)) for rows in weights])
        return np.concatenate([self.metric.values(self._task, rows) for rows in weights]).T

    @cached_property
    def _case_scores(self) -> Floats:
        """Team x case. A user's function of one case is slow, so it is not called again for each resample."""
        assert self.metric.per_case
        return np.array([self.metric.per_case[1](Sample.of(self._task, team)) for team in range(self.teams)])

    def influence(self) -> Floats:
        return np.nan_to_num(self._jackknife, posinf=0, neginf=0)

    @property
    def cost(self) -> float:
        cases = len(self._weights)
        passes = max(len(self._task.classes) - 1, 1) * (3 if self.metric.needs_scores or self._chooses else 1)
        if self._task.kind == "survival":
            passes = 3 * cases.bit_length()
        ragged = (lists for lists in self._task.evidence.values() if lists.dtype == object)
        return self.teams * cases * passes + sum(len(numbers) for lists in ragged for numbers in lists.flat)

    def test(self) -> PairTest:
        if self._chooses:
            return self._bootstrap_test
        if self.metric.test == "swap" and self._task.evidence:
            few = len(self._weights) <= _MOST_SWAPPED_CASES
            return self._evidence_swap_test if few else self._jackknife_test
        classes = len(self._task.classes)
        if self.metric.test == "delong" and classes == 2 and not self._settings.equal_clusters:
            return self._delong()
        if self.metric.test == "swap" and 0 < classes <= _MOST_SWAPPED_CLASSES:
            return self._swap_test
        return self._bootstrap_test if self.metric.test == "bootstrap" else self._jackknife_test

    def _delong(self) -> PairTest:
        positive = self._task.truth == 1
        clusters = self.units.of_case if self._settings.cluster else None
        influences = [
            auc_influence(positive, Sample.of(self._task, team).scores_of(1))[1] for team in range(self.teams)
        ]
        fewest = self._informative_units
        freedom = fewest - 1 if self._settings.cluster or fewest < _FEW else math.inf

        def test(better: int, worse: int) -> Tested:
            variance = auc_variance(positive, influences[better] - influences[worse], clusters)
            return self._studentised(better, worse, variance, freedom, "delong")

        return test

    def _swap_test(self, better: int, worse: int) -> Tested:
        """Swap the two teams' answers unit by unit. For accuracy or sensitivity this is McNemar's exact test.

        An answer is worth the metric's slope in its cell of the two teams' pooled confusion matrix. Swapping
        leaves that matrix as it is, so the sign-flip test of the differences is exact for F1 and kappa too.
        """
        task, classes = self._task, len(self._task.classes)
        answers = np.nan_to_num(task.predicted[[better, worse]], nan=classes)
        cells = (task.truth * (classes + 1) + answers).astype(np.intp)
        pooled = np.bincount(cells.ravel(), np.tile(self._weights, 2)).astype(np.float64)
        used = np.flatnonzero(pooled)
        truth, answer = np.divmod(used.astype(np.float64), classes + 1)
        sample = Sample(truth, np.where(answer == classes, np.nan, answer), classes)
        nudges = np.diag(pooled[used] * 1e-4)
        up, down = (self.metric.value(sample, pooled[used] + side * nudges) for side in (1, -1))
        worth = np.zeros(len(pooled))
        worth[used] = np.nan_to_num(self.sign * (up - down) / nudges.diagonal())
        differences = self.units.total((worth[cells[0]] - worth[cells[1]]) * self._weights)
        scale = np.abs(worth).max() * self._weights.max() or 1.0
        differences[np.abs(differences) < 1e-6 * scale] = 0
        if differences.any():  # numerical slopes carry noise, which would break ties
            differences = (differences / np.abs(differences[differences != 0]).min()).round(4)
        return Tested(*sign_flip_test(differences))

    def _evidence_swap_test(self, better: int, worse: int) -> Tested:
        """For a metric of sums. A unit's lead is what it changes to put one team's evidence in the other's place.

        That is measured among both teams' cases together, which no swap alters, so the sign-flip test is exact.
        """
        evidence = {key: np.concatenate(lists[[better, worse]]) for key, lists in self._task.evidence.items()}
        truth, weights = np.tile(self._task.truth, 2), np.tile(self._weights, 2)
        own = (self.units.of_case == np.arange(len(self.units))[:, None]) * self._weights
        sample, shift = Sample(truth, truth, evidence=evidence), np.hstack([own, -own])
        with_better, with_worse = (self.metric.value(sample, weights + side * shift) for side in (1, -1))
        leads = self.sign * np.nan_to_num(with_better - with_worse)
        return Tested(*sign_flip_test(np.where(np.abs(leads) < 1e-12, 0, leads)))

    def _jackknife_test(self, better: int, worse: int) -> Tested:
        changes = self._jackknife[better] - self._jackknife[worse]
        variance = (len(changes) - 1) * float(changes.var())
        freedom = min(len(changes), self._informative_units) - 1
        return self._studentised(better, worse, variance, freedom, "jackknife")

    def _bootstrap_test(self, better: int, worse: int) -> Tested:
        """Unlike the jackknife's, this variance holds for a metric that is not smooth, such as a median."""
        if np.isinf(self._resampled[[better, worse]]).any():  # the rest would understate the variance
            return _UNTESTABLE
        gaps = self._resampled[better] - self._resampled[worse]
        gaps, units = gaps[np.isfinite(gaps)], len(self.units)
        if units < 2 or 2 * len(gaps) < _TEST_RESAMPLES:
            return _UNTESTABLE
        variance = float(gaps.var(ddof=1)) * units / (units - 1)
        return self._studentised(better, worse, variance, self._informative_units - 1, "bootstrap")

    @cached_property
    def _resampled(self) -> Floats:
        blocks = self.units.resampled(_TEST_RESAMPLES, self._settings.seed)
        return np.concatenate([self.values(draws) for draws in blocks], axis=1)

    def _studentised(self, better: int, worse: int, variance: float, freedom: float, method: str) -> Tested:
        from scipy.special import stdtr

        if math.isnan(variance) or freedom < 1:
            return _UNTESTABLE
        gap = self.sign * float(self.observed[better] - self.observed[worse])
        if abs(gap) <= 1e-12 * abs(self.observed[better]):
            return Tested(0.5, 1.0, method)
        tail = float(stdtr(freedom, -abs(gap) / math.sqrt(variance))) if variance else 0.0
        tail = max(tail, 0.5 ** len(self.units), SMALLEST)  # no swap of the answers could show more
        return Tested(tail if gap > 0 else 1 - tail, 2 * tail, method)

    @cached_property
    def _informative_units(self) -> int:
        """How many units hold an event or a lesion, or a case of the rarer of two classes."""
        task = self._task
        if task.labels:
            sides = (own[label.truth == side] for label, own in task.labels for side in (0, 1))
            return min(len(np.unique(self.units.of_case[cases])) for cases in sides)
        if task.event is not None:
            return len(np.unique(self.units.of_case[task.event]))
        if task.evidence and task.truth.any():
            return len(np.unique(self.units.of_case[task.truth == 1]))
        if len(task.classes) == 2 and (self._chooses or self.metric.test in ("delong", "bootstrap")):
            return min(len(np.unique(self.units.of_case[task.truth == side])) for side in (0, 1))
        return len(self.units)

    @cached_property
    def _jackknife(self) -> Floats:
        """Team x unit or group: how much worse the team does without it."""
        group = np.arange(len(self.units))
        if not self.has_influence:
            group = np.random.default_rng(self._settings.seed).permutation(group) % _JACKKNIFE_GROUPS
        blocks = np.array_split(np.arange(group.max() + 1), 1 + group.max() // 50)
        left = np.concatenate(
            [self.values((group != block[:, None]).astype(float)) for block in blocks], axis=1
        )
        with np.errstate(invalid="ignore"):
            return self.sign * (self.observed[:, None] - left)
