import io
import re

import openpyxl
import pytest
from markdown_it import MarkdownIt

from evenhand.core.part import Provenance
from evenhand.pages.blocks import Table, named_blocks
from evenhand.pages.choices import Choices
from evenhand.pages.latex import latex_document, latex_fragment, latex_text
from evenhand.pages.paper import methods_files, table_files


@pytest.fixture(scope="module")
def files(section):
    tables = table_files(named_blocks([section], Table), Choices(), [])
    return tables | methods_files([section], Provenance(seed=7))


def test_pdflatex_sets_every_name_as_text(files, typeset):
    text = typeset(files["tables/all.tex"].decode())
    for name in (
        "</script><script>window.ran=1</script>",
        "=1+1",
        "& 50%",
        "../x",
        "[1] \\relax $x",
        "U+5317",
    ):
        assert name in text
    assert "c499" in text and "The first 500 of 2,000 rows" in text


def test_lualatex_sets_cjk(files, typeset):
    assert "北京大学" in typeset(files["tables/all.tex"].decode(), "lualatex")


def test_methods_compile_and_name_the_seed(files, typeset):
    assert "random seed 7" in typeset(latex_document([files["methods.tex"].decode()]))


def test_any_character_compiles(typeset):
    characters = [*map(chr, [*range(0x530), *range(0x1E00, 0x2300)]), "😀", "\ufeff"]
    lines = [latex_text("".join(characters[at : at + 8])) for at in range(0, len(characters), 8)]
    assert "U+1F600" in typeset(latex_document([latex_fragment("\n\n".join(lines) + "\n")]))


def test_a_markdown_parser_reads_the_names_back(files, awkward):
    tokens = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .parse(files["tables/scores--dice.md"].decode())
    )
    cells = [tokens[at + 1].children for at, token in enumerate(tokens) if token.type == "td_open"][::2]
    assert [[(child.type, child.content) for child in cell] for cell in cells] == [
        [("text", name)] for name in awkward
    ]


def test_openpyxl_reads_names_as_text_and_numbers_whole(files, awkward):
    book = openpyxl.load_workbook(io.BytesIO(files["tables/all.xlsx"]))
    rows = list(book.worksheets[0].iter_rows(min_row=4))
    assert [(row[1].value, row[1].data_type) for row in rows] == [(name, "s") for name in awkward * 2]
    assert [cell.value for cell in rows[10]] == ["hd95", awkward[0], 10]
    assert book.worksheets[1].max_row == 2003


def test_file_names_hold_no_users_text(files):
    assert all(re.fullmatch(r"(tables/)?[\w-]+\.\w+", name) for name in files)
