import gzip
import io

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from citestream.processors.readers import detect
from citestream.processors.readers.registry import catalogue
from citestream.schemas.errors import CitestreamError
from tests.support.office import ole, word, zipped

PDF = b"%PDF-1.7\n%\xe2\xe3\n1 0 obj"
DOCX = catalogue().by_ending["docx"].media_type


@pytest.fixture(scope="module")
def type_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("detection") / "blob"

    def type_of(data, name="source", declared=None):
        path.write_bytes(data)
        return detect(path, name, declared)

    return type_of


def sound(container, codec):
    data = io.BytesIO()
    with av.open(data, "w", format=container) as output:
        stream = output.add_stream(codec, rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.ones((1, 9600), "int16"), "s16", "mono")
        frame.sample_rate = 48_000
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


@pytest.mark.parametrize(
    ("container", "codec", "expected"),
    [
        ("wav", "pcm_s16le", "audio/wav"),
        ("w64", "pcm_s16le", "audio/wav"),
        ("mp3", "mp3", "audio/mpeg"),
        ("mp2", "mp2", "audio/mpeg"),
        ("adts", "aac", "audio/aac"),
        ("ac3", "ac3", "audio/ac3"),
        ("flac", "flac", "audio/flac"),
        ("ogg", "libopus", "audio/ogg"),
        ("webm", "libopus", "audio/webm"),
        ("ipod", "aac", "audio/mp4"),
        ("aiff", "pcm_s16be", "audio/aiff"),
        ("caf", "pcm_s16le", "audio/x-caf"),
        ("au", "pcm_s16be", "audio/basic"),
        ("mp4", "aac", "video/mp4"),
        ("mov", "aac", "video/quicktime"),
        ("3gp", "aac", "video/3gpp"),
        ("avi", "mp3", "video/x-msvideo"),
        ("flv", "aac", "video/x-flv"),
        ("asf", "mp3", "video/x-ms-wmv"),
        ("mpeg", "mp2", "video/mpeg"),
        ("mpegts", "aac", "video/mp2t"),
    ],
)
def test_recordings_are_known_by_their_bytes(type_of, container, codec, expected):
    assert type_of(sound(container, codec)) == expected


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp", "gif", "bmp", "tiff"])
def test_pictures_are_known_by_their_bytes_whatever_their_name(type_of, kind):
    data = io.BytesIO()
    Image.new("RGB", (8, 8)).save(data, kind)
    assert type_of(data.getvalue(), "scan.pdf") == f"image/{kind}"


def test_a_name_or_type_marks_an_mp4_as_sound(type_of):
    data = sound("mp4", "aac")
    assert type_of(data, "memo.m4a") == type_of(data, declared="audio/x-m4a") == "audio/mp4"
    assert type_of(data, declared="video/quicktime") == "video/mp4"


@pytest.mark.parametrize(
    ("data", "name", "declared", "expected"),
    [
        (PDF, "a.txt", None, "application/pdf"),
        (b"HTTP/1.1 200 OK\r\n\r\n" + PDF, "a", None, "application/pdf"),
        (PDF, "a", "Application/X-PDF; v=1", "application/pdf"),
        (PDF, "a", "application/octet-stream", "application/pdf"),
        (word(""), "a.doc", "application/msword", DOCX),
        (word(""), "a", "application/zip", DOCX),
        (b"<html>", "a.xls", None, "text/html"),
        (b"a\tb", "a.xls", "application/vnd.ms-excel", "text/tab-separated-values"),
        (b"a,b", "A.CSV", None, "text/csv"),
        (b"a,b", "a.csv", "application/vnd.ms-excel", "text/csv"),
        (b"# a", "a.txt", "text/markdown; charset=utf-8", "text/markdown"),
        (b"{}", "a.json", "application/json", "text/plain"),
        (b"words", "a.pdf", "text/plain", "text/plain"),
        (b"BMW sold more cars.", "note", None, "text/plain"),
        (b"MZ is a postcode.", "note", None, "text/plain"),
        ("Some words".encode("utf-16"), "note", None, "text/plain"),
        ("Some more words".encode("utf-16-le"), "note", None, "text/plain"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bytes_decide_among_binary_types_and_claims_among_text(
    type_of, data, name, declared, expected
):
    assert type_of(data, name, declared) == expected


@pytest.mark.parametrize(
    ("data", "name", "declared", "code", "words"),
    [
        (b"", "a.pdf", None, "empty_source", "is empty"),
        (PDF, "a", "image/png", "media_type_mismatch", "application/pdf"),
        (PDF, "a", "text/plain", "media_type_mismatch", "text/plain"),
        (b"<html>Not found</html>", "a.pdf", None, "corrupt_source", "PDF"),
        (bytes(range(256)), "a.png", None, "corrupt_source", "PNG"),
        (word("")[:200], "a.docx", None, "corrupt_source", "cut short"),
        (ole("EncryptedPackage"), "a.docx", None, "password_protected", "password"),
        (ole("VisioDocument"), "a", None, "unsupported_type", "legacy Microsoft Office"),
        (zipped({"mimetype": "a"}), "a.epub", None, "unsupported_type", "(.epub)"),
        (gzip.compress(b"a"), "a", None, "unsupported_type", "(.gz)"),
        (b"MZ\x90\0\3\0\0\0", "a", None, "unsupported_type", "(.exe)"),
        (b'<?xml version="1.0"?><svg >', "a", None, "unsupported_type", "(.svg)"),
        (b"<?xml ?><Workbook>", "a.xls", None, "unsupported_type", "markup saved under"),
        (bytes(range(256)), "a", None, "unsupported_type", "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(type_of, data, name, declared, code, words):
    with pytest.raises(CitestreamError) as caught:
        type_of(data, name, declared)
    assert caught.value.code == code
    assert words in caught.value.message
    assert caught.value.message.startswith(name)


@given(
    st.sampled_from([b"", b"PK\3\4", ole("x")[:80], b"\0\0\0\x18ftyp", b"RIFF", b"\xff\xfe"]),
    st.binary(max_size=600),
    st.sampled_from(["a", "a.txt", "a.mp3", "a.docx"]),
)
def test_any_bytes_get_a_known_type_or_a_coded_error(type_of, start, rest, name):
    try:
        assert type_of(start + rest, name) in catalogue().by_type
    except CitestreamError as error:
        assert error.code in ("empty_source", "unsupported_type", "corrupt_source")


def test_an_opendocument_file_that_was_packed_again_is_known_by_its_name():
    kind = "application/vnd.oasis.opendocument.text"
    assert detect(zipped({"content.xml": "<a/>", "mimetype": kind}), "a.odt", None) == kind
