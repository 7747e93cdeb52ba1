import gzip
import io
import zipfile
import zlib

import docx
import pymupdf
import pytest

from citestream.processors.operations import unpacking
from citestream.processors.operations.kind import Done
from citestream.processors.operations.redaction import cleared
from citestream.processors.readers.video import text as screen_text
from citestream.schemas.errors import RetryableError
from tests.support.operations import raises, read_shown, tool
from tests.support.recordings import held, slide, tone, write_video

ORIGIN = "https://shop.example.com"
SHOP = tool("http", origin=ORIGIN, secrets={"password": "Tom&Jörg-123"})


def zipped(content, name="xl/sharedStrings.xml"):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first.txt", "Nothing here")
        archive.writestr(name, content)
    return out.getvalue()


PACKINGS = {
    "utf-8": str.encode,
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "joined gzip": lambda text: gzip.compress(b"first") + gzip.compress(text.encode()),
    "cut gzip": lambda text: gzip.compress(text.encode())[:-8],
    "workbook": lambda text: zipped(text.replace("&", "&amp;")),
    "nested": lambda text: gzip.compress(zipped(zipped(text))),
    "pdf": lambda text: b"<<>>stream\r\n%b\nendstream" % zlib.compress(text.encode()),
}


@pytest.mark.parametrize("packing", PACKINGS)
async def test_only_the_file_that_holds_a_secret_is_withheld(packing):
    texts = {"a": "The key is Tom&Jörg-123. " * 9, "b": "The key is Tom&Jörg's. " * 9}
    files = {name: PACKINGS[packing](text) for name, text in texts.items()}
    assert await cleared(SHOP, Done({}, files), read_shown) == Done(
        {"withheld": ["a"]}, {"b": files["b"]}
    )


def printed(text, bar=False):
    """In a subset font, whose codes are numbers of glyphs."""
    page = (pdf := pymupdf.open()).new_page(width=400, height=60)
    page.insert_font("own", fontbuffer=pymupdf.Font("helv").buffer)
    page.insert_text((20, 35), text, fontname="own", fontsize=16)
    if bar:
        page.draw_rect((10, 10, 390, 50), fill=0)
    return pdf


def in_runs(text):
    paragraph = (document := docx.Document()).add_paragraph()
    for letter in text:
        paragraph.add_run(letter)
    document.save(out := io.BytesIO())
    return out.getvalue()


DRAWINGS = {
    "glyphs": lambda text: printed(text).tobytes(),
    "glyphs under a bar": lambda text: printed(text, bar=True).tobytes(),
    "pixels": lambda text: printed(text)[0].get_pixmap(dpi=96).tobytes(),
    "zipped glyphs": lambda text: zipped(printed(text).tobytes(), "key.pdf"),
    "runs": in_runs,
}


@pytest.mark.parametrize("drawing", DRAWINGS)
async def test_a_file_that_shows_a_secret_is_withheld_though_its_bytes_do_not(drawing):
    shop = tool("http", origin=ORIGIN, secrets={"token": "sk_Il10O-vQ7wZr"})
    texts = {"a": "Your key: sk_Il10O-vQ7wZr", "b": "Your key: sk_...7wZr"}
    files = {name: DRAWINGS[drawing](text) for name, text in texts.items()}
    assert (await cleared(shop, Done({}, files), read_shown)).result == {"withheld": ["a"]}


def scanned(picture):
    page = (pdf := pymupdf.open()).new_page(width=144, height=21.6)
    page.insert_image(page.rect, stream=picture)
    return pdf.tobytes()


def pasted(picture):
    (document := docx.Document()).add_picture(io.BytesIO(picture))
    document.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("packed", [bytes, scanned, pasted, lambda one: zipped(one, "key.png")])
async def test_a_pictured_key_that_ocr_takes_for_a_foreign_word_is_found(packed):
    key, page = "t03suHJKpbpeIeeNsXE1jFXe", pymupdf.open().new_page(width=400, height=60)
    page.insert_text((20, 35), key, fontname="tibi", fontsize=12)
    done = Done({}, {"a": packed(page.get_pixmap().tobytes())})
    shop = tool("http", origin=ORIGIN, secrets={"token": key})
    assert await cleared(shop, done, read_shown) == Done({"withheld": ["a"]})


async def test_a_pictured_key_that_ocr_misreads_with_full_confidence_is_found():
    key, page = "hiKhqmd7u7Sn5a8cpIaVfYcG", pymupdf.open().new_page(width=400, height=60)
    page.insert_text((20, 35), key, fontsize=14)
    done = Done({}, {"a": pasted(page.get_pixmap(dpi=150).tobytes())})
    shop = tool("http", origin=ORIGIN, secrets={"token": key})
    assert await cleared(shop, done, read_shown) == Done({"withheld": ["a"]})


def filmed(folder, *lines):
    frames = held(*((slide(line), 1) for line in lines))
    return write_video(folder / "clip.mp4", frames, samples=tone(len(lines))).read_bytes()


@pytest.mark.parametrize("packed", [bytes, lambda one: zipped(one, "clip.mp4")])
async def test_a_video_that_shows_a_secret_is_withheld(tmp_path, packed):
    shop = tool("http", origin=ORIGIN, secrets={"token": "sk_Il10O-vQ7wZr"})
    texts = {"a": "Your key: sk_Il10O-vQ7wZr", "b": "Your key: sk_...7wZr"}
    files = {name: packed(filmed(tmp_path, "Sign in", text)) for name, text in texts.items()}
    assert (await cleared(shop, Done({}, files), read_shown)).result == {"withheld": ["a"]}


async def test_an_animation_is_withheld_since_only_its_first_frame_is_read():
    later = [slide("Your key: Tom&Jörg-123")]
    slide("Sign in").save(out := io.BytesIO(), "GIF", save_all=True, append_images=later)
    done = Done({}, {"a": out.getvalue()})
    assert await cleared(SHOP, done, read_shown) == Done({"withheld": ["a"]})


async def test_a_video_with_too_much_text_to_search_is_withheld(tmp_path, monkeypatch):
    monkeypatch.setattr(screen_text, "_AT_ONCE", 0)
    monkeypatch.setattr(screen_text, "_A_SECOND", 1)
    done = Done({}, {"a": filmed(tmp_path, "Sign in", "Welcome back")})
    assert await cleared(SHOP, done, read_shown) == Done({"withheld": ["a"]})


@pytest.mark.parametrize("drawing", ["glyphs", "pixels"])
async def test_a_file_with_words_like_a_secret_is_kept(drawing):
    secrets = {"a": "Northwind#7", "b": "Password1!", "c": "40718253"}
    done = Done({}, {"a": DRAWINGS[drawing]("Northwind Traders 40718263 password")})
    assert await cleared(tool("http", origin=ORIGIN, secrets=secrets), done, read_shown) == done


async def test_a_file_that_takes_too_long_to_read_is_withheld():
    async def read(_):
        raise RetryableError("timed_out", "The work took too long.")

    assert await cleared(SHOP, Done({}, {"a": b"%PDF-"}), read) == Done({"withheld": ["a"]})


async def test_a_file_that_unpacks_to_too_much_to_search_is_withheld(monkeypatch):
    monkeypatch.setattr(unpacking, "_MOST_BYTES", 1000)
    done = Done("Saved", {"a": zipped(bytes(2000))})
    assert await cleared(SHOP, done, read_shown) == Done({"result": "Saved", "withheld": ["a"]})
    assert await cleared(tool("http", origin=ORIGIN), done, read_shown) == done


async def test_a_damaged_archive_is_kept():
    whole = zipped("Totals " * 99)
    done = Done({}, {"cut": whole[:-30], "spoilt": whole[:110] + bytes(9) + whole[119:]})
    assert await cleared(SHOP, done, read_shown) == done


@pytest.mark.parametrize("setting", ["secrets", "headers"])
def test_a_secret_too_short_to_blank_is_refused(setting):
    with raises("bad_settings") as caught:
        tool("http", origin=ORIGIN, **{setting: {"pin": "q7z"}})
    assert f"{setting}.pin" in caught.value.message and "q7z" not in caught.value.message
