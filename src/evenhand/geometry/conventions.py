"""How each of the usual tools defines a surface, a percentile and the score of an empty mask."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, nan
from typing import Literal, NamedTuple

ConventionName = Literal["surface-distance", "monai", "medpy", "brats"]

LESION_PENALTY = 373.0  # mm: BraTS's distance for a missed or false lesion, the diagonal of its scans


class WhenEmpty(NamedTuple):
    """A metric's value when the prediction, the reference or both are empty. NaN is no value."""

    prediction: float
    reference: float
    both: float

    def pick(self, real: int, marked: int) -> float:
        """Choose by the sizes of the reference and the prediction, of which at least one is 0."""
        return float(self.prediction if real else self.reference if marked else self.both)


_OVERLAP, _DISTANCE, _SHARE_OF_REFERENCE = (
    WhenEmpty(0, 0, nan),
    WhenEmpty(inf, inf, nan),
    WhenEmpty(0, nan, nan),
)
# These also stand where a tool lacks the metric, or raises an error.
_USUAL = {
    **dict.fromkeys(("dice", "iou", "precision", "nsd"), _OVERLAP),
    **dict.fromkeys(("hd", "hd95", "assd"), _DISTANCE),
    "recall": _SHARE_OF_REFERENCE,
    "volume_error": WhenEmpty(1, nan, nan),
    **dict.fromkeys(("lesion_dice", "lesion_nsd", "matched_dice", "matched_nsd", "lesion_f1"), _OVERLAP),
    **dict.fromkeys(("lesion_hd95", "matched_hd95"), WhenEmpty(LESION_PENALTY, LESION_PENALTY, nan)),
    **dict.fromkeys(("lesion_sensitivity", "patient_sensitivity"), _SHARE_OF_REFERENCE),
    "patient_specificity": WhenEmpty(nan, 0, 1),
    "false_positives": WhenEmpty(0, 1, 0),  # on an empty reference they are counted
}


@dataclass(frozen=True)
class Convention:
    surface: Literal["elements", "voxels"]
    pooled_percentile: bool  # over both directions together, or the larger of the two
    pooled_mean: bool  # over both directions together, or the mean of the two
    pooled_share: bool = True  # the same for NSD
    single_precision: bool = False
    # BraTS measures whole regions in voxels and only if they overlap, measures lesions with the spacing in
    # reverse order, and sets its own tolerances.
    brats_units: bool = False
    hit_dice: float = 0.1  # a matched lesion counts as found from this overlap on
    empties: Mapping[str, WhenEmpty] = field(default_factory=dict)

    def when_empty(self, metric: str) -> WhenEmpty:
        return self.empties.get(metric, _USUAL[metric])


CONVENTIONS: dict[str, Convention] = {
    "surface-distance": Convention(
        "elements",
        pooled_percentile=False,
        pooled_mean=False,
        empties=dict.fromkeys(("hd", "hd95"), WhenEmpty(inf, inf, inf)),
    ),
    "monai": Convention(
        "voxels",
        pooled_percentile=False,
        pooled_mean=True,
        single_precision=True,
        empties={
            "dice": _SHARE_OF_REFERENCE,
            "iou": _SHARE_OF_REFERENCE,
            "precision": WhenEmpty(nan, 0, nan),
        },
    ),
    "medpy": Convention(
        "voxels",
        pooled_percentile=True,
        pooled_mean=True,
        # As it runs with numpy 2.3 and later, where its guards against 0 / 0 no longer fire, except IoU's.
        empties={"iou": WhenEmpty(0, 0, 1), "precision": WhenEmpty(nan, 0, nan)},
    ),
    "brats": Convention(
        "voxels",
        pooled_percentile=True,
        pooled_mean=False,
        pooled_share=False,
        brats_units=True,
        hit_dice=0,
        empties={
            **{
                f"{kind}_{name}": _SHARE_OF_REFERENCE
                for kind in ("lesion", "matched")
                for name in ("dice", "nsd")
            },
            **dict.fromkeys(("lesion_hd95", "matched_hd95"), WhenEmpty(LESION_PENALTY, nan, nan)),
        },
    ),
}
