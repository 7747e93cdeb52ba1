"""PowerPoint: each slide's title, its shapes in their reading order, its notes and comments."""

import re
from collections.abc import Callable, Container, Iterator
from copy import deepcopy
from functools import cache, partial
from itertools import chain

from .....schemas.errors import CitestreamError
from .....schemas.evidence import BlockKind, Box
from ...common.backdrops import WHOLE
from ...common.items import (
    BESIDE_SLIDE,
    EMBEDDED_FILE,
    HIDDEN_SLIDE,
    HIDDEN_TEXT,
    PICTURE,
    Item,
    Passage,
    Unread,
    collect,
)
from ...common.masters import Masters
from ...contract import Job, Piece, Reading
from ...formats import PPTX
from .. import drawings, fills
from ..covers import are_apart
from ..drawn import Canvas, shapes_in, take_out
from ..hiding import among, bare
from ..lengths import POINT, number
from ..ooxml import A, Element, Part, R, choose_alternatives, local_name, main_part
from ..page_parts import Drawn
from . import backdrops

_PLACEHOLDERS: dict[str, BlockKind] = {
    "title": "heading",
    "ctrTitle": "heading",
    "hdr": "header",
    "ftr": "footer",
    "dt": "footer",
    "sldNum": "footer",
}
_HALF_TURN = 180 * 60_000
_LEVEL = re.compile(r"lvl(\d)pPr")
_SHAPES = tuple(f"{{*}}{name}" for name in ("sp", "grpSp", "pic", "graphicFrame", "contentPart"))
#: A master has one placeholder for every sort of title, and one for every sort of content.
_ON_MASTER = {"title": "title", "ctrTitle": "title", "dt": "dt", "ftr": "ftr", "sldNum": "sldNum"}


def read(job: Job, piece: Piece | None) -> Reading:
    with main_part(job) as main:
        root = main.xml()
        entries = root.findall("{*}sldIdLst/{*}sldId")
        if len(entries) > job.limits.max_pages:
            raise CitestreamError(
                "limit_exceeded",
                f"The file has {len(entries):,} slides, and the limit is "
                f"{job.limits.max_pages:,}. Split it, or raise the `max_pages` limit.",
            )
        size = next((_pair(s, "cx", "cy") for s in root.iterfind("{*}sldSz")), (0, 0))
        authors = _authors(main)
        # Slides share their layouts, masters and themes.
        shared = cache(_xml)
        masters = Masters()
        located = (
            (at, item)
            for at, entry in ((f"slide:{n}", entry) for n, entry in enumerate(entries, 1))
            for item in _slide(
                main.linked(entry.get(f"{R}id")), size, authors, shared, partial(masters.new_on, at)
            )
        )
        return collect(chain(located, masters.never_seen()), PPTX.decoder)


def _xml(part: Part) -> Element:
    sheet = choose_alternatives(part.xml())
    backdrops.name_pictures(sheet, part)
    return sheet


def _slide(
    part: Part | None,
    size: tuple[int, int],
    authors: dict[str, str],
    shared: Callable[[Part], Element],
    new_of: Callable[[Part, Iterator[Item]], Iterator[Item]],
) -> Iterator[Item]:
    """`new_of` leaves of a layout's or a master's items those that no earlier slide has shown."""
    if part is None:
        yield Unread("page_unreadable")
        return
    slide = _xml(part)
    if slide.get("show") in ("0", "false"):
        yield HIDDEN_SLIDE
        return
    layouts = part.parts("slideLayout")
    masters = [master for layout in layouts for master in layout.parts("slideMaster")]
    theme = next((shared(theme) for master in masters for theme in master.parts("theme")), None)
    sheets = [slide, *map(shared, layouts + masters)]
    parts = [part, *layouts, *masters]
    drawn = list(_drawn(sheets, theme, size, part))
    yield from _shapes(sheets, drawn, theme, size, part)

    def fixed(depth: int) -> Iterator[Item]:
        """A master's shapes lie under the layout's, and those under the slide's."""
        own, layers = sheets, drawn
        for at in range(1, depth + 1):
            own = [_as_backdrop(sheets, at), *sheets[at + 1 :]]
            layers = [*_drawn(own, theme, size, parts[at]), *bare(layers)]
        yield from _shapes(own, layers, theme, size, parts[depth])

    for depth in range(1, _depth_shown(sheets) + 1):
        yield from new_of(parts[depth], fixed(depth))
    # A whole slide may have been pasted in as its background.
    for backdrop in slide.iterfind("{*}cSld/{*}bg/*/{*}blipFill"):
        yield from drawings.picture(backdrop, part)
    for notes in part.parts("notesSlide"):
        for element in notes.xml().iter("{*}sp"):
            if element.find("*/{*}nvPr/{*}ph[@type='body']") is not None:
                yield from (Passage(p.text, "note") for p in drawings.paragraphs(element))
    for comments in part.parts("comments"):
        for comment in comments.xml().iter("{*}cm", "{*}reply"):
            lines = [
                p.text for body in comment.iterfind("{*}txBody") for p in drawings.paragraphs(body)
            ]
            text = comment.findtext("{*}text") or "\n".join(lines)
            yield Passage(text.strip(), "comment", authors.get(comment.get("authorId", "")))


def _depth_shown(sheets: list[Element]) -> int:
    """How many of the sheets under the first show their shapes."""
    hides = [sheet.get("showMasterSp") in ("0", "false") for sheet in sheets[:-1]]
    return [*hides, True].index(True)


def _as_backdrop(sheets: list[Element], depth: int) -> Element:
    """A layout or a master without its placeholders, on the slide's background."""
    fixed = deepcopy(sheets[depth])
    grounds = [ground for sheet in sheets[:depth] for ground in sheet.iterfind("{*}cSld/{*}bg")]
    for tree in fixed.iterfind("*/{*}spTree"):
        tree[:] = [shape for shape in tree if _placeholder(shape) is None]
        next(tree.iterancestors())[:0] = map(deepcopy, grounds[:1])
    return fixed


def _shapes_on(sheet: Element) -> list[Element]:
    return [one for tree in sheet.iterfind("*/{*}spTree") for one in tree.iterchildren(*_SHAPES)]


def _shapes(
    sheets: list[Element],
    drawn: list[Drawn],
    theme: Element | None,
    size: tuple[int, int],
    part: Part,
) -> Iterator[Item]:
    """`sheets` are a slide, its layout and its master."""
    own, *inherited = map(_shapes_on, sheets)
    lineages = [_lineage(shape, inherited) for shape in own]
    boxes = [_box(lineage, size) for lineage in lineages]
    # Placeholders of a layout are drawn only through the slide's own.
    shown = reversed(inherited[: _depth_shown(sheets)])
    scenery = [[s] for shapes in shown for s in shapes if _placeholder(s) is None]
    painted = [
        (lineage[0], None if _is_turned(lineage[0]) else _box(lineage, size))
        for lineage in scenery + lineages
        if any(map(fills.paints, lineage))
    ]
    colours = fills.palette(theme, sheets)
    edge = (0, 0, size[0] / POINT, size[1] / POINT) if all(size) else None
    # A doubt that keeps the text equals one that does not, so they are told apart by identity.
    yield from {id(why): why for _, why in take_out(among(drawn, edge).items())}.values()
    placed = zip(own, lineages, boxes, strict=True)
    for shape, lineage, box in sorted(placed, key=lambda found: _kind(found[0]) != "heading"):
        later = set(own[own.index(shape) :])
        under = [one for one in painted if one[0] not in later and not are_apart(box, one[1])]
        if shape.find(f".//{A}r") is not None:
            behind = backdrops.behind(box, under, colours, sheets, part)
            styles = [] if _placeholder(shape) is None else _text_styles(sheets, shape)
            yield from fills.erase_blended(lineage, colours, behind, styles)
        items = list(_shape(shape, part, _bulleted(lineage, sheets)))
        if are_apart(box, WHOLE):
            yield from [BESIDE_SLIDE] if items else []
        else:
            yield from (i._replace(box=box) if isinstance(i, Passage) else i for i in items)


def _drawn(
    sheets: list[Element], theme: Element | None, size: tuple[int, int], part: Part
) -> Iterator[Drawn]:
    """The first sheet's shapes, but for those beside the slide."""
    inherited = [_shapes_on(sheet) for sheet in sheets[1:]]
    text_styles = partial(_text_styles, sheets)
    canvas = Canvas(part, theme, 18, lambda shape: _lineage(shape, inherited), text_styles)
    moving = {target.get("spid") for target in sheets[0].iterfind("{*}timing//{*}spTgt")}
    for shape in (one for tree in sheets[0].iterfind("*/{*}spTree") for one in shapes_in(tree)):
        if are_apart(_box(_lineage(shape, inherited), size), WHOLE):
            continue
        # What comes or goes during the show hides nothing for good.
        comes = any(about.get("id") in moving for about in shape.iterfind("*/{*}cNvPr"))
        yield from (
            one._replace(covers=[c._replace(is_sure=c.is_sure and not comes) for c in one.covers])
            for one in canvas.drawn(shape)
        )


def _text_styles(sheets: list[Element], shape: Element) -> list[Element]:
    name = "title" if _kind(shape) == "heading" else "body" if _is_body(shape) else "other"
    return [style for sheet in sheets for style in sheet.iterfind(f"*/{{*}}{name}Style")]


def _is_body(shape: Element) -> bool:
    return _placeholder(shape) is not None and _kind(shape) is None


def _shape(element: Element, part: Part, bulleted: Container[int] = ()) -> Iterator[Item]:
    name = local_name(element)
    if drawings.is_hidden(element):
        yield from [HIDDEN_TEXT] if any(drawings.paragraphs(element)) else []
    elif name == "grpSp":
        for child in element.iterchildren("*"):
            yield from _shape(child, part)
    elif name == "sp":
        passages = list(drawings.paragraphs(element, bulleted))
        if (kind := _kind(element)) == "heading":
            passages = [Passage("\n".join(passage.text for passage in passages), level=1)]
        yield from (passage._replace(kind=kind or passage.kind) for passage in passages)
        if element.find("{*}spPr/{*}blipFill") is not None:
            yield from drawings.picture(element, part)
    elif name == "contentPart":  # Handwriting.
        yield PICTURE
    elif name == "pic":
        is_recording = next(element.iter("{*}videoFile", "{*}audioFile"), None) is not None
        yield from [EMBEDDED_FILE] if is_recording else drawings.picture(element, part)
    elif name == "graphicFrame":
        for data in element.iterfind("*/{*}graphicData"):
            yield from drawings.graphic(data, part)


def _bulleted(lineage: list[Element], sheets: list[Element]) -> set[int]:
    """The levels at which a shape's paragraphs have bullets, unless they say otherwise."""
    styles = [style for shape in lineage for style in shape.iterfind("{*}txBody/{*}lstStyle")]
    if _is_body(lineage[0]):
        styles += [style for sheet in sheets for style in sheet.iterfind("*/{*}bodyStyle")]
    bullets: dict[int, str] = {}
    for style in styles:
        for bullet in style.iter("{*}buNone", "{*}buChar", "{*}buBlip", "{*}buAutoNum"):
            if level := _LEVEL.fullmatch(local_name(next(bullet.iterancestors()))):
                bullets.setdefault(int(level[1]) - 1, local_name(bullet))
    return {level for level, bullet in bullets.items() if bullet != "buNone"}


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _kind(shape: Element) -> BlockKind | None:
    placeholder = _placeholder(shape)
    return None if placeholder is None else _PLACEHOLDERS.get(placeholder.get("type", ""))


def _lineage(shape: Element, inherited: list[list[Element]]) -> list[Element]:
    """The shape, then the placeholders on its layout and master that it takes settings from."""

    def key(candidate: Element, on_master: bool) -> str | None:
        if (placeholder := _placeholder(candidate)) is None:
            return None
        kind = _ON_MASTER.get(placeholder.get("type", ""), "body")
        return kind if on_master else placeholder.get("idx", "0")

    lineage = [shape]
    for level, shapes in enumerate(inherited):
        if wanted := key(lineage[-1], level > 0):
            lineage += [other for other in shapes if key(other, level > 0) == wanted][:1]
    return lineage


def _box(lineage: list[Element], size: tuple[int, int]) -> Box | None:
    """The shape's place, cut to the slide."""
    for shape in lineage:
        for path in ("{*}xfrm", "*/{*}xfrm"):
            corner, extent = shape.find(f"{path}/{{*}}off"), shape.find(f"{path}/{{*}}ext")
            if corner is not None and extent is not None:
                return _fractions(_pair(corner, "x", "y"), _pair(extent, "cx", "cy"), size)
    return None


def _is_turned(shape: Element) -> bool:
    return any(number(place.get("rot")) % _HALF_TURN for place in shape.iterfind("*/{*}xfrm"))


def _fractions(
    corner: tuple[int, int], extent: tuple[int, int], size: tuple[int, int]
) -> Box | None:
    if not all(extent + size):
        return None
    edges = (*corner, corner[0] + extent[0], corner[1] + extent[1])
    left, top, right, bottom = (
        round(min(max(edge / whole, 0), 1), 4) for edge, whole in zip(edges, size * 2, strict=True)
    )
    return left, top, right, bottom


def _pair(element: Element, across: str, down: str) -> tuple[int, int]:
    return int(float(element.get(across, 0))), int(float(element.get(down, 0)))


def _authors(main: Part) -> dict[str, str]:
    parts = main.parts("commentAuthors") + main.parts("authors")
    return {a.get("id", ""): a.get("name", "") for part in parts for a in part.xml()}
