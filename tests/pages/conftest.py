"""A real browser, and a section made of every kind of block with the most awkward names."""

import subprocess

import polars as pl
import pytest

from evenhand.pages.blocks import Bullets, Callout, Chart, Details, Heading, Section, Table, Text

AWKWARD = (
    "</script><script>window.ran=1</script>",
    "=1+1",
    "a_b & 50%",
    "../x",
    "constructor",
    "__proto__",
    "北京大学",
    "[1] \\relax $x^2$ ~ {#} | *b*",
    "<!--<img src=x>",
    "Müller's office",
)


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def section():
    scores = pl.DataFrame(
        [
            (metric, team, scale * (at + 1) / 10, at == 0)
            for metric, scale in (("dice", 1), ("hd95", 100))
            for at, team in enumerate(AWKWARD)
        ],
        ["metric", "team", "value", "best"],
        orient="row",
    )
    encoding = {
        "y": {"field": "team", "type": "nominal", "sort": None},
        "x": {"field": "value", "type": "quantitative"},
        "color": {"field": "value", "type": "quantitative"},
    }
    bars = {"width": "container", "mark": {"type": "bar", "tooltip": True}, "encoding": encoding}
    many = pl.DataFrame(
        {"case": [f"c{at}" for at in range(2000)], "value": [None, *map(float, range(-3, 1996))]}
    )
    columns = {"team": "Team", "value": "Value"}
    blocks = [
        Heading(AWKWARD[0]),
        Text(AWKWARD[0]),
        Bullets(AWKWARD),
        Callout(AWKWARD[0], AWKWARD),
        Chart("bars", "Scores", bars, scores, "Longer is more.", f"{AWKWARD[0]} has least.", ["metric"]),
        Table("scores", "Scores", scores, columns, reading="By team.", choices=["metric"], emphasis="best"),
        Table("many", "Cases", many, {"case": "Case", "value": "Value"}),
        Details(
            "More", [Chart("folded", "One team", bars, scores, "As above.", "A bar.", ["team", "metric"])]
        ),
    ]
    return Section("Who won?", [f"{name} took part." for name in AWKWARD[:3]], blocks, AWKWARD, AWKWARD)


@pytest.fixture
def visit(browser):
    """Open a file and wait for its charts. Any console error or request for another file fails the test."""
    faults, pages = [], []

    def open_page(path, width=1280, wait=True, at="", **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        pages.append(page)
        page.set_default_timeout(15_000)
        page.on(
            "console", lambda message: message.type in ("error", "warning") and faults.append(message.text)
        )
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "request",
            lambda request: request.url.partition("#")[0] == path.as_uri() or faults.append(request.url),
        )
        page.goto(path.as_uri() + at)
        if wait:
            page.wait_for_selector("body[data-state=drawn]", timeout=120_000)
        assert faults == []
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def typeset(program, tmp_path):
    """Compile a LaTeX document and return the text of its PDF."""

    def compile_to_text(source, engine="pdflatex"):
        (tmp_path / "paper.tex").write_text(source, "utf-8")
        command = [
            program(engine),
            "-interaction=nonstopmode",
            "-halt-on-error",
            "-no-shell-escape",
            "paper.tex",
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        assert "Float too large" not in done.stdout
        return subprocess.check_output(
            [program("pdftotext"), "-layout", tmp_path / "paper.pdf", "-"], text=True
        )

    return compile_to_text
