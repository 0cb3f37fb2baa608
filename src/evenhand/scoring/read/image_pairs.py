"""A folder of references, whose evaluation config lists the pairs of images."""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, quoted, shortened
from evenhand.files.documents import read_document, validated
from evenhand.scoring.read.companions import EVALUATION_MASKS
from evenhand.scoring.read.submissions import REFERENCES, Files, Submissions, case_stem, find_submissions

_SCAN = re.compile(r".*(\d{4})_(\d{4})\.nii\.gz")  # the subject and the modality


class _Method(BaseModel):
    metric: str
    labels: list[int] = []
    dest: str = ""


class _Pair(BaseModel):
    fixed: str
    moving: str


class _Config(BaseModel):
    evaluation_methods: list[_Method]
    eval_pairs: list[_Pair]
    masked_evaluation: bool = False


def pairs_config(references: Any) -> Path | None:
    if not isinstance(references, str | os.PathLike):
        return None
    path = Path(references)
    found = [path] if path.suffix == ".json" else sorted(path.glob("*evaluation_config.json"))
    if len(found) > 1:
        raise InputError(
            f"{path} holds the configs {quoted(one.name for one in found)}. Give one of them as {option('references')}."
        )
    return found[0] if found else None


def pair_submissions(
    path: Path, predictions: Any, suffixes: tuple[str, ...], read_as: Mapping[str, str]
) -> Submissions:
    config = validated(_Config, read_document(path), str(path))
    record_reading(
        REFERENCES, "cases", counted(len(config.eval_pairs), "pair"), "the evaluation config lists them"
    )
    for metric in sorted({method.metric for method in config.evaluation_methods} - {"sdlogj", "dice", "tre"}):
        record_reading(
            REFERENCES, f'metric "{shortened(metric)}"', NOT_USED, "it is not computed from fields"
        )
    points, cases, short_names = _folder_of_points(config, read_as), {}, {}
    labels = sorted(
        {label for method in config.evaluation_methods if method.metric == "dice" for label in method.labels}
    )
    for pair in config.eval_pairs:
        fixed, moving = (_SCAN.fullmatch(name) for name in (pair.fixed, pair.moving))
        if not (fixed and moving):
            raise InputError(
                f'{path}: "{pair.fixed}" or "{pair.moving}" does not end as in _0001_0000.nii.gz.'
            )
        case, modalities = "_".join([*fixed.groups(), *moving.groups()]), (fixed[2], moving[2])
        if modalities == ("0000", "0001"):
            short_names[f"{fixed[1]}_{moving[1]}"] = case
        is_usual = modalities == ("0000", "0001") or fixed[2] == moving[2]
        folder = points and points + ("" if is_usual else "".join(sorted(modalities)))
        cases[case] = _files(path, pair, folder, has_labels=bool(labels), masked=config.masked_evaluation)
    if not isinstance(predictions, str | os.PathLike | Mapping):
        raise InputError(
            f"Give {option('predictions')} as a folder of teams, or a mapping from team to folder."
        )
    teams = (
        {str(k): Path(v) for k, v in predictions.items()}
        if isinstance(predictions, Mapping)
        else Path(predictions)
    )
    return find_submissions(cases, teams, suffixes, read_as, short_names)


def config_labels(path: Path) -> list[int]:
    methods = validated(_Config, read_document(path), str(path)).evaluation_methods
    return next(method.labels for method in methods if method.metric == "dice")


def _folder_of_points(config: _Config, read_as: Mapping[str, str]) -> str:
    listed = [method.dest for method in config.evaluation_methods if method.metric == "tre"]
    if not listed:
        return ""
    chosen = read_as.get("points") or ("landmarks" if "landmarks" in listed else listed[0])
    check_choice("kind of points", chosen, listed)
    why = "you said so" if "points" in read_as else "the config lists them"
    override = f"--read-as points={'|'.join(listed)}"
    record_reading(REFERENCES, "points", chosen, why, override, decisive=len(listed) > 1)
    return chosen


def _files(config: Path, pair: _Pair, points: str, *, has_labels: bool, masked: bool) -> Files:
    def beside(image: str, kind: str, suffix: str = ".nii.gz") -> Path:
        given = PurePosixPath(image)
        folder = given.parent.name.replace("images", kind)
        return config.parent / folder / f"{case_stem(given.name, ('.nii.gz',))}{suffix}"

    files: dict[str, Path] = {}
    for side, image in (("fixed", pair.fixed), ("moving", pair.moving)):
        if has_labels:
            files |= {side: beside(image, "labels"), "config": config}
        if points:
            files[f"{side}_image"] = beside(image, "images")
            files[f"{side}_points"] = beside(image, points, ".csv")
    if masked and (mask := beside(pair.fixed, "masks")).exists():
        files[f"{EVALUATION_MASKS}/"] = mask
    elif masked:
        record_reading(REFERENCES, "masks", "the whole image", "some fixed images have none", decisive=True)
    if lacking := [file for file in files.values() if not file.is_file()]:
        raise InputError(f"{config} needs {lacking[0]}, which is not there. Add it, or remove its pair.")
    return files or {"fixed_image": beside(pair.fixed, "images")}
