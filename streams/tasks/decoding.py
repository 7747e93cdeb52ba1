"""Driving a reader over one source: piece by piece, across a pool, reusing what is known."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from ...processors import jobs, readers
from ...processors.analysis.mode import mode_named
from ...processors.concurrency import gather_or_cancel
from ...processors.readers.contract import Job, Piece
from ...schemas import steps
from ...schemas.base import Event, Model
from ...schemas.checkpoints import Original, Ref
from ...schemas.errors import CitestreamError, Outage, RetryableError
from ...schemas.request import Request, Source
from ..runtime.blobs.store import original_ref, source_folder
from ..runtime.telemetry import log
from .task import Task

#: A large file is given longer than the parse timeout: a second for each of these.
_BYTES_PER_SECOND = 100_000


class _Handover(Event):
    """What the quick lane leaves for the slow one: finished evidence, or readings and pieces."""

    ref: Ref | None = None
    parts: list[str | Piece] = []


class _Further(Model):
    more: list[Piece] = []


class Decoding:
    def __init__(self, task: Task, request: Request, source: Source, original: Original) -> None:
        settings = task.services.settings
        self._task = task
        self._blobs = task.services.blobs
        self._source = source
        self._original = original
        self._folder = source_folder(task.ticket.tenant, original.sha256)
        self._step = steps.READ / source.id
        self._handover = _Handover()
        # A long file takes its turn at the pool with the others, and does not queue all its pieces.
        self._turns = asyncio.Semaphore(settings.processes)
        self._job = Job(
            path=Path(),
            media_type=original.media_type,
            limits=settings.limits,
            speech=settings.speech,
            ocr_engine=settings.ocr_engine,
            charset=None if source.text is not None else readers.charset_of(source.media_type),
            language=request.language,
            frames=not mode_named(request.mode).sound_only,
            observations=source.observations,
            transcript=source.transcript,
        )
        recipe = readers.recipe(self._job)
        self._recipe = recipe and f"{self._folder}/recipe-{recipe}"

    @classmethod
    async def of(cls, task: Task) -> list[Self]:
        request = await task.request()
        originals = task.checkpoints[steps.SNAPSHOT].sources
        return [cls(task, request, *pair) for pair in zip(request.sources, originals, strict=True)]

    async def quickly(self) -> Ref | None:
        """The source's evidence, or None if slow pieces remain."""
        if self._step in self._task.checkpoints:
            return None
        ref = await self._reusable()
        if ref is None:
            async with self._opened() as job:
                first = await self._task.work.attempt(self._step, lambda: self._read(job, None))
                parts = [first.reading, *await self._quick_parts(job, first.more)]
            if any(isinstance(part, Piece) for part in parts):
                parts = [part.decode() if isinstance(part, bytes) else part for part in parts]
                self._handover = _Handover(parts=parts)
                return None
            readings = [part for part in parts if isinstance(part, bytes)]
            ref = await self._store(first.whole or await self._assemble(readings))
        self._handover = _Handover(ref=ref)
        return ref

    async def checkpoint(self) -> bytes:
        async def handover() -> bytes:
            return self._handover.to_bytes()

        return await self._task.work.blob_step(self._step, handover)

    async def slowly(self) -> Ref:
        handover = _Handover.model_validate_json(await self._task.work.stored(self._step))
        if ref := handover.ref or await self._reusable():
            return ref
        pieces = [part for part in handover.parts if isinstance(part, Piece)]
        async with self._opened() as job:
            read = dict(zip(pieces, await self._slow_readings(job, pieces), strict=True))
        groups = (read[p] if isinstance(p, Piece) else [p.encode()] for p in handover.parts)
        return await self._store(await self._assemble([one for group in groups for one in group]))

    async def _quick_parts(self, job: Job, pieces: list[Piece]) -> list[bytes | Piece]:
        async def follow(piece: Piece) -> list[bytes | Piece]:
            if piece.slow:
                return [piece]
            name = self._step / piece.name
            read = await self._task.work.attempt(name, lambda: self._read(job, piece))
            return [read.reading, *await self._quick_parts(job, read.more)]

        return [part for parts in await gather_or_cancel(map(follow, pieces)) for part in parts]

    async def _slow_readings(self, job: Job, pieces: list[Piece]) -> list[list[bytes]]:
        """For each piece, its reading and those of the pieces that it names."""
        work = self._task.work
        work.total += len(pieces)

        async def follow(piece: Piece) -> list[bytes]:
            async def read() -> bytes:
                return (await self._read(job, piece)).reading

            reading = await work.blob_step(self._step / piece.name, read)
            work.done += 1
            further = await self._slow_readings(job, _Further.model_validate_json(reading).more)
            return [reading, *(one for group in further for one in group)]

        return await gather_or_cancel(map(follow, pieces))

    async def _read(self, job: Job, piece: Piece | None) -> jobs.PieceRead:
        pools = self._task.services.pools
        pool = pools.slow if piece and piece.slow else pools.quick
        if pool is pools.quick:
            job = _without_key(job)
        allowance = self._original.bytes / _BYTES_PER_SECOND
        async with self._turns:
            call = partial(jobs.read_piece, job, piece)
            read = await pool.run(call, allowance)
        log.info("parsed", source=self._source.id, piece=piece and piece.name)
        if read.pixels:
            await self._blobs.write({f"{self._folder}/{k}": v for k, v in read.pixels.items()})
        return read

    async def _assemble(self, readings: list[bytes]) -> jobs.Assembled:
        call = partial(jobs.assemble, _without_key(self._job), readings)
        allowance = sum(map(len, readings)) / _BYTES_PER_SECOND
        return await self._task.services.pools.quick.run(call, allowance)

    async def _reusable(self) -> Ref | None:
        if not self._recipe or self._task.checkpoints[steps.INPUT].reparse:
            return None
        if not (names := await self._blobs.find(self._recipe)):
            return None
        refs = [f"{self._folder}/{name}" for name in names.decode().split()]
        try:
            async with self._blobs.files(refs):
                return refs[0]
        except CitestreamError:  # Damaged: decoding again writes it afresh.
            return None

    async def _store(self, evidence: jobs.Assembled) -> Ref:
        # Supplied text is this task's own, and must go when the task is forgotten.
        folder = self._folder if self._recipe else self._task.work.subject.folder
        ref = await self._blobs.put(folder, evidence.decoded)
        if self._recipe and evidence.is_reusable:
            names = [ref.rpartition("/")[2], *evidence.pictures]
            await self._blobs.write({self._recipe: " ".join(names).encode()})
        return ref

    @asynccontextmanager
    async def _opened(self) -> AsyncGenerator[Job]:
        """The job, on a checked local file. Its errors name the source."""
        digest = self._original.sha256
        try:
            async with self._blobs.files([original_ref(self._task.ticket.tenant, digest)]) as files:
                yield replace(self._job, path=files[digest])
        except (Outage, RetryableError):
            raise
        except CitestreamError as error:
            raise CitestreamError(error.code, f"{self._source.label}: {error.message}") from None


def _without_key(job: Job) -> Job:
    """Only slow pieces transcribe, so the processes that open every file never see that key."""
    if (hosted := job.speech.hosted) is None:
        return job
    keyless = job.speech.model_copy(update={"hosted": hosted.model_copy(update={"api_key": None})})
    return replace(job, speech=keyless)
