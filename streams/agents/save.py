"""save: record the evidence, and publish it with the descriptors of its media."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ...processors import jobs
from ...processors.concurrency import gather_or_cancel
from ...schemas.checkpoints import Material, Original, Snapshot
from ...schemas.evidence import Media
from ..recall.ingest import remember_evidence
from ..runtime.blobs.store import source_folder
from ..runtime.runner import Interrupted
from ..tasks.task import Task, stage
from .understand import lane_for

T = TypeVar("T")

#: Smaller evidence is quicker to work on here than to send to another process.
_INLINE_BYTES = 2**17


@stage("save")
async def save(task: Task) -> None:
    async def parsed() -> Material:
        assert task.ticket.material
        return task.ticket.material

    await task.work.step("material", Material, parsed)
    # An eraser that came before this checkpoint does not know what would be published.
    if "forgotten" in task.checkpoints:
        raise Interrupted

    originals = task.checkpoints.require("snapshot", Snapshot).sources
    sources = await task.sources(task.context)
    await gather_or_cancel(_publish(task, *pair) for pair in zip(sources, originals, strict=True))
    await remember_evidence(task, sources)

    if task.ticket.stop_after == "material":
        return await task.end("paused")
    return await task.forward(await lane_for(task))


async def on_evidence(task: Task, source: jobs.Packed, call: Callable[[], T]) -> T:
    """Run a `partial` over a source's evidence, in another process if there is much of it."""
    if len(source.decoded) < _INLINE_BYTES:
        return call()
    return await task.services.pools.analysis.run(call, task.ticket.replay)


async def _publish(task: Task, source: jobs.Packed, original: Original) -> None:
    services, tenant, owner = task.services, task.ticket.tenant, task.work.subject.owner
    limit = services.settings.max_event_bytes
    call = partial(jobs.evidence_events, tenant, task.ticket.id, source, limit)
    parts, decoder, pictures = await on_evidence(task, source, call)

    folder = services.blobs.uri(source_folder(tenant, source.sha256))
    describe = partial(
        Media, tenant=tenant, task_id=task.ticket.id, source_id=source.id, decoder=decoder
    )
    media = [describe(kind="snapshot", uri=f"{folder}/{source.sha256}", **dict(original))]
    for picture in pictures:
        kind = "image" if picture.start_ms is None else "frame"
        fields = picture.model_dump(by_alias=False, exclude={"start_ms"})
        media.append(describe(kind=kind, uri=f"{folder}/{picture.sha256}", **fields))

    records = [("evidence", n, part) for n, part in enumerate(parts, 1)]
    records += [("media", n, descriptor.to_bytes()) for n, descriptor in enumerate(media)]
    await gather_or_cancel(
        services.kafka.send(topic, owner, f"{owner}/{source.id}/{n}", value)
        for topic, n, value in records
    )
