"""One task, ready for analysis: its outcomes, and its cases' groups and clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.predictions import PredictionTask
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.hiding import hidden_groups
from evenhand.subgrouping.outcomes import GroupOutcome

_RARER = 5  # times, for a class to count as lacking an attribute
_EXPECTED = 8  # cases that it would have with the attribute, so that lacking them is no chance


@dataclass(frozen=True, eq=False)
class GroupedTask:
    name: str
    teams: tuple[str, ...]
    outcomes: Sequence[GroupOutcome]
    attributes: Sequence[Grouping]
    covariates: Sequence[Grouping] = field(default_factory=list)  # held equal in adjusted gaps
    ranks: GroupOutcome | None = None  # the case-wise ranks, where there are scores of several teams
    clusters: Ints | None = None
    cluster_name: str | None = None
    classes: Ints | None = None  # each case's truth, for a classifier
    hide_below: int = 0
    unit: str = "case"
    predictions: PredictionTask | None = None  # where the groups cover all its cases
    cluster_labels: Sequence[str] | None = None
    patients: Ints | None = None

    @cached_property
    def hidden(self) -> list[list[Bools]]:
        """Attribute x outcome, with the ranks last: the groups to blank."""
        outcomes = [*self.outcomes, *filter(None, [self.ranks])]
        return [
            hidden_groups(attribute, outcomes, self.classes, self.hide_below) for attribute in self.attributes
        ]

    @cached_property
    def gives_truth_away(self) -> set[str]:
        """Attributes, such as a tumour's size, that cases of one class have and those of another lack."""
        if self.classes is None:
            return set()
        return {
            attribute.name
            for attribute in (*self.attributes, *self.covariates)
            if gives_truth_away(attribute, self.classes)
        }

    def suits(self, outcome: GroupOutcome, attribute: Grouping) -> bool:
        """An attribute that gives the truth away distorts a metric that spans the classes."""
        return not (outcome.derived and attribute.name in self.gives_truth_away)

    def clusters_of(self, outcome: GroupOutcome, attribute: Grouping) -> Ints | None:
        """Groups that are the clusters themselves are compared case by case."""
        if self.clusters is None or attribute.name == self.cluster_name:
            return None
        return self.clusters[outcome.cases]

    def keys(self, outcome: GroupOutcome) -> dict[str, Any]:
        """The leading columns of a table with a row of arrays for each team."""
        teams = np.array(self.teams, dtype=object)[:, None]
        return {"task": self.name, "team": teams, "region": outcome.region, "metric": outcome.metric.name}


def gives_truth_away(attribute: Grouping, classes: Ints) -> bool:
    sizes, known = np.bincount(classes), np.bincount(classes, attribute.known[attribute.codes])
    share = known / np.maximum(sizes, 1)
    usual = share[known >= _EXPECTED].max(initial=0)
    return bool(((_RARER * share <= usual) & (sizes * usual >= _EXPECTED)).any())
