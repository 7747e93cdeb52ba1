"""The rows of one region, gathered into paragraphs, headings, list items and tables."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ....schemas.evidence import BlockKind
from ...language.markers import BULLET, DASH, NUMBER, ends_clause
from ..common.items import Passage
from .fragments import Fragment, Placed, Row, merge
from .tables import unruled, wraps
from .words import unwrap

_MARKER = re.compile(rf"(?:{BULLET}|{DASH}|o|{NUMBER}|[⁰¹²³⁴-⁹]+) *")
_ITEM = re.compile(rf"({BULLET})|(?:{DASH}|{NUMBER}) ")
_SECTION = re.compile(r"(?:\d{1,2}|[A-Z]) *")
_NOTE = re.compile(r"[⁰¹²³⁴-⁹]|[*∗†‡§]|\d{1,3}(?:\) | ?[^\W\d])")
_LABEL = re.compile(r"[A-Z][\w .#/-]{0,24}: ")
_CAPTION = re.compile(
    r"\[?(?i:fig(?:ure|ura|\.)|tab(?:le|leau|elle|la|\.)|abb(?:ildung|\.)|chart|listing|[图表図표]|그림)"
    r" ?[A-Z]?\d+(?:[.-]\d+)*(?:[:.\]](?!\d)|$| [^a-z])"
)
_OPERATOR = re.compile(r"[=∀-⋿→↦⇒⇔]")
_PROSE = re.compile(r"[^\W\d_]{4}\W{1,2}[^\W\d_]{2}|[\u2e80-\ud7af]")
_DIGIT = re.compile(r"\d")


def passages(rows: list[Row], size: float, foot: float) -> Iterator[Placed]:
    """`size` is that of the page's body text, and footnotes lie below `foot`."""
    rows = [row if len(row) == 1 else _attach_markers(row, size) for row in rows]
    left, right = min([row[0].left for row in rows]), max([row[-1].right for row in rows])
    pitches = sorted(
        [(row[0].base - above[0].base) / (row[0].size or 1) for above, row in pairwise(rows)]
    )
    pitches = [pitch for pitch in pitches if pitch > 0.95] or [1.2]
    widest = min(2.5, max(1.5, 1.2 * pitches[len(pitches) // 4]))
    lines: list[Fragment] = []
    table: list[Row] = []
    for index, row in enumerate(rows):
        is_tabular = len(row) > 1 and _is_tabular(rows, index)
        if table and (not (is_tabular or wraps(table[-1], row)) or _is_far(table[-1], row)):
            yield from unruled(table)
            table = []
        line = row[0] if len(row) == 1 or is_tabular else merge(row)
        if lines and (
            is_tabular or line.table or _breaks(lines, line, size, widest, (left, right))
        ):
            yield _passage(lines, size, foot)
            lines = []
        if is_tabular and any(part.table for part in row):
            for part in row:
                yield from part.table or [_passage([part], size, foot)]
        elif is_tabular or table:
            table.append(row)
        elif line.table:
            yield from line.table
        else:
            lines.append(line)
    if table:
        yield from unruled(table)
    if lines:
        yield _passage(lines, size, foot)


def _attach_markers(row: Row, size: float) -> Row:
    """A bullet or a section's number stands apart from its text, but is no cell."""
    first, second = row[:2]
    if second.table or second.left - first.right > 4 * second.size:
        return row
    is_heading = len(row) == 2 and (second.bold or second.size > 1.15 * size)
    if (len(row) == 2 and _MARKER.fullmatch(first.text) and not second.text[0].isdigit()) or (
        is_heading and _SECTION.fullmatch(first.text)
    ):
        return [merge(row)]
    return row


def _is_far(above: Row, row: Row) -> bool:
    return row[0].base - above[0].base > 3.5 * row[0].size


def _is_tabular(rows: list[Row], index: int) -> bool:
    """Loose justified lines and formulas have gaps too, but narrow ones that do not line up."""
    row = rows[index]
    if any(part.table for part in row):
        return True
    gaps = [(a.right, b.left) for a, b in pairwise(row)]
    widest = max([end - start for start, end in gaps]) / row[0].size
    if widest < 1.5 and any(_is_flush(row, other) for other in _near(rows, index)):
        return False
    if widest < 2.2 and 2 * sum([bool(_DIGIT.search(part.text)) for part in row]) < len(row):
        return any(_lines_up(row, other) or _heads(row, other) for other in _near(rows, index))
    if _OPERATOR.search("".join([part.text for part in row])):
        return any(_lines_up(row, other) for other in _near(rows, index))
    return (
        widest >= 2.2 or len(row) > 2 or any(_lines_up(row, other) for other in _near(rows, index))
    )


def _near(rows: list[Row], index: int) -> list[Row]:
    return rows[max(0, index - 1) : index] + rows[index + 1 : index + 2]


def _is_flush(row: Row, other: Row) -> bool:
    """Whether a row is words that end where an unbroken line of their paragraph does."""
    line, first = other[0], row[0]
    return (
        len(other) == 1
        and first.text.count(" ") > 1
        and abs(line.right - row[-1].right) < line.size / 3
        and abs(line.left - first.left) < 2 * line.size
        and abs(line.base - first.base) < 1.6 * line.size
    )


def _heads(row: Row, other: Row) -> bool:
    """Whether a row can be the close-set head of a row of figures."""
    return len(row) > 2 and sum([bool(_DIGIT.search(part.text)) for part in other]) >= len(row)


def _lines_up(row: Row, other: Row) -> bool:
    """Whether the cells after the first share an edge or a centre with those of another row."""
    slack = row[0].size / 5
    return len(other) == len(row) and all(
        abs(a.left - b.left) < slack
        or abs(a.left + a.right - b.left - b.right) < 2 * slack
        or (abs(a.right - b.right) < slack and a.right - a.left < 6 * a.size)
        for a, b in zip(row[1:], other[1:], strict=True)
    )


def _breaks(
    lines: list[Fragment], line: Fragment, body: float, widest: float, edges: tuple[float, float]
) -> bool:
    """Whether `line` begins a paragraph, in a region with these `edges` and `widest` pitch."""
    left, right = edges
    last, size = lines[-1], line.size
    pitch = (line.base - last.base) / size
    # OCR can only estimate a size, from the height of the letters.
    tolerance = 0.3 if line.kind == "ocr" else 0.08
    if pitch > widest + 0.3 or abs(last.size - size) > tolerance * size:
        return True
    if line.left > last.right or line.right < last.left or "field" in (line.kind, last.kind):
        return True
    text = line.text
    item = _ITEM.match(text)
    ended = ends_clause(last.text)
    if text[0].islower() and not item and not ended:
        # A tall symbol pushes the lines of a paragraph apart.
        return pitch > widest and right - last.right > size
    if pitch > widest:
        return True
    if item and (
        item[1] or ended or (_ITEM.match(lines[0].text) and line.left < lines[0].left + 1)
    ):
        return True
    if line.bold != last.bold and (ended or (last.bold and len(lines) < 3 and lines[0].bold)):
        return True
    if (_CAPTION.match(text) and ended) or (_LABEL.match(text) and _LABEL.match(lines[0].text)):
        return True
    if text[0] in "¹²³⁴⁵⁶⁷⁸⁹":
        return True
    if size > 1.3 * body and not ended and not item:
        return False
    shift = (line.left - last.left) / size
    centred = abs(line.left + line.right - last.left - last.right) < size and abs(shift) > 0.2
    if centred and not ended and (last.bold or last.right - last.left > 0.6 * (right - left)):
        return False
    if (shift > 0.7 and ended and not (len(lines) == 1 and _ITEM.match(last.text))) or (
        shift < -0.7 and len(lines) > 1
    ):
        return True
    if ended and len(lines) == 1 and pitch > 1.7:
        return True
    if last.right - last.left > 0.6 * (right - left) or len(lines) > 1:
        right = max(line.right, lines[0].right, lines[len(lines) // 2].right)
    # A line is the last of its paragraph if the next word would have fitted on it.
    word = (line.right - line.left) * (text.find(" ") % (len(text) + 1)) / len(text)
    if text[0] > "\u2e7f":
        word = size
    return right - last.right > word + (1 if ended else 3) * size


def _passage(lines: list[Fragment], size: float, foot: float) -> Placed:
    text = unwrap(lines)
    return Placed(Passage(text, _kind(text, lines, size, foot)), lines)


def _is_capitals(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) > max(4, len(text) / 2)


def _kind(text: str, lines: list[Fragment], size: float, foot: float) -> BlockKind:
    first = lines[0]
    scale = first.size / size
    if _CAPTION.match(text):
        return "caption"
    if first.base > foot and (scale < 0.95 or text[0] in "¹²³⁴⁵⁶⁷⁸⁹") and _NOTE.match(text):
        return "footnote"
    if _OPERATOR.search(text) and not _PROSE.search(text):
        return "equation"
    item = _ITEM.match(text)
    if item and item[1]:
        return "list-item"
    if len(lines) <= 4 and len(text) < 200 and sum(map(str.isalpha, text[:20])) > 1:
        stands_out = (first.bold and lines[-1].bold) or _is_capitals(text)
        is_short = len(lines) <= 2 and len(text) < 120 and text[-1] not in ",;"
        is_sentence = text[-1] == "." and text.count(" ") > 5
        if scale > 1.18 or (stands_out and is_short and not is_sentence and scale > 0.88):
            return "heading"
    return "list-item" if item else "paragraph"
