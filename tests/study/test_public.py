"""Synthetic studies with a marker in every id, text and rare value, and attempts to solve for a hidden score."""

import re

import numpy as np
import polars as pl
import pytest

import evenhand

LEAST, COUNT = 11, 150


def study(seed):
    """One scan lacks its tumour, a scanner differs from a centre by one scan, and one patient has 14 scans."""
    rng, at = np.random.default_rng(seed), np.arange(COUNT)
    centre = np.where(
        at < 14, "QZJX-clinic", np.where(at < 17, "QZJX-village", rng.choice(["North", "South"], COUNT))
    )
    cases = pl.DataFrame(
        {
            "case": [f"QZJX-case-{index}" for index in at],
            "patient": [f"QZJX-patient-{max(index, 13)}" for index in at],
            "centre": centre,
            "scanner": np.where((centre == "North") ^ (at == 40), "GE", "Canon"),
            "sex": np.where(at == 50, "QZJX-sex", rng.choice(["f", "m"], COUNT)),
            "phase": np.where(
                at == 60, "qzjx-PHASE", np.where(at == 61, "QZJX-phase", rng.choice(["early", "late"], COUNT))
            ),
            "indication": rng.choice(
                ["QZJX pain after a fall at home", "QZJX follow-up of a known mass"], COUNT
            ),
        }
    )
    values = (
        rng.uniform(0.5, 0.9, (2, 2, COUNT))
        - 0.3 * ((cases["sex"] == "f") & (cases["phase"] == "late")).to_numpy()
    )
    values[1] = values[0] - 0.01 * (at % 30 == 0)  # so that a few cases decide the winner
    values[1, :, 5::50] += 0.001
    rows = [
        (("Ash", "Birch")[team], cases["case"][case], ("liver", "tumour")[region], value)
        for (team, region, case), value in np.ndenumerate(values)
        if (region, case) != (1, 70)
    ]
    return pl.DataFrame(rows, ["team", "case", "region", "dice"], orient="row"), cases


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("QZJX-folder")
    for name, table in zip(("QZJX-scores", "cases"), study(0), strict=True):
        table.write_csv(folder / f"{name}.csv")
    (folder / "study.yaml").write_text(
        "scores: QZJX-scores.csv\ncases: cases.csv\nrank: {resamples: 20}\nsubgroups: {hide_below: 11, search: true}"
    )
    result = evenhand.run(folder / "study.yaml")
    result.save(folder / "out")
    assert result.decisive["name"].str.contains("QZJX").any()
    assert "--public" in result.notes[0]
    return folder / "out"


def marked(folder):
    return {
        path.name: found[0]
        for path in folder.rglob("*")
        if path.is_file() and (found := re.search(r"(?i)qzjx[- ]\w+", path.read_text("utf-8")))
    }


def test_no_marker_reaches_the_public_folder(private, cli):
    (private / "review.csv").write_text("QZJX quotation from a report")
    assert cli("report", private, "--public", "--pseudonyms").status == 0
    assert marked(private / "public") == {}
    assert {"groups.csv", "leaderboard.csv", "intersections.csv"} <= {
        path.name for path in (private / "public").iterdir()
    }
    assert "Ash" not in (private / "public/groups.csv").read_text()
    assert cli("report", private, "--public", "--out", private).status == 2


def predictions():
    """Ash calls positive the 14 scans of one patient, and no other of the women's."""
    rng, cases = np.random.default_rng(0), study(0)[1]
    at, row = np.arange(COUNT), pl.int_range(COUNT)
    cases = cases.with_columns(sex=pl.when(row < 80).then(pl.lit("f")).otherwise(pl.lit("m")))
    truth = (at < 14) | (rng.random(COUNT) < 0.5)
    risk = np.where(at < 14, 0.9, rng.uniform(0, np.where(at < 80, 0.4, 0.7)) + 0.09 * truth)
    return cases.with_columns(
        truth=pl.when(row != 90).then(truth * 1), Ash=risk, Birch=pl.when(row != 91).then(rng.random(COUNT))
    )


def test_a_public_validation_has_no_marker_and_counts_patients(tmp_path):
    table, options = predictions(), {"non_inferior_to": "Birch", "goal": {"ppv": 0.5}, "hide_below": LEAST}
    result = evenhand.subgroups(table, by=["sex", "centre"], **options)
    result.save(tmp_path)
    assert not (tmp_path / "left_out.csv").exists()
    assert result.exclusions["cases"].to_list() == [None, None]
    assert set(result.curves.filter(curve="decision")["group"]) == {"all cases"}
    precision = result.questions.filter(metric="precision", attribute="sex")
    assert precision["verdict"][0] == "hidden" != precision["verdict"][1]
    assert result.performance.filter(team="Ash", metric="precision", group="f").is_empty()

    evenhand.report(tmp_path, public=True, pseudonyms=True).save(public := tmp_path / "public")
    assert marked(public) == {}
    assert not any(re.search(r"\b(Ash|Birch)\b", path.read_text("utf-8")) for path in public.glob("[!.]*.*"))
    assert set(pl.read_csv(public / "curves.csv")["group"]) == {"all cases"}
    for name in ("performance", "calibration", "questions", "confusion", "cohort", "exclusions"):
        assert pl.read_csv(public / f"{name}.csv").height == result.tables[name].height


def test_a_validation_without_groups_is_published_only_if_it_hides_patients():
    table = predictions().select("case", "patient", "truth", "Ash", "Birch")
    shown = evenhand.subgroups(table)
    assert "Add --cluster patient" in " ".join(shown.notes)
    with pytest.raises(evenhand.InputError, match="hide_below=11"):
        evenhand.report(shown, public=True)
    with pytest.raises(evenhand.InputError, match="all cases of one class"):
        evenhand.subgroups(
            table.with_columns(truth=(pl.col("Ash") == 0.9) * 1), hide_below=LEAST
        )  # 14 scans of one patient
    ranked = evenhand.rank(table.drop("patient"), threshold={"Ash": 0.3}, resamples=0)
    assert "curves" in ranked.tables
    assert "curves" not in evenhand.report(ranked, public=True).tables


def test_pseudonyms_and_feedback_name_no_case(private, tmp_path):
    evenhand.report(private, pseudonyms=True, feedback=True).save(tmp_path)
    assert marked(tmp_path) == marked(private / "feedback") == {}


def test_subgroups_that_hide_nothing_and_tiny_rankings_are_not_published():
    scores, cases = study(0)
    with pytest.raises(evenhand.InputError, match="hide_below=11"):
        evenhand.report(evenhand.subgroups(scores, cases, by=["sex"]), public=True)
    with pytest.raises(evenhand.InputError, match="only 9 cases"):
        evenhand.report(evenhand.rank(scores.filter(team="Ash").head(9), resamples=0), public=True)


def published_means(result, scores, cases):
    """A row of weights on Ash's scores for each mean that is shown, checked against the figure itself."""
    own = scores.filter(team="Ash").join(cases, on="case", maintain_order="left")
    groups = result.groups.filter(team="Ash").drop_nulls("estimate")

    def members(attribute, label):
        named = {
            name
            for shown in result.groups.filter(attribute=attribute)["group"]
            for name in shown.split(" or ")
        }
        unnamed = ~own[attribute].is_in(named) & (label.endswith("others") or label == "small groups")
        return (own[attribute].is_in(label.split(" or ")) | unnamed).to_numpy()

    found = result.intersections.filter(team="Ash")
    shown = [
        (region, [(name, group)], value)
        for region, name, group, value in groups["region", "attribute", "group", "estimate"].rows()
    ]
    shown += [
        (region, [term.split(": ") for term in group.split(" & ")], value)
        for region, group, value in found["region", "group", "estimate"].rows()
    ]
    rows = []
    for region, terms, value in shown:
        inside = np.all([members(*term) for term in terms], axis=0)
        shares = (
            1 / own.select(pl.len().over("case"))["len"]
            if region == "all regions"
            else own["region"] == region
        )
        rows.append(inside * shares.to_numpy() / (inside @ shares.to_numpy().astype(float)))
        assert rows[-1] @ own["dice"].to_numpy() == pytest.approx(value)
    return np.array(rows), own


@pytest.mark.parametrize(("seed", "least"), [(1, LEAST), (2, LEAST), (1, 0)])
def test_no_patients_score_follows_from_the_means_unless_nothing_is_hidden(seed, least):
    scores, cases = study(seed)
    result = evenhand.subgroups(
        scores,
        cases.with_columns(pl.col("phase").str.to_lowercase()),
        by=["centre", "scanner", "sex", "phase"],
        search=True,
        hide_below=least,
    )
    means, own = published_means(result, scores, cases.with_columns(pl.col("phase").str.to_lowercase()))
    solved = set()
    for (patient,), rows in own.with_row_index().group_by("patient"):
        # Some combination of the means lies on this patient's scores alone if leaving those out lowers the rank.
        if np.linalg.matrix_rank(np.delete(means, rows["index"], axis=1), 1e-9) < np.linalg.matrix_rank(
            means, 1e-9
        ):
            solved.add(int(patient.rpartition("-")[2]))
    assert solved == set() if least else solved >= {13, 40, 50, 70}
