"""Scans with no tumour have no tumour size or location, which is not the same as an unknown one."""

import re
from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.attributes import UNKNOWN, attribute_kind
from evenhand.core.cases import Cases
from evenhand.core.words import name_key
from evenhand.subgrouping.grouped_task import gives_truth_away
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.terms import NO_TUMOUR

_OF_REGION = "size_mm_"  # as `score` names the size in a further region
_AMOUNT = re.compile(r"tumour_(volume_ml|area_mm2)")
_NONE = r"(?i)^(0(\.0*)?|false|no)$"


def with_no_tumour(attribute: Grouping, cases: Cases, lesion_free: Bools, classes: Ints | None) -> Grouping:
    """Split the scans that are known to have no tumour off the group of unknown cases.

    That is known from the table of cases, from the scores (`lesion_free`), or from a truth that the attribute follows.
    """
    if attribute.numbers is not None and _AMOUNT.fullmatch(attribute.name):
        return _split_off(attribute, attribute.numbers == 0)
    if attribute.name.startswith(_OF_REGION):
        columns, free = [f"count_{attribute.name.removeprefix(_OF_REGION)}"], np.zeros_like(lesion_free)
    elif attribute_kind(attribute.name) in ("size", "location"):
        columns, free = ["tumour_count", "tumour_present"], lesion_free.copy()
    else:
        return attribute
    if attribute.labels[-1] != UNKNOWN:
        return attribute
    for column in cases.attributes:
        if name_key(column) in map(name_key, columns):
            free |= cases.text[column].str.contains(_NONE).fill_null(False).to_numpy()
    if classes is not None and classes.max() == 1 and gives_truth_away(attribute, classes):
        free |= (classes == 0) & ~attribute.known[attribute.codes[classes == 0]].any()
    return _split_off(attribute, free & (attribute.codes == len(attribute.labels) - 1))


def _split_off(attribute: Grouping, free: Bools) -> Grouping:
    if not free.any():
        return attribute
    labels = attribute.labels
    if labels[-1] == UNKNOWN and free[attribute.codes == len(labels) - 1].all():
        labels = labels[:-1]
    return replace(
        attribute,
        labels=(*labels, NO_TUMOUR),
        codes=np.where(free, len(labels), attribute.codes),
        numbers=None if attribute.numbers is None else np.where(free, np.nan, attribute.numbers),
    )
