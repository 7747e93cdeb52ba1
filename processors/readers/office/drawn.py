"""Office's shapes as what they cover and what they show. Lengths are in points."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ....schemas.evidence import Box
from ..common.colours import concealment, leaves_out
from ..common.items import Item
from . import drawings
from .covers import OPAQUE, Cover, Outline, Point, filled, outline_of, outlined, part_of, share_of
from .fills import is_filled
from .hiding import COVERED, Hidden
from .lengths import POINT, number
from .ooxml import YES, A, Element, Part, R, local_name
from .opacity import member_covers
from .page_parts import Block, Cell, Drawn, Paragraph, Row, rotated
from .typeset import shrunk

_GROUPS = "grpSp", "wgp", "wpc", "lockedCanvas"
_SHAPES = (*_GROUPS, "sp", "wsp", "cxnSp", "pic", "graphicFrame", "contentPart")
_PLACE = "(.|*)/*[local-name()='xfrm']"
_BLIP = "(.|*)/*[local-name()='blipFill']/*[local-name()='blip']"
_FITTED = "*/*[local-name()='spAutoFit' or local-name()='normAutofit']"
_ALIGNED = {"ctr": 0.5, "r": 1, "b": 1}
_INSETS = {"lIns": 7.2, "tIns": 3.6, "rIns": 7.2, "bIns": 3.6}
_LINES = re.compile("line|straightConnector1")
#: Outlines that fill the middle of their box as an oval does.
_PLUMP = re.compile(
    "(?!.*(Connector[1-5]|Collate|Extract|Merge|Decision|Sort))"
    "(flowChart.*|cloud.*|.*EllipseCallout|(hex|hept|oct|dec|dodec)agon|plaque|can|cube|bevel"
    "|foldedCorner|homePlate|teardrop|smileyFace|star(1.|2.|3.)|.*Scroll|(accent|border).*Callout.)"
)


def _own(shape: Element) -> list[Element]:
    return [shape]


def _no_styles(shape: Element) -> list[Element]:
    return []


@dataclass(frozen=True)
class Canvas:
    """How the shapes of one part inherit their looks."""

    part: Part
    theme: Element | None
    size: float = 11
    """Of type that is given none."""
    lineage: Callable[[Element], list[Element]] = _own
    """A shape, then the placeholders that it takes settings from."""
    text_styles: Callable[[Element], list[Element]] = _no_styles
    boxed_text: Callable[[Element], list[Block]] | None = None
    """Reads one of Word's text boxes."""

    def drawn(self, shape: Element, box: Box | None = None) -> Iterator[Drawn]:
        """`box` is its place where its own is overruled, as by an anchor."""
        lineage = self.lineage(shape)
        place = next((p for one in lineage for p in one.xpath(_PLACE)), None)
        if drawings.is_hidden(shape) or not (box := box or _box(place, "off", "ext")):
            return
        settings = {} if place is None else dict(place.attrib)
        is_flipped = [settings.get(f"flip{axis}") in YES for axis in "HV"]
        if local_name(shape) in _GROUPS:
            inner = _box(place, "chOff", "chExt") or (0, 0, box[2] - box[0], box[3] - box[1])
            found = self._members(shape, inner, box, is_flipped)
        else:
            found = self._single(lineage, box, is_flipped)
        yield from (rotated(one, number(settings.get("rot")) / 60_000, box) for one in found)

    def _members(self, group: Element, inner: Box, box: Box, flips: list[bool]) -> Iterator[Drawn]:
        for member in shapes_in(group):
            place = next(iter(member.xpath(_PLACE)), None)
            if own := _box(place, "off", "ext"):
                a, b, c, d = share_of(inner, own)
                (a, c), (b, d) = (
                    (1 - end, 1 - start) if flip else (start, end)
                    for start, end, flip in ((a, c, flips[0]), (b, d, flips[1]))
                )
                for one in self.drawn(member, part_of(box, (a, b, c, d))):
                    is_mirrored = any(flips) and one.picture is not None
                    yield one._replace(is_upright=one.is_upright and not is_mirrored)

    def _single(self, lineage: list[Element], box: Box, flips: list[bool]) -> Iterator[Drawn]:
        shape = lineage[0]
        if local_name(shape) == "contentPart":
            yield Drawn(box, [Cover(box)] * self._is_pen(shape))
        elif local_name(shape) in ("graphicFrame", "graphicData"):
            yield self._graphic(next(shape.iter(f"{A}graphicData"), shape), box)
        else:
            shares = ((abs(flips[0] - x), abs(flips[1] - y), 0, 0) for x, y in _path(shape))
            path = [part_of(box, share)[:2] for share in shares]
            covers = [*self._fill(lineage, box, path), *self._line(shape, box, path)]
            if (blip := next(iter(shape.xpath(_BLIP)), None)) is not None:
                is_tiled = next(blip.itersiblings(f"{A}tile"), None) is not None
                yield Drawn(box, covers, picture=blip, is_upright=not (any(flips) or is_tiled))
            if blip is None or local_name(shape) != "pic":
                yield self._words(lineage, box)._replace(covers=covers * (blip is None))

    def _words(self, lineage: list[Element], box: Box) -> Drawn:
        shape, is_fixed = lineage[0], False
        bodies = [body for one in lineage for body in one.xpath("(.|*)/*[local-name()='bodyPr']")]
        body = {name: value for one in reversed(bodies) for name, value in one.items()}
        insets = [number(body.get(side), usual * POINT) / POINT for side, usual in _INSETS.items()]
        inside = box[0] + insets[0], box[1] + insets[1], box[2] - insets[2], box[3] - insets[3]
        if (content := shape.find("{*}txbx/*")) is not None and self.boxed_text:
            blocks = self.boxed_text(content)
            is_linked = bool(shape.xpath("*[local-name()='txbx']/@id"))
            is_fixed = not (is_linked or shape.xpath(_FITTED) or body.get("wrap") == "none")
        else:
            styles = [style for one in lineage for style in one.iterfind(f"*/{A}lstStyle")]
            scale = number(next(iter(shape.xpath("*/*/*/@fontScale")), None), 1e5) / 1e5
            closer = number(next(iter(shape.xpath("*/*/*/@lnSpcReduction")), None)) / 1e5
            styles += self.text_styles(shape)
            own = (self._paragraph(one, styles, scale) for one in shape.iterfind(f"*/{A}p"))
            wraps = body.get("wrap") != "none"
            blocks = [one._replace(wraps=wraps, leading=one.leading - closer) for one in own]
        is_upright = body.get("numCol", "1") == "1"
        align = _ALIGNED.get(body.get("anchor", ""), 0)
        words = Drawn(inside, (), blocks, align, None, is_upright, is_fixed=is_fixed)
        if shape.find(f"*/*/{A}normAutofit") is not None:
            words = shrunk(words)
        return words if body.get("vert", "horz") == "horz" else words.on_its_side()

    def _fill(self, lineage: list[Element], box: Box, path: list[Point]) -> list[Cover]:
        shape = lineage[0]
        if _LINES.fullmatch(_preset(shape)):
            return []
        outline: Outline = outline_of(path) if path else drawings.outline(shape)
        outline = "oval" if _PLUMP.fullmatch(_preset(shape)) else outline
        blips = shape.xpath(_BLIP)
        if not (blips or is_filled(lineage)) or shape.xpath("*/*/*/*[@fill='none']"):
            return []
        is_bar = drawings.is_bar(shape, self.part)
        least, most = drawings.opacity(shape)
        outline = "other" if least < min(most, OPAQUE) else outline
        for blip in blips if most >= OPAQUE else ():
            stored, is_cut = self.part.linked(blip.get(f"{R}embed")), any(drawings.cropping(blip))
            member = stored.uri.membername if stored else ""
            return member_covers(self.part.archive, member, box, outline, is_bar, is_cut)
        return filled(box, outline, is_bar, most)

    def _line(self, shape: Element, box: Box, path: list[Point]) -> list[Cover]:
        """What the shape does not say of it, the theme does."""
        styles = [] if self.theme is None else self.theme.findall(f"*/*/{A}lnStyleLst/{A}ln")
        chosen = (int(number(one.get("idx"))) for one in shape.iterfind(f"{{*}}style/{A}lnRef"))
        lines = shape.findall(f"{{*}}spPr/{A}ln")
        lines += (one for place in chosen if place > 0 for one in styles[place - 1 : place])
        width = next((number(one.get("w")) for one in lines if one.get("w")), 0) / POINT
        fills = [fill for one in lines for fill in one if local_name(fill).endswith("Fill")]
        if fills and local_name(fills[0]) == "noFill":
            return []
        opacity = max(drawings.alphas(fills[:1]))
        return outlined(box, path, drawings.outline(shape), width, opacity)

    def _is_pen(self, ink: Element) -> bool:
        """A highlighter's brush masks what lies under it, and does not replace it."""
        stored = self.part.linked(ink.get(f"{R}id"))
        brushes = stored.xml().findall(".//{*}brush") if stored else []
        return not brushes or any(one.find("*[@value='maskPen']") is None for one in brushes)

    def _graphic(self, data: Element, box: Box) -> Drawn:
        """A table, a chart or SmartArt, none of which need be opaque all over."""
        if (table := data.find(f"{A}tbl")) is not None:
            is_painted = table.xpath("*/*[local-name()='tableStyleId'] | */*/*/*[*[@val]]")
            return Drawn(box, [Cover(box)] * bool(is_painted), list(self._rows(table)))
        charts = (self.part.linked(one.get(f"{R}id")) for one in data.iterchildren("{*}chart"))
        is_clear = any(c and c.xml().find(f"{{*}}spPr/{A}noFill") is not None for c in charts)
        words = [Paragraph(data, "SmartArt", self.size)] * (data.find("{*}relIds") is not None)
        figures = None if words or data.find("{*}chart") is None else data
        return Drawn(box, [Cover(box)] * (not is_clear), words, picture=figures, is_upright=False)

    def _rows(self, table: Element) -> Iterator[Row]:
        widths = [number(column.get("w")) / POINT for column in table.iter(f"{A}gridCol")]
        lefts, pad, usual = [0, *accumulate(widths)], _INSETS["lIns"], _INSETS["tIns"]
        for row in table.iterchildren(f"{A}tr"):
            cells = [
                Cell(
                    lefts[at] + pad,
                    sum(widths[at : at + int(number(cell.get("gridSpan"), 1))]) - 2 * pad,
                    [self._paragraph(one, []) for one in cell.iter(f"{A}p")],
                    _ALIGNED.get("".join(cell.xpath("*[local-name()='tcPr']/@anchor")), 0),
                    runs_on=number(cell.get("rowSpan"), 1) > 1,
                )
                for at, cell in enumerate(row.findall(f"{A}tc")[: len(widths)])
            ]
            margins = (
                sum(number(one.get(side), usual * POINT) for side in ("marT", "marB")) / POINT
                for one in row.iter(f"{A}tcPr")
            )
            yield Row(cells, number(row.get("h")) / POINT, max(margins, default=2 * usual) / 2)

    def _paragraph(self, element: Element, styles: list[Element], scale: float = 1) -> Paragraph:
        own = element.findall(f"{A}pPr")
        level = int(number(own[0].get("lvl"))) + 1 if own else 1
        looks = own + [look for style in styles for look in style.iterfind(f"{A}lvl{level}pPr")]

        def given(path: str, name: str) -> str | None:
            values = (one.get(name) for look in looks for one in look.iterfind(path))
            return next(filter(None, values), None)

        usual = number(given(f"{A}defRPr", "sz"), 100 * self.size)
        runs = element.findall(f"{A}r") or element.findall(f"{A}endParaRPr")
        sizes = (number(next(iter(run.xpath("(.|*)/@sz")), None), usual) for run in runs)
        size = max(sizes, default=usual) / 100 * scale
        before, after, line = (
            number(given(f"{A}{name}/{A}spcPts", "val")) / 100
            or number(given(f"{A}{name}/{A}spcPct", "val")) / 1e5 * 1.2 * size
            for name in ("spcBef", "spcAft", "lnSpc")
        )
        text = "".join(
            "\n" if one.tag == f"{A}br" else one.findtext(f"{A}t", "") for one in element
        )
        return Paragraph(
            element,
            text,
            size,
            _ALIGNED.get(given(".", "algn") or "", 0),
            number(given(".", "marL")) / POINT,
            before * (next(element.itersiblings(f"{A}p", preceding=True), None) is not None),
            after,
            line / (1.2 * size) if line and size else 1,
        )


def shapes_in(parent: Element) -> Iterator[Element]:
    return parent.iterchildren(*(f"{{*}}{name}" for name in _SHAPES))


def take_out(found: Iterable[tuple[Hashable, Hidden]]) -> Iterator[tuple[Element, Item]]:
    """Empty the paragraphs that are withheld, and mark the rest. Gives what is reported."""
    for element, hidden in found:
        assert isinstance(element, Element)
        if local_name(element) != "blip" and (why := concealment("", hidden.as_a_whole)):
            yield element, why
            element[:] = [] if leaves_out(why) else list(element)
        else:
            element.set(COVERED, hidden.written())


def _box(place: Element | None, start: str, extent: str) -> Box | None:
    corner, size = (None if place is None else place.find(f"{A}{n}") for n in (start, extent))
    if corner is None or size is None:
        return None
    x, y = (number(corner.get(axis)) / POINT for axis in "xy")
    return x, y, x + number(size.get("cx")) / POINT, y + number(size.get("cy")) / POINT


def _preset(shape: Element) -> str:
    return "".join(shape.xpath("*/*[local-name()='prstGeom']/@prst"))


def _path(shape: Element) -> Sequence[Point]:
    """A line's or a freeform's points, in fractions of its box. A curve has its control points."""
    if _LINES.fullmatch(_preset(shape)):
        return [(0, 0), (1, 1)]
    paths = shape.findall(f"{{*}}spPr/{A}custGeom/{A}pathLst/*")
    if len(paths) != 1 or len(paths[0].findall(f"{A}moveTo")) > 1:
        return []
    width, height = (number(paths[0].get(side)) for side in "wh")
    points = [(number(one.get("x")), number(one.get("y"))) for one in paths[0].iter(f"{A}pt")]
    if paths[0].find(f"{A}arcTo") is not None or not (width or height):
        return []
    points += points[:1] * (paths[0].find(f"{A}close") is not None)
    return [(x / (width or 1), y / (height or 1)) for x, y in points]
