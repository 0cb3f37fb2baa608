"""Join columns of scores into one array for each task, refusing what would be counted twice or wrongly."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Ints
from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.scores import Measure, Scores, Task
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.columns import is_summary
from evenhand.inputs.choices import YOU_SAID, flag
from evenhand.inputs.metric_book import no_direction
from evenhand.inputs.plausibility import judge_scores
from evenhand.inputs.score_checks import check_case_ids, with_checked_ranges
from evenhand.inputs.score_layout import ROLES, Labels, ScoreColumn, TableOptions
from evenhand.inputs.spellings import report_spellings, usual_spellings

MAX_CELLS = 500_000_000


@dataclass(frozen=True, eq=False)
class _CodedColumn:
    """The rows of a column that count, with each label as an index into the sorted names of its role."""

    column: ScoreColumn
    codes: dict[str, Ints]
    kept: Bools

    def take(self, role: str) -> Ints:
        codes = self.codes[role]
        return codes if len(codes) < len(self.kept) or self.kept.all() else codes[self.kept]


def assemble(score_columns: Sequence[ScoreColumn], options: TableOptions, regions: Collection[str]) -> Scores:
    notes: list[str] = []
    names: dict[str, list[str]] = {}
    coded = [_CodedColumn(column, {}, np.ones(len(column.values), bool)) for column in score_columns]
    source = min(column.source for column in score_columns)
    for role in ROLES:
        names[role], codes = _unify([column.labels[role] for column in score_columns], role, source, notes)
        for part in coded:
            part.codes[role] = codes[part.column.labels[role]]
    _leave_out_unlabelled(coded, names, notes)
    _select(coded, names, options, regions, source, notes)
    tasks = []
    for index, name in enumerate(names["task"]):
        of_task = [replace(part, kept=part.kept & (part.codes["task"] == index)) for part in coded]
        if of_task := [part for part in of_task if part.kept.any()]:
            tasks.append(_task(name, of_task, names, options, notes))
    if not tasks:
        raise InputError(
            f"{score_columns[0].source}: no scores are left to analyse. Check {option('only')} and {option('ignore')}."
        )
    _record_metrics(tasks, options, source)
    doubts = [doubt for task in tasks for doubt in judge_scores(task, options.choices)]
    return Scores(tuple(tasks), tuple(notes), tuple(doubts))


def _record_metrics(tasks: Sequence[Task], options: TableOptions, source: str) -> None:
    record_reading(source, "task", "scores", "a metric is named, and no truth is", "--task classification")
    for metric in dict.fromkeys(metric for task in tasks for _, metric in task.measures):
        other = "lower" if metric.direction == "higher" else "higher"
        record_reading(
            source, f'metric "{metric.name}"', f"{metric.direction} is better", options.book.evidence(metric.name),
            flag("metric", f"{metric.name}:{other}"), decisive=True,
        )  # fmt: skip
        usual = options.book.find(metric.name)
        if usual and usual.bounds != metric.bounds:
            scale = "percentages" if metric.high == 100 else "rescaled"
            record_reading(source, f'scale of "{metric.name}"', scale, "its values leave the usual range")


def _unify(
    columns: list[Labels], role: str, source: str, notes: list[str]
) -> tuple[list[str], dict[Labels, Ints]]:
    """Sort a role's names, with one spelling of each. Case ids are left as they are."""
    columns = list(dict.fromkeys(columns))
    spellings = pl.concat([labels.names for labels in columns]).unique().sort()
    names, merged = spellings.to_list(), np.arange(len(spellings), dtype=np.int32)

    def uses() -> Counter[str]:
        counts = Counter[str]()
        for labels in columns:
            for name, count in zip(labels.names, np.bincount(labels.codes), strict=False):
                counts[name] += int(count)
        return counts

    if role != "case" and (respelt := usual_spellings(spellings, uses)):
        report_spellings(source, role, respelt, notes)
        names = [name for name in names if name not in respelt]
        position = {name: index for index, name in enumerate(names)}
        merged = np.array([position[respelt.get(name, name)] for name in spellings], dtype=np.int32)
    enum, merged = pl.Enum(spellings), merged.astype(np.min_scalar_type(len(names)))
    return names, {
        column: merged[column.names.cast(enum).to_physical().to_numpy()][column.codes] for column in columns
    }


def _leave_out_unlabelled(coded: list[_CodedColumn], names: dict[str, list[str]], notes: list[str]) -> None:
    for role in ("task", "team", "case", "metric"):
        if names[role][0] or (role == "task" and len(names[role]) == 1):
            continue
        for part in coded:
            empty = part.kept & (part.codes[role] == 0)
            if (scored := empty & ~np.isnan(part.column.values)).any():
                raise InputError(
                    f"{part.column.place(int(scored.argmax()))}: this score has no {role}. "
                    "Fill it in, or remove the row."
                )
            if empty.any():
                part.kept[empty] = False
                notes.append(
                    f"{part.column.source}: skipped {counted(int(empty.sum()), 'row')} with no {role} and no score."
                )


def _select(
    coded: list[_CodedColumn],
    names: dict[str, list[str]],
    options: TableOptions,
    regions: Collection[str],
    source: str,
    notes: list[str],
) -> None:
    known = {name_key(name) for name in names["region"]}
    for region in regions:
        if name_key(region) not in known:
            raise InputError(
                f'The scores have no region "{region}". {suggest(region, filter(None, names["region"]))}'
            )
    chosen = {name_key(region) for region in regions}
    summaries = is_summary(pl.Series(names["region"]))
    if chosen:
        wanted = np.array([name_key(name) in chosen for name in names["region"]])
    else:
        wanted = np.array([name_key(name) not in options.ignore for name in names["region"]])
        if summaries.any() and not summaries.all():
            wanted &= ~summaries
            left_out = quoted(np.array(names["region"])[summaries])
            notes.append(
                f"Left out {left_out}: a summary is not a region. To count it, name it with --region."
            )
    metrics = np.array([options.wants(name) for name in names["metric"]])
    # A name that a region or a metric has too is meant for that.
    ignored = set(options.ignore) - known - set(map(name_key, names["metric"]))
    teams = np.array([name_key(name) not in ignored for name in names["team"]])
    for role, kept in (("region", wanted), ("metric", metrics), ("team", teams)):
        for name, is_mean in compress(
            zip(names[role], is_summary(pl.Series(names[role])), strict=True), ~kept
        ):
            summary = role == "region" and is_mean and not chosen
            why, override = ("it sums up the others", flag("region", name)) if summary else (YOU_SAID, "")
            record_reading(source, f'{role} "{name}"', NOT_USED, why, override)
        for part in coded if not kept.all() else ():
            part.kept[:] &= kept[part.codes[role]]


def _task(
    name: str, coded: list[_CodedColumn], names: dict[str, list[str]], options: TableOptions, notes: list[str]
) -> Task:
    metric_count = len(names["metric"])
    axes, measure_type = [], np.min_scalar_type(len(names["region"]) * metric_count)
    for part in coded:
        measure = part.take("region").astype(measure_type) * metric_count + part.take("metric")
        axes.append((part.take("team"), part.take("case"), measure))
    used = [_distinct([axis[at] for axis in axes]) for at in range(3)]
    shape = tuple(len(codes) for codes in used)
    if shape[0] * shape[1] * shape[2] > min(
        MAX_CELLS, 10**7 + 200 * sum(int(part.kept.sum()) for part in coded)
    ):
        raise InputError(
            f"{coded[0].column.source}: {shape[0]:,} teams x {shape[1]:,} cases x {shape[2]:,} scores is past "
            f"the limit of {MAX_CELLS:,} cells, or nearly all empty. Check that the columns mean what they say."
        )
    measures = []
    for code in used[2]:
        region, metric = names["region"][code // metric_count], names["metric"][code % metric_count]
        if not (found := options.book.find(metric)):
            part = next(part for part in coded if (part.take("metric") == code % metric_count).any())
            raise no_direction(
                part.column.place(int((part.kept & (part.codes["metric"] == code % metric_count)).argmax())),
                metric,
            )
        measures.append(Measure(region, found))

    values, taken = np.full(shape, np.nan), np.zeros(shape, bool)
    cells = []
    for part, axis in zip(coded, axes, strict=True):
        cells.append(np.zeros(int(part.kept.sum()), np.int32))  # which holds MAX_CELLS
        for codes, distinct in zip(axis, used, strict=True):
            cells[-1] *= len(distinct)
            cells[-1] += codes if distinct[-1] == len(distinct) - 1 else np.searchsorted(distinct, codes)
        values.reshape(-1)[cells[-1]] = part.column.values[slice(None) if part.kept.all() else part.kept]
        taken.reshape(-1)[cells[-1]] = True
    if np.count_nonzero(taken) < sum(map(len, cells)):
        raise _duplicate(coded, cells)

    def locate(position: tuple[int, ...]) -> str:
        flat = np.ravel_multi_index(position, shape)
        part, filled = next(pair for pair in zip(coded, cells, strict=True) if (pair[1] == flat).any())
        return part.column.place(int(np.flatnonzero(part.kept)[(filled == flat).argmax()]))

    teams, cases = (
        tuple(names[role][code] for code in codes.tolist())
        for role, codes in zip(("team", "case"), used, strict=False)
    )
    task = with_checked_ranges(Task(name, teams, cases, tuple(measures), values), locate, notes)
    check_case_ids(task, np.asarray(taken.any(axis=2)), locate)
    return _without_empty(task, coded[0].column.source, notes)


def _distinct(columns: list[Ints]) -> Ints:
    highest = max(int(codes.max()) for codes in columns)
    if highest > 10**8:
        return np.unique(np.concatenate(columns))
    present = np.zeros(highest + 1, bool)
    for codes in columns:
        present[codes] = True
    return np.flatnonzero(present)


def _without_empty(task: Task, source: str, notes: list[str]) -> Task:
    applies = np.asarray(~np.isnan(task.values).all(axis=0))
    cases, measures = (np.asarray(applies.any(axis=axis)) for axis in (1, 0))
    where = f' in task "{task.name}"' if task.name else ""
    if not cases.any():
        raise InputError(f"{source}: every score{where} is missing. Check the column of values.")
    if cases.all() and measures.all():
        return task
    if not cases.all():
        notes.append(f"Left out {counted(int((~cases).sum()), 'case')}{where} for which no team has a score.")
    if not measures.all():
        empty = [f"{region} {metric.name}".strip() for region, metric in compress(task.measures, ~measures)]
        notes.append(f"Left out {quoted(empty)}{where}, for which no team has a score.")
    return replace(
        task,
        cases=tuple(compress(task.cases, cases)),
        measures=tuple(compress(task.measures, measures)),
        values=np.ascontiguousarray(task.values[:, cases][:, :, measures]),
    )


def _duplicate(coded: list[_CodedColumn], cells: list[Ints]) -> InputError:
    every = pl.Series(np.concatenate(cells))
    repeated = every[int((~every.is_first_distinct()).arg_true()[0])]
    (earlier, first), (column, second), *_ = (
        (part.column, int(index))
        for part, filled in zip(coded, cells, strict=True)
        for index in np.flatnonzero(part.kept)[filled == repeated][:2]
    )
    team, case, region, metric = (column.labels[role].at(second) for role in ROLES[1:])
    other = f"row {earlier.rows[first]}" if earlier.source == column.source else earlier.place(first)
    return InputError(
        f'{column.place(second)}: team "{team}" has two {f"{region} {metric}".strip()} values for case "{case}" '
        f"({column.values[second]:g} here, {earlier.values[first]:g} in {other}).\n"
        'Remove one, or add a "region" or "task" column if they belong to different structures or tasks.'
    )
