"""The model work that somebody's query waits for."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from ...processors.inference import embedding

P = ParamSpec("P")
T = TypeVar("T")

#: Of its own, so that a query never waits behind a long document.
_THREADS = ThreadPoolExecutor(2, "query")

_NO_EMBEDDINGS = (
    f"Matched by words alone: the worker could not download the model {embedding.MODEL}."
)


def begun(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """From any thread."""
    return _THREADS.submit(work, *args, **kwargs)


async def promptly(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await asyncio.wrap_future(begun(work, *args, **kwargs))


async def embedded_query(query: str) -> tuple[str | None, list[str]]:
    """Its embedding, or else the limitation to state if it should have had one."""
    vector = await promptly(embedding.embed, query)
    return vector, [_NO_EMBEDDINGS] if not vector and embedding.has_meaning(query) else []
