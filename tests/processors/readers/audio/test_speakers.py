"""Telling voices apart, with the real models."""

import re

import huggingface_hub
import numpy as np
import pytest
from platformdirs import user_cache_path

from citestream.processors import readers
from citestream.processors.inference import hub, speaker_files, voiceprints
from citestream.processors.readers.audio.plan import NOT_TOLD_APART
from citestream.processors.readers.audio.samples import sound
from citestream.processors.readers.audio.speakers import finding
from citestream.processors.readers.audio.speakers.talkers import people
from citestream.processors.readers.audio.speech.regions import voices
from citestream.processors.readers.audio.speech.voice import Spoken
from citestream.schemas.config import Speech
from citestream.schemas.errors import CitestreamError
from tests.support.reading import job_for, read_file
from tests.support.recordings import EXAMPLES, said, silence, stack, write_sound
from tests.support.reporting import analysed, source
from tests.support.speaker_models import speaker_models


def speech(models):
    return Speech(model="tiny", speaker_model=models, cache=user_cache_path("citestream"))


def hear(path, **fields):
    return read_file(path, speech=speech(speaker_models()), **fields)


def speakers(decoded):
    return [block.speaker for block in decoded.blocks]


@pytest.fixture
def dialogue(tmp_path):
    turns = [said("David"), silence(0.5), said("Who"), silence(0.5), said("Maria")]
    return write_sound(tmp_path / "a.wav", np.concatenate(turns))


def test_each_voice_has_one_label_that_is_marked_as_inferred(dialogue):
    decoded = hear(dialogue)

    assert speakers(decoded) == ["Speaker 1", "Speaker 2", "Speaker 1"]
    assert all(block.speaker_inferred for block in decoded.blocks)


def test_one_voice_stays_one_speaker(corpus):
    decoded = hear(corpus / "audio/jfk.flac")

    assert (set(speakers(decoded)), decoded.notes) == ({"Speaker 1"}, [])


def test_labels_agree_across_pieces(tmp_path):
    turns = [said("David"), said("Who"), silence(40), said("Who"), said("Maria")]

    decoded = hear(write_sound(tmp_path / "a.wav", np.concatenate(turns)), speakers=["Ann", "Bob"])

    assert speakers(decoded) == ["Ann", "Bob", "Bob", "Ann"]


def test_a_channel_with_one_voice_keeps_its_label(tmp_path):
    left = np.concatenate([said("David"), said("Who"), silence(4)])
    right = np.concatenate([silence(5.5), said("David")])

    decoded = hear(write_sound(tmp_path / "a.wav", stack(left, right)))

    labels = [(block.speaker, block.speaker_inferred) for block in decoded.blocks]
    assert labels == [("Speaker 1", True), ("Speaker 2", True), ("Channel 2", None)]


def test_a_voiceprint_does_not_depend_on_loudness():
    models = voiceprints.load(speaker_files.files(speech(speaker_models())))
    samples = sound(EXAMPLES / "meeting.ogg", 15_400, 17_400).channels[0]

    assert models.voiceprint(samples) @ models.voiceprint(samples / 4) > 0.95


def test_turned_off_a_note_says_that_voices_were_not_told_apart(dialogue):
    decoded = read_file(dialogue, speech=speech("off"))

    assert (set(speakers(decoded)), decoded.notes) == ({None}, [NOT_TOLD_APART])


def test_a_failed_download_gives_that_note_and_is_tried_once(dialogue, tmp_path, monkeypatch):
    tries = []

    def refuse(*arguments, **_):
        tries.append(arguments)
        raise ConnectionError

    read_file(dialogue, speech=speech("off"))
    monkeypatch.setenv("CITESTREAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)

    for _ in range(2):
        assert read_file(dialogue, speech=speech(None)).notes == [NOT_TOLD_APART]
        hub._failures.clear()  # As in another process.
    assert len(tries) == 1


def test_downloaded_models_are_used_and_end_the_reuse_of_what_was_read_without(
    dialogue, tmp_path, monkeypatch
):
    copies = speaker_files.files(speech(speaker_models()))
    served = {
        speaker_files.SEGMENTATION.repository: copies.segmentation,
        speaker_files.EMBEDDING.repository: copies.embedding,
    }
    read_file(dialogue, speech=speech("off"))
    monkeypatch.setenv("CITESTREAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda name, *_, **__: served[name])
    job = job_for(dialogue, speech=speech(None))
    without = readers.recipe(job)

    decoded = readers.read_all(job)

    assert speakers(decoded) == ["Speaker 1", "Speaker 2", "Speaker 1"]
    assert without != decoded.recipe == readers.recipe(job)


@pytest.mark.parametrize("files", [[], ["segmentation.onnx", "embedding.onnx"]])
def test_a_folder_without_the_models_is_an_error_that_names_the_setting(dialogue, tmp_path, files):
    for name in files:
        (tmp_path / name).write_bytes(b"no model")

    with pytest.raises(CitestreamError, match="CITESTREAM_SPEAKER_MODEL") as caught:
        read_file(dialogue, speech=speech(str(tmp_path)))

    assert caught.value.code == "speech_model_unavailable"


def test_people_who_say_their_names_on_a_call_have_them_in_the_report(corpus):
    heard, paths = source(corpus / "audio/two-speaker-call.wav", speech=speech(speaker_models()))

    made = analysed("audio-transcription", [heard], paths)

    named = {one["name"]: one["citations"][0] for one in made.report.analysis.data["speakers"]}
    # This small model mishears the other name.
    assert named.keys() <= {"Diane", "Sheila"} and "Sheila" in named["Sheila"]["quote"]
    assert "Names inferred from the talk" in made.html
    assert re.search(r"Sheila \(Speaker \d\): .*Yankee", made.files["transcript.txt"].decode())


def test_a_monologue_needs_few_voiceprints_and_the_voice_that_ends_it_is_still_found(monkeypatch):
    models, prints = voiceprints.load(speaker_files.files(speech(speaker_models()))), []
    real = models.voiceprint
    monkeypatch.setattr(models, "voiceprint", lambda samples: prints.append(1) or real(samples))
    turns = [*[said("David"), said("Maria")] * 7, said("Who")]
    (voice,) = voices(np.concatenate([np.pad(turn, 2400) for turn in turns])[None])

    first, second = people(finding.talkers(models, voice, [Spoken("a", 0, 10**6, 1)], 0), None)

    assert max(first.spans) < min(second.spans) and len(second.spans) == 1
    assert len(prints) < len(first.spans)
