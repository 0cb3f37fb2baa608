"""What an analysis hands to the report, and what a stored result holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, cast

import polars as pl
from typing_extensions import TypeVar

from evenhand.core.reading import ReadingLine
from evenhand.version import __version__

Settings = TypeVar("Settings", default=Any)
Facts = TypeVar("Facts", default=Any)


@dataclass(frozen=True, eq=False)
class Part(Generic[Settings, Facts]):
    """One analysis. Its section of the report is drawn from the fields that `result.json` keeps.

    `settings` and `facts` are dataclasses, which are stored as JSON objects. A field that is added to one
    needs a default, since results that are stored already lack it.
    """

    kind: str  # names its entry in `results.sections`
    settings: Settings = field(default_factory=lambda: cast(Any, {}))  # what the user chose
    facts: Facts = field(default_factory=lambda: cast(Any, {}))  # what was found, beside the tables
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # also written as NAME.csv
    plotted: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # aggregates for charts
    notes: tuple[str, ...] = ()  # what was skipped or assumed
    # Written beside the report, but never into it or into `result.json`: bulky or private data.
    exports: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # as NAME.csv
    files: Mapping[str, bytes] = field(default_factory=dict)  # by relative path
    # Sentences that may quote a team, but name no file or case. Doubts open the report, and no winner is named.
    doubts: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # these follow the answers


@dataclass(frozen=True)
class Provenance:
    """How a result was made: enough to run it again."""

    command: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)  # the verb's arguments
    seed: int | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)  # path -> SHA-256
    folder: str = "."  # where relative paths start from
    version: str = __version__
    reading: tuple[ReadingLine, ...] | None = None  # None where it was not recorded, or is withheld
