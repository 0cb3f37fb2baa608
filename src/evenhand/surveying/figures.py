"""Makes the tables of shares, medians, trends and venues from the tallies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.multiplicity import benjamini_hochberg
from evenhand.surveying.clustered import MIN_CLUSTERS, groups_differ, median_interval, share_interval, trend
from evenhand.surveying.measures import AmountQuestion
from evenhand.surveying.tallies import Denominator, Tally
from evenhand.surveying.units import SurveyUnits

MAX_VENUES = 12

_ITEM = {"item": pl.String, "level": pl.String}
_SHARE = {"count": pl.Int64, "total": pl.Int64} | dict.fromkeys(("percent", "low", "high"), pl.Float64)
_SPECIAL_COUNTS = dict.fromkeys(("not_reported", "not_applicable", "unsettled"), pl.Int64)
_NAMES = {"topic": pl.String, "label": pl.String}


def summary_table(tallies: Sequence[Tally], units: SurveyUnits) -> pl.DataFrame:
    clusters = {level: units.clusters(level) for level in ("task", "challenge")}
    rows = []
    for tally in tallies:
        item, denominator = tally.item, tally.denominator
        share = _share(tally.hits, denominator.included, clusters[tally.level])
        published = None if item.published is None else round(100 * item.published, 6)
        rows.append(
            (item.id, tally.level, *share, *denominator.special_counts(), published, item.topic, item.label)
        )
    return pl.DataFrame(
        rows, _ITEM | _SHARE | _SPECIAL_COUNTS | {"published": pl.Float64} | _NAMES, orient="row"
    )


def median_table(amounts: Mapping[AmountQuestion, Sequence[Any]], units: SurveyUnits) -> pl.DataFrame:
    figures = ("median", "low", "high", "min", "q1", "q3", "max")
    rows = []
    for amount, outcomes in amounts.items():
        denominator = Denominator.of(outcomes)
        known = np.flatnonzero(denominator.included & ~denominator.unreported)
        values = np.array([outcomes[index] for index in known.tolist()], np.float64)
        numbers: Sequence[float | None] = [None] * len(figures)
        if len(values):
            interval = median_interval(values, units.clusters(amount.level)[known])
            numbers = [np.median(values), *interval, *np.quantile(values, [0, 0.25, 0.75, 1])]
        counts = denominator.special_counts()
        rows.append((amount.id, amount.level, len(values), *numbers, *counts, amount.published, amount.label))
    schema = _ITEM | {"total": pl.Int64} | dict.fromkeys(figures, pl.Float64) | _SPECIAL_COUNTS
    return pl.DataFrame(rows, schema | {"published": pl.Float64, "label": pl.String}, orient="row")


def year_tables(tallies: Sequence[Tally], years: Floats, clusters: Ints) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each share in each year, and its trend. `years` is NaN where a task's year is not known."""
    dated = ~np.isnan(years)
    in_year = {int(year): years == year for year in np.unique(years[dated])}
    shares, trends = [], []
    for tally in tallies:
        included = tally.denominator.included & dated
        for year, inside in in_year.items():
            if (included & inside).any():
                shares.append(
                    (tally.item.id, tally.level, year, *_share(tally.hits, included & inside, clusters))
                )
        if found := trend(tally.hits[included], years[included], clusters[included]):
            points = (100 * found.slope, 100 * found.low, 100 * found.high)
            trends.append((tally.item.id, tally.level, int(included.sum()), *points, found.p_value))
    slopes = dict.fromkeys(("points_per_year", "low", "high", "p_value"), pl.Float64)
    return (
        pl.DataFrame(shares, _ITEM | {"year": pl.Int64} | _SHARE, orient="row"),
        _adjusted(pl.DataFrame(trends, _ITEM | {"total": pl.Int64} | slopes, orient="row")),
    )


def venue_table(tallies: Sequence[Tally], venues: Sequence[str | None], clusters: Ints) -> pl.DataFrame:
    """Each share at the largest venues. The test covers those that have enough series."""
    sizes = Counter(venue for venue in venues if venue)
    names = sorted(sizes, key=lambda name: (-sizes[name], name))[:MAX_VENUES] if len(sizes) > 1 else []
    codes = np.array([names.index(venue) if venue in names else -1 for venue in venues])
    rows, tests = [], []
    for tally in tallies:
        tested = np.zeros(len(codes), bool)
        by_venue = []
        for code, name in enumerate(names):
            inside = tally.denominator.included & (codes == code)
            if inside.any():
                enough = len(np.unique(clusters[inside])) >= MIN_CLUSTERS
                tested |= inside & enough
                by_venue.append(
                    ((tally.item.id, tally.level, name, *_share(tally.hits, inside, clusters)), enough)
                )
        p_value = groups_differ(tally.hits[tested], codes[tested], clusters[tested])
        rows += [(*row, enough and p_value is not None) for row, enough in by_venue]
        tests.append((tally.item.id, p_value))
    table = pl.DataFrame(rows, _ITEM | {"venue": pl.String} | _SHARE | {"tested": pl.Boolean}, orient="row")
    adjusted = _adjusted(pl.DataFrame(tests, {"item": pl.String, "p_value": pl.Float64}, orient="row"))
    return table.join(adjusted, on="item", how="left", maintain_order="left")


def _share(hits: Bools, included: Bools, clusters: Ints) -> tuple[int, int, *tuple[float | None, ...]]:
    count, total = int(hits[included].sum()), int(included.sum())
    if not total:
        return 0, 0, None, None, None
    low, high = share_interval(hits[included], clusters[included])
    return count, total, 100 * count / total, 100 * low, 100 * high


def _adjusted(table: pl.DataFrame) -> pl.DataFrame:
    adjusted = benjamini_hochberg(table["p_value"].fill_null(np.nan).to_numpy())
    return table.with_columns(pl.Series("p_adjusted", adjusted, pl.Float64).fill_nan(None))
