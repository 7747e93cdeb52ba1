"""Where on its page a quote stands. This is worked out only for what is cited."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from rapidfuzz.distance import Indel

from ....schemas.evidence import Block, Box
from ..layout import box_of, fractions
from ..layout.fragments import Placed, enclose
from .document import opened
from .page import text_layer


def locate(path: Path, quotes: Sequence[tuple[Block, int, int]]) -> list[list[Box]]:
    """For each block, start and end: one box a line, around just those words.

    A block that is not from the text layer, such as one read by OCR, gives its own box.
    """
    with opened(path) as document:

        @cache
        def page(location: str) -> tuple[dict[Box, Placed], float, float]:
            layer = text_layer(document[int(location.removeprefix("page:")) - 1], glyphs=True)
            size = layer.drawn.width, layer.drawn.height
            return {
                box_of(passage, *size): passage for passage in layer.passages() if passage.text
            }, *size

        def boxes(block: Block, start: int, end: int) -> list[Box]:
            if not block.box:
                return []
            if block.producer.startswith("pymupdf"):
                passages, width, height = page(block.location)
                if block.box in passages:
                    lines = _lines(passages[block.box], block.text, start, end)
                    return [fractions(box, width, height) for box in lines] or [block.box]
            return [block.box]

        return [boxes(*quote) for quote in quotes]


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
