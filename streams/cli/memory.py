"""`remember`, `recall`, `ask` and `episodes`: putting evidence into memory, and getting it back."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from .options import Json, Language, Model, Tenant, Transcript

if TYPE_CHECKING:
    from ...schemas.memory import EpisodeSummary
    from ..client import Client
    from ..client.memory import Whose

app = typer.Typer()

User = Annotated[str, Option(description="Whose memory.", show_default=False)]
Namespace = Annotated[str, Option(description="Which of that user's memories.")]
Agent = Annotated[str | None, Option(description="The agent at work.")]
Session = Annotated[str | None, Option(description="The conversation.")]
Metadata = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", description="A value of the request's metadata.")
]
Time = datetime | None


def _time(meaning: str) -> Any:
    return Option(parser=datetime.fromisoformat, metavar="TIME", description=f"{meaning} ISO 8601.")


class Origin(StrEnum):
    user = "user"
    agent = "agent"
    tool = "tool"
    external = "external"


@app.command()
def remember(
    user: User,
    files: Annotated[
        list[Path] | None, Argument(exists=True, dir_okay=False, metavar="[FILE]...")
    ] = None,
    text: Annotated[str | None, Option(description="Text to remember.")] = None,
    origin: Annotated[
        Origin, Option(description="Who it came from. Only text from the user is trusted.")
    ] = Origin.external,
    partial: Annotated[
        bool, Option("--partial", description="Live text that is not final.")
    ] = False,
    observations: Annotated[
        Path | None, Option(description="A JSON list of what was read or heard in the file.")
    ] = None,
    transcript: Transcript = None,
    captured_at: Annotated[Time, _time("When it was said, written or recorded.")] = None,
    replaces: Annotated[str | None, Option(description="Its earlier version: task/source.")] = None,
    metadata: Metadata = None,
    mode: Annotated[
        str | None,
        Option(description="Analyse it in this mode too, and add the findings as claims."),
    ] = None,
    instruction: Annotated[str | None, Option(description="For that mode.")] = None,
    language: Language = None,
    model: Model = None,
    agent: Agent = None,
    session: Session = None,
    namespace: Namespace = "default",
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """Make files or text recallable, as one episode."""
    from .display import Activity, emit, note, out
    from .session import read_json, read_text, run

    if not files and text is None:
        raise typer.BadParameter("Give a file or --text.")
    whose: Whose = {"user": user, "namespace": namespace, "tenant": tenant}
    options: dict[str, Any] = {
        "text": text,
        "origin": origin.value,
        "final": not partial,
        "observations": read_json(observations) if observations else None,
        "transcript": read_text(transcript) if transcript else None,
        "captured_at": captured_at and captured_at.astimezone(),
        "replaces": replaces,
        "metadata": _pairs(metadata),
        "mode": mode,
        "instruction": instruction,
        "language": language,
        "model": model,
        "agent": agent,
        "session": session,
    }

    async def command(client: "Client") -> None:
        with Activity() as activity, activity.follow("remember") as on_progress:
            outcome = await client.remember(
                *files or (), on_progress=on_progress, **options, **whose
            )
        if as_json:
            return emit(outcome.to_bytes())
        if not (found := await client.episodes(outcome.task_id, **whose)):
            out.print(f"{outcome.task_id} {'is kept as a partial' if partial else outcome.status}.")
        for episode in found:
            _show_episode(episode)
        for limitation in outcome.analysis.limitations if outcome.analysis else ():
            note(limitation)
        return None

    run(command, analyses=True, model=model)


@app.command()
def recall(
    query: str,
    user: User,
    budget: Annotated[int, Option(description="The most tokens to print.")] = 2000,
    agent: Agent = None,
    session: Session = None,
    namespace: Namespace = "default",
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """Print what a user's memory holds on a query, with citations."""
    from .display import emit
    from .session import run

    whose: Whose = {"user": user, "namespace": namespace, "tenant": tenant}
    whose["agent"], whose["session"] = agent, session
    found = run(lambda client: client.recall(query, budget=budget, **whose))
    emit(found.to_bytes() if as_json else found.markdown.rstrip().encode())


@app.command()
def ask(
    question: str,
    user: User,
    since: Annotated[Time, _time("Only what was captured or remembered from then on.")] = None,
    until: Annotated[Time, _time("Only what was captured or remembered by then.")] = None,
    source: Annotated[
        list[str] | None,
        Option(description="Only these: a task, task/source, file name or SHA-256."),
    ] = None,
    session: Annotated[list[str] | None, Option(description="Only these conversations.")] = None,
    metadata: Metadata = None,
    model: Model = None,
    namespace: Namespace = "default",
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """Answer a question from all that a user's memory holds, with citations."""
    from .display import Activity, emit, show_outcome
    from .session import run

    whose: Whose = {"user": user, "namespace": namespace, "tenant": tenant}
    limits: dict[str, Any] = {"since": since, "until": until, "sources": source}
    limits |= {"sessions": session, "metadata": _pairs(metadata)}

    async def command(client: "Client") -> bool:
        with Activity() as activity, activity.follow("ask") as progress:
            found = await client.ask(question, model=model, on_progress=progress, **limits, **whose)
        emit(found.to_bytes()) if as_json else show_outcome(found)
        return found.status == "completed"

    if not run(command, analyses=True, model=model):
        raise typer.Exit(1)


@app.command()
def episodes(
    user: User, namespace: Namespace = "default", tenant: Tenant = "default", as_json: Json = False
) -> None:
    """List what a user's memory holds, with the ids that `forget` takes."""
    from .display import emit, note
    from .session import run

    found = run(lambda client: client.episodes(user=user, namespace=namespace, tenant=tenant))
    for episode in found:
        emit(episode.to_bytes()) if as_json else _show_episode(episode)
    if not found:
        note("No episodes.")


def _pairs(written: list[str] | None) -> dict[str, str] | None:
    pairs = [one.partition("=") for one in written or ()]
    if not all(key and sign for key, sign, _ in pairs):
        raise typer.BadParameter("Write --metadata as KEY=VALUE.")
    return {key: value for key, _, value in pairs} or None


def _show_episode(episode: "EpisodeSummary") -> None:
    from .display import out, plain

    out.print(plain(episode.task_id, "bold"), plain(f"{episode.at.astimezone():%F %R}", "dim"))
    for asset in episode.assets:
        state = f"observations: {asset.observations}" if asset.observations else asset.status
        state += f" ({asset.error.code})" if asset.error else ""
        state += f", replaced by {asset.replaced_by}" if asset.replaced_by else ""
        out.print(plain(f"  {asset.id}", "cyan"), plain(f"{asset.name}, {state}"), soft_wrap=True)
