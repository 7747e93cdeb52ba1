"""Driving a reader over one source: piece by piece, across a pool, reusing what is known."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from itertools import count, repeat
from pathlib import Path
from typing import Self

from ...processors import jobs, readers
from ...processors.analysis.mode import mode_named
from ...processors.concurrency import gather_or_cancel
from ...processors.readers.contract import Job, Piece
from ...processors.readers.formats import CSV
from ...processors.stored import Data, size_of
from ...schemas import steps
from ...schemas.base import Event, Model
from ...schemas.checkpoints import Original, Ref
from ...schemas.errors import CitestreamError, Outage, RetryableError
from ...schemas.request import Request, Source
from ..runtime.blobs.layout import original_ref, source_folder
from ..runtime.telemetry import log
from .evidence import check_taken, digest_of
from .task import Task, is_brief

#: Large readings get longer than the parse timeout to be joined: a second for each of these.
_BYTES_PER_SECOND = 100_000
#: Plain text of no more bytes has evidence that is small enough to come back through a pipe.
_SMALL_BYTES = 2**15


class _Kept(Model):
    """A large reading, in a blob of its own."""

    ref: Ref


class _Handover(Event):
    """What the quick lane leaves for the slow one: finished evidence, or readings and pieces."""

    ref: Ref | None = None
    parts: list[str | Piece | _Kept] = []


class _Further(Model):
    more: list[Piece] = []


class Decoding:
    def __init__(self, task: Task, request: Request, source: Source, original: Original) -> None:
        settings = task.services.settings
        self._task = task
        self._blobs = task.services.blobs
        self._request = request
        self._source = source
        self._original = original
        self._folder = source_folder(task.ticket.tenant, original.sha256)
        self._step = steps.READ / source.id
        self._handover = _Handover()
        self._spills: Iterator[Path | None] = repeat(None)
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
            speakers=request.speakers,
            frames=not mode_named(request.mode).sound_only,
            observations=source.observations,
            transcript=source.transcript,
        )
        recipe = readers.recipe(self._job)
        # Reading a short text again costs less than looking for its evidence.
        is_short = source.text is not None and original.bytes <= _SMALL_BYTES // 2
        self._recipe = None if is_short else recipe
        # Supplied text is this task's own, and must go when the task is forgotten.
        self._home = self._folder if recipe else task.work.subject.folder

    @classmethod
    async def of(cls, task: Task) -> list[Self]:
        request = await task.request()
        originals = task.checkpoints[steps.SNAPSHOT].sources
        return [cls(task, request, *pair) for pair in zip(request.sources, originals, strict=True)]

    async def quickly(self) -> Ref | None:
        """The source's evidence, or None if slow pieces remain."""
        if self._step in self._task.checkpoints:
            return None
        self._refuse_early()
        if (ref := await self._reusable()) is None:
            async with self._spilling():
                ref = await self._read_quickly()
        if ref:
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
        async with self._spilling(), AsyncExitStack() as exits:
            readings: list[Data] = []
            for part in handover.parts:
                if isinstance(part, _Kept):
                    files = await exits.enter_async_context(self._blobs.files([part.ref]))
                    readings += files.values()
                else:
                    readings += read[part] if isinstance(part, Piece) else [part.encode()]
            return await self._store(await self._assemble(readings))

    def _refuse_early(self) -> None:
        """A CSV file's evidence is larger than the file, so there is no need to read it first."""
        if readers.reader_of(self._job.media_type) is CSV:
            check_taken(self._request, self._original.bytes, self._task.services.settings)

    async def _read_quickly(self) -> Ref | None:
        async with self._opened() as job:
            first = await self._task.work.attempt(self._step, lambda: self._read(job, None))
            parts = [first.reading, *await self._quick_parts(job, first.more)]
        readings = [part for part in parts if not isinstance(part, Piece)]
        if len(readings) == len(parts):
            return await self._store(first.whole or await self._assemble(readings))
        self._handover = _Handover(parts=[await self._handed_over(part) for part in parts])
        return None

    async def _handed_over(self, part: Data | Piece) -> str | Piece | _Kept:
        if isinstance(part, Path):
            ref = f"{self._task.work.subject.folder}/{await digest_of(part)}"
            await self._blobs.write({ref: part})
            return _Kept(ref=ref)
        return part.decode() if isinstance(part, bytes) else part

    async def _quick_parts(self, job: Job, pieces: list[Piece]) -> list[Data | Piece]:
        async def follow(piece: Piece) -> list[Data | Piece]:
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
                reading = (await self._read(job, piece)).reading
                assert isinstance(reading, bytes), "Slow pieces are given no file to spill to."
                return reading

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
        allowance = self._original.bytes / readers.reader_of(job.media_type).bytes_per_second
        async with self._turns:
            call = partial(jobs.read_piece, job, piece, next(self._spills))
            read = await pool.run(call, allowance, not piece and is_brief(self._request))
        log.info("parsed", source=self._source.id, piece=piece and piece.name)
        if read.pixels:
            await self._blobs.write({f"{self._folder}/{k}": v for k, v in read.pixels.items()})
        return read

    async def _assemble(self, readings: list[Data]) -> jobs.Assembled:
        call = partial(jobs.assemble, _without_key(self._job), readings, next(self._spills))
        allowance = sum(map(size_of, readings)) / _BYTES_PER_SECOND
        return await self._task.services.pools.quick.run(call, allowance)

    async def _reusable(self) -> Ref | None:
        if not self._recipe or self._task.checkpoints[steps.INPUT].reparse:
            return None
        if not (names := await self._blobs.find(f"{self._folder}/recipe-{self._recipe}")):
            return None
        refs = [f"{self._folder}/{name}" for name in names.decode().split()]
        try:
            async with self._blobs.files(refs):
                return refs[0]
        except CitestreamError:  # Damaged: decoding again writes it afresh.
            return None

    async def _store(self, evidence: jobs.Assembled) -> Ref:
        digest = await digest_of(evidence.decoded)
        files = {f"{self._home}/{digest}": evidence.decoded}
        # Its own recipe may differ from ours, if reading it installed a model.
        if self._recipe and evidence.recipe:
            names = " ".join([digest, *evidence.pictures])
            files[f"{self._folder}/recipe-{evidence.recipe}"] = names.encode()
        await self._blobs.write(files)
        return f"{self._home}/{digest}"

    @asynccontextmanager
    async def _spilling(self) -> AsyncGenerator[None]:
        """Meanwhile, a process may write a large result to a scratch file."""
        may_unpack = readers.reader_of(self._job.media_type).extract
        if self._original.bytes <= _SMALL_BYTES and not may_unpack:
            yield
            return
        async with self._blobs.spills(self._home) as folder:
            self._spills = (folder / str(number) for number in count())
            try:
                yield
            finally:
                self._spills = repeat(None)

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
