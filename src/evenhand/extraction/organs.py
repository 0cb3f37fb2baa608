"""A finding for each organ, so that a small tumour does not vanish behind a larger one elsewhere."""

import re
from collections.abc import Mapping, Sequence

from evenhand.extraction.claims import Claim
from evenhand.extraction.merging import MergedCase, merge_claims

ORGAN_ATTRIBUTES = ("tumour_present", "tumour_size_mm", "tumour_location")


def sheet_name(attribute: str, organ: str) -> str:
    """How the evidence and the review sheet name an organ's attribute."""
    return f"{attribute} ({organ})" if organ else attribute


def split_sheet_name(name: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.+?) *\((.+)\)", name)
    return (match[1], match[2]) if match else (name, "")


def merge_organs(
    readings: Sequence[Sequence[Claim]], methods: Sequence[str], case: Mapping[str, Claim]
) -> dict[str, MergedCase]:
    """`case` holds the merged values of the whole case, which stand for the organ of its main tumour."""
    by_organ: dict[str, dict[int, list[Claim]]] = {}
    for at, claims in enumerate(readings):
        main = next((claim.value for claim in claims if claim.attribute == "tumour_organ"), None)
        own = {claim.organ for claim in claims}
        for claim in claims:
            if claim.organ:
                by_organ.setdefault(claim.organ, {}).setdefault(at, []).append(claim)
            elif main and main not in own and claim.method == "model" and claim.attribute in ORGAN_ATTRIBUTES:
                by_organ.setdefault(str(main), {}).setdefault(at, []).append(claim)
    present, main_organ = case.get("tumour_present"), case.get("tumour_organ")
    organs = {}
    for organ, of_organ in by_organ.items():
        (only, *others), *more = of_organ.values()
        if only.value is False and not (
            others or more or only.doubt
        ):  # by far the most common, and there is nothing to merge
            organs[organ] = MergedCase({only.attribute: only}, [])
            continue
        plain = [[claim._replace(organ="") for claim in claims] for claims in of_organ.values()]
        organs[organ] = merged = merge_claims(plain, methods)
        found = merged.values.get("tumour_present")
        overruling = present if present and not present.value else main_organ
        if found and found.value and overruling and _overrules(overruling, found, organ, readings):
            del organs[organ]
    if main_organ and (not present or present.value):
        values = {name: case[name] for name in ORGAN_ATTRIBUTES if name in case}
        values.setdefault("tumour_present", main_organ._replace(attribute="tumour_present", value=True))
        corrected = organs.get(str(main_organ.value), MergedCase({}, [])).values
        values |= {name: claim for name, claim in corrected.items() if claim.method == "review"}
        organs[str(main_organ.value)] = MergedCase(values, [])
    for finding in organs.values():
        if not ((found := finding.values.get("tumour_present")) and found.value):
            for detail in ORGAN_ATTRIBUTES[1:]:
                finding.values.pop(detail, None)
    return dict(sorted(organs.items()))


def _overrules(kept: Claim, found: Claim, organ: str, readings: Sequence[Sequence[Claim]]) -> bool:
    """Whether the case's value says that this organ's tumour was misread: there is none, or it lies elsewhere."""
    if found.method == "review":
        return False
    if kept.attribute == "tumour_present":
        return True
    misplaced = (
        c for claims in readings for c in claims if c.attribute == "tumour_organ" and c.value == organ
    )
    return kept.method == "review" and any(misplaced)
