import cv2
import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageOps

from benchmarks.ocr import poorly_scanned
from citestream.processors.readers.image import ocr, rapid
from citestream.processors.readers.image.engines import OcrEngine
from citestream.processors.readers.image.text_line import TextLine
from tests.support.pdfs import encoded, photograph, write
from tests.support.reading import read_bytes, texts

SIZE = 11


def scanned(paint, height, is_poor=False):
    image = photograph(paint, dpi=200, height=height)
    return read_bytes(encoded(poorly_scanned(image) if is_poor else image), "a.png")


def width(text, size=SIZE):
    return pymupdf.get_text_length(text, "helv", size)


def draw(page, x, y, shapes):
    box = pymupdf.Rect(x, y - 8.5, x + 9.5, y + 1)
    middle = (box.tl + box.br) / 2
    if "box" in shapes:
        page.draw_rect(box, width=0.7)
    if "ring" in shapes:
        page.draw_circle(middle, 4.75, width=0.7)
    if "dot" in shapes:
        page.draw_circle(middle, 2.3, fill=(0, 0, 0))
    if "cross" in shapes:
        page.draw_line(box.tl, box.br, width=0.8)
        page.draw_line(box.tr, box.bl, width=0.8)
    if "tick" in shapes:
        page.draw_polyline([(x + 1, y - 4.5), (x + 4, y), (x + 11.5, y - 11)], closePath=False)


@pytest.mark.parametrize("is_poor", [False, True])
def test_ticks_are_read_beside_their_labels(is_poor):
    options = {
        "☐ I accept the terms": "box",
        "☒ Send me offers": "box cross",
        "☒ Pay by card": "box tick",
        "✓ Address checked": "tick",
        "☐ Monthly plan": "ring",
        "☒ Yearly plan": "ring dot",
    }

    def paint(page):
        for number, (label, shapes) in enumerate(options.items()):
            draw(page, 30, 25 + 20 * number, shapes)
            write(page, 47, 25 + 20 * number, label[2:], size=SIZE)

    decoded = scanned(paint, 150, is_poor)
    assert (texts(decoded), decoded.gaps) == (list(options), [])


def test_a_mark_that_is_no_known_tick_is_a_gap():
    def paint(page):
        for number, label in enumerate(["Send me offers", "Pay by card"]):
            write(page, 70, 25 + 20 * number, label, size=SIZE)
        draw(page, 30, 25, "box")
        page.draw_polyline([(30, 46), (33, 36), (35, 46), (37, 36), (40, 46), (30, 40)])

    assert [gap.code for gap in scanned(paint, 70).gaps] == ["text_illegible"]


@pytest.mark.parametrize(("opening", "depth"), [("The harbour board", 2), ("Once the board", 3)])
@pytest.mark.parametrize("colours", [("black", "white"), ("white", "firebrick")])
def test_a_drop_cap_begins_its_word(opening, depth, colours):
    lines = [f"{opening} met on Monday to hear the report,", "the members agreed that it should be"]
    lines += ["put before the council at its next meeting", "in the spring of the coming year."]

    def paint(page):
        tall = SIZE + (depth - 1) * 14 / 0.72
        write(page, 30, 25 + (depth - 1) * 14, opening[0], size=tall)
        for number, line in enumerate([lines[0][1:], *lines[1:]]):
            indent = width(opening[0], tall) + 2 if number < depth else 0
            write(page, 30 + indent, 25 + 14 * number, line, size=SIZE)

    page = ImageOps.colorize(photograph(paint, dpi=200, height=90).convert("L"), *colours)
    assert texts(read_bytes(encoded(page), "a.png")) == [" ".join(lines)]


def struck_through(before, word, after, grey, slant=0):
    def paint(page):
        left = 30 + width(before)
        ends = (left - 1, 22 + slant), (left + width(word) + 1, 22 - slant)
        page.draw_line(*ends, color=(grey,) * 3, width=0.5)
        write(page, 30, 25, before + word + after, size=SIZE)

    return scanned(paint, 45)


@pytest.mark.parametrize(("grey", "slant"), [(0.6, 0), (0, 3), (0.5, -2)])
def test_a_pencilled_or_slanting_strike_is_marked(grey, slant):
    decoded = struck_through(
        "Payment is due within ", "ninety", " days of the invoice.", grey, slant
    )
    assert texts(decoded) == ["Payment is due within ~~ninety~~ days of the invoice."]


def test_one_of_two_choices_can_be_struck():
    decoded = struck_through("The tenant may/", "shall", " keep a dog in the flat.", 0)
    assert texts(decoded) == ["The tenant may/~~shall~~ keep a dog in the flat."]


def test_a_strike_too_faint_to_be_sure_of_is_a_gap():
    decoded = struck_through("Payment is due within ", "thirty", " days of the invoice.", 0.8)
    assert [gap.code for gap in decoded.gaps] == ["text_illegible"]


def test_squares_that_an_engine_needs_are_no_tick_boxes(monkeypatch):
    def read(image):
        text, corners, _ = cv2.QRCodeDetector().detectAndDecode(np.asarray(image))
        return [TextLine(corners[0].tolist(), text, 1)] if text else []

    monkeypatch.setattr(ocr, "ocr_engine", lambda _: OcrEngine(lambda: "qr", read))
    code = cv2.QRCodeEncoder.create().encode("Pay the rent due:2027-02-01")
    image = Image.fromarray(code.repeat(8, 0).repeat(8, 1))
    decoded = read_bytes(encoded(image), "a.png")
    assert (texts(decoded), decoded.gaps) == (["Pay the rent due:2027-02-01"], [])


def test_ticks_are_a_gap_if_the_page_cannot_be_read_without_them(monkeypatch):
    def paint(page):
        for number, shapes in enumerate(["box", "box cross"]):
            draw(page, 30, 25 + 20 * number, shapes)
            write(page, 47, 25 + 20 * number, "Send me offers by post", size=SIZE)

    readers = iter([rapid.read, lambda _: []])
    engine = OcrEngine(lambda: "fickle", lambda image: next(readers)(image))
    monkeypatch.setattr(ocr, "ocr_engine", lambda _: engine)
    decoded = scanned(paint, 70)
    assert "Send me offers" in texts(decoded)[0]
    assert [gap.code for gap in decoded.gaps] == ["text_illegible"]


@pytest.mark.parametrize("is_struck", [False, True])
def test_a_faint_line_that_shows_only_between_blurred_letters_is_a_gap(is_struck):
    def paint(page):
        left = 30 + width("Payment is due within seven days of the ")
        if is_struck:
            page.draw_line((left, 22), (left + width("invoice"), 22), color=(0.7,) * 3, width=0.4)
        write(page, 30, 25, "Payment is due within seven days of the invoice.", size=SIZE)

    decoded = scanned(paint, 45, is_poor=True)
    assert bool(decoded.gaps or "~~" in texts(decoded)[0]) == is_struck
