"""How each input was read. A reader records what it inferred or left unused, and asks what it cannot settle."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePath
from typing import Any, NamedTuple

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.words import counted

NOT_USED = "not used"
_SHEET = ', sheet "'


@dataclass(frozen=True, order=True)
class ReadingLine:
    """A row of `reading.csv`. It may name columns, classes and files, but never a case or what is known of one."""

    file: str
    item: str  # such as 'column "Site"', "task" or "spacing"
    read_as: str
    why: str
    override: str = (
        ""  # the flag that changes it; a flag for every caller, so that the file's bytes are alike
    )
    decisive: bool = False  # the answer hangs on it, so the terminal shows it


class Answer(NamedTuple):
    """One way to read an input, and the parameter and value that choose it."""

    reading: str
    parameter: str
    value: Any


class Ambiguous(InputError):
    """Several readings fit, and the result depends on which is meant."""

    answers: Sequence[Answer] = ()


_lines: ContextVar[list[ReadingLine] | None] = ContextVar("reading", default=None)


def record_reading(
    file: object, item: str, read_as: str, why: str, override: str = "", *, decisive: bool = False
) -> None:
    record_lines([ReadingLine(str(file), item, read_as, why, override, decisive)])


def record_lines(lines: Iterable[ReadingLine]) -> None:
    if (recorded := _lines.get()) is not None:
        recorded.extend(lines)


@contextmanager
def collecting_reading() -> Iterator[list[ReadingLine]]:
    """The lines recorded inside the block go no further, so it also serves to try a reading out."""
    lines: list[ReadingLine] = []
    token = _lines.set(lines)
    try:
        yield lines
    finally:
        _lines.reset(token)


def ambiguous(place: str, question: str, *answers: Answer) -> Ambiguous:
    ways = [f"  {answer.reading}: {option(answer.parameter, answer.value)}" for answer in answers]
    error = Ambiguous("\n".join([f"{place}: {question}", *ways]))
    error.answers = answers
    return error


def with_short_names(lines: Iterable[ReadingLine]) -> tuple[ReadingLine, ...]:
    """Each line once, in order. A file keeps only as much of its path as sets it apart, so that it can move."""
    distinct = list(dict.fromkeys(lines))
    paths = {line.file.partition(_SHEET)[0] for line in distinct}
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(PurePath(path).name, []).append(path)
    short: dict[str, str] = {}
    for namesakes in by_name.values():
        folders = zip(*(PurePath(path).parent.parts for path in namesakes), strict=False)
        root = list(takewhile(lambda names: len(set(names)) == 1, folders))
        short |= {path: "/".join(PurePath(path).parts[len(root) :]) or path for path in namesakes}
    places = (line.file.partition(_SHEET) for line in distinct)
    names = (short[path] + mark + sheet for path, mark, sheet in places)
    return tuple(sorted({replace(line, file=name) for line, name in zip(distinct, names, strict=True)}))


def condensed_lines(lines: Sequence[ReadingLine]) -> list[ReadingLine]:
    """Say once what was read alike in many files."""
    files = Counter(replace(line, file="") for line in lines)
    first = {replace(line, file=""): line.file for line in reversed(lines)}
    return [
        replace(line, file=first[line] + (f" and {counted(count - 1, 'other')}" if count > 1 else ""))
        for line, count in files.items()
    ]
