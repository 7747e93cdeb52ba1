"""Whether a crop box or a clipping path cuts text away. MuPDF drops such text without a word."""

import re
from itertools import islice

import pymupdf
from pymupdf import mupdf

from .content import PageContent, Trace

#: With more, it is quicker to run the page again than to see what each of them applies to.
MOST_CLIPS = 100

_CLIP = re.compile(rb"W\*?\s+[nfFsSbB]\b")
_RECTANGLE = re.compile(rb"\s(\d+(?:\.\d*)?)\s+(\d+(?:\.\d*)?)\s+re\s+$")
_OPERATOR = re.compile(rb"\b(?:q|Q|BT|Do)\b")


def cuts_text(page: pymupdf.Page, traced: Trace, drawn: PageContent) -> bool:
    """Only a second run, with clips ignored, can tell. That is kept for pages that give cause."""
    if not traced.has_clips or not (_is_cropped(page, drawn) or _may_clip_text(page, drawn)):
        return False
    return _length(traced.unclipped) > _length(traced)


def _is_cropped(page: pymupdf.Page, drawn: PageContent) -> bool:
    sheet = mupdf.fz_bound_page_box(page.this, mupdf.FZ_MEDIA_BOX)
    return sheet.x1 - sheet.x0 + sheet.y1 - sheet.y0 > drawn.width + drawn.height + 4


def _may_clip_text(page: pymupdf.Page, drawn: PageContent) -> bool:
    content = page.read_contents()
    # So short a page only places a drawing that holds its real content.
    if len(content) < 500 and b"Do" in content:
        return True
    # Word processors clip everything to the whole page, which cuts off nothing that is on it.
    whole = 0.99 * drawn.width * drawn.height
    small = (
        clip.start() for clip in _CLIP.finditer(content) if _area(content, clip.start()) < whole
    )
    clips = list(islice(small, MOST_CLIPS))
    return len(clips) == MOST_CLIPS or any(_applies_to_text(content, clip) for clip in clips)


def _area(content: bytes, clip: int) -> float:
    """Of a clip that is a rectangle. Any other counts as small."""
    sides = _RECTANGLE.search(content, max(0, clip - 24), clip)
    return float(sides[1]) * float(sides[2]) if sides else 0


def _applies_to_text(content: bytes, clip: int) -> bool:
    """Whether text, or a drawing that could hold some, comes before the clip is lifted."""
    depth = 0
    for found in _OPERATOR.finditer(content, clip):
        if found[0] in (b"BT", b"Do"):
            return True
        depth += 1 if found[0] == b"q" else -1
        if depth < 0:
            break
    return False


def _length(traced: Trace) -> int:
    text = mupdf.fz_buffer_extract(mupdf.fz_new_buffer_from_stext_page(traced.text))
    return len(text.translate(None, b" \n"))
