"""A blob store in a folder. The small reads and writes of all tasks share a thread and a flush."""

import asyncio
import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from ....schemas.errors import Outage
from ..batching import Batcher, each, on_the_beat
from . import durable
from .backend import HOME, Backend, Conflict, Content, Write

T = TypeVar("T")

#: More bytes are read or written in a thread of their own, so that they hold up no batch.
_SMALL = 2**19


class LocalDisk(Backend):
    def __init__(self, fs: Any, root: str) -> None:
        super().__init__(fs, root)
        # Threads of their own, so that no tenant's large files hold up everyone's small ones.
        self._threads = ThreadPoolExecutor(2, "blobs")
        self._writes = Batcher(partial(self._in_own_thread, self._write_together))
        self._errands = Batcher[Callable[[], Any], Any](partial(self._in_own_thread, each))

    def uri(self, path: str) -> str:
        return f"file://{quote(os.fsencode(self.full(path)))}"

    def prepare(self) -> None:
        Path(self.root).mkdir(mode=0o700, parents=True, exist_ok=True)
        Path(self.root, HOME).mkdir(exist_ok=True)

    def require(self) -> None:
        if self.size(HOME) is None:
            raise Outage("blobs_unavailable", "The blob store is not there. Is it mounted?")

    def size(self, path: str) -> int | None:
        try:
            return os.stat(self.full(path)).st_size  # noqa: PTH116
        except FileNotFoundError:
            return None

    @contextmanager
    def places(self, paths: Iterable[str]) -> Generator[dict[str, Path]]:
        yield {path: Path(self.full(path)) for path in paths}

    def fetch(self, path: str, place: Path) -> None:
        """It is in its place already."""

    def scratch(self, folder: str) -> Path:
        """It lies in `folder`, so that forgetting finds strays."""
        # Made here, so that a refusal is known to be the store's and not a source's.
        durable.create(path := durable.partial_in(self.full(folder)), b"", self.require)
        return Path(path)

    def spills(self, folder: str) -> Path:
        durable.make_folder(path := durable.partial_in(self.full(folder)), self.require)
        return Path(path)

    async def read_small(self, path: str) -> bytes | None:
        def read() -> bytes | None:
            with suppress(FileNotFoundError):
                return durable.read_up_to(self.full(path), _SMALL)

        return await self.briefly(read)

    async def briefly(self, work: Callable[[], T]) -> T:
        return await self._errands(work)

    async def write(self, write: Write) -> None:
        files = {self.full(path): content for path, content in write.files.items()}
        write = write._replace(files=files)
        try:
            if sum(map(_length, files.values())) <= _SMALL:
                await on_the_beat()
                await self._writes(write)
            elif error := (await asyncio.to_thread(self._write_together, [write]))[0]:
                raise error
        except Conflict as conflict:
            raise Conflict(self.relative(conflict.args[0])) from None

    def _write_together(self, writes: list[Write]) -> list[Exception | None]:
        return durable.write_together(writes, self.require)

    async def _in_own_thread(self, work: Callable[[list[Any]], T], batch: list[Any]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, batch)


def _length(content: Content) -> int:
    with suppress(FileNotFoundError):  # An earlier try has moved it.
        return content.stat().st_size if isinstance(content, Path) else len(content)
    return 0
