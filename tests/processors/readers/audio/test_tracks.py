import io

import av
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers.audio.clip import clip
from citestream.processors.readers.audio.samples import RATE, mix, sound
from citestream.processors.readers.audio.tracks import last_ms, open_media
from citestream.schemas.errors import CitestreamError
from tests.support.recordings import EXAMPLES, noise, silence, stack, tone, write_sound

# Loud noise first, so that a length guessed from the opening bit rate is wrong.
BEEP_AT_20 = np.concatenate([noise(3, 0.3), silence(17), tone(1), silence(3)])

FORMATS = {
    "plain.wav": {},
    "deep.wav": {"codec": "pcm_s24le", "rate": 48_000},
    "phone.wav": {"codec": "pcm_mulaw", "rate": 8_000},
    "a.flac": {"codec": "flac"},
    "a.aiff": {"codec": "pcm_s16be"},
    "a.m4a": {"codec": "aac", "rate": 44_100},
    "a.aac": {"codec": "aac"},
    "a.opus": {"codec": "libopus"},
    "a.wma": {"codec": "wmav2", "options": {"b": "32000"}},
    "a.mp3": {"codec": "libmp3lame", "rate": 44_100},
    "headerless-vbr.mp3": {
        "codec": "libmp3lame",
        "options": {"flags": "+qscale", "global_quality": "400"},
        "container": {"write_xing": "0"},
    },
    "browser.webm": {"codec": "libopus", "container": {"live": "1"}},
    "fragments.mp4": {
        "codec": "aac",
        "container": {"movflags": "empty_moov", "frag_duration": "2000000"},
    },
}


def loud_ms(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.1) / 16
    return loud[0], loud[-1]


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_has_its_true_length_and_seeks_to_true_times(tmp_path, name):
    path = write_sound(tmp_path / name, BEEP_AT_20, **FORMATS[name]).rename(tmp_path / "snapshot")

    assert last_ms(path, 10**7) == pytest.approx(24_000, abs=200)
    decoded = sound(path, 18_000, 23_000)
    assert loud_ms(mix(decoded.channels)) == pytest.approx((2_000, 3_000), abs=100)
    assert decoded.damaged == []


def test_joined_mp3_files_of_different_rates_are_read_whole(tmp_path):
    first = write_sound(tmp_path / "1.mp3", silence(10), "libmp3lame", 44_100)
    second = write_sound(tmp_path / "2.mp3", stack(*[BEEP_AT_20[3 * RATE :]] * 2), "libmp3lame")
    path = tmp_path / "joined"
    path.write_bytes(first.read_bytes() + second.read_bytes())

    length = last_ms(path, 10**7)

    assert length == pytest.approx(31_000, abs=400)
    decoded = sound(path, 0, length)
    assert loud_ms(mix(decoded.channels))[0] == pytest.approx(27_000, abs=400)
    assert decoded.damaged == []


def test_a_wav_file_whose_header_was_never_updated_is_read_whole(tmp_path):
    header = write_sound(tmp_path / "1.wav", silence(1)).read_bytes()[: -2 * RATE]
    path = tmp_path / "cut-off"
    path.write_bytes(header + (BEEP_AT_20.clip(-1, 1) * 32767).astype("<i2").tobytes())

    assert last_ms(path, 10**7) == 24_000
    assert loud_ms(sound(path, 18_000, 23_000).channels[0]) == pytest.approx((2000, 3000), abs=5)


def test_chained_ogg_streams_are_read_whole(tmp_path):
    first = write_sound(tmp_path / "1.opus", silence(10), "libopus")
    second = write_sound(tmp_path / "2.opus", np.concatenate([silence(2), tone(1)]), "libopus")
    path = tmp_path / "chained"
    path.write_bytes(first.read_bytes() + second.read_bytes())

    length = last_ms(path, 10**7)

    assert length == pytest.approx(13_000, abs=200)
    assert loud_ms(mix(sound(path, 9_000, length).channels))[0] == pytest.approx(3_000, abs=200)


@pytest.fixture(scope="module")
def lossless(tmp_path_factory):
    return write_sound(tmp_path_factory.mktemp("sound") / "a.flac", noise(25, 0.1), "flac")


@given(st.integers(0, 25_000), st.integers(1, 12_000))
def test_any_span_is_that_slice_of_the_whole(lossless, start, length):
    whole = np.concatenate([noise(25, 0.1), silence(12)])

    span = sound(lossless, start, start + length).channels[0]

    assert np.abs(span - whole[start * 16 : (start + length) * 16]).max() < 1e-4


@pytest.mark.parametrize(("channels", "used"), [(2, 1), (3, 2), (6, 2)])
def test_sound_in_one_channel_of_many_is_kept(tmp_path, channels, used):
    rows = [tone(1) if number == used else silence(1) for number in range(channels)]
    path = write_sound(tmp_path / "a.wav", stack(*rows))

    assert mix(sound(path, 0, 1000).channels).max() > 0.05


def test_decoding_span_after_span_keeps_memory_flat(tmp_path):
    path = write_sound(tmp_path / "a.flac", silence(120), "flac", 48_000)
    used = []
    for _ in range(8):
        sound(path, 0, 120_000)
        used.append(psutil.Process().memory_info().rss)

    assert max(used) - used[0] < 40_000_000


def test_channels_in_opposite_phase_do_not_cancel():
    assert mix(stack(tone(1), -tone(1))).max() > 0.3


def test_a_playlist_cannot_pull_in_another_file(tmp_path):
    write_sound(tmp_path / "other.wav", tone(1))
    path = tmp_path / "snapshot"
    path.write_text("ffconcat version 1.0\nfile other.wav\n")

    with pytest.raises(CitestreamError) as refusal:
        open_media(path)

    assert refusal.value.code == "corrupt_source"
    assert str(tmp_path) not in refusal.value.message


def test_a_clip_is_a_small_repeatable_mp3_of_its_span(tmp_path):
    path = write_sound(tmp_path / "a.flac", BEEP_AT_20, "flac")

    excerpt = clip(path, 19_000, 22_000)

    assert excerpt == clip(path, 19_000, 22_000)
    assert len(excerpt) < 10_000
    with av.open(io.BytesIO(excerpt)) as media:
        assert media.format.name == "mp3"
        samples = np.concatenate([frame.to_ndarray()[0] for frame in media.decode(audio=0)])
    assert loud_ms(samples) == pytest.approx((1_000, 2_000), abs=60)


def test_a_clip_comes_from_a_video_too():
    assert len(clip(EXAMPLES / "slides.mp4", 4_000, 6_000)) > 5_000
