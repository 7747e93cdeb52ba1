import io
import re

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.analysis.mode import MODES
from citestream.processors.reports.transcripts import spoken, transcripts
from tests.support.analysis import document

PIECES = [
    *["<b>", "</i>", "<font color=red>", "<v Eve>", "{\\an8}", "\\N", "&amp;", "-->", "--", "<"],
    *["\n\n", "\r", " ", "7", "00:00:09,000 --> 00:00:10,000", "NOTE", "word", "語", ">", "&"],
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


def said(text, start_ms=1000, end_ms=2500, **fields):
    return {"text": text, "kind": "speech", "start_ms": start_ms, "end_ms": end_ms} | fields


def files_of(*blocks, mode="audio-transcription", media_type="audio/wav"):
    made = transcripts({"a": spoken(MODES[mode], document(*blocks, media_type=media_type))}, None)
    return {name: content.decode() for name, content in made.items()}


def played(text, format):
    """The start, end and words of each cue, as FFmpeg reads them."""
    with av.open(io.BytesIO(text.encode()), format=format) as file:
        return [
            (packet.pts, packet.pts + packet.duration, cue.ass.decode().split(",", 8)[8])
            for packet in file.demux()
            if packet.size
            for cue in packet.decode()
        ]


def test_a_transcript_comes_as_text_srt_and_webvtt():
    assert files_of(said("Fish & chips.", speaker="Ann"), said("Yes.", 3_723_004, 3_724_000)) == {
        "transcript.txt": "[0:01] Ann: Fish & chips.\n[1:02:03] Yes.\n",
        "transcript.srt": "1\n00:00:01,000 --> 00:00:02,500\nAnn: Fish & chips.\n\n"
        "2\n01:02:03,004 --> 01:02:04,000\nYes.\n\n",
        "transcript.vtt": "WEBVTT\n\n00:00:01.000 --> 00:00:02.500\n<v Ann>Fish &amp; chips.\n\n"
        "01:02:03.004 --> 01:02:04.000\nYes.\n\n",
    }


def test_silence_has_no_transcript_and_untimed_words_have_no_subtitles():
    assert files_of() == {}
    assert files_of("Hello.", media_type="text/plain") == {"transcript.txt": "Hello.\n"}


@pytest.mark.parametrize(
    ("mode", "media_type", "count"),
    [
        ("meeting-notes", "video/mp4", 3),
        ("meeting-notes", "text/vtt", 0),
        ("ingest", "audio/wav", 0),
    ],
)
def test_other_modes_have_one_only_for_a_recorded_meeting(mode, media_type, count):
    assert len(files_of(said("Hello."), mode=mode, media_type=media_type)) == count


def test_subtitles_stand_in_for_speech_but_do_not_repeat_it():
    subtitle = said("Written.", kind="subtitle")
    assert files_of(said("Spoken."), subtitle)["transcript.txt"] == "[0:01] Spoken.\n"
    assert files_of(subtitle)["transcript.txt"] == "[0:01] Written.\n"


def test_each_source_has_its_own_files_even_where_case_is_ignored():
    calls = [document(said("Hi."), id=id, media_type="audio/wav") for id in ("call", "Call")]
    assert len({name.lower() for name in transcripts({c.id: c.blocks for c in calls}, None)}) == 6


@given(st.lists(st.sampled_from(["a", "well,", "agreement", "done."]), min_size=1, max_size=90))
def test_long_speech_is_split_into_short_cues_at_its_words(words):
    text = " ".join(words)
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    timed = [(*span, n * 400, n * 400 + 350) for n, span in enumerate(spans)]
    cues = played(files_of(said(text, 0, timed[-1][3], words=timed))["transcript.srt"], "srt")
    assert " ".join(words for *_, words in cues).replace("\\N", " ") == text
    assert {end for _, end, _ in cues} <= {word[3] for word in timed}
    assert all(0 < end - start <= 7000 and words.count("\\N") < 2 for start, end, words in cues)


@given(hostile, hostile)
def test_no_words_become_markup_or_another_cue(text, speaker):
    def bare(words):
        return re.sub(r"[\s\u2060\\]", "", words)

    files = files_of(said(text, speaker=speaker), said("End.", 3000, 4000))
    for format, name, due in (("srt", "srt", f"{speaker}:{text}"), ("webvtt", "vtt", text)):
        [(start, end, words), last] = played(files[f"transcript.{name}"], format)
        assert (start, end, last) == (1000, 2500, (3000, 4000, "End."))
        # FFmpeg escapes a brace that is text, and writes a line break as \N.
        assert bare(words.replace("\\N", " ").replace("\\{{}", "{")) == bare(due)
