"""One task's leaderboard, pairs and stability as tables, whatever the scores came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.part import Facts
from evenhand.ranking.decisive import MOST_UNITS, decisive_teams, decisive_units
from evenhand.ranking.facts import TaskFacts
from evenhand.ranking.pairs import PairTest, compare_pairs, rank_intervals, tiers
from evenhand.ranking.scorer import Placing, Scorer
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.stability import bootstrap, interval
from evenhand.stats.ranks import BLOCK, places

Frames = dict[str, pl.DataFrame]
_RETESTED_TEAMS = 60  # with more, the other policy gets ranks but no tiers
_DECISIVE = {"removed": pl.String, "name": pl.String, "removed_team": pl.String, "first_team": pl.String}


@dataclass(eq=False)
class TaskResult(Generic[Facts]):
    """One task's share of the part. Its frames do not have the column of the task yet."""

    name: str
    facts: Facts
    tables: Frames = field(default_factory=dict)
    plotted: Frames = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Standings:
    def __init__(
        self,
        name: str,
        teams: Sequence[str],
        scorer: Scorer,
        test: PairTest,
        settings: RankingSettings,
        missing: Ints,
        tie_breaker: Floats,
    ) -> None:
        """Teams that share a place are listed by `tie_breaker`, highest first, and not by their names."""
        self._teams, self._scorer, self._settings = pl.Series(teams, dtype=pl.String), scorer, settings
        self._place, self._missing = scorer.places(scorer.observed), missing
        self.order = np.lexsort((places(tie_breaker), self._place))
        self._pairs = compare_pairs(self._place, test, settings.alpha, self.order)
        self._tiers = pl.Series(self._pairs.tiers).fill_nan(None).cast(pl.Int64)
        self.bootstrap = bootstrap(scorer, settings.resamples, settings.seed)
        units, resamples = len(scorer.criteria[0].units), self.bootstrap.resamples if self.bootstrap else 0
        facts = TaskFacts(name, scorer.meaning, "higher" if scorer.sign > 0 else "lower", units, resamples)
        self.result = TaskResult(
            name, facts, {"leaderboard": self._leaderboard(), "pairs": self._pair_table()}
        )
        if (top := len(self._pairs.top)) < len(teams):
            facts.top_tested = top
        self._add_stability()

    def by_team(self, **columns: Any) -> pl.DataFrame:
        """A row for each team, in the leaderboard's order."""
        return pl.DataFrame({"team": self._teams, **columns})[self.order].fill_nan(None)

    def add_schemes(self, outcomes: Mapping[str, Placing]) -> None:
        self.result.tables["schemes"] = pl.concat(
            self.by_team(rank=self._ranks(placing.places), score=placing.scores).select(
                pl.lit(scheme).alias("scheme"), pl.all()
            )
            for scheme, placing in outcomes.items()
        )

    def add_permranker(self, test: PairTest) -> None:
        """Its p-values, beside those of a scheme that has a test of its own."""
        pairs = zip(self._pairs.better.tolist(), self._pairs.worse.tolist(), strict=True)
        values = pl.Series([test(*pair).one_sided for pair in pairs], dtype=pl.Float64)
        self.result.tables["pairs"] = self.result.tables["pairs"].with_columns(p_permranker=values)

    def add_other_policy(self, other: tuple[Placing, PairTest] | None) -> None:
        """`other` is None where the other policy leaves nothing to rank."""
        place = other[0].places if other else np.full(len(self._teams), np.nan)
        tier = pl.Series([None] * len(place), dtype=pl.Int64)
        if other and len(place) <= _RETESTED_TEAMS:
            tier = pl.Series(tiers(compare_pairs(place, other[1], self._settings.alpha).beats))
        both = [(self._ranks(self._place), self._tiers), (self._ranks(place), tier)]
        worst, drop = both[::-1] if self._settings.missing == "drop" else both
        self.result.tables["missing"] = self.by_team(
            missing=self._missing,
            rank_if_worst=worst[0],
            rank_if_drop=drop[0],
            tier_if_worst=worst[1],
            tier_if_drop=drop[1],
        )

    def add_decisive(self, without: Callable[[int], Floats | None], most_teams: int) -> None:
        """Try removing units, and each of the `most_teams` best-placed other teams."""
        rows: list[tuple[str | None, ...]] = []
        winner, *others = self.order.tolist()
        if others and self._place[winner] < self._place[others[0]]:
            names = self._scorer.criteria[0].units.names
            searched = all(criterion.has_influence for criterion in self._scorer.criteria)
            if searched and (upset := decisive_units(self._scorer, winner)):
                rows += [
                    (self._settings.unit, names[unit], None, self._teams[upset.first])
                    for unit in upset.removed
                ]
            tried = others[: min(most_teams, len(self._pairs.top))] if len(others) > 1 else []
            for upset in decisive_teams(self._scorer, winner, tried, without):
                rows.append(("team", None, self._teams[upset.removed[0]], self._teams[upset.first]))
            self.result.facts.removals_tried = min(MOST_UNITS, len(names) - 1) if searched else 0
            self.result.facts.rivals_tried = len(tried)
        self.result.tables["decisive"] = pl.DataFrame(rows, _DECISIVE, orient="row")

    def _ranks(self, place: Floats) -> pl.Series:
        ranks = pl.Series(place).fill_nan(None)
        return ranks if self._settings.ties == "average" else ranks.cast(pl.Int64)

    def _leaderboard(self) -> pl.DataFrame:
        beats, unknown = self._pairs.beats, np.full(len(self._teams), np.nan)
        rank_low, rank_high = rank_intervals(beats)
        low, high = interval(self.bootstrap.scores, self._settings.alpha) if self.bootstrap else [unknown] * 2
        return self.by_team(
            rank=self._ranks(self._place),
            score=self._scorer.observed,
            tier=self._tiers,
            rank_low=rank_low,
            rank_high=rank_high,
            score_low=low,
            score_high=high,
            chance_first=self.bootstrap.chance_first if self.bootstrap else unknown,
            missing=self._missing,
        )

    @np.errstate(invalid="ignore")  # two infinite scores have no gap
    def _pair_table(self) -> pl.DataFrame:
        pairs, sign = self._pairs, self._scorer.sign
        oriented = sign * self._scorer.observed
        tied = self._place[pairs.better] == self._place[pairs.worse]
        ends = np.full((2, len(tied)), np.nan)
        if self.bootstrap:
            resampled, step = sign * self.bootstrap.scores, max(1, BLOCK // self.bootstrap.resamples)
            for start in range(0, len(tied), step):
                block = slice(start, start + step)
                gaps = resampled[pairs.better[block]] - resampled[pairs.worse[block]]
                ends[:, block] = interval(gaps, self._settings.alpha)
        verdicts = np.where(pairs.won, "better", np.where(pairs.significant, "disputed", "unresolved"))
        return pl.DataFrame(
            {
                "better": self._teams.gather(pairs.better),
                "worse": self._teams.gather(pairs.worse),
                "p_permranker": pairs.one_sided,
                "p_value": pairs.two_sided,
                "p_adjusted": pairs.adjusted,
                "verdict": pl.Series(verdicts.tolist(), dtype=pl.String),
                "gap": np.where(tied, 0.0, oriented[pairs.better] - oriented[pairs.worse]),
                "gap_low": ends[0],
                "gap_high": ends[1],
                "method": pl.Series(pairs.methods, dtype=pl.String),
            }
        ).fill_nan(None)

    def _add_stability(self) -> None:
        if not self.bootstrap:
            return
        drawn, alpha = self.bootstrap.places, self._settings.alpha
        low, median, high = np.quantile(drawn, [alpha / 2, 0.5, 1 - alpha / 2], axis=1, method="inverted_cdf")
        self.result.tables["stability"] = self.by_team(
            chance_first=self.bootstrap.chance_first,
            bootstrap_rank=self._ranks(median),
            bootstrap_low=self._ranks(low),
            bootstrap_high=self._ranks(high),
        )
        blobs = [
            (self._teams[team], place, count / drawn.shape[1])
            for team in self._pairs.top.tolist()
            for place, count in zip(*np.unique(drawn[team], return_counts=True), strict=True)
        ]
        schema = {"team": pl.String, "place": pl.Float64, "share": pl.Float64}
        self.result.plotted["blobs"] = pl.DataFrame(blobs, schema, orient="row")
        if len(tau := self.bootstrap.tau[~np.isnan(self.bootstrap.tau)]):
            evenly = np.quantile(tau, (np.arange(200) + 0.5) / 200, method="inverted_cdf")
            self.result.plotted["tau"] = pl.DataFrame({"tau": evenly})
            self.result.facts.tau = np.quantile(tau, [0.25, 0.5, 0.75]).tolist()
