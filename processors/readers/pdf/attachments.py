"""Files that are attached to a PDF, or pinned to one of its pages."""

from collections.abc import Iterator
from typing import IO

import pymupdf
from pymupdf import mupdf

from ..contract import Enclosure, Job
from ..sizes import check_size
from .document import Pdf, entry, opened

_CHUNK = 1 << 16


def attached(document: Pdf) -> Iterator[Enclosure]:
    if entry(document, "Names/EmbeddedFiles"):
        own = mupdf.pdf_document_from_fz_document(document.this)
        files = mupdf.pdf_load_name_tree(own, mupdf.PDF_ENUM_NAME_EmbeddedFiles)
        for index in range(mupdf.pdf_dict_len(files)):
            yield _enclosure(mupdf.pdf_dict_get_val(files, index))


def pinned(page: pymupdf.Page) -> Iterator[Enclosure]:
    for annotation in page.annots([mupdf.PDF_ANNOT_FILE_ATTACHMENT]):
        yield _enclosure(mupdf.pdf_annot_filespec(annotation.this))


def _enclosure(file: mupdf.PdfObj) -> Enclosure:
    names = (mupdf.pdf_to_text_string(mupdf.pdf_dict_gets(file, key)) for key in ("UF", "F"))
    name = next(filter(None, names), "file")
    stream = mupdf.pdf_dict_getp(file, "EF/F")
    sizes = (
        mupdf.pdf_to_int(mupdf.pdf_dict_getp(stream, key)) for key in ("Params/Size", "Length")
    )
    return Enclosure(
        key=str(mupdf.pdf_to_num(stream)),
        name=name,
        size=max(sizes),
        location=f"attachment:{name}",
        gap="attachment_not_read",
    )


def extract(job: Job, key: str, target: IO[bytes]) -> None:
    """Bit by bit, so that one which unpacks to more than it says can be stopped."""
    with opened(job.path) as document:
        own = mupdf.pdf_document_from_fz_document(document.this)
        stream = mupdf.pdf_open_stream_number(own, int(key))
        buffer = bytearray(_CHUNK)
        while count := mupdf.fz_read(stream, mupdf.python_mutable_buffer_data(buffer), _CHUNK):
            check_size(target.tell() + count, job)
            target.write(buffer[:count])
