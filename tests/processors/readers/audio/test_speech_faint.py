import numpy as np
import pytest

from citestream.processors.readers.audio.speech import faint
from citestream.processors.readers.audio.speech.engines import SpeechEngine
from citestream.processors.readers.audio.speech.regions import voices
from citestream.processors.readers.audio.speech.voice import Heard, Spoken, Voice
from tests.support.reading import read_file, texts
from tests.support.recordings import noise, said, silence, stack, tone, write_sound


def after_a_loud_speaker(quiet):
    samples = np.concatenate([said("Maria"), silence(3), quiet, silence(2)])
    return samples + noise(len(samples) / 16_000, quiet.std() / 8)


def test_a_speaker_far_quieter_than_the_last_is_heard(tmp_path):
    samples = after_a_loud_speaker(said("Who") / 400)
    (voice,) = voices(samples[None])
    assert voice.regions[-1][1] < 5_000 < voice.faint[0][0]

    decoded = read_file(write_sound(tmp_path / "a.wav", samples))

    assert "will pay for the extra testing" in texts(decoded)[1]
    assert decoded.gaps == []
    assert decoded.blocks[1].start_ms == pytest.approx(7_450, abs=300)


@pytest.mark.parametrize(
    "channels",
    [
        stack(after_a_loud_speaker(tone(3) / 100)),
        stack(after_a_loud_speaker(noise(3, 0.002, 1))),
        stack(
            np.concatenate([said("Maria"), silence(3)]), np.concatenate([silence(4.3), said("Who")])
        ),
    ],
    ids=["a hum", "a hiss", "the other channel"],
)
def test_what_is_no_speech_of_its_own_is_not_listened_to(channels):
    assert [voice.faint for voice in voices(channels)] == [[]] * len(channels)


def test_faint_speech_is_delivered_only_where_its_words_are_clear():
    words = [Spoken(" Yes.", 1_100, 1_900, 0.95), Spoken(" Thank you.", 3_100, 3_900, 0.5)]
    engine = SpeechEngine(str, lambda *_: [Heard((1_000, 4_000), "en", words)])
    spans = [(1_000, 2_000), (3_000, 4_000), (5_000, 6_000)]

    voice, heard = faint.hear(engine, None, Voice(noise(7, 0.001), [], faint=spans), None)

    assert [(each.span, each.parts) for each in heard] == [
        (spans[0], words[:1]),
        (spans[1], None),
        (spans[2], None),
    ]
    assert voice.regions == spans[:1]
