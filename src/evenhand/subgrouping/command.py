"""`evenhand subgroups`."""

from evenhand.subgrouping import verb
from evenhand.terminal.commands import DEFAULT_OUT, Call, Out, command, delivered
from evenhand.validating.facts import gate_failed


@command(verb.subgroups)
def subgroups(call: Call, *, out: Out = DEFAULT_OUT) -> int:
    return int(gate_failed(delivered(call, out)._parts))
