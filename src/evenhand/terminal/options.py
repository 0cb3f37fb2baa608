"""Flags that several commands share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from evenhand.core.errors import InputError
from evenhand.terminal.display import say, show_summary

if TYPE_CHECKING:
    from evenhand.inputs.scores import ReadOptions
    from evenhand.results.result import Result


@Parameter(name="*", group="Output")
@dataclass(frozen=True)
class Output:
    out: Path = Path("evenhand-out")
    """The folder for the report, result.json and the tables."""

    def deliver(self, work: Callable[[], "Result"]) -> "Result":
        """Check the folder, do the work, then write and summarise its result."""
        from evenhand.pages.vega import bundling_meanwhile

        with bundling_meanwhile():
            from evenhand.files.folder import check_writable

            check_writable(self.out)
            result = work()
            report = result.save(self.out)
        show_summary(result)
        say(f"Report: {report}", "bold")
        return result


@Parameter(name="*", group="Reading scores")
@dataclass(frozen=True)
class Reading:
    metric: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """NAME:higher or NAME:lower, for a metric whose direction is not well known."""
    penalty: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """METRIC=VALUE: what a missing score counts as where a value is needed."""
    only: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """Use only this metric. Repeat for several."""
    region: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """Use only this region. Repeat for several."""
    ignore: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """Leave out this column, metric or region."""
    column: Annotated[list[str], Parameter(show_default=False)] = field(default_factory=list)
    """ROLE=NAME: which column holds the team, case, task, region, metric or value."""

    def options(self) -> "ReadOptions":
        return {
            "metrics": self.metric,
            "penalties": named_numbers("--penalty", self.penalty),
            "only": self.only,
            "regions": self.region,
            "ignore": self.ignore,
            "columns": named_texts("--column", self.column),
        }


@Parameter(name="*", group="Predictions")
@dataclass(frozen=True)
class Judging:
    truth: Path | None = None
    """The table of true labels. Choose what to compute with --metric, such as auc or f1."""
    threshold: float = 0.5
    """The probability from which a prediction counts as positive, for every case."""
    positive: str | None = None
    """The positive class, where its name does not make that plain."""


DEFAULT_OUTPUT, DEFAULT_READING, DEFAULT_JUDGING = Output(), Reading(), Judging()


def named_texts(flag: str, entries: Sequence[str]) -> dict[str, str]:
    """Parse repeated NAME=VALUE flags."""
    pairs = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        if not (equals and name.strip() and value.strip()):
            raise InputError(f"{flag} {entry}: write it as NAME=VALUE.")
        pairs[name.strip()] = value.strip()
    return pairs


def named_numbers(flag: str, entries: Sequence[str]) -> dict[str, float]:
    numbers = {}
    for name, value in named_texts(flag, entries).items():
        try:
            numbers[name] = float(value)
        except ValueError:
            raise InputError(f'{flag} {name}={value}: "{value}" is not a number.') from None
    return numbers
