"""Redis. All that it holds can be rebuilt; when it is down, that is an outage and never a miss."""

import asyncio
import os
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import hiredis
from redis.asyncio import ConnectionPool
from redis.exceptions import (
    AuthenticationError,
    NoPermissionError,
    OutOfMemoryError,
    RedisError,
    ResponseError,
)

from ....schemas.errors import CitestreamError, Outage
from ...settings import Settings
from ..batching import Batcher
from ..retry import OutageRetry

Argument = str | bytes | int

_TIMEOUT = 10
_LONGEST_SOCKET = 107

# Its stub takes a command for a tuple of one.
_pack = cast(Callable[[tuple[Argument, ...]], bytes], hiredis.pack_command)


class Cache:
    """One connection, on which the commands of all tasks are pipelined."""

    def __init__(self, settings: Settings, log_id: str, retry: OutageRetry) -> None:
        assert settings.redis
        try:
            pool = ConnectionPool.from_url(settings.redis.get_secret_value())
            # redis-py's own timeout swallows cancellations. `_exchange` has one for each batch.
            pool.connection_kwargs.update(socket_timeout=None, socket_connect_timeout=2)
            if path := pool.connection_kwargs.get("path"):
                pool.connection_kwargs["path"] = self._short(Path(path))
            self._connection = pool.make_connection()
        except (ValueError, TypeError):  # The library's message may quote the password.
            raise CitestreamError(
                "bad_settings", "CITESTREAM_REDIS is not a redis://, rediss:// or unix:// URL."
            ) from None
        self._namespace = settings.prefix + log_id
        self._retry = retry
        self._send = Batcher(self._exchange)

    def _short(self, socket: Path) -> str:
        """Linux reaches a socket whose path is too long through a descriptor of its folder."""
        if sys.platform == "linux" and len(bytes(socket)) > _LONGEST_SOCKET:
            with suppress(OSError):  # Connecting will fail too, and say so.
                folder = os.open(socket.parent, os.O_PATH)
                weakref.finalize(self, os.close, folder)
                return f"/proc/self/fd/{folder}/{socket.name}"
        return str(socket)

    async def close(self) -> None:
        await self._send.finish(seconds=1)
        await self._disconnect()

    async def _disconnect(self) -> None:
        await self._connection.disconnect(nowait=True)

    def key(self, *parts: str | int) -> str:
        """Keys carry the log's id, so a Redis that outlives a log tells its successor nothing."""
        return ":".join(map(str, (self._namespace, *parts)))

    async def once(self, *command: Argument) -> Any:
        """Redis's own reply, undecoded."""
        try:
            return await self._send(command)
        except OutOfMemoryError:
            raise Outage("redis_full", "Redis is full. Raise its maxmemory.") from None
        except (AuthenticationError, NoPermissionError) as error:
            message = f"Redis refuses the account in CITESTREAM_REDIS: {error}"
            raise CitestreamError("redis_refused", message) from None
        except (RedisError, OSError) as error:
            cause = str(error) or type(error).__name__
            raise Outage("redis_unavailable", f"Redis: {cause}") from None

    async def run(self, *command: Argument) -> Any:
        return await self._retry(lambda: self.once(*command))

    def post(self, *command: Argument) -> None:
        """Carry out a command, before any later one, if Redis can. Nothing waits for it."""
        self._send.post(command)

    async def script(self, source: str, keys: Sequence[str], *arguments: Argument) -> Any:
        return await self.run("EVAL", source, len(keys), *keys, *arguments)

    async def _exchange(self, commands: list[tuple[Argument, ...]]) -> list[Any]:
        connection, replies = self._connection, []
        try:
            async with asyncio.timeout(_TIMEOUT):
                # redis-py's own packing takes five times as long.
                await connection.send_packed_command(b"".join(map(_pack, commands)))
                for _ in commands:
                    try:
                        replies.append(await connection.read_response())
                    except ResponseError as error:
                        replies.append(error)
            if any(isinstance(reply, ResponseError) for reply in replies):
                # It may be a replica now, and its address the new primary's.
                await self._disconnect()
        except BaseException:
            # Replies that are still to come would be taken for those of the next commands.
            await self._disconnect()
            raise
        return replies
