"""`serve`, `mcp` and `feed`: ways in for those who do not speak Kafka."""

import os
import signal
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .memory import Agent, Namespace, Session, User
from .options import Json, Language, Model, Tenant

if TYPE_CHECKING:
    from ...schemas.outcome import Outcome
    from ..client import Client
    from ..client.composing import Options

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, Option(description="Put TLS before any but loopback.")] = "127.0.0.1",
    port: Annotated[int, Option(description="0 takes a free one.")] = 8642,
) -> None:
    """Offer the HTTP API to the holders of CITESTREAM_TOKENS."""
    from ..http.tokens import read_tokens
    from .display import note
    from .session import run

    with _needing("serve"):
        from ..http import server

    # Taken out, so that the embedded stack does not inherit them.
    tokens = read_tokens(os.environ.pop("CITESTREAM_TOKENS", ""))

    async def command(client: "Client") -> None:
        shown = f"[{host}]" if ":" in host else host
        note(f"Serving on http://{shown}:{listener.getsockname()[1]}. Ctrl-C stops it.")
        await server.serve(client, tokens, listener)

    with server.listen(host, port) as listener:
        run(command, analyses=True)


@app.command()
def mcp(
    user: User,
    folders: Annotated[
        list[Path] | None,
        Argument(
            exists=True,
            file_okay=False,
            resolve_path=True,
            metavar="[FOLDER]...",
            description="What the agent may read. Nothing, if left out.",
        ),
    ] = None,
    namespace: Namespace = "default",
    agent: Agent = None,
    session: Session = None,
    tenant: Tenant = "default",
) -> None:
    """Be an agent's MCP server, on standard input and output."""
    import asyncio

    from ...schemas.commands import ListEpisodes
    from ..client import Client
    from ..client.composing import valid
    from .display import note

    with _needing("mcp"):
        from ..mcp import server

    scope = {"user": user, "namespace": namespace, "agent": agent, "session": session}
    checked = valid(ListEpisodes, tenant=tenant, scope=scope)
    # Nothing can interrupt the thread that reads standard input, and nothing needs saving.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(server.serve(Client(on_notice=note), tenant, checked.scope, folders or []))


@app.command()
def feed(
    address: Annotated[
        str, Argument(metavar="FOLDER_OR_URL", description="Such as s3://bucket/inbox.")
    ],
    user: Annotated[str | None, Option(description="Remember the files for this user.")] = None,
    namespace: Namespace = "default",
    mode: Annotated[str | None, Option(description="ingest, unless something is asked.")] = None,
    instruction: Annotated[str | None, Option(description="A question for each file.")] = None,
    questions: Annotated[
        Path | None, Option(exists=True, dir_okay=False, description="Questions for each file.")
    ] = None,
    rules: Annotated[
        Path | None, Option(description="A JSON list of rules to review against.")
    ] = None,
    schema: Annotated[Path | None, Option(description="A JSON Schema to fill.")] = None,
    language: Language = None,
    model: Model = None,
    every: Annotated[
        float, Option(description="Seconds between looks. A file must rest for this long.")
    ] = 5,
    once: Annotated[bool, Option("--once", description="Send what is there, and end.")] = False,
    name: Annotated[
        str | None, Option(description="Knows the feed again if its address changes.")
    ] = None,
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """Submit files as they arrive, once each. A changed file becomes a new version."""
    import asyncio

    from rich.text import Text

    from ...processors.analysis.modes import ingest
    from ...processors.reports.grid.questions import read_questions
    from ...schemas.request import Source
    from ..client.composing import compose
    from ..feed.feeding import Feed
    from ..feed.places import place_at, survey
    from ..settings import Settings
    from .display import emit, headline, note, out, plain, show_error
    from .session import read_json, run

    if not every > 0:
        raise typer.BadParameter("Give --every a number of seconds above 0.")
    is_asked = instruction or questions or rules or schema
    options: Options = {
        "tenant": tenant,
        "scope": {"user": user, "namespace": namespace} if user is not None else None,
        "mode": mode or (None if is_asked else ingest.NAME),
        "instruction": instruction,
        "questions": read_questions(questions) if questions else None,
        "rules": read_json(rules) if rules else None,
        "schema": read_json(schema) if schema else None,
        "language": language,
        "model": model,
        "priority": "bulk",
    }
    # A mistake shows now, and not when the first file comes.
    settings = Settings.load()
    compose(settings, [], [Source(id="file", text="")], options)
    survey(place := place_at(address, settings))
    identity = repr([name or place.address, user, namespace])
    failed = False

    def show(file: str, outcome: "Outcome") -> None:
        nonlocal failed
        failed |= outcome.status != "completed"
        if as_json:
            return emit(outcome.to_bytes())
        shown = plain(file.encode(errors="replace").decode())
        out.print(Text("  ").join([shown, headline(outcome)]), soft_wrap=True)
        return show_error(outcome.error.code, outcome.error.message) if outcome.error else None

    async def command(client: "Client") -> bool:
        feeding = Feed(client, place, identity, options, show, note)
        if once:
            await feeding.run(every, once=True)
            return not (failed or feeding.problems)
        note(f"Watching {place.address}. Ctrl-C stops it.")
        with suppress(asyncio.CancelledError):
            await feeding.run(every)
        return True

    if not run(command, analyses=True, model=model):
        raise typer.Exit(1)


@contextmanager
def _needing(extra: str) -> Generator[None]:
    from ...schemas.errors import CitestreamError

    try:
        yield
    except ImportError as error:
        raise CitestreamError(
            "extra_missing",
            f"`citestream {extra}` needs {error.name}. Run: pip install 'citestream[{extra}]'",
        ) from None
