"""Voices are told apart in a real worker, which may die between a recording's pieces."""

import asyncio

import numpy as np

from tests.streams.agents.test_recovery import crash
from tests.support.pipeline import request
from tests.support.recordings import said, silence, write_sound
from tests.support.speaker_models import speaker_models


async def test_a_voice_keeps_its_name_when_a_worker_dies_between_pieces(deploy, tmp_path):
    models = await asyncio.to_thread(speaker_models)
    environment = {"CITESTREAM_SPEAKER_MODEL": models, "CITESTREAM_SPEECH_MODEL": "tiny"}
    deployment = deploy(processes=1, environment=environment)
    turns = [said("David"), said("Who"), silence(40), said("Who"), said("Maria")]
    sound = write_sound(tmp_path / "call.wav", np.concatenate(turns))
    deployment.source("call.wav", sound.read_bytes())
    source = {"id": "s", "path": "call.wav"}
    asked = request(mode="audio-transcription", sources=[source], speakers=["Ann", "Bob"])

    outcome = await crash(deployment, "die-after:read/s/speech", asked)

    async with deployment.client() as client:
        (evidence,) = await client.evidence(outcome)
    labels = [(block.speaker, block.speaker_inferred) for block in evidence.blocks]
    assert labels == [(name, True) for name in ("Ann", "Bob", "Bob", "Ann")]
    heard = [
        [event["piece"] for event in worker.events("parsed") if "speech" in str(event["piece"])]
        for worker in deployment.workers
    ]
    assert [len(own) for own in heard] == [1, 1] and heard[0] != heard[1]
