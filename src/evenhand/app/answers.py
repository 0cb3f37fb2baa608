"""The answers that the user gave to a reader's questions, as form fields and as a study's options."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evenhand.core.errors import InputError
from evenhand.core.reading import Answer

_FIELD = "answer:"
# What a question may set. None of them names a file or code.
_TYPES: dict[str, Any] = {
    "columns": dict[str, str], "roles": dict[str, str], "sheets": list[str], "ignore": list[str],
    "ignore_labels": list[str], "positive": str, "predicts": str, "task": str,
}  # fmt: skip


def field_value(answer: Answer) -> str:
    return json.dumps(answer)


def given_answers(form: Mapping[str, str]) -> list[Answer]:
    try:
        answers = [Answer(*json.loads(text)) for name, text in form.items() if name.startswith(_FIELD)]
        for answer in answers:
            TypeAdapter(_TYPES[answer.parameter]).validate_python(answer.value)
    except (ValueError, TypeError, KeyError, ValidationError):
        raise InputError("An answer could not be read. Choose it again.") from None
    return answers


def answered_options(answers: list[Answer]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for _, parameter, value in answers:
        if isinstance(value, dict):
            options[parameter] = options.get(parameter, {}) | value
        else:
            options[parameter] = options.get(parameter, []) + value if isinstance(value, list) else value
    return options
