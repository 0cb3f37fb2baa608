"""The outcomes of all cases, to the tables of a `Part`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats
from evenhand.core.errors import InputError
from evenhand.core.part import Part
from evenhand.core.problems import Problem
from evenhand.core.words import counted, listed, quoted
from evenhand.geometry.conventions import CONVENTIONS
from evenhand.scoring.catalogue import OF_LESIONS
from evenhand.scoring.fairness import fair_values
from evenhand.scoring.jobs import EVERY_LABEL, Done, Plan, failed
from evenhand.scoring.lesion_tables import case_tables, froc_tables
from evenhand.scoring.planning import check_regions
from evenhand.scoring.read.submissions import Entry, Submissions
from evenhand.scoring.running import PASSING
from evenhand.scoring.summary import PROBLEM_COLUMNS, ScoreCube, long_table, metric_of, summary_table


@dataclass(frozen=True, eq=False)
class _Layout:
    teams: list[str]
    cases: list[str]
    regions: list[str]
    metrics: list[str]


def assemble(plan: Plan, submissions: Submissions, done: Mapping[str, Done], notes: list[str]) -> Part:
    masks = plan.task in ("segmentation", "detection")
    regions = _regions(plan, done, notes) if masks else [""]
    if masks:
        _fail_unknown_labels(plan, done)
    layout = _Layout(list(submissions.teams), list(done), regions, [m for m in plan.metrics if m != "froc"])
    values, marked, lost = _gathered(layout, done)
    exports, tables, plotted = (dict[str, pl.DataFrame]() for _ in range(3))
    if masks:
        cube, adjusted = _with_empty_masks(plan, layout, done, values, marked, lost)
        exports |= case_tables(plan, regions, done)
        if adjusted.height:
            exports["adjusted"] = adjusted
            notes.append(
                f"For {counted(adjusted.height, 'score')} with an empty mask, the convention's own value would "
                "mislead a ranking and was replaced. adjusted.csv has both values."
            )
        if "froc" in plan.metrics:
            tables, plotted = froc_tables(plan, regions, layout.teams, done, notes)
    else:
        owed = np.broadcast_to(~np.isnan(values).all(axis=0) | lost[..., None].all(axis=0), values.shape)
        cube = ScoreCube(layout.teams, layout.cases, regions, layout.metrics, values, owed)
    problems = _problems(submissions, done)
    notes += _case_notes(done) + _matching_notes(submissions)
    if passing := problems.filter(pl.col("problem").is_in(PASSING)).height:
        notes.insert(
            0,
            f"{counted(passing, 'prediction')} ran out of memory or crashed a worker, which may not be the team's "
            "fault. Run again with a higher --memory before you publish; the rest is cached.",
        )
    return Part(
        "scoring",
        settings=_settings(plan, masks=masks),
        facts={"teams": layout.teams, "cases": len(layout.cases), "regions": regions},
        tables={"means": summary_table(cube), "problems": problems, **tables},
        plotted=plotted,
        notes=tuple(notes),
        exports={"scores": long_table(cube), **exports, "matches": _matches(submissions)},
    )


def _settings(plan: Plan, *, masks: bool) -> dict[str, object]:
    settings: dict[str, object] = {"task": plan.task, "metrics": list(plan.metrics)}
    if masks:
        names = ("convention", "tolerance", "tolerances", "regions", "lesions", "min_lesion_volume")
        settings |= {name: getattr(plan, name) for name in names}
    return settings


def _regions(plan: Plan, done: Mapping[str, Done], notes: list[str]) -> list[str]:
    present = {name for one in done.values() for name in one.facts["volumes"]}
    if lacking := [name for name in plan.regions if name not in present]:
        raise InputError(
            f"No reference has the region {quoted(lacking)}. Give label numbers for label maps "
            "(--region liver=1,2), and the files' names for folders of structures."
        )
    if not present:
        raise InputError("Every reference is empty. Check the folder, or name the labels with --region.")
    filled = {name for one in done.values() for name, volume in one.facts["volumes"].items() if volume}
    if empty := [name for name in plan.regions if name not in filled]:
        notes.append(f"The region {quoted(empty)} is empty in every reference. Check its labels.")
    regions = list(plan.regions) or sorted(
        present, key=lambda name: (len(name) if name.isdecimal() else 99, name)
    )
    check_regions(plan, regions)
    return regions


def _fail_unknown_labels(plan: Plan, done: Mapping[str, Done]) -> None:
    """A label is known if any reference holds it or a region names it, so this is decided last."""
    known = {str(label) for one in done.values() for label in one.facts.get("labels", ())}
    known |= {member for members in plan.regions.values() for member in members}
    for one in done.values() if EVERY_LABEL not in known else ():
        for team, outcome in one.outcomes.items():
            if unknown := [str(label) for label in outcome.get("labels", ()) if str(label) not in known]:
                detail = f"No reference holds the label {listed(unknown, most=4, last='or')}, and no --region names it."
                one.outcomes[team] = failed(Problem("unknown labels", detail))


def _gathered(layout: _Layout, done: Mapping[str, Done]) -> tuple[Floats, Bools, Bools]:
    """Team x case x region: the values by metric, whether the team marked the region, and whether it failed."""
    shape = (len(layout.teams), len(layout.cases), len(layout.regions))
    values, marked, lost = (
        np.full((*shape, len(layout.metrics)), np.nan),
        np.zeros(shape, bool),
        np.zeros(shape, bool),
    )
    place = {name: index for index, name in enumerate(layout.regions)}
    for case, one in enumerate(done.values()):
        for team, name in enumerate(layout.teams):
            outcome = one.outcomes[name]
            for region, scores in outcome.get("scores", {}).items():
                if region in place:
                    values[team, case, place[region]] = [
                        scores.get(metric, np.nan) for metric in layout.metrics
                    ]
            marked[team, case, [place[region] for region in outcome.get("marked", ()) if region in place]] = (
                True
            )
            for region in outcome.get("problems", ()):
                lost[team, case, place[region] if region else slice(None)] = True
    return values, marked, lost


def _with_empty_masks(
    plan: Plan, layout: _Layout, done: Mapping[str, Done], values: Floats, marked: Bools, lost: Bools
) -> tuple[ScoreCube, pl.DataFrame]:
    facts = [one.facts for one in done.values()]
    real = np.array([[one["volumes"].get(region, 0) > 0 for region in layout.regions] for one in facts])
    annotated = np.array(
        [["labels" in one or region in one["volumes"] for region in layout.regions] for one in facts]
    )
    of_lesions = np.array([plan.holds_lesions(region) for region in layout.regions])
    fair, owed = np.empty_like(values), np.empty(values.shape, bool)
    measured = np.ones(values.shape[2:], bool)
    for index, name in enumerate(layout.metrics):
        empty, own = CONVENTIONS[plan.convention].when_empty(name), values[..., index]
        measured[:, index] = of_lesions | (name not in OF_LESIONS)
        applies = annotated & measured[:, index]
        own[~real & ~marked & ~lost] = empty.both
        own[:, ~applies] = np.nan
        fair[..., index] = np.where(
            applies, fair_values(own, real, marked, lost, metric_of(name), empty), np.nan
        )
        # Where every team failed, the emptiness of the reference tells whether a score was due.
        due = (
            np.where(real, name != "patient_specificity", ~np.isnan(empty.reference))
            & applies
            & lost.all(axis=0)
        )
        owed[..., index] = due | ~np.isnan(fair[..., index]).all(axis=0)
    cube = ScoreCube(layout.teams, layout.cases, layout.regions, layout.metrics, fair, owed, measured)
    changed = (fair != values) & ~(np.isnan(fair) & np.isnan(values))
    return cube, long_table(cube, changed).with_columns(
        convention_value=pl.Series(values[changed]).fill_nan(None)
    )


def _problems(submissions: Submissions, done: Mapping[str, Done]) -> pl.DataFrame:
    rows = [
        (team, case, kind, region, detail)
        for team in submissions.teams
        for case, one in done.items()
        for region, (kind, detail) in one.outcomes[team].get("problems", {}).items()
    ]
    return pl.DataFrame(rows, dict.fromkeys(PROBLEM_COLUMNS, pl.String), orient="row")


def _matches(submissions: Submissions) -> pl.DataFrame:
    rows: list[tuple[str | None, ...]] = []
    for team, entries in submissions.teams.items():
        rows += [
            (team, case, entry.name, entry.how) for case, entry in entries.items() if isinstance(entry, Entry)
        ]
        rows += [(team, None, name, "not used") for name in submissions.unmatched[team]]
    return pl.DataFrame(rows, dict.fromkeys(("team", "case", "name", "match"), pl.String), orient="row")


def _matching_notes(submissions: Submissions) -> list[str]:
    loose = [
        (entry.name, case)
        for entries in submissions.teams.values()
        for case, entry in entries.items()
        if isinstance(entry, Entry) and entry.name != case
    ]
    notes = []
    if loose:
        notes.append(
            f"Matched {counted(len(loose), 'prediction')} to a reference of another name, such as "
            f'"{loose[0][0]}" to "{loose[0][1]}". matches.csv says how.'
        )
    if unused := sum(map(len, submissions.unmatched.values())):
        notes.append(
            f"Did not use {counted(unused, 'submitted file')} that matched no case. See matches.csv."
        )
    return notes


def _case_notes(done: Mapping[str, Done]) -> list[str]:
    cases: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case, one in done.items():
        sides: Sequence[tuple[str, list[str]]] = [
            ("reference", one.facts.get("notes", [])),
            *(("prediction", outcome.get("notes", [])) for outcome in one.outcomes.values()),
        ]
        for side, notes in sides:
            for note in set(notes):
                cases[side, note].append(case)
    return [
        f"In {counted(len(own), side)} ({quoted(dict.fromkeys(own), most=2)}) {note}."
        for (side, note), own in sorted(cases.items())
    ]
