"""From references and predictions to the scores table."""

import os
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.part import Provenance
from evenhand.core.reading import record_reading
from evenhand.files.disk import visible_files
from evenhand.files.tabular import TableLike
from evenhand.geometry.conventions import ConventionName
from evenhand.inputs.choices import TableReading, as_names
from evenhand.inputs.operating_points import OperatingPoints, RuleLike, ThresholdLike
from evenhand.inputs.predictions import read_predictions
from evenhand.metrics.choosing import MetricsLike, Request, requested
from evenhand.metrics.mask_pair import MaskPair
from evenhand.results.recording import verb
from evenhand.runtime.executor import cluster, processes, threads, usable_cores
from evenhand.scoring.assembly import assemble
from evenhand.scoring.from_tables import score_predictions
from evenhand.scoring.jobs import EVERY_LABEL, Recipe, TaskKind
from evenhand.scoring.read.account import check_decided, record_account
from evenhand.scoring.read.arguments import Given, ImageLike, given_submissions
from evenhand.scoring.read.companions import EVALUATION_MASKS
from evenhand.scoring.read.legend import surveyed
from evenhand.scoring.read.read_as import checked_read_as
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, REFERENCES
from evenhand.scoring.read.task_choice import ask_if_instances, task_of_files
from evenhand.scoring.recipe import checked_number, make_recipe, named_regions, with_edge_rules, with_legend
from evenhand.scoring.result import Scoring
from evenhand.scoring.running import score_cases
from evenhand.scoring.tasks import TASKS, task_of
from evenhand.scoring.work import score_case, score_remotely

_GIB = 2**30


@verb
def score(
    references: TableLike | ImageLike | Mapping[str, Any],
    predictions: TableLike | ImageLike | Mapping[str, Any],
    *,
    task: str | None = None,
    metrics: MetricsLike = (),
    convention: ConventionName = "surface-distance",
    tolerance: float | Mapping[str, float] | None = None,
    regions: Mapping[str, int | str | Sequence[int | str]] | None = None,
    lesions: Sequence[int | str] = (),
    min_lesion_volume: float = 20.0,
    locations: ImageLike | Mapping[str, Any] | None = None,
    matching: Mapping[str, str | float] | None = None,
    excluded: TableLike | ImageLike | Mapping[str, Any] | None = None,
    cases: TableLike | None = None,
    penalties: Mapping[str, float] | None = None,
    both_empty: Mapping[str, float] | None = None,
    only_if_present: Sequence[str] = (),
    spacing: Sequence[float] | None = None,
    evaluation_masks: ImageLike | Mapping[str, Any] | None = None,
    data_range: Sequence[float] | None = None,
    replacements: Mapping[str, str] | None = None,
    unwanted: Sequence[str] = (),
    read_as: Mapping[str, str] | None = None,
    threshold: ThresholdLike = 0.5,
    at: RuleLike | None = None,
    tuning: TableLike | None = None,
    positive: str | None = None,
    workers: int | None = None,
    memory: float = 4.0,
    cache: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    **reading: Unpack[TableReading],
) -> Scoring:
    """Score predictions against references. A prediction that cannot be scored counts as missing.

    In Python, a folder of cases may also be a mapping from case to array or file, the folder of teams a mapping
    from team to either, and one file an array. Arrays are scored in this process.

    Args:
        references: A folder with a file, or a folder of structures, for each case. Or one file, or a table of
            the truth.
        predictions: A folder with one folder for each team. Or one file, a table of predictions, or a folder of
            such tables.
        task: segmentation, instances, detection, points, boxes, classification, regression, survival,
            registration, synthesis or text. By default this follows from the metrics and the references.
        metrics: A name that `evenhand metrics` lists, or your own as FILE.py:NAME. For masks the default is
            dice, hd95 and nsd.
        convention: The tool whose numbers to reproduce.
        tolerance: NSD's, in mm: 2 by default. One for all regions, or one for each, with "*" for the rest.
        regions: Named unions of labels or structures. By default each label is a region.
        lesions: The regions that hold lesions. By default, those with names such as "tumour".
        min_lesion_volume: Lesion-wise scores leave out reference lesions under this many mm³.
        locations: A folder of organ or segment maps, laid out as the references are. A lesion's location in
            detections.csv is the label or structure that it overlaps most.
        matching: How candidates are matched to lesions: the criterion (overlap, iou, dice, distance or centre), its
            threshold, the assignment (confidence, greedy, in-order, optimal or many-to-one), repeats (false or
            ignored), connectivity, dilation and a limit to the candidates.
        excluded: Findings to ignore, laid out as the references are. A candidate on one is no false positive.
        cases: For points and boxes: a table of all cases, where the references leave out those with no lesion.
        penalties: By metric, the score of a prediction that is missing or cannot be scored, and the distance
            to an empty mask. With this or the next, no team's scores depend on another team.
        both_empty: By metric, the score where the reference and the prediction are both empty.
        only_if_present: Metrics that are left out, for every team, where the reference is empty.
        spacing: The mm between columns, rows and slices of PNG and TIFF files, or along each axis of arrays.
        evaluation_masks: A folder of masks, such as the body's, laid out as the references are. Only their voxels
            count in synthesis, and in registration's SDlogJ.
        data_range: For synthesis, the lowest and highest value. By default, each reference's own.
        replacements: For text, what to replace in references and predictions, and by what, in this order.
        unwanted: For text, what to remove from predictions before that, such as a model's end token.
        read_as: Settles what reading.csv says was inferred from files: teams, names, unit, matrix, place,
            pixels, segments, absent, grid, points, field or doubts.
        threshold: The score from which a prediction counts as positive: one for all, or one for each TEAM,
            LABEL or TEAM/LABEL, with "*" for the rest.
        at: Choose each team's threshold by a rule instead: specificity=0.9, sensitivity=0.9 or youden.
        tuning: Predictions for other cases, on which `at` chooses. By default it chooses on these.
        positive: The positive class, where its name does not tell.
        workers: By default, all cores.
        memory: GiB that each worker may use.
        cache: A folder that lets a rerun resume.
        scheduler: The address of a Dask scheduler.

    Returns:
        A `Scoring`, with the tables `scores`, `means` and `problems`.

    Examples:
        >>> references = {"first": [[1, 1, 0]], "second": [[0, 1, 0]]}
        >>> predictions = {"A": references, "B": {"first": [[0, 1, 1]], "second": [[0, 1, 0]]}}
        >>> evenhand.score(references, predictions, metrics=["dice"]).means["value"].to_list()
        [1.0, 0.75]
    """
    requests, points = requested(metrics), OperatingPoints.of(threshold, at, tuning)
    of_lesions = {"locations": locations, "excluded": excluded}
    companions = {**of_lesions, EVALUATION_MASKS: evaluation_masks}
    rare = {**companions, "data_range": data_range, "cases": cases}
    rare |= {"replacements": replacements or None, "unwanted": unwanted or None}
    classes = sorted({*chain(*named_regions(regions or {}, of_classes=True).values())} - {EVERY_LABEL})
    inputs = Given(
        references,
        predictions,
        spacing,
        companions,
        cases,
        classes,
        checked_read_as(read_as),
        replacements or {},
        as_names(unwanted),
    )
    asked = _asked_task(task, requests)
    named = task_of_files(inputs, asked, by_user=task is not None)
    reads_tables = bool(named and named.read)
    if _is_table(references) and not reads_tables if task is None else not TASKS[task].prepare:
        if isinstance(predictions, Mapping):
            raise InputError(
                "With a table of references, give the predictions as a table or a folder of tables."
            )
        if stray := [
            name
            for name, value in {**rare, "read_as": read_as, "matching": matching}.items()
            if value is not None
        ]:
            raise InputError(f"{option(stray[0])} is for images, and these are tables. Leave it out.")
        if penalties or both_empty or only_if_present:
            raise InputError(
                f"{option('penalties')}, {option('both_empty')} and {option('only_if_present')} do not apply "
                "to tables of predictions. Leave them out."
            )
        tables: Any = predictions, references
        read = read_predictions(tables[0], tables[1], points, positive, task, requests, **reading)
        result = Scoring(score_predictions(read, requests))
        result._requests, result._predictions = tuple(requests), read
        return result
    points.refuse("these are no tables of predictions. Leave it out")
    if not reads_tables and (hasattr(references, "columns") or hasattr(predictions, "columns")):
        raise InputError(
            "Give the references and the predictions both as tables, or both as files or arrays."
        )
    if stray := [name for name, value in reading.items() if value]:
        raise InputError(f"{option(stray[0])} is for tables of predictions, and these are not. Leave it out.")
    if workers is not None and (not isinstance(workers, int) or workers < 1):
        raise InputError(f"{option('workers')} is {workers!r}. Give a whole number from 1 up.")
    if checked_number("memory", memory) < 0.5:
        raise InputError(f"{option('memory')} is {memory:g}. A worker needs at least 0.5 GiB.")
    kind, read_as = named or _likely_task(references), inputs.read_as
    why = "you said so" if task else "the metrics are its" if named else "it is the usual one for such files"
    if named is not asked:
        why = "that is what the references hold"
    record_reading(REFERENCES, "task", kind.name, why, "--task TASK", decisive=not task)
    if stray := [name for name, value in rare.items() if value is not None and name not in kind.options]:
        raise InputError(
            f"{option(stray[0])} does not apply to {kind.name}. Leave it out, or set {option('task')}."
        )
    if kind.read:
        submissions = kind.read(inputs)
    elif laid_out := kind.read_layout(references, predictions, read_as):
        if evaluation_masks is not None:
            raise InputError(
                f"These references name their own masks. Leave out {option('evaluation_masks')}."
            )
        submissions = laid_out
    else:
        submissions = given_submissions(
            references, predictions, kind.suffixes, spacing, read_as, **companions
        )
    recipe = make_recipe(
        kind,
        submissions,
        metrics=requests,
        convention=convention,
        tolerance=tolerance,
        regions=regions,
        lesions=lesions,
        min_lesion_volume=min_lesion_volume,
        spacing=spacing,
        read_as=read_as,
        data_range=data_range,
        matching=matching,
        from_arrays=submissions.in_memory and not isinstance(references, str | os.PathLike),
    )
    recipe = with_edge_rules(recipe, penalties, both_empty, only_if_present)
    legend, submissions = surveyed(recipe, submissions)
    recipe = with_legend(recipe, submissions, legend)
    stray = [
        name for name, value in {**of_lesions, "matching": matching or None}.items() if value is not None
    ]
    if stray and not recipe.scores_lesions:
        raise InputError(
            f"{option(stray[0])} is for lesions, and no metric here is of lesions. "
            f"Add {option('metrics', ['lesion_sensitivity'])}."
        )
    notes, count = [*_convention_notes(recipe, tolerance), *submissions.notes], workers or usable_cores()
    local = threads(count) if submissions.in_memory else processes(count, int(memory * _GIB))
    place = cluster(scheduler) if scheduler else local
    work = score_remotely if scheduler else score_case
    scored = score_cases(recipe, submissions, Path(cache) if cache else None, place, work, notes)
    if task is None:
        ask_if_instances(references, recipe, scored)
    given = {"references": references, "predictions": predictions, "cases": cases, **companions}
    in_memory = [name for name, value in given.items() if not isinstance(value, str | os.PathLike | None)]
    unstored = dict.fromkeys(in_memory, "<arrays>") if submissions.in_memory else {}
    check_decided(scored)
    part = assemble(recipe, submissions, scored, notes)
    record_account(recipe, submissions, scored, part, lesions_given=bool(lesions))
    result = Scoring([part], Provenance(settings=unstored))
    result._requests = tuple(requests)
    return result


def with_listed_cases(arguments: Mapping[str, Any], tables: Sequence[TableLike]) -> dict[str, Any]:
    """The arguments of `score`. For points and boxes, the first table of attributes also lists the scans."""
    if not tables or arguments.get("cases") is not None:
        return dict(arguments)
    task = arguments.get("task")
    inputs = Given(
        arguments["references"], arguments["predictions"], None, {}, None, [], checked_read_as(None)
    )
    asked = _asked_task(task, requested(arguments.get("metrics", ())))
    kind = task_of_files(inputs, asked, by_user=task is not None)
    return {**arguments, "cases": tables[0] if kind and "cases" in kind.options else None}


def _asked_task(task: str | None, requests: Sequence[Request]) -> TaskKind | None:
    if task is None:
        return task_of([request.name for request in requests if not request.function])
    check_choice("task", task, TASKS)
    return TASKS[task]


def _is_table(references: Any) -> bool:
    if not isinstance(references, str | os.PathLike):
        return hasattr(references, "columns")
    return Path(references).is_file() and not Path(references).name.lower().endswith(
        (*IMAGE_SUFFIXES, ".zip")
    )


def _likely_task(references: Any) -> TaskKind:
    """The first task that reads some file of the references."""
    is_folder = isinstance(references, str | os.PathLike) and Path(references).is_dir()
    names = [path.name.lower() for path in visible_files(Path(references))] if is_folder else []
    kinds = [kind for kind in TASKS.values() if kind.prepare and not kind.sole_region]
    return next((kind for kind in kinds if any(name.endswith(kind.suffixes) for name in names)), kinds[0])


def _convention_notes(recipe: Recipe, tolerance: object) -> list[str]:
    if not (recipe.convention.voxel_units and recipe.task.takes == MaskPair.holds):
        return []
    notes = [
        "As in the BraTS evaluation, distances of whole regions are in voxels, not mm, and lesion-wise distances "
        "swap the spacings of the first and last axes. They are mm only where voxels are 1 mm cubes."
    ]
    if tolerance is not None:
        notes.append("The brats convention sets its own tolerance, so yours was not used.")
    return notes
