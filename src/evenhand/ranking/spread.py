"""The scores themselves, reduced to what a table or a chart can show."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.missing import missing_scores
from evenhand.ranking.contest import Contest

PODIUM_PLACES = 5
_MOST_DOTS, _MOST_LINES = 80, 40


def team_metrics(contest: Contest, order: Ints) -> pl.DataFrame:
    """A team with no measured score has no mean, where that would be another team's value."""
    task, lacking = contest.task, missing_scores(contest.task).sum(axis=1)

    def summary(index: int, quantile: float | None = None) -> Floats:
        metric, values = (
            task.measures[index].metric,
            task.values[order, :, index][:, contest.counted[:, index]],
        )
        own = (metric.sign * values > -np.inf).any(axis=1) | (metric.worst is not None)
        return np.where(own, contest.summary([index], quantile).observed[order], np.nan)

    return pl.concat(
        _labelled(
            contest,
            index,
            order,
            n=np.full(len(order), contest.counted[:, index].sum()),
            missing=lacking[order, index],
            mean=summary(index),
            median=summary(index, 0.5),
        )
        for index in contest.measures
    ).fill_nan(None)


def boxes(contest: Contest, order: Ints, rows: int) -> pl.DataFrame:
    """A row with the quartiles and whiskers of each team and measure, then about `rows` rows of dots in all.

    Where there are more cases than dots, the dots are evenly spaced order statistics, with both extremes.
    """
    dots = min(rows // (len(order) * len(contest.measures)), _MOST_DOTS)
    frames = []
    for index in contest.measures:
        values = np.sort(contest.values[:, contest.counted[:, index], index][order], axis=1)
        q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75], axis=1)
        reach = 1.5 * (q3 - q1)
        low = np.where(values >= (q1 - reach)[:, None], values, np.inf).min(axis=1)
        high = np.where(values <= (q3 + reach)[:, None], values, -np.inf).max(axis=1)
        frames.append(_labelled(contest, index, order, low=low, q1=q1, median=median, q3=q3, high=high))
        shown = np.unique(np.linspace(0, values.shape[1] - 1, max(dots, 2)).round().astype(int))
        frames.append(_labelled(contest, index, np.repeat(order, len(shown)), value=values[:, shown].ravel()))
    return pl.concat(frames, how="diagonal")


def podium(contest: Contest, order: Ints, rows: int) -> pl.DataFrame:
    """The best few scores of evenly spaced cases. Tied teams stand in the leaderboard's order."""
    places = min(PODIUM_PLACES, len(order))
    lines = int(np.clip(rows // (places * len(contest.measures)), 3, _MOST_LINES))
    frames = []
    for index in contest.measures:
        cases = np.flatnonzero(contest.counted[:, index])
        cases = cases[np.unique(np.linspace(0, len(cases) - 1, lines).round().astype(int))]
        teams = order[np.argsort(contest.bounds[0][:, cases, index][order], axis=0, kind="stable")[:places]].T
        line, place = np.indices(teams.shape).reshape(2, -1)
        values = contest.values[teams, cases[:, None], index].ravel()
        frames.append(_labelled(contest, index, teams.ravel(), line=line, place=place + 1, value=values))
    return pl.concat(frames)


def place_shares(contest: Contest, order: Ints) -> pl.DataFrame:
    """The share of cells in which each of the teams takes each of as many places.

    A tie is spread over the places that it covers.
    """
    teams, weights = len(contest.task.teams), contest.cell_weights()[contest.counted]
    shares = []
    for team in order:
        low, high = (bound[team][contest.counted] for bound in contest.bounds)
        each = weights / (high - low + 1) / weights.sum()
        steps = np.bincount(low - 1, each, teams + 1) - np.bincount(high, each, teams + 1)
        shares.append(np.cumsum(steps)[: len(order)].round(9))
    return pl.DataFrame(
        {
            "team": pl.Series(contest.task.teams).gather(np.repeat(order, len(order))),
            "place": np.tile(np.arange(1, len(order) + 1), len(order)),
            "share": np.concatenate(shares),
        }
    ).filter(pl.col("share") > 0)


def _labelled(contest: Contest, measure: int, teams: Ints, **columns: Floats | Ints) -> pl.DataFrame:
    region, metric = contest.task.measures[measure]
    return pl.DataFrame({"team": pl.Series(contest.task.teams).gather(teams), **columns}).select(
        pl.lit(region).alias("region"), pl.lit(metric.name).alias("metric"), pl.all()
    )
