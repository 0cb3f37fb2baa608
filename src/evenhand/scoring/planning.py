"""The user's settings, checked and turned into a `Plan`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evenhand.core.errors import InputError, check_choice, suggest
from evenhand.core.words import name_key, quoted
from evenhand.geometry.conventions import CONVENTIONS
from evenhand.scoring.catalogue import DEFAULTS, METRICS, usual_name
from evenhand.scoring.jobs import EVERY_LABEL, Plan
from evenhand.scoring.read.submissions import LANDMARK_SUFFIXES, WHOLE, Entry, Submissions

DEFAULT_TOLERANCE = 2.0
_LESION_NAME = re.compile(r"(?i)tumou?r|lesion|metasta|nodule|cancer|polyp|^(gtv|wt|tc|et)$")


def make_plan(
    task: str,
    submissions: Submissions,
    *,
    metrics: Sequence[str],
    convention: str,
    tolerance: float | Mapping[str, float] | None,
    regions: Mapping[str, Any] | None,
    lesions: Sequence[str],
    min_lesion_volume: float,
    spacing: Sequence[float] | None,
) -> Plan:
    check_choice("convention", convention, CONVENTIONS)
    named = _regions(regions or {})
    structures = sorted({name for files in submissions.references.values() for name in files} - {WHOLE})
    if task == "detection":
        named = named or {"lesion": (EVERY_LABEL,)}
        if len(named) > 1:
            raise InputError("A detection map holds one kind of lesion. Name at most one --region.")
    known = list(named or structures)
    tolerances = {str(k): v for k, v in tolerance.items()} if isinstance(tolerance, Mapping) else {}
    if not isinstance(tolerance, Mapping) and tolerance is not None:
        tolerances[EVERY_LABEL] = tolerance
    tolerances = {name: checked_number("--tolerance", value) for name, value in tolerances.items()}
    default = tolerances.pop(EVERY_LABEL, DEFAULT_TOLERANCE)
    if spacing is not None and (
        len(spacing) not in (2, 3) or not all(checked_number("--spacing", s) for s in spacing)
    ):
        raise InputError("--spacing takes 2 or 3 numbers above 0: the mm between columns, rows and slices.")
    plan = Plan(
        task,
        _metrics(task, metrics, convention, submissions),
        convention,
        default,
        tolerances,
        named,
        tuple(dict.fromkeys(map(str, lesions))),
        checked_number("--min-lesion-volume", min_lesion_volume),
        tuple(map(float, spacing))[::-1] if spacing else None,
    )
    if known:
        check_regions(plan, known)
    guessed = tuple(name for name in known if task == "detection" or _LESION_NAME.search(name))
    return replace(plan, lesions=plan.lesions or guessed)


def check_regions(plan: Plan, known: Sequence[str]) -> None:
    for flag, names in (("--lesion", plan.lesions), ("--tolerance", plan.tolerances)):
        for name in names:
            if name not in known:
                raise InputError(f'{flag}: there is no region "{name}". {suggest(name, known)}')


def checked_number(flag: str, value: Any) -> float:
    if isinstance(value, bool | str) or not hasattr(value, "__float__") or not 0 <= value < 1e9:
        raise InputError(f"{flag} is {value!r}. Give a finite number that is not negative.")
    return float(value)


def _metrics(task: str, names: Sequence[str], convention: str, submissions: Submissions) -> tuple[str, ...]:
    metrics = [usual_name(name) for name in names]
    for name in metrics:
        check_choice(f"{task} metric", name, METRICS[task])
    if metrics == ["froc"]:
        metrics = ["lesion_sensitivity", "false_positives", "froc"]
    if not metrics:
        metrics = list(DEFAULTS[task])
        if task == "segmentation" and convention == "brats":
            metrics += ["lesion_dice", "lesion_hd95", "lesion_nsd"]
        entries = (
            entry for own in submissions.teams.values() for entry in own.values() if isinstance(entry, Entry)
        )
        if task == "registration" and all(
            path.suffix.lower() not in LANDMARK_SUFFIXES for entry in entries for path in entry.files.values()
        ):
            metrics.append("folding")
    return tuple(name for name in METRICS[task] if name in metrics)


def _regions(regions: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    if not isinstance(regions, Mapping):
        raise InputError('Give the regions by name, as in {"liver": [1, 2], "tumour": [2]}.')
    named = {}
    for name, members in regions.items():
        texts = [
            str(one).strip() for one in (members if isinstance(members, list | tuple | set) else [members])
        ]
        texts = [
            str(int(float(text))) if re.fullmatch(r"-?\d{1,10}(\.0*)?", text) else text for text in texts
        ]
        if not (name_key(str(name)) and texts and all(texts)) or "0" in texts:
            raise InputError(
                f'The region "{name}" needs a name, and labels or structures. 0 is the background.'
            )
        named[str(name).strip()] = tuple(sorted(set(texts)))
    if len({name.casefold() for name in named}) < len(regions):
        raise InputError(f"Two of the regions {quoted(map(str, regions))} have the same name. Rename one.")
    return named
