"""Where a convention's value for an empty mask would mislead a ranking, and what stands in its place.

A finite value never changes. Where a tool gives none to a team that rightly marked nothing, the cell does not
apply, unless another team marked something there or failed: then the right team takes the best value. Under
fixed rules it always does, or takes the user's value.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.scoring.gathering import Gathered
from evenhand.scoring.jobs import Recipe, ReferenceRecord, ScoredCase
from evenhand.scoring.summary import ScoreCube, long_table


def is_annotated(reference: ReferenceRecord, region: str) -> bool:
    """A label map annotates every region, and a folder only the structures that it has files for."""
    return "labels" in reference or region in reference["volumes"]


def _has_counted_lesions(
    references: Sequence[ReferenceRecord], regions: Sequence[str], least: float
) -> Bools:
    return np.array(
        [
            [any(volume >= least for _, volume in case["lesions"].get(region, ())) for region in regions]
            for case in references
        ]
    )


def with_empty_masks(
    recipe: Recipe, gathered: Gathered, metrics: Sequence[MaskMetric], cases: Mapping[str, ScoredCase]
) -> tuple[ScoreCube, pl.DataFrame]:
    """The fair scores, and a table of those that differ from the convention's."""
    (cube, predicted, failed), references = gathered, [scored.reference for scored in cases.values()]
    present = np.array(
        [[case["volumes"].get(region, 0) > 0 for region in cube.regions] for case in references]
    )
    annotated = np.array([[is_annotated(case, region) for region in cube.regions] for case in references])
    of_lesions = np.array([recipe.holds_lesions(region) for region in cube.regions])
    fair, expected = np.empty_like(cube.values), np.empty_like(cube.expected)
    both_ruled = np.zeros(fair.shape, bool)
    measured = np.ones(cube.values.shape[2:], bool)
    rightly_empty, wrongly_empty = (side & ~predicted & ~failed for side in (~present, present))
    for index, metric in enumerate(metrics):
        empty, values = metric.when_empty(recipe.convention), cube.values[..., index]
        measured[:, index] = of_lesions | (not metric.of_lesions)
        applies = annotated & measured[:, index]
        uncounted = np.zeros_like(present)
        if metric.charging:  # a mean over lesions, of which all may be too small to count
            uncounted = present & ~_has_counted_lesions(references, cube.regions, recipe.min_lesion_volume)
        if metric.name in recipe.only_if_present:
            applies &= present
        if metric.name not in recipe.both_empty:
            applies &= ~uncounted
        both_empty = [case["both_empty"].get(metric.name, empty.both) for case in references]
        np.copyto(values, np.array(both_empty)[:, None], where=rightly_empty)
        values[:, ~applies] = np.nan
        # Only its values tell whether a user's metric applies to an empty reference.
        needs_reference = np.isnan(values[:, ~present]).all() if metric.code else np.isnan(empty.reference)
        contested = (~present & (predicted | failed)).any(axis=0)
        if recipe.has_fixed_rules:
            contested = ~present
            if metric.code:
                needs_reference = np.isnan(both_empty).all() and metric.name not in recipe.both_empty
                applies &= present | (not needs_reference)
        contested &= not needs_reference
        layer = np.where(
            rightly_empty & ~np.isfinite(values), np.where(contested, metric.best_bound, np.nan), values
        )
        if metric.name in recipe.both_empty:
            layer[rightly_empty], needs_reference = recipe.both_empty[metric.name], False
            layer[uncounted & ~failed & np.isnan(layer)] = recipe.both_empty[metric.name]
            # The tool may give a false positive no value, which would let it pass for a failure.
            layer[~present & predicted & np.isnan(layer)] = -metric.sign * np.inf
        if np.isnan(empty.prediction):  # or marking nothing would be a way to escape the metric
            layer[wrongly_empty] = metric.empty.prediction
        fair[..., index] = np.where(applies, layer, np.nan)
        # Where every team failed, the emptiness of the reference tells whether a score was due.
        due = np.where(present, ~np.isnan(metric.empty.prediction), not needs_reference) & applies
        expected[..., index] = (due & failed.all(axis=0)) | ~np.isnan(fair[..., index]).all(axis=0)
        both_ruled[..., index] = rightly_empty & (fair[..., index] != values) & ~np.isnan(fair[..., index])
    changed = (fair != cube.values) & ~(np.isnan(fair) & np.isnan(cube.values))
    fair_cube = replace(cube, values=fair, expected=expected, measured=measured, both_empty=both_ruled)
    return fair_cube, long_table(fair_cube, changed).with_columns(
        convention_value=pl.Series(cube.values[changed]).fill_nan(None)
    )
