import json
from pathlib import Path

import polars as pl
import pytest

import evenhand
from evenhand.auditing.rules import RULES

ACCESS = (
    "access: {available: true, registration: %s, approval: false, context_limited: false, agreement: false}\n"
)
CLEAN, GATED = ACCESS % "false", ACCESS % "true"
CARDS = {
    "clean": CLEAN + "licences: CC BY 4.0",
    "uncertain": GATED + "licences: CC BY-NC 4.0",
    "pseudo-open": GATED + "licences: CC BY 4.0",
    "non-compliant": CLEAN + "licences: []",
    "silent": "description: Nothing else is said.",
    "silent-on-access": "licences: CC BY 4.0",
    "waived": GATED + "licences: CC BY 4.0\nwaivers: [{rule: registration-open, reason: It only counts.}]",
}


@pytest.fixture
def cards(cli):
    Path("cards").mkdir()
    for name, text in CARDS.items():
        Path(f"cards/{name}.yaml").write_text(text)
    return Path("cards")


@pytest.mark.parametrize(
    ("level", "passing"),
    [
        ("note", ""),
        ("warning", "clean waived"),
        ("uncertain", "clean waived"),
        ("pseudo-open", "clean uncertain waived"),
        ("non-compliant", "clean pseudo-open silent-on-access uncertain waived"),
    ],
)
def test_gate_counts_unknown_as_the_worst_it_could_be(cli, cards, level, passing):
    assert cli("audit", cards, "--fail-on", level, "--out", "out").status == 1
    assert pl.read_csv("out/summary.csv").filter("passed")["card"].to_list() == passing.split()


def test_exit_status_and_columns(cli, cards):
    assert cli("audit", cards / "clean.yaml", "--fail-on", "warning", "--out", "clean").status == 0
    assert pl.read_csv("clean/summary.csv").select("card", "stars").rows() == [("clean", 5)]
    assert cli("audit", cards / "non-compliant.yaml", "--out", "out").status == 0
    findings = pl.read_csv("out/findings.csv")
    assert findings.columns[:5] == ["card", "rule", "category", "message", "fix"]
    assert findings.row(0)[1:3] == ("licence-missing", "non-compliant")
    assert Path("out/report.html").read_text("utf-8").count("legal advice") == 1
    for bad in (
        ["--fail-on", "eror"],
        ["--merge-with", "nothing"],
        ["--population", "p.yaml"],
        ["absent.yaml"],
    ):
        assert cli("audit", cards / "clean.yaml", *bad).status == 2
    assert cli("audit").status == 2


def test_under_a_policy_only_the_venue_allows_waivers(cli, cards):
    for waivable, status in (("[]", 1), ("[registration-open]", 0)):
        Path("policy.yaml").write_text(f"fail_on: warning\nallowed_licenses: [CC BY]\nwaivable: {waivable}")
        assert cli("audit", cards / "waived.yaml", "--policy", "policy.yaml").status == status
    Path("policy.yaml").write_text("required: [ethic]")
    assert 'Did you mean "ethics"' in cli("audit", cards, "--policy", "policy.yaml").err


def test_same_bytes_in_any_order_and_no_patient_id_in_what_is_shared(cli, cards):
    rows = [f"c{n},ZQXPAT{n // 2},{'test' if n > 20 else 'train'},{20 + n},{'FM'[n % 2]}" for n in range(40)]
    for name, step in (("first", 1), ("second", -1)):
        Path("cases.csv").write_text("\n".join(["case,patient,split,age,sex", *rows[::step]]))
        assert (
            cli("audit", *sorted(cards.iterdir())[::step], "--cases", "cases.csv", "--out", name).status == 0
        )
    for path in Path("first").rglob("*.*"):
        if path.suffix == ".csv":
            assert path.read_bytes() == (Path("second") / path.name).read_bytes()
        if path.is_file():
            assert (b"zqxpat" in path.read_bytes().lower()) == (path.name == "overlap.csv")
    assert pl.read_csv("first/overlap.csv")["case"].to_list() == ["c21", "c20"]


def test_users_text_stays_text_in_the_datasheet_and_in_file_names(cli):
    for name in "ab":
        Path(f"{name}.json").write_text(json.dumps({"name": "../<script>x", "description": "[a](b)\n# c"}))
    assert cli("audit", "a.json", "b.json", "--out", "out").status == 0
    assert pl.read_csv("out/summary.csv")["card"].n_unique() == 2
    text = Path("out/cards/1-script-x/datasheet.md").read_text("utf-8")
    assert "<script>" not in text
    assert r"\[a\](b) # c" in text
    assert "- **Registration:** not reported" in text


def test_explain_knows_every_rule(cli):
    listing = cli("explain").out
    for rule in RULES.values():
        assert rule.id in listing
        assert rule.fix in cli("explain", rule.id).out
    wrong = cli("explain", "licence-mising")
    assert (wrong.status, 'Did you mean "licence-missing"' in wrong.err) == (2, True)


def test_merge_with_takes_names_and_addresses_as_typed(cli, cards):
    others = ["CC BY-SA 4.0", "https://creativecommons.org/licenses/by-nd/4.0/"]
    cli("audit", cards / "clean.yaml", "--merge-with", others[0], "--merge-with", others[1], "--out", "out")
    assert json.loads(Path("out/result.json").read_text())["settings"]["merge_with"] == others
    assert pl.read_csv("out/reuse.csv")["answer"].to_list()[-2:] == ["yes", "no"]


def test_an_error_names_the_flag_or_the_parameter(cli, cards):
    assert "with --cases." in cli("audit", cards, "--population", "p.yaml").err
    with pytest.raises(evenhand.InputError, match="with `cases`"):
        evenhand.audit(cards, population="p.yaml")


def test_a_stored_policy_and_gate_are_drawn_again(document, tmp_path):
    policy = {"allowed_licences": ["CC0-1.0"], "required": ["age"], "waivable": [], "fail_on": "error"}
    result = evenhand.audit(document(), policy=policy)
    result.save(tmp_path)
    assert isinstance(result, evenhand.Audit)
    assert result.answers[-1] == 'The gate at "error" is failed: policy-licence and policy-required.'
    assert evenhand.report(tmp_path).answers == result.answers
