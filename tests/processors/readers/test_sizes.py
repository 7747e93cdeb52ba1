import base64
import io
from email.message import EmailMessage

import docx
import pytest

from citestream.processors.readers import check_named
from citestream.processors.readers.common import encoding
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from tests.support.reading import read_bytes, texts

SMALL = Limits(max_reader_memory=1_000_000)


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("a.txt", 2**30),
        ("a.XLS", 2**30),
        ("a.msg", 2**30),
        ("a.csv", 2**30),
        ("a.xlsx", 2**30),
    ],
)
def test_a_file_is_refused_by_its_name_and_size_alone(name, most):
    check_named(name, most, Limits())
    with pytest.raises(CitestreamError, match=f"{most:,}.*max_"):
        check_named(name, most + 1, Limits())


@pytest.mark.parametrize("name", ["a.mp4", "a.pdf", "unnamed"])
def test_other_files_have_no_such_limit(name):
    assert check_named(name, 2**33, Limits()) is None


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("word " * 8000, "a.txt"),
        ("a," * 5000, "a.csv"),
        ("<table>" + "<tr><td>word" * 3000, "a.html"),
        ("- word\n" * 3000, "a.md"),
        ("Subject: Hi\n\n" + "a\n" * 4000, "a.eml"),
    ],
    ids=["line", "row", "table", "list", "mail"],
)
def test_what_is_read_whole_must_fit_in_memory(content, name):
    with pytest.raises(CitestreamError, match="max_reader_memory"):
        read_bytes(content, name, limits=SMALL)


def test_a_documents_longest_paragraph_must_fit_in_memory():
    document, saved = docx.Document(), io.BytesIO()
    document.add_paragraph("word " * 600_000)
    document.save(saved)
    with pytest.raises(CitestreamError, match="max_reader_memory"):
        read_bytes(saved.getvalue(), "a.docx", limits=Limits(max_reader_memory=2**25))


def test_pictures_count_for_little_and_a_csv_file_for_nothing():
    picture = base64.b64encode(bytes(60_000)).decode()
    page = f'Hi<img width=9 height=9 src="data:image/png;base64,{picture}">'
    assert texts(read_bytes(page, "a.html", limits=SMALL)) == ["Hi"]
    assert len(read_bytes("word,word\n" * 4000, "a.csv", limits=SMALL).blocks) == 4000


def test_a_mail_needs_room_for_one_attachment_at_a_time():
    def mail(*counts):
        message = EmailMessage()
        message["Subject"] = "Scans"
        message.set_content("Zoë\n" + f"{'A' * 70}\n" * 60, cte="8bit")
        for number, count in enumerate(counts):
            text = f"Crate {number} was weighed.\n\n" * count
            message.add_attachment(text.encode(), "text", "plain", filename=f"{number}.txt")
        return message.as_bytes()

    found = texts(read_bytes(mail(*[1000] * 5), "a.eml", limits=SMALL))
    assert found == texts(read_bytes(mail(*[1000] * 5).replace(b"\n", b"\r"), "a.eml"))
    assert found.count("Crate 4 was weighed.") == 1000
    with pytest.raises(CitestreamError, match="max_reader_memory"):
        read_bytes(mail(5000), "a.eml", limits=SMALL)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_a_long_csv_files_encoding_is_told_from_wherever_it_shows(monkeypatch, codec, end):
    monkeypatch.setattr(encoding, "_STRETCH_BYTES", 64)
    lines = ["name,town", *["Ann,Leeds"] * 60, "Zoë Müller,Köln", "René,Orléans"]
    blocks = read_bytes(end.join(lines).encode(codec), "a.csv").blocks
    assert (blocks[-2].location, blocks[-2].text) == ("line:62", "Zoë Müller | Köln")


def test_a_stray_byte_deep_in_a_long_csv_file_is_refused_with_its_line(monkeypatch):
    monkeypatch.setattr(encoding, "_STRETCH_BYTES", 64)
    data = (
        "Zoë,Köln\n" * 3 + "Ann,Leeds\n" * 900 + "Zoë,Köln\n" * 50
    ).encode() + b"Ren\xe9,Paris\n"
    with pytest.raises(CitestreamError, match="line 954 "):
        read_bytes(data, "a.csv")
