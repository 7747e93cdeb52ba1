"""Speakers, from what meeting programs export."""

from html import escape

import pytest

from citestream.processors.readers.common.turns import speakers_of
from tests.support.office import paragraph, read_word
from tests.support.reading import read_bytes

ANN, BOB = ("Ann Lee", "we ship on Friday"), ("Bob", "I will tell them")
GUESTS = [("cy moss", "good"), ("+44 77*****123", "hello"), ("14155550123", "bye")]


def in_word(text):
    """A blank line ends a paragraph, and any other line end is a line break."""
    lines = (escape(part).replace("\n", "</w:t><w:br/><w:t>") for part in text.split("\n\n"))
    return read_word("".join(paragraph(f"<w:r><w:t>{part}</w:t></w:r>") for part in lines))


def as_text(text):
    return read_bytes(text, "a.txt")


@pytest.mark.parametrize("read", [in_word, as_text])
@pytest.mark.parametrize("turns", [[ANN], [ANN, BOB], [ANN, *GUESTS]], ids=["one", "two", "guests"])
@pytest.mark.parametrize(
    "layout",
    [
        "0:0:3.0 --> 0:0:7.520\n{}\n{}",
        "\n{}   0:03\n{}",
        "{}  0:03\n\n{}",
        "[{}] 00:00:03\n{}",
        "0:00:03.000,0:00:07.000\n({})\n{}",
    ],
    ids=["old Teams", "Teams", "Otter", "Zoom", "Meet's captions"],
)
def test_a_name_above_a_turn_is_its_speaker(read, turns, layout):
    decoded = read("Weekly call\n\n" + "\n\n".join(layout.format(*turn) for turn in turns))
    assert [(b.speaker, b.text) for b in decoded.blocks] == [(None, "Weekly call"), *turns]
    assert decoded.blocks[1].start_ms == 3000


@pytest.mark.parametrize("read", [in_word, as_text])
def test_a_short_meet_transcript_has_speakers_under_its_long_preamble(read):
    text = (
        "Call (2025-03-04 10:00 GMT) - Transcript\n\nAttendees\n\nAnn Lee, Bob\n\nTranscript\n\n"
        "00:00:00\n\nAnn Lee: We ship on Friday.\n\nMeeting ended after 00:00:20"
    )
    assert [block.speaker for block in read(text).blocks if block.speaker] == ["Ann Lee"]


@pytest.mark.parametrize("read", [in_word, as_text])
def test_meets_turns_may_share_a_paragraph_and_its_last_line_names_nobody(read):
    text = (
        "Call - Transcript\n\n00:00:00\n\nAnn Lee: We ship.\ncy moss: Good.\nAnn Lee: Bye.\n\n"
        "Transcription ended after 00:00:40\n\nThis transcript may hold errors."
    )
    speakers = [block.speaker for block in read(text).blocks if block.speaker]
    assert speakers == ["Ann Lee", "cy moss", "Ann Lee"]


def test_a_short_transcript_whose_talk_starts_late_has_speakers():
    text = "Ann Lee   2:03\nWe ship on Friday.\n\nBob Roy   2:09\nI will tell them."
    assert [block.speaker for block in in_word(text).blocks] == ["Ann Lee", "Bob Roy"]


def test_zooms_chat_names_the_sender():
    text = "10:00:01 From Ann Lee to Everyone: We ship.\n10:00:09 From Bob to Everyone: Good."
    assert [block.speaker for block in as_text(text).blocks] == ["Ann Lee", "Bob"]


@pytest.mark.parametrize(
    "text",
    ["Welcome  9:00\nIn the hall.\n\nLunch  12:30\nOutside.", "Intro 0:00\nDemo 3:10\nEnd 9:00"],
)
def test_an_agenda_has_no_speakers(text):
    assert not any(block.speaker for block in as_text(text).blocks)


@pytest.mark.parametrize(
    ("turns", "added"),
    [
        (
            "Ann Lee  0:03\nSend it.\n\nBob Roy  0:07\nI will.\n\n",
            "Transcribed by https://otter.ai",
        ),
        ("Ann Lee  0:03\nSend it.\n\nBob Roy  0:07\nI will.\n\n", "Ann Lee stopped transcription"),
        ("Ann Lee: Send it.\nBob Roy: I will.\n\n", "Meeting ended after 00:06:10"),
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_what_an_exporter_adds_has_no_speaker(turns, added, name):
    blocks = read_bytes((turns + added).encode(), name).blocks
    assert [block.speaker for block in blocks] == ["Ann Lee", "Bob Roy", None]
    assert blocks[-1].text == added


@pytest.mark.parametrize("words", ["10:30", "I think we stopped transcription"])
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_turn_that_resembles_an_exporters_line_keeps_its_speaker(words, name):
    blocks = read_bytes(f"Ann Lee  0:03\nWell?\n\nBob Roy  0:07\n{words}", name).blocks
    assert [(b.speaker, b.text) for b in blocks] == [("Ann Lee", "Well?"), ("Bob Roy", words)]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_nobody_says_what_follows_the_end_of_a_meeting(name):
    turns = "Ann Lee  0:03\nSend it.\n\nBob Roy  0:07\nI will.\n\n"
    blocks = read_bytes(f"{turns}Meeting ended after 00:20:40\n\nIt may hold errors.", name).blocks
    said = [(block.speaker, block.start_ms) for block in blocks]
    assert said == [("Ann Lee", 3000), ("Bob Roy", 7000), (None, None), (None, None)]


def test_a_line_that_each_page_repeats_is_no_turn():
    pages = ["Exhibit A: Prices", *["The seller ships the goods.", "Source: ACME, 10-Q"] * 4]
    assert speakers_of(pages) == {}
