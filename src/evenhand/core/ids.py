"""Case ids are text. These are the ways in which two spellings of one id tend to differ."""

import polars as pl

_FOLDER = r"^.*[/\\]"
_IMAGE_SUFFIX = r"([-_]seg)?\.(nii\.gz|nii|seg\.nrrd|mha|mhd|nrrd|png|jpe?g|tiff?|dcm|npy|npz|txt)$"


def bare_ids(ids: pl.Series) -> pl.Series:
    """Drop letter case, and the folder and suffix of an id that is a file name."""
    lower = ids.str.to_lowercase()
    stems = lower.str.replace(_FOLDER, "").str.replace(_IMAGE_SUFFIX, "")
    return stems.zip_with(lower.str.contains(_IMAGE_SUFFIX), lower)


def loose_ids(ids: pl.Series) -> pl.Series:
    """Also drop what a spreadsheet takes from or adds to a number: `007` and `7.0` become `7`."""
    return bare_ids(ids).str.replace(r"^0*(\d+?)(\.0+)?$", "${1}")


def matching_ids(given: pl.Series, known: pl.Series) -> dict[str, str]:
    """For each of `given` that is not among `known`, the only one of those with the same bare id."""
    known, given = known.unique(), given.unique()
    given = given.filter(~given.is_in(known.implode()))
    if given.is_empty():
        return {}
    spellings = pl.DataFrame({"bare": bare_ids(known), "known": known}).filter(pl.col("bare").is_unique())
    return dict(
        pl.DataFrame({"given": given, "bare": bare_ids(given)}).join(spellings, on="bare").drop("bare").rows()
    )
