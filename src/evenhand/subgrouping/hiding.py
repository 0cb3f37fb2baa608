"""Keeping small groups out of every output, and out of reach of subtraction."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.attributes import band_labels, band_limits
from evenhand.core.cases import Cases
from evenhand.core.words import counted
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.subtraction import PublishedSets
from evenhand.subgrouping.terms import ALL_REGIONS

_QUOTE = re.compile('"([^"]*)"')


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
    # A value that few patients hold is itself a fact about them.
    common = (attribute.heads(np.arange(len(attribute.codes))) >= least) | ~attribute.known
    names = [
        attribute.labels[group]
        for group in np.flatnonzero(joined & (common | (attribute.numbers is not None)))
    ]
    unnamed = int(joined.sum()) - len(names)
    label = " or ".join(names + ["others"] * bool(unnamed)) if 0 < len(names) <= 3 else "small groups"
    return _joined(attribute, joined, label)


def _class_counts(attribute: Grouping, classes: Ints | None) -> Floats:
    """Class x group."""
    return np.array([attribute.heads(cases) for cases in layers(np.arange(len(attribute.codes)), classes)])


def layers(cases: Ints, classes: Ints | None) -> list[Ints]:
    """The cases whose sums an outcome gives away. A classifier's metrics together give those of each class."""
    return [cases] if classes is None else [np.flatnonzero(classes == truth) for truth in np.unique(classes)]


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
    counts = [attribute.heads(outcome.cases) for outcome in outcomes]
    masks = [_covered(row[None], least) for row in counts]
    anywhere = np.any(masks, axis=0)
    return [
        _covered(row[None], least, anywhere) if outcome.derived else mask
        for outcome, row, mask in zip(outcomes, counts, masks, strict=True)
    ]


def _flagged_counts(attribute: Grouping, outcome: GroupOutcome) -> list[Floats]:
    rows = outcome.values if _is_precision(outcome) else ()
    return [attribute.heads(outcome.cases[~np.isnan(row)]) for row in rows]


def published_sets(
    attributes: Sequence[Grouping], outcomes: Sequence[GroupOutcome], classes: Ints | None, least: int
) -> tuple[list[Grouping], dict[bytes, PublishedSets]]:
    """The attributes that single out no few patients when combined with those before, and their sets by layer."""
    first, kept = attributes[0], list[Grouping]()
    patients = np.arange(len(first.codes)) if first.patients is None else first.patients
    parts = {cases.tobytes(): cases for outcome in outcomes for cases in layers(outcome.cases, classes)}
    published = {key: PublishedSets(patients[cases], least) for key, cases in parts.items()}
    for attribute in attributes:
        hidden = hidden_groups(attribute, outcomes, classes, least)
        families = {
            key: attribute.codes[cases]
            == np.flatnonzero(~_hidden_in(key, outcomes, hidden, classes))[:, None]
            for key, cases in parts.items()
        }
        if not kept or all(published[key].admits(family) for key, family in families.items()):
            kept.append(attribute)
            for key, family in families.items():
                published[key].families.append(family)
    return kept, published


def _hidden_in(
    layer: bytes, outcomes: Sequence[GroupOutcome], hidden: list[Bools], classes: Ints | None
) -> Bools:
    """The groups that no outcome of these cases shows."""
    own = [
        mask
        for one, mask in zip(outcomes, hidden, strict=True)
        if classes is not None or one.cases.tobytes() == layer
    ]
    return np.asarray(np.all(own, axis=0))


def without_uneven_means(outcomes: Sequence[GroupOutcome]) -> list[GroupOutcome]:
    """Less the regions' own means, a mean over regions gives away the cases that lack one of them."""
    return [
        outcome
        for outcome in outcomes
        if outcome.region != ALL_REGIONS
        or all(len(other.cases) == len(outcome.cases) for other in outcomes if other.metric == outcome.metric)
    ]


def without_rare_calls(outcome: GroupOutcome, least: int, patients: Ints) -> GroupOutcome:
    """Even the overall precision of a team is a small cell if it called few cases positive."""
    if not _is_precision(outcome):
        return outcome
    few = np.array(
        [len(np.unique(patients[outcome.cases[~np.isnan(row)]])) < least for row in outcome.values]
    )
    return replace(outcome, values=np.where(few[:, None], np.nan, outcome.values))


def _is_precision(outcome: GroupOutcome) -> bool:
    return outcome.estimator.is_percentage and not outcome.is_mean


def _covered(counts: Floats, least: int, start: Bools | None = None) -> Bools:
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


def without_rare_values(notes: Sequence[str], tables: Sequence[Cases], least: int) -> list[str]:
    """Leave out the notes that quote a case's id, or a value that few cases hold."""
    quotes = {quote for note in notes for quote in _QUOTE.findall(note)}
    rare = {
        value
        for table in tables
        for column in table.text
        for value, count in column.filter(column.is_in(quotes)).value_counts(name="\0").rows()
        if count < least
    }
    kept = [note for note in notes if rare.isdisjoint(_QUOTE.findall(note))]
    if withheld := len(notes) - len(kept):
        kept.append(
            f"Withheld {counted(withheld, 'note')} on rare values. A run that hides nothing shows all."
        )
    return kept
