"""What the commands share: a client with progress on standard error, and Ctrl-C."""

import asyncio
import json
import signal
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ...schemas.errors import CitestreamError
from ...schemas.outcome import Outcome
from ...schemas.request import Request
from ..client import Client
from ..client.cancelling import cancelling
from ..client.composing import Options, known_endpoints
from ..embedded import use_stack
from ..settings import Settings
from .display import Activity, note

T = TypeVar("T")

_AT_ONCE = 16


def run(
    command: Callable[[Client], Awaitable[T]], *, analyses: bool = False, model: str | None = None
) -> T:
    """Run a command on the pipeline, starting the embedded one if need be.

    A command that `analyses` has its models checked first. Ctrl-C and SIGTERM cancel it.
    """

    async def connected(settings: Settings) -> T:
        task = asyncio.current_task()
        assert task
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        async with Client(settings, on_notice=note) as client:
            return await command(client)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        settings = Settings.load()
        if analyses:
            asyncio.run(check_models(settings, model))
        with services(settings, analyses=analyses) as running:
            return asyncio.run(connected(running))
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit(130)


@contextmanager
def services(
    settings: Settings, workers: bool = True, analyses: bool = True
) -> Generator[Settings]:
    """The configured services or the embedded ones: on this thread, so Ctrl-C stops a download."""
    with ExitStack() as exits:
        if not settings.kafka:
            with Activity() as activity:
                stack = use_stack(
                    settings, workers=workers, analyses=analyses, progress=activity.say
                )
                settings = exits.enter_context(stack)
        yield settings


async def check_models(settings: Settings, requested: str | None) -> None:
    """Catch a typo in a model's URL, key or name now, and not after the files are read."""
    for endpoint in known_endpoints(settings, requested):
        from ...processors.analysis import check_endpoint

        await check_endpoint(endpoint)


async def complete(client: Client, request: Request, activity: Activity) -> Outcome:
    """Run a request with its progress shown, and cancel it if the user gives up."""
    async with cancelling(client, _note_cancelled) as on_sent:
        with activity.follow(request.id) as on_progress:
            return await client.run(request, on_progress, on_sent)


def _note_cancelled(request: Request) -> None:
    note(f"Cancelled {request.id}. The same command resumes it.")


@asynccontextmanager
async def in_order(
    client: Client, jobs: Sequence[tuple[Sequence[Path], Options]]
) -> AsyncGenerator[AsyncIterator[Outcome]]:
    """Run a task for each group of files, several at once, and give their outcomes in order."""
    slots = asyncio.Semaphore(_AT_ONCE)

    async def one(files: Sequence[Path], options: Options) -> Outcome:
        async with slots:
            names = ", ".join(file.name for file in files)

            def on_request(request: Request) -> None:
                if not options.get("mode"):
                    note(f"{names}: mode {request.mode}")

            async with cancelling(client, _note_cancelled) as on_sent:
                with activity.follow(names) as on_progress:
                    return await client.analyze(
                        *files,
                        on_request=on_request,
                        on_sent=on_sent,
                        on_progress=on_progress,
                        **options,
                    )

    async def outcomes() -> AsyncIterator[Outcome]:
        for task in tasks:
            yield await task

    with Activity() as activity:
        tasks = [asyncio.create_task(one(*job)) for job in jobs]
        try:
            yield outcomes()
        finally:
            for task in tasks:
                if not task.cancelling():
                    task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


def read_text(file: Path) -> str:
    from ...processors.readers.common.encoding import decode

    return decode(file.read_bytes())


def read_json(file: Path) -> Any:
    """A JSON file, or standard input for `-`."""
    try:
        return json.loads(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
    except ValueError as error:
        raise CitestreamError("invalid_json", f"{file} is not JSON: {error}") from None
    except OSError as error:
        raise CitestreamError("source_unreadable", f"{file}: {error.strerror}.") from None
