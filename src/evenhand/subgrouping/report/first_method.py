"""Results that were stored by method 1, which compared means alone. They are told as what they are."""

from collections.abc import Iterable

import polars as pl

from evenhand.subgrouping.terms import ESTIMATE, MIN_CASES, THE_REST, WORSE

_MEANS = (
    "means, a moment-matched Bayesian bootstrap (Rubin 1981) with one unseen case beyond each group's range"
)
_INTERVALS = {
    "score": _MEANS,
    "proportion": "proportions, Wilson's method (Wilson 1927)",
    "f1": "F1, Wilson's method on the share of true positives among all cases but true negatives",
    "auc": "the AUC, DeLong's variance on the logit scale (DeLong et al. 1988)",
    "calibration": _MEANS,
    "bootstrap": "other pooled metrics, the expanded percentile bootstrap (Hesterberg 2015)",
}


def with_later_columns(groups: pl.DataFrame) -> pl.DataFrame:
    return groups.with_columns(
        worse_by=pl.when(verdict=WORSE).then(pl.lit(ESTIMATE)),
        compared_with=pl.lit(THE_REST),
        compared_estimate="rest",
        missing=pl.lit(None, pl.Int64),
        shift="shortfall",
        shift_low="shortfall_low",
        shift_high="shortfall_high",
        excess_failures_low=pl.lit(None, pl.Float64),
    )


def first_method_sentences(kinds: Iterable[str], *, unseen_failure: bool, cluster: str | None) -> list[str]:
    sentences = [
        f"The 95% intervals used, for {'; for '.join(dict.fromkeys(_INTERVALS[kind] for kind in kinds))}."
    ]
    if unseen_failure:
        sentences.append(
            "For scores, the unseen case on the worse side was an outright failure, and the 5% was divided "
            "unequally between the two limits."
        )
    if cluster:
        sentences.append(f"Intervals and tests allowed for clustering by {cluster}.")
    sentences.append(
        f"For each team, measure and attribute, the equality of all known groups of at least {MIN_CASES} cases was "
        "tested, and each group against the others together, allowing for skew and unequal variances."
    )
    return sentences
