"""Metrics that pool cases: their values, their formulas, and their way into rankings and subgroups."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import average_precision_score, roc_auc_score

import evenhand
from evenhand.inputs.evidence import evidence_tasks
from evenhand.metrics.choosing import Request
from evenhand.metrics.gathered import GatheredMetric
from evenhand.metrics.registry import COMPUTED

PI_CAI = {"criterion": "iou", "threshold": 0.1, "assignment": "optimal", "repeats": "ignored"}
FORMULA = "(ap + auroc) / 2"


def scans(seed, count=30, skills=(2.5, -1)):
    """References, and each team's detection maps: candidates on lesions, in pieces, beside them and far away."""
    rng, references, teams = np.random.default_rng(seed), {}, {"A": {}, "B": {}}
    for case in (f"c{index:02}" for index in range(count)):
        sites = rng.random(4) < 0.3 * (rng.random() < 0.7)
        references[case] = np.zeros((3, 3, 48), np.uint8)
        references[case][..., np.repeat(sites, 12) & (np.arange(48) % 12 < 8)] = 1
        for maps, skill in zip(teams.values(), skills, strict=True):
            maps[case] = np.zeros((3, 3, 48), np.float32)
            for site in np.flatnonzero(rng.random(4) < 0.3 + 0.6 * sites):
                for start in rng.choice([0, 4, 8], rng.integers(1, 3), replace=False):
                    sure = 1 / (1 + np.exp(-rng.normal(skill * sites[site] - 1)))
                    maps[case][:2, :, 12 * site + start :][..., : rng.integers(1, 4)] = max(
                        round(sure, 1), 0.1
                    )
    return references, teams


@pytest.fixture(scope="module")
def scored():
    references, teams = scans(0)
    del teams["B"]["c03"]
    return evenhand.score(references, teams, task="detection", metrics=[FORMULA, "aggregated_dice", "mAP"])


def test_detection_maps_match_picai_eval(tmp_path, peers_python):
    references, teams = scans(1)
    np.savez(tmp_path / "scans.npz", truth=[*references.values()], maps=[*teams["A"].values()])
    script = """
import json, sys, numpy as np, picai_eval
scans = np.load(sys.argv[1])
found = picai_eval.evaluate(scans["maps"], scans["truth"], num_parallel_calls=1)
print(json.dumps([found.AP, found.auroc, found.score, float(found.lesion_TPR_at_FPR(0.5))]))
"""
    names = ["ap", "auroc", FORMULA, "sensitivity_at_false_positives(false_positives=0.5)"]
    result = evenhand.score(references, {"A": teams["A"]}, task="detection", metrics=names, matching=PI_CAI)
    assert result.means["value"].to_list() == pytest.approx(peers_python(script, str(tmp_path / "scans.npz")))


def test_ap_and_auroc_match_scikit_learn_where_every_lesion_has_a_candidate():
    rng = np.random.default_rng(0)
    truth, sure = rng.random(50) < 0.4, rng.integers(1, 9, 50) / 10
    images = truth[:, None, None], sure[:, None, None]
    assert evenhand.metrics.lesion_ap(*images) == pytest.approx(average_precision_score(truth, sure))
    assert evenhand.metrics.patient_auc(*images) == pytest.approx(roc_auc_score(truth, sure))


@pytest.mark.parametrize(
    "metric",
    [m for m in COMPUTED if isinstance(m, GatheredMetric) and "masks" in m.also_takes],
    ids=lambda m: m.name,
)
def test_a_weight_counts_as_that_many_copies_of_the_case(metric):
    references, teams = scans(2, 12)
    # Ties in mAP go by the order of the cases, which copies would change.
    maps = {case: image * (1 - index / 1000) for index, (case, image) in enumerate(teams["A"].items())}
    maps = maps if metric.kind.holding == "confidences" else {case: image > 0 for case, image in maps.items()}
    result = evenhand.score(references, maps, task="detection", metrics=[metric])
    (task,) = evidence_tasks(result.pooled, "")
    weights = np.random.default_rng(0).integers(0, 4, (3, 12))
    options = {} if metric.kind.holding == "confidences" else {"holding": "masks"}
    for row, value in zip(weights, metric.values(task, weights.astype(float))[:, 0], strict=True):
        copies = [np.repeat([*side.values()], row, axis=0) for side in (references, maps)]
        assert value == pytest.approx(metric(*copies, **options))


def test_the_result_its_folder_and_its_file_rank_alike(scored, tmp_path):
    scored.save(tmp_path / "out")
    scored.pooled.sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / "shuffled.csv")
    first = evenhand.rank(scored, resamples=200)
    assert first.leaderboard["score"].to_list() == scored.means.filter(metric=FORMULA)["value"].to_list()
    assert first.leaderboard.select("team", "tier", "missing").rows() == [("A", 1, 0), ("B", 2, 1)]
    assert (first.leaderboard["score_low"] < first.leaderboard["score"]).all()
    for source in ("out", "out/pooled.csv", "shuffled.csv"):
        again = evenhand.rank(tmp_path / source, metrics=[FORMULA], resamples=200)
        assert_frame_equal(again.leaderboard, first.leaderboard)
        assert_frame_equal(again.pairs, first.pairs)
    with pytest.raises(evenhand.InputError, match="by which metric"):
        evenhand.rank(tmp_path / "out")
    with pytest.raises(evenhand.InputError, match='no evidence for "pooled_pq"'):
        evenhand.rank(scored, metrics=["pooled_pq"])


@pytest.mark.parametrize(
    "damage", [lambda rows: rows[:-1], lambda rows: rows[1:], lambda rows: pl.concat([rows, rows[:1]])]
)
def test_evidence_that_is_not_whole_is_refused(scored, damage):
    with pytest.raises(evenhand.InputError, match="not whole"):
        evenhand.rank(damage(scored.pooled.filter(pl.col("metric").str.starts_with("findings"))))


def test_clusters_and_groups_take_any_metric_of_the_same_evidence(scored):
    cases = pl.DataFrame({"case": [f"c{index:02}" for index in range(30)], "site": ["x"] * 15 + ["y"] * 15})
    cases = cases.with_columns(patient=pl.int_range(30) // 2)
    ranking = evenhand.rank(scored, metrics=["froc"], cases=cases, cluster="patient", resamples=100)
    assert any("15 clusters" in answer for answer in ranking.answers)
    references, teams = scans(0)
    groups = evenhand.subgroups(scored, cases, by=["site"], metrics=["ap"]).groups
    expected = evenhand.metrics.lesion_ap([*references.values()][:15], [*teams["A"].values()][:15])
    assert groups.filter(team="A", group="x", metric="lesion_ap")["estimate"].item() == pytest.approx(
        expected
    )


def test_a_users_evidence_may_be_ragged_and_stand_in_a_formula():
    def levels(reference, prediction, *, confidence=0):
        return np.unique(confidence)

    @evenhand.metric(direction="higher", bounds=(0, 1), evidence=levels)
    def sureness(evidence):
        return np.concatenate(list(evidence)).mean()

    references, teams = scans(0, 10)
    result = evenhand.score(references, teams, task="detection", metrics=["ap * sureness", sureness, "ap"])
    product, own, ap = result.means.filter(team="A")["value"]
    assert own == pytest.approx(np.concatenate([np.unique(image) for image in teams["A"].values()]).mean())
    assert product == pytest.approx(ap * own)
    ranked = evenhand.rank(result, only=["ap * sureness"], resamples=20).leaderboard
    assert ranked.filter(team="A")["score"].item() == pytest.approx(product)


def test_a_formula_of_a_tables_metrics():
    truth = pl.DataFrame({"case": list("abcd"), "truth": [0, 0, 1, 1]})
    teams = pl.DataFrame({"team": "A", "case": list("abcd"), "probability": [0.1, 0.6, 0.4, 0.8]})
    names = ["auc", "f_beta(beta=2)", "brier", "auc - brier + f_beta(beta=2) / 2"]
    auc, f2, brier, joined = evenhand.score(truth, teams, metrics=names).means["value"]
    assert joined == pytest.approx(auc - brier + f2 / 2)
    assert evenhand.rank(teams, truth=truth, metrics=names[-1:]).leaderboard["score"].item() == joined


@pytest.mark.parametrize(
    ("text", "described"),
    [
        (FORMULA, ("higher", 0, 1)),
        ("1 - ap", ("lower", 0, 1)),
        ("-ap", ("lower", -1, 0)),
        ("2 / (1 + ap)", ("lower", 1, 2)),
    ],
)
def test_a_formula_knows_its_direction_and_range(text, described):
    metric = Request(text).computed("masks")
    assert (metric.direction, *metric.bounds) == described


@pytest.mark.parametrize(
    "text",
    [
        "ap - auroc", "ap / 0", "ap ** 2", "1 + 2", "ap + dice", "ap + nothing", "ap + (", "ap + 'a'", "ap + ap.real",
        "ap + print('ran')", "ap + 1e999", "ap" + " + ap" * 100, "ap + \0",
    ],
)  # fmt: skip
def test_what_is_no_formula_is_refused_and_never_run(text, capsys):
    with pytest.raises(evenhand.InputError):
        Request(text).computed("masks")
    assert not capsys.readouterr().out


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_team_that_never_reaches_the_sensitivity_is_last_and_untested(tmp_path):
    references = {case: [[1, 0, 0]] for case in "abcd"}
    teams = {
        "A": {case: [[0.5, 0, 0.9]] for case in "abcd"},
        "B": {case: [[case == "a", 0, 0]] for case in "abcd"},
    }
    result = evenhand.score(references, teams, task="detection", metrics=["false_positives_at_sensitivity"])
    ranking = evenhand.rank(result, resamples=50)
    assert ranking.leaderboard.select("team", "score").rows() == [("A", 1), ("B", np.inf)]
    assert ranking.pairs["method"].item() == "none"
    ranking.save(tmp_path / "out")


def test_a_team_with_more_overlap_in_each_of_six_cases_gets_the_least_p_of_all_swaps():
    references = {str(size): [[1] * size + [0] * (9 - size)] for size in range(3, 9)}
    teams = {"A": references, "B": dict.fromkeys(references, np.eye(1, 9))}
    pairs = evenhand.rank(evenhand.score(references, teams, metrics=["aggregated_dice"]), resamples=0).pairs
    assert pairs.select("better", "p_value", "method").rows() == [("A", 2 / 2**6, "exact")]
