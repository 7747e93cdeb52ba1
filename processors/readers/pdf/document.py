"""Opening a PDF, and leaving nothing of it behind."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import pymupdf
from pymupdf import mupdf

from ....schemas.errors import CitestreamError


class Pdf(pymupdf.Document):
    def __init__(self, path: Path) -> None:
        """PyMuPDF would try every other format, and load bookmarks and metadata for each piece."""
        try:
            own = mupdf.PdfDocument(str(path))
        except mupdf.FzErrorBase:
            path.stat()  # A file that is missing is not damaged.
            raise damaged() from None
        super().__init__(own)
        self.this, self.this_is_pdf, self._name = own.super(), False, str(path)
        self.page_count2 = pymupdf.extra.page_count_fz
        self.low_level = own.m_internal
        """For the calls that cost a tenth of PyMuPDF's."""

    def __contains__(self, loc: object) -> bool:
        """PyMuPDF would count the pages anew for each one that it loads. MuPDF checks too."""
        return True


@contextmanager
def opened(path: Path) -> Generator[Pdf]:
    try:
        with Pdf(path) as document:
            if document.needs_pass:
                raise CitestreamError(
                    "password_protected",
                    "The PDF needs a password. Save a copy without one, and send that.",
                )
            if not document.page_count:
                raise damaged()
            # Layout goes by what is drawn, and looking up tags would take a third of the time.
            if entry(document, "StructTreeRoot"):
                mupdf.ll_pdf_dict_dels(entry(document, ""), "StructTreeRoot")
            yield document
    finally:
        # PyMuPDF would keep every warning for the life of the process.
        pymupdf.TOOLS.reset_mupdf_warnings()


def entry(document: Pdf, path: str) -> object:
    """What the document's catalogue has at this path, or None."""
    return mupdf.ll_pdf_dict_getp(mupdf.ll_pdf_trailer(document.low_level), f"Root/{path}")


def damaged() -> CitestreamError:
    return CitestreamError(
        "corrupt_source",
        "The PDF is damaged: none of its pages can be read. Save or copy it again.",
    )


def is_cut_short(document: Pdf, path: Path) -> bool:
    if not mupdf.ll_pdf_was_repaired(document.low_level):
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2048))
        return b"%%EOF" not in file.read()


def page_count(path: Path) -> int:
    with opened(path) as document:
        return document.page_count
