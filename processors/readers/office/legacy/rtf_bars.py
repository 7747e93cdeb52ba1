"""Where the shapes of an RTF file lie. Places count through all of its stretches."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from operator import attrgetter

from .....schemas.evidence import Box
from ...common.colours import any_of, perhaps
from ...common.items import Item
from ..reach import least_height
from .bars import IN_DOUBT, Cover, Margin, covers, is_logo
from .compound import Buffer, joined
from .lines import CENTRED, LEFT, RIGHT, SCATTERED, Line, Lines, pitch, spread
from .pictures import pictures
from .rtf_payloads import Picture, content
from .rtf_shapes import TWIPS, Drawn, OldDrawn
from .shapes import Shape, Stored

_TOKEN = re.compile(
    r"\{\\sn (?P<name>\w+)\}\s*\{\\sv (?P<value>-?\d{1,10})\}"
    r"|\{\\sn (?P<blip>pib|fillBlip)\}"
    r"|\\(?P<word>[a-z]+|\*)(?P<number>-?\d{1,9})? ?|\\'..|\\.|[{}]|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
_DRAWING = re.compile(r"\\(?:shp|shpgrp|do)(?![a-z])")
_MARGIN = re.compile(r"(?:header|footer)[lrf]?")
#: These begin groups whose text takes no room in the flow.
_APART = ("*", "pict", "stylesheet", "fonttbl", "colortbl", "info", "footnote", "shprslt", "sp")
_SETTINGS = {"fs", "uc", "sb", "sa", "sl", "slmult", "li"}
_ALIGNMENTS = {"ql": LEFT, "qj": LEFT, "qc": CENTRED, "qr": RIGHT}
_SCATTERING = {"tab", "line", "absw", "posx", "rtlpar"}


@dataclass
class _Story:
    """The body, a header or a footer."""

    start: int
    name: str = ""
    """The control word that begins a header or a footer."""
    lines: Lines = field(default_factory=Lines)
    drawn: list[Drawn] = field(default_factory=list[Drawn])
    addresses: list[str] = field(default_factory=list[str])
    """Of its shapes' pictures."""
    letters: int = 0
    size: int = 0
    words: set[str] = field(default_factory=set[str])
    """Those in the line so far that bear on its shape."""
    is_in_table: bool = False
    text: str = ""
    """Of a header's or footer's line so far."""

    def end_line(self, end: int, height: float, settings: dict[str, int]) -> None:
        size = (self.size or settings.get("fs", 24)) / 2
        is_tall = bool(self.words & {"row", "pict", "line"})
        self.lines.append(
            Line(
                self.start,
                end,
                height,
                self.letters + ("pict" in self.words),
                size,
                pitch(size, settings.get("sl", 0), bool(settings.get("slmult"))),
                settings.get("sb", 0) / TWIPS,
                settings.get("sa", 0) / TWIPS,
                settings.get("li", 0) / TWIPS,
                SCATTERED if self.words else settings.get("q", LEFT),
                is_tall,
                *spread("" if "row" in self.words else self.text, settings.get("q", LEFT)),
            )
        )
        self.start, self.letters, self.size, self.words, self.text = end, 0, 0, set(), ""


@dataclass
class _Group:
    story: _Story
    drawn: Drawn | None = None
    shape: Shape | None = None
    """In a group of shapes, the member."""
    holds: str = "flow"
    """Or else the control word that began what it holds."""
    settings: dict[str, int] = field(default_factory=dict[str, int])


class Bars:
    def __init__(self, texts: Sequence[str], source: Buffer) -> None:
        stories = _stories(texts, source) if any(map(_DRAWING.search, texts)) else []
        room, margins = _page(texts if stories else [])
        self._covers, self._shapes, self._logos = list[Cover](), list[range](), list[range]()
        self.pictures: dict[str, Item | None] = {at: None for s in stories for at in s.addresses}
        """Those of the shapes, by their addresses. None for one that is not shown."""
        self.has_word_art = False
        for story in stories:
            floats = [one.placed() for one in sorted(story.drawn, key=attrgetter("level"))]
            margin = margins[story.name.startswith("footer")] if story.name else None
            self._covers += covers(floats, story.lines, room, margin)
            self._shapes += (one.words for one in floats)
            self._logos += (one.words for one in floats if margin and is_logo(one, room))
            self.pictures |= (pair for one in floats for pair in pictures(one.shape))
            self.has_word_art |= any(one.shape.has_word_art for one in floats)
        self._logos.sort(key=attrgetter("start"))
        self._margins = [range(story.lines[0].start, story.start) for story in stories[1:]]
        self.leave_a_doubt = any(cover.paper == IN_DOUBT for cover in self._covers)

    def is_in_a_logo(self, at: int) -> bool:
        last = bisect_right(self._logos, at, key=attrgetter("start"))
        return any(at in span for span in self._logos[last - 1 : last])

    def paper(self, stretch: range) -> Callable[[int], str]:
        """Tells the paper that bars may give the text at an offset in this stretch."""

        def is_here(span: range) -> bool:
            return span.start < stretch.stop and span.stop > stretch.start

        found = [cover for cover in self._covers if cover.paper and is_here(cover.span)]
        shapes = list(filter(is_here, self._shapes))

        def paper(offset: int) -> str:
            at = stretch.start + offset
            if not (near := [cover for cover in found if at in cover.span]):
                return ""
            # A text box or a header is written out within one of the body's paragraphs.
            is_boxed = any(at in span for span in shapes)
            last = bisect_right(self._margins, at, key=attrgetter("start"))
            start = next((one.start for one in self._margins[last - 1 : last] if at in one), 0)
            own = (one for one in near if one.is_boxed == is_boxed and one.span.start >= start)
            return perhaps(any_of(*(cover.paper for cover in own)))

        return paper


def _tokens(texts: Iterable[str]) -> Iterator[tuple[int, re.Match[str]]]:
    start = 0
    for text in texts:
        for token in _TOKEN.finditer(text):
            yield start + token.end(), token
        start += len(text)


def _stories(texts: Sequence[str], source: Buffer) -> list[_Story]:
    stories, end = [_Story(0)], 0
    groups = [_Group(stories[0])]
    for end, token in _tokens(texts):
        group, word = groups[-1], token["word"] or ""
        if token[0] == "{":
            groups.append(
                _Group(group.story, group.drawn, group.shape, group.holds, group.settings)
            )
        elif token[0] == "}" and len(groups) > 1:
            groups.pop()
            if group.drawn:
                group.drawn.end = end
            if group.story is not groups[-1].story:
                group.story.end_line(end, 0, group.settings)
        elif word in ("shp", "shpgrp") or (word == "do" and not group.drawn):
            _begin_shape(group, end - len(token[0]), word)
        elif group.drawn and group.shape:
            _describe(group, group.drawn, group.shape, token, source)
        elif _MARGIN.fullmatch(word) and token["number"] is None:
            stories.append(_Story(end - len(token[0]), word))
            groups[-1] = _Group(stories[-1])
        elif word in _APART:
            group.holds = word
            group.story.words |= {word} & {"pict"}
        elif group.holds == "flow":
            _flow(group, token, end)
    stories[0].end_line(end, 0, {})
    return [story for story in stories if len(story.lines)]


def _begin_shape(group: _Group, at: int, word: str) -> None:
    if group.drawn is None:
        group.drawn = OldDrawn(at) if word == "do" else Drawn(at)
        group.shape = group.drawn.shape
        group.story.drawn.append(group.drawn)
    else:
        group.shape = Shape()
        is_member = word == "shp" and group.holds != "shptxt"
        group.drawn.shape.members += [group.shape] * is_member


def _describe(
    group: _Group, drawn: Drawn, shape: Shape, token: re.Match[str], source: Buffer
) -> None:
    word, text = token["word"] or "", (token["text"] or "").strip()
    word = "shptxt" if word == "dptxbxtext" else word
    if token["name"]:
        shape.properties[token["name"]] = int(token["value"])
    elif token["blip"] and group.holds != "shprslt":
        group.holds = "blip"
    elif word == "pict" and group.holds == "blip":
        pass
    elif word in ("shptxt", "shprslt", "pict", "*") and group.holds != "shprslt":
        if word == "pict" and group.holds == "shptxt":
            (drawn.latest if shape is drawn.shape else shape).has_words = True
        group.holds = word
    elif word.startswith(drawn.PREFIXES) and shape is drawn.shape:
        drawn.take(word, int(token["number"] or 0))
    elif group.holds == "shptxt":
        if text or word == "u" or token[0].startswith("\\'"):
            (drawn.latest if shape is drawn.shape else shape).has_words = True
    elif group.holds == "blip" and re.fullmatch(r"[\da-f]{32}", text):
        at = Picture.of(bytes.fromhex(text)).at
        shape.picture = Stored(joined(content(source, at)), str(at))
        shape.properties["pib"] = 1
        group.story.addresses.append(str(at))


def _flow(group: _Group, token: re.Match[str], end: int) -> None:
    story, word, own = group.story, token["word"], group.settings
    match word:
        case "pard":
            story.is_in_table = False
            group.settings = {name: own[name] for name in ("fs", "uc") if name in own}
        case "plain":
            group.settings = own | {"fs": 24}
        case "intbl":
            story.is_in_table = True
        case "par" if not story.is_in_table:
            story.end_line(end, least_height(story.letters), own)
        case "row":
            story.words.add(word)
            story.end_line(end, least_height(0), own)
        case "pagebb" if token["number"] != "0":
            story.lines.append(Line(story.start, story.start, inf))
        case "page" | "sect":
            story.end_line(end, inf, own)
        case _ if word in _SETTINGS:
            group.settings = own | {word: int(token["number"] or 0)}
        case _ if word in _ALIGNMENTS:
            group.settings = own | {"q": _ALIGNMENTS[word]}
        case _ if word in _SCATTERING:
            story.words.add(word)
            story.text += {"tab": "\t", "line": "\v"}.get(word, "") if story.name else ""
        case _:
            is_a_letter = token[0].startswith("\\'") or (word == "u" and own.get("uc") == 0)
            story.text += (token["text"] or "x" * is_a_letter) if story.name else ""
            if letters := len((token["text"] or "").strip()) + is_a_letter:
                story.letters += letters
                story.size = max(story.size, own.get("fs", 24))


def _page(texts: Sequence[str]) -> tuple[Box, list[Margin]]:
    """The widest room that any section leaves for text, then its header and its footer."""

    def points(word: str, usual: int) -> list[float]:
        pattern = rf"\\(?:{word})(?:sxn)?-?(\d{{1,9}})"
        given = {twips for text in texts for twips in re.findall(pattern, text)}
        return [int(twips) / TWIPS for twips in given or [usual]]

    width, height = max(points("paperw|pgw", 12240)), max(points("paperh|pgh", 15840))
    left, right = (min(points(f"marg{side}", 1800)) for side in "lr")
    top, bottom = (min(points(f"marg{side}", 1440)) for side in "tb")
    header, footer = (min(points(f"{name}y", 720)) for name in ("header", "footer"))
    margins = [Margin(header, False), Margin(height - footer, True)]
    return (left, top, width - right, height - bottom), margins
