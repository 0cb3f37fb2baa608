"""The text of a PDF, Word, HTML, Markdown or plain file, in passages that each know their place."""

import io
import re
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path, PurePath
from typing import Any

from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, shortened, valid_text
from evenhand.files.disk import MIB, is_wide_text, open_zip, read_bytes, to_utf8, too_large

MAX_FILE_BYTES = 128 * MIB
MAX_MARKUP_BYTES = 16 * MIB  # of HTML, or of a Word file's XML
MAX_CHARACTERS = 2_000_000
MAX_PAGES = 1_000
CELL_BREAK = " | "
PASSAGE_BREAK = "\n\n"

_OLD_OR_ENCRYPTED_OFFICE = b"\xd0\xcf\x11\xe0"
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    *_HEADINGS,
    *("p", "tr", "div", "li", "dt", "dd", "pre", "blockquote", "caption", "figcaption", "summary", "address"),
    *("section", "article", "header", "footer", "main", "nav", "aside", "title", "body", "html"),
)


@dataclass(frozen=True)
class Passage:
    """A paragraph, a heading, a row of a table with its cells joined by `CELL_BREAK`, or a page of a PDF."""

    text: str
    place: str  # "page 3", "line 12" or 'under "Licence"'
    headings: tuple[str, ...] = ()  # those that it stands under, outermost first; a heading is its own last
    links: tuple[str, ...] = ()
    is_item: bool = False  # of a list

    @property
    def is_heading(self) -> bool:
        return self.headings[-1:] == (self.text,)


@dataclass(frozen=True)
class Prose:
    source: str
    passages: tuple[Passage, ...]

    @cached_property
    def text(self) -> str:
        return PASSAGE_BREAK.join(passage.text for passage in self.passages)

    @cached_property
    def starts(self) -> list[int]:
        """Where each passage starts in `text`."""
        lengths = (len(passage.text) + len(PASSAGE_BREAK) for passage in self.passages[:-1])
        return list(accumulate(lengths, initial=0))

    def passage_at(self, offset: int) -> Passage:
        return self.passages[bisect_right(self.starts, offset) - 1]


def read_prose(path: Path) -> Prose:
    return parse_prose(read_bytes(path, limit=MAX_FILE_BYTES), str(path))


def parse_prose(data: bytes, source: str, suffix: str | None = None) -> Prose:
    """The kind of file is told by `suffix`, or else by that of `source`. An unknown kind is plain text."""
    read = _READERS.get((suffix or PurePath(source).suffix).lower(), _plain_passages)
    passages, size = [], 0
    for passage in (_pdf_passages if data.startswith(b"%PDF-") else read)(data, source):
        size += len(passage.text)
        if size > MAX_CHARACTERS:
            raise _too_long(source)
        passages.append(passage)
    return Prose(source, tuple(passages))


def _too_long(source: str) -> InputError:
    return InputError(f"{source} has more than the limit of {MAX_CHARACTERS:,} characters. Split it.")


def _pdf_passages(data: bytes, source: str) -> Iterator[Passage]:
    import pypdfium2

    blank = 0
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            if (pages := len(pdf)) > MAX_PAGES:
                raise InputError(f"{source} has more than the limit of {MAX_PAGES:,} pages. Split it.")
            for number, page in enumerate(pdf, 1):
                # PDFium puts one of two marks where a word is broken at the end of a line.
                text = re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_bounded())
                page.close()
                if text := "\n".join(valid_text(text).splitlines()).strip():
                    yield Passage(text, f"page {number}")
                blank += not text
    except pypdfium2.PdfiumError as error:
        if "password" in str(error) or "security" in str(error):
            raise InputError(f"{source} is protected by a password. Save a copy without one.") from None
        raise InputError(f"{source} is damaged or is not a PDF. Save or download it again.") from None
    if blank == pages:
        raise InputError(
            f"{source} has no text: it is a scan or a picture. "
            "Run text recognition (OCR) on it, or give the file that it was made from."
        )
    if blank:
        why = "they have no text; a scanned page needs text recognition (OCR)"
        record_reading(source, counted(blank, "page"), NOT_USED, why, decisive=True)


def _word_passages(data: bytes, source: str) -> Iterator[Passage]:
    import docx
    from docx.oxml.parser import parse_xml

    if data.startswith(_OLD_OR_ENCRYPTED_OFFICE):
        raise InputError(f"{source} has a password or Word's old format. Save it as .docx, with no password.")
    archive = open_zip(data, source)
    members = archive.infolist()
    if sum(one.file_size for one in members if one.filename.endswith((".xml", ".rels"))) > MAX_MARKUP_BYTES:
        raise too_large(f"The text of {source}", MAX_MARKUP_BYTES)
    try:
        if "_rels/.rels" in archive.namelist():
            document = docx.Document(io.BytesIO(data))
        else:  # a bare export, with the text and none of Word's other parts
            document = docx.Document()
            document.element[:] = list(parse_xml(archive.read("word/document.xml")))
        style_names = {style.style_id: (style.name or "").lower() for style in document.styles}
    except (
        LookupError,
        ValueError,
        SyntaxError,
        AttributeError,
        NotImplementedError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        raise InputError(f"{source} is damaged or is not a Word file. Save it again as .docx.") from None
    outline = _Outline()
    for part, place in [(document.part, ""), *_margins(document.part)]:
        addresses = {name: link.target_ref for name, link in part.rels.items() if link.is_external}
        # The library's own lists of paragraphs leave out content controls and tracked insertions.
        for block in part.element.xpath("(.//w:tr | .//w:p)[not(ancestor::w:tr or ancestor::w:p)]"):
            text = _joined_cells([_word_text(cell) for cell in block.xpath("./w:tc | ./w:sdt//w:tc")])
            style = style_names.get("".join(block.xpath("./w:pPr/w:pStyle/@w:val")), "")
            level = re.fullmatch(r"heading (\d)|title", style)
            links = tuple(
                addresses[name] for name in block.xpath(".//w:hyperlink/@r:id") if name in addresses
            )
            if text := text or _word_text(block):
                passage = outline.passage(text, int(level[1] or 0) if level else None, links, place)
                yield replace(
                    passage, is_item=style.startswith("list") or bool(block.xpath("./w:pPr/w:numPr"))
                )


def _margins(part: Any) -> list[tuple[Any, str]]:
    kinds = ((link, link.reltype.rpartition("/")[2]) for link in part.rels.values() if not link.is_external)
    return [(link.target_part, f"page {kind}") for link, kind in kinds if kind in ("header", "footer")]


def _word_text(block: Any) -> str:
    """A text box is stored twice, moved text is kept at its old place too, and an empty field holds a prompt."""
    left_out = "ancestor::*[local-name() = 'Fallback'] or ancestor::w:moveFrom or ancestor::w:del"
    left_out += " or ancestor::w:sdt[1]/w:sdtPr/w:showingPlcHdr"
    marks = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
    nodes = block.xpath(f"(.//w:p | .//w:r/w:*)[not({left_out})]")
    named = ((node.tag.rpartition("}")[2], node) for node in nodes)
    return "".join(node.text or "" if name == "t" else marks.get(name, "") for name, node in named).strip()


def _html_passages(data: bytes, source: str) -> Iterator[Passage]:
    if len(data) > MAX_MARKUP_BYTES:
        raise too_large(source, MAX_MARKUP_BYTES)
    return _page_passages(data)


def _page_passages(markup: bytes | str) -> Iterator[Passage]:
    """Only what a browser would show."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(io.BytesIO(markup) if isinstance(markup, bytes) else io.StringIO(markup), "lxml")
    for tag in page.find_all(True):
        hidden = tag.has_attr("hidden") or re.search(r"display\s*:\s*none", str(tag.get("style")))
        if hidden or tag.name in ("script", "style", "template", "noscript", "svg"):
            tag.extract()
        elif tag.name in ("br", "img"):
            tag.string = "\u2028" if tag.name == "br" else f" {tag.get('alt', '')} "
    outline = _Outline()
    for _, group in groupby(page.strings, lambda string: id(_block_of(string))):
        strings = list(group)
        block = _block_of(strings[0])
        cells = groupby(strings, lambda string: id(_inside(string, ("td", "th"))))
        texts = ["".join(cell) for _, cell in cells]
        if block.name != "pre":
            texts = [re.sub(r"[ \t\r\n]+", " ", text) for text in texts]
        if text := _joined_cells([re.sub(" ?\u2028 ?", "\n", text) for text in texts]):
            anchors = (_inside(string, ("a",)) for string in strings)
            links = tuple(
                dict.fromkeys(str(anchor["href"]) for anchor in anchors if anchor and anchor.get("href"))
            )
            level = int(block.name[1]) if block.name in _HEADINGS else None
            line = next((tag for tag in strings[0].parents if tag.has_attr("data-source-line")), None)
            passage = outline.passage(text, level, links, f"line {line['data-source-line']}" if line else "")
            yield replace(passage, is_item=bool(_inside(strings[0], ("li",))))


def _block_of(string: Any) -> Any:
    """A row is one passage, unless its table only lays out the page."""
    block = _inside(string, _BLOCKS)
    row = _inside(block, ("tr",)) if block and block.name == "p" and len(block.parent) <= 3 else None
    return row or block or string.parent


def _inside(node: Any, names: tuple[str, ...]) -> Any:
    """Much quicker than the library's `find_parent`."""
    return next((tag for tag in node.parents if tag.name in names), None)


def _markdown_passages(data: bytes, source: str) -> Iterator[Passage]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table")
    tokens = parser.parse(_FRONT_MATTER.sub(r"```\n\1```", _decoded(data, source)))
    for token in tokens:
        if token.map and token.type == "html_block":
            token.content = f'<div data-source-line="{token.map[0] + 1}">{token.content}</div>'
        elif token.map:
            token.attrSet("data-source-line", token.map[0] + 1)
        for child in token.children or ():
            child.type = "hardbreak" if child.type == "softbreak" else child.type
    return _page_passages(parser.renderer.render(tokens, parser.options, {}))


def _plain_passages(data: bytes, source: str) -> Iterator[Passage]:
    if b"\0" in data[:4096].rstrip(b"\0") and not is_wide_text(data):
        raise InputError(f"{source} is not text. Save it as PDF, Word (.docx), HTML, Markdown or plain text.")
    lines = enumerate(_decoded(data, source).split("\n"), 1)
    for has_text, group in groupby(lines, lambda line: bool(line[1].strip())):
        if has_text:
            numbers, texts = zip(*group, strict=True)
            yield Passage("\n".join(texts).strip(), f"line {numbers[0]}")


def _decoded(data: bytes, source: str) -> str:
    if len(data) > 4 * MAX_CHARACTERS or len(text := to_utf8(data, source).decode()) > MAX_CHARACTERS:
        raise _too_long(source)
    return text


def _joined_cells(cells: list[str]) -> str:
    return CELL_BREAK.join(cell.strip() for cell in cells if cell.strip())


class _Outline:
    """The headings in force, as a document is read from its top."""

    def __init__(self) -> None:
        self._by_level: dict[int, str] = {}

    def passage(self, text: str, level: int | None, links: tuple[str, ...], place: str) -> Passage:
        if level is not None:
            self._by_level = {at: words for at, words in self._by_level.items() if at < level} | {level: text}
        headings = tuple(self._by_level.values())
        under = f'under "{shortened(headings[-1])}"' if headings else "before any heading"
        return Passage(text, place or under, headings, links)


_READERS: dict[str, Callable[[bytes, str], Iterator[Passage]]] = {
    ".pdf": _pdf_passages,
    **dict.fromkeys((".docx", ".doc"), _word_passages),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html_passages),
    **dict.fromkeys((".md", ".markdown"), _markdown_passages),
}
PROSE_SUFFIXES = (*_READERS, ".txt", ".rst")
