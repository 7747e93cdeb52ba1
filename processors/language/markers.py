"""What begins a list item or a clause, and what ends a sentence."""

import re

BULLETS = "•◦▪▫‣∙➢►"

#: Patterns to build others from. A dash or a star is a marker only before a space.
BULLET = f"[{BULLETS}■●○✓☐☒]"
DASH = "[-–*·]"
NUMBER = (
    r"(?:\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5}|[IVX]{1,5})[.)]|\d{1,3}(?:\.\d{1,3})+\.?|\[\d{1,3}\])"
)
STOP = "[.!?…。！？｡।؟።]"
CLOSERS = r"""["'”’»)\]」』）]*"""

#: A bullet, or a clause's number or letter, with the space after it. `2.5 million` has none.
MARKER = re.compile(rf"{BULLET}\s*|(?!\d+\.\d+\s+[a-z])(?:{DASH}|{NUMBER})\s+")

_NOTE_MARK = r"(?:(?<!\d\.)\d{1,2}|[\[\]⁰¹²³⁴-⁹]+|\[[\d, –-]+\])?"
_SENTENCE_END = re.compile(rf"{STOP}\s*{CLOSERS}{_NOTE_MARK}\s*$")
_CLAUSE_END = re.compile(rf"(?:{STOP}|[:;：])\s*{CLOSERS}{_NOTE_MARK}\s*$")
_DOTTED = re.compile(r"\d{1,3}(?:\.\d{1,3})*(?=\.?(?:\s|$))")
_TAIL = 24


def ends_sentence(text: str) -> bool:
    """Whether a full stop or its like comes last, but for closing marks and a note's number."""
    return _SENTENCE_END.search(text[-_TAIL:]) is not None


def ends_clause(text: str) -> bool:
    """As `ends_sentence`, but a colon or a semicolon counts too."""
    return _CLAUSE_END.search(text[-_TAIL:]) is not None


def dotted_depth(text: str) -> int | None:
    """1 for text that begins `3.` or `3`, 2 for `3.1`, and so on."""
    number = _DOTTED.match(text)
    return number[0].count(".") + 1 if number else None


class ListDepths:
    """Tells the depth of typed list items from their markers, as they pass in order.

    A style of marker that is already open closes those below it. A new style opens a level.
    """

    def __init__(self) -> None:
        self._open: list[tuple[str, str]] = []
        """The style and the latest label of each level."""

    def advance(self, text: str) -> int:
        marker = MARKER.match(text)
        label = marker[0].strip() if marker else ""
        style = self._style(label)
        styles = [open_style for open_style, _ in self._open]
        if style in styles:
            del self._open[styles.index(style) :]
        elif depth := dotted_depth(label):
            deeper = (n for n, one in enumerate(self._open) if (dotted_depth(one[1]) or 0) > depth)
            del self._open[next(deeper, len(self._open)) :]
        self._open.append((style, label))
        return len(self._open)

    def _style(self, label: str) -> str:
        if depth := dotted_depth(label):
            return "1." * depth
        name = label.strip("().[]")
        if not name.isalnum():
            return label
        style = label.replace(name, "1" if name.isdigit() else "a" if name.islower() else "A")
        # `(i)` is a letter only after `(h)`.
        before = label.replace(name, chr(ord(name[0]) - 1))
        if not name.strip("ivxIVX") and (style, before) not in self._open:
            return label.replace(name, "i" if name.islower() else "I")
        return style
