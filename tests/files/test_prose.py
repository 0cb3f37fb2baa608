import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from evenhand.core.errors import InputError
from evenhand.core.reading import collecting_reading
from evenhand.files import prose
from evenhand.files.prose import parse_prose, read_prose
from tests.files.documents import pdf_bytes, word_bytes

UNDER = 'under "Data"'
PASSWORD = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


def placed(data, name):
    return [(passage.text, passage.place) for passage in parse_prose(data, name).passages]


def test_each_kind_of_file_gives_its_paragraphs_and_rows_with_their_places():
    texts = ["Data", "From Zürich.", "Cases | 40"]
    page = "<meta charset=latin-1><h1>Data</h1><p>From\n <b>Zür</b>ich.<table><tr><td><p>Cases<td>40</table>"
    markdown = "# Data\n\nFrom **Zürich**.\n\n| Cases | 40 |\n|---|---|\n"
    word = word_bytes("Data", "From Zürich.", [("Cases", "40")])
    assert placed(word, "a.docx") == placed(page.encode("latin-1"), "a.HTML") == [(t, UNDER) for t in texts]
    lines = list(zip(texts, ["line 1", "line 3", "line 5"], strict=True))
    assert placed(markdown.encode(), "a.md") == placed("\r\n\r\n".join(texts).encode("utf-16"), "a") == lines
    assert placed(pdf_bytes("One\nTwo", "Three"), "a") == [("One\nTwo", "page 1"), ("Three", "page 2")]


def test_an_offset_in_the_text_leads_to_its_passage(tmp_path):
    (tmp_path / "a.md").write_text("---\na: b\n---\n# A\n## B\n- [![badge](b.svg)](https://c.org)\n# D\nend")
    read = read_prose(tmp_path / "a.md")
    badge = read.passage_at(read.text.index("badge"))
    assert (badge.place, badge.headings, badge.links) == ("line 6", ("A", "B"), ("https://c.org",))
    assert read.passage_at(len(read.text) - 1).headings == ("D",)
    assert [passage.text for passage in read.passages if passage.is_heading] == ["A", "B", "D"]


def test_what_a_browser_hides_is_left_out():
    page = b"<!-- a --><script>b</script><p hidden>c</p><div style='display: none'><p>d</div>shown<br>too"
    assert parse_prose(page, "a.html").text == "shown\ntoo"


def test_word_gives_content_controls_tracked_insertions_and_footers_but_no_deletions():
    document = docx.Document()
    runs = "<w:ins><w:r><w:t>new</w:t></w:r></w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
    control = f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p>{runs}</w:p></w:sdtContent></w:sdt>"
    document.element.body.insert(0, parse_xml(control))
    document.sections[0].footer.paragraphs[0].text = "signed"
    document.save(file := io.BytesIO())
    assert placed(file.getvalue(), "a.docx") == [("new", "before any heading"), ("signed", "page footer")]


def test_pages_without_text_are_recorded():
    with collecting_reading() as lines:
        parse_prose(pdf_bytes("Text", "", ""), "a.pdf")
    assert [(line.item, line.read_as) for line in lines] == [("2 pages", "not used")]


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (pdf_bytes("", ""), "a.pdf", "no text: it is a scan.*OCR"),
        (pdf_bytes("Text", trailer=PASSWORD), "a.pdf", "password"),
        (pdf_bytes("Text")[:60], "a.pdf", "damaged"),
        (b"", "a.pdf", "damaged"),
        (pdf_bytes("a", "b", "c", "d"), "a.pdf", "limit of 3 pages"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "a.docx", "password or Word's old format"),
        (b"PK\x05\x06" + bytes(18), "a.docx", "not a Word file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "a.png", "not text"),
        (b"word " * 30, "a.txt", "limit of 100 characters"),
        (b"<p>word " * 30, "a.html", "limit of 100 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, name, message, monkeypatch):
    monkeypatch.setattr(prose, "MAX_PAGES", 3)
    monkeypatch.setattr(prose, "MAX_CHARACTERS", 100)
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        parse_prose(data, name)
