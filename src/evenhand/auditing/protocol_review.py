"""Known pitfalls of a protocol (Maier-Hein et al. 2018; Reinke et al. 2024), found before a challenge opens."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import evenhand
from evenhand.auditing.records import ProtocolReview
from evenhand.core.errors import InputError, check_choice
from evenhand.core.metric import Metric
from evenhand.core.words import listed, name_key
from evenhand.metrics.choosing import CODE, requested
from evenhand.metrics.formulas import is_formula
from evenhand.metrics.mask_pair import MaskPair
from evenhand.metrics.pooled import EVIDENCE, PooledMetric
from evenhand.metrics.registry import find_metric, known_metric
from evenhand.protocols.protocol import Protocol, Rules, section_model
from evenhand.ranking.schemes import Scheme, find_scheme
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.steps import is_composed
from evenhand.scoring.recipe import LESION_NAME
from evenhand.scoring.tasks import TASKS

# Two findings, long enough to count as lesions where a voxel is 1 mm³.
_TRUTH = np.repeat([1, 0, 1, 0], 100)
_SHORTCUTS = {
    "marks nothing": 0 * _TRUTH,
    "marks everything": 0 * _TRUTH + 1,
    "skips the hard findings": np.repeat([1, 0, 0, 0], 100),
}
_SHAPES = {"classification": (-1,), MaskPair.holds: (1, 1, -1)}
_MISSING = {
    "worst": "A missing case gets the worst score or rank.",
    "drop": "A case that any team misses is left out for all.",
    "error": "A submission with a missing case is refused.",
}


def review(protocol: Protocol) -> ProtocolReview:
    """A fault that would stop an evaluation is raised instead. No code that the protocol names is run."""
    score = protocol.arguments(evenhand.score) if protocol.rules.score is not None else {}
    rank = protocol.arguments(evenhand.rank)
    scheme = find_scheme(rank.get("scheme", "permranker"))
    for steps in filter(is_composed, protocol.rules.figures.values()):
        find_scheme(steps)
    _metrics(_names(score.get("metrics")), score, must_exist=True)
    ranked = _ranked(score, rank)
    metrics = _metrics(ranked, score, must_exist=bool(score) and not rank.get("only"))
    penalties = {
        name_key((find_metric(name) or Metric(name, "higher")).name): value
        for section in (score, rank)
        for name, value in section.get("penalties", {}).items()
    }
    pitfalls = (
        *_missing_cases(metrics, penalties, rank, scheme),
        *_shortcuts(metrics if len(metrics) == len(ranked) else (), scheme),
        *_masks(metrics, score),
        *_unstated(protocol.rules, score),
    )
    charged = listed(
        (f"{name} {value:g}" for one in (score, rank) for name, value in one.get("penalties", {}).items()),
        most=50,
    )
    missing = [_MISSING.get(rank.get("missing", "")), charged and f"A missing value counts as {charged}."]
    settings = RankingSettings(
        scheme.name, **{name: rank[name] for name in ("ties", "alpha") if name in rank}
    )
    if metrics and not scheme.pooling and all(isinstance(metric, PooledMetric) for metric in metrics):
        ranking = f"Teams were ranked by {ranked[0]}, over all cases together."
    else:
        ranking = scheme.method(settings, len(ranked) > 1)
    return ProtocolReview(
        protocol.rules.title,
        listed(ranked, most=50) or "None are named.",
        ranking.replace(" were ", " are ").replace(" was ", " is ").replace(" shared ", " share "),
        " ".join(filter(None, missing)) or "No rule is stated.",
        pitfalls,
    )


def protocol_schema() -> dict[str, Any]:
    schema = Rules.model_json_schema()
    for verb in (evenhand.score, evenhand.rank):
        section = section_model(verb).model_json_schema()
        for field in section["properties"].values():
            field.pop("default", None)
        schema["properties"][verb.__name__] = section
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _names(given: Any) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _ranked(score: Mapping[str, Any], rank: Mapping[str, Any]) -> list[str]:
    """The metrics that decide the ranking. Those of `rank` choose among pooled metrics, and only describe others."""
    own = _names(rank.get("metrics"))
    is_pooled = any(map(is_formula, own)) or any(
        isinstance(metric, PooledMetric) for metric in _metrics(own, score, must_exist=False)
    )
    return _names(rank.get("only")) or (own if is_pooled else _names(score.get("metrics")) or own)


def _metrics(named: Sequence[str], score: Mapping[str, Any], *, must_exist: bool) -> list[Metric]:
    """Those among them that are known without running any code."""
    if task := score.get("task"):
        check_choice("task", task, TASKS)
    names = [name for name in named if not (CODE.fullmatch(name) or is_formula(name))]
    metrics = []
    for request in requested(names):
        metric = (
            find_metric(request.name, TASKS[task].takes if task else None)
            if score
            else known_metric(request.name)
        )
        metric = metric or find_metric(request.name, EVIDENCE)
        if must_exist and not (metric or request.function):
            raise InputError(
                f'The protocol names "{request.name}", which `evenhand metrics` does not list for its task.'
            )
        metrics += [metric] if metric else []
    return metrics


def _missing_cases(
    metrics: Sequence[Metric], penalties: Mapping[str, float], rank: Mapping[str, Any], scheme: Scheme
) -> Iterator[str]:
    if rank.get("missing") == "drop":
        yield 'With "missing: drop", a team removes a case for everyone by skipping it. Choose "worst".'
    elif "missing" not in rank and not penalties:
        yield 'There is no rule for missing cases. State one: "penalties" under "score", or "missing" under "rank".'
    for metric in metrics:
        penalty = penalties.get(name_key(metric.name))
        if isinstance(metric, PooledMetric) or rank.get("missing") in ("error", "drop"):
            continue
        if metric.worst is None and penalty is None and not scheme.ranks_within_cases:
            yield (
                f"{metric.name} has no worst value and no penalty. A missing case gets the worst that any team "
                'scored, so a late entry can reorder the others. Give it one under "penalties".'
            )
        elif None not in (metric.worst, penalty) and penalty != metric.worst:
            yield (
                f"A missing case gets {metric.name} {penalty:g}, so a team gains by skipping any case where it "
                f"would do worse. Make the penalty {metric.worst:g}."
            )


def _shortcuts(metrics: Sequence[Metric], scheme: Scheme) -> Iterator[str]:
    """Try the metrics that decide the ranking on answers that are plainly wrong."""
    deciding = (
        metrics[:1]
        if all(isinstance(one, PooledMetric) for one in metrics) and not scheme.pooling
        else metrics
    )
    if not deciding or any(metric.takes not in _SHAPES for metric in deciding):
        return
    for shortcut, answer in _SHORTCUTS.items():
        values = [
            metric(*(np.reshape(side, _SHAPES[metric.takes]) for side in (_TRUTH, answer)))
            for metric in deciding
        ]
        if all(value == metric.best_bound for metric, value in zip(deciding, values, strict=True)):
            yield (
                f"A team that {shortcut} gets a perfect {listed(metric.name for metric in deciding)}. "
                "Add a metric that counts that kind of error."
            )
            return


def _masks(metrics: Sequence[Metric], score: Mapping[str, Any]) -> Iterator[str]:
    if not (score and metrics and all(metric.takes == MaskPair.holds for metric in metrics)):
        return
    lesions = [*map(str, score.get("lesions", ())), *filter(LESION_NAME.search, score.get("regions", ()))]
    if lesions and all(metric.family == "overlap" for metric in metrics):
        yield (
            f"Only overlap is measured for {listed(dict.fromkeys(lesions))}. In a tiny lesion one voxel moves it "
            "far, and beside a large lesion a missed small one costs nothing. Add lesion_f1 or nsd."
        )
    if not (score.get("both_empty") or score.get("only_if_present")):
        yield (
            "There is no rule for a region that is rightly empty, so it counts only once some team draws it. State "
            'its score under "both_empty".'
        )


def _unstated(rules: Rules, score: Mapping[str, Any]) -> Iterator[str]:
    if rules.score is not None and not score.get("metrics"):
        yield 'No metrics are named, so the defaults of the task apply. Name them under "metrics".'
    if rules.score is not None and not (rules.layout.files or rules.layout.columns):
        yield 'There is no "layout", so participants cannot check a submission before they send it.'
