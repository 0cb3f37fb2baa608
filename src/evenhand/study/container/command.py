"""`evenhand container`."""

from contextlib import nullcontext
from pathlib import Path

from evenhand.protocols.protocol import find_protocol
from evenhand.results.parameters import parameters
from evenhand.scoring import verb
from evenhand.scoring.command import PARSERS
from evenhand.study.container.folder import write_container
from evenhand.study.container.settings import Platform
from evenhand.terminal.commands import Call, command, named_numbers
from evenhand.terminal.display import say

_FLAGS = ("task", "metrics", "convention", "tolerance", "regions")  # evaluation.yaml takes the others


@command(
    verb.score,
    positional=False,
    without={each.name for each in parameters(verb.score)} - {*_FLAGS},
    parsers=PARSERS,
)
def container(
    call: Call,
    platform: Platform,
    *,
    protocol: str | None = None,
    penalty: list[str] | None = None,
    input_socket: str | None = None,
    output_socket: str | None = None,
    out: Path = Path("evenhand-evaluation"),
) -> None:
    """
    Args:
        platform: Where it will run.
        protocol: Score as a challenge does: a name that `evenhand protocols` lists, or a protocol file.
        penalty: METRIC=VALUE: what a missing score counts as on the leaderboard. 373 mm for distances by default.
        input_socket: grand-challenge: the slug of the input that is named after the case.
        output_socket: grand-challenge: the slug of the output to score, where there are several.
        out: The folder to write.
    """
    settings, penalties = call.keywords, named_numbers("penalty", penalty or [])
    given = settings | ({"penalties": penalties} if penalties else {})
    following = find_protocol(protocol).following(verb.score, given, allow_code=False) if protocol else None
    with following or nullcontext(settings) as settings:
        settings = {"convention": "surface-distance", **settings}
        write_container(
            platform, out, settings, settings.get("penalties", penalties), input_socket, output_socket
        )
    say(f"Wrote the evaluation program. {out / 'README.md'} says how to try it and upload it.")


container.__doc__ = "Write an evaluation program for grand-challenge or Codabench."
