"""Running headers and footers: what stands at the edge of page after page."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby

from ....schemas.evidence import Block, BlockKind

#: The share of a page's height, at its top and at its bottom, that is margin.
MARGIN = 0.12

_NUMBER = re.compile(r"\d{1,6}")
_FOLIO = re.compile(
    r"(?i)\W*(?:page |p\. ?|seite )?(?:\d{1,4}|[ivx]{1,5})(?:(?: of | ?/ ?)\d+)?\W*"
)
_UNSTRUCTURED = dict.fromkeys(["level", "table", "header", "cells"])


def mark_running(blocks: list[Block]) -> list[Block]:
    """Give running text the kind `header` or `footer`. The blocks come page by page."""
    marked = list(blocks)
    sightings: defaultdict[Hashable, dict[int, list[tuple[int, BlockKind]]]] = defaultdict(dict)
    found: list[tuple[int, BlockKind]] = []
    pages = 0
    for location, group in groupby(enumerate(blocks), lambda pair: pair[1].location):
        page, pages = int(location.partition(":")[2]), pages + 1
        for index, kind in _at_edges(list(group)):
            block = blocks[index]
            if _FOLIO.fullmatch(block.text):
                found.append((index, kind))
            for key in _signatures(block, page):
                sightings[kind, key].setdefault(page, []).append((index, kind))
    for seen in sightings.values():
        if len(seen) >= (2 if pages < 5 else 3):
            found += [sighting for page in seen.values() for sighting in page]
    for index, kind in dict(found).items():
        marked[index] = blocks[index].model_copy(update={"kind": kind} | _UNSTRUCTURED)
    return marked


def _at_edges(page: list[tuple[int, Block]]) -> Iterator[tuple[int, BlockKind]]:
    """Blocks in the margins that stand clear of the body, as a table's repeated head does not."""
    boxes = [(index, block, block.box) for index, block in page if block.box and block.text]
    body = [box for _, _, box in boxes if box[3] > MARGIN and box[1] < 1 - MARGIN]
    if not body and len(boxes) < 2:
        return
    # A web page's number is printed where its text ends, which can be anywhere.
    index, last, _ = boxes[-1]
    if last.text.isdecimal() and last.table is None and len(last.text) < 4 and len(boxes) > 3:
        yield index, "footer"
    for position, (index, block, (_, top, _, bottom)) in enumerate(boxes):
        if (bottom > MARGIN and top < 1 - MARGIN) or block.kind in ("footnote", "field", "comment"):
            continue
        # Text that begins high on a page is not a header for that.
        if not body and 0.07 < top < 0.5:
            continue
        near = boxes[max(0, position - 1) : position + 2]
        if block.kind == "table-row" and any(
            other is not block and other.kind == "table-row" and abs(box[1] - top) < 0.04
            for _, other, box in near
        ):
            continue
        yield index, "header" if top < 0.5 else "footer"


def _signatures(block: Block, page: int) -> Iterator[Hashable]:
    """What stays the same from page to page: the text, or all but a number that counts pages."""
    text = block.text
    yield text
    if block.kind == "heading" or not block.box:
        return
    for number in _NUMBER.finditer(text[:200]):
        offset = int(number[0]) - page
        before, after = text[: number.start()], text[number.end() :]
        yield before, offset, after
        # A chapter's name changes, but the page number beside it does not move.
        if before[-2:] in ("", "| ") and after[:2] in ("", " |"):
            yield offset
