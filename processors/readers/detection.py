"""Which format a file is, from its first bytes, its name and the type it was declared to be."""

import re
import zipfile
from pathlib import Path

import filetype

from ...schemas.errors import CitestreamError
from .common.encoding import UNICODE_MARKS, encoding
from .formats import AUDIO, BY_ENDING, BY_TYPE, VIDEO, Format

_HEAD_BYTES = 8192
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
#: PDF viewers let some rubbish, such as a web server's headers, come before the signature.
_LATE_PDF = re.compile(rb".{0,1024}?%PDF-\d\.\d\s+(%|\d+ \d+ obj)", re.DOTALL)
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

#: Declared types that say nothing about the content.
_VAGUE = re.compile(r".*/(\*|octet-stream|binary|unknown|.*download|zip|x-zip-compressed)")
_TEXTUAL = re.compile(r"text/.*|application/(.*[+-])?(\w*json|xml|yaml|toml|sql|javascript)")

#: What `filetype` misses or takes for something else, by ending. The first match decides.
_SIGNATURES = {
    "ogv": rb"OggS.{0,400}\x80theora",
    # Matroska whose track list, read as far as the first cluster, has sound and no picture.
    "weba": rb"\x1a\x45\xdf\xa3(?!.*\x86.V_)(?>.*?\x86.A_).*\x1f\x43\xb6\x75",
    "heic": rb"....ftyp(hei[cmsx]|hev[cx]|mif1.{4,20}heic)",
    "m4a": rb"....ftypM4[ABP]",
    "3gp": rb"....ftyp3g",
}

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
    "rtf": rb"\{\\rtf",
    "ps": rb"%!PS",
    "svg": rb"\s*(?><[?!][^>]*>\s*)*<svg[\s>]",
}
#: Text that says what it is, as a download with no ending may have to.
_SELF_NAMING = {
    "html": rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html[\s>])",
    "vtt": rb"(\xef\xbb\xbf)?WEBVTT\s",
}
#: Endings that promise something other than plain text, whatever the bytes look like.
_UNREAD_ENDINGS = {
    *("doc", "xls", "ppt", "msg", "rtf", "odt", "ods", "odp", "epub", "mht", "mhtml", "svg"),
    *("zip", "rar", "7z", "gz", "tar", "exe", "dll"),
}

_OFFICE_PARTS = {"word/": "docx", "ppt/": "pptx", "xl/workbook.xml": "xlsx"}
_OLE_STREAMS = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "PowerPoint Document": "ppt",
    "__properties_version1.0": "msg",
}
_REMEDIES = {
    "doc": "Save it as .docx or PDF",
    "xls": "Save it as .xlsx or CSV",
    "xlsb": "Save it as .xlsx or CSV",
    "ppt": "Save it as .pptx or PDF",
    "msg": "Save it as .eml",
    **dict.fromkeys(("zip", "rar", "7z", "gz", "tar"), "Unpack it and send the files inside"),
}


def detect(path: Path, name: str, declared: str | None) -> str:
    """The file's media type. Bytes decide among binary types, the rest among text formats."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise CitestreamError("empty_source", f"{name} is empty. Send the file with its content.")
    ending = name.rpartition(".")[2].lower() if "." in name else ""
    declared = (declared or "").partition(";")[0].strip().lower()
    # Windows calls every CSV file an Excel workbook.
    if _VAGUE.fullmatch(declared) or (declared, ending) == ("application/vnd.ms-excel", "csv"):
        declared = ""
    claimed = BY_TYPE.get(declared) if declared else BY_ENDING.get(ending)

    if found := _binary_format(path, name, head, claimed):
        return _reconcile(name, head, found, declared, claimed).media_type
    if _is_plainly_text(head) or encoding(head):
        return _text_format(name, head, ending, declared, claimed).media_type
    if claimed is None:
        raise _unsupported(name, declared or ending or "binary data")
    if claimed.reader in (AUDIO, VIDEO):
        return claimed.media_type  # A recording may start mid-stream: its decoder will tell.
    raise _corrupt(name, claimed)


def _binary_format(path: Path, name: str, head: bytes, claimed: Format | None) -> Format | None:
    if head.startswith(b"%PDF-"):
        return BY_ENDING["pdf"]
    # Magic numbers are short enough to begin a sentence: "BMW", "MZ", "ID3".
    if not _is_plainly_text(head):
        if head.startswith(_OLE):
            raise _ole_error(path, name)
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return _office_format(path, name, head)
        if ending := _first_match(_SIGNATURES, head):
            return BY_ENDING[ending]
        if kind := filetype.guess(head):
            if row := BY_ENDING.get(kind.extension) or BY_TYPE.get(kind.mime):
                return row
            raise _unsupported(name, kind.extension)
        if ending := _first_match(_RARER_SIGNATURES, head):
            return BY_ENDING[ending]
    is_pdf = _LATE_PDF.match(head) and not (claimed and claimed.is_text)
    return BY_ENDING["pdf"] if is_pdf else None


def _reconcile(
    name: str, head: bytes, found: Format, declared: str, claimed: Format | None
) -> Format:
    """What the bytes say, refined by the claim only where they cannot tell."""
    if claimed and found.container and claimed.container == found.container:
        # Sound alone is often saved in a container whose first bytes say video.
        is_sound = claimed.reader is AUDIO and found.reader is VIDEO and found.container != "ogg"
        return claimed if is_sound else found
    if claimed and head.startswith(b"ID3") and claimed.media_type in ("audio/aac", "audio/flac"):
        return claimed  # The tag that usually begins an MP3 can begin these too.
    # Recordings go by more names than any table holds.
    is_alias = not claimed and declared.startswith(("audio/", "video/"))
    if not declared or claimed is found or (is_alias and found.reader in (AUDIO, VIDEO)):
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
    if claimed:
        raise _corrupt(name, claimed)
    if not _TEXTUAL.fullmatch(declared) and (declared or ending in _UNREAD_ENDINGS):
        raise _unsupported(name, declared or ending)
    return BY_ENDING[_first_match(_SELF_NAMING, head) or "txt"]


def _office_format(path: Path, name: str, head: bytes) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise CitestreamError(
            "corrupt_source",
            f"{name} is an Office or ZIP file that is damaged or cut short. Save or copy it again.",
        ) from error
    if "[Content_Types].xml" in members:
        for prefix, ending in _OFFICE_PARTS.items():
            if any(member.startswith(prefix) for member in members):
                return BY_ENDING[ending]
    if "xl/workbook.bin" in members:
        raise _unsupported(name, "xlsb")
    kind = filetype.guess(head)
    raise _unsupported(
        name, kind.extension if kind and kind.extension in _UNREAD_ENDINGS else "zip"
    )


def _ole_error(path: Path, name: str) -> CitestreamError:
    """Office wraps an encrypted file in the same container as its legacy formats."""
    import olefile

    try:
        with olefile.OleFileIO(str(path)) as container:
            streams = {entry[0] for entry in container.listdir()}
    except Exception:  # It is refused either way; only the wording depends on what is inside.
        streams = set()
    if "EncryptedPackage" in streams:
        return CitestreamError(
            "password_protected", f"{name} is protected by a password. Send a copy without one."
        )
    endings = (ending for stream, ending in _OLE_STREAMS.items() if stream in streams)
    return _unsupported(name, next(endings, "legacy Microsoft Office"))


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
