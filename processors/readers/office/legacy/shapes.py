"""The shapes of older Office files, which .doc and .xls store as in [MS-ODRAW], and RTF by name."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from struct import calcsize, iter_unpack, unpack_from
from typing import NamedTuple

from .....schemas.evidence import Box
from ...common.backdrops import plain_colour
from ...common.colours import plain
from ..covers import (
    OPAQUE,
    TALLEST,
    Cover,
    Outline,
    Point,
    filled,
    outline_of,
    outlined,
    part_of,
    share_of,
    turned_box,
)
from ..lengths import POINT
from ..opacity import picture_covers
from ..page_parts import Block, Drawn, rotated
from .compound import Buffer

INSETS = {"dxTextLeft": 7.2, "dyTextTop": 3.6, "dxTextRight": 7.2, "dyTextBottom": 3.6}
_VIEW = {"geoLeft": 0, "geoTop": 0, "geoRight": 21_600, "geoBottom": 21_600}
CROPS = "cropFromLeft", "cropFromTop", "cropFromRight", "cropFromBottom"
#: The properties that matter here, by their numbers and their names in RTF.
_NUMBERED = {
    0x004: "rotation",
    **dict(enumerate([*INSETS, "WrapText"], 0x81)),
    0x087: "anchorText",
    0x088: "txflTextFlow",
    0x08A: "hspNext",
    **dict(enumerate(_VIEW, 0x140)),
    **dict(zip((0x102, 0x100, 0x103, 0x101), CROPS, strict=True)),
    0x104: "pib",
    0x106: "pibFlags",
    0x107: "pictureTransparent",
    0x180: "fillType",
    0x181: "fillColor",
    0x182: "fillOpacity",
    0x186: "fillBlip",
    0x1C1: "lineOpacity",
    0x1CB: "lineWidth",
    0x38F: "posh",
    0x390: "posrelh",
    0x391: "posv",
    0x392: "posrelv",
}
#: Each is a bit of a property, and counts only if the one 16 places higher is set.
_FLAGS = {
    "fFitShapeToText": (0x0BF, 1),
    "fFilled": (0x1BF, 4),
    "fLine": (0x1FF, 3),
    "fHidden": (0x3BF, 1),
    "fBehindDocument": (0x3BF, 5),
    "fPseudoInline": (0x53F, 0),
}
_SHAPE, _PICTURE_ENTRY, _ANCHOR, _TEXT = 0xF00A, 0xF007, 0xF010, 0xF00D
_PROPERTIES, _CONTAINER = (0xF00B, 0xF121, 0xF122), 0xF
_GROUP, _CHILD, _SHEET_ITSELF, _FLIPS = 1, 2, 4, {"fFlipH": 6, "fFlipV": 7}
#: A freeform's points, and its steps from one to the next.
_VERTICES, _SEGMENTS, _MOVE, _CLOSE = 0x145, 0x146, 0x4000, 0x6001
#: A rectangle, a rounded one, a picture, a flow chart's step and a text box.
_SQUARE = 1, 2, 75, 109, 202
#: An oval, and what fills its box as well: a hexagon, an octagon, a sign and some callouts.
_OVAL, _PLUMP = 3, (9, 10, 15, 21, 61, 62, 63, 106)
_PICTURE, _CONTROL, _STRAIGHT = 75, 201, (20, 32)
#: An arc, and bent and curved connectors.
_STROKES = 19, *range(33, 41)
#: WordArt is filled only in its letters, and brackets not at all.
_WORD_ART, _BRACKETS = (*range(24, 32), *range(136, 176)), (*range(85, 89), 185, 186)
#: Black, as red, green and blue, and as the first colour of a workbook's palette.
_BLACKS = 0, 0x08000008, 0x08000000
#: Opacities, angles and crops are given in such parts.
WHOLE = 2**16
#: The records of JPEG, PNG, DIB and TIFF pictures. The others are drawings.
_RASTERS = 0xF01D, 0xF02A, 0xF01E, 0xF01F, 0xF029
_PICTURE_FILL = 3
#: The ways of writing whose lines run up or down.
_SIDEWAYS = 1, 2, 3, 5


class Stored(NamedTuple):
    """A picture. A drawing has no `data`."""

    data: Buffer | memoryview = b""
    address: str = ""
    """By which its reader finds it again."""


@dataclass
class Shape:
    properties: dict[str, int] = field(default_factory=dict[str, int])
    has_words: bool = False
    picture: Stored = field(default_factory=Stored)
    members: list["Shape"] = field(default_factory=list["Shape"])
    id: int = 0
    anchor: bytes = b""
    points: Sequence[Point] = ()
    steps: Sequence[int] = ()
    blocks: Sequence[Block] = ()
    """Its text."""

    @property
    def picture_number(self) -> int:
        """Of the picture that it is, or else is filled with. 0 if there is none."""
        own = self.properties
        is_filled = own.get("fillType") == _PICTURE_FILL and own.get("fFilled", 1)
        return own.get("pib") or (own.get("fillBlip", 0) if is_filled else 0)

    @property
    def is_word_art(self) -> bool:
        """Its words are in none of the file's text."""
        return self.properties.get("shapeType") in _WORD_ART or "gtextUNICODE" in self.properties

    @cached_property
    def colour(self) -> str:
        """Empty for a picture of several, or one that is taken from a palette."""
        if self.members:
            return plain([member.colour for member in self.members])
        if self.picture_number:
            return plain_colour(bytes(self.picture.data))
        fill = self.properties.get("fillColor", 0xFFFFFF)
        return f"#{fill.to_bytes(3, 'little').hex()}" if 0 <= fill < 2**24 else ""

    @property
    def is_bar(self) -> bool:
        """Whether it is opaque and blank, as people draw over what they withhold.

        A black box is one whatever its label says.
        """
        own = self.properties
        if own.get("fHidden"):
            return False
        if self.members:
            return all(member.is_bar for member in self.members)
        if self.picture_number or own.get("shapeType") == _PICTURE:
            return bool(self.picture.data and self.colour) and not self.has_words
        is_blank = not self.has_words or own.get("fillColor") in _BLACKS
        return own.get("shapeType") in (*_SQUARE, _OVAL) and self._opacity >= OPAQUE and is_blank

    def drawn(self, box: Box) -> list[Drawn]:
        """If it stands in this box."""
        own, degrees = self.properties, self.properties.get("rotation", 0) / WHOLE
        if own.get("fHidden"):
            return []
        if self.members:
            # Where they lie in it is not worked out.
            inside = [one for member in self.members for one in member.drawn(box)]
            is_opaque = any(cover.opacity for one in inside for cover in one.covers)
            shown = (one._replace(covers=(), is_upright=False) for one in inside)
            return [Drawn(box, [Cover(box)] * is_opaque), *shown]
        box = turned_box(box, degrees)
        left, top, right, bottom = (own.get(side, n * POINT) / POINT for side, n in INSETS.items())
        grows = own.get("fFitShapeToText") or own.get("hspNext") or own.get("WrapText") == 2
        words = Drawn(
            (box[0] + left, box[1] + top, box[2] - right, box[3] - bottom),
            blocks=self.blocks,
            align=own.get("anchorText", 0) % 3 / 2,
            is_fixed=box[3] > box[1] and not grows,
        )
        words = words.on_its_side() if own.get("txflTextFlow") in _SIDEWAYS else words
        is_flipped = any(map(own.get, _FLIPS))
        itself = Drawn(box, self._covers(box), picture=self.picture.address or None)
        return [
            rotated(one, degrees, box)
            for one in (itself._replace(is_upright=not is_flipped), words)
        ]

    def _covers(self, box: Box) -> list[Cover]:
        own, kind = self.properties, self.properties.get("shapeType")
        if kind == _CONTROL:  # A button or a tick box, or else a chart.
            return [Cover(box)] * (min(box[2] - box[0], box[3] - box[1]) >= TALLEST)
        path = self._path(box)
        outline: Outline = "oval" if kind in (_OVAL, *_PLUMP) else outline_of(path)
        outline = "rectangle" if kind in _SQUARE else outline
        width = own.get("lineWidth", 0) / POINT * own.get("fLine", kind != _PICTURE)
        edges = outlined(box, path, outline, width, own.get("lineOpacity", WHOLE) / WHOLE)
        if self.picture_number or kind == _PICTURE:
            file, is_cut = io.BytesIO(self.picture.data), any(map(own.get, CROPS))
            covers = picture_covers(file, box, outline, self.is_bar, is_cut)
            return edges + [c.doubted() if "pictureTransparent" in own else c for c in covers]
        if kind in (*_STRAIGHT, *_STROKES, *_BRACKETS):
            return edges
        return edges + filled(box, outline, self.is_bar, self._opacity)

    def _path(self, box: Box) -> list[Point]:
        """A line's or a freeform's points. A curve has its control points."""
        own, shares = self.properties, [(0.0, 0.0), (1.0, 1.0)]
        if own.get("shapeType") not in _STRAIGHT:
            left, top, right, bottom = (own.get(side, usual) for side, usual in _VIEW.items())
            points = [*self.points, *self.points[: _CLOSE in self.steps]]
            points *= left < right and top < bottom
            shares = [share_of((left, top, right, bottom), (*one, *one))[:2] for one in points]
        # Some points are only the numbers of formulas, and some steps are arcs.
        is_plain = self.steps.count(_MOVE) < 2 and not any(0xA100 <= s < 0xAA00 for s in self.steps)
        if not is_plain or any(edge < -(2**30) for one in self.points for edge in one):
            return []
        across, down = (own.get(name, 0) for name in _FLIPS)
        return [part_of(box, (abs(across - x), abs(down - y), 0, 0))[:2] for x, y in shares]

    @property
    def _opacity(self) -> float:
        return self.properties.get("fFilled", 1) * self.properties.get("fillOpacity", WHOLE) / WHOLE


def shapes(drawing: bytes | memoryview, pictures: Sequence[Stored]) -> list[Shape]:
    """From the lowest to the topmost. A group is one shape."""
    found: list[Shape] = []
    shape = Shape()
    for kind, instance, body, _ in _records(drawing):
        if kind == _SHAPE and len(body) == 8:
            number, flags = unpack_from("<II", body)
            shape = Shape({"shapeType": instance}, id=number)
            shape.properties |= {name: flags >> bit & 1 for name, bit in _FLIPS.items()}
            if flags & _CHILD and found:
                found[-1].members += [] if flags & _GROUP else [shape]
            elif not flags & _SHEET_ITSELF:
                found.append(shape)
        elif kind in _PROPERTIES:
            _describe(shape, body, 6 * min(instance, len(body) // 6))
            if 0 < (number := shape.picture_number) <= len(pictures):
                shape.picture = pictures[number - 1]
        elif kind == _ANCHOR:
            shape.anchor = bytes(body)
        elif kind == _TEXT:
            shape.has_words = True
    return found


def stored_pictures(
    store: Buffer | memoryview, stream: str, start: int = 0, apart: Buffer | bytearray = b""
) -> list[Stored]:
    """Of a `store` that begins at `start` in a `stream`. A document may have them `apart`."""
    found: list[Stored] = []
    for kind, _, body, offset in _records(store):
        if kind == _PICTURE_ENTRY and len(body) >= 36:
            size, _, at = unpack_from("<3I", body, 20)
            if own := body[(head := 36 + body[33]) :]:
                found.append(_picture(own, stream, start + offset + head))
            else:
                found.append(_picture(memoryview(apart)[at : at + size], "WordDocument", at))
    return found


def _picture(record: memoryview, stream: str, start: int) -> Stored:
    """One or two digests and a byte stand before its own bytes."""
    for kind, instance, body, offset in _records(record):
        if kind in _RASTERS:
            data = body[33 if instance % 2 else 17 :]
            end = start + offset + len(body)
            return Stored(data, f"{stream} {end - len(data)} {end}")
    return Stored()


def _records(drawing: Buffer | memoryview) -> Iterator[tuple[int, int, memoryview, int]]:
    """The type, instance, body and offset of all but the containers, however deep they lie."""
    stored, at = memoryview(drawing), 0
    while at + 8 <= len(stored):
        head, kind, size = unpack_from("<HHI", stored, at)
        at += 8
        if head & _CONTAINER != _CONTAINER:
            yield kind, head >> 4, stored[at : at + size], at
            at += size


def _describe(shape: Shape, body: memoryview, at: int) -> None:
    """The table of properties ends `at` this offset, and the long ones follow it."""
    values: dict[int, int] = {}
    for number, value in iter_unpack("<Hi", body[:at]):
        values[number & 0x3FFF] = value
        if number & 0x8000 and value > 0:
            if number & 0x3FFF in (_VERTICES, _SEGMENTS) and at + 6 <= len(body):
                count, _, size = unpack_from("<3H", body, at)
                layout = {2: "<H", 8: "<2i"}.get(size, "<2h")
                # Some programs leave the head out of its length.
                value = 6 + count * calcsize(layout)
                stored = body[at + 6 : at + value] if at + value <= len(body) else b""
                found = list(iter_unpack(layout, stored))
                if layout == "<H":
                    shape.steps = [step for (step,) in found]
                elif number & 0x3FFF == _VERTICES:
                    shape.points = found
            at += value
    shape.properties |= {name: values[n] for n, name in _NUMBERED.items() if n in values}
    bits = {name: values.get(number, 0) >> bit for name, (number, bit) in _FLAGS.items()}
    shape.properties |= {name: value & 1 for name, value in bits.items() if value >> 16 & 1}
