"""Files inside files: attachments, archives, pasted pictures and embedded documents."""

import base64
import io
import zipfile
from email.message import EmailMessage

import docx
import pytest
from docx.shared import Inches

from citestream.processors import readers
from citestream.processors.readers.contract import Reading
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from tests.support.office import paragraph, picture_of, rewritten, saved, word, zipped
from tests.support.reading import job_for, outline, read_bytes, tables, texts

PRICES = "item,price\ntea,3\n"


def mail_with(**files):
    message = EmailMessage()
    message["Subject"] = "Papers"
    for name, data in files.items():
        message.add_attachment(data, "application", "pdf", filename=name.replace("_", "."))
    return bytes(message)


def located(decoded):
    return [(block.location, block.text) for block in decoded.blocks]


def gaps(decoded):
    return [(gap.location, gap.code) for gap in decoded.gaps]


def test_a_location_says_where_its_file_lay():
    archive = zipped({"2025/terms.docx": word(paragraph("Pay soon.")), "__MACOSX/._terms": "\0"})
    decoded = read_bytes(mail_with(all_zip=archive), "a.eml")
    assert located(decoded) == [
        ("paragraph:1", "Subject: Papers"),
        ("attachment:all.zip > file:2025/terms.docx > paragraph:1", "Pay soon."),
    ]
    assert not decoded.gaps


def test_each_file_keeps_its_own_tables_and_headings():
    decoded = read_bytes(
        zipped({"a.md": "# Fees\nLow.", "b.csv": PRICES, "c.csv": PRICES}), "a.zip"
    )
    assert len(tables(decoded)) == 2
    assert [parent for _, _, parent in outline(decoded)] == [None, "Fees", None, None, None, None]


def test_a_file_that_cannot_be_read_costs_only_itself():
    decoded = read_bytes(mail_with(bad_pdf=b"%PDF-", run_exe=b"MZ\x90\0\3", ok_txt=b"Yes"), "a.eml")
    assert texts(decoded) == ["Subject: Papers", "Yes"]
    assert gaps(decoded) == [
        (f"attachment:{n}", "attachment_not_read") for n in ("bad.pdf", "run.exe")
    ]
    assert "unsupported type" in decoded.notes[1]


def test_an_inner_files_gaps_and_notes_say_where_it_lay():
    page = "<p>Seen<p hidden>Secret<img src='data:image/png;base64," + "A" * 800 + "'>"
    decoded = read_bytes(zipped({"a.html": page.replace("Secret", "Secret</p>")}), "a.zip")
    assert gaps(decoded) == [("file:a.html > paragraph:1", "picture_not_read")]
    assert "In file:a.html: Hidden text was left out, at paragraph:1." in decoded.notes


@pytest.mark.parametrize(
    ("limits", "read", "unread"),
    [
        ({"max_enclosed_files": 1}, ["one"], "file:b.zip"),
        ({"max_enclosed_depth": 1}, ["one"], "file:b.zip > file:c.txt"),
        ({"max_unpacked_bytes": 5_000}, ["one"], "file:b.zip > file:c.txt"),
    ],
)
def test_what_is_beyond_a_limit_is_a_gap(limits, read, unread):
    data = zipped({"a.txt": "one", "b.zip": zipped({"c.txt": "two " * 10_000})})
    decoded = read_bytes(data, "a.zip", limits=Limits(**limits))
    assert (texts(decoded), gaps(decoded)) == (read, [(unread, "embedded_file_not_read")])


def test_archives_of_archives_share_one_allowance():
    data = b"leaf"
    for _ in range(3):
        data = zipped({f"{n}": data for n in range(8)})
    decoded = read_bytes(data, "a.zip", limits=Limits(max_enclosed_files=16))
    assert len(decoded.blocks) == 16 and decoded.gaps


def test_a_locked_archive_is_refused():
    data = bytearray(zipped({"a.txt": "a"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(CitestreamError, match="password"):
        read_bytes(bytes(data), "a.zip")


def test_a_pasted_picture_is_read_in_its_place_but_not_what_was_cropped_away():
    document = docx.Document()
    document.add_heading("Budget")
    document.add_picture(io.BytesIO(picture_of("Approved 184,000", "Salary 99")), Inches(4))
    document.add_paragraph("After.")
    data = rewritten(saved(document), b"<a:stretch>", b'<a:srcRect b="50000"/><a:stretch>')
    decoded = read_bytes(data, "a.docx")
    assert outline(decoded)[1] == ("Approved 184,000", None, "Budget")
    assert [(b.location, b.box) for b in decoded.blocks[1:]] == [
        ("paragraph:1 > image:1", None),
        ("paragraph:2", None),
    ]
    assert not decoded.gaps and not decoded.pictures


def test_ocr_of_a_picture_is_a_slow_piece_that_survives_storing(tmp_path):
    address = base64.b64encode(picture_of("Due in May")).decode()
    (path := tmp_path / "a.md").write_text(f"See:\n\n![](data:image/png;base64,{address})")
    job = job_for(path)
    [begin] = Reading.model_validate_json(readers.read(job, None).to_bytes()).more
    [scan] = Reading.model_validate_json(readers.read(job, begin).to_bytes()).more
    assert (begin.slow, scan.slow) == (False, True)
    assert [block.text for block in readers.read(job, scan).blocks] == ["Due in May"]


def test_a_document_embedded_in_another_is_read():
    link = '<w:r><w:object><w:objectEmbed r:id="package"/></w:object></w:r>'
    outer = word(paragraph("Annex:") + paragraph(link), package="")
    parts = rewritten(outer, b'Target="package.xml"', b'Target="inner.docx"')
    data = io.BytesIO(parts)
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("word/inner.docx", word(paragraph("Fees rise.")))
    decoded = read_bytes(data.getvalue(), "a.docx")
    assert located(decoded)[1] == ("paragraph:1 > paragraph:1", "Fees rise.")
