"""The records of all cases, to the tables of a `Part`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.words import counted, quoted
from evenhand.metrics.definitions import definitions
from evenhand.metrics.pooled import PooledMetric
from evenhand.scoring.doubts import doubts_of, numbering_warnings
from evenhand.scoring.edge_rules import with_case_scores
from evenhand.scoring.facts import ScoringFacts, ScoringPart, ScoringSettings
from evenhand.scoring.gathering import gathered
from evenhand.scoring.jobs import Recipe, ScoredCase
from evenhand.scoring.mask_tables import mask_part
from evenhand.scoring.pooled_tables import with_pooled
from evenhand.scoring.read.companions import EVALUATION_MASKS, companions
from evenhand.scoring.read.submissions import Submissions, Submitted
from evenhand.scoring.running import TRANSIENT
from evenhand.scoring.summary import PROBLEMS, overall_table, with_directions


def assemble(
    recipe: Recipe, submissions: Submissions, cases: Mapping[str, ScoredCase], notes: list[str]
) -> ScoringPart:
    teams = list(submissions.teams)
    settings = ScoringSettings(
        recipe.task.name,
        [metric.name for metric in recipe.metrics],
        penalties=recipe.penalties,
        both_empty=recipe.both_empty,
        data_range=recipe.data_range,
        masked=any(companions(files, EVALUATION_MASKS) for files in submissions.references.values()),
    )
    facts = ScoringFacts(teams, len(cases), [""], definitions(recipe.metrics))
    doubts, warnings = doubts_of(recipe, teams, cases), numbering_warnings(recipe, cases)
    part = Part("scoring", settings, facts, doubts=doubts, warnings=warnings)
    if recipe.task.matcher:
        part = mask_part(part, recipe, cases, notes)
    else:
        by_case = [metric for metric in recipe.metrics if not isinstance(metric, PooledMetric)]
        cube = gathered(teams, [""], by_case, cases).cube
        part = with_pooled(part, recipe, [""], cases, notes)
        part = with_case_scores(part, cube, fixed=recipe.has_fixed_rules)
    part = replace(part, tables={**part.tables, **overall_table(part.tables["means"], recipe.metrics)})
    problems = _problems(submissions, cases)
    notes += _case_notes(cases) + _matching_notes(submissions)
    if transient := problems.filter(pl.col("problem").is_in(TRANSIENT)).height:
        notes.insert(
            0,
            f"{counted(transient, 'prediction')} ran out of memory or crashed a worker, which may not be the team's "
            f"fault. Run again with a higher {option('memory')} before you publish; the rest is cached.",
        )
    scores = with_directions(part.exports["scores"], recipe.metrics)
    return replace(
        part,
        tables={"means": part.tables["means"], "problems": problems, **part.tables},
        notes=tuple(notes),
        warnings=(*submissions.warnings, *_task_warnings(recipe, submissions, problems), *part.warnings),
        exports={**part.exports, "scores": scores, "matches": _matches(submissions)},
    )


def _task_warnings(recipe: Recipe, submissions: Submissions, problems: pl.DataFrame) -> list[str]:
    if recipe.task.matcher and problems.filter(problem="probabilities").height == len(submissions.entries):
        return [
            f"Every prediction holds fractions. If these are detection maps, add {option('task', 'detection')}."
        ]
    return []


def _problems(submissions: Submissions, cases: Mapping[str, ScoredCase]) -> pl.DataFrame:
    rows = [
        (team, case, kind, region, detail)
        for team in submissions.teams
        for case, scored in cases.items()
        for region, (kind, detail) in scored.teams[team].get("problems", {}).items()
    ]
    return pl.DataFrame(rows, PROBLEMS, orient="row")


def _matches(submissions: Submissions) -> pl.DataFrame:
    rows: list[tuple[str | None, ...]] = []
    for team, entries in submissions.teams.items():
        rows += [
            (team, case, entry.name, entry.how)
            for case, entry in entries.items()
            if isinstance(entry, Submitted)
        ]
        rows += [(team, None, name, "not used") for name in submissions.unmatched[team]]
    return pl.DataFrame(rows, dict.fromkeys(("team", "case", "name", "match"), pl.String), orient="row")


def _matching_notes(submissions: Submissions) -> list[str]:
    loose = [
        (entry.name, case)
        for entries in submissions.teams.values()
        for case, entry in entries.items()
        if isinstance(entry, Submitted) and entry.name != case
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


def _case_notes(cases: Mapping[str, ScoredCase]) -> list[str]:
    """A worker does not know whether a command is running, so its notes leave the option's name open."""
    noted: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case, scored in cases.items():
        sides: Sequence[tuple[str, list[str]]] = [
            ("reference", scored.reference.get("notes", [])),
            *(("prediction", record.get("notes", [])) for record in scored.teams.values()),
        ]
        for side, notes in sides:
            for note in set(notes):
                noted[side, note.replace("{spacing}", option("spacing"))].append(case)
    return [
        f"In {counted(len(names), side)} ({quoted(dict.fromkeys(names), most=2)}) {note}."
        for (side, note), names in sorted(noted.items())
    ]
