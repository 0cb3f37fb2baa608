import json
import re
from pathlib import Path

import jsonschema
import polars as pl

from evenhand.auditing.read.cards import read_card
from evenhand.files.documents import read_document


def test_blank_card_claims_nothing_and_its_examples_load(cli):
    assert cli("init").status == 0
    card = Path("card.yaml")
    assert read_card(card).model_dump(exclude_defaults=True).keys() == {"version", "name"}
    schema = json.loads(Path("card.schema.json").read_text("utf-8"))
    jsonschema.validate(read_document(card), schema)
    card.write_text(re.sub(r"(?m)^#(?=  )", "", card.read_text("utf-8")), "utf-8")
    Path("LICENSE.txt").write_text("CC BY 4.0")
    jsonschema.validate(read_document(card), schema)
    assert [entry.source for entry in read_card(card).licences] == ["website", "download"]


def test_init_never_overwrites(cli):
    Path("card.yaml").write_text("name: mine")
    assert "Kept card.yaml" in cli("init").out
    Path("study.yaml").write_text("title: mine")
    assert cli("init").status == 2
    assert (Path("card.yaml").read_text(), Path("study.yaml").read_text()) == ("name: mine", "title: mine")


def test_card_prefilled_from_real_cases_matches_pandas_and_passes_its_own_checks(cli, shared_data):
    import pandas as pd

    cases = shared_data / "touchstone" / "metaTotalSeg.csv"
    assert cli("init", "--cases", cases, "--out", "study").status == 0
    card, table = read_card(Path("study/card.yaml")), pd.read_csv(cases, sep=";")
    assert card.splits.test == (table["split"] == "test").sum()
    assert card.cohort.sex["female"] == (table["gender"] == "f").sum()
    assert card.cohort.age["40 to <60"] == table["age"].between(40, 60, inclusive="left").sum()
    assert card.cohort.age_sd == round(table["age"].std(), 1)
    assert cli("audit", "study/card.yaml", "--cases", cases, "--out", "out").status == 0
    assert set(pl.read_csv("out/checks.csv")["outcome"]) == {"agrees"}
