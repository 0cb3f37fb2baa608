"""No change to a table passes in silence, and every flag that the reading offers works."""

import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import evenhand
from evenhand.core.reading import collecting_reading
from evenhand.core.scores import Scores
from evenhand.inputs.given import read_given
from tests.inputs.synthetic import (
    AGE,
    CASES,
    COIN,
    DICE,
    LABELS,
    SHARES,
    TIME,
    TIMES,
    TRUTH,
    board,
    long,
    ranked,
    wide,
    workbook,
)

VALID = {
    "long scores": long(DICE, "dice"),
    "long probabilities": long(SHARES, "probability", truth=TRUTH),
    "wide probabilities": wide(SHARES, truth=TRUTH),
    "wide labels": wide(LABELS, truth=TRUTH),
    "wide regression": wide(TIMES, truth=TIME),
    "survival": long({team: 1 / times for team, times in TIMES.items()}, "risk", time=TIME, event=TRUTH),
}
HEADINGS = [
    "Befund",
    "x1",
    "Site",
    "label",
    "status",
    "time",
    "score",
    "Vendor",
    "class",
    "months",
    "hd95",
    "id",
]
CODINGS = [
    ("no", "yes"),
    ("1", "2"),
    ("1", "0"),
    ("-1", "1"),
    ("FALSE", "TRUE"),
    ("clear", "found"),
    ("0.0", "1.0"),
]


def changed(table, rng):
    """The table with one change, and the columns that the change touches."""
    heading = str(rng.choice([name for name in HEADINGS if name not in table.columns]))
    column, kind = str(rng.choice(table.columns)), rng.integers(4)
    if kind == 0:
        return table.rename({column: heading}), [heading]
    if kind == 1 and (coded := [name for name in table.columns if table[name].n_unique() == 2]):
        column, coding = str(rng.choice(coded)), CODINGS[rng.integers(len(CODINGS))]
        return table.with_columns(pl.col(column).replace_strict(dict(enumerate(coding)))), [column]
    if kind == 2:
        return table[rng.permutation(table.height)].select(rng.permutation(table.columns).tolist()), []
    values = [COIN, AGE, TIME, TRUTH, rng.random(CASES), np.where(COIN, "a", "b")][rng.integers(6)]
    return table.with_columns(pl.Series(heading, np.resize(values, table.height))), [heading]


def read(table):
    """The numbers that would be ranked, the reading, and the doubts."""
    with collecting_reading() as lines:
        given = read_given(table, None, None, 0.5, None, {})
    whole = given if isinstance(given, Scores) else given.predictions
    fields = ("teams", "cases", "values", "kind", "truth", "event", "predicted", "class_scores")
    content = [np.asarray(getattr(task, name, None)).tolist() for task in whole.tasks for name in fields]
    return content, lines, whole.doubts


@pytest.mark.parametrize("layout", VALID)
def test_a_change_keeps_the_result_or_is_named_or_asked_about(layout):
    rng, (content, lines, _) = np.random.default_rng(0), read(VALID[layout])
    same = 0
    for _ in range(30):
        table, touched = changed(VALID[layout], rng)
        try:
            now, new_lines, doubts = read(table)
        except evenhand.InputError:
            assert touched, "the order of rows and columns never matters"
            continue
        assert {f'column "{name}"' for name in table.columns} <= {line.item for line in new_lines}
        same += now == content
        if now != content and not doubts:
            assert touched
            decisive = [line for line in new_lines if line.decisive and line not in lines]
            # Turning 0 and 1 round in one column gives another valid table, which nothing can tell from a true one.
            assert decisive or table.columns == VALID[layout].columns, table
    assert same >= 10


def test_every_printed_flag_is_accepted_and_changes_the_reading(cli):
    wide(SHARES, truth=TRUTH, Hospital=COIN, place=np.where(COIN, "a", "b")).write_csv("wide.csv")
    long(TIMES, "days", time=TIME, event=TRUTH).write_csv("survival.csv")
    long(DICE, "dice", hd95=TIME).write_csv("scores.csv")
    wide(DICE, age=AGE / 100).write_csv("dice.csv")
    tried = set()
    for path in sorted(Path().glob("*.csv")):
        before = ranked(path).reading
        for override in before["override"].unique(maintain_order=True):
            name, _, value = override.partition(" ")
            kind = (path, name, value.rpartition("=")[2] if name == "--role" else "")
            if not value or value.endswith(("NAME", "NAME=attribute", "VALUE", "NUMBER")) or kind in tried:
                continue
            tried.add(kind)
            outcome = cli("rank", path, *shlex.split(override), "--resamples", "0", "--out", "o")
            if (path.name, override) in {
                ("scores.csv", "--task classification"),
                ("dice.csv", "--task classification"),
                ("survival.csv", "--task classification"),
            }:
                assert outcome.status == 0 or "truth" in outcome.err
                continue
            assert outcome.status == 0, (override, outcome.err)
            after = pl.read_csv("o/reading.csv", infer_schema=False)
            assert set(after["item", "read_as"].rows()) != set(before["item", "read_as"].rows()), override
    assert {name for _, name, _ in tried} >= {
        "--role",
        "--ignore",
        "--task",
        "--positive",
        "--predicts",
        "--metric",
    }


def test_score_takes_the_same_options_from_flags_and_from_a_study(cli):
    truth = wide(Befund=np.where(AGE < 35, -1, TRUTH), other=COIN)
    workbook("truth.xlsx", Old=wide(Befund=COIN), New=truth)
    wide(SHARES, Flag=TRUTH, Extra=TRUTH).write_csv("teams.csv")
    flags = "--column truth=Befund --sheet New --ignore-label -1 --ignore Flag --role Extra=attribute"
    outcome = cli(
        "score", "--references", "truth.xlsx", "--predictions", "teams.csv", *flags.split(), "--out", "o"
    )
    assert outcome.status == 0, outcome.err
    Path("study.yaml").write_text(
        "rank: {resamples: 0}\nsubgroups: false\nscores: teams.csv\ntruth: truth.xlsx\ncolumns: {truth: Befund}\n"
        "sheets: New\nignore_labels: -1\nignore: Flag\nroles: {Extra: attribute}\ntask: classification\n"
    )
    expected = board(ranked(wide(SHARES, truth=TRUTH).filter(AGE >= 35)))
    assert board(evenhand.run("study.yaml")) == expected
    means = pl.read_csv("o/means.csv").filter(metric="auc")
    assert means.select("team", pl.col("value").round(9)).rows() == expected


@pytest.mark.parametrize(
    "options", [{"roles": {"Astr": "team"}}, {"columns": {"prediction": "Astr"}}, {"ignore_labels": ["Astr"]}]
)
def test_a_misspelt_override_is_refused(options):
    with pytest.raises(evenhand.InputError, match="Astr"):
        ranked(VALID["wide probabilities"], **options)


def test_the_reading_names_no_case(tmp_path):
    pl.DataFrame({"team": ["A", "B"], "k001": [0.9, 0.8], "k002": [0.7, 0.6]}).write_csv(
        tmp_path / "dice.csv"
    )
    for source in (tmp_path / "dice.csv", *VALID.values()):
        assert "k00" not in ranked(source).reading.write_csv()
