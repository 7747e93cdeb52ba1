"""Reads, or writes once, files of fixed names in the task's workspace."""

import asyncio
import hashlib
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import Field, JsonValue, NonNegativeFloat

from ....schemas.errors import CitestreamError
from ....schemas.operations import Arguments
from ....schemas.tools import (
    FileName,
    Folder,
    Schema,
    Tool,
)
from ..kind import MAX_RESULT_BYTES, TEXT, Done, Invocation, Kind, Signature
from . import workspace


class FilesTool(Tool):
    root: Folder
    """Holds the workspaces, as `<tenant>/<task or operation id>/`."""
    names: Annotated[list[FileName], Field(min_length=1)]
    writes: bool = False
    settle: NonNegativeFloat = 0


def signature(tool: FilesTool) -> Signature:
    name: Schema = {**TEXT, "description": f"One of: {', '.join(tool.names)}."}
    return Signature(
        summary="Writes a text file." if tool.writes else "Reads a file.",
        parameters={"name": name, "content": TEXT} if tool.writes else {"name": name},
        destinations=["name"] if tool.writes and len(tool.names) > 1 else [],
        effect="writes a file" if tool.writes else None,
        check=partial(_check, tool),
    )


async def perform(tool: FilesTool, invocation: Invocation) -> Done:
    return await asyncio.to_thread(_write if tool.writes else _read, tool, invocation)


async def ask(tool: FilesTool, invocation: Invocation) -> Done | None:
    """A write appears whole or not at all, so the workspace itself can say."""
    try:
        found = await asyncio.to_thread(_read, tool, invocation)
    except CitestreamError as error:
        if error.code == "file_not_found":
            return None
        raise
    written = str(invocation.arguments.get("content")).encode()
    return found if [*found.files.values()] == [written] else None


def _check(tool: FilesTool, arguments: Arguments) -> None:
    if arguments["name"] not in tool.names:
        raise CitestreamError("path_escapes", f"`name` must be one of: {', '.join(tool.names)}.")


def _write(tool: FilesTool, invocation: Invocation) -> Done:
    name, content = str(invocation.arguments["name"]), str(invocation.arguments["content"]).encode()
    with workspace.opened(
        tool.root, invocation.tenant, invocation.workspace, create=True
    ) as folder:
        workspace.write_once(folder, name, content)
    return _described(tool, name, content)


def _read(tool: FilesTool, invocation: Invocation) -> Done:
    name = str(invocation.arguments["name"])
    with workspace.opened(tool.root, invocation.tenant, invocation.workspace) as folder:
        return _described(tool, name, workspace.read(folder, name))


def _described(tool: FilesTool, name: str, content: bytes) -> Done:
    result: dict[str, JsonValue] = {
        "name": name,
        "bytes": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
    }
    if not tool.writes:
        # A file that is long, or is not UTF-8, comes as the receipt's artifact alone.
        result["text"] = None
        if len(content) <= MAX_RESULT_BYTES:
            with suppress(UnicodeDecodeError):
                result["text"] = content.decode("utf-8-sig")
    return Done(result, {name: content})


KIND = Kind(FilesTool, signature, perform, ask)
