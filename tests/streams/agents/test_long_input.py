"""Long sources, end to end, on a server that takes one call at a time and cuts prompts."""

import json
import re

import av
import numpy as np
import pymupdf
import pytest

from tests.support.model_server import ModelServer
from tests.support.pipeline import EXAMPLES, Deployment

PAGES, MINUTES = 500, 180
RULES = [{"id": "fee", "text": "A late fee is stated."}]
SCHEMA = json.loads((EXAMPLES / "nda.schema.json").read_text())


def clause(number):
    return f"Under item {number}, the supplier delivers sealed crates to the northern depot."


@pytest.fixture(scope="module")
def cramped(services, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    with (
        ModelServer(serial=True, cuts_at=4096) as server,
        Deployment(services.kafka, services.redis, folder, server) as deployment,
    ):
        deployment.worker()
        yield deployment


@pytest.fixture(scope="module")
def long_pdf(tmp_path_factory):
    with pymupdf.open() as pdf:
        for page in range(PAGES):
            text = " ".join(clause(page * 3 + n) for n in range(3))
            pdf.new_page().insert_textbox((72, 250, 520, 500), text)
        pdf.save(path := tmp_path_factory.mktemp("pdf") / "long.pdf")
    return path


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    """Three hours of silence, and a transcript with a sentence every ten seconds."""
    path = tmp_path_factory.mktemp("audio") / "long.flac"
    with av.open(path, "w") as container:
        stream = container.add_stream("flac", rate=8000, layout="mono")
        for _ in range(MINUTES):
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 480_000), np.int16), "s16", "mono")
            frame.sample_rate = 8000
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    stamps = [f"{n // 360:02}:{n // 6 % 60:02}:{n % 6}" for n in range(MINUTES * 6)]
    cues = (f"{at}0.000 --> {at}9.000\n<v Ana>{clause(n)}" for n, at in enumerate(stamps))
    return path, "WEBVTT\n\n" + "\n\n".join(cues)


async def items_read(deployment, file, **options):
    """The items that stood in a prompt that was not cut."""
    deployment.model_server.calls.clear()
    async with deployment.client() as client:
        outcome = await client.analyze(file, model="scripted", **options)
    assert (outcome.status, outcome.error) == ("completed", None)
    whole = (call.text for call in deployment.model_server.calls if call.tokens <= 4096)
    return {int(number) for text in whole for number in re.findall(r"Under item (\d+),", text)}


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "document-parsing"},
        {"mode": "document-review", "rules": RULES},
        {"mode": "extraction", "schema": SCHEMA},
    ],
    ids=lambda options: options["mode"],
)
async def test_every_page_of_500_reaches_the_model(cramped, long_pdf, options):
    assert await items_read(cramped, long_pdf, **options) == set(range(PAGES * 3))


async def test_a_question_reads_every_page_only_if_the_likeliest_do_not_answer(
    cramped, long_pdf, monkeypatch
):
    answered = await items_read(cramped, long_pdf, instruction="Where are crates delivered?")
    assert 0 < len(answered) < PAGES

    monkeypatch.setattr(cramped.model_server, "script", lambda _: {"findings": [], "answer": ""})
    unanswered = await items_read(cramped, long_pdf, instruction="Who insures the crates?")
    assert unanswered == set(range(PAGES * 3))


@pytest.mark.parametrize("mode", ["meeting-notes", "audio-transcription"])
async def test_every_minute_of_three_hours_reaches_the_model(cramped, long_recording, mode):
    path, transcript = long_recording
    read = await items_read(cramped, path, mode=mode, transcript=transcript)
    assert read == set(range(MINUTES * 6))


async def test_500_pages_are_compared(cramped, long_pdf, tmp_path):
    items = [
        clause(n).replace("northern", "southern") if n % 100 == 7 else clause(n)
        for n in range(1500)
    ]
    (revision := tmp_path / "revision.txt").write_text("\n\n".join(items))
    async with cramped.client() as client:
        outcome = await client.analyze(
            long_pdf, revision, mode="document-comparison", model="scripted"
        )
    assert len(outcome.analysis.data["differences"]) == 15
