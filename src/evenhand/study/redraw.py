"""Draw a stored result again, and export it for a paper."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.part import Part, Provenance
from evenhand.core.words import quoted
from evenhand.files.disk import visible_files
from evenhand.files.folder import sha256, write_files
from evenhand.pages.blocks import Chart, Table, named_blocks
from evenhand.pages.choices import Choices
from evenhand.pages.figures import figure_files
from evenhand.pages.paper import methods_files, table_files
from evenhand.results.result import Result
from evenhand.results.result_json import (
    WITHHELD,
    WITHHELD_INPUTS,
    Stored,
    damaged,
    is_export,
    is_withheld,
    packed_part,
    plain,
    read_stored,
)
from evenhand.study.pseudonym_key import KEY_FILE, read_key, write_key
from evenhand.study.report.feedback import feedback_files
from evenhand.study.report.pseudonyms import Renaming, left_in_labels, new_pseudonyms, team_names
from evenhand.study.report.public import public_parts
from evenhand.study.result import Report

_WIDTHS_MM = (40, 400)


def report(
    folder: str | os.PathLike[str] | Result,
    *,
    figures: bool = False,
    tables: bool = False,
    methods: bool = False,
    choose: Mapping[str, str | Sequence[str]] | None = None,
    each: Sequence[str] = (),
    widths: Sequence[float] = (89, 183),
    pseudonyms: bool = False,
    feedback: bool = False,
    public: bool = False,
    title: str | None = None,
) -> Report:
    """Draw a stored result again, and export its figures and tables.

    Args:
        folder: The folder that holds result.json. In Python, a result itself will do.
        figures: Write every chart as SVG, PDF and PNG.
        tables: Write every table as LaTeX, Markdown and xlsx.
        methods: Write the methods, with their references, as Markdown and LaTeX.
        choose: What the figures and tables show, such as the team Birch. By default, what the report opens with.
        each: Export one figure or table for each value of this choice, such as team.
        widths: A figure's width in millimetres. By default 89 and 183.
        pseudonyms: Make a copy that names no team. The key is written into the folder at once, as pseudonyms.csv.
        feedback: Write a private page for each team at once, into the folder.
        public: Make a copy that holds no patient: only rankings, and subgroups whose small groups are hidden.
        title: The report's title.

    Returns:
        A `Report`, whose `save` also writes the figures, tables and methods that were asked for.

    Examples:
        >>> scores = evenhand.score([[1, 1, 0]], {"A": [[1, 1, 0]], "B": [[1, 0, 0]]})
        >>> page = evenhand.report(evenhand.rank(scores), methods=True).save("paper")
        >>> page.with_name("methods.tex").exists()
        True
    """
    if not widths or not all(_WIDTHS_MM[0] <= width <= _WIDTHS_MM[1] for width in widths):
        raise InputError("Give a figure's width in millimetres, from {} to {}.".format(*_WIDTHS_MM))
    if (choose or each) and not (figures or tables):
        raise InputError(
            f"{option('choose')} and {option('each')} pick what is exported. "
            f"Add {option('figures', True)} or {option('tables', True)}."
        )
    if isinstance(folder, Result) and (pseudonyms or feedback):
        raise InputError(
            "The key to the pseudonyms is kept beside the result. Save it, and name that folder."
        )
    chosen = {name: _listed(values) for name, values in (choose or {}).items()}
    stored = (
        Stored(Path(), folder._parts, folder._provenance, folder._title, {})
        if isinstance(folder, Result)
        else read_stored(Path(folder))
    )
    with _drawing(stored):
        result = original = _Redrawn(stored.parts, stored.provenance, title or stored.title)
        original._html()
    key, remarks = _key(stored) if pseudonyms or feedback else {}, list[str]()
    if public:
        result = _Redrawn(
            public_parts(_as_stored(stored.parts), remarks), _withheld(stored.provenance), result._title
        )
    if pseudonyms:
        renaming = Renaming(result._parts, key)
        result = _Redrawn(renaming.parts(), _withheld(stored.provenance), renaming.blanked(original._title))
        if "team" in chosen:
            chosen["team"] = [key.get(team, team) for team in chosen["team"]]
    result._remarks += remarks
    if (public or pseudonyms) and not isinstance(folder, Result):
        result._private = stored.folder
    if key and (left := left_in_labels(Renaming(stored.parts, key).parts(), key)):
        result._remarks.append(
            f"Not hidden: {quoted(left)} also names something that is not a team, such as a task or a group. "
            "Rename that in the input if it gives a team away."
        )

    charts, grids = named_blocks(result._sections, Chart), named_blocks(result._sections, Table)
    choices = Choices(chosen, _listed(each))
    choices.check([*(charts.values() if figures else ()), *(grids.values() if tables else ())])
    if figures:
        result._exports |= figure_files(choices.views(charts), list(dict.fromkeys(widths)), result._remarks)
    if tables:
        result._exports |= table_files(grids, choices, result._remarks)
    if methods:
        result._exports |= methods_files(result._sections, result._provenance)
    if feedback:
        pages = feedback_files(original._title, stored.parts, _withheld(stored.provenance), key)
        write_files(
            stored.folder, pages, command=stored.provenance.command, keep=visible_files(stored.folder)
        )
    return result


class _Redrawn(Report):
    """A result read back, with its exports. It lacks the files that `result.json` does not hold."""

    _private: Path | None = None  # where what it hides is kept

    def __init__(self, parts: Sequence[Part], provenance: Provenance, title: str) -> None:
        super().__init__(parts, provenance, title)
        self._exports: dict[str, bytes] = {}

    def save(self, out: str | os.PathLike[str]) -> Path:
        folder = Path(out)
        if self._private and self._private.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{folder} holds what this copy hides. Choose another {option('out')}.")
        files = self._data_files() | self._exports
        if (earlier := self._same_in(folder)) is None:
            return self._write(folder, files)
        # A table that is there stays as it is, so that `verify` still sees any change to it.
        tables = {f"{name}.csv" for name in self.tables}
        files = {
            name: data for name, data in files.items() if not (name in tables and (folder / name).exists())
        }
        # An export that was deleted is forgotten; data that went missing is not.
        hashes = {
            name: digest
            for name, digest in earlier.files.items()
            if not is_export(name) or (folder / name).exists()
        }
        return self._write(folder, files, earlier=hashes, keep=visible_files(folder))

    def _same_in(self, folder: Path) -> Stored | None:
        with suppress(InputError):
            there = read_stored(folder / "result.json")
            if list(map(packed_part, there.parts)) == list(map(packed_part, self._parts)):
                return there
        return None


@contextmanager
def _drawing(stored: Stored) -> Iterator[None]:
    """Sections trust the parts that an analysis makes, but a stored one may have been cut or edited."""
    try:
        yield
    except InputError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        pl.exceptions.PolarsError,
    ) as error:
        raise damaged(stored.folder / "result.json") from error


def _as_stored(parts: Sequence[Part]) -> list[Part]:
    return [replace(part, settings=plain(part.settings), facts=plain(part.facts)) for part in parts]


def _key(stored: Stored) -> dict[str, str]:
    """The key is kept, so that a team has the same pseudonym in every export."""
    if not (teams := team_names(stored.parts)):
        raise InputError(f"{stored.folder} holds no teams' results, so it has no names to hide.")
    if is_withheld(stored.provenance):
        raise InputError(f"{stored.folder} already hides its names. Name the folder that it was made from.")
    key = read_key(stored.folder)
    if lacking := [team for team in teams if team not in key]:
        key |= new_pseudonyms(lacking, [*key, *key.values()])
        try:
            write_key(stored.folder, key)
        except InputError as error:
            if (stored.folder / KEY_FILE).exists():
                raise InputError(
                    f"{stored.folder / KEY_FILE} has no row for {quoted(lacking)}. Add one."
                ) from error
            raise
    return {team: key[team] for team in teams}


def _withheld(provenance: Provenance) -> Provenance:
    """Any text among the arguments may be a path or a team. Each part still says how it was computed."""
    settings = {
        name: value if value is None or isinstance(value, int | float) else WITHHELD
        for name, value in provenance.settings.items()
    }
    digest = sha256("".join(sorted(provenance.inputs.values())).encode())
    return replace(provenance, settings=settings, inputs={WITHHELD_INPUTS: digest}, reading=None)


def _listed(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(map(str, values))
