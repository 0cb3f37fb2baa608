"""The one registry: every metric that a family's module defines, by any of its spellings."""

import re
from dataclasses import replace

from evenhand.core.metric import Metric
from evenhand.core.words import name_key
from evenhand.metrics import (
    calibration,
    classification,
    curves,
    decisions,
    gathered,
    label_means,
    lesions,
    overlap,
    registration,
    regression,
    shape,
    similarity,
    surface,
    survival,
    text,
    voxel_classes,
)
from evenhand.metrics.foreign import FOREIGN
from evenhand.metrics.pooled import PooledMetric

# Tables list metrics in this order.
_FAMILIES = (
    overlap,
    surface,
    shape,
    label_means,
    lesions,
    registration,
    classification,
    decisions,
    curves,
    calibration,
    regression,
    similarity,
    survival,
    text,
    voxel_classes,
    gathered,
)
COMPUTED = tuple(
    found for family in _FAMILIES for found in vars(family).values() if isinstance(found, Metric)
)
METRICS = (*COMPUTED, *FOREIGN)
# What tools put around a metric's name: val_mean_dice, lesionwise_hd95_mean, sq_dsc.
_QUALIFIED = re.compile(
    r"(?:val|test)?"
    r"(?:lesionwise|lesion|patient|matched|legacy|globalbin|global|(?:all|small|large)instance|sq|pq(?=dsc|iou))?"
    r"(?:mean)?(.+?)(?:mean)?"
)
_UNIT = re.compile(r"\s*[(\[]\s*(mm|%|db|ml|s|px|voxels?)\s*[)\]]\s*$|[_ ]mm$", re.IGNORECASE)
_CALL = re.compile(r"\s*(\w+)\s*\(([^()]*=[^()]*)\)\s*")  # f_beta(beta=2)


def _numbers(arguments: str) -> dict[str, float | str]:
    numbers: dict[str, float | str] = {}
    for name, _, typed in (argument.partition("=") for argument in arguments.split(",")):
        try:
            numbers[name.strip()] = float(typed)
        except ValueError:
            numbers[name.strip()] = typed  # the metric says what it needs instead
    return numbers


def _key(name: str) -> str:
    return name_key(name).replace("lesionwise", "lesion")


# Metrics that share a spelling agree in direction and range. A metric's own name comes before an alias.
_BY_SPELLING = {_key(alias): metric for metric in reversed(METRICS) for alias in metric.aliases} | {
    _key(metric.name): metric for metric in reversed(METRICS)
}


def known_metric(name: str) -> Metric | None:
    """What is known of a metric that a table of scores names, under the table's own name for it."""
    if (call := _CALL.fullmatch(name)) and (metric := find_metric(call[1])) and metric.parameters:
        return replace(metric.with_parameters(_numbers(call[2])), name=name)
    key = _key(_UNIT.sub("", name))
    if found := _BY_SPELLING.get(key):
        return replace(found, name=name)
    core = _QUALIFIED.fullmatch(key)
    found = _BY_SPELLING.get(core[1]) if core else None
    return found and Metric(name, found.direction, *found.bounds, family=found.family)


def computed_from(takes: str) -> list[Metric]:
    return [metric for metric in COMPUTED if takes in (metric.takes, *metric.also_takes)]


def find_metric(name: str, takes: str | None = None) -> Metric | None:
    """The built-in metric that computes `name`, from what it `takes` if that is given."""
    if call := _CALL.fullmatch(name):
        found = find_metric(call[1], takes)
        return found and found.with_parameters(_numbers(call[2]))
    for metric in COMPUTED if takes is None else computed_from(takes):
        spellings = [metric.name, *metric.aliases]
        if isinstance(metric, PooledMetric):
            spellings += [*metric.nicknames, *(metric.per_case or ())[:1]]
        if _key(name) in map(_key, spellings):
            return metric
    return None
