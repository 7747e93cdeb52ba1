import imaplib
import ssl
import subprocess
import sys
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from aiosmtpd.smtp import AuthResult
from hypothesis import example, given
from hypothesis import strategies as st

from citestream.processors.operations.tools.mail import _compose
from citestream.schemas.errors import CitestreamError, Outage, RetryableError
from tests.support.operations import TEAM, MailServer, ask, job, perform, raises, tool
from tests.support.services import Certificates, free_port, listens, wait_until

LOGIN = {"username": "demouser", "password": "demopass"}
NOTE = {"to": TEAM, "subject": "Maßnahmen", "body": "Grüße\n.\nBcc: eve@example.org\n"}


@pytest.fixture
def server():
    with MailServer() as server:
        yield server


async def test_mail_arrives_under_the_operations_message_id(server):
    mail = tool(**server.table())
    assert await ask(mail, "k1", **NOTE) is None
    done = await perform(mail, "k1", **NOTE)
    [message] = server.messages
    assert done.result == {"messageId": "<k1@example.com>", "to": [TEAM]}
    assert (message["Message-ID"], message["Subject"]) == ("<k1@example.com>", "Maßnahmen")
    assert message.get_content().splitlines() == NOTE["body"].splitlines()
    assert await ask(mail, "k1", **NOTE) == done


@pytest.mark.parametrize(
    "to",
    [
        "eve@example.org",
        [TEAM, "eve@example.org"],
        f"{TEAM}, eve@example.org",
        f"{TEAM}\r\nBcc: eve@example.org",
        "eve@example.com.example.org",
        "eve%example.org@example.com",
        '"eve@example.org"@example.com',
    ],
)
async def test_a_recipient_outside_the_list_is_refused(server, to):
    with raises("recipient_not_allowed"):
        await perform(tool(**server.table(recipients=["*@example.com"])), **NOTE | {"to": to})
    assert not server.messages


async def test_a_subject_cannot_add_headers(server):
    with raises("bad_arguments"):
        await perform(tool(**server.table()), **NOTE | {"subject": "Hi\nBcc: eve@example.org"})


MAIL = tool("mail", host="127.0.0.1", sender="a@example.com", recipients=[TEAM])


@given(st.text(st.sampled_from("=?utf-8qé日a:"), min_size=1, max_size=200))
@example("=?utf-8?q?Hi=0D=0ABcc:_eve@example.org?=")
def test_a_subject_arrives_as_it_was_written(subject):
    sent = _compose(MAIL, job(MAIL, NOTE | {"subject": subject}))
    message = message_from_bytes(sent, policy=policy.default)
    assert (message["Subject"].strip(), message["Bcc"]) == (subject, None)


async def test_one_refused_recipient_stops_the_mail_for_all(server):
    mail = tool(**server.table(recipients=["*@example.com"]))
    with raises("receiver_refused"):
        await perform(mail, **NOTE | {"to": [TEAM, "gone@example.com"]})
    assert not server.messages


@pytest.mark.parametrize(
    ("fault", "code", "kind"),
    [
        ("keep", "ambiguous_reply", RetryableError),
        ("451 Try later", "receiver_unavailable", Outage),
        ("554 Spam", "receiver_refused", CitestreamError),
    ],
)
async def test_a_failure_says_whether_the_mail_can_have_gone(server, fault, code, kind):
    server.faults = [fault]
    with raises(code, kind):
        await perform(tool(**server.table()), **NOTE)


async def test_by_default_nothing_is_sent_without_tls(server):
    table = server.table()
    del table["security"]
    with raises("receiver_refused"):
        await perform(tool(**table), **NOTE)
    assert not server.messages


async def test_it_logs_in_over_tls_to_a_server_it_trusts(tmp_path, monkeypatch):
    certificates = Certificates(tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificates.server_file)

    def log_in(*given):
        return AuthResult(success=given[-1].password == b"hunter22", handled=False)

    with MailServer(tls_context=tls, authenticator=log_in, auth_required=True) as server:
        mail = tool(**server.table(security="starttls", username="me", password="hunter22"))
        with pytest.raises(CitestreamError, match="CERTIFICATE_VERIFY_FAILED"):
            await perform(mail, **NOTE)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificates.ca_file))
        await perform(mail, **NOTE)
        assert len(server.messages) == 1


@pytest.fixture
def mailbox():
    port = free_port()
    pymap = Path(sys.executable).with_name("pymap")
    command = [pymap, "--host=127.0.0.1", f"--port={port}", "--no-tls", "--no-service=managesieve"]
    with subprocess.Popen([*command, "dict"]) as imap:
        try:
            wait_until(lambda: listens(port), 60)
            yield {"host": "127.0.0.1", "port": port, "security": "none", **LOGIN}
        finally:
            imap.kill()


def file_copy(mailbox, message):
    with imaplib.IMAP4("127.0.0.1", mailbox["port"]) as client:
        client.login(*LOGIN.values())
        client.append("INBOX", None, None, message.as_bytes())


@pytest.mark.parametrize("replaces_the_id", [False, True])
async def test_absence_from_a_mailbox_is_proof_once_our_mail_is_found_there(
    server, mailbox, replaces_the_id
):
    mail = tool(**server.table(mailbox=mailbox, status=None))
    done = await perform(mail, "k1", **NOTE)
    with raises("no_lookup"):
        await ask(mail, "k1", **NOTE)

    if replaces_the_id:
        server.messages[0].replace_header("Message-ID", "<0100@relay.example.net>")
    file_copy(mailbox, server.messages[0])

    assert await ask(mail, "k1", **NOTE) == done
    assert await ask(mail, "k2", **NOTE) is None


async def test_a_mail_is_found_by_its_whole_message_id_alone(server, mailbox, monkeypatch):
    mail = tool(**server.table(mailbox=mailbox, status=None))
    done = await perform(mail, "k1", **NOTE)
    del server.messages[0]["X-Citestream-Key"]
    file_copy(mailbox, server.messages[0])
    asked, search = [], imaplib.IMAP4.search
    monkeypatch.setattr(imaplib.IMAP4, "search", lambda *a: asked.append(a[-1]) or search(*a))

    assert await ask(mail, "k1", **NOTE) == done
    assert asked == ['"<k1@example.com>"']


async def test_a_mailbox_that_cannot_be_searched_says_nothing(server, mailbox):
    with raises("receiver_refused"):
        await ask(tool(**server.table(mailbox=mailbox | {"folder": "Snet"})), "k1", **NOTE)
    with raises("receiver_unavailable", Outage):
        await ask(tool(**server.table(mailbox=mailbox | {"port": free_port()})), "k1", **NOTE)
