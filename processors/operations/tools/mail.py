"""Plain-text mail to allowed recipients, under a Message-ID that the operation fixes."""

import asyncio
import re
import ssl
from contextlib import closing
from email.header import Header
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from ....schemas.config import Config
from ....schemas.errors import CitestreamError, Outage, RetryableError
from ....schemas.operations import Arguments
from ....schemas.tools import (
    Schema,
    Secret,
    Status,
    Tool,
)
from ..kind import TEXT, Done, Invocation, Kind, Signature, cannot_ask
from .exchange import ask_status

if TYPE_CHECKING:
    from imaplib import IMAP4

# No quotes, % or !, with which an address at an allowed domain can route to another.
_ADDRESS = re.compile(r"[\w.+'=&#-]+@([\w.-]+)", re.ASCII)
# Some services, such as Amazon SES, replace the Message-ID, and leave other headers alone.
_KEY_HEADER = "X-Citestream-Key"
# How many of the sender's latest mails are looked through for one of ours.
_LATEST = 200


class Mailbox(Config):
    """An IMAP folder that gets a copy of each mail that the server accepts."""

    host: str
    port: PositiveInt = 993
    security: Literal["tls", "starttls", "none"] = "tls"
    username: str
    password: Secret
    folder: str = "INBOX"


class MailTool(Tool):
    host: str
    port: PositiveInt = 587
    security: Literal["tls", "starttls", "none"] = "starttls"
    username: str | None = None
    password: Secret | None = None
    sender: Annotated[str, Field(pattern=r"^([^<>\r\n]*<[^\s<>@]+@[\w.-]+>|[^\s<>@]+@[\w.-]+)$")]
    recipients: Annotated[
        list[Annotated[str, Field(pattern=r"^[^\s<>@]+@[\w.-]+$")]], Field(min_length=1)
    ]
    """Addresses, or `*@example.com` for a whole domain."""
    mailbox: Mailbox | None = None
    status: Status | None = None
    timeout: PositiveFloat = 20
    settle: NonNegativeFloat = 60

    @model_validator(mode="after")
    def _can_log_in(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both or neither of `username` and `password`")
        return self


def signature(tool: MailTool) -> Signature:
    to: Schema = {
        "anyOf": [TEXT, {"type": "array", "items": TEXT, "minItems": 1, "maxItems": 100}],
        "description": f"One address or several, from: {', '.join(tool.recipients)}.",
    }
    has_choice = len(tool.recipients) > 1 or tool.recipients[0].startswith("*@")
    return Signature(
        summary="Sends a plain-text email.",
        parameters={"to": to, "subject": TEXT, "body": TEXT},
        destinations=["to"] if has_choice else [],
        effect="sends mail",
        check=partial(_check, tool),
    )


async def perform(tool: MailTool, invocation: Invocation) -> Done:
    import aiosmtplib

    content = _compose(tool, invocation)
    client = aiosmtplib.SMTP(
        hostname=tool.host,
        port=tool.port,
        use_tls=tool.security == "tls",
        start_tls=tool.security == "starttls",
        username=tool.username,
        password=tool.password.get_secret_value() if tool.password else None,
        timeout=None,
    )
    sending = False
    with closing(client):
        try:
            # Until DATA nothing can be delivered, so a stall here is known to be harmless.
            async with asyncio.timeout(invocation.seconds_left * 0.6):
                await client.connect()
                await client.mail(parseaddr(tool.sender)[1])
                # All recipients or none: a mail that reached only some could not be tried again.
                for address in _recipients(invocation.arguments):
                    await client.rcpt(address)
            sending = True
            await client.data(content)
        except (aiosmtplib.SMTPException, OSError) as error:
            code = error.code if isinstance(error, aiosmtplib.SMTPResponseException) else 0
            said = f"Mail server {tool.host}:{tool.port}: {str(error) or 'timed out'}"
            if sending and code < 400:
                raise RetryableError("ambiguous_reply", said) from None
            if isinstance(error, OSError) or 400 <= code < 500:
                raise Outage("receiver_unavailable", said) from None
            raise CitestreamError("receiver_refused", said) from None
    return _sent(tool, invocation)


async def ask(tool: MailTool, invocation: Invocation) -> Done | None:
    if tool.mailbox:
        found = await asyncio.to_thread(_holds, tool, tool.mailbox, invocation)
    elif tool.status:
        found = await ask_status(tool.status, invocation) is not None
    else:
        raise cannot_ask("`mailbox` or `status`")
    return _sent(tool, invocation) if found else None


def _recipients(arguments: Arguments) -> list[str]:
    to = arguments["to"]
    addresses = (str(each).strip() for each in (to if isinstance(to, list) else [to]))
    return list({address.lower(): address for address in addresses}.values())


def _check(tool: MailTool, arguments: Arguments) -> None:
    allowed = {each.lower() for each in tool.recipients}
    for address in _recipients(arguments):
        plain = _ADDRESS.fullmatch(address)
        if not (plain and allowed & {address.lower(), f"*@{plain[1].lower()}"}):
            raise CitestreamError(
                "recipient_not_allowed",
                f"{address[:200]!r} is not among the tool's `recipients`. "
                "Give a bare, allowed address, or a list of them.",
            )
    if len(f"{arguments['subject']}.".splitlines()) > 1:
        raise CitestreamError("bad_arguments", "`subject` must be one line.")


def _message_id(tool: MailTool, key: str) -> str:
    return f"<{key}@{parseaddr(tool.sender)[1].rpartition('@')[2]}>"


def _compose(tool: MailTool, invocation: Invocation) -> bytes:
    message = EmailMessage(SMTP.clone(cte_type="7bit", refold_source="none"))
    message["From"] = tool.sender
    message["To"] = ", ".join(_recipients(invocation.arguments))
    # The modern header API would decode a subject that looks like an encoded word.
    subject = str(invocation.arguments["subject"])
    if "=?" in subject:
        message.set_raw("Subject", Header(subject, "utf-8").encode())
    else:
        message["Subject"] = subject
    message["Date"] = formatdate(usegmt=True)
    message.set_raw("Message-ID", _message_id(tool, invocation.key))
    message[_KEY_HEADER] = invocation.key
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(str(invocation.arguments["body"]))
    return message.as_bytes()


def _sent(tool: MailTool, invocation: Invocation) -> Done:
    to: list[JsonValue] = [*_recipients(invocation.arguments)]
    return Done({"messageId": _message_id(tool, invocation.key), "to": to})


def _holds(tool: MailTool, mailbox: Mailbox, invocation: Invocation) -> bool:
    import imaplib

    trust = ssl.create_default_context()
    connect = imaplib.IMAP4
    if mailbox.security == "tls":
        connect = partial(imaplib.IMAP4_SSL, ssl_context=trust)
    try:
        with connect(mailbox.host, mailbox.port, timeout=invocation.seconds_left) as imap:
            if mailbox.security == "starttls":
                imap.starttls(trust)
            imap.login(mailbox.username, mailbox.password.get_secret_value())
            if imap.select(f'"{mailbox.folder}"', readonly=True)[0] != "OK":
                raise imap.error(f"there is no folder {mailbox.folder}")
            if _finds(imap, tool, invocation.key):
                return True
            earlier = _latest_key(imap, tool)
            if earlier and _finds(imap, tool, earlier):
                # The mail may have arrived between the two searches.
                return earlier == invocation.key
    except (OSError, imaplib.IMAP4.abort) as error:
        raise Outage("receiver_unavailable", f"Mailbox at {mailbox.host}: {error}") from None
    except imaplib.IMAP4.error as error:
        raise CitestreamError("receiver_refused", f"Mailbox at {mailbox.host}: {error}") from None
    raise CitestreamError(
        "no_lookup",
        f"The mail is not found in {mailbox.folder}, but nor is any earlier mail from this tool, "
        "so its absence proves nothing.",
    )


def _finds(imap: "IMAP4", tool: MailTool, key: str) -> bool:
    """The Message-ID is given whole, since some servers match no part of one."""
    headers = ("Message-ID", _message_id(tool, key)), (_KEY_HEADER, key)
    return any(_search(imap, "HEADER", name, f'"{value}"') for name, value in headers)


def _latest_key(imap: "IMAP4", tool: MailTool) -> str | None:
    """The key of a mail of ours that the folder is seen to hold, to try the search on."""
    numbers = _search(imap, "FROM", f'"{parseaddr(tool.sender)[1]}"')[-_LATEST:]
    if not numbers:
        return None
    _, parts = imap.fetch(",".join(numbers), f"(BODY.PEEK[HEADER.FIELDS ({_KEY_HEADER})])")
    headers = b"".join(part[1] for part in parts if isinstance(part, tuple))
    keys = re.findall(rb":\s*(\w+)", headers)
    return keys[-1].decode() if keys else None


def _search(imap: "IMAP4", *criteria: str) -> list[str]:
    status, found = imap.search(None, *criteria)
    if status != "OK":
        raise imap.error("the search failed")
    return b" ".join(filter(None, found)).decode().split()


KIND = Kind(MailTool, signature, perform, ask, needs=("aiosmtplib",))
