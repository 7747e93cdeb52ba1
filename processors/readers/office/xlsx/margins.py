"""A sheet's printed headers and footers, which Excel stores as text with codes such as `&P`."""

import re
from collections.abc import Iterator

from openpyxl.utils.escape import unescape

from .....schemas.evidence import BlockKind
from ...common.colours import WHITE, leaves_out
from ...common.items import PICTURE, Item
from ...common.sheets import PAGE_NUMBER, margin, stand_in
from ..ooxml import YES, Element, local_name
from .styles import Font

_TOKEN = re.compile(r'&(?:"[^"]*"?|\d+|K\w\w[\w+-]\w{3}|P[+-]\d+|\[\w+\]|.)|[^&]+', re.DOTALL)
_SECTION_MARKS = "&L", "&C", "&R"
_PAGE_NUMBERS = re.compile(r"&(P([+-]\d+)?|N|\[(?i:pages?)\])")
#: Each field's name, by its code and by the word that Excel shows for it in brackets.
_OTHER_FIELDS = {
    "d": "date",
    "t": "time",
    "a": "sheet name",
    "f": "file name",
    "z": "path",
    "tab": "sheet name",
    "file": "file name",
}
#: A colour is its red, green and blue, or a theme's slot with a tint. The first slot is white.
_COLOUR, _UNTINTED_WHITE = re.compile(r"&K([\dA-Fa-f]{6})"), ("&K00+000", "&K00-000")
_SWITCHES = {"even": "differentOddEven", "first": "differentFirst"}


def margins(element: Element) -> Iterator[Item]:
    """Of a `headerFooter`. It keeps those of first and even pages even if they are turned off."""
    for child in element.iterchildren("*"):
        name = local_name(child)
        if name[:-6] == "odd" or element.get(_SWITCHES.get(name[:-6], "off")) in YES:
            kind = "header" if name.endswith("Header") else "footer"
            yield from coded_margin(unescape(child.text or ""), kind)


def coded_margin(coded: str, kind: BlockKind) -> Iterator[Item]:
    """Its left, centre and right parts, each of which begins in the usual font."""
    text, font = "", Font()
    for token in [*_TOKEN.findall(coded), _SECTION_MARKS[0]]:
        if token in _SECTION_MARKS:
            yield from margin(text, kind)
            text, font = "", Font()
        elif token == "&G" or token.lower() == "&[picture]":
            yield PICTURE
        elif _PAGE_NUMBERS.fullmatch(token):
            text += PAGE_NUMBER
        elif re.fullmatch(r"&([DTAFZ]|\[\w+\])", token):
            code = token.strip("&[]").lower()
            text += stand_in(_OTHER_FIELDS.get(code, code))
        elif token.startswith("&") and token != "&&":
            font = _changed(font, token)
        elif token.strip() and (why := font.concealment_on(WHITE)):
            yield why
            text += "" if leaves_out(why) else font.shows(token.removeprefix("&"))
        else:
            text += font.shows(token.removeprefix("&"))


def _changed(font: Font, code: str) -> Font:
    if colour := _COLOUR.fullmatch(code):
        return font._replace(ink=f"#{colour[1].lower()}")
    if code.startswith("&K"):
        return font._replace(ink=WHITE if code in _UNTINTED_WHITE else Font().ink)
    if code.startswith('&"'):
        return font._replace(name=code[1:].strip('"').partition(",")[0])
    if code[1:].isdecimal():
        return font._replace(is_tiny=code[1:].lstrip("0") == "1")
    return font._replace(
        is_struck=font.is_struck ^ (code == "&S"), is_raised=font.is_raised ^ (code == "&X")
    )
