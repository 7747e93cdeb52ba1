"""An email: its addressing, its body, then its attachments, each at `attachment:NAME`."""

import quopri
import re
from collections.abc import Iterator
from email.message import Message
from html import unescape
from itertools import chain
from typing import IO, cast

from .....schemas.errors import CitestreamError
from .....schemas.evidence import Gap
from ...common.encoding import decode
from ...common.items import Enclosed, Item, Omitted, Passage, Unread, collect, numbered, text_of
from ...contract import Job, Piece, Reading
from ...formats import MAIL
from .. import plain
from ..html import inline_pictures
from ..html import reader as html
from . import quotes
from .alternatives import says_more
from .parsing import parsed

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_WRAPPED = re.compile(r"=(?:[ \t]+\r?\n|[ \t]*\r(?!\n))")
_ENCODING = "Content-Transfer-Encoding"
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_OTHER_VERSION = Omitted("Text that is only in another version of the mail's body")
_CAPTION = re.compile(r"""(?i)\b(?:alt|title)=("[^"]{1,500}|'[^']{1,500})|<title>([^<]{1,500})""")


def read(job: Job, piece: Piece | None) -> Reading:
    return reading_of(_mail(job), MAIL.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    out.write(enclosed_in(_mail(job), key))


def reading_of(message: Message, producer: str) -> Reading:
    keys = {id(part): str(number) for number, part in enumerate(message.walk())}
    return collect(numbered(_message(message, keys)), producer)


def enclosed_in(message: Message, key: str) -> bytes:
    parts = list(message.walk())
    if key.isdigit():
        return _payload(parts[int(key)])
    return inline_pictures.find(_pages(message), key)


def _mail(job: Job) -> Message:
    message = parsed(job)
    if not any(name in message for name in (*_HEADERS, "Content-Type")):
        raise CitestreamError(
            "corrupt_source",
            "The file has no mail headers, such as `From:`. "
            "Export the message again, or send it as plain text.",
        )
    return message


def _message(message: Message, keys: dict[int, str]) -> Iterator[Item]:
    for name in _HEADERS:
        for value in message.get_all(name, []):
            yield Passage(f"{name}: {_one_line(str(value))}", "field")
    yield from _body(message, keys)


def _body(part: Message, keys: dict[int, str]) -> Iterator[Item]:
    kind = part.get_content_type()
    children = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    is_inline = part.get_content_disposition() != "attachment"
    if kind == "message/rfc822" and children:
        for item in (item for forwarded in children for item in _message(forwarded, keys)):
            yield item._replace(quoted=True) if isinstance(item, Passage) else item
    elif kind == "multipart/alternative":
        # The last alternative with words in it is the one that mail programs show.
        options = [list(_body(one, keys)) for one in children if not _is_other_rendering(one)]
        worded = [items for items in options if any(isinstance(item, Passage) for item in items)]
        yield from (worded or options or [[]])[-1]
        others = (text_of(item) for items in worded[:-1] for item in items)
        if worded[1:] and says_more(others, chain(map(text_of, worded[-1]), _captions(part))):
            yield _OTHER_VERSION
        yield from (item for items in options for item in items if isinstance(item, Enclosed))
    elif children:
        yield from (item for child in children for item in _body(child, keys))
    elif is_inline and kind in ("text/html", "text/plain"):
        text = _text(part, doubts := list[Gap]())
        is_html = kind == "text/html"
        found = html.items(text, quotes.quoting_elements) if is_html else list(_plain(text))
        yield from quotes.with_history(found)
        yield from (Unread(gap.code) for gap in doubts)
    elif part.get_content_subtype() not in _SIGNATURES:
        yield _attachment(part, keys[id(part)])


def _pages(message: Message) -> Iterator[str]:
    return (_text(part) for part in message.walk() if part.get_content_type() == "text/html")


def _captions(part: Message) -> Iterator[str]:
    """A plain version has these in place of the pictures."""
    return (unescape("".join(found)) for page in _pages(part) for found in _CAPTION.findall(page))


def _is_other_rendering(part: Message) -> bool:
    """Such as the body again for a watch."""
    return part.get_content_subtype().endswith("-html")


def _plain(text: str) -> Iterator[Item]:
    for stretch, is_quoted in quotes.runs(text):
        yield from (passage._replace(quoted=is_quoted) for _, passage in plain.passages(stretch))


def _attachment(part: Message, key: str) -> Enclosed:
    given = _one_line(part.get_filename() or "")[-255:]
    name = given or part.get_content_type()
    # Mail programs guess types badly, so the bytes and the name decide where they can.
    is_telling = part.get_content_maintype() == "text" and "." not in given
    kind = part.get_content_type() if is_telling else "application/octet-stream"
    return Enclosed(
        key,
        name,
        len(_payload(part)),
        "attachment_not_read",
        location=f"attachment:{name}",
        declared=f"{kind}; charset={part.get_content_charset('')}",
    )


def _payload(part: Message) -> bytes:
    # Python decodes nothing if a space or a comment follows the encoding's name.
    if named := re.search(r"[\w-]+", str(part.get(_ENCODING, "")).lower()):
        part.replace_header(_ENCODING, named[0])
    encoded = str(part.get_payload())
    # Python knows the `=` of a wrapped line only straight before a line feed.
    if part.get(_ENCODING) == "quoted-printable" and encoded.isascii():
        return quopri.decodestring(_WRAPPED.sub("=\n", encoded).encode())
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _text(part: Message, gaps: list[Gap] | None = None) -> str:
    return decode(_payload(part), part.get_content_charset(), gaps)


def _one_line(value: str) -> str:
    return " ".join(value.encode(errors="replace").decode().split())
