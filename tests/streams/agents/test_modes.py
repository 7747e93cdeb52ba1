"""Every mode end to end on its packaged example, with the context lost halfway."""

import json

import pytest

from citestream.processors.reports import verify_folder
from tests.support.pipeline import EXAMPLES, request

RULES = json.loads((EXAMPLES / "rules.json").read_text())
SCHEMA = json.loads((EXAMPLES / "nda.schema.json").read_text())
QUESTION = "How long does the agreement last?"

TEXT_CASES = [
    ("document-parsing", ["nda.pdf"], {}, "keyPoints"),
    ("question", ["nda.pdf"], {"instruction": QUESTION}, "answer"),
    ("document-comparison", ["nda.pdf", "nda-v2.docx"], {}, "differences"),
    ("document-review", ["nda.pdf"], {"rules": RULES}, "issues"),
    ("meeting-notes", ["meeting.vtt"], {}, "actions"),
    ("meeting-notes", ["meeting.ogg"], {}, "actions"),
    ("audio-transcription", ["meeting.ogg"], {}, "topics"),
]
CASES = [
    *((model, *case) for model in ("extractive", "scripted") for case in TEXT_CASES),
    ("scripted-vision", "image-understanding", ["shapes.png"], {}, "objects"),
    ("scripted-vision", "chart-understanding", ["chart.png"], {}, "series"),
    ("scripted-vision", "video-understanding", ["slides.mp4"], {}, "events"),
    ("scripted", "extraction", ["nda.pdf"], {"schema": SCHEMA}, "value"),
    ("extractive", "ingest", ["nda-v2.docx"], {}, None),
]


@pytest.mark.parametrize(
    ("model", "mode", "files", "options", "field"),
    CASES,
    ids=[f"{case[1]}-{case[2][0]}-{case[0]}" for case in CASES],
)
async def test_a_mode_gives_a_report_that_verifies(
    client, tmp_path, model, mode, files, options, field
):
    paths = [EXAMPLES / name for name in files]
    options = options | {"mode": mode, "model": model, "tenant": "modes"}
    assert (await client.analyze(*paths, **options, stop_after="material")).status == "paused"
    cache, _ = await client._open_index()
    await cache.run("DEL", *await cache.run("KEYS", cache.key("context", "*")))

    outcome = await client.analyze(*paths, **options)
    assert (outcome.status, outcome.error, outcome.gaps) == ("completed", None, [])
    assert outcome.analysis.data[field] if field else outcome.analysis.data == {}
    checked = verify_folder(await client.save(outcome, tmp_path / "report"), paths)
    assert checked.originals >= len(paths)


@pytest.mark.parametrize(
    ("file", "options", "code"),
    [
        ("shapes.png", {}, "vision_model_required"),
        ("slides.mp4", {}, "vision_model_required"),
    ],
)
async def test_what_needs_a_model_is_not_guessed_without_one(client, file, options, code):
    assert (await client.analyze(EXAMPLES / file, tenant="modes", **options)).error.code == code


async def test_a_videos_text_alone_is_analysed_when_asked(client):
    outcome = await client.analyze(
        EXAMPLES / "slides.mp4", use="text", instruction="Which office opens?", tenant="modes"
    )
    assert any("Lisbon" in finding.quote for finding in outcome.analysis.findings)


async def test_a_supplied_transcript_stands_for_the_speech_and_is_not_shared(pipeline, client):
    source = await client.upload(EXAMPLES / "meeting.ogg", tenant="supplied")
    transcript = "WEBVTT\n\n00:01.000 --> 00:04.000\n<v Ana>I will book the venue by Monday.\n"
    asked = request(
        tenant="supplied", mode="meeting-notes", sources=[dict(source) | {"transcript": transcript}]
    )
    (action,) = (await client.run(asked)).analysis.data["actions"]
    assert (action["owner"], action["citations"][0]["startMs"]) == ("Ana", 1000)
    shared = (pipeline.blobs / "supplied/sources" / source.sha256).iterdir()
    assert not any(b"venue" in file.read_bytes() for file in shared)
