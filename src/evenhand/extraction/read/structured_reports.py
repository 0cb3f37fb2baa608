"""The text of a DICOM structured report, or of a PDF that is stored as DICOM."""

from collections.abc import Iterator
from typing import Any

from evenhand.extraction.read.attachments import embedded_text

TAGS = ("SOPClassUID", "ContentSequence", "EncapsulatedDocument")
# Basic text, enhanced and comprehensive. Other kinds hold doses or a program's marks, and no radiologist's words.
_REPORTS = tuple(f"1.2.840.10008.5.1.4.1.1.88.{kind}" for kind in (11, 22, 33, 34))
_PDF = "1.2.840.10008.5.1.4.1.1.104.1"


def report_text(dataset: Any, place: str) -> str:
    if dataset.get("SOPClassUID") == _PDF:
        return embedded_text(dataset.get("EncapsulatedDocument") or b"", place, ".pdf")
    return "\n".join(_lines(dataset)).strip() if dataset.get("SOPClassUID") in _REPORTS else ""


def code_meanings(item: Any, sequence: str) -> str:
    return ", ".join(str(code.get("CodeMeaning") or "") for code in item.get(sequence) or ())


def _lines(parent: Any) -> Iterator[str]:
    for item in parent.get("ContentSequence") or ():
        if item.get("RelationshipType") == "HAS OBS CONTEXT":  # who wrote it
            continue
        name = code_meanings(item, "ConceptNameCodeSequence")
        value = item.get("TextValue") or code_meanings(item, "ConceptCodeSequence")
        for measured in item.get("MeasuredValueSequence") or ():
            units = [unit.get("CodeValue") for unit in measured.get("MeasurementUnitsCodeSequence") or ()]
            value = " ".join(map(str, (measured.get("NumericValue"), *units)))
        if value or (name and item.get("ValueType") == "CONTAINER"):
            yield f"{name}: {value}".strip() if name else value
        yield from _lines(item)
