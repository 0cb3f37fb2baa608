"""How far apart the surfaces of two masks lie. The `convention` says whose definition of a surface applies."""

from math import inf

from evenhand.core.metric import MetricParameter
from evenhand.metrics.mask_metric import DISTANCE, OVERLAP, MaskMetric, WhenEmpty
from evenhand.metrics.mask_pair import MaskPair

TOLERANCE_METHOD = "The tolerance of NSD was {tolerance}."
_ALWAYS_INFINITE = {"surface-distance": WhenEmpty(inf, inf, inf)}


@MaskMetric.define(
    "lower", (0, inf), label="Hausdorff distance", unit="mm", aliases=("hausdorff", "hausdorff_distance", "hd100"),
    family="distance", measure="hd", empty=DISTANCE, in_tools=_ALWAYS_INFINITE,
)  # fmt: skip
def hd(pair: MaskPair) -> float:
    """The farthest that either surface lies from the other.

    >>> evenhand.metrics.hd([[1, 0, 0]], [[0, 0, 1]], spacing=(1, 2))
    4.0
    """
    return pair.distances.get("hd", inf)


@MaskMetric.define(
    "lower", (0, inf), label="HD95", unit="mm", aliases=("hausdorff95", "hausdorff_distance95", "95hd"),
    family="distance", measure="hd95", empty=DISTANCE, in_tools=_ALWAYS_INFINITE,
)  # fmt: skip
def hd95(pair: MaskPair) -> float:
    """How far the outline strays from the reference, so less is better.

    The 95th percentile of the distances between the two surfaces.

    >>> evenhand.metrics.hd95([[1, 0, 0]], [[0, 0, 1]], spacing=(1, 2), convention="monai")
    4.0
    """
    return pair.distances.get("hd95", inf)


@MaskMetric.define(
    "lower", (0, inf), label="Hausdorff distance", unit="mm", family="distance", measure="hd", empty=DISTANCE,
    in_tools=_ALWAYS_INFINITE, parameters=(MetricParameter("percentile", 95, 1, 100),),
)  # fmt: skip
def hd_percentile(pair: MaskPair, *, percentile: float) -> float:
    """Any `percentile` of the distances between the two surfaces.

    >>> evenhand.metrics.hd_percentile([[1, 1, 1]], [[1, 0, 0]], percentile=50, convention="monai")
    1.0
    """
    if percentile == 100:
        return pair.distances.get("hd", inf)
    return pair.between_surfaces(["hd95"], percentile / 100).get("hd95", inf)


@MaskMetric.define(
    "lower", (0, inf), label="MASD", unit="mm", aliases=("mean_average_surface_distance",), family="distance",
    measure="masd", empty=DISTANCE,
)  # fmt: skip
def masd(pair: MaskPair) -> float:
    """The mean of the two directed average distances, so that each surface counts equally.

    >>> evenhand.metrics.masd([[1, 1, 1]], [[1, 0, 0]], convention="monai")
    0.5
    """
    return pair.distances.get("masd", inf)


@MaskMetric.define(
    "lower", (0, inf), label="ASSD", unit="mm", aliases=("avg_symmetric_surface_distance",), family="distance",
    measure="assd", empty=DISTANCE,
)  # fmt: skip
def assd(pair: MaskPair) -> float:
    """The average distance between the two surfaces, in both directions.

    Under `monai` and `medpy` all distances are pooled, as in Metrics Reloaded. Under the others this is `masd`.

    >>> evenhand.metrics.assd([[1, 0, 0]], [[0, 0, 1]])
    1.5
    """
    return pair.distances.get("assd", inf)


@MaskMetric.define(
    "higher", (0, 1), label="NSD", family="surface overlap", measure="nsd", empty=OVERLAP, methods=(TOLERANCE_METHOD,),
    aliases=("surface_dice", "normalized_surface_dice", "normalised_surface_dice", "normalized_surface_distance"),
)  # fmt: skip
def nsd(pair: MaskPair) -> float:
    """The share of the outline that lies close to the reference.

    Of both surfaces, the share within `tolerance` mm of the other (Nikolov et al. 2021).

    >>> evenhand.metrics.nsd([[1, 0, 0]], [[0, 0, 1]], tolerance=1)
    0.5
    """
    return pair.distances.get("nsd", 0)
