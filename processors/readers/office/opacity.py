"""What a stored picture hides of whatever lies under it."""

from typing import IO
from zipfile import ZipFile

from PIL import Image, ImageFilter, ImageStat

from ....schemas.evidence import Box
from ..common.pictures import MOST_PIXELS
from .covers import MURKY, Cover, Outline, filled, part_of

_FORMATS = "PNG", "JPEG", "GIF", "BMP", "DIB", "TIFF", "WEBP"
#: In points. Three by three such squares hide a letter, and a pen's stroke fills none.
_SQUARE, _MOST_SQUARES = 2, 400


def member_covers(
    archive: ZipFile, member: str, box: Box, outline: Outline, is_blank: bool, is_cut: bool
) -> list[Cover]:
    if member not in archive.NameToInfo:
        return [Cover(box)]
    with archive.open(member) as file:
        return picture_covers(file, box, outline, is_blank, is_cut)


def picture_covers(
    file: IO[bytes], box: Box, outline: Outline, is_blank: bool, is_cut: bool
) -> list[Cover]:
    """`is_cut` if only a part of it fills the box."""
    across, down = (
        int(min(max((box[n + 2] - box[n]) / _SQUARE, 1), _MOST_SQUARES)) for n in (0, 1)
    )
    if (alpha := _alpha(file, (across, down))) is None:
        return [Cover(box)]
    solid = alpha.point([255 * (value >= 255 * MURKY) for value in range(256)])
    share = solid.histogram()[255] / (across * down)
    if share > 0.9:
        outline = "oval" if share < 1 and outline == "rectangle" else outline
        return filled(box, outline, is_blank, ImageStat.Stat(alpha, solid).mean[0] / 255)
    if (patch := solid.filter(ImageFilter.MinFilter(3)).getbbox()) is None:
        return []
    left, top, right, bottom = patch
    part = (left - 1) / across, (top - 1) / down, (right + 1) / across, (bottom + 1) / down
    return [Cover(box if is_cut else part_of(box, part))]


def _alpha(file: IO[bytes], size: tuple[int, int]) -> Image.Image | None:
    """None for a drawing, or a picture that is damaged."""
    try:
        with Image.open(file, formats=_FORMATS) as image:
            if not image.has_transparency_data:
                return Image.new("L", size, 255)
            if image.width * image.height > MOST_PIXELS:
                return None
            return image.convert("RGBA").getchannel("A").resize(size, Image.Resampling.BOX)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
