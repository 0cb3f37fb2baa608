import pytest

from evenhand.core.errors import InputError
from evenhand.surveying.read.screening import read_screenings
from evenhand.surveying.screenings import Remarks


@pytest.fixture
def read(tmp_path):
    def cards_and_problems(text):
        (tmp_path / "sheet.csv").write_text(text)
        screenings = read_screenings([tmp_path / "sheet.csv"], remarks := Remarks())
        return [one.card for one in screenings], [f"{source}: {why}" for source, why in remarks.left_out]

    return cards_and_problems


def test_headings_as_people_type_them_and_entries_past_the_templates(read):
    (card,), _ = read(
        "Task,Data Centers,Licenses 1 License,licences.7.licence,# mine\n007,3,MIT,CC0; CC BY,x\n"
    )
    assert (card.name, card.data.centres) == ("007", 3)
    assert [entry.licence for entry in card.licences] == [("MIT",), ("CC0", "CC BY")]


def test_no_licence_differs_from_a_blank_cell(read):
    cards, _ = read("name,licences,licences.1.licence\na,none,\nb,,\nc,,not reported\n")
    assert [card.licences for card in cards] == [(), None, None]


@pytest.mark.parametrize(
    ("heading", "hint"), [("acess.approval", "access.approval"), ("registration", "access.registration")]
)
def test_an_unknown_column_is_refused_rather_than_read_as_silence(read, heading, hint):
    with pytest.raises(InputError, match=f'Did you mean "{hint}"'):
        read(f"name,screener,{heading}\na,Ann,yes\n")


@pytest.mark.parametrize(
    ("row", "message"),
    [("b;1.000", "thousands mark"), ("b;1,200", "thousands mark"), ("b;#N/A", "error"), (";5", "no name")],
)
def test_a_bad_row_is_named_and_the_rest_are_read(read, row, message):
    cards, (problem,) = read(f"name;splits.test\na;10\n{row}\n")
    assert len(cards) == 1
    assert "row 3" in problem
    assert message in problem


def test_a_row_of_totals_is_no_task_but_a_task_may_be_called_overall(read):
    cards, problems = read("id,name,screener,splits.test\n1,Overall,Ann,10\n,Total,,10\n")
    assert ([card.name for card in cards], problems) == (["Overall"], [])


def test_a_licence_file_beside_the_sheet_is_read(read, tmp_path):
    (tmp_path / "LICENSE").write_text("No commercial use.")
    (card,), _ = read("name,licences.1.file\na,LICENSE\n")
    assert card.licences[0].terms == "No commercial use."


def test_a_record_that_a_card_names_is_no_task_of_its_own(tmp_path):
    (tmp_path / "dataset_description.json").write_text(
        '{"Name": "B", "BIDSVersion": "1.8.0", "License": "CC0"}'
    )
    (tmp_path / "card.yaml").write_text("name: A\nrecords: [dataset_description.json]")
    (screening,) = read_screenings([tmp_path, tmp_path / "card.yaml"], remarks := Remarks())
    assert (screening.card.licences[0].licence, remarks.left_out) == (("CC0",), [])
