"""The references' lesions as a table of cases, and the teams' findings as FROC curves."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
import polars as pl

from evenhand.metrics.lesions import FROC_RATES, false_positives, froc_curve
from evenhand.metrics.mask_pair import MaskPair
from evenhand.scoring.jobs import Recipe, ReferenceRecord, ScoredCase, TeamRecord, has_failed

_DRAWN_RATES = tuple(np.round(2.0 ** np.arange(-4, 4.01, 0.125), 6).tolist())
_MOST_CHARGED = 17  # false positives per scan: past the end of the curve
_LESIONS = {"case": pl.String, "region": pl.String, "lesion": pl.Int64, "size_mm": pl.Float64}
_DETECTIONS = {
    "team": pl.String, "case": pl.String, "lesion": pl.Int64, "region": pl.String, "size_mm": pl.Float64,
    "location": pl.String, "detected": pl.Int64, "false_positives": pl.Int64,
}  # fmt: skip
_CURVE = {"region": pl.String, "team": pl.String, "false_positives": pl.Float64, "sensitivity": pl.Float64}


def case_tables(
    recipe: Recipe, regions: Sequence[str], cases: Mapping[str, ScoredCase]
) -> dict[str, pl.DataFrame]:
    """The first lesion region is the tumour. With none known, every region is described under its own name."""
    described = recipe.lesions or regions
    references = [scored.reference for scored in cases.values()]
    flat = all(reference["dimensions"] == 2 for reference in references)
    amount, unit = ("area_mm2", 1) if flat else ("volume_ml", 1000)
    columns = [pl.Series("case", list(cases))]
    for index, region in enumerate(described):
        lesions = [_lesions(reference, region) for reference in references]
        suffix = region.replace("{", "{{").replace("}", "}}")
        name = "tumour_{}" if recipe.lesions and not index else "{}_" + suffix
        columns += [
            pl.Series(
                name.format("size_mm"), [max(found)[0] if found else None for found in lesions], pl.Float64
            ),
            pl.Series(
                name.format("count"), [None if found is None else len(found) for found in lesions], pl.Int64
            ),
            pl.Series(
                name.format(amount),
                [
                    None if found is None else round(sum(volume for _, volume in found) / unit, 9)
                    for found in lesions
                ],
                pl.Float64,
            ),
        ]
    rows = [
        (case, region, number, size, round(volume / unit, 9))
        for case, scored in cases.items()
        for region in described
        for number, (_, (size, volume)) in _numbered(_lesions(scored.reference, region) or [])
    ]
    schema = _LESIONS | {amount: pl.Float64}
    return {
        "cases": pl.DataFrame(columns).fill_nan(None),
        "lesions": pl.DataFrame(rows, schema, orient="row").fill_nan(None),
    }


def detection_table(
    recipe: Recipe, regions: Sequence[str], teams: Sequence[str], cases: Mapping[str, ScoredCase]
) -> pl.DataFrame:
    """A row for each team and lesion. A scan with no lesion has one too, for its false positives."""
    rows: list[tuple[object, ...]] = []
    for team, (case, scored), region in product(teams, cases.items(), filter(recipe.holds_lesions, regions)):
        if (lesions := _lesions(scored.reference, region)) is None:
            continue
        record, places = scored.teams[team], scored.reference.get("locations", {}).get(region)
        indices, false = (
            ([], None) if has_failed(record, region) else record["detections"].get(region, ([], 0))
        )
        found = set(indices)
        rows += [
            (team, case, number, region, size, places[index] if places else None, int(index in found), false)
            for number, (index, (size, _)) in _numbered(lesions)
        ] or [(team, case, None, region, None, None, None, false)]
    return pl.DataFrame(rows, _DETECTIONS, orient="row").fill_nan(None)


def froc_tables(
    recipe: Recipe,
    regions: Sequence[str],
    teams: Sequence[str],
    cases: Mapping[str, ScoredCase],
    notes: list[str],
) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]]:
    """The sensitivities at the usual rates, and a finer curve to draw."""
    if recipe.task.takes == MaskPair.holds and not recipe.task.confidence_map:
        notes.append(
            "Label maps carry no confidence, so the FROC curve ranks predicted lesions by their volume."
        )
    rows: dict[tuple[float, ...], list[tuple[str, str, float, float]]] = {FROC_RATES: [], _DRAWN_RATES: []}
    for region in filter(recipe.holds_lesions, regions):
        scans = [scored for scored in cases.values() if _lesions(scored.reference, region) is not None]
        lesions = sum(len(_lesions(scored.reference, region) or ()) for scored in scans)
        most_false = [
            max(len(_findings(record, region, 0)[1]) for record in scored.teams.values()) for scored in scans
        ]
        if recipe.has_fixed_rules:
            most_false = [
                min(round(recipe.penalties.get(false_positives.name, 0)), _MOST_CHARGED * len(scans))
            ] * len(scans)
        for team in teams if lesions else ():
            findings = [
                _findings(scored.teams[team], region, most)
                for scored, most in zip(scans, most_false, strict=True)
            ]
            hits, false = (np.concatenate(side) for side in zip(*findings, strict=True))
            for rates, points in rows.items():
                points += [
                    (region, team, *point)
                    for point in zip(rates, froc_curve(hits, false, lesions, len(scans), rates), strict=True)
                ]
    table, drawn = (pl.DataFrame(points, _CURVE, orient="row") for points in rows.values())
    return {"froc": table}, {"froc_curve": drawn}


def _numbered(lesions: list[tuple[float, float]]) -> Iterator[tuple[int, tuple[int, tuple[float, float]]]]:
    """From 1, the largest first, each with its index in the reference."""
    return enumerate(sorted(enumerate(lesions), key=lambda entry: entry[1], reverse=True), 1)


def _lesions(reference: ReferenceRecord, region: str) -> list[tuple[float, float]] | None:
    """None where the region was not annotated."""
    return reference["lesions"].get(region, [] if "labels" in reference else None)


def _findings(record: TeamRecord, region: str, most_false: int) -> tuple[list[float], list[float]]:
    """A failed scan finds nothing, and is charged `most_false` false positives at every threshold."""
    if has_failed(record, region):
        return [], [np.inf] * most_false
    return record["findings"].get(region, ([], []))
