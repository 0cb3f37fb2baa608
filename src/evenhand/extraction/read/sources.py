"""Tells what each named file or folder holds, and reads it."""

import contextvars
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, ReadingLine, collecting_reading, record_lines, record_reading
from evenhand.core.words import counted, listed, name_key
from evenhand.extraction.attributes import AttributeSpec
from evenhand.extraction.read.attachments import DOCUMENTS, document_text, embedded_text
from evenhand.extraction.read.bids import PARTICIPANTS, participants_grid, undescribed_subjects
from evenhand.extraction.read.fhir import add_fhir
from evenhand.extraction.read.headers import REPORT, dicom_fields, is_dicom, nifti_fields, sidecar_fields
from evenhand.extraction.read.hl7_messages import Hl7Report, add_hl7, hl7_reports, is_hl7
from evenhand.extraction.read.json_lines import entries_grid, json_entries
from evenhand.extraction.read.naming import dicom_records, file_stem, named_record, with_shared_ids
from evenhand.extraction.read.records import MAX_REPORT_CHARACTERS, CaseRecord, Corpus
from evenhand.extraction.read.table import EXPECTED, TEXT_COLUMNS, add_table
from evenhand.files.disk import gunzip, read_bytes, record_input, to_utf8, visible_files
from evenhand.files.documents import MAX_JSON_BYTES
from evenhand.files.prose import MAX_FILE_BYTES
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike, read_grid
from evenhand.runtime.progress import track

_TEXT = (".txt", ".text", ".md", ".rpt")
_JSON = (".json", ".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
_NIFTI = (".nii", ".nii.gz")
_NOT_DATA = re.compile(r"(?:readme|licen[cs]e|changes|dicomdir)\b")
_BIDS_DESCRIPTIONS = ("dataset_description.json", "participants.json")
_BIDS_DATA = re.compile(r"participants\.tsv|sub-.*\.(?:json|nii|nii\.gz)")


def read_sources(
    sources: Sequence[TableLike],
    chosen: Mapping[str, str],
    attributes: Sequence[AttributeSpec],
    *,
    ignore: Sequence[str] = (),
    other_inputs: Sequence[Path] = (),
) -> Corpus:
    """`chosen` names the "case" and "text" columns. `other_inputs`, such as labels, are not read in a folder."""
    reader = _SourceReader(chosen, attributes, ignore)
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            reader.table(source)
        elif Path(source).is_dir():
            reader.folder(Path(source), other_inputs)
        else:
            reader.single(Path(source))
    if reader.resources:
        add_fhir(reader.found, reader.resources, chosen)
    add_hl7(reader.found, reader.messages, chosen)
    if not reader.found.records:
        named = listed(str(source) for source in sources if isinstance(source, str | os.PathLike))
        raise InputError(
            f"Found no report and no header in {named or 'the input'}.\n"
            + "".join(f"{note}\n" for note in reader.found.notes)
            + 'Give a table with the columns "case" and "text", or files of text, PDF, Word, HL7, JSON, DICOM or NIfTI.'
        )
    for name in ignore:
        if name_key(name) not in reader.found.ignored:
            raise InputError(f'{option("ignore")}: no table has a column "{name}".')
    return with_shared_ids(reader.found)


class _SourceReader:
    def __init__(
        self, chosen: Mapping[str, str], attributes: Sequence[AttributeSpec], ignore: Sequence[str]
    ) -> None:
        self.chosen, self.attributes, self.ignore = chosen, attributes, ignore
        self.found = Corpus()
        self.resources: list[tuple[str, Mapping[str, Any]]] = []
        self.messages: list[Hl7Report] = []
        self._remarks: set[str] = (
            set()
        )  # on encodings; noted by folder, as a file may be named after a patient
        self._text_keys = {name_key(name) for name in (*TEXT_COLUMNS, chosen.get("text", "text"))}
        self._series: dict[tuple[Any, ...], tuple[Path, dict[str, str]]] = {}

    def table(self, table: TableLike) -> None:
        if isinstance(table, str | os.PathLike) and Path(table).name == PARTICIPANTS:
            grid = participants_grid(Path(table))
            add_table(self.found, grid, self.chosen, self.attributes, self.ignore, needs_content=False)
            return
        add_table(
            self.found,
            read_grid(table, (*EXPECTED, *self.chosen.values())),
            self.chosen,
            self.attributes,
            self.ignore,
        )

    def single(self, path: Path) -> None:
        name = path.name.lower()
        if name.endswith(".rtf"):
            raise InputError(f"{path} is in Rich Text Format. Save it as .docx or .txt.")
        if path.is_file() and (name.endswith((*DOCUMENTS, ".hl7")) or is_hl7(path)):
            self._files(path, [path])
            return
        is_table = (
            name.endswith(TABLE_SUFFIXES)
            or not path.is_file()
            or (name.endswith(_TEXT) and _has_header(path))
        )
        if is_table or not (name.endswith(_TEXT + _JSON + _NIFTI) or is_dicom(path)):
            self.table(path)
        else:
            self._files(path, [path])

    def folder(self, folder: Path, other_inputs: Sequence[Path]) -> None:
        files = visible_files(folder)
        # Earlier results would come back as columns, which outrank the reports.
        results = [path.parent for path in files if path.name == "result.json" and path.parent != folder]
        if (folder / "result.json").is_file() and (folder / "evidence.csv").is_file():
            raise InputError(
                f"{folder} also holds results of evenhand. Move them, and choose another {option('out')}."
            )
        others = {(path.name, path.resolve()) for path in other_inputs}
        names = {name for name, _ in others}
        files = [
            path
            for path in files
            if not any(map(path.is_relative_to, results))
            and not (path.name in names and (path.name, path.resolve()) in others)
        ]
        self._files(folder, files)

    def _files(self, source: Path, files: Sequence[Path]) -> None:
        folder = source if source.is_dir() else source.parent
        records, resources, messages = len(self.found.records), len(self.resources), len(self.messages)
        stems = Counter(stem for stem, _ in {(file_stem(path), path.parent) for path in files})
        is_bids = (source / "dataset_description.json").is_file()
        skipped, lines = Counter[str](), dict[ReadingLine, None]()
        # There may be a million files, named after patients, so one hash stands for what was read in them.
        unrecorded = contextvars.Context()

        def read(path: Path) -> bool:
            with collecting_reading() as recorded:
                used = self._file(path, named_record(path, folder, stems), alone=path == source)
            lines.update(dict.fromkeys(replace(line, file=str(source)) for line in recorded))
            return used

        with track("Reading files", len(files)) as advance:
            for path in files:
                name = path.name.lower()
                wanted = _BIDS_DATA.fullmatch(name) if is_bids else not _NOT_DATA.match(name)
                if not (wanted and unrecorded.run(read, path)) and name not in _BIDS_DESCRIPTIONS:
                    skipped[_kind(path)] += 1
                advance(1)
        for record in dicom_records(folder, list(self._series.values())):
            self.found.add(record, str(source))
        if is_bids:
            self.found.records += undescribed_subjects(source, self.found.records[records:])
        self.found.notes += [f"{source}: {remark}" for remark in self._remarks]
        record_lines(lines)
        for kind in sorted(skipped):
            record_reading(
                source, f"some files ({kind})", NOT_USED, "empty, damaged, or neither a report nor a header"
            )
        self._series.clear()
        self._remarks.clear()
        if skipped:
            self.found.notes.append(
                f"{source}: skipped {counted(skipped.total(), 'file')} ({listed(sorted(skipped))}): empty, "
                "damaged, or neither a report nor a header."
            )
        content = json.dumps(
            [self.found.records[records:], [resource for _, resource in self.resources[resources:]]]
            + [report[1:] for report in self.messages[messages:]]
        )
        record_input(f"<read in {source.as_posix()}>", hashlib.sha256(content.encode()).hexdigest())

    def _file(self, path: Path, named: CaseRecord, *, alone: bool) -> bool:
        """False if the file holds nothing that can be used. A document that was named `alone` must."""
        name = path.name.lower()
        if not path.is_file():
            return False
        if name.endswith(TABLE_SUFFIXES):
            self.table(path)
            return True
        if name.endswith(".json") and _BIDS_DATA.fullmatch(name) and not alone:
            with suppress(InputError):  # a damaged sidecar is skipped like a damaged image
                return self._json(path, named)
            return False
        if name.endswith(_JSON):
            return self._json(path, named)
        if name.endswith(DOCUMENTS):
            read = document_text if alone else embedded_text
            if text := read(read_bytes(path, limit=MAX_FILE_BYTES), str(path), path.suffix):
                self.found.add(named._replace(text=text, aliases=()), str(path))
                record_reading(
                    path, "documents", "a report each, of the case in its name or folder", "their suffix"
                )
            return bool(text)
        if not name.endswith(_NIFTI) and is_hl7(path):
            text = to_utf8(read_bytes(path, limit=MAX_JSON_BYTES), str(path), self._remarks).decode()
            self.messages += hl7_reports(text, str(path))
            case = "patient (PID-3)" if self.chosen.get("case") == "subject" else "order (OBR-3)"
            record_reading(
                path, "HL7 messages", f"a case for each {case}", "their header", "--column case=subject"
            )
            return True
        if name.endswith(_TEXT):
            data = read_bytes(path, limit=4 * MAX_REPORT_CHARACTERS)
            text = to_utf8(data, str(path), self._remarks).decode().strip()
            self.found.add(named._replace(text=text, aliases=()), str(path))
            record_reading(
                path, "text files", "a report each, of the case in its name or folder", "their suffix"
            )
            return bool(text)
        if name.endswith(_NIFTI):
            if (fields := nifti_fields(path)) is not None:
                self.found.add(named._replace(fields=fields, method="nifti"), str(path))
        elif fields := dicom_fields(path) if is_dicom(path) else None:
            self._series.setdefault((path.parent, *fields.items()), (path, fields))
        if fields and REPORT in fields:
            record_reading(path, "DICOM reports", "a report each, with the patient's fields", "their class")
        elif fields is not None:
            record_reading(
                path, "images", "their headers' age, sex and protocol; no other field", "their format"
            )
        return fields is not None

    def _json(self, path: Path, named: CaseRecord) -> bool:
        data = read_bytes(path, limit=MAX_JSON_BYTES)
        data = gunzip(data, str(path)) if data.startswith(b"\x1f\x8b") else data
        entries = json_entries(to_utf8(data, str(path), self._remarks).decode(), str(path))
        self.resources += [(place, entry) for place, entry in entries if "resourceType" in entry]
        rows = [entry for _, entry in entries if "resourceType" not in entry]
        if len(rows) == 1:
            keys = set(map(name_key, rows[0]))
            if keys.isdisjoint(self._text_keys):
                if fields := sidecar_fields(rows[0], path.name):
                    self.found.add(named._replace(fields=fields, method="sidecar"), str(path))
                return bool(fields)
            if "case" not in self.chosen and not any(re.search("id$|case|accession", key) for key in keys):
                rows = [{"case": named.case, **rows[0]}]
        if rows:
            add_table(self.found, entries_grid(rows, str(path)), self.chosen, self.attributes, self.ignore)
        return bool(entries)


def _kind(path: Path) -> str:
    """The suffix, unless it is the end of a name or a UID."""
    return path.suffix.lower() if re.fullmatch(r"(?i)\.(?:[a-z]{1,5}|hl7)", path.suffix) else "no suffix"


def _has_header(path: Path) -> bool:
    with path.open("rb") as file:
        line = file.read(2000).replace(b"\0", b"").decode(errors="ignore").strip().partition("\n")[0]
    return len({name_key(cell) for cell in re.split(r"[\t,;|]", line)} & set(map(name_key, EXPECTED))) > 1
