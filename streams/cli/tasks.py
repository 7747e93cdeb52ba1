"""`submit`, `watch`, `show`, `cancel`, `tasks` and `expire`."""

import re
from datetime import UTC, datetime, timedelta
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
Several = Annotated[list[str] | None, Option(description="May be repeated.")]
Time = Annotated[str | None, Option(description="An ISO date or time.")]
Number = Annotated[int | None, Option(description="On the requests topic.")]

#: A bare `m` might mean months.
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "min": 60, "s": 1}


@app.command()
def submit(
    file: Annotated[
        Path, Argument(metavar="REQUEST.json", description="A file, or - for standard input.")
    ],
    wait: Annotated[
        bool, Option("--wait", description="Wait for the outcome and print it.")
    ] = False,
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
    try:
        request = valid(Request, **fields)
    except CitestreamError:
        if '"sha256"' in json.dumps(fields):  # The client notes its uploads, for forgetting.
            run(lambda client: client.submit(fields))
        raise
    settings = Settings.load()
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
    tenant: Annotated[str | None, Option(description="Only this tenant's.")] = None,
    from_start: Annotated[
        bool, Option("--from-start", description="Earlier outcomes too.")
    ] = False,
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
    from .display import note_whole_sources
    from .session import run

    async def command(client: "Client") -> None:
        outcome = await client.outcome(task_id, tenant=tenant)
        if outcome is None:
            raise CitestreamError("task_running", f"Task {task_id} has no outcome yet.")
        saved = await client.save(outcome, out) if out and outcome.artifacts else None
        _print(outcome, as_json, str(saved / "report.html") if saved else None)
        if saved:
            note_whole_sources()

    run(command)


@app.command()
def cancel(
    task_id: Annotated[str | None, Argument(metavar="ID")] = None,
    label: Annotated[str | None, Option(description="Cancel a whole replay instead.")] = None,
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


@app.command()
def tasks(
    tenant: Annotated[str | None, Option(description="Only this tenant's.")] = None,
    id: Several = None,
    mode: Several = None,
    status: Annotated[
        list[str] | None,
        Option(description="running, waiting, stuck, failed, paused, cancelled, completed or all."),
    ] = None,
    since: Time = None,
    until: Time = None,
    partition: Number = None,
    from_offset: Number = None,
    to_offset: Number = None,
    as_json: Json = False,
) -> None:
    """List the tasks that are running, waiting, stuck or failed."""
    from typing import get_args

    from ..client import Selection
    from ..client.composing import valid
    from ..client.overview import State
    from .display import COLOURS, emit, note, out, plain
    from .session import run

    known: tuple[State, ...] = get_args(State)
    if unknown := set(status or ()) - {*known, "all"}:
        raise typer.BadParameter(f"There is no status {min(unknown)}.")
    states: list[State] = [one for one in known if {one, "all"} & set(status or ())]
    selection = valid(
        Selection,
        tenant=tenant,
        ids=id or [],
        modes=mode or [],
        since=since,
        until=until,
        partition=partition,
        from_offset=from_offset,
        to_offset=to_offset,
    )
    found = run(lambda client: client.tasks(selection, states=states))
    for task in found:
        if as_json:
            emit(task.to_bytes())
            continue
        why = f"{task.error.code}: {task.error.message}" if task.error else task.reason or ""
        age = _spoken(datetime.now(UTC) - task.created_at)
        line = f" {task.stage or '':<10} {age:>5}  {task.tenant}/{task.task_id}  {task.mode}  {why}"
        state = plain(f"{task.status:<9}", COLOURS.get(task.status, "yellow"))
        out.print(state + plain(line.rstrip(), "default"), soft_wrap=True)
    if not found:
        note("No such tasks." if status else "No task is running, waiting, stuck or failed.")


def _age(text: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([wdhs]|min)", text.strip())):
        raise typer.BadParameter("Give a number and one of w, d, h, min and s, as in 90d.")
    return timedelta(seconds=float(found[1]) * _SECONDS[found[2]])


def _spoken(age: timedelta) -> str:
    seconds = max(int(age.total_seconds()), 0)
    unit = next((unit for unit in ("d", "h", "min") if seconds >= _SECONDS[unit]), "s")
    return f"{seconds // _SECONDS[unit]}{unit}"


@app.command()
def expire(
    older_than: Annotated[
        timedelta,
        Option(parser=_age, metavar="AGE", description="Such as 90d or 12h.", show_default=False),
    ],
    tenant: Annotated[
        str | None, Option(description="The tenant to act for, if not `default`.")
    ] = None,
    all_tenants: Annotated[bool, Option("--all-tenants", description="Every tenant's.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", description="Only list the tasks.")] = False,
    yes: Annotated[bool, Option("--yes", description="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Erase the tasks that have ended and are older than an age, and what is remembered of them."""
    from .display import Activity, emit, note, out, plain
    from .session import run

    if tenant and all_tenants:
        raise typer.BadParameter("Give --tenant or --all-tenants.")
    name = tenant or "default"
    whose = "every tenant" if all_tenants else f"tenant {name}"
    if not (dry_run or yes):
        question = f"Erase the tasks of {whose} older than {_spoken(older_than)}?"
        typer.confirm(f"{question} It cannot be undone.", abort=True, err=True)

    async def preview(client: "Client") -> None:
        found = await client.expiring(older_than, tenant=name, all_tenants=all_tenants)
        for task in found:
            when = f"{task.created_at.astimezone():%F %R}"
            line = plain(f"{task.status:<10} {when}  {task.tenant}/{task.task_id}")
            emit(task.to_bytes()) if as_json else out.print(line, soft_wrap=True)
        note(f"Tasks of {whose} that would expire: {len(found)}.")

    async def erase(client: "Client") -> None:
        with Activity() as activity:
            activity.say("Expiring")
            done = await client.expire(older_than, tenant=name, all_tenants=all_tenants)
        lines = [f"Tasks of {whose} that expired: {done.tasks}."]
        lines += (f"Stays: {one.message}" for one in done.stays or ())
        emit(done.to_bytes()) if as_json else out.print(plain("\n".join(lines)), soft_wrap=True)

    run(preview if dry_run else erase)


def _print(outcome: "Outcome", as_json: bool, report: str | None = None) -> None:
    from .display import emit, show_outcome

    if as_json:
        emit(outcome.to_bytes())
    else:
        show_outcome(outcome, report)
    if outcome.status not in ("completed", "paused"):
        raise typer.Exit(1)
