"""`evenhand report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from evenhand.terminal.display import say
from evenhand.terminal.options import named_texts

Repeated = Parameter(show_default=False)


def report(
    folder: Path,
    /,
    *,
    figures: bool = False,
    tables: bool = False,
    methods: bool = False,
    choose: Annotated[list[str] | None, Repeated] = None,
    each: Annotated[list[str] | None, Repeated] = None,
    width: Annotated[list[float] | None, Repeated] = None,
    pseudonyms: bool = False,
    feedback: bool = False,
    title: str | None = None,
    out: Path | None = None,
) -> None:
    """Draw a stored result again, and export its figures and tables.

    Parameters
    ----------
    folder
        The folder that holds result.json.
    figures
        Write every chart as SVG, PDF and PNG.
    tables
        Write every table as LaTeX, Markdown and xlsx.
    methods
        Write the methods, with their references, as Markdown and LaTeX.
    choose
        CHOICE=VALUE, such as team=Birch or metric=dice: what the figures and tables show. Repeat for several.
    each
        Export one figure or table for each value of this choice, such as team.
    width
        A figure's width in millimetres. Repeat for several. By default 89 and 183.
    pseudonyms
        Write a copy that names no team. The key stays in FOLDER, as pseudonyms.csv.
    feedback
        Write a private page for each team, into FOLDER/feedback.
    title
        The report's title.
    out
        Where to write. By default FOLDER, or FOLDER/public with --pseudonyms.
    """
    from evenhand.files.folder import check_writable
    from evenhand.study.pseudonym_key import KEY_FILE
    from evenhand.study.redraw import report as redraw

    chosen: dict[str, list[str]] = {}
    for entry in choose or ():
        for name, value in named_texts("--choose", [entry]).items():
            chosen.setdefault(name, []).append(value)
    source = folder.parent if folder.is_file() else folder
    if out:
        check_writable(out)
    out = out or (source / "public" if pseudonyms else source)
    result = redraw(
        folder,
        figures=figures,
        tables=tables,
        methods=methods,
        choose=chosen,
        each=each or (),
        widths=width or (89, 183),
        pseudonyms=pseudonyms,
        feedback=feedback,
        title=title,
    )
    page = result.save(out)
    for remark in result._remarks:
        say(f"Note: {remark}", "yellow")
    for asked, label, path in (
        (figures, "Figures", out / "figures"),
        (tables, "Tables", out / "tables"),
        (methods, "Methods", out / "methods.md"),
        (feedback, "Feedback, private to each team", source / "feedback"),
        (pseudonyms or feedback, "Key, not for publication", source / KEY_FILE),
    ):
        if asked:
            say(f"{label}: {path}")
    say(f"Report: {page}", "bold")
