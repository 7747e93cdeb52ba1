"""OCR of what a page shows and its text layer lacks."""

import math

import pymupdf
from PIL import Image, ImageDraw

from ..image import ocr
from ..layout import lay_out
from ..layout.fragments import SLANTED, Placed
from .page import Layer

DOTS_PER_INCH = 200
MOST_PIXELS = 20_000_000


def read_scan(page: pymupdf.Page, layer: Layer) -> tuple[list[Placed], bool]:
    """The page's passages, and whether OCR saw text that it could not read."""
    drawn = layer.drawn
    scale = min(DOTS_PER_INCH / 72, math.sqrt(MOST_PIXELS / (drawn.width * drawn.height)))
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale))
    image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
    # MuPDF would hold on to the decoded scan, which is large and not needed again.
    pymupdf.TOOLS.store_shrink(100)
    # The text layer is exact as far as it goes, so OCR is shown only the rest.
    eraser = ImageDraw.Draw(image)
    for turn, parts in layer.turns.items():
        for part in parts if turn != SLANTED else []:
            eraser.rectangle([edge * scale for edge in part.box], "white")
    seen = ocr.scan(image, 1 / scale)
    turns = {
        turn: layer.turns.get(turn, []) + seen.turns.get(turn, [])
        for turn in sorted({*layer.turns, *seen.turns})
    }
    return lay_out(turns, seen.rules, drawn.width, drawn.height), seen.has_illegible
