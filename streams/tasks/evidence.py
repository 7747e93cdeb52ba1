"""Publishing a source's evidence, and the descriptors of its media."""

from functools import partial

from ...processors import jobs
from ...processors.concurrency import gather_or_cancel
from ...schemas.checkpoints import Original
from ...schemas.evidence import Media
from .. import topics
from ..runtime.blobs.store import source_folder
from .task import Task

#: Smaller evidence is quicker to work on here than to send to another process.
_INLINE_BYTES = 2**17


async def publish_evidence(task: Task, source: jobs.Packed, original: Original) -> None:
    services, tenant, owner = task.services, task.ticket.tenant, task.work.subject.owner
    limit, metadata = services.settings.max_event_bytes, (await task.request()).metadata
    call = partial(jobs.evidence_events, tenant, task.ticket.id, source, limit, metadata)
    if len(source.decoded) < _INLINE_BYTES:
        parts, decoder, pictures = call()
    else:
        parts, decoder, pictures = await services.pools.analysis.run(call)

    folder = services.blobs.uri(source_folder(tenant, source.sha256))
    describe = partial(
        Media, tenant=tenant, task_id=task.ticket.id, source_id=source.id, decoder=decoder
    )
    media = [describe(kind="snapshot", uri=f"{folder}/{source.sha256}", **dict(original))]
    for picture in pictures:
        kind = "image" if picture.start_ms is None else "frame"
        fields = picture.model_dump(by_alias=False, exclude={"start_ms"})
        media.append(describe(kind=kind, uri=f"{folder}/{picture.sha256}", **fields))

    send, key = services.kafka.send, f"{owner}/{source.id}"
    await gather_or_cancel(
        [
            *(send(topics.EVIDENCE, owner, f"{key}/{n}", part) for n, part in enumerate(parts, 1)),
            *(send(topics.MEDIA, owner, f"{key}/{n}", one) for n, one in enumerate(media)),
        ]
    )
