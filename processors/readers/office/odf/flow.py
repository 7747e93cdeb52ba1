"""OpenDocument's paragraphs, lists, tables and shapes, which all three kinds of file share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from zipfile import ZipFile

from odfdo import Element

from .....schemas.evidence import BlockKind
from ...common.colours import any_of, concealment, faded, leaves_out, perhaps
from ...common.items import (
    EMBEDDED_FILE,
    HIDDEN_TEXT,
    LINKED_FILE,
    PICTURE,
    Item,
    Passage,
    struck,
    superscript,
)
from ...common.symbol_fonts import as_shown
from ...common.tables import DocumentCell, table
from ...common.titles import may_be_title
from ..enclosed import picture_member
from ..hiding import COVERED, Hidden
from .styles import Look, Styles, attribute, count

_CHARACTERS = {"text:tab": "\t", "text:line-break": "\n", "text:s": " "}
#: Deleted text is kept in the first of these. The others describe a shape, or only stand for one.
_UNSHOWN = {
    *("text:tracked-changes", "svg:title", "svg:desc", "text:note-citation", "text:number"),
    *("dc:creator", "dc:date", "meta:creator-initials", "meta:date-string", "text:ruby-text"),
    *(
        "text:hidden-text",
        "text:script",
        "text:page-number",
        "draw:enhanced-geometry",
        "office:forms",
    ),
}
_ASIDES: dict[str, BlockKind] = {
    "text:note": "footnote",
    "office:annotation": "comment",
    "officeooo:annotation": "comment",
}
_CLASSES: dict[str, BlockKind] = {
    "title": "heading",
    "notes": "note",
    "header": "header",
    **dict.fromkeys(("footer", "date-time", "page-number"), "footer"),
}
_STYLED: dict[str, BlockKind] = {"title": "heading", "caption": "caption", "table": "caption"}
_OBJECTS = ("draw:object", "draw:object-ole", "draw:plugin", "draw:applet")
LAST_COLUMN = 2**14
_RAISED = re.compile(r"super|[1-9]")
_SPACES = re.compile(r"[ \t\r\n]+")


@dataclass(frozen=True)
class Flow:
    """Reads elements under the look and in the list that the elements around them give."""

    styles: Styles
    archive: ZipFile
    paper: str
    """Empty for a picture or a pattern."""
    look: Look
    bold: set[Passage]
    """Is given the paragraphs that are bold throughout."""
    list_style: str = ""
    level: int = 0
    pictured: str = ""
    """The paper of the pictures that may lie behind it."""
    covered: str = ""
    """The paper of the shapes that lie on it."""
    veil: float = 0
    has_shapes: bool = False
    """Whether any floats on the text or the sheets, and so is worth looking for."""

    def styled(self, family: str, name: str) -> "Flow":
        own = self.styles.look(family, name)
        shade = own.get("fo:background-color", "transparent")
        paper = self.paper if shade == "transparent" else shade
        if own.get("draw:fill", "none") != "none":
            paper = own.get("draw:fill-color", "") if own["draw:fill"] == "solid" else ""
        return replace(
            self, look=self.look | own, paper=perhaps(paper) if "style:map" in own else paper
        )

    def inside(self, parent: Element) -> Iterator[Item]:
        return (item for child in parent.children for item in self.items(child))

    def items(self, element: Element) -> Iterator[Item]:
        tag = element.tag
        if tag in ("text:p", "text:h"):
            yield from self._paragraph(element, "")
        elif tag == "text:list":
            yield from self._list(element)
        elif tag == "table:table":
            yield from self._table(element)
        elif tag in _ASIDES:
            yield from self._aside(element, _ASIDES[tag])
        elif (
            attribute(element, "text:display") == "none"
            or attribute(element, "draw:display") == "none"
        ):
            yield HIDDEN_TEXT
        elif tag.startswith("draw:") and tag not in _UNSHOWN:
            yield from self._shape(element)
        elif tag not in _UNSHOWN and not tag.endswith("-source"):
            yield from self.inside(element)

    def _paragraph(self, element: Element, number: str | None) -> Iterator[Item]:
        """`number` is None for a list's further paragraphs."""
        flow = self.styled("paragraph", attribute(element, "text:style-name"))
        if self.has_shapes and (covered := attribute(element, COVERED)):
            hidden = Hidden.of(covered)
            flow = replace(flow, covered=hidden.paper, veil=hidden.veil)
        after: list[Item] = []
        text = flow._inline(element, after).strip().replace("~~~~", "")
        names = flow.look.get("style:paragraph", "").lower().split()
        kind = _STYLED.get(next((name for name in names if name in _STYLED), ""), "paragraph")
        level = self.level or None
        if element.tag == "text:h":
            kind, level = "heading", count(element, "text:outline-level")
            if not self.level and attribute(element, "text:is-list-header") != "true":
                number = self.styles.advance("", level)
        elif self.level and number is not None:
            kind = "list-item"
        passage = Passage(f"{number} {text}" if number and text else text, kind, level=level)
        if may_be_title(passage.text) and flow._is_all_bold(element):
            self.bold.add(passage)
        yield from (passage, *after)

    def _is_all_bold(self, element: Element) -> bool:
        own = "".join([element.text or "", *(child.tail or "" for child in element.children)])
        return (self.look.get("fo:font-weight") == "bold" or not own.strip()) and all(
            self.styled("text", attribute(span, "text:style-name"))._is_all_bold(span)
            for span in element.get_elements("text:span | text:a")
        )

    def _inline(self, element: Element, after: list[Item]) -> str:
        pieces = [self._words(element.text, after)]
        for child in element.children:
            tag = child.tag
            if tag in _CHARACTERS:
                pieces.append(_CHARACTERS[tag])
            elif tag in _ASIDES or tag.startswith("draw:"):
                after += replace(self, level=0, look={}).items(child)
            elif tag not in _UNSHOWN:
                span = self.styled("text", attribute(child, "text:style-name"))
                pieces.append(span._inline(child, after))
            pieces.append(self._words(child.tail, after))
        return "".join(pieces)

    def _words(self, text: str | None, after: list[Item]) -> str:
        look, text = self.look, _SPACES.sub(" ", text or "")
        is_automatic = look.get("style:use-window-font-color") == "true"
        ink = "" if is_automatic else look.get("fo:color", "")
        why = concealment(ink, self.paper)
        if not leaves_out(why):
            why = concealment(ink or "black", any_of(self.pictured, self.covered)) or why
            why = why or faded(ink, self.paper, self.veil)
        why = HIDDEN_TEXT if look.get("text:display") == "none" else why
        if text.strip() and why:
            after.append(why)
            if leaves_out(why):
                return ""
        text = as_shown(text, self.styles.font(look))
        text = superscript(text) if _RAISED.match(look.get("style:text-position", "")) else text
        return text if look.get("style:text-line-through-style", "none") == "none" else struck(text)

    def _list(self, element: Element) -> Iterator[Item]:
        style = attribute(element, "text:style-name", self.list_style or "unnamed")
        flow = replace(self, list_style=style, level=self.level + 1)
        goes_on = attribute(element, "text:continue-numbering") == "true"
        if not (self.level or goes_on or attribute(element, "text:continue-list")):
            self.styles.restart(style, 1)
        for entry in element.children:
            if start := attribute(entry, "text:start-value"):
                self.styles.restart(style, flow.level, int(start))
            for place, child in enumerate(
                c for c in entry.children if c.tag in ("text:p", "text:h", "text:list")
            ):
                if child.tag == "text:list":
                    yield from flow._list(child)
                else:
                    is_first = not place and entry.tag == "text:list-item"
                    number = self.styles.advance(style, flow.level) if is_first else None
                    yield from flow._paragraph(child, number)

    def _table(self, element: Element) -> Iterator[Item]:
        rows = [list(self._cells(row)) for row in rows_in(element)]
        return table(rows, len(element.get_elements("table:table-header-rows/table:table-row")))

    def _cells(self, row: Element) -> Iterator[DocumentCell]:
        for column, cell in cells_in(row):
            flow = replace(self, level=0).styled("table-cell", attribute(cell, "table:style-name"))
            yield DocumentCell(list(flow.inside(cell)), column, *spans(cell), flow.is_bold(cell))

    def is_bold(self, cell: Element) -> bool:
        flow = self
        for family, path in (("paragraph", "text:p"), ("text", "text:p/text:span")):
            if (first := cell.get_element(path)) is not None:
                flow = flow.styled(family, attribute(first, "text:style-name"))
        return flow.look.get("fo:font-weight") == "bold"

    def _aside(self, element: Element, kind: BlockKind) -> Iterator[Item]:
        author = next((one.text for one in element.get_elements("dc:creator")), None)
        for item in replace(self, paper=perhaps(self.paper), look={}).inside(element):
            is_text = isinstance(item, Passage)
            yield Passage(item.text, kind, author, is_aside=True) if is_text else item

    def _shape(self, element: Element) -> Iterator[Item]:
        name = attribute(element, "draw:style-name")
        # Another shape may lie behind one that has no fill.
        flow = replace(self, paper=perhaps(self.paper)).styled("graphic", name) if name else self
        if self.covered or self.veil:  # Its own text is marked if it is covered.
            flow = replace(flow, covered="", veil=0)
        tags = [child.tag for child in element.children]
        if any(tag in _OBJECTS for tag in tags):
            yield EMBEDDED_FILE
        elif "table:table" in tags:  # Its picture is only a preview.
            yield from flow.items(element.children[tags.index("table:table")])
        elif "draw:image" in tags:
            picture = element.children[tags.index("draw:image")]
            address = attribute(picture, "xlink:href")
            yield from flow._picture(address, Hidden.of(attribute(element, COVERED)))
            yield from flow.inside(picture)
        elif kind := _CLASSES.get(attribute(element, "presentation:class")):
            for item in flow.inside(element):
                yield Passage(item.text, kind, level=1) if isinstance(item, Passage) else item
        else:
            yield from flow.inside(element)
        if address := self.styles.picture(self.styles.look("graphic", name)):
            yield from flow._picture(address, Hidden.of(attribute(element, COVERED)))

    def _picture(self, address: str, hidden: Hidden) -> Iterator[Item]:
        if address not in self.archive.NameToInfo:
            yield LINKED_FILE if address else PICTURE
        elif re.search("[1-9]", self.look.get("fo:clip", "")):
            yield PICTURE  # Reading a cropped picture whole would show what was cut away.
        else:
            yield from picture_member(self.archive, address, hidden)


def rows_in(element: Element) -> Iterator[Element]:
    """A table's rows, through any groups that they stand in."""
    for child in element.children:
        if child.tag == "table:table-row":
            yield child
        elif child.tag in ("table:table-header-rows", "table:table-rows", "table:table-row-group"):
            yield from rows_in(child)


def cells_in(row: Element) -> Iterator[tuple[int, Element]]:
    """The cells that hold something and that no merged cell covers, each after its column."""
    column = 1
    for cell in row.children:
        repeats = count(cell, "table:number-columns-repeated")
        if cell.tag == "table:table-cell" and cell.children:
            yield from ((at, cell) for at in range(column, min(column + repeats, LAST_COLUMN + 1)))
        column += repeats


def spans(cell: Element) -> tuple[int, int]:
    return count(cell, "table:number-columns-spanned"), count(cell, "table:number-rows-spanned")
