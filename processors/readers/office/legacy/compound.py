"""The streams of a compound file, as in [MS-CFB]. olefile would hold each one whole."""

import mmap
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import olefile

from ...contract import Job
from ...failures import damaged
from ...sizes import check_size

#: Many bytes lie in a file that is mapped, and so take no memory of the process's own.
Buffer = bytes | mmap.mmap

_MOST_HELD = 2**20


def mapped(job: Job) -> Buffer:
    """The file itself."""
    check_size(size := job.path.stat().st_size, job)
    with job.path.open("rb") as file:
        if size <= _MOST_HELD:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def joined(parts: Iterable[bytes]) -> Buffer:
    """Many go to a file that has no name, and so leaves no trace."""
    rest, held = iter(parts), bytearray()
    for part in rest:
        held += part
        if len(held) > _MOST_HELD:
            with tempfile.TemporaryFile() as file:
                file.writelines(chain([held], rest))
                file.flush()
                return mmap.mmap(file.fileno(), 0)
    return bytes(held)


def release(*buffers: Buffer) -> None:
    """The pages that were looked at would count as resident until the system needed them."""
    for buffer in buffers:
        if isinstance(buffer, mmap.mmap):
            buffer.madvise(mmap.MADV_DONTNEED)


class Compound:
    def __init__(self, container: Any, job: Job) -> None:
        """`container` is olefile's, whose table of sectors is not public."""
        self.container, self.job = container, job

    def stream(self, path: str) -> Buffer:
        """Empty if there is none."""
        return joined(self.parts(path))

    def between(self, path: str, span: range) -> bytes:
        return b"".join(self.parts(path, span))

    def parts(self, path: str, span: range = range(2**62)) -> Iterator[bytes]:
        container = self.container
        if not container.exists(path):
            return
        entry = container.direntries[container._find(path)]
        span = range(span.start, min(span.stop, entry.size))
        if entry.size <= _MOST_HELD or entry.size < container.minisectorcutoff:
            parts = [container.openstream(path).read()[span.start : span.stop]]
        else:
            parts = self._sectors(entry.isectStart, span)
        size = 0
        for part in parts:
            size += len(part)
            yield part
        if size < len(span):
            raise damaged(self.job.media_type, "it is cut short")

    def _sectors(self, sector: int, span: range) -> Iterator[bytes]:
        """Those that follow each other are read together, and none before the span."""
        container = self.container
        fat, width = container.fat, container.sectorsize
        at, end = 0, min(span.stop, len(fat) * width)  # A damaged chain may be a ring.
        while at < end and sector < len(fat):
            first, last = sector, min(sector + _MOST_HELD // width, len(fat) - 1)
            while sector < last and fat[sector] == sector + 1:
                sector += 1
            start, stop = max(span.start, at), at + (sector + 1 - first) * width
            if start < min(stop, end):
                container.fp.seek((first + 1) * width + start - at)
                yield container.fp.read(min(stop, end) - start)
            sector, at = fat[sector], stop


@contextmanager
def opened(job: Job) -> Generator[Compound]:
    check_size(job.path.stat().st_size, job)
    with job.path.open("rb") as file, olefile.OleFileIO(file) as container:
        yield Compound(container, job)
