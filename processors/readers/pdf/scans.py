"""OCR of what a page shows and its text layer lacks, or only claims."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import pymupdf
from PIL import Image, ImageDraw, ImageOps

from ....schemas.evidence import Box
from ..common.pictures import MOST_PIXELS
from ..image import ocr
from ..layout.fragments import SLANTED, Fragment, Placed, overlaps
from .claims import checked
from .content import area
from .page import Layer
from .pictures import is_emblem
from .unread import is_in_line

DOTS_PER_INCH = 200
#: A word in a small picture can be missed from afar, so up to this many are read one by one.
MOST_CLOSE_UPS = 40
#: In degrees: at more of a slant, the lines of a text layer run into each other's rows.
LEVEL = 0.3
#: In pixels: the paper round such a picture.
_BORDER = 24


class ScanRead(NamedTuple):
    passages: list[Placed]
    has_illegible: bool
    producer: str


def read_scan(layer: Layer, areas: Sequence[Box], engine: str) -> ScanRead:
    """The page's passages, with what OCR reads in these areas."""
    drawn = layer.drawn
    scans = list(_scans(layer, areas, engine))
    illegible = [box for scan in scans for box in scan.illegible]
    found = [part.box for scan in scans for parts in scan.turns.values() for part in parts]
    has_illegible = bool(illegible) or any(
        2 * sum(one[2] - one[0] for one in found if overlaps(box, one)) < box[2] - box[0]
        for box in areas
        if is_in_line(layer, box)
    )
    is_level = all(abs(scan.skew) < LEVEL for scan in scans)
    turns: dict[int, list[Fragment]] = {}
    for turn in sorted({*layer.turns, *(turn for scan in scans for turn in scan.turns)}):
        own = layer.turns.get(turn, [])
        seen = [part for scan in scans for part in scan.turns.get(turn, [])]
        shown, is_whole = checked(list(filter(layer.is_claimed, own)), seen, illegible, is_level)
        turns[turn] = [part for part in own if not layer.is_claimed(part)] + shown
        has_illegible = has_illegible or not is_whole
    drawn.rules += [rule for scan in scans for rule in scan.rules]
    passages = replace(layer, turns=turns, has_ocr=bool(found)).passages()
    if layer.turns and sum(map(area, areas)) < drawn.width * drawn.height / 2:
        passages = list(map(_without_rank, passages))
    return ScanRead(passages, has_illegible, scans[0].producer if scans else "")


def _scans(layer: Layer, areas: Sequence[Box], engine: str) -> Iterator[ocr.Scan]:
    width, height = layer.drawn.width, layer.drawn.height
    scale = min(DOTS_PER_INCH / 72, math.sqrt(MOST_PIXELS / (width * height)))
    page = _without_painted_text(layer, scale)
    small = [box for box in areas if is_emblem(box, width, height)][:MOST_CLOSE_UPS]
    rest = Image.new("RGB", page.size, "white")
    for box in areas:
        left, top, right, bottom = (round(edge * scale) for edge in box)
        picture = page.crop((left, top, right, bottom))
        if box not in small:
            rest.paste(picture, (left, top))
            continue
        corner = (left - _BORDER) / scale, (top - _BORDER) / scale
        yield ocr.scan(ImageOps.expand(picture, _BORDER, "white"), 1 / scale, engine, corner)
    if len(small) < len(areas):
        yield ocr.scan(rest, 1 / scale, engine)


def _without_painted_text(layer: Layer, scale: float) -> Image.Image:
    """Such text is exact as far as it goes, so OCR is shown only the rest."""
    pixmap = layer.page.get_pixmap(matrix=pymupdf.Matrix(scale, scale))
    page = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
    # MuPDF would hold on to the decoded scan, which is large and not needed again.
    pymupdf.TOOLS.store_shrink(100)
    eraser = ImageDraw.Draw(page)
    for turn, parts in layer.turns.items():
        for part in parts if turn != SLANTED else []:
            if not layer.is_claimed(part):
                eraser.rectangle([edge * scale for edge in part.box], "white")
    return page


def _without_rank(placed: Placed) -> Placed:
    """A title in a pasted picture is no heading of the text that follows the picture."""
    passage, parts = placed
    is_title = passage.kind == "heading" and parts[0].kind == "ocr"
    return Placed(passage._replace(kind="paragraph"), parts) if is_title else placed
