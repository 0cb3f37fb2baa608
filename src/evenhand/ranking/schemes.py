"""The ranking schemes for per-case scores."""

from functools import partial

import numpy as np

from evenhand.ranking.contest import Contest
from evenhand.ranking.criteria import Criterion, Mean, Quantile, TeamValues
from evenhand.ranking.scorer import Scorer
from evenhand.ranking.settings import scheme_quantile
from evenhand.ranking.wilcoxon import WilcoxonWins


def ranks_first(scheme: str) -> bool:
    return scheme == "permranker" or scheme.startswith("rank-then-")


def build_scorer(contest: Contest, scheme: str) -> Scorer:
    ties, quantile = contest.settings.place_ties, scheme_quantile(scheme)
    summary = "mean" if quantile is None else "median" if quantile == 0.5 else f"{quantile:g} quantile of"
    if ranks_first(scheme):
        in_cells = contest.settings.test_ties if scheme == "permranker" else ties
        ranks = (
            _challenger_ranks(contest)
            if scheme.endswith(":challenger")
            else partial(contest.ranks, ties=in_cells)
        )
        return Scorer(f"{summary} rank", [_criterion(contest, -1, ranks, slice(None), quantile)], ties)
    measure_weights = contest.weights[contest.measures].tolist()
    if scheme.startswith("significance"):
        wins = [_wilcoxon(contest, index, scheme.endswith("holm")) for index in contest.measures]
        if len(wins) == 1:
            return Scorer("teams beaten", wins, ties)
        return Scorer("mean rank by wins", wins, ties, "mean", measure_weights)
    if scheme.startswith("metric-ranks"):
        means = [measure_summary(contest, [index], None) for index in contest.measures]
        if scheme.endswith("median"):
            return Scorer("median of metric ranks", means, ties, "median", measure_weights)
        return Scorer("mean of metric ranks", means, ties, "mean", measure_weights)
    metrics = contest.metrics
    criteria = [measure_summary(contest, measures, quantile) for measures in metrics.values()]
    if len(metrics) == 1:
        return Scorer(f"{summary} {next(iter(metrics))}", criteria, ties)
    weights = [contest.metric_weights[measures[0]] for measures in metrics.values()]
    return Scorer(f"mean rank by {summary.removesuffix(' of')}", criteria, ties, "mean", weights)


def _challenger_ranks(contest: Contest) -> TeamValues:
    """challengeR counts a missing score's rank on from the last rank given, not from the number of scores."""
    ties, task = contest.settings.place_ties, contest.task
    scored = task.values * task.signs > -np.inf
    last = np.zeros(scored.shape[1:])
    for team, own in enumerate(scored):
        last = np.maximum(last, own * contest.ranks(team, ties))
    head_start = scored.sum(axis=0) - last
    return lambda team: contest.ranks(team, ties) - head_start * ~scored[team]


def rank_totals(contest: Contest) -> Mean:
    """PermRanker's cumulative ranks, which the tests compare under every scheme."""
    totals = _criterion(
        contest, -1, partial(contest.ranks, ties=contest.settings.test_ties), slice(None), None
    )
    assert isinstance(totals, Mean)
    return totals


def mean_of(contest: Contest, measures: list[int]) -> Mean:
    mean = measure_summary(contest, measures, None)
    assert isinstance(mean, Mean)
    return mean


def measure_summary(contest: Contest, measures: list[int], quantile: float | None) -> Criterion:
    sign = contest.task.measures[measures[0]].metric.sign
    return _criterion(contest, sign, lambda team: contest.values[team][:, measures], measures, quantile)


def _criterion(
    contest: Contest, sign: int, values: TeamValues, measures: list[int] | slice, quantile: float | None
) -> Criterion:
    common = (len(contest.task.teams), contest.units, sign, values, contest.cell_weights(measures))
    return Mean(*common) if quantile is None else Quantile(*common, quantile)


def _wilcoxon(contest: Contest, measure: int, holm: bool) -> WilcoxonWins:
    """A cluster enters the test once, with its mean."""
    units, sign = contest.units, contest.task.measures[measure].metric.sign
    sizes = np.maximum(units.total(contest.counted[:, measure].astype(float)), 1)
    merits = np.array([sign * units.total(own) / sizes for own in contest.values[:, :, measure]])
    return WilcoxonWins(merits, units, contest.settings.alpha, holm)
