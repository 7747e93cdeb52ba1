"""The rows of one region, gathered into paragraphs, headings, and list items."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...language.markers import ends_clause
from ..common.items import Passage
from .fragments import Fragment, Placed, Row, merge
from .kinds import CAPTION, ITEM, MARKER, kind_of
from .tables.runs import is_gapped
from .words import unwrap

_SECTION = re.compile(r"(?:\d{1,2}|[A-Z]|[A-Z]\w+ (?:\d[\d.]*[A-Z]?|[IVX]+)[.:]) *")
_NOTE = re.compile(r"(?:\d{1,3}|\*+) *")
#: The number of a clause that was put in between two others.
_INSERTED = re.compile(r"\d+(?:\.\d+)*[A-Z] *")
_RUNS_ON = re.compile(r"(?:[a-z,] |.[a-z,])[a-z][a-z ,]{5}")
_LABEL = re.compile(r"[A-Z][\w .#/-]{0,24}: ")


def passages(rows: list[Row], size: float, foot: float) -> Iterator[Placed]:
    """`size` is that of the page's body text, and footnotes lie below `foot`."""
    edges = min([row[0].left for row in rows]), max([row[-1].right for row in rows])
    pitches = sorted(
        [(row[0].base - above[0].base) / (row[0].size or 1) for above, row in pairwise(rows)]
    )
    pitches = [pitch for pitch in pitches if pitch > 0.95] or [1.2]
    widest = min(2.5, max(1.5, 1.2 * pitches[len(pitches) // 4]))
    lines: list[Fragment] = []
    for index, row in enumerate(rows):
        line = row[0]
        is_apart = line.table
        if len(row) > 1 and not (is_apart := is_gapped(rows, index)):
            line = merge(row)
        if lines and (is_apart or _breaks(lines, line, size, widest, edges)):
            yield _passage(lines, size, foot)
            lines = []
        if not is_apart:
            lines.append(line)
        elif any(part.table for part in row):
            for part in row:
                yield from part.table or [_passage([part], size, foot)]
        else:
            yield Placed(Passage(" | ".join([unwrap([part]) for part in row])), row)
    if lines:
        yield _passage(lines, size, foot)


def attach_marker(row: Row, size: float) -> Row:
    """A bullet or a section's number stands apart from its text, but is no cell."""
    first, second = row[:2]
    reach = 7 if first.bold or (len(row) == 2 and len(second.text) > 30) else 4
    if second.table or second.left - first.right > reach * second.size:
        return row
    if (
        len(row) == 2
        and second.size < 0.95 * size
        and _NOTE.fullmatch(first.text)
        and len(second.text) > 30
    ):
        return [merge(row)]
    if len(row) == 2 and len(second.text) > 60 and _INSERTED.fullmatch(first.text):
        return [merge(row)]
    is_heading = len(row) == 2 and (second.bold or second.size > 1.15 * size)
    if (len(row) == 2 and MARKER.fullmatch(first.text) and not second.text[0].isdigit()) or (
        is_heading and _SECTION.fullmatch(first.text)
    ):
        return [merge(row)]
    return row


def _breaks(
    lines: list[Fragment], line: Fragment, body: float, widest: float, edges: tuple[float, float]
) -> bool:
    """Whether `line` begins a paragraph, in a region with these `edges` and `widest` pitch."""
    left, right = edges
    last, size = lines[-1], line.size
    pitch = (line.base - last.base) / size
    # Most lines plainly go on with a sentence.
    is_level = pitch <= widest and size == last.size and -1 < line.left - last.left < 1
    if (
        is_level
        and line.kind == last.kind == "paragraph"
        and _RUNS_ON.match(last.text[-2:] + line.text[:6])
    ):
        return False
    # OCR can only estimate a size, from the height of the letters.
    tolerance = 0.3 if line.kind == "ocr" else 0.12 if size > 2 * body else 0.08
    if pitch > widest + 0.3 or abs(last.size - size) > tolerance * size:
        return True
    if line.left > last.right or line.right < last.left or "field" in (line.kind, last.kind):
        return True
    text = line.text
    if size > 1.3 * body and len(lines) == 1 and pitch < 2 and MARKER.fullmatch(last.text):
        return False
    item = ITEM.match(text)
    end = last.text.rstrip("~ ")
    ended = not end[-1:].isalpha() and ends_clause(end)
    if text[0].islower() and not item and not ended:
        # A tall symbol pushes the lines of a paragraph apart.
        return pitch > widest and right - last.right > size
    if pitch > widest:
        return True
    if item and (item[1] or ended or (ITEM.match(lines[0].text) and line.left < lines[0].left + 1)):
        return True
    if line.bold != last.bold and (ended or (last.bold and len(lines) < 3 and lines[0].bold)):
        return True
    if (CAPTION.match(text) and ended) or (_LABEL.match(text) and _LABEL.match(lines[0].text)):
        return True
    if text[0] in "¹²³⁴⁵⁶⁷⁸⁹":
        return True
    if size > 1.3 * body and not ended and not item:
        return False
    shift = (line.left - last.left) / size
    centred = abs(line.left + line.right - last.left - last.right) < size and abs(shift) > 0.2
    if centred and not ended and (last.bold or last.right - last.left > 0.6 * (right - left)):
        return False
    if (shift > 0.7 and ended and not (len(lines) == 1 and ITEM.match(last.text))) or (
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
    return Placed(Passage(text, kind_of(text, lines, size, foot)), lines)
