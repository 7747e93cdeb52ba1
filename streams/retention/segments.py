"""Closing segments. Kafka neither compacts nor deletes a partition's open one."""

from collections.abc import Iterable
from functools import partial

from ...processors.concurrency import gather_or_cancel
from .. import topics
from ..runtime.services import Services
from ..topics import AnyTopic

#: Where a source's words may lie.
WITH_TEXT = (
    topics.REQUESTS,
    topics.COMMANDS,
    topics.OPERATIONS,
    topics.REPLAYS,
    topics.MEMORY_COMMANDS,
    topics.REPLIES,
    topics.EVIDENCE,
    topics.ANALYSES,
    topics.RECEIPTS,
    topics.OBSERVATIONS,
)

Place = tuple[AnyTopic, int]


async def ends_of(services: Services, chosen: Iterable[AnyTopic]) -> dict[Place, int]:
    """The partitions that have any records, and where each ends."""
    kafka = services.kafka
    places = [(topic, n) for topic in chosen for n in range(await kafka.partitions(topic))]
    ends = await gather_or_cancel(kafka.end(*place) for place in places)
    return {place: end for place, end in zip(places, ends, strict=True) if end}


async def nudge(services: Services, places: Iterable[Place]) -> None:
    """Close each segment older than `segment.ms`, by a record with no value that readers skip."""
    send = partial(services.kafka.try_send, key="-", value=None)
    await gather_or_cancel(services.retry(partial(send, *place)) for place in places)
