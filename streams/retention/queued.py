"""Uploads that a queued task will need. Only `parse` marks them, so erasing has to look ahead."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

from pydantic import ValidationError

from ...schemas import steps
from ...schemas.request import Request
from .. import topics
from ..runtime.backlog import Place
from ..runtime.blobs.layout import original_ref
from ..runtime.deliveries import json_in
from ..runtime.kafka.admin import group
from ..runtime.kafka.client import Record
from ..runtime.runner import on_progress
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..topics import AnyTopic
from .remains import request_of, uploads_of
from .sources import is_withheld
from .turns import for_each


async def mark_queued(services: Services, tenant: str, wait: float = 60) -> None:
    """Mark the uploads of the tenant's tasks that wait for their snapshot, as that will.

    A request may yet be refused, so it gets `wait` seconds to be bound first.
    """
    # In the order in which a task passes the two topics, so that none slips through.
    sent: dict[str, Place] = {}
    async for record in _unfinished(services, topics.REQUESTS):
        with suppress(ValidationError):
            request = Request.model_validate_json(json_in(record.value or b""))
            if request.tenant == tenant and uploads_of(request):
                sent[request.id] = record.partition, record.offset
    await _await_admission(services, tenant, sent, time.monotonic() + wait)
    names = set(sent)
    async for record in _unfinished(services, topics.PARSE):
        whose, _, name = (record.key or b"").decode(errors="replace").partition("/")
        if whose == tenant:
            names.add(name)

    async def mark(name: str) -> None:
        found = await services.log.read(Subject("task", tenant, name))
        if steps.SNAPSHOT in found or steps.FORGOTTEN in found:
            return
        request = await request_of(services, found.get(steps.INPUT))
        for digest in uploads_of(request) if request else ():
            is_there = await services.blobs.size(original_ref(tenant, digest)) is not None
            if is_there and not await is_withheld(services, tenant, digest):
                await services.blobs.mark_used(tenant, digest, name)

    await for_each(names, mark)


async def _await_admission(
    services: Services, tenant: str, sent: dict[str, Place], deadline: float
) -> None:
    committed: dict[int, int] = {}
    for name, (partition, offset) in sent.items():
        while offset >= committed.get(partition, 0) and time.monotonic() < deadline:
            found = await services.log.read(Subject("task", tenant, name))
            if steps.INPUT in found or steps.FORGOTTEN in found:
                break
            await asyncio.sleep(0.1)
            committed = await _committed(services, topics.REQUESTS)


async def _committed(services: Services, topic: AnyTopic) -> dict[int, int]:
    async def look_up() -> dict[int, int]:
        async with services.kafka.admin() as admin:
            found = await admin.list_consumer_group_offsets(group(services.settings, topic))
        return {place.partition: one.offset for place, one in found.items()}

    return await services.retry(look_up)


async def _unfinished(services: Services, topic: AnyTopic) -> AsyncGenerator[Record]:
    kafka, committed = services.kafka, await _committed(services, topic)
    for partition in range(await kafka.partitions(topic)):
        position, end = committed.get(partition, 0), await kafka.end(topic, partition)
        while position < end:
            records, position = await kafka.fetch(topic, partition, position)
            on_progress.get()()
            for record in records:
                yield record
