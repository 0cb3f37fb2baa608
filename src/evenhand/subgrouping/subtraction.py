"""Whether the sums over some sets of cases can be combined into that of a few patients."""

from collections.abc import Sequence

import numpy as np

from evenhand.core.arrays import Bools, Ints

_ROUNDING = 1e-6


class PublishedSets:
    """Sets of the same cases whose means are shown, in families such as the groups of one attribute."""

    def __init__(self, patients: Ints, least: int, families: Sequence[Bools] = ()) -> None:
        """`patients` numbers the patient of each case, and a family is set x case."""
        self._patients, self._least = patients, least
        self.families = [*families] or [np.ones((1, len(patients)), bool)]

    def admits(self, family: Bools) -> bool:
        shown = np.vstack(self.families)
        if any(self._is_few(new ^ old) for new in family for old in (False, *shown)):
            return False
        # With fewer sets, more cases are alike, so two families can single out a few that all of them cannot.
        combinations = [shown, *(np.vstack([self.families[0], other]) for other in self.families[1:])]
        return not any(self._isolates(np.vstack([sets, family])) for sets in combinations)

    def copy(self) -> "PublishedSets":
        return PublishedSets(self._patients, self._least, self.families)

    def _is_few(self, cases: Bools) -> bool:
        return 0 < int(np.count_nonzero(np.bincount(self._patients[cases]))) < self._least

    def _isolates(self, sets: Bools) -> bool:
        """Cases that lie in the same sets can be solved for exactly if their leverage is 1."""
        packed = np.ascontiguousarray(np.packbits(sets, axis=0).T)
        _, first, kind = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_inverse=True)
        design = sets[:, first].T.astype(float)
        leverage = np.einsum(
            "ij,ij->i", design @ np.linalg.pinv(design.T @ design, 1e-10, hermitian=True), design
        )
        return any(
            self._is_few(kind.ravel() == solved) for solved in np.flatnonzero(leverage > 1 - _ROUNDING)
        )
