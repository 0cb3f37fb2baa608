"""What a paper takes from a report besides its figures: the tables and the methods."""

from collections.abc import Mapping, Sequence

from evenhand.core.part import Provenance
from evenhand.core.words import name_key
from evenhand.pages.blocks import Section, Table
from evenhand.pages.choices import Choices
from evenhand.pages.latex import OTHER_SCRIPT, latex_document, latex_fragment, latex_table, latex_text
from evenhand.pages.markdown import markdown_table, markdown_text
from evenhand.pages.spreadsheet import workbook_bytes

_SAME_WORK = 50  # letters and digits: the authors, the year and the start of the title


def table_files(tables: Mapping[str, Table], choices: Choices, notes: list[str]) -> dict[str, bytes]:
    texts, fragments = {}, []
    for view in choices.views(tables):
        fragments.append(latex_table(view))
        texts[f"tables/{view.name}.tex"] = fragments[-1]
        texts[f"tables/{view.name}.md"] = markdown_table(view)
    texts["tables/all.tex"] = latex_document(fragments)
    if OTHER_SCRIPT in texts["tables/all.tex"]:
        notes.append(
            "Some names are in a script that pdfLaTeX prints as code points. "
            "Compile the tables with LuaLaTeX or XeLaTeX, as tables/all.tex shows."
        )
    return _encoded(texts) | {"tables/all.xlsx": workbook_bytes(tables)}


def methods_paragraphs(sections: Sequence[Section], provenance: Provenance) -> list[str]:
    """In the order of the work, which may differ from the order of the sections."""
    ordered = sorted(sections, key=lambda section: not section.prepares_data)
    paragraphs = [" ".join(section.methods) for section in ordered if section.methods]
    seed = "" if provenance.seed is None else f" and the random seed {provenance.seed}"
    return [*paragraphs, f"The analysis was run with evenhand {provenance.version}{seed}."]


def references(sections: Sequence[Section]) -> list[str]:
    """In alphabetical order, as the text cites by author and year. Entries that start alike are one work."""
    entries = sorted(
        (entry for section in sections for entry in section.references), key=lambda entry: (len(entry), entry)
    )
    works = {name_key(entry)[:_SAME_WORK]: entry for entry in entries}
    return [works[key] for key in sorted(works)]


def methods_files(sections: Sequence[Section], provenance: Provenance) -> dict[str, bytes]:
    paragraphs, cited = methods_paragraphs(sections, provenance), references(sections)
    markdown = ["# Methods", *map(markdown_text, paragraphs)]
    latex = [latex_text(paragraph) for paragraph in paragraphs]
    if cited:
        markdown += ["## References", "\n".join(f"- {markdown_text(entry)}" for entry in cited)]
        items = "".join(f"\\item {latex_text(entry)}\n" for entry in cited)
        latex.append(f"\\paragraph*{{References}}\n\\begin{{itemize}}\n{items}\\end{{itemize}}")
    return _encoded(
        {"methods.md": "\n\n".join(markdown) + "\n", "methods.tex": latex_fragment("\n\n".join(latex) + "\n")}
    )


def _encoded(texts: Mapping[str, str]) -> dict[str, bytes]:
    return {name: text.encode(errors="replace") for name, text in texts.items()}
