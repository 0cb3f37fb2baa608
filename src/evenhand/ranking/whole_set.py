"""Everything about one task that is judged by metrics of the whole test set, such as the AUC."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.predictions import PredictionTask
from evenhand.core.words import name_key, number_text
from evenhand.metrics.choosing import fitting_metrics
from evenhand.metrics.classification import sensitivity, specificity
from evenhand.metrics.operating import has_rule, with_rule_applied
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import find_metric
from evenhand.ranking.facts import TaskFacts
from evenhand.ranking.schemes import SCHEMES, find_scheme
from evenhand.ranking.scorer import Placing, Scorer
from evenhand.ranking.set_criteria import SetCriterion
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.stability import interval
from evenhand.ranking.standings import Standings, TaskResult
from evenhand.ranking.units import Units


def rank_prediction_task(
    task: PredictionTask,
    metrics: Sequence[PooledMetric],
    settings: RankingSettings,
    clusters: Sequence[str] | None,
) -> TaskResult[TaskFacts]:
    scheme, pooling = find_scheme(settings.scheme), [name for name in SCHEMES if SCHEMES[name].pooling]
    if not scheme.ranks_predictions:
        raise InputError(
            f"These are predictions, which have no score for each case, so {option('scheme', scheme.name)} does "
            f"not apply.\nLeave it out to rank by the first metric, or pool several with {' or '.join(pooling)}."
        )
    if settings.weights and not scheme.pooling:
        raise InputError(
            f"{option('weights')} needs several metrics to pool. Add {option('scheme', pooling[0])}."
        )
    metrics = metrics or fitting_metrics(task)[:1]
    lacking = task.lacking(needs_scores=any(metric.needs_scores for metric in metrics))
    counted = _CountedCases(task, lacking, settings, clusters)
    scorer, missing = counted.scorer(metrics), lacking.sum(axis=1)
    test, usual = (
        counted.criterion(metrics[0]).test(),
        counted.criterion([*fitting_metrics(task), *metrics][0]),
    )
    standings = Standings(task.name, task.teams, scorer, test, settings, missing, usual.sign * usual.observed)
    names = {metric.name for metric in metrics}
    reported = [
        *metrics,
        *(extra for extra in _meaningful(task) if extra.name not in names and counted.defines(extra)),
    ]
    outcomes = {settings.scheme: scorer.outcome} if scorer.pooling else {}
    outcomes |= {
        metric.name: counted.outcome(metric) for metric in reported if metric in metrics or metric.two_sided
    }
    standings.add_schemes(outcomes)
    if missing.any():
        other = None
        with suppress(InputError):  # too few cases are complete
            changed = _CountedCases(task, lacking, settings.other_policy, clusters)
            other = changed.scorer(metrics).outcome, changed.criterion(metrics[0]).test()
        standings.add_other_policy(other)

    def without(team: int) -> Floats | None:
        if not (missing.any() and (settings.missing == "drop" or task.kind == "regression")):
            return scorer.without(team)
        others = np.delete(lacking, team, axis=0)
        if others.all():
            return None
        return _CountedCases(task.without_team(team), others, settings, clusters).scorer(metrics).observed

    standings.add_decisive(without, len(task.teams))
    standings.result.tables["team_metrics"] = _metric_table(standings, counted, reported, metrics)
    if not scorer.pooling:
        standings.result.warnings += _traded_off(counted.task, metrics[0])
    facts = standings.result.facts
    if task.labels:
        facts.labels = len(task.labels)
        standings.result.tables["label_metrics"] = pl.concat(
            standings.by_team(label=label.name, metric=metric.name, value=metric.values(label)[0])
            for label, _ in counted.task.labels
            for metric in reported
        )
    facts.cases = facts.cells = len(counted.task.cases)
    facts.metrics, facts.tested_metric = (
        {metric.name: metric.direction for metric in metrics},
        metrics[0].name,
    )
    facts.regression, facts.from_masks = task.kind == "regression", bool(task.evidence)
    facts.positive = task.classes[1] if len(task.classes) == 2 else None
    facts.probabilities = task.class_scores is not None
    if (
        task.event is not None
        and any(metric.code for metric in metrics)
        and np.isnan(counted.task.predicted).any()
    ):
        facts.extreme_risks = True
        standings.result.notes.append(
            "Your metric got an extreme risk in place of a missing one. That can be right in some pairs of cases, "
            "so a team could gain by withholding a risk. Compare with --missing drop."
        )
    return standings.result


class _CountedCases:
    """The cases that count under the policy, and the criteria on them."""

    def __init__(
        self, task: PredictionTask, lacking: Bools, settings: RankingSettings, clusters: Sequence[str] | None
    ) -> None:
        self._where = f'Task "{task.name}": ' if task.name else ""
        if settings.missing == "error" and lacking.any():
            team, case = np.argwhere(lacking)[0]
            raise InputError(
                f'{self._where}Team "{task.teams[team]}" has no prediction for case "{task.cases[case]}" '
                f"({lacking.sum():,} missing in all).\nAdd them, or choose {option('missing', 'worst')} or "
                f"{option('missing', 'drop')}."
            )
        # Every case has a truth, so even one that all teams skipped applies.
        kept = (lacking.sum(axis=0) == 0) | (settings.missing != "drop")
        if lacking.all() or not kept.any():
            raise InputError(
                f"{self._where}No case has a prediction from every team. "
                f'"{task.teams[int(lacking.sum(axis=1).argmax())]}" lacks the most: '
                f"remove it, or use {option('missing', 'worst')}."
            )
        self.task, self.settings = with_rule_applied(task.only_cases(kept)), settings
        kept_clusters = None if clusters is None else list(compress(clusters, kept))
        self.units = Units.of(self.task.cases, kept_clusters, np.ones(len(self.task.cases), bool))
        self._criteria: dict[PooledMetric, SetCriterion] = {}

    def criterion(self, metric: PooledMetric) -> SetCriterion:
        if metric not in self._criteria:
            self._criteria[metric] = SetCriterion(self.task, metric, self.units, self.settings)
        return self._criteria[metric]

    def defines(self, metric: PooledMetric) -> bool:
        return not np.isnan(self.criterion(metric).observed).any()

    def outcome(self, metric: PooledMetric) -> Placing:
        return Scorer(metric.name, [self.criterion(metric)], self.settings.place_ties).outcome

    def scorer(self, metrics: Sequence[PooledMetric]) -> Scorer:
        """Unless the scheme pools them, the first metric ranks, and the others are resampled for their intervals."""
        for metric in metrics:
            for label, _ in self.task.labels:
                if np.isnan(metric.values(label)).any():
                    raise InputError(
                        f'{metric.name} is undefined for the label "{label.name}", which needs cases with it and '
                        f"without. Leave it out with {option('ignore', [label.name])}."
                    )
            if not self.defines(metric):
                raise InputError(
                    f"{self._where}{metric.name} is undefined on these {len(self.task.cases):,} cases: it needs "
                    f"cases of each class, or an event. Check the truth, or name another with {option('metrics')}."
                )
        criteria, ties = [self.criterion(metric) for metric in metrics], self.settings.place_ties
        scheme = find_scheme(self.settings.scheme)
        if not scheme.pooling:
            return Scorer(metrics[0].name, criteria, ties, None, [1.0] + [0.0] * (len(metrics) - 1))
        given = {name_key(name): weight for name, weight in self.settings.weights.items()}
        given |= {
            name_key(known.name): given[key] for key in given if (known := find_metric(key, self.task.kind))
        }
        weights = [given.get(name_key(metric.name), 1.0) for metric in metrics]
        return Scorer(scheme.label, criteria, ties, scheme.pooling, weights)


def _metric_table(
    standings: Standings,
    counted: _CountedCases,
    reported: Sequence[PooledMetric],
    named: Sequence[PooledMetric],
) -> pl.DataFrame:
    frames = []
    for metric in reported:
        low, high = np.full((2, len(counted.task.teams)), np.nan)
        if standings.bootstrap and metric in named:
            values = standings.bootstrap.values[named.index(metric)]
            if (defined := ~np.isnan(values).any(axis=0)).any():
                low, high = interval(values[:, defined], counted.settings.alpha)
        frame = standings.by_team(value=counted.criterion(metric).observed, low=low, high=high)
        frames.append(frame.select(pl.lit(metric.name).alias("metric"), pl.all()))
    return pl.concat(frames)


def _traded_off(task: PredictionTask, metric: PooledMetric) -> list[str]:
    """Any team can lead in one of these two by moving its threshold."""
    other = {sensitivity.name: specificity, specificity.name: sensitivity}.get(metric.name)
    if other is None or task.class_scores is None or len(task.teams) < 2 or task.classes[2:]:
        return []
    if has_rule(task):
        return []
    ranked, paid = metric.values(task)[0], other.values(task)[0]
    first, second = np.argsort(-ranked, kind="stable")[:2]
    if not (ranked[first] > ranked[second] and paid[first] < paid[second]):
        return []
    return [
        f'The lead of "{task.teams[first]}" in {metric.label} may come from its threshold alone: its {other.label} is '
        f'{number_text(paid[first])}, against {number_text(paid[second])} for "{task.teams[second]}". '
        f"Compare them at the same {other.label}, as with --at {other.name}=0.9."
    ]


def _meaningful(task: PredictionTask) -> list[PooledMetric]:
    """Scores that are no probabilities have no natural threshold, and classes need not be grades."""
    raw = task.class_scores is not None and not (task.has_probabilities or has_rule(task))
    return [
        metric for metric in fitting_metrics(task) if not metric.ordinal and (metric.needs_scores or not raw)
    ]
