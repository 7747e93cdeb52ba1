"""Part of a page as pixels, to see what shows in a word's place."""

from typing import NamedTuple

import pymupdf
from PIL import Image, ImageStat
from pymupdf import mupdf

from ....schemas.evidence import Box

#: Colours that differ by less than this in every channel cannot be told apart.
CONTRAST = 20


class Rendering(NamedTuple):
    image: Image.Image
    scale: float
    x: int
    y: int
    """With `x`, where the image's corner is on the scaled page."""

    def patch(self, box: Box, inset: float = 0.2) -> Image.Image:
        """A word's box is taller than its letters, and than a bar drawn to cover them."""
        image, scale, x, y = self
        inset *= min(box[3] - box[1], box[2] - box[0])
        edges = (box[0] + inset / 2, box[1] + inset, box[2] - inset / 2, box[3] - inset)
        left, right = (min(max(0, at * scale - x), image.width - 1) for at in edges[::2])
        top, bottom = (min(max(0, at * scale - y), image.height - 1) for at in edges[1::2])
        return image.crop((int(left), int(top), int(right) + 1, int(bottom) + 1))


def render(page: pymupdf.Page, around: Box, scale: float = 1.5, text: bool = True) -> Rendering:
    """A page that is larger than a poster is rendered smaller than is asked."""
    clip = pymupdf.Rect(around) & page.rect
    clip = pymupdf.Rect(0, 0, 1, 1) if clip.is_empty else clip
    scale *= min(1, 1600 / max(clip.width, clip.height))
    matrix = mupdf.fz_scale(scale, scale)
    pixmap = pymupdf.Pixmap(pymupdf.csRGB, (clip * scale).irect, False)
    pixmap.clear_with(255)
    device = mupdf.fz_new_draw_device(mupdf.FzMatrix(), pixmap.this)
    if not text:
        device.m_internal.fill_text = device.m_internal.stroke_text = None
    mupdf.fz_run_page(page.this, device, matrix, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
    return Rendering(image, scale, pixmap.x, pixmap.y)


def is_flat(patch: Image.Image) -> bool:
    return all(high - low < CONTRAST for low, high in ImageStat.Stat(patch).extrema)
