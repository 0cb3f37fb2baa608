"""The user's tables and settings to one `GroupedTask` for each task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Ints
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.missing import Missing, counted_cells, missing_counts, missing_scores
from evenhand.core.options import option
from evenhand.core.patients import check_enough_patients, patient_numbers, unclustered_notes
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Task
from evenhand.core.words import counted, name_key, quoted
from evenhand.metrics.operating import with_rule_applied
from evenhand.metrics.pooled import PooledMetric
from evenhand.subgrouping.facts import SubgroupSettings
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.groups import Grouping, chosen_attributes, named_attributes, with_references
from evenhand.subgrouping.hiding import (
    pooled,
    published_sets,
    without_rare_calls,
    without_uneven_means,
)
from evenhand.subgrouping.outcomes import GroupOutcome, prediction_outcomes, rank_outcome, score_outcomes
from evenhand.subgrouping.patients import (
    patient_cases,
    patient_lacking,
    patient_predictions,
    patient_scores,
)
from evenhand.subgrouping.without_tumour import with_no_tumour

_OF_LESIONS = ("lesion_sensitivity", "patient_sensitivity")  # these apply to every scan that has a lesion


@dataclass(frozen=True, eq=False)
class TaskInput:
    task: Task | PredictionTask
    cases: Cases
    settings: SubgroupSettings
    metrics: Sequence[PooledMetric] = ()  # to compute from predictions
    unit: str = "case"  # what the task's cases are
    lesion_free: Sequence[str] = ()  # cases that are known to hold no lesion
    unasked: bool = False  # so what does not suit it leaves it out, and stops nothing
    repeats: bool = False  # it holds a further organ of the cases of the task before

    @cached_property
    def prepared(self) -> tuple[GroupedTask, list[str]]:
        """With its notes."""
        notes: list[str] = []
        return prepare(self, notes), notes


def lacking_counts(task: Task | PredictionTask, metrics: Sequence[PooledMetric]) -> Ints:
    """For each team, how many scores or predictions are missing."""
    return missing_counts(task) if isinstance(task, Task) else _lacking(task, metrics).sum(axis=1)


def _lacking(task: PredictionTask, metrics: Sequence[PooledMetric]) -> Bools:
    return task.lacking(needs_scores=any(metric.needs_scores for metric in metrics))


def prepare(given: TaskInput, notes: list[str]) -> GroupedTask:
    task, table, settings, metrics = given.task, given.cases, given.settings, given.metrics
    task = _with_missing_handled(task, metrics, settings.missing, notes)
    cases = table.aligned(task.cases)
    # The aligned table's notes name cases and give small counts, which hiding forbids.
    notes += table.notes if settings.hide_below else cases.notes
    units = [cases.column(name) for name in (settings.cluster, settings.per) if name]
    lacking, lesion_free = (
        None,
        _lesion_free(task) | pl.Series(task.cases).is_in(given.lesion_free).to_numpy(),
    )
    if isinstance(task, Task):
        lacking = missing_scores(task) & (settings.missing == "worst")
    if settings.per:
        patients = cases.clusters(settings.per)
        cases = patient_cases(cases, patients, notes)
        task = (
            patient_scores(task, patients, settings.missing)
            if isinstance(task, Task)
            else patient_predictions(task, patients)
        )
        lacking = None if lacking is None else patient_lacking(lacking, patients)
        lesion_free = np.bincount(patients, ~lesion_free) == 0
    measures = task.measures if isinstance(task, Task) else ()
    heads = patient_numbers(cases, settings.cluster)
    if settings.hide_below:
        task = _without_rare_measures(task, settings, heads, notes)
    if isinstance(task, Task):
        assert lacking is not None
        lacking = lacking[:, :, [measure in task.measures for measure in measures]]
        outcomes, classes = score_outcomes(task, settings.missing, lacking), None
        ranks = rank_outcome(task, settings.missing) if len(task.teams) > 1 else None
    else:
        task = with_rule_applied(task)
        outcomes, ranks = prediction_outcomes(task, metrics, settings.seed), None
        classes = task.truth.astype(int) if task.classes else None
    if not outcomes:
        raise InputError(
            f"No case{f' of task {quoted([task.name])}' * bool(task.name)} has a value for these metrics."
        )
    scored = np.unique(np.concatenate([outcome.cases for outcome in outcomes]))
    if settings.hide_below and classes is not None:  # the validation must pool its groups alike
        scored = np.arange(len(classes))
    # Cases to which no score applies must not weigh in bands, pools or the population's weights.
    cases = replace(cases, text=cases.text[scored], numbers=cases.numbers[scored])
    failures = {name_key(name): threshold for name, threshold in settings.failures.items()}
    outcomes = [
        replace(
            outcome,
            cases=np.searchsorted(scored, outcome.cases),
            failure=failures.get(name_key(outcome.metric.name)),
            seed=settings.seed,
        )
        for outcome in outcomes
    ]
    classes = None if classes is None else classes[scored]
    ranks = ranks and replace(ranks, cases=np.searchsorted(scored, ranks.cases))

    remarks: list[str] = []
    skipped = [name for name in units if settings.per or given.unit != "case" or "patient" in name_key(name)]
    attributes = (
        named_attributes(cases, settings.by, remarks)
        if settings.by
        else chosen_attributes(cases, skipped, remarks, given.unit)
    )
    attributes = [with_no_tumour(attribute, cases, lesion_free[scored], classes) for attribute in attributes]
    covariates = _covariates(cases, attributes, settings.adjust, remarks)
    notes += [note for note in remarks if not (settings.hide_below and "such as" in note)]
    if settings.hide_below:
        outcomes, attributes, covariates = _with_few_hidden(
            outcomes, attributes, covariates, classes, heads[scored], settings.hide_below, notes
        )
    attributes = with_references(attributes, settings.references, notes)
    clusters = _clusters(cases, settings.cluster, attributes, notes)
    return GroupedTask(
        task.name,
        task.teams,
        outcomes,
        attributes,
        covariates,
        ranks,
        clusters,
        settings.cluster and cases.column(settings.cluster),
        classes,
        settings.hide_below,
        given.unit,
        task if isinstance(task, PredictionTask) and len(scored) == len(task.cases) else None,
        None if clusters is None else cases.text[cases.column(str(settings.cluster))].to_list(),
        heads[scored],
    )


def _with_few_hidden(
    outcomes: Sequence[GroupOutcome],
    attributes: Sequence[Grouping],
    covariates: Sequence[Grouping],
    classes: Ints | None,
    patients: Ints,
    least: int,
    notes: list[str],
) -> tuple[list[GroupOutcome], list[Grouping], list[Grouping]]:
    shown = [without_rare_calls(outcome, least, patients) for outcome in without_uneven_means(outcomes)]
    if len(shown) < len(outcomes):
        notes.append(
            "Left out the mean over all regions, which would give away the cases that lack one of them."
        )
    # An adjusted gap is a combination of its covariates' groups, so those count as shown too.
    every = {
        attribute.name: pooled(replace(attribute, patients=patients), least, classes)
        for attribute in (*attributes, *covariates)
    }
    kept = {one.name: one for one in published_sets(list(every.values()), shown, classes, least)[0]}
    if left := [name for name in every if name not in kept]:
        notes.append(
            f"Left out {quoted(left)}: set against the groups before, fewer than {least} patients would stand out."
        )
    attributes, covariates = (
        [kept[one.name] for one in side if one.name in kept] for side in (attributes, covariates)
    )
    return shown, attributes, covariates


def _lesion_free(task: Task | PredictionTask) -> Bools:
    """The cases to which no sensitivity applies, where one was scored."""
    measures = task.measures if isinstance(task, Task) else ()
    at = [index for index, (_, metric) in enumerate(measures) if metric.name in _OF_LESIONS]
    if not (at and isinstance(task, Task)):
        return np.zeros(len(task.cases), bool)
    return np.asarray(np.isnan(task.values[:, :, at]).all(axis=(0, 2)))


def _without_rare_measures(
    task: Task | PredictionTask, settings: SubgroupSettings, patients: Ints, notes: list[str]
) -> Task | PredictionTask:
    """Even the overall figure of a measure is a small cell if the measure has few cases."""
    least = settings.hide_below
    if isinstance(task, PredictionTask):
        check_enough_patients(task, patients, least)
        return task
    kept = np.array(
        [len(np.unique(patients[cells])) >= least for cells in counted_cells(task, settings.missing).T]
    )
    if kept.all():
        return task
    if not kept.any():
        raise InputError(
            f"{option('hide_below', least)} would hide all {counted(len(task.cases), 'case')}. Lower it."
        )
    notes.append(f"Left out {counted(int((~kept).sum()), 'measure')} of fewer than {least} patients.")
    return replace(task, measures=tuple(compress(task.measures, kept)), values=task.values[:, :, kept])


def _covariates(
    cases: Cases, attributes: list[Grouping], requests: Sequence[str], notes: list[str]
) -> list[Grouping]:
    """One that is also in `by` keeps the edges given there."""
    if not requests:
        return attributes
    grouped = {name_key(attribute.name): attribute for attribute in attributes}
    ungrouped = named_attributes(
        cases, [request for request in requests if name_key(request) not in grouped], notes
    )
    return [*(grouped[key] for key in dict.fromkeys(map(name_key, requests)) if key in grouped), *ungrouped]


def _clusters(cases: Cases, name: str | None, attributes: list[Grouping], notes: list[str]) -> Ints | None:
    if not name:
        notes += unclustered_notes(cases)
        return None
    clusters, column = cases.clusters(name), cases.column(name)
    if clusters.max() == 0:
        raise InputError(
            f'{cases.source}: all cases have one "{column}". Leave {option("cluster")} out, or name another column.'
        )
    if column in (attribute.name for attribute in attributes):
        notes.append(
            f'The groups of "{column}" are the clusters themselves, so they were compared case by case.'
        )
    return clusters if clusters.max() + 1 < len(clusters) else None


def _with_missing_handled(
    task: Task | PredictionTask, metrics: Sequence[PooledMetric], missing: Missing, notes: list[str]
) -> Task | PredictionTask:
    lacking = lacking_counts(task, metrics)
    if not lacking.any():
        return task
    what = counted(int(lacking.sum()), "missing score" if isinstance(task, Task) else "missing prediction")
    where = (
        f'Task "{task.name}": ' * bool(task.name) + f"{what} of {quoted(np.array(task.teams)[lacking > 0])}"
    )
    if missing == "worst":
        fate = "empty" if isinstance(task, PredictionTask) and task.evidence else "the worst"
        fate += "".join(f" (in {one.name}, as {one.missing_as})" for one in metrics if one.missing_as)
        notes.append(f"{where} counted as {fate}. With --missing drop they are left out for every team.")
        return task
    notes.append(f"{where}: left those out for every team.")
    if isinstance(task, Task):
        return task
    kept = ~_lacking(task, metrics).any(axis=0)
    if missing == "error" or not kept.any():
        raise InputError(
            f"{where}.\nAdd them, or choose {option('missing', 'worst')}, where they count as wrong."
        )
    return task.only_cases(np.asarray(kept))
