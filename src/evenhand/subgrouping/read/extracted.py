"""What `extract` wrote beside a table of cases: its findings for each organ, and its measured accuracy."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.reading import record_reading
from evenhand.core.words import quoted
from evenhand.files.sources import each_source
from evenhand.files.tabular import DerivedFrame, read_grid

_TUMOURS = ("case", "organ", "present", "size_mm", "location")
_FIGURES = tuple(f"{measure}{end}" for measure in ("precision", "recall") for end in ("", "_low", "_high"))
_COUNTS = ("correct", "extracted", "labelled")
_ACCURACY = ("method", "attribute", *_COUNTS, *_FIGURES)


@dataclass(frozen=True, eq=False)
class Extracted:
    sources: list[Any]  # every table of cases
    at: int  # which of them `extract` made
    tumours: pl.DataFrame | None
    accuracy: pl.DataFrame | None

    def for_organ(self, organ: str) -> list[Any]:
        """The sources, with the columns on the main tumour replaced by the finding in this organ."""
        assert self.tumours is not None
        grid = read_grid(self.sources[self.at], ("case",))
        if not {"case", "tumour_present", "tumour_organ"} <= set(grid.columns):
            return self.sources
        cases = pl.DataFrame([grid.text(name) for name in grid.columns])
        own = self.tumours.filter(organ=organ).drop("organ").rename(lambda name: f"organ {name}")
        is_main = pl.col("tumour_organ").eq_missing(organ)
        is_clear = pl.col("tumour_present").str.to_lowercase().eq_missing("false")
        columns = {
            f"tumour_{name}": pl.when(is_main | is_clear).then(f"tumour_{name}").otherwise(f"organ {name}")
            for name in _TUMOURS[2:]
            if f"tumour_{name}" in cases.columns
        }
        if "tumour_count" in cases.columns:
            columns["tumour_count"] = pl.when(is_main).then("tumour_count").otherwise(None)
        joined = cases.join(own, left_on="case", right_on="organ case", how="left").with_columns(**columns)
        table = DerivedFrame(joined.select(cases.columns), grid.source)
        return [*self.sources[: self.at], table, *self.sources[self.at + 1 :]]


def find_extracted(cases: Any) -> Extracted | None:
    sources = [] if cases is None else list(each_source(cases))
    for at, source in enumerate(sources):
        tumours, accuracy = _beside(source, "tumours", _TUMOURS), _beside(source, "accuracy", _ACCURACY)
        if tumours is not None and tumours.select("case", "organ").is_duplicated().any():
            raise InputError(
                f"The tumours.csv beside {source} has two rows for one organ of a case. Keep one."
            )
        if accuracy is not None:
            numbers = (
                pl.col(_COUNTS).cast(pl.Int64, strict=False),
                pl.col(_FIGURES).cast(pl.Float64, strict=False),
            )
            accuracy = accuracy.filter(method="merged").drop("method").with_columns(numbers)
        if tumours is not None or accuracy is not None:
            return Extracted(sources, at, tumours, accuracy)
    return None


def _beside(source: Any, name: str, columns: tuple[str, ...]) -> pl.DataFrame | None:
    """That table as text, from the same result or the same folder as cases.csv."""
    if isinstance(source, DerivedFrame):
        table = source.beside.get(name)
        return None if table is None else table.select(pl.col(columns).cast(pl.String))
    if not isinstance(source, str | os.PathLike) or Path(source).name != "cases.csv":
        return None
    path = Path(source).with_name(f"{name}.csv")
    if not (path.is_file() and Path(source).is_file()):
        return None
    header, first_row = _first_lines(path)
    # `score` writes a cases.csv too, perhaps over the one that these tables belong to.
    if b"tumour_organ" not in _first_lines(Path(source))[0] or not all(
        name.encode() in header for name in columns
    ):
        return None
    if not first_row.strip():
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    grid = read_grid(path, columns)
    if absent := [column for column in columns if column not in grid.columns]:
        raise InputError(f"{path} lacks {quoted(absent)}. Run `extract` again, or move the file.")
    record_reading(
        path, "table", f"the {name} that `extract` found", "it lies beside cases.csv", "move the file"
    )
    return pl.DataFrame([grid.text(column) for column in columns])


def _first_lines(path: Path) -> tuple[bytes, bytes]:
    with path.open("rb") as file:
        return file.readline(), file.readline()
