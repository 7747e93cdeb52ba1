"""One page's text layer, and whether it tells the whole story."""

from dataclasses import dataclass
from functools import cached_property

import pymupdf

from ....schemas.evidence import Box
from ..layout import lay_out
from ..layout.fragments import Fragment, Placed, Turns, holds
from ..layout.margins import MARGIN
from .cells import crossings, divided
from .clips import cuts_text
from .content import PageContent, Trace, area, content_of, images, may_show_images, text_of, trace
from .forms import fields
from .hidden import doubts, remove_hidden
from .text import fragments, needs_glyphs


@dataclass(frozen=True)
class Layer:
    """The visible, legible text of a page."""

    page: pymupdf.Page
    traced: Trace
    drawn: PageContent
    turns: Turns
    illegible: int
    had_hidden: bool
    has_pictured_text: bool
    has_fields: bool

    @property
    def fragments(self) -> list[Fragment]:
        return [part for parts in self.turns.values() for part in parts]

    def passages(self) -> list[Placed]:
        return lay_out(self.turns, self.drawn.rules, self.drawn.width, self.drawn.height, self)

    def tables(self) -> list[Box] | None:
        # The model reads a page unturned, and takes long over a crowded one or a scan.
        if self.page.rotation or len(self.drawn.lines) > 600 or self.drawn.shapes > 5000:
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
    drawn = content_of(page, traced, glyphs)
    texts = list(map(text_of, drawn.lines))
    doubted = doubts(page, drawn)
    if not glyphs and (doubted or needs_glyphs(drawn.lines, texts)):
        drawn = content_of(page, traced, chars=True)
    had_hidden, is_pictured = remove_hidden(page, drawn, doubted) if doubted else (False, False)
    if had_hidden:
        texts = list(map(text_of, drawn.lines))
    had_hidden = had_hidden or cuts_text(page, traced, drawn)
    if crossed := crossings(drawn, texts):
        drawn = divided(drawn, traced, crossed)
        texts = list(map(text_of, drawn.lines))
    turns, illegible = fragments(drawn.lines, texts)
    values = fields(page, turns.get(0, [])) if page.first_widget else []
    if values:
        turns[0] = turns.get(0, []) + values
    return Layer(page, traced, drawn, turns, illegible, had_hidden, is_pictured, bool(values))


def unread(page: pymupdf.Page, layer: Layer) -> tuple[bool, bool]:
    """Whether the page needs OCR, and if not, whether it has large pictures that go unread."""
    drawn, parts = layer.drawn, layer.fragments
    is_garbled = layer.illegible > max(20, sum([len(part.text) for part in parts]) / 20)
    if is_garbled or layer.has_pictured_text:
        return True, False
    whole = drawn.width * drawn.height
    top, bottom = MARGIN * drawn.height, (1 - MARGIN) * drawn.height
    body = sum([len(part.text) for part in parts if part.box[3] > top and part.box[1] < bottom])
    if not body and (layer.illegible > 3 or drawn.shapes > 20):
        return True, False
    written = sum([(part.right - part.left) * part.size for part in parts]) / whole
    if written > 0.3 or (parts and not may_show_images(page)):
        return False, False
    if sum(not line["spans"][0]["alpha"] for line in drawn.lines if line["spans"]) > len(parts) / 2:
        return False, False
    pictured = sum(map(area, images(page))) / whole
    is_scan = (pictured > 0.5 and written < 0.1) or (pictured > 0.1 and body < 200)
    return is_scan or (pictured > 0 and not parts), pictured > 0.2
