"""Pixels made plain, for OCR and for vision models."""

import hashlib
import io

from PIL import Image, ImageFilter

from ....schemas.evidence import Picture

#: More pixels than this are not looked at.
MOST_PIXELS = 24_000_000

#: Vision servers shrink anything longer, so further pixels would cost time and show nothing.
LONGEST_SIDE = 1568

#: The least brightness, of 255, that hardly shows on white.
_PALE = 200


def flatten(image: Image.Image) -> Image.Image:
    """The image as a viewer shows it, in 8-bit RGB."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        # Pillow would clip these to white. Scanners fill anything from 10 to 16 of their bits.
        deep = image.convert("F")
        brightest = max(deep.getextrema())
        assert isinstance(brightest, float)
        image = deep.point(lambda value: value * (255 / (brightest or 1))).convert("L")
    if image.has_transparency_data:
        image = image.convert("RGBA")
        page = Image.new("RGB", image.size, _backdrop(image))
        page.paste(image, mask=image)
        return page
    return image if image.mode == "RGB" else image.convert("RGB")


def _backdrop(image: Image.Image) -> str:
    """White, unless pale strokes were made for a dark page. Grey shows dark ones beside them."""
    grey, alpha = image.convert("L"), image.getchannel("A")
    shades = grey.histogram(mask=alpha)
    if not any(shades[_PALE:]) or alpha.getextrema() == (255, 255):
        return "white"
    if not any(shades[:_PALE]):
        return "black"
    # Little of a pale sheet or fill is near its edge, and much of a letter is.
    solid = alpha.point([0] * 128 + [255] * 128)
    inner = solid.filter(ImageFilter.BoxBlur(3)).point([0] * 255 + [255])
    pale, within = (sum(grey.histogram(mask=mask)[_PALE:]) for mask in (solid, inner))
    return "grey" if within < 0.8 * pale else "white"


def rendition(
    image: Image.Image, location: str, start_ms: int | None = None
) -> tuple[Picture, bytes]:
    """What a vision model is shown: the same bytes for the same pixels, and no metadata."""
    image = flatten(image)
    scale = min(1, LONGEST_SIDE / max(image.size))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    # Charts and screenshots are mostly one flat colour, with thin lines that JPEG would smear.
    counts = [count for count, _ in image.getcolors(4096) or []]
    drawn = max(counts, default=0) > image.width * image.height / 3
    image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
    image.info = {}
    buffer = io.BytesIO()
    if drawn:
        image.save(buffer, "PNG", compress_level=3)
    else:
        image.save(buffer, "JPEG", quality=88)
    data = buffer.getvalue()
    picture = Picture(
        location=location,
        sha256=hashlib.sha256(data).hexdigest(),
        media_type="image/png" if drawn else "image/jpeg",
        bytes=len(data),
        width=image.width,
        height=image.height,
        start_ms=start_ms,
    )
    return picture, data
