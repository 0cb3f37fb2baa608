"""From references and predictions to the scores table."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from evenhand.core.errors import InputError, check_choice
from evenhand.files.disk import visible_files
from evenhand.files.tabular import TableLike
from evenhand.geometry.conventions import ConventionName
from evenhand.results.recording import verb
from evenhand.results.result import Result
from evenhand.runtime.executor import cluster, processes, usable_cores
from evenhand.scoring.assembly import assemble
from evenhand.scoring.catalogue import task_of
from evenhand.scoring.jobs import Plan
from evenhand.scoring.planning import checked_number, make_plan
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, LANDMARK_SUFFIXES, find_submissions
from evenhand.scoring.running import score_cases

TaskName = Literal["segmentation", "detection", "classification", "regression", "registration", "synthesis"]

_GIB = 2**30


@verb
def score(
    references: TableLike,
    predictions: TableLike | Mapping[str, str | os.PathLike[str]],
    *,
    task: TaskName | None = None,
    metrics: Sequence[str] = (),
    convention: ConventionName = "surface-distance",
    tolerance: float | Mapping[str, float] | None = None,
    regions: Mapping[str, int | str | Sequence[int | str]] | None = None,
    lesions: Sequence[int | str] = (),
    min_lesion_volume: float = 20.0,
    spacing: Sequence[float] | None = None,
    threshold: float = 0.5,
    positive: str | None = None,
    workers: int | None = None,
    memory: float = 4.0,
    cache: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
) -> Result:
    """Score each team's predictions against the references. A bad prediction counts as missing.

    `references` is a folder of cases, and `predictions` a folder of teams' folders or a mapping from team to
    folder; for classification and regression both are tables. `regions` names unions of labels or structures,
    and `lesions` those regions that hold lesions. `tolerance` is NSD's, in mm (2 if not given), or one for each
    region with "*" for the rest. `memory` is GiB for each worker, and `cache` a folder that lets a rerun resume.
    """
    metrics = [metrics] if isinstance(metrics, str) else list(metrics or ())
    if task is not None:
        check_choice("task", task, get_args(TaskName))
    folder = Path(references) if isinstance(references, str | os.PathLike) else None
    if task in ("classification", "regression") or folder is None or (task is None and _is_table(folder)):
        from evenhand.inputs.predictions import read_predictions
        from evenhand.scoring.tasks.tables import score_predictions

        if isinstance(predictions, Mapping) or task not in (None, "classification", "regression"):
            raise InputError(
                "With a table of references, give the predictions as a table or a folder of tables."
            )
        kind = task if task == "classification" or task == "regression" else None
        found = read_predictions(predictions, references, threshold, positive, kind=kind)
        return Result([score_predictions(found, metrics, threshold)])

    if workers is not None and (not isinstance(workers, int) or workers < 1):
        raise InputError(f"--workers is {workers!r}. Give a whole number from 1 up.")
    if checked_number("--memory", memory) < 0.5:
        raise InputError(f"--memory is {memory:g}. A worker needs at least 0.5 GiB.")
    chosen = task or task_of(metrics) or _likely_task(folder)
    suffixes = (*LANDMARK_SUFFIXES, *IMAGE_SUFFIXES) if chosen == "registration" else IMAGE_SUFFIXES
    submissions = find_submissions(folder, _team_folders(predictions), suffixes)
    plan = make_plan(
        chosen,
        submissions,
        metrics=metrics,
        convention=convention,
        tolerance=tolerance,
        regions=regions,
        lesions=[str(name) for name in ([lesions] if isinstance(lesions, str | int) else lesions or ())],
        min_lesion_volume=min_lesion_volume,
        spacing=spacing,
    )
    notes = [*_convention_notes(plan, tolerance), *submissions.notes]
    pool = (
        partial(cluster, scheduler)
        if scheduler
        else partial(processes, workers or usable_cores(), int(memory * _GIB))
    )
    done = score_cases(plan, submissions, Path(cache) if cache else None, pool, notes)
    return Result([assemble(plan, submissions, done, notes)])


def _is_table(path: Path) -> bool:
    return path.is_file() and not path.name.lower().endswith((*IMAGE_SUFFIXES, ".zip"))


def _likely_task(references: Path) -> str:
    files = visible_files(references) if references.is_dir() else []
    images = any(path.name.lower().endswith(IMAGE_SUFFIXES) for path in files)
    return (
        "registration"
        if not images and any(p.suffix.lower() in LANDMARK_SUFFIXES for p in files)
        else "segmentation"
    )


def _team_folders(predictions: object) -> Path | dict[str, Path]:
    if isinstance(predictions, Mapping):
        return {str(team): Path(folder) for team, folder in predictions.items()}
    if not isinstance(predictions, str | os.PathLike):
        raise InputError("With a folder of references, give the predictions as a folder too.")
    return Path(predictions)


def _convention_notes(plan: Plan, tolerance: object) -> list[str]:
    if plan.convention != "brats" or plan.task not in ("segmentation", "detection"):
        return []
    notes = [
        "As in the BraTS evaluation, distances of whole regions are in voxels, not mm, and lesion-wise distances "
        "swap the spacings of the first and last axes. They are mm only where voxels are 1 mm cubes."
    ]
    return (
        notes
        if tolerance is None
        else [*notes, "The brats convention sets its own tolerance, so yours was not used."]
    )
