"""Tables that once gave a wrong leaderboard in silence, and others of their kinds. All are synthetic."""

import io
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import evenhand
from evenhand.core.reading import Ambiguous
from tests.inputs.synthetic import (
    AGE,
    CASES,
    COIN,
    DICE,
    IDS,
    LABELS,
    LOGITS,
    SHARES,
    TEAMS,
    TIME,
    TIMES,
    TRUTH,
    board,
    long,
    ranked,
    wide,
    workbook,
)

FOLDER = Path(__file__).parent / "cases"
AUCS = [(team, round(roc_auc_score(TRUTH, SHARES[team]), 9)) for team in TEAMS]
VENDORS = [0.892, 0.862, 0.784]
RISKS = {team: 1 / times for team, times in TIMES.items()}
SOME = np.arange(CASES) % 10 == 0


def case(name, **options):
    return ranked(FOLDER / name / "predictions.csv", truth=FOLDER / name / "truth.csv", **options)


def scores(result):
    return result.leaderboard["score"].round(3).to_list()


def test_a_longer_predicted_time_is_a_lower_risk():
    result = case("survival-time")
    assert (result.leaderboard["team"][0], scores(result)) == ("A", [0.841, 0.625])


def test_an_uncertain_label_is_asked_about(cli):
    command = [
        "rank",
        FOLDER / "uncertain-label/predictions.csv",
        "--truth",
        FOLDER / "uncertain-label/truth.csv",
    ]
    outcome = cli(*command)
    assert (outcome.status, "--ignore-label -1" in outcome.err) == (2, True)
    assert "AUC 0.784" in cli(*command, "--ignore-label", "-1", "--resamples", "0").out


def test_a_team_in_other_letter_case_is_one_team():
    result = case("team-case")
    assert (result.leaderboard["team"].to_list(), scores(result)[0]) == (["Aster", "Birch"], 0.886)


def test_older_monai_repeats_its_mean():
    assert ranked(FOLDER / "monai-repeated-mean").leaderboard["team"].to_list() == ["A", "B"]


@pytest.mark.parametrize("name", ["vendors-and-site", "site-coded-0-1", "two-sheets"])
def test_one_workbook_gives_the_vendors_and_the_sites(name):
    path = FOLDER / f"{name}.xlsx"
    assert scores(ranked(path)) == VENDORS
    groups = evenhand.subgroups(path).groups
    assert (set(groups["attribute"]), groups["team"].n_unique()) == ({"Site"}, 3)
    assert evenhand.subgroups(path, path, truth=path).groups.equals(groups)


@pytest.mark.parametrize(("name", "answer"), [("truth-headed-cancer", 0), ("truth-in-words", 1)])
def test_the_truth_and_the_positive_class_are_asked_for(name, answer):
    with pytest.raises(Ambiguous) as asked:
        ranked(FOLDER / f"{name}.xlsx")
    _, parameter, value = asked.value.answers[answer]
    assert scores(ranked(FOLDER / f"{name}.xlsx", **{parameter: value})) == VENDORS


NO_FLAGS = {
    "a hospital coded 0 and 1": wide(SHARES, truth=TRUTH, Hospital=COIN),
    "a hospital coded 1 to 4": wide(SHARES, truth=TRUTH, Klinik=AGE % 4 + 1),
    "a weight": wide(SHARES, truth=TRUTH, kg=TIME + 50),
    "yes and no": wide(SHARES, truth=TRUTH, Smoker=np.where(COIN, "Yes", "No")),
    "dates and remarks": wide(
        SHARES, truth=TRUTH, Date="2024-01-02", Remarks=pl.Series([None] * CASES, dtype=pl.String)
    ),
    "the scanner's vendor": wide(SHARES, truth=TRUTH, Vendor=np.where(COIN, "GE", "Canon")),
    "a patient's number": wide(SHARES, label=TRUTH, patient_id=np.arange(CASES) // 2),
    "a calendar year": wide(SHARES, truth=TRUTH, Year=AGE % 5 + 2015),
    "a word of a team's name": wide(SHARES, truth=TRUTH, **{"Aster version": np.where(COIN, "old", "new")}),
    "labels as numpy saves them": wide(SHARES, truth=[f"{label:.18e}" for label in TRUTH]),
    "row numbers": wide(SHARES, truth=TRUTH).with_row_index("Unnamed: 0"),
    "an age beside a label": long(SHARES, "probability", label=TRUTH, **{"Age (years)": AGE}),
    "a run time for each team": long(SHARES, "probability", truth=TRUTH).with_columns(
        time=pl.int_range(pl.len()) + 0.5
    ),
}


@pytest.mark.parametrize("trap", NO_FLAGS)
def test_an_added_attribute_changes_nothing(trap):
    result = ranked(NO_FLAGS[trap])
    assert board(result) == AUCS
    assert {f'column "{name}"' for name in NO_FLAGS[trap].columns} <= set(result.reading["item"])


def test_the_truth_may_be_repeated_beside_the_teams():
    assert board(ranked(wide(SHARES, label=TRUTH), truth=wide(label=TRUTH))) == AUCS


def test_sheets_hold_teams_truth_and_attributes_in_any_order(tmp_path):
    teams = {team: wide(probability=values) for team, values in SHARES.items()}
    about = wide(Scanner=COIN, kg=TIME + 50, Status=np.where(SOME, "in", "out"))
    for index, sheets in enumerate(
        [
            {"About": about, "Key": wide(label=TRUTH), "AI": wide(SHARES)},
            {**teams, "Key": wide(truth=TRUTH), "About": about, "Read me": pl.DataFrame({"a": ["b"]})},
        ]
    ):
        path = workbook(tmp_path / f"{index}.xlsx", **sheets)
        assert board(ranked(path)) == AUCS
        assert set(evenhand.subgroups(path, by=["Scanner"]).groups["group"]) == {"0", "1"}


def test_scores_and_attributes_share_a_table_or_a_workbook(tmp_path):
    site = np.where(COIN, "north", "south")
    expected = evenhand.subgroups(long(DICE, "dice"), wide(place=site)).groups
    wide(DICE, place=site).write_csv(tmp_path / "dice.csv")
    book = workbook(tmp_path / "b.xlsx", Cases=wide(place=site), Results=long(DICE, "dice"))
    for source in (long(DICE, "dice", place=site), tmp_path / "dice.csv", book):
        assert evenhand.subgroups(source).groups.equals(expected)


def test_a_cluster_may_stand_beside_the_scores_also_in_a_study(tmp_path):
    person = np.arange(CASES) // 3
    expected = ranked(long(DICE, "dice"), cases=wide(person=person), cluster="person").pairs
    long(DICE, "dice", person=person, sex=COIN).write_csv(tmp_path / "s.csv")
    (tmp_path / "study.yaml").write_text(
        "scores: s.csv\ncluster: person\nrank: {resamples: 0}\nsubgroups: {by: sex}\n"
    )
    study = evenhand.run(tmp_path / "study.yaml")
    assert study.pairs.equals(expected)
    assert set(study.groups["attribute"]) == {"sex"}


def survival(**truth):
    return {"scores": long(RISKS, "prediction"), "truth": wide(**truth)}


C_INDICES = survival(time=TIME, event=TRUTH)
PROBABILITIES = long(SHARES, "probability")
# The trap, the answer that is right, and the input that has the same result with no question.
QUESTIONS = {
    "months beside a label": (survival(label=TRUTH, OS_months=TIME), 0, C_INDICES),
    "a time in another language": (survival(label=TRUTH, Zeit=TIME), 0, C_INDICES),
    "a time beside a death": (survival(time=TIME, died=TRUTH), 0, C_INDICES),
    "neither has a usual name": (survival(pfs_days=TIME, progressed=TRUTH), 0, C_INDICES),
    "censoring beside a target": (survival(target=TIME, status=TRUTH), 0, C_INDICES),
    "events coded 1 and 2": (survival(time=TIME, status=TRUTH + 1), 1, C_INDICES),
    "chances of survival": (
        C_INDICES | {"scores": long({team: times / 1000 for team, times in TIMES.items()}, "prediction")}, 1, C_INDICES,
    ),
    **{
        f"{code} among the labels": (
            {"scores": long(given, heading), "truth": wide(label=np.where(SOME, code, TRUTH.astype(str)))},
            0,
            {"scores": long(given, heading), "truth": wide(label=TRUTH).filter(~SOME)},
        )
        for code, given, heading in [
            ("2", SHARES, "prediction"), ("0.5", SHARES, "prediction"), ("99", LOGITS, "score"),
            ("9", LABELS, "prediction"), ("unsure", SHARES, "probability"),
        ]
    },
    **{
        f"{code} among {name}": (
            {"scores": long(given, "prediction"), "truth": wide(truth=np.where(SOME, code, truth))},
            0,
            {"scores": long(given, "prediction"), "truth": wide(truth=truth).filter(~SOME)},
        )
        for name, given, truth in [("ages", TIMES, TIME), ("grades", {"Aster": (AGE + COIN) % 4}, AGE % 4)]
        for code in (-1, 9999)
    },
    "a reference that is not the truth": (
        {"scores": PROBABILITIES, "truth": wide(reference=COIN, Cancer=TRUTH)}, 0,
        {"scores": PROBABILITIES, "truth": wide(label=TRUTH)},
    ),
    "999 among ages": (
        {"scores": long(TIMES, "prediction"), "truth": wide(truth=np.where(SOME, 999, TIME))},
        0,
        {"scores": long(TIMES, "prediction"), "truth": wide(truth=TIME).filter(~SOME)},
    ),
    "two possible truths": (
        {"scores": PROBABILITIES, "truth": wide(label=COIN, outcome=TRUTH)}, 1,
        {"scores": PROBABILITIES, "truth": wide(label=TRUTH)},
    ),
    "a truth in words under any heading": (
        {"scores": wide(SHARES, Histology=np.where(TRUTH, "malignant", "benign"))}, 0,
        {"scores": wide(SHARES, truth=TRUTH)},
    ),
    "a finding that goes with the truth": (
        {"scores": wide(SHARES, truth=TRUTH, Recalled=TRUTH | SOME)}, 1, {"scores": wide(SHARES, truth=TRUTH)},
    ),
    "a flag among labels": (
        {"scores": wide({"Aster": LABELS["Aster"]}, truth=TRUTH, Inpatient=COIN)}, 1,
        {"scores": wide({"Aster": LABELS["Aster"]}, truth=TRUTH)},
    ),
    "a team named score": (
        {"scores": wide({"score": SHARES["Aster"], "Birch": SHARES["Birch"]}, truth=TRUTH)}, 0,
        {"scores": long({"score": SHARES["Aster"], "Birch": SHARES["Birch"]}, "prob", truth=TRUTH)},
    ),
    "a fold among scores": (
        {"scores": wide(DICE, fold=AGE % 2), "metrics": ["dice"]}, 1, {"scores": long(DICE, "dice")},
    ),
}  # fmt: skip


@pytest.mark.parametrize("trap", QUESTIONS)
def test_two_readings_are_asked_about_and_the_right_answer_settles_it(trap):
    arguments, right, clean = QUESTIONS[trap]
    with pytest.raises(Ambiguous) as asked:
        ranked(**arguments)
    _, parameter, value = asked.value.answers[right]
    assert board(ranked(**arguments, **{parameter: value})) == board(ranked(**clean))


@pytest.mark.parametrize(("labels", "odd"), [(("1", "2"), "9"), (("clear", "found"), "unsure")])
def test_an_odd_label_is_asked_about_under_any_coding(labels, odd):
    table = wide(SHARES, truth=np.where(SOME, odd, np.array(labels)[TRUTH]))
    with pytest.raises(Ambiguous) as asked:
        ranked(table)
    assert asked.value.answers[0].value == [odd]
    expected = board(ranked(wide(SHARES, truth=TRUTH).filter(~SOME)))
    assert board(ranked(table, ignore_labels=[odd], positive=labels[1])) == expected


def test_two_versions_of_a_sheet_are_asked_about(tmp_path):
    path = workbook(tmp_path / "b.xlsx", Old=wide(LABELS, truth=TRUTH), New=wide(SHARES, truth=TRUTH))
    with pytest.raises(Ambiguous, match="two sheets"):
        ranked(path)
    assert board(ranked(path, ignore=["Old"])) == board(ranked(path, sheets=["New"])) == AUCS


def test_a_code_for_failure_is_no_probability():
    with pytest.raises(evenhand.InputError, match="row 1: -1 stands among probabilities"):
        ranked(wide({team: np.where(SOME, -1, shares) for team, shares in SHARES.items()}, truth=TRUTH))


def test_a_column_like_a_teams_that_predicts_nothing_is_warned_of():
    assert '"Density" was read as a team' in ranked(wide(SHARES, truth=TRUTH, Density=AGE / 100)).answers[-1]


def test_a_column_of_censoring_is_not_taken_for_events():
    arguments = survival(time=TIME, censored=1 - TRUTH) | {"columns": {"event": "censored"}}
    with pytest.raises(Ambiguous, match="marks an event"):
        ranked(**arguments)
    assert board(ranked(**arguments, positive="0")) == board(ranked(**C_INDICES))


@pytest.mark.parametrize("given", [long(TIMES, "prediction"), long(TIMES, "Überleben"), wide(TIMES)])
def test_times_are_known_by_their_scale_under_any_heading(given):
    assert board(ranked(given, truth=C_INDICES["truth"])) == board(ranked(**C_INDICES))


REVERSED = {team: 1 - shares for team, shares in SHARES.items()}
ABSURD = {
    "worse than chance": [
        {"scores": wide(REVERSED, truth=TRUTH)},
        {"scores": wide({team: -times for team, times in TIMES.items()}, truth=TIME)},
        {"scores": long(TIMES, "risk"), "truth": C_INDICES["truth"]},
        {"scores": long(dict.fromkeys(TEAMS, (AGE + 1) % 4), "prediction", truth=AGE % 4)},
    ],
    "equals the truth": [{"scores": long(SHARES | {"key": TRUTH * 1.0}, "probability", truth=TRUTH)}],
    "perfect score": [{"scores": long(DICE | {"key": np.ones(CASES)}, "dice")}],
    "may be one team": [
        {
            "scores": PROBABILITIES.with_columns(
                team=pl.when(case=IDS[0], team="Aster").then(pl.lit("Astre")).otherwise("team")
            ),
            "truth": wide(label=TRUTH),
        }
    ],
}


@pytest.mark.parametrize(("doubt", "arguments"), [(doubt, one) for doubt in ABSURD for one in ABSURD[doubt]])
def test_the_absurd_is_said_first_and_no_winner_is_named(doubt, arguments):
    first, *rest = ranked(**arguments).answers
    assert doubt in first
    assert not any(team in sentence for sentence in rest for team in TEAMS)


def test_score_and_subgroups_doubt_too():
    truth, given = wide(label=TRUTH, sex=COIN), wide(REVERSED)
    scored = evenhand.score(truth, given)
    for result in (scored, ranked(scored), evenhand.subgroups(given, truth=truth)):
        assert result.answers[0].startswith("Every team is clearly worse than chance")


@pytest.mark.parametrize("options", [{"roles": {"key": "team"}}, {"ignore": ["key"]}])
@pytest.mark.parametrize("doubt", ["equals the truth", "perfect score"])
def test_a_perfect_team_can_be_vouched_for_or_left_out(doubt, options):
    first = ranked(**ABSURD[doubt][0], **options).answers[0]
    assert ("key" if "roles" in options else "Aster") in first
    assert doubt not in first


def test_a_threshold_that_calls_nearly_nothing_is_warned_of():
    low = wide({team: shares * 0.52 for team, shares in SHARES.items()}, truth=TRUTH)
    assert "makes nearly every case negative" in ranked(low).answers[-1]
    assert "threshold" not in " ".join(ranked(low, threshold=0.26).answers)


def picture(kind):
    Image.new("L", (40, 40), 7).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def word_document():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in ("[Content_Types].xml", "_rels/.rels", "word/document.xml"):
            archive.writestr(name, "<a/>")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "called"),
    [
        (picture("PDF"), "a PDF"),
        *((picture(kind), "an image") for kind in ("PNG", "JPEG", "TIFF", "BMP", "GIF")),
        (bytes(128) + b"DICM" + bytes(range(64)), "a DICOM image"),
        (word_document(), "a Word document"),
        (np.random.default_rng(0).bytes(4000), "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_called_what_it_is(tmp_path, content, called):
    (tmp_path / "scores.csv").write_bytes(content)
    with pytest.raises(evenhand.InputError, match=f"scores.csv is {called}.*, not a table"):
        ranked(tmp_path / "scores.csv")


def test_a_heading_that_starts_like_a_signature_is_text(tmp_path):
    (tmp_path / "s.csv").write_text("BMI group,team,case,dice\nlow,A,1,0.9\n")
    assert ranked(tmp_path / "s.csv").leaderboard.height == 1
