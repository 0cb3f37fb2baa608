import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import evenhand
from evenhand.results.parameters import parameters
from evenhand.study.init.template import study_template


@pytest.fixture
def study(tmp_path):
    folder, rng = tmp_path / "study", np.random.default_rng(0)
    folder.mkdir()
    ids = [f"{index:03}" for index in range(40)]
    pl.DataFrame({"team": ["A"] * 40 + ["B"] * 40, "case": ids * 2, "cost": rng.random(80)}).write_csv(
        folder / "s.csv"
    )
    pl.DataFrame({"case": ids, "sex": ["f", "m"] * 20, "patient": np.arange(40) // 2}).write_csv(
        folder / "c.csv"
    )
    (folder / "card.yaml").write_text("name: T\naccess: {available: true}\nlicences: []\n")

    def write(text):
        (folder / "study.yaml").write_text(text)
        return folder / "study.yaml"

    return write


SCORES = "scores: s.csv\nmetrics: {cost: lower}\n"


def test_a_study_gives_what_the_verbs_give_alone(study):
    path = study(SCORES + "cases: c.csv\ncard: card.yaml\nseed: 3\ncluster: patient\nsubgroups: {by: sex}\n")
    result, scores, cases = evenhand.run(path), path.parent / "s.csv", path.parent / "c.csv"
    options = {"cases": cases, "cluster": "patient", "metrics": {"cost": "lower"}, "rng": 3}
    assert_frame_equal(result.pairs, evenhand.rank(scores, **options).pairs)
    assert_frame_equal(result.groups, evenhand.subgroups(scores, by=["sex"], **options).groups)
    assert "licence-missing" in result.findings["rule"]


def test_only_parts_with_input_run(study, cli):
    assert cli("run", study(SCORES), "--out", "o").status == 0
    stored = json.loads(Path("o/result.json").read_text())
    assert [part["kind"] for part in stored["parts"]] == ["ranking"]
    assert sorted(Path(entry["path"]).name for entry in stored["inputs"]) == ["s.csv", "study.yaml"]


def test_a_failed_gate_is_exit_status_1(study, cli):
    assert cli("run", study("card: card.yaml\naudit: {fail-on: non-compliant}\n")).status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("socres: s.csv\n", 'Did you mean "scores"'),
        (SCORES + "rank: {sheme: mean}\n", 'Did you mean "scheme"'),
        (SCORES + "rank: {alpha: small}\n", "rank, alpha"),
        (SCORES + "subgroups: {by: sex}\n", "needs attributes"),
        ("rank: {scheme: mean}\n", "needs scores"),
        ("score: {references: masks}\n", "predictions: Field required"),
        ("extract: {reports: r.csv, allow_remote: true}\n", "allow_remote: no such field"),
        ("title: Nothing\n", "nothing to analyse"),
        ("version: 2\n", "Upgrade"),
        ("- a list\n", "field: value"),
    ],
)
def test_a_faulty_study_names_the_field(study, cli, text, message):
    outcome = cli("run", study(text))
    assert outcome.status == 2
    assert "study.yaml" in outcome.err
    assert message in outcome.err


def test_the_template_runs_as_written(study):
    folder = study("").parent
    (folder / "s.csv").write_text((folder / "s.csv").read_text().replace("cost", "dice"))
    text = study_template([folder / "s.csv"], folder / "c.csv", folder / "card.yaml", folder)
    assert {"leaderboard", "groups", "findings"} <= evenhand.run(study(text)).tables.keys()


def test_every_argument_that_takes_a_path_starts_from_the_study():
    verbs = [
        evenhand.score,
        evenhand.extract,
        evenhand.rank,
        evenhand.subgroups,
        evenhand.audit,
        evenhand.survey,
    ]
    paths = {option.name for verb in verbs for option in parameters(verb) if option.takes_paths}
    assert paths >= {
        "scores",
        "cases",
        "truth",
        "references",
        "predictions",
        "reports",
        "attributes",
        "review",
    }
    assert paths >= {"labels", "cards", "policy", "population", "merge_with", "decisions", "cache"}
    assert not paths & {"metrics", "by", "regions", "endpoint"}


def test_hidden_cells_are_not_shown_by_the_audit(study):
    result = evenhand.run(study(SCORES + "cases: c.csv\ncard: card.yaml\nsubgroups: {hide_below: 5}\n"))
    alone = evenhand.audit(study("").parent / "card.yaml")
    audited = alone.tables.keys() - {"reading"}  # the study's also tells of the other parts' files
    assert all(result.tables[name].height == alone.tables[name].height for name in audited)
    assert "the audit did not count" in result.notes[0]
