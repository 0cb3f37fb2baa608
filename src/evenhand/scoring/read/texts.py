"""Each case's text, from a folder of text files, a table, JSON or a mapping. No message quotes any of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import name_key
from evenhand.files.columns import SYNONYMS
from evenhand.files.disk import read_text, visible_entries, visible_files
from evenhand.files.documents import read_document
from evenhand.files.grid import Grid
from evenhand.files.tabular import TABLE_SUFFIXES, frame_grid, read_grid, table_stem
from evenhand.scoring.read.arguments import is_path
from evenhand.scoring.read.case_names import match_names
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, WHOLE, Files, Submissions, Submitted, case_stem

MAX_CHARACTERS = 20_000  # ROUGE-L compares every word with every other
_TEXT_COLUMNS = (
    "text",
    "report",
    "generated_report",
    "report_text",
    "caption",
    "prediction",
    "truth",
    "reference",
)
_ONLY_TEAM = "prediction"
Texts: TypeAlias = dict[str, list[str]]  # by case; more than one is a fault


def text_submissions(
    references: Any, predictions: Any, replacements: Mapping[str, str], unwanted: Sequence[str]
) -> Submissions:
    of_references = list(replacements.items())
    of_predictions = [*((old, "") for old in unwanted), *of_references]
    if not all(old and isinstance(old, str) and isinstance(new, str) for old, new in of_predictions):
        raise InputError(f"Give {option('replacements')} and {option('unwanted')} text to find, in quotes.")
    place = references if is_path(references) else "The references"
    (_, texts), *others = _by_team(references, "")
    if others or not texts:
        raise InputError(f"{place} must hold one text for each case, and no column of teams.")
    cases: dict[str, Files] = {}
    for case in sorted(texts):
        if isinstance(files := _files(texts[case], of_references), Problem):
            raise InputError(f'{place}, case "{case}": {files.detail} Mend or remove this reference.')
        cases[case] = files
    teams: dict[str, dict[str, Submitted | Problem]] = {}
    unmatched = {}
    for team, given in sorted(_predictions(predictions), key=lambda entry: entry[0]):
        if team in teams:
            raise InputError(f'Two files hold the team "{team}". Keep one.')
        matches = {} if isinstance(given, Problem) else match_names(list(cases), given)
        absent = (
            given if isinstance(given, Problem) else Problem("missing", "No text is named after this case.")
        )
        teams[team] = dict.fromkeys(cases, absent)
        for case, match in matches.items():
            assert not isinstance(given, Problem)
            files = _files([text for name in match.names for text in given[name]], of_predictions)
            teams[team][case] = (
                files if isinstance(files, Problem) else Submitted(match.names[0], files, match.how)
            )
        used = {name for match in matches.values() for name in match.names}
        unmatched[team] = [] if isinstance(given, Problem) else sorted(given.keys() - used)
    submissions = Submissions(cases, teams, unmatched, [])
    return submissions.with_some_entry()


def _predictions(predictions: Any) -> Iterator[tuple[str, Texts | Problem]]:
    """A file that cannot be read is its team's problem alone."""
    sources: Mapping[str, Any] = {_ONLY_TEAM: predictions}
    if isinstance(predictions, Mapping) and not all(isinstance(value, str) for value in predictions.values()):
        sources = {str(team): source for team, source in predictions.items()}
    elif is_path(predictions) and Path(predictions).is_dir():
        tops = visible_entries(Path(predictions))
        suffixes = (".json", *TABLE_SUFFIXES)
        if teams := [top for top in tops if top.is_dir() or top.name.lower().endswith(suffixes)]:
            if len(tops) > len(teams):
                record_reading(predictions, "loose files", NOT_USED, "they lie in no team's folder")
            yield from (
                entry
                for top in teams
                for entry in _guarded(top, top.name if top.is_dir() else table_stem(top.name))
            )
            return
    for team, source in sources.items():
        yield from _guarded(source, team) if len(sources) > 1 else _by_team(source, team)


def _guarded(source: Any, team: str) -> list[tuple[str, Texts | Problem]]:
    try:
        return [*_by_team(source, team)]
    except InputError:
        return [
            (team, Problem("unreadable", 'It is not a table or JSON with "case" and "text" for each case.'))
        ]


def _by_team(source: Any, team: str) -> list[tuple[str, Texts]]:
    if is_path(source) and Path(source).is_dir():
        record_reading(source, "text files", "one text each, of the case in its name", "their suffix")
        paths = [path for path in visible_files(Path(source)) if path.suffix.lower() == ".txt"]
        rows = [(team, path.stem, read_text(path, limit=100 * MAX_CHARACTERS)) for path in paths]
    else:
        rows = _rows(_grid(source), team)
    texts: dict[str, Texts] = defaultdict(lambda: defaultdict(list))
    for name, case, text in rows:
        texts[name][case_stem(case, IMAGE_SUFFIXES) or case].append(text)
    return list(texts.items()) or [(team, {})]


def _grid(source: Any) -> Grid:
    if not (isinstance(source, Mapping) or (is_path(source) and Path(source).suffix.lower() == ".json")):
        return read_grid(source, {*SYNONYMS["case"], *_TEXT_COLUMNS})
    place = str(source) if is_path(source) else "the mapping"
    if not (records := next(_records(read_document(Path(source)) if is_path(source) else source), None)):
        raise InputError(f'{place} holds no texts. Give a list of objects with "case" and "text".')
    names = dict.fromkeys(name for record in records for name in record)
    cells = {
        str(name): [None if (cell := record.get(name)) is None else str(cell) for record in records]
        for name in names
    }
    return frame_grid(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)), place)


def _records(node: Any) -> Iterator[list[Mapping[str, Any]]]:
    """The lists of flat objects in a document, and its mappings from case to text."""
    children = list(node.values()) if isinstance(node, Mapping) else node if isinstance(node, list) else []
    if isinstance(node, Mapping) and children and all(isinstance(text, str | None) for text in children):
        yield [{"case": case, "text": text} for case, text in node.items()]
    elif (
        children
        and all(isinstance(child, Mapping) and not _is_nested(child) for child in children)
        and isinstance(node, list)
    ):
        yield children
    else:
        yield from (
            found for child in children if isinstance(child, list | Mapping) for found in _records(child)
        )


def _is_nested(record: Mapping[str, Any]) -> bool:
    return any(isinstance(value, list | Mapping) for value in record.values())


def _rows(grid: Grid, team: str) -> list[tuple[str, str, str]]:
    roles = {
        "text": grid.find(_TEXT_COLUMNS),
        "case": grid.find(SYNONYMS["case"]),
        "team": grid.find(SYNONYMS["team"]),
    }
    rest = [name for name in grid.columns if name not in roles.values()]
    if len(rest) == 1 and (roles["text"] is None) != (roles["case"] is None):
        roles["case" if roles["text"] else "text"] = rest.pop()
    text, case = roles["text"], roles["case"]
    if not (text and case) or any(name_key(name) in map(name_key, _TEXT_COLUMNS) for name in rest):
        raise InputError(
            f'{grid.source}: cannot tell its columns apart. Keep one named "case" and one named "text".'
        )
    for name in grid.columns:
        role = next((role for role, column in roles.items() if column == name), NOT_USED)
        record_reading(
            grid.source, f'column "{name}"', role, "its heading", 'name it "case", "text" or "team"'
        )
    teams = grid.required(roles["team"], "team") if roles["team"] else [team] * grid.frame.height
    return list(
        zip(
            teams, grid.required(case, "case id"), grid.frame[text].cast(pl.String).fill_null(""), strict=True
        )
    )


def _files(texts: list[str], replacements: Sequence[tuple[str, str]]) -> Files | Problem:
    if len(texts) > 1:
        return Problem("duplicate", f"It has {len(texts)} texts.")
    text = texts[0] if replacements else texts[0].strip()  # stated rules are then the only ones
    for old, new in replacements:
        text = text.replace(old, new) if len(text) <= MAX_CHARACTERS else text
    if not text.strip():
        return Problem("missing", "Its text is empty.")
    if len(text) > MAX_CHARACTERS:
        return Problem("too large", f"Its text is longer than the limit of {MAX_CHARACTERS:,} characters.")
    return {WHOLE: np.array([text])}
