"""The pictures and files inside an Office file."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from shutil import copyfileobj
from typing import IO, NamedTuple
from zipfile import ZipFile

import olefile
from PIL import Image, ImageDraw

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Box
from ..common.items import DOUBTFUL_TEXT, EMBEDDED_FILE, PICTURE, Enclosed, Item
from ..contract import Job
from .covers import part_of
from .hiding import Hidden
from .ooxml import Part

#: Where an OLE object keeps a file of a newer kind, and where it keeps a PDF.
_PAYLOADS = ("Package", "CONTENTS")


class View(NamedTuple):
    """How a picture shows. With `doubts`, it is nothing at all unless they hold text."""

    crop: tuple[float, ...] = 0, 0, 0, 0
    is_oval: bool = False
    blots: tuple[Box, ...] = ()
    doubts: tuple[Box, ...] = ()


def embedded_file(part: Part | None) -> Item:
    if part is None:
        return EMBEDDED_FILE
    return enclosed_member(part.archive, part.uri.membername, EMBEDDED_FILE.code)


def embedded_picture(
    part: Part | None, crop: tuple[float, ...], hidden: Hidden, is_oval: bool = False
) -> Iterator[Item]:
    """`crop` has the fractions that are cut from its left, top, right and bottom."""
    if part is None:
        return iter([PICTURE])
    return picture_member(part.archive, part.uri.membername, hidden, crop, is_oval)


def picture_member(
    archive: ZipFile, path: str, hidden: Hidden, crop: tuple[float, ...] = (), is_oval: bool = False
) -> Iterator[Item]:
    return pictured(partial(enclosed_member, archive, path), hidden, crop, is_oval)


def pictured(
    enclose: Callable[[str, str], Enclosed], hidden: Hidden, crop: Sequence[float], is_oval: bool
) -> Iterator[Item]:
    """`enclose` is given the gap that stands for it if it is not read, and its view."""
    if hidden.paper:
        yield PICTURE
        return
    view = View(tuple(min(max(cut, 0), 1) for cut in crop or View().crop), is_oval, hidden.blots)
    yield enclose(PICTURE.code, "" if view == View() else json.dumps(view))
    if hidden.doubts:
        # An arrow on a photograph hides no text. Only OCR can tell, where pictures are read.
        yield enclose(DOUBTFUL_TEXT.code, json.dumps(view._replace(doubts=hidden.doubts)))


def enclosed_member(archive: ZipFile, path: str, gap: str, view: str = "") -> Enclosed:
    name = PurePosixPath(path).name
    return Enclosed(f"{view}:{path}", name, archive.getinfo(path).file_size, gap)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    view, _, member = key.partition(":")
    with ZipFile(job.path) as archive, archive.open(member) as file:
        if view:
            # What was cropped away or covered is still in the file, but nobody sees it.
            write_view(job, file.read(), view, out)
        elif member.endswith(".bin"):
            out.write(_unwrapped(file.read()))
        else:
            copyfileobj(file, out)


def write_view(job: Job, data: bytes, written: str, out: IO[bytes]) -> None:
    from ..image.engines import ocr_engine
    from ..image.reader import decoded

    if (image := decoded(data, job.limits)) is None:
        raise CitestreamError("unsupported_type", "The picture is a drawing, damaged or too large.")
    view = View(*json.loads(written))
    left, top, right, bottom = view.crop
    shown = image.crop(_pixels(image, (left, top, 1 - right, 1 - bottom)))
    if view.is_oval:
        corners = Image.new("1", shown.size, 1)
        ImageDraw.Draw(corners).ellipse((0, 0, *shown.size), 0)
        shown.paste("white", mask=corners)
    for blot in view.blots:
        shown.paste("white", _pixels(shown, blot))
    if not view.doubts:
        shown.save(out, "PNG", compress_level=1)
        return
    doubted = Image.new("RGB", shown.size, "white")
    for box in (_pixels(shown, doubt) for doubt in view.doubts):
        doubted.paste(shown.crop(box), box)
    if ocr_engine(job.ocr_engine).sees_text(doubted):
        raise CitestreamError("unsupported_type", "It is the part of a picture under a shape.")


def _pixels(image: Image.Image, share: Box) -> tuple[int, int, int, int]:
    left, top, right, bottom = map(round, part_of((0, 0, *image.size), share))
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _unwrapped(data: bytes) -> bytes:
    if not data.startswith(olefile.MAGIC):
        return data
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        return next(
            (container.openstream(s).read() for s in _PAYLOADS if container.exists(s)), data
        )
