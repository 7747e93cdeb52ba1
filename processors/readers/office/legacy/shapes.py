"""The shapes of older Office files, which .doc and .xls store as in [MS-ODRAW], and RTF by name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from struct import iter_unpack, unpack_from
from typing import NamedTuple

from .....schemas.evidence import Box
from ...common.backdrops import opaque_share, plain_colour
from ..lengths import POINT
from ..reach import TALLEST, THINNEST
from .compound import Buffer

#: All that a part of a shape may hide, and what it surely does.
Patch = tuple[Box, Box | None]


CROPS = "cropFromLeft", "cropFromTop", "cropFromRight", "cropFromBottom"
#: The properties that matter here, by their numbers and their names in RTF.
_NUMBERED = {
    0x004: "rotation",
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
    "fFilled": (0x1BF, 4),
    "fLine": (0x1FF, 3),
    "fHidden": (0x3BF, 1),
    "fBehindDocument": (0x3BF, 5),
    "fPseudoInline": (0x53F, 0),
}
_SHAPE, _PICTURE_ENTRY, _ANCHOR, _TEXT = 0xF00A, 0xF007, 0xF010, 0xF00D
_PROPERTIES, _CONTAINER = (0xF00B, 0xF121, 0xF122), 0xF
_GROUP, _CHILD, _SHEET_ITSELF = 1, 2, 4
#: A rectangle, a rounded one, a flow chart's step and a text box; and those with an oval.
_SQUARE = 1, 2, 109, 202
_BOXES = *_SQUARE, 3
_PICTURE, _CONTROL, _STRAIGHT = 75, 201, (20, 32)
#: An arc, and bent and curved connectors.
_STROKES = 19, *range(33, 41)
#: Rings, a moon and a bow are filled, but not at their middle.
_HOLLOW = 23, 57, 95, 184
#: WordArt is filled only in its letters, and brackets not at all.
_WORD_ART, _BRACKETS = (*range(24, 32), *range(136, 176)), (*range(85, 89), 185, 186)
#: Black, as red, green and blue, and as the first colour of a workbook's palette.
_BLACKS = 0, 0x08000008, 0x08000000
_OPAQUE = 0.9 * 2**16
#: The records of JPEG, PNG, DIB and TIFF pictures. The others are drawings.
_RASTERS = 0xF01D, 0xF02A, 0xF01E, 0xF01F, 0xF029
_PICTURE_FILL = 3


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

    @property
    def picture_number(self) -> int:
        """Of the picture that it is, or else is filled with. 0 if there is none."""
        own = self.properties
        is_filled = own.get("fillType") == _PICTURE_FILL and own.get("fFilled", 1)
        return own.get("pib") or (own.get("fillBlip", 0) if is_filled else 0)

    @property
    def has_word_art(self) -> bool:
        """Its words are in none of the file's text."""
        own = self.properties
        is_one = own.get("shapeType") in _WORD_ART
        return not own.get("fHidden") and (is_one or any(one.has_word_art for one in self.members))

    @property
    def colour(self) -> str:
        """Empty for a picture of several, or one that is taken from a palette."""
        if self.picture.data:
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
        if self.picture.data:
            return bool(self.colour) and not self.has_words
        is_blank = not self.has_words or own.get("fillColor") in _BLACKS
        return own.get("shapeType") in _BOXES and self._is_filled and is_blank

    def patches(self, box: Box) -> list[Patch]:
        """If it stands in this box."""
        inside = self._inside(box)
        return [*([inside] if inside else []), *((side, None) for side in self.outline(box))]

    def outline(self, box: Box) -> list[Box]:
        """Where it is, if it is thick enough to hide a letter. It is centred on the edge."""
        own, kind = self.properties, self.properties.get("shapeType")
        if not (half := self._pen / 2) or own.get("fHidden") or kind in _STRAIGHT:
            return []
        left, top, right, bottom = box
        sides = [box]
        if kind in (*_SQUARE, _PICTURE) and not own.get("rotation"):
            sides = [(x, top, x, bottom) for x in (left, right)]
            sides += [(left, y, right, y) for y in (top, bottom)]
        return [(x0 - half, y0 - half, x1 + half, y1 + half) for x0, y0, x1, y1 in sides]

    def _inside(self, box: Box) -> Patch | None:
        own, kind = self.properties, self.properties.get("shapeType")
        width, height = box[2] - box[0], box[3] - box[1]
        if own.get("fHidden") or kind in _BRACKETS:
            return None
        if kind == _CONTROL:  # A button or a tick box, or else a chart.
            return (box, None) if min(width, height) >= TALLEST else None
        if self.members:
            return (box, None) if any(member.patches(box) for member in self.members) else None
        if (pen := self._pen) and kind in _STRAIGHT:
            # A slanting line keeps within a quarter of the pen's width only near its middle.
            share = pen / max(2 * min(width, height), pen)
            core = (width * share, pen) if width > height else (pen, height * share)
            return _centred(box, width + pen, height + pen), _centred(box, *core)
        if kind in _STRAIGHT or min(width, height) < THINNEST:
            return None
        if kind in _WORD_ART:
            return (box, None) if self._is_filled else None
        if self.picture.data or kind == _PICTURE:
            opaque = opaque_share(bytes(self.picture.data))
            if opaque != 1 or "pictureTransparent" in own:
                # A signature or a stamp is mostly clear.
                return (box, None) if opaque is None or opaque > 0.5 else None
        elif kind in _STROKES or not self._is_filled:
            return None
        if (kind in _BOXES or self.picture.data) and not own.get("rotation"):
            return box, box
        is_hollow = kind is None or kind in _HOLLOW
        return box, None if is_hollow else _centred(box, width / 2, height / 2)

    @property
    def _is_filled(self) -> bool:
        own = self.properties
        return bool(own.get("fFilled", 1)) and own.get("fillOpacity", _OPAQUE) >= _OPAQUE

    @property
    def _pen(self) -> float:
        """Its line's width in points, if that could hide a letter."""
        own = self.properties
        is_solid = own.get("fLine", 1) and own.get("lineOpacity", _OPAQUE) >= _OPAQUE
        width = own.get("lineWidth", 0) / POINT
        return width if is_solid and width >= THINNEST else 0


def _centred(box: Box, width: float, height: float) -> Box:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def shapes(drawing: bytes | memoryview, pictures: Sequence[Stored]) -> list[Shape]:
    """From the lowest to the topmost. A group is one shape."""
    found: list[Shape] = []
    shape = Shape()
    for kind, instance, body, _ in _records(drawing):
        if kind == _SHAPE and len(body) == 8:
            number, flags = unpack_from("<II", body)
            shape = Shape({"shapeType": instance}, id=number)
            if flags & _CHILD and found:
                found[-1].members += [] if flags & _GROUP else [shape]
            elif not flags & _SHEET_ITSELF:
                found.append(shape)
        elif kind in _PROPERTIES:
            shape.properties |= _properties(body[: 6 * min(instance, len(body) // 6)])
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


def _properties(table: memoryview) -> dict[str, int]:
    values = {number & 0x3FFF: value for number, value in iter_unpack("<HI", table)}
    named = {name: values[number] for number, name in _NUMBERED.items() if number in values}
    named |= {name: named[name] - 2**32 for name in CROPS if named.get(name, 0) >= 2**31}
    bits = {name: values.get(number, 0) >> bit for name, (number, bit) in _FLAGS.items()}
    return named | {name: value & 1 for name, value in bits.items() if value >> 16 & 1}
