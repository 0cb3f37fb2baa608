"""The mean of a metric over the labels of a region that either mask holds, such as the vessels of a tree."""

import math
from dataclasses import replace
from functools import partial

from evenhand.metrics import overlap, shape, surface
from evenhand.metrics.mask_metric import MaskMetric, mask_scores
from evenhand.metrics.mask_pair import MaskPair

_METHOD = "Means over labels were taken in each case over those that the reference or the prediction held."


def _over_labels(whole: MaskMetric, example: float, failure: float = math.inf) -> MaskMetric:
    """A label that one side lacks is worth `failure`, where the metric has no finite value for it."""

    def value(pair: MaskPair, **parameters: float) -> float:
        metric = whole.with_parameters(parameters) if parameters else whole
        values = [mask_scores(one, [metric])[metric.name] for one in pair.by_label]
        return math.fsum(one if math.isfinite(one) else failure for one in values) / max(len(values), 1)

    name = f"label_{whole.name}"
    return replace(
        whole,
        name=name,
        label=f"{whole.label} over labels",
        doc=f"The mean {whole.label} of the labels that either mask holds.\n\n"
        f">>> evenhand.metrics.{name}([[1, 2, 2]], [[2, 1, 1]], convention='itk')\n{example}\n",
        methods=(*whole.methods, _METHOD),
        aliases=(),
        measure="",
        in_tools={},
        value=value,
        of_labels=True,
        charging=partial(_over_labels, whole, example),
    )


label_dice = _over_labels(overlap.dice, 0.0)
label_hd95 = _over_labels(surface.hd95, 1.95)
label_betti_error = _over_labels(shape.betti_error, 0.0)
