"""What a paragraph is: a heading, a list item, a caption, a footnote or an equation."""

import re

from ....schemas.evidence import BlockKind
from ...language.markers import BULLET, DASH, NUMBER
from .fragments import Fragment

ITEM = re.compile(rf"({BULLET})|(?:~~)?(?:{DASH}|{NUMBER}) ")
_NOTE = re.compile(r"[⁰¹²³⁴-⁹]|[*∗†‡§]|\d{1,3}(?:\) | ?[^\W\d])")
CAPTION = re.compile(
    r"\[?(?i:fig(?:ure|ura|\.)|tab(?:le|leau|elle|la|\.)|abb(?:ildung|\.)|chart|listing|[图表図표]|그림)"
    r" ?[A-Z]?\d+(?:[.-]\d+)*(?:[:.\]](?!\d)|$| [^a-z])"
)
OPERATOR = re.compile(r"[=∀-⋿→↦⇒⇔]")
_PROSE = re.compile(r"[^\W\d_]{4}\W{1,2}[^\W\d_]{2}|[\u2e80-\ud7af]")


def _is_capitals(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) > max(4, len(text) / 2)


def kind_of(text: str, lines: list[Fragment], size: float, foot: float) -> BlockKind:
    first = lines[0]
    scale = first.size / size
    if CAPTION.match(text):
        return "caption"
    if first.base > foot and (scale < 0.95 or text[0] in "¹²³⁴⁵⁶⁷⁸⁹") and _NOTE.match(text):
        return "footnote"
    if OPERATOR.search(text) and not _PROSE.search(text):
        return "equation"
    item = ITEM.match(text)
    if item and item[1]:
        return "list-item"
    if len(lines) <= 4 and len(text) < 200 and sum(map(str.isalpha, text[:20])) > 1:
        stands_out = (first.bold and lines[-1].bold) or _is_capitals(text)
        is_short = len(lines) <= 2 and len(text) < 120 and text[-1] not in ",;"
        is_sentence = text[-1] == "." and text.count(" ") > 5
        if scale > 1.18 or (stands_out and is_short and not is_sentence and scale > 0.88):
            return "heading"
    return "list-item" if item else "paragraph"
