"""One partition of `observations` in its owner's hands: the index, and what is owed on it."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from ...processors.concurrency import gather_or_cancel
from ...processors.memory.debts import Debts, Remembered, debts
from ...processors.memory.index import FORMAT, Index
from ...schemas.errors import Outage
from .. import topics
from ..embedded.home import Home
from ..retention.erase import forget
from ..retention.purge import request_purge
from ..retention.turns import for_each
from ..runtime.blobs.failures import NotDeleted, is_full
from ..runtime.runner import on_progress
from ..runtime.services import Services
from ..runtime.state.checkpoint_log import Subject
from ..runtime.telemetry import log
from .ingest import record

T = TypeVar("T")

#: How long to wait before trying again what the blob store would not delete.
_REFUSAL_PAUSE = 60


class PartitionIndex:
    """The embedded stack keeps its index in a file, since it may live for one command.

    A cluster's worker keeps it in one with no name, so that a dead worker's disk holds no text.
    """

    def __init__(self, services: Services, partition: int) -> None:
        self._services = services
        self._partition = partition
        self._file: Path | None = None
        if services.settings.embedded:
            name = f"{services.log_id}-{partition}-{FORMAT}.sqlite"
            self._file = Home.at(services.settings.home).path / "index" / name
        self._thread = ThreadPoolExecutor(1, f"index-{partition}")
        self._index: Index | None = None
        self._position: int | None = None
        self._reading = asyncio.Lock()
        self._settling = asyncio.Lock()
        self._settled = 0
        """Nothing was owed on the records before this offset."""
        self._try_again = 0.0
        self.refused: dict[Remembered, NotDeleted] = {}
        """The tasks that could not be erased. Their records stay, so that they are still owed."""
        self.changing = asyncio.Lock()
        """Held from reading a claim to writing its next version."""

    def close(self) -> None:
        self._thread.submit(self._close)
        self._thread.shutdown(wait=False)

    async def ask(self, question: Callable[[Index], T]) -> T:
        """Put a question to the index, once it has all that the broker has acknowledged."""

        async def attempt() -> T:
            end = await self._services.kafka.end(topics.OBSERVATIONS, self._partition)
            async with self._reading:
                await self._catch_up(end)
                return await self._use(question)

        return await self._services.retry(attempt)

    async def settle(self, again: bool = False) -> set[str]:
        """Pay the index's debts, and `again` those that were refused.

        Returns the owners of the scopes that lost text, for which a purge is due.
        """
        erased = set[str]()
        async with self._settling:
            refused = {} if again else dict(self.refused)
            while True:
                owed, position = await self.ask(lambda i: (debts(i, refused), i.position()))
                if not owed:
                    break
                if failures := await self._end_tasks(owed):
                    refused.update(failures)
                    self._try_again = time.monotonic() + _REFUSAL_PAUSE
                    continue
                erased |= owed.erased
                await record(self._services, owed.write)
                await gather_or_cancel(
                    self._services.kafka.send(topics.OBSERVATIONS, _owner(key), key, None)
                    for key in owed.tombstone
                )
            if erased:
                await self.ask(Index.scrub)
            self._settled, self.refused = position, refused
        return erased

    async def tend(self, end: int) -> None:
        """Keep up with the topic, and clear up after whatever came late."""
        again = bool(self.refused) and time.monotonic() > self._try_again
        if (again or end != self._settled) and (erased := await self.settle(again)):
            await request_purge(self._services, erased)

    async def _end_tasks(self, owed: Debts) -> dict[Remembered, NotDeleted]:
        failures: dict[Remembered, NotDeleted] = {}

        async def end(task: Remembered) -> None:
            subject = Subject("task", task[0].partition("/")[0], task[1])
            fate = "erased" if task in owed.erase else "withheld"
            try:
                await forget(self._services, subject, fate, owed.erase.get(task, ()))
            except NotDeleted as error:
                log.error("not erased", reason=error.message)
                # One that is only to be withheld is no longer served, which is all that it owes.
                if task in owed.erase:
                    failures[task] = error

        await for_each({*owed.withhold, *owed.erase}, end)
        return failures

    async def _catch_up(self, end: int) -> None:
        kafka = self._services.kafka
        if self._position is None:
            self._position = await self._use(Index.position)
            if self._position > await kafka.end(topics.OBSERVATIONS, self._partition):
                await self._use(lambda _: _refuse("it is ahead of its topic"))
        while self._position < end:
            records, after = await kafka.fetch(topics.OBSERVATIONS, self._partition, self._position)
            batch = [(r.offset, (r.key or b"").decode(errors="replace"), r.value) for r in records]
            await self._use(lambda index, batch=batch, after=after: index.apply(batch, after))
            self._position = after
            on_progress.get()()

    async def _use(self, work: Callable[[Index], T]) -> T:
        def in_thread() -> T:
            try:
                if self._file and self._index and not self._file.exists():
                    _refuse("its file was deleted")
                if self._index is None:
                    if self._file:
                        _make_room_for(self._file)
                    self._index = Index(str(self._file or ""))
                return work(self._index)
            except sqlite3.DatabaseError as error:
                self._close()
                if self._file:
                    self._file.unlink(missing_ok=True)
                raise Outage("index_unavailable", f"Rebuilding the index: {error}.") from None
            except OSError as error:
                if is_full(error):  # A long source is read into a temporary file.
                    raise Outage("index_unavailable", f"The index: {error.strerror}.") from None
                raise

        try:
            return await asyncio.wrap_future(self._thread.submit(in_thread))
        except Outage:
            self._position = None
            raise

    def _close(self) -> None:
        if self._index:
            self._index.close()
            self._index = None


def _make_room_for(file: Path) -> None:
    """An index of another format or log would keep text that no forget reaches."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    log_id, _, ending = file.name.split("-")
    for other in file.parent.glob("*.sqlite*"):
        if not fnmatchcase(other.name, f"{log_id}-*-{ending}*"):
            other.unlink(missing_ok=True)


def _owner(key: str) -> str:
    return "/".join(key.split("/")[:3])


def _refuse(reason: str) -> None:
    raise sqlite3.DatabaseError(reason)
