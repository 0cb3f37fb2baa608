"""What every verb returns."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.part import Part, Provenance
from evenhand.core.words import listed
from evenhand.files.csv_tables import csv_bytes
from evenhand.files.folder import sha256, write_files
from evenhand.files.tabular import DerivedFrame
from evenhand.pages.blocks import Chart, Section, named_blocks
from evenhand.pages.choices import Choices
from evenhand.pages.file_list import ListedFiles, file_list
from evenhand.pages.page import render_notebook, render_page
from evenhand.pages.reading import reading_table
from evenhand.results.result_json import is_withheld, plain, result_bytes
from evenhand.results.sections import build_section

if TYPE_CHECKING:
    import altair
    import pandas as pd

DEFAULT_TITLE = "Benchmark results"
RESULT_OF = "<result of>"  # marks a stored argument that was another verb's result


class TableAttribute:
    """A result's table, as an attribute that editors and type checkers know."""

    def __init__(self, description: str) -> None:
        self.__doc__ = description

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Result", owner: type | None = None) -> pl.DataFrame:
        return self if result is None else result._table(self._name)


class Result:
    """The answers, tables and report of one run. Each table is also an attribute, such as `leaderboard`."""

    reading = TableAttribute("How each input was read, what was not used, and the flag that changes it.")

    def __init__(
        self, parts: Sequence[Part], provenance: Provenance | None = None, title: str = DEFAULT_TITLE
    ) -> None:
        self._parts = tuple(parts)
        self._provenance = provenance or Provenance()
        self._title = title
        self._remarks: list[str] = []  # on exports: for the organiser, never for the page

    @property
    def answers(self) -> tuple[str, ...]:
        """The sentences that open the report."""
        return tuple(answer for section in self._sections for answer in section.answers)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed in the input."""
        return (*self._remarks, *dict.fromkeys(note for part in self._parts for note in part.notes))

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table, under the name of its CSV file.

        Where two parts use one name, the later one's is prefixed with its kind: `survey_summary`.
        """
        return {name: table for name, table, _ in self._named_tables()}

    @property
    def charts(self) -> Mapping[str, "altair.TopLevelMixin"]:
        """Every chart of the report as it opens, as an altair chart."""
        return _Charts(self)

    def chart(self, name: str, /, **choices: str) -> "altair.TopLevelMixin":
        """One chart for a choice that the report offers, such as `team="Birch"` or `metric="dice"`."""
        from evenhand.pages.figures import altair_chart

        check_choice("chart", name, self._charts)
        wanted = Choices({choice: [str(value)] for choice, value in choices.items()})
        wanted.check([self._charts[name]])
        if not (views := wanted.views({name: self._charts[name]})):
            raise InputError(f'The chart "{name}" has no data for these choices together.')
        chart: altair.TopLevelMixin = altair_chart(views[0])
        return chart

    def to_pandas(self) -> dict[str, "pd.DataFrame"]:
        """`tables` as pandas frames. It needs pandas, but not pyarrow."""
        import pandas as pd

        return {
            name: pd.DataFrame({column.name: column.to_numpy() for column in table})
            for name, table in self.tables.items()
        }

    def save(self, out: str | os.PathLike[str]) -> Path:
        """Write `report.html`, `result.json` and the CSV tables into a folder, and return the report's path."""
        return self._write(Path(out), self._data_files())

    if not TYPE_CHECKING:  # so that a type checker rejects a misspelt table

        def __getattr__(self, name):
            if name.startswith("_") or hasattr(type(self), name):  # if a property failed, raise its own error
                return object.__getattribute__(self, name)
            return self._table(name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.tables})

    def __repr__(self) -> str:
        names = {"Tables": list(self.tables), "Charts": list(self._charts)}
        return "\n".join(
            [*self.answers, *(f"{kind}: {', '.join(own)}" for kind, own in names.items() if own)]
        )

    def _repr_html_(self) -> str:
        return render_notebook(self._title, self._sections, self._html())

    def _table(self, name: str) -> pl.DataFrame:
        if name not in self.tables:
            raise AttributeError(f"This result has no {name!r}. Its tables are {', '.join(self.tables)}.")
        return self.tables[name]

    def _as_argument(self, name: str) -> Any:
        """What this result stands for as another verb's `scores`, `cases` or `cards`: by default, that table."""
        if name not in self.tables:
            raise InputError(
                f"{option(name)} is the result of {self._provenance.command}, which has no table of {name}."
            )
        return DerivedFrame(self.tables[name], f"{name}.csv (from {self._provenance.command})", self.tables)

    def _recorded(self) -> dict[str, Any]:
        return {RESULT_OF: self._provenance.command, "settings": self._provenance.settings}

    @cached_property
    def _sections(self) -> tuple[Section, ...]:
        return tuple(build_section(part) for part in self._parts)

    @property
    def _charts(self) -> dict[str, Chart]:
        return {name: one for name, one in named_blocks(self._sections, Chart).items() if one.data.height}

    def _html(self, beside: Collection[str] = ()) -> str:
        """`beside` names the other files of the folder that the page is written into."""
        listing = self._file_list(beside) if beside else None
        return render_page(self._title, self._parts, self._sections, self._provenance, beside=listing)

    def _file_list(self, names: Collection[str]) -> dict[str, list[ListedFiles]]:
        stored = {
            f"{name}.csv": (part, f"{own}.csv")
            for name, (part, own, exported) in self._table_owners().items()
            if not exported
        }
        sections = dict(zip(self._parts, self._sections, strict=True))
        return file_list({*names, "report.html", "result.json"}, stored, sections)

    def _data_files(self) -> dict[str, bytes]:
        files = {f"{name}.csv": csv_bytes(table, exact=raw) for name, table, raw in self._named_tables()}
        for part in self._parts:
            files |= part.files
        return files

    def _write(
        self,
        folder: Path,
        files: Mapping[str, bytes],
        *,
        earlier: Mapping[str, str] | None = None,
        keep: Iterable[Path] = (),
    ) -> Path:
        """`earlier` holds the hashes of this result's files that are in the folder already."""
        files = {**files, "report.html": self._html({*files, *(earlier or ())}).encode(errors="replace")}
        hashes = {**(earlier or {}), **{name: sha256(data) for name, data in files.items()}}
        record = result_bytes(self._parts, self._provenance, folder, hashes, self._title)
        inputs = [Path(self._provenance.folder, path) for path in self._provenance.inputs]
        hides = is_withheld(self._provenance) or any(
            plain(part.settings).get("aggregate_only") for part in self._parts
        )
        kept = write_files(
            folder,
            {**files, "result.json": record},
            command=self._provenance.command,
            keep=[*inputs, *keep],
            alone=hides and earlier is None,
        )
        if any(plain(part.settings).get("hide_below") for part in self._parts) and not hides:
            self._remarks.append(
                f"Do not publish {folder} itself: it may hold ids, rare values or other commands' files. "
                f"`evenhand report {folder} --public` writes a folder that holds no patient."
            )
        if kept:
            self._remarks.append(
                f"{folder} held another command's files of the same names. They are now {listed(kept)}."
            )
        return folder / "report.html"

    def _table_owners(self) -> dict[str, tuple[Part, str, bool]]:
        """Each table's part, its name there, and whether it is only exported.

        Stored tables take their names first, so that a result read back names them alike.
        """
        owners: dict[str, tuple[Part, str, bool]] = {}
        for exported in (False, True):
            for part in self._parts:
                for own in part.exports if exported else part.tables:
                    name = own
                    while name in owners:
                        name = f"{part.kind}_{name}"
                    owners[name] = (part, own, exported)
        return owners

    def _named_tables(self) -> list[tuple[str, pl.DataFrame, bool]]:
        named = [
            (name, (part.exports if exported else part.tables)[own], exported)
            for name, (part, own, exported) in self._table_owners().items()
        ]
        if self._provenance.reading is not None:
            named.append(("reading", reading_table(self._provenance.reading), False))
        return named


class _Charts(Mapping[str, Any]):
    """Builds a chart only when asked, since altair checks each against its whole schema."""

    def __init__(self, result: Result) -> None:
        self._result = result

    def __getitem__(self, name: str) -> Any:
        if name not in self._result._charts:
            raise KeyError(name)
        return self._result.chart(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._result._charts)

    def __len__(self) -> int:
        return len(self._result._charts)

    def __repr__(self) -> str:
        return f"Charts: {', '.join(self)}"
