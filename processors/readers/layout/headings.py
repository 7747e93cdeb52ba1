"""Which paragraphs are headings, and their levels."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from ....schemas.evidence import Block
from ...language.markers import BULLET, dotted_depth, ends_sentence
from ..common.titles import may_be_title
from .fragments import Fragment, Placed

#: How many times the size of the text around it a heading must be, to need nothing else.
LARGE = 1.17
#: The share of a page's height, from its top, in which small type is a running head.
HEAD = 0.08

#: The prominence of 13-point type.
_SMALL = 52
_PART = re.compile(r"[A-Z]\w+ (?:\d+[A-Z]?|[IVX]+)(?:[.:]| [-–—]) ")
_ENTRY = re.compile(r"(?:\||…) \d{1,4}$")
_ASIDE = re.compile(r"[a-z]+\b|[*†(“\"]|(?i:sources?|notes?|https?):")


def with_headings(found: list[Placed], size: float, span: tuple[float, float]) -> list[Placed]:
    """`size` is that of the page's median letter, and `span` its top and bottom."""
    short = [
        index
        for index, (passage, lines) in enumerate(found)
        if len(passage.text) < 200
        and len(lines) <= 4
        and passage.kind in ("paragraph", "list-item")
    ]
    if not short:
        return found
    size, face = _text_type(found, size)
    head = span[0] + HEAD * (span[1] - span[0])
    headings: set[int] = set()
    for index in reversed(short):
        placed, following = found[index], found[index + 1 : index + 3]
        scale = placed.parts[0].size / size
        if scale < 0.9 or not _stands_out(placed, scale, face) or not _is_a_name(placed, scale):
            continue
        if index + 1 in headings:
            # A smaller line over a title is a flourish, unless it gives the title's number.
            is_flourish = following[0].parts[0].size > 1.25 * placed.parts[0].size
            is_heading = not is_flourish or any(map(str.isdigit, placed.text))
        else:
            is_heading = scale > 1.35 or _introduces(placed, following)
        if is_heading and not (
            placed.parts[-1].base < head and _is_running(placed, following, scale)
        ):
            headings.add(index)
    listed = [n for n in sorted(headings) if found[n + 1 :] and _ENTRY.search(found[n + 1].text)]
    if len(listed) > 2:
        # In a table of contents, the titles of parts are only entries.
        usual = prominence(found[listed[-1]].parts[0])
        headings -= {index for index in listed if prominence(found[index].parts[0]) <= usual}
    for index in headings:
        found[index] = Placed(found[index].passage._replace(kind="heading"), found[index].parts)
    return found


def _text_type(found: Sequence[Placed], size: float) -> tuple[float, Hashable]:
    """The size and face of the page's sentences, which its notes and labels may outnumber."""
    lengths: defaultdict[tuple[float, Hashable], int] = defaultdict(int)
    for passage, lines in found:
        is_prose = len(passage.text) > 200 or (
            len(passage.text) > 60 and ends_sentence(passage.text)
        )
        if is_prose and passage.kind in ("paragraph", "list-item") and lines[0].kind != "ocr":
            line = lines[len(lines) // 2]
            lengths[line.size, line.face] += len(passage.text)
    return max(lengths, key=lengths.__getitem__, default=(size, None))


def _stands_out(placed: Placed, scale: float, face: Hashable) -> bool:
    text, lines = placed.text, placed.parts
    if scale > (1.3 if lines[0].kind == "ocr" else LARGE):
        return True
    if len(lines) > 2 or len(text) > 120:
        return False
    if all(line.bold for line in lines) or (text.isupper() and sum(map(str.isupper, text)) > 4):
        return True
    is_other = face is not None and all(line.face != face for line in lines)
    return is_other and (
        scale > 1.06 or (scale > 0.97 and bool(dotted_depth(text)) and may_be_title(text))
    )


def _is_a_name(placed: Placed, scale: float) -> bool:
    """As opposed to a sentence, a row of labels or a figure."""
    text = placed.text
    letters = sum(map(str.isalpha, text))
    is_sentence = (
        (ends_sentence(text) or text[-1] == ":")
        and text[-1] != "?"
        and text.count(" ") > (11 if scale > 1.3 else 5)
    )
    return (
        letters > max(1, len(text) / 3)
        and not is_sentence
        and text[-1] not in ",;"
        and " | " not in text
        and not _ASIDE.match(text)
        and not _ENTRY.search(text)
        and not re.match(BULLET, text)
    )


def _introduces(placed: Placed, following: Sequence[Placed]) -> bool:
    """A chart's labels and a signature stand out too, but no text follows them."""
    if not following:
        return placed.parts[0].bold and dotted_depth(placed.text) is not None
    return any(
        one.passage.kind in ("list-item", "table-row", "caption", "equation")
        or (len(one.text) > 15 and 2 * sum(map(str.isalpha, one.text[:40])) > len(one.text[:40]))
        or any(part.kind == "field" for part in one.parts)
        for one in following
    )


def _is_running(placed: Placed, following: Sequence[Placed], scale: float) -> bool:
    line = placed.parts[-1]
    is_apart = not following or following[0].parts[0].base - line.base > 2.5 * line.size
    return "    " in line.text or (scale < LARGE and is_apart)


def prominence(line: Fragment) -> int:
    """Stands for a heading's level until `ranked` has seen them all. Larger type counts most."""
    return 4 * round(line.size) + 2 * line.bold + line.text.isupper() + 1


def ranked(blocks: list[Block]) -> list[Block]:
    """A heading stands under the nearest one before it that is more prominent."""
    above: list[tuple[int, int]] = []
    found = list(blocks)
    for index, block in enumerate(blocks):
        if block.is_heading and block.level:
            # `Item 7.` or `Note 3 –` stands over unnumbered headings in the same small type.
            is_part = block.level < _SMALL and _PART.match(block.text) is not None
            rank = block.level, is_part - (dotted_depth(block.text) or 1)
            while above and above[-1] <= rank:
                above.pop()
            above.append(rank)
            found[index] = block.model_copy(update={"level": len(above)})
    return found
