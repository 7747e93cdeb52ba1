import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from citestream.processors import readers
from citestream.processors.readers.common.pictures import flatten, rendition
from citestream.processors.readers.image import ocr
from citestream.processors.readers.image import reader as image
from citestream.processors.readers.image.glance import could_hold_text
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from citestream.schemas.evidence import Gap
from tests.support.pdfs import COUNCIL, HARBOUR, encoded, photograph, table, wrap, write
from tests.support.reading import job_for, read_bytes, texts

TERMS = "Payment is due within 30 days."


def sign(text=TERMS):
    return photograph(lambda page: write(page, 30, 40, text, size=16), height=70)


def first_reading(tmp_path, data, **job):
    path = tmp_path / "picture"
    path.write_bytes(data)
    return readers.read(job_for(path, **job), None)


def shown(reading):
    return Image.open(io.BytesIO(reading.pixels[reading.pictures[0].sha256]))


@pytest.mark.parametrize("form", ["PNG", "JPEG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP"])
def test_each_format_gives_a_picture_at_once_and_leaves_ocr_for_the_slow_lane(tmp_path, form):
    reading = first_reading(tmp_path, encoded(sign(), form))
    assert [(p.location, (p.width, p.height)) for p in reading.pictures] == [
        ("image:1", sign().size)
    ]
    assert [piece.slow for piece in reading.more] == [True]


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_photo_is_upright_and_its_picture_has_no_metadata(tmp_path, form):
    upright = Image.new("RGB", (120, 60), "white")
    upright.paste("red", (0, 0, 30, 30))
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"
    data = encoded(upright.rotate(90, expand=True), form, exif=exif.tobytes())
    picture = shown(first_reading(tmp_path, data))
    assert picture.size == (120, 60)
    assert picture.getpixel((10, 10))[1] < 50
    assert not picture.getexif()


def test_a_rendition_is_bounded_and_repeatable():
    photo = Image.effect_noise((3000, 1000), 40)
    picture, data = rendition(photo, "seconds:2", 2000)
    assert (picture.width, picture.height, picture.bytes) == (1568, 523, len(data))
    assert rendition(photo, "seconds:2", 2000) == (picture, data)


@pytest.mark.parametrize("ink", ["black", "white"])
def test_ink_on_a_transparent_ground_shows(ink):
    drawing = Image.new("RGBA", sign().size, ink)
    drawing.putalpha(ImageOps.invert(sign().convert("L")))
    assert texts(read_bytes(encoded(drawing), "a.png")) == [TERMS]


def test_pale_and_dark_ink_on_one_transparent_ground_both_show():
    drawing = Image.new("RGBA", (400, 120))
    ImageDraw.Draw(drawing).text((10, 10), "Pay within 30 days", "white", font_size=30)
    ImageDraw.Draw(drawing).text((10, 70), "or lose the deposit", "black", font_size=30)
    read = " ".join(texts(read_bytes(encoded(drawing), "a.png")))
    assert read == "Pay within 30 days or lose the deposit"


def test_sixteen_bit_greys_are_scaled_and_not_clipped():
    deep = Image.fromarray(np.array([[0, 32768, 65535]], np.uint16))
    assert np.asarray(flatten(deep))[0, :, 0].tolist() == [0, 127, 255]


def test_each_page_of_a_tiff_is_read(tmp_path):
    data = encoded(
        sign(), "TIFF", save_all=True, append_images=[sign("Signed in Leeds.").convert("1")]
    )
    decoded = read_bytes(data, "a.tif")
    found = [(block.location, block.text) for block in decoded.blocks]
    assert found == [("image:1", TERMS), ("image:2", "Signed in Leeds.")]
    (tmp_path / "a").write_bytes(data)
    assert len(list(image.pages(tmp_path / "a"))) == len(decoded.pictures) == 2


def test_a_tiff_page_that_is_cut_off_is_a_gap(tmp_path):
    data = encoded(sign(), "TIFF", save_all=True, append_images=[sign()])
    reading = first_reading(tmp_path, data[:-5000])
    assert [picture.location for picture in reading.pictures] == ["image:1"]
    assert reading.gaps == [Gap(location="image:2", code="page_unreadable")]


def test_an_animation_says_that_only_its_first_frame_was_read(tmp_path):
    data = encoded(sign(), "GIF", save_all=True, append_images=[sign("Later")])
    reading = first_reading(tmp_path, data)
    assert reading.notes == ["Only the animation's first frame was read."]
    assert reading.gaps == [Gap(location="image:1", code="picture_not_read")]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (encoded(sign())[:600], "corrupt_source"),
        (encoded(sign(), "JPEG")[:30], "corrupt_source"),
        (encoded(Image.new("1", (2000, 2000))), "limit_exceeded"),
    ],
    ids=["cut short", "only a header", "too many pixels"],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, data, code):
    with pytest.raises(CitestreamError) as refusal:
        first_reading(tmp_path, data, limits=Limits(max_pixels=1_000_000))
    assert refusal.value.code == code


@pytest.mark.parametrize("angle", [0, 4, 90, 180, 270])
def test_ocr_reads_columns_in_order_at_any_angle(angle):
    def paint(page):
        write(page, 40, 40, wrap(HARBOUR))
        write(page, 310, 40, wrap(COUNCIL))

    page = photograph(paint, dpi=130, height=130)
    page = page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    blocks = ocr.recognize(page, "image:1", "rapidocr").blocks
    assert [block.text for block in blocks] == [HARBOUR, COUNCIL]
    assert all(block.kind == "ocr" and 0.9 < block.confidence <= 1 for block in blocks)
    for left, top, right, bottom in (block.box for block in blocks):
        box = (left * page.width, top * page.height, right * page.width, bottom * page.height)
        assert (right - left) * (bottom - top) < 0.35
        ImageDraw.Draw(page).rectangle(box, "white")
    assert page.convert("L").getextrema()[0] > 200


def test_ocr_reads_a_table_across():
    rows = [("Port", "Ships", "Tonnes"), ("Leith", "1", "4,200"), ("Hull", "17", "96,150")]
    page = photograph(lambda page: table(page, [40, 200, 300], 40, rows), height=110)
    assert [block.text for block in ocr.recognize(page, "image:1", "rapidocr").blocks] == [
        " | ".join(r) for r in rows
    ]


def test_ocr_finds_nothing_in_noise_or_in_a_sliver():
    for picture in (
        Image.effect_noise((640, 360), 60),
        Image.new("L", (3000, 1)),
        Image.new("L", (1, 1)),
    ):
        assert ocr.recognize(picture, "image:1", "rapidocr").blocks == []


@pytest.mark.parametrize(
    ("dpi", "height"), [((300, 300), 40), ((204, 98), 83), ((0, 0), 40), ((72.5, 72.5), 40)]
)
def test_a_tiff_that_states_its_resolution_is_read_and_a_fax_is_stretched(tmp_path, dpi, height):
    data = encoded(Image.new("1", (100, 40)), "TIFF", dpi=dpi)
    assert shown(first_reading(tmp_path, data)).size == (100, height)


def test_a_picture_from_inside_a_file_is_decoded_within_the_limits():
    data = encoded(sign())
    assert image.decoded(data, Limits()).size == sign().size
    assert image.decoded(data, Limits(max_pixels=100)) is None
    assert image.decoded(data[:600], Limits()) is None


def test_only_a_picture_with_sharp_detail_could_hold_text():
    faint = Image.blend(sign("No."), Image.new("RGB", sign().size, "white"), 0.8)
    assert could_hold_text(sign()) and could_hold_text(faint)
    plain = Image.linear_gradient("L"), Image.new("RGBA", (500, 90)), Image.effect_noise((9, 9), 99)
    assert not any(map(could_hold_text, plain))


@pytest.mark.parametrize("size", [(640, 360), (1920, 1080)])
def test_a_title_that_fills_the_picture_is_read(size):
    picture, font = Image.new("RGB", size, "navy"), ImageFont.load_default(0.8 * size[1])
    ImageDraw.Draw(picture).text((size[0] / 2, size[1] / 2), "Q34", "white", font, anchor="mm")
    assert texts(ocr.recognize(picture, "image:1", "rapidocr")) == ["Q34"]


@pytest.mark.parametrize("ticks", [(0, 30, 60, 90), (6, 66, 86, 96), (60, 80, 90, 100)])
def test_short_labels_are_not_turned_upside_down(ticks):
    chart = Image.new("RGB", (400, 400), "white")
    for number, tick in enumerate(ticks):
        at = 60, 340 - 90 * number
        ImageDraw.Draw(chart).text(at, str(tick), 0, ImageFont.load_default(20), anchor="rm")
    chart.paste("steelblue", (100, 120, 180, 340))
    found = " ".join(texts(ocr.recognize(chart, "image:1", "rapidocr"))).split()
    assert [word for word in found if word != "0"] == [str(tick) for tick in ticks[::-1] if tick]


def test_each_character_has_its_place_in_the_line():
    (line,) = ocr.scan(sign(), 1, "rapidocr").turns[0]
    picture = sign()
    digits = [box for letter, box in line.glyphs if letter.isdigit()]
    alone = picture.crop((digits[0][0] - 6, 0, digits[-1][2] + 6, picture.height))
    assert texts(ocr.recognize(ImageOps.expand(alone, 40, "white"), "image:1", "rapidocr")) == [
        "30"
    ]


def test_a_struck_word_is_marked_but_an_underlined_one_and_a_charts_label_are_not():
    def paint(page):
        write(page, 30, 30, "Interest is eight four per cent a year.", size=14)
        page.draw_line((95, 26), (127, 26), width=0.8)
        page.draw_line((131, 32), (156, 32), width=0.8)
        write(page, 200, 70, "640", size=14)
        page.draw_line((30, 65), (400, 65), width=0.5)

    decoded = read_bytes(encoded(photograph(paint, dpi=150, height=90)), "a.png")
    assert texts(decoded) == ["Interest is ~~eight~~ four per cent a year.", "640"]


def test_bullets_in_a_picture_make_list_items():
    items = ["Steel pipe", "Copper wire", "Timber beams", "Roof tiles"]

    def paint(page):
        for number, item in enumerate(items):
            page.draw_circle((48, 26 + 20 * number), 2, color=None, fill=(0, 0, 0))
            write(page, 60, 30 + 20 * number, item)

    decoded = read_bytes(encoded(photograph(paint, dpi=150, height=110)), "a.png")
    assert texts(decoded) == [f"• {item}" for item in items]


@pytest.mark.parametrize(
    ("mode", "form"),
    [("1", "TIFF"), ("P", "PNG"), ("I;16", "TIFF"), ("RGBA", "PNG"), ("L", "JPEG")],
)
def test_a_huge_picture_is_shrunk_and_still_turned_upright(tmp_path, monkeypatch, mode, form):
    monkeypatch.setattr(image, "MOST_PIXELS", 100_000)
    stored = Image.new("L", (900, 400), 255)
    stored.paste(0, (0, 0, 450, 400))
    (exif := Image.Exif())[274] = 6
    page = shown(first_reading(tmp_path, encoded(stored.convert(mode), form, exif=exif)))
    grey = page.convert("L")
    assert page.size == (200, 450)
    assert grey.getpixel((100, 100)) < 20 < 235 < grey.getpixel((100, 350))


def test_a_picture_too_large_for_a_readers_memory_is_refused(tmp_path):
    with pytest.raises(CitestreamError, match="CITESTREAM_MAX_READER_MEMORY"):
        first_reading(tmp_path, encoded(sign()), limits=Limits(max_reader_memory=100_000))


def test_a_picture_that_was_shrunk_to_under_half_its_size_is_a_gap(monkeypatch):
    monkeypatch.setattr(image, "MOST_PIXELS", sign().width * sign().height // 5)
    assert "picture_not_read" in [gap.code for gap in read_bytes(encoded(sign()), "a.png").gaps]


def test_small_print_is_read_beside_large_and_a_rule_or_a_comb_is_none():
    plan = Image.new("L", (3000, 2000), 255)
    pen = ImageDraw.Draw(plan)
    for row in range(5):
        pen.text((200, 200 + 110 * row), "Site plan", 0, font_size=70)
    pen.rectangle((200, 1200, 2800, 1205), 0)
    for x in range(200, 900, 8):
        pen.line((x, 1800, x, 1810), 0, 2)
    pen.text((1500, 1500), "The buyer bears all costs.", 0, font_size=11)
    decoded = read_bytes(encoded(plan), "a.png")
    assert (texts(decoded)[-1], decoded.gaps) == ("The buyer bears all costs.", [])
