"""The sheets of a workbook to text cells."""

import fastexcel
import polars as pl

from evenhand.core.errors import InputError


def parse_sheets(data: bytes, source: str) -> dict[str, pl.DataFrame]:
    try:
        workbook = fastexcel.read_excel(data)
        sheets = {name: _cells(workbook, name) for name in workbook.sheet_names}
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError):
        raise InputError(
            f"{source} cannot be opened as a spreadsheet. Remove any password, and save it as .xlsx or .csv."
        ) from None
    return {name: cells for name, cells in sheets.items() if not cells.is_empty()}


def _cells(workbook: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    text, numbers = (
        pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype))
        for dtype in ("string", "float")
    )
    # The reader rounds a number when it gives it as text, which would make ties of unequal scores.
    columns = []
    for shown, exact in zip(text, numbers, strict=True):
        rounded = (shown.cast(pl.Float64, strict=False) != exact).fill_null(False)
        columns.append(exact.cast(pl.String).zip_with(rounded, shown))
    return pl.DataFrame(columns)
