"""The user's settings, checked and turned into a `Recipe`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evenhand.core.errors import InputError, check_choice, suggest
from evenhand.core.metric import Metric
from evenhand.core.options import option
from evenhand.core.words import name_key, quoted
from evenhand.geometry.conventions import CONVENTIONS, Convention
from evenhand.geometry.matching import CRITERIA, Matcher
from evenhand.metrics.choosing import Request, requested
from evenhand.metrics.lesion_pair import POINTS
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.metrics.mask_pair import DEFAULT_TOLERANCE, MIN_LESION_VOLUME, MaskPair
from evenhand.metrics.per_case import CaseMetric
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import computed_from
from evenhand.metrics.similarity import checked_range
from evenhand.scoring.edge_rules import checked_rules, scored_name
from evenhand.scoring.jobs import EVERY_LABEL, Legend, Recipe, TaskKind
from evenhand.scoring.read.companions import without_companions
from evenhand.scoring.read.submissions import WHOLE, WITH_CLASSES, Submissions

LESION_NAME = re.compile(r"(?i)tumou?r|lesion|metasta|nodule|cancer|polyp|^(gtv|wt|tc|et)$")


def make_recipe(
    task: TaskKind,
    submissions: Submissions,
    *,
    metrics: Sequence[Request],
    convention: str = "surface-distance",
    tolerance: float | Mapping[str, float] | None = None,
    regions: Mapping[str, Any] | None = None,
    lesions: Sequence[int | str] = (),
    min_lesion_volume: float = MIN_LESION_VOLUME,
    spacing: Sequence[float] | None = None,
    matching: Mapping[str, Any] | None = None,
    read_as: Mapping[str, str] | None = None,
    data_range: Sequence[float] | None = None,
    from_arrays: bool = False,
) -> Recipe:
    check_choice("convention", convention, CONVENTIONS)
    named = named_regions(regions or {}, of_classes=bool(submissions.classes))
    if task.sole_region and not submissions.classified:
        if len(named) > 1:
            raise InputError(
                f"These references hold one kind of object. Give {option('regions')} at most one."
            )
        if task.takes == MaskPair.holds and not task.confidence_map and {*named.values()} - {(EVERY_LABEL,)}:
            raise InputError(
                f"Each label is an object here, so {option('regions')} cannot join them. Leave it out."
            )
        named = named or {task.sole_region: (EVERY_LABEL,)}
    if submissions.classified and submissions.classes:
        for member in {member for members in named.values() for member in members} - {EVERY_LABEL}:
            check_choice("class", member, submissions.classes)
        named = named or {name: (name,) for name in submissions.classes}
    tolerances = {str(k): v for k, v in tolerance.items()} if isinstance(tolerance, Mapping) else {}
    if not isinstance(tolerance, Mapping) and tolerance is not None:
        tolerances[EVERY_LABEL] = tolerance
    tolerances = {name: checked_number("tolerance", value) for name, value in tolerances.items()}
    default = tolerances.pop(EVERY_LABEL, DEFAULT_TOLERANCE)
    if spacing is not None and (
        len(spacing) not in (2, 3) or not all(checked_number("spacing", s) for s in spacing)
    ):
        raise InputError(
            f"{option('spacing')} takes 2 or 3 numbers above 0: the mm between columns, rows and slices."
        )
    recipe = Recipe(
        task,
        _metrics(task, metrics, CONVENTIONS[convention], submissions),
        CONVENTIONS[convention],
        default,
        tolerances,
        named,
        tuple(dict.fromkeys(map(str, [lesions] if isinstance(lesions, str | int) else lesions or ()))),
        checked_number("min_lesion_volume", min_lesion_volume),
        None if spacing is None else tuple(map(float, spacing))[:: 1 if from_arrays else -1],
        data_range=checked_range(data_range),
        matcher=_matcher(task, CONVENTIONS[convention], matching),
        classes=submissions.classes,
        read_as={**(read_as or {}), **({} if spacing is None else {"spacing": "given"})},
    )
    if named:
        check_regions(recipe, list(named))
    return recipe


def with_legend(recipe: Recipe, submissions: Submissions, legend: Legend) -> Recipe:
    """The regions are then known, and so are those that hold lesions, unless they are just labels."""
    structures = {name for files in submissions.references.values() for name in without_companions(files)}
    known = list(
        recipe.regions
        or sorted(
            {*structures, *(legend["segments"] if legend.get("by_name") else ())} - {WHOLE, WITH_CLASSES}
        )
    )
    if known:
        check_regions(recipe, known)
    guessed = tuple(name for name in known if recipe.task.sole_region or LESION_NAME.search(name))
    return replace(recipe, lesions=recipe.lesions or guessed, legend=legend)


def with_edge_rules(
    recipe: Recipe,
    penalties: Mapping[str, float] | None,
    both_empty: Mapping[str, float] | None,
    only_if_present: Sequence[str] = (),
) -> Recipe:
    by_case = [
        metric
        for metric in recipe.metrics
        if isinstance(metric, CaseMetric) and not (isinstance(metric, MaskMetric) and metric.curve_with)
    ]
    charged = checked_rules("penalties", penalties, by_case)
    of_masks = [metric for metric in by_case if isinstance(metric, MaskMetric)]
    empty = checked_rules("both_empty", both_empty, of_masks)
    names = [only_if_present] if isinstance(only_if_present, str) else only_if_present or ()
    needing = tuple(scored_name("only_if_present", name, of_masks) for name in names)
    if both := [name for name in needing if name in empty]:
        raise InputError(
            f"{both[0]} is under both {option('both_empty')} and {option('only_if_present')}. Keep one."
        )
    metrics = (m.with_penalty(charged[m.name]) if m.name in charged else m for m in recipe.metrics)
    return replace(recipe, metrics=tuple(metrics), both_empty=empty, only_if_present=needing)


def check_regions(recipe: Recipe, known: Sequence[str]) -> None:
    for parameter, names in (("lesions", recipe.lesions), ("tolerance", recipe.tolerances)):
        for name in names:
            if name not in known:
                raise InputError(f'{option(parameter)}: there is no region "{name}". {suggest(name, known)}')


def checked_number(parameter: str, value: Any) -> float:
    if isinstance(value, bool | str) or not hasattr(value, "__float__") or not 0 <= value < 1e9:
        raise InputError(f"{option(parameter)} is {value!r}. Give a finite number that is not negative.")
    return float(value)


def _matcher(task: TaskKind, convention: Convention, matching: Mapping[str, Any] | None) -> Matcher:
    if not task.matcher:
        if matching:
            raise InputError(f"The task {task.name} matches nothing, so {option('matching')} does not apply.")
        return Matcher()
    matcher = task.matcher(convention).changed(matching)
    if task.takes == POINTS and CRITERIA[matcher.criterion].needs_extent:
        raise InputError(f'{option("matching")}: points have no extent, so the criterion is "distance".')
    if task.objects != TaskKind.objects and (matcher.connectivity or matcher.dilation):
        raise InputError(
            f"{option('matching')}: the objects are {task.objects}, so connectivity and dilation do not apply."
        )
    return matcher


def _metrics(
    task: TaskKind, requests: Sequence[Request], convention: Convention, submissions: Submissions
) -> tuple[Metric, ...]:
    """The built-in ones of each case in their usual order, then the pooled ones and the user's as they were named."""
    metrics = [
        request.computed(task.takes)
        for request in requests or map(Request, task.defaults(convention, submissions))
    ]
    if len(metrics) == 1 and isinstance(metrics[0], MaskMetric):
        metrics += [Request(name).computed(task.takes) for name in metrics[0].curve_with]
    users = [metric for metric in metrics if metric.code or isinstance(metric, PooledMetric)]
    users = list({metric.name: metric for metric in users}.values())
    by_name = {metric.name: metric for metric in metrics if metric not in users}
    order = [metric.name for metric in computed_from(task.takes)]
    built_in = sorted(by_name.values(), key=lambda metric: order.index(metric.name.partition("(")[0]))
    requested([*built_in, *users])  # refuses two of one name
    return (*built_in, *users)


def named_regions(regions: Mapping[str, Any], *, of_classes: bool = False) -> dict[str, tuple[str, ...]]:
    if not isinstance(regions, Mapping):
        raise InputError('Give the regions by name, as in {"liver": [1, 2], "tumour": [2]}.')
    named = {}
    for name, members in regions.items():
        texts = [
            str(member).strip()
            for member in (members if isinstance(members, list | tuple | set) else [members])
        ]
        texts = [
            str(int(float(text))) if re.fullmatch(r"-?\d{1,10}(\.0*)?", text) else text for text in texts
        ]
        texts = [text.lower() if text.startswith("#") else text for text in texts]  # colours
        if not (name_key(str(name)) and texts and all(texts)) or ("0" in texts and not of_classes):
            raise InputError(
                f'The region "{name}" needs a name, and labels or structures. 0 is the background.'
            )
        named[str(name).strip()] = tuple(sorted(set(texts)))
    if len({name.casefold() for name in named}) < len(regions):
        raise InputError(f"Two of the regions {quoted(map(str, regions))} have the same name. Rename one.")
    return named
