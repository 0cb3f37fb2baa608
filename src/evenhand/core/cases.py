"""Cases: one row per case, with any attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Ints
from evenhand.core.errors import InputError, suggest
from evenhand.core.ids import bare_ids, loose_ids, matching_ids
from evenhand.core.words import counted, name_key, quoted


@dataclass(frozen=True, eq=False)
class Cases:
    source: str
    text: pl.DataFrame  # "case" and every attribute as text; null where unknown
    numbers: pl.DataFrame  # the same rows: "case" and, as floats, the attributes that hold only numbers
    notes: tuple[str, ...] = ()

    @property
    def attributes(self) -> list[str]:
        return self.text.columns[1:]

    def column(self, name: str) -> str:
        """Return the table's own spelling of a column that the user named."""
        if name in self.text.columns:
            return name
        for column in self.text.columns:
            if name_key(column) == name_key(name):
                return column
        raise InputError(f'{self.source} has no column "{name}". {suggest(name, self.attributes)}')

    def aligned(self, ids: Sequence[str]) -> "Cases":
        """Return one row for each of `ids`, in that order. A case that the table lacks is all unknown."""
        wanted = pl.Series("case", ids, dtype=pl.String)
        known = self.text["case"]
        rows = _positions(wanted, known)
        notes = list(self.notes)
        if exact_misses := rows.null_count():
            rows = _positions(wanted.replace(matching_ids(wanted, known)), known)
            if recovered := exact_misses - rows.null_count():
                notes.append(
                    f"{self.source}: matched {counted(recovered, 'case')} after setting aside letter case "
                    "and file suffixes."
                )
        if rows.null_count():
            self._refuse_mismatch(wanted, rows)
            absent = wanted.filter(rows.is_null())
            notes.append(
                f"{self.source} has no row for {counted(len(absent), 'scored case')} "
                f"({quoted(absent, most=3)}); their attributes count as unknown. Add them, or check the ids."
            )
        text, numbers = (
            frame.select(pl.all().gather(rows)).with_columns(wanted) for frame in (self.text, self.numbers)
        )
        return replace(self, text=text, numbers=numbers, notes=tuple(notes))

    def clusters(self, name: str) -> Ints:
        """Number each row's cluster from 0, in the sorted order of the clusters' names."""
        labels = self.text[self.column(name)]
        if labels.null_count():
            absent = self.text["case"].filter(labels.is_null())
            raise InputError(
                f'{self.source}: "{labels.name}" is unknown for {counted(len(absent), "case")} '
                f"({quoted(absent, most=3)}).\nEvery case needs a cluster: fill it in, with a value of its "
                "own for a case that stands alone."
            )
        return labels.rank("dense").to_numpy().astype(np.int64) - 1

    def _refuse_mismatch(self, wanted: pl.Series, rows: pl.Series) -> None:
        known = self.text["case"]
        absent = wanted.filter(rows.is_null())
        unused = known.filter(~pl.int_range(len(known), eager=True).is_in(rows.drop_nulls().implode()))
        near = _positions(loose_ids(absent), loose_ids(unused))
        if near.null_count() < len(near):
            first = int(near.is_not_null().arg_true()[0])
            raise InputError(
                f'{self.source} has case "{unused[near[first]]}" where the scores have "{absent[first]}".\n'
                "Ids are text, so these differ. Write them alike; in a spreadsheet, format the column as text."
            )
        if len(absent) == len(wanted):
            raise InputError(
                f"{self.source}: none of its case ids ({quoted(known.head(3))}) is in the scores "
                f'({quoted(wanted.head(3))}).\nUse the same ids in both, and name that column "case".'
            )


@dataclass(frozen=True, eq=False)
class CaseColumns:
    """The columns of a table of scores, predictions or truth that may describe its cases, as they were written."""

    source: str
    ids: pl.Series
    cells: pl.DataFrame
    attributes: Sequence[str]  # the others count only when named
    comma_is_decimal: bool


def merge_cases(tables: Sequence[Cases]) -> Cases:
    """Join tables by case. Where several know an attribute of a case, the first one wins."""
    if len(tables) == 1:
        return tables[0]
    notes = [note for table in tables for note in table.notes]
    spelling: dict[str, str] = {}
    case_spelling = pl.concat([table.text["case"] for table in tables]).unique(maintain_order=True)
    texts, numbers = [], []
    for table in tables:
        known, bare = table.text["case"], bare_ids(case_spelling)
        first = _positions(bare_ids(known), bare.filter(bare.is_first_distinct()))
        ids = case_spelling.filter(bare.is_first_distinct()).gather(first).alias("case")
        ids = known.zip_with(ids.is_duplicated(), ids)
        names = {name: spelling.setdefault(name_key(name), name) for name in table.attributes}
        texts.append(table.text.with_columns(ids).rename(names))
        numbers.append(table.numbers.with_columns(ids).rename(names, strict=False))
    textual = {
        name
        for text, number in zip(texts, numbers, strict=True)
        for name in text.columns
        if name not in number.columns and text[name].null_count() < text.height
    }
    text, number = (
        pl.concat(frames, how="diagonal").group_by("case").agg(pl.all().drop_nulls().first()).sort("case")
        for frames in (texts, numbers)
    )
    if shared := [name for name in text.columns[1:] if sum(name in frame.columns for frame in texts) > 1]:
        notes.append(f"Several case tables hold {quoted(shared)}; the first one with a value was used.")
    source = " + ".join(table.source for table in tables)
    return Cases(source, text, number.drop(textual, strict=False), tuple(notes))


def _positions(wanted: pl.Series, known: pl.Series) -> pl.Series:
    """The row of `own` that equals each of `wanted`; null where there is none or several."""
    index = pl.DataFrame({"id": known}).with_row_index("row").filter(pl.col("id").is_unique())
    joined = pl.DataFrame({"id": wanted}).join(index, on="id", how="left", maintain_order="left")
    return joined["row"].cast(pl.Int64)
