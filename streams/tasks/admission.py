"""What a request must pass before any work is done on it."""

from functools import partial

from pydantic_core import to_json

from ...processors.analysis.mode import check_request
from ...schemas import steps
from ...schemas.checkpoints import Binding, Mark
from ...schemas.errors import CitestreamError
from ...schemas.request import Request
from ..retention.freed import was_expired
from ..retention.refusals import note_refusal
from ..runtime.blobs.sources import copy_source
from ..runtime.lifecycle import Refused
from ..settings import Settings
from .task import Task

#: Metadata is echoed in every outcome, which must fit in a record.
_METADATA_BYTES = 2**16


def parse_request(settings: Settings, value: bytes) -> Request:
    request = Request.model_validate_json(value)
    if len(request.sources) > settings.max_sources:
        raise CitestreamError(
            "limit_exceeded",
            f"The request has more than {settings.max_sources} sources. "
            "Split it, or raise CITESTREAM_MAX_SOURCES.",
        )
    if len(to_json(request.metadata)) > _METADATA_BYTES:
        raise CitestreamError(
            "limit_exceeded", "`metadata` is larger than 64 KiB. Keep a reference to it instead."
        )
    check_request(request)
    return request


async def admit(task: Task) -> bool:
    """Bind a request, unless it is older than the expiry of its task: then it is turned away."""
    if not was_expired(task.checkpoints, task.work.run):
        await bind(task)
        return True
    await _note_refusal(task)
    await task.reject_gone()
    return False


async def bind(task: Task, replay_of: str | None = None, reparse: bool = False) -> None:
    """Tie the id to this request for good, or refuse it if another has it."""
    request = await task.request()
    fingerprint = request.fingerprint()

    async def record() -> Binding:
        return Binding(
            fingerprint=fingerprint,
            request=await task.services.blobs.put(task.work.subject.folder, request.to_bytes()),
            mode=request.mode,
            run=task.ticket.run,
            at=task.ticket.at,
            replay_of=replay_of,
            reparse=reparse,
        )

    binding = await task.work.step(steps.INPUT, record)
    if (binding.fingerprint, binding.reparse) != (fingerprint, reparse):
        await _note_refusal(task)
        raise Refused(
            "id_conflict", f"The id {task.ticket.id} belongs to another request. Use a new id."
        )


async def check_pinned(task: Task) -> None:
    """A later run must not be answered from a file that has changed under the same path."""
    snapshot = task.checkpoints.get(steps.SNAPSHOT)
    if snapshot is None or snapshot.run == task.work.run.id or steps.GATHERED in task.checkpoints:
        return
    sources = zip((await task.request()).sources, snapshot.sources, strict=True)
    pinned = [(s.path, original.sha256) for s, original in sources if s.path and not s.sha256]

    async def compare() -> Mark:
        for path, digest in pinned:
            read = partial(copy_source, task.services.settings, task.ticket.tenant, path, None)
            try:
                found, _ = await task.services.copying(read)
            except CitestreamError as error:
                if error.code == "source_not_found":  # The snapshot stands in for it.
                    continue
                raise
            if found != digest:
                raise Refused(
                    "source_changed",
                    f"{path} has changed since this id was first run. Use a new id.",
                )
        return Mark()

    if pinned:
        await task.work.step(steps.PINNED / task.work.run.id, compare)


async def _note_refusal(task: Task) -> None:
    await note_refusal(task.services.blobs, (await task.request()).to_bytes())
