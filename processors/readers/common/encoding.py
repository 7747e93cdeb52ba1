"""Bytes to text, within the size limit."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import webencodings

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Gap
from ..contract import Job
from ..sizes import file_bytes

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
#: Polish, Czech, Slovak and Croatian: the languages in which Windows-1250 and ISO-8859-2 differ.
_ALPHABETS = "ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "čćđšž"
#: Nobody writes `Ł30` or `30 Ä`.
_PRICE = re.compile(rb"[\x80\xa3][ \xa0]?(?=\d)|(?<=\d)[ \xa0]?[\x80\xa3]")
_STRETCH_BYTES = 2**20


def encoding(data: bytes) -> str | None:
    """None for bytes that are not text."""
    return _guess(data)[0]


def _guess(data: bytes) -> tuple[str | None, bool]:
    """With whether the bytes say too little."""
    import chardet  # Only text needs it, and this module is loaded in the worker's main process.

    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_USUAL.split())
    name, is_a_toss = guess["encoding"], guess["confidence"] < _NO_EVIDENCE
    if name == "Windows-1250" and _strays(data, "iso8859-2") < _strays(data, name):
        return "iso8859-2", is_a_toss
    return "cp1252" if is_a_toss and name in _WESTERN_LOOKALIKES else name, is_a_toss


def _strays(data: bytes, codec: str) -> int:
    """How many characters lie outside the alphabet that fits best. Detection mixes up these two."""
    odd = data.translate(None, bytes(range(128))).decode(codec, "replace").lower()
    return len(odd) - max(sum(map(odd.count, alphabet)) for alphabet in _ALPHABETS)


def decode(data: bytes, charset: str | None = None, gaps: list[Gap] | None = None) -> str:
    """`gaps` is told if the encoding is in doubt."""
    return tidy(data.decode(_codec(data, charset, gaps), "replace"))


def _codec(
    data: bytes, charset: str | None, gaps: list[Gap] | None, lines_left_out: int = 0
) -> str:
    """A declared charset is honoured, unless the bytes are UTF-8 or have a byte-order mark."""
    declared = webencodings.lookup(charset or "")
    name, is_a_toss = _guess(data)
    name = name or "utf-8-sig"
    if name.lower().startswith("utf"):
        return name
    # ASCII is what programs declare when they do not know. UTF-16 that declares itself is not.
    if declared and not re.search("ascii|utf-?16|user", charset or "", re.IGNORECASE):
        return declared.codec_info.name
    if not data.isascii():
        _refuse_mixed(data, lines_left_out)
        if is_a_toss and gaps is not None and (line := _first_in_doubt(data, name)):
            gaps.append(Gap(location=f"line:{lines_left_out + line}", code="encoding_unknown"))
    return name


def _first_in_doubt(data: bytes, name: str) -> int | None:
    """The first line that another likely encoding would give other letters."""
    for number, line in enumerate(_PRICE.sub(b"", data).splitlines(), 1):
        if len({line.decode(codec, "replace") for codec in (name, "cp1252", "cp1250")}) > 1:
            return number
    return None


def _refuse_mixed(data: bytes, lines_left_out: int) -> None:
    """One stray byte rules UTF-8 out, and any code page would garble every other accent."""
    text = data.decode(errors="replace")
    if 0 < 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
        line = lines_left_out + tidy(text.partition("\ufffd")[0]).count("\n") + 1
        raise CitestreamError(
            "corrupt_source",
            f"The text is UTF-8, but line {line:,} has bytes in another encoding. "
            "Retype the odd characters there, and save the file as UTF-8.",
        )


def tidy(text: str) -> str:
    """The text as an editor shows it: one kind of line end and of space, and no control codes."""
    return _UNSEEN.sub("", _LINE_END.sub("\n", text)).replace("\xa0", " ")


def file_text(job: Job, gaps: list[Gap] | None = None) -> str:
    return decode(file_bytes(job), job.charset, gaps)


def file_chunks(job: Job, gaps: list[Gap], size: int) -> Iterator[str]:
    """`file_text`, about `size` characters at a time, from a file of any length."""
    with job.path.open("rb") as file:
        sample, lines_left_out = _telling(file)
    codec = _codec(sample, job.charset, gaps, lines_left_out)
    with job.path.open(encoding=codec, errors="replace", newline="") as file:
        ending = ""
        while chunk := file.read(size) + file.readline(size):
            # A line's end has up to three characters, which must be tidied together.
            chunk = ending + chunk
            ending = chunk[len(chunk.rstrip("\r")) :][-2:]
            yield tidy(chunk.removesuffix(ending))
        if ending:
            yield tidy(ending)


def _telling(file: BinaryIO) -> tuple[bytes, int]:
    """The stretches that show a file's encoding, and how many lines lie between them.

    They are the first, the next that is not ASCII, and the first that is not UTF-8.
    """
    head = file.read(_STRETCH_BYTES)
    if head.startswith(UNICODE_MARKS) or b"\0" in head[:100]:
        return head, 0
    sample, lines = [head + file.readline(_STRETCH_BYTES)], 0
    while _is_utf8(sample[-1]) and (stretch := file.read(_STRETCH_BYTES)):
        stretch += file.readline(_STRETCH_BYTES)
        if _is_utf8(stretch) and (stretch.isascii() or len(sample) > 1):
            lines += stretch.count(b"\n")
        else:
            sample.append(stretch)
    return b"".join(sample), lines


def _is_utf8(data: bytes) -> bool:
    return len(data.decode(errors="ignore").encode()) == len(data)
