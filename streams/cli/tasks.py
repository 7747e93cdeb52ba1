"""`submit`, `watch`, `show` and `cancel`: tasks by their id."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .options import Json, Out, Tenant

if TYPE_CHECKING:
    from ...schemas.outcome import Outcome
    from ..client import Client

app = typer.Typer()

TaskId = Annotated[str, Argument(metavar="ID")]


@app.command()
def submit(
    file: Annotated[
        Path, Argument(metavar="REQUEST.json", help="A file, or - for standard input.")
    ],
    wait: Annotated[bool, Option("--wait", help="Wait for the outcome and print it.")] = False,
    as_json: Json = False,
) -> None:
    """Send a request. With no pipeline running to take it, this waits for the outcome."""
    import json

    from ...schemas.errors import CitestreamError
    from ...schemas.request import Request
    from ..client.composing import valid
    from ..embedded import running_stack
    from ..settings import Settings
    from .display import Activity, emit, out
    from .session import complete, read_json, run

    if not isinstance(fields := read_json(file), dict):
        raise CitestreamError("invalid_request", f"{file} must hold one JSON object.")
    request, settings = valid(Request, **fields), Settings.load()
    # A stack that this command starts would stop with it, and leave the request waiting.
    wait = wait or not (settings.kafka or running_stack(settings))

    async def command(client: "Client") -> None:
        if wait:
            with Activity() as activity:
                return _print(await complete(client, request, activity), as_json)
        name = await client.submit(request)
        if as_json:
            emit(json.dumps({"tenant": request.tenant, "taskId": request.id, "run": name}).encode())
        else:
            out.print(f"Submitted {request.tenant}/{request.id} as run {name}.")
        return None

    run(command, analyses=True, model=request.model)


@app.command()
def watch(
    tenant: Annotated[str | None, Option(help="Only this tenant's.")] = None,
    from_start: Annotated[bool, Option("--from-start", help="Earlier outcomes too.")] = False,
    as_json: Json = False,
) -> None:
    """Print outcomes as they are published."""
    from .display import emit, headline, out, plain
    from .session import run

    async def command(client: "Client") -> None:
        async for outcome in client.watch(tenant=tenant, from_start=from_start):
            if as_json:
                emit(outcome.to_bytes())
                continue
            summary = outcome.analysis.summary if outcome.analysis else ""
            gist = plain(f"  {outcome.error.message if outcome.error else summary}")
            out.print(headline(outcome) + gist, no_wrap=True, overflow="ellipsis")

    run(command)


@app.command()
def show(
    task_id: TaskId, tenant: Tenant = "default", out: Out = None, as_json: Json = False
) -> None:
    """Print a task's outcome, and optionally save its report folder."""
    from ...schemas.errors import CitestreamError
    from .session import run

    async def command(client: "Client") -> None:
        outcome = await client.outcome(task_id, tenant=tenant)
        if outcome is None:
            raise CitestreamError("task_running", f"Task {task_id} has no outcome yet.")
        saved = await client.save(outcome, out) if out and outcome.artifacts else None
        _print(outcome, as_json, str(saved / "report.html") if saved else None)

    run(command)


@app.command()
def cancel(
    task_id: Annotated[str | None, Argument(metavar="ID")] = None,
    label: Annotated[str | None, Option(help="Cancel a whole replay instead.")] = None,
    tenant: Tenant = "default",
) -> None:
    """Stop a task or a replay. Sending it again resumes it."""
    from ...schemas.errors import CitestreamError
    from .display import out
    from .session import run

    if bool(task_id) == bool(label):
        raise typer.BadParameter("Give a task's ID or a replay's --label.")

    async def command(client: "Client") -> None:
        if label:
            if not await client.cancel_replay(label):
                raise CitestreamError(
                    "replay_not_found",
                    f"No replay has started under the label {label}. If one is still queued, "
                    "it is cancelled; otherwise check the label.",
                )
            out.print(f"Cancelled the replay {label}.")
        elif task_id:
            result = await client.cancel(task_id, tenant=tenant)
            if result == "unknown":
                raise CitestreamError(
                    "task_not_found",
                    f"Tenant {tenant} has no task {task_id}. If its request is still on its way, "
                    "it is cancelled; otherwise check the id and --tenant.",
                )
            out.print(
                f"Cancelled {task_id}." if result == "cancelled" else f"{task_id} had completed."
            )

    run(command)


def _print(outcome: "Outcome", as_json: bool, report: str | None = None) -> None:
    from .display import emit, show_outcome

    if as_json:
        emit(outcome.to_bytes())
    else:
        show_outcome(outcome, report)
    if outcome.status not in ("completed", "paused"):
        raise typer.Exit(1)
