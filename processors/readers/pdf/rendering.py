"""Part of a page as pixels, to see what shows in a word's place."""

from typing import NamedTuple, cast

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

    def shows(self, colour: int, box: Box) -> bool:
        """Whether a part of the box may have this colour."""
        bands = cast(list[tuple[int, int]], self.patch(box).getextrema())
        return all(
            low - CONTRAST < value < high + CONTRAST
            for value, (low, high) in zip(colour.to_bytes(3), bands, strict=True)
        )


def render(page: pymupdf.Page, around: Box, scale: float = 1.5, text: bool = True) -> Rendering:
    """A page that is larger than a poster is rendered smaller than is asked."""
    sheet = mupdf.fz_bound_page(page.this)
    clip = mupdf.fz_intersect_rect(mupdf.FzRect(*around), sheet)
    clip = mupdf.FzRect(0, 0, 1, 1) if mupdf.fz_is_empty_rect(clip) else clip
    scale *= min(1, 1600 / max(clip.x1 - clip.x0, clip.y1 - clip.y0))
    matrix = mupdf.fz_scale(scale, scale)
    area = mupdf.fz_round_rect(mupdf.fz_transform_rect(clip, matrix))
    # PyMuPDF's own pixmap has separations, for which MuPDF draws slowly, in a printer's colours.
    pixmap = mupdf.fz_new_pixmap_with_bbox(mupdf.fz_device_rgb(), area, mupdf.FzSeparations(), 0)
    mupdf.fz_clear_pixmap_with_value(pixmap, 255)
    device = mupdf.fz_new_draw_device(mupdf.FzMatrix(), pixmap)
    if not text:
        device.m_internal.fill_text = device.m_internal.stroke_text = None
    mupdf.fz_run_page(page.this, device, matrix, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    size = area.x1 - area.x0, area.y1 - area.y0
    image = Image.frombytes("RGB", size, mupdf.fz_pixmap_samples_memoryview(pixmap))
    return Rendering(image, scale, area.x0, area.y0)


def is_flat(patch: Image.Image) -> bool:
    return all(high - low < CONTRAST for low, high in ImageStat.Stat(patch).extrema)
