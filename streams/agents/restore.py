"""restore: validate, bind the id to the request for good, route to the first unfinished stage."""

import asyncio
from codecs import BOM_UTF8
from functools import partial

from pydantic import ValidationError
from pydantic_core import to_json

from ...schemas.base import Id, Model
from ...schemas.checkpoints import Binding, Mark, Snapshot, Ticket
from ...schemas.errors import CitestreamError, explain
from ...schemas.request import Request
from ..recall.ingest import open_episode
from ..runtime.blobs.sources import copy_source
from ..runtime.lanes import Delivery, dead_letter
from ..runtime.runner import Interrupted
from ..runtime.services import Services
from ..settings import Settings
from ..tasks.task import Refused, Task, run_stage, turn_away

#: Metadata is echoed in every outcome, which must fit in a record.
_METADATA_BYTES = 2**16


class _Named(Model):
    """As much of a bad request as it takes to answer it."""

    id: Id
    tenant: Id = "default"


async def restore(services: Services, delivery: Delivery) -> None:
    value = delivery.value.removeprefix(BOM_UTF8)
    try:
        request = Request.model_validate_json(value)
        _check_limits(services.settings, request)
    except ValidationError as invalid:
        error = CitestreamError("invalid_request", explain(invalid))
    except CitestreamError as beyond:
        error = beyond
    else:
        ticket = Ticket(
            tenant=request.tenant,
            id=request.id,
            run=delivery.run,
            at=delivery.at,
            stop_after=request.stop_after,
        )
        return await run_stage(services, ticket, "restore", _admit, request)

    try:
        named = _Named.model_validate_json(value)
    except ValidationError as nameless:
        is_json = all(fault["type"] != "json_invalid" for fault in nameless.errors())
        code = "invalid_request" if is_json else "invalid_json"
        return await dead_letter(services, delivery, "restore", code, explain(nameless))
    ticket = Ticket(tenant=named.tenant, id=named.id, run=delivery.run, at=delivery.at)
    return await turn_away(services, ticket, "rejected", error, "restore")


async def _admit(task: Task) -> None:
    await bind(task)
    await _check_pinned(task)
    await route(task)


async def bind(task: Task, replay_of: str | None = None, reparse: bool = False) -> None:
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

    binding = await task.work.step("input", Binding, record)
    if (binding.fingerprint, binding.reparse) != (fingerprint, reparse):
        raise Refused(
            "id_conflict", f"The id {task.ticket.id} belongs to another request. Use a new id."
        )
    await open_episode(task)


async def route(task: Task) -> None:
    done = task.checkpoints
    if "report" in done:
        await task.publish_completed()
    elif task.is_stopped(done):
        raise Interrupted
    elif task.ticket.stop_after and "analysis" in done:
        await task.end("paused")
    elif "analysis" in done:
        await task.forward("deliver")
    elif "material" in done:
        # An earlier run may have been stopped between recording the evidence and publishing it.
        await task.forward("save")
    else:
        await task.forward("parse")


def _check_limits(settings: Settings, request: Request) -> None:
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


async def _check_pinned(task: Task) -> None:
    """A later run must not be answered from a file that has changed under the same path."""
    snapshot = task.checkpoints.get("snapshot", Snapshot)
    if snapshot is None or snapshot.run == task.ticket.run:
        return
    sources = zip((await task.request()).sources, snapshot.sources, strict=True)
    pinned = [(s.path, original.sha256) for s, original in sources if s.path and not s.sha256]

    async def compare() -> Mark:
        for path, digest in pinned:
            read = partial(copy_source, task.services.settings, task.ticket.tenant, path, None)
            try:
                found, _ = await asyncio.to_thread(read)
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
        await task.work.step(f"pinned/{task.ticket.run}", Mark, compare)
