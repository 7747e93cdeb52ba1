"""The table of tools, and the one way in to their adapters."""

import asyncio
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ...schemas.base import Id
from ...schemas.errors import CitestreamError, Outage, RetryableError, explain
from ...schemas.tools import AnyTool, CodeTool
from .arguments import check_arguments, check_signature
from .contract import Done, Job, Signature
from .redaction import redact

#: Each kind of tool is the module of that name here, and needs these optional libraries.
KINDS: dict[str, list[str]] = {
    "http": [],
    "record": [],
    "sql": ["sqlalchemy", "psycopg"],
    "files": [],
    "code": [],
    "browser": ["playwright"],
    "desktop": ["playwright"],
    "mail": ["aiosmtplib"],
}

#: One tenant's tools, by name.
Toolbox = Mapping[str, AnyTool]


def load_tools(tables: Mapping[str, object]) -> dict[str, dict[str, AnyTool]]:
    """Each tenant's tools, from `Settings.tools`. A faulty one is `bad_settings`."""
    if not tables:
        return {}
    shape = TypeAdapter(dict[Id, dict[Id, AnyTool]], config=ConfigDict(hide_input_in_errors=True))
    try:
        tenants = shape.validate_python(tables)
    except ValidationError as error:
        raise CitestreamError("bad_settings", f"In [tools]: {explain(error)}") from None
    for tenant, tools in tenants.items():
        for name, tool in tools.items():
            try:
                if len(name) > 64 or "." in name:
                    raise ValueError("model servers take no tool name with a dot or over 64 long")
                if not all(map(find_spec, KINDS[tool.kind])):
                    raise ValueError("install Citestream with its `tools` extra to use this kind")
                check_signature(signature(tool), tool.must_pin)
            except ValueError as error:
                message = f"In [tools.{tenant}.{name}]: {error}"
                raise CitestreamError("bad_settings", message) from None
    return tenants


def signature(tool: AnyTool) -> Signature:
    return _adapter(tool).signature(tool)


def effects(tool: AnyTool) -> list[str]:
    """What the tool's kind implies, which no declaration removes, and what it declares."""
    return [*filter(None, [signature(tool).effect]), *tool.effects]


def is_repeatable(tool: AnyTool) -> bool:
    """Whether a call can be cut off, or made again, with no harm."""
    return signature(tool).contained or not effects(tool)


async def perform(tool: AnyTool, job: Job) -> Done:
    """Make the call, within its deadline. See `contract` for what each error means."""
    check_arguments(signature(tool), job.arguments)
    if time.time() >= job.deadline:
        raise Outage("attempt_expired", "The attempt's deadline passed before it could start.")
    async with _guarded(tool, job):
        done: Done = await _adapter(tool).perform(tool, job)
    return replace(done, result=redact(tool, done.result))


async def ask(tool: AnyTool, job: Job) -> Done | None:
    """What the receiver did, or None if it did nothing. Raises where it cannot say."""
    async with _guarded(tool, job):
        done: Done | None = await _adapter(tool).ask(tool, job)
    return done and replace(done, result=redact(tool, done.result))


def _adapter(tool: AnyTool) -> ModuleType:
    return import_module(f".tools.{tool.kind}", __package__)


@asynccontextmanager
async def _guarded(tool: AnyTool, job: Job) -> AsyncGenerator[None]:
    """Holds an adapter to its deadline, and lets no error out with a secret in or behind it."""
    # Code stops itself at the deadline, and must be left to clear its sandbox away after it.
    grace = 30 if isinstance(tool, CodeTool) else 0
    try:
        async with asyncio.timeout(job.seconds_left + grace):
            yield
    except CitestreamError as error:
        raise type(error)(error.code, str(redact(tool, error.message))[:2000]) from None
    except TimeoutError:
        raise RetryableError("tool_timeout", f"No answer came within {tool.timeout:g} s.") from None
    except Exception as error:
        raise RetryableError(
            "tool_failed", f"The tool broke off with {type(error).__name__}."
        ) from None
