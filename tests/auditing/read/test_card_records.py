"""Outside records, and the Croissant round trip. Every record here is synthetic."""

import json
from pathlib import Path

import mlcroissant
import pytest

from evenhand.auditing.read.card_records import read_record
from evenhand.auditing.read.cards import read_card
from evenhand.auditing.statements import licence_label
from evenhand.auditing.verb import audit
from evenhand.core.errors import InputError

SAMPLE = Path(__file__).parent / "card_v1.yaml"
ADDRESS = "https://creativecommons.org/licenses/by-nc/4.0/legalcode"
HUGGING_FACE = """---
pretty_name: Scans
license: cc-by-nc-4.0
extra_gated_prompt: You agree not to re-identify anyone.
dataset_info:
  splits:
  - {name: train, num_examples: 80}
  - {name: test, num_examples: 20}
---
# Scans
"""
DATACITE = {
    "titles": [{"title": "Scans"}],
    "rightsList": [
        {"rights": "Restricted Access", "rightsUri": "info:eu-repo/semantics/restrictedAccess"},
        {"rightsUri": ADDRESS, "rightsIdentifier": "cc-by-nc-4.0"},
    ],
}
DATACITE_XML = f"""<?xml version="1.0" encoding="UTF-8"?>
<resource xmlns="http://datacite.org/schema/kernel-4"><titles><title>Scans</title></titles><rightsList>
<rights rightsURI="{ADDRESS}"/><rights rightsURI="http://purl.org/coar/access_right/c_f1cf"/></rightsList></resource>"""
RECORDS = {
    "README.md": (HUGGING_FACE, {"registration": True, "agreement": True}),
    "zenodo.json": (
        {
            "doi": "10.5281/zenodo.1",
            "metadata": {"title": "Scans", "license": {"id": "cc-by-nc-4.0"}, "access_right": "closed"},
        },
        {"available": False, "url": "https://doi.org/10.5281/zenodo.1"},
    ),
    "invenio.json": (
        {
            "metadata": {"title": "Scans", "rights": [{"id": "cc-by-nc-4.0"}]},
            "access": {"files": "restricted"},
        },
        {"approval": True},
    ),
    ".zenodo.json": ({"title": "Scans", "upload_type": "dataset", "license": "CC-BY-NC-4.0"}, {}),
    "datacite.json": ({"data": {"attributes": DATACITE}}, {"approval": True}),
    "datacite.xml": (DATACITE_XML, {"context_limited": True}),
    "dataset_description.json": ({"Name": "Scans", "BIDSVersion": "1.9.0", "License": "CC BY-NC 4.0"}, {}),
    "croissant.json": (
        {
            "@context": {},
            "@type": "sc:Dataset",
            "name": {"en": "Scans"},
            "license": ADDRESS,
            "usageInfo": {"termCode": "DUO_0000026"},
        },
        {"approval": True},
    ),
}


def write(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


@pytest.mark.parametrize("name", RECORDS)
def test_record_stands_in_for_a_card_and_is_a_source_that_may_conflict(tmp_path, name):
    content, access = RECORDS[name]
    card = read_card(write(tmp_path / name, content))
    assert (card.name, licence_label(card)) == ("Scans", "CC-BY-NC-4.0")
    assert card.access.model_dump(exclude_none=True) == access
    for licence, conflicts in (("CC BY 4.0", True), ("CC BY-NC", False)):
        findings = audit(write(tmp_path / "card.yaml", f"licences: {licence}\nrecords: [{name}]")).findings
        assert (
            any(name in text for text in findings.filter(rule="conflicting-sources")["message"]) == conflicts
        )


def test_record_fills_gaps_and_never_overrules_the_card(tmp_path):
    write(tmp_path / "README.md", HUGGING_FACE)
    path = write(tmp_path / "card.yaml", "splits: {test: 25}\nrecords: [README.md]")
    assert (read_card(path).splits.training, read_card(path).splits.test) == (80, 25)
    assert '"splits.test" is 20' in audit(path).findings.filter(rule="record-conflict")["message"].item()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "# No metadata"),
        ("a.json", "[1]"),
        ("a.xml", "<a><b></a>"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a/>'),
    ],
)
def test_what_is_no_record_gets_a_message(tmp_path, name, content):
    with pytest.raises(InputError, match=name):
        read_record(write(tmp_path / name, content))


def test_card_survives_the_round_trip_through_croissant_that_mlcroissant_accepts(tmp_path):
    first = audit(SAMPLE).save(tmp_path / "first").with_name("croissant.json")
    metadata = mlcroissant.Dataset(first).metadata
    assert not metadata.issues.errors
    assert metadata.license == ["https://spdx.org/licenses/CC-BY-NC-4.0.html"]
    assert [term["termCode"] for term in json.loads(first.read_text("utf-8"))["usageInfo"]] == ["DUO_0000046"]
    assert read_card(first) == read_card(SAMPLE)
    assert (
        audit(first).save(tmp_path / "second").with_name("croissant.json").read_bytes() == first.read_bytes()
    )


def test_foreign_croissant_keeps_its_files_and_records(tmp_path):
    column = {"@type": "cr:Field", "@id": "rows/age", "dataType": "sc:Integer"}
    original = {
        "@context": mlcroissant.Rdf().context,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": "scans",
        "license": ADDRESS,
        "version": "2.0.0",
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": "table",
                "contentUrl": "cases.csv",
                "encodingFormat": "text/csv",
                "sha256": "0" * 64,
            }
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": "rows",
                "field": [
                    column | {"source": {"fileObject": {"@id": "table"}, "extract": {"column": "age"}}}
                ],
            }
        ],
    }
    path = write(tmp_path / "original.json", original)
    written = audit(path).save(tmp_path / "out").with_name("croissant.json")
    again = json.loads(written.read_text("utf-8"))
    assert all(again[key] == value for key, value in original.items() if key != "@context")
    assert [one.id for one in mlcroissant.Dataset(written).metadata.record_sets] == ["rows"]
    assert read_card(written) == read_card(path)


def test_licence_edited_in_a_written_file_conflicts_with_the_card_inside(tmp_path):
    written = json.loads(audit(SAMPLE).save(tmp_path / "out").with_name("croissant.json").read_text("utf-8"))
    assert (
        "conflicting-sources"
        in audit(write(tmp_path / "edited.json", written | {"license": "CC0"})).findings["rule"]
    )


@pytest.mark.parametrize(
    ("licence", "access", "codes"),
    [
        ("CC0", {}, ["0000004"]),
        ("CC0", {"agreement": None}, []),
        ("none", {}, []),
        ("For research use only", {"approval": True}, ["0000042", "0000026"]),
        ("For this challenge only", {}, ["0000027"]),
    ],
)
def test_data_use_codes_claim_no_more_than_the_card(tmp_path, licence, access, codes):
    unhindered = dict.fromkeys(("approval", "context_limited", "agreement"), False)
    report = audit({"licences": [licence], "access": unhindered | access}).save(tmp_path)
    written = json.loads(report.with_name("croissant.json").read_text("utf-8"))
    assert [term["termCode"] for term in written.get("usageInfo", [])] == [f"DUO_{code}" for code in codes]


@pytest.mark.parametrize("status", ["Restricted", " restricted ", "restricted."])
@pytest.mark.parametrize("title", ["Scans", None])
def test_zenodo_access_is_read_however_it_is_typed(tmp_path, status, title):
    record = {"metadata": {"title": title, "access_right": status}}
    assert read_card(write(tmp_path / "zenodo.json", record)).access.approval is True


def test_datacite_description_goes_on_after_a_line_break(tmp_path):
    described = "<descriptions><description>One.<br/>Two.</description></descriptions><titles>"
    path = write(tmp_path / "a.xml", DATACITE_XML.replace("<titles>", described))
    assert read_card(path).description == "One. Two."
