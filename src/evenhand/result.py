"""What every verb returns."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from evenhand.reporting.blocks import Section
from evenhand.reporting.page import render_page
from evenhand.reporting.sections import build_section
from evenhand.storage.csv_tables import csv_bytes
from evenhand.storage.folder import sha256, write_files
from evenhand.storage.result_json import result_bytes
from evenhand.tables.part import Part, Provenance

DEFAULT_TITLE = "Benchmark results"


class Result:
    """The answers, tables and report of one run. Each table is also an attribute: `result.leaderboard`."""

    def __init__(
        self, parts: Sequence[Part], provenance: Provenance | None = None, title: str = DEFAULT_TITLE
    ) -> None:
        self._parts = tuple(parts)
        self._provenance = provenance or Provenance()
        self._title = title

    @property
    def answers(self) -> tuple[str, ...]:
        """The sentences that open the report."""
        return tuple(answer for section in self._sections for answer in section.answers)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed in the input."""
        return tuple(dict.fromkeys(note for part in self._parts for note in part.notes))

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table, under the name of its CSV file.

        Where two parts use one name, the later one's is prefixed with its kind: `survey_summary`.
        """
        return {name: table for name, table, _ in self._named_tables()}

    def save(self, out: str | os.PathLike[str]) -> Path:
        """Write `report.html`, `result.json` and the CSV tables into a folder, and return the report's path."""
        folder = Path(out)
        files = {f"{name}.csv": csv_bytes(table, exact=raw) for name, table, raw in self._named_tables()}
        for part in self._parts:
            files |= part.files
        files["report.html"] = self._html().encode(errors="replace")
        hashes = {name: sha256(data) for name, data in files.items()}
        files["result.json"] = result_bytes(self._parts, self._provenance, folder, hashes, self._title)
        inputs = [Path(self._provenance.folder, path) for path in self._provenance.inputs]
        write_files(folder, files, command=self._provenance.command, keep=inputs)
        return folder / "report.html"

    def __getattr__(self, name: str) -> pl.DataFrame:
        if not name.startswith("_") and name in self.tables:
            return self.tables[name]
        raise AttributeError(f"This result has no {name!r}.")

    def __repr__(self) -> str:
        return "\n".join([*self.answers, f"Tables: {', '.join(self.tables)}"])

    @cached_property
    def _sections(self) -> tuple[Section, ...]:
        return tuple(build_section(part) for part in self._parts)

    def _html(self) -> str:
        return render_page(self._title, self._parts, self._sections, self._provenance)

    def _named_tables(self) -> list[tuple[str, pl.DataFrame, bool]]:
        named: dict[str, tuple[str, pl.DataFrame, bool]] = {}
        for part in self._parts:
            for name, table in {**part.tables, **part.exports}.items():
                unique = f"{part.kind}_{name}" if name in named else name
                named[unique] = (unique, table, name in part.exports)
        return list(named.values())
