"""Hall's 95% interval for the mean of skewed values: a closed form of the bootstrap-t's correction."""

import numpy as np
from scipy.special import stdtrit

from evenhand.core.arrays import Floats


def hall(mean: Floats, error: Floats, skewness: Floats, count: Floats) -> tuple[Floats, Floats]:
    """`error` is the mean's standard error. Without skewness this is Student's interval."""
    lean, quantile = skewness / np.sqrt(count), stdtrit(count - 1, 0.975)

    def limit(level: Floats) -> Floats:
        root = np.cbrt(1 + lean * (level - lean / 6))
        # 3 (root - 1) / lean, in a form that holds as the lean goes to 0.
        value: Floats = mean - error * 3 * (level - lean / 6) / (root**2 + root + 1)
        return value

    return limit(quantile), limit(-quantile)
