"""Sequences that are too long to hold, of which only a few pages are in memory at a time."""

import os
import pickle
import tempfile
import weakref
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar, overload

T = TypeVar("T")

#: Weights are about the bytes that items take as JSON.
PAGE_WEIGHT = 2**18
_HELD_PAGES = 32
_LOOKED_UP_PAGES = 12


class _Lazy(Sequence[T]):
    """A slice of it is a list. An item that is fetched twice may be two equal objects."""

    def _item(self, place: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, place: int) -> T: ...
    @overload
    def __getitem__(self, place: slice) -> list[T]: ...
    def __getitem__(self, place: int | slice) -> T | list[T]:
        found = range(len(self))[place]
        return self._item(found) if isinstance(found, int) else list(map(self._item, found))


class Paged(_Lazy[T]):
    def __init__(self, starts: Sequence[int], load: Callable[[int], list[T]]) -> None:
        """`starts` has the place of each page's first item, and then the length."""
        self._starts, self._load = starts, load
        self._held: dict[int, list[T]] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[T]:
        for number in range(len(self._starts) - 1):
            yield from self._held.get(number) or self._load(number)

    def _item(self, place: int) -> T:
        number = bisect_right(self._starts, place) - 1
        if (page := self._held.get(number)) is None:
            page = self._held[number] = self._load(number)
            _looked_up.append((weakref.ref(self), number))
        if len(_looked_up) > _LOOKED_UP_PAGES:
            sequence, oldest = _looked_up.popleft()
            if (owner := sequence()) is not None:
                owner._held.pop(oldest, None)
        return page[place - self._starts[number]]


#: The pages that are held, oldest first. A task may have hundreds of sequences.
_looked_up = deque[tuple[weakref.ref[Paged[Any]], int]]()


class Selection(_Lazy[T]):
    """Some items of another sequence, with no copy made."""

    def __init__(self, items: Sequence[T], places: Sequence[int]) -> None:
        self._items, self._places = items, places

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[T]:
        return map(self._items.__getitem__, self._places)

    def _item(self, place: int) -> T:
        return self._items[self._places[place]]


class Mapped(_Lazy[T]):
    """Each item of another sequence, changed when it is asked for."""

    def __init__(self, change: Callable[[T], T], items: Sequence[T]) -> None:
        self._change, self._items = change, items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return map(self._change, self._items)

    def _item(self, place: int) -> T:
        return self._change(self._items[place])


def between(items: Sequence[T], start: int, stop: int) -> Sequence[T]:
    """`items[start:stop]`, which is as lazy as they are."""
    if isinstance(items, list):
        return items[start:stop]
    return items if (start, stop) == (0, len(items)) else Selection(items, range(start, stop))


def pages(items: Iterable[T], weigh: Callable[[T], int], size: int = 0) -> Iterator[list[T]]:
    page: list[T] = []
    weight = 0
    for item in items:
        page.append(item)
        if (weight := weight + weigh(item)) >= (size or PAGE_WEIGHT):
            yield page
            page, weight = [], 0
    if page:
        yield page


def spooled(items: Iterable[T], weigh: Callable[[T], int]) -> Sequence[T]:
    """A list if the items are few. Many go to a file that has no name, and so leaves no trace."""
    rest = pages(items, weigh)
    held = [page for _, page in zip(range(_HELD_PAGES), rest, strict=False)]
    if len(held) < _HELD_PAGES:
        return list(chain.from_iterable(held))
    file = tempfile.TemporaryFile()  # noqa: SIM115
    starts, offsets = [0], [0]

    def load(number: int) -> list[T]:
        size = offsets[number + 1] - offsets[number]
        return pickle.loads(os.pread(file.fileno(), size, offsets[number]))

    weakref.finalize(load, file.close)
    for page in chain((held.pop(0) for _ in range(len(held))), rest):
        starts.append(starts[-1] + len(page))
        offsets.append(offsets[-1] + file.write(pickle.dumps(page)))
    file.flush()
    return Paged(starts, load)
