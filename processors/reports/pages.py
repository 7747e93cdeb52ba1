"""Pictures of the cited pages of PDFs and of the pages beside them, with their text.

As in `context`, nothing is shown of a table or flow of text that the report does not cite.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from ...schemas.analysis import Citation
from ...schemas.evidence import Block, Box, Document, PrintedLine
from ..analysis.extractive.excerpts import FURNITURE
from ..printing import stretches, upright_turn
from .context import flow, in_view
from .images import Image

if TYPE_CHECKING:
    import PIL.Image
    import pymupdf

MAX_PAGES = 40
MAX_NEIGHBOURS = 20

#: A neighbour is drawn for a quote within so many blocks of where its flow crosses to it.
_EDGE = 1
_PIXELS = 1_400
#: Pixels. A page whose lines would be lower than this is drawn at twice the size.
_SMALL_LINE = 12

#: A source's id, and a page's number.
PageKey = tuple[str, int]


class Words(NamedTuple):
    """A line of a block, and where it stands on the page as the source has it."""

    block: int
    text: str
    box: Box


@dataclass(frozen=True)
class Page:
    number: int
    image: Image
    words: list[Words]
    """From the evidence, so that text which the page hides stays hidden."""
    is_cited: bool
    """If not, it holds only the flows of text that run on to it."""
    is_covered: bool
    """Whether a part of it is painted over."""


def page_number(document: Document, location: str) -> int | None:
    """None unless this is one of a PDF's own pages, and no attachment's."""
    found = document.media_type == "application/pdf" and re.fullmatch(r"page:(\d+)", location)
    return int(found[1]) if found else None


class Pages:
    """Draws the cited pages, then each neighbour on which a cited flow of text goes on."""

    def __init__(
        self,
        citations: Sequence[Citation],
        sources: Mapping[str, Document],
        files: Mapping[str, Path],
    ) -> None:
        self._sources = sources
        self._blocks: dict[PageKey, list[Block]] = defaultdict(list)
        near = {
            (c.source_id, number + step)
            for c in citations
            if (number := page_number(sources[c.source_id], c.location))
            for step in (-1, 0, 1)
        }
        for source in {source for source, _ in near}:
            for block in sources[source].blocks:
                number = page_number(sources[source], block.location)
                if number and (source, number) in near:
                    self._blocks[source, number].append(block)
        self.drawn: dict[PageKey, Page] = {}
        self.covered: dict[str, set[int]] = defaultdict(set)
        """The blocks of each source that are painted over."""
        for source, keys in groupby(sorted(self._chosen(citations)), itemgetter(0)):
            document = sources[source]
            own = (c.block for c in citations if c.source_id == source)
            quoted = [document.blocks[block] for block in own if block is not None]
            self._draw(source, files[document.sha256], [number for _, number in keys], quoted)

    def around(self, citation: Citation) -> list[Page]:
        """The cited page and its neighbours, in order; or none."""
        wanted = self._wanted(citation)
        is_drawn = wanted and wanted[0] in self.drawn
        return [self.drawn[key] for key in sorted(wanted) if key in self.drawn] if is_drawn else []

    def _chosen(self, citations: Sequence[Citation]) -> list[PageKey]:
        runs = list(filter(None, map(self._wanted, citations)))
        cited = list(dict.fromkeys(run[0] for run in runs))[:MAX_PAGES]
        beside = (key for run in runs if run[0] in cited for key in run if key not in cited)
        return cited + list(dict.fromkeys(beside))[:MAX_NEIGHBOURS]

    def _wanted(self, citation: Citation) -> list[PageKey]:
        """The cited page comes first."""
        document = self._sources[citation.source_id]
        number = page_number(document, citation.location)
        if not number or citation.block is None:
            return []
        own = flow(document.blocks[citation.block])
        here = [b.index for b in self._blocks[document.id, number] if flow(b) == own]
        edges = {-1: here[:_EDGE], 1: here[-_EDGE:]}
        beside = [
            key
            for key in ((document.id, number + n) for n in edges if citation.block in edges[n])
            for block in self._blocks.get(key, ())
            if own and block.box and flow(block) == own
            if not (block.is_heading or block.kind == "caption")
        ]
        return [(document.id, number), *dict.fromkeys(beside)]

    def _draw(self, source: str, path: Path, numbers: list[int], quoted: list[Block]) -> None:
        from pymupdf import mupdf

        from ..readers.pdf import printed_lines
        from ..readers.pdf.document import opened

        flows = set(filter(None, map(flow, quoted)))
        is_in_view = in_view(self._sources[source])
        with opened(path) as pdf:
            for number in numbers:
                # A page that cannot be drawn costs its picture, not the report.
                with suppress(IndexError, RuntimeError, ValueError, mupdf.FzErrorBase):
                    page, blocks = pdf[number - 1], self._blocks[source, number]
                    here = [block for block in quoted if block.location == f"page:{number}"]
                    shown = [b for b in blocks if flow(b) in flows or _goes_with(b, here)]
                    covers = _comments(page, here) + _areas(_left_out(blocks, shown))
                    under = [b for b in shown if b not in here and _is_under(b, covers)]
                    self.covered[source] |= {block.index for block in under}
                    shown = [b for b in shown if b not in under and b.kind != "comment"]
                    worded = [b for b in shown if b in here or is_in_view(b)]
                    words = _words(worded, printed_lines(path, worded))
                    anchor, only = f"page{len(self.drawn) + 1}", None if here else _areas(shown)
                    image = _image(anchor, page, words, covers, only)
                    self.drawn[source, number] = Page(
                        number, image, words, bool(here), bool(covers)
                    )


def uncited_areas(blocks: Sequence[Block], quoted: Sequence[Block]) -> list[Box]:
    """What to paint over in one scan or frame, whose flows are its prose and each table."""
    flows = {block.table for block in quoted}
    return _areas(
        _left_out(blocks, [b for b in blocks if b.table in flows or _goes_with(b, quoted)])
    )


def paint_over(drawn: "PIL.Image.Image", covers: Iterable[Box]) -> None:
    for box in covers:
        drawn.paste("lightgrey", _padded(box, drawn.size))


def _goes_with(block: Block, quoted: Sequence[Block]) -> bool:
    """Whether it is quoted, or says what a page with quotes is: a title, or a footnote on them."""
    if block.kind == "footnote" and any(one.table is None for one in quoted):
        return True
    is_title = block.is_heading or block.kind in ("caption", *FURNITURE)
    return bool(quoted) and (is_title or block in quoted)


def _left_out(blocks: Sequence[Block], shown: Sequence[Block]) -> Iterator[Block]:
    """A comment on highlighted words has their box, and no text of its own on the page."""
    areas = _areas(shown)
    for block in blocks:
        is_anchor = block.kind == "comment" and any(_overlap(block.box, area) for area in areas)
        if not (block in shown or is_anchor or block.kind in FURNITURE):
            yield block


def _overlap(one: Box | None, other: Box) -> bool:
    return bool(one and all(one[n] < other[n + 2] and other[n] < one[n + 2] for n in (0, 1)))


def _words(blocks: list[Block], lines: list[list[PrintedLine]]) -> list[Words]:
    return [
        Words(block.index, block.text[start:end], box)
        for block, own in zip(blocks, lines, strict=True)
        for start, end, box in stretches(block.text, own)
    ]


def _comments(page: "pymupdf.Page", quoted: Sequence[Block]) -> list[Box]:
    """What was typed, drawn or stamped on the page, but for what is quoted or rings a quote.

    It is painted over, since taking it off might show what it hides.
    """
    from pymupdf import Matrix, mupdf

    fractions = page.rotation_matrix * Matrix(1 / page.rect.width, 1 / page.rect.height)
    covers: list[Box] = []
    kinds = [mupdf.PDF_ANNOT_FREE_TEXT, mupdf.PDF_ANNOT_INK, mupdf.PDF_ANNOT_STAMP]
    for note in page.annots(kinds):
        rect = note.rect * fractions
        box = rect.x0, rect.y0, rect.x1, rect.y1
        is_typed = note.type[0] == mupdf.PDF_ANNOT_FREE_TEXT
        if not any(_is_under(b, [box]) and (b.kind == "comment" or not is_typed) for b in quoted):
            covers.append(box)
    return covers


def _areas(blocks: Iterable[Block]) -> list[Box]:
    """A box for each block, but one for all the rows of a table."""
    groups: dict[object, list[Box]] = defaultdict(list)
    for block in blocks:
        if block.box:
            groups[block.table or -block.index].append(block.box)
    edges = (list(zip(*boxes, strict=True)) for boxes in groups.values())
    return [(min(left), min(top), max(right), max(bottom)) for left, top, right, bottom in edges]


def _is_under(block: Block, covers: Iterable[Box]) -> bool:
    left, top, right, bottom = block.box or (-1, -1, -1, -1)
    x, y = (left + right) / 2, (top + bottom) / 2
    return any(cover[0] <= x <= cover[2] and cover[1] <= y <= cover[3] for cover in covers)


def _image(
    anchor: str, page: "pymupdf.Page", words: list[Words], covers: list[Box], only: list[Box] | None
) -> Image:
    """With `only`, all else is left blank: a picture or drawing has no block to paint over."""
    import PIL.Image
    from pymupdf import Matrix

    turn = upright_turn([(text, box) for _, text, box in words])
    width, height = page.rect.width, page.rect.height
    scale = _PIXELS / max(width, height)
    sizes = [min((box[2] - box[0]) * width, (box[3] - box[1]) * height) for *_, box in words]
    scale *= 2 if sizes and median(sizes) * scale < _SMALL_LINE else 1
    pixels = page.get_pixmap(matrix=Matrix(scale, scale))
    drawn = PIL.Image.frombytes("RGB", (pixels.width, pixels.height), pixels.samples_mv)
    if only is not None:
        whole, drawn = drawn, PIL.Image.new("RGB", drawn.size, "white")
        for area in (_padded(box, drawn.size) for box in only):
            drawn.paste(whole.crop(area), area)
    paint_over(drawn, covers)
    drawn = drawn.rotate(-turn, expand=True) if turn else drawn
    return Image(anchor, *_encoded(drawn), *drawn.size, turn)


def _encoded(drawn: "PIL.Image.Image") -> tuple[str, bytes]:
    """A page with no colour is sharper in sixteen greys than as a JPEG, and half the size."""
    file, (red, green, blue) = io.BytesIO(), drawn.split()
    if not red.tobytes() == green.tobytes() == blue.tobytes():
        drawn.save(file, "JPEG", quality=65)
        return "image/jpeg", file.getvalue()
    greys = red.point([round(level / 17) for level in range(256)])
    greys.putpalette([17 * step for step in range(16) for _ in "rgb"])
    greys.save(file, "PNG", compress_level=1)
    return "image/png", file.getvalue()


def _padded(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    left, top, right, bottom = (round(e * pixels) for e, pixels in zip(box, size * 2, strict=True))
    return left - 3, top - 3, right + 3, bottom + 3
