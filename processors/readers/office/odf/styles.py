"""What an OpenDocument file's styles say of its text, and how its lists are numbered."""

import math
from collections.abc import Iterable
from functools import cache

from odfdo import Element
from odfdo.element import ODF_NAMESPACES

from ...common.list_numbers import numeral
from ..lengths import points

#: A style's properties, such as `{"fo:color": "#ffffff"}`.
Look = dict[str, str]

_NUMERALS = {
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "": "none",
}
_DEEPEST = 20
_PREFIXES = {space: prefix for prefix, space in ODF_NAMESPACES.items()}


def attribute(element: Element, name: str, default: str = "") -> str:
    return element.get_attribute_string(name) or default


def settings_of(element: Element) -> Look:
    """Its attributes, but for those of other programs, at which odfdo's own list fails."""
    own = element._xml_element.attrib  # pyright: ignore[reportPrivateUsage]
    named = ((str(key).lstrip("{").rpartition("}"), str(value)) for key, value in own.items())
    return {f"{_PREFIXES.get(space)}:{name}": value for (space, _, name), value in named}


def count(element: Element, name: str) -> int:
    return max(int(attribute(element, name, "1")), 1)


def length(look: Look, name: str, usual: float = 0) -> float:
    return usual if math.isnan(given := points(look.get(name, ""))) else given


class Styles:
    def __init__(self, parts: Iterable[Element]) -> None:
        """Automatic styles of different parts share names, so later parts take precedence."""
        self._styles: dict[tuple[str, str], Element] = {}
        self._lists: dict[str, dict[int, Element]] = {}
        self._fonts: dict[str, str] = {}
        self._pictures: dict[str, str] = {}
        self.usual: Look = {}
        """What a paragraph has where no style says otherwise."""
        self.names: dict[str, str] = {}
        """Of cells' styles, by the names that a person sees."""
        self.maps: dict[str, list[Element]] = {}
        """The conditions of the cells' styles that have any."""
        self._formats: dict[str, Element] = {}
        for part in parts:
            for style in part.get_elements("//style:style[@style:family='table-cell']"):
                name = attribute(style, "style:name")
                self.names[attribute(style, "style:display-name", name)] = name
                if maps := style.get_elements("style:map"):
                    self.maps[name] = maps
            for style in part.get_elements("//number:*[@style:name]"):
                self._formats[attribute(style, "style:name")] = style
            for style in part.get_elements("//style:style"):
                self._styles[attribute(style, "style:family"), attribute(style, "style:name")] = (
                    style
                )
            for style in part.get_elements("//text:list-style | //text:outline-style"):
                name = attribute(style, "style:name") if style.tag == "text:list-style" else ""
                self._lists[name] = {count(level, "text:level"): level for level in style.children}
            for font in part.get_elements("//style:font-face"):
                self._fonts[attribute(font, "style:name")] = attribute(font, "svg:font-family")
            for picture in part.get_elements("//draw:fill-image"):
                self._pictures[attribute(picture, "draw:name")] = attribute(picture, "xlink:href")
            for style in part.get_elements("//style:default-style[@style:family='paragraph']/*"):
                self.usual |= settings_of(style)
        self.look = cache(self._look)
        self._counts: dict[str, dict[int, int]] = {}

    def _look(self, family: str, name: str, depth: int = 0) -> Look:
        if (style := self._styles.get((family, name))) is None or depth > _DEEPEST:
            return {}
        parent = attribute(style, "style:parent-style-name")
        look = self._look(family, parent, depth + 1) | {f"style:{family}": f"{parent} {name}"}
        for settings in style.children:
            look |= settings_of(settings)
        for columns in style.get_elements("*/style:columns"):
            look |= settings_of(columns)
        return look | ({"style:map": "1"} if style.get_elements("style:map") else {})

    def shows_nothing(self, name: str) -> bool:
        """Whether each part of the number format of a cell's style is empty."""
        style = self._styles.get(("table-cell", name))
        own = (
            None if style is None else self._formats.get(attribute(style, "style:data-style-name"))
        )
        if own is None:
            return False
        names = (attribute(one, "style:apply-style-name") for one in own.get_elements("style:map"))
        parts = [own, *(self._formats.get(one, own) for one in names)]
        return not any(
            part.get_elements("number:*[not(self::number:text) or normalize-space()]")
            for part in parts
        )

    def changes(self, name: str) -> Look:
        """What a cell's style sets itself, or has from a parent other than the sheet's default."""
        look: Look = {}
        for _ in range(_DEEPEST):
            if (style := self._styles.get(("table-cell", name))) is None:
                break
            for settings in style.children:
                look = settings_of(settings) | look
            if (name := attribute(style, "style:parent-style-name")) == "Default":
                break
        return look

    def of_table(self, element: Element) -> Look:
        """Or of one of its columns, rows or cells."""
        return self.look(element.tag.partition(":")[2], attribute(element, "table:style-name"))

    def picture(self, look: Look) -> str:
        """The address of the one that it fills a shape or a slide with, if any."""
        is_filled = look.get("draw:fill") == "bitmap"
        return self._pictures.get(look.get("draw:fill-image-name", ""), "") if is_filled else ""

    def font(self, look: Look) -> str:
        name = look.get("style:font-name")
        return (self._fonts.get(name, name) if name else look.get("fo:font-family", "")).strip("'")

    def restart(self, list_style: str, level: int, number: int | None = None) -> None:
        """Have the next item at this level take `number`, or its style's first."""
        counts = self._counts.setdefault(list_style, {})
        for depth in [depth for depth in counts if depth >= level]:
            del counts[depth]
        if number is not None:
            counts[level] = number - 1

    def advance(self, list_style: str, level: int) -> str:
        """The next item's number, or nothing for a bullet. Headings have the style with no name."""
        levels = self._lists.get(list_style, {})
        counts = self._counts.setdefault(list_style, {})
        for depth in (depth for depth in levels if depth <= level):
            first = int(attribute(levels[depth], "text:start-value", "1"))
            counts[depth] = counts[depth] + (depth == level) if depth in counts else first
        self.restart(list_style, level + 1)
        if level not in levels or levels[level].get_attribute_string("style:num-format") is None:
            return ""
        own = levels[level]
        shown = range(level - count(own, "text:display-levels") + 1, level + 1)
        numbers = (
            numeral(counts[d], _NUMERALS.get(attribute(levels[d], "style:num-format"), "decimal"))
            for d in shown
            if d in levels
        )
        number = ".".join(filter(None, numbers))
        return number and attribute(own, "style:num-prefix") + number + attribute(
            own, "style:num-suffix"
        )
