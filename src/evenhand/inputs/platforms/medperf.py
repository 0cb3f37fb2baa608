"""MedPerf's `results.yaml`, which each benchmark shapes for itself, and `result-info.yaml`, which wraps it."""

from typing import Any

from evenhand.inputs.platforms.brats import without_prefilled
from evenhand.inputs.platforms.nested import column_rows, has_ids, keyed_scores, listed_scores
from evenhand.inputs.platforms.tool_scores import ToolScores
from evenhand.inputs.score_layout import TableOptions

_TOOL = "MedPerf"


def is_medperf_copy(name: str, beside: list[str]) -> bool:
    return name == "result-info.yaml" and "results.yaml" in beside


def read_medperf(document: Any, source: str, options: TableOptions) -> ToolScores | None:
    match document:
        case {"benchmark": _, "model": _, "dataset": _, "results": results}:
            document = results
    for node in (document, *(document.values() if isinstance(document, dict) else ())):
        rows = node if isinstance(node, list) else column_rows(node, options.book)
        if rows and has_ids(rows, options) and any(options.book.split(str(name)) for name in _names(rows)):
            return without_prefilled(listed_scores(rows, _TOOL, source, options, ordered=False))
    scores = keyed_scores(document, _TOOL, source, options)
    return scores and without_prefilled(scores)


def _names(rows: list[Any]) -> set[Any]:
    """The fields of the rows, and the metric that a long table's row names."""
    records = [row for row in rows if isinstance(row, dict)]
    return {name for row in records for name in (*row, str(row.get("metric")))}
