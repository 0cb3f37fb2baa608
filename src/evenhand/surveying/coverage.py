"""Which modality, body region and continent some benchmark covers, and which none does."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

import polars as pl

MAX_VALUES = 40  # of modalities, and of body regions

_SCHEMA = dict.fromkeys(("modality", "body_region", "continent"), pl.String) | dict.fromkeys(
    ("tasks", "tasks_anywhere", "tasks_of_unknown_origin"), pl.Int64
)


def coverage_table(
    modalities: Sequence[Any], regions: Sequence[Any], origins: Sequence[Any], continents: Sequence[str]
) -> pl.DataFrame:
    """Takes each task's outcomes. A task with several values counts in every combination of them."""
    rows, columns = _commonest(modalities), _commonest(regions)
    counts: Counter[tuple[str | None, ...]] = Counter()
    for own_modalities, own_regions, origin in zip(modalities, regions, origins, strict=True):
        if isinstance(own_modalities, tuple) and isinstance(own_regions, tuple):
            for pair in product(set(own_modalities) & set(rows), set(own_regions) & set(columns)):
                places = origin if isinstance(origin, tuple) else (None,)
                counts.update([pair, *((*pair, place) for place in places)])
    table = [
        (*pair, continent, counts[*pair, continent], counts[pair], counts[*pair, None])
        for pair in product(rows, columns)
        for continent in continents
    ]
    return pl.DataFrame(table, _SCHEMA, orient="row")


def _commonest(outcomes: Sequence[Any]) -> list[str]:
    counts = Counter(label for one in outcomes if isinstance(one, tuple) for label in one)
    return sorted(counts, key=lambda label: (-counts[label], label))[:MAX_VALUES]
