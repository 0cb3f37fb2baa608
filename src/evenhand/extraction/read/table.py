"""A table of reports, or of attributes alone, to records."""

import hashlib
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, listed, name_key, quoted
from evenhand.extraction.attributes import AttributeSpec
from evenhand.extraction.fields import attribute_of, is_useful
from evenhand.extraction.read.records import CaseRecord, Corpus
from evenhand.files.columns import SYNONYMS, without_summary_rows
from evenhand.files.grid import UNNAMED, Grid

_WHOLE_REPORT = (
    "text", "report_text", "report", "reports", "full_report", "radiology_report", "notes", "note", "note_text",
    "narrative", "content", "body",
)  # fmt: skip
_SECTIONS = ("history", "clinical_history", "indication", "technique", "findings", "impression", "conclusion")
_IDS = (*SYNONYMS["case"][:-1], "report_id", "note_id")  # less "name", which would be a patient's
TEXT_COLUMNS = (*_WHOLE_REPORT, *_SECTIONS)
EXPECTED = (*TEXT_COLUMNS, *_IDS, "age", "sex")
# "id" as a word of its own, in camel case, or after a thing that has ids: never the end of "fluid" or "thyroid".
_LOOKS_LIKE_ID = re.compile(
    r"(?i:(?:[\W_]|^)(?:id|uid|accession)(?:[\W_]|$))|[a-z]U?I[Dd]$"
    r"|(?i:(?:case|patient|pat|subject|study|series|instance|exam|scan|image|report|note|doc|record|visit)u?id$)"
)
_PROSE_WORDS = 5


def add_table(
    found: Corpus,
    grid: Grid,
    chosen: Mapping[str, str],
    attributes: Sequence[AttributeSpec],
    ignore: Sequence[str],
    *,
    needs_content: bool = True,
) -> None:
    """Without `needs_content`, a table may list cases and say nothing of them."""
    ignored = [column for name in ignore if (column := grid.find([name]))]
    for column in ignored:
        record_reading(grid.source, f'column "{column}"', NOT_USED, "you said so", "leave out --ignore")
    found.ignored |= set(map(name_key, ignored))
    grid = replace(grid, frame=grid.frame.drop(ignored))
    has_reports = needs_content or grid.find([chosen.get("text", "text"), "report", *_SECTIONS])
    text_columns = _text_columns(grid, chosen, attributes, found) if has_reports else []
    id_columns = _id_columns(grid, chosen, text_columns)
    grid = without_summary_rows(grid, id_columns[0])
    found.notes += grid.notes
    extras = [
        name
        for name in grid.columns
        if name not in (*text_columns, *id_columns[:1]) and is_useful(name, attributes)
    ]
    _record_columns(grid, chosen, text_columns, id_columns, extras, attributes)
    texts = pl.repeat("", grid.frame.height, eager=True)
    if len(text_columns) == 1:
        texts = grid.text(text_columns[0]).fill_null("")
    elif text_columns:
        parts = [(f"{name.replace('_', ' ')}: " + grid.text(name)).alias(name) for name in text_columns]
        texts = pl.select(pl.concat_str(parts, separator="\n", ignore_nulls=True)).to_series()
    ids = _ids(grid, id_columns, texts, found)
    columns = [grid.text(name).to_list() for name in extras]
    for index, (case, text) in enumerate(zip(ids, texts, strict=True)):
        fields = {name: cells[index] for name, cells in zip(extras, columns, strict=True) if cells[index]}
        if case:
            found.add(CaseRecord(case, text, fields), grid.place(index))
    if text_columns and (empty := int((texts == "").sum())):
        found.notes.append(
            f"{grid.source}: {counted(empty, 'row')} with no text ({_rows(grid, texts == '')})."
        )
    if extras:
        what = "also read" if text_columns else "found no column of reports, and read only"
        found.notes.append(f"{grid.source}: {what} {quoted(extras)}.")


def _record_columns(
    grid: Grid,
    chosen: Mapping[str, str],
    text_columns: Sequence[str],
    id_columns: Sequence[str],
    extras: Sequence[str],
    attributes: Sequence[AttributeSpec],
) -> None:
    for number, name in enumerate(grid.columns, 1):
        item, flag = (
            (f'column "{name}"', shlex.quote(name)) if _is_a_name(name) else (f"column {number}", "NAME")
        )
        record = partial(record_reading, grid.source, item)
        if name in text_columns or name == id_columns[0]:
            role, read_as = ("text", "the reports") if name in text_columns else ("case", "the case ids")
            why = "you said so" if role in chosen else "its heading and its content"
            record(
                read_as, why, f"--column {role}=NAME", decisive=name_key(name) != role and role not in chosen
            )
        elif name in extras:
            attribute = attribute_of(name, attributes)
            record(
                attribute.name if attribute else "a description of the scan",
                "its heading",
                f"--ignore {flag}",
            )
        elif name in id_columns:
            record("the case id, where that is empty", "its heading", f"--ignore {flag}")
        else:
            record(
                NOT_USED, "it is neither the reports nor a known attribute", "name it in --attributes FILE"
            )


def _named(grid: Grid, chosen: Mapping[str, str], role: str) -> str | None:
    if role in chosen and not grid.find([chosen[role]]):
        raise InputError(f'{grid.source} has no column "{chosen[role]}". {_its_columns(grid)}')
    return grid.find([chosen[role]]) if role in chosen else None


def _text_columns(
    grid: Grid, chosen: Mapping[str, str], attributes: Sequence[AttributeSpec], found: Corpus
) -> list[str]:
    if named := _named(grid, chosen, "text"):
        return [named]
    prose = [name for name in grid.columns if _is_prose(grid, name) and not attribute_of(name, attributes)]
    sections = [column for name in _SECTIONS if (column := grid.find([name]))]
    whole = [column for name in _WHOLE_REPORT if (column := grid.find([name]))]
    if whole and (name_key(whole[0]) == "text" or whole[0] in prose or not (prose or sections)):
        used = whole[:1] if name_key(whole[0]) not in ("notes", "note") or not sections else sections
    elif sections:
        used = sections
    elif len(prose) == 1 or (not prose and any(is_useful(name, attributes) for name in grid.columns)):
        used = prose
    else:
        raise InputError(
            f"{grid.source}: cannot tell which column holds the reports. {_its_columns(grid)}\n"
            f'Name that column "text" in a header row, or give {option("columns", {"text": "NAME"})}.'
        )
    if not all(map(_is_a_name, used)):
        raise InputError(f'{grid.source} has no header. Put the row "case,text" above the reports.')
    if unread := [
        name for name in prose if name not in used and _is_a_name(name) and not is_useful(name, attributes)
    ]:
        found.notes.append(
            f"{grid.source}: read the reports in {quoted(used)}, not the text in {quoted(unread)}."
        )
    return used


def _id_columns(grid: Grid, chosen: Mapping[str, str], text_columns: Sequence[str]) -> list[str]:
    """The column of ids, then those that may stand in where it is empty."""
    if named := _named(grid, chosen, "case") or grid.find(["case"]):
        return [named]
    alike = [
        name
        for name in grid.columns
        if _is_a_name(name) and _LOOKS_LIKE_ID.search(name) and name not in text_columns
    ]
    alike.sort(key=lambda name: grid.text(name).null_count())
    first = grid.find(_IDS) or next(iter(alike), None) or grid.find([UNNAMED])
    if not first or first in text_columns:
        raise InputError(
            f"{grid.source}: cannot tell which column holds the case ids. {_its_columns(grid)}\n"
            f'Name that column "case", or give {option("columns", {"case": "NAME"})}.'
        )
    of_cases = [name for name in alike if not re.search("(?i)patient|subject|site|cent|reader", name)]
    return list(dict.fromkeys([first, *of_cases]))


def _ids(grid: Grid, columns: Sequence[str], texts: pl.Series, found: Corpus) -> list[str | None]:
    ids = grid.text(columns[0])
    if name_key(columns[0]) != "case":
        found.notes.append(
            f'{grid.source}: took the case ids from "{columns[0]}". To use another column, give --column case=NAME.'
        )
    for name in columns[1:]:
        other = grid.text(name)
        # An id that the first column also uses would join two cases.
        filled = (
            ids.is_null() & other.is_not_null() & ~other.is_in(ids.drop_nulls().implode()).fill_null(False)
        )
        if filled.any():
            found.notes.append(
                f'{grid.source}: where "{columns[0]}" is empty, "{name}" gave the id '
                f"({counted(int(filled.sum()), 'row')})."
            )
            ids = other.zip_with(filled, ids)
    if ids.null_count():
        found.notes.append(
            f"{grid.source}: {counted(ids.null_count(), 'row')} with no case id ({_rows(grid, ids.is_null())}). "
            'Each report among them is kept under an id that starts with "no-id-".'
        )
    return [
        case or (f"no-id-{hashlib.sha256(text.encode()).hexdigest()[:8]}" if text else None)
        for case, text in zip(ids, texts, strict=True)
    ]


def _is_prose(grid: Grid, column: str) -> bool:
    spaces = grid.frame[column].drop_nulls().head(1000).cast(pl.String).str.count_matches(r"\S\s").mean()
    return isinstance(spaces, float) and spaces >= _PROSE_WORDS - 1


def _is_a_name(column: str) -> bool:
    """In a file with no header the first report stands there, and must not be shown in a message."""
    return len(column) <= 40 and len(column.split()) <= 4 and not column.endswith(".")


def _its_columns(grid: Grid) -> str:
    return f"Its columns are {quoted(grid.columns, most=12)}." if all(map(_is_a_name, grid.columns)) else ""


def _rows(grid: Grid, flags: pl.Series) -> str:
    rows = grid.rows[flags.to_numpy()]
    return ("row " if len(rows) == 1 else "rows ") + listed(map(str, rows), most=3)
