"""`evenhand evaluate` and `evenhand protocols`."""

import json

import evenhand
from evenhand.auditing.protocol_review import protocol_schema, review
from evenhand.core.words import counted
from evenhand.files.folder import PRIVATE_FOLDER
from evenhand.protocols.protocol import find_protocol, is_file, shipped_names
from evenhand.terminal.commands import DEFAULT_OUT, Call, Out, command, delivered
from evenhand.terminal.display import say


@command(evenhand.evaluate, positional=False, without=["cache"])
def evaluate(call: Call, *, out: Out = DEFAULT_OUT) -> int:
    result = delivered(lambda: call(cache=out / PRIVATE_FOLDER / "cache"), out)
    return int(call.keywords.get("references") is None and not result.tables["problems"].is_empty())


def protocols(protocol: str | None = None, /, *, schema: bool = False) -> None:
    """List the protocols, print one to start from, or review your own.

    Args:
        protocol: A name prints that protocol. A YAML file is checked, and reviewed for known pitfalls.
        schema: Print the JSON Schema of a protocol file.
    """
    if schema:
        print(json.dumps(protocol_schema(), indent=1))
    elif protocol is None:
        for found in map(find_protocol, shipped_names()):
            say(
                f"{found.name:<22} {found.rules.title}{' (partly unverified)' * bool(found.rules.unverified)}"
            )
        say(
            "`evenhand protocols NAME > my.yaml` gives a copy to edit; `evenhand protocols my.yaml` reviews it.",
            "dim",
        )
    elif not is_file(protocol):
        print(find_protocol(protocol).path.read_text("utf-8"), end="")
    else:
        warnings = review(find_protocol(protocol)).pitfalls
        say(
            f"{protocol} has {counted(len(warnings), 'known pitfall') if warnings else 'no known pitfall'}.",
            "bold",
        )
        for warning in warnings:
            say(f"Warning: {warning}", "yellow")
