"""The metrics that can be computed from images, by task."""

from collections.abc import Sequence

from evenhand.core.words import name_key

OVERLAPS = ("dice", "iou", "precision", "recall", "volume_error")
DISTANCES = ("hd", "hd95", "assd", "nsd")
LESION_WISE = tuple(f"{kind}_{name}" for kind in ("lesion", "matched") for name in ("dice", "hd95", "nsd"))
DETECTIONS = (
    "lesion_sensitivity",
    "false_positives",
    "lesion_f1",
    "patient_sensitivity",
    "patient_specificity",
)
OF_LESIONS = (*LESION_WISE, *DETECTIONS)

METRICS = {
    "segmentation": (*OVERLAPS, *DISTANCES, *OF_LESIONS, "froc"),
    "detection": (*OVERLAPS, *DISTANCES, *OF_LESIONS, "froc"),
    "registration": ("tre", "folding"),
    "synthesis": ("psnr", "ssim", "mse"),
}
DEFAULTS = {
    "segmentation": ("dice", "hd95", "nsd"),
    "detection": (
        "lesion_sensitivity",
        "false_positives",
        "patient_sensitivity",
        "patient_specificity",
        "froc",
    ),
    "registration": ("tre",),
    "synthesis": ("psnr", "ssim", "mse"),
}
_SPELLINGS = {name_key(name): name for names in METRICS.values() for name in names} | {
    "dsc": "dice", "jaccard": "iou", "sensitivity": "recall", "ppv": "precision", "hausdorff": "hd",
    "hausdorff95": "hd95", "surfacedice": "nsd", "lesiondsc": "lesion_dice", "landmarkerror": "tre",
}  # fmt: skip


def usual_name(metric: str) -> str:
    return _SPELLINGS.get(name_key(metric).replace("lesionwise", "lesion"), metric)


def task_of(metrics: Sequence[str]) -> str | None:
    """The first task that has the first of these metrics."""
    return next((task for task, own in METRICS.items() if metrics and usual_name(metrics[0]) in own), None)
