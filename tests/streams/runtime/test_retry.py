import asyncio

from citestream.schemas.errors import Outage
from citestream.streams.runtime.retry import OutageRetry


async def test_a_long_outage_is_tried_every_second_or_two_and_never_before_it_asks(monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    async def attempt():
        if len(pauses) < 20:
            raise Outage("away", "Away.", retry_after=7 if len(pauses) == 19 else None)
        return "back"

    monkeypatch.setattr(asyncio, "sleep", sleep)
    assert await OutageRetry()(attempt) == "back"
    assert all(1 <= pause <= 2 for pause in pauses[5:19])
    assert pauses[19] == 7
