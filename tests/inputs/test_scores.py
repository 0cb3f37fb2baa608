import codecs
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from evenhand import InputError
from evenhand.files import delimited, memory, tabular
from evenhand.inputs.scores import read_scores

LONG = "team,case,metric,value\nA,001,dice,0.9\nA,002,dice,0.8\nZoë,001,dice,0.7\nZoë,002,dice,\n"
VALUES = [[[0.9], [0.8]], [[0.7], [np.nan]]]


@pytest.fixture
def read(tmp_path):
    def write_and_read(files, **options):
        named = files if isinstance(files, dict) else {"scores.csv": files}
        for name, content in named.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_scores(tmp_path if len(named) > 1 else tmp_path / next(iter(named)), **options)

    return write_and_read


def assert_is_the_clean_table(scores):
    (task,) = scores.tasks
    assert (task.teams, task.cases) == (("A", "Zoë"), ("001", "002"))
    assert [(m.region, m.metric.name.lower()) for m in task.measures] == [("", "dice")]
    assert_array_equal(task.values, VALUES)


SAVED = {
    "clean": LONG,
    "semicolons and decimal commas": LONG.replace(",", ";").replace(".", ","),
    "tabs": LONG.replace(",", "\t"),
    "bom": codecs.BOM_UTF8 + LONG.encode(),
    "latin-1": LONG.encode("latin-1"),
    "utf-16": LONG.encode("utf-16"),
    "utf-16 with no bom": LONG.encode("utf-16-le"),
    "decomposed accents": LONG.replace("ë", "e\u0308", 1),
    "old line ends": LONG.replace("\n", "\r"),
    "title and blank rows": "Final results, 2024\n\n" + LONG.replace("Zoë,001", "\n,,,\n  \nZoë,001"),
    "separator line": "sep=,\n" + LONG,
    "other letter case": LONG.replace("team,case", "Team ,CASE").replace("A,002,dice", "A,002,Dice"),
    "a full stop": LONG.replace("Zoë,002", "Zoë.,002") + "Zoë,003,dice,\n",
    "synonyms": LONG.replace("team,case,metric,value", "Algorithm,Image ID,measure,score"),
    "na": LONG.replace("dice,\n", "dice,NA\n"),
    "percent": LONG.replace("0.9", "90%").replace("0.8", "80 %").replace("0.7", "70%"),
    "summary rows": LONG + "A,mean,dice,0.85\nA,Std. dev,dice,0.05\nTotal,,,2.4\n",
    "repeated header": LONG.replace("Zoë,001", "team,case,metric,value\nZoë,001"),
    "spaces": LONG.replace(",", " , "),
    "gzip": gzip.compress(LONG.encode()),
    "metric columns": "team,case,dice\nA,001,0.9\nA,002,0.8\nZoë,001,0.7\n",
    "pandas index": ",team,case,dice\n0,A,001,0.9\n1,A,002,0.8\n2,Zoë,001,0.7\n",
    "team columns": {"dice.csv": "case,A,Zoë\n001,0.9,0.7\n002,0.8,\nmean,0.85,0.7\n"},
    "case columns": {"dice.csv": "team,001,002\nA,0.9,0.8\nZoë,0.7,\n"},
    "a file per team": {
        "A.csv": "case,dice\n001,0.9\n002,0.8\n",
        "Zoë.tsv": "id\tdice\n001\t0.7\n",
        "._A.csv": "x",
    },
    "a folder per team": {
        "A/scores.csv": "case,dice\n001,0.9\n002,0.8\n",
        "Zoë/scores.csv": "case,dice\n001,0.7\n",
    },
    "team and metric in the name": {
        "A_dice.csv": "case,value\n001,0.9\n002,0.8\n",
        "Zoë_dice.csv": "case,value\n001,0.7\n",
    },
}


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_give_the_clean_table(read, form, fast, monkeypatch):
    monkeypatch.setattr(delimited, "FAST_PARSER_BYTES", 0 if fast else 10**9)
    assert_is_the_clean_table(read(SAVED[form]))


def test_frames_parquet_and_workbooks_give_the_clean_table(tmp_path):
    frame = pl.read_csv(LONG.encode(), schema_overrides={"case": pl.String})
    frame.write_parquet(tmp_path / "s.parquet")
    frame.write_excel(tmp_path / "s.xlsx", position="B3")
    with pd.ExcelWriter(tmp_path / "sheets.xlsx") as book:
        for (team,), own in frame.group_by("team"):
            own.drop("team").to_pandas().to_excel(book, sheet_name=team, index=False)
    for source in (frame, frame.to_pandas(), frame.to_pandas().set_index("case"), *tmp_path.iterdir()):
        assert_is_the_clean_table(read_scores(source))


def test_a_workbook_keeps_every_digit(tmp_path):
    pl.DataFrame({"team": ["A"], "case": [7], "dice": [0.123456789012345]}).write_excel(tmp_path / "s.xlsx")
    (task,) = read_scores(tmp_path / "s.xlsx").tasks
    assert (task.cases, task.values.item()) == (("7",), 0.123456789012345)


@pytest.mark.parametrize(
    "files",
    [
        "team,case,dice_liver,Spleen dice,hd95 (liver),hd95_spleen,mean_dice\nA,1,.1,.2,3,4,.15\n",
        ",,dice,,hd95,\nteam,case,liver,spleen,liver,spleen\nA,1,.1,.2,3,4\n",
        {
            "A/dice.csv": "name,liver,spleen,mean\n1,.1,.2,.15\n",
            "A/hd95.csv": "name,liver,spleen\n1,3,4\n",
            "B/dice.csv": "name,liver\n1,\n",
        },
    ],
)
def test_regions_are_read_from_column_names(read, files):
    (task,) = read(files).tasks
    found = {
        (m.region.lower(), m.metric.name): v for m, v in zip(task.measures, task.values[0, 0], strict=True)
    }
    assert found == {
        ("liver", "dice"): 0.1,
        ("spleen", "dice"): 0.2,
        ("liver", "hd95"): 3,
        ("spleen", "hd95"): 4,
    }


def test_a_table_with_no_metric_column_takes_the_declared_one(read):
    scores = read("task,alg_name,case,value\nT1,A,1,3\nT2,A,1,4\nT2,B,1,5\n", metrics={"cost": "lower"})
    assert [(t.name, t.teams, t.measures[0].metric.direction) for t in scores.tasks] == [
        ("T1", ("A",), "lower"),
        ("T2", ("A", "B"), "lower"),
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2.5"], [1234.5, 2.5]),
        (["1.234,5", "2,5"], [1234.5, 2.5]),
        (["1\u00a0234,5", "1,250"], [1234.5, 1.25]),
        (["1,250", "2,500"], [1.25, 2.5]),
        (["１２.５", "∞"], [12.5, np.inf]),
        (["1e1", "Inf"], [10, np.inf]),
    ],
)
def test_numbers_as_people_write_them(read, cells, expected):
    table = "team;case;hd95\n" + "".join(f"A;{index};{cell}\n" for index, cell in enumerate(cells))
    assert read(table).tasks[0].values.ravel().tolist() == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            LONG + "A,001,dice,0.88\n",
            r'row 6: team "A" has two dice values for case "001" \(0.88 here, 0.9 in row 2\)',
        ),
        (LONG + "A,001,wobble,3\n", 'row 6: is a higher or a lower "wobble" better'),
        ("team,case,dice,dice_loss\nA,1,0.9,0.1\n", '"dice_loss"'),
        (LONG.replace("0.8", "about 0.8"), 'row 3, column "value": "about 0.8" is not a number'),
        (LONG.replace("0.8", "0,8"), "row 3: cell 5 has no column name"),
        (LONG.replace("A,002", 'A,"002'), "row 3: a quotation mark"),
        (LONG.replace("A,002", ",002"), "row 3: this score has no team"),
        (LONG.replace("Zoë,00", "Zoë,"), 'has case "1" where .* has "001"|has case "001" where .* has "1"'),
        (LONG.replace("Zoë,00", "Zoë,x"), "none of the case ids"),
        (LONG.replace("0.7", "70"), "row 4: .* one scale"),
        (
            LONG.replace("dice", "hd95").replace("0.8", "-1"),
            "row 3: hd95 runs from 0 to inf, so -1 is impossible",
        ),
        ('team,case,hd95\nA,1,"1,234"\nA,2,2.5\n', "row 2.*decimal mark or a thousands mark"),
        ("team,dice\nA,0.9\nB,0.8\n", "averages alone"),
        ("team,case,dice,dice\nA,1,0.9,0.8\n", 'two columns are named "dice"'),
        ("team,case,metric,value\n", "no rows"),
        ("", "no rows"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_bad_tables_name_the_place(read, files, message):
    with pytest.raises(InputError, match=f"(?s)scores.csv.*({message})"):
        read(files)


def test_a_misspelt_metric_is_not_passed_over(read):
    with pytest.raises(InputError, match='Did you mean "dice"'):
        read(LONG, penalties={"dise": 0})


def test_whatever_is_skipped_is_noted(read):
    notes = " ".join(read("Title\n" + LONG + "A,003,dice,\nA,mean,dice,0.85\n").notes)
    assert all(
        part in notes for part in ("1 row above the header", "1 summary row", "1 case for which no team")
    )


@given(st.permutations(LONG.splitlines()[1:]))
def test_row_order_changes_nothing(rows):
    text = "\n".join(["team,case,metric,value", *rows])
    assert_is_the_clean_table(read_scores(pl.read_csv(text.encode(), infer_schema=False)))


def test_touchstone_reads_as_it_lies(shared_data):
    (task,) = read_scores(shared_data / "touchstone" / "results").tasks
    assert task.values.shape == (19, 616, 18)
    assert (~np.isnan(task.values).all(axis=0)).sum() == 6676


@pytest.mark.parametrize("rescale", [np.log, np.exp, lambda x: 2 * x, lambda x: 1000 * x, lambda x: x + 0.12])
def test_a_rescaled_metric_is_used_as_it_is_with_a_note(rescale):
    values = rescale(np.array([0.9, 0.8, 0.7, 0.3]))
    scores = read_scores(pl.DataFrame({"team": list("AABB"), "case": list("1212"), "dice": values}))
    metric = scores.tasks[0].measures[0].metric
    assert_array_equal(scores.tasks[0].values.ravel(), values)
    assert metric.low <= values.min() <= values.max() <= metric.high
    assert "rescaled" in scores.notes[-1]


@pytest.mark.parametrize("slip", ["9.1", "-1", "inf", "999"])
def test_a_slip_or_a_failure_code_is_refused(read, slip):
    with pytest.raises(InputError, match=f"row 3: dice runs from 0 to 1, so {slip} is impossible"):
        read(LONG.replace("0.8", slip))


def test_a_team_named_like_a_metric_stays_a_team(read):
    assert read({"dice.csv": "case,HD-BET,unet\n1,0.9,0.8\n"}).tasks[0].teams == ("HD-BET", "unet")


def test_a_large_parquet_file_is_held_as_codes_and_reads_the_same(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    rows = [
        (f"team {team}", case, region, "dice", None if rng.random() < 0.1 else str(rng.random()), sex)
        for team in range(300)
        for case, sex in (("001", "F"), (" 002", None), ("003", "M"), ("mean", None))
        for region in ("liver", "tumour")
    ]
    columns = ["team", "case", "region", "metric", "value", "sex"]
    pl.DataFrame(rows, columns, orient="row").write_parquet(tmp_path / "scores.parquet")
    plain = read_scores(tmp_path / "scores.parquet")
    monkeypatch.setattr(tabular, "CODED_FROM_CELLS", 0)
    coded = read_scores(tmp_path / "scores.parquet")
    assert list(coded.tasks[0].cases) == ["001", "002", "003"]
    assert (coded.tasks[0].teams, coded.notes) == (plain.tasks[0].teams, plain.notes)
    assert_array_equal(coded.tasks[0].values, plain.tasks[0].values)


@pytest.mark.parametrize("rows", [50_000, 400_000])  # one for each parser
def test_a_table_that_cannot_fit_in_memory_is_refused_before_it_is_parsed(read, monkeypatch, rows):
    monkeypatch.setattr(memory, "memory_limit", lambda: 2**23)
    packed = gzip.compress(b"team,case,metric,value\n" + b"A,001,dice,0.9\n" * rows, 1)
    with pytest.raises(InputError, match=r"scores.csv.gz needs about .* GiB of memory"):
        read({"scores.csv.gz": packed})
