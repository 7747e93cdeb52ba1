"""Getting forgotten text off the broker's disk.

Kafka neither compacts nor deletes a partition's open segment, and closes it only when a record
arrives after `segment.ms`. So each hard forget leaves a step in the log, and this sends that
record: on a cluster when it is due; on the embedded broker at once, with the limits lowered.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from ...processors.concurrency import gather_or_cancel
from ...schemas import steps
from ...schemas.commands import Purge, Reply
from .. import topics
from ..embedded.home import Home
from ..runtime.kafka.admin import group, roll_ms, topic_config
from ..runtime.replies import send_reply
from ..runtime.runner import CHORE, claim
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..runtime.telemetry import log
from ..settings import Settings
from ..topics import AnyTopic

_SUBJECT = Subject("purge", "-", "broker")

#: Where a source's words may lie.
_WITH_TEXT = (
    topics.REQUESTS,
    topics.COMMANDS,
    topics.MEMORY_COMMANDS,
    topics.REPLIES,
    topics.EVIDENCE,
    topics.ANALYSES,
    topics.RECEIPTS,
    topics.OBSERVATIONS,
)

#: How long a reply waits for work that still holds a segment. The purge then goes on without it.
_PATIENCE = 60
#: Whoever awaits a reply has read it by then.
_GRACE = 1.5

Place = tuple[AnyTopic, int]


async def request_purge(services: Services, reply: Reply | None = None) -> None:
    """Call it once the tombstones are written."""
    now, settings = int(time.time() * 1000), services.settings
    if not settings.embedded:
        # A cluster's purges wait for days, so each stands for a stretch of time.
        waiting = (await services.log.read(_SUBJECT)).records.values()
        if any(Purge.model_validate_json(one).at >= now for one in waiting):
            return
        now += roll_ms(settings) // 4
    await services.log.commit(_SUBJECT, steps.PURGE, Purge(at=now, reply=reply))


async def purge(services: Services) -> None:
    """Carry out the purges that are due, or raise `Busy`."""
    settings = services.settings

    def due(records: dict[str, bytes]) -> dict[str, Purge]:
        latest = time.time() * 1000 - (0 if settings.embedded else roll_ms(settings) + 1000)
        found = {key: Purge.model_validate_json(value) for key, value in records.items()}
        return {key: one for key, one in found.items() if one.at <= latest}

    # Every commit brings Redis's index up to date, so an idle worker need not ask Kafka.
    found = await services.log.read_to(_SUBJECT, 0)
    if not due((found if found.position else await services.log.read(_SUBJECT)).records):
        return
    async with claim(services, _SUBJECT, CHORE, "purge") as work:
        if not (orders := due(work.checkpoints.records)):
            return
        done = True
        if settings.embedded:
            done = await _purge_now(services)
        else:
            await _nudge(
                services, await _places(services, [*_WITH_TEXT, topics.OPERATIONS, topics.REPLAYS])
            )
        for reply in filter(None, (one.reply for one in orders.values())):
            await send_reply(services, reply)
        if not done:
            log.warning("not purged yet", reason="Unfinished work holds a segment.")
            await request_purge(services)
        await services.log.tombstone(_SUBJECT, orders)


async def _places(services: Services, chosen: Iterable[AnyTopic]) -> dict[Place, int]:
    """The partitions that have any records, and where each ends."""
    kafka = services.kafka
    places = [(topic, n) for topic in chosen for n in range(await kafka.partitions(topic))]
    ends = await gather_or_cancel(kafka.end(*place) for place in places)
    return {place: end for place, end in zip(places, ends, strict=True) if end}


async def _nudge(services: Services, places: Iterable[Place]) -> None:
    """Send each partition a record with no value, which every reader skips."""
    send = partial(services.kafka.try_send, key="-", value=None)
    await gather_or_cancel(services.retry(partial(send, *place)) for place in places)


async def _purge_now(services: Services) -> bool:
    """Whether all that was written so far has left the disk or been compacted."""
    settings, ends = services.settings, await _places(services, _WITH_TEXT)
    rolled: dict[Place, int] = {}

    async def roll() -> bool:
        # A new limit reaches the broker's logs a moment after it is acknowledged.
        await _nudge(services, ends.keys() - rolled.keys())
        for place, end in ends.items():
            if later := [start for start, _ in _segments(settings, place) if start >= end]:
                rolled.setdefault(place, min(later))
        return len(rolled) == len(ends)

    async def clear() -> bool:
        await _trim(admin, settings, rolled)
        for place in [place for place in rolled if _is_gone(settings, place, rolled[place])]:
            del rolled[place]
        return not rolled

    async with services.kafka.admin() as admin:
        # Left on, these limits would have the broker copy a whole topic for each new record.
        await _configure(admin, settings, _WITH_TEXT, hurried=True)
        try:
            closed = await _soon(roll)
            others = [topic for topic in _WITH_TEXT if topic.keeping != "compacted"]
            await _configure(admin, settings, others, hurried=False)
            await asyncio.sleep(_GRACE)
            return await _soon(clear) and closed
        finally:
            await _configure(admin, settings, _WITH_TEXT, hurried=False)


async def _configure(
    admin: AIOKafkaAdminClient, settings: Settings, chosen: Iterable[AnyTopic], hurried: bool
) -> None:
    limits = {"segment.ms": "1", "max.compaction.lag.ms": "1"} if hurried else {}
    configs = {settings.prefix + name: topic_config(settings, name) | limits for name in chosen}
    await admin.alter_configs(
        [ConfigResource(ConfigResourceType.TOPIC, *pair) for pair in configs.items()]
    )


async def _trim(admin: AIOKafkaAdminClient, settings: Settings, rolled: dict[Place, int]) -> None:
    """Delete what lies before each roll, as soon as its lane has consumed it."""
    doomed: dict[TopicPartition, RecordsToDelete] = {}
    for (topic, partition), offset in rolled.items():
        place = TopicPartition(settings.prefix + topic, partition)
        if topic.keeping == "work":
            committed = (await admin.list_consumer_group_offsets(group(settings, topic))).get(place)
            if committed and committed.offset >= offset:
                doomed[place] = RecordsToDelete(offset)
        elif topic.keeping == "notices":
            doomed[place] = RecordsToDelete(offset)
    if doomed:
        await admin.delete_records(doomed)


def _data(settings: Settings) -> Path:
    """No request to a broker tells what is still on its disk, so we look at its folder."""
    return Home.at(settings.home).path / "kafka" / "data"


def _segments(settings: Settings, place: Place) -> list[tuple[int, bool]]:
    """Each segment's first offset, and whether it is being cleaned, swapped in or deleted."""
    folder = _data(settings) / f"{settings.prefix}{place[0]}-{place[1]}"
    return [(int(file.name[:20]), file.suffix != ".log") for file in folder.glob("*.log*")]


def _is_gone(settings: Settings, place: Place, offset: int) -> bool:
    if place[0].keeping == "compacted":
        lines = (_data(settings) / "cleaner-offset-checkpoint").read_text().splitlines()[2:]
        cleaned = {(topic, int(n)): int(end) for topic, n, end in map(str.split, lines)}
        if cleaned.get((settings.prefix + place[0], place[1]), 0) < offset:
            return False
        offset = 0
    return all(start >= offset and not passing for start, passing in _segments(settings, place))


async def _soon(check: Callable[[], Awaitable[bool]]) -> bool:
    deadline = time.monotonic() + _PATIENCE
    while not await check():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.1)
    return True
