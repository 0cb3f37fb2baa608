"""One matcher for lesions, instances, points and boxes: which candidates hit which of the reference's objects."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, NamedTuple, Protocol, get_args

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.problems import Problem

Assignment = Literal["confidence", "greedy", "in-order", "optimal", "many-to-one", "total-overlap"]
Repeats = Literal["false", "ignored"]

MAX_LINKS = 5_000_000
MAX_DILATION = 20
# By the number of neighbours: along how many axes a neighbour may differ.
CONNECTIVITIES = {2: {4: 1, 8: 2}, 3: {6: 1, 18: 2, 26: 3}}
_LEAST_DICE = 1e-6
_BLOCK = 2**20


class Links(NamedTuple):
    """Pairs of a reference's object and a candidate, each with a number."""

    reference: Ints
    predicted: Ints
    value: Floats

    def where(self, kept: Bools | Ints) -> "Links":
        return Links(self.reference[kept], self.predicted[kept], self.value[kept])


class ObjectLayout(Protocol):
    """How the objects of a reference and of a prediction lie to each other. Pairs of arrays are in that order."""

    @property
    def sizes(self) -> tuple[Floats, Floats]: ...
    @property
    def centres(self) -> tuple[Floats, Floats]: ...  # object x axis, in mm
    @property
    def reach(self) -> Floats: ...  # of each of the reference's, where no distance is given
    @property
    def shared(self) -> Links: ...  # the size that they have in common, where there is any
    @property
    def touching(self) -> Links: ...  # the same, and at 0 those that only the dilation joins
    @property
    def containing(self) -> Links: ...  # the distance of the centres, where the candidate's lies inside
    @property
    def excluded_share(self) -> Floats: ...  # of each candidate, in a finding that is to be ignored


def iou_links(layout: ObjectLayout) -> Links:
    (reference, predicted, shared), sizes = layout.shared, layout.sizes
    return Links(reference, predicted, shared / (sizes[1][predicted] + sizes[0][reference] - shared))


def _dice_links(layout: ObjectLayout, links: Links) -> Links:
    sizes = layout.sizes
    return links._replace(value=2 * links.value / (sizes[0][links.reference] + sizes[1][links.predicted]))


def _near_links(layout: ObjectLayout, threshold: float | None) -> Links:
    centres, reach = layout.centres, layout.reach
    links = within(*centres, reach if threshold is None else np.full(len(reach), threshold))
    return links._replace(value=-links.value)


def within(centres: Floats, others: Floats, reach: Floats) -> Links:
    """The distance of each of the `others` that lies within reach of a centre."""

    def distances(rows: slice) -> tuple[Floats, Bools]:
        apart = np.sqrt(np.square(centres[rows, None] - others).sum(axis=2))
        return apart, apart <= reach[rows, None]

    return all_pairs(len(centres), len(others), distances)


def all_pairs(count: int, others: int, measured: Callable[[slice], tuple[Floats, Bools]]) -> Links:
    """`measured` gives, for some of the reference's objects by all candidates, the values and which to keep."""
    blocks, step, total = [], max(_BLOCK // max(others, 1), 1), 0
    for start in range(0, count if others else 0, step):
        values, kept = measured(slice(start, start + step))
        rows, columns = kept.nonzero()
        blocks.append(Links(rows + start, columns, values[kept]))
        if (total := total + len(rows)) > MAX_LINKS:
            raise Problem("too large", f"More than the limit of {MAX_LINKS:,} pairs of objects meet.")
    if len(blocks) < 2:
        return blocks[0] if blocks else Links(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    return Links(*map(np.concatenate, zip(*blocks, strict=True)))


@dataclass(frozen=True)
class HitCriterion:
    links: Callable[[ObjectLayout, float | None], Links]  # a higher value is a better pair
    phrase: str  # ends "A candidate hit a lesion at"
    usual: float | None = None  # the threshold; those that have one measure a share, from 0 to 1
    with_threshold: str = ""  # the phrase where it takes one
    needs_extent: bool = True  # points have none


CRITERIA = {
    "overlap": HitCriterion(lambda layout, _: _dice_links(layout, layout.touching), "any overlap"),
    "iou": HitCriterion(lambda layout, _: iou_links(layout), "any overlap", 0.5, "an IoU of {}"),
    "dice": HitCriterion(lambda layout, _: _dice_links(layout, layout.shared), "any overlap", 0.1, "a Dice of {}"),
    "distance": HitCriterion(
        _near_links, "a distance between centres of at most the reference's radius, or else the tolerance",
        with_threshold="a distance between centres of at most {}", needs_extent=False,
    ),
    "centre": HitCriterion(
        lambda layout, _: layout.containing._replace(value=-layout.containing.value), "a centre inside the reference's"
    ),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Matching:
    reference: Ints  # the pairs
    predicted: Ints
    hit: Bools  # for each pair. Only "total-overlap" pairs objects that miss the threshold.
    ignored: Bools  # for each candidate: it is neither a hit nor false

    @property
    def found(self) -> Ints:
        return np.unique(self.reference[self.hit])

    @property
    def false(self) -> Bools:
        false = ~self.ignored
        false[self.predicted[self.hit]] = False
        return false

    @property
    def unpaired(self) -> int:
        """The candidates that count, and are in no pair."""
        unpaired = ~self.ignored
        unpaired[self.predicted] = False
        return int(unpaired.sum())


@dataclass(frozen=True)
class Matcher:
    criterion: str = "dice"
    threshold: float | None = 0.1
    assignment: Assignment = "total-overlap"
    repeats: Repeats = "false"  # a further candidate on an object that is taken
    connectivity: int | None = None  # by default 26, or 4 in 2D
    dilation: int = 0  # voxels by which the reference grows, before its parts are found
    limit: int | None = None  # of a case's candidates: the surest count, and none that ties with one left out

    def changed(self, given: Mapping[str, Any] | None) -> "Matcher":
        """With the user's settings, which may all be text."""
        if not isinstance(given := given or {}, Mapping):
            raise InputError(f"Give each setting by name, as in {option('matching', {'criterion': 'iou'})}.")
        for name in given:
            check_choice(f"setting of {option('matching')}", name, [field.name for field in fields(self)])
        name = given.get("criterion", self.criterion)
        check_choice("criterion", name, CRITERIA)
        criterion, changes = CRITERIA[name], dict(given)
        if "threshold" in given:
            if not criterion.with_threshold:
                raise InputError(
                    f'{option("matching")}: the criterion "{name}" takes no threshold. Leave it out.'
                )
            changes["threshold"] = _number(given, "threshold", 1e9 if criterion.usual is None else 1)
        elif name != self.criterion:
            changes["threshold"] = criterion.usual
        if "criterion" in given and self.assignment == "total-overlap":
            changes.setdefault("assignment", "optimal")
        for whole, most in (("connectivity", 26), ("dilation", MAX_DILATION), ("limit", MAX_LINKS)):
            if whole in given:
                changes[whole] = int(_number(given, whole, most, whole=True))
        matcher = replace(self, **changes)
        check_choice("assignment", matcher.assignment, get_args(Assignment))
        check_choice("rule for repeats", matcher.repeats, get_args(Repeats))
        if matcher.connectivity not in (None, *CONNECTIVITIES[2], *CONNECTIVITIES[3]):
            raise InputError(
                f"{option('matching')}: the connectivity is 6, 18 or 26 in 3D, and 4 or 8 in 2D."
            )
        if matcher.assignment == "total-overlap" and criterion.usual is None:
            raise InputError(f'{option("matching")}: "total-overlap" needs the criterion "dice" or "iou".')
        return matcher

    @property
    def hit_phrase(self) -> str:
        criterion, threshold = CRITERIA[self.criterion], self.threshold
        if threshold is None or (criterion.usual and not threshold):
            return criterion.phrase
        bound = (
            ""
            if criterion.usual is None
            else "more than "
            if threshold > round(threshold, 12)
            else "at least "
        )
        return criterion.with_threshold.format(f"{bound}{threshold:g}")

    def match(self, layout: ObjectLayout, confidences: Floats) -> Matching:
        criterion = CRITERIA[self.criterion]
        links, least = criterion.links(layout, self.threshold), -math.inf
        if criterion.usual is not None:
            least = self.threshold or 0
            links = links.where(links.value >= (_LEAST_DICE if self.assignment == "total-overlap" else least))
        surplus = np.zeros(len(confidences), bool)
        if self.limit is not None and len(confidences) > self.limit:
            surplus = confidences <= np.sort(confidences)[-1 - self.limit]
            links = links.where(~surplus[links.predicted])
        pairs = links.where(assigned(links, self.assignment, confidences))
        hit, share = pairs.value >= least, layout.excluded_share
        ignored = surplus | ((share > 0) & (share >= least))
        if self.repeats == "ignored":
            ignored[links.predicted[links.value >= least]] = True
        ignored[pairs.predicted[hit]] = False
        return Matching(pairs.reference, pairs.predicted, hit, ignored)


def above(threshold: float) -> float:
    """The threshold that only greater values reach."""
    return math.nextafter(threshold, math.inf)


def assigned(links: Links, assignment: Assignment, confidences: Floats) -> Bools:
    """Which links become pairs."""
    reference, predicted, _ = links
    if assignment == "many-to-one" or len(reference) < 2:
        return np.ones(len(reference), bool)
    chosen: Bools = (np.bincount(reference)[reference] == 1) & (np.bincount(predicted)[predicted] == 1)
    if len(rivals := np.flatnonzero(~chosen)):
        links = links.where(rivals)
        if assignment in ("confidence", "greedy"):
            first = confidences[links.predicted] * (assignment == "confidence")
            taken = _in_turn(links, np.lexsort((-links.value, -first)))
        elif assignment == "in-order":
            taken = _in_turn(links, np.lexsort((-links.value, links.reference)))
        elif assignment == "optimal":  # one more pair outweighs any gain in the values
            spread = (links.value - links.value.min()) / (np.ptp(links.value) or 1)
            taken = _greatest_sum(links._replace(value=len(rivals) + spread))
        else:
            taken = _greatest_sum(links)
        chosen[rivals[taken]] = True
    return chosen


def _in_turn(links: Links, order: Ints) -> Bools:
    taken, objects, candidates = np.zeros(len(order), bool), set(), set()
    for link, reference, predicted in zip(
        order.tolist(), *(side[order].tolist() for side in links[:2]), strict=True
    ):
        if reference not in objects and predicted not in candidates:
            taken[link] = True
            objects.add(reference)
            candidates.add(predicted)
    return taken


def _greatest_sum(links: Links) -> Bools:
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import coo_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in links[:2])
    partner = np.full(rows.max() + 1, -1)
    if len(partner) * (columns.max() + 1) <= _BLOCK:
        gains = np.zeros((len(partner), columns.max() + 1))
        gains[rows, columns] = links.value
        paired, partners = linear_sum_assignment(gains, maximize=True)
    else:  # each row may also take a column of its own, which leaves it unpaired
        indices = rows.astype(np.int32), columns.astype(np.int32)
        graph = hstack([coo_array((links.value + 1, indices)), eye_array(len(partner))], format="csr")
        paired, partners = min_weight_full_bipartite_matching(graph, maximize=True)
    partner[paired] = partners
    taken: Bools = partner[rows] == columns
    return taken


def _number(given: Mapping[str, Any], name: str, most: float, *, whole: bool = False) -> float:
    try:
        number = float(given[name])
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number <= most or (whole and number % 1):
        raise InputError(
            f"{option('matching')}: the {name} is {given[name]!r}. "
            f"Give a {'whole ' * whole}number from 0 to {most:g}."
        )
    return number
