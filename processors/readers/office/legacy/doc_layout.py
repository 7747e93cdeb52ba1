"""A Word 97-2003 file as blocks to be set. A paragraph's key is the place where it begins."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from .....schemas.config import Limits
from ..hiding import in_flow
from ..page_parts import Anchored, Block, Drawn, Page, Paragraph, Row
from ..word_pages import TWIPS, USUAL_PAGE, Section, cell, leading
from . import doc_properties, doc_tables
from .doc_looks import Looks
from .doc_properties import DELETED, ON, SIZE, VANISH, Properties, integer, signed
from .doc_stories import BODY, ENDNOTES, FOOTNOTES, Stories, in_line
from .floats import Layers, Margin, page_break, with_margins

#: What sets each length of `USUAL_PAGE`.
_PAGE = 0xB01F, 0xB020, 0xB021, 0x9023, 0xB022, 0x9024, 0xB017, 0xB018
_BREAK, _COLUMNS, _ROW_HEIGHT = 0x3009, 0x500B, 0x9407
#: A row's height is exact if it is negative.
_EXACT_ROW = re.compile(rb"\x07\x94.[\x80-\xff]", re.DOTALL)
_BEFORE, _AFTER, _SPACING = 0xA413, 0xA414, 0x6412
#: Of two, the first is the newer.
_INDENT, _ALIGNMENT = (0x845E, 0x840F), (0x2461, 0x2403)
#: A frame's, and that of writing from the right. Its words may then be anywhere in the line.
_SCATTERING = 0x8418, 0x841A, 0x2441
_UNSHOWN = re.compile("\x13[^\x13-\x15]*|[\0-\x07\r-\x1f]")


def layers(looks: Looks, stories: Stories, limits: Limits) -> Layers:
    if not (stories.floats or _EXACT_ROW.search(looks.text)):
        return Layers({})
    layout, sections = _Layout(looks, stories, limits), list(looks.sections.values()) or [{}]
    margins = (Margin(layout.story(span), kind == "footer") for kind, span in stories.margins)
    first = _section(sections[0])
    return with_margins(in_flow(layout.body(first.page)), margins, first)


class _Layout:
    def __init__(self, looks: Looks, stories: Stories, limits: Limits) -> None:
        self._looks, self._stories, self._limits = looks, stories, limits
        self._notes, self._floats = dict(stories.notes), dict(stories.floats)
        """Each is set once, so that no damaged file can make one hang on itself."""

    def body(self, first: Page) -> Iterator[Block]:
        yield first
        sections, body = self._looks.sections, self._looks.stories[BODY]
        following = {end: sections[later] for end, later in pairwise(sections)}
        for block in doc_tables.blocks(self._looks.paragraphs(body), self._limits):
            yield from self._blocks([block])
            if not isinstance(block, list) and block.span.stop in following:
                yield _section(following[block.span.stop]).page
        for note in self._stories.notes.values():
            yield from self.story(note.span) if note.story == ENDNOTES else ()

    def story(self, span: range) -> list[Block]:
        return list(self._blocks(doc_tables.blocks(self._looks.paragraphs(span), self._limits)))

    def _blocks(
        self, blocks: Iterable[doc_properties.Paragraph | doc_tables.Table]
    ) -> Iterator[Block]:
        for block in blocks:
            yield from (
                map(self._row, block) if isinstance(block, list) else [self._paragraph(block)]
            )

    def _row(self, row: doc_tables.Row) -> Row:
        cells = [
            cell(c.left / TWIPS, c.right / TWIPS, [*self._blocks(c.blocks)], c.align, c.runs_on)
            for c in row.cells
        ]
        height = signed(row.properties.get(_ROW_HEIGHT, b"")) / TWIPS
        return Row(cells, abs(height), is_fixed=height < 0)

    def _paragraph(self, paragraph: doc_properties.Paragraph) -> Paragraph:
        own, text, sizes = paragraph.properties, "", list[int]()
        shapes, notes = list[Anchored](), list[Block]()
        for span, letters, look in self._looks.runs(paragraph.span):
            if look.get(DELETED) in ON or look.get(VANISH) in ON:
                continue
            text += letters
            if letters.strip() or not sizes:
                sizes.append(integer(look.get(SIZE) or own.get(SIZE, b"\x14")))
            if "\1" in letters and (found := in_line(self._looks, look)):
                picture = Drawn((0, 0, *found[1]), picture=found[0].picture.address or None)
                shapes += [Anchored([picture], found[1])] * (picture.picture is not None)
            for at in self._stories.within(span):
                shapes += self._float(at)
                if (note := self._notes.pop(at, None)) and note.story == FOOTNOTES:
                    notes += self.story(note.span)

        def number(*names: int) -> int:
            return signed(next((own[name] for name in names if name in own), b""))

        if paragraph.span.stop in self._looks.sections:
            text = text.removesuffix("\f")
        text, size = _UNSHOWN.sub("", text).replace("\v", "\n"), max(sizes, default=2) / 2 or 1
        return Paragraph(
            paragraph.span.start,
            "\t" * any(map(number, _SCATTERING)) + re.sub("[\b\f]", "", text),
            size,
            {1: 0.5, 2: 1}.get(number(*_ALIGNMENT), 0),
            number(*_INDENT) / TWIPS,
            number(_BEFORE) / TWIPS,
            number(_AFTER) / TWIPS,
            leading(size, number(_SPACING), any(own.get(_SPACING, b"")[2:])),
            shapes=shapes,
            page_break=page_break(text, paragraph.begins_a_page),
            notes=notes,
        )

    def _float(self, at: int) -> Iterator[Anchored]:
        if one := self._floats.pop(at, None):
            for shape in (one.shape, *one.shape.members):
                shape.blocks = self.story(self._stories.boxes.get(shape.id, range(0)))
            yield one.anchored()


def _section(own: Properties) -> Section:
    twips = (signed(own[s]) if s in own else n for s, n in zip(_PAGE, USUAL_PAGE, strict=True))
    return Section.of(twips, integer(own.get(_COLUMNS, b"")) > 0, own.get(_BREAK) == b"\0")
