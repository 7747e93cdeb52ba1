"""Bytes to text, within the size limit."""

import re

import webencodings

from ....schemas.errors import CitestreamError
from ..contract import Job

_LINE_END = re.compile(r"\r(?:\r?\n)?")
#: Terminal colours, padding, DOS's end-of-file mark, and the byte-order marks of joined files.
_UNSEEN = re.compile(r"\x1b\[[\d;]*[mK]|[\x00\x1a\ufeff]")

UNICODE_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\x00\x00\xfe\xff")

#: What people's programs write. Every rarer candidate makes a short file likelier to be misread.
_USUAL = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 koi8-r "
    "mac-roman cp932 euc-jp iso2022-jp gb18030 big5 cp949"
)
#: A lone `£` or `€` fits these as well as it fits Windows-1252, and would become `Ł` or `Ä`.
_WESTERN_LOOKALIKES = ("Windows-1250", "MacRoman")
_NO_EVIDENCE = 0.03


def encoding(data: bytes) -> str | None:
    """None for bytes that are not text."""
    import chardet  # Only text needs it, and this module is loaded in the worker's main process.

    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_USUAL.split())
    is_a_toss = guess["encoding"] in _WESTERN_LOOKALIKES and guess["confidence"] < _NO_EVIDENCE
    return "cp1252" if is_a_toss else guess["encoding"]


def decode(data: bytes, charset: str | None = None) -> str:
    """A declared charset is honoured, unless the bytes are UTF-8 or have a byte-order mark."""
    declared = webencodings.lookup(charset or "")
    name = encoding(data) or "utf-8-sig"
    is_unicode = name.lower().startswith("utf")
    # ASCII is what programs declare when they do not know. UTF-16 that declares itself is not.
    if declared and not is_unicode and not re.search("ascii|utf-?16", charset or "", re.IGNORECASE):
        return tidy(declared.codec_info.decode(data, "replace")[0])
    if not is_unicode and not data.isascii():
        _refuse_mixed(data)
    return tidy(data.decode(name, "replace"))


def _refuse_mixed(data: bytes) -> None:
    """One stray byte rules UTF-8 out, and any code page would garble every other accent."""
    text = data.decode(errors="replace")
    if 0 < 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
        line = tidy(text.partition("\ufffd")[0]).count("\n") + 1
        raise CitestreamError(
            "corrupt_source",
            f"The text is UTF-8, but line {line:,} has bytes in another encoding. "
            "Retype the odd characters there, and save the file as UTF-8.",
        )


def tidy(text: str) -> str:
    """The text as an editor shows it: one kind of line end and of space, and no control codes."""
    return _UNSEEN.sub("", _LINE_END.sub("\n", text)).replace("\xa0", " ")


def check_size(size: int, job: Job) -> None:
    if size > (limit := job.limits.max_unpacked_bytes):
        raise CitestreamError(
            "limit_exceeded",
            f"The file's content takes {size:,} bytes, and the limit is {limit:,}. "
            "Split the file, or raise the `max_unpacked_bytes` limit.",
        )


def file_bytes(job: Job) -> bytes:
    check_size(job.path.stat().st_size, job)
    return job.path.read_bytes()


def file_text(job: Job) -> str:
    return decode(file_bytes(job), job.charset)
