"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

from evenhand.core.words import quoted


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the fix."""


def suggest(name: str, options: Iterable[str]) -> str:
    """Return a sentence that offers the closest of `options`, or else lists them."""
    by_folded = {option.casefold(): option for option in options}
    if close := get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.7):
        return f'Did you mean "{by_folded[close[0]]}"?'
    return f"Choose from {quoted(by_folded.values(), most=15, last='or')}." if by_folded else ""


def check_choice(what: str, value: str, options: Iterable[str]) -> None:
    allowed = list(options)
    if value not in allowed:
        raise InputError(f'Unknown {what} "{value}". {suggest(str(value), allowed)}')
