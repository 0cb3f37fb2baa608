"""Which modality, body region and continent some benchmark covers, and which none does."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

import polars as pl

from evenhand.auditing.fields import items_of
from evenhand.surveying.tallies import label_counts

MAX_VALUES = 40  # of modalities, and of body regions

_SCHEMA = dict.fromkeys(("modality", "body_region", "continent"), pl.String) | dict.fromkeys(
    ("tasks", "tasks_anywhere", "tasks_of_unknown_origin"), pl.Int64
)


def coverage_table(
    modalities: Sequence[Any], regions: Sequence[Any], origins: Sequence[Any], continents: Sequence[str]
) -> pl.DataFrame:
    """Takes each task's outcomes. A task with several values counts in every combination of them."""
    rows, columns = (list(label_counts(outcomes))[:MAX_VALUES] for outcomes in (modalities, regions))
    counts: Counter[tuple[str | None, ...]] = Counter()
    for task_modalities, task_regions, origin in zip(modalities, regions, origins, strict=True):
        places = origin if isinstance(origin, tuple) else (None,)
        for pair in product(
            set(items_of(task_modalities)) & set(rows), set(items_of(task_regions)) & set(columns)
        ):
            counts.update([pair, *((*pair, place) for place in places)])
    table = [
        (*pair, continent, counts[*pair, continent], counts[pair], counts[*pair, None])
        for pair in product(rows, columns)
        for continent in continents
    ]
    return pl.DataFrame(table, _SCHEMA, orient="row")
