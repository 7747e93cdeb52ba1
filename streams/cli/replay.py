"""`replay`: past tasks, again."""

import time
from collections import Counter
from datetime import timedelta
from typing import Annotated

import typer
from typer import Option

from .options import Json, Model

app = typer.Typer()

_SELECT, _ACT = "Which tasks", "What to do"

Text = Annotated[str | None, Option(rich_help_panel=_SELECT)]
Texts = Annotated[list[str] | None, Option(rich_help_panel=_SELECT, description="May be repeated.")]
Time = Annotated[str | None, Option(rich_help_panel=_SELECT, description="An ISO date or time.")]
Number = Annotated[
    int | None, Option(rich_help_panel=_SELECT, description="On the requests topic.")
]


@app.command()
def replay(
    tenant: Text = None,
    id: Texts = None,
    mode: Texts = None,
    status: Texts = None,
    since: Time = None,
    until: Time = None,
    partition: Number = None,
    from_offset: Number = None,
    to_offset: Number = None,
    republish: Annotated[
        bool,
        Option("--republish", description="Publish stored outcomes again.", rich_help_panel=_ACT),
    ] = False,
    retry: Annotated[
        bool,
        Option(
            "--retry", description="Resume failed tasks, under their ids.", rich_help_panel=_ACT
        ),
    ] = False,
    label: Annotated[
        str | None, Option(description="Reprocess each task as ID.LABEL.", rich_help_panel=_ACT)
    ] = None,
    model: Model = None,
    instruction: Annotated[
        str | None, Option(description="Reprocess with this instruction.")
    ] = None,
    reparse: Annotated[
        bool, Option("--reparse", description="Decode the snapshots again.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", description="Only list the tasks.")] = False,
    as_json: Json = False,
) -> None:
    """Publish past outcomes again, retry failures, or reprocess under new ids."""
    from pydantic_core import to_json

    from ..client import Client, Selection
    from ..client.composing import valid
    from ..client.replays import PastTask
    from .display import COLOURS, Activity, emit, note, out, plain
    from .session import run

    if republish + retry > 1 or not (republish or retry or label or dry_run):
        raise typer.BadParameter("Choose one of --republish, --retry and --label, or --dry-run.")
    action = "republish" if republish else "retry" if retry else "reprocess"
    if action != "reprocess" and (model or instruction or reparse):
        raise typer.BadParameter(
            "--model, --instruction and --reparse make new tasks: use --label."
        )
    name = label or f"{action}-{int(time.time())}"
    selection = valid(
        Selection,
        tenant=tenant,
        ids=id or [],
        modes=mode or [],
        statuses=status or (["failed"] if retry else []),
        since=since,
        until=until,
        partition=partition,
        from_offset=from_offset,
        to_offset=to_offset,
    )

    def show(task: PastTask, state: str) -> None:
        if as_json:
            fields = {"tenant": task.tenant, "taskId": task.id, "mode": task.mode, "run": task.run}
            return emit(to_json(fields | {"status": state, "createdAt": task.at}))
        when = f"{task.at.astimezone():%Y-%m-%d %H:%M}"
        line = plain(f"{state:<10}", COLOURS.get(state, "red"))
        return out.print(line + plain(f" {when}  {task.tenant}/{task.id}  {task.mode}", "default"))

    async def command(client: Client) -> Counter[str]:
        ends = Counter[str]()
        tasks = await client.select(selection)
        if dry_run or not tasks:
            for task in tasks:
                show(task, task.status)
            note(f"{len(tasks)} selected.")
            return ends
        note(f"Replaying {len(tasks)}. To stop: citestream cancel --label {name}")
        began = time.monotonic()
        with Activity() as activity:
            async for replayed in client.replay(
                tasks, action, name, model=model, instruction=instruction, reparse=reparse
            ):
                ends[replayed.status] += 1
                if as_json or replayed.status != "completed":
                    show(replayed.task, replayed.status)
                done = ends.total()
                left = (time.monotonic() - began) * (len(tasks) - done) / done
                eta = timedelta(seconds=round(left))
                activity.say(f"{done} of {len(tasks)}, about {eta} left", every=5)
        note(", ".join(f"{count} {state}" for state, count in ends.most_common()))
        return ends

    ends = run(command, analyses=not (dry_run or republish), model=model)
    if set(ends) - {"completed"} and not republish:
        raise typer.Exit(1)
