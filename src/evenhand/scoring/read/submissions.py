"""Folders of references and of teams' predictions, to the files of each case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from evenhand.core.arrays import Array
from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, listed, name_key, quoted
from evenhand.files.disk import visible_files
from evenhand.files.images.dicom import dicom_role
from evenhand.scoring.read.case_names import match_names

IMAGE_SUFFIXES = (".nii.gz", ".nii", ".png", ".tif", ".tiff", ".mha", ".seg.nrrd", ".nrrd", ".dcm")
LANDMARK_SUFFIXES = (".csv", ".tsv", ".xlsx")
WHOLE = ""  # in place of a structure's name, for the one file that holds the whole case
SCAN = "scan"  # the role of the DICOM images that lie beside a reference's segments
REFERENCES, PREDICTIONS = "references", "predictions"  # in the reading, since a file's name may be a case's
WITH_CLASSES = "instances and classes"  # likewise, for an array whose last axis holds these two
_GENERIC = re.compile(r"(combined)?(seg|segmentation|label|mask|gt|truth|reference|pred|prediction|output)s?")

Source: TypeAlias = Path | Array
Files: TypeAlias = Mapping[str, Source]  # by structure
CaseFiles: TypeAlias = Path | Mapping[str, Files]  # a folder, or the files of each case


@dataclass(frozen=True)
class Submitted:
    name: str  # as the team wrote it
    files: Files
    how: str = ""  # how the name was matched to the case


@dataclass(frozen=True)
class Submissions:
    references: dict[str, Files]  # by case, sorted
    teams: dict[str, dict[str, Submitted | Problem]]  # by team, sorted, then by case
    unmatched: dict[str, list[str]]
    notes: list[str]
    classes: tuple[str, ...] = ()  # of points or boxes, whose rows give an index
    warnings: tuple[str, ...] = ()
    classified: bool = False  # the references give each object a class

    @property
    def entries(self) -> list[Submitted]:
        return [
            entry for cases in self.teams.values() for entry in cases.values() if isinstance(entry, Submitted)
        ]

    def with_some_entry(self) -> "Submissions":
        if self.entries:
            return self
        faults = [
            fault for team in self.teams.values() for fault in team.values() if isinstance(fault, Problem)
        ]
        raise InputError(
            f"No prediction can be scored. {''.join(fault.detail for fault in faults[:1])}\n"
            "Give each team a file or a folder, and name the cases as the references do: "
            f"{quoted(self.references, most=3)}."
        )

    @property
    def sources(self) -> list[Source]:
        sides = [*self.references.values(), *(entry.files for entry in self.entries)]
        return [source for files in sides for source in files.values()]

    @property
    def in_memory(self) -> bool:
        return not any(
            isinstance(source, Path) for files in self.references.values() for source in files.values()
        )


def find_submissions(
    references: CaseFiles,
    predictions: Path | Mapping[str, CaseFiles],
    suffixes: tuple[str, ...],
    read_as: Mapping[str, str],
    aliases: Mapping[str, str] | None = None,
) -> Submissions:
    """`aliases` gives the case for each other name that a team's file may have."""
    notes: list[str] = []
    found, skipped = _entries(references, suffixes)
    if not found:
        raise InputError(
            f"{references or 'The mapping'} holds no reference. Put one file for each case in it "
            f"({', '.join(suffixes)}), "
            "or one folder for each case with a file for each structure."
        )
    cases: dict[str, Files] = {}
    for case, files in found.items():
        if isinstance(files, Problem):
            raise InputError(f'{references}, case "{case}": {files.detail} Keep one.')
        cases[case] = files
    if skipped:
        notes.append(
            f"{references}: did not read {counted(len(skipped), 'other file')} ({quoted(skipped, most=3)})."
        )
        record_reading(
            REFERENCES, counted(len(skipped), "other file"), NOT_USED, "they are not references of this task"
        )
    folders = (
        _team_folders(_folder(predictions), cases, suffixes, notes, read_as.get("teams"))
        if isinstance(predictions, Path)
        else predictions
    )
    teams, unmatched = {}, {}
    for team in sorted(folders):
        teams[team], unmatched[team] = case_entries(
            folders[team], list(cases), suffixes, aliases, exact=read_as.get("names") == "exact"
        )
    submissions = Submissions(cases, teams, unmatched, notes)
    if not submissions.entries:
        seen = [name for names in unmatched.values() for name in names]
        given = [predictions] if isinstance(predictions, Path) else predictions.values()
        where = listed((str(place) for place in given if isinstance(place, Path)), most=3) or "the mapping"
        raise InputError(
            f"No prediction in {where} belongs to a reference: the references are {quoted(cases, most=3)}, "
            f"and the predictions {quoted(seen, most=3) or 'are absent'}.\n"
            "Give each team a folder, and name each file after its case."
        )
    return submissions


def _folder(path: Path) -> Path:
    if not path.is_dir():
        raise InputError(
            f"{path} is a file. Name its folder."
            if path.exists()
            else f"{path} does not exist. Check the path."
        )
    return path


def _team_folders(
    folder: Path, cases: Mapping[str, Files], suffixes: tuple[str, ...], notes: list[str], chosen: str | None
) -> dict[str, Path]:
    """A folder that holds cases itself is one team."""
    inside = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "__MACOSX"))]
    teams = {_text(path.name): path for path in inside if path.is_dir()}
    loose = [path.name for path in inside if not path.is_dir()]
    stems = [stem for name in loose if (stem := case_stem(name, suffixes))]
    by_case = (
        teams
        and all(name in cases for name in teams)
        and not any(
            case_stem(path.name, suffixes) in cases for team in teams.values() for path in visible_files(team)
        )
    )
    is_one = chosen == "one" if chosen else by_case or (stems and not teams)
    why = "you said so" if chosen else "it holds cases itself" if is_one else "it holds a folder for each"
    found = "one team" if is_one else counted(len(teams), "team")
    record_reading(PREDICTIONS, "teams", found, why, "--read-as teams=one|folders", decisive=bool(is_one))
    if is_one:
        notes.append("The predictions folder holds cases, not teams, so it was read as one team.")
        return {_text(folder.resolve().name): folder}
    if loose:
        record_reading(PREDICTIONS, counted(len(loose), "file"), NOT_USED, "they lie in no team's folder")
        notes.append(
            f"{folder}: did not read {quoted(loose, most=3)}, which lie in no team's folder. Unpack any zip file first."
        )
    return teams


def case_entries(
    folder: CaseFiles,
    cases: list[str],
    suffixes: tuple[str, ...],
    aliases: Mapping[str, str] | None = None,
    *,
    exact: bool = False,
) -> tuple[dict[str, Submitted | Problem], list[str]]:
    found, skipped = _entries(folder, suffixes)
    matches = match_names(cases, found.keys() & set(cases) if exact else found)
    if aliases:
        free = found.keys() - {name for match in matches.values() for name in match.names}
        matches = {
            aliases[alias]: match for alias, match in match_names(list(aliases), free).items()
        } | matches
    # An unpacked zip often adds a folder around the files.
    if (
        len(found) == 1
        and isinstance(folder, Path)
        and (inner := folder / next(iter(found))).is_dir()
        and inner.name not in cases
    ):
        entries, unmatched = case_entries(inner, cases, suffixes, aliases, exact=exact)
        if sum(isinstance(entry, Submitted) for entry in entries.values()) > len(matches):
            return entries, unmatched
    entries = {}
    for case in cases:
        if not (match := matches.get(case)):
            entries[case] = Problem("missing", "No file is named after this case.")
        elif len(match.names) > 1:
            entries[case] = Problem("duplicate", f"{quoted(match.names)} could each be this case.")
        else:
            files = found[match.names[0]]
            if not isinstance(files, Problem):
                files = {name: file for name, file in files.items() if not name.startswith(f"{SCAN}/")}
            entries[case] = (
                files if isinstance(files, Problem) else Submitted(match.names[0], files, match.how)
            )
    used = {name for match in matches.values() for name in match.names}
    return entries, sorted([*skipped, *(name for name in found if name not in used)])


def _entries(folder: CaseFiles, suffixes: tuple[str, ...]) -> tuple[dict[str, Files | Problem], list[str]]:
    """The cases in a folder, each a file or a folder of structures, and the files that are neither."""
    if not isinstance(folder, Path):
        return {case: folder[case] for case in sorted(folder)}, []
    found: dict[str, list[tuple[str, Path]]] = defaultdict(list)
    skipped = []
    for path in visible_files(_folder(folder)):
        top, *below = path.relative_to(folder).parts
        if not (stem := case_stem(path.name, suffixes)):
            skipped.append(_text(path.name))
        else:
            found[_text(top) if below else stem].append((stem if below else WHOLE, path))
    cases: dict[str, Files | Problem] = {}
    for name in sorted(found):
        used, scan = _used(found[name])
        if used:
            files = _files(name, used)
            beside = {f"{SCAN}/{index}": path for index, path in enumerate(scan)}
            cases[name] = files if isinstance(files, Problem) else {**files, **beside}
        kept = {path for _, path in used}.union(scan if used else ())
        skipped += [_text(path.name) for _, path in found[name] if path not in kept]
    return cases, skipped


def _used(found: list[tuple[str, Path]]) -> tuple[list[tuple[str, Path]], list[Path]]:
    """A case's files, and the DICOM images of its scan. Slicer's scan gives way to its segmentation."""
    if others := [entry for entry in found if entry[1].suffix.lower() != ".dcm"]:
        segmented = {name for name, path in others if path.name.lower().endswith(".seg.nrrd")}
        is_scan = [name in segmented and not path.name.lower().endswith(".seg.nrrd") for name, path in others]
        return [entry for entry, left_out in zip(others, is_scan, strict=True) if not left_out], []
    scan = {path for _, path in found if dicom_role(path) == "scan"}
    return [entry for entry in found if entry[1] not in scan], sorted(scan)


def _files(case: str, found: Collection[tuple[str, Path]]) -> Files | Problem:
    files = dict(found)
    if len(files) < len(found) or (WHOLE in files and len(files) > 1):
        return Problem(
            "duplicate",
            f"Several files stand for the same thing, among {quoted(_text(p.name) for _, p in found)}.",
        )
    (structure, path), *others = files.items()
    of_segments = path.name.lower().endswith(".dcm")
    if not others and (_GENERIC.fullmatch(name_key(structure)) or case in structure or of_segments):
        return {WHOLE: path}
    return files


def case_stem(name: str, suffixes: tuple[str, ...]) -> str | None:
    return next((_text(name[: -len(suffix)]) for suffix in suffixes if name.lower().endswith(suffix)), None)


def _text(name: str) -> str:
    """A file's name may hold bytes that are not text, and macOS stores accents apart."""
    return unicodedata.normalize(
        "NFC", name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    )
