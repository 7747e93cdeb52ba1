"""Which format a file is, from its first bytes, its name and the type it was declared to be."""

import re
import zipfile
from pathlib import Path

import filetype

from ...schemas.errors import CitestreamError
from . import formats
from .charsets import UNICODE_MARKS, encoding
from .formats import BY_ENDING, BY_TYPE, Format

_HEAD_BYTES = 8192
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PDF = re.compile(rb"\s*%PDF-|.{0,1024}?%PDF-\d\.\d\s+(%|\d+ \d+ obj)", re.DOTALL)
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

#: Declared types that say nothing about the content.
_VAGUE = {
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/binary",
    "application/unknown",
    "application/x-download",
    "application/force-download",
    "application/zip",
    "application/x-zip-compressed",
}

#: What `filetype` misses or takes for something else, by ending. The first match decides.
_SIGNATURES = {
    "ogv": rb"OggS.{0,400}\x80theora",
    "weba": rb"\x1a\x45\xdf\xa3(?!.*\x86.V_).*\x86.A_.*\x1f\x43\xb6\x75",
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
    "RTF": rb"\{\\rtf",
    "PostScript": rb"%!PS",
    "SVG": rb"\s*(<\?xml[^>]*>\s*)?(<!.*?>\s*){0,4}<svg[\s>]",
}

_OFFICE_FOLDERS = {"word/": "docx", "ppt/": "pptx", "xl/workbook.xml": "xlsx"}
_LEGACY_STREAMS = {
    "WordDocument": ("a legacy Word file (.doc)", "Save it as .docx or PDF"),
    "Workbook": ("a legacy Excel file (.xls)", "Save it as .xlsx or CSV"),
    "PowerPoint Document": ("a legacy PowerPoint file (.ppt)", "Save it as .pptx or PDF"),
    "__properties_version1.0": ("an Outlook message (.msg)", "Save it as .eml"),
}
_CONVERT = "Convert it to PDF, DOCX, text or another supported format"


def detect(path: Path, name: str, declared: str | None) -> str:
    """The file's media type. Bytes decide among binary types, the rest among text formats."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise CitestreamError("empty_source", f"{name} is empty. Send the file with its content.")
    declared = (declared or "").partition(";")[0].strip().lower()
    if declared in _VAGUE or declared.endswith("/*"):
        declared = ""
    ending = name.rpartition(".")[2].lower() if "." in name else ""
    if declared == "application/vnd.ms-excel" and ending in ("csv", "tsv"):
        declared = ""  # What Windows calls every CSV file.
    claimed = BY_TYPE.get(declared) if declared else BY_ENDING.get(ending)

    found = _binary_format(path, name, head)
    if found is None and not _is_plainly_text(head) and encoding(head) is None:
        if claimed is None:
            raise _unsupported(
                name, f"a binary file of an unknown type ({declared or ending or 'unnamed'})"
            )
        if claimed.reader in (formats.AUDIO, formats.VIDEO):
            return claimed.media_type  # A recording may start mid-stream: its decoder will tell.
        raise _corrupt(name, claimed)
    if found is None:
        return _text_format(name, head, declared, claimed).media_type

    if claimed and found.container and claimed.container == found.container:
        # Sound alone is often saved in a container whose first bytes say video.
        is_sound = claimed.reader is formats.AUDIO and found.reader is formats.VIDEO
        return (claimed if is_sound and found.container != "ogg" else found).media_type
    if declared and claimed is not found:
        raise _mismatch(name, declared, found.media_type)
    return found.media_type


def _binary_format(path: Path, name: str, head: bytes) -> Format | None:
    if _PDF.match(head) and not head.startswith(b"PK"):
        return BY_ENDING["pdf"]
    # Magic numbers are short enough to begin a sentence: "BMW", "MZ", "ID3".
    if _is_plainly_text(head):
        return None
    if head.startswith(_OLE):
        raise _ole_error(path, name)
    if head.startswith(b"PK"):
        return _office_format(path, name, head)
    if ending := _first_match(_SIGNATURES, head):
        return BY_ENDING[ending]
    if kind := filetype.guess(head):
        if row := BY_ENDING.get(kind.extension) or BY_TYPE.get(kind.mime):
            return row
        raise _unsupported(name, f"a .{kind.extension} file ({kind.mime})")
    return BY_ENDING.get(_first_match(_RARER_SIGNATURES, head))


def _first_match(signatures: dict[str, bytes], head: bytes) -> str:
    return next((key for key, mark in signatures.items() if re.match(mark, head, re.DOTALL)), "")


def _is_plainly_text(head: bytes) -> bool:
    return head.startswith(UNICODE_MARKS) or not _CONTROL_BYTES.search(head)


def _text_format(name: str, head: bytes, declared: str, claimed: Format | None) -> Format:
    if claimed and claimed.is_text:
        return claimed
    if markup := _first_match(_MARKUP, head):
        raise _unsupported(name, f"an {markup} file" if markup != "PostScript" else markup)
    if claimed:
        raise _corrupt(name, claimed)
    if declared and not re.fullmatch(r"text/.*|application/(.*[+-])?(\w*json|xml|yaml)", declared):
        raise _unsupported(name, f"declared as {declared}")
    return BY_ENDING["txt"]


def _office_format(path: Path, name: str, head: bytes) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise CitestreamError(
            "corrupt_source",
            f"{name} is a ZIP or Office file that is damaged or cut short. Save or copy it again.",
        ) from error
    if "[Content_Types].xml" in members:
        for folder, ending in _OFFICE_FOLDERS.items():
            if any(member.startswith(folder) for member in members):
                return BY_ENDING[ending]
    if "xl/workbook.bin" in members:
        raise _unsupported(name, "a binary Excel file (.xlsb)", "Save it as .xlsx or CSV")
    kind = filetype.guess(head)
    if kind and kind.extension in ("odt", "ods", "odp", "epub"):
        raise _unsupported(name, f"an .{kind.extension} file")
    raise _unsupported(name, "a ZIP archive", "Unpack it and send the files inside")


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
    for stream, (what, remedy) in _LEGACY_STREAMS.items():
        if stream in streams:
            return _unsupported(name, what, remedy)
    return _unsupported(name, "a legacy Office file (.doc, .xls, .ppt or .msg)")


def _unsupported(name: str, what: str, remedy: str = _CONVERT) -> CitestreamError:
    return CitestreamError("unsupported_type", f"{name} is {what}, which is not read. {remedy}.")


def _corrupt(name: str, claimed: Format) -> CitestreamError:
    return CitestreamError(
        "corrupt_source",
        f"{name} should be {claimed.endings.split()[0].upper()}, but its bytes are not: it is "
        "damaged or misnamed. Save or copy it again, or correct its name or `mediaType`.",
    )


def _mismatch(name: str, declared: str, found: str) -> CitestreamError:
    return CitestreamError(
        "media_type_mismatch",
        f"{name} is declared as {declared}, but its bytes are {found}. "
        "Correct `mediaType` or leave it out.",
    )
