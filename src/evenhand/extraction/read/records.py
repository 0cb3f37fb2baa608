"""What every source of reports and headers is reduced to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from evenhand.core.errors import InputError

MAX_REPORT_CHARACTERS = 1_000_000


class CaseRecord(NamedTuple):
    case: str
    text: str = ""  # a report
    fields: Mapping[str, str] = {}  # named values beside it, or a header's
    method: str = "column"  # where the fields come from
    aliases: tuple[str, ...] = ()  # other ids that a header's case may have among the reports


@dataclass
class Corpus:
    records: list[CaseRecord] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)  # the keys of the columns that the user left out

    def add(self, record: CaseRecord, place: str) -> None:
        if len(record.text) > MAX_REPORT_CHARACTERS:
            raise InputError(
                f"{place}: the report is longer than the limit of {MAX_REPORT_CHARACTERS:,} characters. "
                "Give each report a row or a file of its own."
            )
        self.records.append(record)
