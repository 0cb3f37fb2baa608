"""The free-response curve: lesions found against false positives per scan, as the threshold falls."""

import numpy as np

from evenhand.core.arrays import Floats

RATES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # false positives per scan


def froc_curve(hits: Floats, false_alarms: Floats, lesions: int, scans: int) -> tuple[Floats, Floats]:
    """From the confidences of true and false findings: false positives per scan, and sensitivities."""
    thresholds = np.unique(np.concatenate([hits, false_alarms, [np.inf]]))[::-1]
    found, false = (len(one) - np.searchsorted(np.sort(one), thresholds) for one in (hits, false_alarms))
    return false / scans, found / lesions


def sensitivities_at(rates: Floats, sensitivities: Floats, wanted: tuple[float, ...]) -> Floats:
    """The best sensitivity that some threshold reaches without passing each rate."""
    reached: Floats = np.append(0.0, sensitivities)[np.searchsorted(rates, wanted, side="right")]
    return reached
