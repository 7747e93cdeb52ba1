"""The pictures of RTF and `.doc` files are read as far as they are shown."""

import io

import pytest
from PIL import Image

from citestream.processors import readers
from tests.support.legacy import DRAWING, Shape, doc, png, xls
from tests.support.office import picture_of
from tests.support.reading import job_for, read_bytes, texts

IMAGE = Image.linear_gradient("L").resize((40, 10))
FLOATING = Shape(75, (0, 20, 200, 60), picture=png(IMAGE), is_wrapped=True)
CROPPED = FLOATING._replace(properties={"cropFromRight": 2**14})
BAR = Shape(1, (0, 30, 99, 50))
PICT = rf"{{\pict\pngblip {FLOATING.picture.hex()}}}"
WHOLE, PART, UNREAD = [("paragraph:2", 40)], [("paragraph:2", 30)], ["picture_not_read"]


@pytest.fixture
def found(tmp_path):
    """Each picture's place and width, without OCR, and then the gaps for others."""

    def find(data):
        (path := tmp_path / "a").write_bytes(data)
        job = job_for(path)
        reader, widths = readers.reader_of(job.media_type), []
        reading = reader.read(job, None)
        for one in reading.enclosures:
            reader.extract(job, one.key, out := io.BytesIO())
            widths.append((one.location, Image.open(out).convert("L").width))
        return widths + [gap.code for gap in reading.gaps if gap.code in UNREAD]

    return find


def rtf(drawn):
    return rf"{{\rtf1 One.\par Two.{drawn}\par Three.\par}}".encode()


def word(marks, **parts):
    return doc([("One.\r", b""), (f"Two.{marks}\r", b""), ("Three.\r", b"")], **parts)


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [([FLOATING], WHOLE), ([CROPPED], PART), ([FLOATING, BAR], UNREAD), ([BAR, FLOATING], WHOLE)],
    ids=["whole", "cropped", "under a bar", "on a bar"],
)
def test_a_floating_picture_is_read_where_it_hangs(found, shapes, expected):
    if BAR in shapes and expected == WHOLE:  # The bar may hide that paragraph.
        expected = [("paragraph:1", 40)]
    assert found(rtf("".join(shape.rtf() for shape in shapes))) == expected
    assert found(word("\b" * len(shapes), shapes=shapes)) == expected


@pytest.mark.parametrize("ending", ["rtf", "doc"])
def test_a_floating_picture_is_read_but_for_what_a_label_covers(ending):
    picture = Shape(75, (0, 20, 350, 120), picture=picture_of("Open", "Secret"), is_wrapped=True)
    label = Shape(202, (0, 70, 200, 120), words="Draft", is_wrapped=True)
    data = (
        rtf(picture.rtf() + label.rtf())
        if ending == "rtf"
        else word("\b\b", shapes=[picture, label])
    )
    assert {"Open", "Secret"} & set(texts(read_bytes(data, f"a.{ending}"))) == {"Open"}


def test_words_that_libreoffice_saves_as_word_art_are_a_gap():
    shape = Shape(1, (0, 20, 99, 60), {"gtextUNICODE": "Words"}, is_wrapped=True)
    assert [gap.code for gap in read_bytes(rtf(shape.rtf()), "a.rtf").gaps] == UNREAD


@pytest.mark.parametrize("change", [{"picture": DRAWING}, {"kind": 136, "picture": b""}])
def test_a_floating_drawing_or_word_art_is_a_gap(change):
    drawing = FLOATING._replace(**change)
    files = {"a.rtf": rtf(drawing.rtf()), "a.doc": word("\b", shapes=[drawing])}
    files |= {} if drawing.picture else {"a.xls": xls([["One"]], drawing)}
    for name, data in files.items():
        assert [gap.code for gap in read_bytes(data, name).gaps] == UNREAD


def test_words_copy_of_a_floating_picture_is_not_read_too(found):
    copy = r"{\shprslt\par\pard{\pict\wmetafile8 0100}\par}"
    assert found(rtf(f"{FLOATING.rtf()[:-1]}{copy}}}")) == WHOLE


def test_a_groups_picture_is_read_unless_a_bar_may_lie_on_it(found):
    for members, expected in (FLOATING.rtf(), WHOLE), (FLOATING.rtf() + BAR.rtf(), UNREAD):
        assert found(rtf(rf"{{\shpgrp{{\*\shpinst\shpwr2{members}}}}}")) == expected


def test_the_cropped_margin_of_a_picture_within_a_line_is_not_read(found):
    cropped = PICT.replace("blip", rf"blip\piccropr100\picwgoal400{{\*\blipuid {'0' * 32}}}")
    assert found(rtf(cropped)) == found(word("\1", pictures=[CROPPED])) == PART


def test_a_picture_that_is_pasted_twice_is_read_once(found):
    assert found(rtf(PICT * 2)) == found(word("\1\1", pictures=[FLOATING] * 2)) == WHOLE


def test_a_deleted_or_hidden_picture_is_not_read(found):
    hidden = FLOATING._replace(properties={"fHidden": 1}).rtf()
    assert found(rtf(rf"{{\deleted {PICT}{FLOATING.rtf()}}}{hidden}")) == []
    assert found(word("\1\b", pictures=[FLOATING], shapes=[FLOATING], deleted="\1\b")) == []


def test_a_bitmap_has_no_header_of_its_own(found):
    IMAGE.save(stored := io.BytesIO(), "DIB")
    data = rtf(rf"{{\pict\dibitmap0 {stored.getvalue().hex()}}}")
    assert (found(data), read_bytes(data, "a.rtf").notes) == (WHOLE, [])
