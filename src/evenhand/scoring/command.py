"""`evenhand score` and `evenhand metrics`."""

import re
import textwrap
from functools import partial
from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.files.folder import PRIVATE_FOLDER
from evenhand.metrics.choosing import CODE
from evenhand.metrics.lesions import OBJECTS
from evenhand.metrics.pooled import EVIDENCE
from evenhand.scoring import verb
from evenhand.terminal.commands import (
    DEFAULT_OUT,
    Call,
    Out,
    Parser,
    command,
    delivered,
    named_numbers,
    named_texts,
    number_or_named,
)

_HEADINGS = {EVIDENCE: "masks, pooled over all cases"}


def _metrics(entries: list[str]) -> list[str]:
    """Commas separate several names, unless they are in brackets or in the path of a file."""
    return [
        name
        for entry in entries
        for name in ([entry] if _names_a_file(entry) else re.split(r",(?![^(]*\))", entry))
    ]


def _names_a_file(entry: str) -> bool:
    code = CODE.fullmatch(entry)
    return code is not None and Path(code[1]).is_file()


def _by_metric(parameter: str, entries: list[str]) -> dict[str, float]:
    """A metric's own parameters hold "=" too."""
    numbers = {}
    for entry in entries:
        name, bracket, rest = entry.rpartition(")")
        ((end, number),) = named_numbers(parameter, [bracket + rest]).items()
        numbers[name + end] = number
    return numbers


def _regions(entries: list[str]) -> dict[str, list[str]]:
    regions = {name: re.split("[,+]", members) for name, members in named_texts("regions", entries).items()}
    if len(regions) < len(entries):
        raise InputError("--region gives one name twice. Join the labels instead: --region liver=1,2")
    return regions


def _spacing(entries: list[str]) -> list[float]:
    try:
        return [float(part) for entry in entries for part in entry.split(",")]
    except ValueError:
        raise InputError(
            f"--spacing {' '.join(entries)}: write it as X,Y or X,Y,Z, with decimal points."
        ) from None


def _data_range(entries: list[str]) -> list[float]:
    try:
        return [float(part) for entry in entries for part in entry.split(",")]
    except ValueError:
        raise InputError(f"--data-range {' '.join(entries)}: write it as LOW,HIGH.") from None


PARSERS: dict[str, tuple[str, Parser]] = {
    "metrics": ("Repeat for several.", _metrics),
    "tolerance": ("MM, or REGION=MM.", partial(number_or_named, "tolerance")),
    "penalties": ("METRIC=VALUE.", partial(_by_metric, "penalties")),
    "both_empty": ("METRIC=VALUE.", partial(_by_metric, "both_empty")),
    "matching": (
        "SETTING=VALUE,SETTING=VALUE.",
        lambda entries: named_texts("matching", ",".join(entries).split(",")),
    ),
    "regions": ("NAME=LABEL,LABEL.", _regions),
    "data_range": ("LOW,HIGH.", _data_range),
    "spacing": ("X,Y or X,Y,Z.", _spacing),
}


@command(verb.score, positional=False, parsers=PARSERS)
def score(call: Call, *, cache: Path | None = None, out: Out = DEFAULT_OUT) -> None:
    """The command.

    Args:
        cache: A folder that lets a rerun resume. By default, a hidden one in --out.
    """
    delivered(lambda: call(cache=cache or out / PRIVATE_FOLDER / "cache"), out)


def metrics() -> None:
    """List the metrics that can be computed, with those of installed packages."""
    from evenhand.metrics.loading import installed_metric, installed_names
    from evenhand.metrics.registry import COMPUTED
    from evenhand.terminal.display import say

    listed = [*COMPUTED, *filter(None, map(installed_metric, installed_names()))]
    for takes in dict.fromkeys(metric.takes for metric in listed):
        say(f"For {_HEADINGS.get(takes, takes)}" if takes else "From installed packages", "bold")
        for metric in (metric for metric in listed if metric.takes == takes):
            span = f"{metric.low:g} to {metric.high:g}".replace("inf", "infinity")
            say(f"  {metric.name:<27} {metric.direction} is better; {span} {metric.unit}".rstrip())
            if defaults := ", ".join(f"{name}={value:g}" for name, value, *_ in metric.parameters):
                say(f"      By default {metric.name}({defaults}).", "dim")
            if others := [kind for kind in metric.also_takes if kind in OBJECTS]:
                say(f"      Also for {' and '.join(others)}.", "dim")
            say(textwrap.fill(metric.meaning, 79, initial_indent=" " * 6, subsequent_indent=" " * 6), "dim")
    say("Your own: put @evenhand.metric above a function in my.py, and give --metric my.py:NAME.", "dim")
