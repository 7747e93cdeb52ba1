"""Expiry: a hard forget by age and in bulk, which also takes the task's records out of the log."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NoReturn, TypeVar

from ...schemas import steps
from ...schemas.commands import Expire
from ...schemas.errors import CitestreamError, as_known
from ...schemas.memory import Erasure, Forgotten, key_of
from .. import topics
from ..runtime.blobs.layout import marker, source_folder
from ..runtime.lanes import Lane
from ..runtime.runner import on_progress
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..runtime.telemetry import log
from .aged import Cutoff, aged_tasks, cutoff_of
from .erase import SPENT, fate_of, forget, replays_of
from .freed import mark_freed, without_marks
from .purge import answer_when_purged, request_purge
from .queued import mark_queued
from .remains import scope_of
from .remnants import old_versions
from .sources import release
from .turns import EXPIRY, alone, for_each

T = TypeVar("T")

_BATCH = 1000
_STAGES = ("restore", "parse", "save", "understand", "deliver")
_LONGEST_PAUSE = timedelta(hours=1)


class _Failures(dict[object, CitestreamError]):
    """What could not be read or deleted. It holds up nothing else, and is tried next time."""

    async def note(self, what: object, erasing: Awaitable[T]) -> T | None:
        try:
            return await erasing
        except CitestreamError as error:
            self.setdefault(what, error)
            return None


async def carry_out(services: Services, command: Expire, at: int) -> Erasure:
    # Delivered again later, it still takes nothing that came after it.
    before = min(command.before, datetime.fromtimestamp(at / 1000, UTC))
    cutoff = cutoff_of(command.model_copy(update={"before": before}))
    try:
        done = Erasure(hard=True, tasks=await _expire(services, cutoff, at))
    except Exception as error:  # Its sender hears of a bug, which another try would not mend.
        raise as_known(error) from None
    if not done.tasks:
        return done
    return await answer_when_purged(services, command.id, done.leaving(*old_versions(services)))


async def follow_policy(lane: Lane) -> NoReturn:
    """Expire by `expire_after_days`, in the one worker that holds the lane's first partition."""
    services, days = lane.services, lane.services.settings.expire_after_days
    assert days
    by_tenant = days if isinstance(days, dict) else {"*": days}
    ages = {tenant: timedelta(days=count) for tenant, count in by_tenant.items()}
    pause = min(_LONGEST_PAUSE, *(age / 8 for age in ages.values())).total_seconds()

    def cutoff(tenant: str) -> datetime | None:
        return now - age if (age := ages.get(tenant) or ages.get("*")) else None

    while True:
        while 0 not in lane.partitions:
            await asyncio.sleep(1)
        now = datetime.now(UTC)
        try:
            if count := await _expire(services, cutoff, int(now.timestamp() * 1000)):
                log.info("expired", tasks=count)
        except Exception as error:
            log.error("not expired", reason=as_known(error).message)
        await asyncio.sleep(pause)


async def _expire(services: Services, cutoff: Cutoff, at: int) -> int:
    """Returns how many tasks expired. A request from after `at` may take one's id."""
    failed = _Failures()
    async with alone(services, EXPIRY):
        found = await aged_tasks(services.kafka, cutoff)
        if aged := [Subject("task", one.tenant, one.task_id) for one in found]:
            await mark_freed(services, EXPIRY, at)
        for start in range(0, len(aged), _BATCH):
            batch = aged[start : start + _BATCH]
            marks = list(filter(None, await for_each(batch, partial(_erase, services, failed))))
            await _leave_memory(services, marks)
            await request_purge(services, {mark.owner for mark in marks})
            erased = [task for task in batch if task not in failed]
            await for_each(erased, partial(_leave_log, services, at))
        for tenant in await services.blobs.tenants():
            if before := cutoff(tenant):
                await _sweep(services, failed, tenant, before.timestamp())
    if failed:
        raise next(iter(failed.values()))
    return len(aged)


async def _erase(services: Services, failed: _Failures, task: Subject) -> Forgotten | None:
    """Returns the mark that takes the task out of its scope, if it has one."""
    await failed.note(task, forget(services, task, "expired"))
    found = await services.log.read(task)
    subjects = [task, *await replays_of(services, task, found)]
    # A stage that is at work on it stops, and clears up, once it sees `forgotten`.
    while await services.leases.any_held([f"{one}/{name}" for one in subjects for name in _STAGES]):
        await asyncio.sleep(0.1)
    if task in failed and fate_of(found) != "expired":
        return None  # Its index may owe this erasure too, and would keep the mark until it is done.
    scope = await failed.note(task, scope_of(services, found))
    return scope and Forgotten(
        tenant=task.tenant, scope=scope, id=task.id, hard=False, cause="expired"
    )


async def _leave_memory(services: Services, marks: list[Forgotten]) -> None:
    """Write the marks, and wait until the holders of their indexes have done with them."""
    kafka = services.kafka
    sent = await for_each(
        marks, lambda mark: kafka.send(topics.OBSERVATIONS, mark.owner, key_of(mark), mark)
    )
    waiting: defaultdict[int, dict[bytes, int]] = defaultdict(dict)
    for mark, place in zip(marks, sent, strict=True):
        waiting[place.partition][key_of(mark).encode()] = place.offset
    for partition, offsets in waiting.items():
        position = min(offsets.values())
        while offsets:
            if position >= await kafka.end(topics.OBSERVATIONS, partition):
                await asyncio.sleep(0.1)
                continue
            records, position = await kafka.fetch(topics.OBSERVATIONS, partition, position)
            for record in records:
                if record.value is None:
                    offsets.pop(record.key or b"", None)
            on_progress.get()()


async def _leave_log(services: Services, at: int, task: Subject) -> None:
    """Free the id, unless somebody asked for the task to be forgotten."""
    found = await services.log.read(task)
    for replay in await replays_of(services, task, found):
        await _leave_log(services, at, replay)
    if steps.FORGOTTEN in found:
        freed = fate_of(found) == "expired"
        if freed:
            await mark_freed(services, task, at)
        # `remains` is how a crash here is found again, and `forgotten` has to outlast the rest.
        keys = sorted(without_marks(found), key=lambda key: key.startswith(f"{steps.REMAINS}/"))
        keys.sort(key=lambda key: key.startswith(SPENT))
        await services.log.tombstone(task, (k for k in keys if freed or not k.startswith(SPENT)))


async def _sweep(services: Services, failed: _Failures, tenant: str, before: float) -> None:
    """Delete the sources that no task uses and nobody has sent since, and what uploads left."""
    blobs = services.blobs
    for folder in ("uploads", "refused"):
        written = await blobs.written(f"{tenant}/{folder}")
        old = [path for path, at in written.items() if at < before]
        await for_each(old, lambda path: failed.note(path, blobs.delete(path)))

    async def unused(folder: str) -> set[str]:
        digests, used = set[str](), set[str]()
        for path, at in (await blobs.written(folder)).items():
            digests.add(digest := path.split("/")[2].removesuffix(".closing"))
            if path.startswith(marker(tenant, digest, "")) or (
                path.endswith(f"/{digest}") and at >= before
            ):
                used.add(digest)
        return digests - used

    async def delete(digest: str) -> None:
        if await unused(source_folder(tenant, digest)):  # The first look may be long ago.
            await failed.note(digest, release(services, tenant, digest))

    if digests := await unused(f"{tenant}/sources"):
        await mark_queued(services, tenant)
        await for_each(digests, delete)
