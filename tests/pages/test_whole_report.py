"""Every section together, on the demo's data, with awkward names for teams, tasks, regions and groups."""

import json
import re
from dataclasses import replace
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import numpy as np
import polars as pl
import pytest
from altair.vegalite.v6.schema.core import load_schema

import evenhand
from evenhand.pages.blocks import Chart, Table, named_blocks
from evenhand.pages.choices import Choices
from evenhand.pages.figures import sized_svg, standalone
from evenhand.results.result_json import read_stored
from evenhand.results.sections import KINDS


def benchmark(teams, cases, tasks, regions):
    rng = np.random.default_rng(0)
    ids = [f"c{at}" for at in range(cases)]
    scores = pl.DataFrame({"case": ids})
    for name, values in (("task", tasks), ("team", teams), ("region", regions), ("metric", ["dice", "nsd"])):
        scores = scores.join(pl.DataFrame({name: values}), how="cross")
    skill = scores["team"].cast(pl.Enum(teams)).to_physical().to_numpy() / len(teams)
    scores = scores.with_columns(value=rng.beta(8 - 4 * skill, 2)).slice(1)
    attributes = {"case": ids, "age": rng.integers(20, 90, cases), "sex": rng.choice(["f", "m"], cases)}
    return scores, pl.DataFrame(attributes | {"centre": rng.choice(teams[:5], cases)})


@pytest.fixture(scope="module")
def folder(tmp_path_factory, demo_folder, awkward):
    """One stored result with every kind of part."""
    root = tmp_path_factory.mktemp("whole")
    inputs = demo_folder / "inputs"
    parts = [*read_stored(demo_folder).parts]
    scores, cases = benchmark(awkward, 80, awkward[3:6], awkward[5:7])
    classified = {"truth": inputs / "truth.csv"}
    figures = {awkward[6]: "only dice, mean over cases and regions"}
    rules = {"version": 1, "title": awkward[5], "quirks": awkward[5:7], "figures": figures}
    (root / "rules.json").write_text(json.dumps(rules))
    (root / "README.md").write_text(f"# {awkward[5]}\n\nThe data is under CC BY 4.0.", "utf-8")
    for result in (
        evenhand.draft(root / "README.md"),
        evenhand.rank(scores, protocol=root / "rules.json", resamples=50),
        evenhand.evaluate(protocol="kits23", predictions=inputs / "cases.csv"),
        evenhand.subgroups(scores.filter(task=awkward[4]), cases=cases, by=["centre", "age"], search=True),
        evenhand.plan(scores.filter(task=awkward[4])),
        evenhand.rank(inputs / "classification.csv", resamples=50, **classified),
        evenhand.plan(inputs / "classification.csv", non_inferior_to="Birch", **classified),
        evenhand.subgroups(
            inputs / "classification.csv", cases=inputs / "cases.csv", by=["sex"], **classified
        ),
    ):
        parts += result._parts
    assert {part.kind for part in parts} == set(KINDS) - {"verification"}
    return evenhand.Result(parts).save(root / "out").parent


@pytest.fixture(scope="module")
def stored(folder):
    read = read_stored(folder)
    return evenhand.Result(read.parts, read.provenance)


@pytest.fixture(scope="module")
def charts(stored):
    return named_blocks(stored._sections, Chart)


def test_a_stored_result_draws_the_same_page(folder, stored):
    assert stored._html(read_stored(folder).files).encode() == (folder / "report.html").read_bytes()


def test_the_report_links_to_every_file_and_says_what_it_holds(folder, demo_folder, stored):
    """A new file needs a line in its section's `files`."""
    for result, place in ((stored, folder), (evenhand.Result(read_stored(demo_folder).parts), demo_folder)):
        names = {*read_stored(place).files, "result.json"}
        listed = [entry for entries in result._file_list(names).values() for entry in entries]
        assert [entry.names for entry in listed if not entry.holds] == []
        section = (
            (place / "report.html").read_text("utf-8").partition('id="files"')[2].partition("</main>")[0]
        )
        assert sorted(map(unquote, re.findall('href="([^"]+)"', section))) == sorted(names)


def test_every_table_in_the_manual_is_described(stored):
    described = {name for section in stored._sections for name in section.files} | {"NAME.csv", "reading.csv"}
    manual = "".join(
        path.read_text("utf-8") for path in (Path(__file__).parents[2] / "docs/formats").glob("*.md")
    )
    documented = re.findall(r"^\| `(\w+\.csv)`", manual, re.MULTILINE)
    assert [name for name in documented if not any(fnmatch(name, known) for known in described)] == []


def test_every_chart_draws_in_a_browser_for_its_first_and_last_choice(folder, charts, visit):
    page = visit(folder / "report.html", width=390)
    for _ in range(2):
        page.wait_for_function("() => !document.querySelector('[data-state=drawing]')", timeout=120_000)
        drawn = page.locator("figure.chart[data-state=drawn]:has(.role-mark > *)")
        assert drawn.count() == sum(chart.data.height > 0 for chart in charts.values())
        assert page.locator("figure.chart:has(.numbers td)").count() == drawn.count()
        texts = page.evaluate(
            "[...document.querySelectorAll('svg text, .numbers td')].map((one) => one.textContent)"
        )
        assert not re.search(r"\b(undefined|NaN|null|None)\b", " ".join(texts))
        assert "…" not in "".join(page.locator(".canvas").all_text_contents())
        page.evaluate(
            """() => document.querySelectorAll("select:not([hidden])").forEach((select) => {
              if (select.selectedIndex === select.length - 1) return;
              select.selectedIndex = select.length - 1;
              select.dispatchEvent(new Event("change"));
            })"""
        )
    assert page.evaluate("[window.ran ?? 0, document.documentElement.scrollWidth]") == [0, 390]
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map((one) => one.id)")
    assert len(ids) == len(set(ids))


def test_on_a_phone_each_of_forty_long_names_can_be_chosen_and_no_label_is_cut(visit, tmp_path):
    teams = [f"Department of Radiology of the University Hospital, entry {at}" for at in range(40)]
    scores, cases = benchmark(teams, 30, ["task"], ["liver"])
    result = evenhand.subgroups(scores.filter(metric="dice"), cases=cases, by=["centre"])
    page = visit(result.save(tmp_path), width=390, has_touch=True)
    forest = page.locator("#chart-subgroup-forest")
    team = forest.get_by_label("Team", exact=True)
    assert sorted(team.locator("option").all_text_contents()) == sorted(teams)
    team.select_option(teams[-1])
    forest.locator("summary").tap()
    groups = result.tables["groups"].filter(team=teams[-1])
    estimates = forest.locator(
        f"td:nth-child({forest.locator('th').all_inner_texts().index('Estimate') + 1})"
    )
    assert estimates.all_inner_texts() == [f"{one:.3f}" for one in groups["estimate"]]

    labels = forest.locator(".role-axis-label text:has(tspan)").all()
    drawn = [" ".join(label.locator("tspan").all_text_contents()) for label in labels]
    assert drawn == [f"centre: {group} ({n})" for group, n in groups.select("group", "n").rows()]
    boxes = [label.bounding_box() for label in labels]
    assert all(upper["y"] + upper["height"] <= lower["y"] for upper, lower in pairwise(boxes))


@pytest.fixture(scope="module")
def views(charts):
    return list({view.block: view for view in Choices().views(charts)}.values())


def test_every_chart_is_explained_and_fits_the_vega_lite_schema(views):
    schema = jsonschema.Draft7Validator(load_schema())
    specs = {view.name: standalone(replace(view, rows=view.rows.clear())) for view in views}
    assert [name for name, spec in specs.items() if not schema.is_valid(spec)] == []
    assert [view.name for view in views if not (view.block.reading and view.block.alternative)] == []


def test_every_chart_exports(views, capfd):
    for view in views:
        drawn = ElementTree.fromstring(sized_svg(view, 183)[0])
        assert len(list(drawn.iter())) > 20, view.name
    assert "ERROR" not in capfd.readouterr().err


def test_every_table_and_the_methods_compile(folder, typeset):
    result = evenhand.report(folder, tables=True, methods=True)
    tables, methods = (result._exports[name].decode() for name in ("tables/all.tex", "methods.tex"))
    text = typeset(tables.replace("\\end{document}", f"{methods}\\end{{document}}"))
    assert len(set(re.findall(r"Table (\d+):", text))) >= sum(
        table.data.height > 0 for table in named_blocks(result._sections, Table).values()
    )
    # Only users' text may lack a glyph.
    assert set(re.findall(r"U\+\w{4}", tables + methods)) == {f"U+{ord(one):04X}" for one in "北京大学"}


def test_no_section_keeps_a_real_name_under_pseudonyms(folder, tmp_path):
    evenhand.report(folder, pseudonyms=True, tables=True, methods=True).save(tmp_path)
    names = re.compile(r"\b(Aster|Birch|Cedar|Dahlia|Elm|Fir)\b|Müller|src=x".encode(), re.IGNORECASE)
    assert names.search((folder / "result.json").read_bytes())
    assert [
        path.name for path in tmp_path.rglob("*") if path.is_file() and names.search(path.read_bytes())
    ] == []


def test_twenty_teams_and_a_thousand_cases_stay_under_5_mb():
    scores, cases = benchmark([f"Team number {at}" for at in range(20)], 1000, ["task"], list("abcdef"))
    parts = [
        *evenhand.rank(scores, resamples=100)._parts,
        *evenhand.subgroups(scores, cases=cases, by=["age", "sex", "centre"])._parts,
    ]
    assert len(evenhand.Result(parts)._html().encode()) < 5_000_000
