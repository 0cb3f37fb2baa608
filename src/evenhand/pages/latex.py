"""Text and tables as LaTeX that needs only the array, booktabs and graphicx packages."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from evenhand.pages.blocks import Table
from evenhand.pages.choices import Selection
from evenhand.pages.formats import column_format, text_rows

MAX_ROWS = 500
_LINES_PER_FLOAT = 40
_LINE_CHARACTERS = 95
_EM_PER_CHARACTER = 0.5

_GREEK = "alpha beta gamma delta epsilon kappa lambda mu pi rho sigma tau chi"
_MATHS = {
    **{"≤": r"\leq", "≥": r"\geq", "∞": r"\infty", "−": "-", "≈": r"\approx", "≠": r"\neq", "→": r"\to"},
    **{"★": r"\star", "Δ": r"\Delta", "²": "^2", "³": "^3", "×": r"\times", "±": r"\pm", "·": r"\cdot"},
    **dict(zip("αβγδεκλμπρστχ", (f"\\{name}" for name in _GREEK.split()), strict=True)),
}
_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "`": r"\textasciigrave{}"},
    # After the end of a row, LaTeX would read these as its argument.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
    **{character: f"\\ensuremath{{{command}}}" for character, command in _MATHS.items()},
}
# What pdfLaTeX can set with no package, alone or over a plain letter.
_PLAIN = "ßæÆøØłŁœŒı°µ½©®§£€–—‘’“”…•†‡"
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))

OTHER_SCRIPT = r"\otherscript"
_OTHER_SCRIPT_DEFAULT = r"""% pdfLaTeX prints some of this text as code points; LuaLaTeX and XeLaTeX can set it.
\ifdefined\Umathcode\providecommand\otherscript[2]{#1}\else\providecommand\otherscript[2]{#2}\fi
"""
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage{array,booktabs,graphicx}
\addtolength{\textwidth}{4cm}\addtolength{\oddsidemargin}{-2cm}
"""
_CJK_FONT = r"""\ifdefined\Umathcode
  \usepackage{fontspec}
  \IfFontExistsTF{Noto Sans CJK SC}{
    \newfontfamily\otherfont{Noto Sans CJK SC}\newcommand\otherscript[2]{{\otherfont #1}}}{}
\fi
"""


def latex_text(text: str) -> str:
    pieces = []
    for known, run in groupby(
        re.sub(r"[\s\x00-\x1f\x7f]+", " ", text), lambda character: bool(_command(character))
    ):
        characters = "".join(run)
        if known:
            pieces.append(re.sub("-(?=-)", "-{}", "".join(map(_command, characters))))
        else:
            points = " ".join(f"U+{ord(character):04X}" for character in characters)
            pieces.append(f"{OTHER_SCRIPT}{{{characters}}}{{[{points}]}}")
    return "".join(pieces)


def latex_fragment(body: str) -> str:
    return (_OTHER_SCRIPT_DEFAULT if OTHER_SCRIPT in body else "") + body


def latex_document(fragments: Sequence[str]) -> str:
    body = "\\clearpage\n".join(fragments) or "No tables.\n"
    font = _CJK_FONT if OTHER_SCRIPT in body else ""
    return f"{_PREAMBLE}{font}\\begin{{document}}\n{body}\\end{{document}}\n"


def latex_table(view: Selection[Table]) -> str:
    """A long table becomes several floats, which work in two columns as `longtable` does not."""
    table = view.block
    rows = text_rows(table, view.rows.head(MAX_ROWS))
    numeric = [column_format(table, name) != "text" for name in table.columns]
    headings = list(table.columns.values())
    widths = _widths(rows, numeric)
    layout = "".join(map(_alignment, numeric, widths))
    head = " & ".join(map(_heading, headings, numeric))
    caption = f"{view.caption}. {table.reading}".strip()
    if view.rows.height > MAX_ROWS:
        caption += f" The first {MAX_ROWS} of {view.rows.height:,} rows."
    floats = []
    for index, page in enumerate(_pages(rows, widths)):
        title = (
            f"\\addtocounter{{table}}{{-1}}\\caption[]{{{latex_text(view.caption)}, continued.}}"
            if index
            else f"\\caption{{{latex_text(caption)}}}\\label{{tab:{view.name}}}"
        )
        lines = [
            *(r"\begin{table}[htbp]", r"\centering\small", title, r"\smallskip"),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *(f"\\begin{{tabular}}{{{layout}}}", r"\toprule", f"{head} \\\\", r"\midrule"),
            *(" & ".join(map(_cell, row, numeric)) + r" \\" for row in page),
            *(r"\bottomrule", r"\end{tabular}}", r"\end{table}"),
        ]
        if index % 10 == 9:  # LaTeX holds back only so many floats
            lines.append(r"\clearpage")
        floats.append("\n".join(lines) + "\n")
    return latex_fragment("% Needs \\usepackage{array,booktabs,graphicx}\n" + "".join(floats))


def _command(character: str) -> str:
    """How pdfLaTeX sets a character, or "" if it cannot."""
    if character in _ESCAPES or character.isascii() or character in _PLAIN:
        return _ESCAPES.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return ""


def _alignment(numeric: bool, width: int) -> str:
    if width:
        return f">{{\\raggedright\\arraybackslash}}p{{{width * _EM_PER_CHARACTER:g}em}}"
    return "r" if numeric else "l"


def _cell(text: str, numeric: bool) -> str:
    return latex_text("−" + text[1:] if numeric and text.startswith("-") else text)


def _heading(text: str, numeric: bool) -> str:
    lines = [latex_text(line) for line in textwrap.wrap(text, 14, break_long_words=False)]
    if len(lines) < 2:
        return "".join(lines)
    stacked = r"\\".join(lines)
    return f"\\begin{{tabular}}[b]{{@{{}}{'r' if numeric else 'l'}@{{}}}}{stacked}\\end{{tabular}}"


def _widths(rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[int]:
    """The width in characters of each column whose text wraps, and 0 for the others."""
    longest = [max(map(len, column)) for column in zip(*rows, strict=True)]
    words = [max(map(len, " ".join(column).split()), default=0) for column in zip(*rows, strict=True)]
    wraps = [
        size > max(30, word) and not right for size, word, right in zip(longest, words, numeric, strict=True)
    ]
    spare = _LINE_CHARACTERS - sum(size + 3 for size, wrap in zip(longest, wraps, strict=True) if not wrap)
    share = max(28, spare // max(1, sum(wraps)))
    # Capitals are wider than the mean, and a word does not break.
    return [
        max(share, word * 5 // 4) if wrap and size > share else 0
        for size, word, wrap in zip(longest, words, wraps, strict=True)
    ]


def _pages(rows: Iterable[Sequence[str]], widths: Sequence[int]) -> Iterator[list[Sequence[str]]]:
    page: list[Sequence[str]] = []
    lines = 0
    for row in rows:
        height = max(
            [1, *(len(textwrap.wrap(cell, width)) for cell, width in zip(row, widths, strict=True) if width)]
        )
        if page and lines + height > _LINES_PER_FLOAT:
            yield page
            page, lines = [], 0
        page.append(row)
        lines += height
    yield page
