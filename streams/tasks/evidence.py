"""A task's stored evidence: opening it, publishing it, and copying it into a report."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from ...processors.concurrency import gather_or_cancel, uninterrupted
from ...processors.events import event_bytes
from ...processors.jobs import Packed, check_held
from ...processors.stored import Data, Stored, gathered, too_much_evidence
from ...schemas import steps
from ...schemas.checkpoints import Original, Ref
from ...schemas.evidence import Media
from ...schemas.request import Request
from .. import topics
from ..runtime.blobs.checksums import checksum, file_sha256
from ..runtime.blobs.layout import source_folder
from ..runtime.runner import on_progress
from ..settings import Settings
from .task import Task

T = TypeVar("T")

#: Once a task holds this much evidence, that of its other sources stays in files.
_HELD_BYTES = 16 * 2**20
#: Less is quicker to work on here than in another thread.
_INLINE_BYTES = 2**20
#: Of a source that is in a file. All of a task's sources may be published at once.
_EVENTS_IN_FLIGHT = 2


def check_taken(request: Request, size: int, settings: Settings) -> None:
    """Refuse more evidence than the request's scope or mode takes."""
    if request.scope and size > settings.max_remembered_bytes:
        most = settings.max_remembered_bytes
        raise too_much_evidence("a scope's memory", most, "CITESTREAM_MAX_REMEMBERED_BYTES")
    check_held(request, size, settings.max_context_bytes)


@asynccontextmanager
async def task_evidence(task: Task, cached: bool = True) -> AsyncGenerator[list[Packed]]:
    """The evidence of each source. Unless `cached`, it comes straight from the blob store."""
    sources = (await task.request()).sources
    originals = task.checkpoints[steps.SNAPSHOT].sources
    refs = task.checkpoints[steps.MATERIAL].sources
    blobs, packed, held = task.services.blobs, list[Packed](), 0
    async with AsyncExitStack() as exits:
        for source, original, ref in zip(sources, originals, refs, strict=True):
            if held > _HELD_BYTES:
                [data] = (await exits.enter_async_context(blobs.files([ref]))).values()
            else:
                opened = _context(task, ref) if cached else blobs.opened(ref)
                data = await exits.enter_async_context(opened)
                held += len(data) if isinstance(data, bytes) else 0
            packed.append(Packed(source.id, source.label, original.sha256, data, source.replaces))
        yield packed


@asynccontextmanager
async def _context(task: Task, ref: Ref) -> AsyncGenerator[Data]:
    """Evidence from Redis, or from the blob store if it is large or has expired there."""
    cache, seconds = task.services.cache, task.services.settings.context_seconds
    key = cache.key("context", ref)
    data = await cache.run("GETEX", key, "EX", seconds)
    if data is not None and ref.endswith(await checksum(data)):
        yield data
        return
    async with task.services.blobs.opened(ref) as data:
        if isinstance(data, bytes):
            cache.post("SET", key, data, "EX", seconds)
        yield data


def drop_context(task: Task) -> None:
    cache = task.services.cache
    if refs := task.checkpoints[steps.MATERIAL].sources:
        cache.post("DEL", *(cache.key("context", ref) for ref in refs))


async def publish_evidence(task: Task, source: Packed, original: Original) -> None:
    services, tenant, owner = task.services, task.ticket.tenant, task.work.subject.owner
    bare = await _aside(source.size, source.without_blocks)

    folder = services.blobs.uri(source_folder(tenant, source.sha256))
    describe = partial(
        Media, tenant=tenant, task_id=task.ticket.id, source_id=source.id, decoder=bare.decoder
    )
    media = [describe(kind="snapshot", uri=f"{folder}/{source.sha256}", **dict(original))]
    for picture in bare.pictures:
        kind = "image" if picture.start_ms is None else "frame"
        fields = picture.model_dump(by_alias=False, exclude={"start_ms"})
        media.append(describe(kind=kind, uri=f"{folder}/{picture.sha256}", **fields))

    envelope = bare.envelope(tenant, task.ticket.id, (await task.request()).metadata)
    events = event_bytes(Stored.of(source.decoded), envelope, services.settings.max_event_bytes)
    send, key = services.kafka.send, f"{owner}/{source.id}"

    async def send_parts(parts: Iterator[tuple[int, bytes]]) -> None:
        most = _EVENTS_IN_FLIGHT if isinstance(source.decoded, Path) else None
        while some := await _aside(source.size, lambda: list(islice(parts, most))):
            await gather_or_cancel(send(topics.EVIDENCE, owner, f"{key}/{n}", p) for n, p in some)
            on_progress.get()()

    described = (send(topics.MEDIA, owner, f"{key}/{n}", one) for n, one in enumerate(media))
    await gather_or_cancel([send_parts(enumerate(events, 1)), *described])


@asynccontextmanager
async def report_spills(task: Task, sources: list[Packed]) -> AsyncGenerator[Path | None]:
    """A folder for the report's files that hold all the evidence, if that is large."""
    if all(isinstance(source.decoded, bytes) for source in sources):
        yield None
        return
    async with task.services.blobs.spills(task.work.subject.folder) as folder:
        yield folder


async def evidence_file(task: Task, sources: list[Packed], spills: Path | None) -> Data:
    """The content of `evidence.jsonl`."""

    def lines() -> Iterator[bytes]:
        return chain.from_iterable(source.line() for source in sources)

    if spills is None:
        return b"".join(lines())
    return await spilled(task, lines, spills / "evidence.jsonl")


async def spilled(task: Task, slices: Callable[[], Iterable[bytes]], file: Path) -> Data:
    """`gathered`, in a thread. One that outlived its task could write after a forget."""
    return await task.services.retry(
        lambda: uninterrupted(asyncio.to_thread(gathered, slices(), file))
    )


async def digest_of(data: Data) -> str:
    if isinstance(data, bytes):
        return await checksum(data)
    return await asyncio.to_thread(file_sha256, data)


async def _aside(size: int, work: Callable[[], T]) -> T:
    return work() if size < _INLINE_BYTES else await asyncio.to_thread(work)
