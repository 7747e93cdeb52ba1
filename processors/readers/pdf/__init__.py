"""PDF: the text layer in quick ranges of pages, and OCR for just the pages that need it."""

import gc
import math
from collections.abc import Generator, Hashable
from contextlib import contextmanager
from itertools import groupby

import pymupdf
from pymupdf import mupdf

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Block, Gap
from .. import formats
from ..common.items import Passage
from ..contract import Enclosure, Job, Piece, Reading
from ..layout import blocks_of, fractions
from ..layout import finish as arrange
from ..layout.fragments import Placed
from .attachments import attached, extract, pinned
from .damage import is_damaged
from .document import Pdf, damaged, entry, is_cut_short, opened, page_count
from .page import Layer, text_layer
from .quotes import locate, printed_lines
from .unread import unread

__all__ = ["arrange", "extract", "locate", "page_count", "printed_lines", "read"]

#: Up to this many pages, sharing the work out would cost more than it saves.
WHOLE = 16
#: Each piece opens the file and loads its fonts again, so pieces are few and even.
LONGEST_PIECE = 64

#: What MuPDF raises. Any other error is ours, and must not pass for a damaged page.
_PAGE_FAULTS = (mupdf.FzErrorBase, RuntimeError)


def read(job: Job, piece: Piece | None) -> Reading:
    with opened(job.path) as document, _collector_paused():
        if piece is None:
            return _begin(job, document)
        if piece.kind == "ocr":
            return _scan(job, document, piece.start)
        return _pages(job, document, range(piece.start, piece.end + 1))


@contextmanager
def _collector_paused() -> Generator[None]:
    """Pages make masses of short-lived objects and no cycles: looking for some is all cost."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _begin(job: Job, document: Pdf) -> Reading:
    count, limit = document.page_count, job.limits.max_pages
    if count > limit:
        raise CitestreamError(
            "limit_exceeded",
            f"The PDF has {count:,} pages and the limit is {limit:,}. "
            "Split it, or raise CITESTREAM_MAX_PAGES.",
        )
    if mupdf.ll_pdf_to_bool(entry(document, "NeedsRendering")):
        raise CitestreamError(
            "unsupported_type",
            "The PDF is a dynamic XFA form, whose pages only Adobe Reader can show. "
            "Print it to PDF there, and send that.",
        )
    # What is missing may be pages, or a later revision of any of them.
    end = [Gap(location=f"page:{count}", code="truncated")] * is_cut_short(document, job.path)
    files = list(attached(document))
    if count <= WHOLE:
        whole = _pages(job, document, range(1, count + 1))
        if sum(gap.code == "page_unreadable" for gap in whole.gaps) == count and not whole.blocks:
            raise damaged()
        added = {"gaps": whole.gaps + end, "enclosures": whole.enclosures + files}
        return whole.model_copy(update=added) if end or files else whole
    length = math.ceil(count / (2 * math.ceil(count / (2 * LONGEST_PIECE))))
    more = [
        Piece(kind="pages", start=start, end=min(start + length - 1, count))
        for start in range(1, count + 1, length)
    ]
    return Reading(more=more, gaps=end, enclosures=files)


def _pages(job: Job, document: pymupdf.Document, numbers: range) -> Reading:
    blocks: list[Block] = []
    gaps: list[Gap] = []
    scans: list[Piece] = []
    files: list[Enclosure] = []
    hidden: list[int] = []
    seen: set[Hashable] = set()
    had_clips = False
    supplied = {observation.page or 1 for observation in job.observations or ()}
    for number in numbers:
        location = f"page:{number}"
        try:
            pymupdf.TOOLS.reset_mupdf_warnings()
            page = document.load_page(number - 1)
            layer = text_layer(page, expects_clips=had_clips or number == numbers[0])
            had_clips = had_clips or layer.traced.has_clips
            areas = unread(layer, seen)
            if job.observations is None and any(areas):
                scans.append(Piece(kind="ocr", start=number, end=number, slow=True))
            else:
                blocks += _blocks(layer, layer.passages(), location)
                if number not in supplied and any(areas):
                    gaps.append(Gap(location=location, code="picture_not_read"))
            files += pinned(page) if layer.traced.has_annotations else []
            hidden += [number] * layer.had_hidden
            if is_damaged(page, layer.is_blank):
                gaps.append(Gap(location=location, code="page_unreadable"))
            # Freed now, its memory is still in the processor's cache for the next page.
            del layer
        except _PAGE_FAULTS:
            gaps.append(Gap(location=location, code="page_unreadable"))
    notes = [f"Hidden text on {_named(hidden)} was left out."] if hidden else []
    return Reading(blocks=blocks, gaps=gaps, notes=notes, more=scans, enclosures=files)


def _named(pages: list[int]) -> str:
    """Such as `pages 2, 5-9`."""
    runs = [
        [page for _, page in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])
    ]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {ranges}" if pages[1:] else f"page {ranges}"


def _scan(job: Job, document: pymupdf.Document, number: int) -> Reading:
    from .scans import read_scan

    location = f"page:{number}"
    try:
        layer = text_layer(document.load_page(number - 1))
        passages, is_illegible, producer = read_scan(
            layer, list(unread(layer, set())), job.ocr_engine
        )
    except _PAGE_FAULTS:
        return Reading(gaps=[Gap(location=location, code="page_unreadable")])
    gaps = [Gap(location=location, code="text_illegible")] if is_illegible else []
    if is_damaged(layer.page, is_blank=not passages):
        gaps = [Gap(location=location, code="page_unreadable")]
    blocks = [
        block.model_copy(update={"producer": producer}) if block.kind == "ocr" else block
        for block in _blocks(layer, passages, location)
    ]
    return Reading(blocks=blocks, gaps=gaps)


def _blocks(layer: Layer, passages: list[Placed], location: str) -> list[Block]:
    size, producer = (layer.drawn.width, layer.drawn.height), formats.PDF.decoder
    return blocks_of(passages, location, producer, *size) + [
        Passage(text, "comment", author or None, fractions(box, *size)).block(location, producer)
        for text, author, box in layer.comments
    ]
