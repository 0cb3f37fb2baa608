"""Small pieces of English shared by messages and reports, and the comparison of names."""

import math
import re
import unicodedata
from collections.abc import Iterable


def name_key(name: str) -> str:
    """Reduce a name to its letters and digits, so that `Case ID` and `case_id` compare equal."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def valid_text(text: str) -> str:
    """A file's name or a JSON string can hold half a surrogate pair, which no output can."""
    return text.encode(errors="replace").decode()


def listed(items: Iterable[str], *, most: int = 6, last: str = "and") -> str:
    """Join as "a, b and c", counting what lies beyond the first `most`."""
    names = list(items)
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def quoted(items: Iterable[str], *, most: int = 6, last: str = "and") -> str:
    return listed((f'"{shortened(item)}"' for item in items), most=most, last=last)


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number_text(value: float) -> str:
    """Three decimals for scores near 1, fewer for large numbers, and never a false zero."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    size = abs(value)
    if 0 < size < 0.001:
        return f"{value:.2g}"
    return f"{value + 0.0:,.{3 if size < 10 else 2 if size < 100 else 1 if size < 10_000 else 0}f}"


def percent_text(share: float, decimals: int = 0) -> str:
    """A share within a point of none or all gets the decimals it takes not to read as 0% or 100%."""
    distance = min(abs(share), abs(1 - share))
    if 1e-9 < distance < 0.01:
        decimals = max(decimals, 1, math.ceil(-math.log10(distance * 200 * (1 - 1e-6))))
    return f"{share:.{decimals}%}"


def p_number(p: float) -> str:
    if p < 0.0001:
        return "< 0.0001"
    # A third digit near 0.05, so that rounding does not hide which side of it the value is on.
    return f"{p:.3g}" if 0.045 <= p < 0.055 else f"{p:.2g}"


def p_text(p: float) -> str:
    """Return "p = 0.41" or "p < 0.0001"."""
    number = p_number(p)
    return f"p {number}" if number.startswith("<") else f"p = {number}"
