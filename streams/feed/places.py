"""Where files arrive: a folder or a bucket. A file has a name, and a stamp that changes with it."""

import math
import os
import stat
import time
from collections.abc import Collection, Generator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import psutil
from fsspec.core import split_protocol, strip_protocol, url_to_fs

from ...schemas.errors import CitestreamError, Outage
from ..client.folders import counts, own_folders, walk
from ..runtime.blobs.failures import cause_of, kind_of
from ..runtime.blobs.sources import open_beneath
from ..settings import Settings


class Place(Protocol):
    """Its methods wait for the disk or the network, and raise what those do."""

    address: str
    skipped: set[str]
    """What the last listing passed over for its name, and might be a document."""

    def listing(self) -> dict[str, str]:
        """The stamp of each document, by name. An empty file is only a start of one."""
        ...

    def stamp(self, name: str) -> str: ...

    def open(self, name: str) -> BinaryIO: ...

    def being_written(self, names: Collection[str]) -> set[str]: ...

    def rested(self, name: str) -> float:
        """The seconds since it was last written to."""
        ...


def place_at(address: str, settings: Settings) -> Place:
    """Less what Citestream itself writes there, which would be fed back for ever."""
    if split_protocol(address)[0] in (None, "file"):
        return Folder(Path(strip_protocol(address)), own_folders(settings))
    return Bucket(address, [strip_protocol(settings.blobs)] if settings.blobs else [])


def survey(place: Place) -> dict[str, str]:
    with reading(place.address):
        return place.listing()


@contextmanager
def reading(what: str) -> Generator[None]:
    """Turns a place's own errors into ours."""
    try:
        yield
    except CitestreamError:
        raise
    except Exception as error:
        if (kind := kind_of(error)) == "bug":
            raise
        message = f"Cannot read {what}: {cause_of(error)}."
        if kind == "away":
            raise Outage("sources_unavailable", message) from None
        raise CitestreamError("source_unreadable", message) from None


class Folder:
    def __init__(self, root: Path, left_out: Collection[Path] = ()) -> None:
        self._root, self._left_out = root.resolve(), left_out
        self.address, self.skipped = str(self._root), set[str]()

    def listing(self) -> dict[str, str]:
        os.scandir(self._root).close()  # So that a folder that has gone is not taken for empty.
        found, skipped = dict[str, str](), list[Path]()
        for path in walk(self._root, self._left_out, skipped.append):
            with suppress(FileNotFoundError):
                status = path.lstat()
                # A link or a closed folder is listed, so that opening it says why it is not fed.
                if status.st_size or not stat.S_ISREG(status.st_mode):
                    found[str(path.relative_to(self._root))] = _stamp(status)
        self.skipped = {str(path.relative_to(self._root)) for path in skipped}
        return found

    def stamp(self, name: str) -> str:
        return _stamp((self._root / name).lstat())

    def open(self, name: str) -> BinaryIO:
        """Through no link: whoever may drop files here may not read ours."""
        return open_beneath(self.address, name.split("/"))

    def being_written(self, names: Collection[str]) -> set[str]:
        """A copy that has stalled looks finished, but for its writer. Only Linux tells of those."""
        written = {
            file.path
            for process in psutil.process_iter(["open_files"])
            for file in process.info["open_files"] or ()
            if getattr(file, "mode", "r") != "r"
        }
        return {name for name in names if str(self._root / name) in written}

    def rested(self, name: str) -> float:
        return max(0, time.time() - (self._root / name).lstat().st_mtime)


class Bucket:
    def __init__(self, url: str, left_out: Collection[str] = ()) -> None:
        try:
            self._fs, root = url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            message = f"{error}. For S3, run: pip install 'citestream[feed]'"
            raise CitestreamError("extra_missing", message) from None
        self._root: str = f"{root.rstrip('/')}/"
        self._left_out = tuple(f"{one.rstrip('/')}/" for one in left_out)
        self.address: str = self._fs.unstrip_protocol(self._root)
        self.skipped = set[str]()

    def listing(self) -> dict[str, str]:
        found: dict[str, dict[str, Any]] = self._fs.find(self._root, detail=True)
        if not found:  # An empty prefix is in order, and a missing bucket is not.
            self._fs.ls(self._root.partition("/")[0])
        stamps = {
            path.removeprefix(self._root): _tag(info)
            for path, info in found.items()
            if info["size"] and path.startswith(self._root) and not path.startswith(self._left_out)
        }
        self.skipped = set()
        return {
            name: stamp
            for name, stamp in stamps.items()
            if all(counts(part, partial(self.skipped.add, name)) for part in name.split("/"))
        }

    def stamp(self, name: str) -> str:
        return _tag(self._fs.info(self._root + name))

    def open(self, name: str) -> BinaryIO:
        return self._fs.open(self._root + name, "rb", block_size=2**23)

    def being_written(self, names: Collection[str]) -> set[str]:
        """An object appears whole."""
        return set()

    def rested(self, name: str) -> float:
        return math.inf


def _stamp(status: os.stat_result) -> str:
    """A copy can keep a file's size and `mtime`, but not its `ctime`."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _tag(info: dict[str, Any]) -> str:
    return f"{info['size']} {info.get('ETag') or info.get('etag') or info.get('mtime')}"
