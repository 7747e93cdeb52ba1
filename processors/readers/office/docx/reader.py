"""Word documents, as Word shows them with every tracked change accepted.

python-docx's own `paragraph.text` skips insertions, content controls and text boxes, and repeats
merged cells, so this walks the XML.
"""

from collections import deque
from collections.abc import Iterable, Iterator

from .....schemas.evidence import BlockKind
from ...common.colours import concealment, leaves_out
from ...common.items import (
    HIDDEN_TEXT,
    PICTURE,
    Item,
    Passage,
    collect,
    numbered,
)
from ...common.symbol_fonts import as_shown
from ...common.tables import table
from ...common.titles import with_bold_titles
from ...common.turns import attributed
from ...contract import Job, Piece, Reading
from ...formats import DOCX
from .. import drawings
from ..enclosed import embedded_file, embedded_picture
from ..equations import M, linear
from ..field_numbers import FieldNumbers
from ..fields import Fields, drawn_from
from ..hiding import COVERED, Found, Hidden
from ..ooxml import A, Element, Part, R, choose_alternatives, local_name, main_part
from .backdrops import Backdrops, is_out_of_sight
from .body import Body
from .layout import Asides, Layout
from .runs import character, field_mark, styled, unseen
from .styles import (
    Numbering,
    Properties,
    W,
    children,
    heading_level,
    is_bold,
    is_on,
    kind_of,
    properties,
    styles,
)
from .tables import rows_of
from .vml import fraction, is_picture

_P, _RUN, _TEXT, _PPR, _RPR = (f"{W}{name}" for name in ("p", "r", "t", "pPr", "rPr"))
_REMOVED = {f"{W}del", f"{W}moveFrom"}
_ASIDES: dict[str, BlockKind] = {
    "footnote": "footnote",
    "endnote": "footnote",
    "comment": "comment",
}
_SIDES = "left", "top", "right", "bottom"
_SEEN = Hidden()
_LINKED_GRAPHICS = ("chart", "chartex", "diagram")
_MARGINS: dict[str, BlockKind] = {f"{W}headerReference": "header", f"{W}footerReference": "footer"}


def read(job: Job, piece: Piece | None) -> Reading:
    with main_part(job) as part:
        return collect(attributed(numbered(_Document(part).items())), DOCX.decoder)


class _Document:
    """One pass through a document, with what must be remembered along the way."""

    def __init__(self, main: Part) -> None:
        self.main = main
        self.body = Body(main)
        self.styles = styles([part.xml() for part in main.parts("styles")])
        self.numbering = Numbering([choose_alternatives(p.xml()) for p in main.parts("numbering")])
        self.fields, self.numbers = Fields(), FieldNumbers(self.numbering.counts)
        self.bold: set[Passage] = set()
        self.asides: Asides = {
            (name, note.get(f"{W}id", "")): (part, note)
            for name in _ASIDES
            for part in main.parts(f"{name}s")
            for note in choose_alternatives(part.xml())
        }
        self.margins = list(self._margins())
        self.layout = Layout(main, self.styles, self.asides)
        self.in_margins = {
            root: self.layout.margin(part, root, self.body.settings)
            for _, part, root in self.margins
        }
        self.hidden: Found = {}
        """What shapes hide of the paragraphs and pictures that are being read."""
        self.backdrops: Backdrops

    def items(self) -> Iterator[Item]:
        yield from with_bold_titles(self._blocks(self._elements(), self.main), self.bold)
        # Replies, and comments that programs add, may have no mark in the text.
        for name, note_id in list(self.asides):
            if name == "comment":
                yield from self._aside(name, note_id)
        yield from dict.fromkeys(
            Passage(item.text, kind) if isinstance(item, Passage) else item
            for kind, part, root in self.margins
            for item in self._margin(root, part)
        )

    def _margin(self, root: Element, part: Part) -> Iterator[Item]:
        self.hidden = self.in_margins[root][0]
        return self._blocks(root, part)

    def _elements(self) -> Iterator[Element]:
        margins = {root: paper for root, (_, paper) in self.in_margins.items()}
        ending: Found = {}
        if self.body.settings.find(f"{W}endnoteReference") is not None:
            # An endnote is read where it hangs, but stands after a long document's last stretch.
            ending = self.layout.body(self.main, deque(self.body.stretches(), 1)[0][0], True)
        for root, own in self.body.stretches():
            self.backdrops = Backdrops(self.main, root, margins, self.layout.colours)
            self.hidden = ending | self.layout.body(self.main, root, self.body.is_short)
            yield from own

    def _margins(self) -> Iterator[tuple[BlockKind, Part, Element]]:
        """The headers and footers that some page shows."""
        settings = [properties(part.xml()) for part in self.main.parts("settings")]
        sections = [properties(section) for section in self.body.settings.iter(f"{W}sectPr")]
        in_use = {
            "first": any(is_on(section, "titlePg") for section in sections),
            "even": any(is_on(setting, "evenAndOddHeaders") for setting in settings),
        }
        for reference in self.body.settings.iter(*_MARGINS):
            link = self.main.links.get(reference.get(f"{R}id", ""))
            if link and in_use.get(reference.get(f"{W}type", ""), True):
                yield _MARGINS[str(reference.tag)], link[1], choose_alternatives(link[1].xml())

    def _blocks(self, container: Iterable[Element], part: Part) -> Iterator[Item]:
        pieces: list[str] = []
        after: list[Item] = []
        for child in children(container):
            if child.tag == _P:
                own = properties(child.find(_PPR))
                style = self.styles.get(own.get("pStyle", ""), {})
                shading = {"shd": own["shd"]} if "shd" in own else {}
                self._inline(child, style | shading, part, pieces, after)
                if own.get("dropCap", "none") != "none" or (
                    "rPr" in own and _runs_into_next_paragraph(child)
                ):
                    continue
                yield from self._paragraph("".join(pieces), style | own, child, part)
                # Asides come first, to share the paragraph's location and not a text box's.
                yield from sorted(after, key=lambda i: not (isinstance(i, Passage) and i.is_aside))
                pieces, after = [], []
            elif child.tag == f"{W}tbl":
                yield from table(
                    *rows_of(child, self.styles, lambda cell: list(self._blocks(cell, part)))
                )
            elif child.tag in (f"{W}altChunk", f"{W}subDoc"):
                yield embedded_file(part.linked(child.get(f"{R}id")))
        text, gaps = self.numbers.filled("".join(pieces))
        yield from (Passage(text), *gaps, *after)

    def _paragraph(self, text: str, look: Properties, element: Element, part: Part) -> list[Item]:
        text = text.strip().replace("~~~~", "")
        kind = kind_of(look)
        is_section_break = "sectPr" in look and not text
        number, depth = (None if is_section_break else self.numbering.advance(look)) or ("", None)
        if kind == "paragraph" and depth:
            kind = "list-item"
        elif element.find(f"{M}oMathPara") is not None:
            kind = "equation"
        level = heading_level(look) if kind == "heading" else depth
        text, gaps = self.numbers.filled(
            text,
            part is self.main and next(element.iterancestors(f"{W}txbxContent"), None) is None,
            level if kind == "heading" else None,
            self.numbering.counts.last if depth else None,
        )
        passage = Passage(f"{number} {text}" if number and text else text, kind, level=level)
        if (
            len(text) < 100
            and kind in ("paragraph", "list-item")
            and is_bold(element, look, self.styles)
        ):
            self.bold.add(passage)
        return [passage, *gaps]

    def _inline(
        self, element: Element, style: Properties, part: Part, pieces: list[str], after: list[Item]
    ) -> None:
        """Add a paragraph's text to `pieces`, and what hangs on it to `after`."""
        for child in element:
            tag = child.tag
            if tag == _RUN:
                pieces.append(self._run(child, style, part, after))
            elif tag in (f"{M}oMath", f"{M}oMathPara"):
                pieces.append(linear(child))
            elif tag in _REMOVED:
                self._drop_comments(child)
            elif tag == f"{W}fldSimple" and not child.xpath("*/*[local-name()!='rPr']"):
                shown = drawn_from(child.get(f"{W}instr", ""))
                pieces += [] if self.fields.in_instruction else [shown]
            elif tag != _PPR and len(child):
                self._inline(child, style, part, pieces, after)

    def _run(self, run: Element, style: Properties, part: Part, after: list[Item]) -> str:
        look, text = style, ""
        hanging: list[Item] = []
        for child in run:
            tag = child.tag
            if tag == _RPR:
                own = properties(child)
                look = style | self.styles.get(own.get("rStyle", ""), {}) | own
            elif tag == f"{W}fldChar":
                text += field_mark(child, self.fields)
            elif tag == f"{W}instrText" or (tag == _TEXT and self.fields.in_outer_instruction):
                why = unseen(run, look, self.styles, self.backdrops, _SEEN)
                self.fields.instruct(child.text or "", not leaves_out(why))
            elif self.fields.in_outer_instruction:
                # An instruction's own words are not `w:t`, so only a nested field's result needs
                # hiding, and a field that is never closed cannot swallow the rest of the document.
                continue
            elif tag == _TEXT:
                text += as_shown(self.fields.result(child.text or ""), look.get("font", ""))
            elif (name := local_name(child)) in ("drawing", "pict", "object"):
                hanging += self._drawing(child, part)
            elif name.removesuffix("Reference") in _ASIDES:
                hanging += self._aside(name.removesuffix("Reference"), child.get(f"{W}id", ""))
            else:
                text += self.fields.result(character(child))
        if is_on(look, "vanish"):
            # Word hides the mark of a comment, not the comment.
            hanging = [i if _is_comment(i) else HIDDEN_TEXT for i in hanging]
        after += hanging
        if not text.strip():
            return styled(text, look)
        own = self.hidden.get(next(run.iterancestors(_P), None), _SEEN) if self.hidden else _SEEN
        blended = unseen(run, look, self.styles, self.backdrops, own)
        for why in filter(None, [blended, concealment("", own.paper)]):
            after += [] if why in after[-1:] else [why]
            if leaves_out(why):
                self.numbers.leave_out(text)
                return ""
        return styled(text, look)

    def _drawing(self, element: Element, part: Part) -> Iterator[Item]:
        for child in element.iterchildren("*"):
            name, hidden = local_name(child), self.hidden.get(child, _SEEN)
            if name == "docPr" and child.get("hidden") in ("1", "true"):
                yield HIDDEN_TEXT
                return
            if is_out_of_sight(child):
                yield HIDDEN_TEXT
            elif name == "txbxContent":
                yield from self._blocks(child, part)
            elif name == "txBody":
                yield from drawings.paragraphs(child)
            elif name == "textpath":
                yield Passage(child.get("string", "").strip())
            elif name in ("pic", "blipFill"):
                for blip in child.iter(f"{A}blip"):
                    blip.set(COVERED, self.hidden.get(blip, _SEEN).written())
                yield from drawings.picture(child, part)
            elif is_picture(child):
                # An object's picture only stands for it.
                if not any(True for _ in child.iterancestors(f"{W}object")):
                    crop = (fraction(child.get(f"crop{side}", "")) for side in _SIDES)
                    yield from embedded_picture(part.linked(child.get(f"{R}id")), (*crop,), hidden)
            elif name in ("OLEObject", "objectEmbed", "objectLink", "control"):
                yield embedded_file(part.linked(child.get(f"{R}id")))
            elif name == "contentPart":  # Handwriting.
                yield PICTURE
            elif name == "graphicData" and child.get("uri", "").endswith(_LINKED_GRAPHICS):
                yield from filter(None, [why := concealment("", hidden.as_a_whole)])
                yield from () if leaves_out(why) else drawings.graphic(child, part)
            else:
                yield from self._drawing(child, part)

    def _aside(self, name: str, note_id: str) -> Iterator[Item]:
        if (name, note_id) not in self.asides:
            return
        part, note = self.asides.pop((name, note_id))
        author = note.get(f"{W}author") or None
        for item in self._blocks(note, part):
            is_text = isinstance(item, Passage)
            yield (Passage(item.text, _ASIDES[name], author, is_aside=True) if is_text else item)

    def _drop_comments(self, removed: Element) -> None:
        for reference in removed.iter(f"{W}commentReference"):
            self.asides.pop(("comment", reference.get(f"{W}id", "")), None)


def _runs_into_next_paragraph(paragraph: Element) -> bool:
    """Whether a tracked change has removed the mark that ends it."""
    return any(change.tag in _REMOVED for change in paragraph.iterfind(f"{_PPR}/{_RPR}/*"))


def _is_comment(item: Item) -> bool:
    return isinstance(item, Passage) and item.kind == "comment"
