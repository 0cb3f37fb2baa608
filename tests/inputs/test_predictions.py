import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evenhand import InputError
from evenhand.inputs.choices import TableChoices
from evenhand.inputs.given import first_grids, holds_predictions
from evenhand.inputs.predictions import read_predictions

TRUTH = "case,label\n01,1\n02,0\n03,1\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(files, truth=None, **options):
        for name, text in ({"all.csv": files} if isinstance(files, str) else files).items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_text(text)
        if truth:
            (tmp_path / "truth.csv").write_text(truth)
        return read_predictions(tmp_path / "in", truth and tmp_path / "truth.csv", **options)

    return write_and_read


@pytest.mark.parametrize(
    ("files", "truth"),
    [
        ("team,case,probability\nA,01,0.9\nA,02,0.2\nA,03,0.4\nB,01,0.5\nB,02,0.7\n", TRUTH),
        ("model,id,y_true,score\nA,01,yes,0.9\nA,02,no,0.2\nA,03,yes,0.4\nB,01,yes,0.5\nB,02,no,0.7\n", None),
        ("case;label;A;B\n01;1;0,9;0,5\n02;0;0,2;0,7\n03;1;0,4;NA\n", None),
        ({"A.csv": "case,label\n01,0.9\n02,0.2\n03,0.4\n", "B.csv": "case,label\n02,0.7\n01,0.5\n"}, TRUTH),
        (
            {
                "A/out.csv": "id,prob\n01.png,0.9\n02.png,0.2\n03.png,0.4\n",
                "B/out.csv": "id,prob\n01,0.5\n02,0.7\n",
            },
            TRUTH,
        ),
    ],
)
def test_every_layout_gives_the_same_predictions(read, files, truth):
    (task,) = read(files, truth).tasks
    assert (task.kind, task.teams, task.cases) == ("classification", ("A", "B"), ("01", "02", "03"))
    assert_array_equal(task.truth, [1, 0, 1])
    assert_array_equal(task.class_scores[:, :, 1], [[0.9, 0.2, 0.4], [0.5, 0.7, np.nan]])
    assert_array_equal(task.predicted, [[1, 0, 0], [1, 1, np.nan]])


def test_class_probabilities_give_the_likeliest_class(read):
    (task,) = read("team,case,truth,p_b,p_a,p_c\nA,1,a,.2,.7,.1\nA,2,B,.1,.1,.8\nA,3,c,,,\n").tasks
    assert task.classes == ("a", "b", "c")
    assert_array_equal(task.predicted, [[0, 2, np.nan]])


def test_regression_and_survival_are_told_from_the_truth(read):
    assert read("team,case,truth,prediction\nA,1,61.5,60\nA,2,40,44\n").tasks[0].kind == "regression"
    (task,) = read("team,case,time,event,risk\nA,1,10,1,0.9\nA,2,40,0,0.1\n").tasks
    assert (task.kind, task.event.tolist(), task.predicted.tolist()) == (
        "survival",
        [True, False],
        [[0.9, 0.1]],
    )


def test_kaggle_public_and_private_parts_are_tasks(read):
    truth = "Id,target,Usage\n1,1,Public\n2,0,Private\n3,1,Private\n4,0,Ignored\n"
    tasks = read({"A.csv": "Id,target\n1,.9\n2,.1\n3,.8\n4,.3\n", "B.csv": "Id,target\n1,.2\n"}, truth).tasks
    assert {task.name: (task.teams, task.cases) for task in tasks} == {
        "Private": (("A", "B"), ("2", "3")),
        "Public": (("A", "B"), ("1",)),
    }


def test_the_positive_class_is_asked_for_and_not_guessed(read):
    table = "team,case,truth,prediction\nA,1,glioma,glioma\nA,2,lymphoma,glioma\n"
    with pytest.raises(InputError, match="`positive`"):
        read(table)
    assert read(table, positive="Glioma").tasks[0].classes == ("lymphoma", "glioma")


@pytest.mark.parametrize(
    ("table", "truth", "message"),
    [
        ("team,case,prediction\nA,01,1\nA,01,0\n", TRUTH, "row 3.*two predictions.*row 2"),
        ("team,case,prediction\nA,01,1\nA,2,0\n", TRUTH, 'row 3: case "2" is not in the truth'),
        ("team,case,prediction\nA,01,1\nA,02,maybe\n", TRUTH, 'row 3: "maybe" is not a class'),
        ("team,case,truth,prediction\nA,01,1,1\nB,01,0,1\n", None, "row 3: the truth.*differs"),
    ],
)
def test_bad_tables_are_refused_with_their_row(read, table, truth, message):
    with pytest.raises(InputError, match=message):
        read(table, truth)


@pytest.mark.parametrize(
    ("header", "expected"),
    [("team,case,probability", True), ("team,case,dice", False), ("team,hd95,confidence", False)],
)
def test_predictions_are_told_from_scores(tmp_path, header, expected):
    (tmp_path / "t.csv").write_text(f"{header}\nA,1,0.5\n")
    assert holds_predictions(first_grids([tmp_path / "t.csv"], TableChoices()), {}) is expected


def test_a_team_with_labels_alone_is_not_given_an_auc_of_zero(read):
    files = {
        "A.csv": "case,probability\n01,.9\n02,.2\n03,.4\n",
        "B.csv": "case,prediction\n01,Yes\n02,no\n03,yes\n",
    }
    predictions = read(files, TRUTH)
    assert predictions.tasks[0].class_scores is None
    assert_array_equal(predictions.tasks[0].predicted, [[1, 0, 0], [1, 0, 1]])
    assert '"B" gave labels and no probabilities' in predictions.notes[-1]


def test_teams_may_head_their_numbers_differently(read):
    files = {"A.csv": "case,probability\n01,.9\n02,.2\n", "B.csv": "case,score\n01,80%\n02,10%\n"}
    assert_array_equal(read(files, TRUTH).tasks[0].class_scores[:, :2, 1], [[0.9, 0.2], [0.8, 0.1]])


def test_two_scales_under_one_threshold_are_refused(read):
    with pytest.raises(InputError, match=r'B\.csv: "B" gave numbers outside 0 to 1'):
        read({"A.csv": "case,prob\n01,.9\n02,.2\n", "B.csv": "case,prob\n01,80\n02,10\n"}, TRUTH)


VENDORS = {
    "A.csv": "PatientID,Tumour probability,Software version\n01,.9,2.1\n02,.2,2.1\n03,.57,2.1\n",
    "B.csv": "Patient;Score (%)\n01;90,0\n02;20,0\n03;57,0\n",
    "C.csv": "patient_id,AI result,Processed\n01,Positive,1 May\n02,Negative,2 May\n03,Positive,3 May\n",
}


@pytest.mark.parametrize("names", ["ABC", "A", "B"])
def test_vendors_own_headings_give_the_same_calls(read, names):
    predictions = read({f"{name}.csv": VENDORS[f"{name}.csv"] for name in names}, TRUTH, threshold=0.57)
    assert_array_equal(predictions.tasks[0].predicted, [[1, 0, 1]] * len(names))
    assert predictions.notes


@pytest.mark.parametrize(
    ("cells", "threshold"), [("90 20 57", 50), ("90% 20% 57%", 0.5), ("0.9 0.2 0.57", 0.5)]
)
def test_percentages_are_scaled_only_where_the_threshold_needs_it(read, cells, threshold):
    table = "case,Probability (%)\n01,{}\n02,{}\n03,{}\n".format(*cells.split())
    assert_array_equal(read(table, TRUTH, threshold=threshold).tasks[0].predicted, [[1, 0, 1]])


def test_a_measurement_in_percent_is_not_scaled(read):
    (task,) = read("case,truth,Prediction (%)\n1,61.5,60\n2,40,44\n3,50,51\n").tasks
    assert_array_equal(task.predicted, [[60, 44, 51]])


@pytest.mark.parametrize("headings", ["Benign probability,Version", "Left score,Right score"])
def test_a_doubtful_heading_is_not_guessed(read, headings):
    with pytest.raises(InputError, match=r'columns=\{"prediction"'):
        read(VENDORS | {"D.csv": f"case,{headings}\n01,.9,1\n02,.2,1\n"}, TRUTH)


def test_a_telling_word_in_one_teams_name_drops_no_other_team(read):
    assert read("case,Risk score A,B\n01,.9,.8\n02,.2,.1\n", TRUTH).tasks[0].teams == ("B", "Risk score A")
