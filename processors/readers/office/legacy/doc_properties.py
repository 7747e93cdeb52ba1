"""The properties of a Word 97-2003 file's runs, paragraphs and styles, as in [MS-DOC]."""

from collections.abc import Iterator
from struct import unpack_from
from typing import NamedTuple

#: The operand of each property that is set, by its `sprm`.
Properties = dict[int, bytes]

OUTLINE, _LIST, LIST_LEVEL = 0x2640, 0x460B, 0x260A
#: No `sprm` of Word's. It has the number of a built-in style, and passes to those based on that.
_BUILT_IN, _HEADINGS, _CAPTION, _TITLE = 0, range(1, 10), 34, 62
FONT, SYMBOL, STYLE, SIZE, VANISH, MARKER = 0x4A4F, 0x6A09, 0x4A30, 0x4A43, 0x083C, 0x2A0C
DELETED, _PAGE_BEFORE, ON = 0x0800, 0x2407, (b"\1", b"\x81")
BOLD, STRIKES, RAISED = 0x0835, (0x0837, 0x2A53), 0x2A48
IN_TABLE, ENDS_ROW, DEFINES_TABLE, STORED_APART = 0x2416, 0x2417, 0xD608, (0x6646, 0x646B)
_DEPTH, _ENDS_INNER_CELL, _ENDS_INNER_ROW = 0x6649, 0x244B, 0x244C
#: These may be set to what they inherit, or to its opposite.
_TOGGLES = range(0x0835, 0x083D)
#: Each of these is set as red, green and blue; and before that, or only, as one of 16 colours.
_INK, RUN_SHADE, SHADE, CELL_SHADES = (
    (0x6870, 0x2A42),
    (0xCA71, 0x4866),
    (0xC64D, 0x442D),
    (0xD612, 0xD609),
)
_SIXTEEN = "black blue cyan lime magenta red yellow white navy teal green purple maroon olive gray"
COLOURS = dict(enumerate([*_SIXTEEN.split(), "silver"], 1))
_DEEPEST = 20


class Paragraph(NamedTuple):
    """Or a cell's last one, or the end of a row."""

    span: range
    text: str
    """Of a very long one, the beginning and the end."""
    properties: Properties

    @property
    def depth(self) -> int:
        """In how many tables it stands."""
        is_in_table = self.properties.get(IN_TABLE) in ON
        return min(integer(self.properties.get(_DEPTH, b"")) or is_in_table, _DEEPEST)

    @property
    def ends_cell(self) -> bool:
        return self.text.endswith("\7") or self.properties.get(_ENDS_INNER_CELL) in ON

    @property
    def ends_row(self) -> bool:
        return any(self.properties.get(sprm) in ON for sprm in (ENDS_ROW, _ENDS_INNER_ROW))

    @property
    def begins_a_page(self) -> bool:
        return self.properties.get(_PAGE_BEFORE) in ON

    @property
    def heading(self) -> int | None:
        """Its level, if it is one."""
        if (level := integer(self.properties.get(OUTLINE, b"\x09"))) < 9:
            return level + 1
        style = integer(self.properties.get(_BUILT_IN, b""))
        return style if style in _HEADINGS else 1 if style == _TITLE else None

    @property
    def is_caption(self) -> bool:
        return integer(self.properties.get(_BUILT_IN, b"")) == _CAPTION

    @property
    def list_number(self) -> int:
        """0 if it is in none. The sign tells only how it is indented."""
        number = abs(signed(self.properties.get(_LIST, b"")))
        return number if number < 0x7FF else 0

    @property
    def level(self) -> int:
        return min(integer(self.properties.get(LIST_LEVEL, b"")), 8)


class Styles:
    def __init__(self, sheet: bytes) -> None:
        #: The base and the properties of each paragraph or character style.
        self._own: dict[int, tuple[int, Properties]] = {}
        at, count, fixed = unpack_from("<3H", sheet)
        for number, style in zip(range(count), _records(sheet, at + 2), strict=False):
            base, kind = divmod(integer(style[2:4]), 16)
            groups = list(_records(style, fixed + 4 + 2 * integer(style[fixed : fixed + 2])))
            if groups and kind in (1, 2):
                # A paragraph style's first group begins with the style's own number.
                groups[0] = groups[0][2:] if kind == 1 else groups[0]
                name = integer(style[:2]) & 0xFFF
                own = {_BUILT_IN: bytes([name])} if name in (*_HEADINGS, _CAPTION, _TITLE) else {}
                self._own[number] = base, own | {k: v for group in groups for k, v in sprms(group)}

    def of(self, number: int, depth: int = 0) -> Properties:
        if number not in self._own or depth > _DEEPEST:
            return {}
        base, own = self._own[number]
        return over(self.of(base, depth + 1), own)


def integer(operand: bytes | bytearray) -> int:
    return int.from_bytes(operand, "little")


def signed(operand: bytes) -> int:
    """Of its first two bytes."""
    return int.from_bytes(operand[:2], "little", signed=True)


def _records(stored: bytes, at: int) -> Iterator[bytes]:
    """Each has its length before it, and is padded to an even one."""
    while at + 2 <= len(stored):
        size = integer(stored[at : at + 2])
        yield stored[at + 2 : at + 2 + size]
        at += 2 + size + size % 2


def over(base: Properties, own: Properties) -> Properties:
    """One of 16 colours replaces an exact one that was inherited."""
    replaced = [exact for exact, named in (_INK, RUN_SHADE, SHADE) if named in own]
    toggled = {
        sprm: bytes([(base[sprm] in ON) != (operand in ON)])
        for sprm, operand in own.items()
        if sprm in _TOGGLES and sprm in base and operand >= b"\x80"
    }
    return {sprm: operand for sprm, operand in base.items() if sprm not in replaced} | own | toggled


def _rgb(colour: bytes) -> str | None:
    return f"#{colour[:3].hex()}" if colour[3:] == b"\0" else None


def ink_of(look: Properties) -> str | None:
    exact, named = _INK
    return _rgb(look[exact]) if exact in look else COLOURS.get(integer(look.get(named, b"")))


def shades_of(look: Properties, pair: tuple[int, int]) -> Iterator[str | None]:
    """One for a run or a paragraph, and one for each cell of a row."""
    exact, named = pair
    stored = look[exact][1:] if exact in look else look.get(named, b"")[named == CELL_SHADES[1] :]
    size = 10 if exact in look else 2
    for shade in (stored[at : at + size] for at in range(0, len(stored), size)):
        if exact in look:
            front, back, pattern = _rgb(shade[:4]), _rgb(shade[4:8]), integer(shade[8:])
        else:
            bits = integer(shade)
            front, back, pattern = COLOURS.get(bits & 31), COLOURS.get(bits >> 5 & 31), bits >> 10
        yield {0: back, 1: front or "black", 0x3F: None, 0xFFFF: None}.get(pattern, "")


def sprms(grpprl: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 2 < len(grpprl):
        (sprm,) = unpack_from("<H", grpprl, at)
        given = integer(grpprl[at + 2 : at + (4 if sprm == DEFINES_TABLE else 3)])
        end = at + 2 + (1, 1, 2, 4, 2, 2, 1 + given, 3)[sprm >> 13]
        yield sprm, grpprl[at + 2 : end]
        at = end
