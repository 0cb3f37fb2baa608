"""Instance images that are stacked in one `.npy` file, with the cases along its first axis."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.problems import Problem
from evenhand.core.reading import record_reading
from evenhand.files.disk import record_input, visible_entries, visible_files
from evenhand.files.folder import file_sha256
from evenhand.scoring.read.arguments import Given, given_submissions
from evenhand.scoring.read.submissions import (
    IMAGE_SUFFIXES,
    WHOLE,
    WITH_CLASSES,
    Files,
    Submissions,
    Submitted,
)

MAX_STACKED, MAX_PIXELS = 100_000, 2**28


def is_stack(source: Any) -> bool:
    return (
        isinstance(source, str | os.PathLike)
        and Path(source).suffix.lower() == ".npy"
        and Path(source).is_file()
    )


def instance_submissions(given: Given) -> Submissions:
    if not is_stack(given.references):
        return given_submissions(
            given.references,
            given.predictions,
            IMAGE_SUFFIXES,
            given.spacing,
            given.read_as,
            **given.companions,
        )
    for role, value in given.companions.items():
        if value is not None:
            raise InputError(f"{option(role)} does not apply to a stack. Give a file for each case instead.")
    try:
        stack = opened_stack(Path(given.references))
    except Problem as problem:
        raise InputError(f"{given.references}: {problem.detail}") from None
    classified = stack.ndim == 4
    record_reading(
        given.references, "axes", "case, row, column" + ", then instance and class" * classified,
        "one .npy file holds all cases", "for one volume, give its folder", decisive=True,
    )  # fmt: skip
    key, digits = WITH_CLASSES if classified else WHOLE, len(str(len(stack) - 1))
    cases: dict[str, Files] = {
        f"{index:0{digits}}": {key: image} for index, image in enumerate(_images(stack))
    }
    teams = {
        team: _entries(source, stack, list(cases), key)
        for team, source in sorted(_teams(given.predictions).items())
    }
    submissions = Submissions(cases, teams, {team: [] for team in teams}, [], classified=classified)
    if not submissions.entries:
        raise InputError(
            f"No team has a stack that can be scored. Give each one .npy file of the shape {stack.shape}."
        )
    return submissions


def opened_stack(path: Path) -> Array:
    """Mapped, not read, so that a header cannot ask for more memory than the file has bytes."""
    try:
        stack = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # the header's parser raises errors of many types
        raise Problem(
            "unreadable", f"It is not a .npy file of numbers, or is cut short ({type(error).__name__})."
        ) from None
    if (
        stack.dtype.kind not in "biuf"
        or stack.itemsize > 8
        or not stack.size
        or stack.ndim < 3
        or stack.shape[3:] not in ((), (2,))
    ):
        raise Problem(
            "shape",
            f"It holds {stack.dtype} of the shape {stack.shape}. Give case x row x column, or that x 2 with classes.",
        )
    if len(stack) > MAX_STACKED or stack[0].size > MAX_PIXELS:
        raise Problem("too large", f"The limit is {MAX_STACKED:,} cases of {MAX_PIXELS:,} values each.")
    record_input(path.as_posix(), file_sha256(path) or "")
    return np.asarray(stack)


def _images(stack: Array) -> list[Array]:
    return [np.ascontiguousarray(image) for image in stack]


def _teams(predictions: Any) -> dict[str, Any]:
    if isinstance(predictions, Mapping):
        return {str(team): source for team, source in predictions.items()}
    if not isinstance(predictions, str | os.PathLike) or not (path := Path(predictions)).exists():
        raise InputError(f"{option('predictions')} must be a .npy file, or a folder with one for each team.")
    tops = [
        top for top in (visible_entries(path) if path.is_dir() else [path]) if top.is_dir() or is_stack(top)
    ]
    teams = {top.name if top.is_dir() else top.stem: top for top in tops}
    if len(teams) < len(tops):
        raise InputError(f"{path} has both a file and a folder for one team. Keep one.")
    return teams


def _entries(source: Any, reference: Array, cases: list[str], key: str) -> dict[str, Submitted | Problem]:
    is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
    paths = list(filter(is_stack, visible_files(Path(source)) if is_folder else [source]))
    try:
        if len(paths) != 1:
            raise Problem(
                "duplicate" if paths else "missing", f"The team has {len(paths)} .npy files, and needs one."
            )
        if (stack := opened_stack(Path(paths[0]))).shape != reference.shape:
            raise Problem(
                "shape", f"Its stack has the shape {stack.shape}; the reference's has {reference.shape}."
            )
    except Problem as problem:
        return dict.fromkeys(cases, problem)
    return {
        case: Submitted(case, {key: image}, "same place in the stack")
        for case, image in zip(cases, _images(stack), strict=True)
    }
