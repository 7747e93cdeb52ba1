"""Evidence as the JSON that is stored, which is written, cut and parsed a page at a time."""

import errno
import os
import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, chain
from pathlib import Path
from typing import Self, TypeVar

from pydantic import TypeAdapter

from ..schemas.base import Model
from ..schemas.errors import CitestreamError, Outage
from ..schemas.evidence import Block, Document
from . import paging
from .paging import Paged, pages

M = TypeVar("M", bound=Model)

#: JSON, or the file that holds it.
Data = bytes | Path

# JSON escapes the quotes in a text, so each of these stands in one kind of place only.
_OPENING, _NEXT_BLOCK, _CLOSING = b'"blocks":[', b',{"index":', b'],"pictures":['
_CELLS = re.compile(rb',"cells":\[[^]]*]')
_BLOCKS = TypeAdapter(list[Block], config={"defer_build": True})


def weight(block: Block) -> int:
    """About as many bytes as its JSON has."""
    parts = len(block.cells or block.words or block.lines or ())
    return 200 + len(block.text) + 55 * parts


def size_of(data: Data) -> int:
    return len(data) if isinstance(data, bytes) else data.stat().st_size


def too_much_evidence(taker: str, most_bytes: int, setting: str) -> CitestreamError:
    return CitestreamError(
        "limit_exceeded",
        f"The sources hold more evidence than {taker} takes in one task ({most_bytes:,} bytes as "
        f"JSON). Split them, or raise {setting}.",
    )


def emptied(model: Model) -> tuple[bytes, bytes]:
    """The JSON that goes before its blocks, and after them."""
    head, opening, tail = model.model_copy(update={"blocks": []}).to_bytes().partition(_OPENING)
    return head + opening, tail


def serialised(model: Model, blocks: Iterable[Block]) -> Iterator[bytes]:
    """Its JSON in slices, with these for its blocks."""
    head, tail = emptied(model)
    yield head
    for number, page in enumerate(pages(blocks, weight)):
        yield b"," * bool(number) + _BLOCKS.dump_json(page, exclude_none=True)[1:-1]
    yield tail


def gathered(slices: Iterable[bytes], spill: Path | None) -> Data:
    """The slices joined, or written to `spill` if they are more than a page."""
    held: list[bytes] = []
    rest = iter(slices)
    for one in rest:
        held.append(one)
        if spill and sum(map(len, held)) > paging.PAGE_WEIGHT:
            return _written(chain(held, rest), spill)
    return b"".join(held)


def _written(slices: Iterable[bytes], path: Path) -> Path:
    try:
        with path.open("wb") as file:
            file.writelines(slices)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Outage("blobs_unavailable", f"The blob store: {error.strerror}") from None
        raise
    return path


def _between(data: Data, start: int, end: int) -> bytes:
    if isinstance(data, bytes):
        return data[start:end]
    with data.open("rb", buffering=0) as file:
        return os.pread(file.fileno(), end - start, start)


@dataclass(frozen=True)
class Stored:
    """The JSON of something that has `blocks` and then `pictures`."""

    read: Callable[[int, int], bytes]
    """Gives the bytes between two offsets."""
    start: int
    end: int

    @classmethod
    def of(cls, data: Data) -> Self:
        return cls(partial(_between, data), 0, size_of(data))

    @classmethod
    def held_open(cls, path: Path) -> Self:
        """It can be read for as long as it is used, even if the file is deleted."""
        descriptor = os.open(path, os.O_RDONLY)

        def read(start: int, end: int) -> bytes:
            return os.pread(descriptor, end - start, start)

        weakref.finalize(read, os.close, descriptor)
        return cls(read, 0, os.fstat(descriptor).st_size)

    def lines(self) -> Iterator[Self]:
        start = self.start
        while start < self.end:
            end = self._find(b"\n", start, self.end)
            yield type(self)(self.read, start, end)
            start = end + 1

    def slices(self, but_last: int = 0) -> Iterator[bytes]:
        end, size = self.end - but_last, 4 * paging.PAGE_WEIGHT
        return (self.read(at, min(at + size, end)) for at in range(self.start, end, size))

    def parse(self, model: type[M], lazily: bool, more: bytes = b"") -> M:
        """`more` is further fields, each after a comma. Parsing holds the GIL, a page at a time."""
        if self.end - self.start <= paging.PAGE_WEIGHT:
            return _validated(model, self.read(self.start, self.end), more)
        return self.by_pages(model, lazily, more)

    def by_pages(self, model: type[M], lazily: bool, more: bytes) -> M:
        if self._extent[0] == self._extent[1]:
            return _validated(model, self.read(self.start, self.end), more)
        blocks = StoredBlocks(self, paging.PAGE_WEIGHT)
        bare = self.without_blocks(model, more)
        return bare.model_copy(update={"blocks": blocks if lazily else list(blocks)})

    def without_blocks(self, model: type[M], more: bytes = b"") -> M:
        first, last = self._extent
        return _validated(model, self.read(self.start, first) + self.read(last, self.end), more)

    def spans(self, size: int) -> Iterator[tuple[int, int]]:
        """Where runs of whole blocks lie, each as long as can be with fewer than `size` bytes."""
        start, last = self._extent
        while last - start >= size:
            window = self.read(start, min(start + size - 1 + len(_NEXT_BLOCK), last))
            cut = window.rfind(_NEXT_BLOCK)
            end = start + cut if cut > 0 else self._find(_NEXT_BLOCK, start, last)
            yield start, end
            start = end + 1
        if start < last:
            yield start, last

    @cached_property
    def _extent(self) -> tuple[int, int]:
        """Where the blocks begin and end. In JSON that we did not write, there may seem none."""
        first = min(self._find(_OPENING, self.start, self.end) + len(_OPENING), self.end)
        for end in range(self.end, first, -paging.PAGE_WEIGHT):
            start = max(first, end - paging.PAGE_WEIGHT - len(_CLOSING))
            if (found := self.read(start, end).rfind(_CLOSING)) >= 0:
                return first, start + found
        return first, first

    def _find(self, mark: bytes, start: int, end: int) -> int:
        for at in range(start, end, paging.PAGE_WEIGHT):
            window = self.read(at, min(at + paging.PAGE_WEIGHT + len(mark), end))
            if (found := window.find(mark)) >= 0:
                return at + found
        return end


class StoredBlocks(Paged[Block]):
    """Blocks that are parsed when they are asked for, in pages of `size` bytes."""

    def __init__(self, stored: Stored, size: int) -> None:
        read, spans = self._read, self._spans = stored.read, list(stored.spans(size))
        counts = (read(*span).count(_NEXT_BLOCK) + 1 for span in spans)
        self.starts = [0, *accumulate(counts)]
        super().__init__(self.starts, partial(_page, read, spans))

    def __getstate__(self) -> dict[str, object]:
        """Another process is told only where they are."""
        return {**vars(self), "_held": {}}

    def skim(self) -> Iterator[Block]:
        for span in self._spans:
            page = self._read(*span)
            is_plain = page.count(b'"rows":') == page.count(b'"rows":1}')
            is_plain = is_plain and b'"header":true' not in page
            yield from _parsed(_CELLS.sub(b"", page) if is_plain else page)


def skim(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block, more quickly: a row may lack `cells`, unless it is a header or spans rows."""
    return blocks.skim() if isinstance(blocks, StoredBlocks) else iter(blocks)


def lines_of(data: Data) -> Iterator[Stored]:
    """Each source in an `evidence.jsonl`."""
    return (Stored.of(data) if isinstance(data, bytes) else Stored.held_open(data)).lines()


def documents_in(data: Data) -> list[Document]:
    """Those of an `evidence.jsonl`. The blocks of a file stay in it."""
    return [line.parse(Document, lazily=isinstance(data, Path)) for line in lines_of(data)]


def _validated(model: type[M], data: bytes, more: bytes) -> M:
    return model.model_validate_json(data[:-1] + more + data[-1:] if more else data)


def _page(read: Callable[[int, int], bytes], spans: list[tuple[int, int]], at: int) -> list[Block]:
    return _parsed(read(*spans[at]))


def _parsed(page: bytes) -> list[Block]:
    return _BLOCKS.validate_json(b"[%b]" % page)
