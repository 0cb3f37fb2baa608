"""Precision and recall against labels."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from evenhand.extraction.attributes import same_value
from evenhand.extraction.claims import Value
from evenhand.stats.wilson import wilson

Values = Mapping[str, Mapping[str, Value | None]]  # case -> attribute -> value


def tally(found: Values, labels: Values, attribute: str) -> tuple[int, int, int]:
    """How many values were right, were given, and were there to find. A wrong value counts against both."""
    pairs = [
        (found.get(case, {}).get(attribute), true_values[attribute])
        for case, true_values in labels.items()
        if attribute in true_values
    ]
    right = sum(given is not None and same_value(given, label) for given, label in pairs)
    return right, sum(given is not None for given, _ in pairs), sum(label is not None for _, label in pairs)


def accuracy_table(found: Mapping[str, Values], labels: Values, attributes: Sequence[str]) -> pl.DataFrame:
    """One row for each method of `found` and each labelled attribute, with 95% Wilson intervals."""
    labelled = [name for name in attributes if any(name in true_values for true_values in labels.values())]
    rows = [
        (method, name, *tally(values, labels, name)) for method, values in found.items() for name in labelled
    ]
    counts = dict.fromkeys(("correct", "extracted", "labelled"), pl.Int64)
    table = pl.DataFrame(rows, {"method": pl.String, "attribute": pl.String, **counts}, orient="row")
    for measure, total in (("precision", "extracted"), ("recall", "labelled")):
        right, count = (table[name].to_numpy().astype(float) for name in ("correct", total))
        count = np.where(count > 0, count, np.nan)
        low, high = wilson(right / count, count)
        table = table.with_columns(
            pl.Series(measure + suffix, numbers, nan_to_null=True)
            for suffix, numbers in (("", right / count), ("_low", low), ("_high", high))
        )
    return table
