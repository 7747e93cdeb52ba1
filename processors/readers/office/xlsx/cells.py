"""What a row's cells show."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from openpyxl.utils import column_index_from_string
from openpyxl.utils.escape import unescape

from ...common.colours import leaves_out
from ...common.items import DOUBTFUL_TEXT
from ..cell_formats import hides_text, shown
from ..cell_rules import Shown
from ..conditions import Error, Value
from ..ooxml import YES, Element
from .styles import Font, Look, Styles

#: Plain text, or runs of it. A run with no font has its cell's.
Text = str | list[tuple[str, Font | None]]

_DIGITS = "0123456789"
_PLAIN = Look()


class Values(NamedTuple):
    """One row, by column."""

    seen: dict[int, str]
    """Empty for a cell whose number format shows nothing."""
    blended: dict[int, str]
    """The whole text of the cells in which some has the colour behind it."""
    is_bold: bool
    is_calculated: bool
    """Whether each formula has a stored result."""
    is_doubtful: bool
    """Whether any may have the colour of the sheet's picture."""


@dataclass(frozen=True)
class Workbook:
    strings: list[Text]
    styles: Styles
    from_1904: bool

    def values(self, row: Element, backdrop: str | None) -> Values:
        """`backdrop` is the paper of the picture behind the sheet, if it has one."""
        seen: dict[int, str] = {}
        blended: dict[int, str] = {}
        is_bold, is_calculated, is_doubtful = True, True, False
        for column, cell in _columns(row):
            if not len(cell):
                continue
            look = self.styles.looks.get(cell.get("s", "0"), _PLAIN)
            if (text := self._value(cell, look)) is None:
                is_calculated &= cell.get("t") == "str" or cell.find("{*}f") is None
                continue
            runs = [(text, None)] if isinstance(text, str) else text
            whole = visible = ""
            paper = backdrop if backdrop is not None and look.is_clear else look.paper
            for words, own in runs:
                font = own or look.font
                words = font.shows(words)
                whole += words
                if why := font.concealment_on(paper):
                    is_doubtful |= why == DOUBTFUL_TEXT and bool(words.strip())
                    words = "" if leaves_out(why) else words
                visible += words
            if visible.strip() != whole.strip():
                blended[column] = whole.strip()
            if whole.strip() or (not whole and look.code.startswith(";")):
                seen[column] = visible.strip()
                is_bold &= look.font.is_bold
        return Values(seen, blended, is_bold, is_calculated, is_doubtful)

    def looks(self, row: Element) -> Iterator[tuple[int, tuple[Look, list[str]]]]:
        """By column, with the inks of its runs. Left to themselves, figures stand on the right."""
        for column, cell in _columns(row):
            look = self.styles.looks.get(cell.get("s", "0"), _PLAIN)
            is_figure = cell.get("t", "n") in ("n", "d")
            runs = self._value(cell, look) if len(cell) and not is_figure else None
            inks = [font.ink for _, font in runs if font] if isinstance(runs, list) else []
            yield column, (look._replace(across=is_figure) if look.across is None else look, inks)

    def shown(self, row: Element, backdrop: str | None) -> Iterator[Shown]:
        """The cells that show text before any rule of conditional formatting."""
        for column, cell in _columns(row):
            look = self.styles.looks.get(cell.get("s", "0"), _PLAIN)
            if not (text := len(cell) and self._value(cell, look)):
                continue
            paper = backdrop if backdrop is not None and look.is_clear else look.paper
            runs = [(text, None)] if isinstance(text, str) else text
            fonts = [own or look.font for words, own in runs if words.strip()]
            if inks := {font.ink for font in fonts if not leaves_out(font.concealment_on(paper))}:
                value = _typed(cell, "".join(words for words, _ in runs))
                yield Shown(column, value, tuple(inks), paper)

    def _value(self, cell: Element, look: Look) -> Text | None:
        kind, last = cell.get("t", "n"), cell[-1]
        stored = last.text if str(last.tag).endswith("}v") else cell.findtext("{*}v")
        if kind == "inlineStr":
            value = next((text_of(one, self.styles) for one in cell.iterfind("{*}is")), None)
        elif not stored:
            return None
        elif kind == "n":
            return shown(stored, look.code, self.from_1904)
        elif kind == "s":
            value = self.strings[int(stored)]
        elif kind == "b":
            value = "TRUE" if stored in YES else "FALSE"
        else:
            value = stored.removesuffix("T00:00:00") if kind == "d" else unescape(stored)
        return "" if hides_text(look.code) else value


def _typed(cell: Element, text: str) -> Value:
    kind = cell.get("t", "n")
    with suppress(ValueError):
        if kind == "n":
            return float(cell.findtext("{*}v", ""))
    return text == "TRUE" if kind == "b" else Error(text) if kind == "e" else text


def _columns(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row:
        place = cell.get("r")
        column = column_index_from_string(place.rstrip(_DIGITS)) if place else column + 1
        yield column, cell


def text_of(element: Element, styles: Styles) -> Text:
    """Plain or rich text, without the pronunciation guide that Japanese cells carry."""
    if len(element) == 1 and not len(element[0]):
        return unescape(element[0].text or "")
    return [
        (unescape(run.findtext("{*}t", "")), next(map(styles.font, run.iterfind("{*}rPr")), None))
        for run in (element, *element.iterfind("{*}r"))
    ]
