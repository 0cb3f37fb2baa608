"""How each of the usual tools defines a surface and a percentile."""

from dataclasses import dataclass
from typing import Literal

ConventionName = Literal["surface-distance", "monai", "medpy", "itk", "brats"]


@dataclass(frozen=True)
class Convention:
    name: ConventionName
    description: str  # ends the sentence "The definitions were those of"
    source: str
    surface: Literal["elements", "voxels", "shell"]
    pooled_percentile: bool  # over both directions together, or the larger of the two
    pooled_mean: bool  # over both directions together, or the mean of the two
    pooled_share: bool = True  # the same for NSD
    single_precision: bool = False
    # BraTS measures whole regions in voxels and only if they overlap, measures lesions with the spacing in
    # reverse order, and sets its own tolerances.
    voxel_units: bool = False
    hit_dice: float = 0.1  # a matched lesion counts as found from this overlap on
    more_metrics: tuple[str, ...] = ()  # what the tool reports beside the usual ones


CONVENTIONS: dict[str, Convention] = {
    convention.name: convention
    for convention in (
        Convention(
            "surface-distance",
            "surface-distance (DeepMind 2018), with surface elements weighted by their area",
            "DeepMind (2018). surface-distance, version 0.1. Software.",
            "elements",
            pooled_percentile=False,
            pooled_mean=False,
        ),
        Convention(
            "monai",
            "MONAI (MONAI Consortium 2020), from border voxels, with the larger of two directed percentiles",
            "MONAI Consortium (2020). MONAI: Medical Open Network for AI, version 1.6. Software.",
            "voxels",
            pooled_percentile=False,
            pooled_mean=True,
            single_precision=True,
        ),
        Convention(
            "medpy",
            "MedPy (Maier 2013), from border voxels, with the percentile of both directions pooled",
            "Maier O (2013). MedPy: medical image processing in Python, version 0.5. Software.",
            "voxels",
            pooled_percentile=True,
            pooled_mean=True,
        ),
        Convention(
            "itk",
            "ITK's fully connected contours (McCormick et al. 2014), with the larger of two directed percentiles",
            "McCormick M, Liu X, Jomier J, Marion C, Ibanez L (2014). ITK: enabling reproducible research and open "
            "science. Frontiers in Neuroinformatics 8:13.",
            "shell",
            pooled_percentile=False,
            pooled_mean=True,
        ),
        Convention(
            "brats",
            "the BraTS evaluation (BraTS n.d.), from border voxels, with whole regions measured in voxels",
            "BraTS (n.d.). brats-evaluation, version 0.0.10. Software.",
            "voxels",
            pooled_percentile=True,
            pooled_mean=False,
            pooled_share=False,
            voxel_units=True,
            hit_dice=0,
            more_metrics=("lesion_dice", "lesion_hd95", "lesion_nsd"),
        ),
    )
}
