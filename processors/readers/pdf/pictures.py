"""The pictures on a page, and which of them are worth showing to OCR."""

import zlib
from collections.abc import Hashable, Iterable
from typing import NamedTuple, cast

import pymupdf
from pymupdf import mupdf

from ....schemas.evidence import Box
from ..layout.fragments import enclose, overlaps
from .content import Trace, area, low_level

#: The share of a page's height, at its top and at its bottom, in which letterheads stand.
LETTERHEAD = 0.15
#: The most of a page that a logo or an icon covers.
EMBLEM = 0.03

_PICTURED = "XObject", "Shading", "Pattern"


class ShownPicture(NamedTuple):
    box: Box
    pixels: int
    is_over_text: bool
    """Text was drawn in its place before it was."""
    key: Hashable
    """The same for the same picture in the same place on another page."""


def pictures(page: pymupdf.Page, traced: Trace) -> list[ShownPicture]:
    """This runs the page again, but decodes no pixels."""
    width, height = page.rect[2:]
    texts: list[Box] = []
    shown: list[ShownPicture] = []
    for block in cast(Iterable[mupdf.FzStextBlock], traced.unclipped.text):
        edges = block.m_internal.bbox
        box = max(edges.x0, 0), max(edges.y0, 0), min(edges.x1, width), min(edges.y1, height)
        if block.m_internal.type == mupdf.FZ_STEXT_BLOCK_TEXT:
            texts.append(box)
        elif block.m_internal.type == mupdf.FZ_STEXT_BLOCK_IMAGE and overlaps(box, box):
            image = block.i_image()
            stored = mupdf.ll_fz_compressed_image_buffer(image.m_internal)
            data = stored and mupdf.ll_fz_buffer_storage_memoryview(stored.buffer, False)
            key = box, zlib.crc32(data) if data else page.number
            is_over_text = any(overlaps(box, text) for text in texts[-200:])
            shown.append(ShownPicture(box, image.w() * image.h(), is_over_text, key))
    return shown


def may_have_pictures(page: pymupdf.Page) -> bool:
    """Other than inline ones, or gradients that MuPDF would make pictures of.

    Pages can share their resources, so this is only a first look.
    """
    resources = mupdf.ll_pdf_dict_gets_inheritable(low_level(page).obj, "Resources")
    kinds = filter(None, [mupdf.ll_pdf_dict_gets(resources, name) for name in _PICTURED])
    return any(map(mupdf.ll_pdf_dict_len, kinds))


def joined(boxes: Iterable[Box]) -> list[Box]:
    """A picture is often stored as strips or tiles."""
    wholes: list[Box] = []
    for box in sorted(boxes, key=lambda box: box[1]):
        around = box[0] - 2, box[1] - 2, box[2] + 2, box[3] + 2
        recent = wholes[-50:]
        touching = [whole for whole in recent if overlaps(whole, around)]
        wholes[-50:] = [whole for whole in recent if whole not in touching]
        wholes.append(enclose([box, *touching]))
    return wholes


def is_in_letterhead(box: Box, height: float) -> bool:
    return box[3] < LETTERHEAD * height or box[1] > (1 - LETTERHEAD) * height


def is_emblem(box: Box, width: float, height: float) -> bool:
    """Of a logo's size and shape. A pasted line of text is small too, but long."""
    return area(box) < EMBLEM * width * height and box[2] - box[0] < 6 * (box[3] - box[1])
