"""HL7 version 2 messages with results (ORU) or documents (MDM), any number of them in a file."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.words import counted
from evenhand.extraction.read.attachments import attachment_text
from evenhand.extraction.read.records import CaseRecord, Corpus

_START = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s]*(?:MSH|FHS|BHS)[^\w\s]{5}")
_REPEATED_FORMAT = re.compile(r"\\(\.[a-z]{2}) ?[-+]?\d+\\")
_WITHDRAWN = ("X", "D", "W")
_STANDING = {"C": 2, "F": 1, "": 1}  # a correction replaces a final report, and that a preliminary one


class Hl7Report(NamedTuple):
    place: str
    order: str
    patient: str
    status: str
    text: str
    fields: Mapping[str, str]


def is_hl7(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_START.match(file.read(64).replace(b"\0", b"")))


def hl7_reports(text: str, source: str) -> list[Hl7Report]:
    import hl7

    hl7.util.logger.disabled = True  # it would log the words of a report that it cannot decode
    lines = re.sub(r"[\r\n\x0b\x1c]+", "\r", _REPEATED_FORMAT.sub(r"\\\1\\", text))
    reports: list[Hl7Report] = []
    for number, message in enumerate(hl7.split_file(lines), 1):
        place = f"{source}, message {number}"
        try:
            reports += _in_message(hl7.parse(message), place)
        except (hl7.HL7Exception, AssertionError, LookupError, ValueError):
            raise InputError(f"{place} is not an HL7 version 2 message. Export it again.") from None
    return reports


def add_hl7(found: Corpus, reports: Sequence[Hl7Report], chosen: Mapping[str, str]) -> None:
    """`reports` holds those of every file, since a later one may replace an earlier one."""
    standing, patients, skipped = Counter[str](), dict[str, str](), Counter[str]()
    for report in reports:
        if report.order and report.text:
            standing[report.order] = max(standing[report.order], _STANDING.get(report.status, 0))
    for report in reports:
        by_patient = chosen.get("case") == "subject"
        case = report.patient if by_patient else report.order or report.patient
        if report.status in _WITHDRAWN or _STANDING.get(report.status, 0) < standing[report.order]:
            skipped["left out {}, cancelled or replaced by a final or corrected one"] += 1
        elif not report.text:
            skipped["found no text that can be read in {}"] += 1
        elif not case:
            raise InputError(
                f"{report.place} has no id. Give it an order number (OBR-3) or a patient (PID-3)."
            )
        elif patients.setdefault(case, report.patient) != report.patient:
            raise InputError(
                f"{report.place} has the order number of another patient's report. Correct it, or give "
                f"{option('columns', {'case': 'subject'})}."
            )
        else:
            found.add(CaseRecord(case, report.text, report.fields), report.place)
    found.notes += [
        f"HL7: {what.format(counted(count, 'report'))}." for what, count in sorted(skipped.items())
    ]


def _in_message(message: Any, place: str) -> Iterator[Hl7Report]:
    """Each order (OBR) or document (TXA) opens a report, of the patient (PID) named last."""
    patient, groups = None, list[tuple[Any, Any, list[Any]]]()
    for segment in message:
        kind = str(segment[0])
        if kind == "PID":
            patient = segment
        elif kind == "OBR" or (kind in ("TXA", "OBX") and not groups):
            groups.append((patient, segment if kind != "OBX" else None, []))
        if kind in ("OBX", "NTE") and groups:
            groups[-1][2].append(segment)
    groups = groups or [(patient, None, [])]
    for patient, order, results in groups:
        is_order = order is not None and str(order[0]) == "OBR"
        request = order if is_order else None
        fields = {
            "PatientBirthDate": _field(patient, 7)[:8],
            "StudyDate": (_field(order, 7 if is_order else 4) or _field(message[0], 7))[:8],
            "sex": _field(patient, 8),
            "race": _field(patient, 10, 2) or _field(patient, 10),
            "procedure": _field(request, 4, 2),
        }
        yield Hl7Report(
            place,
            _field(request, 3) or _field(request, 2) if is_order else _field(order, 12),
            _field(patient, 3),
            _field(request, 25),
            "\n".join(_result_text(message, result, place) for result in results).strip(),
            {name: text for name, text in fields.items() if text},
        )


def _result_text(message: Any, result: Any, place: str) -> str:
    is_comment = str(result[0]) == "NTE"
    kind, at = ("TX", 3) if is_comment else (_field(result, 2), 5)
    if len(result) <= at or _field(result, 11) in _WITHDRAWN:
        return ""
    if kind == "ED":
        is_base64 = _field(result, 5, 4).lower() == "base64"
        content_type = f"{_field(result, 5, 2)}/{_field(result, 5, 3)}"
        return attachment_text(_field(result, 5, 5), content_type, place) if is_base64 else ""
    if kind in ("TX", "FT", "ST", ""):
        return "\n".join(message.unescape(str(line)).replace("\r", "\n") for line in result[at])
    value = _field(result, 5, 2) if kind in ("CE", "CWE") else _field(result, 5) * (kind == "NM")
    return (
        f"{_field(result, 3, 2) or _field(result, 3)}: {value} {_field(result, 6)}".strip() if value else ""
    )


def _field(segment: Any, number: int, component: int = 1) -> str:
    try:
        text = "" if segment is None else str(segment.extract_field(1, number, 1, component))
    except IndexError:
        return ""
    return text.strip().strip('"')
