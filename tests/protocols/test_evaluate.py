import json
import shutil
from pathlib import Path

import jsonschema
import nibabel as nib
import numpy as np
import polars as pl
import pytest
import yaml

import evenhand
from evenhand.auditing.protocol_review import protocol_schema, review
from evenhand.cli.main import run
from evenhand.protocols.protocol import SHIPPED, find_protocol, shipped_names

ROOT = Path(__file__).parents[2]
MASKS = {
    "version": 1,
    "title": "Spots <b>",
    "layout": {"files": "c*.nii.gz", "labels": [1], "count": 12},
    "score": {"metrics": ["dice", "hd95"], "penalties": {"hd95": 50}, "both_empty": {"dice": 1, "hd95": 0}},
    "rank": {"scheme": "mean over cases, rank, mean over metrics"},
    "figures": {"team": "only hd95, median over cases"},
}
TABLES = {
    "version": 1,
    "title": "Screening",
    "layout": {"columns": ["case", "probability"], "range": [0, 1]},
    "score": {"task": "classification", "metrics": ["f1", "auc"], "threshold": 0.3},
    "rank": {"missing": "worst"},
}


def save(path, labels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(np.asarray(labels, np.uint8), np.eye(4)), path)


def protocol(rules, **changes):
    Path("my.yaml").write_text(yaml.safe_dump(rules | changes))
    return "my.yaml"


@pytest.fixture(autouse=True)
def challenge(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for case in range(12):
        truth = np.zeros((12, 6, 6))
        truth[2 : 5 + case % 3, 2:4, 2:4] = 1
        for folder, shift in (("refs", 0), ("preds/A", 1), ("preds/B", 2)):
            save(f"{folder}/c{case}.nii.gz", np.roll(truth, shift, 0))
    Path("cases.csv").write_text("case,sex\n" + "".join(f"c{case},{'FM'[case % 2]}\n" for case in range(12)))


def evaluated(*more):
    inputs = ["--references", "refs", "--predictions", "preds", "--workers", "1"]
    return run(["evaluate", "--protocol", "my.yaml", *inputs, "--out", "out", *more])


def test_one_command_gives_the_official_figures_the_tests_and_the_subgroups(capsys):
    protocol(MASKS)
    assert evaluated("--cases", "cases.csv") == 0
    assert "A is the sole winner" in capsys.readouterr().out
    assert pl.read_csv("out/official.csv").rows() == [("A", "team", 1.0), ("B", "team", 2.0)]
    assert {"scores.csv", "leaderboard.csv", "pairs.csv", "groups.csv"} <= {
        p.name for p in Path("out").iterdir()
    }
    assert "Spots <b>" not in Path("out/report.html").read_text("utf-8").partition("<script")[0]
    assert evenhand.verify("out").checks["holds"].all()
    assert evenhand.report("out", pseudonyms=True).official["team"].str.starts_with("Team ").all()
    protocol(MASKS, title="Another")
    assert not evenhand.verify("out").checks["holds"].all()


def test_rank_a_study_and_a_container_follow_the_same_protocol():
    Path("preds/B/c3.nii.gz").unlink()
    result = evenhand.evaluate(protocol=protocol(MASKS), references="refs", predictions="preds", workers=1)
    result.save("out")
    Path("study.yaml").write_text(
        "protocol: my.yaml\nscore: {references: refs, predictions: preds, workers: 1}\n"
    )
    for other in (evenhand.rank("out/scores.csv", protocol="my.yaml"), evenhand.run("study.yaml")):
        assert other.leaderboard.drop("missing").equals(result.leaderboard.drop("missing"))
        assert other.official.equals(result.official)
    assert run(["container", "codabench", "--protocol", "my.yaml", "--out", "program"]) == 0
    written = yaml.safe_load(Path("program/evaluation.yaml").read_text())
    assert written["score"].items() >= MASKS["score"].items()
    assert written["penalties"] == {"hd95": 50}


def test_tables_of_predictions_take_the_threshold_and_metrics_of_the_protocol():
    truth = pl.DataFrame({"case": list("abcdef"), "truth": [1, 1, 1, 0, 0, 0]})
    given = truth.select("case", team=pl.lit("A"), probability=pl.Series([0.9, 0.4, 0.2, 0.35, 0.1, 0.1]))
    results = [
        evenhand.evaluate(protocol=protocol(TABLES), references=truth, predictions=given),
        evenhand.rank(given, truth=truth, protocol="my.yaml"),
    ]
    for result in results:
        assert dict(result.official.select("metric", "value").rows()) == pytest.approx(
            {"f1": 2 / 3, "auc": 8 / 9}
        )
        assert "the threshold was 0.3" in result._html()


def test_a_pooled_ranking_may_have_figures_of_cases_beside_it():
    changes = {
        "score": {"metrics": ["aggregated_dice", "hd95"]},
        "rank": {"metrics": ["aggregated_dice"]},
        "figures": {"pooled": "aggregated_dice", "distance": "only hd95, median over cases"},
    }
    result = evenhand.evaluate(
        protocol=protocol(MASKS, **changes), references="refs", predictions="preds", workers=1
    )
    assert result.official["value"].to_list() == pytest.approx([0.75, 1, 0.5, 2])


def test_advice_points_to_the_protocol(capsys):
    Path("preds/B/c3.nii.gz").unlink()
    protocol(MASKS, score={"metrics": ["dice"]}, rank={"missing": "error"})
    assert evaluated() == 2
    assert '`missing: "worst"` in the protocol' in capsys.readouterr().err
    protocol(TABLES, rank={"threshold": 0.2})
    assert evaluated() == 2
    assert 'Move it under "score"' in capsys.readouterr().err


def test_an_option_cannot_contradict_the_protocol():
    with pytest.raises(evenhand.InputError, match="The protocol my sets `scheme`"):
        evenhand.rank("cases.csv", protocol=protocol(MASKS), scheme="median")


@pytest.mark.parametrize("field", ["scheduler", "references", "cache"])
def test_a_protocol_names_no_address_and_no_file(field):
    with pytest.raises(evenhand.InputError, match=field):
        evenhand.evaluate(
            protocol=protocol(MASKS, score={field: "x"}), references="refs", predictions="preds"
        )


def test_a_metric_beside_the_protocol_runs_only_when_allowed(capsys):
    Path("rules").mkdir()
    Path("rules/own.py").write_text(
        "import evenhand, pathlib\npathlib.Path('ran').touch()\n@evenhand.metric(direction='lower')\n"
        "def wrong(reference, prediction):\n    return (reference != prediction).sum()\n"
    )
    shutil.move(protocol({"version": 1, "title": "Own", "score": {"metrics": ["own.py:wrong"]}}), "rules")
    command = ["evaluate", "--protocol", "rules/my.yaml", "--references", "refs", "--predictions", "preds"]
    assert (run(["protocols", "rules/my.yaml"]), run(command)) == (0, 2)
    assert "--allow-code" in capsys.readouterr().err
    assert not Path("ran").exists()
    assert run([*command, "--allow-code", "--workers", "1"]) == 0
    assert pl.read_csv("evenhand-out/official.csv")["value"].to_list() == [8, 16]


def test_a_submission_gets_every_problem_at_once():
    check = ["evaluate", "--protocol", protocol(MASKS), "--predictions", "preds/A", "--out", "check"]
    assert run(check) == 0
    Path("preds/A/c0.nii.gz").unlink()
    Path("preds/A/c1.nii.gz").write_bytes(b"")
    save("preds/A/c2.nii.gz", [[[0, 7]]])
    save("preds/A/c3.nii", [[[0, 1]]])
    save("preds/A/c99.nii.gz", [[[0, 1]]])
    assert run([*check, "--cases", "cases.csv"]) == 1
    kinds = ["duplicate", "invalid values", "missing", "name", "truncated", "unknown case"]
    assert sorted(pl.read_csv("check/problems.csv")["problem"]) == kinds


def test_a_submitted_table_gets_every_problem_at_once():
    Path("sent.csv").write_text("case,probability\na,0.2\na,1.5\nb,\nc,high\n")
    details = (
        evenhand.evaluate(protocol=protocol(TABLES), predictions="sent.csv").problems["detail"].to_list()
    )
    assert details == [
        '"probability" is blank in 1 row of data: 3.',
        '"probability" is no number from 0 to 1 in 2 rows of data: 2 and 4.',
        'Case "a" is there 2 times.',
    ]


@pytest.mark.parametrize(
    ("rules", "changes", "warning"),
    [
        (TABLES, {"rank": {}}, "no rule for missing cases"),
        (TABLES, {"rank": {"missing": "drop"}}, "by skipping it"),
        (TABLES, {"score": {"task": "classification", "metrics": ["sensitivity"]}}, "marks everything"),
        (TABLES, {"score": {"task": "classification", "metrics": ["precision", "auc"]}}, "skips the hard"),
        (
            MASKS,
            {
                "score": {"metrics": ["matched_dice"], "both_empty": {"matched_dice": 1}},
                "rank": {"missing": "worst"},
            },
            "skips the hard",
        ),
        (
            TABLES,
            {
                "score": {"task": "classification", "metrics": ["auc", "sensitivity"]},
                "rank": {"metrics": ["sensitivity"], "missing": "worst"},
            },
            "perfect sensitivity",
        ),
        (TABLES, {"layout": {}}, 'no "layout"'),
        (MASKS, {"score": MASKS["score"] | {"penalties": {"dice": 0}}}, "hd95 has no worst value"),
        (MASKS, {"score": MASKS["score"] | {"penalties": {"DSC": 0.5, "hd95": 9}}}, "gains by skipping"),
        (MASKS, {"score": MASKS["score"] | {"metrics": ["dice"], "regions": {"nodule": 1}}}, "Only overlap"),
        (MASKS, {"score": MASKS["score"] | {"both_empty": {}}}, "rightly empty"),
    ],
)
def test_the_review_finds_each_pitfall_and_no_other(rules, changes, warning):
    assert review(find_protocol(protocol(rules))).pitfalls == ()
    (found,) = review(find_protocol(protocol(rules, **changes))).pitfalls
    assert warning in found


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "Upgrade evenhand"),
        ({"scoer": {}}, 'Did you mean "score"'),
        ({"score": {"metircs": ["dice"]}}, 'Did you mean "metrics"'),
        ({"score": {"metrics": ["dyce"]}}, '"dyce"'),
        ({"rank": {"scheme": "mean over regions, rank"}}, "never combines the cases"),
    ],
)
def test_the_review_refuses_a_faulty_protocol(changes, message, capsys):
    assert run(["protocols", protocol(MASKS, **changes)]) == 2
    assert message in capsys.readouterr().err


def test_a_printed_protocol_is_a_valid_file_and_the_schema_and_manual_are_current(capsys):
    schema = protocol_schema()
    assert json.loads((ROOT / "docs/formats/protocol.schema.json").read_text("utf-8")) == schema
    manual = (ROOT / "docs/guides/protocols.md").read_text("utf-8")
    for name in shipped_names():
        assert run(["protocols", name]) == 0
        Path("copy.yaml").write_text(text := capsys.readouterr().out, "utf-8")
        jsonschema.validate(yaml.safe_load(text), schema)
        assert run(["protocols", "copy.yaml"]) == 0
        capsys.readouterr()
        assert f" `{name}`" in manual
        assert find_protocol(name).rules.verified or find_protocol(name).rules.unverified
    assert list(SHIPPED.glob("*.yaml"))


def test_a_protocol_of_version_1_still_gives_its_figures():
    stored = ROOT / "tests/stored/protocol-1/protocol.yaml"
    result = evenhand.evaluate(protocol=stored, references="refs", predictions="preds", workers=1)
    assert result.official.rows() == [("A", "typical distance", 1.0), ("B", "typical distance", 2.0)]


@pytest.mark.parametrize("task", [{"task": "points"}, {}])
def test_false_positives_count_in_scans_that_only_the_table_of_cases_lists(task):
    Path("points").mkdir()
    Path("nodules.csv").write_text("case,x,y,z,diameter\na,0,0,0,10\nb,0,0,0,10\n")
    Path("scans.csv").write_text("case,sex\na,F\nb,M\nhealthy,F\n")
    found = "case,x,y,z,probability\na,1,0,0,0.5\nb,1,0,0,0.5\n"
    Path("points/A.csv").write_text(found + "healthy,9,9,9,0.9\n")
    Path("points/B.csv").write_text(found)
    rules = protocol({"version": 1, "title": "Nodules", "score": task | {"metrics": ["pooled_f1"]}})
    inputs = {"references": "nodules.csv", "predictions": "points", "workers": 1}
    study = {"protocol": rules, "cases": "scans.csv", "score": inputs, "subgroups": False}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    for result in (
        evenhand.evaluate(protocol=rules, cases="scans.csv", **inputs),
        evenhand.run("study.yaml"),
    ):
        assert dict(result.leaderboard.select("team", "score").rows()) == pytest.approx({"A": 0.8, "B": 1})


def test_subgroups_charge_the_penalty_that_the_ranking_charges():
    rows = [f"{team},c{case},hd95,1" for team in "AB" for case in range(20) if (team, case) != ("B", 0)]
    Path("hd.csv").write_text("\n".join(["team,case,metric,value", *rows]))
    Path("sexes.csv").write_text(
        "\n".join(["case,sex", *(f"c{case},{'FM'[case % 2]}" for case in range(20))])
    )
    rules = protocol({"version": 1, "title": "Far", "rank": {"scheme": "mean", "penalties": {"hd95": 51}}})
    Path("study.yaml").write_text(
        yaml.safe_dump({"protocol": rules, "scores": "hd.csv", "cases": "sexes.csv"})
    )
    result = evenhand.run("study.yaml")
    assert result.leaderboard["score"].to_list() == [1, 3.5]
    assert sorted(result.tables["groups"].filter(team="B")["estimate"]) == [1, 6]


def test_subgroups_say_that_a_missing_mask_is_an_empty_one_in_a_pooled_metric():
    truth = {f"c{case}": [[1, 0]] for case in range(4)}
    scored = evenhand.score(truth, {"A": truth, "B": {"c0": [[1, 0]]}}, metrics=["aggregated_dice"])
    cases = pl.DataFrame({"case": list(truth), "sex": ["F", "F", "M", "M"]})
    result = evenhand.subgroups(scored, cases, by=["sex"])
    assert any('3 missing predictions of "B" counted as empty' in note for note in result.notes)
    result.save("groups")
    assert "counted as empty predictions in pooled metrics" in Path("groups/report.html").read_text("utf-8")


def test_a_figure_with_steps_beside_a_pooled_ranking_says_why_it_cannot_be():
    rules = protocol(TABLES, figures={"mean": "only correct, mean over cases"})
    answers = pl.DataFrame({"case": ["a", "b"], "probability": [0.1, 0.9]})
    with pytest.raises(evenhand.InputError, match="has steps"):
        evenhand.rank(answers, truth=pl.DataFrame({"case": ["a", "b"], "label": [0, 1]}), protocol=rules)


@pytest.mark.parametrize(
    "inputs",
    [
        {"scores": "answers.csv", "truth": "labels.csv"},
        {"score": {"predictions": "answers.csv", "references": "labels.csv"}},
    ],
)
def test_a_study_keeps_the_threshold_of_its_protocol_in_every_group(inputs):
    cases = pl.DataFrame({"case": [f"c{case}" for case in range(8)]})
    cases.with_columns(label=pl.Series([0, 1] * 4)).write_csv("labels.csv")
    cases.with_columns(probability=pl.Series([0.1, 0.4] * 4)).write_csv("answers.csv")
    cases.with_columns(sex=pl.Series([*"FFFFMMMM"])).write_csv("sexes.csv")
    study = {"protocol": protocol(TABLES), "cases": "sexes.csv", "subgroups": {"by": ["sex"]}}
    Path("study.yaml").write_text(yaml.safe_dump(study | inputs))
    result = evenhand.run("study.yaml")
    assert result.leaderboard["score"].to_list() == [1]
    assert result.tables["groups"].filter(metric="f1")["estimate"].to_list() == [1, 1]


def test_subgroups_say_what_a_metric_makes_of_a_missing_prediction():
    truth = pl.DataFrame({"case": list("abcdef"), "time": range(1, 7), "event": 1, "sex": list("FMFMFM")})
    risks = truth.select("case", risk=-pl.col("time")).head(5)
    result = evenhand.subgroups(risks, truth, by=["sex"], metrics=["lenient_c_index"], predicts="risk")
    assert any("as tied with every case" in note for note in result.notes)
    assert any("as tied with every case" in sentence for sentence in result._sections[0].methods)
