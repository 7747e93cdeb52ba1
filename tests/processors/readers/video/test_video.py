import io
import json
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from citestream.processors import readers
from citestream.processors.readers.audio.reader import JOINED
from citestream.processors.readers.audio.samples import sound
from citestream.processors.readers.video.reader import NO_VIDEO
from citestream.processors.readers.video.still import still
from citestream.schemas.config import Limits
from tests.support.reading import job_for, read_bytes, read_file, texts
from tests.support.recordings import (
    EXAMPLES,
    add_sound,
    assert_shows,
    colour,
    held,
    landscape,
    said,
    silence,
    tone,
    write_sound,
    write_video,
)

FLAG = held((colour("red"), 3), (colour("lime"), 4), (colour("blue"), 3), step=0.04)


def look(path, **fields):
    """Each picture by its time, without OCR."""
    job = job_for(path, observations=[], **fields)
    readings = [readers.read(job, piece) for piece in readers.read(job, None).more]
    return {
        picture.start_ms: Image.open(io.BytesIO(reading.pixels[picture.sha256]))
        for reading in readings
        for picture in reading.pictures
    }


def hue(image):
    return "RGB"[np.argmax(image.getpixel((5, 5)))]


def test_speech_and_slides_share_one_timeline():
    decoded = read_file(EXAMPLES / "slides.mp4")

    starts = [block.start_ms for block in decoded.blocks]
    assert starts == sorted(starts)
    (figure,) = [block for block in decoded.blocks if "Up 12% to 4.2 million" in block.text]
    (spoken,) = [block for block in decoded.blocks if "second office in June" in block.text]
    assert (figure.kind, spoken.kind) == ("ocr", "speech")
    assert 4_000 <= figure.start_ms <= 4_200
    assert figure.location in [picture.location for picture in decoded.pictures]
    assert figure.box[1] > 0.4
    assert spoken.start_ms == pytest.approx(8_400, abs=250)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("a.mkv", "libx264", {"g": "25"}),
        ("a.ts", "libx264", {"g": "60"}),
        ("a.mov", "libx265", {"preset": "ultrafast", "x265-params": "log-level=none"}),
        ("a.webm", "libvpx", {"deadline": "realtime"}),
        ("a.webm", "libvpx-vp9", {"cpu-used": "5"}),
        ("a.mp4", "libsvtav1", {"preset": "11"}),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.avi", "mjpeg", {}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
        ("a.wmv", "wmv2", {}),
    ],
)
def test_cuts_and_the_floor_are_found_in_each_format(tmp_path, name, codec, options):
    pictures = look(write_video(tmp_path / name, FLAG, codec=codec, options=options))

    assert_shows(pictures, [0, 900, 3_000, 4_900, 7_000, 8_900])
    assert "".join(map(hue, pictures.values())) == "RRGGBB"


@pytest.mark.parametrize("options", [{}, {"g": "30"}, {"sc_threshold": "40"}, {"bf": "0"}])
def test_cuts_between_moving_shots_are_found_and_movement_is_no_cut(tmp_path, options):
    cuts, frames = [], []
    for seed, count in enumerate([70, 113, 41, 96, 77, 130, 58]):
        scene = landscape(seed)
        cuts.append(len(frames) * 40)
        frames += [scene.crop((2 * step, 0, 2 * step + 320, 192)) for step in range(count)]
    timed = [(number / 25, frame) for number, frame in enumerate(frames)]

    times = list(look(write_video(tmp_path / "a.mp4", timed, options=options)))

    assert_shows(times, cuts)
    assert times == sorted(times)
    assert len(times) <= len(cuts) + 4


@pytest.mark.parametrize("options", [{}, {"g": "25"}, {"g": "50"}, {"sc_threshold": "40"}])
def test_cuts_between_fast_shots_in_the_same_colours_are_found(tmp_path, options):
    cuts, frames = [], []
    for seed, count in enumerate([40, 63, 31, 56, 37, 70]):
        leaves = np.random.default_rng(seed).integers(70, 130, (16, 80), np.uint8)
        scene = Image.fromarray(leaves).resize((960, 192), Image.BICUBIC).convert("RGB")
        cuts.append(len(frames) * 40)
        frames += [scene.crop((9 * step, 0, 9 * step + 320, 192)) for step in range(count)]
    timed = [(number / 25, frame) for number, frame in enumerate(frames)]

    times = list(look(write_video(tmp_path / "a.mp4", timed, options=options)))

    assert_shows(times, cuts)
    assert len(times) <= len(cuts) + 4


@pytest.mark.parametrize("cap", [1, 3, 8])
def test_the_cap_holds_keeps_the_floor_and_says_so(tmp_path, cap):
    shots = [(colour(name), 1.2) for name in ["red", "lime", "blue"] * 10]
    path = write_video(tmp_path / "a.mp4", held(*shots))

    decoded = read_file(path, observations=[], limits=Limits(max_frames=cap))

    times = [picture.start_ms for picture in decoded.pictures]
    assert len(times) == cap
    assert {decoded.duration_ms * percent // 100 for percent in (50, 10, 90)[:cap]} <= set(times)
    assert any("CITESTREAM_MAX_FRAMES" in note for note in decoded.notes)


def test_a_variable_frame_rate_gives_a_players_times(tmp_path):
    frames = [(0, colour("red")), (0.04, colour("red")), (7, colour("lime"))]
    frames += [(29, colour("blue")), (29.96, colour("blue"))]

    pictures = look(write_video(tmp_path / "a.mkv", frames))

    assert_shows(pictures, [0, 3_000, 7_000, 15_000, 27_000, 29_000])
    assert "".join(map(hue, pictures.values())) == "RRGGGB"


@pytest.mark.parametrize("name", ["a.ts", "a.mkv", "a.mp4"])
def test_a_stream_that_starts_at_ten_seconds_is_timed_from_zero(tmp_path, name):
    samples = np.concatenate([silence(5), said("Who")]) if name == "a.ts" else None
    path = write_video(tmp_path / name, FLAG, start=10, samples=samples)

    decoded = read_file(path, frames=False)

    assert (decoded.duration_ms, decoded.gaps) == (pytest.approx(10_000, abs=150), [])
    assert_shows(look(path), [3_000, 7_000])
    if samples is not None:
        assert decoded.blocks[0].start_ms == pytest.approx(5_300, abs=250)


@pytest.mark.parametrize(("turn", "corner"), [(90, (5, 155)), (-90, (90, 5)), (180, (155, 90))])
def test_a_phone_video_is_upright(tmp_path, turn, corner):
    image = colour("blue")
    image.paste("red", (0, 0, 30, 30))
    path = write_video(
        tmp_path / "a.mov", held((image, 1)), prepare=lambda t: t.set_display_rotation(turn)
    )

    assert all(picture.getpixel(corner)[0] > 200 for picture in look(path).values())


def test_wide_pixels_are_stretched(tmp_path):
    def widen(track):
        track.codec_context.sample_aspect_ratio = Fraction(3, 2)

    path = write_video(tmp_path / "a.mp4", held((colour("red"), 1)), prepare=widen)

    assert {picture.size for picture in look(path).values()} == {(240, 96)}


def test_frames_are_not_decoded_unless_wanted():
    first = readers.read(job_for(EXAMPLES / "slides.mp4", frames=False), None)

    assert [piece.kind for piece in first.more] == ["speech"]


def test_a_video_container_that_holds_only_sound_is_transcribed(tmp_path):
    path = write_sound(tmp_path / "a.webm", said("Who"), "libopus", container={"live": "1"})

    decoded = read_file(path, media_type="video/webm")

    # Case and punctuation differ from one processor's arithmetic to another's.
    assert [text.lower()[:-1] for text in texts(decoded)] == ["who will pay for the extra testing"]
    assert (decoded.notes[0], decoded.gaps) == (NO_VIDEO, [])


@pytest.mark.parametrize(
    ("known", "unknown", "gap"),
    [
        (b"A_AAC", b"A_XYZ", ("track:2", "undecodable_audio")),
        (b"V_MPEG4/ISO/AVC", b"V_MPEG4/XYZ/XYZ", ("track:1", "undecodable_video")),
    ],
)
def test_an_undecodable_track_is_a_gap_and_the_other_is_read(tmp_path, known, unknown, gap):
    data = write_video(tmp_path / "a.mkv", FLAG, samples=said("Who")).read_bytes()

    decoded = read_bytes(data.replace(known, unknown), "a.mkv")

    assert [(each.location, each.code) for each in decoded.gaps] == [gap]
    assert bool(decoded.pictures) == (known == b"A_AAC") != bool(decoded.blocks)


def test_frames_that_are_all_damaged_are_a_gap(tmp_path):
    data = bytearray(write_video(tmp_path / "a.mp4", FLAG).read_bytes())
    start, end = data.index(b"mdat") + 4, data.index(b"moov") - 4
    data[start:end] = bytes(end - start)

    decoded = read_bytes(bytes(data), "a.mp4")

    assert (decoded.pictures, [gap.code for gap in decoded.gaps]) == ([], ["undecodable_video"])


def test_every_subtitle_track_is_read_but_for_translations_and_repeats(tmp_path):
    cues = [("deu", "Guten Tag"), ("eng", "<i>Good</i> day,\nÉloïse")]
    cues += [("eng", "Good day, Éloïse"), ("eng", "[A door shuts]"), ("und", "Take two")]
    with av.open(tmp_path / "a.mkv", "w") as media:
        write = add_sound(media, "flac", silence(4), language="eng")
        copies = []
        for language, text in cues:
            source = av.open(io.BytesIO(f"1\n00:00:01,000 --> 00:00:02,500\n{text}\n".encode()))
            track = media.add_stream_from_template(source.streams[0])
            track.metadata["language"] = language
            copies.append((next(source.demux()), track))
        for packet, track in copies:
            packet.stream = track
            media.mux(packet)
        write()

    decoded = read_file(tmp_path / "a.mkv", media_type="video/x-matroska", frames=False)

    assert {(b.location, b.kind) for b in decoded.blocks} == {("seconds:1-2.5", "subtitle")}
    assert texts(decoded) == ["Good day, Éloïse", "[A door shuts]", "Take two"]
    assert [(gap.location, gap.code) for gap in decoded.gaps] == [("track:2", "track_not_read")]


def test_a_film_gives_its_cuts_and_titles_and_its_music_gives_no_speech(corpus):
    labels = json.loads((corpus / "video/big-buck-bunny-30s.labels.json").read_bytes())

    decoded = read_file(corpus / "video/big-buck-bunny-30s.webm")

    cuts = [cut * 1000 - 50 for cut in labels["cuts"]]
    assert_shows([picture.start_ms for picture in decoded.pictures], cuts)
    assert "THE PEACH OPEN MOVIE PROJECT" in " ".join(texts(decoded))
    assert {block.kind for block in decoded.blocks} == {"ocr"}


@pytest.mark.parametrize("suffix", ["m2ts", "mpg"])
@pytest.mark.parametrize("starts", [(0, 0), (3_600, 0), (0, 40_000)])
def test_streams_joined_end_to_end_are_read_whole_on_one_clock(tmp_path, suffix, starts):
    first, second = (
        write_video(tmp_path / f"{n}.{suffix}", FLAG, codec="mpeg2video", start=start)
        for n, start in enumerate(starts)
    )
    assert JOINED not in readers.read(job_for(first), None).notes
    path = tmp_path / f"joined.{suffix}"
    path.write_bytes(first.read_bytes() + second.read_bytes())

    joined = readers.read(job_for(path), None)

    assert (joined.duration_ms, joined.gaps) == (pytest.approx(20_000, abs=200), [])
    assert JOINED in joined.notes
    assert_shows(look(path), [3_000, 7_000, 10_000, 13_000, 17_000])


def test_the_sound_of_joined_streams_stays_with_its_picture(tmp_path):
    beep = np.concatenate([silence(4), tone(1), silence(5)])
    parts = [write_video(tmp_path / f"{at}.ts", FLAG, start=at, samples=beep) for at in (900, 0)]
    path = tmp_path / "joined.ts"
    path.write_bytes(b"".join(part.read_bytes() for part in parts))

    heard = sound(path, 10_000, 20_000)

    assert np.argmax(heard.channels[0] > 0.2) / 16 == pytest.approx(4_150, abs=250)
    assert hue(still(path, 14_200)) == "G"


@pytest.mark.parametrize("samples", [None, tone(10)], ids=["silent", "with sound"])
@pytest.mark.parametrize("harm", ["zeroed", "cut out", "cut off"])
def test_damage_in_an_avi_is_a_gap_from_where_it_begins(tmp_path, samples, harm):
    path = write_video(tmp_path / "a.avi", FLAG, codec="mjpeg", samples=samples)
    assert readers.read(job_for(path), None).gaps == []
    data = path.read_bytes()
    start, end = len(data) * 4 // 10, len(data) * 6 // 10
    rest = {"zeroed": bytes(end - start) + data[end:], "cut out": data[end:], "cut off": b""}
    path.write_bytes(data[:start] + rest[harm])

    (gap,) = readers.read(job_for(path), None).gaps

    assert gap.code == ("truncated" if harm == "cut off" else "undecodable_video")
    since, until = map(float, gap.location.removeprefix("seconds:").split("-"))
    assert 1 < since < 5 and until >= 10


@pytest.mark.parametrize("name", ["a.mp4", "a.avi"])
def test_a_still_is_the_frame_that_is_on_screen(tmp_path, name):
    path = write_video(tmp_path / name, FLAG, codec="libx264" if name == "a.mp4" else "mpeg4")

    assert "".join(hue(still(path, ms)) for ms in (0, 2_999, 3_000, 9_990)) == "RRGB"
