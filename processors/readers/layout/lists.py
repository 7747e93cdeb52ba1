"""How deep a bullet stands. The depth of a numbered item is told later, from its marker."""

import re
from collections.abc import Iterator
from itertools import groupby

from ....schemas.evidence import Block
from ...language.markers import BULLET, DASH

#: The least indent that opens a level, as a share of the page's width.
STEP = 0.015

_UNNUMBERED = re.compile(f"{BULLET}|{DASH} ")


def indented(blocks: list[Block]) -> Iterator[Block]:
    for (is_list, _), group in groupby(blocks, lambda b: (b.kind == "list-item", b.location)):
        items = list(group)
        depths = _depths(items) if is_list else []
        bullets = {
            n for item, n in zip(items, depths, strict=False) if _UNNUMBERED.match(item.text)
        }
        if len(bullets) > 1:
            items = [
                one.model_copy(update={"level": n}) for one, n in zip(items, depths, strict=True)
            ]
        yield from items


def _depths(items: list[Block]) -> list[int]:
    depths: list[int] = []
    indents: list[float] = []
    top = 0.0
    for left, next_top, _, _ in (item.box or (0, 0, 0, 0) for item in items):
        if next_top < top:
            # In the next column, the list goes on at the depth that it had.
            indents = [indent + left - indents[-1] for indent in indents]
        indents = [indent for indent in indents if indent < left - STEP] + [left]
        depths.append(len(indents))
        top = next_top
    return depths
