"""Outlook's `.msg` files, read as the mail that they hold."""

from email.header import decode_header, make_header
from email.message import EmailMessage, Message
from email.utils import format_datetime
from functools import cached_property
from typing import IO, Any

import compressed_rtf
import oxmsg
from olefile.olefile import STGTY_STORAGE, STGTY_STREAM
from oxmsg.attachment import Attachment
from oxmsg.domain import constants
from oxmsg.properties import Properties
from oxmsg.recipient import Recipient
from oxmsg.storage import Storage, Stream

from ...contract import Job, Piece, Reading
from ...formats import OUTLOOK
from ...office.legacy.compound import Compound, opened
from ...sizes import ENCODED_GROWTH, check_held, check_memory
from .outlook_ansi import PROPERTIES, in_unicode
from .reader import enclosed_in, reading_of

_RECIPIENTS = {1: "To", 2: "Cc", 3: "Bcc"}
_ATTACHED_MESSAGE = "__substg1.0_3701000D"
_ATTACHED_FILE = "__substg1.0_37010102"
#: Bytes of memory for each character of a body.
_GROWTH = 64


def read(job: Job, piece: Piece | None) -> Reading:
    with opened(job) as file:
        return reading_of(_mail(_message(file), file), OUTLOOK.decoder)


def extract(job: Job, key: str, out: IO[bytes]) -> None:
    with opened(job) as file:
        out.write(enclosed_in(_mail(_message(file), file), key))


def _message(file: Compound) -> oxmsg.Message:
    """`oxmsg.Message.load` would read every attachment."""
    held = 0

    def stream(path: str, size: int) -> Stream:
        nonlocal held
        check_memory(held := held + size, ENCODED_GROWTH, file.job.limits)
        return Stream(path, b"".join(file.parts(path)))

    def storage(entry: Any, path: str) -> Storage:
        inside = [(one, f"{path}/{one.name}".lstrip("/")) for one in entry.kids]
        streams = (
            stream(where, one.size)
            for one, where in inside
            if one.entry_type == STGTY_STREAM and one.name != _ATTACHED_FILE
        )
        storages = (
            storage(one, where)
            for one, where in inside
            if one.entry_type == STGTY_STORAGE and not _is_an_object(one)
        )
        return Storage(path, tuple(streams), tuple(storages))

    return oxmsg.Message(in_unicode(storage(file.container.root, "")))


def _is_an_object(entry: Any) -> bool:
    """An OLE object is stored where an attached message would be."""
    return entry.name == _ATTACHED_MESSAGE and all(one.name != PROPERTIES for one in entry.kids)


class _File(EmailMessage):
    """An attachment, which is fetched each time that it is asked for."""

    def __init__(self, file: Compound, path: str, name: str) -> None:
        super().__init__()
        self._file, self._path = file, path
        self["Content-Type"] = "application/octet-stream"
        self.add_header("Content-Disposition", "attachment", filename=name)

    def get_payload(self, *arguments: Any, **named: Any) -> Any:
        if not named.get("decode"):
            return ""
        # One that is only linked, or is an OLE object, has no bytes. These are of no known type.
        return self._file.stream(self._path) if self._file.container.exists(self._path) else b"\0"


class _Attached(oxmsg.Message):
    """A message inside another has a shorter header, which oxmsg does not allow for."""

    @cached_property
    def _properties(self) -> Properties:  # pyright: ignore[reportIncompatibleVariableOverride]
        return Properties(self._storage, properties_header_offset=24)


def _mail(message: oxmsg.Message, file: Compound) -> Message:
    mail = Message()  # It takes headers as they are, with no rules for addresses.
    sender = message.sender and str(make_header(decode_header(message.sender)))
    date = message.sent_date and format_datetime(message.sent_date)
    headers = {"From": sender, "Date": date, "Subject": message.subject}
    for kind, name in _RECIPIENTS.items():
        headers[name] = ", ".join(
            _address(one)
            for one in message.recipients
            if one.properties.int_prop_value(constants.PID_RECIPIENT_TYPE) == kind
        )
    for name, value in headers.items():
        if value:
            mail[name] = value
    mail["Content-Type"] = "multipart/mixed"
    attachments = (_attachment(one, file) for one in message.attachments)
    mail.set_payload([_body(message, file.job), *attachments])
    return mail


def _address(recipient: Recipient) -> str:
    name, address = recipient.name, recipient.email_address
    return (
        f"{name} <{address}>" if "@" in address and name not in ("", address) else name or address
    )


def _body(message: oxmsg.Message, job: Job) -> Message:
    plain, rich, properties = EmailMessage(), EmailMessage(), message.properties
    check_held(message.body or "", _GROWTH, job)
    plain.set_content(message.body or "")
    if page := properties.binary_prop_value(constants.PID_HTML):
        check_held(page.decode("latin-1"), _GROWTH, job)
        rich.set_content(page, "text", "html", params={"charset": properties.body_encoding})
    elif page := message.html_body:
        check_held(page, _GROWTH, job)
        rich.set_content(page, "html")
    elif message.body or not (rtf := properties.binary_prop_value(constants.PID_RTF_COMPRESSED)):
        return plain
    else:
        rich.set_content(compressed_rtf.decompress(rtf), "application", "rtf", filename="body.rtf")
        return rich
    both = Message()
    both["Content-Type"] = "multipart/alternative"
    both.set_payload([plain, rich])
    return both


def _attachment(attachment: Attachment, file: Compound) -> Message:
    storage: Storage = attachment._storage  # pyright: ignore[reportPrivateUsage, reportAssignmentType]
    for inner in storage.storages:
        if inner.name == _ATTACHED_MESSAGE:
            forwarded = Message()
            forwarded["Content-Type"] = "message/rfc822"
            forwarded.attach(_mail(_Attached(inner), file))
            return forwarded
    name = attachment.file_name or attachment.properties.str_prop_value(constants.PID_DISPLAY_NAME)
    return _File(file, f"{storage.path}/{_ATTACHED_FILE}", " ".join((name or "unnamed").split()))
