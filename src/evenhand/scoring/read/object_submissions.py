"""Files of points or boxes to each case's rows. A file may hold one case, or all of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.problems import Problem
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.disk import MIB, read_bytes, read_text, visible_entries, visible_files
from evenhand.files.documents import parse_json
from evenhand.files.grid import Grid
from evenhand.files.tabular import parse_grids, read_grid
from evenhand.inputs.platforms.job_list import job_files, listed_jobs
from evenhand.metrics.per_case import as_array
from evenhand.scoring.read.arguments import Given, is_path
from evenhand.scoring.read.case_names import match_names
from evenhand.scoring.read.object_documents import document_objects
from evenhand.scoring.read.object_rows import (
    ANY_CLASS,
    CLASS,
    CONFIDENCE,
    EXCLUDED,
    LOW,
    OBJECT_SUFFIXES,
    ORDER,
    OTHER_CLASS,
    RADIUS,
    ObjectFile,
)
from evenhand.scoring.read.object_tables import CASE_COLUMNS, EXPECTED, table_objects
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, WHOLE, Files, Submissions, Submitted, case_stem

MAX_OBJECT_BYTES = 256 * MIB
MAX_OBJECTS = 20_000  # in a case
MAX_CLASSES = 2000
_LONGEST_HEADER = 2**12
_ONLY_CASE, _ONLY_TEAM = "case", "prediction"
_ByCase = dict[str, Floats | Problem]


def read_objects(source: Any, *, points: bool = True) -> ObjectFile:
    """A file, a frame, or an array with a row for each point, or with two corners and perhaps a confidence."""
    if is_path(source):
        if Path(source).suffix.lower() == ".json":
            text = read_text(Path(source), limit=MAX_OBJECT_BYTES)
            return document_objects(parse_json(text, str(source)), str(source))
        data = read_bytes(Path(source), limit=MAX_OBJECT_BYTES)
        if _is_header_alone(data):
            return ObjectFile(np.empty((0, 2)))  # nothing was found
        grid, *others = parse_grids(data, str(source), EXPECTED)
        if others:
            raise InputError(f"{source} has several sheets. Keep one.")
        return table_objects(grid)
    if hasattr(source, "columns"):
        return table_objects(read_grid(source, EXPECTED)) if len(source) else ObjectFile(np.empty((0, 2)))
    if hasattr(source, "__len__") and not len(source):
        return ObjectFile(np.empty((0, 2)))
    rows = as_array(source, "list of objects").astype(float)
    if rows.ndim != 2 or rows.shape[1] not in ((2, 3) if points else (4, 5, 6, 7)):
        raise InputError(f"An array has the shape {rows.shape}. Give a row of coordinates for each object.")
    low, high, rest = np.hsplit(rows, [rows.shape[1] // 2, rows.shape[1] // 2 * 2])
    return ObjectFile(rows) if points else ObjectFile(low, high - low, rest[:, 0] if rest.size else None)


def object_submissions(given: Given, *, points: bool) -> Submissions:
    reader = _Reader(given, points)
    references = reader.references()
    teams: dict[str, dict[str, Submitted | Problem]] = {}
    unmatched = {}
    for team, source in sorted(team_sources(given.predictions, references), key=lambda entry: entry[0]):
        if team in teams:
            raise InputError(f'Two files or folders hold the team "{team}". Keep one.')
        teams[team], unmatched[team] = reader.submission(team, source, list(references))
    submissions = Submissions(
        references,
        teams,
        unmatched,
        reader.notes,
        tuple(reader.classes),
        tuple(reader.warnings),
        reader.has_classes,
    )
    return submissions.with_some_entry()


def team_sources(predictions: Any, cases: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """A folder or a mapping of cases is one team."""
    if isinstance(predictions, Mapping):
        of_cases = bool(cases.keys() & map(str, predictions))
        return (
            [(_ONLY_TEAM, predictions)]
            if of_cases
            else [(str(team), own) for team, own in predictions.items()]
        )
    if not is_path(predictions):
        return [(_ONLY_TEAM, predictions)]
    if not (path := Path(predictions)).exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if listed_jobs(path):
        return [(path.resolve().name, path)]
    tops = visible_entries(path) if path.is_dir() else [path]
    named = [(name, top) for top in tops if (name := top.name if top.is_dir() else _stem(top))]
    return (
        [(path.resolve().name, path)] if path.is_dir() and any(name in cases for name, _ in named) else named
    )


def case_sources(source: Any) -> Iterator[tuple[str, Any]]:
    """Each file or array, with the case that it is of unless it names its own. A case may have a folder."""
    if isinstance(source, Mapping):
        yield from ((str(case), own) for case, own in source.items())
    elif is_path(source) and (jobs := listed_jobs(Path(source))):
        yield from ((_case_id(image), path) for image, path in job_files(Path(source), jobs))
    elif is_path(source) and Path(source).is_dir():
        paths = [path for path in visible_files(Path(source)) if _stem(path)]
        by_folder = len({path.name for path in paths}) == 1 < len(paths)
        yield from ((path.relative_to(source).parts[0] if by_folder else _stem(path), path) for path in paths)
    else:
        yield (_stem(Path(source)) if is_path(source) else "") or _ONLY_CASE, source


class _Reader:
    """Holds what the references settle for all teams: the classes, COCO's numbers and the number of axes."""

    def __init__(self, given: Given, points: bool) -> None:
        self._given, self._points = given, points
        self.notes, self.warnings = list[str](), list[str]()
        self._files = [
            (case, read_objects(own, points=points)) for case, own in case_sources(given.references)
        ]
        files = [file for _, file in self._files]
        self._case_ids = {number: name for file in files for number, name in file.case_ids.items()}
        self._class_ids = {number: name for file in files for number, name in file.class_ids.items()}
        named = sorted({name for file in files for name in self._classes_of(file) or ()})
        self.classes = list(dict.fromkeys([*self._class_ids.values(), *named]))
        self.has_classes = bool(self.classes)
        self.classes = self.classes or sorted(set(given.classes))
        if len(self.classes) > MAX_CLASSES or "" in self.classes:
            raise InputError(
                f"Give each of the references' objects a class, and have at most {MAX_CLASSES:,} classes."
            )
        filled = [file.low for file in files if len(file.low)]
        self._axes = max((low.shape[1] for low in filled), default=2)
        self._flat = not any(low[:, 2:].any() for low in filled)

    def references(self) -> dict[str, Files]:
        place = self._given.references if is_path(self._given.references) else "The references"
        cases = self._checked(place, self._by_case(self._files))
        if self._given.cases is not None:
            listed = listed_cases(self._given.cases)
            if lacking := [case for case in cases if case not in listed]:
                raise InputError(
                    f"{option('cases')} lacks {quoted(lacking, most=3)}, which the references have. Add them."
                )
            cases |= {case: self._no_rows for case in listed if case not in cases}
        if not cases:
            raise InputError(
                f"{place} holds no case. Give a table or JSON of all cases, or a folder with a file for each."
            )
        if (excluded := self._given.companions.get("excluded")) is not None:
            files = [(case, read_objects(own, points=self._points)) for case, own in case_sources(excluded)]
            more = self._checked(option("excluded"), self._by_case(files, classless=True))
            matches = match_names(list(cases), more)
            for case, match in matches.items():
                rows = np.vstack([more[name] for name in match.names])
                rows[:, EXCLUDED] = 1
                cases[case] = np.vstack([cases[case], rows])
            if len(matches) < len(more):
                self.notes.append(
                    f"{option('excluded')} names {counted(len(more) - len(matches), 'case')} that no reference has."
                )
        order = {
            case: np.array([index]) for index, case in enumerate(cases if self._case_ids else sorted(cases))
        }
        return {case: {WHOLE: cases[case], ORDER: order[case]} for case in sorted(cases)}

    def submission(
        self, team: str, source: Any, cases: list[str]
    ) -> tuple[dict[str, Submitted | Problem], list[str]]:
        """A file of all cases that lacks one found nothing there. A file that cannot be read is its team's problem."""
        files: list[tuple[str, ObjectFile | Problem]] = []
        for name, own in case_sources(source):
            try:
                files.append((name, read_objects(own, points=self._points)))
            except InputError as error:
                detail = str(error).replace(str(own), "The file") if is_path(own) else str(error)
                files.append((name, Problem("unreadable", " ".join(detail.split()))))
        absent: Floats | Problem = Problem("missing", "No file is named after this case.")
        if len(files) == 1 and not isinstance(source, Mapping):
            name, file = files[0]
            if not isinstance(file, Problem) and file.cases is not None and set(file.all_cases) != {name}:
                absent = self._no_rows
            elif len(cases) == 1:
                files = [(cases[0], file)]
            elif name == team or not match_names(cases, [name]):  # it was meant for all cases
                lacks = Problem("unreadable", 'The file has no "case" column, and is named after no case.')
                absent = file if isinstance(file, Problem) else lacks if len(file.low) else self._no_rows
                files = []
        found = self._by_case(files)
        matches = match_names(cases, found)
        if found and not matches:
            absent = Problem(
                "missing", f"Its cases, such as {quoted(found, most=1)}, are not the references'."
            )
        entries: dict[str, Submitted | Problem] = {}
        for case in cases:
            names, how = (
                (matches[case].names, matches[case].how) if case in matches else ((), "nothing found")
            )
            rows = found[names[0]] if names else absent
            if len(names) > 1:
                rows = Problem("duplicate", f"{quoted(names)} could each be this case.")
            entries[case] = (
                rows if isinstance(rows, Problem) else Submitted((*names, case)[0], {WHOLE: rows}, how)
            )
        unmatched = sorted(found.keys() - {name for match in matches.values() for name in match.names})
        self._remark(team, [file for _, file in files if isinstance(file, ObjectFile)], found, unmatched)
        return entries, unmatched

    def _remark(self, team: str, files: list[ObjectFile], found: _ByCase, unmatched: list[str]) -> None:
        if unmatched and any(file.cases for file in files):
            self.warnings.append(
                f'"{team}" has findings in {counted(len(unmatched), "case")} that the references do not list. '
                f"They were not counted. If those scans have no lesion, list all scans with {option('cases')}."
            )
        if any(file.confidence is None and len(file.low) for file in files):
            self.notes.append(f'"{team}" gives no confidences, so its candidates are all equally sure.')
        rows = (rows for rows in found.values() if not isinstance(rows, Problem))
        if others := sum(int((own[:, CLASS] == OTHER_CLASS).sum()) for own in rows):
            self.notes.append(
                f'Left out {counted(others, "candidate")} of "{team}" whose class no region names.'
            )

    @property
    def _no_rows(self) -> Floats:
        return np.empty((0, LOW + 2 * self._axes))

    def _classes_of(self, file: ObjectFile) -> list[str] | None:
        """Grand Challenge's names are classes only where regions are made of them."""
        names = file.classes if file.classes is not None else file.names if self._given.classes else None
        if names is None:
            return None
        ids = _numbers_meant(self._class_ids, names, file.numbered_classes)
        return [ids.get(name, name) for name in names]

    def _by_case(self, files: list[tuple[str, Any]], *, classless: bool = False) -> _ByCase:
        found: _ByCase = {}
        for name, file in files:
            rows = file if isinstance(file, Problem) else self._rows(file, classless)
            own: _ByCase = {name: rows}
            # In a folder of cases, a file's name counts before a column that holds one value.
            if not isinstance(file, Problem) and len(file.all_cases) > (len(files) > 1):
                place = {case: index for index, case in enumerate(file.all_cases)}
                index = np.array([place[case] for case in file.cases or ()], np.intp)
                order = np.argsort(index, kind="stable")
                parts = np.split(order, np.searchsorted(index[order], np.arange(1, len(place))))
                ids = _numbers_meant(self._case_ids, file.all_cases, file.numbered_cases)
                own = {
                    ids.get(case) or _case_id(case): rows if isinstance(rows, Problem) else rows[part]
                    for case, part in zip(place, parts, strict=True)
                }
                if len(own) < len(place):
                    own = dict.fromkeys(own, Problem("duplicate", "The file names one case in two ways."))
            for case, part in own.items():
                twice = Problem("duplicate", "Several files hold this case.")
                found[case] = (
                    twice if case in found else part if isinstance(part, Problem) else self._sound(part)
                )
        return found

    def _rows(self, file: ObjectFile, classless: bool) -> Floats | Problem:
        if not len(file.low):
            return self._no_rows
        if (file.sides is None) != self._points:
            held, wanted = ("boxes", "points") if self._points else ("points", "boxes")
            return Problem("shape", f"It holds {held}, where the task is of {wanted}.")
        classes: Floats | int = ANY_CLASS
        if (names := self._classes_of(file)) is not None and self.classes:
            index = {name: place for place, name in enumerate(self.classes)}
            classes = np.array([index.get(name, OTHER_CLASS) for name in names], float)
        elif self.has_classes and len(self.classes) > 1 and not classless:
            return Problem(
                "unknown labels", f"It gives no classes; the references have {quoted(self.classes)}."
            )
        rows, axes = file.rows(classes), file.low.shape[1]
        if axes == self._axes:
            return rows
        if not (self._points and self._flat) or file.low[:, 2:].any():
            return Problem("shape", f"It is {axes}D; the references are {self._axes}D.")
        return np.pad(rows[:, : LOW + 2], ((0, 0), (0, 2 * self._axes - 2)))  # points in the plane z = 0

    def _sound(self, rows: Floats) -> Floats | Problem:
        if len(rows) > MAX_OBJECTS:
            return Problem(
                "too large", f"It has {len(rows):,} objects; the limit is {MAX_OBJECTS:,} in a case."
            )
        if not ((np.abs(rows[:, LOW:]) < 1e12).all() and np.isfinite(rows[:, CONFIDENCE]).all()):
            return Problem("invalid values", "A coordinate or a confidence is missing or infinite.")
        if (rows[:, LOW + self._axes :] < 0).any() or (
            (rows[:, RADIUS] < 0) | np.isinf(rows[:, RADIUS])
        ).any():
            return Problem("invalid values", "A box has a negative side, or a point an impossible radius.")
        if not self._given.classes and (rows[:, CLASS] == OTHER_CLASS).any():
            return Problem(
                "unknown labels", f"It has a class other than the references' {quoted(self.classes)}."
            )
        return rows

    @staticmethod
    def _checked(place: object, cases: _ByCase) -> dict[str, Floats]:
        for case, rows in cases.items():
            if isinstance(rows, Problem):
                raise InputError(f'{place}, case "{case}": {rows.detail}\nMend it, and run again.')
        return {case: rows for case, rows in cases.items() if not isinstance(rows, Problem)}


def _numbers_meant(ids: Mapping[str, str], names: Sequence[str], numbered: bool) -> Mapping[str, str]:
    """COCO's ids, unless the file has names. A name can be a number too, and is then another one's id."""
    return ids if numbered or set(names).isdisjoint(ids.values()) else {}


def _is_header_alone(data: bytes) -> bool:
    if len(data) > _LONGEST_HEADER:
        return False
    lines = [line for line in data.decode(errors="ignore").splitlines() if name_key(line)]
    return (
        len(lines) == 1
        and len({*map(name_key, re.split("[,;\t]", lines[0]))} & {*map(name_key, EXPECTED)}) > 1
    )


def listed_cases(table: Any) -> dict[str, None]:
    """A table's column of cases, or a bare list of them."""
    grid: Grid = read_grid(table, CASE_COLUMNS)
    if not (column := grid.find(CASE_COLUMNS)) and len(grid.columns) > 1:
        raise InputError(f'{grid.source} has no column of cases. Name it "case".')
    names = [*([] if column else grid.columns), *grid.required(column or grid.columns[0], "case")]
    return dict.fromkeys(map(_case_id, names))


def _case_id(name: str) -> str:
    """A table may name a case by its image's file."""
    return case_stem(name, (*IMAGE_SUFFIXES, ".jpg", ".mhd")) or name


def _stem(path: Path) -> str:
    return case_stem(path.name, OBJECT_SUFFIXES) or ""
