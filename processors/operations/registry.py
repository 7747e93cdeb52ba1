"""The kinds of tool that are installed, and the one way to call them."""

import asyncio
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ...schemas.base import Id
from ...schemas.errors import CitestreamError, Outage, RetryableError, explain
from ...schemas.tools import Tool
from ..plugins import Registry
from .arguments import check_arguments, check_signature
from .kind import Done, Invocation, Kind, Signature, cannot_ask
from .redaction import ReadFile, cleared, redact

KINDS: Registry[Kind[Any]] = Registry("tools", Kind)

#: One tenant's tools, by name.
Toolbox = Mapping[str, Tool]


def load_tools(tables: Mapping[str, object]) -> dict[str, dict[str, Tool]]:
    """Each tenant's tools, from `Settings.tools`. A faulty one is `bad_settings`."""
    if not tables:
        return {}
    try:
        tenants = TypeAdapter(dict[Id, dict[Id, dict[str, object]]]).validate_python(tables)
    except ValidationError as error:
        raise CitestreamError("bad_settings", f"In [tools]: {explain(error)}") from None
    return {
        tenant: {name: _load(tenant, name, table) for name, table in tools.items()}
        for tenant, tools in tenants.items()
    }


def _load(tenant: str, name: str, table: Mapping[str, object]) -> Tool:
    try:
        if len(name) > 64 or "." in name:
            raise ValueError("model servers take no tool name with a dot or over 64 long")
        if (named := str(table.get("kind"))) not in KINDS:
            raise ValueError(f"`kind` must be one of: {', '.join(KINDS.names())}")
        kind = KINDS[named]
        tool: Tool = kind.settings.model_validate(table)
        if not all(map(find_spec, kind.needs)):
            raise ValueError("install Citestream with its `tools` extra to use this kind")
        check_signature(signature(tool), tool.must_pin)
    except ValueError as error:
        fault = explain(error) if isinstance(error, ValidationError) else error
        raise CitestreamError("bad_settings", f"In [tools.{tenant}.{name}]: {fault}") from None
    return tool


def kind_of(tool: Tool) -> Kind[Any]:
    return KINDS[tool.kind]


def signature(tool: Tool) -> Signature:
    return kind_of(tool).signature(tool)


def effects(tool: Tool) -> list[str]:
    """What the tool's kind implies, which no declaration removes, and what it declares."""
    return [*filter(None, [signature(tool).effect]), *tool.effects]


def is_repeatable(tool: Tool) -> bool:
    """Whether a call can be cut off, or made again, with no harm."""
    return signature(tool).contained or not effects(tool)


async def perform(tool: Tool, invocation: Invocation, read: ReadFile) -> Done:
    """Make the call, within its deadline. See `Kind` for what each error means."""
    check_arguments(signature(tool), invocation.arguments)
    if time.time() >= invocation.deadline:
        raise Outage("attempt_expired", "The attempt's deadline passed before it could start.")
    async with _guarded(tool, invocation):
        done = await kind_of(tool).perform(tool, invocation)
    return await cleared(tool, done, read)


async def ask(tool: Tool, invocation: Invocation, read: ReadFile) -> Done | None:
    """What the receiver did, or None if it did nothing. Raises where it cannot say."""
    if (look_up := kind_of(tool).ask) is None:
        raise cannot_ask("receiver")
    async with _guarded(tool, invocation):
        done = await look_up(tool, invocation)
    return done and await cleared(tool, done, read)


@asynccontextmanager
async def _guarded(tool: Tool, invocation: Invocation) -> AsyncGenerator[None]:
    """Holds a tool to its deadline, and lets no error out with a secret in or behind it."""
    try:
        async with asyncio.timeout(invocation.seconds_left + kind_of(tool).cleanup_seconds):
            yield
    except CitestreamError as error:
        raise type(error)(error.code, str(redact(tool, error.message))[:4000]) from None
    except TimeoutError:
        raise RetryableError("tool_timeout", f"No answer came within {tool.timeout:g} s.") from None
    except Exception as error:
        raise RetryableError(
            "tool_failed", f"The tool broke off with {type(error).__name__}."
        ) from None
