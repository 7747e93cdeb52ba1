"""Redis. All that it holds can be rebuilt; when it is down, that is an outage and never a miss."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.exceptions import OutOfMemoryError, RedisError

from ...schemas.errors import CitestreamError, Outage
from ..settings import Settings
from .patience import Patience

Argument = str | bytes | int


class Cache:
    def __init__(self, url: str, namespace: str, patience: Patience) -> None:
        pool = BlockingConnectionPool.from_url(
            url, max_connections=16, timeout=None, socket_timeout=10, socket_connect_timeout=2
        )
        self._redis = Redis.from_pool(pool)
        self._namespace = namespace
        self._patiently = patience

    async def close(self) -> None:
        await self._redis.aclose()

    def key(self, *parts: str | int) -> str:
        """Keys carry the log's id, so a Redis that outlives a log tells its successor nothing."""
        return ":".join(map(str, (self._namespace, *parts)))

    async def once(self, *command: Argument) -> Any:
        try:
            return await self._redis.execute_command(*command)
        except OutOfMemoryError:
            raise Outage("redis_full", "Redis is full. Raise its maxmemory.") from None
        except (RedisError, OSError) as error:
            raise Outage(
                "redis_unavailable", f"Redis: {str(error) or type(error).__name__}"
            ) from None

    async def run(self, *command: Argument) -> Any:
        return await self._patiently(lambda: self.once(*command))

    async def offer(self, key: str, value: bytes, milliseconds: int) -> None:
        """Keep a value if Redis can. Nothing waits for it."""
        with suppress(Outage):
            await self.once("SET", key, value, "PX", milliseconds)

    async def script(self, source: str, keys: Sequence[str], *arguments: Argument) -> Any:
        return await self.run("EVAL", source, len(keys), *keys, *arguments)


def open_cache(settings: Settings, log_id: str, patience: Patience) -> Cache:
    assert settings.redis
    try:
        return Cache(settings.redis.get_secret_value(), settings.prefix + log_id, patience)
    except ValueError as error:
        raise CitestreamError("bad_settings", f"CITESTREAM_REDIS: {error}") from None
