"""A shape as RTF's control words give it: as Word 97 writes them, or as Word 6 did."""

from dataclasses import dataclass, field
from typing import ClassVar

from ..lengths import POINT
from ..page_parts import Origin
from ..word_pages import TWIPS
from .floats import WRAPS, Float
from .shapes import INSETS, Shape

_UNWRAPPED = 3
#: A drawing object lies in front of the text if its height in the stack has this bit.
_IN_FRONT = 0x2000
#: Word 6's kinds of drawing, and the types of shape that stand for them.
_TYPES = {"dprect": 1, "dptxbx": 202, "dpellipse": 3, "dparc": 19, "dpline": 20, "dppolyline": 0}
_TYPES["dppolygon"] = 0
_SOLID = 1


@dataclass
class Drawn:
    PREFIXES: ClassVar[tuple[str, ...]] = ("shp",)

    shape: Shape = field(default_factory=Shape)
    words: dict[str, int] = field(default_factory=dict[str, int])
    """Its own control words."""

    @property
    def is_unplaced(self) -> bool:
        """Whether it lies among the text, though it has no size. A page's plain colour has none."""
        own, shape = self.words, self.shape
        is_colour = shape.properties.get("fBackground") and not shape.picture_number
        has_size = own.get("shpright") or own.get("shpbottom") or own.get("shpleft")
        is_among = own.get("shpwr") == _UNWRAPPED or own.get("shpfblwtxt") or shape.picture_number
        return bool(is_among and not (has_size or is_colour or shape.members))

    @property
    def latest(self) -> Shape:
        """That which words are about."""
        return self.shape

    def take(self, word: str, number: int) -> None:
        self.words.setdefault(word, number)

    def placed(self) -> Float:
        own = self.words
        left, top, right, bottom = (
            own.get(f"shp{side}", 0) / TWIPS for side in ("left", "top", "right", "bottom")
        )
        box, wrap = (left, top, right, bottom), WRAPS.get(own.get("shpwr", _UNWRAPPED), "around")
        return Float(
            self.shape,
            box,
            self._origins("shpb"),
            wrap,
            bool(own.get("shpfblwtxt")),
            own.get("shpz", 0),
        )

    def _origins(self, prefix: str) -> tuple[Origin, Origin]:
        return self._origin(f"{prefix}x"), self._origin(f"{prefix}y")

    def _origin(self, prefix: str) -> Origin:
        if f"{prefix}page" in self.words:
            return "page"
        return "margin" if f"{prefix}margin" in self.words else "text"


@dataclass
class OldDrawn(Drawn):
    """Text never flows round one. A group's own place comes before those of its members."""

    PREFIXES: ClassVar[tuple[str, ...]] = ("do", "dp")

    members: list[tuple[Shape, dict[str, int]]] = field(
        default_factory=list[tuple[Shape, dict[str, int]]]
    )

    @property
    def latest(self) -> Shape:
        return self.members[-1][0] if self.members else self.shape

    def take(self, word: str, number: int) -> None:
        super().take(word, number)
        if word in _TYPES:
            self.members.append((Shape({"shapeType": _TYPES[word]}), {}))
        elif self.members:
            self.members[-1][1][word] = number

    def placed(self) -> Float:
        members = [_painted(*member) for member in self.members]
        shape = members[0] if len(members) == 1 else Shape(members=members)
        x, y, width, height = (
            self.words.get(f"dp{name}", 0) / TWIPS for name in ("x", "y", "xsize", "ysize")
        )
        box = min(x, x + width), min(y, y + height), max(x, x + width), max(y, y + height)
        level = self.words.get("dodhgt", _IN_FRONT)
        return Float(shape, box, self._origins("dob"), "none", level < _IN_FRONT, level)


def _painted(shape: Shape, words: dict[str, int]) -> Shape:
    """A solid fill is of the background colour. Any pattern is as opaque, but of no one colour."""
    pattern = words.get("dpfillpat", 0)
    grey = 255 - min(words.get("dpfillbggray", 0), 200) * 255 // 200
    channels = bytes(words.get(f"dpfillbgc{channel}", grey) % 256 for channel in "rgb")
    shape.properties |= {
        "fFilled": int(pattern > 0),
        "fillColor": int.from_bytes(channels, "little") if pattern == _SOLID else -1,
        "fFlipV": int((words.get("dpptx", 1) > 0) != (words.get("dppty", 1) > 0)),
        **dict.fromkeys(INSETS, words.get("dptxbxmar", 0) * POINT // TWIPS),
        "fLine": int("dplinehollow" not in words),
        "lineWidth": words.get("dplinew", 0) * POINT // TWIPS,
    }
    return shape
