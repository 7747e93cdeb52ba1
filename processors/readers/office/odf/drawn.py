"""OpenDocument's shapes and text as what they cover and what they show. Lengths are in points."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from zipfile import ZipFile

from odfdo import Element

from .....schemas.evidence import Box
from ..covers import (
    Point,
    bounds,
    part_of,
    share_of,
)
from ..hiding import COVERED, Found
from ..lengths import number, points
from ..page_parts import (
    Anchored,
    Block,
    Cell,
    Drawn,
    Paragraph,
    Position,
    Row,
    Wrap,
    rotated,
    shifted,
)
from ..typeset import shrunk
from .fills import LINES, covers_of, is_a_frame, is_bar
from .flow import rows_in
from .styles import Look, Styles, attribute, count, length, settings_of

ALIGNED = {"center": 0.5, "middle": 0.5, "end": 1, "right": 1, "bottom": 1, "outside": 1}
_FOOTNOTES = "text:note-body[not(../@text:note-class='endnote')]"
#: A drawing indents only what has a bullet.
_UNBULLETED = "text:list-header[ancestor::draw:*]"
_UNDRAWN = "draw:page-thumbnail", "draw:control"
_ORIGINS = {
    "page": Position("page"),
    "page-content": Position("margin"),
    "page-start-margin": Position("before"),
    "page-end-margin": Position("after"),
}
_WRAPS: dict[str, Wrap] = {"run-through": "none", "none": "below"}
_CHARACTERS = {"text:tab": "\t", "text:line-break": "\n"}
_HOLDS_TEXT = re.compile("draw:text-box|text:(?!tracked-changes|.*-source).*")
_STEP = re.compile(r"(rotate|translate)\s*\(([^)]*)\)")
_NUMBER = re.compile(r"-?\d*\.?\d+")
#: A list's indent, the room in a cell's sides, and the width of a page's text, where none is given.
_LISTED, _PADDING, _ROOM = 36, 3, 480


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
        box = bounds(path) if shape.tag in LINES else box
        covers = covers_of(shape, look, box, path, self.archive) if math.isfinite(sum(box)) else []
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
        is_fixed = is_a_frame(shape) and not (grows or look.get("draw:auto-grow-height") == "true")
        is_upright = number(look.get("fo:column-count")) <= 1
        words = Drawn(inside, covers, blocks, align, is_upright=is_upright, is_fixed=is_fixed)
        if look.get("style:shrink-to-fit") == "true":
            words = shrunk(words)
        yield words.on_its_side() if is_turned else words

    def blocks(self, parent: Element, look: Look, indent: float = 0) -> Iterator[Block]:
        for child in parent.children:
            if child.tag in ("text:p", "text:h"):
                yield self.paragraph(child, look, indent)
            elif child.tag == "table:table":
                yield from self._rows(child, look)
            elif child.tag == "text:list" and not child.get_elements(_UNBULLETED):
                yield from self.blocks(child, self._listed(look, indent), indent + _LISTED)
            elif _HOLDS_TEXT.fullmatch(child.tag):
                yield from self.blocks(child, look, indent)

    def _listed(self, look: Look, indent: float) -> Look:
        """Each deeper level of a slide's outline has a style of its own, with smaller type."""
        outline = re.search(r"\S*outline(?=\d)", look.get("style:presentation", ""))
        if not (outline and indent):
            return look
        return look | self.styles.look("presentation", f"{outline[0]}{indent // _LISTED + 1:.0f}")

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
        yield Anchored(drawn, size, position, level, wrap, is_bar(shape, look, self.archive))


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


def _box(shape: Element) -> Box:
    x, y = (points(attribute(shape, f"svg:{axis}", "0pt")) for axis in "xy")
    width, height = (points(attribute(shape, f"svg:{side}")) for side in ("width", "height"))
    return x, y, x + width, y + height


def _path(shape: Element, box: Box) -> list[Point]:
    """The points of a line or a polygon."""
    if shape.tag in LINES:
        a, b, c, d = (points(attribute(shape, f"svg:{n}", "0")) for n in ("x1", "y1", "x2", "y2"))
        return [(a, b), (c, d)]
    view = [float(one) for one in _NUMBER.findall(attribute(shape, "svg:viewBox"))]
    given = [float(one) for one in _NUMBER.findall(attribute(shape, "draw:points"))]
    if len(view) != 4:
        return []
    whole = view[0], view[1], view[0] + view[2], view[1] + view[3]
    shares = (share_of(whole, (x, y, x, y)) for x, y in zip(given[::2], given[1::2], strict=False))
    return [part_of(box, share)[:2] for share in shares]
