"""Columns of the case table to groups."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.attributes import (
    PRESET_EDGES,
    UNKNOWN,
    age_years,
    attribute_kind,
    band_labels,
    length_in,
    spelling_key,
)
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.words import counted, name_key, quoted
from evenhand.subgrouping.periods import column_dates, names_periods, periods
from evenhand.subgrouping.terms import MIN_CASES, NO_TUMOUR

MAX_GROUPS = 200
_FEW_NUMBERS = 6  # a column with no more distinct numbers than this holds categories
_MOST_CHOSEN, _MOST_GROUPS_CHOSEN = 10, 12
_NOT_AN_ATTRIBUTE = re.compile(r"(patient|subject|lesion|study|series)(id|name)?|split|fold|set|usage")
_PROSE = r"^\W*(\w+\W*\s\W*){4}\w|[\p{Han}\p{Hiragana}\p{Katakana}]{12}"  # five words or more
_TRUTH = re.compile(r"truth|label|groundtruth|target|ytrue")


class NoGroups(InputError):
    """No attribute was named, and none can be chosen."""


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    labels: tuple[str, ...]  # "unknown" and "no tumour", if there, are last; a band can be empty
    codes: Ints  # for each case, an index into `labels`
    numbers: Floats | None = None  # for each case, where the groups are bands; NaN if unknown
    unit: str = ""
    joined: Mapping[str, str] = field(default_factory=dict)  # a small group's label -> that of its pool
    reference: int | None = None  # the group that the user compares the others with
    patients: Ints | None = None  # each case's, where small groups are hidden and some cases share one
    years: Floats | None = None  # for each case, its date, where the groups are periods

    @property
    def known(self) -> Bools:
        return np.array([not set(label.split(" or ")) <= {UNKNOWN, NO_TUMOUR} for label in self.labels])

    @property
    def applies(self) -> Bools:
        """An attribute of tumours does not apply to scans without one, so those are compared with no other group."""
        return np.array([label != NO_TUMOUR for label in self.labels])

    def counts(self, cases: Ints | None = None) -> Ints:
        return np.bincount(self.codes if cases is None else self.codes[cases], minlength=len(self.labels))

    def heads(self, cases: Ints) -> Floats:
        """Each group's patients. One in several groups is shared among them, so that no sum counts them twice."""
        if self.patients is None:
            return self.counts(cases).astype(float)
        patient, group = np.divmod(
            np.unique(self.patients[cases] * len(self.labels) + self.codes[cases]), len(self.labels)
        )
        return np.asarray(
            np.bincount(group, 1 / np.bincount(patient)[patient], len(self.labels)).round(9), float
        )


def named_attributes(cases: Cases, requests: Sequence[str], notes: list[str]) -> list[Grouping]:
    """Each request is a column, or `COLUMN:EDGE,EDGE`; for dates also `COLUMN:month`, `:quarter` or `:year`."""
    attributes = [_requested(cases, request, notes) for request in dict.fromkeys(requests)]
    names = [grouping.name for grouping in attributes]
    for grouping in attributes:
        if names.count(grouping.name) > 1:
            raise InputError(f'"{grouping.name}" is named twice. Name it once, with all its edges.')
        if len(grouping.labels) > MAX_GROUPS:
            raise InputError(
                f'{cases.source}: "{grouping.name}" has {len(grouping.labels):,} values. The limit is {MAX_GROUPS}.\n'
                f"Join them into fewer groups. If they are patients, use {option('cluster', grouping.name)}."
            )
    return attributes


def chosen_attributes(
    cases: Cases, skipped: Sequence[str], notes: list[str], unit: str = "case"
) -> list[Grouping]:
    """The columns that split the cases into a few groups, clinical ones first."""
    chosen: list[Grouping] = []
    for column in sorted(cases.attributes, key=lambda name: attribute_kind(name) is None):
        key = name_key(column)
        if column in skipped or _NOT_AN_ATTRIBUTE.fullmatch(key) or _TRUTH.fullmatch(key):
            continue
        if len(chosen) == _MOST_CHOSEN or (key.endswith("id") and attribute_kind(column) is None):
            continue
        if attribute_kind(column) is None and cases.text[column].str.contains(_PROSE).any():
            continue  # words from a report may describe one patient
        remarks: list[str] = []
        try:
            grouping = attribute(cases, column, None, remarks)
        except InputError as error:
            notes.append(str(error).replace("\n", " "))
            continue
        sizes = grouping.counts()[grouping.known]
        most = MAX_GROUPS if attribute_kind(column) == "centre" else _MOST_GROUPS_CHOSEN
        if len(sizes) <= most and (sizes > 1).sum() >= 2:
            chosen.append(grouping)
            notes += remarks
    if not chosen:
        raise NoGroups(
            f"{cases.source}: no column splits the cases into 2 to {_MOST_GROUPS_CHOSEN} groups.\n"
            f"Add columns such as sex, age or centre, or name one with {option('by')}."
        )
    names = [grouping.name for grouping in chosen]
    others = [column for column in cases.attributes if column not in (*names, *skipped)]
    notes.append(
        f"Grouped the {unit}s by {quoted(names, most=_MOST_CHOSEN)}"
        + (f", and not by {quoted(others)}" if others else "")
        + ". Choose with --by."
    )
    return chosen


def with_references(
    attributes: Sequence[Grouping], references: Mapping[str, str], notes: list[str]
) -> list[Grouping]:
    """`references` name an attribute and one of its groups, in any of their spellings."""
    by_key = {name_key(grouping.name): at for at, grouping in enumerate(attributes)}
    marked = list(attributes)
    for name, group in references.items():
        if (at := by_key.get(name_key(name))) is None:
            raise InputError(
                f'{option("reference")}: the cases are not grouped by "{name}". Add it with {option("by")}, '
                f"or choose from {quoted([grouping.name for grouping in attributes], last='or')}."
            )
        grouping, kind = attributes[at], attribute_kind(attributes[at].name)
        pools = {label: label for label in grouping.labels if label not in (UNKNOWN, NO_TUMOUR)} | dict(
            grouping.joined
        )
        same = [label for label in pools if spelling_key(kind, label) == spelling_key(kind, group)]
        if grouping.numbers is not None:  # "<40" and ">=40" differ only in their signs
            same = [label for label in pools if label.replace(" ", "") == group.replace(" ", "")]
        if not (label := group if group in pools else next(iter(same), None)):
            raise InputError(
                f'{option("reference")}: "{grouping.name}" has no group "{group}". {suggest(group, list(pools))}'
            )
        if pools[label] != label:
            notes.append(
                f'The reference "{label}" was pooled, so groups were compared with "{pools[label]}".'
            )
        marked[at] = replace(grouping, reference=grouping.labels.index(pools[label]))
    return marked


def attribute(cases: Cases, column: str, edges: Sequence[float] | None, notes: list[str]) -> Grouping:
    if not edges and (dates := column_dates(cases, column, asked=False)) is not None:
        return _dated(dates, None)
    kind, text = attribute_kind(column), cases.text[column]
    unit = "years" if kind == "age" else _length_unit(column, kind)
    numbers = column_numbers(cases, column, notes)
    if numbers is None:
        values = text.drop_nulls().unique().sort()
        words = values.filter(~values.str.contains(r"^[+-]?(\d*\.?\d+|\d+,\d\d?|\d{3}[YMWD])$"))
        if edges or (
            kind != "centre" and len(values) - len(words) > max(_MOST_GROUPS_CHOSEN, 4 * len(words))
        ):
            raise InputError(
                f'{cases.source}: "{column}" cannot be cut into bands, as it holds '
                f"{quoted(words, most=3) or 'no clear numbers'}.\n"
                "Write plain numbers there, and leave a cell empty where the value is unknown."
            )
    if numbers is not None and not edges and kind not in ("centre", "sex", "race", "location", "phase"):
        edges = _usual_edges(numbers[~np.isnan(numbers)], kind, unit)
    if numbers is None or not edges:
        return _categories(column, kind, text, numbers, notes)
    labels = band_labels(edges)
    codes = np.searchsorted(edges, numbers, side="right")
    codes[np.isnan(numbers)] = len(labels)
    return Grouping(column, (*labels, *[UNKNOWN] * bool(np.isnan(numbers).any())), codes, numbers, unit)


def column_numbers(cases: Cases, column: str, notes: list[str]) -> Floats | None:
    """A column as numbers, reading ages and lengths that carry their unit. None if it holds words."""
    kind, text = attribute_kind(column), cases.text[column]
    unit = _length_unit(column, kind)
    if column in cases.numbers.columns:
        numbers = cases.numbers[column].fill_null(np.nan).to_numpy()
    elif kind == "age" or unit:
        values = [
            value for value in text.drop_nulls().unique().sort() if spelling_key(None, value) != UNKNOWN
        ]
        read = {value: length_in(unit, value) if unit else age_years(value) for value in values}
        if not read or None in read.values():
            return None
        if worded := [value for value in values if not value[-1].isdigit()]:
            notes.append(
                f'"{column}": read values such as "{worded[0]}" as {read[worded[0]]:g} {unit or "years"}.'
            )
        numbers = text.replace_strict(read, default=np.nan, return_dtype=pl.Float64).to_numpy()
    else:
        return None
    impossible = np.isinf(numbers)
    if kind in PRESET_EDGES:
        impossible |= (numbers < 0) | (numbers > (130 if kind == "age" else np.inf))
    if impossible.any():
        notes.append(
            f'"{column}": counted {counted(int(impossible.sum()), "impossible value")}, '
            f"such as {numbers[impossible][0]:g}, as unknown."
        )
    return np.where(impossible, np.nan, numbers)


def _length_unit(column: str, kind: str | None) -> str:
    if kind in ("size", "thickness"):
        return "cm" if name_key(column).endswith("cm") else "mm"
    return ""


def _usual_edges(values: Floats, kind: str | None, unit: str) -> list[float]:
    """The preset, unless it leaves nearly all cases in one band; else rounded quartiles."""
    distinct = len(np.unique(values))
    if kind in PRESET_EDGES and distinct and (kind != "thickness" or distinct > _FEW_NUMBERS):
        preset = [edge / (10 if unit == "cm" else 1) for edge in PRESET_EDGES[kind]]
        if np.bincount(np.searchsorted(preset, values, side="right")).max() <= 0.95 * len(values):
            return preset
    if distinct <= _FEW_NUMBERS:
        return []
    bands = int(np.clip(len(values) // (2 * MIN_CASES), 2, 4))
    quantiles = np.quantile(values, np.arange(1, bands) / bands, method="higher")
    spread = np.diff(np.quantile(values, [0.25, 0.75]))[0] or np.ptp(values)
    digits = -math.floor(math.log10(spread / 4))
    edges = sorted({round(float(edge), digits) for edge in quantiles})
    return [e for e in edges if values.min() < e <= values.max()] or [
        float(values[values > values.min()].min())
    ]


def _categories(
    column: str, kind: str | None, text: pl.Series, numbers: Floats | None, notes: list[str]
) -> Grouping:
    frame = pl.DataFrame({"text": text, "number": np.zeros(len(text)) if numbers is None else numbers})
    usual_first = (
        frame.drop_nulls("text")
        .group_by("text")
        .agg(pl.len(), pl.col("number").first())
        .sort("len", "text", descending=[True, False])
    )
    spellings: dict[str, list[str]] = {}
    order = {}
    for value, _, number in usual_first.iter_rows():
        key = spelling_key(kind, value) if numbers is None else UNKNOWN if math.isnan(number) else str(number)
        spellings.setdefault(key, []).append(value)
        order[value] = (
            number,
            [int(p) if p.isdecimal() else p for p in re.split(r"(\d+)", value.casefold())],
        )
    if vague := spellings.pop(UNKNOWN, None):
        notes.append(f'"{column}": counted {quoted(vague)} as unknown.')
    groups = sorted(spellings.values(), key=lambda same: order[same[0]])
    if merged := [f'{quoted(same[1:])} into "{same[0]}"' for same in groups if len(same) > 1]:
        notes.append(f'"{column}": merged {"; ".join(merged[:20])}{"; and more" * (len(merged) > 20)}.')
    index = {value: code for code, same in enumerate(groups) for value in same}
    codes = np.full(len(text), len(groups))
    if index:
        codes = text.replace_strict(index, default=len(groups), return_dtype=pl.Int64).to_numpy()
    unknown = bool((codes == len(groups)).any())
    return Grouping(column, (*(same[0] for same in groups), *[UNKNOWN] * unknown), codes)


def _dated(dates: pl.Series, cuts: str | None) -> Grouping:
    labels, codes, years = periods(dates, cuts)
    return Grouping(dates.name, labels, codes, years=years)


def _requested(cases: Cases, request: str, notes: list[str]) -> Grouping:
    name, colon, cuts = request.rpartition(":")
    if not colon or request in cases.attributes:
        return attribute(cases, cases.column(request), None, notes)
    if (
        dates := column_dates(cases, cases.column(name), asked=names_periods(cuts))
    ) is not None and not re.fullmatch(r"[\d,]+", cuts):
        return _dated(dates, cuts)
    try:
        edges = [float(edge) for edge in cuts.split(",")]
    except ValueError:
        edges = [math.nan]
    if not all(map(math.isfinite, edges)) or any(low >= high for low, high in pairwise(edges)):
        raise InputError(f'"{request}": write the edges as rising numbers with commas, such as {name}:20,40.')
    return attribute(cases, cases.column(name), edges, notes)
