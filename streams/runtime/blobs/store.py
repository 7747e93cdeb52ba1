"""The blob store: a folder or any fsspec URL, written atomically and read against checksums."""

import asyncio
import shutil
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from ....processors.concurrency import uninterrupted
from ....schemas.checkpoints import Ref
from ....schemas.errors import CitestreamError, Outage
from ..retry import OutageRetry
from .backend import HOME, Backend, Conflict, Content, Write
from .checksums import check, checksum, file_sha256, sha256
from .failures import NotDeleted, Refusal, cause_of, kind_of
from .layout import closing, marker, original_ref
from .local_disk import LocalDisk

T = TypeVar("T")

_RECENT, _SMALL = 4096, 2**14
#: Larger blobs are handed over as files.
_IN_MEMORY = 8 * 2**20


def filesystem(url: str, setting: str) -> tuple[Any, str]:
    try:
        return url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise CitestreamError("bad_settings", f"{setting}: {error}") from None


class Blobs:
    def __init__(self, url: str, retry: OutageRetry) -> None:
        fs, root = filesystem(url, "CITESTREAM_BLOBS")
        self._backend = (LocalDisk if isinstance(fs, LocalFileSystem) else Backend)(fs, root)
        self._retry = retry
        self._recent: dict[Ref, bytes] = {}
        self._refusal: asyncio.Future[CitestreamError] | None = None

    def watch_for_refusal(self) -> asyncio.Future[CitestreamError]:
        """For a worker, which must stop if the whole store refuses it. Its work waits till then.

        Failing that work would fail every task in the backlog, with nowhere to keep an outcome.
        """
        self._refusal = asyncio.get_running_loop().create_future()
        return self._refusal

    def uri(self, path: str) -> str:
        return self._backend.uri(path)

    async def bind_to_log(self, log_id: str) -> None:
        """Record that this store belongs with a log."""
        await self._do(self._backend.prepare)
        await self.write({f"{HOME}/{log_id}": b""})

    async def serves(self, log_id: str) -> bool:
        return await self._do(lambda: self._backend.size(f"{HOME}/{log_id}") is not None)

    async def put(self, folder: str, data: bytes) -> Ref:
        """Store bytes under their own hash."""
        ref = f"{folder}/{await checksum(data)}"
        await self.write({ref: data})
        if len(data) <= _SMALL:
            self._recent[ref] = data
            if len(self._recent) > _RECENT:
                del self._recent[next(iter(self._recent))]
        return ref

    async def get_cached(self, ref: Ref) -> bytes:
        """Like `get`, but with no trip to the store for a small blob that this process just put."""
        return self._recent.get(ref) or await self.get(ref)

    async def write(self, files: Mapping[str, Content]) -> None:
        """A `Path` is a file from `scratch` or `spills`, and is moved."""
        await self._write(Write(files))

    async def create(self, files: Mapping[str, Content]) -> None:
        """Write the files that are missing. One that is there must hold the same bytes."""
        await self._write(Write(files, replace=False))

    async def _write(self, write: Write) -> None:
        """A write that landed after its caller was cancelled could outlast a forget."""
        await self._guarded(lambda: uninterrupted(self._backend.write(write)))

    async def get(self, ref: Ref, digest: str | None = None) -> bytes:
        """Bytes that match their hash, which is the end of `ref` unless given."""
        data = await self.find(ref)
        check(ref, None if data is None else await checksum(data), digest)
        return data or b""

    @asynccontextmanager
    async def opened(self, path: str, digest: str | None = None) -> AsyncGenerator[Content]:
        """Like `get`, but a large blob comes as a checked local file."""
        if (data := await self._read_small(path)) is not None:
            check(path, sha256(data), digest)
            yield data
        elif (await self.size(path) or 0) <= _IN_MEMORY:
            yield await self.get(path, digest)
        else:
            async with self._checked({path: digest}) as files:
                yield files[path]

    async def download(self, ref: Ref, target: Path) -> None:
        async with self._checked({ref: None}) as files:
            await asyncio.to_thread(shutil.copyfile, files[ref], target)

    async def find(self, path: str) -> bytes | None:
        if (data := await self._read_small(path)) is not None:
            return data
        return await self._do(lambda: self._backend.read(path))

    async def size(self, path: str) -> int | None:
        def measure() -> int | None:
            size = self._backend.size(path)
            return self._backend.require() if size is None else size

        return await self._briefly(measure)

    async def stamps(self, paths: list[str]) -> list[str | None]:
        """For each file, something that changes when it does; None if it is missing."""
        backend = self._backend

        def stamp(path: str) -> str | None:
            try:
                return backend.fs.ukey(backend.full(path))
            except FileNotFoundError:
                return backend.require()

        return await self._do(lambda: [stamp(path) for path in paths])

    async def mark_used(
        self, tenant: str, digest: str, task_id: str, original: bytes | None = None
    ) -> None:
        """Keep a source's folder from being erased, after waiting out an erasure that has begun."""
        files = {marker(tenant, digest, task_id): b""}
        if original is not None:
            files[original_ref(tenant, digest)] = original

        def is_marked() -> bool:
            backend, flag = self._backend, closing(tenant, digest)
            if backend.size(flag) and float(backend.read(flag) or 0) > time.time():
                return False
            return all(backend.size(path) is not None for path in files)

        while True:
            await self.write(files)
            if await self._briefly(is_marked):
                return
            await asyncio.sleep(0.05)

    async def written(self, folder: str) -> dict[str, float]:
        """When each file under a folder was last written."""
        return await self._do(lambda: self._backend.written(folder))

    async def tenants(self) -> list[str]:
        """Those that have stored something."""
        names = await self._do(lambda: self._backend.fs.ls(self._backend.root, detail=False))
        return sorted({str(name).rstrip("/").rpartition("/")[2] for name in names} - {HOME})

    async def glob(self, pattern: str) -> list[str]:
        found = await self._do(lambda: self._backend.fs.glob(self._backend.full(pattern)))
        return [self._backend.relative(str(full)) for full in found]

    async def delete(self, path: str) -> None:
        """Delete a file, or with a final slash a folder, and check that it is gone."""
        self._recent = {ref: data for ref, data in self._recent.items() if not ref.startswith(path)}

        def remove() -> None:
            try:
                self._backend.remove(path)
            except OSError as error:
                if kind_of(error) == "refused":
                    raise NotDeleted(path, error) from None
                raise

        await self._do(remove)

    @asynccontextmanager
    async def scratch(self, folder: str) -> AsyncGenerator[Path]:
        """A local file, for a blob that will go into `folder`."""
        file = await self._briefly(lambda: self._backend.scratch(folder))
        try:
            yield file
        finally:
            file.unlink(missing_ok=True)

    @asynccontextmanager
    async def spills(self, folder: str) -> AsyncGenerator[Path]:
        """A local folder, for any number of blobs that will go into `folder`."""
        made = await self._briefly(lambda: self._backend.spills(folder))
        try:
            yield made
        finally:
            shutil.rmtree(made, ignore_errors=True)

    @asynccontextmanager
    async def files(self, refs: list[Ref]) -> AsyncGenerator[dict[str, Path]]:
        """Local files, by SHA-256, each checked against it."""
        async with self._checked(dict.fromkeys(refs)) as files:
            yield {ref.rpartition("/")[2]: file for ref, file in files.items()}

    @asynccontextmanager
    async def _checked(self, digests: Mapping[str, str | None]) -> AsyncGenerator[dict[str, Path]]:
        def fetch(files: dict[str, Path]) -> None:
            for path, file in files.items():
                try:
                    self._backend.fetch(path, file)
                    found = file_sha256(file)
                except FileNotFoundError:
                    found = self._backend.require()
                check(path, found, digests[path])

        with self._backend.places(digests) as files:
            path = next(iter(digests), "")
            if len(digests) == 1 and (data := await self._read_small(path)) is not None:
                check(path, sha256(data), digests[path])
            else:
                await self._do(lambda: fetch(files))
            yield files

    async def _read_small(self, path: str) -> bytes | None:
        return await self._guarded(lambda: self._backend.read_small(path))

    async def _briefly(self, work: Callable[[], T]) -> T:
        return await self._guarded(lambda: self._backend.briefly(work))

    async def _do(self, work: Callable[[], T]) -> T:
        return await self._guarded(lambda: asyncio.to_thread(work))

    async def _guarded(self, call: Callable[[], Awaitable[T]]) -> T:
        async def attempt() -> T:
            try:
                return await call()
            except CitestreamError:
                raise
            except Conflict as conflict:
                raise CitestreamError(
                    "artifact_conflict",
                    f"{conflict} exists with other content, and was left as it is. "
                    "Move it away and send the request again.",
                ) from None
            except Exception as error:
                if kind_of(error) == "bug":
                    raise
                raise await self._failure(error) from None

        return await self._retry(attempt)

    async def _failure(self, error: Exception) -> CitestreamError:
        away = Outage("blobs_unavailable", f"The blob store: {cause_of(error)}")
        if kind_of(error) == "away":
            return away
        refusal = Refusal(error)
        if self._refusal is None:
            return refusal
        try:
            await asyncio.to_thread(self._probe)
        except Exception as second:
            if kind_of(second) == "refused" and not self._refusal.done():
                self._refusal.set_result(refusal)
            return away
        # Only some paths are refused. Stopping would let one task stop every worker in turn.
        return refusal

    def _probe(self) -> None:
        fs, path = self._backend.fs, self._backend.full(f"{HOME}/probe")
        fs.pipe_file(path, b"")
        fs.cat_file(path)
