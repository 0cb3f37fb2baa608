"""Formulas of pooled metrics, such as "(ap + auroc) / 2". The text is parsed, and never run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.metric import Metric
from evenhand.metrics.pooled import PooledMetric, Sample

MAX_FORMULA = 300
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
}  # fmt: skip
_NEEDS = ("answers", "scores", "probabilities")
# A hyphen within a word belongs to a name, as in MS-SSIM, and so does the plus of LR+.
_SIGN = re.compile(r"[*/]|\+\s*\S|\s\+|(^|[\s)]|\b\d+)-|-[\s(]")
Term: TypeAlias = "float | Metric | Operation"


@dataclass(frozen=True)
class Operation:
    operator: Callable[[Any, Any], Any]
    left: Term
    right: Term


def is_formula(text: str) -> bool:
    return bool(_SIGN.search(re.sub(r"\([^()]*=[^()]*\)", "", text)))


def formula(text: str, find: Callable[[str], Metric]) -> PooledMetric:
    """`find` gives the metric of a name."""
    term = _parsed(text, find)
    parts = []
    for metric in _metrics(term):
        if not isinstance(metric, PooledMetric):
            raise InputError(
                f'"{text}": {metric.name} has a value for each case, and a formula joins metrics of the whole test '
                "set. Use a pooled one, or weigh the metrics when you rank."
            )
        parts.append(metric)
    described = _described(text, term)
    return PooledMetric(
        text, described.direction, *described.bounds, label=text, doc=described.doc, methods=described.methods,
        takes=parts[0].takes, value=partial(_value, term), parts=tuple(dict.fromkeys(parts)), usual=False,
        needs=max((part.needs for part in parts), key=_NEEDS.index),
        test="bootstrap" if any(part.test == "bootstrap" for part in parts) else "jackknife",
        takes_fractions=all(part.takes_fractions for part in parts),
    )  # fmt: skip


def described_formula(text: str, find: Callable[[str], Metric]) -> Metric:
    """Its direction and its range alone."""
    return _described(text, _parsed(text, find))


def _described(text: str, term: Term) -> Metric:
    metrics, (low, high, slopes) = _metrics(term), _behaviour(term)
    if len(slopes) != 1:
        raise InputError(
            f'"{text}" must get better whenever one of its metrics does, and it does not. '
            'Turn a metric round, as in "auc + (1 - brier)".'
        )
    methods = tuple(dict.fromkeys(sentence for metric in metrics for sentence in metric.methods))
    doc = f"A formula of {' and '.join(dict.fromkeys(metric.label for metric in metrics))}."
    return Metric(
        text, "higher" if slopes == {1} else "lower", low, high, label=text, doc=doc, methods=methods
    )


def _parsed(text: str, find: Callable[[str], Metric]) -> Term:
    refusal = InputError(
        f'"{text[:MAX_FORMULA]}" is not a formula that can be read. Use names of metrics, numbers, brackets and '
        f'+ - * /, in at most {MAX_FORMULA} characters, as in "(ap + auroc) / 2".'
    )

    def term(node: ast.expr) -> Term:
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return Operation(_OPERATORS[type(node.op)], term(node.left), term(node.right))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return Operation(operator.sub, 0.0, term(node.operand))
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float) and abs(node.value) < 1e12:
            return float(node.value)
        if isinstance(node.func if isinstance(node, ast.Call) else node, ast.Name):
            return find(ast.unparse(node))
        raise refusal

    try:
        parsed = term(ast.parse(text.strip(), mode="eval").body) if len(text) <= MAX_FORMULA else 0.0
    except (SyntaxError, RecursionError, UnicodeError):
        raise refusal from None
    if not _metrics(parsed):
        raise refusal
    return parsed


def _metrics(term: Term) -> list[Metric]:
    if isinstance(term, Operation):
        return [*_metrics(term.left), *_metrics(term.right)]
    return [term] if isinstance(term, Metric) else []


def _value(term: Term, sample: Sample, weights: Floats) -> Floats:
    if isinstance(term, Operation):
        with np.errstate(all="ignore"):
            return np.asarray(
                term.operator(_value(term.left, sample, weights), _value(term.right, sample, weights))
            )
    return term.value(sample, weights) if isinstance(term, PooledMetric) else np.full(len(weights), term)


def _behaviour(term: Term) -> tuple[float, float, set[int]]:
    """Its least and greatest value, and the ways (1 up, -1 down) that it can move when a metric gets better."""
    if not isinstance(term, Operation):
        return (*term.bounds, {term.sign}) if isinstance(term, Metric) else (term, term, set())
    (a, b, left), (c, d, right) = _behaviour(term.left), _behaviour(term.right)
    if term.operator is operator.sub:
        c, d, right = -d, -c, {-way for way in right}
    if term.operator in (operator.add, operator.sub):
        return a + c, b + d, left | right
    if term.operator is operator.truediv:
        if c < 0 <= d or d == 0:
            return -math.inf, math.inf, {1, -1}
        c, d, right = 1 / d, 1 / c if c else math.inf, {-way for way in right}
    ends = [first * second if first and second else 0.0 for first in (a, b) for second in (c, d)]
    ways = {way * sign for way in left for sign in _signs(c, d)} | {
        way * sign for way in right for sign in _signs(a, b)
    }
    return min(ends), max(ends), ways


def _signs(low: float, high: float) -> list[int]:
    return [-1] * (low < 0) + [1] * (high > 0)
