"""Which case a file belongs to."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from evenhand.core.words import counted, valid_text
from evenhand.extraction.read.headers import IDENTIFYING, REPORT
from evenhand.extraction.read.records import CaseRecord, Corpus

_BIDS_NAME = re.compile(r"(sub-[a-zA-Z0-9]+)(_ses-[a-zA-Z0-9]+)?(?=_)")
_COMMON_NAME = re.compile(
    r"(?i)(?:radiology_)?reports?|findings|impression|notes?|text|ct|mri?|pet|image|imaging|scan|volume"
    r"|t[12]\w{0,2}|flair"
)


def file_stem(path: Path) -> str:
    return valid_text(Path(path.name.removesuffix(".gz")).stem)


def named_record(path: Path, folder: Path, stems: Mapping[str, int]) -> CaseRecord:
    """A file is named after its case, unless other folders use that name too. `stems` counts those folders."""
    stem, folders = file_stem(path), path.relative_to(folder).parts[:-1]
    if bids := _BIDS_NAME.match(stem):
        return CaseRecord(bids[0], aliases=(stem, bids[0], bids[1], bids[1].removeprefix("sub-")))
    case, repeats = stem, stems.get(stem, 0) > 1
    if folders and (_COMMON_NAME.fullmatch(stem) or (repeats and not re.search(r"\d", stem))):
        case = next((name for name in reversed(folders) if re.search(r"\d", name)), folders[-1])
    elif repeats:
        return CaseRecord("/".join((*folders, stem)), aliases=("/".join((*folders, stem)),))
    return CaseRecord(case, aliases=(stem, stem.removesuffix("_0000"), *reversed(folders)))


def dicom_records(folder: Path, series: Sequence[tuple[Path, dict[str, str]]]) -> list[CaseRecord]:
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
        aliases = (top, *ids, *folders) if patients[top] == 1 else (*ids, *folders[:-2])
        described = {name: text for name, text in fields.items() if name not in (*IDENTIFYING, REPORT)}
        records.append(CaseRecord(case, fields.get(REPORT, ""), described, "dicom", aliases))
    return records


def with_shared_ids(found: Corpus) -> Corpus:
    """Give each header the id under which a report or a table knows its case."""
    known = {record.case for record in found.records if not record.aliases}
    records = [
        record._replace(case=next((name for name in record.aliases if name in known), record.case))
        for record in found.records
    ]
    if known and (alone := {record.case for record in records} - known):
        found.notes.append(
            f"The headers of {counted(len(alone), 'case')} match no report. Name their folders or files "
            f"after the reports' case ids."
        )
    return Corpus(records, found.notes)
