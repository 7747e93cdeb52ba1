"""Opening a PDF, and leaving nothing of it behind."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import pymupdf

from ....schemas.errors import CitestreamError


@contextmanager
def opened(path: Path) -> Generator[pymupdf.Document]:
    try:
        with pymupdf.open(path, filetype="pdf") as document:
            if document.needs_pass:
                raise CitestreamError(
                    "password_protected",
                    "The PDF needs a password. Save a copy without one, and send that.",
                )
            if not document.is_pdf or not document.page_count:
                raise damaged()
            yield document
    except pymupdf.FileDataError:
        raise damaged() from None
    finally:
        # PyMuPDF would keep every warning for the life of the process.
        pymupdf.TOOLS.reset_mupdf_warnings()


def damaged() -> CitestreamError:
    return CitestreamError(
        "corrupt_source",
        "The PDF is damaged: none of its pages can be read. Save or copy it again.",
    )


def is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2048))
        return b"%%EOF" not in file.read()


def page_count(path: Path) -> int:
    with opened(path) as document:
        return document.page_count
