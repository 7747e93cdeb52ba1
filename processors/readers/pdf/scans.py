"""OCR of what a page shows and its text layer lacks."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pymupdf
from PIL import Image, ImageDraw

from ....schemas.evidence import Box
from ..image import ocr
from ..layout.fragments import SLANTED, Placed
from .content import area
from .page import Layer

DOTS_PER_INCH = 200
MOST_PIXELS = 20_000_000


def read_scan(layer: Layer, areas: Sequence[Box], engine: str) -> tuple[list[Placed], ocr.Scan]:
    """The page's passages with what OCR reads in these areas, and what it saw."""
    drawn = layer.drawn
    scale = min(DOTS_PER_INCH / 72, math.sqrt(MOST_PIXELS / (drawn.width * drawn.height)))
    pixmap = layer.page.get_pixmap(matrix=pymupdf.Matrix(scale, scale))
    page = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
    # MuPDF would hold on to the decoded scan, which is large and not needed again.
    pymupdf.TOOLS.store_shrink(100)
    image = Image.new("RGB", page.size, "white")
    for box in areas:
        left, top, right, bottom = (round(edge * scale) for edge in box)
        image.paste(page.crop((left, top, right, bottom)), (left, top))
    # The text layer is exact as far as it goes, so OCR is shown only the rest.
    eraser = ImageDraw.Draw(image)
    for turn, parts in layer.turns.items():
        for part in parts if turn != SLANTED else []:
            eraser.rectangle([edge * scale for edge in part.box], "white")
    seen = ocr.scan(image, 1 / scale, engine)
    turns = {
        turn: layer.turns.get(turn, []) + seen.turns.get(turn, [])
        for turn in sorted({*layer.turns, *seen.turns})
    }
    drawn.rules += seen.rules
    passages = replace(layer, turns=turns, has_ocr=bool(seen.turns)).passages()
    if layer.turns and sum(map(area, areas)) < drawn.width * drawn.height / 2:
        passages = list(map(_without_rank, passages))
    return passages, seen


def _without_rank(placed: Placed) -> Placed:
    """A title in a pasted picture is no heading of the text that follows the picture."""
    passage, parts = placed
    is_title = passage.kind == "heading" and parts[0].kind == "ocr"
    return Placed(passage._replace(kind="paragraph"), parts) if is_title else placed
