"""A picture as the paper of the text that lies on it."""

import io
from functools import lru_cache
from zipfile import ZipFile

from PIL import Image

from ....schemas.evidence import Box
from .colours import LEAST_CONTRAST, any_of, in_places, perhaps
from .pictures import MOST_PIXELS

WHOLE: Box = 0, 0, 1, 1

_SIDE = 256
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF")
#: A short word's share of the width and the height of a slide or a page.
_WORD = 0.04, 0.015
_MOST_COLOURS = 64


def paper_of(
    archive: ZipFile, member: str, box: Box = WHOLE, word: tuple[float, ...] = _WORD
) -> str:
    """The colour of this part of a stored picture, or of its patches that could hide a `word`.

    Both are in fractions of the picture.
    """
    import cv2
    import numpy as np

    left, top, right, bottom = (round(min(max(edge, 0), 1) * _SIDE) for edge in box)
    if left >= right or top >= bottom or (image := _small(archive, member)) is None:
        return ""
    pixels = np.asarray(image.crop((left, top, right, bottom)))
    shades, is_solid = np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] == 255
    if is_solid.all() and np.ptp(shades, axis=(0, 1)).max() < LEAST_CONTRAST:
        return f"#{shades[0, 0].tobytes().hex()}"
    patch = np.ones([min(max(round(side * _SIDE), 2), _SIDE) for side in word[::-1]], np.uint8)
    spread = np.asarray(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, patch)).max(axis=2)
    flat = shades[is_solid & (spread < LEAST_CONTRAST)] // 4 * 4 + 2
    codes, counts = np.unique(flat.astype(int) @ [2**16, 2**8, 1], return_counts=True)
    likeliest = np.argsort(-counts, kind="stable")[:_MOST_COLOURS]
    return any_of(
        *(
            (perhaps if 2 * counts[n] > is_solid.size else in_places)(f"#{codes[n]:06x}")
            for n in likeliest
        )
    )


def plain_colour(picture: bytes) -> str:
    """Empty unless it is opaque and of one colour."""
    if (image := _shrunk(picture)) is None:
        return ""
    shades = [sorted(set(band.tobytes())) for band in image.split()]
    is_plain = shades[3][0] == 255 and all(band[-1] - band[0] < LEAST_CONTRAST for band in shades)
    return f"#{image.tobytes()[:3].hex()}" if is_plain else ""


@lru_cache(maxsize=4)
def _small(archive: ZipFile, member: str) -> Image.Image | None:
    if member not in archive.NameToInfo or archive.getinfo(member).file_size > MOST_PIXELS:
        return None
    return _shrunk(archive.read(member))


def _shrunk(picture: bytes) -> Image.Image | None:
    try:
        with Image.open(io.BytesIO(picture), formats=_FORMATS) as image:
            image.draft("RGB", (_SIDE, _SIDE))
            if image.width * image.height > MOST_PIXELS:
                return None
            return image.convert("RGBA").resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None  # Reading the picture itself reports the damage.
