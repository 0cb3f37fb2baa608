import io
import zipfile

import pytest


def table(dice):
    return "case,dice\n" + "".join(f"{n},{dice}\n" for n in range(6))


CASES = "case,sex\n" + "".join(f"{n},{'FM'[n % 2]}\n" for n in range(6))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def test_files_are_removed_and_moved_inside_a_zip_and_added_later(visit):
    inner = zipped({"c.csv": table(0.3), "d.csv": table(0.4)})
    files = {
        "all/a.csv": table(0.1),
        "all/b.csv": table(0.2),
        "all/more.zip": inner,
        "all/patients.csv": CASES,
    }
    visitor = visit(scores={"all.zip": zipped(files)})
    assert 'name="to-cases" value="all.zip/all/patients.csv"' in visitor.answer()
    assert "Remove all/more/d.csv" in visitor.files(remove="scores:all.zip/all/more.zip/c.csv")
    visitor.files(remove="scores:all/more/d.csv", scores={"all/e.csv": table(0.5)})
    assert 'name="by:sex" checked' in visitor.answer({"to-cases": "all/patients.csv"})
    assert "3 teams (a, b and e)" in visitor.answer()
    assert "took the place" in visitor.files(scores={"all/e.csv": table(0.6)})
    visitor.files(remove="scores:all")
    assert [path.name for path in visitor.workspace.files.folder.iterdir()] == ["patients.csv"]


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        (CASES, True),
        ("case,age,weight\n1,50,70.5\n2,60,80.5\n", True),
        ("case,ward\n1,east\n2,west\n", True),
        ("case,site,unet\n1,x,0.5\n2,y,0.7\n", False),
        ("case,label\n1,benign\n2,malignant\n", False),
        ("case,site,hd95\n1,x,5\n2,y,7\n", False),
    ],
)
def test_only_a_table_of_cases_is_offered_that_place(visit, text, offered):
    assert ('name="to-cases"' in visit(scores={"a.csv": table(0.5), "other.csv": text}).files()) == offered


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ({"all.zip": zipped({"a.csv": table(0.1), "b.csv": table(0.2)})}, "c.csv"),
        ({"all.zip": zipped({"x/a.csv": table(0.1), "x/b.csv": table(0.2)})}, "c.csv"),
        ({"all/a/dice.csv": table(0.1), "all/b/dice.csv": table(0.2)}, "c/dice.csv"),
    ],
)
def test_a_late_team_is_offered_its_place_among_the_others(visit, early, late):
    visitor = visit(scores=early)
    visitor.files(scores={late: table(0.3)})
    top = late.partition("/")[0]
    assert f'name="gather" value="{top}"' in visitor.answer()
    assert "3 teams (a, b and c)" in visitor.answer({"gather": top})
