import io
import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import polars as pl
import pytest
from PIL import Image

from evenhand.core.errors import InputError
from evenhand.pages.blocks import Chart, named_blocks
from evenhand.pages.choices import Choices, Selection
from evenhand.pages.figures import altair_chart, figure_files


@pytest.fixture(scope="module")
def bars(section):
    return Choices().views(named_blocks([section], Chart))[0]


@pytest.fixture(scope="module")
def files(bars):
    notes = []
    made = figure_files([bars], [89, 183], notes)
    assert notes == []
    return made


def pdf_says(program, name, data, *options):
    return subprocess.run([program(name), "-", *options], input=data, capture_output=True).stdout.decode()


@pytest.mark.parametrize("width", [89, 183])
def test_each_format_has_the_width_of_the_column(files, program, width):
    stem = f"figures/bars--dice-{width}mm"
    assert ElementTree.fromstring(files[f"{stem}.svg"]).get("width") == f"{width}mm"
    points = re.search(r"Page size: +([\d.]+)", pdf_says(program, "pdfinfo", files[f"{stem}.pdf"]))
    assert float(points[1]) / 72 * 25.4 == pytest.approx(width, abs=0.1)
    image = Image.open(io.BytesIO(files[f"{stem}.png"]))
    assert image.width / image.info["dpi"][0] * 25.4 == pytest.approx(width, abs=0.3)


def test_names_stay_text_in_svg_and_pdf(files, program, awkward):
    assert set(awkward[1:]) <= set(ElementTree.fromstring(files["figures/bars--dice-183mm.svg"]).itertext())
    text = pdf_says(program, "pdftotext", files["figures/bars--dice-183mm.pdf"], "-")
    assert [name for name in awkward[1:] if name not in text] == []


def test_drawing_again_gives_the_same_bytes(files, bars):
    assert b"gradient" in files["figures/bars--dice-89mm.svg"]
    again = figure_files([bars], [89], [])
    # A PDF lists its fonts in no fixed order.
    assert all(data == files[name] for name, data in again.items() if not name.endswith(".pdf"))


def with_team(view, name):
    return replace(view, rows=view.rows.head(1).with_columns(team=pl.lit(name)))


def test_mixed_scripts_reach_the_pdf(bars, program):
    name = "office 北京 한국 fit"
    pdf = figure_files([with_team(bars, name)], [89], [])["figures/bars--dice-89mm.pdf"]
    assert name.replace(" ", "") in pdf_says(program, "pdftotext", pdf, "-").replace(" ", "")


def test_a_character_that_no_font_has_is_reported(bars):
    notes = []
    figure_files([with_team(bars, "\U00016fe1\x01")], [89], notes)
    assert "\U00016fe1" in notes[0]


def test_a_figure_too_small_to_read_is_reported(bars):
    notes = []
    wide = replace(bars.block, spec={**bars.block.spec, "width": 700})
    figure_files([Selection(wide, bars.rows, name="wide")], [89, 183], notes)
    assert "wide-89mm" in notes[0] and "183" not in notes[0]


def test_altair_html_cannot_be_ended_by_a_name(bars):
    assert "</script><script>window" not in altair_chart(bars).to_html()


def test_choices_give_one_file_each_under_a_safe_name(section, awkward):
    charts = named_blocks([section], Chart)
    views = Choices({"metric": ["hd95"]}, ["team"]).views(charts)
    assert [view.picked.get("team") for view in views] == [None, *awkward]
    assert all(set(view.rows["metric"]) == {"hd95"} for view in views)
    assert len({view.name for view in views if re.fullmatch(r"[\w-]+", view.name, re.ASCII)}) == len(views)
    with pytest.raises(InputError, match='Did you mean "dice"'):
        Choices({"metric": ["dices"]}).check(list(charts.values()))
