"""Names of teams, tasks, regions and metrics: letter case and a final full stop make no difference."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools
from evenhand.core.reading import record_reading
from evenhand.core.words import name_key

_ALIKE = 0.6  # difflib's own cut-off for a close match
_MOST_DOUBTS = 3


def usual_spellings(names: pl.Series, uses: Callable[[], Mapping[str, int]]) -> dict[str, str]:
    """Each rarer spelling among the sorted `names`, with the commonest. `uses` is counted only if needed."""
    keys = names.str.normalize("NFKC").str.to_lowercase().str.replace(r"(\w)\.$", "${1}").to_list()
    if len(set(keys)) == len(keys):
        return {}
    counts, pairs = uses(), list(zip(keys, names, strict=True))
    usual = dict(sorted(pairs, key=lambda pair: counts[pair[1]]))
    return {name: usual[key] for key, name in pairs if name != usual[key]}


def report_spellings(source: str, role: str, respelt: Mapping[str, str], notes: list[str]) -> None:
    for name, usual in respelt.items():
        notes.append(f'Read the {role} "{name}" as "{usual}".')
        record_reading(source, f'{role} "{name}"', usual, "they differ only in letter case or a full stop")


def split_teams(teams: Sequence[str], entered: Bools) -> list[str]:
    """Doubts about two like names that never answer the same case. `entered` is team x case."""
    counts, doubts = entered.sum(axis=1), []
    partial = np.flatnonzero((counts > 0) & (counts < entered.shape[1]))
    for first in partial:
        for second in partial[(partial > first) & (counts[partial] + counts[first] <= entered.shape[1])]:
            one, other = teams[int(first)], teams[int(second)]
            if not (entered[first] & entered[second]).any() and _may_be_one_name(one, other):
                doubts.append(
                    f'"{one}" and "{other}" have no case in common, so they may be one team. '
                    "If so, spell its name in one way."
                )
    return doubts[:_MOST_DOUBTS]


def _may_be_one_name(one: str, other: str) -> bool:
    """A slip or stray characters, but not the next of a series such as "Vendor A" or "run 12"."""
    short, long = sorted((name_key(one), name_key(other)), key=len)
    if short == long:
        return True
    if len({re.sub(r"\d+|\b\w$", "", name.casefold().replace("_", " ")) for name in (one, other)}) == 1:
        return False
    return (len(short) > 2 and short in long) or SequenceMatcher(None, short, long).ratio() > _ALIKE
