"""The ranking schemes. Each is one object in `SCHEMES`, and its name is in `SchemeName`."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

import numpy as np

from evenhand.core.errors import InputError, check_choice
from evenhand.ranking.composed import Composed, TieBroken
from evenhand.ranking.contest import Contest
from evenhand.ranking.criteria import Criterion, Mean, MeanOfCriteria, TeamValues, summarised
from evenhand.ranking.pairs import PairTest, Tested, permranker_test
from evenhand.ranking.scorer import Pooling, Scorer
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.steps import (
    Aggregate,
    Chain,
    Rank,
    Wins,
    case_step,
    is_composed,
    is_linear,
    parse_chains,
    site_column,
)
from evenhand.ranking.wilcoxon import MAX_TEAMS, WilcoxonWins
from evenhand.stats.ranks import Ties
from evenhand.stats.sign_flip import sign_flip_test

if TYPE_CHECKING:  # a type checker knows the usual quantiles; at run time any will do
    SchemeName: TypeAlias = Literal[
        "permranker", "mean", "region-mean", "median",
        "rank-then-mean", "rank-then-median", "significance", "significance:holm",
        "metric-ranks-mean", "metric-ranks-median", "rank-then-mean:challenger", "rank-then-median:challenger",
        "quantile:0.05", "quantile:0.1", "quantile:0.25", "quantile:0.5", "quantile:0.75", "quantile:0.9",
        "quantile:0.95", "rank-then-quantile:0.05", "rank-then-quantile:0.1", "rank-then-quantile:0.25",
        "rank-then-quantile:0.5", "rank-then-quantile:0.75", "rank-then-quantile:0.9", "rank-then-quantile:0.95",
    ]  # fmt: skip
else:
    SchemeName = str

_SHARED = {"min": "lowest", "average": "mean", "max": "highest"}
_STANDARDISED = ", standardised and summed over all that the scheme ranks (O'Brien 1984)"
_COUNTED = {
    "wins": "A win was a one-sided Wilcoxon signed-rank test",
    "losses": "A loss was a two-sided Wilcoxon rank-sum test",
}
_GAPS = {
    "mean": "their gap in the mean",
    "geometric mean": "their gap in the mean logarithm",
    "median": "their gap in the share above their joint median",
    "wins": "Wilcoxon's signed-rank statistic",
}


@dataclass(frozen=True)
class Scheme(ABC):
    name: str  # in one that ends in ":Q", the user gives a quantile
    label: str
    _: KW_ONLY
    quantile: float | None = None  # its summary over cases; None is the mean
    is_tested: bool = False  # the pairwise tests compare its score
    pooling: Pooling | None = None  # of the ranks under several metrics, also those of predictions
    compared_from: int = 0  # with this many measures or more it is shown beside the chosen scheme; 0 is never
    counterpart: str = ""  # the scheme that the same word may mean, where there are several regions
    ranks_within_cases = False

    @property
    def safe_lead(self) -> float:
        """The most that a gap in score can change when another team leaves."""
        return math.inf

    @abstractmethod
    def scorer(self, contest: Contest) -> Scorer: ...

    @abstractmethod
    def method(self, settings: RankingSettings, several_metrics: bool) -> str:
        """Its sentence for a paper."""

    def cost(self, contest: Contest) -> float:
        """The array elements that building its scorer handles."""
        return contest.task.values.size

    def caveat(self, contest: Contest) -> str:
        return ""

    @property
    def has_own_test(self) -> bool:
        """Otherwise PermRanker's is the one that follows it."""
        return True

    def test(self, scorer: Scorer, totals: Mean) -> PairTest:
        """Of one contest: `scorer` is this scheme's, and `totals` its `rank_totals`."""
        if not self.has_own_test:
            return permranker_test(totals.sums)
        return lambda better, worse: Tested(*sign_flip_test(scorer.lead(better, worse)))

    def tested(self, *, pooled: bool) -> str:
        """What its own test is of. `pooled` says that the score is of ranks under several criteria."""
        return self._gap + _STANDARDISED * pooled

    @property
    def _gap(self) -> str:
        return _GAPS["mean"] if self.quantile is None else _GAPS["median"].replace("median", self.summary)

    @property
    def ranks_predictions(self) -> bool:
        return bool(self.is_tested or self.pooling)

    @property
    def site_column(self) -> str | None:
        return None

    @property
    def summary(self) -> str:
        return {None: "mean", 0.5: "median"}.get(self.quantile) or f"{self.quantile:g} quantile"

    def _summary_of(self, values: str) -> str:
        return f"{self.summary} {values}" if self.quantile in (None, 0.5) else f"{self.summary} of {values}"


@dataclass(frozen=True)
class RankThenAggregate(Scheme):
    cell_ties: Ties = "min"  # unless the user chooses
    as_challenger: bool = False
    remark: str = ""  # ends its sentence
    ranks_within_cases = True

    @property
    def has_own_test(self) -> bool:
        return self.quantile is not None

    @property
    def safe_lead(self) -> float:
        return math.inf if self.as_challenger else 1  # every rank falls by 0 to 1

    def scorer(self, contest: Contest) -> Scorer:
        ties = contest.settings.ties or self.cell_ties
        ranks = _challenger_ranks(contest, ties) if self.as_challenger else partial(contest.ranks, ties=ties)
        criterion = summarised(
            len(contest.task.teams), contest.units, -1, ranks, contest.cell_weights(), self.quantile
        )
        return Scorer(self._summary_of("rank"), [criterion], contest.settings.place_ties)

    def method(self, settings: RankingSettings, several_metrics: bool) -> str:
        return (
            "Teams were ranked within each case, region and metric, ties sharing the "
            f"{_SHARED[settings.ties or self.cell_ties]} rank, and ordered by their {self.summary} rank{self.remark}."
        )


class AggregateThenRank(Scheme):
    over = " over pooled cells"  # ends the score's name, where there are several regions
    scope = "over all cases and regions"

    def scorer(self, contest: Contest) -> Scorer:
        metrics, ties = contest.metrics, contest.settings.place_ties
        criteria = [self._criterion(contest, measures) for measures in metrics.values()]
        over = self.over if len(contest.measures) > len(metrics) else ""
        if len(metrics) == 1:
            return Scorer(self._summary_of(*metrics) + over, criteria, ties)
        weights = [contest.metric_weights[measures[0]] for measures in metrics.values()]
        return Scorer(f"mean rank by {self.summary}{over}", criteria, ties, "mean", weights)

    def _criterion(self, contest: Contest, measures: list[int]) -> Criterion:
        return contest.summary(measures, self.quantile)

    def method(self, settings: RankingSettings, several_metrics: bool) -> str:
        which, pooled = (
            ("each", ", and ordered by the mean of these ranks") if several_metrics else ("the", "")
        )
        return (
            f"Teams were ranked by the {self.summary} of {which} metric {self.scope}{pooled}; "
            f"ties shared the {_SHARED[settings.place_ties]} rank."
        )

    def caveat(self, contest: Contest) -> str:
        directions = {contest.task.measures[index].metric.direction for index in contest.measures}
        if self.quantile in (None, 0.5) or len(directions) == 1:
            return ""
        return (
            f"{self.name} takes that quantile of the values as they are, which is the good end of some of these "
            "metrics and the bad end of others. Rank them apart with --only."
        )


class RegionMean(AggregateThenRank):
    over = " over region means"
    scope = "within each region and then over the regions"

    def _criterion(self, contest: Contest, measures: list[int]) -> Criterion:
        return MeanOfCriteria(
            [cast(Mean, contest.summary([index])) for index in measures], contest.weights[measures]
        )


@dataclass(frozen=True)
class Significance(Scheme):
    holm: bool = False
    _gap = _GAPS["wins"]

    def scorer(self, contest: Contest) -> Scorer:
        wins, ties = [self._wins(contest, index) for index in contest.measures], contest.settings.place_ties
        if len(wins) == 1:
            return Scorer("teams beaten", wins, ties)
        return Scorer("mean rank by wins", wins, ties, "mean", contest.weights[contest.measures].tolist())

    def method(self, settings: RankingSettings, several_metrics: bool) -> str:
        return (
            "For each region and metric, teams were ranked by how many others they beat in one-sided Wilcoxon "
            f"signed-rank tests at {settings.alpha:g} ({'Holm-adjusted' if self.holm else 'unadjusted'}), "
            f"and ordered by the mean of these ranks; ties shared the {_SHARED[settings.place_ties]} rank."
        )

    def cost(self, contest: Contest) -> float:
        teams = len(contest.task.teams)
        return contest.task.values.size * teams / 2 if teams <= MAX_TEAMS else np.inf

    def _wins(self, contest: Contest, measure: int) -> WilcoxonWins:
        """A cluster enters the test once, with its mean."""
        units, sign = contest.units, contest.task.measures[measure].metric.sign
        sizes = np.maximum(units.total(contest.counted[:, measure].astype(float)), 1)
        means = np.array([sign * units.total(values) / sizes for values in contest.values[:, :, measure]])
        return WilcoxonWins(means, units, contest.settings.alpha, self.holm)


class MetricRanks(Scheme):
    def scorer(self, contest: Contest) -> Scorer:
        means = [contest.summary([index]) for index in contest.measures]
        weights = contest.weights[contest.measures].tolist()
        return Scorer(self.label, means, contest.settings.place_ties, self.pooling, weights)

    def method(self, settings: RankingSettings, several_metrics: bool) -> str:
        return (
            f"Teams were ranked by their mean in each region and metric, and ordered by the {self.pooling} of "
            f"these ranks; ties shared the {_SHARED[settings.place_ties]} rank."
        )


@dataclass(frozen=True)
class ComposedScheme(Scheme):
    chains: tuple[Chain, ...] = ()
    ranks_predictions = False

    def scorer(self, contest: Contest) -> Scorer:
        criteria, ties = [Composed(contest, chain) for chain in self.chains], contest.settings.place_ties
        if len(criteria) == 1:
            return Scorer(criteria[0].meaning, criteria, ties)
        return Scorer("place after tie-breaks", [TieBroken(criteria, ties)], ties)

    def method(self, settings: RankingSettings, several_metrics: bool) -> str:
        first, *others = (chain.strip() for chain in self.name.split(";"))
        broken = "".join(f" Remaining ties were broken by: {chain}." for chain in others)
        kinds = {step.noun for chain in self.chains for step in chain if isinstance(step, Wins)}
        counted = "".join(f" {_COUNTED[kind]} at {settings.alpha:g}." for kind in sorted(kinds))
        return (
            f"Teams were ordered by these steps: {first}.{broken}{counted} Unless a step says otherwise, ties "
            f"shared the {_SHARED[settings.place_ties]} rank."
        )

    def tested(self, *, pooled: bool) -> str:
        chain = self.chains[0]
        step, *later = chain[case_step(chain) :]
        gap = _GAPS[step.how if isinstance(step, Aggregate) else "wins"]
        if any(isinstance(step, Rank) for step in later):
            return gap + _STANDARDISED
        return f"{gap}, averaged as the scheme does" if later else gap

    @property
    def ranks_within_cases(self) -> bool:  # type: ignore[override]
        return any(isinstance(step, Rank) for chain in self.chains for step in chain[: case_step(chain)])

    @property
    def site_column(self) -> str | None:
        return site_column(self.chains)


_as_challenger = partial(
    RankThenAggregate,
    as_challenger=True,
    remark=", a missing score coming one step after the last rank given",
)
SCHEMES = {
    scheme.name: scheme
    for scheme in (
        RankThenAggregate(
            "permranker", "PermRanker", cell_ties="average", is_tested=True, compared_from=1,
            remark=" (PermRanker)",
        ),
        AggregateThenRank("mean", "mean of pooled cells", compared_from=1, counterpart="region-mean"),
        RegionMean("region-mean", "mean of region means", counterpart="mean"),
        AggregateThenRank("median", "median", quantile=0.5, compared_from=1),
        AggregateThenRank("quantile:Q", "quantile"),
        RankThenAggregate("rank-then-mean", "rank then mean", compared_from=1),
        RankThenAggregate("rank-then-median", "rank then median", quantile=0.5, compared_from=1),
        RankThenAggregate("rank-then-quantile:Q", "rank then quantile"),
        Significance("significance", "Wilcoxon wins", compared_from=1),
        Significance("significance:holm", "Wilcoxon wins (Holm)", holm=True),
        MetricRanks("metric-ranks-mean", "mean of metric ranks", pooling="mean", compared_from=2),
        MetricRanks("metric-ranks-median", "median of metric ranks", pooling="median", compared_from=2),
        _as_challenger("rank-then-mean:challenger", "rank then mean (challengeR)"),
        _as_challenger("rank-then-median:challenger", "rank then median (challengeR)", quantile=0.5),
    )
}  # fmt: skip


def find_scheme(name: str) -> Scheme:
    if is_composed(str(name)):
        chains = parse_chains(name)
        return ComposedScheme(name, "the chosen steps", chains, is_tested=is_linear(chains))
    family, _, share = str(name).partition(":")
    if not (scheme := SCHEMES.get(f"{family}:Q")):
        check_choice("scheme", name, SCHEMES)
        return SCHEMES[name]
    with suppress(ValueError):
        if 0 <= float(share) <= 1:
            return replace(scheme, name=name, label=f"{scheme.label} {share}", quantile=float(share))
    raise InputError(f'The scheme "{name}" needs a quantile from 0 to 1, as in {family}:0.05.')


def rank_totals(contest: Contest) -> Mean:
    """PermRanker's cumulative ranks, whose test is given under every scheme."""
    chosen = contest.settings.ties if find_scheme(contest.settings.scheme).is_tested else None
    ranks = partial(contest.ranks, ties=chosen or "average")
    return Mean(len(contest.task.teams), contest.units, -1, ranks, contest.cell_weights())


def _challenger_ranks(contest: Contest, ties: Ties) -> TeamValues:
    """challengeR counts a missing score's rank on from the last rank given, not from the number of scores."""
    scored = contest.task.values * contest.task.signs > -np.inf
    last = np.zeros(scored.shape[1:])
    for team, has_score in enumerate(scored):
        last = np.maximum(last, has_score * contest.ranks(team, ties))
    head_start = scored.sum(axis=0) - last
    return lambda team: contest.ranks(team, ties) - head_start * ~scored[team]
