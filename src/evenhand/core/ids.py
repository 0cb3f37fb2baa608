"""Case ids are text. These are the ways in which two spellings of one id tend to differ."""

import polars as pl

_FOLDER = r"^.*[/\\]"
_IMAGE_SUFFIX = r"([-_]seg)?\.(nii\.gz|nii|mha|mhd|nrrd|png|jpe?g|tiff?|dcm|npy|npz|txt)$"


def bare_ids(ids: pl.Series) -> pl.Series:
    """Drop letter case, and the folder and suffix of an id that is a file name."""
    lower = ids.str.to_lowercase()
    stems = lower.str.replace(_FOLDER, "").str.replace(_IMAGE_SUFFIX, "")
    return stems.zip_with(lower.str.contains(_IMAGE_SUFFIX), lower)


def loose_ids(ids: pl.Series) -> pl.Series:
    """Also drop what a spreadsheet takes from or adds to a number: `007` and `7.0` become `7`."""
    return bare_ids(ids).str.replace(r"^0*(\d+?)(\.0+)?$", "${1}")
