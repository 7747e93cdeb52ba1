import asyncio

from faust.types import Message

from citestream.streams.runtime.kafka.faust_app import LaneApp, messages_in
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.settings import Settings


async def test_waiting_records_come_in_one_turn_in_order_and_without_the_revoked():
    app = LaneApp("lane", Settings(), OutageRetry(1))
    app.flow_control.resume()
    stream = app.channel(maxsize=100).stream()
    for offset, generation in enumerate([0, 0, -1, 0, 0]):
        message = Message("lane", 0, offset, 0, 0, [], b"", b"", None, generation_id=generation)
        await stream.channel.put(app.create_event(b"", b"", [], message))
    messages = messages_in(stream)
    offsets = [(await anext(messages)).offset]
    asyncio.get_running_loop().call_soon(offsets.append, "next turn")
    for _ in range(3):
        offsets.append((await anext(messages)).offset)
    assert offsets == [0, 1, 3, 4]
    await messages.aclose()
    await stream.stop()
