"""Survey: coverage and error rates when tasks share a challenge.

Each simulated field has challenges of 1 to 12 tasks (1.9 on average). A task takes its challenge's common
outcome with a given chance (0, 0.7 or 1) and otherwise draws its own. Shares are 5%, 20% and 50%; fields have
30 or 241 challenges; each of the 18 settings runs 2,000 times, so a rate near 5% is known to about 1 point.
The table gives the worst setting. Nothing depends on the year or the venue, and one venue has larger challenges.
"""

from itertools import product

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from benchmarks.harness import Figure
from evenhand.surveying.clustered import groups_differ, median_interval, share_interval, trend

RUNS = 2000


def one_field(rng, challenges, likeness, share):
    venues = np.arange(challenges) % 3 if challenges < 100 else rng.choice(3, challenges, p=[0.7, 0.2, 0.1])
    sizes = np.minimum(rng.geometric(np.where(venues == 0, 0.48, 0.65)), 12)
    clusters = np.repeat(np.arange(challenges), sizes)
    common, own = rng.random(challenges)[clusters], rng.random(len(clusters))
    values = np.where(rng.random(len(clusters)) < likeness, common, own)
    hits = values < share
    years = rng.choice(6, challenges, p=np.arange(2, 8) / 27)[clusters].astype(float)
    low, high = share_interval(hits, clusters)
    naive = proportion_confint(hits.sum(), len(hits), method="wilson")
    below, above = median_interval(values, clusters)
    slope, differ = trend(hits, years, clusters), groups_differ(hits, venues[clusters], clusters)
    return (
        low <= share <= high,
        naive[0] <= share <= naive[1],
        below <= 0.5 <= above,
        slope is not None and slope.p_value < 0.05,
        differ is not None and differ < 0.05,
    )


def run():
    rng = np.random.default_rng(0)
    settings = product((30, 241), (0, 0.7, 1), (0.05, 0.2, 0.5))
    rates = np.array([np.mean([one_field(rng, *one) for _ in range(RUNS)], axis=0) for one in settings])
    (shares, naive, medians, _, _), (*_, trends, venues) = rates.min(axis=0), rates.max(axis=0)
    return [
        Figure("95% interval of a share covers", f"{shares:.1%}", "at least 93.5%", shares >= 0.935),
        Figure("The same, by statsmodels' Wilson interval, which ignores challenges", f"{naive:.1%}"),
        Figure("95% interval of a median covers", f"{medians:.1%}", "at least 93.5%", medians >= 0.935),
        Figure("False trends at 0.05", f"{trends:.1%}", "at most 6.5%", trends <= 0.065),
        Figure("False differences between venues at 0.05", f"{venues:.1%}", "at most 6.5%", venues <= 0.065),
    ]
