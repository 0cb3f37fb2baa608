"""`evenhand init`."""

import shlex
from pathlib import Path

from evenhand.study.init import verb
from evenhand.terminal.commands import Call, command
from evenhand.terminal.display import say


@command(verb.init)
def init(call: Call) -> None:
    written, given = call(), call.keywords
    card, study = (Path(given.get("out", "."), name) for name in ("card.yaml", "study.yaml"))
    for path in (card, study):
        say(f"Wrote {path}." if path in written else f"Kept {path}, which exists already.")
    say(f'Fill in {card}, starting with "access" and "licences". Then run:')
    cases = ["--cases", str(given["cases"])] if "cases" in given else []
    say("  " + shlex.join(["evenhand", "audit", str(card), *cases]), "bold")
    if given["scores"]:
        say("Or, for the ranking and subgroups too:")
        say("  " + shlex.join(["evenhand", "run", str(study)]), "bold")
