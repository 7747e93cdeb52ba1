"""Whether a picture is worth OCR at all, told without running a network."""

from PIL import Image, ImageFilter

from ..common.pictures import flatten

#: No word can be read in fewer pixels.
_LEAST = 8, 20
_SIDE = 1024
#: The contrast, of 255, and the count of the sharp pixels in the faintest short word.
_EDGE, _EDGE_PIXELS = 24, 20


def could_hold_text(image: Image.Image) -> bool:
    """False for a bullet, a rule, a flat fill or a gradient. In doubt, true."""
    if min(image.size) < _LEAST[0] or max(image.size) < _LEAST[1]:
        return False
    small = flatten(image).reduce((max(1, image.width // _SIDE), max(1, image.height // _SIDE)))
    inside = 1, 1, small.width - 1, small.height - 1
    counts = small.filter(ImageFilter.FIND_EDGES).crop(inside).histogram()
    return any(sum(counts[band + _EDGE : band + 256]) >= _EDGE_PIXELS for band in (0, 256, 512))
