"""Tables as one xlsx workbook, in which text is never a formula and numbers keep every digit."""

import io
import math
from collections.abc import Mapping
from datetime import datetime

from evenhand.pages.blocks import Table
from evenhand.pages.formats import cell_text, column_format, with_choices

MAX_ROWS = 1_000_000  # Excel's own limit is a little higher
_NUMBER_FORMATS = {
    "integer": "General",
    "number": "0.000",
    "percent": "0.0%",
    "p": "[<0.0001]0.0E+00;0.0000",
    "text": "@",
}
_HEADING_ROW = 2


def workbook_bytes(tables: Mapping[str, Table]) -> bytes:
    import xlsxwriter

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
        bold, heading = book.add_format({"bold": True}), book.add_format({"bold": True, "bottom": 1})
        styles = {style: book.add_format({"num_format": code}) for style, code in _NUMBER_FORMATS.items()}
        for number, (name, table) in enumerate(tables.items(), 1):
            sheet = book.add_worksheet(f"{number} {name}"[:31])
            rows = table.data.head(MAX_ROWS)
            cut = f" (the first {MAX_ROWS:,} rows)" if table.data.height > MAX_ROWS else ""
            sheet.write_string(0, 0, table.title + cut, bold)
            sheet.write_string(1, 0, table.reading)
            columns = with_choices(table)
            for across, (column, title) in enumerate(columns.items()):
                style = column_format(table, column)
                sheet.write_string(_HEADING_ROW, across, title, heading)
                width = len(title) + 2
                for down, value in enumerate(rows[column], _HEADING_ROW + 1):
                    if value is None or value != value:
                        continue
                    if style != "text" and not isinstance(value, bool) and math.isfinite(value):
                        sheet.write_number(down, across, value, styles[style])
                    else:
                        text = cell_text(value, style)
                        sheet.write_string(down, across, text, styles["text"])
                        width = max(width, len(text))
                sheet.set_column(across, across, min(max(width, 8), 60) + 2)
            sheet.freeze_panes(_HEADING_ROW + 1, 0)
            sheet.autofilter(_HEADING_ROW, 0, _HEADING_ROW + rows.height, len(columns) - 1)
    return output.getvalue()
