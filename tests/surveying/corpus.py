"""Cards as files, as rows and as a filled-in template, for the survey's tests."""

import io
import json

import openpyxl
import polars as pl

from evenhand.surveying.write.screening_sheets import template_bytes

OPEN = {
    "available": True,
    "registration": False,
    "approval": False,
    "context_limited": False,
    "agreement": False,
}


def card(name, screener=None, licence="CC BY 4.0", access=(), **fields):
    plain = {
        "name": name,
        "access": OPEN | dict(access),
        "licences": [{"source": "website", "licence": licence}],
    }
    return plain | ({"screener": screener} if screener else {}) | fields


def write_cards(folder, cards):
    folder.mkdir(parents=True, exist_ok=True)
    for index, one in enumerate(cards):
        (folder / f"card-{index}.json").write_text(json.dumps(one))
    return folder


def as_row(document, prefix=""):
    row = {}
    for key, value in document.items():
        if isinstance(value, dict):
            row |= as_row(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            row |= as_row(dict(enumerate(value, 1)), f"{prefix}{key}.")
        elif isinstance(value, list):
            row[f"{prefix}{key}"] = "; ".join(value) or "none"
        else:
            row[f"{prefix}{key}"] = ("yes" if value else "no") if isinstance(value, bool) else value
    return row


def as_frame(cards):
    rows = [{name: str(cell) for name, cell in as_row(one).items()} for one in cards]
    return pl.DataFrame(rows, infer_schema_length=None)


def fill_template(path, cards):
    book = openpyxl.load_workbook(io.BytesIO(template_bytes()))
    sheet = book["Screening"]
    columns = {cell.value: cell.column for cell in sheet[1]}
    for number, one in enumerate(cards, 2):
        for name, value in as_row(one).items():
            sheet.cell(number, columns[name], value)
    book.save(path)
    return path


def figure(result, item, *columns):
    row = result.summary.row(by_predicate=pl.col("item") == item, named=True)
    return tuple(row[name] for name in columns or ("count", "total"))


def decisions(*rows):
    return pl.DataFrame(rows, ["task", "field", "decision", "decided_by"], orient="row")
