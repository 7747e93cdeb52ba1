"""Purging the embedded broker now: lowering its limits, and watching its folder."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from functools import partial
from pathlib import Path

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from ...processors.concurrency import gather_or_cancel
from ...schemas.commands import Reply
from ...schemas.outcome import Failure
from .. import topics
from ..embedded.home import Home
from ..runtime.kafka.admin import group, topic_config
from ..runtime.replies import send_reply
from ..runtime.services import Services
from ..settings import Settings
from ..topics import AnyTopic
from .segments import WITH_TEXT, Place, ends_of, nudge

#: How long a reply waits for work that still holds a segment. The purge then goes on without it.
_LONGEST_WAIT = 60

#: The fields by which a reply passes on what a scope remembers.
_REMEMBERED = re.compile(rb'"(?:quote|statement|assets)":')
_WITHDRAWN = Failure(
    code="forgotten",
    message="Something in this scope was erased after this was answered. Ask again.",
    stage=topics.MEMORY_COMMANDS.lane,
)


async def purge_now(services: Services, scopes: Collection[str]) -> bool:
    """Whether all that was written so far has left the disk or been compacted."""
    await _withdraw_replies(services, scopes)
    settings, ends = services.settings, await ends_of(services, WITH_TEXT)
    rolled: dict[Place, int] = {}

    async def roll() -> bool:
        # A new limit reaches the broker's logs a moment after it is acknowledged.
        await nudge(services, ends.keys() - rolled.keys())
        for place, end in ends.items():
            if later := [start for start, _ in _segments(settings, place) if start >= end]:
                rolled.setdefault(place, min(later))
        return len(rolled) == len(ends)

    async def clear(awaited: Collection[AnyTopic]) -> bool:
        await _trim(admin, settings, rolled)
        for place in [place for place in rolled if _is_gone(settings, place, rolled[place])]:
            del rolled[place]
        return not any(topic in awaited for topic, _ in rolled)

    work = [topic for topic in WITH_TEXT if topic.keeping == "work"]
    compacted = [topic for topic in WITH_TEXT if topic not in work]
    async with services.kafka.admin() as admin:
        # Left on, these limits would have the broker copy a whole topic for each new record.
        await _configure(admin, settings, WITH_TEXT, hurried=True)
        try:
            closed = await _soon(roll)
            await _configure(admin, settings, work, hurried=False)
            cleaned = await _soon(partial(clear, compacted))
        finally:
            await _configure(admin, settings, WITH_TEXT, hurried=False)
        return await _soon(partial(clear, work)) and cleaned and closed


async def _withdraw_replies(services: Services, scopes: Collection[str]) -> None:
    """Put an error in the place of each reply that may quote these scopes. All others stay."""
    kafka, doomed = services.kafka, dict[str, bool]()
    for _, partition in await ends_of(services, [topics.REPLIES]) if scopes else ():
        async for records in kafka.scan(topics.REPLIES, partition):
            for record in records:
                scope = dict(record.headers).get("scope")  # 0.1.0 named none.
                theirs = scope is None or scope.decode() in scopes
                name = (record.key or b"").decode()
                doomed[name] = theirs and bool(_REMEMBERED.search(record.value or b""))
    await gather_or_cancel(
        send_reply(services, Reply(command_id=name, error=_WITHDRAWN))
        for name, is_doomed in doomed.items()
        if is_doomed
    )


async def _configure(
    admin: AIOKafkaAdminClient, settings: Settings, chosen: Iterable[AnyTopic], hurried: bool
) -> None:
    limits = {"segment.ms": "1", "max.compaction.lag.ms": "1"} if hurried else {}
    configs = {name: topic_config(settings, name) | limits for name in chosen}
    if hurried:  # So that a withdrawn reply goes, and no other.
        configs[topics.REPLIES]["cleanup.policy"] = "compact,delete"
    await admin.alter_configs(
        [
            ConfigResource(ConfigResourceType.TOPIC, settings.prefix + name, config)
            for name, config in configs.items()
        ]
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
    if place[0].keeping != "work":
        lines = (_data(settings) / "cleaner-offset-checkpoint").read_text().splitlines()[2:]
        cleaned = {(topic, int(n)): int(end) for topic, n, end in map(str.split, lines)}
        if cleaned.get((settings.prefix + place[0], place[1]), 0) < offset:
            return False
        offset = 0
    return all(start >= offset and not passing for start, passing in _segments(settings, place))


async def _soon(check: Callable[[], Awaitable[bool]]) -> bool:
    deadline = time.monotonic() + _LONGEST_WAIT
    while not await check():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.1)
    return True
