"""The pictures and files inside an Office file."""

import io
from pathlib import PurePosixPath
from shutil import copyfileobj
from typing import IO
from zipfile import ZipFile

import olefile
from PIL import Image, ImageDraw

from ....schemas.errors import CitestreamError
from ..common.items import EMBEDDED_FILE, PICTURE, Enclosed, Item
from ..contract import Job
from .ooxml import Part

#: Where an OLE object keeps a file of a newer kind, and where it keeps a PDF.
_PAYLOADS = ("Package", "CONTENTS")
_OVAL = "oval "


def embedded_file(part: Part | None) -> Item:
    if part is None:
        return EMBEDDED_FILE
    return enclosed_member(part.archive, part.uri.membername, EMBEDDED_FILE.code)


def embedded_picture(part: Part | None, crop: tuple[float, ...], is_oval: bool = False) -> Item:
    """`crop` has the fractions that are cut from its left, top, right and bottom."""
    if part is None:
        return PICTURE
    margins = ",".join(str(max(margin, 0)) for margin in crop) if max(crop) > 0 or is_oval else ""
    cut = _OVAL * is_oval + margins
    return enclosed_member(part.archive, part.uri.membername, PICTURE.code, cut)


def enclosed_member(archive: ZipFile, path: str, gap: str, margins: str = "") -> Enclosed:
    name = PurePosixPath(path).name
    return Enclosed(f"{margins}:{path}", name, archive.getinfo(path).file_size, gap)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    margins, _, member = key.partition(":")
    with ZipFile(job.path) as archive, archive.open(member) as file:
        if margins:
            # What was cropped away is still in the file, but nobody sees it.
            _write_cropped(job, file.read(), margins, out)
        elif member.endswith(".bin"):
            out.write(_unwrapped(file.read()))
        else:
            copyfileobj(file, out)


def _write_cropped(job: Job, data: bytes, margins: str, out: IO[bytes]) -> None:
    from ..image.reader import decoded

    if (image := decoded(data, job.limits)) is None:
        raise CitestreamError("unsupported_type", "The picture is a drawing, damaged or too large.")
    left, top, right, bottom = map(float, margins.removeprefix(_OVAL).split(","))
    x, y = round(left * image.width), round(top * image.height)
    end = (
        max(round((1 - right) * image.width), x + 1),
        max(round((1 - bottom) * image.height), y + 1),
    )
    shown = image.crop((x, y, *end))
    if margins.startswith(_OVAL):
        corners = Image.new("1", shown.size, 1)
        ImageDraw.Draw(corners).ellipse((0, 0, *shown.size), 0)
        shown.paste("white", mask=corners)
    shown.save(out, "PNG", compress_level=1)


def _unwrapped(data: bytes) -> bytes:
    if not data.startswith(olefile.MAGIC):
        return data
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        return next(
            (container.openstream(s).read() for s in _PAYLOADS if container.exists(s)), data
        )
