"""Whether some of a page was lost. MuPDF carries on past content that is broken or missing."""

import re

import pymupdf
from pymupdf import mupdf

#: MuPDF's warnings that content was skipped, and those that explain a page with none.
_LOSS = re.compile(
    "treating as end of file|rest of page|not a stream|page may not be correct|zlib error"
    "|cannot load content|cannot draw text|premature end of data in flate|character in hex string"
)
_DAMAGE = re.compile(f"{_LOSS.pattern}|syntax error|cannot load|cannot find|non-page")


def is_damaged(page: pymupdf.Page, is_blank: bool) -> bool:
    """Warnings must have been reset before the page was loaded."""
    warnings = pymupdf.TOOLS.mupdf_warnings()
    if not is_blank:
        return bool(_LOSS.search(warnings))
    return bool(_DAMAGE.search(warnings)) or _has_lost_content(page)


def _has_lost_content(page: pymupdf.Page) -> bool:
    own = mupdf.pdf_page_from_fz_page(page.this)
    contents = mupdf.pdf_dict_gets(own.obj(), "Contents")
    if not contents.m_internal:
        is_orphan = not mupdf.pdf_dict_gets(own.obj(), "Parent").m_internal
        return is_orphan or bool(mupdf.pdf_was_repaired(own.doc()))
    many = [mupdf.pdf_array_get(contents, at) for at in range(mupdf.pdf_array_len(contents))]
    streams = many if mupdf.pdf_is_array(contents) else [contents]
    return not all(map(mupdf.pdf_is_stream, streams)) or _is_garbage(page.read_contents())


def _is_garbage(content: bytes) -> bool:
    """Zeros, as a failed copy leaves, are white space to a PDF reader."""
    return content.count(0) > len(content) / 2 > 4
