"""`evenhand subgroups`."""

from evenhand.subgrouping import verb
from evenhand.terminal.commands import command, deliver, named_numbers


def _margins(entries: list[str]) -> dict[str, float]:
    """A bare number is for all metrics, under the name ""."""
    named = named_numbers("margin", [entry if "=" in entry else f"all={entry}" for entry in entries])
    return {"" if name == "all" else name: value for name, value in named.items()}


subgroups = command(verb.subgroups, parsers={"margin": ("NUMBER, or METRIC=NUMBER.", _margins)})(deliver)
