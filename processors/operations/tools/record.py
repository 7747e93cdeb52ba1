"""Updates one record by HTTP PATCH, and believes only a reply that shows the update."""

from functools import partial

from pydantic import JsonValue

from ....schemas.errors import CitestreamError, RetryableError
from ....schemas.operations import Arguments
from ....schemas.tools import RecordTool
from ..arguments import as_text, check_path, fill_path
from ..contract import Done, Job, Signature
from .exchange import check_status, exchange, look_up


def signature(tool: RecordTool) -> Signature:
    if "record" in tool.fields:
        raise ValueError("`record` is the record's id, and cannot be one of `fields`")
    return Signature(
        summary="Updates fields of a record.",
        parameters={
            "record": {"type": ["string", "integer"], "description": "The record's id."},
            **tool.fields,
        },
        optional=list(tool.fields),
        destinations=["record"],
        effect="updates a record",
        check=partial(_check, tool),
    )


async def perform(tool: RecordTool, job: Job) -> Done:
    path = fill_path(tool.path, job.arguments)
    reply = await exchange(tool, job, "PATCH", path, _changes(job.arguments))
    check_status(reply, acts=True)
    return _confirmed(tool, job, reply.body)


async def ask(tool: RecordTool, job: Job) -> Done | None:
    found = await look_up(tool, tool.status, job)
    return None if found is None else _confirmed(tool, job, found)


def _changes(arguments: Arguments) -> Arguments:
    return {name: value for name, value in arguments.items() if name != "record"}


def _check(tool: RecordTool, arguments: Arguments) -> None:
    check_path(tool.path, arguments)
    if not _changes(arguments):
        raise CitestreamError("bad_arguments", f"Give at least one of: {', '.join(tool.fields)}.")


def _confirmed(tool: RecordTool, job: Job, receipt: JsonValue) -> Done:
    record = receipt
    for name in tool.record_at:
        record = record.get(name) if isinstance(record, dict) else None
    shown = record if isinstance(record, dict) else {}
    wrong = [name for name, value in _changes(job.arguments).items() if shown.get(name) != value]
    if as_text(shown.get(tool.id_field)) != as_text(job.arguments["record"]):
        wrong.insert(0, tool.id_field)
    if wrong:
        raise RetryableError(
            "receipt_mismatch",
            f"The receiver said yes, but its reply does not show the expected {', '.join(wrong)}.",
        )
    return Done(receipt)
