"""An RTF file as blocks to be set. Places count through all of its stretches."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...common.colours import any_of, perhaps
from ..hiding import Found, Hidden, in_flow
from ..page_parts import Anchored, Block, Cell, Drawn, Page, Paragraph, Row, paragraphs
from ..word_pages import TWIPS, USUAL_PAGE, Section, cell, leading
from . import rtf_shapes
from .compound import Buffer, joined
from .floats import Margin, page_break, with_margins
from .pictures import crop_of, has_word_art, shown
from .rtf_payloads import StandIn, content, stand_ins
from .shapes import Shape, Stored

_TOKEN = re.compile(
    r"\{\\sn (?P<name>\w+)\}\s*\{\\sv (?P<value>-?\d{1,10}(?:;[-\d;(),\s]*)?)\}"
    r"|\{\\sn (?P<blip>pib|fillBlip)\}|(?P<art>\{\\sn gtextUNICODE\})"
    r"|\\(?P<word>[a-z]+|\*)(?P<number>-?\d{1,9})? ?|\\'..|\\.|[{}]|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
_HIDING = re.compile(r"\\(?:shp|shpgrp|do)(?![a-z])|\\trrh-")
_STORY = re.compile(r"(?:header|footer)[lrf]?|footnote|shptxt|dptxbxtext")
_INTEGER = re.compile(r"-?\d{1,10}")
#: These begin groups whose text takes no room in the flow, and those that only repeat another.
_APART = ("*", "stylesheet", "fonttbl", "colortbl", "info", "sp", "listtext", "pntext")
_COPIES = ("shprslt", "nonshppict", "nonesttables")
_OF_TYPE, _OF_PARAGRAPH = {"fs", "uc", "i"}, {"sb", "sa", "sl", "slmult", "li", "intbl", "pagebb"}
#: A frame's, and that of writing from the right. Its words may then be anywhere in the line.
_SCATTERING = {"absw", "posx", "rtlpar"}
_ALIGNED = {"ql": 0, "qj": 0, "qc": 0.5, "qr": 1, "clvertalc": 0.5, "clvertalb": 1}
_CHARACTERS = {"tab": "\t", "line": "\n", "page": "\f"}
#: What sets each length of `USUAL_PAGE` for the whole document, and for one section.
_PAGE = {"paperw": "pgwsxn", "paperh": "pghsxn"} | {
    name: name + "sxn" * name.startswith("marg")
    for name in ("margl", "margt", "margr", "margb", "headery", "footery")
}
_OF_SECTION = {"cols", "sbknone", *_PAGE.values()}

Settings = dict[str, float]


class _Key(NamedTuple):
    """A paragraph's. It has several spans if a text box or a note is written out within it."""

    spans: tuple[range, ...]


@dataclass
class _Story:
    """The body, a header, a footer, a note or a text box, as far as it has come."""

    blocks: list[Block] = field(default_factory=list[Block])
    spans: list[range] = field(default_factory=list[range])
    pieces: list[str] = field(default_factory=list[str])
    """Of its paragraph's text."""
    size: float = 0
    shapes: list[Anchored] = field(default_factory=list[Anchored])
    notes: list[Block] = field(default_factory=list[Block])
    cells: list[list[Block]] = field(default_factory=lambda: [[]])
    columns: list[Settings] = field(default_factory=lambda: [{}])
    """What is said of each cell of the row. The first has the row's own words too."""
    is_endnote: bool = False

    def end_paragraph(self, own: Settings, is_in_cell: bool = False) -> None:
        text, size = "".join(self.pieces), (self.size or own.get("fs", 24)) / 2 or 1
        paragraph = Paragraph(
            _Key(tuple(self.spans)),
            "\t" * any(map(own.get, _SCATTERING)) + re.sub("[\b\f]", "", text),
            size,
            own.get("q", 0),
            own.get("li", 0) / TWIPS,
            own.get("sb", 0) / TWIPS,
            own.get("sa", 0) / TWIPS,
            leading(size, int(own.get("sl", 0)), bool(own.get("slmult"))),
            shapes=self.shapes,
            page_break=page_break(text, bool(own.get("pagebb"))),
            notes=self.notes,
        )
        (self.cells[-1] if is_in_cell or own.get("intbl") else self.blocks).append(paragraph)
        self.spans, self.pieces, self.size, self.shapes, self.notes = [], [], 0, [], []

    def end_row(self) -> None:
        left, cells = self.columns[0].get("trleft", 0) / TWIPS, list[Cell]()
        for place, blocks in enumerate(self.cells):
            own = self.columns[min(place, len(self.columns) - 1)]
            right = own.get("cellx", 0) / TWIPS
            runs_on = any(word.startswith(("clvm", "cltxbt", "cltxtb")) for word in own)
            cells.append(cell(left, right, blocks, own.get("q", 0), runs_on))
            left = max(left, right)
        height, self.cells = self.columns[0].get("trrh", 0) / TWIPS, [[]]
        self.blocks.append(Row(cells, abs(height), is_fixed=height < 0))

    def finished(self, own: Settings) -> list[Block]:
        """It need not end its last paragraph or row."""
        if any(map(str.strip, self.pieces)) or self.shapes:
            self.end_paragraph(own)
        if self.cells[0]:
            self.end_row()
        return self.blocks


@dataclass
class _Group:
    story: _Story
    holds: str = "flow"
    """Or else the control word that began what it holds."""
    settings: Settings = field(default_factory=Settings)
    drawn: rtf_shapes.Drawn | None = None
    shape: Shape | None = None
    """In a group of shapes, the member."""
    close: Callable[["_Group"], object] | None = None


class Layout:
    def __init__(self, texts: Sequence[str], source: Buffer) -> None:
        self.crops: dict[str, list[float]] = {}
        self.unread: dict[str, bool] = {}
        """Both of the shapes' pictures, by their addresses. The second tells if one is shown."""
        self.has_word_art = self.is_doubted = False
        self.found: Found = {}
        self._source, self._backdrop = source, ""
        self._margins, self._sections = list[Margin](), list[Section]()
        self._endnotes, self._pictures = list[Block](), dict[int, StandIn]()
        self._paper, self._section = Settings(), Settings()
        if any(map(_HIDING.search, texts)):
            found = in_flow(self._body(texts))
            layers = with_margins(found, self._margins, self._sections[0])
            self.found, self._backdrop, is_doubted = layers
            self.is_doubted |= is_doubted
        self._spans = sorted(
            (span.start, span.stop, hidden)
            for key, hidden in self.found.items()
            for span in (key.spans if isinstance(key, _Key) else ())
        )

    def hidden(self, stretch: int, offset: int) -> Hidden:
        """Of the text at an offset in the stretch that begins there. Its paper has all shapes'."""
        last = bisect_right(self._spans, stretch + offset, key=lambda one: one[0])
        for _, stop, hidden in self._spans[last - 1 : last]:
            if stretch + offset < stop:
                paper = any_of(hidden.paper, perhaps(hidden.backdrop), self._backdrop)
                return Hidden(paper, veil=hidden.veil)
        return Hidden(self._backdrop)

    def _body(self, texts: Sequence[str]) -> Iterator[Block]:
        groups, start, is_new = [_Group(body := _Story())], 0, True
        for text in texts:
            self._pictures = dict(stand_ins(text))
            for token in _TOKEN.finditer(text):
                spans, at = groups[-1].story.spans, start + token.start()
                first = spans.pop().start if spans and spans[-1].stop == at else at
                spans.append(range(first, start + token.end()))
                self._take(token, groups)
                if body.blocks:
                    yield from [self._page()] * is_new + body.blocks
                    body.blocks, is_new = [], token["word"] == "sect"
            start += len(text)
        yield from [self._page()] * is_new + body.finished({}) + self._endnotes

    def _page(self) -> Page:
        own = self._section
        twips = (
            own.get(_PAGE[word], self._paper.get(word, usual))
            for word, usual in zip(_PAGE, USUAL_PAGE, strict=True)
        )
        section = Section.of(twips, own.get("cols", 1) > 1, "sbknone" in own)
        self._sections = self._sections or [section]
        return section.page

    def _take(self, token: re.Match[str], groups: list[_Group]) -> None:
        group, word = groups[-1], token["word"] or ""
        if token[0] == "{":
            groups.append(replace(group, close=None))
        elif token[0] == "}":
            if len(groups) > 1 and groups.pop().close and group.close:
                group.close(group)
        elif group.holds in _COPIES or word in _COPIES:
            group.holds = _COPIES[0]
        elif word in ("shp", "shpgrp") or (word == "do" and not group.drawn):
            self._begin_shape(group, word)
        elif _STORY.fullmatch(word) and token["number"] is None:
            self._begin_story(group, word)
        elif group.drawn and group.shape:
            self._describe(group, group.drawn, group.shape, token)
        elif word in ("pict", *_APART):
            group.holds = word
            if one := self._pictures.get(token.start()):
                picture = Drawn((0, 0, *one.size), picture=str(one.picture.at))
                group.story.shapes.append(Anchored([picture], one.size))
        elif group.holds == "flow":
            self._flow(group, token)

    def _begin_story(self, group: _Group, word: str) -> None:
        outer, drawn = group.story, group.drawn
        shape = drawn and (drawn.latest if group.shape is drawn.shape else group.shape)

        def close(group: _Group) -> None:
            blocks = group.story.finished(group.settings)
            if word == "footnote" and group.story.is_endnote:
                self._endnotes += blocks
            elif word == "footnote":
                outer.notes += blocks
            elif word.startswith(("header", "footer")):
                self._margins.append(Margin(blocks, word.startswith("footer")))
            elif shape:
                shape.blocks = blocks
                shape.has_words = any(p.text.strip() or p.shapes for p in paragraphs(blocks))

        group.story, group.holds, group.drawn, group.close = _Story(), "flow", None, close
        group.settings = {name: group.settings[name] for name in _OF_TYPE & {*group.settings}}

    def _begin_shape(self, group: _Group, word: str) -> None:
        if group.drawn:
            group.shape = Shape()
            group.drawn.shape.members += [group.shape] * (word == "shp")
            return
        drawn = group.drawn = rtf_shapes.OldDrawn() if word == "do" else rtf_shapes.Drawn()
        story, is_removed, group.shape = group.story, group.settings.get("i"), drawn.shape

        def close(group: _Group) -> None:
            if is_removed:
                return
            one = drawn.placed()
            # Of two at one level, the later lies on top.
            story.shapes.append(one._replace(level=one.level + len(story.shapes) / 1e6).anchored())
            story.pieces.append("\b")
            self.is_doubted |= drawn.is_unplaced
            self.has_word_art |= has_word_art(one.shape)
            for shape, is_barred in shown(one.shape):
                self.unread.pop(shape.picture.address, None)
                self.unread |= {shape.picture.address: True} if is_barred else {}
                self.crops |= {shape.picture.address: crop} if any(crop := crop_of(shape)) else {}

        group.close = close

    def _describe(
        self, group: _Group, drawn: rtf_shapes.Drawn, shape: Shape, token: re.Match[str]
    ) -> None:
        word = token["word"] or ""
        if name := token["name"]:
            first, *more = map(int, _INTEGER.findall(token["value"]))
            if name == "pVerticies":
                shape.points = list(zip(more[1::2], more[2::2], strict=False))
            shape.steps = more[1:] if name == "pSegmentInfo" else shape.steps
            shape.properties[name] = first
        elif token["art"]:
            shape.properties["gtextUNICODE"] = 1
        elif token["blip"] or word == "*":
            group.holds = word or "blip"
        elif word.startswith(drawn.PREFIXES) and shape is drawn.shape:
            drawn.take(word, int(token["number"] or 0))
        elif group.holds == "blip" and (one := self._pictures.get(token.start())):
            at = one.picture.at
            shape.picture = Stored(joined(content(self._source, at)), str(at))
            shape.properties["pib"] = 1
            self.unread[str(at)] = False

    def _flow(self, group: _Group, token: re.Match[str]) -> None:
        story, word, own = group.story, token["word"] or "", group.settings
        number = int(token["number"] or 1)
        match word:
            case "pard":
                group.settings = {name: own[name] for name in _OF_TYPE & {*own}}
            case "plain":
                group.settings = own | {"fs": 24, "i": 0}
            case "par" | "sect" | "nestcell":
                story.end_paragraph(own)
            case "cell":
                story.end_paragraph(own, is_in_cell=True)
                story.cells.append([])
            case "row":
                story.end_row()
            case "ftnalt":
                story.is_endnote = True
            case "trowd":
                story.columns = [{}]
            case "sectd":
                self._section = {}
            case _ if word in _OF_SECTION or word in _PAGE:
                (self._section if word in _OF_SECTION else self._paper)[word] = number
            case _ if word.startswith(("cl", "cellx", "trleft", "trrh")):
                story.columns[-1] |= {"q": _ALIGNED[word]} if word in _ALIGNED else {word: number}
                story.columns += [{}] * (word == "cellx")
            case _ if word in _ALIGNED:
                group.settings = own | {"q": _ALIGNED[word]}
            case _ if word in _OF_TYPE or word in _OF_PARAGRAPH or word in _SCATTERING:
                group.settings = own | {word: number}
            case _ if not own.get("i"):
                is_a_letter = token[0].startswith("\\'") or (word == "u" and own.get("uc") == 0)
                text = re.sub("[\r\n]", "", token["text"] or "x" * is_a_letter)
                story.pieces.append(text or _CHARACTERS.get(word, ""))
                story.size = max(story.size, own.get("fs", 24) * bool(text.strip()))
            case _:
                pass
