"""The cells of an Excel 97-2003 workbook that shapes lie on. xlrd passes over its shapes."""

from collections.abc import Iterator
from math import ceil, floor
from struct import unpack
from typing import NamedTuple

from .....schemas.evidence import Box
from ...common.sheets import Area
from .compound import Buffer, joined
from .shapes import Shape, shapes, stored_pictures

_BOF, _EOF, _CONTINUE, _PICTURES, _DRAWING, _TXO = 0x809, 0x0A, 0x3C, 0xEB, 0xEC, 0x1B6
#: How a shape begins, and the empty record that stands before its text.
_SHAPE, _TEXT_FOLLOWS = b"\x0f\x00\x04\xf0", b"\x00\x00\x0d\xf0\x00\x00\x00\x00"
#: A corner's place within its cell is in these parts of the cell's width and height.
_ACROSS, _DOWN = 1024, 256
#: Of a usual cell, in points.
_WIDTH, _HEIGHT = 48, 15


class Covers(NamedTuple):
    hidden: list[Area]
    doubtful: list[Area]
    """A cell's words may still show beside the shape."""
    has_word_art: bool = False


def under_bars(stream: Buffer, starts: list[int]) -> Iterator[Covers]:
    """For the sheets that begin at `starts`, in turn."""
    if stream.find(_SHAPE, 0) < 0:
        yield from (Covers([], []) for _ in starts)
        return
    pictures = stored_pictures(joined(_parts(stream, 0, _PICTURES)), "")
    for start in starts:
        drawn = shapes(b"".join(_parts(stream, start, _DRAWING)), pictures)
        yield _covers([one for one in drawn if len(one.anchor) == 18])


def _covers(drawn: list[Shape]) -> Covers:
    found = Covers([], [], any(shape.has_word_art for shape in drawn))
    for shape in drawn:
        left, x0, top, y0, right, x1, bottom, y1 = unpack("<2x8H", shape.anchor)
        xs = (_WIDTH * (left + x0 / _ACROSS), _WIDTH * (right + x1 / _ACROSS))
        ys = (_HEIGHT * (top + y0 / _DOWN), _HEIGHT * (bottom + y1 / _DOWN))
        box = xs[0], ys[0], xs[1], ys[1]
        if shape.is_bar:
            found.hidden.append(_area(box))
            found.doubtful.extend(map(_area, shape.outline(box)))
            continue
        for outer, core in shape.patches(box):
            found.doubtful.append(_area(outer))
            found.hidden.extend([_area(core, is_sure=True)] if core else [])
    return found


def _area(box: Box, is_sure: bool = False) -> Area:
    """A cell is surely hidden if the middle of its height is, over most of its width."""
    left, right, top, bottom = box[0] / _WIDTH, box[2] / _WIDTH, box[1] / _HEIGHT, box[3] / _HEIGHT
    if not is_sure:
        return Area(_spanned(top, bottom), _spanned(left, right))
    rows = range(ceil(top + 0.55), floor(bottom + 0.45) + 1)
    return Area(rows, range(ceil(left + 0.7), floor(right + 0.3) + 1))


def _parts(stream: Buffer, start: int, wanted: int) -> Iterator[bytes]:
    """A drawing is cut into records, between which stand those of its shapes' text."""
    part, last = b"", 0
    for kind, body in _records(stream, start):
        goes_on = last == wanted or body.startswith((_SHAPE, _TEXT_FOLLOWS))
        kind = wanted if kind == _CONTINUE and goes_on else kind
        if kind == wanted:
            yield part
            part = body
        elif kind == _TXO and body[10:12] == b"\0\0":
            part = part.removesuffix(_TEXT_FOLLOWS)  # It has no letters.
        last = kind
    yield part


def _records(stream: Buffer, at: int) -> Iterator[tuple[int, bytes]]:
    """Those of one sheet or of the workbook itself, without those of the charts on it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = unpack("<HH", stream[at : at + 4])
        depth += (kind == _BOF) - (kind == _EOF)
        if not depth:
            return
        if depth == 1:
            yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size


def _spanned(start: float, end: float) -> range:
    """The rows or columns of which it covers half or more, or else the one at its middle."""
    if end - start < 0.3:  # A rule between cells.
        return range(0)
    middle = int((start + end) / 2) + 1
    return range(round(start) + 1, round(end) + 1) or range(middle, middle + 1)
