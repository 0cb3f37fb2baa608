"""A target population: for some attributes, each group's share."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.core.errors import InputError
from evenhand.core.words import name_key, quoted
from evenhand.files.cells import parse_numbers
from evenhand.files.documents import read_document
from evenhand.files.tabular import TableLike, read_grid

PopulationLike: TypeAlias = Mapping[str, Mapping[str, float]] | TableLike

_COLUMNS = (
    ("attribute", "variable", "column"),
    ("group", "level", "category"),
    ("share", "proportion", "fraction", "percent", "percentage", "count", "n", "weight"),
)


def read_population(source: PopulationLike) -> dict[str, dict[str, float]]:
    """A mapping such as {"sex": {"f": 0.5, "m": 0.5}}, a YAML or JSON file of one, or a table."""
    if isinstance(source, Mapping):
        return _checked(source, "The population")
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".yaml", ".yml", ".json"):
        return _checked(read_document(Path(source)), str(source))
    grid = read_grid(source, [name for names in _COLUMNS for name in names])
    attribute, group, share = (grid.find(names) for names in _COLUMNS)
    if not (attribute and group and share):
        raise InputError(
            f"{grid.source} has the columns {quoted(grid.columns)}. "
            'A population needs "attribute", "group" and "share".'
        )
    numbers, _, ambiguous = parse_numbers(grid.text(share), comma_is_decimal=grid.comma_is_decimal)
    population: dict[str, dict[str, float]] = {}
    spellings: dict[str, str] = {}
    for index, (name, label, number) in enumerate(
        zip(grid.text(attribute), grid.text(group), numbers, strict=True)
    ):
        if name is None or label is None or number is None or ambiguous[index]:
            raise InputError(
                f"{grid.place(index)}: give an attribute, a group and a plain number, such as sex, f, 0.5."
            )
        name = spellings.setdefault(name_key(name), name)
        if label in population.setdefault(name, {}):
            raise InputError(f'{grid.place(index)}: "{label}" of "{name}" is listed twice. Keep one row.')
        population[name][label] = number
    return _checked(population, grid.source)


def _checked(document: Any, source: str) -> dict[str, dict[str, float]]:
    if not (
        document
        and isinstance(document, Mapping)
        and all(isinstance(shares, Mapping) for shares in document.values())
    ):
        raise InputError(
            f"{source}: give each attribute its groups' shares, such as sex: {{f: 0.5, m: 0.5}}."
        )
    return {
        str(name): {str(group): share for group, share in shares.items()} for name, shares in document.items()
    }
