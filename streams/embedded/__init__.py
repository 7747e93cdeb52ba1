"""The embedded stack: real Kafka and Redis, and the stages, shared by one home's commands."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .home import KAFKA, REDIS, WORKER, Home
from .locks import Lock

if TYPE_CHECKING:
    from ..settings import Settings

__all__ = ["log_path", "running_stack", "use_stack"]


@contextmanager
def use_stack(
    settings: Settings,
    *,
    workers: bool = True,
    analyses: bool = True,
    progress: Callable[[str], None] = lambda _: None,
) -> Generator[Settings]:
    """Join the stack in `settings.home`, or start it, and yield settings that point at it.

    It lives until its last user leaves, and that user waits for it to stop. With `workers` it
    runs the stages too. A user who asks for `analyses` must agree with it about the models.
    """
    from . import stack  # Not at the top: the supervisor imports this package and stays small.

    home = Home.at(settings.home)
    home.create()
    with Lock(home.gate) as gate, Lock(home.users) as users:

        def leave() -> None:
            users.release()
            if users.try_alone():
                stack.stop(home)
                users.release()

        with gate.alone(lambda: progress("Waiting for another command to start or stop Kafka")):
            users.share()
            try:
                joined = stack.join(home, settings, workers, analyses, progress)
            except BaseException:
                leave()
                raise
        try:
            yield joined
        finally:
            with gate.alone():
                leave()


def running_stack(settings: Settings) -> Settings | None:
    """Settings that point at the stack in `settings.home`, if it serves. Starts nothing."""
    from .settings_match import anchored, pointed_at

    home = Home.at(settings.home)
    roster, addresses = home.roster(), home.addresses()
    if not (roster and addresses and roster.running):
        return None
    if not roster.phase(KAFKA) == roster.phase(REDIS) == "ready":
        return None
    return pointed_at(anchored(settings, home), addresses, home.terms())


def log_path(settings: Settings) -> Path:
    """The worker's log. When it is full it is renamed, and a new file takes its place."""
    return Home.at(settings.home).log(WORKER)
