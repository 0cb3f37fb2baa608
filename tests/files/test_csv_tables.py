import csv
import io

import polars as pl

from evenhand.files.csv_tables import csv_bytes
from evenhand.files.tabular import parse_grids
from evenhand.study.comparison import csv_difference


def test_formulas_are_text_to_a_spreadsheet_and_read_back_unchanged():
    names = ["=1+1", "+x", "-x", "@x", "-3", 'a,"b"', "北京"]
    data = csv_bytes(pl.DataFrame({"team": names, "=n": range(7)}))
    rows = list(csv.reader(io.StringIO(data.decode())))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "'+x", "'-x", "'@x", *names[4:]]
    assert rows[0] == ["team", "'=n"]
    assert parse_grids(data, "table")[0].text("team").to_list() == names


def test_the_order_of_a_sum_does_not_change_the_bytes():
    one, other = (pl.DataFrame({"x": values}) for values in ([0.1 + 0.2, -0.0], [0.3, 0.0]))
    assert csv_bytes(one) == csv_bytes(other)
    assert b"0.30000000000000004" in csv_bytes(one, exact=True)


def test_files_agree_up_to_rounding_but_ids_are_text():
    stored = b"case,value\n001,0.3\n002,inf\n"
    assert csv_difference(stored, stored.replace(b"0.3", b"0.30000000000000004")) == ""
    assert csv_difference(stored, stored.replace(b"0.3", b"0.3000001")).startswith('row 2, column "value"')
    assert csv_difference(stored, stored.replace(b"002", b"2")).startswith('row 3, column "case"')
    assert csv_difference(stored, stored.replace(b"inf", b"")).startswith('row 3, column "value"')
