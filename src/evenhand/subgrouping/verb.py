"""`evenhand.subgroups`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack, get_args

import polars as pl

from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, check_choice
from evenhand.core.metric import Metric
from evenhand.core.missing import Missing
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.patients import unclustered_notes
from evenhand.core.predictions import Predictions, PredictionTask
from evenhand.core.scores import Scores
from evenhand.core.words import name_key
from evenhand.files.tabular import TableLike
from evenhand.inputs.cases import NoAttributes, read_cases
from evenhand.inputs.choices import TableChoices, as_names
from evenhand.inputs.given import given_cases, read_given, with_attributes, with_team
from evenhand.inputs.operating_points import OperatingPoints, RuleLike, ThresholdLike
from evenhand.inputs.scores import ReadOptions, ScoresLike
from evenhand.metrics.choosing import Request, fitting_metrics, pooled_metrics
from evenhand.metrics.pooled import PooledMetric
from evenhand.results.recording import Seed, as_seed, verb
from evenhand.subgrouping.analysis import analyse
from evenhand.subgrouping.facts import SubgroupSettings
from evenhand.subgrouping.groups import NoGroups
from evenhand.subgrouping.lesions import METRICS, detection_inputs, lesion_free_scans, with_lesion_attributes
from evenhand.subgrouping.organs import by_organ, checked_organ, with_accuracy
from evenhand.subgrouping.preparation import TaskInput
from evenhand.subgrouping.read.detections import split_detections
from evenhand.subgrouping.read.extracted import find_extracted
from evenhand.subgrouping.read.population import PopulationLike, read_population
from evenhand.subgrouping.result import Subgroups
from evenhand.validating.facts import FailOn, ValidationSettings, asked, can_validate, checked_margins


@verb
def subgroups(
    scores: ScoresLike,
    cases: TableLike | Sequence[TableLike] | None = None,
    *,
    by: Sequence[str] | None = None,
    cluster: str | None = None,
    per: str | None = None,
    search: bool = False,
    adjust: Sequence[str] | None = None,
    margin: float | Mapping[str, float] | None = None,
    reference: Mapping[str, str] | None = None,
    failure: Mapping[str, float] | None = None,
    population: PopulationLike | None = None,
    organ: str | None = None,
    hide_below: int = 0,
    missing: Missing = "worst",
    truth: TableLike | None = None,
    threshold: ThresholdLike = 0.5,
    at: RuleLike | None = None,
    tuning: TableLike | None = None,
    positive: str | None = None,
    goal: Mapping[str, float] | None = None,
    non_inferior_to: str | None = None,
    prevalence: float | Mapping[str, float] | None = None,
    fail_on: FailOn | None = None,
    rng: Seed = 0,
    **reading: Unpack[ReadOptions],
) -> Subgroups:
    """For whom does it fail? Results by size, site, demographics and protocol.

    Args:
        scores: Per-case scores, predictions or detections.csv: files, a folder, a frame, or the result of `score`.
        cases: The table of the cases' attributes, or the result of `score` or `extract`. By default, the
            attributes beside the scores, predictions or truth.
        by: Columns to group by, as "sex" or, with edges, "tumour_size_mm:20,40". Dates take ":month",
            ":quarter", ":year" or dates as edges. By default, the columns that
            split the cases into a few groups.
        cluster: Cases that share a value in this column, such as a patient, are not independent.
        per: Join the rows that share a value in this column first: lesions become patients.
        search: Also find the worst intersections of up to three attributes.
        adjust: The columns to hold equal in adjusted gaps. By default, the others in `by`.
        margin: The largest shortfall that does not matter: one number, or one for each metric.
            By default 0.05 on a scale of 0 to 1.
        reference: For an attribute, the group to compare the others with, as {"race": "White"}. By default,
            each is compared with the rest and, where the attribute matters, with the leading group.
        failure: For a metric, the score past which a case has failed, as {"dice": 0.7}. By default the middle
            of its range or, without one, a far outlier.
        population: Also rank in a population with these shares, as a file with the columns attribute,
            group and share, or as {"sex": {"f": 0.5, "m": 0.5}}.
        organ: With cases from `extract`, the organ whose tumour to group by. By default, the one in each
            region's name.
        hide_below: Show nothing of any group with fewer patients than this.
        missing: A missing score counts as "worst", is left out for every team ("drop"), or is an "error".
        truth: The table of true labels, where `scores` holds predictions.
        threshold: The score from which a prediction counts as positive: one for all, or one for each TEAM,
            LABEL or TEAM/LABEL, with "*" for the rest.
        at: Choose each team's threshold by a rule instead: specificity=0.9, sensitivity=0.9 or youden.
        tuning: Predictions for other cases, on which `at` chooses. By default it chooses on these.
        positive: The positive class, where its name does not make that plain.
        goal: For a classifier, the least value that a metric must be shown to have, overall and in each group.
        non_inferior_to: The model or reader that the other teams must not fall behind by more than the margin.
        prevalence: The share of positive cases where the model will be used, for PPV and NPV: one, or one by label.
        fail_on: Exit with 1 if a goal or non-inferiority is not shown everywhere, is not shown overall, or is
            anywhere shown not to be met.
        rng: The seed of the permutations and of the bootstrap.
        reading: How to read the scores. With predictions, `metrics` or `only` names what to compute.

    Returns:
        Each team's estimate and verdict in each group, the gaps between groups, and rankings by group.
        Predictions also get a validation: figures with intervals, curves, calibration and the cohort.

    Examples:
        >>> import polars as pl
        >>> cases = pl.DataFrame({"case": range(60), "sex": ["f", "m"] * 30})
        >>> scores = pl.DataFrame({"team": "A", "case": range(60), "dice": [0.5, 0.9, 0.6, 0.8] * 15})
        >>> evenhand.subgroups(scores, cases, by=["sex"]).groups.select("group", "verdict").row(0)
        ('f', 'worse')
    """
    check_choice("policy for missing scores", missing, get_args(Missing))
    if isinstance(hide_below, bool) or not isinstance(hide_below, int) or hide_below < 0:
        raise InputError(
            f"{option('hide_below')} is {hide_below!r}. Give a whole number of cases, such as 11."
        )
    settings = SubgroupSettings(
        by=_names(by),
        adjust=_names(adjust),
        cluster=cluster,
        per=per,
        search=search,
        missing=missing,
        margins=checked_margins(margin),
        population={} if population is None else read_population(population),
        hide_below=hide_below,
        seed=as_seed(rng),
        references=_references(reference),
        failures=_failures(failure),
        organ=checked_organ(organ, extracted := find_extracted(cases)),
    )
    notes: list[str] = []
    points = OperatingPoints.of(threshold, at, tuning)
    shared: dict[str, Any] = {
        "missing": missing,
        "cluster": cluster,
        "hide_below": hide_below,
        "seed": settings.seed,
    }
    questions = partial(asked, goal, non_inferior_to, settings.margins, prevalence, fail_on, **shared)
    if per and tuning is not None:
        raise InputError(
            f"{option('per')} does not join the rows of {option('tuning')}. Join both beforehand."
        )
    detections, scores = split_detections(scores, notes)
    if detections is not None and scores is None:
        points.refuse("these are detections. Leave it out")
        questions()
        return Subgroups(
            [analyse(_detections_alone(detections, cases, settings, reading, notes), settings, notes)]
        )
    named = [*settings.by, *settings.adjust, cluster, per]
    reading = with_team(with_attributes(reading, named, scores, cases), non_inferior_to, scores)
    given = read_given(scores, cases, truth, points, positive, reading)
    read: Scores | Predictions = given if isinstance(given, Scores) else given.predictions
    notes += read.notes
    metrics = {}
    predictions = None if isinstance(given, Scores) else given.predictions
    if not isinstance(given, Scores):
        settings = replace(
            settings,
            metrics=[request.name for request in given.metrics],
            threshold=given.predictions.threshold,
            own_thresholds=given.predictions.own_thresholds,
        )
        metrics = {task.name: _metrics(task, given.metrics, notes) for task in given.predictions.tasks}
    validation = questions(tasks=predictions.tasks if predictions else (), metrics=settings.metrics)
    table = given_cases(read, scores, cases, named, reading)
    of_lesions: list[TaskInput] = []
    lesion_free: list[str] = []
    if detections is not None:
        detections, ids = (
            _chosen_regions(detections, reading),
            [case for task in read.tasks for case in task.cases],
        )
        of_lesions = detection_inputs(detections, table, settings, _lesion_metrics(reading), notes)
        table, lesion_free = (
            with_lesion_attributes(table, ids, detections, settings),
            lesion_free_scans(detections),
        )
    if predictions and not all(map(can_validate, predictions.tasks)):
        predictions = None
    parts: list[Part] = []
    try:
        if table is None:
            raise NoAttributes(
                f"No column beside the scores describes the cases. Name a table that does with {option('cases')}."
            )
        inputs = [
            TaskInput(task, table, settings, metrics.get(task.name, ()), lesion_free=lesion_free)
            for task in read.tasks
        ]
        inputs = by_organ(
            inputs, extracted, lambda tables: given_cases(read, scores, tables, named, reading), notes
        )
        part = analyse([*inputs, *(replace(given, unasked=True) for given in of_lesions)], settings, notes)
    except (NoAttributes, NoGroups):
        if not predictions or any((by, adjust, per, search, reference, population, cluster and not table)):
            raise
        parts = [_ungrouped(predictions, table, validation, notes)]
    else:
        parts = [with_accuracy(part, extracted)]
        if predictions:
            from evenhand.subgrouping.validation import with_validation  # no run on scores needs it

            parts = with_validation(parts[0], predictions, inputs, validation)
    warnings = read.warnings if isinstance(read, Predictions) else ()
    return Subgroups([replace(parts[0], doubts=read.doubts, warnings=warnings), *parts[1:]])


def _ungrouped(
    read: Predictions, table: Cases | None, questions: ValidationSettings, notes: list[str]
) -> Part:
    from evenhand.validating.analysis import validate_whole

    note = (
        "No column splits the cases into groups. Name a table of attributes with --cases, or one with --by."
    )
    kept = [note for note in notes if not (questions.hide_below and '"' in note)]  # it may quote a case
    if table and not questions.cluster:
        kept += unclustered_notes(table)
    return replace(validate_whole(read, table, questions), notes=(*kept, note))


def _detections_alone(
    detections: pl.DataFrame, cases: Any, settings: SubgroupSettings, reading: ReadOptions, notes: list[str]
) -> list[TaskInput]:
    if unsuited := [name for name, value in reading.items() if value and name in ("metrics", "penalties")]:
        raise InputError(f"These are detections, so {option(unsuited[0])} does not apply. Leave it out.")
    for name in as_names(reading.get("only")):
        check_choice("metric of detections", name, [metric.name for metric in METRICS])
    for region in as_names(reading.get("regions")):
        check_choice("region", region, detections["region"].unique().sort())
    ids, choices = detections["case"].unique().to_list(), TableChoices.of(reading)
    table = None if cases is None else read_cases(cases, ids=ids, choices=choices)
    inputs = detection_inputs(
        _chosen_regions(detections, reading), table, settings, _lesion_metrics(reading), notes
    )
    if not inputs:
        raise InputError(
            f"No scan in the detections has a value for these metrics. Leave {option('only')} out."
        )
    # Scans can be too few, or too alike, to group where their lesions are not.
    return [inputs[0], *(replace(given, unasked=True) for given in inputs[1:])]


def _chosen_regions(detections: pl.DataFrame, reading: ReadOptions) -> pl.DataFrame:
    wanted, ignored = (
        {*map(name_key, as_names(names))} for names in (reading.get("regions"), reading.get("ignore"))
    )
    kept = [
        name
        for name in detections["region"].unique()
        if name_key(name) in (wanted or {name_key(name)}) - ignored
    ]
    return detections.filter(pl.col("region").is_in(kept))


def _lesion_metrics(reading: ReadOptions) -> list[Metric]:
    only = {name_key(name) for name in as_names(reading.get("only"))}
    return [metric for metric in METRICS if not only or name_key(metric.name) in only]


def _metrics(task: PredictionTask, requests: Sequence[Request], notes: list[str]) -> list[PooledMetric]:
    """Those that were asked for, else the usual ones."""
    asked = {name_key(request.name) for request in requests}
    if metrics := pooled_metrics(requests, task):
        splits = [metric.by_group for metric in metrics if metric.name in asked]
        notes += [split.note for split in splits if split and split.note]
        return metrics
    fitting = fitting_metrics(task)
    usual = {metric.by_group.usual: metric for metric in fitting if metric.by_group}
    return [usual[place] for place in sorted(usual) if place] or fitting[:1]


def _names(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _references(reference: Any) -> dict[str, str]:
    if not isinstance(reference or {}, Mapping):
        raise InputError(
            f"{option('reference')} is {reference!r}. Name the attribute too, "
            f"as in {option('reference', {'sex': 'male'})}."
        )
    return {str(name): str(group) for name, group in (reference or {}).items()}


def _failures(failure: Any) -> dict[str, float]:
    if failure is None:
        return {}
    if not isinstance(failure, Mapping) or not all(
        isinstance(value, int | float) and math.isfinite(value) for value in failure.values()
    ):
        raise InputError(
            f"{option('failure')} is {failure!r}. Give a metric and a number, as in {option('failure', {'dice': 0.7})}."
        )
    return {str(name): float(value) for name, value in failure.items()}
