"""`up`, `worker` and `status`: running the pipeline."""

import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .options import Json

if TYPE_CHECKING:
    from ..settings import Settings

app = typer.Typer()


@app.command()
def up() -> None:
    """Run the embedded Kafka and Redis and all stages, in the foreground."""
    from ..settings import Settings
    from .display import note, out, plain
    from .session import services

    settings = Settings.load()
    if settings.kafka:
        note("CITESTREAM_KAFKA is set, so only the stages are started.")
        return worker()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            with services(settings) as running:
                out.print("[bold green]Citestream is ready.[/] Ctrl-C stops it.")
                places = f"  Kafka    {running.kafka}\n  Sources  {running.sources}"
                out.print(plain(places), soft_wrap=True)
                out.print("  For a Kafka client's password, run `citestream env`.")
                _follow(settings)
                note("The stack's supervisor was stopped or killed. Starting the stack again.")
    return None


def _follow(settings: "Settings") -> None:
    """Show the worker's log and the servers' troubles, for as long as the supervisor lives."""
    from ..embedded import log_path, stack_problem, supervisor_of
    from .display import note, show_log_line

    log, supervisor, said = log_path(settings), supervisor_of(settings), None
    position = log.stat().st_size if log.exists() else 0
    while supervisor and supervisor.alive:
        if (problem := stack_problem(settings)) != said:
            note(problem or "Citestream is ready again.")
            said = problem
        time.sleep(0.25)
        with suppress(FileNotFoundError), log.open("rb") as file:
            file.seek(position if position <= log.stat().st_size else 0)
            for line in file:
                show_log_line(line)
            position = file.tell()


@app.command()
def worker(
    stages: Annotated[
        list[str] | None,
        Option(description="restore, parse, save, understand, deliver, operate. All if left out."),
    ] = None,
) -> None:
    """Run stages against the configured services, or beside the embedded stack."""
    from ..embedded import as_second_worker
    from ..settings import Settings
    from ..worker import work
    from .session import services

    names = [name for given in stages or () for name in given.replace(",", " ").split()]
    with services(as_second_worker(Settings.load()), workers=False) as settings:
        work(settings, names)


@app.command()
def env(
    as_json: Json = False,
    worker: Annotated[
        bool, Option("--worker", description="Add the three service settings, for a second worker.")
    ] = False,
    plain: Annotated[
        bool, Option("--plain", description="SASL PLAIN, for kcat. It lasts until Kafka restarts.")
    ] = False,
) -> None:
    """Print what a plain Kafka client needs. Use it as: eval "$(citestream env)"."""
    import json
    import shlex

    from ..embedded import await_stack, plain_password
    from ..settings import Settings
    from .display import emit

    if plain and worker:
        raise typer.BadParameter("A worker has no need of --plain.")
    settings = Settings.load()
    running = json.loads(
        (settings if settings.kafka else await_stack(settings)).to_json_with_secrets()
    )
    if plain and not settings.kafka:
        running |= {"kafka_mechanism": "PLAIN", "kafka_password": plain_password(settings)}
    names = ["kafka_security"]
    if running["kafka_security"].startswith("SASL"):
        names += ["kafka_mechanism", "kafka_username", "kafka_password"]
    if worker:
        names += ["kafka", "redis", "blobs"]
    variables = {"KAFKA": running["kafka"]}
    variables |= {f"CITESTREAM_{name.upper()}": running[name] for name in names if running[name]}
    exports = "\n".join(f"export {name}={shlex.quote(text)}" for name, text in variables.items())
    emit((json.dumps(variables) if as_json else exports).encode())


@app.command()
def status(as_json: Json = False) -> None:
    """Say whether the pipeline is ready, where it listens, and how far behind each lane is."""
    import asyncio

    from rich.table import Table

    from ..client.status import pipeline_status
    from ..settings import Settings
    from .display import emit, out, plain

    found = asyncio.run(pipeline_status(Settings.load()))
    if as_json:
        emit(found.to_bytes())
    else:
        verdict = plain("ready", "bold green") if found.ready else plain(f"{found.problem}", "red")
        out.print(verdict, soft_wrap=True)
        for name in ("kafka", "redis", "blobs", "sources"):
            if value := getattr(found, name):
                out.print(plain(f"  {name:<8} {value}"), soft_wrap=True)
        if found.lanes:
            table = Table("lane", "lag", "workers", box=None, padding=(0, 0, 0, 2))
            for name, lane in found.lanes.items():
                table.add_row(name, str(lane.lag), str(lane.workers))
            out.print("", table)
    if not found.ready:
        raise typer.Exit(1)
