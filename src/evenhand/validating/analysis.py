"""The whole validation, to one `Part`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Ints
from evenhand.core.cases import Cases
from evenhand.core.part import Part
from evenhand.core.predictions import MEAN_OF_LABELS, Predictions
from evenhand.metrics.gathered import froc_score
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.survival import c_index
from evenhand.validating import calibration
from evenhand.validating.accounts import cohort_table, confusion_table, left_out_tables, threshold_table
from evenhand.validating.cohorts import Calls, CaseGroup, TaskCohort, shared_units, whole_cohorts
from evenhand.validating.curves import (
    DECISION,
    FROC,
    KAPLAN_MEIER,
    Line,
    class_curves,
    lesion_curve,
    survival_curves,
)
from evenhand.validating.facts import (
    AT_PREVALENCE,
    HIDDEN,
    NON_INFERIOR,
    ValidationFacts,
    ValidationPart,
    ValidationSettings,
)
from evenhand.validating.performance import Estimate, estimates, mean_estimate
from evenhand.validating.questions import Judged, claims, passes

MOST_CURVES = 300  # teams x labels x groups
_FEWEST_FOR_A_CURVE = 10
# All groups share these curves' thresholds or times, so one group's would follow from the others'.
_ON_ONE_GRID = (DECISION, KAPLAN_MEIER, FROC)
_KEYS = dict.fromkeys(("task", "team", "region", "attribute", "group"), pl.String)
_FIGURES = {"n": pl.Int64} | dict.fromkeys(("estimate", "low", "high"), pl.Float64)
_SCHEMAS: dict[str, dict[str, Any]] = {
    "performance": {"metric": pl.String, **_FIGURES},
    "calibration": calibration.COLUMNS,
    "questions": dict.fromkeys(("question", "reference_team", "metric"), pl.String)
    | {"bound": pl.Float64, **_FIGURES, "verdict": pl.String},
    "curves": {"curve": pl.String, "line": pl.String}
    | dict.fromkeys(("threshold", "x", "y", "low", "high"), pl.Float64)
    | {"n": pl.Int64},
}
Keys = tuple[str, str, str, str, str]


def validate_whole(read: Predictions, cases: Cases | None, settings: ValidationSettings) -> ValidationPart:
    return validate(read, whole_cohorts(read, cases, settings), settings)


@np.errstate(all="ignore")  # what a set of cases leaves undefined is NaN
def validate(
    read: Predictions, cohorts: Sequence[TaskCohort], settings: ValidationSettings
) -> ValidationPart:
    lines = sum(len(one.task.teams) * len(one.groups) * max(len(one.task.classes) - 1, 1) for one in cohorts)
    rows = _Rows(settings, curves_by_group=lines <= MOST_CURVES)
    for together in [cohorts] if read.multilabel else [[cohort] for cohort in cohorts]:
        if together[0].task.classes:
            rows.add_classifiers(together)
        else:
            rows.add_others(together[0])
    tables = rows.tables()
    exclusions, left_out = left_out_tables(read, settings)
    tables |= {
        "cohort": cohort_table(cohorts, settings.hide_below),
        "confusion": confusion_table(cohorts, settings.hide_below),
        "thresholds": threshold_table(cohorts, settings.hide_below),
    }
    tables = {name: table for name, table in tables.items() if table.height} | {"exclusions": exclusions}
    if settings.reference_team:  # the report opens on the first team, which should be one on trial
        last = pl.col("team") == settings.reference_team
        tables |= {
            name: table.sort(last, maintain_order=True) for name, table in tables.items() if "team" in table
        }
    ruled = next((cohort.task for cohort in cohorts if cohort.task.rule), None)
    passed = settings.fail_on and passes(tables["questions"], settings.fail_on)
    facts = ValidationFacts(str(ruled.rule) if ruled else "", bool(ruled and ruled.tuning), passed)
    notes = []
    if lines > MOST_CURVES and any(cohort.subgroups for cohort in cohorts):
        notes.append(
            f"Curves are drawn by group for up to {MOST_CURVES} teams × labels × groups, and these are {lines:,}. "
            "Name fewer attributes or teams to get them."
        )
    exports = {"left_out": left_out} if left_out.height and not settings.hide_below else {}
    return Part("validation", settings, facts, tables, notes=tuple(notes), exports=exports)


class _Rows:
    def __init__(self, settings: ValidationSettings, *, curves_by_group: bool) -> None:
        self._settings, self._curves_by_group = settings, curves_by_group
        self._rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in _SCHEMAS}

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {
            name: pl.DataFrame(rows, _KEYS | _SCHEMAS[name], orient="row").fill_nan(None)
            for name, rows in self._rows.items()
        }
        return tables | {"calibration": calibration.with_verdicts(tables["calibration"])}

    def add_classifiers(self, cohorts: Sequence[TaskCohort]) -> None:
        """The cohorts are the labels of the same cases. Labels, or three classes and more, also get their mean."""
        units: Sequence[Ints | None] = shared_units(cohorts) if len(cohorts) > 1 else [None]
        reference = self._settings.reference_team
        for team in dict.fromkeys(name for cohort in cohorts for name in cohort.task.teams):
            by_group: defaultdict[tuple[str, str], list[Iterator[Judged]]] = defaultdict(list)
            labels = 0
            for cohort, own in zip(cohorts, units, strict=True):
                names = cohort.task.teams
                for region, index in cohort.classes().items() if team in names else ():
                    labels += 1
                    pair = [cohort.calls(names.index(name), index, own) for name in (team, reference) if name]
                    for group in cohort.groups:
                        keys = (cohort.task.name, team, region, group.attribute, group.name)
                        by_group[keys[3:]].append(self._judged(keys, cohort, group, pair))
            # One group at a time, so that only its cases' errors are held.
            for (attribute, name), pending in by_group.items():
                judged = [one for generator in pending for one in generator]
                if len(judged) == labels > 1:
                    task, region = (
                        (MEAN_OF_LABELS, "") if len(cohorts) > 1 else (cohorts[0].task.name, MEAN_OF_LABELS)
                    )
                    self._add_means((task, team, region, attribute, name), judged)

    def add_others(self, cohort: TaskCohort) -> None:
        """Survival, or lesions."""
        task = cohort.task
        metric: PooledMetric = c_index if task.kind == "survival" else froc_score
        draws = np.concatenate([metric.values(task, block) for block in cohort.resamples()])
        for at, (team, value) in enumerate(zip(task.teams, metric.values(task)[0], strict=True)):
            known = draws[~np.isnan(draws[:, at]), at]
            ends = np.quantile(known, [0.025, 0.975]) if len(known) and np.ptp(known) else [np.nan] * 2
            for group in cohort.groups:
                keys = (task.name, team, "", group.attribute, group.name)
                if not group.attribute:
                    self._rows["performance"].append((*keys, metric.name, len(task.cases), value, *ends))
                if task.kind == "survival":
                    least = self._settings.hide_below
                    self._add_curves(keys, group, survival_curves(cohort, at, group, least))
                else:
                    self._add_curves(keys, group, lesion_curve(cohort, at, group))

    def _judged(
        self, keys: Keys, cohort: TaskCohort, group: CaseGroup, pair: Sequence[Calls]
    ) -> Iterator[Judged]:
        """Add the rows of one team in one group, and give its figures unless they are hidden."""
        settings = self._settings
        prevalence = settings.prevalence_of(keys[2] or keys[0])
        own, *other = (
            Judged(calls, estimates(calls, prevalence)) for calls in (one.within(group) for one in pair)
        )
        few = _resting_on_few(cohort, group, own.calls, settings.hide_below)
        if keys[1] != settings.reference_team:
            for claim in claims(own, other[0] if other else None, settings, prevalence):
                if claim.estimate.n or not group.tells_truth:
                    hidden = group.hidden or claim.metric in few
                    figures = (
                        (None,) * 4 if hidden else _figures(claim.estimate, -(claim.question == NON_INFERIOR))
                    )
                    reference = settings.reference_team if claim.question == NON_INFERIOR else None
                    asked = (claim.question, reference, claim.metric, claim.bound)
                    self._rows["questions"].append(
                        (*keys, *asked, *figures, HIDDEN if hidden else claim.verdict)
                    )
        if group.hidden:
            return
        shown = {name: one for name, one in own.estimates.items() if one.n and name not in few}
        self._rows["performance"] += [(*keys, name, *_figures(one)) for name, one in shown.items()]
        least = settings.hide_below
        if own.calls.score is not None and own.calls.is_risk and not group.tells_truth:
            row = calibration.calibration_row(own.calls)
            if not least or cohort.patients_among(group.cases[np.isfinite(own.calls.score)]) >= least:
                # The count of answers would give the few missing ones away.
                self._rows["calibration"].append((*keys, None if least else row[0], *row[1:]))
        self._add_curves(keys, group, class_curves(own.calls, least))
        yield Judged(own.calls, shown)

    def _add_means(self, keys: Keys, labels: Sequence[Judged]) -> None:
        for name in labels[0].estimates:
            if all(name in label.estimates for label in labels):
                mean = mean_estimate(
                    [one.estimates[name] for one in labels], [one.calls.units for one in labels]
                )
                self._rows["performance"].append((*keys, name, *_figures(mean)))

    def _add_curves(self, keys: Keys, group: CaseGroup, lines: Iterable[Line]) -> None:
        wanted = self._curves_by_group and len(group.cases) >= _FEWEST_FOR_A_CURVE and not group.hidden
        for line in lines if wanted or not group.attribute else ():
            if group.attribute and self._settings.hide_below and line.curve in _ON_ONE_GRID:
                continue
            least = -np.inf if line.curve == DECISION else 0
            limits = (np.clip(end, least, 1) for end in line.y)
            points = np.column_stack(np.broadcast_arrays(line.threshold, line.x, *limits, line.n)).tolist()
            self._rows["curves"] += [
                (*keys, line.curve, line.name, *point[:-1], int(point[-1])) for point in points
            ]


def _resting_on_few(cohort: TaskCohort, group: CaseGroup, calls: Calls, least: int) -> set[str]:
    """A group has enough patients of each class, but a team may give one answer to few of them."""
    if not least:
        return set()
    sides = {"precision": calls.called, "npv": ~calls.called}
    few = {name for name, side in sides.items() if 0 < cohort.patients_among(group.cases[side]) < least}
    return few | {name + AT_PREVALENCE for name in few}


def _figures(estimate: Estimate, least: float = 0) -> tuple[Any, ...]:
    return estimate.n, *np.clip(np.array(estimate.reported, float), least, 1).tolist()
