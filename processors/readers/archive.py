"""ZIP archives: each file is read by its own reader, at `file:PATH`."""

import unicodedata
from contextlib import suppress
from shutil import copyfileobj
from typing import IO
from zipfile import ZipFile, ZipInfo

from ...schemas.errors import CitestreamError
from .contract import Enclosure, Job, Piece, Reading

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
#: What operating systems and Office put in folders unasked.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", "._", "~$")


def read(job: Job, piece: Piece | None) -> Reading:
    with ZipFile(job.path) as archive:
        files = {n: one for n, one in enumerate(archive.infolist()) if _is_content(one)}
    if files and all(member.flag_bits & _ENCRYPTED for member in files.values()):
        raise _locked()
    return Reading(
        enclosures=[
            Enclosure(
                key=str(number),
                name=_path(member).rpartition("/")[2],
                # `zipfile` never yields more than a member declares.
                size=member.file_size,
                location=f"file:{_path(member)}",
                gap="embedded_file_not_read",
            )
            for number, member in files.items()
        ]
    )


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    with ZipFile(job.path) as archive:
        member = archive.infolist()[int(key)]
        if member.flag_bits & _ENCRYPTED:
            raise _locked()
        with archive.open(member) as file:
            copyfileobj(file, out)


def _is_content(member: ZipInfo) -> bool:
    return not (member.is_dir() or _path(member).rpartition("/")[2].startswith(_LITTER))


def _path(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 and does not say so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", " ".join(name.replace("\\", "/").split()))[-255:]


def _locked() -> CitestreamError:
    return CitestreamError(
        "password_protected", "The archive is protected by a password. Send a copy without one."
    )
