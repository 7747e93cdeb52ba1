"""PDF: the text layer in quick ranges of pages, and OCR for just the pages that need it."""

import gc
import math
import re
from collections.abc import Generator
from contextlib import contextmanager

import pymupdf
from pymupdf import mupdf

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Block, Gap
from .. import formats
from ..contract import Job, Piece, Reading
from ..layout import blocks_of, fractions
from ..layout import finish as arrange
from ..layout.fragments import Placed
from .document import damaged, is_cut_short, opened, page_count
from .forms import comments
from .page import Layer, text_layer, unread
from .quotes import locate

__all__ = ["arrange", "locate", "page_count", "read"]

#: Up to this many pages, sharing the work out would cost more than it saves.
WHOLE = 6
#: Each piece opens the file and loads its fonts again, so pieces are few and even.
LONGEST_PIECE = 64

#: MuPDF's warnings that content was skipped, and those that explain a page with none.
_LOSS = re.compile(
    "treating as end of file|rest of page|not a stream|page may not be correct|zlib error"
    "|cannot load content|cannot draw text|premature end of data in flate|character in hex string"
)
_DAMAGE = re.compile(f"{_LOSS.pattern}|syntax error|cannot load|cannot find|non-page")
_PAGE_FAULTS = (mupdf.FzErrorBase, RuntimeError, ValueError, IndexError)


def read(job: Job, piece: Piece | None) -> Reading:
    with opened(job.path) as document, _collector_paused():
        if piece is None:
            return _begin(job, document)
        if piece.kind == "ocr":
            return _scan(document, piece.start)
        return _pages(job, document, range(piece.start, piece.end + 1))


@contextmanager
def _collector_paused() -> Generator[None]:
    """Pages make masses of short-lived objects and no cycles: looking for some is all cost."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _begin(job: Job, document: pymupdf.Document) -> Reading:
    count, limit = document.page_count, job.limits.max_pages
    if count > limit:
        raise CitestreamError(
            "limit_exceeded",
            f"The PDF has {count:,} pages and the limit is {limit:,}. "
            "Split it, or raise CITESTREAM_MAX_PAGES.",
        )
    if document.xref_get_key(document.pdf_catalog(), "NeedsRendering")[1] == "true":
        raise CitestreamError(
            "unsupported_type",
            "The PDF is a dynamic XFA form, whose pages only Adobe Reader can show. "
            "Print it to PDF there, and send that.",
        )
    notes: list[str] = []
    if document.xref_get_key(document.pdf_catalog(), "Names/EmbeddedFiles")[0] != "null":
        notes += ["Files attached to the PDF were not read."] * bool(document.embfile_count())
    if document.is_repaired and is_cut_short(job.path):
        notes.append("The PDF's end is missing. What was left of it was read.")
    if count <= WHOLE:
        whole = _pages(job, document, range(1, count + 1))
        if len(whole.gaps) == count and not whole.blocks:
            raise damaged()
        return whole.model_copy(update={"notes": notes + whole.notes})
    length = math.ceil(count / (2 * math.ceil(count / (2 * LONGEST_PIECE))))
    more = [
        Piece(kind="pages", start=start, end=min(start + length - 1, count))
        for start in range(1, count + 1, length)
    ]
    return Reading(more=more, notes=notes)


def _pages(job: Job, document: pymupdf.Document, numbers: range) -> Reading:
    blocks: list[Block] = []
    gaps: list[Gap] = []
    scans: list[Piece] = []
    hidden: list[int] = []
    pictured: list[int] = []
    for number in numbers:
        try:
            pymupdf.TOOLS.reset_mupdf_warnings()
            page = document[number - 1]
            layer = text_layer(page)
            needs_ocr, has_pictures = unread(page, layer)
            if needs_ocr and job.observations is None:
                scans.append(Piece(kind="ocr", start=number, end=number, slow=True))
            else:
                blocks += _blocks(page, layer, layer.passages(), number)
                pictured += [number] * (has_pictures and not needs_ocr)
            hidden += [number] * layer.had_hidden
            if _met_damage(page, layer):
                gaps.append(Gap(location=f"page:{number}", code="page_unreadable"))
            # Freed now, its memory is still in the processor's cache for the next page.
            del layer
        except _PAGE_FAULTS:
            gaps.append(Gap(location=f"page:{number}", code="page_unreadable"))
    notes = [
        f"{what} on {'pages' if pages[1:] else 'page'} {', '.join(map(str, pages))} {fate}."
        for what, pages, fate in [
            ("Hidden text", hidden, "was left out"),
            ("Large pictures among the text", pictured, "were not read"),
        ]
        if pages
    ]
    return Reading(blocks=blocks, gaps=gaps, notes=notes, more=scans)


def _met_damage(page: pymupdf.Page, layer: Layer) -> bool:
    """MuPDF carries on past content that is broken or missing, and only leaves a warning."""
    warnings = pymupdf.TOOLS.mupdf_warnings()
    if layer.turns or layer.drawn.shapes or layer.drawn.rules:
        return bool(_LOSS.search(warnings))
    # A page that has lost the link to its content passes for a blank one.
    is_repaired = mupdf.pdf_was_repaired(mupdf.pdf_page_from_fz_page(page.this).doc())
    return bool(_DAMAGE.search(warnings) or (is_repaired and not page.get_contents()))


def _scan(document: pymupdf.Document, number: int) -> Reading:
    from .scans import read_scan

    try:
        page = document[number - 1]
        layer = text_layer(page)
        passages, has_illegible = read_scan(page, layer)
    except mupdf.FzErrorBase:
        return Reading(gaps=[Gap(location=f"page:{number}", code="page_unreadable")])
    gaps = [Gap(location=f"page:{number}", code="text_illegible")] if has_illegible else []
    if not passages and _met_damage(page, layer):
        gaps = [Gap(location=f"page:{number}", code="page_unreadable")]
    return Reading(blocks=_blocks(page, layer, passages, number, scanned=True), gaps=gaps)


def _blocks(
    page: pymupdf.Page, layer: Layer, passages: list[Placed], number: int, scanned: bool = False
) -> list[Block]:
    location, producer = f"page:{number}", formats.PDF.decoder
    width, height = layer.drawn.width, layer.drawn.height
    blocks = blocks_of(passages, location, producer, width, height)
    if scanned:
        from ...inference.ocr_models import PRODUCER

        blocks = [
            b.model_copy(update={"producer": PRODUCER}) if b.kind == "ocr" else b for b in blocks
        ]
    for text, author, box in comments(page) if page.first_annot else []:
        blocks.append(
            Block(
                location=location,
                text=text,
                kind="comment",
                producer=producer,
                box=fractions(box, width, height),
                speaker=author or None,
            )
        )
    return blocks
