"""The records that wait for a lane, in a queue for each share.

A lane reads far ahead of its work, to find the records of other tenants. Of most that it passes it
keeps only the place, and reads them from Kafka again when their turn comes.
"""

import asyncio
from collections import deque
from itertools import islice

from pydantic import ValidationError

from ...schemas.base import Model
from ...schemas.request import Priority
from ..topics import AnyTopic
from .deliveries import Delivery, json_in
from .kafka.client import Kafka
from .slots import Share

#: Beyond this many waiting records, the rest of a topic waits in its own order.
_READ_AHEAD = 100_000
#: Whole records that are kept in memory: for each share, and for the lane.
_HELD = 1000
_HELD_BYTES = 16 * 2**20

Place = tuple[int, int]


class _Sender(Model):
    tenant: str = "default"
    priority: Priority | None = None
    replay: bool = False


def share_of(value: bytes) -> Share:
    """Every kind of work record names these in the same way."""
    try:
        sender = _Sender.model_validate_json(json_in(value))
    except ValidationError:  # Its agent will say what is wrong with it.
        sender = _Sender()
    return Share(sender.tenant, sender.priority or "normal", sender.replay)


class Backlog:
    def __init__(self, kafka: Kafka, topic: AnyTopic) -> None:
        self._kafka = kafka
        self._topic = topic
        self._queues: dict[Share, deque[Place]] = {}
        self._held: dict[Place, Delivery] = {}
        self._bytes = 0
        self._room = asyncio.Semaphore(_READ_AHEAD)

    def __contains__(self, share: Share) -> bool:
        return share in self._queues

    async def add(self, share: Share, delivery: Delivery) -> bool:
        """True if no other record of the share was waiting."""
        await self._room.acquire()
        queue = self._queues.setdefault(share, deque())
        queue.append((delivery.partition, delivery.offset))
        if len(queue) <= _HELD and self._bytes < _HELD_BYTES:
            self._hold(delivery)
        return len(queue) == 1

    async def take(self, share: Share) -> tuple[Place, Delivery | None]:
        """The share's oldest record, or None for it if it has been deleted from its topic."""
        queue = self._queues[share]
        if (place := queue[0]) not in self._held:
            await self._read_again(place, set(islice(queue, _HELD)))
        return self._pop(share)

    def drop(self, share: Share) -> None:
        while share in self:
            self._pop(share)

    def _pop(self, share: Share) -> tuple[Place, Delivery | None]:
        place = self._queues[share].popleft()
        if not self._queues[share]:
            del self._queues[share]
        if delivery := self._held.pop(place, None):
            self._bytes -= len(delivery.value)
        self._room.release()
        return place, delivery

    async def _read_again(self, first: Place, wanted: set[Place]) -> None:
        records, _ = await self._kafka.fetch(self._topic, *first)
        for record in records:
            place = record.partition, record.offset
            has_room = place == first or self._bytes < _HELD_BYTES
            if has_room and place in wanted and place not in self._held:
                self._hold(Delivery.of(self._topic, record, record.timestamp))

    def _hold(self, delivery: Delivery) -> None:
        self._held[delivery.partition, delivery.offset] = delivery
        self._bytes += len(delivery.value)
