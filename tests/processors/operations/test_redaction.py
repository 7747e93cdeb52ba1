import gzip
import io
import zipfile
import zlib

import pytest

from citestream.processors.operations import unpacking
from citestream.processors.operations.kind import Done
from citestream.processors.operations.redaction import cleared
from tests.support.operations import raises, tool

ORIGIN = "https://shop.example.com"
SHOP = tool("http", origin=ORIGIN, secrets={"password": "Tom&Jörg-123"})


def zipped(content):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first.txt", "Nothing here")
        archive.writestr("xl/sharedStrings.xml", content)
    return out.getvalue()


PACKINGS = {
    "utf-8": str.encode,
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "joined gzip": lambda text: gzip.compress(b"first") + gzip.compress(text.encode()),
    "workbook": lambda text: zipped(text.replace("&", "&amp;")),
    "nested": lambda text: gzip.compress(zipped(zipped(text))),
    "pdf": lambda text: b"<<>>stream\r\n%b\nendstream" % zlib.compress(text.encode()),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_only_the_file_that_holds_a_secret_is_withheld(packing):
    texts = {"a": "The key is Tom&Jörg-123. " * 9, "b": "The key is Tom&Jörg's. " * 9}
    files = {name: PACKINGS[packing](text) for name, text in texts.items()}
    assert cleared(SHOP, Done({}, files)) == Done({"withheld": ["a"]}, {"b": files["b"]})


def test_a_file_that_unpacks_to_too_much_to_search_is_withheld(monkeypatch):
    monkeypatch.setattr(unpacking, "_MOST_BYTES", 1000)
    done = Done("Saved", {"a": zipped(bytes(2000))})
    assert cleared(SHOP, done) == Done({"result": "Saved", "withheld": ["a"]})
    assert cleared(tool("http", origin=ORIGIN), done) == done


def test_a_damaged_archive_is_kept():
    whole = zipped("Totals " * 99)
    done = Done({}, {"cut": whole[:-30], "spoilt": whole[:110] + bytes(9) + whole[119:]})
    assert cleared(SHOP, done) == done


@pytest.mark.parametrize("setting", ["secrets", "headers"])
def test_a_secret_too_short_to_blank_is_refused(setting):
    with raises("bad_settings") as caught:
        tool("http", origin=ORIGIN, **{setting: {"pin": "q7z"}})
    assert f"{setting}.pin" in caught.value.message and "q7z" not in caught.value.message
