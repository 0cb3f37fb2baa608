"""Scores in nested lists and mappings whose shape each challenge chooses for itself."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import polars as pl

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.columns import SYNONYMS, is_summary
from evenhand.files.documents import MAX_DEPTH
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.platforms.tool_scores import (
    IMAGE_SUFFIX,
    ToolEntry,
    ToolScores,
    as_number,
    case_ids,
    entry_scores,
)
from evenhand.inputs.score_layout import TableOptions

Keys: TypeAlias = tuple[str, ...]
Record: TypeAlias = dict[Keys, Any]  # the values of one case, by the keys that lead to each

# The reference's name comes first, as teams name their predictions as they like.
_ID_FIELDS = (
    *("case", "case_id", "case_name", "gt_fname", "gt_filename", "gt_name", "ground_truth", "reference_file"),
    *SYNONYMS["case"],
    *("input_name", "input_image", "input_filename", "input", "fname", "uid", "series_uid", "local_case_idx"),
    *("pred_fname", "prediction_file"),
)
_CONTAINERS = frozenset({"case", "cases", "percase", "subjects", "patients"})
_FILLERS = frozenset({"metrics", "scores", "results", "regions", "labels", "classes", "value", *_CONTAINERS})
_CASE_WORD = re.compile(r"(?i)(case|subject|patient|scan|image|sample)[\W_]")
_OTHER_WORD = re.compile(  # numbered, but no case: L5, class1, ci95, 25pc
    r"[CTLS][1-9]\d?$|(?i:(class|label|region|organ|fold|round|epoch|task|top|site|cent(re|er))[\W_]?\d+$"
    r"|ci[\W_]?\d|\d+(pc|%|th|.?percentile|.?quantile))"
)


def leaves(node: Any, source: str, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if len(keys) > MAX_DEPTH:
        raise InputError(f"{source} is nested past the limit of {MAX_DEPTH} levels.")
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, source, (*keys, str(key)))
    else:
        yield keys, node


def names_a_metric(document: Any, source: str, book: MetricBook) -> bool:
    numeric = {key for keys, value in leaves(document, source) if type(value) in (int, float) for key in keys}
    return any(map(book.split, numeric))


def may_be_label(key: str) -> bool:
    return bool(re.fullmatch(r"0|[1-9][0-9]{0,2}", key)) and int(key) < 256


def column_rows(table: Any, book: MetricBook) -> list[dict[str, Any]] | None:
    """The rows of a table as pandas writes it, `{column: {row number: value}}`, if it is one."""
    if not isinstance(table, dict) or not table or all(_is_case(str(name), book) for name in table):
        return None
    rows: dict[int, dict[str, Any]] = {}
    for name, cells in table.items():
        if not isinstance(cells, dict | list):
            return None
        for row, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            if not re.fullmatch(r"0|[1-9][0-9]{0,8}", str(row)):
                return None
            rows.setdefault(int(row), {})[name] = cell
    return [rows[row] for row in range(len(rows))] if set(rows) == set(range(len(rows))) else None


def has_ids(rows: Sequence[Any], options: TableOptions) -> bool:
    names = {name_key(str(name)) for row in rows if isinstance(row, dict) for name in row}
    return not names.isdisjoint(map(name_key, (*_ID_FIELDS, options.columns.get("case", "case"))))


def listed_scores(
    rows: Sequence[Any], tool: str, source: str, options: TableOptions, *, ordered: bool
) -> ToolScores:
    """Read one entry for each case. If they are `ordered` alike for every team, they need no ids."""
    records = [dict(leaves(row, source)) for row in rows]
    fields = list(dict.fromkeys(keys for record in records for keys in record if keys))
    case = _field(fields, "case", _ID_FIELDS, source, options) or _file_names(fields, records)
    if case is None and not ordered:
        raise InputError(
            f"{source}: its entries name no case, and their order can differ between teams, so they cannot be "
            f'paired.\nHave the evaluation add a "case" to each, or say with '
            f"{option('columns', {'case': 'NAME'})} which of "
            f"{quoted(keys[-1] for keys in fields)} holds the id."
        )
    names = [record.get(case) if case else row for row, record in enumerate(records)]
    if None in names:
        raise InputError(f"{source}, entry {names.index(None) + 1}: the case id is empty. Fill it in.")
    flat = [keys for keys in fields if len(keys) == 1]
    region = _field(flat, "region", ("labels", *SYNONYMS["region"]), source, options)
    if region and len(set(names)) == len(names) and name_key(region[0]) in ("label", "class"):
        region = None  # a "label" given once for each case is its class
    metric = _field(flat, "metric", SYNONYMS["metric"], source, options)
    value = _field(flat, "value", SYNONYMS["value"], source, options)
    identifying = {name_key(name) for name in (*_ID_FIELDS, "pk", "job_pk", "job_id", "index")}
    cases = []
    for record, name in zip(records, case_ids([str(name) for name in names]), strict=True):
        prefix = (str(record[region]),) if region and record.get(region) is not None else ()
        if metric and value:
            record = {(str(record.get(metric)),): record.get(value)}
        values = {
            (*prefix, *keys): leaf
            for keys, leaf in record.items()
            if keys and keys not in (case, region) and name_key(keys[-1]) not in identifying
        }
        cases.append((name, values))
    return _scores(cases, tool, source, options, numbered=case is None)


def keyed_scores(
    tree: Any, tool: str, source: str, options: TableOptions, *, top: str = ""
) -> ToolScores | None:
    """Read mappings that have case ids for keys, at any level. `top` is the key that holds `tree`."""
    records: dict[str, Record] = {}
    for case, keys, node in _case_nodes(tree, (top,) if top else (), options.book):
        records.setdefault(case, {}).update(leaves(node, source, keys))
    if not records:
        return None
    return _scores(list(zip(case_ids(list(records)), records.values(), strict=True)), tool, source, options)


def _case_nodes(node: Any, keys: Keys, book: MetricBook) -> Iterator[tuple[str, Keys, Any]]:
    if not isinstance(node, dict) or len(keys) > MAX_DEPTH:
        return
    names = [str(name) for name in node]
    summaries = is_summary(pl.Series(names, dtype=pl.String))
    children = {
        name: child
        for name, child, summary in zip(names, node.values(), summaries, strict=True)
        if not summary and not name_key(name).startswith(("aggregate", "summary"))
    }
    plain = [name for name in children if IMAGE_SUFFIX.search(name) or not book.split(name)]
    if keys and name_key(keys[-1]) in _CONTAINERS and len(plain) == len(children):
        cases = plain
    elif all(map(may_be_label, plain)):
        cases = []
    else:
        cases = [name for name in plain if _is_case(name, book)]
    if 2 * len(cases) > len(plain):
        # A few ids with no digit are cases too, if they hold what the others hold.
        shapes = {_shape(children[name]) for name in cases} - {None}
        for name in plain:
            if cases is plain or _is_case(name, book) or _shape(children[name]) in shapes:
                yield name, keys, children[name]
    else:
        for name, child in children.items():
            yield from _case_nodes(child, (*keys, name), book)


def _shape(node: Any) -> frozenset[Any] | None:
    return frozenset(node) if isinstance(node, dict) else None


def _is_case(name: str, book: MetricBook) -> bool:
    if IMAGE_SUFFIX.search(name):
        return True
    numbered = any(map(str.isdigit, name)) and not _OTHER_WORD.match(name)
    return bool(numbered or _CASE_WORD.match(name)) and not book.split(name)


def _field(
    fields: Sequence[Keys], role: str, usual: Sequence[str], source: str, options: TableOptions
) -> Keys | None:
    # Of fields with one name the outermost wins, then the first.
    by_key = {name_key(keys[-1]): keys for keys in sorted(fields, key=len)[::-1]}
    if chosen := options.columns.get(role):
        if name_key(chosen) not in by_key:
            raise InputError(f'{source} has no field "{chosen}". {suggest(chosen, (k[-1] for k in fields))}')
        return by_key[name_key(chosen)]
    return next((by_key[key] for name in usual if (key := name_key(name)) in by_key), None)


def _file_names(fields: list[Keys], records: list[Record]) -> Keys | None:
    """The first field that names another image in every entry."""
    for keys in fields:
        names = {str(record.get(keys)) for record in records}
        if len(names) == len(records) and all(map(IMAGE_SUFFIX.search, names)):
            return keys
    return None


def _scores(
    cases: Sequence[tuple[str, Record]],
    tool: str,
    source: str,
    options: TableOptions,
    *,
    numbered: bool = False,
) -> ToolScores:
    summaries = is_summary(pl.Series([case for case, _ in cases], dtype=pl.String))
    columns: dict[Keys, list[Any]] = {}
    for _, record in cases:
        for keys, value in record.items():
            columns.setdefault(keys, []).append(value)
    heads, unused = {}, []
    for keys, values in columns.items():
        region, metric = _measure(keys, options.book)
        ignored = any(name_key(name) in options.ignore for name in (*keys, "_".join(keys)))
        if not ignored and (options.book.find(metric) or _holds_numbers(values)):
            heads[keys] = region, metric
        elif not ignored:
            unused.append(metric)
    entries = [
        ToolEntry(row, case, heads[keys][0], {heads[keys][1]: value})
        for row, (case, record) in enumerate(cases, 1)
        for keys, value in record.items()
        if keys in heads and not summaries[row - 1]
    ]
    scored = {entry.case for entry in entries}
    real = [case for (case, _), summary in zip(cases, summaries, strict=True) if not summary]
    notes = [f"did not use {quoted(dict.fromkeys(unused))}."] if unused else []
    if summaries.any():
        notes.append(f"left out {counted(int(summaries.sum()), 'summary entry', 'summary entries')}.")
    absent = [case for case in real if case not in scored]
    return ToolScores(
        tool, source, entry_scores(entries, source), absent=absent, numbered=numbered, notes=notes
    )


def _holds_numbers(values: Sequence[Any]) -> bool:
    numbers = [as_number(value) for value in values if not isinstance(value, bool)]
    return any(number is not None and not math.isnan(number) for number in numbers)


def _measure(keys: Keys, book: MetricBook) -> tuple[str, str]:
    """The region and the metric that a value's keys name."""
    names = [key for key in keys if name_key(key) not in _FILLERS] or list(keys[-1:]) or ["value"]
    whole = "_".join(names)
    if book.find(whole):
        return "", whole
    for at in reversed(range(len(names))):
        if split := book.split(names[at]):
            return " ".join(filter(None, (*names[:at], split[1], *names[at + 1 :]))), split[0]
    return "", whole
