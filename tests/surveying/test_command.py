import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import yaml

from tests.surveying.corpus import card, write_cards


@pytest.fixture
def disputed(tmp_path):
    ann = card("Liver", "Ann", access={"approval": True}, data={"centres": 2})
    return write_cards(tmp_path / "cards", [ann, card("Liver", "Bob", data={"centres": 3})])


def settle_first_row(path, decision, by):
    book = openpyxl.load_workbook(path)
    book.active["G2"], book.active["H2"] = decision, by
    book.save(path)
    return Path(path).read_bytes()


def test_two_rounds_of_decisions_in_place_in_one_folder(cli, disputed):
    assert cli("survey", disputed, "--out", "out").status == 0
    first = settle_first_row("out/decisions-1.xlsx", 4, "Cy")
    assert cli("survey", disputed, "--out", "out").status == 2  # the decisions were forgotten
    assert cli("survey", disputed, "--out", "out", "--decisions", "out/decisions-1.xlsx").status == 0
    merged = yaml.safe_load(Path("out/merged-cards/liver.yaml").read_text())
    assert merged["unsettled"] == {"access.approval": {"Ann": True, "Bob": False}}
    assert "approval" not in merged["access"]

    settle_first_row("out/decisions-2.xlsx", "agree with Ann", "Di")
    assert cli("survey", disputed, "--out", "out", "--decisions", "out/decisions-2.xlsx").status == 0
    merged = yaml.safe_load(Path("out/merged-cards/liver.yaml").read_text())
    assert (merged["data"]["centres"], merged["access"]["approval"], merged["screener"]) == (
        4,
        True,
        "Ann; Bob",
    )
    assert merged["decided_by"] == {"data.centres": "Cy", "access.approval": "Di"}
    assert "unsettled" not in merged
    assert Path("out/decisions-1.xlsx").read_bytes() == first


def test_decisions_typed_into_disagreements_csv_stay_there(cli, disputed):
    cli("survey", disputed, "--out", "out")
    sheet = Path("out/disagreements.csv")
    pl.read_csv(sheet, infer_schema=False).with_columns(decision=pl.lit("Bob")).write_csv(sheet)
    edited = sheet.read_bytes()
    for _ in range(2):
        assert cli("survey", disputed, "--out", "out", "--decisions", sheet).status == 0
    assert set(pl.read_csv("out/disagreements_updated.csv")["status"]) == {"decided"}
    assert cli("survey", disputed, "--out", "out").status == 2
    assert sheet.read_bytes() == edited


@pytest.mark.parametrize("out", ["cards/out", "cards"])
def test_results_among_the_cards_are_not_read_as_cards(cli, disputed, out):
    summaries = []
    for _ in range(2):
        assert cli("survey", disputed, "--out", out).status == 0
        summaries.append(Path(out, "summary.csv").read_bytes())
    assert summaries[0] == summaries[1]
    assert pl.read_csv(Path(out, "skipped.csv")).is_empty()


@pytest.fixture
def secret(tmp_path):
    """Every text that a screener can type names the challenge."""
    texts = {
        "challenge": {"name": "Zorblax 2020", "series": "Zorblax", "venue": "Zorblax workshop", "year": 2020}
        | {
            "prize_amount": 5,
            "prize_currency": "Zorblax coins",
            "awards": "Zorblax cup",
            "submission_types": "Zorblax",
        },
        "task": {"modalities": "Zorblax scan", "body_regions": "Zorblax", "problems": "zorblaxing"},
        "data": {"countries": "Zorblaxia"},
        "licence": "The Zorblax Data Licence",
    }
    cards = [
        card("Zorblax liver", "Zorblax team", **texts),
        card("Zorblax liver", "Bob", access={"approval": True}, **texts),
    ]
    for number in range(4):
        cards.append(
            card(f"a{number}", challenge={"name": f"Alpha{number}", "venue": "Zorblax2021 satellite"})
        )
        cards.append(card(f"b{number}", challenge={"name": f"Beta{number}", "venue": "ISBI"}))
    folder = write_cards(tmp_path / "zorblax", cards)
    (folder / "zorblax.yaml").write_text("name: Zorblax\nzorblax: 1")
    (folder / "zorblax-decisions.csv").write_text("task,field,decision\nZorblax lung,access.approval,yes\n")
    return folder


def test_aggregate_only_names_nothing_even_over_an_earlier_run(cli, secret):
    cli("survey", secret, "--out", "out")
    outcome = cli(
        "survey", secret, "--out", "out", "--aggregate-only", "--decisions", secret / "zorblax-decisions.csv"
    )
    assert outcome.status == 0
    assert "zorblax" not in (outcome.out + outcome.err).lower()
    assert "1 card or sheet left out" in outcome.out
    for path in Path("out").rglob("*"):
        assert "zorblax" not in str(path)
        assert path.suffix != ".xlsx"
        assert path.is_dir() or b"zorblax" not in path.read_bytes().lower(), path
    assert len(json.loads(Path("out/result.json").read_text())["inputs"]) == 1
    summary = pl.read_csv("out/summary.csv")
    assert summary.filter(pl.col("count") > 0, topic="venue").select("label", "count").rows() == [
        ("other", 5),
        ("ISBI", 4),
    ]
    assert pl.read_csv("out/disagreements.csv")["field"].to_list() == ["access.approval"]


def test_aggregate_only_refuses_a_folder_that_would_keep_names(cli, secret):
    cli("survey", secret, "--out", "out")
    settle_first_row("out/decisions-1.xlsx", "yes", "Cy")
    outcome = cli("survey", secret, "--out", "out", "--aggregate-only")
    assert (outcome.status, "empty --out" in outcome.err) == (2, True)


def test_aggregate_only_names_nothing_in_an_error(cli, secret):
    outcome = cli("survey", secret / "zorblax.yaml", "--aggregate-only")
    assert (outcome.status, "zorblax" in outcome.err.lower()) == (2, False)


def test_the_template_never_replaces_a_file_and_is_no_survey_while_empty(cli):
    assert cli("survey", "--template", "sheet.xlsx").status == 0
    assert "exists already" in cli("survey", "--template", "sheet.xlsx").err
    assert "not a screening sheet with rows" in cli("survey", "sheet.xlsx").err


@pytest.mark.parametrize("arguments", [(), ("nowhere",), (".",)])
def test_nothing_to_survey_is_a_message(cli, arguments):
    outcome = cli("survey", *arguments)
    assert (outcome.status, bool(outcome.err)) == (2, True)
