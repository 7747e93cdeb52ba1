"""OpenDocument's shapes and text as what they cover and what they show. Lengths are in points."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from zipfile import ZipFile

from odfdo import Element

from .....schemas.evidence import Box
from ...common.backdrops import paper_of
from ...common.colours import blends, is_sure
from ..covers import (
    MURKY,
    OPAQUE,
    THINNEST,
    Cover,
    Outline,
    Point,
    bounds,
    filled,
    outline_of,
    outlined,
    part_of,
    share_of,
)
from ..hiding import COVERED, Found
from ..lengths import number, points
from ..opacity import member_covers
from ..reach import PAGEFUL
from ..typeset import (
    Anchored,
    Block,
    Cell,
    Drawn,
    Page,
    Paragraph,
    Position,
    Row,
    Wrap,
    page_break,
    rotated,
    shifted,
)
from .flow import rows_in
from .styles import Look, Styles, attribute, count, settings_of

ALIGNED = {"center": 0.5, "middle": 0.5, "end": 1, "right": 1, "bottom": 1, "outside": 1}
_LINES = "draw:line", "draw:connector", "draw:measure"
_BOXES = "draw:rect", "draw:ellipse", "draw:custom-shape", "draw:frame"
_OUTLINED = "*[@draw:type[not(contains(., 'rect') or contains(., 'ellipse'))]]"
_FOOTNOTES = "text:note-body[not(../@text:note-class='endnote')]"
_CLEARING = {"draw:fill", "fo:background-color", "style:background-transparency"}
_UNDRAWN = "draw:page-thumbnail", "draw:control"
_ORIGINS = {
    "page": Position("page"),
    "page-content": Position("margin"),
    "page-start-margin": Position("before"),
    "page-end-margin": Position("after"),
}
_WRAPS: dict[str, Wrap] = {"run-through": "none", "none": "below"}
_CHARACTERS = {"text:tab": "\t", "text:line-break": "\n"}
_OVAL = re.compile(
    "ellipse|circle|round-callout|cloud|hexagon|octagon|flowChart|flowchart-(pro|alt)"
)
_HOLDS_TEXT = re.compile("draw:text-box|text:(?!tracked-changes|.*-source).*")
_STEP = re.compile(r"(rotate|translate)\s*\(([^)]*)\)")
_NUMBER = re.compile(r"-?\d*\.?\d+")
#: A list's indent, the room in a cell's sides, and the width of a page's text, where none is given.
_LISTED, _PADDING, _ROOM = 36, 3, 480
#: A page seldom holds fewer paragraphs.
_FEW = 10


@dataclass(frozen=True)
class Canvas:
    styles: Styles
    archive: ZipFile
    size: float
    """Of type that is given none."""
    pitch: float = 0

    def drawn(self, shape: Element) -> Iterator[Drawn]:
        if shape.tag in ("draw:g", "draw:a"):
            yield from (one for member in shape.children for one in self.drawn(member))
        elif shape.tag.startswith("draw:") and shape.tag not in _UNDRAWN:
            drawn = list(self._single(shape))
            # The steps are taken in the order written, and angles run anticlockwise.
            for step, given in _STEP.findall(attribute(shape, "draw:transform")):
                if step == "translate":
                    x, y, *_ = *map(points, given.replace(",", " ").split()), 0, 0
                    drawn = [shifted(one, x, y) for one in drawn]
                else:
                    degrees = round(-math.degrees(number(given)), 1)
                    drawn = [rotated(one, degrees, (0, 0, 0, 0)) for one in drawn]
            is_shown = attribute(shape, "draw:display") != "none"
            yield from (one for one in drawn if is_shown and math.isfinite(sum(one.box)))

    def _look(self, shape: Element) -> Look:
        inherited = self.styles.look("presentation", attribute(shape, "presentation:style-name"))
        return inherited | self.styles.look("graphic", attribute(shape, "draw:style-name"))

    def _single(self, shape: Element) -> Iterator[Drawn]:
        look, box = self._look(shape), _box(shape)
        if (frame := shape.get_element("draw:text-box")) is not None and math.isnan(box[3]):
            box = *box[:3], box[1] + length(settings_of(frame), "fo:min-height")
        path = _path(shape, box)
        box = bounds(path) if shape.tag in _LINES else box
        covers = self._covers(shape, look, box, path) if math.isfinite(sum(box)) else []
        table = shape.get_element("table:table")
        if table is None and shape.get_element("draw:image") is not None:
            is_plain = look.get("style:mirror", "none") == "none"
            is_read = shape.get_element("draw:object | draw:object-ole") is None
            yield Drawn(box, covers, picture=shape if is_read else None, is_upright=is_plain)
            return
        if self.styles.picture(look):
            yield Drawn(
                box, covers, picture=shape, is_upright=look.get("style:repeat") == "stretch"
            )
            covers = []
        look |= self.styles.look("paragraph", attribute(shape, "draw:text-style-name"))
        left, top, right, bottom = (
            length(look, f"fo:padding-{side}", length(look, "fo:padding", _PADDING))
            for side in ("left", "top", "right", "bottom")
        )
        inside = box[0] + left, box[1] + top, box[2] - right, box[3] - bottom
        align = ALIGNED.get(look.get("draw:textarea-vertical-align", ""), 0)
        blocks = list(self.blocks(shape, look))
        is_turned = look.get("style:writing-mode", "").startswith(("tb", "bt"))
        # Only a document's frames cut their text off. It runs over on slides, and out of shapes.
        grows = shape.get_elements("*[@fo:min-height or @draw:chain-next-name]")
        is_fixed = _is_a_frame(shape) and not (grows or look.get("draw:auto-grow-height") == "true")
        words = Drawn(inside, covers, blocks, align, is_fixed=is_fixed)
        yield words.on_its_side() if is_turned else words

    def _is_bar(self, shape: Element, look: Look) -> bool:
        """A black box is one whatever its label says."""
        if shape.tag not in _BOXES or shape.get_elements(_OUTLINED):
            return False
        if (picture := shape.get_element("draw:image")) is not None:
            is_plain = is_sure(paper_of(self.archive, attribute(picture, "xlink:href")))
            return is_plain and _opacity(look, "draw:image-opacity") >= OPAQUE
        fill = look.get("draw:fill", "none" if shape.tag == "draw:frame" else "solid")
        is_blank = not shape.get_elements(".//text:p[normalize-space()] | draw:object")
        is_solid = fill == "solid" and _opacity(look, "draw:opacity") >= OPAQUE
        is_solid &= not look.get("draw:opacity-name")
        return is_solid and (is_blank or blends("black", look.get("draw:fill-color", "")))

    def _covers(self, shape: Element, look: Look, box: Box, path: list[Point]) -> list[Cover]:
        kind = shape.tag + "".join(attribute(one, "draw:type") for one in shape.children)
        outline: Outline = "oval" if _OVAL.search(kind) else outline_of(path)
        outline = "rectangle" if re.search("rect|frame$|caption", kind, re.I) else outline
        width = length(look, "svg:stroke-width") * (look.get("draw:stroke") != "none")
        covers = outlined(box, path, outline, width, _opacity(look, "svg:stroke-opacity"))
        if shape.get_element("draw:object | draw:object-ole | table:table") is not None:
            return [*covers, Cover(box)]
        is_blank = min(box[2] - box[0], box[3] - box[1]) >= THINNEST and self._is_bar(shape, look)
        if (picture := shape.get_element("draw:image")) is not None:
            member = attribute(picture, "xlink:href")
            is_cut = bool(re.search("[1-9]", look.get("fo:clip", "")))
            if (opacity := _opacity(look, "draw:image-opacity")) < OPAQUE:
                covers += filled(box, outline, False, opacity)
            else:
                covers += member_covers(self.archive, member, box, outline, is_blank, is_cut)
        is_shaded = look.get("fo:background-color", "transparent") != "transparent"
        fill = look.get("draw:fill", "solid" if shape.tag != "draw:frame" or is_shaded else "none")
        is_open = shape.tag in (*_LINES, "draw:polyline") or "fontwork" in kind
        is_open |= shape.tag == "draw:path" and "z" not in attribute(shape, "svg:d").lower()
        is_open |= fill == "hatch" and look.get("draw:fill-hatch-solid") != "true"
        if fill == "none" and _is_a_frame(shape) and not _CLEARING & look.keys():
            return [*covers, Cover(box)]  # LibreOffice gives it the page's colour.
        if is_open or fill == "none":
            return covers
        clear = number(look.get("style:background-transparency", "").rstrip("%")) / 100
        opacity = min(_opacity(look, "draw:opacity"), 1 - clear)
        # A gradient of opacity may have any.
        opacity = MURKY if look.get("draw:opacity-name") else opacity
        return covers + filled(box, outline, is_blank, opacity)

    def blocks(self, parent: Element, look: Look, indent: float = 0) -> Iterator[Block]:
        for child in parent.children:
            if child.tag in ("text:p", "text:h"):
                yield self.paragraph(child, look, indent)
            elif child.tag == "table:table":
                yield from self._rows(child, look)
            elif _HOLDS_TEXT.fullmatch(child.tag):
                yield from self.blocks(child, look, indent + _LISTED * (child.tag == "text:list"))

    def _rows(self, table: Element, look: Look) -> Iterator[Row]:
        own = self.styles.of_table
        columns = [
            own(column)
            for column in table.get_elements("(. | *)/table:table-column")
            for _ in range(min(count(column, "table:number-columns-repeated"), 64))
        ]
        widths = [length(one, "style:column-width", _ROOM / len(columns)) for one in columns]
        lefts = [0, *accumulate(widths)]
        for row in rows_in(table):
            cells = [
                Cell(
                    lefts[at] + _PADDING,
                    sum(widths[at : at + count(cell, "table:number-columns-spanned")])
                    - 2 * _PADDING,
                    list(self.blocks(cell, look | own(cell))),
                    ALIGNED.get(own(cell).get("style:vertical-align", ""), 0),
                    count(cell, "table:number-rows-spanned") > 1,
                )
                for at, cell in enumerate(row.children[: len(widths)])
            ]
            exact, least = (length(own(row), f"style:{n}row-height") for n in ("", "min-"))
            first = own(row.children[0]) if row.children else {}
            padding = length(first, "fo:padding-top", length(first, "fo:padding"))
            # A slide's rows grow with their text.
            is_fixed = exact > 0 and not table.get_elements("parent::draw:frame")
            yield Row(cells, max(exact, least), padding, is_fixed)

    def paragraph(self, element: Element, around: Look, indent: float = 0) -> Paragraph:
        own = self.styles.look("paragraph", attribute(element, "text:style-name"))
        look, shapes = around | own, list[Anchored]()
        usual = length(look, "fo:font-size", self.size)
        spans = (attribute(one, "text:style-name") for one in element.get_elements("text:span"))
        sizes = [length(self.styles.look("text", name), "fo:font-size", usual) for name in spans]
        size, line = max(sizes, default=usual) or 1, look.get("fo:line-height", "")
        text = self._text(element, shapes, notes := list[Block]())
        before = element.get_elements("preceding-sibling::*[1][self::text:soft-page-break]")
        begins = own.get("fo:break-before") == "page" or before or "\f" in text
        return Paragraph(
            element,
            text.replace("\f", ""),
            size,
            ALIGNED.get(look.get("fo:text-align", ""), 0),
            length(own, "fo:margin-left") or indent,
            length(own, "fo:margin-top"),
            length(own, "fo:margin-bottom"),
            number(line[:-1], 100) / 100
            if "%" in line
            else length(look, "fo:line-height", 1.2 * size) / 1.2 / size,
            shapes=shapes,
            pitch=self.pitch * (look.get("style:snap-to-layout-grid") != "false"),
            page_break=max(text.find("\f"), 0) / max(len(text), 1) if begins else None,
            notes=notes,
        )

    def _text(self, element: Element, shapes: list[Anchored], notes: list[Block]) -> str:
        """With a form feed where a page began."""
        text = element.text or ""
        for child in element.children:
            if child.tag.startswith("draw:"):
                shapes += self.anchored(child)
            elif child.tag == "text:s":
                text += " " * min(count(child, "text:c"), 500)
            elif child.tag == "text:soft-page-break":
                text += "\f"
            elif child.tag == "text:note":
                for body in child.get_elements(_FOOTNOTES):
                    notes += self.blocks(body, self.styles.usual)
            elif child.tag != "office:annotation":
                text += _CHARACTERS.get(child.tag) or self._text(child, shapes, notes)
            text += child.tail or ""
        return text

    def anchored(self, shape: Element) -> Iterator[Anchored]:
        if shape.tag == "draw:a":
            yield from (one for member in shape.children for one in self.anchored(member))
            return
        drawn, look = list(self.drawn(shape)), self._look(shape)
        if not drawn:
            return
        boxes = [box for one in drawn for box in (one.box, *(cover.box for cover in one.covers))]
        x, y, right, bottom = bounds([corner for box in boxes for corner in (box[:2], box[2:])])
        drawn, size = [shifted(one, -x, -y) for one in drawn], (right - x, bottom - y)
        if (anchor := attribute(shape, "text:anchor-type")) == "as-char":
            yield Anchored(drawn, size)
            return
        is_behind = look.get("style:run-through") == "background"
        level = number(attribute(shape, "draw:z-index")) + 1 - 2**33 * is_behind
        wrap = _WRAPS.get(look.get("style:wrap", "run-through"), "around")
        position = _position(look, "horizontal", x, anchor), _position(look, "vertical", y, anchor)
        yield Anchored(drawn, size, position, level, wrap, self._is_bar(shape, look))

    def flow(self, text: Element, page: Page) -> list[Block]:
        """A body's blocks. What is anchored to a page hangs on an empty line at the top of it."""
        loose: dict[int, list[Anchored]] = {}
        for shape in text.get_elements("draw:*"):
            loose.setdefault(count(shape, "text:anchor-page-number"), []).extend(
                self.anchored(shape)
            )
        blocks: list[Block] = [page, Paragraph(None, "", 0, shapes=loose.get(1, []))]
        pages, start = 1, len(blocks)
        for block in self.blocks(text, self.styles.usual):
            blocks.append(block)
            if len(blocks) > 3 and page_break([block]) is not None:
                pages, start = pages + 1, len(blocks)
                blocks.append(Paragraph(None, "", 0, shapes=loose.get(pages, [])))
        # Where the file does not mark its pages, a shape may be on any that follows.
        if late := {page: shapes for page, shapes in loose.items() if page > pages}:
            lost = [
                one._replace(position=one.position and (one.position[0], Position(None)))
                for shapes in late.values()
                for one in shapes
            ]
            end = min(start + PAGEFUL * (max(late) - pages + 1), len(blocks))
            for at in range(end, start - 1, -_FEW):
                blocks.insert(at, Paragraph(None, "", 0, shapes=lost))
        return blocks


def page_in(shared: Element) -> tuple[Page, float]:
    """That of the first master page, and the pitch of its grid."""
    names = [
        attribute(one, "style:page-layout-name")
        for one in shared.get_elements("//style:master-page")
    ]
    layouts = {
        attribute(one, "style:name"): one for one in shared.get_elements("//style:page-layout")
    }
    layout = layouts.get(next(iter(names), ""))
    look = {
        k: v for one in (layout.children if layout else ()) for k, v in settings_of(one).items()
    }
    width, height = length(look, "fo:page-width", 595), length(look, "fo:page-height", 842)
    a, b, c, d = (
        length(look, f"fo:margin-{side}", 57) for side in ("left", "top", "right", "bottom")
    )
    has_columns = bool(layout and layout.get_elements("*/style:columns[@fo:column-count > 1]"))
    has_grid = look.get("style:layout-grid-mode", "none") != "none"
    pitch = has_grid * sum(length(look, f"style:layout-grid-{n}-height") for n in ("base", "ruby"))
    return Page((0, 0, width, height), (a, b, width - c, height - d), has_columns), pitch


def mark(found: Found) -> None:
    for element, hidden in found.items():
        if isinstance(element, Element) and not attribute(element, COVERED):
            element.set_attribute(COVERED, hidden.written())


def _position(look: Look, axis: str, offset: float, anchor: str) -> Position:
    usual = Position("page" if anchor == "page" else "text")
    relative = look.get(f"style:{axis}-rel", "")
    origin = (
        Position(None)
        if (axis, relative) == ("horizontal", "char")
        else _ORIGINS.get(relative, usual)
    )
    given = look.get(f"style:{axis}-pos", "from-")
    return origin._replace(offset=offset * given.startswith("from-"), align=ALIGNED.get(given, 0))


def _is_a_frame(shape: Element) -> bool:
    """A document's own kind of text box. A drawing's has a style for its text."""
    is_drawn = attribute(shape, "draw:text-style-name") or not attribute(shape, "text:anchor-type")
    return not is_drawn and shape.get_element("draw:text-box") is not None


def _box(shape: Element) -> Box:
    x, y = (points(attribute(shape, f"svg:{axis}", "0pt")) for axis in "xy")
    width, height = (points(attribute(shape, f"svg:{side}")) for side in ("width", "height"))
    return x, y, x + width, y + height


def _path(shape: Element, box: Box) -> list[Point]:
    """The points of a line or a polygon."""
    if shape.tag in _LINES:
        a, b, c, d = (points(attribute(shape, f"svg:{n}", "0")) for n in ("x1", "y1", "x2", "y2"))
        return [(a, b), (c, d)]
    view = [float(one) for one in _NUMBER.findall(attribute(shape, "svg:viewBox"))]
    given = [float(one) for one in _NUMBER.findall(attribute(shape, "draw:points"))]
    if len(view) != 4:
        return []
    whole = view[0], view[1], view[0] + view[2], view[1] + view[3]
    shares = (share_of(whole, (x, y, x, y)) for x, y in zip(given[::2], given[1::2], strict=False))
    return [part_of(box, share)[:2] for share in shares]


def length(look: Look, name: str, usual: float = 0) -> float:
    return usual if math.isnan(given := points(look.get(name, ""))) else given


def _opacity(look: Look, name: str) -> float:
    return number(look.get(name, "").rstrip("%"), 100) / 100
