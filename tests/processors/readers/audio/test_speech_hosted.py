import numpy as np
import pytest

from citestream.processors.inference import llm
from citestream.schemas.config import Speech
from citestream.schemas.errors import CitestreamError
from tests.support.model_server import ModelServer, Reply
from tests.support.reading import read_file
from tests.support.recordings import said, silence, write_sound


@pytest.fixture
def host():
    with ModelServer() as running:
        yield running


@pytest.fixture
def transcribe(host, tmp_path):
    def run(*parts, **fields):
        path = write_sound(tmp_path / "a.wav", np.concatenate(parts))
        return read_file(
            path, speech=Speech(engine="hosted", hosted=host.endpoint(), cache=tmp_path), **fields
        )

    return run


def test_only_speech_is_sent_and_segments_get_their_true_times(host, transcribe):
    segments = [
        {"text": " David will fix it", "start": 0, "end": 1.5, "avg_logprob": -0.1},
        {"text": " by Friday.", "start": 1.5, "end": 3},
    ]
    host.script = lambda call: Reply(body={"text": "Both.", "segments": segments})

    first, second = transcribe(silence(20), said("David"), language="en-GB").blocks

    (call,) = host.calls
    assert call.path.endswith("/audio/transcriptions")
    assert b'name="language"\r\n\r\nen\r\n' in call.raw
    assert len(call.raw) < 4 * 32_000
    assert (first.text, first.confidence, second.confidence) == ("David will fix it", 0.905, 0)
    assert (first.start_ms, second.end_ms) == pytest.approx((20_250, 22_650), abs=250)
    assert first.producer == host.endpoint().model


CLEAR = {"text": "David will fix it.", "start": 0, "end": 1.5, "avg_logprob": -0.1}


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ({"text": " "}, 0),
        ({"text": "Thank you. " * 20}, 0),
        ({"text": "Skipped.", "segments": [CLEAR]}, 1),
        ({"text": "Guessed.", "segments": [CLEAR, CLEAR | {"end": 7, "avg_logprob": -1.4}]}, 1),
    ],
)
def test_speech_that_the_server_leaves_out_or_guesses_at_is_a_gap(host, transcribe, reply, kept):
    host.script = lambda call: Reply(body=reply)

    decoded = transcribe(said("David"), said("Maria"), said("Who"))

    assert [block.text for block in decoded.blocks] == [CLEAR["text"]] * kept
    assert [gap.code for gap in decoded.gaps] == ["unintelligible_speech"]


def test_silence_is_never_sent(host, transcribe):
    assert transcribe(silence(5)).blocks == []
    assert host.calls == []


def test_a_model_without_times_still_gives_located_text(host, transcribe):
    refusal = Reply(status=400, body={"error": {"message": "response_format is unsupported"}})
    host.script = lambda call: (
        refusal if b"verbose_json" in call.raw else Reply(body={"text": "Hi"})
    )

    blocks = transcribe(said("David"), silence(10), said("Who")).blocks

    assert [block.start_ms for block in blocks] == pytest.approx([250, 13_150], abs=250)


def test_audio_goes_to_openrouter_only_under_its_privacy_routing(host, transcribe, monkeypatch):
    monkeypatch.setattr(llm, "is_at", lambda _, *domains: "openrouter.ai" in domains)
    host.script = lambda call: "Who pays?"

    (block,) = transcribe(said("Who")).blocks

    (call,) = host.calls
    assert block.text == "Who pays?"
    assert call.path.endswith("/chat/completions")
    assert call.body["provider"].items() >= {"zdr": True, "data_collection": "deny"}.items()


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(status=401, body={"error": {"message": "No."}}), "model_unauthorized"),
        (Reply(status=429, body={"error": {"message": "Later."}}), "model_busy"),
        (Reply(body={"ok": True}), "model_error"),
    ],
)
def test_a_failure_is_reported_and_no_local_model_steps_in(host, transcribe, reply, code):
    host.script = lambda call: reply

    with pytest.raises(CitestreamError) as failure:
        transcribe(said("Who"))

    assert failure.value.code == code
