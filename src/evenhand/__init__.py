"""Fair benchmarking of medical-imaging AI.

The names in `__all__` are the whole public interface; the subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evenhand.errors import InputError
from evenhand.version import __version__

if TYPE_CHECKING:
    from evenhand.result import Result
    from evenhand.verbs.audit import audit
    from evenhand.verbs.demo import demo
    from evenhand.verbs.extract import extract
    from evenhand.verbs.plan import plan
    from evenhand.verbs.rank import rank
    from evenhand.verbs.report import report
    from evenhand.verbs.run import run
    from evenhand.verbs.score import score
    from evenhand.verbs.subgroups import subgroups
    from evenhand.verbs.survey import survey
    from evenhand.verbs.verify import verify

__all__ = [
    "InputError",
    "Result",
    "__version__",
    "audit",
    "demo",
    "extract",
    "plan",
    "rank",
    "report",
    "run",
    "score",
    "subgroups",
    "survey",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `evenhand --help` does not wait for numpy and polars.
    if name not in __all__:
        raise AttributeError(f"module 'evenhand' has no attribute {name!r}")
    return getattr(import_module("evenhand.result" if name == "Result" else f"evenhand.verbs.{name}"), name)


def __dir__() -> list[str]:
    return __all__
