"""RTF, `.doc`, `.xls` and `.msg` files give in stretches what they do whole, in flat memory."""

import io
import random
from struct import pack
from unittest.mock import patch

import msgforge
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from citestream.processors import paging, readers
from citestream.processors.readers.common import stretches
from citestream.processors.readers.office.legacy import compound
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from tests.support.legacy import CELL, ROW, Shape, doc, item, png
from tests.support.reading import job_for, peak_of_reading, read_bytes, texts

#: RTF comes in stretches of 625 bytes.
SMALL = Limits(max_reader_memory=1_000_000)
SENTENCE = "The goods are weighed on the quay before they are paid for."
PICTURES = [png(Image.new("L", (9, 9), shade)) * 4 for shade in (0, 99, 255)]
BAR, BOX = Shape(1, (0, -30, 200, 30)), Shape(202, (0, 0, 99, 20), words="Boxed.", is_wrapped=True)

LEVEL = r"{{\listlevel\levelnfc0\levelstartat3{{\leveltext{};}}{{\levelnumbers{};}}}}"
HEAD = (
    r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0\fswiss Arial;}{\f1\froman\fcharset2 Symbol;}}"
    r"{\colortbl;\red255\green255\blue255;}{\stylesheet{\s1\b heading 1;}{\s2\f0 Source Code;}}"
    r"{\*\listtable{\list"
    + LEVEL.format(r"\'02\'00.", r"\'01")
    + LEVEL.format(r"\'03\'00.\'01", r"\'01\'03")
    + r"\listid7}}{\*\listoverridetable{\listoverride\listid7\ls1}}"
)
RTF = [
    rf"\pard\plain {SENTENCE}\par ",
    r"\pard\plain\b Payment\b0\par ",
    r"\pard\s1 Terms\par\pard\plain ",
    r"\pard\s2 code\par more code\par\pard ",
    r"\pard\ls1 Clause\par ",
    r"\pard\ls1\ilvl1 Part\par\pard ",
    r"{\v " + r"Unseen\par " * 20 + r"}Seen\par ",
    r"\cf1 White\par white too\par\cf0 ",
    r"{\f1 m\par m\par}\'e4\'e0 \{\\par\par ",
    r"\pard Noted{\footnote One\par two}{\header Draft\par}\par ",
    r"\trowd\cellx9\cellx99\pard\intbl a\par b\cell 1\cell\row" * 3 + r"\pard ",
    rf"\pard {{\pict\pngblip {PICTURES[1].hex()}}}\par ",
    r"\pard {\pict\pngblip\bin7 }\par {}\par ",
    rf"\pard {BAR.rtf()}Barred\par ",
]
DOC = [
    [(f"{SENTENCE}\r", b"")],
    [("Payment\r", b"")],
    [("PAYMENT\r", b"")],
    [("Terms\r", pack("<HB", 0x2640, 1))],
    [("Clause\r", item(0))],
    [("Part\r", item(1))],
    [("A section ends.\f", b"")],
    [("a\r", CELL), ("b\7", CELL), ("1\7", CELL), ("\7", ROW)] * 3 + [("\r", b"")],
    [("\bBarred.\r", b"")],
    [("\bBeside a box.\r", b"")],
]


@pytest.mark.parametrize("limits", [SMALL, Limits()], ids=["in stretches", "whole"])
@pytest.mark.parametrize(
    ("tail", "more"), [("\0q8{$DM", []), (r"\pard More\par}", ["More"]), ("More}", ["More"])]
)
def test_stray_bytes_after_the_end_of_an_rtf_file_are_no_text(limits, tail, more):
    decoded = read_bytes(HEAD + RTF[0] * 200 + "}" + tail, "a.rtf", limits=limits)
    assert texts(decoded) == [SENTENCE] * 200 + more


def reading(path, limits):
    """With the bytes of its pictures, which are not read."""
    job = job_for(path, limits=limits)
    reader = readers.reader_of(job.media_type)
    found, enclosed = reader.read(job, None), []
    for one in found.enclosures:
        reader.extract(job, one.key, out := io.BytesIO())
        enclosed.append((one.location, one.after, one.size, out.getvalue()))
    return readers.assemble(job, [found]).model_dump(exclude={"recipe"}), enclosed


def assert_the_same_in_stretches(folder, name, data):
    (path := folder.getbasetemp() / name).write_bytes(data)
    whole = reading(path, Limits())
    with patch.object(compound, "_MOST_HELD", 4096):
        assert reading(path, SMALL) == whole


@settings(max_examples=6, derandomize=True)
@given(st.lists(st.sampled_from(RTF), min_size=12, max_size=20))
def test_rtf_in_stretches_gives_what_the_whole_does(tmp_path_factory, parts):
    body = (RTF[0] * 2 + "".join(parts)) * 4
    assert_the_same_in_stretches(tmp_path_factory, "a.rtf", f"{HEAD}{body}}}".encode())


@pytest.mark.parametrize(
    "end", [r"\pard Last", r"\trowd\cellx9\intbl a\cell", r"\pard\ls1{\listtext 5.\tab}"]
)
def test_rtf_need_not_end_its_last_paragraph(tmp_path_factory, end):
    data = f"{HEAD}{(RTF[0] + RTF[4]) * 30}{RTF[4]}{end}}}".encode()
    assert_the_same_in_stretches(tmp_path_factory, "a.rtf", data)


@settings(max_examples=6, derandomize=True)
@given(st.lists(st.sampled_from(DOC), min_size=12, max_size=20))
def test_a_doc_that_is_mapped_gives_what_one_in_memory_does(tmp_path_factory, parts):
    paragraphs = [one for part in [*parts, DOC[0]] * 3 for one in part]
    shapes = [BAR if "Barred" in text else BOX for text, _ in paragraphs if "\b" in text]
    pictures = [Shape(75, (), picture=one) for one in PICTURES * 2]
    data = doc([("\1\r", b""), *paragraphs, *[("See.\1\r", b"")] * 5], shapes, pictures)
    assert_the_same_in_stretches(tmp_path_factory, "a.doc", data)


def workbook(columns):
    book = xlwt.Workbook()
    for number, column in enumerate(columns):
        sheet = book.add_sheet(f"S{number}")
        for row, text in enumerate(column):
            is_rich = len(text) % 3 == 0
            runs = [text[:1], (text[1:], xlwt.easyfont("italic on"))]
            sheet.write_rich_text(row, 0, runs) if is_rich else sheet.write(row, 0, text)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("seed", range(3))
def test_a_workbooks_strings_are_the_same_from_a_file(tmp_path_factory, seed):
    chance = random.Random(seed)
    words = ["a" * chance.randrange(2, 3000) + chance.choice("bé€") for _ in range(40)]
    data = workbook([words, words[::-2]])
    assert_the_same_in_stretches(tmp_path_factory, "a.xls", data)


def outlook(count):
    message = msgforge.Message("Scans", text_body="Hello.", sender="b@example.com")
    for number in range(count):
        message.attach_bytes(f"{number}.txt", f"Crate {number}.\n\n".encode().ljust(100_000))
    return message.as_bytes()


def test_an_outlook_file_gives_the_same_attachments_from_a_file(tmp_path_factory):
    assert_the_same_in_stretches(tmp_path_factory, "a.msg", outlook(3))


GROWING = {
    "a.rtf": lambda count: rf"{{\rtf1{RTF[0] * 50 * count}}}".encode(),
    "a.doc": lambda count: doc(DOC[0] * 50 * count),
    "shapes.rtf": lambda count: rf"{{\rtf1{BAR.rtf()}{RTF[0] * 50 * (count + 6)}}}".encode(),
    "a.xls": lambda count: workbook(
        [[f"{SENTENCE} {s}-{n}" for n in range(50)] for s in range(count)]
    ),
    "a.msg": outlook,
}


@pytest.mark.parametrize("name", GROWING)
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr(paging, "PAGE_WEIGHT", 2**10)
    monkeypatch.setattr(compound, "_MOST_HELD", 4096)
    monkeypatch.setattr(stretches, "STRETCH_WEIGHT", 2**14)

    files, limits = map(GROWING[name], (1, 6, 14)), Limits(max_reader_memory=4_000_000)
    _, small, large = (peak_of_reading(tmp_path / name, data, limits) for data in files)
    # Fifty blocks that are held take over 50,000 bytes, and an attachment 100,000.
    assert (large - small) / 8 < 40_000


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.rtf", lambda: rf"{{\rtf1 {SENTENCE * 200}}}"),
        ("a.doc", lambda: doc([("1\7", CELL), ("\7", ROW)] * 200 + DOC[0])),
        ("a.xls", lambda: workbook([["word"] * 4000])),
        ("a.msg", lambda: msgforge.Message("Long", text_body=SENTENCE * 300).as_bytes()),
    ],
)
def test_what_is_read_at_once_must_fit_in_memory(name, data):
    with pytest.raises(CitestreamError, match="max_reader_memory"):
        read_bytes(data(), name, limits=SMALL)


def test_a_picture_in_rtf_counts_for_nothing():
    rtf = rf"{{\rtf1 Hi{{\pict\pngblip {'00' * 200_000}}}{{\*\objdata {'00' * 200_000}}}}}"
    assert texts(read_bytes(rtf, "a.rtf", limits=SMALL)) == ["Hi"]
