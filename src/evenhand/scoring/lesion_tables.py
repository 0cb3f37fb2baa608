"""The references' lesions as a table of cases, and the teams' findings as FROC curves."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from evenhand.metrics.lesions import FROC_RATES, froc_curve
from evenhand.scoring.jobs import Recipe, ReferenceRecord, ScoredCase, TeamRecord

_DRAWN_RATES = tuple(np.round(2.0 ** np.arange(-4, 4.01, 0.125), 6).tolist())


def case_tables(
    recipe: Recipe, regions: Sequence[str], results: Mapping[str, ScoredCase]
) -> dict[str, pl.DataFrame]:
    """The first lesion region is the tumour. With none known, every region is described under its own name."""
    described = recipe.lesions or regions
    facts = [one.reference for one in results.values()]
    flat = all(one["dimensions"] == 2 for one in facts)
    amount, unit = ("area_mm2", 1) if flat else ("volume_ml", 1000)
    columns = [pl.Series("case", list(results))]
    for index, region in enumerate(described):
        lesions = [_lesions(one, region) for one in facts]
        name = (
            "tumour_{}"
            if recipe.lesions and not index
            else "{}_" + region.replace("{", "{{").replace("}", "}}")
        )
        columns += [
            pl.Series(name.format("size_mm"), [max(own)[0] if own else None for own in lesions], pl.Float64),
            pl.Series(name.format("count"), [None if own is None else len(own) for own in lesions], pl.Int64),
            pl.Series(
                name.format(amount),
                [None if own is None else round(sum(one[1] for one in own) / unit, 9) for own in lesions],
                pl.Float64,
            ),
        ]
    rows = [
        (case, region, number, size, round(volume / unit, 9))
        for case, one in results.items()
        for region in described
        for number, (size, volume) in enumerate(
            sorted(_lesions(one.reference, region) or (), reverse=True), 1
        )
    ]
    schema = {
        "case": pl.String,
        "region": pl.String,
        "lesion": pl.Int64,
        "size_mm": pl.Float64,
        amount: pl.Float64,
    }
    return {"cases": pl.DataFrame(columns), "lesions": pl.DataFrame(rows, schema, orient="row")}


def froc_tables(
    recipe: Recipe,
    regions: Sequence[str],
    teams: Sequence[str],
    results: Mapping[str, ScoredCase],
    notes: list[str],
) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]]:
    """The sensitivities at the usual rates, and a finer curve to draw."""
    if not recipe.task.confidence_map:
        notes.append(
            "Label maps carry no confidence, so the FROC curve ranks predicted lesions by their volume."
        )
    rows: dict[tuple[float, ...], list[tuple[str, str, float, float]]] = {FROC_RATES: [], _DRAWN_RATES: []}
    for region in filter(recipe.holds_lesions, regions):
        scans = [one for one in results.values() if _lesions(one.reference, region) is not None]
        lesions = sum(len(_lesions(one.reference, region) or ()) for one in scans)
        most_false = [
            max(len(_findings(record, region, 0)[1]) for record in one.teams.values()) for one in scans
        ]
        for team in teams if lesions else ():
            findings = [
                _findings(one.teams[team], region, most) for one, most in zip(scans, most_false, strict=True)
            ]
            hits, false = (np.concatenate(side) for side in zip(*findings, strict=True))
            for rates, own in rows.items():
                own += [
                    (region, team, *point)
                    for point in zip(rates, froc_curve(hits, false, lesions, len(scans), rates), strict=True)
                ]
    schema = {
        "region": pl.String,
        "team": pl.String,
        "false_positives": pl.Float64,
        "sensitivity": pl.Float64,
    }
    table, drawn = (pl.DataFrame(own, schema, orient="row") for own in rows.values())
    return {"froc": table}, {"froc_curve": drawn}


def _lesions(facts: ReferenceRecord, region: str) -> list[tuple[float, float]] | None:
    """None where the region was not annotated."""
    return facts["lesions"].get(region, [] if "labels" in facts else None)


def _findings(record: TeamRecord, region: str, most_false: int) -> tuple[list[float], list[float]]:
    """A failed scan finds nothing, and has as many false positives as the worst team's, at every threshold."""
    if record.get("problems", {}).keys() & {"", region}:
        return [], [np.inf] * most_false
    return record["findings"].get(region, ([], []))
