"""`evenhand score`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from evenhand.core.errors import InputError
from evenhand.terminal.options import DEFAULT_OUTPUT, Output, named_numbers, named_texts

Repeated = Annotated[list[str] | None, Parameter(show_default=False)]


def score(
    *,
    references: Path,
    predictions: Path,
    task: Literal["segmentation", "detection", "classification", "regression", "registration", "synthesis"]
    | None = None,
    metric: Repeated = None,
    convention: Literal["surface-distance", "monai", "medpy", "brats"] = "surface-distance",
    tolerance: Repeated = None,
    region: Repeated = None,
    lesion: Repeated = None,
    min_lesion_volume: float = 20.0,
    spacing: str | None = None,
    threshold: float = 0.5,
    positive: str | None = None,
    workers: int | None = None,
    memory: float = 4.0,
    cache: Path | None = None,
    scheduler: str | None = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Score predictions against references.

    Parameters
    ----------
    references
        A folder with a file, or a folder of structures, for each case. Or a table of the truth.
    predictions
        A folder with one folder for each team. Or a table of predictions, or a folder of such tables.
    task
        By default this follows from the metrics and the references.
    metric
        Repeat for several. For masks the default is dice, hd95 and nsd.
    convention
        The tool whose numbers to reproduce.
    tolerance
        MM for NSD (2 by default), or REGION=MM.
    region
        NAME=LABEL,LABEL: a union of labels or structures. By default each label is a region.
    lesion
        A region that holds lesions. By default, those with names such as "tumour".
    min_lesion_volume
        Lesion-wise scores leave out reference lesions under this many mm³.
    spacing
        X,Y or X,Y,Z in mm, for PNG and TIFF files.
    threshold
        The probability from which a case counts as positive.
    positive
        The positive class, where its name does not tell.
    workers
        By default, all cores.
    memory
        GiB that each worker may use.
    cache
        By default, a hidden folder in --out.
    scheduler
        The address of a Dask scheduler.
    """
    from evenhand.files.folder import PRIVATE_FOLDER
    from evenhand.scoring.verb import score as score_verb

    flags = mask_settings(metric, tolerance, region)
    output.deliver(
        lambda: score_verb(
            references,
            predictions,
            task=task,
            convention=convention,
            lesions=lesion or [],
            min_lesion_volume=min_lesion_volume,
            spacing=_spacing(spacing) if spacing else None,
            threshold=threshold,
            positive=positive,
            workers=workers,
            memory=memory,
            cache=cache or output.out / PRIVATE_FOLDER / "cache",
            scheduler=scheduler,
            **flags,
        )
    )


def mask_settings(
    metric: list[str] | None, tolerance: list[str] | None, region: list[str] | None
) -> dict[str, Any]:
    """These three flags as the verb's arguments."""
    regions = {
        name: re.split("[,+]", members) for name, members in named_texts("--region", region or []).items()
    }
    if len(regions) < len(region or []):
        raise InputError("--region gives one name twice. Join the labels instead: --region liver=1,2")
    tolerances = named_numbers("--tolerance", [one if "=" in one else f"*={one}" for one in tolerance or []])
    return {
        "metrics": [name for entry in metric or [] for name in entry.split(",")],
        "tolerance": tolerances["*"] if list(tolerances) == ["*"] else tolerances or None,
        "regions": regions or None,
    }


def _spacing(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--spacing {text}: write it as X,Y or X,Y,Z, with decimal points.") from None
