import json
import re
from itertools import pairwise

import av
import numpy as np
import pytest

from benchmarks.speech import word_error_rate
from citestream.processors import readers
from citestream.processors.readers.audio.samples import sound
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from tests.support.reading import job_for, read_bytes, read_file, texts
from tests.support.recordings import (
    EXAMPLES,
    add_sound,
    colour,
    noise,
    said,
    silence,
    stack,
    tone,
    write_sound,
)

DAVID = "David will fix the payment page by Friday."
WHO = "Who will pay for the extra testing?"


def plain(text):
    return " ".join(re.findall(r"\w+", text.casefold()))


def test_each_sentence_is_a_block_with_word_times_and_confidence():
    decoded = read_file(EXAMPLES / "meeting.ogg")

    assert decoded.language == "en"
    assert decoded.duration_ms == pytest.approx(28_300, abs=50)
    block = next(block for block in decoded.blocks if block.text == DAVID)
    assert [block.text[start:end] for start, end, _, _ in block.words] == DAVID.split()
    assert (block.start_ms, block.end_ms) == pytest.approx((15_650, 18_000), abs=250)
    assert re.fullmatch(r"seconds:15\.\d+-1[78](\.\d+)?", block.location)
    assert 0.8 < block.confidence < 1
    assert re.fullmatch(r"faster-whisper [\d.]+ base", block.producer)
    times = [ms for each in decoded.blocks for word in each.words for ms in word[2:]]
    assert times == sorted(times)


def music():
    notes = [262, 330, 392, 523, 392, 330] * 10
    fade = np.exp(-np.linspace(0, 4, 8000))
    return np.concatenate([sum(tone(0.5, n * k) / k for k in (1, 2, 3)) * fade for n in notes])


@pytest.mark.parametrize(
    "samples",
    [silence(30), noise(30, 0.002), noise(30, 0.2), music(), silence(0.01)],
    ids=["silence", "faint noise", "loud noise", "music", "an instant"],
)
def test_no_speech_gives_no_transcript(tmp_path, samples):
    decoded = read_file(write_sound(tmp_path / "a.wav", samples))

    assert (decoded.blocks, decoded.gaps, decoded.language) == ([], [], None)


def test_faint_speech_around_a_long_silence_keeps_its_true_times(tmp_path):
    samples = np.concatenate([said("David"), silence(10), said("Who")]) / 50

    first, second = read_file(write_sound(tmp_path / "a.wav", samples), language="en-US").blocks

    assert (first.text, second.text) == (DAVID, WHO)
    assert (first.start_ms, first.end_ms) == pytest.approx((250, 2_650), abs=250)
    assert (second.start_ms, second.end_ms) == pytest.approx((13_150, 14_800), abs=250)


def test_speakers_who_talk_at_once_on_their_own_channels_are_both_heard(tmp_path):
    decoded = read_file(write_sound(tmp_path / "a.wav", stack(said("David"), said("Who"))))

    assert {b.speaker: b.text for b in decoded.blocks} == {"Channel 1": DAVID, "Channel 2": WHO}


def test_a_second_track_is_heard_and_a_dub_is_a_gap(tmp_path):
    with av.open(tmp_path / "a.mka", "w") as media:
        tracks = [("David", "eng"), ("Who", "eng"), ("Maria", "fra")]
        for write in [add_sound(media, "flac", said(w), language=code) for w, code in tracks]:
            write()

    decoded = read_file(tmp_path / "a.mka")

    assert set(texts(decoded)) == {DAVID, WHO}
    assert [(gap.location, gap.code) for gap in decoded.gaps] == [("track:3", "track_not_read")]


def test_the_first_call_only_probes_and_chunks_are_cut_in_pauses(tmp_path):
    turn = np.concatenate([said("Maria"), silence(0.8)])
    job = job_for(write_sound(tmp_path / "a.wav", np.tile(turn, 130)))

    first = readers.read(job, None)
    (plan,) = first.more
    chunks = readers.read(job, plan).more

    assert first.blocks == []
    assert all(piece.slow for piece in [plan, *chunks])
    assert (chunks[0].start, chunks[-1].end) == (0, 650_000)
    assert all(chunk.end - chunk.start <= 300_000 for chunk in chunks)
    for before, after in pairwise(chunks):
        assert before.end == after.start
        assert after.start % 5_000 > 4_000


def test_a_later_chunk_keeps_absolute_times(tmp_path):
    samples = np.concatenate([silence(100), said("Who")])

    (block,) = read_file(write_sound(tmp_path / "a.flac", samples, "flac"), language="EN").blocks

    assert plain(block.text) == plain(WHO)
    assert block.start_ms == pytest.approx(100_250, abs=250)


def test_cover_art_is_ignored(tmp_path):
    with av.open(tmp_path / "a.mp3", "w") as media:
        write = add_sound(media, "libmp3lame", silence(50))
        cover = media.add_stream("mjpeg", width=160, height=96, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic.value
        media.mux(cover.encode(av.VideoFrame.from_image(colour("red"))))
        write()

    decoded = read_file(tmp_path / "a.mp3")

    assert decoded.duration_ms == pytest.approx(50_000, abs=100)
    assert (decoded.pictures, decoded.gaps, decoded.notes) == ([], [], [])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.flac", {"codec": "flac"}),
        ("a.mka", {"codec": "flac"}),
        ("a.m4a", {"codec": "aac", "container": {"movflags": "faststart"}}),
    ],
)
def test_a_file_that_breaks_off_says_what_is_missing(tmp_path, name, options):
    data = write_sound(tmp_path / name, noise(20, 0.1), **options).read_bytes()

    decoded = read_bytes(data[: len(data) // 2], name)

    (gap,) = [gap for gap in decoded.gaps if gap.code == "truncated"]
    assert re.fullmatch(r"seconds:(9|10)(\.\d+)?-20(\.\d+)?", gap.location)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.m4a", "aac"), ("a.flac", "flac"), ("a.opus", "libopus"), ("a.mka", "aac")],
)
def test_damage_is_a_gap_and_the_speech_after_it_is_delivered(tmp_path, name, codec):
    samples = np.concatenate([noise(12, 0.01), said("Who")])
    data = bytearray(write_sound(tmp_path / name, samples, codec).read_bytes())
    data[len(data) // 4 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 4)

    decoded = read_bytes(bytes(data), name)

    assert plain(*texts(decoded)) == plain(WHO)
    assert decoded.blocks[0].start_ms == pytest.approx(12_250, abs=250)
    assert [gap.code for gap in decoded.gaps] == ["undecodable_audio"]


@pytest.mark.parametrize(
    ("seconds", "fields", "code"),
    [
        (2, {"language": "Klingon"}, "unknown_language"),
        (50, {"language": "xx-YY"}, "unknown_language"),
        (3, {"limits": Limits(max_duration_seconds=2)}, "limit_exceeded"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(tmp_path, seconds, fields, code):
    with pytest.raises(CitestreamError) as refusal:
        read_file(write_sound(tmp_path / "a.wav", silence(seconds)), **fields)

    assert refusal.value.code == code


def test_a_recording_that_was_never_finished_is_refused(tmp_path):
    data = write_sound(tmp_path / "a.m4a", noise(5, 0.1), "aac").read_bytes()

    with pytest.raises(CitestreamError, match="not saved to its end"):
        read_bytes(data[: len(data) // 2], "a.m4a")


def test_a_change_of_language_within_one_window_is_followed(tmp_path, corpus):
    german = sound(corpus / "audio/fleurs-german.mp3", 65_500, 72_500).channels[0]
    samples = np.concatenate([said("Maria"), silence(0.5), german, silence(0.5), said("David")])

    text = plain(" ".join(texts(read_file(write_sound(tmp_path / "a.wav", samples)))))

    assert re.search("next tuesday.*lebensräume für wildtiere.*payment page", text)


def test_spanish_is_detected_and_transcribed(corpus):
    labels = json.loads((corpus / "audio/fleurs-spanish.labels.json").read_bytes())

    decoded = read_file(corpus / "audio/fleurs-spanish.ogg")

    assert decoded.language == "es"
    assert word_error_rate(labels["text"], " ".join(texts(decoded))) < 0.129
