"""The BraTS evaluation's JSON, and the CSV that is made from it."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from evenhand.core.words import counted, quoted
from evenhand.files.columns import SYNONYMS, without_summary_rows
from evenhand.files.grid import Grid
from evenhand.inputs.platforms.tool_scores import (
    SizeNames,
    ToolEntry,
    ToolScores,
    case_ids,
    column_scores,
    entry_scores,
    unexpected,
)

JSON_TOOL, CSV_TOOL = "BraTS JSON", "BraTS CSV"
_COLUMN = re.compile(
    r"((?:all|small|large)_instance_[a-z0-9]+|lesionwise_[a-z0-9]+_(?:mean|std)|global_(?:dsc|nsd|hd95))_(.+)",
    re.IGNORECASE,
)
# Up to 2024: LesionWise_Dice_ET, Hausdorff95_WT, Num_TP_TC.
_EARLIER_COLUMN = re.compile(r"(.+)_(ET|TC|WT|RC|NETC|SNFH|CC|ED|NET|GTV)")
_PREFILLED_DISTANCE = (373, 374)  # the diagonal of the atlas, in mm


def read_brats_json(document: Any, source: str) -> ToolScores | None:
    match document:
        case {"metrics": list(subjects), "missings": list(missing)}:
            pass
        case {"metrics": [{"subject_name": _}, *_] as subjects}:
            missing = []
        case _:
            return None
    entries, absent = [], [_case(str(name)) for name in missing]
    for row, subject in enumerate(subjects, 1):
        if not isinstance(subject, dict) or not isinstance(subject.get("subject_name"), str):
            raise unexpected(source, row, "the BraTS evaluation", "subject_name")
        case = _case(subject["subject_name"])
        if "error" in subject:
            absent.append(case)
        else:
            entries += [
                ToolEntry(row, case, key, item) for key, item in subject.items() if isinstance(item, dict)
            ]
    return ToolScores(
        JSON_TOOL,
        source,
        entry_scores(entries, source),
        absent=absent,
        sizes=SizeNames(("n_ref_instances",), ("n_pred_instances",)),
        notes=[
            'the "sq" scores average over the lesions that were found; "rq" counts those that were missed.'
        ],
    )


def read_brats_table(grid: Grid) -> ToolScores | None:
    column = grid.find(SYNONYMS["case"])
    if not column or grid.find((*SYNONYMS["team"], *SYNONYMS["task"])):
        return None
    free = [name for name in grid.columns if name != column]
    found = {name: match for name in free if (match := _COLUMN.fullmatch(name))}
    if not any("_instance_" in name.lower() or "_mean_" in name.lower() for name in found):
        found = {name: match for name in free if (match := _EARLIER_COLUMN.fullmatch(name))}
        if len(found) < len(free) or not any("Hausdorff95" in name for name in found):
            return None
    if unused := [name for name in free if name not in found]:
        grid = grid.noting(f"did not use {counted(len(unused), 'column')} ({quoted(unused)}).")
    grid = without_summary_rows(grid, column)
    cases = [_case(name) for name in grid.text(column).fill_null("")]
    scores = column_scores(grid, column, cases, {name: (match[2], match[1]) for name, match in found.items()})
    return without_prefilled(
        ToolScores(
            CSV_TOOL,
            grid.source,
            scores,
            unit="row",
            sizes=SizeNames(("all_instance_tp", "all_instance_fn"), ("all_instance_tp", "all_instance_fp")),
            by_reference=[
                m[1] for m in found.values() if m[1].lower().startswith(("lesion", "small", "large"))
            ],
            notes=[note.removeprefix(f"{grid.source}: ") for note in grid.notes],
        )
    )


def without_prefilled(file: ToolScores) -> ToolScores:
    """For a case with no prediction BraTS writes 373 or 374 mm for each distance, and 0 for all else."""
    metric, value = pl.col("metric"), pl.col("value")
    distance = metric.str.contains("(?i)hd95|hausdorff") & ~metric.str.contains("(?i)std")
    filler = pl.when(distance).then(value.is_between(*_PREFILLED_DISTANCE)).otherwise(value == 0)
    prefilled = (filler.fill_null(False).all() & distance.any()).over("case")
    cases = file.scores.filter(prefilled)["case"].unique().sort().to_list()
    if not cases:
        return file
    return replace(file, scores=file.scores.filter(~prefilled), absent=[*file.absent, *cases])


def _case(name: str) -> str:
    return re.sub(r"[-_]seg$", "", case_ids([name])[0])
