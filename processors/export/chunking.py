"""Blocks in chunks, each from one section or one table."""

import re
from collections.abc import Iterator, Sequence

from ...schemas.evidence import Block, Chunk
from ..language import sentences
from ..structure import Structure
from .writing import written

#: About 500 tokens, which is as much as most embedding models take.
CHUNK_CHARACTERS = 2_000

_RUNNING = ("header", "footer")
#: Not an invoice's number, an amount or a date: headers that differ in those are each kept.
_PAGE_NUMBER = re.compile(r"(?<!\d)(?<!\d[-.,])\d{1,3}(?![-.,]?\d)")


def chunks(blocks: Sequence[Block], size: int = CHUNK_CHARACTERS) -> Iterator[Chunk]:
    """Chunks of about `size` characters. A row is never cut, and prose only between sentences."""
    structure = Structure(blocks)
    for group in _groups(_parts(blocks, size), size):
        last = group[-1]
        headings = structure.headings(last) + ([last] if last.is_heading else [])
        above = structure.ancestors(last) if last.table is not None else ()
        captions = [one for one in above if one.kind == "caption" and one.index < group[0].index]
        yield Chunk(
            text=written([*reversed(captions), *group], structure),
            headings=[heading.text for heading in headings],
            blocks=(group[0].index, last.index),
            location=group[0].location,
        )


def _parts(blocks: Sequence[Block], size: int) -> Iterator[Block]:
    """The blocks, with long prose cut up, and each running header and footer only once."""
    running: set[str] = set()
    for block in blocks:
        if block.kind in _RUNNING:
            if (words := _PAGE_NUMBER.sub("", block.text)) in running:
                continue
            running.add(words)
        if len(block.text) <= size or block.cells or block.kind in ("table-row", "code"):
            yield block
            continue
        start = 0
        for first, end in sentences.split(block.text):
            if end - start > size and first > start:
                yield block.model_copy(update={"text": block.text[start:first].rstrip()})
                start = first
        yield block.model_copy(update={"text": block.text[start:]})


def _groups(blocks: Iterator[Block], size: int) -> Iterator[list[Block]]:
    group: list[Block] = []
    length = 0
    for block in blocks:
        if group and _is_break(group[-1], block, is_full=length + len(block.text) > size):
            yield group
            group, length = [], 0
        group.append(block)
        length += len(block.text)
    if group:
        yield group


def _is_lead(block: Block) -> bool:
    return block.is_heading or block.kind == "caption"


def _is_break(last: Block, block: Block, is_full: bool) -> bool:
    """Headings, captions and header rows stay with what they introduce."""
    if _is_lead(last) and block.parent == last.index:
        return False
    if last.table != block.table or _is_lead(block):
        return True
    if block.parent is None and last.parent is not None and block.kind not in _RUNNING:
        return True  # Such as a slide with no title, after one that has one.
    is_same_row = block.row is not None and block.row == last.row
    return is_full and not (last.header or is_same_row)
