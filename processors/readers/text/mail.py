"""An email: its addressing, then its body. Each attachment is a gap."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import Message
from typing import cast

from ....schemas.errors import CitestreamError
from ....schemas.evidence import Gap
from ..common.encoding import UNICODE_MARKS, decode, file_bytes, tidy
from ..common.items import Item, Passage, collect, numbered
from ..contract import Job, Piece, Reading
from ..formats import MAIL
from . import plain as text
from .html import reader as html

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_QUOTE_MARKS = re.compile(r"^(?:>+(?: |$))+", re.MULTILINE)
#: Mail programs give the standard's name to Windows' larger character set.
_SUPERSETS = {
    "iso-8859-1": "cp1252",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
}
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")


def read(job: Job, piece: Piece | None) -> Reading:
    data = file_bytes(job)
    if data.startswith(UNICODE_MARKS):  # Saved again by a text editor.
        data = decode(data).encode()
    message = message_from_bytes(data.lstrip(), policy=policy.default)
    if not any(name in message for name in (*_HEADERS, "Content-Type")):
        raise CitestreamError(
            "corrupt_source",
            "The file has no mail headers, such as `From:`. "
            "Export the message again, or send it as plain text.",
        )
    found = list(_message(message))
    reading = collect(numbered(item for item in found if not isinstance(item, Gap)), MAIL.decoder)
    gaps = reading.gaps + [item for item in found if isinstance(item, Gap)]
    return reading.model_copy(update={"gaps": gaps})


def _message(message: Message) -> Iterator[Item | Gap]:
    for name in _HEADERS:
        for value in message.get_all(name, []):
            yield Passage(f"{name}: {_one_line(str(value))}", "field")
    yield from _body(message)


def _body(part: Message) -> Iterator[Item | Gap]:
    kind = part.get_content_type()
    children = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    is_inline = part.get_content_disposition() != "attachment"
    if kind == "message/rfc822":
        for forwarded in children:
            yield from _message(forwarded)
    elif kind == "multipart/alternative":
        # The last alternative with words in it is the one that mail programs show.
        options = [list(_body(child)) for child in children]
        worded = [items for items in options if any(isinstance(item, Passage) for item in items)]
        yield from (worded or options or [[]])[-1]
        yield from (item for items in options for item in items if isinstance(item, Gap))
    elif children and part.get_content_maintype() == "multipart":
        for child in children:
            yield from _body(child)
    elif is_inline and kind == "text/html":
        yield from html.items(_text(part))
    elif is_inline and kind == "text/plain":
        yield from (passage for _, passage in text.passages(_QUOTE_MARKS.sub("", _text(part))))
    elif part.get_content_subtype() not in _SIGNATURES:
        name = _one_line(part.get_filename() or kind)[:255]
        yield Gap(location=f"attachment:{name}", code="attachment_not_read")


def _text(part: Message) -> str:
    data = cast(bytes, part.get_payload(decode=True))
    charset = part.get_content_charset("us-ascii")
    with suppress(LookupError):
        if charset != "us-ascii":
            return tidy(data.decode(_SUPERSETS.get(charset, charset), "replace"))
    return decode(data)


def _one_line(value: str) -> str:
    return " ".join(value.encode(errors="replace").decode().split())
