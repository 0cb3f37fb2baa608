"""The ranking in another population, by raking the cases to its margins."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.attributes import attribute_kind, band_limits, spelling_key
from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.words import counted, name_key, quoted
from evenhand.stats.ranks import places
from evenhand.subgrouping.facts import PopulationFacts
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.leaderboards import overall_rows
from evenhand.subgrouping.verdicts import frame

Population: TypeAlias = Mapping[str, Mapping[str, float]]  # attribute -> group -> share, percentage or count
_KEY = ("task", "region", "metric")


def reweighted(
    task: GroupedTask, population: Population, notes: list[str]
) -> tuple[pl.DataFrame, PopulationFacts]:
    """Return the leaderboards, and the number of cases with Kish's effective number."""
    indices = [_named(task.attributes, name) for name in population]
    attributes = [task.attributes[index] for index in indices]
    margins = [
        _margin(attribute, shares, notes)
        for attribute, shares in zip(attributes, population.values(), strict=True)
    ]
    codes, targets, merged = zip(*margins, strict=True)
    weights = rake(codes, targets)
    rows = []
    for index, outcome in enumerate([*task.outcomes, *filter(None, [task.ranks])]):
        case_weights = weights[outcome.cases]
        # A second weighting of hidden groups would let them be solved for.
        withheld = any(merged) or any(task.hidden[at][index].any() for at in indices)
        score = np.full((len(task.teams), 1), np.nan)
        if not outcome.takes_fractions:
            notes.append(
                f'"{outcome.metric.name}" was not reweighted: its function has no `weights` argument.'
            )
        elif not withheld:
            score = outcome.weighted(case_weights[None])
        columns = {
            "rank": np.where(np.isnan(score), np.nan, places(outcome.oriented(score))),
            "score": score,
            "n": len(case_weights),
            "effective_n": np.nan if withheld else effective_size(case_weights),
        }
        table = frame(task.keys(outcome) | columns).with_columns(pl.col("rank").cast(pl.Int64))
        table = table.hstack(overall_rows(task, outcome).select("overall", "overall_rank"))
        rows.append(table.select(*_KEY, pl.exclude(_KEY)).sort("rank", "team"))
    if task.ranks:
        rows.insert(0, rows.pop())
    return pl.concat(rows), PopulationFacts(len(weights), None if any(merged) else effective_size(weights))


def rake(codes: Sequence[Ints], targets: Sequence[Floats]) -> Floats:
    """Iterative proportional fitting, on the cells that the cases fill. The weights sum to 1."""
    cells, cell_of_case, sizes = np.unique(np.array(codes), axis=1, return_inverse=True, return_counts=True)
    weights = sizes / sizes.sum()
    for _ in range(2000):
        worst = 0.0
        for groups, target in zip(cells, targets, strict=True):
            reached = np.bincount(groups, weights, len(target))
            worst = max(worst, np.abs(reached - target).max())
            weights = (
                weights * np.divide(target, reached, out=np.zeros_like(target), where=reached > 0)[groups]
            )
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


def _named(attributes: Sequence[Grouping], name: str) -> int:
    names = [attribute.name for attribute in attributes]
    for alike in (name_key, attribute_kind):
        if alike(name) and alike(name) in (keys := list(map(alike, names))):
            return keys.index(alike(name))
    raise InputError(
        f'The population has "{name}", by which the cases are not grouped. '
        f"Add {option('by', [name])}. {suggest(name, names)}"
    )


def _margin(attribute: Grouping, given: Mapping[str, float], notes: list[str]) -> tuple[Ints, Floats, bool]:
    """Return each case's group in the population, which may span several bands, and the groups' shares.

    The last value says that groups with shares of their own were pooled, so that no weighting can give those.
    """
    counts, place = attribute.counts(), f'The population\'s "{attribute.name}"'
    shares, host = np.zeros(len(counts)), np.arange(len(counts))
    merged = []
    for group, share in given.items():
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share < math.inf:
            raise InputError(f'{place} gives "{group}" the share {share!r}. Give a number from 0 up.')
        matching = _matching(attribute, str(group))
        if share and not counts[matching].any():
            raise InputError(
                f'{place} has the group "{group}", but the cases have no such group, so no weighting can stand '
                "for it.\nRemove it, or use the cases' groups: "
                f"{quoted(np.array(attribute.labels)[counts > 0], most=12)}."
            )
        if share:
            spanned = np.isin(host, host[matching])
            if shares[spanned].any():
                merged += [
                    label
                    for label in np.array(attribute.labels)[matching]
                    if label in attribute.joined.values()
                ]
            host[spanned] = host[matching].min()
            shares[matching[0]] += share
    shares, codes = np.bincount(host, shares, len(host)).astype(float), host[attribute.codes]
    total = shares.sum()
    fractions = any(share % 1 for share in given.values()) and total < 2
    if not total or (fractions and abs(total - 1) > 0.02):
        raise InputError(
            f"{place} has shares that add up to {total:g}. Make them add up to 1, or give counts."
        )
    if (unweighted := (counts > 0) & (shares[host] == 0)).any():
        cases, labels = counted(int(counts[unweighted].sum()), "case"), np.array(attribute.labels)[unweighted]
        notes.append(f"{place} gives no weight to the {cases} where it is {quoted(labels, last='or')}.")
    if merged:
        notes.append(
            f"{place} has separate shares within {quoted(dict.fromkeys(merged))}, which --hide-below pooled, so the "
            "reweighted scores are left out. Give one share for the pool."
        )
    return codes, shares / total, bool(merged)


def _matching(attribute: Grouping, group: str) -> list[int]:
    """The groups of that name in any spelling, or the bands that together make up that band."""
    kind, labels = (
        attribute_kind(attribute.name),
        {label: label for label in attribute.labels} | dict(attribute.joined),
    )
    found = [label for label in labels if spelling_key(kind, label) == spelling_key(kind, group)]
    if not found and (wanted := band_limits(group.replace("≥", ">="))):
        bands = {label: limits for label in labels if (limits := band_limits(label))}
        if set(wanted) <= {edge for limits in bands.values() for edge in limits}:
            found = [label for label, (low, high) in bands.items() if wanted[0] <= low and high <= wanted[1]]
    return [attribute.labels.index(labels[label]) for label in found]
