"""Pictures among a page's text."""

import pytest
from PIL import Image, ImageDraw

from citestream.processors import readers
from citestream.processors.inference import tesseract
from citestream.schemas.evidence import Gap
from tests.support.pdfs import (
    COUNCIL,
    HARBOUR,
    encoded,
    pdf,
    photograph,
    read,
    says,
    table,
    together,
    write,
)
from tests.support.reading import job_for, texts

CLAUSE = "This Agreement renews each year."


def pasted(paint, top=200, height=60, strips=1):
    image = photograph(paint, dpi=144, height=height)
    step = image.height // strips

    def paste(page):
        for y in range(0, image.height, step):
            strip = encoded(image.crop((0, y, image.width, y + step)))
            page.insert_image(
                (0, top + y / 2, 595, top + (y + step) / 2), stream=strip, keep_proportion=False
            )

    return paste


def slow_pages(tmp_path, *painters):
    (path := tmp_path / "a.pdf").write_bytes(pdf(*painters))
    return [piece.start for piece in readers.read(job_for(path), None).more if piece.slow]


@pytest.mark.parametrize("strips", [1, 20])
def test_a_pasted_clause_is_read_in_its_place(strips):
    decoded = read(
        together(says(HARBOUR), pasted(says(CLAUSE, 30), strips=strips), says(COUNCIL, 300))
    )
    assert [(block.kind, block.text) for block in decoded.blocks] == [
        ("paragraph", HARBOUR),
        ("ocr", CLAUSE),
        ("paragraph", COUNCIL),
    ]
    assert decoded.gaps == []


def test_a_pasted_table_has_its_cells():
    rows = [("Port", "Ships", "Tonnes"), ("Leith", "12", "40,300"), ("Hull", "17", "96,150")]
    decoded = read(
        together(says(HARBOUR), pasted(lambda p: table(p, [60, 200, 300], 20, rows), height=70))
    )
    assert [(block.text, block.header) for block in decoded.blocks if block.table] == [
        (" | ".join(row), row is rows[0]) for row in rows
    ]


def test_a_picture_that_ocr_may_not_read_is_a_gap():
    decoded = read(together(says(HARBOUR), pasted(says(CLAUSE, 30))), observations=[])
    assert decoded.gaps == [Gap(location="page:1", code="picture_not_read")]


def test_a_picture_with_no_words_is_no_gap():
    image = Image.new("RGB", (600, 400), "skyblue")
    ImageDraw.Draw(image).ellipse((150, 80, 450, 330), "darkgreen")
    decoded = read(
        together(
            says(HARBOUR), lambda p: p.insert_image((60, 200, 360, 400), stream=encoded(image))
        )
    )
    assert (texts(decoded), decoded.gaps, decoded.notes) == ([HARBOUR], [], [])


def shape(draw, box, **style):
    image = Image.new("RGB", (96, 96), "white")
    getattr(ImageDraw.Draw(image), draw)(style.pop("points", (8, 8, 88, 88)), **style)
    return lambda page: page.insert_image(box, stream=encoded(image))


def test_bullets_and_plain_fills_need_no_ocr(tmp_path):
    page = together(
        says(HARBOUR),
        shape("ellipse", (60, 220, 70, 230), fill="navy"),
        shape("rectangle", (60, 240, 70, 250), outline="black", width=9),
        lambda p: p.insert_image((60, 300, 400, 500), stream=encoded(Image.new("L", (90, 60), 90))),
    )
    assert slow_pages(tmp_path, page) == []


def logo(page):
    lettering = photograph(lambda p: p.insert_htmlbox((0, 0, 90, 30), "Гавань"), 288, 20)
    page.insert_image((60, 30, 160, 70), stream=encoded(lettering.crop((0, 0, 200, 80))))


def test_lettering_that_cannot_be_read_is_a_gap_even_in_a_logo_but_an_icon_is_none(monkeypatch):
    monkeypatch.setattr(tesseract, "models", dict)
    arrow = shape("polygon", (60, 300, 84, 324), points=[(8, 8), (88, 48), (8, 88)], fill="red")
    decoded = read(together(says(HARBOUR), arrow))
    assert (texts(decoded), decoded.gaps) == ([HARBOUR], [])
    assert [gap.code for gap in read(together(says(HARBOUR), logo)).gaps] == ["text_illegible"]
    unread = read(together(says(HARBOUR), logo), observations=[])
    assert [gap.code for gap in unread.gaps] == ["picture_not_read"]


def test_words_in_a_banner_behind_the_pages_text_are_read():
    banner = snippet([f"{' ' * 40}Fee 4,750"], 55, 290, 200, 18)
    assert "4,750" in " ".join(texts(read(together(says(HARBOUR), banner, says("Terms", 301)))))


def test_a_letterhead_is_read_on_its_first_page_only(tmp_path):
    page = together(pasted(says("Northwind Trading", 30), top=10), says(HARBOUR))
    assert slow_pages(tmp_path, page, page, page) == [1]


def snippet(words, x, y, across, down):
    """A picture of just these lines, with its top left corner at `x` and `y`."""
    image = photograph(lambda page: write(page, 1, 11, words), dpi=288, height=down)
    picture = encoded(image.crop((0, 0, 4 * across, 4 * down)))
    return lambda page: page.insert_image((x, y, x + across, y + down), stream=picture)


@pytest.mark.parametrize(
    ("words", "place"),
    [
        (["Fee due", "4,750"], (60, 300, 50, 40)),
        (["Fee 4,750"], (60, 100, 60, 15)),
        (["Fee", "4,750"], (60, 300, 30, 28)),
        (["Fee 4,750"], (60, 30, 60, 15)),
    ],
    ids=["squarish", "near the top", "of an icon's size", "in a logo's place"],
)
def test_a_small_picture_of_words_is_read(words, place):
    decoded = read(together(says(HARBOUR), snippet(words, *place)))
    assert "4,750" in " ".join(texts(decoded))


@pytest.mark.parametrize(("figure", "across"), [("30", 15), ("4,750", 31), ("5", 9), ("?", 9)])
def test_a_figure_pasted_into_a_line_is_read_but_a_lone_sign_is_a_gap(figure, across):
    decoded = read(
        together(
            says("Pay within"),
            snippet(figure, 112, 139, across, 14),
            lambda page: write(page, 115 + across, 150, "days of the invoice."),
        )
    )
    is_read = f"within {figure} days" in " ".join(texts(decoded))
    assert is_read == (figure != "?"), texts(decoded)
    assert decoded.gaps == ([] if is_read else [Gap(location="page:1", code="text_illegible")])
