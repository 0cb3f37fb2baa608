"""The column in which `score` marks the values that its fixed rules gave."""

from dataclasses import replace

from evenhand.core.words import counted
from evenhand.files.grid import Grid

STAND_IN = "stand_in"


def without_stand_in_column(grid: Grid) -> Grid:
    if STAND_IN not in grid.columns:
        return grid
    marks = grid.text(STAND_IN).drop_nulls()
    grid = replace(grid, frame=grid.frame.drop(STAND_IN))
    if marks.is_empty():
        return grid
    kinds = "; ".join(f"{kind}: {count:,}" for kind, count in sorted(marks.value_counts().rows()))
    return grid.noting(
        f"{counted(len(marks), 'value')} came from fixed rules and not from a measurement ({kinds}). "
        "Each counts as it is written, and not as missing."
    )
