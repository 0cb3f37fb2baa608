"""What one source says about one attribute of a case."""

from typing import NamedTuple, TypeAlias

Value: TypeAlias = str | float | int | bool
# Why the rules leave a tumour empty, where the model's answer is weighed against that.
FOREIGN = "the rules read only English"
TABULAR = "the rules do not read tables or tick boxes"
LEFT_OPEN = "the report leaves a tumour open"
UNCHARACTERISED = "a finding is not characterised"


class Claim(NamedTuple):
    attribute: str
    value: Value | None  # None where the source raises the matter and leaves it open
    quote: str
    method: str = "rules"
    doubt: str = ""  # why a person should look; never text from the report
    organ: str = ""  # the one organ that it speaks of; empty if it is about the whole case


def value_text(value: Value | None) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.10g}"
    return None if value is None else str(value)
