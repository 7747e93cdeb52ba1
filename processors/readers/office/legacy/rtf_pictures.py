"""The pictures of an RTF file. anydoc passes over those of shapes, and reads deleted ones."""

import re
from dataclasses import dataclass, field

from ...common.items import PICTURE, Item
from .compound import Buffer, release
from .pictures import Repeats, enclosed
from .rtf_layout import Layout
from .rtf_looks import SKIPPED
from .rtf_payloads import Picture, content

_STAND_IN = re.compile(r"\\\\|\\blipuid ?\w+|(?P<start>\\pict(?![a-z]))| (?P<hex>[\da-f]{32})\}")
_MEASURE = re.compile(r"\\pic(crop[ltrb]|[wh]goal)(-?\d{1,9})")
_TOKEN = re.compile(
    r"\\[\\{}]|[{}]|(?P<blip>\\sp\s*\{\\sn (?:pib|fillBlip)\}\s*\{\\sv(?![a-z]))"
    r"|\\(?P<word>shp|shpgrp|shprslt|pict|plain|i\d?)(?![a-z\d])"
    r"|(?P<kind>\\(?:dibitmap|wbitmap|macpict|pmmetafile)\d*)"
)


class Pictures:
    def __init__(self, source: Buffer, layout: Layout) -> None:
        self._source, self._layout, self._repeats = source, layout, Repeats()

    def within(self, rtf: str) -> dict[int, list[Item]]:
        """What stands for each of a stretch's, by where it is stored."""
        found: dict[int, list[Item]] = {}
        start = 0
        for token in _STAND_IN.finditer(rtf) if r"\pict" in rtf else ():
            if token["start"]:
                start = token.end()
            elif token["hex"] and start:
                picture = Picture.of(bytes.fromhex(token["hex"]))
                found[picture.at] = self._items(picture, _crop(rtf[start : token.start()]))
                start = 0
        release(self._source)
        return found

    def _items(self, picture: Picture, crop: list[float]) -> list[Item]:
        address, layout = str(picture.at), self._layout
        if address in layout.unread:
            return [PICTURE] * layout.unread[address]
        # Word crops a shape, and LibreOffice the picture in it.
        items = enclosed(address, picture.size, layout.crops.get(address, crop), layout.found)
        return [self._repeats.first(item, content(self._source, picture.at)) for item in items]


def _crop(words: str) -> list[float]:
    """Its margins and its size are both given as they are before it is scaled."""
    own = {name: int(twips) for name, twips in _MEASURE.findall(words)}
    sizes = [own.get(f"{side}goal", 0) for side in "whwh"]
    return [
        own.get(f"crop{side}", 0) / size if size else 0
        for side, size in zip("ltrb", sizes, strict=True)
    ]


@dataclass
class _Group:
    is_removed: bool = False
    blips: list[str] = field(default_factory=list[str])
    """Those of the shape that it is in."""


def inlined(rtf: str) -> str:
    """Of text that is `italicised`. A shape's picture becomes its text, and its copy is dropped."""
    groups = [_Group()]

    def passed(token: re.Match[str]) -> str:
        group = groups[-1]
        if token[0] == "{" or token["blip"]:
            groups.append(_Group(group.is_removed, group.blips))
        if token["blip"]:
            group.blips.append(token[0])
            return r"\shptxt{"
        match token["word"] or token[0]:
            case "}" if len(groups) > 1:
                groups.pop()
            case "shp" | "shpgrp":
                group.blips = []
            case "shprslt" if group.blips:
                return SKIPPED
            case "pict" if group.is_removed:
                return SKIPPED
            case "i" | "i1" | "i0" | "plain":
                group.is_removed = token["word"] in ("i", "i1")
            case _:
                pass
        # anydoc would drop these kinds in silence. It is given only a stand-in for their bytes.
        return r"\pngblip" if token["kind"] else token[0]

    return _TOKEN.sub(passed, rtf) if r"\pict" in rtf else rtf
