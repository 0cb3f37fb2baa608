"""Pooled metrics and users' own, by group. All data are synthetic."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as peer

import evenhand

N = 160
CASES = pl.DataFrame({"case": range(N), "site": ["a", "b"] * (N // 2), "patient": np.arange(N) // 8})
AT_A = np.arange(N) % 2 == 0
TRUTH = np.arange(N) // 2 % 2


def table(**columns):
    return pl.DataFrame({"team": "A", "case": range(N), **columns})


@pytest.fixture
def predictions():
    score = np.random.default_rng(0).normal(size=N) + np.where(AT_A, 0.3, 2.5) * (TRUTH - 0.5)
    return table(truth=TRUTH, probability=1 / (1 + np.exp(-score)))


@evenhand.metric(direction="higher", bounds=(0, 1), pooled=True)
def my_auc(reference, prediction, *, probability):
    """The share of pairs in order."""
    return (probability[reference == 1][:, None] > probability[reference == 0]).mean()


@evenhand.metric(direction="lower", bounds=(0, 1))
def wrong(reference, prediction):
    return float(reference != prediction)


@evenhand.metric(
    direction="higher", bounds=(0, 1), evidence=lambda real, marked: [(real & marked).sum(), real.sum()]
)
def found_voxels(evidence):
    return evidence[:, 0].sum() / evidence[:, 1].sum()


def test_a_users_auc_agrees_with_delong(predictions, tmp_path):
    result = evenhand.subgroups(predictions, CASES, by=["site"], metrics=["auc", my_auc], search=True)
    formula, resampled = (result.groups.filter(metric=name) for name in ("auc", "my_auc"))
    assert resampled["estimate"].to_list() == pytest.approx(formula["estimate"].to_list())
    for limit in ("low", "high", "shortfall_low", "shortfall_high"):
        assert resampled[limit].to_list() == pytest.approx(formula[limit].to_list(), abs=0.05)
    assert resampled["verdict"].to_list() == formula["verdict"].to_list()
    assert resampled["verdict"][0] == "worse"
    assert set(result.intersections["metric"]) == {"auc"}
    assert any("by the bootstrap" in note for note in result.notes)
    page = result.save(tmp_path).read_text()
    assert "function my_auc" in page
    assert "Efron B" in page


def test_kappa_matches_scikit_learn_with_clusters_and_a_population(predictions):
    population = {"site": {"a": 0.25, "b": 0.75}}
    result = evenhand.subgroups(
        predictions, CASES, by=["site"], metrics=["kappa", my_auc], cluster="patient", population=population
    )
    called = predictions["probability"].to_numpy() >= 0.5
    row = result.groups.row(0, named=True)
    assert row["estimate"] == pytest.approx(peer.cohen_kappa_score(TRUTH[AT_A], called[AT_A]))
    assert row["verdict"] == "worse"
    weighted = peer.cohen_kappa_score(TRUTH, called, sample_weight=np.where(AT_A, 1, 3))
    assert result.reweighted["score"].to_list() == [pytest.approx(weighted), None]
    assert any("`weights`" in note for note in result.notes)


def test_rmse_and_the_c_index_find_a_planted_gap():
    rng = np.random.default_rng(1)
    truth, noise = rng.uniform(10, 20, N), rng.normal(size=N) * np.where(AT_A, 8, 1)
    numbers = evenhand.subgroups(
        table(truth=truth, prediction=truth + noise), CASES, by=["site"], metrics=["rmse"]
    )
    assert numbers.groups["estimate"][0] == pytest.approx(np.sqrt(np.mean(noise[AT_A] ** 2)))
    known = pl.DataFrame({"case": range(N), "time": truth, "event": TRUTH})
    times = evenhand.subgroups(table(prediction=noise - truth), CASES, by=["site"], truth=known)
    expected = evenhand.metrics.c_index(truth[AT_A], (noise - truth)[AT_A], event=TRUTH[AT_A])
    assert times.groups["estimate"][0] == pytest.approx(expected)
    assert numbers.groups["verdict"][0] == times.groups["verdict"][0] == "worse"


def test_neither_a_small_flawless_group_nor_one_of_a_single_class_gives_a_finding():
    site = np.select(
        [np.arange(N) < 12, (np.arange(N) < 50) & (TRUTH == 0)], ["flawless", "healthy"], "usual"
    )
    called = np.where((np.arange(N) % 9 == 0) & (site != "flawless"), 1 - TRUTH, TRUTH)
    groups = evenhand.subgroups(
        table(truth=TRUTH, prediction=called), CASES.with_columns(site=site), by=["site"], metrics=["kappa"]
    ).groups
    assert "worse" not in groups["verdict"]
    assert groups["low"][0] < 0.9
    assert groups["low"][1] is None


def test_a_total_is_refused(predictions):
    errors = evenhand.metric(direction="lower", pooled=True, name="errors")(
        lambda real, said: (real != said).sum()
    )
    with pytest.raises(evenhand.InputError, match="doubles"):
        evenhand.subgroups(predictions, CASES, by=["site"], metrics=[errors])


def test_a_users_score_for_each_prediction_mirrors_accuracy(predictions):
    groups = evenhand.subgroups(predictions, CASES, by=["site"], metrics=["accuracy", wrong]).groups
    assert groups["low"][:2].to_list() == pytest.approx((1 - groups["high"][2:]).to_list())


def test_the_result_of_score_gives_scores_evidence_and_cases():
    @evenhand.metric(direction="lower", label="voxels missed")
    def missed(reference, prediction):
        return (reference & ~prediction).sum()

    sizes, columns = 6 + np.arange(30) % 3, np.arange(10)[None]
    marked = sizes - np.where(AT_A[:30], 4, 1)
    references, masks = ({str(at): columns < size for at, size in enumerate(row)} for row in (sizes, marked))
    scored = evenhand.score(references, masks, metrics=[missed, found_voxels], spacing=(1, 1))
    per_case = evenhand.subgroups(scored, CASES, by=["site"])
    assert per_case.groups["estimate"].to_list() == [4, 1]
    assert "voxels missed" in per_case.answers[0]
    pooled = evenhand.subgroups(scored, CASES, by=["site"], only=["found_voxels"]).groups
    assert pooled["estimate"].to_list() == pytest.approx([3 / 7, 6 / 7])
    assert pooled["verdict"][0] == "worse"
    assert evenhand.subgroups(scored, scored).groups["n"].to_list()[:3] == [10, 10, 10]


def test_the_command_pools_stored_evidence(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.py").write_text(
        "import evenhand\n\n"
        "@evenhand.metric(direction='higher', bounds=(0, 1), evidence=lambda real, marked: [0])\n"
        "def middle(evidence):\n"
        "    return sorted(evidence[:, 0])[len(evidence) // 2]\n"
    )
    values = np.where(AT_A, 0.2, 0.7) + np.arange(N) / 1000
    table(region="liver", metric="middle", item=0, evidence=values, missing=False).write_csv("pooled.csv")
    CASES.write_csv("cases.csv")
    flags = ("--cases", "cases.csv", "--by", "site", "--metric", "my.py:middle", "--out", "out")
    assert cli("subgroups", "pooled.csv", *flags).status == 0
    assert pl.read_csv("out/groups.csv").select("estimate", "verdict").row(0) == (
        pytest.approx(0.28),
        "worse",
    )
