"""Where the shapes of an RTF file lie."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from .....schemas.evidence import Box
from ...common.colours import ANY, any_of, perhaps
from ..reach import Origin, Place, least_height
from .bars import Cover, Float, Line, covers
from .shapes import Shape

_TOKEN = re.compile(
    r"\{\\sn (?P<name>\w+)\}\s*\{\\sv (?P<value>-?\d{1,10})\}"
    r"|\\(?P<word>[a-z]+|\*)(?P<number>-?\d{1,9})? ?|\\'..|\\.|[{}]|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
_MARGIN = re.compile(r"(?:header|footer)[lrf]?")
#: These begin groups whose text takes no room in the flow.
_APART = ("*", "pict", "stylesheet", "fonttbl", "colortbl", "info", "footnote", "shprslt", "sp")
_UNWRAPPED, _TWIPS = 3, 20


@dataclass
class _Drawn:
    start: int
    end: int = 0
    shape: Shape = field(default_factory=Shape)
    words: dict[str, int] = field(default_factory=dict[str, int])
    """Its own control words."""

    def placed(self) -> Float:
        own = self.words
        left, top, right, bottom = (
            own.get(f"shp{side}", 0) / _TWIPS for side in ("left", "top", "right", "bottom")
        )
        is_unwrapped, is_behind = (
            own.get("shpwr", _UNWRAPPED) == _UNWRAPPED,
            bool(own.get("shpfblwtxt")),
        )
        span = range(self.start, self.end)
        place = Place((left, top, right, bottom), self._origin("x"), self._origin("y"))
        return Float(self.shape, self.start, place, is_unwrapped, is_behind, span)

    def _origin(self, axis: str) -> Origin:
        if f"shpb{axis}page" in self.words:
            return "page"
        return "margin" if f"shpb{axis}margin" in self.words else "text"


@dataclass
class _Story:
    """The body, a header or a footer."""

    start: int
    lines: list[Line] = field(default_factory=list[Line])
    drawn: list[_Drawn] = field(default_factory=list[_Drawn])
    letters: int = 0
    is_in_table: bool = False

    def end_line(self, end: int, height: float) -> None:
        self.lines.append(Line(range(self.start, end), height))
        self.start, self.letters = end, 0


@dataclass
class _Group:
    story: _Story
    drawn: _Drawn | None = None
    shape: Shape | None = None
    """In a group of shapes, the member."""
    holds: str = "flow"
    """Or else the control word that began what it holds."""


def near_bars(rtf: str) -> Callable[[int], str]:
    """Tells the paper that bars may give the text at an offset."""
    stories = _stories(rtf) if r"\shp" in rtf else []
    found, shapes = list[Cover](), list[range]()
    for number, story in enumerate(stories):
        stacked = sorted(story.drawn, key=lambda one: one.words.get("shpz", 0))
        floats = [one.placed() for one in stacked]
        found += covers(floats, story.lines, _room(rtf), number > 0) if floats else ()
        shapes += (one.words for one in floats)
    margins = [range(story.lines[0].span.start, story.start) for story in stories[1:]]

    def paper(at: int) -> str:
        if not (near := [cover for cover in found if at in cover.span]):
            return ""
        # A text box or a header is written out within one of the body's paragraphs.
        is_boxed = any(at in span for span in shapes)
        start = next((margin.start for margin in margins if at in margin), 0)
        own = (one for one in near if one.is_boxed == is_boxed and one.span.start >= start)
        return perhaps(any_of(*(cover.paper for cover in own)))

    return paper


def covers_a_picture(rtf: str) -> bool:
    """Whether a bar may lie on any."""
    starts = [found.start() for found in re.finditer(r"\\pict(?![a-z])", rtf)]
    paper = near_bars(rtf if starts else "")
    return any(ANY in paper(at) for at in starts)


def _stories(rtf: str) -> list[_Story]:
    stories = [_Story(0)]
    groups = [_Group(stories[0])]
    for token in _TOKEN.finditer(rtf):
        group, word = groups[-1], token["word"] or ""
        if token[0] == "{":
            groups.append(_Group(group.story, group.drawn, group.shape, group.holds))
        elif token[0] == "}" and len(groups) > 1:
            groups.pop()
            if group.drawn:
                group.drawn.end = token.end()
            if group.story is not groups[-1].story:
                group.story.end_line(token.end(), 0)
        elif word in ("shp", "shpgrp"):
            _begin_shape(group, token.start(), is_group=word == "shpgrp")
        elif group.drawn and group.shape:
            _describe(group, group.drawn, group.shape, token)
        elif _MARGIN.fullmatch(word) and token["number"] is None:
            stories.append(_Story(token.start()))
            groups[-1] = _Group(stories[-1])
        elif word in _APART:
            group.holds = word
        elif group.holds == "flow":
            _flow(group.story, token)
    stories[0].end_line(len(rtf), 0)
    return [story for story in stories if story.lines]


def _begin_shape(group: _Group, at: int, is_group: bool) -> None:
    if group.drawn is None:
        group.drawn = _Drawn(at)
        group.shape = group.drawn.shape
        group.story.drawn.append(group.drawn)
    else:
        group.shape = Shape()
        is_member = not is_group and group.holds != "shptxt"
        group.drawn.shape.members += [group.shape] * is_member


def _describe(group: _Group, drawn: _Drawn, shape: Shape, token: re.Match[str]) -> None:
    word, text = token["word"] or "", (token["text"] or "").strip()
    if token["name"]:
        shape.properties[token["name"]] = int(token["value"])
    elif word in ("shptxt", "shprslt", "pict", "*") and group.holds != "shprslt":
        group.holds = word
    elif word.startswith("shp") and shape is drawn.shape:
        drawn.words.setdefault(word, int(token["number"] or 0))
    elif group.holds == "shptxt":
        shape.has_words |= bool(text) or word == "u" or token[0].startswith("\\'")
    elif group.holds == "pict" and re.fullmatch(r"(?:[\da-fA-F]{2}\s*+)++", text):
        shape.picture += bytes.fromhex(text)


def _flow(story: _Story, token: re.Match[str]) -> None:
    match token["word"]:
        case "pard" | "intbl":
            story.is_in_table = token["word"] == "intbl"
        case "par" if not story.is_in_table:
            story.end_line(token.end(), least_height(story.letters))
        case "row":
            story.end_line(token.end(), least_height(0))
        case "pagebb" if token["number"] != "0":
            story.end_line(story.start, float("inf"))
        case "page" | "sect":
            story.end_line(token.end(), float("inf"))
        case _:
            story.letters += len((token["text"] or "").strip())


def _room(rtf: str) -> Box:
    """The widest that any section leaves for text."""

    def points(word: str, usual: int) -> list[float]:
        given = re.findall(rf"\\(?:{word})(?:sxn)?-?(\d{{1,9}})", rtf)
        return [int(twips) / _TWIPS for twips in given or [usual]]

    width, height = max(points("paperw|pgw", 12240)), max(points("paperh|pgh", 15840))
    left, right = (min(points(f"marg{side}", 1800)) for side in "lr")
    top, bottom = (min(points(f"marg{side}", 1440)) for side in "tb")
    return left, top, width - right, height - bottom
