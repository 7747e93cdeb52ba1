"""Looking at a place again and again, and sending each file that has come to rest."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from ...schemas.errors import CitestreamError, Outage
from ...schemas.outcome import Outcome
from ..client import Client
from ..client.composing import Options
from ..client.folders import skipped_notice
from ..client.relaying import chunks_of
from ..runtime.blobs.checksums import file_sha256
from ..runtime.retry import OutageRetry
from .ends import looks_finished
from .places import Place, reading, survey
from .versions import Version, Versions, place_of

_AT_ONCE = 8
#: A file that may lack its end must rest for this many looks, in case its copy has only paused.
_LONG_REST = 12
_SOURCE = "file"
#: The faults of one file. Any other would meet every file, and stops the feed.
_UNFIT = {
    "corrupt_source",
    "invalid_request",
    "limit_exceeded",
    "path_not_allowed",
    "source_not_found",
    "source_unreadable",
}


class Feed:
    """`identity` tells this feed from the tenant's others. `options` go into every request."""

    def __init__(
        self,
        client: Client,
        place: Place,
        identity: str,
        options: Options,
        on_outcome: Callable[[str, Outcome], None],
        on_notice: Callable[[str], None],
    ) -> None:
        self._client, self._place, self._options = client, place, options
        self._on_outcome, self._on_notice = on_outcome, on_notice
        self._tenant = options.get("tenant") or "default"
        self._versions = Versions(identity)
        self._retry = OutageRetry(say=lambda outage: on_notice(f"Waiting: {outage.message}"))
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._deciding = asyncio.Lock()
        self._listed: dict[str, str] = {}
        self._places: set[str] = set()
        self._taken: dict[str, str] = {}
        """The stamp at which each file was last dealt with."""
        self._resting: dict[tuple[str, str], float] = {}
        """Until when each file, at a stamp, is given the time to go on."""
        self._in_hand: set[str] = set()
        self._skipped: dict[str, int] = {}
        """For how many looks running each name has been skipped."""
        self.problems: dict[str, str] = {}
        """Why each file that was left out is so."""

    async def run(self, every: float, once: bool = False) -> None:
        """Look each `every` seconds. With `once`, end when all that is there has an outcome."""
        sent = self._client.task_ids
        self._versions.load(
            await self._retry(lambda: sent(self._versions.prefix, tenant=self._tenant))
        )
        try:
            async with asyncio.TaskGroup() as sending:
                while True:
                    ready, moving = await self._retry(self._look)
                    # A download that ends before the next look needs no word.
                    self._tell_of_skipped(looks=1 if once else 2)
                    self._in_hand |= ready.keys()
                    for name, stamp in ready.items():
                        sending.create_task(self._take(name, stamp, _LONG_REST * every))
                    if once and not (moving or self._in_hand):
                        return
                    await asyncio.sleep(every)
        except* CitestreamError as errors:
            raise errors.exceptions[0] from None

    async def _look(self) -> tuple[dict[str, str], bool]:
        """The news that is as the last look found it, and whether any is not."""
        try:
            listed = await asyncio.to_thread(survey, self._place)
        except CitestreamError as error:  # It could be read at the start, and may come back.
            raise Outage("sources_unavailable", error.message) from None
        before, self._listed = self._listed, listed
        self._places = set(map(place_of, listed))
        self._taken = {name: stamp for name, stamp in self._taken.items() if name in listed}
        self.problems = {name: text for name, text in self.problems.items() if name in listed}
        self._resting = {at: due for at, due in self._resting.items() if at in listed.items()}
        news = {
            name: stamp
            for name, stamp in listed.items()
            if name not in self._in_hand
            and self._taken.get(name) != stamp
            and not self._versions.has(name, stamp)
        }
        still = {
            name: stamp
            for name, stamp in news.items()
            if before.get(name) == stamp and self._resting.get((name, stamp), 0) <= time.monotonic()
        }
        moving = len(still) < len(news)
        for name in await asyncio.to_thread(self._place.being_written, still) if still else ():
            self._leave_out(name, "A program still has it open for writing.")
            del still[name]
        return still, moving

    async def _take(self, name: str, stamp: str, rest: float) -> None:
        async with self._slots:
            try:
                if await self._retry(lambda: self._copy_and_send(name, stamp, rest)):
                    self._taken[name] = stamp
                self.problems.pop(name, None)
            except CitestreamError as error:
                if error.code not in _UNFIT:
                    raise
                self._taken[name] = stamp
                self._leave_out(name, error.message)
        self._in_hand.remove(name)

    async def _copy_and_send(self, name: str, stamp: str, rest: float) -> bool:
        """False if the file changed, went or must rest for longer. A later look will tell."""
        async with AsyncExitStack() as exits:
            with reading(name):
                try:
                    with await asyncio.to_thread(self._place.open, name) as file:
                        shown, chunks = name.rpartition("/")[2], chunks_of(file)
                        held = self._client.holding(shown, chunks, tenant=self._tenant)
                        copy = await exits.enter_async_context(held)
                    if await asyncio.to_thread(self._place.stamp, name) != stamp:
                        return False
                    rest -= await asyncio.to_thread(self._place.rested, name)
                except FileNotFoundError:
                    return False
            is_finished = await asyncio.to_thread(looks_finished, copy)
            if not is_finished and rest > 0 and (name, stamp) not in self._resting:
                self._resting[name, stamp] = time.monotonic() + rest
                self._on_notice(f"Waiting {rest:.0f} s, in case {name} is not finished.")
                return False
            if found := await self._version(name, stamp, copy):
                # The version is spoken for now, so an outage is waited out with this very copy.
                await self._retry(lambda: self._run(name, copy, *found))
        return True

    async def _version(
        self, name: str, stamp: str, copy: Path
    ) -> tuple[Version, Version | None] | None:
        sha256 = await asyncio.to_thread(file_sha256, copy)
        async with self._deciding:
            if (found := self._versions.next(name, stamp, sha256, self._places)) is None:
                return None
            version, before = found
            if before and before.content == version.content:  # A rename undoes no erasure.
                task_id = self._versions.task_id(before)
                if await self._client.is_gone(task_id, tenant=self._tenant):
                    return None
            self._versions.add(version)
            return found

    async def _run(self, name: str, copy: Path, version: Version, before: Version | None) -> None:
        replaced = before and self._versions.task_id(before)
        path = name.encode(errors="replace").decode()
        options = self._options | Options(
            id=self._versions.task_id(version), metadata={"path": path, "version": version.number}
        )
        request = await self._client.prepare(copy, **options)
        # Ids outlive a hard forget, so none is made from the file's name.
        changes = {"id": _SOURCE, "replaces": replaced and f"{replaced}/{_SOURCE}"}
        sources = [one.model_copy(update=changes) for one in request.sources]
        self._on_outcome(
            name, await self._client.run(request.model_copy(update={"sources": sources}))
        )

    def _tell_of_skipped(self, looks: int) -> None:
        self._skipped = {name: self._skipped.get(name, 0) + 1 for name in self._place.skipped}
        if news := [name for name, seen in self._skipped.items() if seen == looks]:
            self._on_notice(skipped_notice(news))

    def _leave_out(self, name: str, reason: str) -> None:
        if self.problems.get(name) != reason:
            self.problems[name] = reason
            self._on_notice(f"Not sent: {name}. {reason}")
