"""What only masks, points and boxes have: regions, empty masks, lesions, and the evidence of pooled metrics."""

import math
from collections.abc import Mapping
from dataclasses import replace

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.problems import Problem
from evenhand.core.words import counted, listed, quoted
from evenhand.geometry.matching import CRITERIA
from evenhand.metrics.lesion_pair import POINTS
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.metrics.mask_pair import MaskPair
from evenhand.metrics.pooled import PooledMetric
from evenhand.scoring.edge_rules import with_case_scores
from evenhand.scoring.empty_masks import with_empty_masks
from evenhand.scoring.facts import ScoringPart
from evenhand.scoring.gathering import gathered
from evenhand.scoring.jobs import EVERY_LABEL, Recipe, ScoredCase, failed
from evenhand.scoring.lesion_tables import case_tables, detection_table, froc_tables
from evenhand.scoring.pooled_tables import with_pooled
from evenhand.scoring.recipe import check_regions


def mask_part(
    part: ScoringPart, recipe: Recipe, cases: Mapping[str, ScoredCase], notes: list[str]
) -> ScoringPart:
    teams, regions = part.facts.teams, _regions(recipe, cases, notes)
    _fail_unknown_labels(recipe, cases)
    metrics = [metric for metric in recipe.metrics if isinstance(metric, MaskMetric)]
    by_case = [metric for metric in metrics if not metric.curve_with]
    cube, adjusted = with_empty_masks(recipe, gathered(teams, regions, by_case, cases), by_case, cases)
    exports = case_tables(recipe, regions, cases)
    if recipe.scores_lesions:
        exports["detections"] = detection_table(recipe, regions, teams, cases)
    if adjusted.height:
        exports["adjusted"] = adjusted
        why = "a fixed rule" if recipe.has_fixed_rules else "a value that depends on the other teams"
        notes.append(
            f"For {counted(adjusted.height, 'score')} with an empty mask, the convention's own value would "
            f"mislead a ranking, and gave way to {why}. adjusted.csv has both values; see {option('both_empty')}."
        )
    tables, plotted = froc_tables(recipe, regions, teams, cases, notes) if by_case != metrics else ({}, {})
    part = with_pooled(part, recipe, regions, cases, notes)
    names = ("tolerance", "tolerances", "regions", "lesions", "min_lesion_volume", "matcher")
    settings = replace(
        part.settings,
        convention=recipe.convention.name if recipe.task.takes == MaskPair.holds else None,
        **{name: getattr(recipe, name) for name in names},
    )
    part = replace(
        part,
        settings=settings,
        facts=replace(part.facts, regions=regions),
        tables={**tables, **part.tables},
        plotted=plotted,
        exports={**exports, **part.exports},
        warnings=(*part.warnings, *_assumptions(recipe, cases)),
    )
    return with_case_scores(part, cube, fixed=recipe.has_fixed_rules)


def _assumptions(recipe: Recipe, cases: Mapping[str, ScoredCase]) -> tuple[str, ...]:
    """What decides a hit, or the order of candidates, where neither the files nor the user said."""
    warnings, matcher = [], recipe.matcher
    sizes = (
        size
        for scored in cases.values()
        for found in scored.reference["lesions"].values()
        for size, _ in found
    )
    of_masks = recipe.task.takes == MaskPair.holds
    unset = matcher.threshold is None and CRITERIA[matcher.criterion].with_threshold and not recipe.tolerances
    if unset and (recipe.task.takes != POINTS or any(map(math.isnan, sizes))):
        warnings.append(
            f"No distance was given for a hit, so it is the tolerance of {recipe.tolerance:g}. "
            f"Set it with {option('matching', {'threshold': 'DISTANCE'})}."
        )
    graded = [
        m.name
        for m in recipe.metrics
        if isinstance(m, PooledMetric) and any(p.needs_scores for p in m.leaves)
    ]
    if graded and of_masks and not recipe.task.confidence_map:
        warnings.append(
            f"Label maps carry no confidence, so {listed(graded)} took a lesion's volume for it. "
            f"For detection maps, add {option('task', 'detection')}."
        )
    return tuple(warnings)


def _regions(recipe: Recipe, cases: Mapping[str, ScoredCase], notes: list[str]) -> list[str]:
    present = {name for scored in cases.values() for name in scored.reference["volumes"]}
    if lacking := [name for name in recipe.regions if name not in present]:
        raise InputError(
            f"No reference has the region {quoted(lacking)}. Give label numbers for label maps "
            f"({option('regions', {'liver': [1, 2]})}), and the files' names for folders of structures."
        )
    if not present:
        raise InputError(
            f"Every reference is empty. Check the folder, or name the labels with {option('regions')}."
        )
    filled = {
        name for scored in cases.values() for name, volume in scored.reference["volumes"].items() if volume
    }
    if empty := [name for name in recipe.regions if name not in filled]:
        notes.append(f"The region {quoted(empty)} is empty in every reference. Check its labels.")
    regions = list(recipe.regions) or sorted(
        present, key=lambda name: (len(name) if name.isdecimal() else 99, name)
    )
    check_regions(recipe, regions)
    return regions


def _fail_unknown_labels(recipe: Recipe, cases: Mapping[str, ScoredCase]) -> None:
    """A label is known if any reference holds it or a region names it, so this is decided last."""
    references = [scored.reference for scored in cases.values()]
    known = {label for case in references for label in (*case.get("labels", ()), *case.get("segments", ()))}
    known |= {member for members in recipe.regions.values() for member in members}
    for scored in cases.values() if EVERY_LABEL not in known else ():
        for team, record in scored.teams.items():
            if unknown := [label for label in record.get("labels", ()) if label not in known]:
                detail = f"No reference holds the label {listed(unknown, most=4, last='or')}, and no --region names it."
                scored.teams[team] = failed(Problem("unknown labels", detail))
