"""The connection to one OpenAI-compatible server. It takes a second to import, so import it on first use."""

import os
import re
import ssl
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import httpx2
import openai

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.language import replies
from evenhand.language.access import KEY_VARIABLE, ModelAccess
from evenhand.language.replies import Completion, NoReplyError, TooLongError

RETRIES = 5
_MAX_REPLY_BYTES = 4 * 2**20
_REPEATABLE = {"temperature": 0, "seed": 0}
_UNSUPPORTED = re.compile(rb"(?i)unsupported|not support|deprecated|extra_forbidden|only the default")
_PADDING = "\nThis line only makes the request longer, so that its tokens can be counted again."


class ModelServer:
    def __init__(self, access: ModelAccess) -> None:
        self._access = access
        self.refused_fields: set[str] = set()  # of those that we add unasked
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
        try:
            self._url = httpx2.URL(access.address)
        except httpx2.InvalidURL:
            raise InputError(f"{access.address} is not a web address. Check the endpoint.") from None
        self._headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if key:
            self._headers |= {"Authorization": f"Bearer {key}"} | (
                {"api-key": key} if access.is_azure else {}
            )
        self._reached, self._closed = threading.Event(), threading.Event()
        # Without trust_env, no proxy variable can divert the text.
        connection = httpx2.Client(
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            verify=ssl.create_default_context(),
            trust_env=False,
            follow_redirects=False,
            event_hooks={"request": [self._before_sending], "response": [self._on_response]},
        )
        self._client = openai.OpenAI(
            base_url=self._url.copy_with(path="/", query=None),
            api_key="set before sending",
            timeout=httpx2.Timeout(access.timeout, connect=min(access.timeout, 10)),
            http_client=connection,
        )

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def answer(
        self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any], usual_tokens: int
    ) -> dict[str, Any]:
        """The model's JSON object. `usual_tokens` is the reply's budget unless the user has set one."""
        completion, budget = self._complete(messages, schema, usual_tokens)
        if self._may_be_cut(completion.prompt_tokens):
            # A prompt that was cut counts the same when it is made longer.
            longer = [{**messages[0], "content": messages[0]["content"] + _PADDING}, *messages[1:]]
            if self._complete(longer, schema, 1)[0].prompt_tokens == completion.prompt_tokens:
                raise TooLongError
        return replies.answer_in(completion, budget)

    def _may_be_cut(self, prompt_tokens: int) -> bool:
        """Ollama silently cuts a prompt to its context, or to a few tokens over half, which is a round size."""
        steps = (500, 512, max(self._access.context // 2, 500))
        return prompt_tokens > 500 and any((prompt_tokens + 1) % step <= 5 for step in steps)

    def _complete(
        self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any], usual_tokens: int
    ) -> tuple[Completion, int | None]:
        access, refused = self._access, set(self.refused_fields)
        ours: dict[str, Any] = _REPEATABLE | {"max_tokens": access.reply_tokens or usual_tokens}
        if "max_tokens" in refused or "max_completion_tokens" in access.request_fields:
            # This budget also pays for the model's reasoning, whose length only the user can know.
            ours |= {"max_tokens": None, "max_completion_tokens": access.reply_tokens}
        reply_format = {"name": "attributes", "strict": True, "schema": schema}
        fields = {
            "model": access.model,
            "messages": messages,
            "response_format": {"type": "json_schema", "json_schema": reply_format},
            **{name: value for name, value in ours.items() if name not in refused},
            **access.request_fields,
        }
        body = {name: value for name, value in fields.items() if value is not None}
        status, content = self._post(body)
        if status == 200:
            budget = body.get("max_tokens") or body.get("max_completion_tokens")
            return replies.read_completion(content), budget if isinstance(budget, int) else None
        error = replies.failure(access.address, status, content)
        if isinstance(error, NoReplyError) and status in (400, 422) and _UNSUPPORTED.search(content):
            unasked = {*_REPEATABLE, "max_tokens"} & body.keys() - access.request_fields.keys()
            if named := {name for name in unasked if name.encode() in content}:
                self.refused_fields |= named
                return self._complete(messages, schema, usual_tokens)
        raise error

    def _post(self, body: Mapping[str, Any]) -> tuple[int, bytes]:
        # An address that has never answered is more likely wrong than busy, so that is told at once.
        is_first = not self._reached.is_set()
        try:
            response = self._client.post(
                str(self._url),
                cast_to=httpx2.Response,
                body=body,
                options={"max_retries": 1 if is_first else RETRIES},
            )
        except openai.APIStatusError as error:
            status, content = error.status_code, error.response.content
            is_passing = (status in (408, 429) or status >= 500) and not replies.is_final(status, content)
            return self._post(body) if is_first and is_passing else (status, content)
        except openai.APITimeoutError:
            fault = f"no reply in time; raise {option('timeout')}, or lower {option('workers')}"
        except openai.APIConnectionError as error:
            fault = "the connection broke"
            if isinstance(error.__cause__, httpx2.ConnectError):
                fault = "no connection; start the server, or check the address"
                if "CERTIFICATE" in str(error.__cause__):
                    fault = "its certificate is not trusted; name its authority in SSL_CERT_FILE"
                if is_first:
                    raise InputError(f"{self._access.address}: {fault}.") from None
        else:
            return response.status_code, response.content
        if is_first:
            self._reached.set()
            return self._post(body)
        raise NoReplyError(fault)

    def _before_sending(self, request: httpx2.Request) -> None:
        """The library takes keys and headers from OPENAI_ variables, which are meant for another server."""
        if self._closed.is_set():
            raise NoReplyError("the run was stopped")
        sizes = {"Host": self._url.netloc.decode(), "Content-Length": request.headers["Content-Length"]}
        request.url = self._url
        request.headers = httpx2.Headers(sizes | {"User-Agent": "evenhand"} | self._headers)

    def _on_response(self, response: httpx2.Response) -> None:
        self._reached.set()
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _LimitedStream(response.stream)
        if replies.is_final(response.status_code, response.read()):
            response.headers["x-should-retry"] = "false"


class _LimitedStream(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            if size > _MAX_REPLY_BYTES:
                raise NoReplyError("a reply far too long")
            yield chunk

    def close(self) -> None:
        self._stream.close()
