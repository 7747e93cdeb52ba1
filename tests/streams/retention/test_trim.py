import asyncio
from types import SimpleNamespace

from citestream.streams import Settings, topics
from citestream.streams.retention import trim
from tests.support.pipeline import eventually


async def test_purging_goes_on_after_an_unexpected_error(monkeypatch, tmp_path):
    tries = []

    async def failing(_):
        tries.append(None)
        raise ValueError

    monkeypatch.setattr(trim, "purge", failing)
    services = SimpleNamespace(settings=Settings(home=tmp_path, embedded=True))
    tending = asyncio.create_task(trim.tend(services, [topics.MEMORY_COMMANDS]))
    await eventually(lambda: len(tries) > 1 or tending.done())
    assert tending.cancel()
