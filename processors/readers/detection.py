"""Which format a file is, from its first bytes, its name and the type it was declared to be."""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import filetype

from ...schemas.errors import CitestreamError
from .common.encoding import UNICODE_MARKS, encoding
from .contract import Format
from .registry import catalogue

_HEAD_BYTES = 8192
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
#: PDF viewers let some rubbish, such as a web server's headers, come before the signature.
_LATE_PDF = re.compile(rb".{0,1024}?%PDF-\d\.\d\s+(%|\d+ \d+ obj)", re.DOTALL)
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

#: Declared types that say nothing about the content.
_VAGUE = re.compile(r".*/(\*|octet-stream|binary|unknown|.*download|zip|x-zip-compressed)")
_CHARSET = re.compile(r"""(?i);\s*charset\s*=\s*["']?([\w.:-]+)""")
_OFFICE_TYPES = ("application/msword", "application/vnd.ms-excel")
_TEXTUAL = re.compile(r"text/.*|application/(.*[+-])?(\w*json|xml|yaml|toml|sql|javascript)")

#: Tried when `filetype` knows nothing better.
_RARER_SIGNATURES = {
    "mp4": rb"....(ftyp|styp|moof)",
    "mov": rb"....(moov|mdat|wide|free)",
    "mkv": rb"\x1a\x45\xdf\xa3",
    "m2ts": rb"(G.{187}){4}|(....G.{187}){4}",
    "wav": rb"(RF64|BW64)....WAVE|riff\x2e\x91",
    "aiff": rb"FORM....AIFC",
    "amr": rb"#!AMR",
    "caf": rb"caff",
    "au": rb"\.snd",
    "wv": rb"wvpk",
    "ac3": rb"\x0b\x77",
    "mp3": rb"\xff[\xe2-\xff]",
}

#: Text, but mostly markup: read as plain text it would be cited as if it were the document.
_MARKUP = {
    "ps": rb"%!PS",
    "svg": rb"\s*(?><[?!][^>]*>\s*)*<svg[\s>]",
}
#: Endings that promise something other than plain text, whatever the bytes look like.
_UNREAD_ENDINGS = {
    *("ppt", "epub", "mht", "mhtml", "svg"),
    *("rar", "7z", "gz", "tar", "exe", "dll"),
}

_REMEDIES = {
    "xlsb": "Save it as .xlsx or CSV",
    "ppt": "Save it as .pptx or PDF",
    **dict.fromkeys(("rar", "7z", "gz", "tar"), "Unpack it and send the files inside"),
}


def detect(content: Path | bytes, name: str, declared: str | None) -> str:
    """The file's media type. Bytes decide among binary types, the rest among text formats."""
    with content.open("rb") if isinstance(content, Path) else BytesIO(content) as file:
        return _detect(file, name, declared)


def _detect(file: BinaryIO, name: str, declared: str | None) -> str:
    head = file.read(_HEAD_BYTES)
    if not head:
        raise CitestreamError("empty_source", f"{name} is empty. Send the file with its content.")
    readers, by_type, by_ending = catalogue()
    ending = _ending(name)
    declared = (declared or "").partition(";")[0].strip().lower()
    # Windows calls every CSV file an Excel workbook.
    if _VAGUE.fullmatch(declared) or (declared, ending) == ("application/vnd.ms-excel", "csv"):
        declared = ""
    claimed = by_type.get(declared) if declared else by_ending.get(ending)

    if found := _binary_format(file, name, head, claimed):
        return _reconcile(name, head, found, declared, claimed).media_type
    if _is_plainly_text(head) or encoding(head):
        return _text_format(name, head, ending, declared, claimed).media_type
    if claimed is None:
        raise _unsupported(name, declared or ending or "binary data")
    if readers[claimed].is_recording:
        return claimed.media_type  # A recording may start mid-stream: its decoder will tell.
    raise _corrupt(name, claimed)


def charset_of(declared: str | None) -> str | None:
    """The `charset` parameter of a media type."""
    found = _CHARSET.search(declared or "")
    return found[1].lower() if found else None


def _ending(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def _binary_format(file: BinaryIO, name: str, head: bytes, claimed: Format | None) -> Format | None:
    _, by_type, by_ending = catalogue()
    if head.startswith(_OLE):
        return _ole_format(file, name, claimed)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(file, name, head, claimed)
    if found := _by_signature(head, is_text=False):
        return found
    # Magic numbers are short enough to begin a sentence: "BMW", "MZ", "ID3".
    if not _is_plainly_text(head):
        if kind := filetype.guess(head):
            if found := by_ending.get(kind.extension) or by_type.get(kind.mime):
                return found
            raise _unsupported(name, kind.extension)
        if ending := _first_match(_RARER_SIGNATURES, head):
            return by_ending[ending]
    is_pdf = _LATE_PDF.match(head) and not (claimed and claimed.is_text)
    return by_ending["pdf"] if is_pdf else None


def _reconcile(
    name: str, head: bytes, found: Format, declared: str, claimed: Format | None
) -> Format:
    """What the bytes say, refined by the claim only where they cannot tell."""
    readers = catalogue().readers
    if claimed and found.container and claimed.container == found.container:
        # Sound alone is often saved in a container whose first bytes say video.
        is_sound = (readers[claimed].medium, readers[found].medium) == ("sound", "video")
        return claimed if is_sound and found.container != "ogg" else found
    if claimed and head.startswith(b"ID3") and claimed.media_type in ("audio/aac", "audio/flac"):
        return claimed  # The tag that usually begins an MP3 can begin these too.
    # Recordings go by more names than any table holds.
    is_alias = not claimed and declared.startswith(("audio/", "video/"))
    # Programs give these types to whatever Word or Excel opens.
    is_office = declared in _OFFICE_TYPES and readers[found].medium == "text"
    if not declared or claimed is found or is_office or (is_alias and readers[found].is_recording):
        return found
    raise CitestreamError(
        "media_type_mismatch",
        f"{name} is declared as {declared}, but its bytes are {found.media_type}. "
        "Correct `mediaType` or leave it out.",
    )


def _first_match(signatures: dict[str, bytes], head: bytes) -> str:
    return next((key for key, mark in signatures.items() if re.match(mark, head, re.DOTALL)), "")


def _is_plainly_text(head: bytes) -> bool:
    return head.startswith(UNICODE_MARKS) or not _CONTROL_BYTES.search(head)


def _text_format(
    name: str, head: bytes, ending: str, declared: str, claimed: Format | None
) -> Format:
    if claimed and claimed.is_text:
        return claimed
    if markup := _first_match(_MARKUP, head):
        raise _unsupported(name, markup)
    found = _by_signature(head, is_text=True)
    # Programs export web pages and tab-separated text under these endings, and Office opens them.
    if ending in ("doc", "xls") and declared in ("", *_OFFICE_TYPES):
        if found or (ending == "xls" and b"\t" in head and not head.lstrip().startswith(b"<")):
            return found or catalogue().by_ending["tsv"]
        if head.lstrip().startswith((b"<", b"MIME-Version")):
            raise _unsupported(name, "markup saved under an Office ending")
    if claimed:
        raise _corrupt(name, claimed)
    if not _TEXTUAL.fullmatch(declared) and (declared or ending in _UNREAD_ENDINGS):
        raise _unsupported(name, declared or ending)
    return found or catalogue().by_ending["txt"]


def _zip_format(file: BinaryIO, name: str, head: bytes, claimed: Format | None) -> Format:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise CitestreamError(
            "corrupt_source",
            f"{name} is an Office or ZIP file that is damaged or cut short. Save or copy it again.",
        ) from error
    if found := _by_signature(head, is_text=False) or _by_member(members):
        return found
    # One that was unpacked and packed again no longer begins with its type.
    if claimed and "opendocument" in claimed.media_type and "content.xml" in members:
        return claimed
    # A package of a kind that has no reader. Its parts, read one by one, would be only markup.
    marks = {"[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF", "Index/Document.iwa"}
    if marks & {*members} or not (found := catalogue().by_ending.get("zip")):
        raise _unsupported(name, "xlsb" if "xl/workbook.bin" in members else _ending(name) or "zip")
    return found


def _ole_format(file: BinaryIO, name: str, claimed: Format | None) -> Format:
    """Office wraps an encrypted file in the same container as its legacy formats."""
    import olefile

    try:
        with olefile.OleFileIO(file) as container:
            streams = [entry[0] for entry in container.listdir()]
    except Exception as error:  # It raises errors of many types for a damaged file.
        raise CitestreamError(
            "corrupt_source",
            f"{name} is an Office file that is damaged or cut short. Save or copy it again.",
        ) from error
    if "EncryptedPackage" in streams:
        raise CitestreamError(
            "password_protected", f"{name} is protected by a password. Send a copy without one."
        )
    if found := _by_member(streams):
        return found
    if claimed and claimed.member and "PowerPoint Document" not in streams:
        raise _corrupt(name, claimed)
    raise _unsupported(
        name, "ppt" if "PowerPoint Document" in streams else "legacy Microsoft Office"
    )


def _by_signature(head: bytes, is_text: bool) -> Format | None:
    forms = (f for f in _formats() if f.signature and f.is_text == is_text)
    return next((form for form in forms if re.match(form.signature, head, re.DOTALL)), None)


def _by_member(members: list[str]) -> Format | None:
    forms = (form for form in _formats() if form.member)
    return next((f for f in forms if any(re.fullmatch(f.member, m) for m in members)), None)


def _formats() -> Iterator[Format]:
    """Those that no other reader has taken over."""
    return iter(dict.fromkeys(catalogue().by_type.values()))


def _unsupported(name: str, kind: str) -> CitestreamError:
    """`kind` is an ending, a media type or a description."""
    remedy = _REMEDIES.get(kind, "Convert it to PDF, DOCX, text or another supported format")
    shown = f".{kind}" if kind.isalnum() else kind
    return CitestreamError(
        "unsupported_type", f"{name} is of an unsupported type ({shown}). {remedy}."
    )


def _corrupt(name: str, claimed: Format) -> CitestreamError:
    return CitestreamError(
        "corrupt_source",
        f"{name} should be {claimed.label}, but its bytes are not: it is damaged or misnamed. "
        "Save or copy it again, or correct its name or `mediaType`.",
    )
