"""All that the user has said on the page, by the name of its field.

An empty field leaves the matter to the reader. A field that the page no longer shows keeps its answer.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from evenhand.core.errors import InputError
from evenhand.core.reading import Answer
from evenhand.inputs.choices import TableReading

IGNORE, NO_CLUSTER = "ignore", "(none)"
# The roles that one column at most can have, which `columns` sets, and those that `roles` sets.
SINGLE_ROLES = (
    "case",
    "team",
    "task",
    "region",
    "metric",
    "value",
    "prediction",
    "probability",
    "truth",
    "time",
    "event",
)
SHARED_ROLES = {"of-team": "team", "of-region": "region", "attribute": "attribute"}
# What a reader's question may set. Code that `metrics` names is refused.
_TYPES: dict[str, Any] = get_type_hints(TableReading) | {"positive": str, "task": str, "metrics": list[str]}


@dataclass(eq=False)
class Answers:
    fields: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def named(self, prefix: str) -> dict[str, str]:
        """The answers of fields such as "column:Site", by what follows the colon."""
        start = f"{prefix}:"
        return {
            name.removeprefix(start): text
            for name, text in self.fields.items()
            if text and name.startswith(start)
        }

    def update(self, form: Iterable[tuple[str, list[str]]]) -> None:
        """Tables with the same heading send its field twice, and so does a ticked box."""
        sent, before = dict(form), dict(self.fields)
        replies = [_answer(text) for text in sent.pop("reply", ())]
        for name, texts in sent.items():
            if name.startswith("column:"):
                for role in (text for text in texts if text != before.get(name, "")):
                    self._give_role(name.removeprefix("column:"), role)
            elif not name.startswith("reply:") or name in before:
                self.fields[name] = texts[-1] if name.startswith("reference:") else texts[-1].strip()
        for reply in replies:
            self._take(reply)

    @property
    def replies(self) -> dict[str, Answer]:
        """By field, the answers to questions that have no field of their own."""
        return {f"reply:{text}": _answer(text) for text in self.named("reply")}

    def _give_role(self, column: str, role: str) -> None:
        for other, held in self.named("column").items():
            if held == role and role in SINGLE_ROLES:
                self.fields[f"column:{other}"] = ""
        self.fields[f"column:{column}"] = role

    def _take(self, reply: Answer) -> None:
        if reply.parameter == "columns":
            for role, column in reply.value.items():
                self._give_role(column, role)
        elif reply.parameter == "roles":
            fields = {role: name for name, role in SHARED_ROLES.items()}
            for column, role in reply.value.items():
                self._give_role(column, fields.get(role, ""))
        elif reply.parameter in ("positive", "task", "predicts"):
            self.fields[reply.parameter] = reply.value
        else:
            self.fields[f"reply:{json.dumps(reply)}"] = "on"


def merged(options: Mapping[str, Any], replies: Iterable[Answer]) -> dict[str, Any]:
    options = dict(options)
    for _, parameter, value in replies:
        options[parameter] = [*options.get(parameter, ()), *value] if isinstance(value, list) else value
    return options


def _answer(text: str) -> Answer:
    try:
        answer = Answer(*json.loads(text))
        TypeAdapter(_TYPES[answer.parameter]).validate_python(answer.value, strict=True)
    except (ValueError, TypeError, KeyError, ValidationError):
        raise InputError("An answer could not be read. Choose it again.") from None
    return answer
