"""The fields of DICOM files, JSON sidecars and NIfTI headers that describe patient and protocol."""

import gzip
import re
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.core.optional import require
from evenhand.core.words import valid_text
from evenhand.extraction.read import structured_reports

DESCRIPTIVE = (
    "PatientAge", "PatientBirthDate", "StudyDate", "PatientSex", "EthnicGroup", "Manufacturer",
    "ManufacturerModelName", "ManufacturersModelName", "SliceThickness", "SeriesDescription", "ProtocolName",
    "StudyDescription", "ContrastBolusAgent",
)  # fmt: skip
IDENTIFYING = ("PatientID", "AccessionNumber", "StudyInstanceUID")
REPORT = "report"  # the key of a structured report's text among the fields
_CODED = {"EthnicGroup": "EthnicGroupCodeSequence", "ContrastBolusAgent": "ContrastBolusAgentSequence"}
_NOT_SCANS = ("SR", "SEG", "RTSTRUCT", "RTPLAN", "RTDOSE", "PR", "KO", "DOC", "REG", "OT")
_NIFTI_2_BYTES = 540
_MM_PER_UNIT = {"mm": 1.0, "meter": 1000.0, "micron": 0.001}


def is_dicom(path: Path) -> bool:
    if path.suffix.lower() in (".dcm", ".dicom", ".ima"):
        return True
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def dicom_fields(path: Path) -> dict[str, str] | None:
    """None for a damaged file. A localiser or an object that is no scan gives only the patient's fields."""
    pydicom = require("pydicom", extra="dicom", purpose="Reading DICOM headers")
    names = [name for name in (*DESCRIPTIVE, *IDENTIFYING) if pydicom.datadict.tag_for_keyword(name)]
    tags = [
        *names,
        "Modality",
        "ImageType",
        "SharedFunctionalGroupsSequence",
        *_CODED.values(),
        *structured_reports.TAGS,
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            header = pydicom.dcmread(path, stop_before_pixels=True, specific_tags=tags, force=True)
            fields = {
                name: str(value).strip() for name in names if (value := header.get(name)) not in (None, "")
            }
            for name, sequence in _CODED.items():
                if meaning := structured_reports.code_meanings(header, sequence):
                    fields[name] = meaning
            if text := structured_reports.report_text(header, str(path)):
                fields[REPORT] = text
            for group in header.get("SharedFunctionalGroupsSequence") or ():  # enhanced multi-frame images
                for measures in group.get("PixelMeasuresSequence") or ():
                    if thickness := measures.get("SliceThickness"):
                        fields.setdefault("SliceThickness", str(thickness))
            kind = str(header.get("ImageType", ""))
            not_a_scan = header.get("Modality") in _NOT_SCANS or "LOCALIZER" in kind or "SCREEN SAVE" in kind
    except Exception:  # pydicom raises a dozen kinds on a damaged file
        return None
    if not_a_scan or REPORT in fields:
        return {
            name: text for name, text in fields.items() if name in (*DESCRIPTIVE[:5], *IDENTIFYING, REPORT)
        }
    return fields or None


def sidecar_fields(document: Mapping[str, Any], file_name: str) -> dict[str, str]:
    """Reads what dcm2niix writes, which gives an age as a number of years, and a BIDS name's `ce-` label."""
    fields = {
        name: valid_text(str(value))
        for name in (*DESCRIPTIVE, "ContrastBolusIngredient", "Age", "Sex", "age", "sex")
        if isinstance(value := document.get(name), str | int | float) and value != ""
    }
    contrast = re.search(r"_ce-([a-zA-Z]+)", file_name)
    return fields | {"BIDS entity": contrast[1]} if contrast else fields


def nifti_fields(path: Path) -> dict[str, str] | None:
    """The spacing of the slices, if the header gives its unit. None for a damaged file."""
    import nibabel

    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(_NIFTI_2_BYTES)
        kind: Any = next(
            version
            for version in (nibabel.Nifti1Header, nibabel.Nifti2Header)
            if version.may_contain_header(data)
        )
        header = kind(data[: kind.sizeof_hdr], check=False)
        scale, spacings = _MM_PER_UNIT.get(header.get_xyzt_units()[0]), header.get_zooms()[:3]
    except (OSError, EOFError, zlib.error, StopIteration, KeyError, ValueError):
        return None
    # Whichever axis the slices lie along, it is the coarsest.
    return {"SliceThickness": f"{scale * max(spacings):.4g}"} if scale and len(spacings) == 3 else {}
