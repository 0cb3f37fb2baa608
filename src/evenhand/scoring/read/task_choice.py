"""Which task the files are of, where the user has not said. Files that fit two get a question."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.core.reading import Answer, ambiguous, collecting_reading
from evenhand.files.disk import visible_files
from evenhand.files.tabular import peek
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.scoring.jobs import Recipe, ScoredCase, TaskKind
from evenhand.scoring.read.arguments import Given
from evenhand.scoring.read.case_names import match_names
from evenhand.scoring.read.landmarks import read_landmarks
from evenhand.scoring.read.object_rows import OBJECT_SUFFIXES, ObjectFile
from evenhand.scoring.read.object_submissions import case_sources, read_objects, team_sources
from evenhand.scoring.read.object_tables import EXPECTED, geometry_columns
from evenhand.scoring.read.stacks import is_stack, opened_stack
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES
from evenhand.scoring.tasks.masks import DETECTION, SEGMENTATION
from evenhand.scoring.tasks.numbered_masks import INSTANCES
from evenhand.scoring.tasks.objects import BOXES, POINTS
from evenhand.scoring.tasks.registration import REGISTRATION

_SAMPLE = 5  # cases, and teams, that are looked into
_MOST_COMPARED = 2000
_FEWEST_NUMBERED = 3  # two labels that change places are more likely left and right


def task_of_files(given: Given, named: TaskKind | None, *, by_user: bool) -> TaskKind | None:
    """`named` is the user's task or the metrics'. Detection, or a metric of lesions, may mean points or boxes."""
    task = named if by_user else None
    if not task and is_stack(given.references) and (named is None or named is SEGMENTATION):
        with suppress(Problem):
            if opened_stack(Path(given.references)).ndim == 4:
                return INSTANCES
    if (task and task is not DETECTION) or (named and named not in (SEGMENTATION, DETECTION)):
        return named
    with collecting_reading():
        files = _sample(given.references)
        if not files:
            return named
        kind = BOXES if any(file.sides is not None for _, file in files.values()) else POINTS
        teams = [_sample(source, files) for _, source in team_sources(given.predictions, files)[:_SAMPLE]]
    if not (task or any(teams)):
        return named
    of_landmarks = kind is POINTS and all(
        isinstance(source, Path) and not _is_json(source) and len(file.all_cases) < 2
        for source, file in files.values()
    )
    if named or not of_landmarks:
        return kind
    if _in_no_order(files, teams):
        raise ambiguous(
            str(given.references),
            "are these landmarks, which correspond row by row, or findings in any order?",
            Answer("findings, matched by their distance", "task", POINTS.name),
            Answer("landmarks", "task", REGISTRATION.name),
        )
    return None


def ask_if_instances(place: object, recipe: Recipe, cases: Mapping[str, ScoredCase]) -> None:
    """Labels may number objects, if the teams draw the same shapes under other numbers or a metric is of objects."""
    if recipe.task is not SEGMENTATION or recipe.regions:
        return
    of_objects = any(isinstance(metric, MaskMetric) and metric.of_instances for metric in recipe.metrics)
    several = any(len(scored.reference.get("labels", ())) > 1 for scored in cases.values())
    if _numbered_anyhow(cases) or (of_objects and several):
        raise ambiguous(
            str(place) if isinstance(place, str | os.PathLike) else "The references",
            "does a label name the same structure in every file, or does it only number the objects of one image?",
            Answer("objects, matched by their overlap", "task", INSTANCES.name),
            Answer("structures", "task", SEGMENTATION.name),
        )


def _numbered_anyhow(cases: Mapping[str, ScoredCase]) -> bool:
    """Most shapes that were found have other numbers, and not by a team's own rule for all cases."""
    found = [
        (team, label, other)
        for scored in cases.values()
        for team, record in scored.teams.items()
        for label, other in record.get("found_under", {}).items()
        if other
    ]
    moved = [(team, label, other) for team, label, other in found if other != label]
    labels = {(team, label) for team, label, _ in moved}
    by_rule = len(labels) == len(set(moved)) < len(moved)
    return (
        len({label for _, label in labels}) >= _FEWEST_NUMBERED
        and 2 * len(moved) > len(found)
        and not by_rule
    )


def _sample(source: Any, cases: Mapping[str, Any] | None = None) -> dict[str, tuple[Any, ObjectFile]]:
    """Some of the files that can be read as points or boxes: those of `cases`, if any are named after them."""
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "columns")):
        return {}
    if isinstance(source, str | os.PathLike):
        paths = visible_files(Path(source)) if Path(source).is_dir() else [source := Path(source)]
        names = [path.name.lower() for path in paths]
        if any(name.endswith(IMAGE_SUFFIXES) for name in names) or not any(
            name.endswith(OBJECT_SUFFIXES) for name in names
        ):
            return {}
    sources, files = dict(case_sources(source)), {}
    if cases and (matches := match_names(list(cases), sources)):
        sources = {case: sources[match.names[0]] for case, match in matches.items()}
    for case, own in islice(sources.items(), _SAMPLE):
        with suppress(InputError):
            if _is_json(own) or any(map(geometry_columns, peek(own, EXPECTED))):
                files[case] = own, read_objects(own)
    return files


def _in_no_order(
    references: Mapping[str, tuple[Any, ObjectFile]], teams: Sequence[Mapping[str, tuple[Any, ObjectFile]]]
) -> bool:
    """Whether most files look like findings: with no names, and of another length or far nearer in another order."""
    from scipy.optimize import linear_sum_assignment

    votes = []
    for team in teams:
        for case, (source, file) in team.items():
            path, reference = references.get(case, (None, None))
            if reference is None or (_has_names(path) and _has_names(source)):
                votes.append(reference is None and file.cases is not None)
            elif len(reference.low) != len(file.low) or reference.radius is not None:
                votes.append(True)
            elif (
                all(np.isfinite(one.low).all() for one in (reference, file))
                and len(file.low) <= _MOST_COMPARED
            ):
                axes = min(reference.low.shape[1], file.low.shape[1])  # points in a plane may have a z of 0
                apart = np.linalg.norm(reference.low[:, None, :axes] - file.low[:, :axes], axis=2)
                votes.append(2 * apart[linear_sum_assignment(apart)].sum() < apart.trace())
    return 2 * sum(votes) > len(votes)


def _is_json(source: Any) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".json"


def _has_names(path: Any) -> bool:
    with suppress(Problem), collecting_reading():
        return isinstance(path, Path) and read_landmarks(path).ids is not None
    return False
