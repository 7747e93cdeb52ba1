"""What MuPDF finds drawn on a page: lines of text, rules, filled areas and images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NotRequired, TypedDict, cast

import pymupdf
from pymupdf import mupdf

from ....schemas.evidence import Box

# Complaints about a damaged file would go to standard output, where results go.
pymupdf.TOOLS.mupdf_display_errors(False)
# Layout goes by baselines and font sizes, so PyMuPDF need not adjust each character's box.
pymupdf.TOOLS.unset_quad_corrections(True)

_BOUNDLESS, _UNMOVED = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE), mupdf.FzMatrix()
_SHOWN = mupdf.FZ_STEXT_CLIP | mupdf.FZ_STEXT_COLLECT_VECTORS | mupdf.FZ_STEXT_LAZY_VECTORS
_THICKEST_RULE = 4
#: With more, a page has a picture drawn on it, and listing its paths would take long.
_FEW_SHAPES = 150
_TEXT = itemgetter("text")


class Char(TypedDict):
    c: str
    bbox: Box


class Span(TypedDict):
    text: str
    size: float
    flags: int
    char_flags: int
    font: str
    color: int
    alpha: int
    origin: tuple[float, float]
    bbox: Box
    chars: NotRequired[list[Char]]


class TextLine(TypedDict):
    spans: list[Span]
    dir: tuple[float, float]
    bbox: Box


@dataclass(frozen=True)
class PageContent:
    """Coordinates are in points, on the page as it is shown: cropped and rotated."""

    width: float
    height: float
    lines: list[TextLine]
    rules: list[Box]
    fills: list[tuple[Box, int, int]]
    """Each opaque rectangle, its colour, and how many lines were drawn before it."""
    shapes: int
    """The number of other paths, such as curves and outlined letters."""


@dataclass(frozen=True)
class Trace:
    """One run of a page."""

    text: pymupdf.TextPage
    has_clips: bool


def trace(page: pymupdf.Page, flags: int = _SHOWN) -> Trace:
    """With no bounds set, text beyond the page's edge is reported too."""
    text = mupdf.FzStextPage(_BOUNDLESS)
    device = mupdf.fz_new_stext_device(text, mupdf.FzStextOptions(flags))
    cookie = mupdf.FzCookie()
    # Form fields are left out: their values are read, since their looks may be stale or absent.
    mupdf.fz_run_page_contents(page.this, device, _UNMOVED, cookie)
    mupdf.fz_run_page_annots(page.this, device, _UNMOVED, cookie)
    mupdf.fz_close_device(device)
    # A device only makes room for a stack of clips when it is given one.
    return Trace(pymupdf.TextPage(text), device.m_internal.container_cap > 0)


def content_of(page: pymupdf.Page, traced: Trace, chars: bool) -> PageContent:
    """With `chars`, which takes several times as long, spans also list their characters."""
    content = {}
    pymupdf.JM_make_textpage_dict(traced.text.this, content, chars)
    lines: list[TextLine] = []
    rules: list[Box] = []
    fills: list[tuple[Box, int, int]] = []
    shapes, has_outlines = 0, False
    for block in content["blocks"]:
        if block["type"] == mupdf.FZ_STEXT_BLOCK_TEXT:
            lines += block["lines"]
            continue
        left, top, right, bottom = box = cast(Box, block["bbox"])
        if not block["isrect"]:
            shapes += 1
            has_outlines = has_outlines or max(right - left, bottom - top) > 60
        else:
            if right - left < _THICKEST_RULE or bottom - top < _THICKEST_RULE:
                rules.append(box)
            elif block["stroked"]:
                rules += [(left, top, right, top), (left, bottom, right, bottom)]
                rules += [(left, top, left, bottom), (right, top, right, bottom)]
            elif block["alpha"] == 255:
                fills.append((box, block["color"], len(lines)))
    if has_outlines and shapes <= _FEW_SHAPES:
        rules += _straight_edges(page)
    if chars:
        for line in lines:
            for span in line["spans"]:
                span["text"] = "".join([char["c"] for char in span.get("chars", [])])
    bounds = mupdf.fz_bound_page(page.this)
    return PageContent(bounds.x1 - bounds.x0, bounds.y1 - bounds.y0, lines, rules, fills, shapes)


def _straight_edges(page: pymupdf.Page) -> Iterator[Box]:
    """Some programs draw a table's lines as polygons, or many of them as one path."""
    for path in page.get_cdrawings():
        ends = [(*item[1], *item[2]) for item in path["items"] if item[0] == "l"]
        if len(ends) < len(path["items"]) / 2:
            continue
        sides = [sorted([abs(x1 - x0), abs(y1 - y0)]) for x0, y0, x1, y1 in ends]
        if all(short < 1 or long < _THICKEST_RULE for short, long in sides):
            yield from (
                as_shown(page, end) for end, side in zip(ends, sides, strict=True) if side[1] > 8
            )


def as_shown(page: pymupdf.Page, corners: Sequence[float]) -> Box:
    """PyMuPDF places paths and annotations on the page as it was before it was turned."""
    box = pymupdf.Rect(corners).normalize()
    box = box * page.rotation_matrix if page.rotation else box
    return box.x0, box.y0, box.x1, box.y1


def text_of(line: TextLine) -> str:
    spans = line["spans"]
    return spans[0]["text"] if len(spans) == 1 else "".join(map(_TEXT, spans))


def images(page: pymupdf.Page) -> list[Box]:
    """Where images are shown. This runs the page again, but decodes no pixels."""
    traced, bounds = trace(page, mupdf.FZ_STEXT_PRESERVE_IMAGES), page.rect
    width, height = bounds.width, bounds.height
    shown: list[Box] = []
    block = traced.text.this.m_internal.first_block
    while block:
        if block.type == mupdf.FZ_STEXT_BLOCK_IMAGE:
            box = block.bbox
            shown.append((max(box.x0, 0), max(box.y0, 0), min(box.x1, width), min(box.y1, height)))
        block = block.next
    return [box for box in shown if box[0] < box[2] and box[1] < box[3]]


def may_show_images(page: pymupdf.Page) -> bool:
    """A quick look at the page's resources, which pages can share, so it stops at the first."""
    node = mupdf.pdf_page_from_fz_page(page.this).obj()
    pending = [mupdf.pdf_dict_get_inheritable(node, mupdf.PDF_ENUM_NAME_Resources)]
    seen: set[int] = set()
    while pending:
        objects = mupdf.pdf_dict_gets(pending.pop(), "XObject")
        for index in range(mupdf.pdf_dict_len(objects)):
            item = mupdf.pdf_dict_get_val(objects, index)
            subtype = mupdf.pdf_to_name(mupdf.pdf_dict_gets(item, "Subtype"))
            if subtype == "Image" or len(seen) > 50:
                return True
            if (number := mupdf.pdf_to_num(item)) not in seen:
                seen.add(number)
                pending.append(mupdf.pdf_dict_gets(item, "Resources"))
    return False


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
