"""The ranking in another population, by raking the cases to its margins."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from evenhand.arrays import Floats, Ints
from evenhand.errors import InputError, suggest
from evenhand.ranking.ranks import places
from evenhand.subgrouping.groups import Attribute
from evenhand.subgrouping.leaderboards import overall_rows
from evenhand.subgrouping.study import Study
from evenhand.subgrouping.verdicts import frame
from evenhand.tables.attributes import UNKNOWN, attribute_kind, band_limits, spelling_key
from evenhand.words import counted, name_key, quoted

Population: TypeAlias = Mapping[str, Mapping[str, float]]  # attribute -> group -> share, percentage or count


def reweighted(
    study: Study, population: Population, notes: list[str]
) -> tuple[pl.DataFrame, dict[str, float]]:
    """Return the leaderboards, and the number of cases with Kish's effective number."""
    indices = [_named(study.attributes, name) for name in population]
    attributes = [study.attributes[index] for index in indices]
    targets = [
        _shares(one, shares, notes) for one, shares in zip(attributes, population.values(), strict=True)
    ]
    weights = rake([one.codes for one in attributes], targets)
    rows = []
    for index, outcome in enumerate([*study.outcomes, *filter(None, [study.ranks])]):
        own = weights[outcome.cases]
        # A second weighting of hidden groups would let them be solved for.
        withheld = any(study.hidden[at][index].any() for at in indices)
        score = outcome.weighted(own[None]) + (np.nan if withheld else 0)
        columns = {
            "rank": np.where(np.isnan(score), np.nan, places(outcome.merit(score))),
            "score": score,
            "n": len(own),
            "effective_n": np.nan if withheld else effective_size(own),
        }
        table = frame(study.keys(outcome) | columns).with_columns(pl.col("rank").cast(pl.Int64))
        table = table.hstack(overall_rows(study, outcome).select("overall", "overall_rank"))
        rows.append(
            table.select("task", "region", "metric", pl.exclude("task", "region", "metric")).sort(
                "rank", "team"
            )
        )
    if study.ranks:
        rows.insert(0, rows.pop())
    return pl.concat(rows), {"cases": len(weights), "effective_cases": effective_size(weights)}


def rake(codes: Sequence[Ints], targets: Sequence[Floats]) -> Floats:
    """Iterative proportional fitting, on the cells that the cases fill. The weights sum to 1."""
    cells, cell_of_case, sizes = np.unique(np.array(codes), axis=1, return_inverse=True, return_counts=True)
    weights = sizes / sizes.sum()
    for _ in range(2000):
        worst = 0.0
        for own, target in zip(cells, targets, strict=True):
            reached = np.bincount(own, weights, len(target))
            worst = max(worst, np.abs(reached - target).max())
            weights = weights * np.divide(target, reached, out=np.zeros_like(target), where=reached > 0)[own]
        if worst < 1e-13:
            break
    if worst > 1e-6:
        raise InputError(
            "No weighting of these cases gives all of the population's shares at once, as some combinations of "
            "groups have no case.\nUse fewer attributes or wider groups."
        )
    return (weights / sizes)[cell_of_case.ravel()]  # type: ignore[no-any-return]


def effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def _named(attributes: Sequence[Attribute], name: str) -> int:
    names = [one.name for one in attributes]
    for alike in (name_key, attribute_kind):
        if alike(name) and alike(name) in (keys := list(map(alike, names))):
            return keys.index(alike(name))
    raise InputError(
        f'The population has "{name}", by which the cases are not grouped. Add --by "{name}". {suggest(name, names)}'
    )


def _shares(attribute: Attribute, given: Mapping[str, float], notes: list[str]) -> Floats:
    kind, counts = attribute_kind(attribute.name), attribute.counts()
    labels = {label: label for label in attribute.labels} | dict(attribute.joined)
    index = {
        band_limits(own) or spelling_key(kind, own): attribute.labels.index(label)
        for own, label in labels.items()
    }
    shares, place = np.zeros(len(counts)), f'The population\'s "{attribute.name}"'
    for group, share in given.items():
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share < math.inf:
            raise InputError(f'{place} gives "{group}" the share {share!r}. Give a number from 0 up.')
        at = index.get(band_limits(str(group).replace("≥", ">=")) or spelling_key(kind, str(group)))
        if share and (at is None or not counts[at]):
            raise InputError(
                f'{place} has the group "{group}", but no case does, so no weighting can stand for it.\n'
                f"Remove it, or use the cases' groups: {quoted(np.array(attribute.labels)[counts > 0], most=12)}."
            )
        shares[at or 0] += share
    total = shares.sum()
    fractions = any(share % 1 for share in given.values()) and total < 2
    if not total or (fractions and abs(total - 1) > 0.02):
        raise InputError(
            f"{place} has shares that add up to {total:g}. Make them add up to 1, or give counts."
        )
    if unweighted := [
        label for label, own, n in zip(attribute.labels, shares, counts, strict=True) if n and not own
    ]:
        why = "it is unknown" if unweighted == [UNKNOWN] else f"it is {quoted(unweighted, last='or')}"
        notes.append(
            f"{place} gives no weight to the {counted(int(counts[shares == 0].sum()), 'case')} where {why}."
        )
    return shares / total  # type: ignore[no-any-return]
