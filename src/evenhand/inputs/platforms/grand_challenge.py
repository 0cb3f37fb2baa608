"""The `metrics.json` of an evaluation on grand-challenge.org."""

from dataclasses import replace
from typing import Any

from evenhand.inputs.platforms.nested import column_rows, keyed_scores, listed_scores
from evenhand.inputs.platforms.tool_scores import ToolScores
from evenhand.inputs.score_layout import TableOptions

OWN_MARK = "scored_by_evenhand"  # in what the programs of `evenhand container` write
_TOOL = "grand-challenge"


def read_grand_challenge(document: Any, source: str, options: TableOptions) -> ToolScores | None:
    match document:
        case {"case": dict(table)} if rows := column_rows(table, options.book):
            # evalutils sorts the cases, and refuses a submission that lacks one.
            return listed_scores(rows, _TOOL, source, options, ordered=True)
        case {"case": dict(cases)}:
            return keyed_scores(cases, _TOOL, source, options, top="case")
        case {"results": [dict(), *_] as rows} | {"case": [dict(), *_] as rows}:
            file = listed_scores(rows, _TOOL, source, options, ordered=False)
            return replace(file, tool="evenhand container", settled=True) if OWN_MARK in document else file
    return None


def lists_jobs(document: Any) -> bool:
    """Whether this is `predictions.json`, which an evaluation reads rather than writes."""
    match document:
        case [{"pk": _, "inputs": _, "outputs": _}, *_]:
            return True
    return False
