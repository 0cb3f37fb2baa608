import base64
import json
import shutil

import nibabel
import numpy as np
import polars as pl
import pydicom
import pytest
from pydicom.data import get_testdata_file

from evenhand import InputError, extract
from evenhand.extraction.read.sources import read_sources

TEXT = "67 y/o F. A 2,3 cm mass in the pancreatic head."


def cases(*sources, **options):
    rows = extract(list(sources), **options).cases.to_dicts()
    return {
        row.pop("case"): {name: value for name, value in row.items() if value is not None} for row in rows
    }


EXPECTED = {
    "age": 67,
    "sex": "female",
    "tumour_present": True,
    "tumour_size_mm": 23,
    "tumour_organ": "pancreas",
    "tumour_location": "head",
    "tumour_count": 1,
}


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return path


def fhir_report(**fields):
    form = {"contentType": "text/plain", "data": base64.b64encode(TEXT.encode()).decode()}
    return {
        "resourceType": "DiagnosticReport",
        "id": "007",
        "status": "final",
        "presentedForm": [form],
        **fields,
    }


def write_dicom(path, **fields):
    header = pydicom.dcmread(get_testdata_file("CT_small.dcm", download=False))
    for name, value in fields.items():
        setattr(header, name, value)
    path.parent.mkdir(parents=True, exist_ok=True)
    header.save_as(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'case,text\n007,"{TEXT}"\n'),
        ("a.csv", f"Accession Number;Report Text\n007;{TEXT}\n"),
        ("a.txt", f"case\ttext\n007\t{TEXT}\n"),
        ("a.csv", f'Scan_UID,Befund\n007,"{TEXT}"\n'),
        (
            "a.csv",
            'id,history,findings\n007,67 y/o F with a 9 cm liver mass?,"A 2,3 cm mass in the pancreatic head."\n',
        ),
        ("a.jsonl", {"case": "007", "text": TEXT}),
        ("a.json", [{"id": "007", "report": TEXT}]),
        ("007.json", {"text": TEXT}),
        ("007.txt", TEXT),
        ("a.json", fhir_report()),
        ("a.json", fhir_report(presentedForm=[], conclusion=TEXT)),
        (
            "a.json",
            fhir_report(presentedForm=[], text={"div": f"<div><p>{TEXT.replace('/', '&#47;')}</p></div>"}),
        ),
        ("a.json", {"resourceType": "Bundle", "entry": [{"resource": fhir_report()}]}),
    ],
)
def test_every_format_gives_the_same_case(tmp_path, name, content):
    assert cases(write(tmp_path / name, content)) == {"007": EXPECTED}


@pytest.mark.parametrize("name", ["007.txt", "site/007.txt", "007/report.txt"])
def test_a_folder_names_cases_by_file_or_by_subfolder(tmp_path, name):
    write(tmp_path / name, TEXT, "utf-16")
    write(tmp_path / "scan.pdf", "%PDF")
    assert cases(tmp_path) == {"007": EXPECTED}
    assert "skipped 1 file (.pdf)" in extract(tmp_path).notes[0]


def test_rows_with_repeated_and_empty_ids_are_all_read():
    table = pl.DataFrame({"case": ["a", "a", None], "text": ["A 50-year-old man.", "No mass.", TEXT]})
    found, notes = cases(table), " ".join(extract(table).notes)
    assert found.pop("a") == {"age": 50, "sex": "male", "tumour_present": False}
    assert list(found.values()) == [EXPECTED]
    assert "1 row with no case id (row 3)" in notes and "1 case has several reports" in notes


def test_fhir_takes_the_patient_from_another_file_and_leaves_out_a_withdrawn_report(tmp_path):
    report = fhir_report(
        presentedForm=[],
        conclusion="No mass.",
        subject={"reference": "Patient/p"},
        effectiveDateTime="2020-06-01T10:00:00Z",
    )
    write(
        tmp_path / "DiagnosticReport.ndjson",
        json.dumps(report) + "\n" + json.dumps(fhir_report(id="x", status="entered-in-error")),
    )
    write(
        tmp_path / "Patient.ndjson",
        {"resourceType": "Patient", "id": "p", "gender": "male", "birthDate": "1950-06-02"},
    )
    assert cases(tmp_path) == {"007": {"age": 69, "sex": "male", "tumour_present": False}}
    assert list(cases(tmp_path, columns={"case": "subject"})) == ["p"]


def test_dicom_outranks_the_report_and_the_conflict_is_shown(tmp_path):
    fields = {"PatientAge": "066Y", "PatientSex": "F", "SeriesDescription": "ABD_PV_5mm"}
    write_dicom(tmp_path / "images/007/2/IM1", **fields)
    write_dicom(
        tmp_path / "images/007/1/IM1",
        **fields,
        SliceThickness=600,
        ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"],
    )
    (tmp_path / "images/007/2/cut.dcm").write_bytes(b"\0" * 140)
    sources = [pl.DataFrame({"case": ["007"], "text": [TEXT]}), tmp_path / "images"]
    headers = {"age": 66, "phase": "portal venous", "scanner": "GE RHAPSODE", "slice_thickness_mm": 5}
    assert cases(*sources) == {"007": EXPECTED | headers}
    result = extract(sources)
    assert result.review.select("attribute", "value", "other_value").rows() == [("age", "66", "67")]
    assert "skipped 1 file (.dcm)" in result.notes[0]


def test_patients_in_one_folder_stay_apart(tmp_path):
    for patient, age in (("p1", "018M"), ("p2", "000Y")):
        write_dicom(tmp_path / "batch" / f"{patient}.dcm", PatientID=patient, PatientAge=age)
    assert {case: found.get("age") for case, found in cases(tmp_path).items()} == {"p1": 1.5, "p2": None}


def test_a_real_dicom_file_gives_what_pydicom_reads(tmp_path):
    path = shutil.copy(get_testdata_file("MR_small.dcm", download=False), tmp_path)
    header = pydicom.dcmread(path)
    found = cases(tmp_path)[header.PatientID]
    assert (found["sex"], found["slice_thickness_mm"]) == ("female", float(header.SliceThickness))


def test_bids_joins_participants_sidecars_and_nifti(tmp_path):
    write(tmp_path / "dataset_description.json", {"Name": "x"})
    write(tmp_path / "participants.tsv", "participant_id\tage\tsex\nsub-01\t34\tM\nsub-02\tn/a\tF\n")
    write(
        tmp_path / "sub-01/anat/sub-01_T1w.json",
        {"Manufacturer": "SIEMENS", "ManufacturersModelName": "Prisma", "SliceThickness": 1.2},
    )
    image = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.uint8), np.diag([1, 1, 3, 1]))
    image.header.set_xyzt_units("mm")
    (tmp_path / "sub-02/anat").mkdir(parents=True)
    image.to_filename(tmp_path / "sub-02/anat/sub-02_T1w.nii.gz")
    assert cases(tmp_path) == {
        "sub-01": {"age": 34, "sex": "male", "scanner": "Siemens Prisma", "slice_thickness_mm": 1.2},
        "sub-02": {"sex": "female", "slice_thickness_mm": 3},
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", f'1,"{TEXT}"\n2,"{TEXT}"\n', "no header"),
        ("a.csv", f'text\n"{TEXT}"\n', "case ids"),
        ("a.csv", f'case,a,b\n1,"{TEXT}","{TEXT}"\n', 'columns={"text": "NAME"}'),
        ("a.jsonl", json.dumps({"case": 1, "text": TEXT}) + f'\n{{"case": 2, "text": "{TEXT}\n', "line 2"),
        ("a.json", [TEXT], "not an object"),
        ("a.json", fhir_report(presentedForm=[{"data": TEXT}]), "not base64"),
        ("a.json", fhir_report(presentedForm=TEXT), "shape of a FHIR resource"),
        ("a.json", {"resourceType": "Patient"}, "no FHIR DiagnosticReport"),
        ("a.csv", "case,text\n1," + TEXT.replace(",", ".") * 30_000, "limit of 1,000,000"),
    ],
    ids=range(9),
)
def test_bad_input_is_named_without_the_words_of_a_report(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        extract(write(tmp_path / name, content))
    assert "pancreatic" not in str(error.value)


def test_the_real_files_are_read_whole(shared_data):
    folder = shared_data / "reports"
    assert extract(folder / "radiologists_notes.csv").cases.height == 158
    assert [(one["age"], one["sex"]) for one in cases(folder / "report_examples.csv").values()] == [
        (50, "female"),
        (39, "female"),
        (80, "female"),
    ]
    assert list(cases(folder / "free_text_reports.csv")) == ["1", "2", "3", "4"]


def test_files_in_subfolders_are_never_merged_into_one_case(tmp_path):
    for name in ("north/ann", "north/bob", "north/1", "south/1"):
        write(tmp_path / f"{name}.txt", TEXT)
    assert list(cases(tmp_path)) == ["ann", "bob", "north/1", "south/1"]


def test_labels_and_earlier_results_in_the_folder_are_no_source(tmp_path):
    write(tmp_path / "007.txt", TEXT)
    extract(pl.DataFrame({"case": ["007"], "text": ["A 20-year-old man."]})).save(tmp_path / "out")
    assert cases(tmp_path, labels=write(tmp_path / "labels.csv", "case,age\n007,5\n")) == {"007": EXPECTED}


@pytest.mark.parametrize(
    ("column", "cases"), [("fluid", 3), ("hybrid", 3), ("Thyroid", 3), ("PhotoID", 2), ("docid", 2)]
)
def test_a_finding_that_ends_in_id_does_not_stand_in_for_an_empty_id(column, cases):
    table = pl.DataFrame({"accession": ["a", None, None], column: ["x", "y", "y"], "text": ["p", "q", "r"]})
    assert len({record.case for record in read_sources([table], {}, []).records}) == cases
