from types import SimpleNamespace

import numpy as np
import pytest
from platformdirs import user_cache_path

from benchmarks.faint import clip
from citestream.processors.readers.audio.speech import phrases, whisper
from citestream.processors.readers.audio.speech.voice import Heard, Spoken
from citestream.processors.readers.audio.speech.windows import with_margins
from citestream.schemas.config import Speech
from tests.support.reading import read_file, texts
from tests.support.recordings import noise, said, write_sound

SPEECH = [(0, 2_000), (2_400, 4_000)]


def spoken(start, end):
    return [Spoken(" word", at, at + 400, 0.9) for at in range(start, end, 400)]


FIRST = spoken(*SPEECH[0])


def mended(words, glance, identify=None):
    def hear(window, code):
        yield Heard(window.span, code, spoken(*window.span))

    ears = phrases.Ears(noise(4, 0.1), lambda clips: [glance() for _ in clips], identify, hear)
    found = phrases.mended(Heard((0, 4_000), "en", words), with_margins(SPEECH, 4_000), ears)
    return [(one.span, one.language, one.parts is not None) for one in found]


def test_clear_speech_is_not_listened_to_again():
    assert mended(FIRST + spoken(*SPEECH[1]), glance=None) == [((0, 4_000), "en", True)]


def test_a_long_word_that_was_clearly_heard_accounts_for_its_time():
    words = [*spoken(0, 800), Spoken(" responsibilities", 800, 2_000, 0.9), *spoken(*SPEECH[1])]
    assert mended(words, glance=None) == [((0, 4_000), "en", True)]


def test_a_brief_sample_that_misleads_changes_nothing():
    found = mended(FIRST, lambda: {"en": 0}, lambda _: {"en": 0.9})
    assert found == [((0, 4_000), "en", True)]


def test_speech_that_was_skipped_is_a_gap_in_any_language():
    found = mended(FIRST[:1] + spoken(*SPEECH[1]), lambda: {"en": 1})
    assert found == [((0, 4_000), "en", True), (SPEECH[0], None, False)]


def test_one_sure_word_does_not_account_for_a_whole_phrase():
    lone = [Spoken(" When", 3_200, 4_000, 0.9)]
    found = mended(FIRST + lone, lambda: {"en": 0}, lambda _: {"en": 0, "de": 0.99})
    assert found == [(SPEECH[0], "en", True), (SPEECH[1], "de", True)]


def test_a_phrase_whose_language_is_unclear_is_a_gap():
    found = mended(FIRST, lambda: {"en": 0}, lambda _: {"en": 0.1, "de": 0.5})
    assert found == [(SPEECH[0], "en", True), (SPEECH[1], None, False)]


def test_a_phrase_in_another_language_is_never_lost_or_translated(corpus, tmp_path):
    phrase = clip(corpus / "audio/fleurs-german.mp3", 5, 2)
    sound = np.concatenate([said("Maria"), phrase * said("Who").std() / phrase.std(), said("Who")])

    speech = Speech(model="base", cache=user_cache_path("citestream"))
    decoded = read_file(write_sound(tmp_path / "a.wav", sound), speech=speech)

    text = " ".join(texts(decoded))
    assert "Maria" in text
    assert "extra testing" in text
    assert "Hongkong" in text or [gap.code for gap in decoded.gaps] == ["unintelligible_speech"]


@pytest.mark.parametrize(("around", "likeliest"), [("de", "de"), ("en", "pl")])
def test_the_larger_model_judges_a_phrase_unless_english_surrounds_it(
    monkeypatch, around, likeliest
):
    odds = {"quick": {"pl": 0.3, "de": 0.26, "en": 0.1}, "larger": {"pl": 0.1, "de": 0.52}}
    monkeypatch.setattr(whisper, "_identify", lambda model, *_: odds[model])
    larger = SimpleNamespace(load=lambda: "larger")
    found = whisper._identify_amid(around, "quick", larger, None, None)
    assert max(found, key=found.get) == likeliest
