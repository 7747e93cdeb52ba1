"""Images: a picture of each page at once, and its text by OCR in the slow lane."""

import io
import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import pillow_heif
from PIL import ExifTags, Image, ImageOps

from ....schemas.config import Limits
from ....schemas.errors import CitestreamError
from ....schemas.evidence import Gap
from ..common.pictures import MOST_PIXELS, flatten, rendition
from ..contract import Job, Piece, Reading
from ..layout import finish as arrange
from .glance import could_hold_text

__all__ = ["arrange", "decoded", "page_count", "page_of", "pages", "read"]

pillow_heif.register_heif_opener(thumbnails=False)
# The job's own limit is checked before each page is decoded.
Image.MAX_IMAGE_PIXELS = None

#: Pillow opens dozens of formats, some by running other programs. Only these are wanted.
_FORMATS = ["PNG", "JPEG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF"]
#: In the others, further frames are animation, depth maps or previews.
_PAGED = ("TIFF", "HEIF")
_PAGES_A_PIECE = 8
#: The rows of a huge picture that are made at once, and what those in other modes become first.
_BAND = 128
_REDUCIBLE = {"1": "L", "P": "RGB", "I;16": "I"}
_DAMAGE = (OSError, ValueError, EOFError, SyntaxError)


def read(job: Job, piece: Piece | None) -> Reading:
    with _opened(job.path) as image:
        if piece is None:
            return _begin(job, image)
        if piece.kind == "ocr":
            return _text(job, image, piece.start)
        return _pictures(job, image, range(piece.start, piece.end + 1))


def pages(path: Path) -> Iterator[Image.Image]:
    """Each page, upright and in RGB. One that cannot be decoded is blank."""
    with _opened(path) as image:
        for number in range(1, _count(image) + 1):
            try:
                yield _page(image, number)
            except _DAMAGE:
                yield Image.new("RGB", (1, 1), "white")


def page_of(path: Path, number: int) -> Image.Image:
    with _opened(path) as image:
        try:
            return _page(image, number).copy()
        except _DAMAGE:
            raise _damaged() from None


def page_count(path: Path) -> int:
    with _opened(path) as image:
        return _count(image)


def decoded(data: bytes, limits: Limits) -> Image.Image | None:
    """A picture from inside another file. None if it is damaged, too large or not of pixels."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            return _page(image, 1) if image.width * image.height <= limits.max_pixels else None
    except _DAMAGE:
        return None


@contextmanager
def _opened(path: Path) -> Generator[Image.Image]:
    with path.open("rb") as file:
        try:
            image = Image.open(file, formats=_FORMATS)
        except _DAMAGE:
            raise _damaged() from None
        with image:
            yield image


def _damaged() -> CitestreamError:
    return CitestreamError(
        "corrupt_source", "The image is damaged and cannot be decoded. Save or copy it again."
    )


def _count(image: Image.Image) -> int:
    return getattr(image, "n_frames", 1) if image.format in _PAGED else 1


def _page(image: Image.Image, number: int) -> Image.Image:
    image.seek(number - 1)
    across, down = map(float, image.info.get("dpi", (1, 1)))
    stored = _reduced(image)
    page = ImageOps.exif_transpose(stored)
    # A fax's pixels are twice as tall as they are wide.
    if image.format == "TIFF" and down and 1.5 < across / down < 2.5 and page.size == stored.size:
        page = page.resize((page.width, round(page.height * across / down)))
    return flatten(page)


def _reduced(image: Image.Image) -> Image.Image:
    """Shrunk a band at a time, so that no second copy of a huge picture is made."""
    if (factor := _excess(image)) > 1:
        image.draft(None, (image.width // factor, image.height // factor))
    if (factor := _excess(image)) < 2:
        return image
    image.load()
    mode = "RGBA" if image.has_transparency_data else _REDUCIBLE.get(image.mode[:4], image.mode)
    small = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    for top in range(0, small.height, _BAND):
        edges = 0, top * factor, image.width, min(image.height, (top + _BAND) * factor)
        small.paste(image.crop(edges).convert(mode).reduce(factor), (0, top))
    small.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return small


def _excess(image: Image.Image) -> int:
    return math.ceil(math.sqrt(image.width * image.height / MOST_PIXELS))


def _begin(job: Job, image: Image.Image) -> Reading:
    count, limit = _count(image), job.limits.max_pages
    if count > limit:
        raise CitestreamError(
            "limit_exceeded",
            f"The image has {count:,} pages and the limit is {limit:,}. "
            "Split it, or raise CITESTREAM_MAX_PAGES.",
        )
    if count > _PAGES_A_PIECE:
        starts = range(1, count + 1, _PAGES_A_PIECE)
        ranges = [(start, min(start + _PAGES_A_PIECE - 1, count)) for start in starts]
        return Reading(more=[Piece(kind="pages", start=start, end=end) for start, end in ranges])
    reading = _pictures(job, image, range(1, count + 1))
    if not reading.pictures:
        raise _damaged()
    if image.format not in (*_PAGED, "MPO") and getattr(image, "is_animated", False):
        notes = ["Only the animation's first frame was read."]
        gaps = [Gap(location="image:1", code="picture_not_read")]
        return reading.model_copy(update={"notes": notes, "gaps": gaps})
    return reading


def _pictures(job: Job, image: Image.Image, numbers: range) -> Reading:
    renditions = {}
    gaps: list[Gap] = []
    scans: list[Piece] = []
    for number in numbers:
        try:
            image.seek(number - 1)
            _check_size(image, job.limits)
            page = _page(image, number)
        except _DAMAGE:
            gaps.append(Gap(location=f"image:{number}", code="page_unreadable"))
            continue
        renditions[number] = rendition(page, f"image:{number}")
        if could_hold_text(page):
            scans.append(Piece(kind="ocr", start=number, end=number, slow=True))
    return Reading(
        pictures=[picture for picture, _ in renditions.values()],
        pixels={picture.sha256: data for picture, data in renditions.values()},
        gaps=gaps,
        more=scans if job.observations is None else [],
    )


def _check_size(image: Image.Image, limits: Limits) -> None:
    size = f"The image has {image.width:,} by {image.height:,} pixels"
    if image.width * image.height > limits.max_pixels:
        raise CitestreamError(
            "limit_exceeded",
            f"{size} and the limit is {limits.max_pixels:,} in all. "
            "Shrink it, or raise CITESTREAM_MAX_PIXELS.",
        )
    # A page is decoded whole, unless it is a JPEG's, and OCR needs room beside it.
    depth = 1 if image.mode in ("1", "L", "P") or image.format == "JPEG" else 4
    if 1.5 * depth * image.width * image.height > limits.max_reader_memory:
        raise CitestreamError(
            "limit_exceeded",
            f"{size}, which would take more memory than a reader may use. "
            "Shrink it, or raise CITESTREAM_MAX_READER_MEMORY.",
        )


def _text(job: Job, image: Image.Image, number: int) -> Reading:
    from . import ocr

    image.seek(number - 1)
    # At half its size, print that was legible still shows as print.
    lost = [Gap(location=f"image:{number}", code="picture_not_read")] * (_excess(image) > 2)
    reading = ocr.read_page(_page(image, number), f"image:{number}", job.ocr_engine)
    return reading.model_copy(update={"gaps": reading.gaps + lost})
