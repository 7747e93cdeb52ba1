"""Numbers that go on from one stretch of an RTF file to the next.

anydoc counts list items itself, and cannot be told where to begin. So a stretch is read after as
many dummy items as its lists have had, and before one more of each level, whose number tells how
many they have had then.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import anydoc

from .....schemas.config import Limits
from ...sizes import check_memory
from .outlines import refusals

_MARK = "\ue004"
_BETWEEN = rf"{{\pard\uc0\u{ord(_MARK)} \par}}"
#: A file need not end its last paragraph or row, which would then be lost among the marks.
_END, _ROW = r"{\pard\par}", re.compile(r"\\(cell|row)(?![a-z])")
_LIST = re.compile(r"\\ls(\d{1,9})")
#: The deepest first, since an item restarts the levels under it.
_LEVELS = range(9)[::-1]
#: Bytes of memory for each byte of the dummy items.
_GROWTH = 350


class Lists:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._counts: dict[str, dict[int, int]] = {}

    def read(self, rtf: str, tables: str) -> tuple[anydoc.Document, list[anydoc.Block]]:
        """A stretch, and those of the blocks that are its own."""
        used = list(set(_LIST.findall(rtf)) if tables else ())
        if not used:
            return (document := _document(rtf)), document.blocks
        earlier = "".join(
            _items(name, level, count)
            for name in used
            for level, count in sorted(self._counts.get(name, {}).items())
        )
        check_memory(len(earlier), _GROWTH, self._limits)
        probe = "".join(_items(name, level, 1) + _BETWEEN for name in used for level in _LEVELS)
        end = r"\row" * (_ROW.findall(rtf)[-1:] == ["cell"]) + _END
        document = _document(rf"{{\rtf1{earlier}{_BETWEEN}}}{rtf}{end}{_BETWEEN}{probe}")
        _, own, *nexts = _parted(document.blocks)
        firsts = _parted(_document(tables + probe).blocks)
        counts = (_number(now) - _number(first) for now, first in zip(nexts, firsts, strict=True))
        self._counts |= {name: dict(zip(_LEVELS, counts, strict=False)) for name in used}
        return document, own


def _document(rtf: str) -> anydoc.Document:
    with refusals():
        return anydoc.to_document(rtf.encode("latin-1"), "rtf")


def _items(name: str, level: int, count: int) -> str:
    return rf"{{\pard\ls{name}\ilvl{level} " + r"x\par " * count + "}"


def _parted(blocks: list[anydoc.Block]) -> Iterator[list[anydoc.Block]]:
    marks = [
        place
        for place, block in enumerate(blocks)
        if (content := block.content) and content[-1].text == _MARK
    ]
    return (blocks[start + 1 : end] for start, end in pairwise([-1, *marks]))


def _number(blocks: Iterable[anydoc.Block]) -> int:
    return sum(block.list.start for block in blocks if block.list)
