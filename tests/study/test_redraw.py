import json
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import evenhand
from evenhand.study.report.pseudonyms import new_pseudonyms

TEAMS = ("Aster", "Birch_v2", "Cedar lab", "北京")


def write_scores(folder, teams=TEAMS, seed=1):
    """A file per team. A stray file earns a note that names the first."""
    values = np.random.default_rng(seed).uniform(0.4, 0.8, (4, 30)) + np.array([[0.15], [0], [0.1], [0.1]])
    for team, own in zip(teams, values, strict=True):
        (folder / team).mkdir(parents=True, exist_ok=True)
        table = pl.DataFrame({"case": [f"c{at}" for at in range(30)], "liver": own, "tumour": own**2})
        table.write_csv(folder / team / "dice.csv")
    (folder / teams[0] / f"{teams[0].upper()} notes.txt").write_text("x")


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def key_of(folder):
    return dict(pl.read_csv(Path(folder, "pseudonyms.csv")).rows())


def named_in(data, teams=TEAMS):
    text = data.decode(errors="replace").lower()
    # The chart script has "raster" in it.
    text = text.replace("raster", "").replace("faster", "").replace("master", "")
    return [team for team in teams if team.lower() in text or json.dumps(team).strip('"').lower() in text]


@pytest.fixture
def ranked(cli):
    write_scores(Path("Aster-and-others"))
    assert cli("rank", "Aster-and-others", "--resamples", "50", "--out", "out").status == 0
    return Path("out")


def test_redrawing_needs_no_input_and_gives_the_same_bytes(cli, ranked):
    before = contents(ranked)
    Path("Aster-and-others").rename("gone")
    assert cli("report", "out").status == cli("report", "out", "--out", "copy").status == 0
    assert contents(ranked) == before
    assert contents("copy") == before


def test_exports_add_up_until_the_analysis_runs_again(cli, ranked):
    (ranked / "mine.txt").write_text("mine")
    before = set(contents(ranked))
    for flag in ("--tables", "--feedback", "--methods"):
        assert cli("report", "out", flag).status == 0
    assert set(contents(ranked)) > before | {"tables/leaderboard.tex", "feedback/Aster.html", "methods.md"}
    assert cli("verify", "out").status == 0
    cli("rank", "Aster-and-others", "--scheme", "mean", "--resamples", "50", "--out", "out")
    assert set(contents(ranked)) == before | {"pseudonyms.csv"}


def test_redrawing_keeps_files_that_the_result_does_not_hold(cli):
    Path("reports.csv").write_text("case,text\n1,A 61-year-old woman. Liver lesion of 12 mm.\n")
    cli("extract", "reports.csv", "--out", "out")
    before = contents("out")
    assert cli("report", "out").status == 0
    assert "cases.csv" in before and contents("out") == before


def test_pseudonyms_leave_no_name_and_change_no_number(cli, ranked):
    arguments = ("report", "out", "--pseudonyms", "--tables", "--methods", "--title", "How ASTER won")
    assert cli(*arguments).status == 0
    published, key = contents(ranked / "public"), key_of(ranked)
    assert {
        name: found for name, data in published.items() if (found := named_in(name.encode() + data))
    } == {}
    real = pl.read_csv(ranked / "leaderboard.csv").with_columns(pl.col("team").replace_strict(key))
    assert real.sort("rank", "team").equals(pl.read_csv(ranked / "public" / "leaderboard.csv"))
    assert cli(*arguments).status == 0
    assert contents(ranked / "public") == published


@pytest.mark.parametrize("scheme", ["permranker", "significance"])  # the second gives ties
def test_the_published_copy_does_not_depend_on_the_alphabetical_order_of_names(cli, scheme):
    copies = []
    for folder, teams in (("one", TEAMS), ("other", TEAMS[::-1])):
        write_scores(Path(f"{folder}-scores"), teams)
        cli("rank", f"{folder}-scores", "--scheme", scheme, "--resamples", "50", "--out", folder)
        pl.DataFrame({"team": teams, "pseudonym": ["Q", "P", "S", "R"]}).write_csv(f"{folder}/pseudonyms.csv")
        assert cli("report", folder, "--pseudonyms").status == 0
        copies.append(evenhand.report(f"{folder}/public"))
    assert copies[0].answers == copies[1].answers
    for name, table in copies[0].tables.items():
        assert table.equals(copies[1].tables[name]), name


def test_pseudonyms_owe_nothing_to_a_seed_and_are_never_real_names():
    teams, keys = ["A", "Team B", *(f"t{at}" for at in range(28))], []
    for _ in range(2):
        random.seed(0)
        keys.append(new_pseudonyms(teams))
    assert keys[0] != keys[1]
    assert len(set(keys[0].values()) - {"Team A", "Team B"}) == 30


def test_a_team_named_like_a_region_or_a_setting_changes_neither(cli):
    write_scores(Path("scores"), ("liver", "worst", "A", "1"))
    cli("rank", "scores", "--resamples", "50", "--out", "out")
    assert '"liver"' in cli("report", "out", "--pseudonyms").out
    public = evenhand.report("out/public")
    assert set(public.team_metrics["region"]) == {"liver", "tumour"}
    assert set(public.team_metrics["team"]) == set(key_of("out").values())


def test_an_edited_key_can_reveal_the_winner(cli, ranked):
    rows = ["Team;Pseudonym", "Aster;Aster", "Birch_v2;X", "Cedar lab;Y"]
    (ranked / "pseudonyms.csv").write_text("\r\n".join(rows), "utf-8-sig")
    assert "北京" in cli("report", "out", "--pseudonyms").err
    (ranked / "pseudonyms.csv").write_text("\r\n".join([*rows, "北京;Y"]), "utf-8-sig")
    assert 'row 5: "Y" is given twice' in cli("report", "out", "--pseudonyms").err
    (ranked / "pseudonyms.csv").write_text("\r\n".join([*rows, "北京;Z"]), "utf-8-sig")
    assert cli("report", "out", "--pseudonyms").status == 0
    assert named_in((ranked / "public" / "report.html").read_bytes()) == ["Aster"]


@pytest.mark.parametrize("out", ["out", ".", "used"])
def test_the_copy_is_never_written_beside_real_names(cli, ranked, out):
    Path("used").mkdir()
    Path("used/Aster.txt").write_text("")
    assert cli("report", "out", "--pseudonyms", "--out", out).status == 2
    assert "Aster" in evenhand.report("out").leaderboard["team"]
    assert not Path("used/report.html").exists()


def test_each_feedback_file_shows_whose_it_is(cli):
    write_scores(Path("teams"), ("Müller", "北京", "上海", "Aster"))
    evenhand.rank("teams", resamples=0).save("out")
    assert cli("report", "out", "--feedback").status == 0
    pages = contents("out/feedback")
    assert set(pages) == {"Müller.html", "北京.html", "上海.html", "Aster.html"}
    assert "feedback for 北京" in pages["北京.html"].decode()


def test_a_figure_names_the_metric_on_its_axis(cli):
    scores = pl.DataFrame(
        {"team": [*"AABB"], "case": [*"xyxy"], "dice": [0.1, 0.2, 0.3, 0.4], "hd95": [4, 3, 2, 1]}
    )
    spec = evenhand.rank(scores, resamples=0).chart("boxes", metric="hd95").to_dict()
    assert {layer["encoding"]["x"]["title"] for layer in spec["layer"]} == {"hd95"}


def test_feedback_names_its_own_team_alone(cli, ranked):
    assert cli("report", "out", "--feedback", "--pseudonyms").status == 0
    pages = contents(ranked / "feedback").values()
    assert sorted(named_in(page) for page in pages) == sorted([team] for team in TEAMS)
    own = (ranked / "feedback" / "Birch_v2.html").read_text("utf-8")
    assert "Birch_v2 is placed 4 of 4" in own and f"you are {key_of(ranked)['Birch_v2']}" in own
    assert not any("feedback" in name for name in contents(ranked / "public"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "does not exist"),
        (["out", "--each", "region"], "Add --figures or --tables"),
        (["out", "--tables", "--choose", "region=livre"], 'Did you mean "liver"'),
        (["out", "--tables", "--each", "colour"], "Choose from"),
        (["out", "--figures", "--width", "3.5"], "millimetres"),
    ],
)
def test_bad_usage_gets_a_message(cli, ranked, arguments, message):
    outcome = cli("report", *arguments)
    assert outcome.status == 2 and message in outcome.err


def test_a_result_with_a_table_cut_out_gets_a_message(cli, ranked):
    document = json.loads((ranked / "result.json").read_bytes())
    del document["parts"][0]["tables"]["pairs"]
    (ranked / "result.json").write_text(json.dumps(document))
    assert "not a whole evenhand result" in cli("report", "out").err
