"""One page's text layer."""

from dataclasses import dataclass
from functools import cached_property

import pymupdf

from ....schemas.evidence import Box
from ..layout import lay_out
from ..layout.fragments import Fragment, Placed, Turns, holds
from .cells import crossings, divided
from .clips import cuts_text
from .content import PageContent, Trace, content_of, list_chars, text_of, trace
from .forms import fields
from .hidden import doubts, remove_hidden
from .letters import has_suspects, respell_signs, respell_symbols
from .pictures import ShownPicture, pictures
from .strikes import mark_struck, strikes
from .text import fragments, needs_glyphs
from .ticks import placed, read_ticks, tick_boxes


@dataclass(frozen=True)
class Layer:
    """The visible, legible text of a page."""

    page: pymupdf.Page
    traced: Trace
    drawn: PageContent
    turns: Turns
    pictures: list[ShownPicture]
    """But for scans that have their own text layer."""
    illegible: list[tuple[Box, int]]
    """The place and length of each line whose font does not say what its letters are."""
    had_hidden: bool
    has_pictured_text: bool
    is_scan: bool

    @property
    def fragments(self) -> list[Fragment]:
        return [part for parts in self.turns.values() for part in parts]

    @property
    def is_blank(self) -> bool:
        return not (self.turns or self.drawn.shapes or self.drawn.rules or self.pictures)

    def passages(self) -> list[Placed]:
        return lay_out(self.turns, self.drawn.rules, self.drawn.width, self.drawn.height, self)

    def tables(self) -> list[Box] | None:
        # The model reads a page unturned, and takes long over a crowded one or a scan.
        is_crowded = len(self.drawn.lines) > 600 or self.drawn.shapes > 5000
        if self.page.rotation or is_crowded or self.is_scan or not self.turns:
            return None
        from .zones import table_zones

        return table_zones(self.page)

    def words(self, part: Fragment) -> list[tuple[float, float]]:
        if part.left < 0:
            return []
        found = sorted((box[0], box[2]) for box in self._words if holds(part.box, box))
        found = [word for word in found if part.left < sum(word) / 2 < part.right]
        return found if len(found) == len(part.text.split()) else []

    @cached_property
    def _words(self) -> list[Box]:
        return [word[:4] for word in self.traced.text.extractWORDS()]


def text_layer(page: pymupdf.Page, glyphs: bool = False) -> Layer:
    """With `glyphs`, each fragment has the boxes of its characters."""
    traced = trace(page)
    drawn, shown = content_of(page, traced), pictures(page)
    texts = list(map(text_of, drawn.lines))
    doubted, boxes, has_signs = doubts(drawn, shown), tick_boxes(drawn), has_suspects(texts)
    is_struck = bool(strikes(drawn))
    is_changed = (
        glyphs
        or doubted.every
        or boxes
        or is_struck
        or has_signs
        or needs_glyphs(drawn.lines, texts)
    )
    if is_changed:
        list_chars(traced, drawn)
    had_hidden, is_pictured = (
        remove_hidden(page, drawn, doubted) if doubted.every else (False, False)
    )
    had_hidden = had_hidden or cuts_text(page, traced, drawn)
    if crossed := crossings(drawn):
        drawn.lines = divided(drawn, traced, crossed)
    has_symbols = respell_symbols(drawn.lines)
    if has_signs:
        respell_signs(page, drawn.lines)
    ticked = read_ticks(page, drawn, boxes) if boxes else {}
    if is_struck:
        mark_struck(drawn, strikes(drawn))
    if is_changed or crossed or has_symbols:
        texts = list(map(text_of, drawn.lines))
    turns, illegible = fragments(drawn.lines, texts)
    if page.first_widget or ticked:
        printed = turns.get(0, [])
        printed = printed + fields(page, printed) if page.first_widget else printed
        turns[0] = [*printed, *placed(ticked, printed)]
    if doubted.scanned and not is_pictured:
        shown = [one for one in shown if not any(holds(one.box, b["bbox"]) for b in drawn.lines)]
    return Layer(
        page, traced, drawn, turns, shown, illegible, had_hidden, is_pictured, bool(doubted.scanned)
    )
