"""One page's text layer."""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import pymupdf

from ....schemas.evidence import Box
from ..layout import lay_out
from ..layout.bullets import bullets, ticks
from ..layout.fragments import Fragment, Lens, Placed, Turns, holds
from .balloons import without_balloons
from .cells import crossings, divided
from .clips import cuts_text
from .content import SHOWN, WHITE, PageContent, Trace, Word, content_of, list_chars, texts_of, trace
from .forms import comments, fields, without_comments
from .hidden import FAINTEST, doubts, remove_hidden
from .letters import has_suspects, respell_signs, respell_symbols
from .pictures import ShownPicture, may_have_pictures, pictures
from .rendering import render
from .scan_layer import even_out
from .strikes import mark_struck, strikes
from .text import fragments, needs_glyphs, unusual_letters
from .ticks import read_ticks, tick_boxes

_BOTTOM = itemgetter(3)


@dataclass(frozen=True)
class Layer:
    """The visible, legible text of a page. It is also layout's `Lens` on that page."""

    page: pymupdf.Page
    traced: Trace
    drawn: PageContent
    turns: Turns
    comments: list[tuple[str, str, Box]]
    """The text, author and place of each."""
    pictures: list[ShownPicture]
    illegible: list[tuple[Box, int]]
    """The place and length of each line whose font does not say what its letters are."""
    had_hidden: bool
    has_pictured_text: bool
    is_scan: bool
    """Its text is that of a scan's unseen layer."""
    has_ocr: bool = False

    @property
    def fragments(self) -> list[Fragment]:
        return [part for parts in self.turns.values() for part in parts]

    @property
    def is_blank(self) -> bool:
        return not (self.turns or self.drawn.shapes or self.drawn.rules or self.pictures)

    def is_claimed(self, part: Fragment) -> bool:
        """Whether it is of a scan's unseen layer, and not painted on the page."""
        if not self.is_scan or not part.order:
            return False
        return all(span["alpha"] < FAINTEST for span in self.drawn.lines[part.order - 1]["spans"])

    def passages(self) -> list[Placed]:
        return lay_out(self.turns, self.drawn.rules, self.drawn.width, self.drawn.height, self)

    def tables(self) -> list[Box]:
        # The better model reads only a text layer, unturned, and is slow on a crowded page.
        is_crowded = len(self.drawn.lines) > 600 or self.drawn.shapes > 5000
        if self.page.rotation or is_crowded or self.is_scan or not self.drawn.lines:
            return self._pixels.tables()
        from .zones import table_zones

        pasted = [one.box for one in self.pictures] if self.has_ocr else []
        seen = self._pixels.tables() if pasted else []
        return table_zones(self.page) + [b for b in seen if any(holds(one, b) for one in pasted)]

    def is_figure(self, box: Box) -> bool:
        """The model is asked only if there are pictures, curves or bars of many lengths there."""
        drawn = self.drawn
        bands: defaultdict[tuple[float, float, int], list[Box]] = defaultdict(list)
        for fill, colour, _ in drawn.fills:
            if colour != WHITE and holds(box, fill):
                bands[fill[1], fill[3], colour].append(fill)
        bars = Counter(
            (round(bar[2] - bar[0]), round(bar[3] - bar[1]))
            for band in bands.values()
            # A table's stripes run its whole width, often cell by cell.
            if sum(bar[2] - bar[0] for bar in band) < 0.9 * (box[2] - box[0])
            for bar in band
        )
        shapes = [*drawn.specks, *(blot for blot, _ in drawn.blots)]
        return (
            self.is_scan
            or any(holds(picture.box, box) for picture in self.pictures)
            or sum(holds(box, shape) for shape in shapes) > 2
            or sum(count == 1 for count in bars.values()) > max(2, bars.total() / 3)
        ) and self._pixels.is_figure(box)

    @cached_property
    def _pixels(self) -> Lens:
        from ..layout.segments import PixelLens

        size = self.drawn.width, self.drawn.height
        return PixelLens(render(self.page, (0, 0, *size), 1).image, *size)

    def words(self, part: Fragment) -> list[tuple[float, float]]:
        if part.left < 0:
            return []
        # A large space can raise a line's box over the words above, so its baseline must tell.
        words, high, low = self._words, part.base - part.size / 3, part.box[3] + 1
        level = words[bisect(words, high, key=_BOTTOM) : bisect(words, low, key=_BOTTOM)]
        found = sorted((word[0], word[2]) for word in level if holds(part.box, word[:4]))
        found = [word for word in found if part.left < sum(word) / 2 < part.right]
        return found if len(found) == len(part.text.split()) else []

    @cached_property
    def _words(self) -> list[Word]:
        return sorted(self.traced.words, key=_BOTTOM)


def text_layer(page: pymupdf.Page, glyphs: bool = False, expects_clips: bool = True) -> Layer:
    """With `glyphs`, each fragment has the boxes of its characters.

    Heeding clips takes a tenth of a page's run. One that has some after all is run again.
    """
    # Listing a trace encodes its pictures, so they are kept only where there should be none.
    is_expected = may_have_pictures(page)
    flags = SHOWN if is_expected else SHOWN | pymupdf.TEXT_PRESERVE_IMAGES
    traced = trace(page, flags if expects_clips else flags & ~pymupdf.TEXT_CLIP)
    if traced.has_clips and not expects_clips:
        traced = trace(page, flags)
    drawn = content_of(page, traced)
    shown = pictures(page, traced) if is_expected or drawn.has_pictures else []
    texts = texts_of(drawn.lines)
    unusual = unusual_letters(whole := "".join(texts))
    doubted, boxes = doubts(page, drawn, shown), tick_boxes(drawn)
    is_struck, has_signs = bool(strikes(drawn)), has_suspects(whole, unusual)
    is_changed = (
        glyphs
        or doubted.every
        or boxes
        or is_struck
        or has_signs
        or needs_glyphs(drawn.lines, texts, unusual)
    )
    if is_changed:
        list_chars(traced, drawn)
    had_hidden, is_pictured = (
        remove_hidden(page, drawn, doubted) if doubted.every else (False, False)
    )
    had_hidden = had_hidden or cuts_text(page, traced, drawn)
    if traced.has_annotations:
        drawn.lines = without_comments(page, drawn.lines)
    if crossed := crossings(drawn):
        drawn.lines = divided(drawn, traced, crossed)
    has_symbols = respell_symbols(drawn.lines)
    if has_signs:
        respell_signs(page, drawn.lines)
    ticked = read_ticks(page, drawn, boxes) if boxes else {}
    if is_struck:
        mark_struck(drawn, strikes(drawn))
    if is_changed or crossed or has_symbols or traced.has_annotations:
        texts = texts_of(drawn.lines)
    turns, illegible = fragments(drawn.lines, texts)
    if doubted.scanned:
        even_out([part for parts in turns.values() for part in parts])
    has_fields = traced.has_annotations and bool(page.first_widget)
    if has_fields or ticked:
        printed = turns.get(0, [])
        printed = printed + fields(page, printed) if has_fields else printed
        turns[0] = [*printed, *ticks(ticked, printed)]
    notes = comments(page) if traced.has_annotations else []
    if 0 in turns and (drawn.shapes or drawn.fills or drawn.dots):
        printed, balloons = without_balloons(turns[0], drawn.width)
        turns[0], notes = [*printed, *bullets(drawn.dots, printed)], notes + balloons
    is_scan = bool(doubted.scanned)
    return Layer(
        page, traced, drawn, turns, notes, shown, illegible, had_hidden, is_pictured, is_scan
    )
