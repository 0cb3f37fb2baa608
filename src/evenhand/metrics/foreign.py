"""Metrics that other tools compute. Of these only the direction and the range are known."""

from math import inf
from typing import Any

from evenhand.core.metric import Direction, Metric
from evenhand.core.words import name_key


def _named(direction: Direction, low: float, high: float, names: str, **fields: Any) -> list[Metric]:
    """A name in capitals is an abbreviation, and stays so in a sentence."""
    return [
        Metric(name.lower(), direction, low, high, label=name.replace("_", " "), **fields)
        for name in names.split()
    ]


DETECTED = Metric("detected", "higher", 0, 1, label="detection rate")


def marks_detection(metric: Metric) -> bool:
    """Whether a score says that a lesion was found, as "detected" and "tumour_detected" do."""
    return name_key(metric.name).endswith(DETECTED.name)


FOREIGN = (
    *_named("higher", 0, 1, "mIoU mean_overlap union_overlap", family="overlap"),
    *_named("higher", 0, 1, "RQ prec rec correct"),
    DETECTED,
    *_named("higher", -1, 1, "MS-SSIM NCC pearson spearman"),
    *_named("higher", -inf, inf, "SNR R2"),
    *_named(
        "lower", 0, 1,
        "FPR FNR FDR error_rate false_positive_rate false_negative_rate false_discovery_rate false_omission_rate "
        "false_negative_error false_positive_error",
    ),
    *_named(
        "lower", 0, inf, "ASD MSD surface_distance avg_surface_distance average_surface_distance",
        family="distance",
    ),
    *_named(
        "lower", 0, inf,
        "NMSE NRMSE MAPE MSLE absolute_error squared_error absolute_volume_difference AVD RAVD "
        "LPIPS FID false_negatives runtime",
    ),
)  # fmt: skip
