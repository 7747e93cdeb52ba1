"""OAUTHBEARER tokens, from the provider that the operator names."""

import asyncio
import inspect
from functools import cache
from pkgutil import resolve_name
from typing import Any

from aiokafka import errors
from aiokafka.abc import AbstractTokenProvider

from ....schemas.errors import CitestreamError, debug_log

_TIMEOUT = 10


class Tokens(AbstractTokenProvider):
    """Asks a function, or an object with `token` and perhaps `extensions`, for each connection."""

    def __init__(self, provider: Any) -> None:
        self._token = getattr(provider, "token", provider)
        self._extensions = getattr(provider, "extensions", dict)

    async def token(self) -> Any:
        # Any error but its own would end the task with which aiokafka reconnects.
        try:
            async with asyncio.timeout(_TIMEOUT):
                token = await asyncio.to_thread(self._token)
                token = await token if inspect.isawaitable(token) else token
        except Exception as error:
            debug_log.info("no token", exc_info=error)  # Its message may hold a secret.
            raise errors.KafkaError(f"the token provider raised {type(error).__name__}") from None
        if not isinstance(token, str):
            kind = type(token).__name__
            raise errors.SaslAuthenticationFailed(f"The token provider gave a {kind}, not a string")
        return token

    def extensions(self) -> dict[str, str]:
        return self._extensions()


@cache
def token_provider(name: str | None) -> Tokens:
    try:
        found = resolve_name(name or "")
        return Tokens(found() if isinstance(found, type) else found)
    except Exception as error:  # Importing runs the operator's code.
        raise CitestreamError(
            "bad_settings",
            "OAUTHBEARER needs CITESTREAM_KAFKA_TOKEN_PROVIDER, as the module:name of a function "
            f"on PYTHONPATH: {error}",
        ) from None
