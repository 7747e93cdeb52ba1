import pytest

from tests.support.analysis import document, run

MODE = "audio-transcription"


def recording(length):
    said = (
        f"Depot {n} shipped its spare turbine parts to the northern port." for n in range(length)
    )
    return document(
        *(
            {"text": text, "kind": "speech", "start_ms": n * 5000, "end_ms": n * 5000 + 4000}
            for n, text in enumerate(said)
        )
    )


async def test_topics_run_in_order_from_the_start_of_a_recording_to_its_end():
    topics = (await run(MODE, recording(2000))).analysis.data["topics"]
    times = [topic["citations"][0]["startMs"] for topic in topics]
    assert times == sorted(times)
    assert times[0] < 1_000_000 and times[-1] > 9_000_000


@pytest.mark.parametrize("with_model", [False, True])
async def test_silence_has_no_topics(server, with_model):
    analyzed = await run(MODE, document(), analysts=server.analysts() if with_model else None)
    assert (analyzed.analysis.summary, analyzed.analysis.findings) == ("No speech was found.", [])
    assert server.calls == []


async def test_a_models_topics_from_a_long_recording_are_merged_in_order(server):
    analysis = (await run(MODE, recording(900), analysts=server.analysts(context=4096))).analysis
    times = [found.start_ms for found in analysis.findings]
    assert sum("topics" in call.fields for call in server.calls) > 1
    assert times and times == sorted(times)
