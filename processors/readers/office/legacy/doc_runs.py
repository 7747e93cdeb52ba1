"""The characters of a run in a Word 97-2003 file, and whether a reader can see them."""

import re
from collections.abc import Callable

from ...common.colours import any_of, concealment, faded, perhaps
from ...common.items import HIDDEN_TEXT, Item, struck, superscript
from ...common.symbol_fonts import as_shown, with_private_symbols
from ..fields import Fields
from ..hiding import Hidden
from .doc_properties import (
    COLOURS,
    DELETED,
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


def results(text: str, look: Properties, fields: Fields, is_seen: Callable[[], bool]) -> str:
    """A run's text without the instructions of fields."""
    kept: list[str] = []
    for part in _FIELD_MARK.split(text):
        if part == "\x13":
            fields.begin()
        elif part == "\x14":
            fields.separate()
        elif part == "\x15":
            kept.append(fields.end())
        elif not fields.in_instruction:
            kept.append(fields.result(part))
        elif look.get(DELETED) not in ON:
            fields.instruct(part, is_seen())
    return "".join(kept)


def shown(text: str, look: Properties, fonts: list[str]) -> str:
    text, font = text.translate(_CONTROLS), look.get(FONT, b"\xff\xff")
    if symbol := look.get(SYMBOL):
        font, text = symbol[:2], text.replace("(", symbol[2:].decode("utf-16-le", "replace"))
    name = fonts[integer(font)] if integer(font) < len(fonts) else ""
    text = with_private_symbols(as_shown(text, name), "Symbol")
    text = superscript(text) if look.get(RAISED) == b"\1" else text
    return struck(text) if any(look.get(sprm) in ON for sprm in STRIKES) else text


def unseen(
    look: Properties, cell: str | None, paper: str, floating: str, near: Hidden
) -> Item | None:
    """What stands in for a run that is hidden, a point high, or in the colour behind it.

    That is its own shading, its `cell`'s, or else the `paper` and the shapes `floating` on that.
    """
    if look.get(VANISH) in ON or look.get(SIZE) in (b"\1\0", b"\2\0"):
        return HIDDEN_TEXT
    floating = any_of(floating, near.backdrop)
    ink, marker = ink_of(look), COLOURS.get(integer(look.get(MARKER, b"")))
    if not (ink or marker or floating):
        return None
    shades = marker, *shades_of(look, RUN_SHADE), *shades_of(look, SHADE), cell
    if (shade := next((one for one in shades if one is not None), None)) is not None:
        # Word turns text of the automatic colour white on dark shading, but not under a marker.
        ink, paper = ink or "black" * bool(marker), shade
    else:
        ink, paper = ink or "black", any_of(paper * bool(ink), perhaps(floating))
    return concealment(ink, paper) or faded(ink, paper, near.veil)
