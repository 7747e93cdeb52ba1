"""One bounded HTTP exchange with a configured origin, and the status lookup built on it."""

import mimetypes
import ssl
import zlib
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache

import httpx
from pydantic import JsonValue

from ....schemas.errors import CitestreamError, Outage, RetryableError
from ....schemas.operations import is_storable
from ....schemas.tools import Server, Status
from .. import exact_json
from ..arguments import as_text, fill_path
from ..kind import MAX_RESULT_BYTES, Done, Invocation, cannot_ask

# A server that answers with one of these has not acted on the request.
_BUSY = {408, 425, 429}


@dataclass(frozen=True)
class HttpReply:
    status: int
    body: JsonValue
    """Parsed if it is JSON, else text. None if it is neither, or too large."""
    too_large: bool = False
    file: tuple[str, bytes] | None = None
    """A name and the bytes of a body that is not text."""


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def exchange(
    server: Server, invocation: Invocation, method: str, path: str, body: JsonValue = None
) -> HttpReply:
    headers = httpx.Headers({"User-Agent": "citestream", "Accept": "application/json, */*"})
    headers.update(server.public_headers)
    headers.update({name: value.get_secret_value() for name, value in server.headers.items()})
    headers["Accept-Encoding"] = "identity"
    if method != "GET":
        headers["Idempotency-Key"] = invocation.key
    # Connecting gives up before the deadline does: only then is it known that nothing was sent.
    timeout = {"timeout": {"connect": invocation.seconds_left * 0.8}}
    request = httpx.Request(
        method, server.origin + path, headers=headers, json=body, extensions=timeout
    )
    # A bare transport follows no redirect, keeps no cookie and logs no URL.
    try:
        async with (
            httpx.AsyncHTTPTransport(verify=_trust()) as transport,
            aclosing(await transport.handle_async_request(request)) as response,
        ):
            return await _read(response)
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        cause = str(error) or "timed out"
        raise Outage("receiver_unavailable", f"Cannot reach {server.origin}: {cause}.") from None
    except httpx.TransportError as error:
        message = f"{server.origin} broke off its reply ({type(error).__name__})."
        raise RetryableError("ambiguous_reply", message) from None


async def _read(response: httpx.Response) -> HttpReply:
    status, content = response.status_code, b""
    async for chunk in response.aiter_raw():
        content += chunk
        if len(content) > MAX_RESULT_BYTES:
            break
    # Some servers compress whatever they are asked for. httpx would inflate it without a cap.
    if response.headers.get("content-encoding") and len(content) <= MAX_RESULT_BYTES:
        content = _inflated(content)
    if len(content) > MAX_RESULT_BYTES:
        return HttpReply(status, None, too_large=True)
    with suppress(UnicodeError, LookupError):
        if "\0" not in (text := content.decode(response.encoding or "utf-8")):
            return HttpReply(status, _parsed(text.removeprefix("\ufeff")))
    media_type = response.headers.get("content-type", "").partition(";")[0].strip()
    ending = mimetypes.guess_extension(media_type) or ".bin"
    return HttpReply(status, None, file=(f"response{ending}", content))


def _inflated(content: bytes) -> bytes:
    """From gzip or deflate, to just past the cap. Anything else is left as it came."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    with suppress(zlib.error):
        plain = inflater.decompress(content, MAX_RESULT_BYTES + 1)
        if len(plain) > MAX_RESULT_BYTES or (inflater.eof and not inflater.unused_data):
            return plain
    return content


def _parsed(text: str) -> JsonValue:
    with suppress(ValueError):
        if is_storable(parsed := exact_json.loads(text)):
            return parsed
    return text


def check_status(reply: HttpReply, acts: bool) -> None:
    """Raises unless the receiver said yes. `acts` is whether the request could have an effect."""
    reason = "no reason that is text" if reply.body is None else as_text(reply.body)
    said = f"The receiver answered {reply.status}: {reason or 'no reason given'}"
    if reply.status in _BUSY or (reply.status == 503 and not acts):
        raise Outage("receiver_unavailable", said)
    if reply.status >= 500:
        raise RetryableError("ambiguous_reply", said)
    if reply.status >= 400:
        raise CitestreamError("receiver_refused", said)
    if reply.status >= 300:
        # Servers often redirect after they have acted.
        raise (RetryableError if acts else CitestreamError)(
            "redirect_refused",
            f"The receiver answered {reply.status}, and redirects are not followed. "
            "Configure the final address.",
        )


async def look_up(server: Server, path: str | None, invocation: Invocation) -> JsonValue:
    """The receiver's record of this operation, or None if it is sure that it has none."""
    if path is None:
        raise cannot_ask("`status`")
    reply = await exchange(server, invocation, "GET", fill_path(path, {"key": invocation.key}))
    if isinstance(reply.body, dict):
        # A mistyped path gives 404 too, and must not pass for "never arrived".
        if reply.status == 404 and reply.body.get("key") == invocation.key:
            return None
        if reply.status == 200:
            return reply.body
    check_status(reply, acts=False)
    raise CitestreamError("ambiguous_reply", "The status URL did not answer with a JSON object.")


async def ask_status(status: Status | None, invocation: Invocation) -> Done | None:
    """The lookup of a tool that does not itself speak HTTP."""
    if status is None:
        raise cannot_ask("`status`")
    found = await look_up(status, status.path, invocation)
    return None if found is None else Done(found)
