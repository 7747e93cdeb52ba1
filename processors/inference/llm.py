"""Send a request to an OpenAI-compatible server, and say what kind of failure came back."""

import asyncio
import json
import re
import ssl
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from time import time
from typing import Any

import httpx

from ...schemas.config import Endpoint
from ...schemas.errors import CitestreamError, Outage, RetryableError

Json = dict[str, Any]

#: Without these, OpenRouter's providers may keep the data, ignore the schema and cut the prompt.
OPENROUTER = {
    "provider": {"zdr": True, "data_collection": "deny", "require_parameters": True},
    "transforms": [],
}
CONNECT_SECONDS = 10
#: Many times the longest answer that is ever asked for.
MAX_REPLY_BYTES = 16 * 2**20


class TooLong(CitestreamError):
    """The server refused a prompt for its size. `limit` is its context size, if it said."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__("context_too_small", message)
        self.limit = limit


def answer_room(context: int) -> int:
    """The tokens kept for the answer, a reasoning model's thoughts included."""
    return min(context // 4, 16_000)


async def chat(endpoint: Endpoint, body: Json, max_tokens: int | None = None) -> Json:
    """Ask for a chat completion. `body` holds the messages, and any tools or response format."""
    body = {"model": endpoint.model, **body}
    if max_tokens:
        openai = is_at(endpoint, "openai.com", "azure.com")
        field = endpoint.token_field or ("max_completion_tokens" if openai else "max_tokens")
        body[field] = max_tokens
    if endpoint.temperature is not None:
        body["temperature"] = endpoint.temperature
    return await post(endpoint, "chat/completions", json=body)


async def complete(endpoint: Endpoint, body: Json, prompt_tokens: int) -> Json:
    """A chat completion, with the room for its answer that the server turns out to have."""
    try:
        return await chat(endpoint, body, answer_room(endpoint.context))
    except TooLong as refusal:
        # vLLM counts the room kept for the answer too, so a prompt that fits may be refused for it.
        limit = refusal.limit or 0
        room = answer_room(limit)
        if not 0 < room < answer_room(endpoint.context) or prompt_tokens + room > limit:
            raise
        return await chat(endpoint, body, room)


async def post(endpoint: Endpoint, path: str, **content: Any) -> Json:
    """Post httpx's `json`, or its `data` and `files`, and return the JSON object that answers."""
    if "json" in content and is_at(endpoint, "openrouter.ai"):
        content["json"] = content["json"] | OPENROUTER
    try:
        response = await _send(endpoint, "POST", path, endpoint.timeout, **content)
        body = _body(response)
        if response.is_success and body and not body.get("error"):
            return body
        raise classify(endpoint, response.status_code, body, response.headers)
    except RetryableError as failure:
        if await _is_down(endpoint):
            raise Outage("model_unavailable", failure.message) from None
        raise


async def check_endpoint(endpoint: Endpoint) -> None:
    """Raise unless the URL, the key and the model's name are right."""
    response = await _send(endpoint, "GET", "models", CONNECT_SECONDS)
    listed = _body(response).get("data") if response.is_success else None
    models: list[Any] = listed if isinstance(listed, list) else []
    names = [str(model.get("id")) for model in models if isinstance(model, dict)]
    spellings = {endpoint.model, f"{endpoint.model}:latest", f"models/{endpoint.model}"}
    # OpenRouter lists its models to anyone, so its list says nothing of the key.
    if not spellings.isdisjoint(names) and not is_at(endpoint, "openrouter.ai"):
        return
    # An unlisted name may be an alias, and llama.cpp answers to any: only a completion tells.
    try:
        await chat(endpoint, {"messages": [{"role": "user", "content": "Say OK."}]}, 16)
    except CitestreamError as error:
        if error.code == "model_not_found" and 0 < len(names) <= 20:
            message = f"{error.message} The server lists: {', '.join(names)}."
            raise CitestreamError(error.code, message) from None
        raise


_QUOTA = re.compile(
    r"insufficient[_ ](?:quota|credits|balance|funds)|exceeded your current quota"
    r"|quota.{0,20}exhausted|credit balance|spend(?:ing)? limit|usage limits"
)
_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|(?:prompt|input) is too long|request too large"
    r"|input token count|maximum model length|than max_model_len|too many (?:tokens|images)"
    r"|(?:at most|up to|more than|maximum of) \d+ image|one image"
)
_LIMIT = re.compile(
    r"(?:n_ctx\W+|context length (?:is|of) (?:only )?|tokens > "
    r"|than max_model_len\W+(?:max_total_tokens=)?)(\d+)"
)
_OVERLOADED = re.compile(r"overload|(?:is|too|server) busy|capacity|high demand|queue is full")
_NO_VISION = re.compile(
    r"mmproj|not a multimodal|image(?:_url| input)? is (?:not|only) supported"
    r"|(?:not|n't) support (?:image|vision|multimodal)|support image input"
)
_NO_MODEL = re.compile(r"model.{0,80}(?:not[_ ]found|not exist)|(?:invalid|unknown|valid) model")


def classify(
    endpoint: Endpoint, status: int, body: Json, headers: httpx.Headers | None = None
) -> CitestreamError:
    """The error for a reply that is no answer. It passes on the server's own message."""
    error = body.get("error") or body
    detail: Json = error if isinstance(error, dict) else {"message": error}
    if status < 300 and isinstance(code := detail.get("code"), int):
        status = code
    text = json.dumps(body).lower()
    wait = _retry_after(headers or httpx.Headers(), text)
    message = str(detail.get("message") or detail.get("detail") or "no message that we can read")
    if endpoint.api_key and (key := endpoint.api_key.get_secret_value().strip()):
        message = message.replace(key, "[key]")
    said = f"{_named(endpoint)} answered {status}: {' '.join(message.split())[:500].rstrip('.')}."

    if status in (401, 403) or (status == 400 and re.search(r"api[ _]key", text)):
        return CitestreamError("model_unauthorized", f"{said} Check CITESTREAM_API_KEY.")
    # Gemini words a limit per minute as it does a spent quota, but then gives a delay.
    if status == 402 or (_QUOTA.search(text) and (wait is None or "insufficient" in text)):
        return CitestreamError("model_quota", f"{said} Add credit, then send the request again.")
    if _NO_VISION.search(text):
        remedy = "Name a model that takes pictures in CITESTREAM_VISION_MODEL."
        return CitestreamError("vision_model_required", f"{said} {remedy}")
    # A limit per minute may be worded as "too many tokens" too, and then waiting mends it.
    throttled = status == 429 and "too many tokens" in text
    if status == 413 or (_TOO_LONG.search(text) and not throttled):
        limit = _LIMIT.search(text)
        return TooLong(said, int(limit[1]) if limit else None)
    is_loading = status == 503 and (wait is not None or "loading" in text)
    if status in (429, 529) or is_loading or (not 300 <= status < 500 and _OVERLOADED.search(text)):
        return Outage("model_busy", said, wait)
    if status == 404 or _NO_MODEL.search(text):
        remedy = "Check the model's name, and that the URL is the API's base, often ending in /v1."
        return CitestreamError("model_not_found", f"{said} {remedy}")
    if status < 300 or status >= 500 or status == 408:
        return RetryableError("model_error", f"{said} Check the server's log and its URL.")
    remedy = (
        "The server must take a JSON Schema as response format. If it objects to the token cap, "
        "change CITESTREAM_MODEL_TOKEN_FIELD or lower CITESTREAM_MODEL_CONTEXT."
    )
    return CitestreamError("model_request_refused", f"{said} {remedy}")


def _retry_after(headers: httpx.Headers, text: str) -> float | None:
    if delay := re.search(r'"retrydelay": "(\d+(?:\.\d+)?)s"', text):
        return float(delay[1])
    value = headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time())
    return None


def _body(response: httpx.Response) -> Json:
    try:
        body = response.json()
    except ValueError:
        plain = response.headers.get("content-type", "").startswith("text/plain")
        return {"error": response.text} if plain else {}
    if isinstance(body, list) and body:  # Gemini wraps an error in an array
        body = body[0]
    return body if isinstance(body, dict) else {}


async def _is_down(endpoint: Endpoint) -> bool:
    try:
        response = await _send(endpoint, "GET", "models", CONNECT_SECONDS)
    except (Outage, RetryableError) as failure:
        # A server that takes one call at a time may be too busy to list its models.
        return failure.code != "model_timeout"
    return response.status_code in (502, 503, 504)


@dataclass
class _Traffic:
    """What one event loop has open to one server."""

    # httpx scans its whole pool at each step of each request, which makes a busy pool quadratic.
    # So a client here holds one connection, and serves one request at a time.
    idle: list[httpx.AsyncClient]
    waiting: dict[asyncio.Timeout, tuple[float, int]]
    """The limit of each request in flight, its length, and how often it has started afresh."""
    most: int = 0

    @asynccontextmanager
    async def turn(self, seconds: float) -> AsyncGenerator[None]:
        """A time limit that starts afresh when another request ends: a queue is not a hang.

        A server may take its queue in any order, so any request counts. There are only as many
        fresh starts as the queue was ever long, so that steady traffic keeps no hung request alive.
        """
        async with asyncio.timeout(seconds) as limit:
            self.waiting[limit] = seconds, 0
            self.most = max(self.most, len(self.waiting))
            try:
                yield
                now = asyncio.get_running_loop().time()
                for other, (allowed, restarts) in self.waiting.items():
                    if restarts < self.most and not other.expired():
                        other.reschedule(now + allowed)
                        self.waiting[other] = allowed, restarts + 1
            finally:
                del self.waiting[limit]


_traffic: dict[tuple[asyncio.AbstractEventLoop, str], _Traffic] = {}


async def _send(
    endpoint: Endpoint, method: str, path: str, seconds: float, **content: Any
) -> httpx.Response:
    base = _url(endpoint)
    url = base.copy_with(path=f"{base.path.rstrip('/').removesuffix('/chat/completions')}/{path}")
    key = endpoint.api_key.get_secret_value().strip() if endpoint.api_key else ""
    if not (key.isascii() and key.isprintable()):
        raise CitestreamError("model_unauthorized", "The API key holds characters that no key has.")
    headers = {"authorization": f"Bearer {key}"} if key else {}
    traffic = _traffic.setdefault((asyncio.get_running_loop(), endpoint.url), _Traffic([], {}))
    client = traffic.idle.pop() if traffic.idle else _client(url)
    try:
        async with (
            traffic.turn(seconds),
            client.stream(method, url, headers=headers, **content) as response,
        ):
            return await _capped(endpoint, response)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        message = f"{_named(endpoint)} cannot be reached ({str(error) or 'no answer'})."
        if "[SSL" in message:
            remedy = "Check the URL's scheme, or name the certificate's issuer in SSL_CERT_FILE."
            raise CitestreamError("model_bad_url", f"{message} {remedy}") from None
        raise Outage("model_unavailable", f"{message} Start it, or check its URL.") from None
    except TimeoutError:
        remedy = "Raise CITESTREAM_MODEL_TIMEOUT, or lower CITESTREAM_MODEL_CONCURRENCY."
        message = f"{_named(endpoint)} gave no answer in {seconds:g} s. {remedy}"
        raise RetryableError("model_timeout", message) from None
    except httpx.RequestError as error:
        message = f"{_named(endpoint)} broke off its answer ({type(error).__name__})."
        raise RetryableError("model_error", f"{message} Check the server's log.") from None
    finally:
        traffic.idle.append(client)


async def _capped(endpoint: Endpoint, response: httpx.Response) -> httpx.Response:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise CitestreamError(
                "model_reply_too_large",
                f"{_named(endpoint)} sent a reply of over {MAX_REPLY_BYTES >> 20} MiB. "
                "Check that the URL is a model server's.",
            )
    response.headers.pop("content-encoding", None)
    return httpx.Response(response.status_code, headers=response.headers, content=bytes(content))


def _client(url: httpx.URL) -> httpx.AsyncClient:
    for key in [key for key in list(_traffic) if key[0].is_closed()]:
        _traffic.pop(key, None)
    return httpx.AsyncClient(
        verify=_tls(),
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        # What is meant for a model on this machine never goes to a proxy.
        trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),
    )


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _url(endpoint: Endpoint) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(endpoint.url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    message = f"The URL of model {endpoint.model} must be like http://localhost:11434/v1."
    raise CitestreamError("model_bad_url", message)


def is_at(endpoint: Endpoint, *domains: str) -> bool:
    host = f".{_url(endpoint).host.rstrip('.')}"
    return any(host.endswith(f".{domain}") for domain in domains)


def _named(endpoint: Endpoint) -> str:
    return f"Model {endpoint.model} at {_url(endpoint).netloc.decode()}"
