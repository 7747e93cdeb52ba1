import numpy as np
import pytest
from platformdirs import user_cache_path

from citestream.processors.inference import whisper_models
from citestream.processors.readers.audio.speech.cascade import filled, halved, heard_ms, shorter
from citestream.processors.readers.audio.speech.windows import Region, Window, pack
from citestream.schemas.config import Speech
from tests.support.reading import read_file, texts
from tests.support.recordings import said, write_sound

QUESTION = "Who will pay for the extra testing?"


@pytest.fixture
def loaded(monkeypatch):
    names, load = [], whisper_models.load
    monkeypatch.setattr(whisper_models, "load", lambda s: names.append(s.model) or load(s))
    return names


def hear(path, model="tiny+base", **fields):
    return read_file(
        path, speech=Speech(model=model, cache=user_cache_path("citestream")), **fields
    )


def test_clear_english_never_needs_the_larger_model(tmp_path, loaded):
    decoded = hear(write_sound(tmp_path / "a.wav", said("Who")))

    assert (texts(decoded), loaded) == ([QUESTION], ["tiny"])


def test_a_telephone_call_is_heard_by_the_larger_model(tmp_path, loaded):
    decoded = hear(write_sound(tmp_path / "a.wav", said("Who"), "pcm_mulaw", 8000))

    assert (texts(decoded), loaded) == ([QUESTION], ["tiny", "base"])
    assert decoded.recipe


def test_another_language_is_heard_by_the_larger_model(corpus, loaded):
    decoded = hear(corpus / "audio/english-then-german.mp3")

    assert set(loaded) == {"tiny", "base"}
    assert "Permission is hereby granted" in texts(decoded)[0]


def test_without_the_larger_model_the_quick_one_hears_and_a_note_says_so(tmp_path, monkeypatch):
    path = write_sound(tmp_path / "a.wav", said("Who"), "pcm_mulaw", 8000)
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/model.bin").write_bytes(b"\6\0\0\0")
    monkeypatch.chdir(tmp_path)

    decoded = hear(path, "base+broken")

    assert texts(decoded) == [QUESTION]
    assert any("broken could not be had" in note for note in decoded.notes)
    assert decoded.recipe is None, "it must be heard again once the model is there"


@pytest.mark.parametrize("spoken_ms", [1, 18_999, 19_011, 22_990, 23_000])
def test_the_quick_model_encodes_all_of_a_window_and_decodes_half_of_one_length(spoken_ms):
    length = heard_ms(Window([Region((0, spoken_ms), (0, spoken_ms))]))
    states = np.random.default_rng(0).normal(size=(1, length // 20, 4))

    assert spoken_ms <= length <= 24_000 and length % 20 == 0
    assert np.array_equal(filled(states)[:, : length // 20], states)
    assert halved(filled(states)).shape == (1, 600, 4)


def test_shorter_windows_hold_the_same_speech_and_fit_the_quick_model():
    regions = [Region((at, at + 7000), (at, at + 7000)) for at in range(0, 80_000, 10_000)]
    windows = shorter(pack(regions))

    assert [region for window in windows for region in window.regions] == regions
    assert max(map(heard_ms, windows)) <= 24_000
