import base64
import quopri
import struct
from email.message import EmailMessage

import msgforge
import pytest

from citestream.schemas.errors import CitestreamError
from tests.support.legacy import written
from tests.support.reading import read_bytes, texts


def mail(body="Pay €30.", subject="Café terms", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "José <j@example.com>", subject
    message.set_content(body, **options)
    return message


def read(message):
    return read_bytes(bytes(message), "a.eml")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("cte", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize("charset", ["utf-8", "cp1252"])
def test_any_encoding_gives_the_same_text(charset, cte, line_end):
    data = bytes(mail("Pay €30.\n\nThanks", charset=charset, cte=cte)).replace(b"\n", line_end)
    assert texts(read_bytes(data, "a.eml")) == [
        "From: José <j@example.com>",
        "Subject: Café terms",
        "Pay €30.",
        "Thanks",
    ]


@pytest.mark.parametrize("header", ["", "Content-Type: text/plain; charset=nonsense\n"])
def test_a_missing_or_unknown_charset_loses_no_letters(header):
    assert texts(read_bytes(f"Subject: Café\n{header}\nGrüße", "a.eml")) == [
        "Subject: Café",
        "Grüße",
    ]


@pytest.mark.parametrize(
    ("charset", "body", "expected"),
    [
        ("utf-8", "Grüße".encode() + b"\x92", "Grüße\ufffd"),
        ("gb2312", "朱镕基".encode("gbk"), "朱镕基"),
    ],
)
def test_a_byte_outside_the_declared_charset_spoils_nothing_else(charset, body, expected):
    data = f"Content-Type: text/plain; charset={charset}\n\n".encode() + body
    assert texts(read_bytes(data, "a.eml")) == [expected]


def test_a_line_break_in_a_subject_stays_in_the_subject():
    decoded = read_bytes("Subject: =?utf-8?q?Hi=0AFrom:_boss?=\n\nBody", "a.eml")
    assert texts(decoded) == ["Subject: Hi From: boss", "Body"]


def test_one_alternative_is_read_and_an_unreadable_attachment_is_a_gap():
    message = mail("This mail needs HTML.")
    message.add_alternative("<p>Pay <b>soon</b>.", subtype="html")
    message.add_attachment(b"%PDF-", "application", "pdf", filename="März.pdf")
    message.add_attachment(mail("Forwarded words.", subject="Earlier"))
    decoded = read(message)
    assert texts(decoded)[2:] == [
        "Pay soon.",
        "From: José <j@example.com>",
        "Subject: Earlier",
        "Forwarded words.",
    ]
    assert [(g.location, g.code) for g in decoded.gaps] == [
        ("attachment:März.pdf", "attachment_not_read")
    ]


def test_quoted_lines_are_whole_sentences():
    decoded = read(mail("Yes.\n\n> Will you be able to deliver the goods\n> by Friday?\n"))
    assert texts(decoded)[2:] == ["Yes.", "Will you be able to deliver the goods by Friday?"]


def test_a_file_with_no_headers_is_refused():
    with pytest.raises(CitestreamError, match="no mail headers"):
        read_bytes("Just some words.", "a.eml")


WROTE = "On Mon, 3 Mar 2025, Bob wrote:"
OUTLOOK = ["From: Bob <b@example.com>", "Sent: 3 March 2025 10:00", "To: Ann", "Subject: Price"]


@pytest.mark.parametrize(
    ("subtype", "body"),
    [
        ("plain", f"New.\n\n{WROTE}\n> Old.\nAlso new."),
        ("plain", f"New.\nAlso new.\n\n{WROTE}\n\nOld."),
        ("plain", "New.\nAlso new.\n\n-----Original Message-----\nOld."),
        ("plain", "\n".join(["New.", "Also new.", "", *OUTLOOK, "", "Old."])),
        (
            "html",
            f"New.<div class=gmail_quote>{WROTE}"
            "<blockquote class=gmail_quote>Old.</blockquote>Also new.",
        ),
        ("html", "New.<blockquote type=cite><table><td>Old.</table></blockquote>Also new."),
        (
            "html",
            f"New.<blockquote>Also new.</blockquote><hr><div>{'<br>'.join(OUTLOOK)}</div>Old.",
        ),
    ],
    ids=range(7),
)
def test_an_older_message_is_marked_as_quoted(subtype, body):
    blocks = read(mail(body, subtype=subtype)).blocks[2:]
    assert [block.text for block in blocks if not block.quoted] == ["New.", "Also new."]
    assert "Old." in [block.text for block in blocks if block.quoted]


def test_a_journeys_from_and_to_are_no_older_message():
    blocks = read(mail("From: Hull\nTo: York\nDate: 3 March 2025, 10:00\n\nPay 30.")).blocks
    assert not any(block.quoted for block in blocks)


def test_an_outlook_file_is_read_like_any_mail():
    message = msgforge.Message(
        "Café",
        text_body=f"New.\n\n{WROTE}\n> Old.",
        to=[("a@example.com", "Ann")],
        sender="b@example.com",
    )
    message.attach_bytes("fees.csv", b"item,price\ntea,3")
    blocks = read_bytes(message.as_bytes(), "nameless").blocks
    assert [b.text for b in blocks if not b.quoted][1:5] == [
        "To: Ann <a@example.com>",
        "Subject: Café",
        "New.",
        "item | price",
    ]
    assert blocks[-1].location == "attachment:fees.csv > line:2"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (950, "租金三月到期"),
        (932, "①家賃は三月"),
        (936, "朱镕基的租金"),
        (874, "ค่าเช่า"),
        (1252, "€30"),
    ],
)
def test_an_ansi_outlook_file_is_read_in_its_code_page(page, text):
    data, subject_and_body = text.encode(f"cp{page}") + b"\0", (0x0037, 0x1000)
    tags = [(3, 0x3FFD, page), *((0x1E, tag, len(data)) for tag in subject_and_body)]
    listed = b"".join(struct.pack("<HH4xQ", *tag) for tag in tags)
    streams = {f"__substg1.0_{tag:04X}001E": data for tag in subject_and_body}
    saved = written(streams | {"__properties_version1.0": bytes(32) + listed})
    assert texts(read_bytes(saved, "a.msg")) == [f"Subject: {text}", text]


@pytest.mark.parametrize("encode", [base64.encodebytes, quopri.encodestring])
def test_an_attached_mail_that_is_encoded_is_read(encode):
    name = "base64" if encode is base64.encodebytes else "quoted-printable"
    outer = f"Subject: Fwd\nContent-Type: message/rfc822\nContent-Transfer-Encoding: {name}\n\n"
    assert texts(read_bytes(outer.encode() + encode(bytes(mail())), "a.eml"))[-1] == "Pay €30."


def test_a_mail_with_no_ending_is_known_by_its_headers_and_a_memo_is_not():
    assert texts(read_bytes(bytes(mail(cte="base64")), "1041"))[-1] == "Pay €30."
    memo = "From: ann@example.com\nReceived: from Acme on 3 May\n\nPay €30."
    assert read_bytes(memo, "memo").media_type == "text/plain"


@pytest.mark.parametrize("wrap", ["=\r", "=  \r\n"])
def test_a_wrapped_word_is_whole_however_its_line_ends(wrap):
    data = f"Subject: a\nContent-Transfer-Encoding: quoted-printable\n\nPay 1{wrap}40 now."
    assert texts(read_bytes(data, "a.eml"))[1] == "Pay 140 now."


def with_attachment():
    message = mail("Total: €30.\n\nThanks", cte="quoted-printable")
    message.add_attachment(b"It lasts two years. " * 9, "text", "plain", filename="a.txt")
    return bytes(message)


@pytest.mark.parametrize("line_end", [b" \n", b" \t \r\n", b" \r"])
def test_spaces_at_the_end_of_every_line_change_nothing(line_end):
    padded = read_bytes(with_attachment().replace(b"\n", line_end), "a.eml")
    assert texts(padded) == texts(read_bytes(with_attachment(), "a.eml"))
    assert padded.blocks[-1].location == "attachment:a.txt > line:1"


@pytest.mark.parametrize("after", [b" ", b";", b" (as ever)", b"\n "])
def test_an_encoding_is_known_whatever_follows_its_name(after):
    data = with_attachment().replace(b"base64", b"Base64" + after)
    data = data.replace(b"printable", b"printable" + after)
    assert texts(read_bytes(data, "a.eml")) == texts(read_bytes(with_attachment(), "a.eml"))


TERMS = "The rent is due on 1 March, and the deposit is held by the agent."
ACCOUNT = "Please pay into our new account at Northern Bank."


def in_two_versions(plain, page):
    message = mail(plain)
    message.add_alternative(page, subtype="html")
    return read(message)


@pytest.mark.parametrize(
    "plain",
    [f"{TERMS} {ACCOUNT}", ACCOUNT, f"{TERMS}\n\n> {ACCOUNT}", "请把租金汇入我们的新账户。"],
)
def test_text_that_only_the_plain_version_holds_is_noted(plain):
    decoded = in_two_versions(plain, f"<p>{TERMS}")
    assert texts(decoded)[2:] == [TERMS]
    assert decoded.notes == [
        "Text that is only in another version of the mail's body was left out, at paragraph:3."
    ]


@pytest.mark.parametrize(
    ("plain", "page"),
    [
        (
            "*Rent* is due on\n1 March <https://a.example/x/y/z?b=c&d=e>",
            "<b>Rent</b> is due on 1 March",
        ),
        ("[image: Our new office by the river in Leith]\n[cid:a1.b2@c3.d4]\nHello", "Hello"),
        ("Our new office by the river\nHello", '<img alt="Our new office by the river">Hello'),
        (
            "Item   Price\n=====  =====\nTea    3\n\n1. Pay",
            "<table><td>Tea<td>3<td>Item<td>Price</table>Pay",
        ),
        ("To view this message, please use an HTML compatible email viewer!", TERMS),
        ("Diese Nachricht kann nur im Browser angezeigt werden.", TERMS),
        (
            f"Yes.\n\nOn Monday, Ana wrote:\n> {TERMS}",
            f"Yes.<p>On Monday, Ana wrote:<blockquote>{TERMS}",
        ),
        ("请把租金汇入我们\n的新账户。", "请把<b>租金</b>汇入我们的新账户。"),
        ("", TERMS),
    ],
)
def test_versions_that_differ_only_as_mail_programs_make_them_get_no_note(plain, page):
    assert in_two_versions(plain, page).notes == []


@pytest.mark.parametrize(("plain", "notes"), [(TERMS, 0), (ACCOUNT, 1)])
def test_an_outlook_files_plain_version_is_compared_too(plain, notes):
    message = msgforge.Message("Rent", text_body=plain, html_body=f"<p>{TERMS}</p>")
    decoded = read_bytes(message.as_bytes(), "a.msg")
    assert (texts(decoded)[-1], len(decoded.notes)) == (TERMS, notes)
