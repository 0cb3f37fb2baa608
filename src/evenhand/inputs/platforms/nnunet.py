"""nnU-Net's `summary.json`, versions 1 and 2."""

import re
from pathlib import Path
from typing import Any

from evenhand.inputs.platforms.tool_scores import (
    SizeNames,
    ToolEntry,
    ToolScores,
    case_ids,
    entry_scores,
    unexpected,
)

_BACKGROUND = ("0", "background")
# Rates that the background's voxels decide, and the complements of precision and recall.
_V1_UNRANKED = (
    "Accuracy",
    "False Discovery Rate",
    "False Negative Rate",
    "False Omission Rate",
    "False Positive Rate",
    "Negative Predictive Value",
    "True Negative Rate",
)


def is_gathered(place: Path) -> bool:
    """Whether nnU-Net made this summary later, from the predictions of the folds."""
    return any(re.search("crossval_results|cv_niftis|postprocessed", name) for name in place.parts[-3:-1])


def read_nnunet(document: Any, source: str) -> ToolScores | None:
    match document:
        case {"metric_per_case": list(cases)}:
            return _version_2(cases, source)
        case {"results": {"all": list(cases)}}:
            return _version_1(cases, source)
    return None


def _version_2(cases: list[Any], source: str) -> ToolScores:
    ids = _ids(cases, source, "reference_file", "prediction_file")
    entries, notes = _entries([case.get("metrics") for case in cases], ids, source)
    return ToolScores(
        "nnU-Net v2",
        source,
        entry_scores(entries, source),
        sizes=SizeNames(("n_ref",), ("n_pred",)),
        notes=notes,
    )


def _version_1(cases: list[Any], source: str) -> ToolScores:
    ids = _ids(cases, source, "reference", "test")
    entries, notes = _entries(cases, ids, source)
    return ToolScores(
        "nnU-Net v1",
        source,
        entry_scores(entries, source),
        unranked=_V1_UNRANKED,
        sizes=SizeNames(("Total Positives Reference",), ("Total Positives Test",)),
        notes=notes,
    )


def _ids(cases: list[Any], source: str, reference: str, prediction: str) -> list[str]:
    names = []
    for row, case in enumerate(cases, 1):
        name = (case.get(reference) or case.get(prediction)) if isinstance(case, dict) else None
        if not isinstance(name, str):
            raise unexpected(source, row, "nnU-Net", reference)
        names.append(name)
    return case_ids(names)


def _entries(cases: list[Any], ids: list[str], source: str) -> tuple[list[ToolEntry], list[str]]:
    entries = []
    for row, (case, labels) in enumerate(zip(ids, cases, strict=True), 1):
        if not isinstance(labels, dict):
            raise unexpected(source, row, "nnU-Net", "metrics")
        entries += [
            ToolEntry(row, case, re.sub(r"^\((\d+),\)$", r"\1", str(label)), values)
            for label, values in labels.items()
            if isinstance(values, dict)
        ]
    foreground = [entry for entry in entries if entry.region.lower() not in _BACKGROUND]
    return foreground, ["left out the background (label 0)."] if len(foreground) < len(entries) else []
