"""One pass over an RTF file's groups, which gives anydoc each run and picture as it is shown."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...common.colours import concealment, faded
from ...common.items import Item
from ..hiding import Hidden

_TABLE = re.compile(r"\{\\colortbl([^{}]*)\}")
_CHANNELS = re.compile(r"\\red(\d+) ?\\green(\d+) ?\\blue(\d+)")
_ASIDE = re.compile(r"footnote|annotation|(?:header|footer)[lrf]?")
_TOKEN = re.compile(
    r"(?P<blip>\\sp\s*\{\\sn (?:pib|fillBlip)\}\s*\{\\sv(?=[^}]{0,99}\\pict))|"
    r"(?P<text>(?:\\u-?\d+ ?|\\'..|\\[\\{}~_]|[^\\{}])++)|\\(?P<word>[a-z]+|\*)(?P<number>-?\d+)? ?"
    r"|\\.|[{}]",
    re.DOTALL,
)
#: These begin groups that hold no text, but for that of the boxes and asides in them.
_NO_TEXT = ("*", "pict", "stylesheet", "fonttbl", "colortbl", "info", "fldinst")
_BOXES = ("shptxt", "dptxbxtext")
#: A group that begins so is passed over.
_SKIPPED = r"\*\skipped "
_COLOURS = {"cf": "ink", "highlight": "marker", "chcbpat": "run", "cb": "run", "cbpat": "paragraph"}


class Run(NamedTuple):
    rtf: str
    font: str | None
    """Its number."""
    is_raised: bool
    unseen: Item | None
    """What stands in for it, if it may have the colour behind it or lie under a bar."""


@dataclass
class _Line:
    """The paragraph that the main text, a note or a text box has come to."""

    is_apart: bool = False
    is_counted: bool = False
    saved: str = ""
    """The number that it was saved with."""
    is_listed: bool = False
    """Whether a list was named after that."""


@dataclass
class _Look:
    line: _Line = field(default_factory=_Line)
    listed: int = 0
    level: int = 0
    is_label: bool = False
    is_removed: bool = False
    colours: dict[str, str | None] = field(default_factory=dict[str, str | None])
    font: str | None = None
    is_raised: bool = False
    is_in_cell: bool = False
    is_aside: bool = False
    is_text: bool = True
    is_fallback: bool = False
    """A shape again, for programs that know only those of Word 6."""
    blips: list[str] = field(default_factory=list[str])
    """The pictures of the shape that it is in."""


def rewritten(
    rtf: str,
    page: str,
    barred: Callable[[int], Hidden],
    change: Callable[[Run], str],
    label: Callable[[int, int, str, bool], str],
) -> str:
    """`page` is the paper of all the text, and `barred` tells what shapes do to it at an offset.

    `label` is told each item's list, level and saved number, and whether it is outside the body.
    """
    entries = map(_CHANNELS.search, "".join(_TABLE.findall(rtf)[:1]).split(";"))
    palette = {n: f"rgb({','.join(found.groups())})" for n, found in enumerate(entries) if found}
    looks, cells, cell = [_Look()], list[str | None]([None]), 0

    def paper(look: _Look) -> str:
        shades = [look.colours.get(name) for name in ("marker", "run", "paragraph")]
        return next(filter(None, shades + cells[cell : cell + look.is_in_cell]), page)

    def counted(look: _Look) -> str:
        line = look.line
        if line.is_counted or look.is_removed or not (look.listed or line.saved):
            return ""
        line.is_counted = True
        return label(look.listed, look.level, line.saved, line.is_apart)

    def passed(token: re.Match[str]) -> str:
        nonlocal cell
        look, word = looks[-1], token["word"]
        number = int((token["number"] or "0")[:9])
        colour = palette.get(number or -1)
        if token["text"] and look.is_text and token[0].strip():
            # Text of the automatic colour turns white on dark shading, but not under a marker.
            ink = look.colours.get("ink") or ("black" if look.colours.get("marker") else "")
            own, near = paper(look), barred(token.start())
            unseen = concealment(ink, own) or concealment(ink or "black", near.paper)
            unseen = unseen or faded(ink, own, near.veil)
            shown = change(Run(token[0], look.font, look.is_raised, unseen))
            look.line.saved += shown.lstrip() * (look.is_label and not look.is_removed)
            return token[0] if look.is_label else counted(look) + shown
        if word in ("par", "cell", "nestcell") and look.is_text:
            if look.is_removed and word == "par":
                return "{}"  # It runs into the next.
            counted(look)
            look.line.is_counted, look.line.saved = False, ""
        elif word in _BOXES or _ASIDE.fullmatch(word or ""):
            look.line, look.listed, look.is_text = _Line(is_apart=True), 0, True
        match word or token[0]:
            case _ if token["blip"]:
                # anydoc passes over a shape's picture, but not its text. The 0 tells it from a box.
                look.blips.append(token[0])
                looks.append(replace(look))
                return r"\shptxt0{"
            case "shp" | "shpgrp":
                look.blips = []
            case "shprslt":
                look.is_fallback = True
                return _SKIPPED if look.blips else token[0]
            case "pict" if look.is_removed:
                look.is_text = False
                return _SKIPPED
            case "dibitmap" | "wbitmap" | "macpict" | "pmmetafile":
                return r"\pngblip "  # anydoc would drop these in silence. It has only a stand-in.
            case "{":
                looks.append(replace(look))
            case "}" if len(looks) > 1:
                looks.pop()
            case "plain":
                look.colours = {"paragraph": look.colours.get("paragraph")}
                look.font, look.is_raised, look.is_removed = None, False, False
            case "i":
                look.is_removed = token["number"] != "0"
            case "f":
                look.font = token["number"]
            case "super" | "sub" | "nosupersub":
                look.is_raised = word == "super" and token["number"] != "0"
            case "pard":
                look.colours, look.is_in_cell = look.colours | {"paragraph": None}, False
                look.listed = look.level = 0
                # LibreOffice puts the numbers of a note's items before the paragraph it hangs on.
                look.line.saved *= not look.line.is_listed
            case "intbl":
                look.is_in_cell = True
            case "trowd":
                cells[:] = [None]
            case "clcbpat":
                cells[-1] = colour
            case "cellx":
                cells.append(None)
            case "cell" if look.is_aside:
                cell += 1
                return r"\line "  # anydoc would run these cells together.
            case "listtext" | "pntext":
                look.is_label, look.line.saved, look.line.is_listed = True, "", False
                return _SKIPPED
            case "ls":
                look.listed, look.line.is_listed = number, not look.is_label
                return r"\ls0 " if look.line.is_apart else token[0]
            case "ilvl":
                look.level = number
            case "dptxbxtext" if not look.is_fallback:
                return r"\shptxt "  # anydoc knows only the newer text box.
            case "cell" | "row":
                cell = cell + 1 if word == "cell" else 0
            case _ if word in _COLOURS:
                look.colours = look.colours | {_COLOURS[word]: colour}
            case _:
                look.is_aside |= bool(_ASIDE.fullmatch(word or ""))
                look.is_text &= word not in _NO_TEXT
        return token[0]

    return _TOKEN.sub(passed, rtf)
