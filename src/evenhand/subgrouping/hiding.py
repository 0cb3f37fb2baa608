"""Keeping small groups out of every output, and out of reach of subtraction."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.attributes import band_labels, band_limits
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome


def pooled(attribute: Grouping, least: int, classes: Ints | None = None) -> Grouping:
    """Join the groups under `least` cases, and then the next smallest, until together they reach it.

    With `classes`, each case's truth, that holds for each class. Blanking such groups would protect no more,
    since the total gives their pool away, and a failure in one of them would go unseen.
    """
    if attribute.numbers is not None:
        attribute = _with_wider_bands(attribute, least, classes)
    joined = _covered(_class_counts(attribute, classes), least)
    if not joined.any():
        return attribute
    names = [attribute.labels[group] for group in np.flatnonzero(joined)]
    return _joined(attribute, joined, " or ".join(names) if len(names) <= 3 else f"{len(names)} small groups")


def _class_counts(attribute: Grouping, classes: Ints | None) -> Ints:
    """Class x group."""
    if classes is None:
        return attribute.counts()[None]
    return np.array([attribute.counts(np.flatnonzero(classes == truth)) for truth in np.unique(classes)])


def _with_wider_bands(attribute: Grouping, least: int, classes: Ints | None) -> Grouping:
    """A small band joins its smaller neighbour, so that the result is a band too."""
    while True:
        by_class = _class_counts(attribute, classes)[:, attribute.known]
        counts = by_class.sum(axis=0)
        small = np.flatnonzero(((by_class > 0) & (by_class < least)).any(axis=0))
        if not len(small) or len(counts) <= 2:
            return attribute
        neighbours = [at for at in (small[0] - 1, small[0] + 1) if 0 <= at < len(counts)]
        pair = sorted((small[0], min(neighbours, key=lambda at: counts[at] or np.inf)))
        limits = [band_limits(attribute.labels[at]) or (0, 0) for at in pair]
        edges = [edge for edge in (limits[0][0], limits[1][1]) if np.isfinite(edge)]
        label = band_labels(edges)[int(np.isfinite(limits[0][0]))]
        attribute = _joined(attribute, np.isin(np.arange(len(attribute.labels)), pair), label)


def _joined(attribute: Grouping, joined: Bools, label: str) -> Grouping:
    host, kept = int(joined.argmax()), ~joined
    kept[host] = True
    labels = np.array(attribute.labels, dtype=object)
    renamed = dict.fromkeys(labels[joined], label)
    labels[host] = label
    codes = (np.cumsum(kept) - 1)[np.where(joined[attribute.codes], host, attribute.codes)]
    earlier = {small: renamed.get(pool, pool) for small, pool in attribute.joined.items()}
    return replace(attribute, labels=tuple(labels[kept]), codes=codes, joined=earlier | renamed)


def hidden_groups(
    attribute: Grouping, outcomes: Sequence[GroupOutcome], classes: Ints | None, least: int
) -> list[Bools]:
    """For each outcome, the groups to blank: those where it rests on too few cases, and enough others to cover them.

    `classes` is each case's truth. The outcomes of a classifier count the same cases, so they hide alike, but
    precision also needs enough cases that each team called positive.
    """
    size = len(attribute.labels)
    if not least:
        return [np.zeros(size, dtype=bool) for _ in outcomes]
    if classes is not None:
        by_class = _class_counts(attribute, classes)
        return [
            _covered(np.vstack([by_class, *_flagged_counts(attribute, outcome)]), least)
            for outcome in outcomes
        ]
    counts = [attribute.counts(outcome.cases) for outcome in outcomes]
    masks = [_covered(row[None], least) for row in counts]
    anywhere = np.any(masks, axis=0)
    return [
        _covered(row[None], least, anywhere) if outcome.derived else mask
        for outcome, row, mask in zip(outcomes, counts, masks, strict=True)
    ]


def _flagged_counts(attribute: Grouping, outcome: GroupOutcome) -> list[Ints]:
    rows = outcome.values if _is_precision(outcome) else ()
    return [attribute.counts(outcome.cases[~np.isnan(row)]) for row in rows]


def without_rare_calls(outcome: GroupOutcome, least: int) -> GroupOutcome:
    """Even the overall precision of a team is a small cell if it called few cases positive."""
    if not _is_precision(outcome):
        return outcome
    few = np.count_nonzero(~np.isnan(outcome.values), axis=1) < least
    return replace(outcome, values=np.where(few[:, None], np.nan, outcome.values))


def _is_precision(outcome: GroupOutcome) -> bool:
    return outcome.estimator.is_percentage and not outcome.is_mean


def _covered(counts: Ints, least: int, start: Bools | None = None) -> Bools:
    """`counts` is rows x groups. In each row, what is hidden comes to 0 or to `least` or more, if it can."""
    hidden = np.zeros(counts.shape[1], dtype=bool) if start is None else start.copy()
    hidden |= ((counts > 0) & (counts < least)).any(axis=0)
    while True:
        before = hidden.sum()
        for row in counts:
            spare = np.flatnonzero((row > 0) & ~hidden)
            if len(spare) and 0 < row[hidden].sum() < least:
                hidden[spare[row[spare].argmin()]] = True
        if hidden.sum() == before:
            return hidden
