"""The characters of a run of Word text, and whether a reader can see them."""

from collections.abc import Iterator

from ...common.colours import WHITE, blends
from ...common.items import struck, superscript
from ..drawings import is_small
from ..ooxml import Element
from .styles import VAL, Properties, W, is_on, properties

_CHARACTERS = {
    f"{W}tab": "\t",
    f"{W}ptab": "\t",
    f"{W}br": "\n",
    f"{W}cr": "\n",
    f"{W}noBreakHyphen": "-",
}
_SETTINGS = {
    f"{W}{name}": f"{W}{settings}"
    for name, settings in {"tc": "tcPr", "tr": "tblPrEx", "tbl": "tblPr"}.items()
}

#: Symbol fonts put their own pictures in the places of ordinary characters.
_SYMBOL = dict(
    zip(
        "abcdefghiklmnpqrstwxyzDFGLPQSW-£³±°´¸¹»¥®·Ò",
        "αβχδεφγηικλμνπθρστωξψζΔΦΓΛΠΘΣΩ−≤≥±°×÷≠≈∞→•®",
        strict=True,
    )
)
_WINGDINGS = dict(zip("oqr¨xýþüûàèJL§", "☐☐☐☐☒☒☑✓✗→→☺☹▪", strict=True))
_WINGDINGS_2 = dict(zip("£*RSTPO", "☐☐☑☒☒✓✗", strict=True))
_FONTS = {"Symbol": _SYMBOL, "Wingdings": _WINGDINGS, "Wingdings 2": _WINGDINGS_2}


def character(element: Element) -> str:
    """What a child of a run shows, other than `w:t`."""
    if element.tag == f"{W}sym":
        code = int(element.get(f"{W}char", "FFFD"), 16)
        font = _FONTS.get(element.get(f"{W}font", ""))
        return font.get(chr(code & 0xFF), "\ufffd") if font else chr(code)
    if element.tag == f"{W}ruby":
        return "".join(text.text or "" for text in element.iterfind(f"{W}rubyBase//{W}t"))
    return _CHARACTERS.get(str(element.tag), "")


def styled(text: str, look: Properties) -> str:
    if look.get("vertAlign") == "superscript":
        text = superscript(text)
    return struck(text) if is_on(look, "strike") or is_on(look, "dstrike") else text


def is_invisible(run: Element, look: Properties, styles: dict[str, Properties], page: str) -> bool:
    """Marked hidden, a point high, or in the colour of what lies behind it."""
    if is_on(look, "vanish") or look.get("sz") in ("1", "2"):
        return True
    return _is_blended(run, look, styles, page) and not _is_outlined(run, look)


def _is_blended(run: Element, look: Properties, styles: dict[str, Properties], page: str) -> bool:
    ink = look.get("color", "auto")
    if look.get("highlight", "none") != "none":
        return blends("black" if ink == "auto" else f"#{ink}", look["highlight"])
    # Word turns text of the automatic colour white on dark shading.
    if ink == "auto":
        return False
    shades = (found.get("shd", "auto") for found in _layers(run, look, styles))
    return blends(f"#{ink}", next((f"#{shade}" for shade in shades if shade != "auto"), page))


def _is_outlined(run: Element, look: Properties) -> bool:
    effects = ("outline", "shadow", "emboss", "imprint")
    is_word_art = run.find(f"{W}rPr/{{*}}textOutline/{{*}}solidFill") is not None
    return is_word_art or any(is_on(look, effect) for effect in effects)


def _layers(run: Element, look: Properties, styles: dict[str, Properties]) -> Iterator[Properties]:
    """The settings that could shade a run, from the nearest to the furthest."""
    yield {"shd": look.get("runShd", "auto")}
    yield look
    for parent in run.iterancestors():
        if parent.tag == f"{W}txbxContent":
            yield {"shd": "pattern"}
        elif path := _SETTINGS.get(str(parent.tag)):
            yield (own := properties(parent.find(path)))
            yield styles.get(own.get("tblStyle", ""), {})


def page_colour(body: Element, margins: list[Element]) -> str:
    """Empty when a picture or a shape could lie behind the text."""
    for root in (body, *margins):
        for anchor in root.iter("{*}anchor"):
            is_behind = root is not body or anchor.get("behindDoc") in ("1", "true")
            if is_behind and not is_small(anchor.find("{*}extent")):
                return ""
        for shape in root.iterfind(f".//{W}pict/*"):
            if "z-index:-" in shape.get("style", "") or root is not body:
                return ""
    colour = body.find(f"{W}background")
    is_plain = colour is None or (not len(colour) and colour.get(f"{W}color") == "FFFFFF")
    return WHITE if is_plain else ""


class Fields:
    """Follows Word's nested fields. Each has an instruction, which is not shown, then a result."""

    def __init__(self) -> None:
        self._open: list[bool] = []
        self.in_instruction = False

    def mark(self, element: Element) -> str:
        """Pass a `w:fldChar`. Gives the value of a tick box or drop-down, which has no result."""
        kind = element.get(f"{W}fldCharType")
        if kind == "begin":
            self._open.append(True)
        elif self._open:
            self._open[-1:] = [False] if kind == "separate" else []
        # An instruction's own words are not `w:t`, so only a nested field's result needs hiding,
        # and a field that is never closed cannot swallow the rest of the document.
        self.in_instruction = any(self._open[:-1])

        if (box := element.find(f"{W}ffData/{W}checkBox")) is not None:
            state = properties(box)
            return "☒" if is_on(state, "checked" if "checked" in state else "default") else "☐"
        if (menu := element.find(f"{W}ffData/{W}ddList")) is not None:
            entries = [entry.get(VAL, "") for entry in menu.iterchildren(f"{W}listEntry")]
            state = properties(menu)
            return "".join(entries[int(state.get("result", state.get("default", 0))) :][:1])
        return ""
