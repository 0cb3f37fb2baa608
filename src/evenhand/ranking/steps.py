"""A ranking scheme in words: steps between commas, and tie-breaks after semicolons."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

from evenhand.core.errors import InputError
from evenhand.stats.ranks import Ties

Average: TypeAlias = Literal["mean", "median", "geometric mean"]
CASES, SITES, REGIONS, METRICS = "cases", "sites", "regions", "metrics"
_AXES = {spelling: axis for axis in (CASES, REGIONS, METRICS) for spelling in (axis, axis[:-1])}
_MOST_STEPS = 40
_FORMS = (
    'A step is "rank", "wins", "only NAME", or "mean", "median" or "geometric mean" followed by "over" and '
    'cases, regions, metrics or a column of the cases table: "mean over cases, rank, mean over regions and metrics".'
)


@dataclass(frozen=True)
class Only:
    names: str  # of regions or metrics, joined by "or"


@dataclass(frozen=True)
class Rank:
    ties: Ties | None
    scale: tuple[float, float] | None = None  # the points of the last and of the first team


@dataclass(frozen=True)
class Wins:
    holm: bool
    unpaired: bool = False  # then it counts the teams lost to, in rank-sum tests
    axes = frozenset([CASES])

    @property
    def noun(self) -> str:
        return "losses" if self.unpaired else "wins"


@dataclass(frozen=True)
class Aggregate:
    how: Average
    axes: frozenset[str]
    column: str | None = None  # that holds the sites


Step: TypeAlias = Only | Rank | Wins | Aggregate
Chain: TypeAlias = tuple[Step, ...]


def is_composed(scheme: str) -> bool:
    return bool(re.search(r",(?![^(]*\))|;|\sover\s|^wins|^rank-sum", scheme.strip(), re.IGNORECASE))


def parse_chains(scheme: str) -> tuple[Chain, ...]:
    """The first chain orders the teams, and each later one those that are still tied."""
    parts = [re.split(r",(?![^(]*\))", chain) for chain in scheme.split(";")]
    if sum(map(len, parts)) > _MOST_STEPS:
        raise InputError(f"A scheme may have at most {_MOST_STEPS} steps.")
    chains = tuple(_checked(tuple(_step(" ".join(text.split())) for text in part), scheme) for part in parts)
    site_column(chains)
    return chains


def site_column(chains: tuple[Chain, ...]) -> str | None:
    return _one_column([step.column for chain in chains for step in chain if isinstance(step, Aggregate)])


def case_step(chain: Chain) -> int:
    """Where the step is that turns the cases into one number."""
    return next(
        index for index, step in enumerate(chain) if isinstance(step, Wins | Aggregate) and CASES in step.axes
    )


def is_linear(chains: tuple[Chain, ...]) -> bool:
    """Whether the score is a weighted mean over the cases."""
    return len(chains) == 1 and all(
        isinstance(step, Aggregate) and step.how == "mean" for step in chains[0][case_step(chains[0]) :]
    )


def _one_column(named: list[str | None]) -> str | None:
    if len(columns := sorted({column for column in named if column})) > 1:
        raise InputError(
            f'A scheme can group the cases by one column, not by both "{columns[0]}" and "{columns[1]}". {_FORMS}'
        )
    return columns[0] if columns else None


def _step(text: str) -> Step:
    if found := re.fullmatch(
        r"(?:(min|average|max) )?ranks?(?: from (\d*\.?\d+) to (\d*\.?\d+))?", text.lower()
    ):
        scale = (float(found[2]), float(found[3])) if found[2] else None
        if scale and not scale[0] < scale[1] < 1e9:
            raise InputError(f'In "{text}", give the points of the last team and then more for the first.')
        return Rank(cast(Ties | None, found[1]), scale)
    if text.lower() == "rank-sum losses":
        return Wins(holm=False, unpaired=True)
    if found := re.fullmatch(r"wins(:holm)?", text.lower()):
        return Wins(bool(found[1]))
    if found := re.fullmatch(r"only (.+)", text, re.IGNORECASE):
        return Only(found[1])
    if found := re.fullmatch(r"(mean|median|geometric mean) over (.+)", text, re.IGNORECASE):
        names = found[2].split(" and ")
        column = _one_column([name for name in names if name.lower() not in _AXES])
        axes = frozenset(_AXES.get(name.lower(), SITES) for name in names)
        return Aggregate(cast(Average, found[1].lower()), axes, column)
    raise InputError(f'The scheme has the step "{text}", which is not known. {_FORMS}')


def _checked(chain: Chain, scheme: str) -> Chain:
    done: set[str] = set()
    for index, step in enumerate(chain):
        if isinstance(step, Only) and not all(isinstance(earlier, Only) for earlier in chain[:index]):
            raise InputError(f'In the scheme "{scheme}", put "only {step.names}" before the other steps.')
        if isinstance(step, Wins | Aggregate):
            if twice := done & step.axes:
                raise InputError(
                    f'The scheme "{scheme}" combines the {min(twice)} twice. Leave one step out.'
                )
            if isinstance(step, Aggregate) and step.column and CASES not in done:
                raise InputError(
                    f'The scheme "{scheme}" takes "{step.column}" for a column of the cases table, whose groups '
                    f"can be combined only in a step after the cases. {_FORMS}"
                )
            done |= step.axes
    if CASES not in done:
        raise InputError(f'The scheme "{scheme}" never combines the cases. Add "mean over cases" or "wins".')
    return chain
