"""`forget`: withholding or erasing what memory, a task or an operation holds."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .memory import Namespace
from .options import Json, Tenant

if TYPE_CHECKING:
    from ...schemas.memory import Erasure
    from ..client import Client

app = typer.Typer()


@app.command()
def forget(
    user: Annotated[str | None, Option(description="Whose memory. A task needs none.")] = None,
    observation: Annotated[str | None, Option(description="An observation: task/source/n.")] = None,
    source: Annotated[
        str | None, Option(description="A source: task/source, or a SHA-256.")
    ] = None,
    task: Annotated[str | None, Option(description="A task's id.")] = None,
    operation: Annotated[str | None, Option(description="An operation's id.")] = None,
    everything: Annotated[
        bool, Option("--all", description="All in the user's namespace.")
    ] = False,
    hard: Annotated[bool, Option("--hard", description="Erase the stored bytes too.")] = False,
    yes: Annotated[bool, Option("--yes", description="Do not ask.")] = False,
    namespace: Namespace = "default",
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """Never recall, show or replay something again."""
    from .display import Activity, emit, out, plain
    from .session import run

    if sum(map(bool, (observation, source, task, operation, everything))) != 1:
        raise typer.BadParameter(
            "Give one of --observation, --source, --task, --operation and --all."
        )
    if not user and (everything or "/" in (observation or source or "")):
        raise typer.BadParameter("Give the --user to forget it for.")
    if (hard or everything) and not yes:
        what = observation or source or task or operation
        what = what or f"all of {user}'s namespace {namespace}"
        question = f"{'Erase' if hard else 'Forget'} {what}? It cannot be undone."
        typer.confirm(question, abort=True, err=True)

    async def command(client: "Client") -> "Erasure":
        with Activity() as activity:
            activity.say("Erasing" if hard else "Forgetting")
            return await client.forget(
                observation=observation,
                source=source,
                task_id=task,
                operation_id=operation,
                all=everything,
                hard=hard,
                user=user,
                namespace=namespace,
                tenant=tenant,
            )

    done = run(command)
    if as_json:
        return emit(done.to_bytes())
    verdict = "Erased, but for what stays." if done.stays else "Erased." if hard else "Forgotten."
    counts = f"Tasks: {done.tasks}; observations: {done.observations}; claims: {done.claims}."
    lines = [f"{verdict} {counts}", *(f"Stays: {one.message}" for one in done.stays or ())]
    if not hard:
        lines.append("Nothing serves it now, but its bytes remain until you add --hard.")
    if everything:
        lines.append(f"That was the namespace {namespace}. Any others of {user}'s are untouched.")
    return out.print(plain("\n".join(lines)), soft_wrap=True)
