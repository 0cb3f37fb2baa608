"""Reads a cell of a screening sheet as the value that a card would hold in that field."""

import re
from typing import Any

from evenhand.auditing.fields import is_unreported
from evenhand.core.errors import InputError
from evenhand.files.documents import parse_yaml
from evenhand.surveying.form import FormField

_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")


def cell_value(field: FormField, text: str, place: str, *, comma_is_decimal: bool) -> Any:
    """The card's own fields read most cells; this adds what only a sheet needs."""
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError(
            f'{place}: "{text}" is a spreadsheet\'s error. Type the value, or leave the cell empty.'
        )
    mark = _THOUSANDS_OR_DECIMALS.fullmatch(text) if field.kind in ("whole", "number") else None
    if mark and (comma_is_decimal or (field.kind == "whole" and mark[1] == ".")):
        raise InputError(
            f'{place}: "{text}" may have a decimal mark or a thousands mark. Use no thousands mark.'
        )
    if field.kind in ("entries", "mapping", "list") and text[0] + text[-1] in ("[]", "{}"):
        return parse_yaml(text, place)
    if field.kind == "mapping" and is_unreported(text):
        return None
    if field.kind == "described" and text[0] + text[-1] == "{}":
        return parse_yaml(text, place)
    if field.kind in ("entries", "list") and ";" in text:
        return [item.strip() for item in text.split(";") if item.strip()]
    return text
