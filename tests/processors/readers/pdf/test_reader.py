import gc
import io
import json
import random
from contextlib import suppress

import psutil
import pymupdf
import pytest
from PIL import Image

from benchmarks.reading import plain
from citestream.processors import readers
from citestream.processors.readers.pdf import extract, locate, page_count, printed_lines
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from citestream.schemas.evidence import Gap
from citestream.schemas.request import Observation
from tests.support.pdfs import BLACK, COUNCIL, HARBOUR, pdf, read, says, scanned, write
from tests.support.reading import job_for, read_bytes, read_file, texts


def saved(tmp_path, data):
    path = tmp_path / "a.pdf"
    path.write_bytes(data)
    return path


def test_only_the_scanned_page_goes_to_ocr_and_keeps_its_place(tmp_path):
    path = saved(
        tmp_path, pdf(says(HARBOUR), scanned(says(COUNCIL)), lambda page: None, says("End."))
    )
    assert [(piece.start, piece.slow) for piece in readers.read(job_for(path), None).more] == [
        (2, True)
    ]
    decoded = read_file(path)
    assert [(block.location, block.kind, block.text) for block in decoded.blocks] == [
        ("page:1", "paragraph", HARBOUR),
        ("page:2", "ocr", COUNCIL),
        ("page:4", "paragraph", "End."),
    ]
    assert decoded.gaps == []
    assert locate(path, [(decoded.blocks[1], 0, 3)]) == [[decoded.blocks[1].box]]


def test_a_scan_with_a_typed_stamp_is_read_with_the_stamp_once():
    decoded = read(
        lambda page: (scanned(says(COUNCIL))(page), write(page, 60, 30, "Envelope 7F3A"))
    )
    assert texts(decoded) == ["Envelope 7F3A", COUNCIL]


def test_a_font_with_no_unicode_map_goes_to_ocr():
    def paint(page):
        page.insert_font("serif", fontbuffer=pymupdf.Font("tiro").buffer)
        says(HARBOUR, fontname="serif")(page)
        page.parent.xref_set_key(page.get_fonts()[0][0], "ToUnicode", "null")

    assert [(block.kind, block.text) for block in read(paint).blocks] == [("ocr", HARBOUR)]


def test_supplied_observations_stand_in_for_ocr():
    supplied = [Observation(text="Read elsewhere.", page=1)]
    decoded = read(scanned(says(COUNCIL)), says(HARBOUR), observations=supplied)
    assert texts(decoded) == ["Read elsewhere.", HARBOUR]


def test_form_values_stand_by_their_labels_and_comments_name_their_author():
    def field(page, kind, name, value, rect):
        widget = pymupdf.Widget()
        widget.field_type, widget.field_name, widget.field_value = kind, name, value
        widget.rect = pymupdf.Rect(rect)
        page.add_widget(widget)

    def paint(page):
        write(page, 60, 150, "Tenant:")
        field(page, pymupdf.PDF_WIDGET_TYPE_TEXT, "f1", "Ann Lee", (100, 138, 250, 154))
        for y, label, ticked in [(200, "Pets", True), (220, "Smoking", False)]:
            field(page, pymupdf.PDF_WIDGET_TYPE_CHECKBOX, label, ticked, (60, y - 10, 72, y + 2))
            write(page, 76, y, label)
        field(page, pymupdf.PDF_WIDGET_TYPE_TEXT, "Rent", "900", (60, 300, 250, 316))
        typed = page.add_freetext_annot((60, 400, 300, 420), "Typed on the page.")
        page.parent.xref_set_key(typed.xref, "IT", "/FreeTextTypeWriter")
        page.add_freetext_annot((60, 500, 300, 520), "We could go to 800.")
        page.add_text_annot((400, 400), "Too low?").set_info(title="Bo")

    decoded = read(paint)
    assert texts(decoded) == [
        "Tenant: Ann Lee",
        "☒ Pets",
        "☐ Smoking",
        "Rent: 900",
        "Typed on the page.",
        "We could go to 800.",
        "Too low?",
    ]
    assert [block.kind for block in decoded.blocks[-3:]] == ["paragraph", "comment", "comment"]
    assert (decoded.blocks[0].kind, decoded.blocks[-1].speaker) == ("field", "Bo")


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("crop", [None, (30, 100, 400, 500)])
def test_a_quotes_boxes_land_on_its_words(tmp_path, rotation, crop):
    def painter(colour):
        def paint(page):
            lead = "The parties keep the "
            write(page, 60, 150, lead)
            write(page, 60 + pymupdf.get_text_length(lead), 150, "confiden-", color=colour)
            write(page, 60, 164, "tial report", color=colour)
            write(page, 60 + pymupdf.get_text_length("tial report"), 164, " safe at all times.")
            page.set_cropbox(crop or page.rect)
            page.set_rotation(rotation)

        return paint

    path = saved(tmp_path, pdf(painter((1, 0, 0))))
    (block,) = read_file(path).blocks
    start = block.text.index("confidential report")
    (boxes,) = locate(path, [(block, start, start + len("confidential report"))])
    assert len(boxes) == 2
    pixmap = pymupdf.open(path)[0].get_pixmap(dpi=144)
    page = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
    for left, top, right, bottom in boxes:
        box = (left * page.width, top * page.height, right * page.width, bottom * page.height)
        counts = {colour: count for count, colour in page.crop(box).getcolors(10_000)}
        assert counts[255, 0, 0] > 50 > 5 * counts.get(BLACK, 0)


def test_a_long_document_is_split_and_no_page_is_missed(tmp_path):
    path = saved(tmp_path, pdf(*[says(f"Clause {n} applies.") for n in range(1, 141)]))
    first = readers.read(job_for(path), None)
    assert [piece.slow for piece in first.more] == [False] * 4
    found = [(block.location, block.text) for block in read_file(path).blocks]
    assert found == [(f"page:{n}", f"Clause {n} applies.") for n in range(1, 141)]


def test_a_broken_page_is_a_gap_and_the_rest_is_read():
    def broken(page):
        says("Lost.")(page)
        (contents,) = page.get_contents()
        page.parent.update_stream(contents, b"x\x9c not deflated at all", compress=False)
        page.parent.xref_set_key(contents, "Filter", "/FlateDecode")

    decoded = read(says(HARBOUR), broken)
    assert texts(decoded) == [HARBOUR]
    assert decoded.gaps == [Gap(location="page:2", code="page_unreadable")]


@pytest.mark.parametrize(
    ("intact", "patch"),
    [(b"/Filter/FlateDecode>>", b"/Filter(FlateDecode>>"), (b"\nendstream", b"??\nendstream")],
    ids=["dictionary", "checksum"],
)
def test_damage_to_part_of_a_page_is_a_gap(intact, patch):
    data = pdf(says(HARBOUR), deflate=True)
    end = data.rindex(intact) + len(intact)
    data = data[: end - len(patch)] + patch + data[end:]
    assert read_bytes(data, "a.pdf").gaps == [Gap(location="page:1", code="page_unreadable")]


@pytest.mark.parametrize("lose", ["link", "zeros"])
def test_a_damaged_page_that_looks_blank_is_a_gap(lose):
    def broken(page):
        says("Lost.")(page)
        (contents,) = page.get_contents()
        if lose == "link":
            page.parent.xref_set_key(page.xref, "Contents", "9999 0 R")
        else:
            page.parent.update_stream(contents, bytes(200), compress=False)

    decoded = read(says(HARBOUR), broken, lambda page: None)
    assert decoded.gaps == [Gap(location="page:2", code="page_unreadable")]


def test_attached_files_are_read():
    with pymupdf.open(stream=pdf(says(HARBOUR))) as document:
        document.embfile_add("terms", b"Pay within 30 days.", filename="terms.txt")
        document[0].add_file_annot((400, 400), b"Deliver by May.", "note.txt")
        decoded = read_bytes(document.tobytes(deflate=True), "a.pdf")
    assert {(block.location, block.text) for block in decoded.blocks} >= {
        ("attachment:terms.txt > line:1", "Pay within 30 days."),
        ("attachment:note.txt > line:1", "Deliver by May."),
    }


def test_an_attachment_that_understates_its_size_stops_at_the_limit(tmp_path):
    with pymupdf.open(stream=pdf(says(HARBOUR))) as document:
        stream = document.embfile_add("zeros", bytes(1_000_000))
        document.xref_set_key(stream, "Params/Size", "10")
        path = saved(tmp_path, document.tobytes(deflate=True))
    job, out = job_for(path, limits=Limits(max_unpacked_bytes=100_000)), io.BytesIO()
    with pytest.raises(CitestreamError, match="limit"):
        extract(job, str(stream), out)
    assert out.tell() <= 100_000


def test_a_blocks_lines_count_its_letters(tmp_path):
    path = saved(tmp_path, pdf(says(HARBOUR), scanned(says(COUNCIL))))
    blocks = read_file(path).blocks
    for block, lines in zip(blocks, printed_lines(path, blocks), strict=True):
        assert len(lines) == 3
        assert sum(count for count, _ in lines) == sum(map(str.isalnum, block.text))


def test_a_file_that_only_restricts_copying_is_read():
    data = pdf(says(HARBOUR), encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="x", permissions=0)
    assert texts(read_bytes(data, "a.pdf")) == [HARBOUR]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (
            pdf(says(HARBOUR), encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="x"),
            "password_protected",
        ),
        (b"%PDF-1.7\n" + bytes(range(256)), "corrupt_source"),
        (pdf(says(HARBOUR))[:150], "corrupt_source"),
        (b"", "empty_source"),
        (pdf(*[says("Page")] * 4), "limit_exceeded"),
    ],
    ids=["password", "noise", "cut short", "empty", "too long"],
)
def test_bad_input_is_refused_with_its_cause(data, code, capfd):
    with pytest.raises(CitestreamError) as refusal:
        read_bytes(data, "a.pdf", limits=Limits(max_pages=3))
    assert refusal.value.code == code
    assert capfd.readouterr() == ("", "")


def test_a_file_that_is_gone_is_not_called_damaged(tmp_path):
    with pytest.raises(FileNotFoundError):
        page_count(tmp_path / "a.pdf")


def test_a_file_cut_short_never_loses_a_page_silently():
    data = pdf(*[says(f"Clause {n} applies.") for n in range(5)])
    for length in random.Random(1).sample(range(200, len(data) - 10), 40):
        with suppress(CitestreamError):
            assert read_bytes(data[:length], "a.pdf").gaps


def test_memory_stays_flat_over_many_reads(tmp_path):
    job = job_for(saved(tmp_path, pdf(says(HARBOUR * 20), says("Unseen.", render_mode=3))))

    def memory_after(reads):
        for _ in range(reads):
            readers.read_all(job)
        gc.collect()
        return psutil.Process().memory_info().rss

    before = memory_after(20)
    assert memory_after(200) - before < 5_000_000


def test_the_corpus_phrases_are_found_on_their_pages(corpus):
    entries = map(json.loads, (corpus / "manifest.jsonl").read_text().splitlines())
    for entry in entries:
        if entry["file"].startswith("pdf/") and "password" not in entry:
            blocks = read_file(corpus / entry["file"]).blocks
            for phrase, pages in zip(
                entry["must_contain"], entry["must_contain_pages"], strict=True
            ):
                found = {block.location for block in blocks if plain(phrase) in plain(block.text)}
                assert found >= {f"page:{page}" for page in pages}, (entry["file"], phrase)
