"""Merges what several sources say about one case into one value for each attribute."""

from collections.abc import Sequence
from typing import NamedTuple

from evenhand.extraction.attributes import TUMOUR_DETAILS, same_value
from evenhand.extraction.claims import LEFT_OPEN, UNCHARACTERISED, Claim
from evenhand.extraction.rules.protocol import MULTIPHASE

CONFLICT = "sources conflict"
DISAGREEMENT = "the rules and the model disagree"
SELF_CONFLICT = "one source gives several values"
NO_TUMOUR = "describes a tumour other than the one that was kept"


class ReviewItem(NamedTuple):
    """A row of the review sheet."""

    attribute: str
    reason: str
    kept: Claim | None
    other: Claim | None = None


class MergedCase(NamedTuple):
    values: dict[str, Claim]
    review_items: list[ReviewItem]


def precedence(prefer: str) -> tuple[str, ...]:
    """The sources, from the one that wins down."""
    readers = ("model", "rules") if prefer == "model" else ("rules", "model")
    return ("review", "column", "dicom", "sidecar", *readers, "nifti")


def merge_claims(readings: Sequence[Sequence[Claim]], methods: Sequence[str]) -> MergedCase:
    """`readings` holds the claims of each report, series or row of the case."""
    by_attribute: dict[str, dict[str, list[Claim]]] = {}
    review_items: list[ReviewItem] = []
    for claim in _of_the_largest_tumour(
        [[claim for claim in claims if not claim.organ] for claims in readings]
    ):
        if claim.method in methods:
            by_attribute.setdefault(claim.attribute, {}).setdefault(claim.method, []).append(claim)
    values: dict[str, Claim] = {}
    # A tumour's details depend on its presence and its organ, so those two are merged first.
    for attribute in sorted(
        by_attribute, key=lambda name: (name != "tumour_present", name != "tumour_organ")
    ):
        by_method = by_attribute[attribute]
        ordered = [by_method[method] for method in methods if method in by_method]
        is_detail = attribute in TUMOUR_DETAILS
        unfit = [claims for claims in ordered if is_detail and not _fits(claims[0], values, by_attribute)]
        kept, item = _choose(attribute, [claims for claims in ordered if claims not in unfit])
        if kept and kept.value is not None:
            values[attribute] = kept
        if not item and unfit and not (kept and kept.method == "review") and not _tumour_was_reviewed(values):
            item = ReviewItem(attribute, NO_TUMOUR, kept, unfit[0][0])
        if item:
            review_items.append(item)
    return MergedCase(values, review_items)


def agree(claim: Claim, other: Claim) -> bool:
    """Whether two claims can both be true, one being the more exact."""
    a, b = claim.value, other.value
    if same_value(a, b):
        return True
    if claim.attribute in ("scanner", "tumour_location") and isinstance(a, str) and isinstance(b, str):
        words = [set(text.casefold().split()) for text in (a, b)]
        return words[0] <= words[1] or words[1] <= words[0]
    return claim.attribute == "age" and isinstance(a, float) and isinstance(b, float) and int(a) == int(b) > 1


def _choose(attribute: str, ordered: list[list[Claim]]) -> tuple[Claim | None, ReviewItem | None]:
    if ordered and ordered[0][0].method == "review":
        return ordered[0][-1], None
    stated = [
        found for claims in ordered if (found := [claim for claim in claims if claim.value is not None])
    ]
    if not stated:
        left_open = ordered[0][0] if ordered else None
        return None, ReviewItem(attribute, left_open.doubt, left_open) if left_open else None
    top = stated[0]
    if top[0].method == "rules" and ordered[0][0].doubt == DISAGREEMENT:  # the model overruled it
        return None, ReviewItem(attribute, DISAGREEMENT, None, top[0])
    kept = top[0]
    if rival := next((claim for claim in top[1:] if not agree(kept, claim)), None):
        if attribute == "phase" and kept.method != "column":
            kept = kept._replace(value=MULTIPHASE)
            quote = f"{kept.quote} | {rival.quote}" if kept.method in ("dicom", "sidecar") else kept.quote
            return kept._replace(quote=quote), ReviewItem(attribute, SELF_CONFLICT, kept, rival)
        # A source of lower precedence may say which of them holds.
        for candidate in top:
            if any(all(agree(candidate, claim) for claim in claims) for claims in stated[1:]):
                other = rival if agree(candidate, kept) else kept
                return candidate, ReviewItem(attribute, SELF_CONFLICT, candidate, other)
        return None, ReviewItem(attribute, SELF_CONFLICT, kept._replace(value=None), rival)
    for claim in (claim for claims in stated[1:] for claim in claims):
        if not agree(kept, claim):
            reason = DISAGREEMENT if {kept.method, claim.method} == {"rules", "model"} else CONFLICT
            return kept, ReviewItem(attribute, reason, kept, claim)
    hedged = next((claims[0] for claims in ordered if claims[0].doubt in (LEFT_OPEN, UNCHARACTERISED)), None)
    if hedged and kept.method == "model":
        return kept, ReviewItem(attribute, DISAGREEMENT, kept, hedged)
    return kept, ReviewItem(attribute, kept.doubt, kept) if kept.doubt and len(stated) == 1 else None


def _fits(claim: Claim, values: dict[str, Claim], by_attribute: dict[str, dict[str, list[Claim]]]) -> bool:
    """Size, place and count must be those of the tumour whose organ was kept."""
    present = values.get("tumour_present")
    if claim.method not in ("rules", "model"):
        return True
    if not present or not present.value:
        return False
    organ_claims = by_attribute.get("tumour_organ", {}).get(claim.method)
    organ = values.get("tumour_organ")
    return not organ_claims or not organ or organ_claims[0].value == organ.value


def _tumour_was_reviewed(values: dict[str, Claim]) -> bool:
    return any(
        name in values and values[name].method == "review" for name in ("tumour_present", "tumour_organ")
    )


def _of_the_largest_tumour(readings: Sequence[Sequence[Claim]]) -> list[Claim]:
    """Of several reports on a case, only the one with the largest tumour gives its claims about tumours."""
    if len(readings) == 1:
        return list(readings[0])

    def weight(claims: Sequence[Claim]) -> tuple[int, float, int]:
        stated = {claim.attribute: claim.value for claim in claims if claim.attribute.startswith("tumour_")}
        present = {True: 3, None: 2, False: 1}[stated["tumour_present"]] if "tumour_present" in stated else 0  # type: ignore[index]
        return present, float(stated.get("tumour_size_mm") or 0), len(stated)

    merged: list[Claim] = []
    for method in sorted({claims[0].method for claims in readings if claims}):
        of_method = [claims for claims in readings if claims and claims[0].method == method]
        largest = max(of_method, key=weight)
        for claims in of_method:
            whole = claims is largest or method not in ("rules", "model")
            merged += [c for c in claims if whole or c.attribute not in ("tumour_present", *TUMOUR_DETAILS)]
    return merged
