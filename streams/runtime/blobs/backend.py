"""Where blobs lie, by fsspec URL. This raises the library's own errors, and `Blobs` judges them."""

import asyncio
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ....schemas.errors import Outage
from . import s3
from .copies import Copies

T = TypeVar("T")

#: Bytes, or a file from `scratch` that is to be moved.
Content = bytes | Path

#: Holds a file for each log that the store serves.
HOME = ".citestream"


class Write(NamedTuple):
    files: Mapping[str, Content]
    replace: bool = True
    """If not, a file that exists with other bytes raises `Conflict`."""


class Conflict(Exception):
    """Its argument is the file."""


class Backend:
    """Paths are relative to the root. Methods that are not async are for a thread."""

    def __init__(self, fs: Any, root: str) -> None:
        self.fs = fs
        self.root = root.rstrip("/")
        self._copies: Copies | None = None
        self._making = threading.Lock()

    def _local_folder(self) -> Path:
        """Made again if a cleaner of temporary files has removed it."""
        with self._making:
            if not (self._copies and self._copies.folder.is_dir()):
                self._copies = Copies()
            return self._copies.folder

    def full(self, path: str) -> str:
        return f"{self.root}/{path}"

    def relative(self, full: str) -> str:
        return full.removeprefix(f"{self.root}/")

    def uri(self, path: str) -> str:
        return self.fs.unstrip_protocol(self.full(path))

    def prepare(self) -> None:
        """Make the store, where that is ours to do. A bucket is its owner's to make."""
        self._local_folder()  # A worker that starts clears up after one that was killed.

    def require(self) -> None:
        """A blob is missing only if the store is there."""
        if self.size(HOME) is None:
            self.fs.ls(self.root)  # Raises with the store's own words, if the bucket is missing.
            raise Outage("blobs_unavailable", "The blob store lacks its `.citestream` folder.")

    def size(self, path: str) -> int | None:
        try:
            return self.fs.info(self.full(path))["size"]
        except FileNotFoundError:
            return None

    def read(self, path: str) -> bytes | None:
        try:
            return self.fs.cat_file(self.full(path))
        except FileNotFoundError:
            return self.require()

    def written(self, folder: str) -> dict[str, float]:
        found: dict[str, float] = {}
        for full, info in self.fs.find(self.full(folder), detail=True).items():
            at = info.get("mtime") or info.get("LastModified") or self.fs.modified(full)
            found[self.relative(full)] = at if isinstance(at, float) else at.timestamp()
        return found

    def remove(self, path: str) -> None:
        if "s3" in self.fs.protocol:
            return s3.delete(self.fs, self.full(path))
        full = self.full(path.rstrip("/"))
        with suppress(FileNotFoundError):
            self.fs.rm(full, recursive=True)
        if self.fs.exists(full):  # A stage that is stopping wrote or deleted meanwhile.
            raise Outage("blobs_unavailable", f"The blob store still has {path}.")
        return self.require()

    @contextmanager
    def places(self, paths: Iterable[str]) -> Generator[dict[str, Path]]:
        """For each blob, the local file that holds it once it is fetched."""
        with tempfile.TemporaryDirectory(
            dir=self._local_folder(), ignore_cleanup_errors=True
        ) as at:
            yield {path: Path(at, str(number)) for number, path in enumerate(paths)}

    def fetch(self, path: str, place: Path) -> None:
        self.fs.get_file(self.full(path), str(place))

    def scratch(self, folder: str) -> Path:
        """A new local file, for a blob that will go into `folder`. The caller deletes it."""
        descriptor, path = tempfile.mkstemp(dir=self._local_folder())
        os.close(descriptor)
        return Path(path)

    def spills(self, folder: str) -> Path:
        """In the same way, a folder for several."""
        return Path(tempfile.mkdtemp(dir=self._local_folder()))

    async def read_small(self, path: str) -> bytes | None:
        """The bytes, where a blob is so near and small that asking for them costs nothing."""
        return None

    async def briefly(self, work: Callable[[], T]) -> T:
        """Run work that asks only after a file or two."""
        return await asyncio.to_thread(work)

    async def write(self, write: Write) -> None:
        for path, content in write.files.items():
            await asyncio.to_thread(self._upload, path, content, write.replace)

    def _upload(self, path: str, content: Content, replace: bool) -> None:
        full, mode = self.full(path), "overwrite" if replace else "create"
        # Stores report a lost conditional write in their own ways. The next try ends here.
        if not replace and self.fs.exists(full):
            ours = content.open("rb") if isinstance(content, Path) else BytesIO(content)
            with ours, self.fs.open(full) as theirs:
                if len({hashlib.file_digest(one, "sha256").digest() for one in (ours, theirs)}) > 1:
                    raise Conflict(path)
        elif isinstance(content, Path):
            self.fs.put_file(str(content), full, mode=mode)
        else:
            self.fs.pipe_file(full, content, mode=mode)
