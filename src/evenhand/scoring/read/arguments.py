"""The forms in which Python can give references and predictions: folders, files, arrays, and mappings of them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.metrics.mask_pair import grid_of
from evenhand.metrics.per_case import as_array
from evenhand.scoring.read.companions import with_companions
from evenhand.scoring.read.submissions import (
    IMAGE_SUFFIXES,
    LANDMARK_SUFFIXES,
    WHOLE,
    CaseFiles,
    Files,
    Source,
    Submissions,
    case_entries,
    case_stem,
    find_submissions,
)

ImageLike: TypeAlias = str | os.PathLike[str] | ArrayLike
_ONLY_CASE, _ONLY_TEAM = "case", "prediction"


@dataclass(frozen=True)
class Given:
    """The arguments that a task's own reader needs."""

    references: Any
    predictions: Any
    spacing: Sequence[float] | None = None
    companions: Mapping[str, Any] = field(default_factory=dict)  # by option; None is not given
    cases: Any = None  # a table of all cases
    classes: Sequence[str] = ()  # those that the regions name
    read_as: Mapping[str, str] = field(default_factory=dict)
    replacements: Mapping[str, str] = field(default_factory=dict)  # in every text, in this order
    unwanted: Sequence[str] = ()  # removed from predicted texts, before that


def given_submissions(
    references: Any,
    predictions: Any,
    suffixes: tuple[str, ...],
    spacing: Sequence[float] | None,
    read_as: Mapping[str, str],
    **companions: Any,
) -> Submissions:
    """`companions` go with the references, and are named after their options. None is not given."""

    def source(value: Any, what: str) -> Source:
        if is_path(value):
            return Path(value)
        array = as_array(value, what)
        if array.ndim < 2:
            raise InputError(
                f"The {what} has one axis. Give an image, or predictions for many cases as a data frame."
            )
        return np.ascontiguousarray(array.reshape(grid_of(array.shape, spacing)[0]))

    def files(value: Any, what: str) -> Files:
        structures = value if isinstance(value, Mapping) else {WHOLE: value}
        return {str(name): source(image, what) for name, image in structures.items()}

    def cases(value: Any, what: str) -> CaseFiles:
        if isinstance(value, Mapping):
            return {str(case): files(images, f'{what} for "{case}"') for case, images in value.items()}
        if is_path(value) and not (only_case and Path(value).is_file()):
            return Path(value)
        if only_case is None:
            raise InputError(
                f"With several cases, give the {what} as a folder, or as a mapping from case to array."
            )
        return {only_case: files(value, what)}

    only_case = None
    if not isinstance(references, Mapping) and not (is_path(references) and not Path(references).is_file()):
        only_case = (is_path(references) and case_stem(Path(references).name, suffixes)) or _ONLY_CASE
    teams: Path | dict[str, CaseFiles]
    if is_path(predictions) and not (only_case and Path(predictions).is_file()):
        teams = Path(predictions)
    else:
        by_team = isinstance(predictions, Mapping) and (only_case or not _are_cases(predictions, references))
        given = predictions if by_team else {_ONLY_TEAM: predictions}
        teams = {
            str(team): cases(value, f'prediction of "{team}"' if by_team else "prediction")
            for team, value in given.items()
        }
    submissions = find_submissions(cases(references, "reference"), teams, suffixes, read_as)
    for role, value in companions.items():
        if value is not None:
            entries, _ = case_entries(cases(value, role), list(submissions.references), suffixes)
            submissions = with_companions(submissions, role, entries)
    if len({isinstance(source, Path) for source in submissions.sources}) > 1:
        raise InputError(
            f"{option('references')} and {option('predictions')} mix files and arrays. Libraries load a file's axes "
            "in different orders, so give all as files or all as arrays."
        )
    return submissions


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _are_cases(predictions: Mapping[Any, Any], references: Any) -> bool:
    """Whether a mapping holds one team's cases, each an image or its structures, and not several teams."""
    cases = references.keys() if isinstance(references, Mapping) else set()
    return all(
        (name in cases and cases.isdisjoint(value)) if isinstance(value, Mapping) else not _is_folder(value)
        for name, value in predictions.items()
    )


def _is_folder(value: Any) -> bool:
    return is_path(value) and not Path(value).name.lower().endswith(IMAGE_SUFFIXES + LANDMARK_SUFFIXES)
