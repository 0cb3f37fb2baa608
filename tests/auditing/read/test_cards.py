import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.auditing.card import Card
from evenhand.auditing.policy import card_fields
from evenhand.auditing.read.cards import load_cards, parse_card, read_card
from evenhand.auditing.verb import audit
from evenhand.auditing.write.card_template import schema_text
from evenhand.core.errors import InputError
from evenhand.files.documents import read_document

SAMPLE = Path(__file__).parent / "card_v1.yaml"


def test_stored_card_of_version_one_loads_and_meets_the_published_schema():
    published = (Path(__file__).parents[3] / "docs" / "formats" / "card.schema.json").read_text("utf-8")
    assert json.loads(published) == json.loads(schema_text())
    jsonschema.validate(read_document(SAMPLE), json.loads(published))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": "x", "access": {"aproval": True}}, json.loads(published))
    card = read_card(SAMPLE)
    assert Card.model_validate(card.model_dump(mode="json")) == card
    assert (card.data.countries, card.cohort.sex) == (("NO", "Kenya"), {"female": 0.48, "male": 0.52})
    assert set(audit(SAMPLE).documentation["status"]) == {"reported", "not applicable"}


def test_left_out_false_and_not_applicable_stay_apart():
    card = parse_card(
        {"name": "x", "access": {"approval": "No", "agreement": ""}, "splits": {"test": "n/a"}}, "x"
    )
    assert (card.access.approval, card.access.agreement, card.access.available) == (False, None, None)
    assert (card.splits.test, card.splits.training, card.licences) == ("not applicable", None, None)


def test_values_and_fields_as_people_type_them():
    typed = {"Name": "x", "License": "CC0", "Data": {"Centers": "1,200"}, "task": {"modalities": "mr, ct"}}
    card = parse_card(typed | {"version": "1", "challenge": {"date": "6 Oct 2024"}}, "x")
    assert card.challenge.date == "2024-10-06"
    assert (card.licences[0].licence, card.data.centres, card.task.modalities) == (
        ("CC0",),
        1200,
        ("MRI", "CT"),
    )


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"acess": {}}, 'acess: no such field. Did you mean "access"'),
        ({"access": {"aproval": True}}, 'access > aproval: no such field. Did you mean "approval"'),
        ({"licences": [{"licnce": "MIT"}]}, 'entry 1 > licnce: no such field. Did you mean "licence"'),
        ({"approval": True}, 'belongs under "ethics" or "access"'),
        ({"licences": [{"extra_terms": ["no-comercial-use"]}]}, 'Did you mean "no-commercial-use"'),
        ({"waivers": [{"rule": "licence-mising", "reason": "x"}]}, 'Did you mean "licence-missing"'),
        ({"waivers": [{"rule": "licence-missing"}]}, "reason: Field required"),
        ({"access": {"approval": "maybe"}}, "should be true or false"),
        ({"splits": {"test": "1.000"}}, "decimal or thousands"),
        ({"cohort": {"sex": {"f": "60%", "m": "60%"}}}, "adds up to 120%"),
        ({"challenge": {"date": "06/10/2024"}}, "such as 2024-10-06"),
        ({"licences": ["CC0"] * 101}, "limit of 100"),
        ({"version": 3}, "upgrade evenhand"),
    ],
)
def test_faults_are_named_with_their_fix(document, message):
    with pytest.raises(InputError, match=message):
        parse_card({"name": "x"} | document, "card.yaml")


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["n/a", "CC BY", "50%"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["licence", "name", "terms", "f"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from(sorted(card_fields())), VALUES)
def test_any_value_gives_a_report_or_a_message(field, value):
    section, _, name = field.partition(".")
    try:
        assert audit({"name": "x", section: {name: value} if name else value}).answers
    except InputError as error:
        assert "card" in str(error)


def test_licence_file_is_read_but_none_from_elsewhere(tmp_path, monkeypatch):
    folder = tmp_path / "proposal"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for path in (folder / "LICENSE", folder / ".private", tmp_path / "elsewhere.txt"):
        path.write_text("Released under CC BY 4.0.", "utf-16")
    (folder / "card.yaml").write_text("licences: [{file: LICENSE}]")
    assert read_card(folder / "card.yaml").licences[0].terms == "Released under CC BY 4.0."
    for name in ("../elsewhere.txt", ".private"):
        (folder / "card.yaml").write_text(f"licences: [{{file: {name}}}]")
        with pytest.raises(InputError, match="Copy that file beside the card"):
            read_card(folder / "card.yaml")


def test_folder_passes_over_records_and_names_every_faulty_card(tmp_path):
    (tmp_path / "a.yaml").write_text("records: [zenodo.json]")
    (tmp_path / "zenodo.json").write_text('{"metadata": {"title": "A", "license": {"id": "cc-zero"}}}')
    (tmp_path / "study.yaml").write_text("card: a.yaml")
    loaded_cards, _, notes = load_cards(tmp_path)
    assert [loaded.card.name for loaded in loaded_cards] == ["a"]
    assert len(notes) == 2
    for name in "bc":
        (tmp_path / f"{name}.yaml").write_text("acess: {}")
    assert [Path(file).name for file in load_cards(tmp_path)[1]] == ["b.yaml", "c.yaml"]
