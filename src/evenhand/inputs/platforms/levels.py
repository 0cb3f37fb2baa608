"""JSON or YAML files of scores, nested in levels that the user names."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.reading import record_reading
from evenhand.core.words import listed
from evenhand.files.archives import Member
from evenhand.files.sources import Table
from evenhand.inputs.choices import YOU_SAID
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES, parsed
from evenhand.inputs.platforms.nested import leaves
from evenhand.inputs.platforms.tool_scores import score_number

_Row = tuple[str, ...]


def with_levels(tables: Sequence[Table], levels: Sequence[str]) -> list[Table]:
    """The documents as one table. The first level is a file's name, and the keys below the last name a score."""
    files = [
        table
        for table in tables
        if isinstance(table, Member) and table.place.suffix.lower() in DOCUMENT_SUFFIXES
    ]
    if not (files and levels):
        return list(tables)
    if "case" not in levels or len(set(levels)) < len(levels):
        raise InputError(
            f"Name each level once, the case among them: {option('levels', ['site', 'case', 'team'])}."
        )
    rows: dict[_Row, dict[str, float]] = {}
    for file in files:
        record_reading(file.source, "name and keys", listed([*levels, "metric"]), YOU_SAID)
        for keys, value in leaves(parsed(file), file.source, (file.place.stem,)):
            row, score = keys[: len(levels)], "_".join(keys[len(levels) :])
            if not score or score in rows.setdefault(row, {}):
                fault = "occurs twice" if score else "has no name of a metric below it"
                raise InputError(f"{file.source}: {' > '.join(keys[1:])} {fault}. Check {option('levels')}.")
            rows[row][score] = score_number(value, file.source, row[levels.index("case")], score)
    table: list[dict[str, Any]] = [
        dict(zip(levels, row, strict=True)) | scores for row, scores in rows.items()
    ]
    owners = Counter(case for _, case in {(row[levels[0]], row["case"]) for row in table})
    if levels[0] not in ("case", "team", "task", "region") and max(owners.values(), default=0) > 1:
        record_reading(files[0].source, "cases", f"{levels[0]}/case", f"each {levels[0]} numbers its own")
        table = [row | {"case": f"{row[levels[0]]}/{row['case']}"} for row in table]
    frame = pl.DataFrame(table, infer_schema_length=None).fill_nan(None)
    return [frame, *(table for table in tables if not any(table is file for file in files))]
