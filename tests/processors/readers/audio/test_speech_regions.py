from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers.audio.speech.regions import voices
from citestream.processors.readers.audio.speech.windows import WINDOW_MS, pack, with_margins
from tests.support.recordings import noise, said, silence, stack

FIRST = np.concatenate([said("Maria"), silence(3)])
SECOND = np.concatenate([silence(4.3), said("David")])


def room(samples, seed):
    """The same speech at another microphone."""
    echoes = noise(0.05, 0.1, seed) * np.exp(-np.arange(800) / 200)
    return np.convolve(samples, echoes)[: len(samples)].astype(np.float32)


@pytest.mark.parametrize(
    "channels",
    [
        stack(FIRST, FIRST / 4),
        stack(room(FIRST, 1), room(FIRST, 2)),
        stack(FIRST + SECOND / 10, SECOND + FIRST / 10),
    ],
    ids=["panned", "two microphones", "each hears the other"],
)
def test_speech_that_is_in_both_channels_is_heard_once(channels):
    (voice,) = voices(channels)

    assert voice.speaker is None
    assert voice.regions


def test_turns_on_separate_channels_are_told_apart():
    left, right = voices(stack(FIRST + noise(7.2, 0.001, 1), SECOND + noise(7.2, 0.001, 2)))

    assert left.regions[-1][1] < 4_300 < right.regions[0][0]


@st.composite
def regions(draw):
    turns = draw(st.lists(st.tuples(st.integers(0, 20_000), st.integers(90, 12_000)), max_size=40))
    edges = list(accumulate(ms for turn in turns for ms in turn))
    return with_margins(list(zip(edges[::2], edges[1::2], strict=True)), max(edges, default=0))


@given(regions())
def test_windows_hold_all_speech_once_and_in_order(regions):
    windows = pack(regions)

    assert [region for window in windows for region in window.regions] == regions
    assert all(0 < window.length <= WINDOW_MS for window in windows)
    assert all(before.heard[1] <= after.heard[0] for before, after in pairwise(regions))


@given(regions(), st.integers(0, WINDOW_MS), st.integers(0, 5_000))
def test_a_word_never_stretches_over_a_silence(regions, start, length):
    for window in pack(regions):
        first, last = window.place(start, start + length)

        assert any(r.speech[0] <= first <= last <= r.speech[1] for r in window.regions)
