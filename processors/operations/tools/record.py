"""Updates one record by HTTP PATCH, and believes only a reply that shows the update."""

from functools import partial
from typing import Annotated

from pydantic import Field, JsonValue

from ....schemas.errors import CitestreamError, RetryableError
from ....schemas.operations import Arguments
from ....schemas.tools import (
    Parameters,
    Server,
    StatusPath,
    Tool,
)
from ..arguments import as_text, check_path, fill_path
from ..kind import Done, Invocation, Kind, Signature
from .exchange import check_status, exchange, look_up


class RecordTool(Tool, Server):
    path: Annotated[str, Field(pattern=r"^/[^\s#{]*\{record\}[^\s#{]*$")]
    fields: Annotated[Parameters, Field(min_length=1)]
    id_field: str = "id"
    record_at: list[str] = []
    """The keys that lead to the updated record within the reply."""
    status: StatusPath | None = None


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


async def perform(tool: RecordTool, invocation: Invocation) -> Done:
    path = fill_path(tool.path, invocation.arguments)
    reply = await exchange(tool, invocation, "PATCH", path, _changes(invocation.arguments))
    check_status(reply, acts=True)
    return _confirmed(tool, invocation, reply.body)


async def ask(tool: RecordTool, invocation: Invocation) -> Done | None:
    found = await look_up(tool, tool.status, invocation)
    return None if found is None else _confirmed(tool, invocation, found)


def _changes(arguments: Arguments) -> Arguments:
    return {name: value for name, value in arguments.items() if name != "record"}


def _check(tool: RecordTool, arguments: Arguments) -> None:
    check_path(tool.path, arguments)
    if not _changes(arguments):
        raise CitestreamError("bad_arguments", f"Give at least one of: {', '.join(tool.fields)}.")


def _confirmed(tool: RecordTool, invocation: Invocation, receipt: JsonValue) -> Done:
    record = receipt
    for name in tool.record_at:
        record = record.get(name) if isinstance(record, dict) else None
    shown = record if isinstance(record, dict) else {}
    wrong = [
        name for name, value in _changes(invocation.arguments).items() if shown.get(name) != value
    ]
    if as_text(shown.get(tool.id_field)) != as_text(invocation.arguments["record"]):
        wrong.insert(0, tool.id_field)
    if wrong:
        raise RetryableError(
            "receipt_mismatch",
            f"The receiver said yes, but its reply does not show the expected {', '.join(wrong)}.",
        )
    return Done(receipt)


KIND = Kind(RecordTool, signature, perform, ask)
