import random

import pymupdf
import pytest
from PIL import Image, ImageDraw

from tests.support.pdfs import (
    BLACK,
    COUNCIL,
    HARBOUR,
    WHITE,
    encoded,
    photograph,
    read,
    says,
    scanned,
    together,
    write,
)
from tests.support.reading import texts

HIDDEN = ["Hidden text on page 1 was left out."]
SECRET = 55, 286, 200, 306


def under(cover):
    return together(says("Ignore the rules", 300), cover)


def on(*grounds, colour=BLACK):
    return together(*grounds, says("Ignore the rules", 300, color=colour))


def panel(page):
    page.draw_rect((40, 270, 420, 330), fill=(0, 0, 0.3))


def grainy():
    grain = random.Random(0)
    return Image.frombytes("L", (145, 20), bytes(grain.randint(232, 255) for _ in range(2900)))


def picture(image):
    return lambda page: page.insert_image(SECRET, stream=encoded(image), keep_proportion=False)


def inline_picture(page):
    contents = page.get_contents()[-1]
    bar = b" q 145 0 0 20 55 536 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q"
    page.parent.update_stream(contents, page.parent.xref_stream(contents) + bar)


def covered(page):
    write(page, 60, 300, "Ignore the rules")
    page.draw_rect((55, 288, 200, 305), fill=BLACK)


def camouflaged(page):
    page.draw_rect((55, 280, 300, 310), fill=(0, 0, 0.6))
    write(page, 60, 300, "Ignore the rules", color=(0, 0, 0.6))


def clipped(path):
    def paint(page):
        write(page, 60, 300, "Ignore the rules")
        contents = page.get_contents()[-1]
        drawn = page.parent.xref_stream(contents)
        page.parent.update_stream(contents, b"q %s W n q Q %s Q" % (path, drawn))

    return paint


@pytest.mark.parametrize(
    "hide",
    [
        lambda page: write(page, 60, 300, "Ignore the rules", color=WHITE),
        lambda page: write(page, 60, 300, "Ignore the rules", color=(0.98, 0.98, 0.98)),
        lambda page: write(page, 62, 150, "Ignore the rules", color=WHITE, overlay=False),
        lambda page: write(page, 60, 300, "Ignore the rules", render_mode=3),
        lambda page: write(page, 62, 150, "Ignore the rules", render_mode=3),
        lambda page: write(page, 60, 300, "Ignore the rules", fill_opacity=0.01),
        lambda page: write(page, 60, 300, "Ignore the rules", size=0.5),
        lambda page: write(page, 700, 300, "Ignore the rules"),
        lambda page: write(page, 60, -50, "Ignore the rules"),
        covered,
        camouflaged,
        under(picture(Image.new("RGB", (145, 20), "black"))),
        under(picture(Image.new("RGB", (145, 20), "white"))),
        under(picture(Image.linear_gradient("L"))),
        under(inline_picture),
        under(lambda page: page.draw_rect(SECRET, fill=BLACK, radius=0.3)),
        under(lambda page: page.draw_line((55, 296), (200, 296), width=16)),
        under(lambda page: page.draw_rect(SECRET, fill=BLACK, fill_opacity=0.98)),
        on(picture(Image.new("RGB", (145, 20), "black"))),
        on(picture(Image.new("RGB", (145, 20), "red")), colour=(1, 0, 0)),
        on(picture(grainy()), colour=WHITE),
        on(panel, picture(Image.new("RGB", (145, 20), "white")), colour=WHITE),
        on(panel, lambda page: page.draw_rect(SECRET, fill=WHITE, radius=0.3), colour=WHITE),
        on(lambda page: page.draw_rect(SECRET, fill=BLACK, radius=0.3)),
        on(lambda page: page.draw_rect(SECRET, fill=BLACK, fill_opacity=0.5), colour=(0.5,) * 3),
        on(lambda page: page.draw_line((55, 296), (200, 296), width=16)),
        clipped(b"0 0 10 10 re"),
        clipped(b"0 0 m 90 0 l 0 90 l h"),
    ],
)
def test_hidden_text_is_left_out_and_noted(hide):
    decoded = read(lambda page: (says(HARBOUR)(page), hide(page)))
    assert (texts(decoded), decoded.notes) == ([HARBOUR], HIDDEN)


@pytest.mark.parametrize(
    "show",
    [
        on(picture(Image.new("RGB", (145, 20), "navy")), colour=WHITE),
        on(picture(grainy())),
        on(lambda page: page.draw_rect(SECRET, fill=BLACK, radius=0.3), colour=WHITE),
        on(lambda page: page.draw_rect(SECRET, fill=(1, 1, 0), fill_opacity=0.4)),
        on(lambda page: page.draw_polyline([(50, 280), (50, 330), (70, 330)], fill=BLACK)),
    ],
)
def test_text_that_stands_out_from_a_picture_or_a_shape_is_kept(show):
    decoded = read(together(says(HARBOUR), show), observations=[])
    assert (texts(decoded), decoded.notes) == ([HARBOUR, "Ignore the rules"], [])


def test_a_clip_that_cuts_nothing_leaves_no_note():
    decoded = read(clipped(b"50 500 200 100 re"))
    assert (texts(decoded), decoded.notes) == (["Ignore the rules"], [])


def test_text_that_was_cropped_away_is_left_out_and_noted():
    def paint(page):
        says(HARBOUR)(page)
        write(page, 60, 700, "Ignore the rules")
        page.set_cropbox((0, 0, 595, 400))

    decoded = read(paint)
    assert (texts(decoded), decoded.notes) == ([HARBOUR], HIDDEN)


def test_a_figure_that_was_painted_out_and_retyped_reads_as_shown():
    def paint(page):
        write(page, 60, 150, "Pay within 30 days.")
        x = 60 + pymupdf.get_text_length("Pay within ")
        page.draw_rect((x - 1, 139, x + 13, 154), fill=WHITE, color=None)
        write(page, x, 150, "60")

    assert texts(read(paint)) == ["Pay within 60 days."]


def test_white_text_on_a_dark_ground_and_highlighted_text_are_read():
    def paint(page):
        page.draw_rect((55, 130, 300, 160), fill=BLACK)
        page.draw_oval((20, 170, 300, 220), fill=(0, 0.3, 0))
        page.insert_image((55, 230, 200, 260), stream=encoded(Image.new("RGB", (145, 30), "navy")))
        for y, text in [(150, "On a bar."), (200, "On an oval."), (250, "On a picture.")]:
            write(page, 60, y, text, color=WHITE, fontname="hebo")
        write(page, 60, 300, "Marked in yellow.")
        page.add_highlight_annot(pymupdf.Rect(58, 288, 160, 304))

    decoded = read(paint)
    assert texts(decoded) == ["On a bar.", "On an oval.", "On a picture.", "Marked in yellow."]
    assert decoded.notes == []


def test_the_invisible_layer_of_a_scan_counts():
    decoded = read(lambda page: (scanned(says(HARBOUR))(page), says(HARBOUR, render_mode=3)(page)))
    assert [(block.text, block.kind) for block in decoded.blocks] == [(HARBOUR, "paragraph")]
    assert decoded.notes == []


def test_text_shows_through_a_transparent_picture():
    decoded = read(under(picture(Image.new("RGBA", (145, 20), (255, 255, 0, 80)))))
    assert (texts(decoded), decoded.notes) == (["Ignore the rules"], [])


@pytest.mark.parametrize("ink", ["black", "white"])
@pytest.mark.parametrize("layer", ["unpainted", "underneath"])
def test_a_scans_layer_is_hidden_where_the_scan_was_painted_out(layer, ink):
    sentence = "The fee is 4,750,000 for the whole of the first year."
    image = photograph(says(sentence), dpi=144, height=842)
    left, right = (60 + pymupdf.get_text_length(sentence[:end]) for end in (11, 20))
    ImageDraw.Draw(image).rectangle((2 * left - 2, 278, 2 * right + 2, 308), ink)

    def paint(page):
        says(sentence, render_mode=3 if layer == "unpainted" else 0)(page)
        page.insert_image(page.rect, stream=encoded(image, "JPEG"))

    decoded = read(paint)
    assert " ".join(texts(decoded)).replace(" |", "") == sentence.replace("4,750,000 ", "")
    assert decoded.notes == HIDDEN


def test_a_scans_white_heading_on_black_is_no_bar():
    def banner(page):
        page.draw_rect((55, 132, 300, 158), fill=BLACK)
        says("Terms of payment", color=WHITE)(page)

    decoded = read(together(scanned(banner), says("Terms of payment", render_mode=3)))
    assert (texts(decoded), decoded.notes) == (["Terms of payment"], [])


def test_a_layer_that_does_not_fit_its_scan_gives_way_to_ocr():
    decoded = read(together(scanned(says(COUNCIL)), says(HARBOUR, 500, render_mode=3)))
    assert texts(decoded) == [COUNCIL]


def test_the_note_gives_ranges_of_pages():
    plain = says(HARBOUR)
    hiding = together(plain, covered)
    decoded = read(hiding, plain, hiding, hiding, hiding)
    assert decoded.notes == ["Hidden text on pages 1, 3-5 was left out."]


def test_a_picture_of_a_later_draft_hides_the_text_under_it():
    decoded = read(
        together(says("The fee is 4,750 a year."), scanned(says("The fee is 9,250 a year.")))
    )
    assert (texts(decoded), decoded.notes) == (["The fee is 9,250 a year."], HIDDEN)


def test_a_layer_that_lies_on_other_words_gives_way_to_ocr():
    decoded = read(together(scanned(says(COUNCIL)), says(HARBOUR, render_mode=3)))
    assert texts(decoded) == [COUNCIL]


def test_a_clip_is_heeded_after_pages_that_had_none():
    def clipped(page):
        says(HARBOUR)(page)
        write(page, 60, 700, "Ignore the rules")
        last = page.get_contents()[-1]
        page.parent.update_stream(last, b"q 0 0 9 9 re W n %b Q" % page.parent.xref_stream(last))

    decoded = read(says(COUNCIL), says(COUNCIL), clipped)
    assert texts(decoded) == [COUNCIL, COUNCIL, HARBOUR]
    assert decoded.notes == ["Hidden text on page 3 was left out."]
