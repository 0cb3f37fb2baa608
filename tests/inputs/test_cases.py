import polars as pl
import pytest

from evenhand import InputError
from evenhand.inputs.cases import read_cases


def table(**columns):
    return pl.DataFrame(columns, strict=False)


def test_the_id_column_is_found_by_its_content(tmp_path):
    (tmp_path / "c.csv").write_text("patient;Untersuchung;Age;contrast\np1;s1;50,5;none\np1;s2;NA;?\n")
    cases = read_cases(tmp_path / "c.csv", ids=["s2", "s1"]).aligned(["s2", "s1"])
    assert cases.numbers["Age"].to_list() == [None, 50.5]
    assert cases.text["contrast"].to_list() == [None, "none"]
    assert cases.column("age") == "Age"
    assert cases.clusters("patient").tolist() == [0, 0]


def test_a_case_that_the_table_lacks_is_unknown_and_noted():
    cases = read_cases(table(case=["A1", "a2"], sex=["f", "m"])).aligned(["a1.nii.gz", "a2", "a3"])
    assert cases.text["sex"].to_list() == ["f", "m", None]
    assert "no row for 1 scored case" in cases.notes[-1]
    with pytest.raises(InputError, match='unknown for 1 case \\("a3"\\)'):
        cases.clusters("sex")


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ([7, 100], 'has case "7" where the scores have "007"'),
        (["x", "y"], "none of its case ids"),
        (["a", "a"], "row 2.*also in row 1"),
    ],
)
def test_ids_that_do_not_match_are_explained(own, message):
    with pytest.raises(InputError, match=message):
        read_cases(table(case=own, sex=["f", "m"])).aligned(["007", "100"])


def test_of_several_tables_the_first_with_a_value_wins():
    cases = read_cases(
        [table(case=["a", "b"], Age=[50, None]), table(id=["A", "b", "c"], age=[1, 2, 3], sex="f")]
    )
    assert cases.numbers.rows() == [("a", 50), ("b", 2), ("c", 3)]
    assert cases.attributes == ["Age", "sex"]
