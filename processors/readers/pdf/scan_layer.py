"""The unseen text that OCR software puts with a scan. It counts where the scan shows words."""

from collections.abc import Sequence

from PIL import Image

from ..layout.fragments import holds
from .content import PageContent, area, text_of
from .pictures import ShownPicture
from .rendering import is_flat

#: Of 255: ink that is darker than this can be a bar.
DARK = 90


def scan_lines(drawn: PageContent, shown: Sequence[ShownPicture], unpainted: set[int]) -> set[int]:
    """The numbers of its lines. They have no paint, or else the scan is drawn over them."""
    whole = drawn.width * drawn.height
    if sum(area(picture.box) for picture in shown) < whole / 5:
        return set()
    lines = list(enumerate(drawn.lines))
    upon = {n for n, line in lines if any(holds(one.box, line["bbox"]) for one in shown)}
    if sum(area(picture.box) for picture in shown if picture.is_over_text) > 0.7 * whole:
        return upon
    lengths = {number: len(text_of(drawn.lines[number])) for number in upon}
    unseen = upon & unpainted
    is_scan = sum(lengths[n] for n in unseen) > 2 * sum(lengths[n] for n in upon - unseen)
    return unseen if is_scan else set()


def is_blank(patch: Image.Image) -> bool:
    """Whether only paper shows, as where a word was painted out."""
    return min(patch.size) > 2 and max(patch.size) > 8 and is_flat(patch)


def is_barred(patch: Image.Image) -> bool:
    """Whether most of a word's length is solid ink. White letters on black leave little so."""
    light = patch.convert("L").point([0] * DARK + [255] * (256 - DARK))
    length = max(patch.size)
    size = (length, 1) if patch.width > patch.height else (1, length)
    solid = sum(light.resize(size, Image.Resampling.BOX).histogram()[:40])
    return solid > (0.6 if length > 1.5 * min(patch.size) else 0.9) * length and length > 5
