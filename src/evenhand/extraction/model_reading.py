"""Has a language model read many reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evenhand.core.errors import InputError
from evenhand.extraction import prompt
from evenhand.extraction.attributes import Attribute
from evenhand.language.model_server import ModelServer, NoReplyError, TooLongError
from evenhand.language.reply_cache import ReplyCache
from evenhand.runtime.executor import as_finished, threads
from evenhand.runtime.progress import track

_TOO_LONG = "too long"  # kept in the cache, so that a rerun goes straight to the halves
_FAILURES_IN_A_ROW = 8


@dataclass
class Replies:
    """The model's answers about one report: one for each piece that it was read in."""

    report: str
    answers: list[dict[str, Any]] = field(default_factory=list)
    fault: str = ""  # why a piece has none


def ask_model(
    reports: Sequence[str],
    attributes: Sequence[Attribute],
    server: ModelServer,
    cache: ReplyCache,
    *,
    workers: int,
    context: int,
) -> dict[str, Replies]:
    schema, most_tokens = prompt.reply_schema(attributes), prompt.reply_tokens(attributes)
    room = prompt.room_for_report(attributes, context)
    if room < prompt.SHORTEST_PIECE:
        raise InputError(
            f"A context of {context:,} tokens leaves no room for a report. Give the server more, and say "
            f"so with --context."
        )

    def ask(piece: str, replies: Replies) -> None:
        request = server.request(prompt.messages(attributes, piece), schema, most_tokens)
        answer = cache.get(request)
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
            cache.put(request, answer)
        if answer == _TOO_LONG:
            for half in prompt.halves(piece):
                ask(half, replies)
        else:
            replies.answers.append(answer)

    def read(report: str) -> Replies:
        replies = Replies(report)
        try:
            for piece in prompt.pieces(report, room):
                ask(piece, replies)
        except NoReplyError as error:
            return Replies(report, fault=str(error))
        return replies

    found: dict[str, Replies] = {}
    failures = 0
    with track("Asking the model", len(reports)) as advance, threads(workers) as submit:
        for _, future in as_finished(submit, read, reports):
            replies = future.result()
            found[replies.report] = replies
            failures = failures + 1 if replies.fault else 0
            if failures == min(_FAILURES_IN_A_ROW, len(reports)):
                raise InputError(
                    f"{server.address} keeps failing: {replies.fault}.\nRun the command again to go on "
                    f"where it stopped."
                )
            advance(1)
    return found
