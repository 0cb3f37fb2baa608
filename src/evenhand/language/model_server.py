"""A client for one OpenAI-compatible server. It contacts no other address, and no error quotes a reply."""

import ipaddress
import json
import os
import random
import re
import ssl
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import httpx

from evenhand.core.errors import InputError
from evenhand.core.options import option

KEY_VARIABLE = "EVENHAND_API_KEY"
ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60
_MAX_REPLY_BYTES = 4 * 2**20
# llama.cpp names an error type, with status 400 or 500; vLLM and OpenAI say it in the message.
_TOO_LONG = re.compile(
    rb"(?i)exceed_context_size|context[ _](?:size|length|window)|maximum model length|prompt is too long"
)
_REFUSALS = {
    401: f"It wants a key. Put the key in the environment variable {KEY_VARIABLE}.",
    403: f"Check the key in the environment variable {KEY_VARIABLE}.",
    404: "Check the model's name, and that the address ends in /v1.",
}


class TooLongError(Exception):
    """The request does not fit the model's context."""


class NoReplyError(Exception):
    """This request failed, though another may not. The message says how."""


def chat_address(endpoint: str, *, allow_remote: bool) -> httpx.URL:
    try:
        url = httpx.URL(endpoint.strip())
    except (httpx.InvalidURL, ValueError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise InputError("The endpoint is not a web address. Write it like http://127.0.0.1:8080/v1.")
    if url.userinfo or url.query or url.fragment:
        raise InputError(
            "The endpoint is stored with the result, so it may hold no password and no query. "
            f"Put a key in the environment variable {KEY_VARIABLE}."
        )
    if not allow_remote and not _is_this_machine(url.host):
        raise InputError(
            f"{url.host} is not this machine, so the reports would leave it.\n"
            f"If they may, add {option('allow_remote', True)}. For a local server, use 127.0.0.1 or localhost."
        )
    path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return url.copy_with(path=f"{path}/chat/completions")


class ModelServer:
    def __init__(self, address: httpx.URL, model: str, *, timeout: float) -> None:
        self.address, self.model = address, model
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
        # Without trust_env, no proxy variable can divert the text.
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            verify=ssl.create_default_context(),
            trust_env=False,
            follow_redirects=False,
        )
        self._closed = threading.Event()
        self._reached = False

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def request(
        self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any], most_tokens: int
    ) -> bytes:
        return json.dumps(
            {
                "model": self.model,
                "messages": messages,
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"name": "attributes", "strict": True, "schema": schema},
                },
                "temperature": 0,
                "seed": 0,
                "max_tokens": most_tokens,
            }
        ).encode()

    def answer(self, request: bytes, most_tokens: int) -> dict[str, Any]:
        """Send a request, retrying faults that may be temporary, and return the model's JSON object."""
        fault, pause = "the run was stopped", 0.0
        for attempt in range(ATTEMPTS):
            if self._closed.wait(pause):
                break
            pause = FIRST_PAUSE_SECONDS * 2**attempt * random.uniform(1, 1.25)
            try:
                response, body = self._post(request)
            except httpx.TimeoutException:
                fault = f"no reply in time; raise {option('timeout')}, or lower {option('workers')}"
                continue
            except httpx.ConnectError as error:
                fault = (
                    "its certificate is not trusted; name its authority in SSL_CERT_FILE"
                    if "CERTIFICATE" in str(error)
                    else "no connection; start the server, or check the address"
                )
                if not self._reached and attempt:
                    raise InputError(f"{self.address}: {fault}.") from None
                continue
            except httpx.HTTPError:
                fault = "the connection broke"
                continue
            self._reached = True
            status = response.status_code
            if status == 200:
                return _content(body, most_tokens)
            if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(body)):
                raise TooLongError
            if status not in (408, 429) and status < 500:
                raise self._refusal(status)
            fault = f"status {status}; see the server's log"
            if re.fullmatch(r"\d{1,9}", asked := response.headers.get("Retry-After", "")):
                pause = max(pause, min(int(asked), _LONGEST_PAUSE_SECONDS))
        raise NoReplyError(fault)

    def _post(self, request: bytes) -> tuple[httpx.Response, bytes]:
        with self._client.stream(
            "POST", self.address, content=request, headers={"Content-Type": "application/json"}
        ) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise NoReplyError("a reply far too long")
        return response, bytes(body)

    def _refusal(self, status: int) -> Exception:
        # The body is not shown: servers quote the request in it.
        if status in _REFUSALS or status < 400:
            advice = _REFUSALS.get(status, "Redirects are not followed. Name the server's own address.")
            return InputError(f"{self.address} answered with status {status}. {advice}")
        return NoReplyError(
            f"status {status}; check that the server takes a JSON Schema in response_format, and see its log"
        )


def _content(body: bytes, most_tokens: int) -> dict[str, Any]:
    try:
        reply = json.loads(body)
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        prompt, written = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
        cut_short = choice.get("finish_reason") == "length"
        # Ollama cuts a long prompt down to its context, a power of two, and says nothing.
        filled = any(size >= 2048 and size.bit_count() == 1 for size in (prompt, prompt + 1))
        if filled or (cut_short and 0 < written < most_tokens):
            raise TooLongError
        text = choice["message"]["content"].rpartition("</think>")[2]
        answer = json.loads(text[text.find("{") : text.rfind("}") + 1], strict=False)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        answer = None
    if not isinstance(answer, dict):
        raise NoReplyError(
            "a reply that is not the JSON asked for; turn off the model's reasoning, or try another model"
        )
    return answer


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
