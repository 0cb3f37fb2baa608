"""What the page shows of the reading, and the study that the answers make."""

import html
import re
from pathlib import Path

import polars as pl
import pytest
import yaml

import evenhand
from evenhand.app.groups import cut_points
from evenhand.app.study import study_text

SHEETS = Path(__file__).parents[1] / "inputs" / "cases"
SCORES = "team,case,dice\n" + "".join(
    f"{team},{n},0.{n + gap}\n" for team, gap in (("A", 50), ("B", 10)) for n in range(42)
)


def book(name):
    return {"book.xlsx": (SHEETS / f"{name}.xlsx").read_bytes()}


def study(visitor):
    workspace = visitor.workspace
    return yaml.safe_load(study_text(workspace.files, workspace.preview(), workspace.answers))


def ranked(visitor, **more):
    """The result of the visitor's study, run here to save starting a process."""
    path = visitor.workspace.files.folder / "here.yaml"
    settings = study(visitor)
    path.write_text(yaml.safe_dump(settings | {"rank": settings.get("rank", {}) | {"resamples": 0}} | more))
    return evenhand.run(path)


def reply(visitor, words):
    value = re.search(rf'name="reply" value="([^"]+)"[^>]*>[^<]*{words}', visitor.answer())[1]
    return visitor.answer({"reply": html.unescape(value)})


def roles(page):
    return dict(
        re.findall(
            r'name="column:([^"]+)"[^>]*>\s*<option value="" selected>([^<(]+) \(', html.unescape(page)
        )
    )


@pytest.mark.parametrize("kinds", [["scores"], ["scores", "cases", "truth"]])
@pytest.mark.parametrize("name", ["vendors-and-site", "site-coded-0-1", "two-sheets"])
def test_one_workbook_shows_every_role_and_offers_its_sites(visit, name, kinds):
    page = visit(**dict.fromkeys(kinds, book(name))).answer()
    vendors = {f"Vendor {letter}": "One team's results" for letter in "ABC"}
    assert roles(page) == {"Case ID": "Case", "Site": "Attribute", "Ground truth": "Truth", **vendors}
    assert re.findall(r'name="by:([^"]+)" checked', page) == ["Site"]


@pytest.mark.parametrize(
    ("name", "answer", "stored"),
    [
        ("truth-headed-cancer", "Cancer", {"columns": {"truth": "Cancer"}, "subgroups": True}),
        ("truth-in-words", "pneumothorax", {"positive": "pneumothorax", "subgroups": True}),
        ("two-sheets", None, {"subgroups": {"by": ["Site"]}}),
    ],
)
def test_a_question_is_answered_on_the_page_and_kept_in_the_study(visit, name, answer, stored):
    visitor = visit(scores=book(name))
    if answer:
        reply(visitor, answer)
    assert study(visitor) == {"version": 1, "scores": "book.xlsx", **stored}
    assert ranked(visitor, subgroups=False).leaderboard["score"].round(3).to_list() == [0.892, 0.862, 0.784]


def test_an_answer_without_a_field_of_its_own_can_be_taken_back(visit):
    rows = "".join(f"{n},{-1 if n < 4 else n % 2},0.{n % 2 * 4 + n % 5}1\n" for n in range(40))
    visitor = visit(scores={"a.csv": f"case,truth,probability\n{rows}"})
    page = reply(visitor, "leave those cases out")
    assert study(visitor)["ignore_labels"] == ["-1"]
    field = html.unescape(re.search(r'name="(reply:[^"]+)" checked', page)[1])
    assert 'name="reply"' in visitor.answer({field: ""})


def test_roles_are_changed_and_put_back(visit):
    visitor = visit(scores=book("two-sheets"))
    # Both sheets have a field for the ids.
    page = visitor.answer(
        {"column:Vendor C": "ignore", "column:Site": "ignore", "column:Case ID": ["case", ""]}
    )
    assert "2 teams" in page and 'name="by:' not in page
    assert study(visitor)["columns"] == {"case": "Case ID"}
    visitor.answer({"column:Vendor C": "", "column:Site": "", "column:Case ID": ["case", ""]})
    assert study(visitor) == {"version": 1, "scores": "book.xlsx", "subgroups": {"by": ["Site"]}}
    page = visitor.answer({"leave-out": "Vendor A; Vendor B", "sheet:Cases": "ignore"})
    assert "1 team (Vendor C)" in page and 'name="by:' not in page


def test_operating_points_and_a_reference_group_reach_the_result(visit):
    visitor = visit(scores=book("vendors-and-site"))
    visitor.answer({"cut": "each", "threshold:Vendor B": "0.3", "threshold:Gone": "1"})
    assert study(visitor)["threshold"] == {"Vendor B": 0.3}
    visitor.answer({"cut": "specificity", "level": "90"})
    assert 'name="level"' in (page := visitor.answer()) and "Give a share above 0" in page
    visitor.answer({"level": "0.9", "rank-by": "sensitivity", "reference:Site": "Hull"})
    assert study(visitor)["subgroups"] == {"by": ["Site"], "reference": {"Site": "Hull"}}
    direct = evenhand.rank(
        SHEETS / "vendors-and-site.xlsx", at="specificity=0.9", metrics=["sensitivity"], resamples=0
    )
    assert ranked(visitor, subgroups=False).leaderboard.equals(direct.leaderboard)


def test_a_protocol_is_followed_and_its_code_is_not_run(visit, tmp_path):
    rows = "".join(
        f"{team},{n},{region},{value},{value}\n"
        for team, value in (("A", 0.9), ("B", 0.5))
        for n in range(3)
        for region in ("kidney_and_mass", "mass", "tumor")
    )
    visitor = visit(scores={"s.csv": f"team,case,region,dice,nsd\n{rows}"})
    visitor.answer({"protocol": "kits23"})
    assert ranked(visitor).official.filter(metric="tumor_dice")["value"].round(3).to_list() == [0.9, 0.5]

    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    visitor.files(
        protocol={"p.yaml": "version: 1\ntitle: Mine\nrank: {metrics: ['my.py:f']}"},
        documents={"my.py": code},
    )
    assert "never runs" in visitor.answer({"action": "run"})
    assert not (tmp_path / "ran").exists() and not visitor.workspace.runs


def test_an_attribute_with_21_values_is_offered(visit):
    cases = "case,ward,site,same\n" + "".join(f"{n},w{n % 21},s{n % 21},x\n" for n in range(42))
    page = visit(scores={"s.csv": SCORES}, cases={"c.csv": cases}).answer()
    assert re.findall(r'"checkbox" name="by:(\w+)"( checked)?', page) == [("ward", ""), ("site", " checked")]
    assert "It has no two values" in page


def test_dates_are_offered_as_periods(visit):
    dates = "".join(f"{n},2024-{n % 12 + 1:02}-{n // 12 + 1:02}\n" for n in range(42))
    visitor = visit(scores={"s.csv": SCORES}, cases={"c.csv": f"case,scanned\n{dates}"})
    assert "4 groups: 2024-Q1 (12)" in visitor.answer({"period:scanned": "quarter"})
    assert study(visitor)["subgroups"] == {"by": ["scanned:quarter"]}


def test_one_model_with_no_attributes_is_validated(visit):
    rows = "".join(f"{n},{n % 2},0.{n % 2 * 4 + n % 5}1\n" for n in range(40))
    assert "curves" in ranked(visit(scores={"a.csv": f"case,truth,probability\n{rows}"})).tables


def test_a_faulty_card_is_named_before_the_run(visit):
    visitor = visit(card={"c.yaml": "name: x\ndata: {centres: several}"})
    assert 'role="alert">c.yaml' in visitor.answer({"action": "run"}) and not visitor.workspace.runs


@pytest.mark.parametrize("text", ["20,40", "20, 40", "20 40", "40; 20;", "20.0,40"])
def test_cut_points_are_written_in_any_usual_way(text):
    assert cut_points(text) == [20, 40]


@pytest.mark.parametrize("text", ["1,5 3", "1,5; 2,5", "old"])
def test_doubtful_cut_points_are_refused_with_an_example_that_is_taken(text):
    with pytest.raises(evenhand.InputError) as refused:
        cut_points(text)
    assert len(cut_points(re.search(r"([\d.]+, \d+)\.$", str(refused.value))[1])) == 2


def test_an_answer_cannot_set_what_no_question_asks(visit):
    assert "Choose it again" in visit(scores={"s.csv": SCORES}).answer(
        {"reply": '["", "cases", "other.csv"]'}
    )


def test_goals_non_inferiority_and_a_prevalence_reach_the_result(visit):
    visitor = visit(scores=book("vendors-and-site"))
    asked = {"goal:sensitivity": "80", "non-inferior-to": "Vendor A", "margin": "0.1", "prevalence": "0.7%"}
    assert "The goal for sensitivity is 80. Give a share" in visitor.answer(asked | {"action": "run"})
    visitor.answer({"goal:sensitivity": "80%"})
    questions = {
        "goal": {"sensitivity": 0.8},
        "non_inferior_to": "Vendor A",
        "margin": 0.1,
        "prevalence": 0.007,
    }
    assert study(visitor)["subgroups"] == {"by": ["Site"], **questions}
    direct = evenhand.subgroups(SHEETS / "vendors-and-site.xlsx", by=["Site"], **questions)
    assert ranked(visitor).tables["questions"].equals(direct.tables["questions"])
    visitor.answer({"leave-out": "Vendor A"})
    assert "non_inferior_to" not in study(visitor)["subgroups"]
    assert "goal:" not in visit(scores={"s.csv": SCORES}).answer()


def test_an_unticked_attribute_is_not_grouped_by_and_no_question_is_lost(visit):
    rows = "".join(f"{n},{n % 2},0.{n % 2 * 4 + n % 5}1,{'FM'[n // 20]},p{n // 2}\n" for n in range(40))
    table = pl.read_csv(f"case,truth,probability,sex,patient\n{rows}".encode())
    visitor = visit(scores={"a.csv": table.write_csv()})
    visitor.answer({"by:sex": "", "goal:auc": "0.6"})
    assert study(visitor)["cluster"] == "patient"
    assert ranked(visitor).tables["questions"]["group"].to_list() == ["all cases"]
    visitor.files(cases={"c.csv": table["case", "sex"].write_csv()})
    assert "tick an attribute" in visitor.answer({"action": "run"})


def test_a_rule_chooses_on_the_tuning_set_which_is_never_passed_over_in_silence(visit):
    def predictions(start, scale):
        rows = (
            f"{n},{n % 2}" + f",{(n % 2 * 5 + n % 5) * scale:.2f}" * 2 + "\n"
            for n in range(start, start + 40)
        )
        return "case,truth,Vendor A,Vendor B\n" + "".join(rows)

    visitor = visit(scores={"a.csv": predictions(0, 0.1)}, tuning={"b.csv": predictions(40, 0.05)})
    assert "The tuning set is not used" in visitor.answer()
    assert "The tuning set is not used" not in visitor.answer({"cut": "sensitivity", "level": "100%"})
    assert set(ranked(visitor).tables["thresholds"]["threshold"]) == {0.25}


def test_documents_beside_scores_are_not_passed_over_in_silence(visit):
    visitor = visit(scores={"s.csv": SCORES}, documents={"README.md": "CC BY 4.0"})
    assert "Your documents are not audited" in visitor.answer()
