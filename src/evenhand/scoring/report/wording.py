"""The names of the metrics, and the sentences for a paper's methods."""

from evenhand.core.part import Part
from evenhand.core.words import listed
from evenhand.pages.formats import capitalised

_NAMES = {
    "dice": "Dice", "iou": "IoU", "hd": "Hausdorff distance", "hd95": "HD95", "assd": "ASSD", "nsd": "NSD",
    "volume_error": "relative volume error", "lesion_dice": "lesion-wise Dice", "lesion_hd95": "lesion-wise HD95",
    "lesion_nsd": "lesion-wise NSD", "matched_dice": "Dice of matched lesions",
    "matched_hd95": "HD95 of matched lesions", "matched_nsd": "NSD of matched lesions", "lesion_f1": "lesion F1",
    "false_positives": "false positives per scan", "froc": "FROC", "tre": "landmark error",
    "folding": "share of folded voxels", "psnr": "PSNR", "ssim": "SSIM", "mse": "MSE", "auc": "AUC", "f1": "F1",
    "brier": "Brier score", "ece": "calibration error", "mae": "MAE", "rmse": "RMSE",
}  # fmt: skip
_CONVENTIONS = {
    "surface-distance": "surface-distance (DeepMind 2018), with surface elements weighted by their area",
    "monai": "MONAI (MONAI Consortium 2020), from border voxels, with the larger of two directed percentiles",
    "medpy": "MedPy (Maier 2013), from border voxels, with the percentile of both directions pooled",
    "brats": "the BraTS evaluation (BraTS n.d.), from border voxels, with whole regions measured in voxels",
}
_SOURCES = {
    "surface-distance": "DeepMind (2018). surface-distance, version 0.1. Software.",
    "monai": "MONAI Consortium (2020). MONAI: Medical Open Network for AI, version 1.6. Software.",
    "medpy": "Maier O (2013). MedPy: medical image processing in Python, version 0.5. Software.",
    "brats": "BraTS (n.d.). brats-evaluation, version 0.0.10. Software.",
}


def metric_name(metric: str) -> str:
    return _NAMES.get(metric, metric.replace("_", " "))


def headings(part: Part) -> dict[str, str]:
    """Each metric's name with its unit."""
    units = dict.fromkeys(("hd", "hd95", "assd", "lesion_hd95", "matched_hd95", "tre"), " (mm)") | {
        "psnr": " (dB)"
    }
    if part.settings.get("convention") == "brats":
        units |= dict.fromkeys(("hd", "hd95", "assd"), " (voxels)")
    names = {metric: metric_name(metric) for metric in part.settings["metrics"]}
    return {metric: capitalised(name) + units.get(metric, "") for metric, name in names.items()}


def references(part: Part) -> list[str]:
    return [_SOURCES[part.settings["convention"]]] if "convention" in part.settings else []


def methods(part: Part) -> list[str]:
    settings = part.settings
    metrics, regions = settings["metrics"], settings.get("regions", {})
    names = [metric_name(name) for name in metrics]
    sentences = [f"Predictions were scored by {listed(names, most=30)}."]
    if "convention" in settings:
        sentences.append(f"The definitions were those of {_CONVENTIONS[settings['convention']]}.")
    if unions := [
        f"{name} ({' + '.join(members)})" for name, members in regions.items() if list(members) != ["*"]
    ]:
        sentences.append(f"The regions and their labels were {listed(unions, most=20)}.")
    if any(name.endswith("nsd") for name in metrics) and settings["convention"] != "brats":
        own = [f"{value:g} mm for {name}" for name, value in settings["tolerances"].items()]
        usual = f"{settings['tolerance']:g} mm{' elsewhere' if own else ''}"
        sentences.append(f"The tolerance of NSD was {listed([*own, usual], most=20)}.")
    if any(name.startswith(("lesion_", "matched_", "false_", "froc")) for name in metrics):
        found = "any overlap" if settings["convention"] == "brats" else "a Dice of at least 0.1"
        sentences.append(
            f"Lesions were connected components, matched one to one for the greatest total Dice and found at {found}."
        )
    if {"lesion_dice", "lesion_hd95", "lesion_nsd"} & set(metrics):
        sentences.append(
            f"Lesion-wise means left out reference lesions under {settings['min_lesion_volume']:g} mm³, and counted "
            "each missed or false lesion as 0, or as 373 mm."
        )
    if settings["task"] == "synthesis":
        sentences.append(
            "The data range was each reference's own; SSIM used scikit-image's uniform window of 7 voxels."
        )
    if settings["task"] == "classification":
        sentences.append(
            f"With two classes, a probability of {settings['threshold']:g} or more counted as positive."
        )
    if "convention" in settings:
        sentences.append(
            "Where a reference was empty, a team that marked nothing took the best value if another team marked "
            "something there or failed; otherwise a score that was not defined was left out."
        )
    return [*sentences, "A prediction that was absent or could not be scored counted as missing."]
