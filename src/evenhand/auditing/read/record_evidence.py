"""What an archive's record says, with the place where it says it."""

import re
from collections.abc import Iterator
from typing import Any

from evenhand.auditing.drafts import DRAFTED_FIELDS, QuotedValue
from evenhand.auditing.records import ArchiveRecord

# Where a value is not written out in the record, the keys from which it follows.
_KEYS = {
    "access": r"ControlledAccess|AccountRequired|RequesterPays|Deprecated|Resources:|gated|access_right|\"access\"|"
    r"usageInfo|[ /]\w+ ?access\b|doi",
    "licences": r"licen[cs]e|rights|usageInfo|conditions|gated",
    "task": r"Tags:|task_categories",
}
_LONGEST_QUOTE = 300


def record_evidence(record: ArchiveRecord, text: str, file: str) -> Iterator[QuotedValue]:
    document = record.card.model_dump(mode="json", exclude_defaults=True)
    for field in ("name", *DRAFTED_FIELDS):
        section, _, key = field.partition(".")
        value = document.get(section, {}).get(key) if key else document.get(section)
        for one in (value or ()) if field == "licences" else [] if value is None else [value]:
            yield QuotedValue(field, one, *_located(one, section, text, file), "record")


def _located(value: Any, section: str, text: str, file: str) -> tuple[str, str, str]:
    while isinstance(value, list | dict) and value:
        value = value[0] if isinstance(value, list) else value.get("name") or value.get("terms")
    written = [] if value is None or isinstance(value, bool) else [re.escape(str(value)[:30])]
    patterns = [*(rf"(?<!\w){words}" for words in written), *_KEYS.get(section, section).split("|"), r"\S"]
    if section == "task":
        patterns.insert(0, _KEYS[section])
    if section == "licences":  # its name or its address may also stand in the description
        patterns[:0] = [rf"""(?m)^["' ]*licen[cs]e["' ]*:.*{words}""" for words in written]
    start = next(found.start() for pattern in patterns if (found := re.search(pattern, text, re.IGNORECASE)))
    first = max(text.rfind("\n", 0, start) + 1, start - 30)
    block = re.match(r"([ \t]*).*(?:\n\1[ \t-].*)*", text[first : first + _LONGEST_QUOTE])
    return " ".join(block[0].split() if block else ()), file, f"line {text.count(chr(10), 0, start) + 1}"
