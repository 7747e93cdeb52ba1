import wave
from io import BytesIO

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from citestream.schemas import CitestreamError
from citestream.streams.feed.ends import looks_finished
from tests.support.pipeline import EXAMPLES
from tests.support.recordings import add_sound, tone


def picture(kind):
    Image.linear_gradient("L").save(buffer := BytesIO(), kind)
    return buffer.getvalue()


def with_thumbnail(jpeg):
    return jpeg[:2] + b"\xff\xe9" + (len(jpeg) + 2).to_bytes(2) + jpeg + jpeg[2:]


def sound():
    with wave.open(buffer := BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000))
    return buffer.getvalue()


def encoded(form, codec, **options):
    with av.open(buffer := BytesIO(), "w", form, container_options=options) as media:
        add_sound(media, codec, tone(3))()
    return buffer.getvalue()


FILES = {name: (EXAMPLES / name).read_bytes() for name in ("nda.pdf", "nda-v2.docx", "slides.mp4")}
FILES |= {"a.png": picture("PNG"), "a.webp": picture("WEBP"), "a.wav": sound()}
FILES |= {"a.jpg": with_thumbnail(picture("JPEG"))}
FILES |= {"a.mp3": encoded("mp3", "libmp3lame"), "a.opus": encoded("ogg", "libopus")}


@pytest.fixture(scope="module")
def is_whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ends")

    def check(name, content):
        (folder / name).write_bytes(content)
        try:
            looks_finished(folder / name)
        except CitestreamError:
            return False
        return True

    return check


@pytest.mark.parametrize("name", FILES)
def test_a_whole_file_passes_also_with_padding_after_its_end(is_whole, name):
    assert is_whole(name, FILES[name])
    assert is_whole(name, FILES[name] + bytes(5000))


@given(st.sampled_from(sorted(FILES)), st.floats(0.25, 0.95))
def test_a_file_that_is_cut_short_does_not(is_whole, name, share):
    assert not is_whole(name, FILES[name][: int(len(FILES[name]) * share)])


def test_a_pdf_is_not_whole_for_the_end_of_an_earlier_revision(is_whole):
    assert not is_whole("a.pdf", FILES["nda.pdf"] + b"99 0 obj\n<< /Type")


def test_a_recording_of_unstated_length_passes(is_whole):
    assert is_whole("a.wav", b"RIFF\xff\xff\xff\xff" + FILES["a.wav"][8:])


def test_text_passes_unless_its_end_is_still_zeros(is_whole):
    text = b"The fee is 100 euros. " * 500
    assert is_whole("a.txt", text)
    assert not is_whole("a.txt", text + bytes(5000))


@pytest.mark.parametrize(
    ("name", "content", "is_finished"),
    [
        *((name, content, True) for name, content in FILES.items()),
        ("a.txt", b"The fee is 100 euros.", True),
        ("a.txt", "He said: “Pay.”".encode(), True),
        ("a.csv", "item,fee\r\ntea,100\r\n".encode("utf-16"), True),
        ("a.txt", b"The fee is 10", False),
        ("a.csv", b"tea,100\n" * 512, False),
        ("a.mp3", encoded("mp3", "libmp3lame", write_xing="0"), False),
        ("a.flac", encoded("flac", "flac"), False),
        ("a.wav", b"RIFF\xff\xff\xff\xff" + FILES["a.wav"][8:], False),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_file_looks_finished_only_if_its_end_says_so(tmp_path, name, content, is_finished):
    (tmp_path / name).write_bytes(content)
    assert looks_finished(tmp_path / name) is is_finished
