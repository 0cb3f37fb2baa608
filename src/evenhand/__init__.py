"""Fair benchmarking of medical-imaging AI.

The names in `__all__` are the whole public interface; the other subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from evenhand.core.errors import InputError
from evenhand.version import __version__

if TYPE_CHECKING:
    from evenhand import metrics
    from evenhand.auditing.result import Audit, Draft
    from evenhand.auditing.verb import audit, draft
    from evenhand.core.metric import Metric
    from evenhand.extraction.result import Extraction
    from evenhand.extraction.verb import extract
    from evenhand.metrics.user import metric
    from evenhand.ranking.result import Plan, Ranking
    from evenhand.ranking.verb import plan, rank
    from evenhand.results.result import Result
    from evenhand.scoring.result import Scoring
    from evenhand.scoring.verb import score
    from evenhand.study.demo import demo
    from evenhand.study.evaluation.verb import evaluate
    from evenhand.study.redraw import report
    from evenhand.study.result import Evaluation, Report, Verification
    from evenhand.study.run import run
    from evenhand.study.verify import verify
    from evenhand.subgrouping.result import Subgroups
    from evenhand.subgrouping.verb import subgroups
    from evenhand.surveying.result import Survey
    from evenhand.surveying.verb import survey

__all__ = [
    "Audit",
    "Draft",
    "Evaluation",
    "Extraction",
    "InputError",
    "Metric",
    "Plan",
    "Ranking",
    "Report",
    "Result",
    "Scoring",
    "Subgroups",
    "Survey",
    "Verification",
    "__version__",
    "audit",
    "demo",
    "draft",
    "evaluate",
    "extract",
    "metric",
    "metrics",
    "plan",
    "rank",
    "report",
    "run",
    "score",
    "subgroups",
    "survey",
    "verify",
]
_HOMES = {
    "Audit": "auditing.result",
    "Draft": "auditing.result",
    "Evaluation": "study.result",
    "Extraction": "extraction.result",
    "Metric": "core.metric",
    "Plan": "ranking.result",
    "Ranking": "ranking.result",
    "Report": "study.result",
    "Result": "results.result",
    "Scoring": "scoring.result",
    "Subgroups": "subgrouping.result",
    "Survey": "surveying.result",
    "Verification": "study.result",
    "audit": "auditing.verb",
    "demo": "study.demo",
    "draft": "auditing.verb",
    "evaluate": "study.evaluation.verb",
    "extract": "extraction.verb",
    "metric": "metrics.user",
    "plan": "ranking.verb",
    "rank": "ranking.verb",
    "report": "study.redraw",
    "run": "study.run",
    "score": "scoring.verb",
    "subgroups": "subgrouping.verb",
    "survey": "surveying.verb",
    "verify": "study.verify",
}


if not TYPE_CHECKING:  # so that a type checker rejects a misspelt name

    def __getattr__(name):
        # Imported on first use, so that `evenhand --help` does not wait for numpy and polars.
        if name == "metrics":
            return import_module("evenhand.metrics")
        if name not in _HOMES:
            raise AttributeError(f"module 'evenhand' has no attribute {name!r}")
        return getattr(import_module(f"evenhand.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
