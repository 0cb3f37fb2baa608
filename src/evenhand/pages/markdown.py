"""Text and tables as Markdown."""

import re

from evenhand.pages.blocks import Table
from evenhand.pages.choices import Selection
from evenhand.pages.formats import column_format, text_rows


def markdown_text(text: str) -> str:
    text = re.sub(r"[\x00-\x1f]+", " ", text)
    text = re.sub(r"&(?=#?\w+;)", "&amp;", text)
    text = re.sub(r"<(?=\S)", "&lt;", text)
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def markdown_table(view: Selection[Table]) -> str:
    table = view.block
    rule = [":--" if column_format(table, name) == "text" else "--:" for name in table.columns]
    head, *body = (
        [markdown_text(cell) for cell in row]
        for row in (table.columns.values(), *text_rows(table, view.rows))
    )
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
    return f"**{markdown_text(view.caption)}**\n\n{lines}\n\n{markdown_text(table.reading)}".rstrip() + "\n"
