"""Where on its page a quote stands. This is worked out only for what is cited."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from rapidfuzz.distance import Indel

from ....schemas.evidence import Block, Box, PrintedLine
from ..layout import box_of, fractions, lines_of
from ..layout.fragments import Placed, enclose
from .document import opened
from .page import text_layer

_Size = tuple[float, float]


def locate(path: Path, quotes: Sequence[tuple[Block, int, int]]) -> list[list[Box]]:
    """For each block, start and end: one box a line, around just those words.

    A block that is not from the text layer gives its own box.
    """
    found: list[list[Box]] = []
    sources = _sources(path, [block for block, _, _ in quotes], glyphs=True)
    for (block, start, end), (placed, size) in zip(quotes, sources, strict=True):
        lines = _lines(placed, block.text, start, end) if placed else []
        found.append([fractions(box, *size) for box in lines] or ([block.box] if block.box else []))
    return found


def printed_lines(path: Path, blocks: Sequence[Block]) -> list[list[PrintedLine]]:
    """Each block's lines, as OCR records them for its own."""
    return [
        lines_of(placed, *size) if placed else block.lines or []
        for block, (placed, size) in zip(blocks, _sources(path, blocks, glyphs=False), strict=True)
    ]


def _sources(
    path: Path, blocks: Sequence[Block], glyphs: bool
) -> list[tuple[Placed | None, _Size]]:
    """What each block was made of, found by laying its page out again, and that page's size."""
    with opened(path) as document:

        @cache
        def page(location: str) -> tuple[dict[Box, Placed], _Size]:
            layer = text_layer(document[int(location.removeprefix("page:")) - 1], glyphs)
            size = layer.drawn.width, layer.drawn.height
            return {box_of(one, *size): one for one in layer.passages() if one.text}, size

        def source(block: Block) -> tuple[Placed | None, _Size]:
            if not block.box or not block.producer.startswith("pymupdf"):
                return None, (1, 1)
            passages, size = page(block.location)
            return passages.get(block.box), size

        return list(map(source, blocks))


def _lines(passage: Placed, text: str, start: int, end: int) -> list[Box]:
    """Reading drops hyphens, adds separators and respells letters, so the two are aligned."""
    glyphs = [(line, *glyph) for line, part in enumerate(passage.parts) for glyph in part.glyphs]
    lines: dict[int, list[Box]] = {}
    for step in Indel.opcodes(text, "".join([char for _, char, _ in glyphs])):
        if step.tag == "equal":
            shift = step.dest_start - step.src_start
            first, last = max(start, step.src_start), min(end, step.src_end)
            for line, char, box in glyphs[first + shift : max(first, last) + shift]:
                if not char.isspace():
                    lines.setdefault(line, []).append(box)
    return [enclose(boxes) for boxes in lines.values()]
