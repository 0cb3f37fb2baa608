"""One team's submission against a protocol's layout, without the references. Every problem is listed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.part import Part
from evenhand.core.problems import Problem
from evenhand.core.words import counted, listed, quoted
from evenhand.files.disk import visible_files
from evenhand.files.images import open_image
from evenhand.files.sources import each_source
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike, read_grid
from evenhand.inputs.cases import read_cases
from evenhand.protocols.protocol import Layout, Protocol
from evenhand.scoring.read.case_names import match_names
from evenhand.scoring.read.object_rows import RADIUS
from evenhand.scoring.read.object_submissions import listed_cases, read_objects
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, case_stem
from evenhand.scoring.tasks import TASKS

Found: TypeAlias = tuple[str, str, str]  # the file, the kind of problem, and its detail


def check_submission(protocol: Protocol, path: Path, cases: TableLike | Sequence[TableLike] | None) -> Part:
    layout = protocol.rules.layout
    task = (protocol.rules.score or {}).get("task")
    if not (layout.files or layout.columns):
        raise InputError(f'The protocol {protocol.name} has no "layout" to check a submission against.')
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    files = (
        {file.relative_to(path).as_posix(): file for file in visible_files(path)}
        if path.is_dir()
        else {path.name: path}
    )
    problems: list[Found] = []
    if _takes_objects(task):
        return _part(_object_ids(layout, files, cases, problems), problems, [])
    ids = (_table_ids if layout.columns else _file_ids)(layout, files, problems)
    problems += [
        ("", "duplicate", f'Case "{case}" is there {n} times.') for case, n in Counter(ids).items() if n > 1
    ]
    notes = ["Without the references, each image's size and position are not checked."] * bool(layout.files)
    if cases is not None:
        problems += _against(read_cases(cases).text["case"].to_list(), sorted(set(ids)))
    elif layout.count and len(set(ids)) != layout.count:
        problems.append(
            ("", "count", f"It has {counted(len(set(ids)), 'case')}, and needs {layout.count:,}.")
        )
    elif not ids:
        problems.append(("", "count", "It has no cases."))
    else:
        notes.append("No table of cases was given, so missing cases are not named.")
    return _part(ids, problems, notes)


def _takes_objects(task: str | None) -> bool:
    return task in TASKS and "cases" in TASKS[task].options


def _part(ids: list[str], problems: list[Found], notes: list[str]) -> Part:
    table = pl.DataFrame(problems, dict.fromkeys(("file", "problem", "detail"), pl.String), orient="row")
    return Part("submission", facts={"cases": len(set(ids))}, tables={"problems": table}, notes=tuple(notes))


def _against(expected: list[str], given: list[str]) -> Iterator[Found]:
    matches = match_names(expected, given)
    yield from (("", "missing", f'Case "{case}" is not there.') for case in expected if case not in matches)
    used = {name for match in matches.values() for name in match.names}
    yield from (
        ("", "unknown case", f'"{name}" is no case of the table.') for name in given if name not in used
    )


def _file_ids(layout: Layout, files: dict[str, Path], problems: list[Found]) -> list[str]:
    ids = []
    for name, file in files.items():
        if not fnmatchcase(name, layout.files) or name.count("/") != layout.files.count("/"):
            problems.append((name, "name", f"A case's file is named {layout.files}."))
        if case := case_stem(file.name, IMAGE_SUFFIXES):
            ids.append(case)
            try:
                _check_image(layout, file)
            except Problem as problem:
                problems.append((name, problem.kind, problem.detail))
    return ids


def _object_ids(layout: Layout, files: dict[str, Path], cases: Any, problems: list[Found]) -> list[str]:
    """A case may have many rows, and in a file of all cases none."""
    ids, by_case = [], True
    for name, file in files.items():
        if not fnmatchcase(name, layout.files or "*"):
            problems.append((name, "name", f"A file of points or boxes is named {layout.files}."))
            continue
        try:
            objects = read_objects(file)
        except InputError as error:
            problems.append((name, "unreadable", str(error)))
            continue
        if not np.isfinite(np.delete(objects.rows(0), RADIUS, axis=1)).all():
            problems.append((name, "invalid values", "A coordinate or a confidence is missing or infinite."))
        by_case &= objects.cases is None
        ids += [case_stem(case, IMAGE_SUFFIXES) or case for case in objects.all_cases or [file.stem]]
    if not files:
        problems.append(("", "count", "It has no files."))
    if cases is not None:
        expected = listed_cases(each_source(cases)[0])
        problems += [found for found in _against(list(expected), ids) if by_case or found[1] != "missing"]
    return ids


def _check_image(layout: Layout, file: Path) -> None:
    with open_image(file) as image:
        values = image.labels().values if layout.labels else image.array()
    if layout.labels and (others := sorted(set(np.unique(values).tolist()) - {0, *layout.labels})):
        allowed = listed(map(str, layout.labels), most=20)
        raise Problem("invalid values", f"It holds {listed(map(str, others))}, and the labels are {allowed}.")
    if (
        layout.range
        and values.size
        and not layout.range[0] <= values.min() <= values.max() <= layout.range[1]
    ):
        raise Problem("invalid values", "It holds values outside {:g} to {:g}.".format(*layout.range))


def _table_ids(layout: Layout, files: dict[str, Path], problems: list[Found]) -> list[str]:
    ids: list[str] = []
    for name, file in files.items():
        if not name.lower().endswith(TABLE_SUFFIXES) or not fnmatchcase(name, layout.files or "*"):
            problems.append(
                (name, "name", f"A submission is a table{layout.files and f' named {layout.files}'}.")
            )
            continue
        try:
            frame = read_grid(file, set(layout.columns)).frame
        except InputError as error:
            problems.append((name, "unreadable", str(error)))
            continue
        if absent := [column for column in layout.columns if column not in frame.columns]:
            problems.append((name, "columns", f"It lacks {quoted(absent, most=20)}."))
        for column in (column for column in layout.columns if column in frame.columns):
            cells = frame[column].cast(pl.String)
            faults = {"is blank": cells.is_null()}
            if column == layout.columns[0]:
                ids += cells.drop_nulls().to_list()
            elif layout.range:
                inside = cells.cast(pl.Float64, strict=False).is_between(*layout.range).fill_null(False)
                faults["is no number from {:g} to {:g}".format(*layout.range)] = cells.is_not_null() & ~inside
            for fault, where in faults.items():
                if rows := [str(row + 1) for row in where.arg_true()]:
                    detail = f'"{column}" {fault} in {counted(len(rows), "row")} of data: {listed(rows)}.'
                    problems.append((name, "invalid values", detail))
    return ids
