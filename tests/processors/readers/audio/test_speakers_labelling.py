"""Matching voices and labelling words, on voiceprints that are made up."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers.audio.speakers.labelling import finish
from citestream.processors.readers.audio.speakers.talkers import (
    CLEARLY,
    TALKERS,
    Talker,
    grouped,
    people,
)
from citestream.processors.readers.contract import Reading
from citestream.schemas.evidence import Block

VOICES = np.random.default_rng(0).normal(size=(6, 192))


def talker(voice, start, end, noise=0.8):
    sample = VOICES[voice] + np.random.default_rng(start).normal(scale=noise, size=192)
    voiceprint = (sample / np.linalg.norm(sample)).tolist()
    sampled = min(end - start, 2000)
    return Talker(channel=None, spans=[(start, end)], sampled_ms=sampled, voiceprint=voiceprint)


def block(text, start, word_ms=500):
    words, at = [], 0
    for number, word in enumerate(text.split()):
        words.append((at, at + len(word), start + number * word_ms, start + (number + 1) * word_ms))
        at += len(word) + 1
    times = {"start_ms": start, "end_ms": words[-1][3]}
    return Block(location="seconds:0", text=text, producer="test", words=words, **times)


def piece(blocks, talkers):
    return Reading(blocks=blocks, extra=TALKERS.dump_json(grouped(talkers, CLEARLY)).decode())


def in_turn(voices, start=0):
    """A piece in which each voice says four words."""
    starts = [start + 2000 * number for number in range(len(voices))]
    talkers = [talker(voice, at, at + 2000) for voice, at in zip(voices, starts, strict=True)]
    return piece([block("one two three four", at) for at in starts], talkers)


def finished(*readings, speakers=None):
    readings = finish(SimpleNamespace(speakers=speakers), list(readings))
    return [b for reading in readings for b in reading.blocks], " ".join(readings[0].notes)


def test_a_block_ends_where_the_speaker_changes():
    said = block("we ship on Friday no we do not", 0)

    blocks, _ = finished(piece([said], [talker(0, 0, 2100), talker(1, 2100, 4000)]))

    assert [(b.speaker, b.text, b.location) for b in blocks] == [
        ("Speaker 1", "we ship on Friday", "seconds:0-2"),
        ("Speaker 2", "no we do not", "seconds:2-4"),
    ]
    assert blocks[1].words[0] == (0, 2, 2000, 2500)


def test_a_word_that_strays_into_the_next_turn_stays_with_its_sentence():
    blocks = [block("we ship on Friday", 0), block("no we do not", 2000)]

    labelled, _ = finished(piece(blocks, [talker(0, 0, 1600), talker(1, 1600, 4000)]))

    assert [b.speaker for b in labelled] == ["Speaker 1", "Speaker 2"]


def test_labels_agree_across_three_hours():
    rng = np.random.default_rng(1)
    pieces = [range(6), *(rng.choice(rng.choice(6, 3), 40) for _ in range(35))]

    blocks, _ = finished(*(in_turn(voices, n * 300_000) for n, voices in enumerate(pieces)))

    assert [b.speaker for b in blocks] == [f"Speaker {v + 1}" for own in pieces for v in own]


@pytest.mark.parametrize(
    ("speakers", "labels", "note"),
    [
        (1, {"Speaker 1"}, ""),
        (2, {"Speaker 1", "Speaker 2"}, "by their voices"),
        (["Ann", "Bob", "Cy"], {"Ann", "Bob", "Cy"}, "by their voices"),
        (["Ann", "Bob", "Cy", "Di"], {"Speaker 1", "Speaker 2", "Speaker 3"}, "were not used"),
    ],
)
def test_a_request_may_give_the_number_of_speakers_or_their_names(speakers, labels, note):
    blocks, notes = finished(in_turn([0, 1, 2] * 4), speakers=speakers)

    assert {b.speaker for b in blocks} == labels
    assert note in notes


@pytest.mark.parametrize(
    ("said", "labels"),
    [("this is Ann speaking", ["Ann", "Bob"]), ("one two three four", ["Speaker 2", "Speaker 1"])],
)
def test_names_do_not_rest_on_a_brief_first_remark(said, labels):
    blocks = [block("Hello?", 0), block(said, 1000), block("one two three four", 3000)]
    talkers = [talker(1, 0, 500), talker(0, 1000, 3000), talker(1, 3000, 5000)]

    labelled, _ = finished(piece(blocks, talkers), speakers=["Ann", "Bob"])

    assert [b.speaker for b in labelled[1:]] == labels


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(300, 4000)), min_size=1, max_size=8))
def test_no_word_is_lost_or_moved(turns):
    ends = np.cumsum([length for _, length in turns]).tolist()
    talkers = [talker(v, end - length, end) for (v, length), end in zip(turns, ends, strict=True)]
    said = block(" ".join(f"w{number}," for number in range(30)), 0)

    blocks, _ = finished(piece([said], talkers))

    def words(some):
        return [(b.text[first:last], *times) for b in some for first, last, *times in b.words]

    assert words(blocks) == words([said])


def like_the_first(likeness, turns, length):
    """Somebody who speaks after half an hour of voice 0, and sounds so much like it."""
    main = talker(0, 0, 1_800_000, noise=0).model_copy(update={"sampled_ms": 1_000_000})
    own, other = np.array(main.voiceprint), VOICES[1]
    other = other - own * (own @ other)
    cosine = likeness * np.sqrt(turns * length / (turns * length + 2000))
    voiceprint = own * cosine + other / np.linalg.norm(other) * np.sqrt(1 - cosine**2)
    spans = [(2_000_000 + 5000 * n, 2_000_000 + 5000 * n + length) for n in range(turns)]
    fields = {"spans": spans, "sampled_ms": turns * length, "voiceprint": voiceprint.tolist()}
    return [main, Talker(channel=None, **fields)]


@pytest.mark.parametrize(
    ("likeness", "turns", "length", "count"),
    [(0.49, 3, 1800, 2), (0.49, 1, 1800, 1), (0.42, 10, 500, 1), (0.1, 10, 500, 2)],
)
def test_a_few_whole_turns_make_a_person_and_scraps_only_if_like_nobody(
    likeness, turns, length, count
):
    assert len(people(like_the_first(likeness, turns, length), None)) == count
