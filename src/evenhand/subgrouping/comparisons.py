"""Does an attribute matter at all, and how does each group differ from the rest, or from one other group?"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.mid_p import chance_of_mid_p
from evenhand.stats.multiplicity import simes
from evenhand.stats.subset_sums import SMALLEST
from evenhand.subgrouping.bootstrap import estimate_resampled
from evenhand.subgrouping.differences import Difference, difference, sides
from evenhand.subgrouping.estimates import Estimates, estimate
from evenhand.subgrouping.outcomes import GroupOutcome, PooledOutcome
from evenhand.subgrouping.terms import ALPHA
from evenhand.subgrouping.typical import Shift, shifts


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each group beside one set of other cases. Arrays are team x group."""

    others: Ints  # a set of `Estimates`
    estimate: Difference
    typical: Shift | None  # these two are asked of scores
    failures: Difference | None
    # Question x team x group. The first question is the typical score, or else the estimate; the second, failures.
    p_values: Floats  # allowing for there being two, and for the choice of `others`
    behind: Bools

    @property
    def effect(self) -> Difference:
        """What the margin applies to."""
        return self.typical or self.estimate

    @cached_property
    def p(self) -> Floats:
        smaller: Floats = np.fmin.reduce(self.p_values)
        return smaller


@dataclass(frozen=True, eq=False)
class Comparison:
    estimates: Estimates
    failure_rates: Estimates | None
    comparable: Bools  # team x group: more cases of its kind could settle it
    with_rest: Contrast
    with_one: Contrast | None  # with the reference group, or else with the leading one
    p_gap: Floats  # team

    @property
    def estimate(self) -> Floats:
        return self.estimates.value[:, : self.estimates.groups]

    @property
    def large(self) -> Bools:
        return self.estimates.large[:, : self.estimates.groups]


@np.errstate(all="ignore")  # an empty group is NaN throughout
def compare(
    outcome: GroupOutcome,
    codes: Ints,
    known: Bools,
    clusters: Ints | None = None,
    *,
    excluded: Bools | None = None,
    reference: int | None = None,
) -> Comparison:
    """`codes` and `clusters` run over the outcome's cases. Groups that are `excluded` just get an estimate."""
    size, excluded = len(known), np.zeros_like(known) if excluded is None else excluded.copy()
    if outcome.positive is not None:
        # Without a positive case, F1 and precision are 0 whatever a team does.
        excluded |= np.bincount(codes[outcome.positive], minlength=size) == 0
    if isinstance(outcome, PooledOutcome):
        found = estimate_resampled(outcome, codes, known, clusters)
    else:
        found = estimate(outcome, codes, known, clusters)
    usable = known & ~excluded
    found = replace(found, large=found.large & np.concatenate([~excluded, usable.sum() > usable]))
    ready = found.large & ~np.isnan(found.low)
    failed = outcome.failures
    rates = estimate(failed, codes, known, clusters) if failed else None

    def contrast(others: Ints, wanted: Bools, choices: Ints | int = 1) -> Contrast:
        compared = wanted & sides(ready, others).all(axis=0)  # type: ignore[arg-type]
        means = difference(outcome, found, others, compared, known)
        typical = failures = None
        p_values, behind = means.p[None], means.low[None] > 0
        if failed and rates:
            typical = shifts(outcome, codes, known, clusters, others, compared)
            failures = difference(failed, rates, others, compared, known)
            behind = np.array([typical.chance_worse > 0.5, failures.shortfall > 0])
            p_values = _for_two_questions(typical.p, failures.p, behind[0] == behind[1], rates, others)
        return Contrast(others, means, typical, failures, np.clip(p_values * choices, SMALLEST, 1), behind)

    everywhere, groups = np.ones((len(outcome.values), size), bool), np.arange(size)
    with_rest, with_one = contrast(everywhere * (groups + size), everywhere), None
    tested = ready[:, :size] & known
    count = tested.sum(axis=1, keepdims=True)
    p_gap = np.where(count[:, 0] > 1, simes(np.where(tested, with_rest.p, np.nan)), np.nan)
    if reference is not None:
        with_one = contrast(everywhere * reference, everywhere & (groups != reference))
    elif (wanted := tested & (count > 2) & (p_gap[:, None] <= ALPHA)).any():
        leader = _leader(with_rest, tested)[:, None]
        with_one = contrast(everywhere * leader, wanted & (groups != leader), np.maximum(count - 1, 1))
    return Comparison(found, rates, everywhere & ~excluded, with_rest, with_one, p_gap)


def _for_two_questions(
    typical: Floats, failures: Floats, agree: Bools, rates: Estimates, others: Ints
) -> Floats:
    """Bonferroni's correction, in its discrete form: failures that are too rare to tell cost the other test nothing.

    Where the two answers agree, neither p-value exceeds the larger one (Hochberg).
    """
    cost, counts = typical.copy(), sides(rates.n, others)
    hits = (sides(rates.value, others) * counts).sum(axis=0)
    for cell in zip(*np.nonzero(~np.isnan(typical)), strict=True):
        n, m, failed = round(counts[0][cell]), round(counts[1][cell]), round(hits[cell])
        cost[cell] = min(chance_of_mid_p(typical[cell], n, m, failed), typical[cell])
    return np.minimum([typical + cost, 2 * failures], np.where(agree, np.maximum(typical, failures), 1))


def _leader(with_rest: Contrast, tested: Bools) -> Ints:
    """For each team, the group that is most clearly ahead of its rest: a small one that leads by luck is not."""
    ahead = with_rest.estimate.shortfall[None] < 0 if with_rest.typical is None else ~with_rest.behind
    evidence = np.nan_to_num(np.where(ahead, 1, -1) * -np.log(with_rest.p_values)).sum(axis=0)
    # Between groups that lead beyond the reach of a p-value, the size of the lead decides.
    keys = np.nan_to_num(-with_rest.effect.shortfall), np.where(tested, evidence.round(6), -np.inf)
    leader: Ints = np.lexsort(keys)[:, -1]
    return leader
