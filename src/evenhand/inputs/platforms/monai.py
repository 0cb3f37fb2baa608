"""The reports of MONAI's `MetricsSaver` and `write_metrics_reports`."""

import re
from pathlib import PurePath

from evenhand.core.words import quoted
from evenhand.files.archives import Member
from evenhand.files.columns import without_summary_rows
from evenhand.files.grid import UNNAMED, Grid
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.platforms.tool_scores import AveragesAlone, ToolScores, case_ids, column_scores

RAW_SUFFIX = "_raw.csv"
_SUMMARY_HEADER = re.compile(rb"class([,\t;](mean|median|max|min|std|notnans|\d+percentile))+\r?\n")
_OVERALL = re.compile(rb"([A-Za-z][\w ]*[,\t;](nan|inf|[-+\d.e]+)\r?\n)+")  # no header: a name and a value


def is_monai_aggregate(name: str, beside: list[str]) -> bool:
    """Whether a file only sums up the `<metric>_raw.csv` files `beside` it."""
    if name == "metrics.csv":
        return any(other.endswith(RAW_SUFFIX) for other in beside)
    return name.endswith("_summary.csv") and name.removesuffix("_summary.csv") + RAW_SUFFIX in beside


def refuse_monai_aggregate(file: Member) -> None:
    """Explain a summary that comes without the scores of the cases."""
    name = file.place.name
    if name == "metrics.csv" or name.endswith("_summary.csv"):
        head = file.read()[:2000]
        if _SUMMARY_HEADER.match(head) or _OVERALL.fullmatch(head):
            raise AveragesAlone(
                file.source, 'Give the "<metric>_raw.csv" files, which MONAI writes for metric_details.'
            )


def read_monai(grid: Grid, name: str, book: MetricBook) -> ToolScores | None:
    stem = PurePath(name).stem
    column = grid.find(["filename"])
    classes = [other for other in grid.columns if other != column and other.lower() not in ("mean", UNNAMED)]
    if not stem.lower().endswith("_raw") or not column or not classes or any(map(book.split, classes)):
        return None
    metric, rest = book.split(stem[:-4]) or (stem[:-4], "")
    grid = without_summary_rows(grid, column)
    if texts := [other for other in classes if grid.holds_text(other) and len(classes) > 1]:
        grid = grid.noting(f"did not use {quoted(texts)}.")
        classes = [other for other in classes if other not in texts] or classes
    cases = case_ids(grid.text(column).fill_null("").to_list())
    notes = [note.removeprefix(f"{grid.source}: ") for note in grid.notes]
    if "class0" in classes and len(classes) > 1:
        notes.append('if "class0" is the background, leave it out with --ignore class0.')
    return ToolScores(
        "MONAI",
        grid.source,
        column_scores(grid, column, cases, {region: (region, metric) for region in classes}),
        unit="row",
        blank_means_empty=True,
        numbered=cases == [str(index) for index in range(len(cases))],
        team_suffix=re.sub(r"(?i)(^|[\W_])(val|validation|test|mean)(?=$|[\W_])", "", rest),
        notes=notes,
    )
