"""What stands apart from a Word 97-2003 file's main text, and where each hangs on it.

The structures are named as in [MS-DOC].
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from struct import unpack_from
from typing import NamedTuple

from .....schemas.evidence import BlockKind
from ..word_pages import TWIPS
from .doc_looks import Looks
from .doc_properties import ON, Properties, integer
from .floats import ORIGINS, WRAPS, Float
from .shapes import Shape, shapes, stored_pictures

#: Where the FIB gives the place of each structure.
DRAWINGS, _HEADERS, _SETTINGS, _AUTHORS = 0x22A, 0xF2, 0x192, 0x1BA
#: The numbers of the stories.
BODY, FOOTNOTES, MARGINS, COMMENTS, ENDNOTES = 0, 1, 2, 4, 5
#: For each story of notes: where their marks are listed, each one's entry, and their texts.
_NOTES = {
    FOOTNOTES: (0xAA, "<H", 0xB2),
    COMMENTS: (0xBA, "<20xH8x", 0xC2),
    ENDNOTES: (0x20A, "<H", 0x212),
}
#: For the body and the headers: its shapes, then its text boxes' story and their list.
_LAYERS = {BODY: (0x1DA, 6, 0x25A), MARGINS: (0x1E2, 7, 0x26A)}
_BELOW_TEXT, _HAS_TITLE_PAGE = 0x4000, 0x300A
#: Each section's stories. As many separators of notes come first.
_KINDS: tuple[BlockKind, ...] = "header", "header", "footer", "footer", "header", "footer"
_EVEN, _FIRST = (0, 2), (4, 5)
#: Of a run: where its `PICF` is, and whether that holds a field's data or names an object instead.
_LOCATION, _IS_DATA, _IS_OBJECT = 0x6A03, 0x0806, 0x080A
_HEAD, _SHAPE, _NAMED_SHAPE = 0x44, 0x64, 0x66
_TICK_BOX, _DROP_DOWN, _UNCHOSEN = 1, 2, 25


class Note(NamedTuple):
    story: int
    span: range
    author: str | None = None


class Stories:
    def __init__(self, looks: Looks) -> None:
        self.notes = dict(_notes(looks))
        self.floats = dict(_floats(looks))
        """Both by the places that they hang on."""
        self.boxes = dict(_boxes(looks))
        """The text of each shape, by its id."""
        self.margins = list(_margins(looks))
        self._hooks = sorted({*self.notes, *self.floats})
        for one in self.floats.values():
            for shape in (one.shape, *one.shape.members):
                if span := self.boxes.get(shape.id):
                    shape.has_words = bool(looks.letters(span).strip())

    def within(self, span: range) -> list[int]:
        """The places that something hangs on."""
        return self._hooks[
            bisect_left(self._hooks, span.start) : bisect_left(self._hooks, span.stop)
        ]


def _spans(edges: Sequence[int], story: range) -> list[range]:
    return [story[start:end] for start, end in pairwise(edges)]


def _notes(looks: Looks) -> Iterator[tuple[int, Note]]:
    authors = dict(enumerate(_strings(looks.part(_AUTHORS))))
    for story, (marks, layout, texts) in _NOTES.items():
        spans = _spans(looks.plc(texts)[0], looks.stories[story])
        for at, (number,), span in zip(*looks.plc(marks, layout), spans, strict=False):
            yield at, Note(story, span, (story == COMMENTS and authors.get(number)) or None)


def _margins(looks: Looks) -> Iterator[tuple[BlockKind, range]]:
    """The headers and footers that some page shows. Each has a second mark at its end."""
    has_even = integer(looks.part(_SETTINGS)[:1]) & 1
    has_first = any(own.get(_HAS_TITLE_PAGE) in ON for own in looks.sections.values())
    unused = _EVEN * (not has_even) + _FIRST * (not has_first)
    spans = _spans(looks.plc(_HEADERS)[0], looks.stories[MARGINS])
    for place, span in enumerate(spans[len(_KINDS) :]):
        if span and place % len(_KINDS) not in unused:
            yield _KINDS[place % len(_KINDS)], span[:-1]


def _boxes(looks: Looks) -> Iterator[tuple[int, range]]:
    """The last entry is only a placeholder."""
    for _, story, listed in _LAYERS.values():
        edges, entries = looks.plc(listed, "<14xI4x")
        spans = _spans(edges, looks.stories[story])
        yield from ((number, span) for (number,), span in zip(entries[:-1], spans, strict=False))


def _floats(looks: Looks) -> Iterator[tuple[int, Float]]:
    drawn = {shape.id: (level, shape) for level, shape in enumerate(_drawn(looks))}
    for story, (listed, _, _) in _LAYERS.items():
        for at, (number, *edges, flags) in zip(*looks.plc(listed, "<I4iH4x"), strict=False):
            level, shape = drawn.get(number, (0, Shape(id=number)))
            left, top, right, bottom = (edge / TWIPS for edge in edges)
            origins = ORIGINS.get(flags >> 1 & 3), ORIGINS.get(flags >> 3 & 3)
            wrap, is_behind = WRAPS.get(flags >> 5 & 15, "around"), bool(flags & _BELOW_TEXT)
            one = Float(shape, (left, top, right, bottom), origins, wrap, is_behind, level)
            yield looks.stories[story].start + at, one


def _drawn(looks: Looks) -> Iterator[Shape]:
    """The store of pictures comes first. Then a byte stands before each layer's drawing."""
    stored, at, parts = looks.part(DRAWINGS), 0, list[bytes]()
    while at + 8 <= len(stored):
        end = at + 8 + unpack_from("<I", stored, at + 4)[0]
        parts.append(stored[at:end])
        at = end + 1
    (start,) = unpack_from("<I", looks.text, DRAWINGS)
    pictures = stored_pictures(b"".join(parts[:1]), "Table", start, looks.text)
    return (shape for part in parts[1:] for shape in shapes(part, pictures))


def form_value(looks: Looks, run: Properties) -> str:
    """That of a tick box or a drop-down list, whose `FFData` a run stands for. It has no result."""
    if run.get(_IS_DATA) not in ON or _LOCATION not in run:
        return ""
    start = integer(run[_LOCATION])
    stored = looks.data()[start + _HEAD : start + integer(looks.data()[start : start + 4])]
    chosen, kind = divmod(integer(stored[4:5]) & 0x7F, 4)
    if stored[:4] != b"\xff" * 4 or kind not in (_TICK_BOX, _DROP_DOWN):
        return ""
    at = 14 + 2 * integer(stored[10:12])  # After its name.
    chosen, at = integer(stored[at : at + 2]) if chosen == _UNCHOSEN else chosen, at + 2
    if kind == _TICK_BOX:
        return "☒" if chosen else "☐"
    for _ in range(5):  # Its format, hints and macros.
        at += 4 + 2 * integer(stored[at : at + 2])
    return "".join(_strings(stored[at + 6 :])[chosen : chosen + 1])


def _strings(stored: bytes) -> list[str]:
    """Each has its length before it."""
    at, found = 0, list[str]()
    while at < len(stored):
        letters = stored[at + 2 : (at := at + 2 + 2 * integer(stored[at : at + 2]))]
        found.append(letters.decode("utf-16-le", "replace"))
    return found


def in_line(looks: Looks, run: Properties) -> tuple[Shape, tuple[float, float]] | None:
    """The picture that a run stands for, and its size in points.

    A rule has none, nor has what keeps the room for a drawing within the line.
    """
    if _LOCATION not in run or any(run.get(sprm) in ON for sprm in (_IS_DATA, _IS_OBJECT)):
        return None
    data, at, unknown = looks.data(), integer(run[_LOCATION]), Shape({"pib": 1})
    if at + _HEAD >= len(data):
        return unknown, (0, 0)
    length, head, kind, width, height, across, down = unpack_from("<IHH20x4H", data, at)
    size = width * across / 1000 / TWIPS, height * down / 1000 / TWIPS
    if head != _HEAD or kind not in (_SHAPE, _NAMED_SHAPE):
        return unknown, size
    start = at + _HEAD + (kind == _NAMED_SHAPE) * (1 + data[at + _HEAD])
    stored = memoryview(data)[start : at + length]
    shape = next(iter(shapes(stored, [])), unknown)
    # Its picture follows it, whatever number it gives that.
    shape.picture = next(iter(stored_pictures(stored, "Data", start)), shape.picture)
    return shape, size
