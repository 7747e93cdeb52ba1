"""Opening a PDF, and leaving nothing of it behind."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import pymupdf
from pymupdf import mupdf

from ....schemas.errors import CitestreamError


class _Pages(pymupdf.Document):
    def init_doc(self) -> None:
        """Bookmarks and metadata are not read, and every piece would load them again."""


@contextmanager
def opened(path: Path) -> Generator[pymupdf.Document]:
    try:
        with _Pages(path, filetype="pdf") as document:
            if document.needs_pass:
                raise CitestreamError(
                    "password_protected",
                    "The PDF needs a password. Save a copy without one, and send that.",
                )
            if not document.is_pdf or not document.page_count:
                raise damaged()
            _ignore_tags(document)
            yield document
    except pymupdf.FileDataError:
        raise damaged() from None
    finally:
        # PyMuPDF would keep every warning for the life of the process.
        pymupdf.TOOLS.reset_mupdf_warnings()


def _ignore_tags(document: pymupdf.Document) -> None:
    """Layout goes by what is drawn, and MuPDF would spend a third of its time looking up tags."""
    trailer = mupdf.pdf_trailer(mupdf.pdf_document_from_fz_document(document.this))
    catalog = mupdf.pdf_dict_gets(trailer, "Root")
    if mupdf.pdf_is_dict(mupdf.pdf_dict_gets(catalog, "StructTreeRoot")):
        mupdf.pdf_dict_dels(catalog, "StructTreeRoot")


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
