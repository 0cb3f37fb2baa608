"""The cases table as the audit sees it: splits, patients, and each attribute in groups."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from evenhand.auditing.countries import find_country
from evenhand.core.attributes import (
    PRESET_EDGES,
    UNKNOWN,
    age_years,
    attribute_kind,
    band_labels,
    spelling_key,
    standard_value,
)
from evenhand.core.cases import Cases
from evenhand.core.words import name_key

MAX_GROUPS = 12
OTHERS = "all others"

_ROLES = {
    "split": r"(data)?(split|set|subset|partition)|traintest(split)?|usage",
    "patient": r"(patient|subject|participant|person)(id|number|no|code)?",
    "country": r"country(code|oforigin)?",
    "device": r"(device|scanner)(id|name|serial(number)?)?",
    "model": r"(device|scanner|manufacturers?)model(name)?",
}
_SPLITS = {
    "training": r"(train(ing)?|tr)(set|data)?",
    "validation": r"(val|valid|validation|dev|tuning)(set|data)?",
    "test": r"(internal|external|public|private|hidden)?(test(ing)?|ts|holdout|heldout)(set|data)?",
}
_NUMBER = r"(\d+(?:\.\d+)?)"


@dataclass(frozen=True)
class _Band:
    low: float = -math.inf
    high: float = math.inf
    holds_low: bool = True
    holds_high: bool = False


def role_of(column: str) -> str | None:
    key = name_key(column)
    return attribute_kind(column) or next(
        (role for role, name in _ROLES.items() if re.fullmatch(name, key)), None
    )


def split_name(text: str) -> str:
    """The usual spellings become "training", "validation" or "test"; any other split keeps its name."""
    return next(
        (name for name, pattern in _SPLITS.items() if re.fullmatch(pattern, name_key(text))), text.casefold()
    )


@dataclass(frozen=True, eq=False)
class CaseGroups:
    cases: Cases

    def column(self, role: str) -> str | None:
        return next((name for name in self.cases.attributes if role_of(name) == role), None)

    def find(self, name: str) -> str | None:
        """The column of that name, or else of that kind: "sex" finds "Gender"."""
        named = next((column for column in self.cases.attributes if name_key(column) == name_key(name)), None)
        role = role_of(name)
        return named or (self.column(role) if role in ("sex", "age", "centre", "country", "race") else None)

    @cached_property
    def splits(self) -> pl.Series | None:
        column = self.column("split")
        if column is None:
            return None
        text = self.cases.text[column]
        return text.replace({value: split_name(value) for value in text.drop_nulls().unique()})

    @cached_property
    def patients(self) -> pl.Series | None:
        column = self.column("patient")
        if column is None:
            return None
        text = self.cases.text[column].str.to_lowercase()
        return text.replace(UNKNOWN, None)

    def first_of_patient(self, *, within_split: bool = False) -> pl.Series:
        """Marks one case for each patient, so that a patient with many scans counts once."""
        if self.patients is None:
            return pl.repeat(True, self.cases.text.height, eager=True)
        keys = {"patient": self.patients}
        if within_split and self.splits is not None:
            keys["split"] = self.splits
        return pl.DataFrame(keys).to_struct().is_first_distinct() | self.patients.is_null()

    def numbers(self, column: str) -> pl.Series | None:
        if column in self.cases.numbers.columns:
            values = self.cases.numbers[column]
            return values.set(~values.is_finite().fill_null(True), None)
        if role_of(column) != "age":
            return None
        text = self.cases.text[column]
        known = [value for value in text.drop_nulls().unique() if standard_value(None, value) is None]
        years = {value: age_years(value.lstrip(">≥= ")) for value in known}
        if not years or None in years.values():
            return None
        return text.replace_strict(years, default=None, return_dtype=pl.Float64)

    def labels(self, column: str, groups: Collection[str] = ()) -> pl.Series:
        """Each case's group, in the spelling of `groups` where it is one of them; null where unknown."""
        numbers, role = self.numbers(column), role_of(column)
        bands = {group: _band(group) for group in groups if standard_value(None, group) is None}
        if numbers is not None and bands and all(bands.values()):
            return _banded(
                numbers, {group: band for group, band in bands.items() if band}, whole=role == "age"
            )
        text = self.cases.text[column]
        spellings = {_key(role, group): group for group in groups}
        for value in text.drop_nulls().unique().sort():
            country = find_country(value) if role == "country" else None
            spellings.setdefault(
                _key(role, value), country.name if country else standard_value(role, value) or value
            )
        names = {
            value: None if (key := _key(role, value)) == UNKNOWN else spellings[key]
            for value in text.drop_nulls().unique()
        }
        return text.replace_strict(names, default=None, return_dtype=pl.String)

    def default_groups(self, column: str) -> tuple[pl.Series, list[str]] | None:
        """Each case's group and the groups in order, where the user named no groups. None for ids and free text."""
        role, numbers = role_of(column), self.numbers(column)
        is_identifier = not role and re.search(r"(?i)(^|[\W_])(id|uid|mrn|name|date)$", column)
        if role in ("patient", "split") or is_identifier:
            return None
        many_numbers = numbers is not None and numbers.drop_nulls().n_unique() > MAX_GROUPS
        if numbers is not None and role != "centre" and (role == "age" or many_numbers):
            edges = list(PRESET_EDGES["age"])
            if role != "age":
                quartiles = np.quantile(numbers.drop_nulls().to_numpy(), [0.25, 0.5, 0.75])
                edges = sorted({float(f"{edge:.3g}") for edge in quartiles})
            names = band_labels(edges)
            banded = pl.Series(names).gather(
                np.searchsorted(edges, numbers.fill_null(0).to_numpy(), side="right")
            )
            labels = banded.set(numbers.is_null(), None)
            present = set(labels.drop_nulls().unique())
            return labels, [name for name in names if name in present]
        labels = self.labels(column)
        counts = tally(labels)
        if not counts or (len(counts) > max(3, sum(counts.values()) / 2) and role is None):
            return None
        order = list(counts)
        if len(order) > MAX_GROUPS:
            labels = labels.replace(dict.fromkeys(order[MAX_GROUPS - 1 :], OTHERS))
            order = [*order[: MAX_GROUPS - 1], OTHERS]
        return labels, order


def tally(labels: pl.Series) -> dict[str, int]:
    """Cases in each known group, largest first."""
    counts = labels.alias("group").drop_nulls().value_counts()
    return dict(counts.sort(["count", "group"], descending=[True, False]).iter_rows())


def _key(role: str | None, text: str) -> str:
    country = find_country(text) if role == "country" else None
    return country.code if country else re.sub(r"(?<=\d)\.0+$", "", spelling_key(role, text))


def _band(label: str) -> _Band | None:
    text = re.sub(r"\s*(years?( old)?|yrs?|y|mm|cm)\b", "", label.casefold()).strip()
    text = re.sub("[–—]", "-", text).replace("≥", ">=").replace("≤", "<=")
    if found := re.fullmatch(rf"{_NUMBER}\s*(?:-|to)\s*(<?)\s*{_NUMBER}", text):
        return _Band(float(found[1]), float(found[3]), holds_high=not found[2])
    if found := re.fullmatch(rf"(<=?|under|below|up to)\s*{_NUMBER}", text):
        return _Band(high=float(found[2]), holds_high=found[1] in ("<=", "up to"))
    if found := re.fullmatch(rf"(>=?|over|above)\s*{_NUMBER}", text):
        return _Band(float(found[2]), holds_low=found[1] == ">=")
    if found := re.fullmatch(rf"{_NUMBER}\s*(?:\+|(?:and|or) (?:over|older|above|more))", text):
        return _Band(float(found[1]))
    if found := re.fullmatch(_NUMBER, text):
        return _Band(float(found[1]), float(found[1]), holds_high=True)
    return None


def _banded(numbers: pl.Series, bands: dict[str, _Band], *, whole: bool) -> pl.Series:
    """An edge that two bands share belongs to the upper one. In "0-39, 40-64", 39.5 belongs to the first."""
    edges = [edge for band in bands.values() for edge in (band.low, band.high) if math.isfinite(edge)]
    pairs = list(product(bands.values(), repeat=2))
    stepped = any(band.holds_high and band.high + 1 == other.low for band, other in pairs)
    touching = any(band.high == other.low and band is not other for band, other in pairs)
    if (whole or (stepped and not touching)) and all(edge.is_integer() for edge in edges):
        numbers = numbers.floor()
    labels = pl.repeat(OTHERS, len(numbers), eager=True)
    for name, band in sorted(bands.items(), key=lambda item: item[1].low):
        above = numbers >= band.low if band.holds_low else numbers > band.low
        below = numbers <= band.high if band.holds_high else numbers < band.high
        labels = labels.set((above & below).fill_null(False), name)
    return labels.set(numbers.is_null(), None)
