"""`evenhand subgroups`."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from evenhand.terminal.options import (
    DEFAULT_JUDGING,
    DEFAULT_OUTPUT,
    DEFAULT_READING,
    Judging,
    Output,
    Reading,
    named_numbers,
)


def subgroups(
    *scores: Path,
    cases: list[Path],
    by: list[str] | None = None,
    cluster: str | None = None,
    per: str | None = None,
    search: bool = False,
    adjust: list[str] | None = None,
    margin: list[str] | None = None,
    population: Path | None = None,
    hide_below: int = 0,
    missing: Literal["worst", "drop", "error"] = "worst",
    judging: Judging = DEFAULT_JUDGING,
    seed: int = 0,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """For whom does it fail? Results by size, site, demographics and protocol.

    Args:
        scores: Files or a folder of per-case scores, or of predictions.
        cases: The table of the cases' attributes. Repeat for several.
        by: COLUMN, or COLUMN:EDGE,EDGE to cut a number. Repeat for several. By default, every column that
            splits the cases into a few groups.
        cluster: Cases that share this column's value, such as a patient or a centre, are not independent.
        per: First join the rows that share this column's value, so that lesions become patients.
        search: Also find the worst intersections of up to three attributes.
        adjust: Hold this column equal in the adjusted gaps. Repeat for several. By default, the others in --by.
        margin: NUMBER or METRIC=NUMBER: the largest shortfall that does not matter. By default 0.05.
        population: Also rank in the population of this file, with the columns attribute, group and share.
        hide_below: Show nothing of any group with fewer cases than this, for publication.
        missing: A missing score counts as the worst, is left out for every team, or stops the run.
        seed: The seed of the search's permutations.
    """
    from evenhand.subgrouping.verb import subgroups as run

    output.deliver(
        lambda: run(
            list(scores),
            cases,
            by=by,
            cluster=cluster,
            per=per,
            search=search,
            adjust=adjust,
            margin=_margins(margin or []),
            population=population,
            hide_below=hide_below,
            missing=missing,
            truth=judging.truth,
            threshold=judging.threshold,
            positive=judging.positive,
            rng=seed,
            **_with_calibration(reading).options(),
        )
    )


def _with_calibration(reading: Reading) -> Reading:
    """Calibration is best at 0, so it has no direction to name: it can only be picked."""
    others = [entry for entry in reading.metric if entry.casefold() != "calibration"]
    if others == reading.metric:
        return reading
    picked = reading.only or [entry.rpartition(":")[0] or entry for entry in reading.metric]
    return replace(reading, metric=others, only=picked)


def _margins(entries: list[str]) -> dict[str, float] | None:
    """A bare number is for all metrics, under the name ""."""
    named = named_numbers("--margin", [entry if "=" in entry else f"all={entry}" for entry in entries])
    return {"" if name == "all" else name: value for name, value in named.items()} or None
