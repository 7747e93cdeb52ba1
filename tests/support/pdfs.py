"""Small PDFs and scans, made on the spot."""

import io
import textwrap

import pymupdf
from PIL import Image

from tests.support.reading import read_bytes

WHITE, BLACK = (1, 1, 1), (0, 0, 0)

HARBOUR = (
    "The harbour authority reported that traffic rose sharply during the spring, as new berths "
    "opened along the eastern quay and older cranes were replaced by faster ones."
)
COUNCIL = (
    "The council will vote on the budget next week, after months of debate about the cost of "
    "dredging the channel and repairing the sea wall before the winter storms arrive."
)


def write(page, x, y, lines, size=11, **style):
    """Draw lines one under the other, and return the baseline below them."""
    for line in [lines] if isinstance(lines, str) else lines:
        page.insert_text((x, y), line, fontsize=size, **style)
        y += 1.25 * size
    return y


def wrap(text, width=42):
    return textwrap.wrap(text, width)


def table(page, xs, y, rows, step=18, **style):
    """A negative `x` is the right edge of its column. Returns the baseline below the rows."""
    for row in rows:
        for x, cell in zip(xs, row, strict=True):
            width = pymupdf.get_text_length(
                cell, style.get("fontname", "helv"), style.get("size", 11)
            )
            write(page, x if x > 0 else -x - width, y, cell, **style)
        y += step
    return y


def says(text, y=150, **style):
    return lambda page: write(page, 60, y, wrap(text, 80), **style)


def pdf(*painters, **saving):
    """A PDF with a page for each function that paints one."""
    with pymupdf.open() as document:
        for paint in painters:
            paint(document.new_page())
        return document.tobytes(**saving)


def read(*painters, **job):
    return read_bytes(pdf(*painters), "a.pdf", **job)


def together(*painters):
    return lambda page: [paint(page) for paint in painters]


def photograph(paint, dpi=110, height=260):
    """The top of a painted page, as pixels."""
    with pymupdf.open(stream=pdf(paint)) as document:
        pixmap = document[0].get_pixmap(dpi=dpi, clip=(0, 0, 595, height))
        return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def encoded(image, form="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()


def scanned(paint):
    """A painter of a page that shows only a picture of what `paint` draws."""
    picture = encoded(photograph(paint, height=842))
    return lambda page: page.insert_image(page.rect, stream=picture)
