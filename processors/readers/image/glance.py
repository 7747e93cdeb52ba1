"""Whether a picture is worth OCR at all, told without running a network."""

from PIL import Image, ImageChops, ImageFilter, ImageStat

from ..common.pictures import flatten

#: No word can be read in fewer pixels.
_LEAST = 8, 20
_SIDE = 1024
#: The contrast, of 255, and the count of the sharp pixels in the faintest short word.
_EDGE, _EDGE_PIXELS = 24, 20


def is_too_small(width: int, height: int) -> bool:
    return min(width, height) < _LEAST[0] or max(width, height) < _LEAST[1]


def could_hold_text(image: Image.Image) -> bool:
    """False for a bullet, a rule, a flat fill or a gradient. In doubt, true."""
    if is_too_small(*image.size):
        return False
    small = flatten(image).reduce((max(1, image.width // _SIDE), max(1, image.height // _SIDE)))
    inside = 1, 1, small.width - 1, small.height - 1
    counts = small.filter(ImageFilter.FIND_EDGES).crop(inside).histogram()
    return any(sum(counts[band + _EDGE : band + 256]) >= _EDGE_PIXELS for band in (0, 256, 512))


def is_blot(image: Image.Image) -> bool:
    """Whether all that shows is a disc, a square or a ring, with nothing written in it."""
    grey = image.convert("L")
    ground = Image.new("L", grey.size, grey.getpixel((0, 0)))
    ink = ImageChops.difference(grey, ground).point([0] * _EDGE + [255] * (256 - _EDGE)).getbbox()
    if not ink:
        return True
    left, top, right, bottom = ink
    x, y = 0.3 * (right - left), 0.3 * (bottom - top)
    middle = grey.crop((left + x, top + y, right - x + 1, bottom - y + 1))
    darkest, lightest = ImageStat.Stat(middle).extrema[0]
    return 0.85 < x / y < 1.2 and lightest - darkest < 2 * _EDGE
