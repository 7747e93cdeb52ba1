"""How a workbook's cells look, as far as that changes what a person reads in them."""

from typing import NamedTuple

from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.styles.numbers import BUILTIN_FORMATS

from ...common.colours import WHITE, concealment, plain, tinted
from ...common.items import HIDDEN_TEXT, Item, struck, superscript
from ...common.symbol_fonts import as_shown
from .. import fills
from ..ooxml import YES, Element

#: East Asian versions of Excel have further built-in date formats, and openpyxl's 44 has no `;`.
FORMATS = (
    BUILTIN_FORMATS
    | dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd")
    | dict.fromkeys(range(32, 36), "h:mm:ss")
    | {44: '"$"#,##0.00;"$"(#,##0.00);"$"-'}
)
_THEME_SLOTS = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)))
_BLACK = "#000000"
_ALIGNED = {"left": 0, "top": 0, "center": 0.5, "centerContinuous": 0.5, "right": 1}


class Font(NamedTuple):
    name: str = ""
    ink: str = _BLACK
    is_bold: bool = False
    is_struck: bool = False
    is_raised: bool = False
    is_tiny: bool = False
    size: float = 11

    def shows(self, text: str) -> str:
        text = as_shown(text, self.name)
        text = superscript(text) if self.is_raised else text
        return struck(text) if self.is_struck else text

    def concealment_on(self, paper: str) -> Item | None:
        return HIDDEN_TEXT if self.is_tiny else concealment(self.ink, paper)


class Look(NamedTuple):
    code: str = "General"
    """The number format."""
    font: Font = Font()
    paper: str = WHITE
    """Empty for a pattern, or a gradient of several colours."""
    is_clear: bool = True
    across: float | None = None
    """From 0 for the left to 1 for the right. None leaves it to the kind of value."""
    down: float = 1
    wraps: bool = False


class Styles:
    def __init__(self, root: Element | None, theme: Element | None) -> None:
        colours = fills.palette(theme, [])
        self._themed = [colours.get(slot, "") for slot in _THEME_SLOTS]
        own = [] if root is None else root.findall("{*}colors/{*}indexedColors/*")
        self._indexed = [colour.get("rgb", "") for colour in own] or COLOR_INDEX[:64]
        self.looks = {} if root is None else self._looks(root)
        """By the number that cells name them with."""
        dxfs = [] if root is None else root.findall("{*}dxfs/{*}dxf")
        self.dxfs = {str(number): dxf for number, dxf in enumerate(dxfs)}
        """The formats of conditional formatting, likewise."""

    def font(self, element: Element) -> Font:
        """That of a style, or of a run of text within a cell."""
        given = {str(child.tag).rpartition("}")[2]: child for child in element}
        values = {name: child.get("val", "1") for name, child in given.items()}
        return Font(
            name=values.get("name") or values.get("rFont", ""),
            ink=self.colour(given.get("color"), _BLACK),
            is_bold=values.get("b") in YES,
            is_struck=values.get("strike") in YES,
            is_raised=values.get("vertAlign") == "superscript",
            is_tiny=float(values.get("sz", 11)) <= 1,
            size=float(values.get("sz", 11)),
        )

    def changes(self, dxf: Element | None) -> tuple[str | None, str | None, str | None]:
        """The ink, paper and number format that it sets. Here a solid fill has its `bgColor`."""
        if dxf is None:
            return None, None, None
        ink, fill, code = map(dxf.find, ("{*}font/{*}color", "{*}fill", "{*}numFmt"))
        paper = None if fill is None else self._paper(fill)
        for pattern in dxf.iterfind("{*}fill/{*}patternFill[{*}bgColor]"):
            if pattern.get("patternType", "solid") == "solid":
                paper = self.colour(pattern.find("{*}bgColor"), "")
        return (
            None if ink is None else self.colour(ink, _BLACK),
            paper,
            None if code is None else code.get("formatCode"),
        )

    def _looks(self, root: Element) -> dict[str, Look]:
        codes = FORMATS | {
            int(custom.get("numFmtId", 0)): custom.get("formatCode", "")
            for custom in root.iterfind("{*}numFmts/{*}numFmt")
        }
        fonts = dict(enumerate(map(self.font, root.iterfind("{*}fonts/*"))))
        papers = dict(enumerate(map(self._paper, root.iterfind("{*}fills/*"))))
        return {
            str(number): Look(
                codes.get(int(style.get("numFmtId", 0)), "General"),
                fonts.get(int(style.get("fontId", 0)), Font()),
                WHITE if (paper := papers.get(int(style.get("fillId", 0)))) is None else paper,
                paper is None,
                _ALIGNED.get(_alignment(style, "horizontal")),
                _ALIGNED.get(_alignment(style, "vertical"), 1),
                _alignment(style, "wrapText") in YES,
            )
            for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        }

    def _paper(self, fill: Element) -> str | None:
        if (pattern := fill.find("{*}patternFill")) is None:
            return plain([self.colour(stop, "") for stop in fill.iterfind("*/{*}stop/{*}color")])
        kind = pattern.get("patternType", "none")
        if kind == "solid":
            return self.colour(pattern.find("{*}fgColor"), "")
        return None if kind == "none" else ""

    def colour(self, element: Element | None, automatic: str) -> str:
        if element is None:
            return automatic
        if (slot := element.get("theme")) is not None:
            colour = "".join(self._themed[int(slot) :][:1])
        else:
            index = int(element.get("indexed", len(self._indexed)))
            rgb = element.get("rgb") or "".join(self._indexed[index:][:1])
            colour = f"#{rgb[-6:]}" if rgb else automatic
        return tinted(colour, float(element.get("tint", 0)))


def _alignment(style: Element, name: str) -> str:
    return "".join(one.get(name, "") for one in style.iterfind("{*}alignment"))
