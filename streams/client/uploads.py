"""Putting files in the blob store, so that none lies there where forgetting cannot find it."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from ...schemas.commands import Cancel
from ...schemas.errors import CitestreamError
from ...schemas.request import Source
from ..runtime.blobs.failures import is_full
from ..runtime.blobs.layout import original_ref
from ..runtime.blobs.sources import check_size, copy
from .composing import File, valid
from .connection import Connection


class Uploads(Connection):
    async def upload(self, file: File, *, tenant: str = "default", id: str = "file") -> Source:
        """Put a file in the blob store, and return a source that names it by hash."""
        async with self._uploading(tenant, [(Path(file), id)]) as [source]:
            return source

    @asynccontextmanager
    async def _uploading(
        self, tenant: str, files: Iterable[tuple[Path, str]]
    ) -> AsyncGenerator[list[Source]]:
        """A source for each file and id. They are stored only if the body raises nothing."""
        async with AsyncExitStack() as exits:
            sources: list[Source] = []
            copies: dict[str, Path] = {}
            for path, source_id in files:
                valid(Cancel, tenant=tenant, task_id=source_id)
                scratch = await exits.enter_async_context(self._blobs.scratch(f"{tenant}/uploads"))
                digest = await asyncio.to_thread(self._copy, path, scratch)
                copies[digest] = scratch
                name = path.name.encode(errors="replace").decode()
                sources.append(Source(id=source_id, sha256=digest, name=name))
            yield sources
            for digest, scratch in copies.items():
                await self._blobs.write({original_ref(tenant, digest): scratch})

    def _copy(self, path: Path, scratch: Path) -> str:
        try:
            with path.open("rb") as source:
                check_size(self.settings, path.stat().st_size, path.name)
                return copy(self.settings, source, scratch)[0]
        except OSError as error:
            if is_full(error):
                message = f"No space is left on the disk that holds {scratch.parent}. Free some."
                raise CitestreamError("disk_full", message) from None
            raise CitestreamError("source_unreadable", f"{path}: {error.strerror}.") from None
