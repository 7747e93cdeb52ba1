"""Sending requests and getting their outcomes."""

import asyncio
import shutil
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Unpack

from pydantic_core import to_json

from ...schemas import steps
from ...schemas.commands import Cancel
from ...schemas.errors import CitestreamError, Outage
from ...schemas.outcome import Outcome, Report
from ...schemas.progress import Progress
from ...schemas.request import Request
from .. import topics
from ..retention.refusals import note_refusal
from ..runtime.blobs.backend import Content
from ..runtime.blobs.layout import original_ref
from ..runtime.state.checkpoint_log import Checkpoints, Subject
from .composing import File, Options, compose, source_ids, valid
from .uploads import Uploads

Cancelled = Literal["cancelled", "completed", "unknown"]


class Tasks(Uploads):
    async def analyze(
        self,
        *files: File,
        on_request: Callable[[Request], None] = lambda _: None,
        on_progress: Callable[[Progress], None] | None = None,
        on_sent: Callable[[Request, str], None] = lambda _request, _run: None,
        **options: Unpack[Options],
    ) -> Outcome:
        """Analyse files on this machine. Called again with the same ones, it resumes."""
        request = await self.prepare(*files, **options)
        derived, number, is_resent = not options.get("id") and request.id, 1, False
        while True:
            on_request(request)
            outcome = await self.run(request, on_progress, on_sent)
            fault = outcome.error and (outcome.error.code, outcome.error.stage)
            # The id of a file that was forgotten earlier is spent. One forgotten just now stays so.
            if derived and fault in (("forgotten", "restore"), ("expired", "restore")):
                number += 1
                options["id"] = f"{derived}-{number}"
            elif fault == ("source_not_found", "parse") and not is_resent:
                is_resent = True  # Another task on the same bytes was erased as we uploaded them.
            else:
                return outcome
            request = await self.prepare(*files, **options)

    async def prepare(self, *files: File, **options: Unpack[Options]) -> Request:
        """Upload files, and make the request that `analyze` would send."""
        paths = [Path(file) for file in files]
        tenant = options.get("tenant") or "default"
        async with self._uploading(tenant, zip(paths, source_ids(paths), strict=True)) as sources:
            return compose(self.settings, paths, sources, options)

    async def submit(self, request: Request | dict[str, Any]) -> str:
        """Send a request, and return its run's name once Kafka has it."""
        async with self._checked(request) as checked:
            owner = f"{checked.tenant}/{checked.id}"
            data = checked.model_dump_json(exclude_defaults=True).encode()
            sent = await self._kafka.send(topics.REQUESTS, owner, owner, data)
        return f"{sent.partition}-{sent.offset}"

    async def run(
        self,
        request: Request | dict[str, Any],
        on_progress: Callable[[Progress], None] | None = None,
        on_sent: Callable[[Request, str], None] = lambda _request, _run: None,
    ) -> Outcome:
        """Send a request and wait for its outcome. `on_sent` hears the run's name."""
        async with self._checked(request) as request:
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
        consumer = await self._follow(topics.ANALYSES, from_start)
        try:
            async for record in consumer:
                if record.value and (record.key or b"").startswith(prefix):
                    outcome = Outcome.model_validate_json(record.value)
                    # A topic has what was forgotten until it is compacted.
                    if not from_start or await self._still_stands(outcome):
                        yield outcome
        finally:
            await self._unfollow(consumer)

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
        await self._served(outcome.task_id, outcome.tenant)
        return await self._artifact(outcome, file)

    async def save(self, outcome: Outcome, folder: File) -> Path:
        """Write the outcome, its reports and its originals: all that `citestream verify` needs."""
        folder = Path(folder)
        data = outcome.to_bytes()
        if outcome.status == "completed":
            data = await self._published(outcome.task_id, outcome.tenant) or data
        elif not await self._still_stands(outcome):
            raise _no_task(outcome.task_id, outcome.tenant)
        try:
            _check_free(folder, outcome)
            (folder / "sources").mkdir(parents=True, exist_ok=True)
            (folder / "outcome.json").write_bytes(data)  # First, so that a second try may go on.
            for one in outcome.artifacts:
                async with self._opened_artifact(outcome, one.file) as content:
                    if isinstance(content, bytes):
                        (folder / one.file).write_bytes(content)
                    else:
                        await asyncio.to_thread(shutil.copyfile, content, folder / one.file)
            for source in outcome.sources:
                target = folder / "sources" / (source.sha256 + Path(source.name).suffix)
                await self._blobs.download(original_ref(outcome.tenant, source.sha256), target)
        except OSError as error:
            raise CitestreamError("cannot_save", f"{folder}: {error.strerror}.") from None
        return folder

    @asynccontextmanager
    async def _checked(self, request: Request | dict[str, Any]) -> AsyncGenerator[Request]:
        """A request that fails here reaches no worker, so we note its uploads ourselves."""
        try:
            yield request if isinstance(request, Request) else valid(Request, **request)
        except CitestreamError:
            await note_refusal(self._blobs, to_json(request, serialize_unknown=True))
            raise

    async def _checkpoints(self, task_id: str, tenant: str) -> Checkpoints:
        valid(Cancel, tenant=tenant, task_id=task_id)
        _, log = await self._open_index()
        return await log.read(Subject("task", tenant, task_id))

    async def _served(self, task_id: str, tenant: str) -> Checkpoints:
        found = await self._checkpoints(task_id, tenant)
        if steps.INPUT not in found or steps.FORGOTTEN in found:
            raise _no_task(task_id, tenant)
        return found

    async def _still_stands(self, outcome: Outcome) -> bool:
        """False once its task is forgotten or has expired, if it tells anything of a request."""
        if outcome.fingerprint is None:
            return True
        found = await self._checkpoints(outcome.task_id, outcome.tenant)
        if (binding := found.get(steps.INPUT)) is None or steps.FORGOTTEN in found:
            return False
        return outcome.status == "rejected" or outcome.fingerprint == binding.fingerprint

    async def _artifact(self, outcome: Outcome, file: str) -> bytes:
        return await self._blobs.get(*_place_of(outcome, file))

    @asynccontextmanager
    async def _opened_artifact(self, outcome: Outcome, file: str) -> AsyncGenerator[Content]:
        await self._served(outcome.task_id, outcome.tenant)
        async with self._blobs.opened(*_place_of(outcome, file)) as content:
            yield content

    async def _published(self, task_id: str, tenant: str) -> bytes | None:
        found = await self._served(task_id, tenant)
        if report := found.get(steps.REPORT):
            return await self._blobs.get(report.ref)
        last = found.last_end()
        return await self._blobs.get(last[1].outcome) if last else None

    async def _whole(self, data: bytes) -> Outcome:
        """An outcome, with the analysis put back if it was too big for the broker."""
        outcome = Outcome.model_validate_json(data)
        if outcome.analysis_ref is None:
            return outcome
        report = await self._artifact(outcome, outcome.analysis_ref.file)
        return outcome.model_copy(update=dict(Report.model_validate_json(report)))

    async def _report(self, subject: Subject, on_progress: Callable[[Progress], None]) -> None:
        while True:
            await asyncio.sleep(0.7)
            with suppress(Outage):
                cache, _ = await self._open_index()
                if data := await cache.once("GET", cache.key("progress", str(subject))):
                    on_progress(Progress.model_validate_json(data))


def _place_of(outcome: Outcome, file: str) -> tuple[str, str]:
    """An artifact's path in the blob store, and its hash."""
    folder = Subject("task", outcome.tenant, outcome.task_id).folder
    for artifact in outcome.artifacts:
        if artifact.file == file:
            return f"{folder}/report/{file}", artifact.sha256
    raise CitestreamError("artifact_not_found", f"Task {outcome.task_id} has no {file}.")


def _no_task(task_id: str, tenant: str) -> CitestreamError:
    return CitestreamError(
        "task_not_found",
        f"Tenant {tenant} has no task {task_id}. If it had, that was forgotten or has expired.",
    )


def _check_free(folder: Path, outcome: Outcome) -> None:
    """A folder that holds a user's own `report.md`, and no saved outcome, is not written over."""
    taken = [one.file for one in outcome.artifacts if (folder / one.file).exists()]
    if taken and not (folder / "outcome.json").exists():
        raise CitestreamError(
            "cannot_save",
            f"{folder / taken[0]} exists and is not a saved report's. Use another folder.",
        )
