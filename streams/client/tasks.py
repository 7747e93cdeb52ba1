"""Sending requests and getting their outcomes."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Unpack

from ...schemas import steps
from ...schemas.commands import Cancel
from ...schemas.errors import CitestreamError, Outage
from ...schemas.evidence import Document, Evidence
from ...schemas.outcome import Outcome, Report
from ...schemas.progress import Progress
from ...schemas.request import Request, Source
from .. import topics
from ..runtime.blobs.sources import check_size, copy
from ..runtime.blobs.store import original_ref
from ..runtime.state.checkpoint_log import Subject
from .composing import File, Options, compose, source_ids, valid
from .connection import Connection

Cancelled = Literal["cancelled", "completed", "unknown"]


class Tasks(Connection):
    async def analyze(
        self,
        *files: File,
        on_request: Callable[[Request], None] = lambda _: None,
        on_progress: Callable[[Progress], None] | None = None,
        on_sent: Callable[[Request, str], None] = lambda *_: None,
        **options: Unpack[Options],
    ) -> Outcome:
        """Analyse files on this machine. Called again with the same ones, it resumes."""
        request = await self.prepare(*files, **options)
        derived, number = not options.get("id") and request.id, 1
        while True:
            on_request(request)
            outcome = await self.run(request, on_progress, on_sent)
            # The id of a file that was forgotten earlier is spent. One forgotten just now stays so.
            error = outcome.error
            if not (derived and error and (error.code, error.stage) == ("forgotten", "restore")):
                return outcome
            number += 1
            options["id"] = f"{derived}-{number}"
            request = await self.prepare(*files, **options)

    async def prepare(self, *files: File, **options: Unpack[Options]) -> Request:
        """Upload files, and make the request that `analyze` would send."""
        paths = [Path(file) for file in files]
        tenant = options.get("tenant") or "default"
        sources = [
            await self.upload(path, tenant=tenant, id=name)
            for path, name in zip(paths, source_ids(paths), strict=True)
        ]
        return compose(self.settings, paths, sources, options)

    async def upload(self, file: File, *, tenant: str = "default", id: str = "file") -> Source:
        """Put a file in the blob store, and return a source that names it by hash."""
        path = Path(file)
        valid(Cancel, tenant=tenant, task_id=id)

        def copy_to(scratch: Path) -> str:
            try:
                with path.open("rb") as source:
                    check_size(self.settings, path.stat().st_size)
                    return copy(self.settings, source, scratch)[0]
            except OSError as error:
                raise CitestreamError("source_unreadable", f"{path}: {error.strerror}.") from None

        async with self._blobs.scratch(f"{tenant}/uploads") as scratch:
            digest = await asyncio.to_thread(copy_to, scratch)
            await self._blobs.put_file(original_ref(tenant, digest), scratch)
        name = path.name.encode(errors="replace").decode()
        return Source(id=id, sha256=digest, name=name)

    async def submit(self, request: Request | dict[str, Any]) -> str:
        """Send a request, and return its run's name once Kafka has it."""
        request = _request(request)
        owner = f"{request.tenant}/{request.id}"
        data = request.model_dump_json(exclude_defaults=True).encode()
        sent = await self._kafka.send(topics.REQUESTS, owner, owner, data)
        return f"{sent.partition}-{sent.offset}"

    async def run(
        self,
        request: Request | dict[str, Any],
        on_progress: Callable[[Progress], None] | None = None,
        on_sent: Callable[[Request, str], None] = lambda *_: None,
    ) -> Outcome:
        """Send a request and wait for its outcome. `on_sent` hears the run's name."""
        request = _request(request)
        subject = Subject("task", request.tenant, request.id)
        async with self._expecting(topics.ANALYSES, subject.owner) as records:
            run = await self.submit(request)
            on_sent(request, run)
            watcher = on_progress and asyncio.create_task(self._report(subject, on_progress))
            try:
                data = await self._answer(records, run)
            finally:
                if watcher:
                    watcher.cancel()
                    await asyncio.wait([watcher], timeout=1)
        return await self._whole(data)

    async def outcome(self, task_id: str, *, tenant: str = "default") -> Outcome | None:
        """The completed outcome, or else the latest. None while a first run is still at work."""
        data = await self._published(task_id, tenant)
        return await self._whole(data) if data else None

    async def watch(
        self, *, tenant: str | None = None, from_start: bool = False
    ) -> AsyncGenerator[Outcome]:
        """Outcomes as they are published. One may come more than once."""
        prefix = f"{tenant}/".encode() if tenant else b""
        async for record in await self._follow(topics.ANALYSES, from_start):
            if record.value and (record.key or b"").startswith(prefix):
                yield Outcome.model_validate_json(record.value)

    async def cancel(
        self, task_id: str, *, tenant: str = "default", run: str | None = None
    ) -> Cancelled:
        """Stop the task's runs so far, those that no worker has seen yet too. A new run resumes.

        With `run`, only that one.
        """
        result = await self._ask(valid(Cancel, tenant=tenant, task_id=task_id, run=run))
        assert isinstance(result, dict)
        return "completed" if result["completed"] else "cancelled" if result["known"] else "unknown"

    async def artifact(self, outcome: Outcome, file: str) -> bytes:
        """One of an outcome's files, checked against its hash."""
        folder = Subject("task", outcome.tenant, outcome.task_id).folder
        for artifact in outcome.artifacts:
            if artifact.file == file:
                return await self._blobs.get(f"{folder}/report/{file}", artifact.sha256)
        raise CitestreamError("artifact_not_found", f"Task {outcome.task_id} has no {file}.")

    async def evidence(self, outcome: Outcome) -> list[Evidence]:
        """A completed task's evidence, as it stands on the `evidence` topic."""
        lines = (await self.artifact(outcome, "evidence.jsonl")).splitlines()
        limit = self.settings.max_event_bytes
        documents = map(Document.model_validate_json, lines)
        return [p for one in documents for p in one.parts(outcome.tenant, outcome.task_id, limit)]

    async def save(self, outcome: Outcome, folder: File) -> Path:
        """Write the outcome, its reports and its originals: all that `citestream verify` needs."""
        folder = Path(folder)
        data = outcome.to_bytes()
        if outcome.status == "completed":
            data = await self._published(outcome.task_id, outcome.tenant) or data
        files = {one.file: await self.artifact(outcome, one.file) for one in outcome.artifacts}
        try:
            _check_free(folder, outcome)
            (folder / "sources").mkdir(parents=True, exist_ok=True)
            for name, content in (files | {"outcome.json": data}).items():
                (folder / name).write_bytes(content)
            for source in outcome.sources:
                target = folder / "sources" / (source.sha256 + Path(source.name).suffix)
                await self._blobs.download(original_ref(outcome.tenant, source.sha256), target)
        except OSError as error:
            raise CitestreamError("cannot_save", f"{folder}: {error.strerror}.") from None
        return folder

    async def _published(self, task_id: str, tenant: str) -> bytes | None:
        valid(Cancel, tenant=tenant, task_id=task_id)
        _, log = await self._open_index()
        found = await log.read(Subject("task", tenant, task_id))
        if steps.INPUT not in found or steps.FORGOTTEN in found:
            raise CitestreamError("task_not_found", f"Tenant {tenant} has no task {task_id}.")
        if report := found.get(steps.REPORT):
            return await self._blobs.get(report.ref)
        last = found.last_end()
        return await self._blobs.get(last[1].outcome) if last else None

    async def _whole(self, data: bytes) -> Outcome:
        """An outcome, with the analysis put back if it was too big for the broker."""
        outcome = Outcome.model_validate_json(data)
        if outcome.analysis_ref is None:
            return outcome
        report = Report.model_validate_json(await self.artifact(outcome, outcome.analysis_ref.file))
        return outcome.model_copy(update=dict(report))

    async def _report(self, subject: Subject, on_progress: Callable[[Progress], None]) -> None:
        while True:
            await asyncio.sleep(0.7)
            with suppress(Outage):
                cache, _ = await self._open_index()
                if data := await cache.once("GET", cache.key("progress", str(subject))):
                    on_progress(Progress.model_validate_json(data))


def _request(request: Request | dict[str, Any]) -> Request:
    return request if isinstance(request, Request) else valid(Request, **request)


def _check_free(folder: Path, outcome: Outcome) -> None:
    """A folder that holds a user's own `report.md`, and no saved outcome, is not written over."""
    taken = [one.file for one in outcome.artifacts if (folder / one.file).exists()]
    if taken and not (folder / "outcome.json").exists():
        raise CitestreamError(
            "cannot_save",
            f"{folder / taken[0]} exists and is not a saved report's. Use another folder.",
        )
