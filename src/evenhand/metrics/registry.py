"""What a metric's name says: which way is better, and which values it can take."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from evenhand.core.errors import InputError
from evenhand.core.words import name_key

Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class Metric:
    name: str
    direction: Direction
    low: float = -math.inf
    high: float = math.inf
    penalty: float | None = None  # the user's value for a missing score

    @property
    def sign(self) -> int:
        """Multiply a value by this to make higher mean better."""
        return 1 if self.direction == "higher" else -1

    @property
    def worst(self) -> float | None:
        """The value of a missing score; None where the metric is unbounded and has no penalty."""
        if self.penalty is not None:
            return self.penalty
        bound = self.low if self.direction == "higher" else self.high
        return bound if math.isfinite(bound) else None


_FAMILIES: tuple[tuple[Direction, float, float, str], ...] = (
    (
        "higher", 0, 1,
        "dice dsc dicescore dicecoefficient cldice iou miou jaccard jaccardindex "
        "jaccardcoefficient nsd surfacedice normalizedsurfacedice normalisedsurfacedice "
        "normalizedsurfacedistance precision ppv npv recall sensitivity tpr specificity tnr f1 f1score "
        "accuracy acc balancedaccuracy auc auroc rocauc auprc averageprecision cindex pq correct detected "
        "prec rec rq meanoverlap unionoverlap truenegativerate truepositiverate negativepredictivevalue "
        "positivepredictivevalue",
    ),
    ("higher", -1, 1, "ssim msssim kappa quadratickappa mcc ncc pearson spearman"),
    ("higher", -math.inf, math.inf, "psnr snr r2"),
    (
        "lower", 0, 1,
        "fpr fnr fdr ece errorrate falsepositiverate falsenegativerate falsediscoveryrate falseomissionrate "
        "falsenegativeerror falsepositiveerror",
    ),
    (
        "lower", 0, math.inf,
        "hd hd95 hd100 95hd hausdorff hausdorff95 hausdorffdistance hausdorffdistance95 assd asd masd msd "
        "surfacedistance mae mse rmse nmse nrmse mape absoluteerror squarederror tre landmarkerror folding "
        "sdlogj volumeerror absolutevolumedifference avd ravd brier logloss lpips fid falsepositives "
        "falsenegatives runtime avgsurfacedistance avgsymmetricsurfacedistance averagesurfacedistance msle",
    ),
)  # fmt: skip
_KNOWN = {
    key: Metric(key, direction, low, high) for direction, low, high, keys in _FAMILIES for key in keys.split()
}
# What tools put around a metric's name: val_mean_dice, lesionwise_hd95_mean, sq_dsc.
_QUALIFIED = re.compile(
    r"(?:val|test)?"
    r"(?:lesionwise|lesion|patient|matched|legacy|globalbin|global|(?:all|small|large)instance|sq|pq(?=dsc|iou))?"
    r"(?:mean)?(.+?)(?:mean)?"
)
_UNIT = re.compile(r"\s*[(\[]\s*(mm|%|db|ml|s|px|voxels?)\s*[)\]]\s*$|[_ ]mm$", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
# Beside a metric's name, these words make another quantity, whose direction may be the opposite.
_CHANGES_MEANING = frozenset(
    {"loss", "error", "err", "diff", "difference", "delta", "drop", "gap", "rank", "neg", "negative", "inv"}
    | {"inverse", "minus", "distance", "norm", "normalised", "normalized", "log"}
)


def known_metric(name: str) -> Metric | None:
    key = name_key(_UNIT.sub("", name))
    core = _QUALIFIED.fullmatch(key)
    found = _KNOWN.get(key) or _KNOWN.get(core[1] if core else "")
    return replace(found, name=name) if found else None


class MetricBook:
    """The well-known metrics together with those that the user declared."""

    def __init__(
        self, directions: Mapping[str, str] | None = None, penalties: Mapping[str, float] | None = None
    ) -> None:
        self._directions: dict[str, Direction] = {}
        for name, direction in (directions or {}).items():
            word = str(direction).strip().lower()
            if word not in ("higher", "lower"):
                raise InputError(
                    f'The direction of "{name}" is "{direction}". Write {name}:higher or {name}:lower.'
                )
            self._directions[name_key(name)] = "higher" if word == "higher" else "lower"
        for name, penalty in (penalties or {}).items():
            if not math.isfinite(penalty):
                raise InputError(f'The penalty for "{name}" is {penalty}. Give a finite number.')
        self._penalties = {name_key(name): float(value) for name, value in (penalties or {}).items()}
        self.declared = tuple(directions or ())

    def find(self, name: str) -> Metric | None:
        metric = known_metric(name)
        direction = self._directions.get(name_key(name))
        if direction and (metric is None or metric.direction != direction):
            metric = Metric(name, direction)
        return metric and replace(metric, penalty=self._penalties.get(name_key(name)))

    def split(self, label: str) -> tuple[str, str] | None:
        """Split a label such as `dice_liver` or `ET HD95` into its metric and the rest."""
        if self.find(label):
            return label, ""
        words = list(_WORD.finditer(label))[:12]
        for size in range(len(words) - 1, 0, -1):
            for metric, rest in (
                (label[: words[size - 1].end()], label[words[size].start() :]),
                (label[words[-size].start() :], label[: words[-size - 1].end()]),
            ):
                if self.find(metric) and _CHANGES_MEANING.isdisjoint(_WORD.findall(rest.casefold())):
                    return metric, rest.removesuffix(")") if "(" not in rest else rest
        return None


class NoMetric(InputError):
    """No metric of a file is known to rank by, so the local page asks for one."""


class NoDirection(InputError):
    """Carries the metric's name, so that the local page can ask about it."""

    metric: str


def no_direction(place: str, name: str) -> NoDirection:
    error = NoDirection(
        f'{place}: is a higher or a lower "{name}" better?\n'
        f'Say so with --metric "{name}:higher" or --metric "{name}:lower", '
        f'or leave it out with --ignore "{name}".'
    )
    error.metric = name
    return error
