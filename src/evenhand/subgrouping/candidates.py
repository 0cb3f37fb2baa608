"""Every intersection of up to three attributes, and a quick way to sum over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from evenhand.core.arrays import Bools, Ints

MAX_DEPTH = 3
Terms = tuple[tuple[int, int], ...]  # (attribute, group), by rising attribute


@dataclass(frozen=True, eq=False)
class Candidates:
    """Cases are summed into the cells of a few wide tables, whose margins are the intersections."""

    terms: list[Terms]
    sizes: Ints
    depth: Ints
    codes: Ints  # attribute x case
    to_cells: sparse.csc_array | sparse.csr_array  # cell x case
    from_cells: sparse.csr_array  # candidate x cell

    def sums(self, values: Any) -> Any:
        """Case x anything to candidate x anything."""
        return self.from_cells @ (self.to_cells @ values)

    def members(self, terms: Terms) -> Bools:
        inside: Bools = np.all([self.codes[attribute] == group for attribute, group in terms], axis=0)
        return inside


def list_candidates(codes: Ints, allowed: Sequence[Bools], least: int, hide_below: int = 0) -> Candidates:
    """Those with `least` cases inside and outside. One that equals a parent is left to the parent.

    With `hide_below`, none leaves so few of a parent's cases that subtraction would show them.
    """
    count, levels = codes.shape[1], [len(groups) for groups in allowed]
    sizes: dict[Terms, int] = {(): count}
    terms: list[Terms] = []
    cell_of_case, rows, columns, offset = [], [], [], 0
    tables: dict[tuple[int, ...], tuple[dict[int, Ints], Ints, int]] = {}
    for block in _blocks(levels, count):
        index = np.ravel_multi_index(tuple(codes[list(block)]), [levels[attribute] for attribute in block])
        _, first, cell, weight = np.unique(index, return_index=True, return_inverse=True, return_counts=True)
        table = {attribute: codes[attribute, first] for attribute in block}, weight, offset
        for chosen in _subsets(block):
            tables.setdefault(chosen, table)
        cell_of_case.append(cell + offset)
        offset += len(first)
    for depth in range(1, MAX_DEPTH + 1):
        for chosen in combinations(range(len(levels)), depth):
            cell_codes, weight, start = tables[chosen]
            shape = [levels[attribute] for attribute in chosen]
            found, inverse = np.unique(
                np.ravel_multi_index(tuple(cell_codes[attribute] for attribute in chosen), shape),
                return_inverse=True,
            )
            totals = np.bincount(inverse, weight).astype(int)
            groups = np.transpose(np.unravel_index(found, shape))
            row = np.full(len(found), -1)
            for at in np.flatnonzero(totals >= least).tolist():
                intersection = tuple(zip(chosen, groups[at].tolist(), strict=True))
                sizes[intersection] = size = int(totals[at])
                left = min(sizes[parent] for parent in combinations(intersection, depth - 1)) - size
                if (
                    left >= max(hide_below, 1)
                    and count - size >= least
                    and all(allowed[a][g] for a, g in intersection)
                ):
                    row[at] = len(terms)
                    terms.append(intersection)
            used = np.flatnonzero(row[inverse] >= 0)
            rows.append(row[inverse[used]])
            columns.append(used + start)
    cells, entries = np.transpose(cell_of_case), (np.concatenate(rows), np.concatenate(columns))
    to_cells = sparse.csc_array(
        (np.ones(cells.size, np.float32), cells.ravel(), np.arange(count + 1) * len(cell_of_case)),
        shape=(offset, count),
    )
    return Candidates(
        terms,
        np.array([sizes[intersection] for intersection in terms], dtype=int),
        np.array([len(intersection) for intersection in terms], dtype=int),
        codes,
        to_cells.tocsr()
        if offset > count
        else to_cells,  # the side that is visited at random must be the small one
        sparse.csr_array((np.ones(len(entries[0]), np.float32), entries), shape=(len(terms), offset)),
    )


def _subsets(block: tuple[int, ...]) -> list[tuple[int, ...]]:
    return [chosen for depth in range(1, MAX_DEPTH + 1) for chosen in combinations(block, depth)]


def _blocks(levels: Sequence[int], count: int) -> list[tuple[int, ...]]:
    """Sets of attributes that between them hold every triple, each with far fewer cells than there are cases."""
    if count < 2000:  # one cell for each case is as quick
        width = len(levels) if prod(levels) < 2**62 else MAX_DEPTH
        return list(combinations(range(len(levels)), width))
    wanted = set(combinations(range(len(levels)), min(MAX_DEPTH, len(levels))))
    blocks = []
    for block in sorted(wanted):
        if block not in wanted:
            continue
        while wider := [
            tuple(sorted((*block, added)))
            for added in range(len(levels))
            if added not in block and prod(levels[other] for other in block) * levels[added] <= count / 16
        ]:
            block = max(wider, key=lambda option: len(wanted.intersection(combinations(option, MAX_DEPTH))))
        wanted -= set(combinations(block, min(MAX_DEPTH, len(levels))))
        blocks.append(block)
    return blocks
