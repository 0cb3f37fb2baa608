"""What a program that imports evenhand sees: examples that run, types that catch slips, and no flags."""

import ast
import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import evenhand

ROOT = Path(__file__).parents[1]
SOURCES = sorted(Path(evenhand.__file__).parent.rglob("*.py"))
FUNCTIONS = [name for name in evenhand.__all__ if name.islower() and callable(getattr(evenhand, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_says_what_it_returns_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = getattr(evenhand, name).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"evenhand": evenhand}, name, None, None)
    assert "Returns:" in text
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed


def test_every_table_of_the_demo_is_a_declared_attribute(demo_folder):
    classes = {
        "ranking": evenhand.Ranking,
        "subgroups": evenhand.Subgroups,
        "audit": evenhand.Audit,
        "scoring": evenhand.Scoring,
        "extraction": evenhand.Extraction,
        "survey": evenhand.Survey,
    }
    for part in evenhand.report(demo_folder)._parts:
        assert set(part.tables) <= set(vars(classes[part.kind]))


def test_mypy_accepts_right_names_and_rejects_slips(tmp_path):
    right = [
        "import numpy, evenhand",
        "scored: evenhand.Scoring = evenhand.score('a', 'b', metrics=['dice', evenhand.metrics.hd95])",
        "ranking: evenhand.Ranking = evenhand.rank(scored, scheme='quantile:0.05', metrics={'cost': 'lower'})",
        "rows: int = ranking.leaderboard.height + evenhand.subgroups(scored, scored).groups.height",
        "value: float = evenhand.metrics.hd95(numpy.ones(3), numpy.ones(3), spacing=(1, 1))",
        "evenhand.run('study.yaml').leaderboard",
    ]
    wrong = [
        "ranking.leaderbord",
        "evenhand.rank(scored, scheme='permrankr')",
        "evenhand.metrics.dise",
        "evenhand.metric(direction='up')",
    ]
    (tmp_path / "program.py").write_text("\n".join([*right, *wrong]))
    # From the checkout, whose cache the check of the source then finds filled.
    done = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "program.py"], cwd=ROOT, capture_output=True, text=True
    )
    lines = {int(line) for line in re.findall(r"program\.py:(\d+): error", done.stdout)}
    assert lines == set(range(len(right) + 1, len(right) + len(wrong) + 1)), done.stdout


def test_no_error_outside_a_command_names_a_flag():
    """`option` names the flag on the command line, and the parameter in Python."""
    found = [
        f"{path.name}:{text.lineno}"
        for path in SOURCES
        if path.name != "command.py"
        for statement in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(statement, ast.Raise)
        for text in ast.walk(statement)
        if isinstance(text, ast.Constant)
        and re.search(r"--[a-z]", re.sub(r"evenhand \w+ --.*", "", str(text.value)))
    ]
    assert not found


def test_one_error_names_the_parameter_in_python_and_the_flag_in_a_command(cli):
    Path("dice.csv").write_text("case,A,B\n1,0.9,0.7\n")
    with pytest.raises(evenhand.InputError, match=r"^`weights`"):
        evenhand.rank("dice.csv", weights={"hd": 2})
    assert cli("rank", "dice.csv", "--weight", "hd=2").err.startswith("--weight")


def test_one_name_means_one_class():
    classes = [
        node.name
        for path in SOURCES
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    ]
    assert not {name for name in classes if classes.count(name) > 1}


@pytest.mark.parametrize(
    ("verb", "slip", "meant"), [("subgroups", "goals", "goal"), ("audit", "polcy", "policy")]
)
def test_a_slip_in_an_arguments_name_gets_the_right_one(verb, slip, meant):
    with pytest.raises(TypeError, match=f"'{slip}'. Did you mean \"{meant}\""):
        getattr(evenhand, verb)("scores.csv", **{slip: 1})


def test_a_draft_is_audited_as_its_saved_card_is(tmp_path):
    (tmp_path / "README.md").write_text("# Liver\n\nModality: CT\n\nThe data is under CC BY-NC 4.0.")
    (drafted := evenhand.draft(tmp_path / "README.md")).save(tmp_path / "draft")
    direct = evenhand.audit(drafted)
    assert direct.findings.equals(evenhand.audit(tmp_path / "draft/card.yaml").findings)
    assert evenhand.audit([drafted, {"name": "Other"}]).summary["card"].to_list() == ["Liver", "Other"]
    direct.save(tmp_path / "audit")
    assert evenhand.verify(tmp_path / "audit").checks["holds"].all()
