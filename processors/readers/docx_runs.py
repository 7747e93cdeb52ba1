"""The characters of a run of Word text, and whether a reader can see them."""

from .docx_styles import VAL, Properties, W, is_on, properties
from .ooxml import Element
from .passages import struck, superscript

_CHARACTERS = {
    f"{W}tab": "\t",
    f"{W}ptab": "\t",
    f"{W}br": "\n",
    f"{W}cr": "\n",
    f"{W}noBreakHyphen": "-",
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


def is_invisible(run: Element, look: Properties, is_white_paper: bool) -> bool:
    """Marked hidden, a point high, or white where nothing can lie behind it."""
    if is_on(look, "vanish") or look.get("sz") in ("1", "2"):
        return True
    if not is_white_paper or look.get("color", "").upper() != "FFFFFF":
        return False
    around = (properties(paragraph.find(f"{W}pPr")) for paragraph in run.iterancestors(f"{W}p"))
    is_shaded = any("shd" in found or "highlight" in found for found in (look, *around))
    return not is_shaded and next(run.iterancestors(f"{W}tc", f"{W}txbxContent"), None) is None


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
