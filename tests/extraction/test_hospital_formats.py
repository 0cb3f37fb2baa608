"""Reports as hospitals hold them, and what headers say of age, race and contrast. All are synthetic."""

import base64
import io
import json
from pathlib import Path

import docx
import pydicom
import pytest

from evenhand import InputError, extract
from evenhand.extraction.attributes import BUILT_IN
from evenhand.extraction.fields import FieldReader

CASES = Path(__file__).with_name("cases")
FINDING = "A 3.2 cm mass in the pancreatic head."
HEADER = "MSH|^~\\&|RIS|H|X|H|202401011230||ORU^R01|1|P|2.5\rPID|1||P1||DOE^JANE||19570203|F\r"


def sizes(source, **options):
    return dict(extract(source, **options).cases.select("case", "tumour_size_mm").rows())


def word_file():
    document, data = docx.Document(), io.BytesIO()
    document.add_paragraph(FINDING)
    document.save(data)
    return data.getvalue()


def pdf_file():
    page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>"
    text = f"BT /F 9 Tf 9 99 Td ({FINDING}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<<{page}>>",
        f"<</Length {len(text)}>>stream\n{text}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{number} 0 obj{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def order(number, status, *results):
    return f"OBR|1||{number}|CT{'|' * 21}{status}\r" + "".join(f"OBX|1|{result}\r" for result in results)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("report.hl7", {"ACC1": None}),
        ("two-patients-hl7.txt", {"ACC1": None, "ACC2": 32}),
        ("report.docx", {"report": 32}),
        ("document-reference.json", {"r6": 32}),
        ("structured-report.dcm", {"P4": 32}),
    ],
)
def test_the_text_is_read(name, expected):
    assert sizes(CASES / name) == expected


def test_an_hl7_sentence_runs_on_over_segments_and_the_patient_is_read():
    found = extract(CASES / "report.hl7", columns={"case": "subject"}).cases
    assert found.select("case", "age", "sex", "race", "tumour_present").row(0) == (
        "P1",
        66,
        "female",
        "Black",
        False,
    )


def test_documents_are_read_alone_and_inside_messages(tmp_path):
    pdf = base64.b64encode(pdf_file()).decode()
    (tmp_path / "a.pdf").write_bytes(pdf_file())
    (tmp_path / "b.docx").write_bytes(word_file())
    (tmp_path / "c.hl7").write_text(HEADER + order("c", "F", f"ED|PDF||^AP^PDF^Base64^{pdf}"))
    reference = {
        "resourceType": "DocumentReference",
        "id": "d",
        "content": [{"attachment": {"url": "Binary/1"}}],
    }
    binary = {"resourceType": "Binary", "id": "1", "contentType": "application/pdf", "data": pdf}
    (tmp_path / "d.json").write_text(json.dumps([reference, binary]))
    assert sizes(tmp_path) == dict.fromkeys("abcd", 32)


def test_hl7_corrections_replace_and_nothing_is_logged(tmp_path, caplog):
    messages = [
        order("a", "C", "FT|X||No ascites.\\.br\\A 2 cm \\Zq\\liver mass \\T\\ a cyst.\\.sp999999999\\"),
        order("a", "F", "TX|X||A 9 cm liver mass."),
        order("b", "X", "TX|X||A 9 cm liver mass.") + order("c", "P", "TX|X||No ascites.~A 1 cm liver mass."),
    ]
    (tmp_path / "feed").write_text("FHS|^~\\&\r" + "".join(f"\x0b{HEADER}{one}\x1c\r" for one in messages))
    assert sizes(tmp_path / "feed") == {"a": 20, "c": 10}
    assert "left out 2 reports" in extract(tmp_path / "feed").notes[0] and not caplog.records


def test_one_order_of_two_patients_is_refused(tmp_path):
    report = HEADER + order("a", "F", f"TX|X||{FINDING}")
    (tmp_path / "a.hl7").write_text(report + report.replace("P1", "P2"))
    with pytest.raises(InputError, match=r"message 2 .* another patient"):
        extract(tmp_path / "a.hl7")


def test_bids_ages_are_in_their_stated_unit():
    assert extract(CASES / "bids-months").cases["age"][:2].to_list() == [1.5, 3]


@pytest.mark.parametrize(
    "participants", [None, "participant_id\nsub-01\n", "participant_id\thand\nsub-01\tleft\n"]
)
def test_bids_with_no_age_or_sex_is_no_error(tmp_path, participants):
    (tmp_path / "dataset_description.json").write_text("{}")
    (tmp_path / "sub-01").mkdir()
    (tmp_path / "sub-01/sub-01_T1w.json").write_text('{"a": 1, "a": 2}')
    if participants:
        (tmp_path / "participants.tsv").write_text(participants)
    assert extract(tmp_path).cases.select("case", "age").rows() == [("sub-01", None)]


@pytest.mark.parametrize(
    ("fields", "phase"),
    [
        ({"SeriesDescription": "CT ABD W WO CONTRAST"}, None),
        ({"StudyDescription": "CT ABD W/WO CONTRAST"}, "multiphase"),
        ({"SeriesDescription": "AX T1 w/o FS"}, None),
        ({"SeriesDescription": "AX T1 +C", "StudyDescription": "MR w/o contrast"}, None),
        ({"SeriesDescription": "ABD WO", "ContrastBolusAgent": "Omnipaque"}, None),
        ({"SeriesDescription": "ABD WO", "ContrastBolusAgent": "NONE"}, "non-contrast"),
        ({"SeriesDescription": "ABD PV", "ContrastBolusAgent": "Omnipaque"}, "portal venous"),
    ],
)
def test_a_scan_with_contrast_is_not_non_contrast(fields, phase):
    assert {claim.attribute: claim.value for claim in FieldReader(BUILT_IN).claims(fields, "dicom")}.get(
        "phase"
    ) == phase


def test_the_agent_and_the_coded_ethnic_group_are_read_from_dicom(tmp_path):
    header, code = pydicom.dcmread(CASES / "contrast-series/series1/0.dcm", force=True), pydicom.Dataset()
    code.CodeMeaning, header.SeriesDescription = "Asian race", "ABD WO"
    header.EthnicGroupCodeSequence = [code]
    header.save_as(tmp_path / "a.dcm")
    result = extract(tmp_path)
    assert result.cases.select("race", "phase").row(0) == ("Asian", None)
    assert "Omnipaque" in result.review["quote"][0]


def test_an_empty_hl7_file_is_not_taken_for_a_table(tmp_path):
    (tmp_path / "export.hl7").touch()
    with pytest.raises(InputError, match=r"1 file \(\.hl7\): empty"):
        extract(tmp_path / "export.hl7")
