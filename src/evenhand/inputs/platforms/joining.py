"""Join all teams' result files into columns of scores, with only the metrics that are to be ranked."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, listed, name_key, quoted
from evenhand.inputs.choices import flag
from evenhand.inputs.metric_book import NoMetric, no_direction
from evenhand.inputs.platforms.blanks import settle_blanks, with_presence
from evenhand.inputs.platforms.teams import tasks_and_teams, team_path
from evenhand.inputs.platforms.tool_scores import ToolScores
from evenhand.inputs.score_layout import ROLES, Labels, ScoreColumn, TableOptions
from evenhand.metrics.choosing import either_direction

_DESCRIPTIVE = re.compile(
    r"(?i)(^|[\W_])(std|sd|stdev|n|num|number|counts?|total|tps?|fps?|fns?|tns?|voxels|volumes?|vol|size|"
    r"(true|false)[\W_]?(positives|negatives)|volumesimilarity)($|[\W_])"
)
_AN_ERROR = re.compile(r"(?i)err|diff|rate")  # a volume's error is a score


def tool_score_columns(
    found: Sequence[tuple[Path, ToolScores]], options: TableOptions, notes: list[str]
) -> list[ScoreColumn]:
    if not found:
        return []
    files = [file for _, file in found]
    names = tasks_and_teams([team_path(place, file.team_suffix) for place, file in found])
    teams = sorted({team for _, team in names})
    notes.append(
        f"Read {counted(len(files), 'result file')} ({listed(sorted({file.tool for file in files}))}), "
        f"naming {'the teams' if teams[1:] else 'the team'} by the path ({quoted(teams, most=3)})."
    )
    _check_numbering(files, names)
    frames = []
    for index, (file, (task, team)) in enumerate(zip(files, names, strict=True)):
        record_reading(file.source, "format", file.tool, "it has that tool's fields")
        record_reading(file.source, "team", f"{team}, in the task {task}" if task else team, "its path")
        notes += [f"{file.source}: {note}" for note in file.notes]
        if file.numbered:
            notes.append(f"{file.source}: the cases have no ids, so they are paired by their order.")
        if file.absent:
            notes.append(
                f"{file.source}: {counted(len(file.absent), 'case')} that the evaluation could not score "
                f"({quoted(file.absent, most=3)}) counted as missing."
            )
        elif file.scores.is_empty():
            raise InputError(f"{file.source} lists no case. Run the evaluation again, or remove the file.")
        frame = with_presence(file).with_columns(file=index, task=pl.lit(task), team=pl.lit(team))
        frames.append(frame.filter(pl.col("metric").is_in(_ranked(file, options, notes))))
    scores = _in_common(pl.concat(frames), files, notes)
    if scores.is_empty():
        return []
    _check_teams_meet(scores, files)
    scores = settle_blanks(scores, options.book, notes)
    by_file = scores.select("file", "row", *ROLES, "value").partition_by("file", as_dict=True)
    score_columns: list[ScoreColumn] = []
    for index, (file, (task, team)) in enumerate(zip(files, names, strict=True)):
        parts = [by_file[index,]] if (index,) in by_file else []
        if file.absent:
            # One blank for each case keeps it, and a team that has no other, in the table.
            measure = scores.select("file", "row", *ROLES, "value").filter(pl.col("task") == task).head(1)
            parts += [
                measure.with_columns(team=pl.lit(team), case=pl.lit(case), value=pl.lit(None, pl.Float64))
                for case in sorted(set(file.absent) - set(file.scores["case"]))
            ]
        if parts and (rows := pl.concat(parts)).height:
            labels = {role: Labels.of(rows[role]) for role in ROLES}
            score_columns.append(
                ScoreColumn(file.source, rows["row"].to_numpy(), labels, rows["value"].to_numpy(), file.unit)
            )
    return score_columns


def _ranked(file: ToolScores, options: TableOptions, notes: list[str]) -> list[str]:
    """Counts, spreads and volumes describe a case rather than score it, so they count only when named."""
    asked = {*options.only, *map(name_key, options.book.declared)}
    ranked, left_out = [], []
    for metric in filter(options.wants, file.scores["metric"].unique(maintain_order=True)):
        if not (file.settled or name_key(metric) in asked) and (
            metric in file.unranked or _describes(metric)
        ):
            left_out.append(metric)
        elif options.book.find(metric):
            ranked.append(metric)
        else:
            raise no_direction(file.source, metric)
    if left_out and not ranked:
        raise NoMetric(
            f"{file.source} holds only counts and sizes ({quoted(left_out)}).\nName those to rank by, and "
            f"which way is better: {either_direction(left_out[0])}."
        )
    for metric in sorted(left_out):
        why = "it is a count, a spread, a size or a side measure"
        record_reading(file.source, f'metric "{metric}"', NOT_USED, why, flag("metric", f"{metric}:lower"))
    if left_out:
        kinds = "counts, spreads, sizes and side measures" if file.unranked else "counts, spreads and sizes"
        notes.append(
            f"{file.source}: did not rank the {kinds} {quoted(left_out, most=24)}. To rank one, name it with --metric."
        )
    if not ranked and file.team_suffix is None and not file.scores.is_empty():
        raise InputError(
            f"{file.source} has none of the metrics to rank. It has {quoted(file.scores['metric'].unique().sort())}. "
            f"Check {option('only')} and {option('ignore')}."
        )
    return ranked


def _describes(metric: str) -> bool:
    return bool(_DESCRIPTIVE.search(metric)) and not (
        _AN_ERROR.search(metric) and not re.search("(?i)std|sd", metric)
    )


def _check_numbering(files: Sequence[ToolScores], names: Sequence[tuple[str, str]]) -> None:
    first: dict[str, ToolScores] = {}
    for file, (task, _) in zip(files, names, strict=True):
        if file.numbered:
            other = first.setdefault(task, file)
            counts = [compared.scores["case"].n_unique() for compared in (file, other)]
            if counts[0] != counts[1]:
                raise InputError(
                    f"{file.source} has {counts[0]:,} cases and {other.source} {counts[1]:,}, with no ids to pair "
                    "them by. Have the evaluation write each case's file name."
                )


def _in_common(scores: pl.DataFrame, files: Sequence[ToolScores], notes: list[str]) -> pl.DataFrame:
    """Where teams used different tools, a metric that one tool does not compute is no fault of its teams."""
    if len({file.tool for file in files}) == 1:
        return scores
    tool = pl.col("file").replace_strict(dict(enumerate(file.tool for file in files)), return_dtype=pl.String)
    key = pl.col("metric").str.to_lowercase()
    scores = scores.with_columns(tool=tool).with_columns(
        shared=pl.col("tool").n_unique().over("task", key) == pl.col("tool").n_unique().over("task")
    )
    if (apart := scores.filter(~pl.col("shared").any().over("task"))).height:
        first, second, *_ = (files[index] for index in apart.unique("tool", maintain_order=True)["file"])
        raise InputError(
            f"{first.source} ({first.tool}) and {second.source} ({second.tool}) have no metric in common.\n"
            "Give the same kind of file for every team."
        )
    if others := scores.filter(~pl.col("shared"))["metric"].unique().sort().to_list():
        for metric in others:
            record_reading(
                files[0].source, f'metric "{metric}"', NOT_USED, "not every team's tool computes it"
            )
        notes.append(f"Left out {quoted(others)}, which not every team's tool computes.")
    return scores.filter("shared").drop("tool", "shared")


def _check_teams_meet(scores: pl.DataFrame, files: Sequence[ToolScores]) -> None:
    """A team that names every metric or region its own way would count as missing throughout."""
    for role in ("metric", "region"):
        teams = pl.col("team").n_unique()
        names = scores.unique(["task", "team", role], maintain_order=True).with_columns(
            shared=teams.over("task", pl.col(role).str.to_lowercase()) > 1, alone=teams.over("task") == 1
        )
        apart = names.filter(~(pl.col("shared") | pl.col("alone")).any().over("task", "team"))
        if apart.height:
            first = apart.row(0, named=True)
            its_names = names.filter(task=first["task"], team=first["team"])[role]
            others = names.filter(pl.col("team") != first["team"], task=first["task"])[role].unique().sort()
            raise InputError(
                f'{files[first["file"]].source}: "{first["team"]}" has the {role} {quoted(its_names)}, but the other '
                f"teams {quoted(others)}.\nName them alike for every team."
            )
