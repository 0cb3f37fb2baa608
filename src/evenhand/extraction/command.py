"""`evenhand extract`."""

from evenhand.extraction import verb
from evenhand.files.folder import PRIVATE_FOLDER
from evenhand.terminal.commands import DEFAULT_OUT, Call, Out, command, delivered


@command(verb.extract, without=["cache"])
def extract(call: Call, *, out: Out = DEFAULT_OUT) -> None:
    cache = out / PRIVATE_FOLDER / "cache" if call.keywords.get("endpoint") else None
    delivered(lambda: call(cache=cache), out)
