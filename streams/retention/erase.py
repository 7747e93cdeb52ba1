"""Ending a task for good: withholding what it published, and erasing what it stored.

Every part is safe to run again. What a task had is written to the log before any of it is
deleted, so a crash, a stage that was still at work and a late duplicate all find the same list.
"""

import time
from collections.abc import Collection

from ...processors.concurrency import gather_or_cancel
from ...schemas import steps
from ...schemas.checkpoints import Mark
from ...schemas.memory import Fate, Forgetting, Remains
from .. import topics
from ..runtime.blobs.checksums import sha256
from ..runtime.blobs.failures import NotDeleted
from ..runtime.blobs.layout import marker, original_ref
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Checkpoints, Subject
from ..runtime.telemetry import log
from .freed import without_marks
from .purge import request_purge
from .queued import mark_queued
from .remains import outcome_keys, survey
from .sources import FOR_MEMORY, release, withhold
from .turns import alone

#: Steps that keep an id from being used again. None of them, or of the next, holds text.
SPENT = tuple(f"{step}/" for step in (steps.FORGOTTEN, steps.ERASED))
_OUTLIVING = (*SPENT, *(f"{step}/" for step in (steps.REMAINS, steps.REPLAY, steps.OPERATION)))


def fate_of(found: Checkpoints) -> Fate | None:
    if steps.ERASED in found:
        return "erased"
    return found[steps.FORGOTTEN].fate if steps.FORGOTTEN in found else None


async def forget(
    services: Services,
    subject: Subject,
    fate: Fate,
    keep: Collection[str] = (),
    at: int | None = None,
) -> None:
    """End a task or an operation. The bytes whose hashes are in `keep` stay, for memory's sake.

    `at` is when the order reached Kafka, by whose clock runs are timed too.
    """
    blobs, tenant, kept = services.blobs, subject.tenant, subject.id + FOR_MEMORY
    if keep:
        await blobs.write({marker(tenant, digest, kept): b"" for digest in keep})
    found = await services.log.read(subject)
    if steps.FORGOTTEN not in found:
        mark = Forgetting(fate=fate, at=at or time.time_ns() // 10**6)
        found = await services.log.commit(subject, steps.FORGOTTEN, mark)
    if fate != "withheld" and fate_of(found) not in (fate, "erased"):
        await services.log.commit(subject, steps.ERASED, Mark())
    digests = await _clear(services, subject)
    if fate == "withheld":
        return
    for digest in digests - set(keep):
        if await blobs.size(marker(tenant, digest, kept)) == 0:
            await release(services, tenant, digest, kept)


async def erase(services: Services, subject: Subject) -> None:
    """Clear up after a stage or a duplicate that came too late. Its run is answered regardless."""
    found = await services.log.read(subject)
    if fate_of(found) != "withheld" and await _has_bytes(services, subject, found):
        # The `restore` lane may be the caller, so there is no waiting for it.
        await mark_queued(services, subject.tenant, wait=0)
    try:
        await _clear(services, subject)
    except NotDeleted as error:
        log.error("not erased", reason=error.message)
    if fate_of(await services.log.read(subject)) != "withheld":
        await request_purge(services)


async def replays_of(services: Services, original: Subject, found: Checkpoints) -> list[Subject]:
    """Less those that were rejected because their id was another task's."""
    subjects = [original._replace(id=f"{original.id}.{one}") for one in found.under(steps.REPLAY)]
    bindings = [(await services.log.read(subject)).get(steps.INPUT) for subject in subjects]
    pairs = zip(subjects, bindings, strict=True)
    return [subject for subject, bound in pairs if not bound or bound.replay_of == original.id]


def operations_of(task: Subject, found: Checkpoints) -> list[Subject]:
    return [Subject("operation", task.tenant, name) for name in found.under(steps.OPERATION)]


async def _has_bytes(services: Services, subject: Subject, found: Checkpoints) -> bool:
    remains = found.under(steps.REMAINS).values()
    refs = [original_ref(subject.tenant, digest) for one in remains for digest in one.digests]
    return any([await services.blobs.size(ref) is not None for ref in refs])


async def _clear(services: Services, subject: Subject) -> set[str]:
    """Carry out the subject's fate. Returns the hashes of its sources."""
    if subject.kind == "operation":
        await _clear_operation(services, subject)
        return set()
    async with alone(services, subject) as work:
        found = work.checkpoints
        if (fate := fate_of(found)) is None:
            # It expired while a stage stood still. What that stage then wrote belongs to no task.
            if (strays := without_marks(found)) and steps.INPUT not in found:
                await services.blobs.delete(f"{subject.folder}/")
                await services.log.tombstone(subject, strays)
            return set()
        for now in await survey(services, subject, found):
            if (step := steps.REMAINS / sha256(now.to_bytes())[:16]) not in found:
                await work.commit(step, now)
        remains = list(work.checkpoints.under(steps.REMAINS).values())

        await _unpublish(services, subject, remains)
        followers = [*await replays_of(services, subject, found), *operations_of(subject, found)]
        await gather_or_cancel(forget(services, one, fate) for one in followers)
        digests = await _digests(services, subject, remains)
        if fate == "withheld":
            await withhold(services, subject.tenant, digests)
            return digests
        await _delete(services, subject, digests, fate)
        await services.log.tombstone(
            subject, (key for key in found.records if not key.startswith(_OUTLIVING))
        )
    return digests


async def _unpublish(services: Services, subject: Subject, remains: list[Remains]) -> None:
    if context := {services.cache.key("context", ref) for one in remains for ref in one.context}:
        await services.cache.run("DEL", *context)
    keys = {
        (topic, key) for one in remains for topic in topics.ALL for key in one.keys.get(topic, ())
    }
    await gather_or_cancel(
        services.kafka.send(topic, subject.owner, key, None) for topic, key in keys
    )


async def _digests(services: Services, subject: Subject, remains: list[Remains]) -> set[str]:
    digests = {digest for one in remains for digest in one.digests}
    if any(one.unknown_digests for one in remains):
        markers = await services.blobs.glob(marker(subject.tenant, "*", subject.id))
        digests |= {path.split("/")[2] for path in markers}
    return digests


async def _delete(services: Services, subject: Subject, digests: set[str], fate: Fate) -> None:
    blobs, tenant = services.blobs, subject.tenant
    await blobs.delete(f"{subject.folder}/")
    for digest in digests:
        if fate == "expired":  # The bytes go by their own age: a queued task may have sent them.
            await blobs.delete(marker(tenant, digest, subject.id))
        else:
            await release(services, tenant, digest, subject.id)


async def _clear_operation(services: Services, subject: Subject) -> None:
    """Its checkpoints stay, so that it cannot be carried out again."""
    found = await services.log.read(subject)
    for key in outcome_keys(subject, found):
        await services.kafka.send(topics.RECEIPTS, subject.owner, key, None)
    if fate_of(found) != "withheld":
        await services.blobs.delete(f"{subject.folder}/")
