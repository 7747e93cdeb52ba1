"""One configured statement, with bound parameters and the operation's tenant."""

import asyncio
import re
import time
from collections.abc import Generator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, JsonValue, model_validator
from pydantic_core import from_json, to_json

from ....schemas.errors import CitestreamError, Outage, RetryableError
from ....schemas.tools import (
    Parameters,
    Secret,
    Tool,
)
from .. import exact_json
from ..kind import MAX_RESULT_BYTES, Done, Invocation, Kind, Signature, cannot_ask, too_large
from ..redaction import redact

if TYPE_CHECKING:
    from sqlalchemy import Connection, CursorResult


class SqlTool(Tool):
    """One statement, which the tool's name names."""

    url: Secret
    statement: str
    parameters: Parameters = {}
    writes: bool = False
    ledger: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*(\.\w+)?$")] | None = None
    """A table `(key text primary key, result text)`, written in the statement's transaction."""

    @model_validator(mode="after")
    def _is_scoped(self) -> Self:
        if not re.match(r"sqlite:///.|postgres(ql)?://", self.url.get_secret_value()):
            raise ValueError("`url` must start with sqlite:/// or postgresql://")
        code = re.sub(r"'[^']*'|--[^\n]*|/\*.*?\*/", " ", self.statement, flags=re.DOTALL)
        bound = set(re.findall(r"(?<![:\w]):(\w+)", code))
        if "tenant" not in bound or "tenant" in self.parameters:
            raise ValueError("`statement` must use :tenant, which is bound and is no parameter")
        if odd := (bound - {"tenant"}) ^ self.parameters.keys():
            raise ValueError(f"`{min(odd)}` must be in both `statement` and `parameters`")
        return self


def signature(tool: SqlTool) -> Signature:
    picks_rows = re.split(r"\bwhere\b", tool.statement, flags=re.IGNORECASE)[1:]
    in_where = set(re.findall(r":(\w+)", " ".join(picks_rows))) & tool.parameters.keys()
    return Signature(
        summary="Changes a database." if tool.writes else "Looks up rows in a database.",
        parameters=tool.parameters,
        destinations=in_where if tool.writes else (),
        effect="writes to a database" if tool.writes else None,
    )


async def perform(tool: SqlTool, invocation: Invocation) -> Done:
    return await asyncio.to_thread(_execute, tool, invocation)


async def ask(tool: SqlTool, invocation: Invocation) -> Done | None:
    if not tool.ledger:
        raise cannot_ask("`ledger`")
    return await asyncio.to_thread(_look_up, tool, invocation)


def _execute(tool: SqlTool, invocation: Invocation) -> Done:
    from sqlalchemy import text
    from sqlalchemy.exc import DBAPIError

    with _connection(tool, invocation) as connection:
        if tool.ledger and (done := _recorded(connection, tool, invocation)):
            return done
        statement = text(tool.statement).execution_options(stream_results=not tool.writes)
        with connection.execute(
            statement, {**invocation.arguments, "tenant": invocation.tenant}
        ) as cursor:
            rows = _rows(cursor)
            result: dict[str, JsonValue] = {"rows": rows}
            if tool.writes:
                result["changed"] = len(rows) if cursor.returns_rows else cursor.rowcount
        if tool.ledger:
            entry = {"key": invocation.key, "result": to_json(redact(tool, result)).decode()}
            insert = f"INSERT INTO {tool.ledger} (key, result) VALUES (:key, :result)"
            connection.execute(text(insert), entry)
        # A thread cannot be cancelled, so it must not commit once others may have given up on it.
        if time.time() >= invocation.deadline:
            raise CitestreamError("tool_timeout", f"The statement took over {tool.timeout:g} s.")
        try:
            connection.commit()
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            raise RetryableError(
                "ambiguous_reply", "The database hung up during the commit."
            ) from None
    return Done(result)


def _look_up(tool: SqlTool, invocation: Invocation) -> Done | None:
    with _connection(tool, invocation) as connection:
        return _recorded(connection, tool, invocation)


def _recorded(connection: "Connection", tool: SqlTool, invocation: Invocation) -> Done | None:
    from sqlalchemy import text

    select = text(f"SELECT result FROM {tool.ledger} WHERE key = :key")
    result = connection.scalar(select, {"key": invocation.key})
    return None if result is None else Done(from_json(result))


def _rows(cursor: "CursorResult[*tuple[object, ...]]") -> list[JsonValue]:
    rows: list[JsonValue] = []
    size = 0
    if not cursor.returns_rows:
        return rows
    names = _distinct(list(cursor.keys()))
    for row in cursor:
        named = dict(zip(names, row, strict=True))
        encoded = to_json(named, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
        size += len(encoded)
        if size > MAX_RESULT_BYTES:
            raise too_large("The statement's result")
        rows.append(from_json(encoded))
    return rows


def _distinct(columns: list[str]) -> list[str]:
    """A join can give two columns one name. The second `id` is `id_2`."""
    names: list[str] = []
    for column in columns:
        others = (f"{column}_{number}" for number in count(2))
        taken = {*columns, *names}
        names.append(next(n for n in others if n not in taken) if column in names else column)
    return names


@contextmanager
def _connection(tool: SqlTool, invocation: Invocation) -> Generator["Connection"]:
    """A transaction that is rolled back unless committed, so every error here means no effect."""
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import DBAPIError, OperationalError

    url = tool.url.get_secret_value()
    dialect, connect = (
        ("sqlite://", _sqlite) if url.startswith("sqlite") else ("postgresql+psycopg://", _postgres)
    )
    engine = create_engine(
        dialect, creator=lambda: connect(url, tool, invocation), poolclass=NullPool
    )
    try:
        with engine.connect() as connection:
            if connect is _sqlite and tool.writes:
                # Left to itself, sqlite3 commits at once any statement that starts with WITH.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
    except DBAPIError as error:
        said = f"The database said: {error.orig}".splitlines()[0]
        if _is_away(error.orig) and isinstance(error, OperationalError):
            raise Outage("receiver_unavailable", said) from None
        raise CitestreamError("receiver_refused", said) from None


def _is_away(error: BaseException | None) -> bool:
    if name := getattr(error, "sqlite_errorname", None):
        return name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_CANTOPEN"))
    # PostgreSQL: no connection, a deadlock, a lack of resources or a shutdown.
    return (getattr(error, "sqlstate", None) or "08").startswith(("08", "40", "53", "57P"))


def _sqlite(url: str, tool: SqlTool, invocation: Invocation) -> object:
    import sqlite3

    path = Path(url.removeprefix("sqlite:///")).absolute()
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode={'rw' if tool.writes else 'ro'}",
        uri=True,
        timeout=invocation.seconds_left * 0.8,
    )
    stop = time.time() + invocation.seconds_left * 0.9
    connection.set_progress_handler(lambda: time.time() > stop, 10_000)
    return connection


def _postgres(url: str, tool: SqlTool, invocation: Invocation) -> object:
    import psycopg
    from psycopg.types.json import set_json_loads

    connection = psycopg.connect(url, connect_timeout=max(int(invocation.seconds_left * 0.6), 2))
    set_json_loads(exact_json.loads, connection)
    limit = str(max(int(invocation.seconds_left * 900), 1))
    connection.execute("SELECT set_config('statement_timeout', %s, false)", [limit])
    connection.commit()
    connection.read_only = not tool.writes
    return connection


KIND = Kind(SqlTool, signature, perform, ask, needs=("sqlalchemy", "psycopg"), is_heavy=True)
