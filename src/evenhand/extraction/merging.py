"""Settles what several sources say about one case."""

from collections.abc import Sequence
from typing import NamedTuple

from evenhand.extraction.attributes import TUMOUR_DETAILS, same_value
from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.protocol import MULTIPHASE

CONFLICT = "sources conflict"
DISAGREEMENT = "the rules and the model disagree"
SELF_CONFLICT = "one source gives several values"
NO_TUMOUR = "describes a tumour other than the one that was kept"


class Query(NamedTuple):
    """A row of the review sheet."""

    attribute: str
    reason: str
    kept: Claim | None
    other: Claim | None = None


class Settled(NamedTuple):
    values: dict[str, Claim]
    queries: list[Query]


def precedence(prefer: str) -> tuple[str, ...]:
    """The sources, from the one that wins down."""
    readers = ("model", "rules") if prefer == "model" else ("rules", "model")
    return ("review", "column", "dicom", "sidecar", *readers, "nifti")


def settle(readings: Sequence[Sequence[Claim]], methods: Sequence[str]) -> Settled:
    """`readings` holds the claims of each report, series or row of the case."""
    by_attribute: dict[str, dict[str, list[Claim]]] = {}
    queries: list[Query] = []
    for claim in _of_the_largest_tumour(readings):
        if claim.method in methods:
            by_attribute.setdefault(claim.attribute, {}).setdefault(claim.method, []).append(claim)
    values: dict[str, Claim] = {}
    first = ("tumour_present", "tumour_organ")
    for attribute in [
        *(name for name in first if name in by_attribute),
        *(name for name in by_attribute if name not in first),
    ]:
        by_method = by_attribute[attribute]
        ordered = [by_method[method] for method in methods if method in by_method]
        unfit = [
            claims
            for claims in ordered
            if attribute in TUMOUR_DETAILS and not _fits(claims[0], values, by_attribute)
        ]
        kept, query = _choose(attribute, [claims for claims in ordered if claims not in unfit])
        if kept and kept.value is not None:
            values[attribute] = kept
        if not query and unfit and not (kept and kept.method == "review") and not _reviewed_away(values):
            query = Query(attribute, NO_TUMOUR, kept, unfit[0][0])
        if query:
            queries.append(query)
    return Settled(values, queries)


def agree(one: Claim, other: Claim) -> bool:
    """Whether two claims can both be true, one being the more exact."""
    a, b = one.value, other.value
    if same_value(a, b):
        return True
    if one.attribute in ("scanner", "tumour_location") and isinstance(a, str) and isinstance(b, str):
        words = [set(text.casefold().split()) for text in (a, b)]
        return words[0] <= words[1] or words[1] <= words[0]
    return one.attribute == "age" and isinstance(a, float) and isinstance(b, float) and int(a) == int(b) > 1


def _choose(attribute: str, ordered: list[list[Claim]]) -> tuple[Claim | None, Query | None]:
    if ordered and ordered[0][0].method == "review":
        return ordered[0][-1], None
    stated = [
        found for claims in ordered if (found := [claim for claim in claims if claim.value is not None])
    ]
    if not stated:
        left_open = ordered[0][0] if ordered else None
        return None, Query(attribute, left_open.doubt, left_open) if left_open else None
    top = stated[0]
    kept = top[0]
    if rival := next((claim for claim in top[1:] if not agree(kept, claim)), None):
        if attribute == "phase" and kept.method != "column":
            return kept._replace(
                value=MULTIPHASE,
                quote=f"{kept.quote} | {rival.quote}" if kept.method in ("dicom", "sidecar") else kept.quote,
            ), Query(attribute, SELF_CONFLICT, kept._replace(value=MULTIPHASE), rival)
        # A lower source may say which of them holds.
        backed = [one for one in top for claims in stated[1:] if all(agree(one, claim) for claim in claims)]
        if not backed:
            return None, Query(attribute, SELF_CONFLICT, kept._replace(value=None), rival)
        return backed[0], Query(
            attribute, SELF_CONFLICT, backed[0], rival if agree(backed[0], kept) else kept
        )
    for claim in (claim for claims in stated[1:] for claim in claims):
        if not agree(kept, claim):
            reason = DISAGREEMENT if {kept.method, claim.method} == {"rules", "model"} else CONFLICT
            return kept, Query(attribute, reason, kept, claim)
    return kept, Query(attribute, kept.doubt, kept) if kept.doubt and len(stated) == 1 else None


def _fits(claim: Claim, values: dict[str, Claim], by_attribute: dict[str, dict[str, list[Claim]]]) -> bool:
    """Size, place and count must be those of the tumour whose organ was kept."""
    present = values.get("tumour_present")
    if claim.method not in ("rules", "model"):
        return True
    if not present or not present.value:
        return False
    own = by_attribute.get("tumour_organ", {}).get(claim.method)
    organ = values.get("tumour_organ")
    return not own or not organ or own[0].value == organ.value


def _reviewed_away(values: dict[str, Claim]) -> bool:
    return any(
        name in values and values[name].method == "review" for name in ("tumour_present", "tumour_organ")
    )


def _of_the_largest_tumour(readings: Sequence[Sequence[Claim]]) -> list[Claim]:
    """All claims, but about tumours only those of each method's reading with the largest one."""
    if len(readings) == 1:
        return list(readings[0])

    def weight(claims: Sequence[Claim]) -> tuple[int, float, int]:
        own = {claim.attribute: claim.value for claim in claims if claim.attribute.startswith("tumour_")}
        present = {True: 3, None: 2, False: 1}[own["tumour_present"]] if "tumour_present" in own else 0  # type: ignore[index]
        return present, float(own.get("tumour_size_mm") or 0), len(own)

    merged: list[Claim] = []
    for method in sorted({claims[0].method for claims in readings if claims}):
        own = [claims for claims in readings if claims and claims[0].method == method]
        largest = max(own, key=weight)
        for claims in own:
            whole = claims is largest or method not in ("rules", "model")
            merged += [c for c in claims if whole or c.attribute not in ("tumour_present", *TUMOUR_DETAILS)]
    return merged
