"""The characters of a run in a Word 97-2003 file, and whether a reader can see them."""

import re

from ...common.colours import any_of, concealment, perhaps
from ...common.items import HIDDEN_TEXT, Item, struck, superscript
from ...common.symbol_fonts import as_shown, with_private_symbols
from .doc_properties import (
    COLOURS,
    FONT,
    MARKER,
    ON,
    RAISED,
    RUN_SHADE,
    SHADE,
    SIZE,
    STRIKES,
    SYMBOL,
    VANISH,
    Properties,
    ink_of,
    integer,
    shades_of,
)

_FIELD_MARK = re.compile("([\x13-\x15])")
#: The ends of a line, a page and a column, and a hyphen that does not break. The rest are marks.
_CONTROLS = dict.fromkeys([*range(9), 13, *range(15, 32)]) | {11: "\n", 12: "\n", 14: "\n", 30: "-"}


class Fields:
    """Follows Word's nested fields. Each has an instruction, which is not shown, then a result."""

    def __init__(self) -> None:
        self._open: list[bool] = []

    @property
    def in_instruction(self) -> bool:
        return True in self._open

    def results(self, text: str) -> str:
        kept = ""
        for part in _FIELD_MARK.split(text):
            if part == "\x13":
                self._open.append(True)
            elif part in ("\x14", "\x15"):
                self._open[-1:] = [False] if part == "\x14" and self._open else []
            elif not self.in_instruction:
                kept += part
        return kept


def shown(text: str, look: Properties, fonts: list[str]) -> str:
    text, font = text.translate(_CONTROLS), look.get(FONT, b"\xff\xff")
    if symbol := look.get(SYMBOL):
        font, text = symbol[:2], text.replace("(", symbol[2:].decode("utf-16-le", "replace"))
    name = fonts[integer(font)] if integer(font) < len(fonts) else ""
    text = with_private_symbols(as_shown(text, name), "Symbol")
    text = superscript(text) if look.get(RAISED) == b"\1" else text
    return struck(text) if any(look.get(sprm) in ON for sprm in STRIKES) else text


def unseen(look: Properties, cell: str | None, paper: str, floating: str) -> Item | None:
    """What stands in for a run that is hidden, a point high, or in the colour behind it.

    That is its own shading, its `cell`'s, or else the `paper` and the shapes `floating` on that.
    """
    if look.get(VANISH) in ON or look.get(SIZE) in (b"\1\0", b"\2\0"):
        return HIDDEN_TEXT
    ink, marker = ink_of(look), COLOURS.get(integer(look.get(MARKER, b"")))
    if not (ink or marker or floating):
        return None
    shades = marker, *shades_of(look, RUN_SHADE), *shades_of(look, SHADE), cell
    if (shade := next((one for one in shades if one is not None), None)) is not None:
        # Word turns text of the automatic colour white on dark shading, but not under a marker.
        return concealment(ink or "black" * bool(marker), shade)
    return concealment(ink or "black", any_of(paper * bool(ink), perhaps(floating)))
