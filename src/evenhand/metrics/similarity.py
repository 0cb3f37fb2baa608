"""How close a synthesised image is to the real one."""

import math
from collections.abc import Collection

import numpy as np

from evenhand.geometry.masks import Array

WINDOW = 7
_SLAB_VOXELS = 2**23


def similarity_scores(reference: Array, prediction: Array, metrics: Collection[str]) -> dict[str, float]:
    """The last axis holds the channels. The data range is the reference's. Slabs keep the memory small."""
    from skimage.metrics import mean_squared_error, structural_similarity

    span = float(reference.max()) - float(reference.min())
    depth, step = len(reference), max(4 * WINDOW, _SLAB_VOXELS // reference[0].size)

    def slabs(margin: int) -> list[tuple[slice, float]]:
        inner = depth - margin
        return [
            (slice(at, at + step + margin), min(step, inner - at) / inner) for at in range(0, inner, step)
        ]

    def pair(slab: slice) -> tuple[Array, Array]:
        return reference[slab].astype(np.float64), prediction[slab].astype(np.float64)

    mse = float(sum(share * mean_squared_error(*pair(slab)) for slab, share in slabs(0)))
    # A flat reference has no range, so neither PSNR nor SSIM applies.
    scores = {"mse": mse, "psnr": math.nan, "ssim": math.nan}
    if span:
        scores["psnr"] = 20 * math.log10(span) - 10 * math.log10(mse) if mse else math.inf
    if span and "ssim" in metrics:
        scores["ssim"] = float(
            sum(
                share * structural_similarity(*pair(slab), win_size=WINDOW, data_range=span, channel_axis=-1)
                for slab, share in slabs(WINDOW - 1)
            )
        )
    return {name: scores[name] for name in metrics}
