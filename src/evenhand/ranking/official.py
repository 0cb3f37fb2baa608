"""A challenge's own figures, as its protocol defines them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, suggest
from evenhand.core.metric import Metric
from evenhand.core.scores import Scores
from evenhand.core.words import name_key
from evenhand.metrics.pooled import EVIDENCE
from evenhand.metrics.registry import find_metric
from evenhand.ranking.analysis import RankingPart, contests
from evenhand.ranking.schemes import find_scheme
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.steps import is_composed

_COLUMNS = {"task": pl.String, "team": pl.String, "metric": pl.String, "value": pl.Float64}


@dataclass(frozen=True)
class ProtocolFacts:
    name: str
    title: str
    source: str
    verified: Sequence[str]
    unverified: Sequence[str]
    quirks: Sequence[str]
    figures: Mapping[str, str]


def official_figures(
    figures: Mapping[str, str], ranking: RankingPart, scores: Scores | None, cases: Cases | None
) -> pl.DataFrame:
    """In the leaderboard's order. Without `figures`, each mean or pooled metric that the ranking used."""
    if ranking.facts.source == "scores":
        assert scores
        table = _of_scores(figures, ranking.settings, scores, cases)
    else:
        task, *others = ranking.facts.tasks
        by_case = {
            name: steps for name, steps in figures.items() if scores and not others and is_composed(steps)
        }
        pooled = {name: metric for name, metric in figures.items() if name not in by_case}
        tables = [_pooled(pooled, ranking)] if pooled or not figures else []
        if scores and by_case:
            rows = _of_scores(by_case, replace(ranking.settings, weights={}), scores, cases)
            tables.append(rows.with_columns(task=pl.lit(task.task)))
        table = pl.concat(tables)
    board = ranking.tables["leaderboard"].select("task", "team")
    table = board.join(table, on=["task", "team"], maintain_order="left_right").fill_nan(None)
    return table if board["task"].n_unique() > 1 else table.drop("task")


def _of_scores(
    figures: Mapping[str, str], settings: RankingSettings, scores: Scores, cases: Cases | None
) -> pl.DataFrame:
    rows: list[tuple[str, str, str, float]] = []

    def add(task: str, teams: Sequence[str], name: str, values: Iterable[float]) -> None:
        rows.extend((task, team, name, float(value)) for team, value in zip(teams, values, strict=True))

    for contest in () if figures else contests(scores, cases, settings, []):
        for index in contest.measures:
            region, metric = contest.task.measures[index]
            add(
                contest.task.name,
                contest.task.teams,
                f"{region} {metric.name}".strip(),
                contest.summary([index]).observed,
            )
    for name, steps in figures.items():
        if not is_composed(steps):
            raise InputError(f'The figure "{name}" needs steps, such as "only {steps}, mean over cases".')
        for contest in contests(scores, cases, replace(settings, scheme=steps), []):
            add(contest.task.name, contest.task.teams, name, find_scheme(steps).scorer(contest).observed)
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _pooled(figures: Mapping[str, str], ranking: RankingPart) -> pl.DataFrame:
    values = ranking.tables["team_metrics"]
    known = {name_key(name): name for name in values["metric"]}
    parts, takes = [], EVIDENCE if ranking.facts.tasks[0].from_masks else None
    for name, metric in (
        figures or {name: name for task in ranking.facts.tasks for name in task.metrics}
    ).items():
        key = name_key((find_metric(metric, takes) or Metric(metric, "higher")).name)
        if not (found := known.get(name_key(metric)) or known.get(key)):
            if is_composed(metric):
                raise InputError(
                    f'The figure "{name}" has steps, which need a ranking by the scores of cases, and this one is '
                    "by pooled metrics. Name one of those, or leave the figure out."
                )
            raise InputError(
                f'The figure "{name}" is of "{metric}", which was not computed. {suggest(metric, known.values())}'
            )
        parts.append(values.filter(metric=found).with_columns(metric=pl.lit(name)))
    return pl.concat(parts).select(list(_COLUMNS))
