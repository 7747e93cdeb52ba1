"""Checking a request's bytes and keeping them, so that no later change to a file matters."""

import asyncio
from pathlib import Path

from ...processors.readers import detect, names_text
from ...schemas.checkpoints import Original, Snapshot
from ...schemas.errors import CitestreamError
from ...schemas.request import Source
from ..retention.sources import is_withheld
from ..runtime.blobs.checksums import sha256
from ..runtime.blobs.layout import original_ref
from ..runtime.blobs.sources import check_size, copy_source
from .task import Task


async def take_snapshot(task: Task) -> Snapshot:
    sources = (await task.request()).sources
    return Snapshot(run=task.work.run.id, sources=[await _keep(task, one) for one in sources])


async def _keep(task: Task, source: Source) -> Original:
    if source.text is not None:
        return await _keep_text(task, source, source.text.encode())
    if source.path is not None:
        return await _keep_file(task, source, source.path)
    return await _adopt_upload(task, source)


async def _keep_text(task: Task, source: Source, data: bytes) -> Original:
    _check_hash(source, digest := sha256(data))
    declared = source.media_type or (None if names_text(source.label) else "text/plain")
    media_type = detect(data, source.label, declared)
    await task.services.blobs.mark_used(task.ticket.tenant, digest, task.ticket.id, data)
    return Original(sha256=digest, bytes=len(data), media_type=media_type)


async def _keep_file(task: Task, source: Source, path: str) -> Original:
    blobs, tenant = task.services.blobs, task.ticket.tenant

    def copy(file: Path) -> Original:
        digest, size = copy_source(task.services.settings, tenant, path, file)
        _check_hash(source, digest)
        media_type = detect(file, source.label, source.media_type)
        return Original(sha256=digest, bytes=size, media_type=media_type)

    async with blobs.scratch(task.work.subject.folder) as file:
        original = await task.services.copying(lambda: copy(file))
        await blobs.mark_used(tenant, original.sha256, task.ticket.id)
        await blobs.write({original_ref(tenant, original.sha256): file})
    return original


def _check_hash(source: Source, digest: str) -> None:
    if source.sha256 and source.sha256 != digest:
        raise CitestreamError(
            "source_changed",
            f"{source.label} has the SHA-256 {digest}, not the request's {source.sha256}. "
            "Put the right file there, or send its hash under a new id.",
        )


async def _adopt_upload(task: Task, source: Source) -> Original:
    assert source.sha256
    blobs, ref = task.services.blobs, original_ref(task.ticket.tenant, source.sha256)
    size = None
    if not await is_withheld(task.services, task.ticket.tenant, source.sha256):
        await blobs.mark_used(task.ticket.tenant, source.sha256, task.ticket.id)
        size = await blobs.size(ref)
    if size is None:
        raise CitestreamError(
            "source_not_found",
            f"This tenant has uploaded no file with the SHA-256 of {source.label}.",
        )
    check_size(task.services.settings, size)
    async with blobs.files([ref]) as files:
        file = files[source.sha256]
        media_type = await asyncio.to_thread(detect, file, source.label, source.media_type)
    return Original(sha256=source.sha256, bytes=size, media_type=media_type)
