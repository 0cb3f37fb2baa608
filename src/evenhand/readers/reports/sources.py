"""Tells what each named file or folder holds, and reads it."""

import contextvars
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.errors import InputError
from evenhand.extraction.attributes import Attribute
from evenhand.progress import track
from evenhand.readers.documents import parse_json
from evenhand.readers.files import gunzip, read_bytes, record_input, to_utf8, visible_files
from evenhand.readers.reports.fhir import add_fhir
from evenhand.readers.reports.headers import IDENTIFYING, dicom_fields, is_dicom, nifti_fields, sidecar_fields
from evenhand.readers.reports.records import MAX_REPORT_CHARACTERS, Collection, Record
from evenhand.readers.reports.table import EXPECTED, TEXT_COLUMNS, add_table
from evenhand.readers.tabular import TABLE_SUFFIXES, TableLike, frame_grid, read_grid
from evenhand.words import counted, listed, name_key

_TEXT = (".txt", ".text", ".md", ".rpt")
_JSON = (".json", ".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
_NIFTI = (".nii", ".nii.gz")
_BIDS_NAME = re.compile(r"(sub-[a-zA-Z0-9]+)(_ses-[a-zA-Z0-9]+)?(?=_)")


def read_sources(
    sources: Sequence[TableLike], chosen: Mapping[str, str], attributes: Sequence[Attribute]
) -> Collection:
    reader = _Reader(chosen, attributes)
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            reader.table(source)
        elif Path(source).is_dir():
            reader.folder(Path(source))
        else:
            reader.single(Path(source))
    if reader.resources:
        add_fhir(reader.found, reader.resources, chosen)
    if not reader.found.records:
        raise InputError(
            f"Found no report and no header in {listed(map(str, sources)) or 'the input'}.\nGive a table "
            f"with the columns "
            '"case" and "text", or a folder of .txt, JSON, DICOM or NIfTI files.'
        )
    return _with_shared_ids(reader.found)


class _Reader:
    def __init__(self, chosen: Mapping[str, str], attributes: Sequence[Attribute]) -> None:
        self.chosen, self.attributes = chosen, attributes
        self.found = Collection()
        self.resources: list[tuple[str, Mapping[str, Any]]] = []

    def table(self, table: TableLike) -> None:
        add_table(
            self.found, read_grid(table, (*EXPECTED, *self.chosen.values())), self.chosen, self.attributes
        )

    def single(self, path: Path) -> None:
        name = path.name.lower()
        if name.endswith((".pdf", ".doc", ".docx", ".rtf")):
            raise InputError(f"{path} is not plain text. Save it as a .txt file.")
        is_table = (
            name.endswith(TABLE_SUFFIXES)
            or not path.is_file()
            or (name.endswith(_TEXT) and _has_header(path))
        )
        if is_table or not (name.endswith(_TEXT + _JSON + _NIFTI) or is_dicom(path)):
            self.table(path)
        else:
            self._files(path.parent, [path])

    def folder(self, folder: Path) -> None:
        files = visible_files(folder)
        first, resources = len(self.found.records), len(self.resources)
        # A folder may hold a million files, named after patients: one hash stands for what was read in it.
        self._files(folder, files)
        content = json.dumps([self.found.records[first:], [one for _, one in self.resources[resources:]]])
        record_input(f"<folder {folder.as_posix()}>", hashlib.sha256(content.encode()).hexdigest())

    def _files(self, folder: Path, files: Sequence[Path]) -> None:
        stems = Counter(_stem(path) for path in files if path.name.lower().endswith(_TEXT + _NIFTI))
        is_bids = (folder / "dataset_description.json").is_file()
        skipped: list[Path] = []
        dicoms: dict[tuple[Any, ...], tuple[Path, dict[str, str]]] = {}
        with track("Reading files", len(files)) as advance:
            for path in files:
                name = path.name.lower()
                fields: dict[str, str] | None = {}
                if is_bids and not (
                    name == "participants.tsv"
                    or (name.startswith("sub-") and name.endswith((".json", *_NIFTI)))
                ):
                    fields = None
                elif name.endswith(TABLE_SUFFIXES):
                    self.table(path)
                elif name.endswith(_TEXT):
                    text = (
                        to_utf8(
                            _unrecorded(path, 4 * MAX_REPORT_CHARACTERS, alone=len(files) == 1), str(path)
                        )
                        .decode()
                        .strip()
                    )
                    self.found.add(_named(path, folder, stems)._replace(text=text, aliases=()), str(path))
                elif name.endswith(_JSON):
                    fields = self._json(path, _named(path, folder, stems), alone=len(files) == 1)
                elif name.endswith(_NIFTI):
                    if (fields := nifti_fields(path)) is not None:
                        self.found.add(
                            _named(path, folder, stems)._replace(fields=fields, method="nifti"), str(path)
                        )
                elif fields := (
                    dicom_fields(path) if path.is_file() and name != "dicomdir" and is_dicom(path) else None
                ):
                    dicoms.setdefault((path.parent, *fields.items()), (path, fields))
                if fields is None:
                    skipped.append(path)
                advance(1)
        self.found.records += _dicom_records(folder, list(dicoms.values()))
        if skipped:
            kinds = listed(
                sorted(
                    {
                        path.suffix.lower()
                        if len(path.suffix) < 7 and path.suffix[1:].isalpha()
                        else "no suffix"
                        for path in skipped
                    }
                )
            )
            self.found.notes.append(
                f"{folder}: skipped {counted(len(skipped), 'file')} ({kinds}), damaged or neither a "
                f"report nor a header."
            )

    def _json(self, path: Path, named: Record, *, alone: bool) -> dict[str, str] | None:
        """None if the file holds nothing that can be used."""
        data = _unrecorded(path, 2**30, alone=alone)
        text = to_utf8(gunzip(data, str(path)) if data.startswith(b"\x1f\x8b") else data, str(path)).decode()
        entries = _json_entries(text, str(path))
        if len(entries) == 1 and "resourceType" not in (only := entries[0][1]):
            if not any(
                name_key(key) in map(name_key, (*TEXT_COLUMNS, *self.chosen.values())) for key in only
            ):
                fields = sidecar_fields(only)
                if contrast := re.search(r"_ce-([a-zA-Z]+)", path.name):
                    fields["BIDS entity"] = contrast[1]
                if fields:
                    self.found.add(named._replace(fields=fields, method="sidecar"), str(path))
                return fields or None
            if (
                not any(re.search("id$|case|accession", name_key(key)) for key in only)
                and "case" not in self.chosen
            ):
                entries = [(entries[0][0], {"case": named.case, **only})]
        self.resources += [(place, entry) for place, entry in entries if "resourceType" in entry]
        if rows := [entry for _, entry in entries if "resourceType" not in entry]:
            names = dict.fromkeys(key for row in rows for key in row)
            frame = pl.DataFrame(
                [pl.Series(key, [_cell(row.get(key)) for row in rows], pl.String) for key in names]
            )
            add_table(self.found, frame_grid(frame, str(path)), self.chosen, self.attributes)
        return {} if entries else None


def _unrecorded(path: Path, limit: int, *, alone: bool) -> bytes:
    return (
        read_bytes(path, limit=limit) if alone else contextvars.Context().run(read_bytes, path, limit=limit)
    )


def _has_header(path: Path) -> bool:
    with path.open("rb") as file:
        line = file.read(2000).replace(b"\0", b"").decode(errors="ignore").strip().partition("\n")[0]
    return len({name_key(cell) for cell in re.split(r"[\t,;|]", line)} & set(map(name_key, EXPECTED))) > 1


def _json_entries(text: str, source: str) -> list[tuple[str, dict[str, Any]]]:
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not line.startswith("```")
    ]
    first = lines[0][1].strip() if lines else ""
    if len(lines) > 1 and first.startswith("{") and first.endswith("}"):
        entries = [(f"{source}, line {number}", _json_line(line, source, number)) for number, line in lines]
    else:
        document = parse_json(text, source) if lines else []
        items = document if isinstance(document, list) else [document]
        entries = [
            (f"{source}, entry {number}" if len(items) > 1 else source, item)
            for number, item in enumerate(items, 1)
        ]
    for place, entry in entries:
        if not isinstance(entry, dict):
            raise InputError(f'{place} is not an object such as {{"case": "001", "text": "..."}}.')
    return entries


def _json_line(line: str, source: str, number: int) -> Any:
    try:
        return parse_json(line, source)
    except InputError as error:
        message = str(error).removeprefix(source).removeprefix(", line 1")
        raise InputError(f"{source}, line {number}{message}") from None


def _cell(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if isinstance(value, dict):  # a report's sections
        value = "\n".join(f"{key}: {text}" for key, text in value.items() if isinstance(text, str))
    return None if value is None or value != value else str(value).encode(errors="replace").decode()


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem.encode(errors="replace").decode()


def _named(path: Path, folder: Path, stems: Mapping[str, int]) -> Record:
    """A file is named after its case, unless its name is a common one in a folder that is."""
    stem, folders = _stem(path), path.relative_to(folder).parts[:-1]
    if bids := _BIDS_NAME.match(stem):
        return Record(bids[0], aliases=(stem, bids[0], bids[1], bids[1].removeprefix("sub-")))
    is_common = folders and (
        stems.get(stem, 0) > 2 or not re.search(r"\d", stem) or stem.lower() in ("t1", "t2", "t1w", "t2w")
    )
    case = (
        folders[-1] if is_common and not re.search(r"\d", folders[0]) else folders[0] if is_common else stem
    )
    return Record(case, aliases=(stem, stem.removesuffix("_0000"), *reversed(folders)))


def _dicom_records(folder: Path, series: Sequence[tuple[Path, dict[str, str]]]) -> list[Record]:
    """A case is a subfolder, or a PatientID where a folder holds several patients or no subfolder."""
    tops = [next(iter(path.relative_to(folder).parts[:-1]), "") for path, _ in series]
    patients = Counter(
        top
        for top, _ in {(top, fields.get("PatientID")) for top, (_, fields) in zip(tops, series, strict=True)}
    )
    records = []
    for top, (path, fields) in zip(tops, series, strict=True):
        case = top if top and patients[top] == 1 else fields.get("PatientID") or top or folder.resolve().name
        ids = [fields[name] for name in reversed(IDENTIFYING) if name in fields]
        folders = [*reversed(path.relative_to(folder).parts[:-1]), folder.resolve().name]
        aliases = (
            *([top] if patients[top] == 1 else []),
            *ids,
            *(folders if patients[top] == 1 else folders[:-2]),
        )
        records.append(
            Record(
                case,
                "",
                {name: text for name, text in fields.items() if name not in IDENTIFYING},
                "dicom",
                aliases,
            )
        )
    return records


def _with_shared_ids(found: Collection) -> Collection:
    """Give each header the id under which a report or a table knows its case."""
    known = {record.case for record in found.records if not record.aliases}
    records = [
        one._replace(case=next((name for name in one.aliases if name in known), one.case))
        for one in found.records
    ]
    if known and (alone := {record.case for record in records} - known):
        found.notes.append(
            f"The headers of {counted(len(alone), 'case')} match no report. Name their folders or files "
            f"after the reports' case ids."
        )
    return Collection(records, found.notes)
