"""One task, ready for analysis: its outcomes, and its cases' groups and clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.arrays import Bools, Ints
from evenhand.subgrouping.groups import Attribute
from evenhand.subgrouping.hiding import hidden_groups
from evenhand.subgrouping.outcomes import Outcome
from evenhand.subgrouping.terms import MIN_CASES

_NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    teams: tuple[str, ...]
    outcomes: Sequence[Outcome]
    attributes: Sequence[Attribute]
    covariates: Sequence[Attribute] = field(default_factory=list)  # held equal in adjusted gaps
    ranks: Outcome | None = None  # the case-wise ranks, where there are scores of several teams
    clusters: Ints | None = None
    cluster_name: str | None = None
    classes: Ints | None = None  # each case's truth, for a classifier
    hide_below: int = 0

    @cached_property
    def hidden(self) -> list[list[Bools]]:
        """Attribute x outcome, with the ranks last: the groups to blank."""
        outcomes = [*self.outcomes, *filter(None, [self.ranks])]
        return [hidden_groups(one, outcomes, self.classes, self.hide_below) for one in self.attributes]

    @cached_property
    def of_one_class(self) -> set[str]:
        """Attributes, such as a tumour's size, that cases of one class have and others lack."""
        if self.classes is None:
            return set()
        return {one.name for one in (*self.attributes, *self.covariates) if _of_one_class(one, self.classes)}

    def suits(self, outcome: Outcome, attribute: Attribute) -> bool:
        """An attribute that gives the truth away distorts a metric of both classes."""
        return not (outcome.needs_both_classes and attribute.name in self.of_one_class)

    def clusters_of(self, outcome: Outcome, attribute: Attribute) -> Ints | None:
        """Groups that are the clusters themselves are compared case by case."""
        if self.clusters is None or attribute.name == self.cluster_name:
            return None
        return self.clusters[outcome.cases]

    def keys(self, outcome: Outcome) -> dict[str, Any]:
        """The leading columns of a table with a row of arrays for each team."""
        teams = np.array(self.teams, dtype=object)[:, None]
        return {"task": self.name, "team": teams, "region": outcome.region, "metric": outcome.metric.name}


def _of_one_class(attribute: Attribute, classes: Ints) -> bool:
    known = attribute.known[attribute.codes]
    if min(known.sum(), (~known).sum()) < MIN_CASES:
        return False
    usual = classes == np.bincount(classes[known]).argmax()
    return bool(usual[known].mean() >= _NEARLY_ALL and usual[~known].mean() < 0.5)
