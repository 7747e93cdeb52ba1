"""Removing what a forgotten task left behind.

Every part is safe to run again. What a task had is written to the log before any of it is
deleted, so a crash, a stage that was still at work and a late duplicate all find the same list.
"""

import asyncio
from collections.abc import AsyncGenerator, Collection
from contextlib import AsyncExitStack, asynccontextmanager

from ...processors.concurrency import gather_or_cancel
from ...schemas import steps
from ...schemas.base import Model
from ...schemas.checkpoints import Binding, Mark, Ref
from ...schemas.evidence import Picture
from ...schemas.memory import Remains
from ...schemas.request import Request, Scope
from .. import topics
from ..runtime.blobs.store import closing, marker, sha256, source_folder
from ..runtime.runner import CHORE, Work, claim
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Checkpoints, Subject
from ..runtime.state.leases import Busy
from .purge import request_purge

#: Steps that outlive a task. None holds text.
_PERMANENT = tuple(
    f"{step}/" for step in (steps.FORGOTTEN, steps.REMAINS, steps.REPLAY, steps.OPERATION)
)

#: Any two neighbouring parts of evidence hold more than this, under any setting.
_TWO_PARTS = 190_000


class _Pictures(Model):
    pictures: list[Picture] = []


async def forget(services: Services, subject: Subject, keep: Collection[str] = ()) -> None:
    """End a task for good. The bytes whose hashes are in `keep` stay, for memory's sake."""
    blobs, kept = services.blobs, f"{subject.id}+memory"
    if keep:
        await blobs.write({marker(subject.tenant, digest, kept): b"" for digest in keep})
    if steps.FORGOTTEN not in await services.log.read(subject):
        await services.log.commit(subject, steps.FORGOTTEN, Mark())
    for digest in await _erase(services, subject):
        if digest not in keep and await blobs.size(marker(subject.tenant, digest, kept)) == 0:
            await _release(services, subject.tenant, digest, kept)


async def erase(services: Services, subject: Subject) -> None:
    """Clear up after a stage or a duplicate that came too late."""
    await _erase(services, subject)
    await request_purge(services)


async def scope_of(services: Services, found: Checkpoints) -> Scope | None:
    """The scope in which a task is remembered. A replay is not."""
    for remains in found.under(steps.REMAINS).values():
        if remains.scope:
            return remains.scope
    binding = found.get(steps.INPUT)
    request = await _request(services, binding)
    return request.scope if request and binding and not binding.replay_of else None


async def _erase(services: Services, subject: Subject) -> set[str]:
    """Returns the hashes of the task's sources."""
    blobs, cache = services.blobs, services.cache
    async with _alone(services, subject) as work:
        found = work.checkpoints
        now = await _survey(services, subject, found)
        if now != Remains() and (step := steps.REMAINS / sha256(now.to_bytes())[:16]) not in found:
            await work.commit(step, now)
        remains = list(work.checkpoints.under(steps.REMAINS).values())

        for label in found.under(steps.REPLAY):
            await _erase_replay(services, subject, label)
        for name in found.under(steps.OPERATION):
            await erase_operation(services, Subject("operation", subject.tenant, name))

        digests = {digest for one in remains for digest in one.digests}
        if any(one.unknown_digests for one in remains):
            markers = await blobs.glob(marker(subject.tenant, "*", subject.id))
            digests |= {path.split("/")[2] for path in markers}
        for digest in digests:
            await _release(services, subject.tenant, digest, subject.id)
        await blobs.delete(subject.folder)

        if context := {cache.key("context", ref) for one in remains for ref in one.context}:
            await cache.run("DEL", *context)
        keys = {
            (topic, key)
            for one in remains
            for topic in topics.ALL
            for key in one.keys.get(topic, ())
        }
        await gather_or_cancel(
            services.kafka.send(topic, subject.owner, key, None) for topic, key in keys
        )
        await services.log.tombstone(
            subject, (key for key in found.records if not key.startswith(_PERMANENT))
        )
    return digests


async def _survey(services: Services, subject: Subject, found: Checkpoints) -> Remains:
    """What the checkpoints and blobs that are still there tell of."""
    owner, outcomes = subject.owner, _outcome_keys(subject, found)
    request = await _request(services, found.get(steps.INPUT))
    snapshot, material = found.get(steps.SNAPSHOT), found.get(steps.MATERIAL)
    sources = request.sources if request else []
    digests = {one.sha256 for one in snapshot.sources} if snapshot else set[str]()
    digests |= {one.sha256 for one in sources if one.sha256 and not (one.path or one.text)}
    digests |= {sha256(one.text.encode()) for one in sources if one.text is not None}

    keys: dict[str, list[str]] = {"analyses": outcomes} if outcomes else {}
    for source, ref in zip(sources, material.sources if material else [], strict=False):
        parts, pictures = await _extent(services, ref)
        prefix = f"{owner}/{source.id}"
        keys.setdefault("evidence", []).extend(f"{prefix}/{n}" for n in range(1, parts + 1))
        keys.setdefault("media", []).extend(f"{prefix}/{n}" for n in range(pictures + 1))
    return Remains(
        scope=await scope_of(services, found) if request else None,
        digests=sorted(digests),
        unknown_digests=snapshot is None and any(one.path for one in sources),
        context=material.sources if material else [],
        keys=keys,
    )


def _outcome_keys(subject: Subject, found: Checkpoints) -> list[str]:
    family = steps.END if subject.kind == "task" else steps.OPERATION_END
    ends = [f"{subject.owner}/{run}" for run, _ in found.ends(family)]
    return [subject.owner, *ends] if steps.REPORT in found else ends


async def _request(services: Services, binding: Binding | None) -> Request | None:
    data = binding and await services.blobs.find(binding.request)
    intact = binding and data and binding.request.endswith(sha256(data))
    return Request.model_validate_json(data) if data and intact else None


async def _extent(services: Services, ref: Ref) -> tuple[int, int]:
    """At least as many evidence parts, and as many pictures, as were published for a source."""
    data = await services.blobs.find(ref) or b""
    parts = 2 * len(data) // _TWO_PARTS + 1
    if not ref.endswith(sha256(data)):  # Damaged or lost, so there is no telling.
        return max(parts, 100), services.settings.max_frames
    return parts, len((await asyncio.to_thread(_Pictures.model_validate_json, data)).pictures)


async def _release(services: Services, tenant: str, digest: str, user: str) -> None:
    """Give up a claim on some bytes, and delete them if it was the last.

    A task marks the bytes and then looks for our flag; we raise the flag and then look for marks.
    So one of us always sees the other.
    """
    blobs, flag = services.blobs, closing(tenant, digest)
    async with _alone(services, Subject("source", tenant, digest)):
        await blobs.write({flag: b""})
        try:
            ours = marker(tenant, digest, user)
            others = set(await blobs.glob(marker(tenant, digest, "*"))) - {ours}
            await blobs.delete(ours if others else source_folder(tenant, digest))
        finally:
            await blobs.delete(flag)


async def _erase_replay(services: Services, original: Subject, label: str) -> None:
    subject = original._replace(id=f"{original.id}.{label}")
    found = await services.log.read(subject)
    binding = found.get(steps.INPUT)
    if binding and binding.replay_of != original.id:  # The id was taken, and the replay rejected.
        return
    if steps.FORGOTTEN not in found:
        await services.log.commit(subject, steps.FORGOTTEN, Mark())
    await _erase(services, subject)


async def erase_operation(services: Services, subject: Subject) -> None:
    """Its checkpoints stay, so that it cannot be carried out again."""
    found = await services.log.read(subject)
    if steps.FORGOTTEN not in found:
        found = await services.log.commit(subject, steps.FORGOTTEN, Mark())
    await services.blobs.delete(subject.folder)
    for key in _outcome_keys(subject, found):
        await services.kafka.send(topics.RECEIPTS, subject.owner, key, None)


@asynccontextmanager
async def _alone(services: Services, subject: Subject) -> AsyncGenerator[Work]:
    async with AsyncExitStack() as exits:
        while True:
            try:
                work = await exits.enter_async_context(claim(services, subject, CHORE, "erase"))
                break
            except Busy:
                await asyncio.sleep(0.02)
        yield work
