"""Where a convention's value for an empty mask would mislead a ranking, and what stands in its place."""

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.geometry.conventions import WhenEmpty
from evenhand.metrics.registry import Metric


def fair_values(
    values: Floats, real: Bools, marked: Bools, failed: Bools, metric: Metric, empty: WhenEmpty
) -> Floats:
    """The arrays have teams first; `real` and `marked` say which masks are not empty. Finite values never change.

    Where a tool gives no finite value to a team that rightly marked nothing, the cell does not apply, unless
    another team marked something there or failed: then the right team takes the best value.
    """
    fair = values.copy()
    right = ~real & ~marked & ~failed & ~np.isfinite(values)
    contested = (~real & (marked | failed)).any(axis=0) & ~np.isnan(empty.reference)
    fair[right] = np.nan
    fair[right & contested] = metric.high if metric.direction == "higher" else metric.low
    if metric.name == "precision":  # or marking nothing would be a way to escape it
        fair[real & ~marked & ~failed] = 0
    return fair
