"""An Excel 97-2003 workbook as xlrd opens it, but with its strings in a file if they are many."""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from struct import pack, unpack_from
from typing import cast

from xlrd.biffh import XL_CF, XL_CONTINUE, XL_WORKBOOK_GLOBALS, XLRDError
from xlrd.book import SUPPORTED_VERSIONS, Book
from xlrd.sheet import Sheet

from .....schemas.errors import CitestreamError
from ...failures import MISTAKES, damaged, raiser
from .compound import Buffer, joined

_IS_WIDE, _HAS_READING, _HAS_RUNS = 1, 4, 8
#: Up to Excel 4 a file was one sheet. Its rare bundles of sheets have a number of their own.
_EXCEL_4, _BUNDLE = 40, 45
#: The version in the first record of a chart that Office embeds in the same kind of stream.
_GRAPH = b"\x80\x06"


def workbook(stream: Buffer, media_type: str) -> Book:
    """Sheets load on demand. This is `xlrd.open_workbook`, which takes no other class."""
    if stream[4:6] == _GRAPH:
        raise CitestreamError("unsupported_type", "It is a Microsoft Graph chart. Send a PDF.")
    book = _Book() if isinstance(stream, bytes) else _LargeBook()
    book.biff2_8_load(
        file_contents=cast(bytes, stream or b"\0"),
        logfile=io.StringIO(),
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
    )
    book.biff_version = book.getbof(XL_WORKBOOK_GLOBALS) or 0
    if book.biff_version not in SUPPORTED_VERSIONS or book.biff_version == _BUNDLE:
        message = "The workbook is of a version before Excel 5. Save it as .xlsx."
        raise CitestreamError("unsupported_type", message)
    try:
        with complaints(media_type):
            if book.biff_version > _EXCEL_4:
                book.parse_globals()
            else:
                book.fake_globals_get_sheet()
    except XLRDError as error:
        if "encrypted" not in str(error):
            raise
        message = "The workbook is protected by a password. Send a copy without one."
        raise CitestreamError("password_protected", message) from error
    book.nsheets = len(book.sheet_names())
    vars(book)["_sheet_list"] = vars(book)["_sheet_list"] or [None] * book.nsheets
    return book


def worksheet(book: Book, number: int, media_type: str) -> Sheet:
    with complaints(media_type):
        return book.sheet_by_index(number)


@contextmanager
def complaints(media_type: str) -> Generator[None]:
    """xlrd checks records by `assert`, and trips over those that lack a part.

    Elsewhere such errors are taken for our own mistakes. Here it is given nothing but the file.
    """
    try:
        yield
    except MISTAKES as error:
        if raiser(error) != "xlrd":
            raise
        raise damaged(media_type, "a record is malformed") from error


class _Book(Book):
    def get_record_parts(self) -> tuple[int, int, bytes]:
        """xlrd has no use for conditional formats, yet fails on one that sets a number format."""
        parts = Book.get_record_parts(self)
        return (0, 0, b"") if parts[0] == XL_CF else parts


class _LargeBook(_Book):
    def handle_sst(self, data: bytes) -> None:
        self._sharedstrings = _Strings(self._spelled(data))

    def _spelled(self, data: bytes) -> Iterator[str]:
        """The `SST` record of [MS-XLS]. A string may go on in the next, at another width."""
        at = 8
        for _ in range(unpack_from("<I", data, 4)[0]):
            while data and at >= len(data):
                at, data = at - len(data), self._continued()
            size, flags = unpack_from("<HB", data, at)
            layout = "<" + "H" * bool(flags & _HAS_RUNS) + "I" * bool(flags & _HAS_READING)
            sizes = unpack_from(layout, data, at + 3)
            after = sum(sizes) + (3 * sizes[0] if flags & _HAS_RUNS else 0)
            text, at = "", at + 3 + 2 * ("H" in layout) + 4 * ("I" in layout)
            while True:
                width, codec = (2, "utf-16-le") if flags & _IS_WIDE else (1, "latin-1")
                count = min(size, (len(data) - at) // width)
                text += data[at : at + count * width].decode(codec, "surrogatepass")
                if not (size := size - count):
                    break
                data, at = self._continued(), 1
                (flags,) = unpack_from("B", data)
            at += count * width + after
            yield text

    def _continued(self) -> bytes:
        return self.get_record_parts_conditional(XL_CONTINUE)[2]


class _Strings:
    def __init__(self, strings: Iterator[str]) -> None:
        edges = bytearray(4)

        def stored() -> Iterator[bytes]:
            end = 0
            for text in strings:
                yield (spelled := text.encode("utf-16-le", "surrogatepass"))
                edges.extend(pack("<I", end := end + len(spelled)))

        self._letters, self._edges = joined(stored()), edges

    def __getitem__(self, number: int) -> str:
        start, end = unpack_from("<2I", self._edges, 4 * number)
        return self._letters[start:end].decode("utf-16-le", "replace")
