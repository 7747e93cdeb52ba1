"""The streams of a compound file, as in [MS-CFB]. olefile would hold each one whole."""

import mmap
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from struct import pack
from typing import Any

import olefile

from ...contract import Job
from ...failures import damaged
from ...sizes import check_size

#: Many bytes lie in a file that is mapped, and so take no memory of the process's own.
Buffer = bytes | mmap.mmap

_MOST_HELD = 2**20
_FAT_SECTOR, _END, _FREE = 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
_SECTOR = 4096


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


def release(*buffers: Buffer | bytearray) -> None:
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
        kept, at = bytearray(), 0
        for part in self.parts(path):
            kept += part[max(span.start - at, 0) : span.stop - at]
            if (at := at + len(part)) >= span.stop:
                break
        return bytes(kept)

    def parts(self, path: str) -> Iterator[bytes]:
        container = self.container
        if not container.exists(path):
            return
        entry = container.direntries[container._find(path)]
        if entry.size <= _MOST_HELD or entry.size < container.minisectorcutoff:
            parts = [container.openstream(path).read()]
        else:
            parts = self._sectors(entry.isectStart, entry.size)
        size = 0
        for part in parts:
            size += len(part)
            yield part
        if size < entry.size:
            raise damaged(self.job.media_type, "it is cut short")

    def _sectors(self, sector: int, size: int) -> Iterator[bytes]:
        """Those that follow each other are read together."""
        container = self.container
        fat, width = container.fat, container.sectorsize
        size = min(size, len(fat) * width)  # A damaged chain may be a ring.
        while size > 0 and sector < len(fat):
            first, last = sector, min(sector + _MOST_HELD // width, len(fat) - 1)
            while sector < last and fat[sector] == sector + 1:
                sector += 1
            container.fp.seek((first + 1) * width)
            wanted = min((sector + 1 - first) * width, size)
            yield container.fp.read(wanted)
            sector, size = fat[sector], size - wanted


@contextmanager
def opened(job: Job) -> Generator[Compound]:
    check_size(job.path.stat().st_size, job)
    with job.path.open("rb") as file, olefile.OleFileIO(file) as container:
        yield Compound(container, job)


def written(streams: dict[str, bytes]) -> bytes:
    """A file of a few streams, each padded to whole sectors. olefile cannot make one."""
    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    fat, body = [_END], list[bytes]()
    entries = [_entry("Root Entry", 5, _FREE, 1, _END, 0)]
    for number, name in enumerate(names, 1):
        count = len(streams[name]) // _SECTOR + 1
        following = number + 1 if number < len(names) else _FREE
        entries.append(_entry(name, 2, following, _FREE, len(fat), count * _SECTOR))
        fat += [*range(len(fat) + 1, len(fat) + count), _END]
        body.append(streams[name].ljust(count * _SECTOR, b"\0"))
    own = range(len(fat), len(fat) + len(fat) // (_SECTOR // 4 - 1) + 1)
    fat += [_FAT_SECTOR] * len(own)
    head = olefile.MAGIC + pack(
        "<16x5H6x9I", 0x3E, 4, 0xFFFE, 12, 6, 1, len(own), 0, 0, _SECTOR, _END, 0, _END, 0
    )
    head += pack(f"<{len(own)}I", *own).ljust(436, b"\xff")
    table = pack(f"<{len(fat)}I", *fat).ljust(len(own) * _SECTOR, b"\xff")
    directory = b"".join(entries).ljust(_SECTOR, b"\0")
    return b"".join([head.ljust(_SECTOR, b"\0"), directory, *body, table])


def _entry(name: str, kind: int, right: int, child: int, start: int, size: int) -> bytes:
    spelled = f"{name}\0".encode("utf-16-le")
    return pack("<64sHBB3I36xIQ", spelled, len(spelled), kind, 1, _FREE, right, child, start, size)
