"""The colour of a picture where a text box lies on it."""

import io
from dataclasses import replace
from functools import lru_cache

from docx.opc.packuri import PackURI
from PIL import Image, ImageStat

from .....schemas.evidence import Box
from ...common.colours import plain
from ...image.glance import MOST_PIXELS
from ..drawings import cropping
from ..ooxml import A, Element, Part, R

_SIDE = 256
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF")
_REARRANGED = ".//*[local-name()='tile' or (@flipH|@flipV)[.='1' or .='true']]"


def name_pictures(sheet: Element, part: Part) -> None:
    """A link's id means nothing on the slides that inherit its picture, so write its target in."""
    for blip in sheet.iter(f"{A}blip"):
        if stored := part.linked(blip.get(f"{R}embed")):
            blip.set("member", stored.uri)


def colour_under(box: Box, owner: Element, place: Box, part: Part) -> str:
    """Of the picture that fills `owner` at `place`. Empty unless it is of one colour there."""
    blip = owner.find(f".//{{*}}blipFill/{A}blip[@member]")
    # Its children are effects, which recolour it.
    if blip is None or blip.xpath("*[local-name()!='extLst']"):
        return ""
    if (image := _small(replace(part, uri=PackURI(blip.get("member", ""))))) is None:
        return ""
    if owner.xpath(_REARRANGED):
        box = place  # Any part of it may lie under the box.
    cut, edges = cropping(blip), list[float]()
    for side, edge in enumerate(box):
        axis = side % 2
        share = (edge - place[axis]) / (place[axis + 2] - place[axis] or 1)
        shown = cut[axis] + min(max(share, 0), 1) * (1 - cut[axis] - cut[axis + 2])
        edges.append(min(max(shown, 0), 1) * image.size[axis])
    left, top, right, bottom = map(round, edges)
    if left >= right or top >= bottom:
        return ""
    darkest, lightest = zip(
        *ImageStat.Stat(image.crop((left, top, right, bottom))).extrema, strict=True
    )
    return (
        plain([f"#{bytes(darkest).hex()}", f"#{bytes(lightest).hex()}"])
        if darkest[3] == 255
        else ""
    )


@lru_cache(maxsize=4)
def _small(stored: Part) -> Image.Image | None:
    if stored.size > MOST_PIXELS:
        return None
    try:
        with Image.open(
            io.BytesIO(stored.archive.read(stored.uri.membername)), formats=_FORMATS
        ) as image:
            image.draft("RGB", (_SIDE, _SIDE))
            if image.width * image.height > MOST_PIXELS:
                return None
            return image.convert("RGBA").resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None  # Reading the picture itself reports the damage.
