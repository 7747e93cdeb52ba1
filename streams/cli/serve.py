"""`up`, `worker` and `status`: running the pipeline."""

import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Option

from .options import Json

app = typer.Typer()


@app.command()
def up() -> None:
    """Run the embedded Kafka and Redis and all stages, in the foreground."""
    from ..embedded import log_path
    from ..settings import Settings
    from .display import note, out, plain
    from .session import services

    settings = Settings.load()
    if settings.kafka:
        note("CITESTREAM_KAFKA is set, so only the stages are started.")
        return worker()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), services(settings) as running:
        out.print("[bold green]Citestream is ready.[/] Ctrl-C stops it.")
        out.print(
            plain(f"  Kafka    {running.kafka}\n  Sources  {running.sources}"), soft_wrap=True
        )
        _follow(log_path(settings))
    return None


def _follow(log: Path) -> NoReturn:
    from .display import show_log_line

    position = log.stat().st_size if log.exists() else 0
    while True:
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
        Option(help="restore, parse, save, understand, deliver, operate. All if left out."),
    ] = None,
) -> None:
    """Run stages against the configured services, or beside the embedded stack."""
    from ..settings import Settings
    from ..worker import work
    from .session import services

    names = [name for given in stages or () for name in given.replace(",", " ").split()]
    with services(Settings.load(), workers=False) as settings:
        work(settings, names)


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
        out.print(plain("ready", "bold green") if found.ready else plain(f"{found.problem}", "red"))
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
