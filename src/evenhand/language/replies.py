"""What a server's reply means. No message quotes a reply, since servers repeat the request in theirs."""

import json
import re
from typing import Any, NamedTuple

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.language.access import KEY_VARIABLE

# llama.cpp names an error type, with status 400 or 500; vLLM and OpenAI say it in the message.
_TOO_LONG = re.compile(
    rb"(?i)exceed_context_size|context[ _](?:size|length|window)|maximum model length|prompt is too long"
)
_QUOTA = re.compile(rb"insufficient_quota|billing_hard_limit|exceeded your current quota|budget_exceeded")
_FILTER = re.compile(rb"content_filter|content_policy_violation|ResponsibleAIPolicyViolation")
_FILTERED = "its content filter stopped the text; ask its administrator to allow medical text"
_ADVICE = {
    401: f"It wants a key. Put the key in the environment variable {KEY_VARIABLE}.",
    403: f"Check the key in the environment variable {KEY_VARIABLE}.",
    404: "Check the model's name, and that the address ends in /v1.",
}


class TooLongError(Exception):
    """The request does not fit the model's context."""


class NoReplyError(Exception):
    """This request failed, though another may not. The message says how."""


class Completion(NamedTuple):
    text: str
    finish: str
    refused: bool
    prompt_tokens: int
    written_tokens: int


def is_final(status: int, body: bytes) -> bool:
    """Whether a status that is usually worth another attempt is not, this time."""
    return status >= 400 and bool(_QUOTA.search(body) or _TOO_LONG.search(body))


def failure(address: str, status: int, body: bytes) -> Exception:
    if status == 402 or _QUOTA.search(body):
        return InputError(
            f"{address} says that the account's quota is spent. Add credit or raise the limit, and run the "
            "command again to go on where it stopped."
        )
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(body)):
        return TooLongError()
    if _FILTER.search(body):
        return NoReplyError(_FILTERED)
    if status in _ADVICE or status < 400:
        advice = _ADVICE.get(status, "Redirects are not followed. Name the server's own address.")
        return InputError(f"{address} answered with status {status}. {advice}")
    if status == 429:
        return NoReplyError(f"status 429, too many requests; lower {option('workers')}")
    if status == 408 or status >= 500:
        return NoReplyError(f"status {status}; see the server's log")
    return NoReplyError(
        f"status {status}; check that the server takes a JSON Schema in response_format and any "
        f"{option('request_fields')}, and see its log"
    )


def read_completion(body: bytes) -> Completion:
    try:
        reply = json.loads(body)
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message = choice.get("message") or {}
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        counts = (int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens"))
        return Completion(
            str(content), str(choice.get("finish_reason")), bool(message.get("refusal")), *counts
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise NoReplyError("a reply that is no chat completion; check the address") from None


def answer_in(completion: Completion, budget: int | None) -> dict[str, Any]:
    """The JSON object that follows the model's thinking. A draft inside the thinking is no answer."""
    if completion.finish == "content_filter":
        raise NoReplyError(_FILTERED)
    if completion.refused:
        raise NoReplyError("the model refused to answer; try another model")
    if completion.finish == "length" and 0 < completion.written_tokens < (budget or 0):
        raise TooLongError  # the context ran out before the budget did
    text = re.split(r"</think(?:ing)?>|\[/THINK\]", completion.text)[-1]
    if completion.finish == "length" or re.search(r"<think(?:ing)?>|\[THINK\]", text):
        raise NoReplyError(
            f"a reply that was cut off before its answer; raise {option('reply_tokens')}, or turn off the "
            "model's reasoning"
        )
    try:
        answer = json.loads(text[text.find("{") : text.rfind("}") + 1], strict=False)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise NoReplyError("a reply that is not the JSON asked for; try another model")
    return answer
