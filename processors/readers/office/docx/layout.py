"""A Word document as blocks to be set, to see what its floating shapes lie on."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise

from ..drawings import is_bar
from ..drawn import Canvas
from ..hiding import Found, in_flow, in_margin
from ..lengths import POINT, number
from ..ooxml import YES, Element, Part, local_name
from ..page_parts import Anchored, Block, Cell, Paragraph, Position, Row
from ..word_pages import PADDING, TWIPS, Section, cell, leading, paper_behind
from .scenery import backdrop, palette
from .styles import VAL, Properties, W, children, is_on, properties
from .vml import old_shape

#: In twips, a list's usual indent.
_LISTED = 720
_ALIGNED = {"center": 0.5, "right": 1, "end": 1, "bottom": 1, "outside": 1}
_ORIGINS = {
    "page": Position("page"),
    "margin": Position("margin"),
    **dict.fromkeys(("column", "paragraph", "line"), Position("text")),
    **dict.fromkeys(("leftMargin", "topMargin", "insideMargin"), Position("before")),
    **dict.fromkeys(("rightMargin", "bottomMargin", "outsideMargin"), Position("after")),
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n"}
_HIDING = "{*}anchor", "{*}wgp", "{*}wpc", f"{W}pict", f"{W}txbxContent"
_EXACT = f"{W}trPr/{W}trHeight[@{W}hRule='exact']"

#: Footnotes, endnotes and comments that are yet to be placed, by their kind and id.
Asides = dict[tuple[str, str], tuple[Part, Element]]


class Layout:
    def __init__(self, main: Part, styles: dict[str, Properties], asides: Asides) -> None:
        self._styles, self._asides, sheet = styles, asides, main.first("styles")
        self._theme = main.first("theme")
        self.colours = palette(self._theme)
        defaults = [] if sheet is None else sheet.findall(f"{W}docDefaults/*/*")
        usual = (one for one in styles.values() if one["name"].lower() == "normal")
        self._defaults = {k: v for one in defaults for k, v in properties(one).items()}
        self._usual, self._pitch = next(usual, {}), 0.0
        self._notes_may_hide = any(_may_hide(note) for _, note in asides.values())
        self._section: Section
        self._top: float | None
        """Where a header's or a footer's text begins on the page."""

    def body(self, part: Part, document: Element, is_last: bool) -> Found:
        """Of a stretch. The endnotes follow it if it `is_last`."""
        if not (self._notes_may_hide or _may_hide(document)):
            return {}
        marks = document.iter(f"{W}endnoteReference") if is_last else ()
        names = dict.fromkeys(("endnote", mark.get(f"{W}id", "")) for mark in marks)
        notes = (self._asides[name] for name in names if name in self._asides)
        last = (block for holder, note in notes for block in self._blocks(note, holder))
        return in_flow(chain(self._flow(part, document), last))

    def margin(self, part: Part, root: Element, document: Element) -> tuple[Found, str]:
        """What is hidden in a header or footer, and the paper that its shapes give the body."""
        if not _may_hide(root):
            return {}, ""
        self._begin(document)
        (page, edges), is_footer = self._section, local_name(root) == "ftr"
        self._top = self._section.top(is_footer)
        blocks = list(self._blocks(root, part))
        return in_margin(blocks, page, edges, is_footer), paper_behind(blocks, page, self._top)

    def _begin(self, document: Element) -> None:
        first = next(document.iter(f"{W}sectPr"), document)
        grids = (one for one in first.iterfind(f"{W}docGrid") if "lines" in one.get(f"{W}type", ""))
        self._pitch = next((number(one.get(f"{W}linePitch")) / TWIPS for one in grids), 0)
        self._section, self._top = _section(first), None

    def _flow(self, part: Part, document: Element) -> Iterator[Block]:
        self._begin(document)
        yield self._section.page
        following = dict(pairwise(document.iter(f"{W}sectPr")))
        for child in children(document.iterfind(f"{W}body/*")):
            yield from self._blocks([child], part)
            if (ended := child.find(f"{W}pPr/{W}sectPr")) is not None and ended in following:
                self._section = _section(following[ended])
                yield self._section.page

    def _blocks(self, container: Iterable[Element], part: Part) -> Iterator[Block]:
        for child in children(container):
            if child.tag == f"{W}p":
                yield self._paragraph(child, part)
            elif child.tag == f"{W}tbl":
                yield from self._rows(child, part)

    def _rows(self, table: Element, part: Part) -> Iterator[Row]:
        grid = table.iterfind(f"{W}tblGrid/{W}gridCol")
        # The words of the first column line up with the text around the table.
        lefts = [*accumulate((number(one.get(f"{W}w")) / TWIPS for one in grid), initial=-PADDING)]
        for row in (one for one in children(table) if one.tag == f"{W}tr"):
            about, cells = properties(row.find(f"{W}trPr")), list[Cell]()
            column = int(number(about.get("gridBefore")))
            for element in (one for one in children(row) if one.tag == f"{W}tc"):
                look = properties(element.find(f"{W}tcPr"))
                first, column = column, column + int(number(look.get("gridSpan"), 1))
                left, right = (lefts[min(max(at, 0), len(lefts) - 1)] for at in (first, column))
                blocks = list(self._blocks(element, part))
                align = _ALIGNED.get(look.get("vAlign", ""), 0)
                runs_on = "vMerge" in look or look.get("textDirection", "lrTb") != "lrTb"
                cells.append(cell(left, right, blocks, align, runs_on))
            height = number(about.get("trHeight")) / TWIPS
            yield Row(cells, height, is_fixed=height > 0 and row.find(_EXACT) is not None)

    def _paragraph(self, element: Element, part: Part) -> Paragraph:
        own = properties(element.find(f"{W}pPr"))
        tables = (one.find(f"{W}tblPr") for one in element.iterancestors(f"{W}tbl"))
        ruled = self._styles.get(properties(next(tables, None)).get("tblStyle", ""), {})
        look = self._defaults | ruled | self._styles.get(own.get("pStyle", ""), self._usual) | own
        text, sizes, shapes = "", list[float](), list[Anchored]()
        usual = number(look.get("sz"), 20)
        notes: list[Block] = []
        is_typed = False
        begins = 0 if is_on(look, "pageBreakBefore") else None
        for run in _runs(element):
            before = len(text)
            for child in run:
                name = local_name(child)
                if name == "lastRenderedPageBreak" or child.get(f"{W}type") == "page":
                    # Word marks where a page began, also just after a break that was typed.
                    if begins is None:
                        begins, is_typed = len(text) + len(shapes), name == "br"
                elif name == "footnoteReference":
                    if note := self._asides.get(("footnote", child.get(f"{W}id", ""))):
                        notes += self._blocks(note[1], note[0]) if part != note[0] else ()
                elif name in ("drawing", "pict", "object"):
                    shapes += filter(None, (self._shape(one, part) for one in child))
                else:
                    text += (child.text or "") if name == "t" else _CHARACTERS.get(name, "")
            sizes += [number(properties(run.find(f"{W}rPr")).get("sz"), usual)] * (
                len(text) > before
            )
        mark = properties(element.find(f"{W}pPr/{W}rPr"))
        size = max(sizes, default=number(mark.get("sz"), usual)) / 2 or 1
        line, rule = number(look.get("spacing.line"), 240), look.get("spacing.lineRule", "auto")
        indent = look.get("ind.left") or look.get("ind.start")
        length = len(text) + len(shapes)
        is_tight = is_on(look, "contextualSpacing")
        above, below = (number(look.get(f"spacing.{side}")) / TWIPS for side in ("before", "after"))
        return Paragraph(
            element,
            text,
            size,
            _ALIGNED.get(look.get("jc", ""), is_on(look, "bidi")),
            number(indent, _LISTED * ("numId" in look)) / TWIPS,
            above,
            below * (not (is_tight and _is_before_its_like(element, own))),
            leading(size, -line if rule == "exact" else line, rule == "auto"),
            shapes=shapes,
            pitch=self._pitch
            * (rule != "exact" and is_on({"snapToGrid": "1"} | look, "snapToGrid")),
            page_break=None if begins is None else begins / length if length else is_typed,
            notes=notes,
        )

    def _shape(self, holder: Element, part: Part) -> Anchored | None:
        def boxed_text(content: Element) -> list[Block]:
            return list(self._blocks(content, part))

        if (extent := holder.find("{*}extent")) is None:
            return old_shape(holder, part, boxed_text)
        data = holder.find("*/{*}graphicData")
        if data is None or any(one.get("hidden") in YES for one in holder.iterfind("{*}docPr")):
            return None
        width, height = (number(extent.get(side)) / POINT for side in ("cx", "cy"))
        shape = next((one for one in data if local_name(one) not in ("chart", "relIds")), data)
        canvas = Canvas(part, self._theme, boxed_text=boxed_text)
        drawn = list(canvas.drawn(shape, (0, 0, width, height)))
        if local_name(holder) == "inline":
            return Anchored(drawn, (width, height))
        level = number(holder.get("relativeHeight")) + 1 - 2**33 * (holder.get("behindDoc") in YES)
        wrap = "none" if holder.find("{*}wrapNone") is not None else "around"
        wrap = "below" if holder.find("{*}wrapTopAndBottom") is not None else wrap
        position = _position(holder, "H"), _position(holder, "V")
        placed = Anchored(drawn, (width, height), position, level, wrap, is_bar(shape, part))
        paper = backdrop(holder, placed, self._section.page, self._top, part, self.colours)
        return placed._replace(backdrop=paper)


def _may_hide(root: Element) -> bool:
    return next(root.iter(*_HIDING), None) is not None or root.find(f".//{_EXACT}") is not None


def _runs(parent: Element) -> Iterator[Element]:
    for child in parent.iterchildren("*"):
        if child.tag == f"{W}r":
            yield child
        elif local_name(child) not in ("del", "moveFrom"):
            yield from _runs(child)


def _is_before_its_like(paragraph: Element, own: Properties) -> bool:
    following = (properties(one.find(f"{W}pPr")) for one in paragraph.itersiblings(f"{W}p"))
    return next(following, {"pStyle": ""}).get("pStyle") == own.get("pStyle")


def _position(anchor: Element, axis: str) -> Position:
    if (given := anchor.find(f"{{*}}position{axis}")) is None:
        return Position()
    origin = _ORIGINS.get(given.get("relativeFrom", ""), Position(None))
    return origin._replace(
        offset=number(given.findtext("{*}posOffset")) / POINT,
        align=_ALIGNED.get(given.findtext("{*}align", ""), 0),
        share=number(given.findtext(f"{{*}}pctPos{axis}Offset")) / 100_000,
    )


def _section(settings: Element) -> Section:
    def given(name: str, side: str, usual: float) -> float:
        found = (one.get(f"{W}{side}") for one in settings.iterfind(f"{W}{name}"))
        return number(next(found, None), usual)

    paper = given("pgSz", "w", 12240), given("pgSz", "h", 16840)
    sides = "left", "top", "right", "bottom", "header", "footer"
    margins = (given("pgMar", side, 1440) for side in sides)
    is_continuous = settings.find(f"{W}type[@{VAL}='continuous']") is not None
    return Section.of((*paper, *margins), given("cols", "num", 0) > 1, is_continuous)
