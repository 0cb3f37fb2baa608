"""Asks a language model about many reports, in parallel and through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.extraction import prompt
from evenhand.extraction.attributes import AttributeSpec
from evenhand.language.model_server import ModelServer, NoReplyError, TooLongError
from evenhand.runtime.cache import Cache, content_key
from evenhand.runtime.executor import as_finished, threads
from evenhand.runtime.progress import track

_TOO_LONG = "too long"  # kept in the cache, so that a rerun goes straight to the halves
_FAILURES_IN_A_ROW = 8


@dataclass
class Replies:
    """The model's answers about one report: one for each piece that it was read in."""

    answers: list[dict[str, Any]] = field(default_factory=list)
    fault: str = ""  # why a piece has none


def ask_model(
    reports: Sequence[str],
    attributes: Sequence[AttributeSpec],
    server: ModelServer,
    cache: Cache,
    *,
    workers: int,
    context: int,
) -> dict[str, Replies]:
    schema, most_tokens = prompt.reply_schema(attributes), prompt.reply_tokens(attributes)
    room = prompt.room_for_report(attributes, context)
    if room < prompt.SHORTEST_PIECE:
        raise InputError(
            f"A context of {context:,} tokens leaves no room for a report. Give the server more, and say "
            f"so with {option('context')}."
        )

    def ask(piece: str, replies: Replies) -> None:
        request = server.request(prompt.messages(attributes, piece), schema, most_tokens)
        key = content_key(request.decode())
        answer = cache.get(key)
        if answer is None:
            try:
                answer = server.answer(request, most_tokens)
            except TooLongError:
                if len(piece) < prompt.SHORTEST_PIECE:
                    raise NoReplyError(
                        "too small a context; start the server with 4,096 tokens or more"
                    ) from None
                answer = _TOO_LONG
            else:
                if not any(attribute.name in answer for attribute in attributes):
                    raise NoReplyError("a reply that ignores the schema; check that the server enforces it")
            cache.put({key: answer})
        if answer == _TOO_LONG:
            for half in prompt.halves(piece):
                ask(half, replies)
        else:
            replies.answers.append(answer)

    def read(report: str) -> Replies:
        replies = Replies()
        try:
            for piece in prompt.pieces(report, room):
                ask(piece, replies)
        except NoReplyError as error:
            return Replies(fault=str(error))
        return replies

    found: dict[str, Replies] = {}
    failures = 0
    with track("Asking the model", len(reports)) as advance, threads(workers) as submit:
        for report, future in as_finished(submit, read, reports):
            found[report] = replies = future.result()
            failures = failures + 1 if replies.fault else 0
            if failures == min(_FAILURES_IN_A_ROW, len(reports)):
                advice = "Run the command again to go on where it stopped."
                if cache.failure:
                    advice = f"The cache could not be written ({cache.failure}), so a rerun starts afresh."
                raise InputError(f"{server.address} keeps failing: {replies.fault}.\n{advice}")
            advance(1)
    return found
