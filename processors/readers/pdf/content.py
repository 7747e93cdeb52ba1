"""What MuPDF finds drawn on a page: lines of text, rules and other shapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NotRequired, TypedDict, cast

import pymupdf
from pymupdf import mupdf

from ....schemas.evidence import Box
from ..layout.fragments import enclose

# Complaints about a damaged file would go to standard output, where results go.
pymupdf.TOOLS.mupdf_display_errors(False)
# Layout goes by baselines and font sizes, so PyMuPDF need not adjust each character's box.
pymupdf.TOOLS.unset_quad_corrections(True)

_BOUNDLESS, _UNMOVED = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE), mupdf.FzMatrix()
SHOWN = mupdf.FZ_STEXT_CLIP | mupdf.FZ_STEXT_COLLECT_VECTORS | mupdf.FZ_STEXT_LAZY_VECTORS
_VECTOR = mupdf.FZ_STEXT_BLOCK_VECTOR
BLACK, WHITE = 0, 0xFFFFFF
_THICKEST_RULE = 4
#: Of 255: at a higher opacity, nothing can be read through a shape.
_SHEER = 235
#: With more, a page has a picture drawn on it, and listing its paths would take long.
_FEW_SHAPES = 100
_TEXT = itemgetter("text")
_options = cache(mupdf.FzStextOptions)

#: A word's box and text, and the numbers of its block, its line and its place in that.
Word = tuple[float, float, float, float, str, int, int, int]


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


@dataclass(slots=True)
class PageContent:
    """Coordinates are in points, on the page as it is shown: cropped and rotated."""

    width: float
    height: float
    lines: list[TextLine] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    fills: list[tuple[Box, int, int]] = field(default_factory=list)
    """Each opaque rectangle, its colour, and how many lines were drawn before it."""
    blots: list[tuple[Box, int]] = field(default_factory=list)
    """The bounds of each other shape that could cover a word, and the same count."""
    grounds: list[tuple[Box, int | None]] = field(default_factory=list)
    """The bounds of each shape, no fill, that a word could stand on, and its colour if known."""
    squares: list[Box] = field(default_factory=list)
    """Outlines of the size of a tick box."""
    specks: list[Box] = field(default_factory=list)
    """Filled shapes of the size of a letter."""
    dots: list[Box] = field(default_factory=list)
    """Discs, rings and squares of the size of a bullet."""
    shapes: int = 0
    """The number of paths that are no rectangles."""
    has_pictures: bool = False
    """If the trace kept them."""


@dataclass(frozen=True)
class Trace:
    """One run of a page."""

    text: mupdf.FzStextPage
    has_clips: bool
    has_annotations: bool
    """Form fields count too, but not links."""
    page: pymupdf.Page

    @cached_property
    def unclipped(self) -> "Trace":
        """Another run, which has pictures, and the text that clips cut away."""
        return trace(self.page, mupdf.FZ_STEXT_PRESERVE_IMAGES)

    @cached_property
    def words(self) -> list[Word]:
        return pymupdf.TextPage(self.text).extractWORDS()


def trace(page: pymupdf.Page, flags: int = SHOWN) -> Trace:
    """With no bounds set, text beyond the page's edge is reported too."""
    text = mupdf.FzStextPage(_BOUNDLESS)
    device = mupdf.fz_new_stext_device(text, _options(flags))
    cookie = mupdf.FzCookie()
    # Form fields are left out: their values are read, since their looks may be stale or absent.
    mupdf.fz_run_page_contents(page.this, device, _UNMOVED, cookie)
    own = low_level(page)
    has_annotations = bool(own.annots or own.widgets)
    if has_annotations:
        mupdf.fz_run_page_annots(page.this, device, _UNMOVED, cookie)
    mupdf.fz_close_device(device)
    # A device only makes room for a stack of clips when it is given one.
    return Trace(text, device.m_internal.container_cap > 0, has_annotations, page)


def low_level(page: pymupdf.Page) -> mupdf.pdf_page:
    """The page for the calls that cost a tenth of PyMuPDF's."""
    return mupdf.ll_pdf_page_from_fz_page(cast(mupdf.FzPage, page.this).m_internal)


def content_of(page: pymupdf.Page, traced: Trace) -> PageContent:
    bounds = mupdf.fz_bound_page(page.this)
    drawn = PageContent(bounds.x1 - bounds.x0, bounds.y1 - bounds.y0)
    lines, rules, fills = drawn.lines, drawn.rules, drawn.fills
    has_paths = False
    for block in _blocks(traced, chars=False):
        if (kind := block["type"]) != _VECTOR:
            lines += block.get("lines", ())
            drawn.has_pictures |= kind == mupdf.FZ_STEXT_BLOCK_IMAGE
            continue
        if not block["alpha"]:
            continue
        left, top, right, bottom = box = block["bbox"]
        width, height = right - left, bottom - top
        is_thin = width < _THICKEST_RULE or height < _THICKEST_RULE
        if (
            width < 6
            and _is_dot(width, height)
            and not block["stroked"]
            and block["color"] != WHITE
        ):
            drawn.dots.append(box)
        # A browser draws a border as a thin trapezium.
        if is_thin and (block["isrect"] or (width + height > 24 and not block["stroked"])):
            if rules and (longer := _extended(rules[-1], box)):
                rules[-1] = longer
            else:
                rules.append(box)
        elif not block["isrect"]:
            drawn.shapes += 1
            # The bounds of a stroke take in the longest corners that it could have.
            has_paths = (
                has_paths or block["stroked"] or width > 60 or height > 60 or is_tick_sized(box)
            )
            if block["stroked"] or height <= 3:
                continue
            is_opaque = block["alpha"] > _SHEER
            if width < 20 and height < 20:
                drawn.specks += [box] * is_opaque
                continue
            drawn.grounds.append((box, block["color"] if is_opaque else None))
            if lines and is_opaque:
                drawn.blots.append((box, len(lines)))
        elif not block["stroked"]:
            if block["alpha"] <= _SHEER:
                drawn.grounds.append((box, None))
                continue
            paint = block["color"], len(lines)
            if fills and fills[-1][1:] == paint and (longer := _extended(fills[-1][0], box)):
                fills[-1] = longer, *paint
            else:
                fills.append((box, *paint))
        elif is_tick_sized(box):
            drawn.squares.append(box)
        else:
            rules += [(left, top, right, top), (left, bottom, right, bottom)]
            rules += [(left, top, left, bottom), (right, top, right, bottom)]
            # A straight stroke of a broad pen is reported as such a frame too.
            has_paths = True
    if has_paths and drawn.shapes <= _FEW_SHAPES:
        _add_paths(page, drawn)
    return drawn


def _extended(last: Box, box: Box) -> Box | None:
    """The two as one, if `box` carries on where `last` ends: tables are painted cell by cell."""
    if last[1] == box[1] and last[3] == box[3] and -0.1 < box[0] - last[2] < 0.1:
        return last[0], *box[1:]
    return None


def _is_dot(width: float, height: float) -> bool:
    return 2.8 < width < 6 and abs(width - height) < 0.1


def list_chars(traced: Trace, drawn: PageContent) -> None:
    """Have the spans list their characters too, which takes several times as long."""
    blocks = _blocks(traced, chars=True)
    drawn.lines = [line for block in blocks for line in block.get("lines", ())]
    for line in drawn.lines:
        for span in line["spans"]:
            span["text"] = "".join([char["c"] for char in span.get("chars", [])])


def _blocks(traced: Trace, chars: bool) -> list[dict[str, Any]]:
    content: dict[str, Any] = {}
    pymupdf.JM_make_textpage_dict(traced.text, content, chars)
    return content["blocks"]


def _add_paths(page: pymupdf.Page, drawn: PageContent) -> None:
    """What only the paths themselves tell: a table's lines that are drawn as polygons or as one
    path, boxes with round corners, and the strokes of a broad pen."""
    for path, following in pairwise([*(page.get_cdrawings() or ()), None]):
        assert path is not None
        items, pen = path["items"], path.get("width") or 0
        left, top, right, bottom = path["rect"]
        if pen > _THICKEST_RULE:
            left, top, right, bottom = as_shown(page, path["rect"])
            box = left - pen / 2, top - pen / 2, right + pen / 2, bottom + pen / 2
            drawn.blots.append((box, len(drawn.lines)))
            drawn.grounds.append((box, None))
        elif len(items) == 1 and items[0][0] == "re":
            continue
        elif is_tick_sized(path["rect"]):
            if _is_frame(path) or (following and _is_tick_on(following, path["rect"])):
                drawn.squares.append(as_shown(page, path["rect"]))
        elif path["type"] == "s" and _is_dot(right - left, bottom - top) and _is_frame(path):
            drawn.dots.append(as_shown(page, path["rect"]))
        elif 2 * len(ends := [(*one[1], *one[2]) for one in items if one[0] == "l"]) >= len(items):
            sides = [sorted([abs(x1 - x0), abs(y1 - y0)]) for x0, y0, x1, y1 in ends]
            if all(short < 1 or long < _THICKEST_RULE for short, long in sides):
                straight = [end for end, (_, long) in zip(ends, sides, strict=True) if long > 8]
                drawn.rules += [as_shown(page, end) for end in straight]


def _is_frame(path: dict[str, Any]) -> bool:
    """A square's or a circle's outline, or the ring between two."""
    kinds = "".join([item[0] for item in path["items"]])
    lines = [(*item[1], *item[2]) for item in path["items"] if item[0] == "l"]
    is_upright = all(min(abs(x1 - x0), abs(y1 - y0)) < 0.5 for x0, y0, x1, y1 in lines)
    if "s" in path["type"]:
        return is_upright and kinds.count("c") % 4 == 0 and len(kinds) > 2
    return is_upright and kinds.count("c") in (0, 8) and (len(kinds) > 7 or kinds == "rere")


def _is_tick_on(path: dict[str, Any], box: Box) -> bool:
    """A browser's ticked box has no outline: it is a filled square with two strokes on it."""
    is_tick = path["type"] == "s" and [item[0] for item in path["items"]] == ["l", "l"]
    return is_tick and pymupdf.Rect(box).contains(path["rect"])


def as_shown(page: pymupdf.Page, corners: Sequence[float] | pymupdf.Rect) -> Box:
    """PyMuPDF places paths and annotations on the page as it was before it was turned."""
    box = pymupdf.Rect(corners).normalize()
    box = box * page.rotation_matrix if page.rotation else box
    return box.x0, box.y0, box.x1, box.y1


def text_of(line: TextLine) -> str:
    return "".join(map(_TEXT, line["spans"]))


def texts_of(lines: list[TextLine]) -> list[str]:
    """Most lines are one span, and a call for each would cost more than the work."""
    return [
        spans[0]["text"] if len(spans := line["spans"]) == 1 else text_of(line) for line in lines
    ]


def without(line: TextLine, is_out: Callable[[Char], bool]) -> list[TextLine]:
    """A line that lists its characters, parted at each hole: other text may have been put there."""
    stretches: list[list[Span]] = [[]]
    for span in line["spans"]:
        for is_hole, group in groupby(span.get("chars", []), is_out):
            if is_hole:
                stretches.append([])
            else:
                stretches[-1].append(part_of(span, list(group)))
    return [
        TextLine(spans=spans, dir=line["dir"], bbox=enclose(span["bbox"] for span in spans))
        for spans in stretches
        if spans
    ]


def part_of(span: Span, chars: list[Char]) -> Span:
    part = span.copy()
    part["chars"], part["text"] = chars, "".join([char["c"] for char in chars])
    part["bbox"] = enclose(char["bbox"] for char in chars)
    return part


def is_tick_sized(box: Box) -> bool:
    width, height = box[2] - box[0], box[3] - box[1]
    return 6 < width < 20 and abs(width - height) < 0.2 * width


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
