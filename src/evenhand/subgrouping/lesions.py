"""Detections to two tasks for each region: one whose cases are the lesions, and one whose cases are the scans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.attributes import attribute_kind
from evenhand.core.cases import Cases
from evenhand.core.metric import Metric
from evenhand.core.patients import patient_column
from evenhand.core.scores import Measure, Task
from evenhand.core.words import name_key
from evenhand.metrics.lesions import (
    false_positives,
    lesion_sensitivity,
    patient_sensitivity,
    patient_specificity,
)
from evenhand.subgrouping.facts import SubgroupSettings
from evenhand.subgrouping.patients import patient_cases
from evenhand.subgrouping.preparation import TaskInput

METRICS = (lesion_sensitivity, patient_sensitivity, patient_specificity, false_positives)
_SCAN = "scan id"
# What `score` says of a scan's lesions together. It is no attribute of one lesion, nor of another region.
_OF_ALL_LESIONS = re.compile(r"tumour_(count|volume_ml|area_mm2)|(size_mm|count|volume_ml|area_mm2)_.+")


def detection_inputs(
    detections: pl.DataFrame,
    cases: Cases | None,
    settings: SubgroupSettings,
    metrics: Sequence[Metric],
    notes: list[str],
) -> list[TaskInput]:
    """`metrics` are those of `METRICS` that are wanted."""
    regions, teams = (detections[name].unique().sort().to_list() for name in ("region", "team"))
    inputs = []
    for region in regions:
        rows, prefix = detections.filter(region=region), f"{region}, " * (len(regions) > 1)
        scans = _scan_attributes(rows["case"].unique().sort(), cases, settings, notes)
        names = {kind: _column_for(kind, scans, settings) for kind in ("size", "location")}
        if rows["location"].count() == 0:
            del names["location"]
        patient = settings.cluster or settings.per or _complete(scans, patient_column(scans))
        lesions = rows.drop_nulls("lesion").with_columns(unit=pl.concat_str("case", "lesion", separator="\t"))
        if lesions.height and lesion_sensitivity in metrics:
            each = lesions.unique("unit").sort("unit")
            table = _described(scans.aligned(each["case"].to_list()), each, names, {_SCAN: each["case"]})
            task = _task(f"{prefix}per lesion", region, teams, lesions, {lesion_sensitivity: "detected"})
            own = replace(settings, per=None, cluster=patient or _SCAN)
            inputs.append(TaskInput(task, table, own, unit="lesion"))

        unit, by_scan = "scan", _by_scan(rows)
        if settings.per:
            numbers, unit = scans.clusters(settings.per), "patient"
            by_scan = _by_patient(by_scan, dict(zip(scans.text["case"], map(str, numbers), strict=True)))
            scans, patient = patient_cases(scans, numbers, notes), settings.cluster
        columns: dict[Metric, str] = {patient_sensitivity: "flagged"}
        if "false_positives" in rows.columns:
            columns |= {patient_specificity: "cleared", false_positives: "false_positives"}
        wanted = {
            metric: name for metric, name in columns.items() if metric in metrics and by_scan[name].count()
        }
        if wanted:
            each = by_scan.unique("unit").sort("unit")
            table = _described(scans.aligned(each["unit"].to_list()), each, names, {})
            task = _task(f"{prefix}per {unit}", region, teams, by_scan, wanted)
            own = replace(settings, per=None, cluster=patient)
            free = each.filter(~pl.col("has_lesion"))["unit"].to_list()
            inputs.append(TaskInput(task, table, own, unit=unit, lesion_free=free))
    return inputs


def with_lesion_attributes(
    cases: Cases | None, ids: Sequence[str], detections: pl.DataFrame, settings: SubgroupSettings
) -> Cases:
    """For the scores of whole scans: the size and location of each one's largest lesion, where `cases` lacks them."""
    each = pl.DataFrame({"unit": sorted(set(ids))})
    each = each.join(_by_scan(detections).unique("unit"), on="unit", how="left", maintain_order="left")
    scans = cases or _bare(each["unit"])
    names = {kind: _column_for(kind, scans, settings) for kind in ("size", "location")}
    lacking = {kind: name for kind, name in names.items() if name not in scans.attributes}
    if detections["location"].count() == 0:
        lacking.pop("location", None)
    if not lacking:
        return scans
    aligned = scans.aligned(each["unit"].to_list())
    return _described(
        replace(aligned, notes=scans.notes) if settings.hide_below else aligned, each, lacking, {}
    )


def lesion_free_scans(detections: pl.DataFrame) -> list[str]:
    return detections.filter(pl.col("lesion").is_null().all().over("case"))["case"].unique().to_list()


def _bare(ids: pl.Series) -> Cases:
    return Cases("the detections", ids.to_frame("case"), ids.to_frame("case"))


def _scan_attributes(
    ids: pl.Series, cases: Cases | None, settings: SubgroupSettings, notes: list[str]
) -> Cases:
    if cases is None:
        return _bare(ids)
    scans = cases.aligned(ids.to_list())
    notes += cases.notes if settings.hide_below else scans.notes
    named = {name_key(name) for name in _named(settings)}
    dropped = [
        name for name in scans.attributes if _OF_ALL_LESIONS.fullmatch(name) and name_key(name) not in named
    ]
    return Cases(scans.source, scans.text.drop(dropped), scans.numbers.drop(dropped, strict=False))


def _complete(scans: Cases, column: str | None) -> str | None:
    return column if column and not scans.text[column].null_count() else None


def _named(settings: SubgroupSettings) -> list[str]:
    return [request.partition(":")[0] for request in (*settings.by, *settings.adjust)]


def _column_for(kind: str, scans: Cases, settings: SubgroupSettings) -> str:
    """The lesion's own size or location goes by the name that the user has for it."""
    own = {name_key(name): name for name in scans.attributes}
    names = (name for name in (*_named(settings), *scans.attributes) if attribute_kind(name) == kind)
    name = next(names, {"size": "size_mm"}.get(kind, kind))
    return own.get(name_key(name), name)


def _described(
    cases: Cases, units: pl.DataFrame, names: Mapping[str, str], texts: Mapping[str, pl.Series]
) -> Cases:
    """`cases` and `units` have the same rows. `names` gives the columns that take the units' size and location."""
    text, numbers = (
        cases.text.with_columns(case=units["unit"], **texts),
        cases.numbers.with_columns(case=units["unit"]),
    )
    if name := names.get("size"):
        size = (units["size_mm"] / (10 if name_key(name).endswith("cm") else 1)).alias(name)
        text, numbers = text.with_columns(size.cast(pl.String)), numbers.with_columns(size)
    if name := names.get("location"):
        text, numbers = text.with_columns(units["location"].alias(name)), numbers.drop(name, strict=False)
    return replace(cases, text=text, numbers=numbers)


def _by_scan(rows: pl.DataFrame) -> pl.DataFrame:
    """A scan has its largest lesion's size and location. It is flagged if anything was marked, as in `score`."""
    false = pl.first("false_positives") if "false_positives" in rows.columns else pl.lit(0.0)
    scans = (
        rows.sort("size_mm", "location", descending=True, nulls_last=True)
        .group_by("team", unit="case")
        .agg(
            pl.first("size_mm", "location"),
            has_lesion=pl.col("lesion").is_not_null().any(),
            found=pl.max("detected"),
            false_positives=false,
        )
    )
    return _judged(
        scans, (pl.col("found") > 0) | (pl.col("false_positives") > 0), pl.col("false_positives") == 0
    )


def _by_patient(scans: pl.DataFrame, patients: Mapping[str, str]) -> pl.DataFrame:
    """A patient is found if a scan with a lesion is flagged, and cleared if none has a lesion or is flagged."""
    joined = (
        scans.sort("size_mm", "location", descending=True, nulls_last=True)
        .group_by("team", pl.col("unit").replace_strict(patients))
        .agg(
            pl.first("size_mm", "location"),
            pl.max("has_lesion", "flagged"),
            pl.min("cleared"),
            pl.when(pl.col("false_positives").is_not_null().all()).then(pl.mean("false_positives")),
        )
    )
    return _judged(joined, pl.col("flagged"), pl.col("cleared"))


def _judged(units: pl.DataFrame, flagged: pl.Expr, cleared: pl.Expr) -> pl.DataFrame:
    """A scan that could not be scored has no count of false positives, and is neither found nor cleared."""
    return units.with_columns(
        flagged=pl.when("has_lesion").then(flagged.cast(pl.Float64).fill_null(0)),
        cleared=pl.when(~pl.col("has_lesion")).then(cleared.cast(pl.Float64).fill_null(0)),
    )


def _task(
    name: str, region: str, teams: Sequence[str], rows: pl.DataFrame, columns: Mapping[Metric, str]
) -> Task:
    units = rows["unit"].unique().sort()
    team, unit = rows["team"].cast(pl.Enum(teams)).to_physical(), rows["unit"].rank("dense") - 1
    values = np.full((len(teams), len(units), len(columns)), np.nan)
    values[team, unit] = rows.select(pl.col(columns.values()).cast(pl.Float64)).to_numpy()
    if "false_positives" in rows.columns:
        # Where another team's scan could be scored, this one's scores are missing, and follow the user's policy.
        absent = pl.col("false_positives").is_null()
        failed = rows.select(absent & ~absent.all().over("unit")).to_series()
        values[team.filter(failed), unit.filter(failed)] = np.nan
    return Task(
        name, tuple(teams), tuple(units), tuple(Measure(region, metric) for metric in columns), values
    )
