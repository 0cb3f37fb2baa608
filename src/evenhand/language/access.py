"""Which model may be asked, where and how: the user's options, checked before anything is read."""

import ipaddress
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

from evenhand.core.errors import InputError
from evenhand.core.options import option

KEY_VARIABLE = "EVENHAND_API_KEY"
_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn")
_LIMITS = {"workers": 256, "timeout": 86_400, "context": 10**7, "reply_tokens": 10**6}
_OUR_FIELDS = ("model", "messages", "stream")


@dataclass(frozen=True)
class ModelAccess:
    address: str  # of the chat interface
    model: str
    workers: int = 4
    timeout: float = 300
    context: int = 4096
    reply_tokens: int | None = None
    request_fields: Mapping[str, Any] = field(default_factory=dict)  # None takes a field out
    cache: Path | None = None

    @property
    def is_azure(self) -> bool:
        url = urlsplit(self.address)
        return _is_azure(url) or url.path.startswith("/openai/")


def model_access(
    endpoint: str | None,
    model: str | None,
    *,
    allow_remote: bool,
    workers: int = 4,
    timeout: float = 300,
    context: int = 4096,
    reply_tokens: int | None = None,
    request_fields: Mapping[str, Any] | None = None,
    cache: Path | None = None,
) -> ModelAccess | None:
    """Check a verb's options of the same names. None if they name no model."""
    if bool(endpoint) != bool(model):
        both = f"{option('endpoint', 'URL')} and {option('model', 'NAME')}"
        raise InputError(f"To use a language model, give both {both}.")
    for (name, most), value in zip(_LIMITS.items(), (workers, timeout, context, reply_tokens), strict=True):
        if value is not None and not 0 < value <= most:
            raise InputError(f"{option(name)} is {value}. Give a number above 0 and up to {most:,}.")
    fields = {name: _field_value(value) for name, value in (request_fields or {}).items()}
    if ours := next((name for name in _OUR_FIELDS if name in fields), None):
        raise InputError(f'{option("request_fields")} cannot set "{ours}". Leave it out.')
    if not endpoint or not model:
        return None
    address = chat_address(endpoint, model, allow_remote=allow_remote)
    return ModelAccess(address, model, workers, timeout, context, reply_tokens, fields, cache)


def chat_address(endpoint: str, model: str, *, allow_remote: bool) -> str:
    try:
        url = urlsplit(endpoint.strip())
        is_address = url.scheme in ("http", "https") and url.port != 0 and endpoint.strip().isprintable()
    except ValueError:
        is_address = False
    if not is_address or not url.hostname:
        raise InputError("The endpoint is not a web address. Write it like http://127.0.0.1:8080/v1.")
    query = [name for name, _ in parse_qsl(url.query, keep_blank_values=True)]
    if "@" in url.netloc or url.fragment or query not in ([], ["api-version"]):
        raise InputError(
            "The endpoint is stored with the result, so it may hold no password, and no query but Azure's "
            f"api-version. Put a key in the environment variable {KEY_VARIABLE}."
        )
    if not allow_remote and not _is_this_machine(url.hostname):
        raise InputError(
            f"{url.hostname} is not this machine, so the text would leave it.\n"
            f"If it may, add {option('allow_remote', True)}. For a local server, use 127.0.0.1 or localhost."
        )
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    if _is_azure(url) and path in ("", "/openai"):
        path = f"/openai/deployments/{quote(model, safe='')}" if url.query else "/openai/v1"
    return url._replace(path=f"{path or '/v1'}/chat/completions").geturl()


def _field_value(value: Any) -> Any:
    """A flag's value is text, so text that is JSON is read as JSON."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _is_azure(url: SplitResult) -> bool:
    return bool(url.query) or (url.hostname or "").endswith(_AZURE_HOSTS)


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
