import pytest

from tests.support.analysis import document, picture, run

SPEECH = {"text": "It takes 3 steps.", "location": "seconds:1-2", "start_ms": 1000, "end_ms": 2000}


def film(duration_ms=5000):
    frames = [picture(0), picture(4000)]
    return document(SPEECH, media_type="video/mp4", pictures=frames, duration_ms=duration_ms)


def events(*listed, direction="none"):
    claims = [{"statement": statement, "cites": cites} for statement, cites in listed]
    return {"events": claims, "direction": direction, "summary": "A ball moves."}


async def test_frames_and_speech_are_joined_and_each_event_has_a_time(server):
    said = [("It stops.", [3]), ("Three steps are named.", [2]), ("A ball rolls.", [1, 3])]
    server.script = lambda call: events(*said, direction="left-to-right")
    analysis = (await run("video-understanding", film(), analysts=server.analysts())).analysis
    assert server.calls[0].lines[2] == "It takes 3 steps."
    assert [(event["location"], event["description"]) for event in analysis.data["events"]] == [
        ("seconds:0", "A ball rolls."),
        ("seconds:1-2", "Three steps are named."),
        ("seconds:4", "It stops."),
    ]
    assert analysis.data["direction"] == "left-to-right"
    assert [frame["location"] for frame in analysis.data["frames"]] == ["seconds:0", "seconds:4"]


async def test_a_summary_alone_is_not_delivered(server):
    server.script = lambda call: events(direction="up")
    analysis = (await run("video-understanding", film(), analysts=server.analysts())).analysis
    assert (analysis.summary, analysis.data["direction"]) == ("No event was made out.", None)


@pytest.mark.parametrize(
    ("takes_video", "duration_ms", "seen", "sent"),
    [
        (True, 5000, [], True),
        (True, 5000, [("A ball rolls.", [1])], False),
        (True, 600_000, [], False),
        (False, 5000, [], False),
    ],
)
async def test_a_short_clip_is_sent_only_when_the_frames_gave_nothing(
    server, takes_video, duration_ms, seen, sent
):
    def script(call):
        if b"video_url" not in call.raw:
            return events(*seen)
        timed = [{"statement": "A flash.", "cites": [1], "second": at} for at in (2.5, 99)]
        return {"item1": None} if call.is_repair else {"events": timed, "direction": "none"}

    server.script, doc = script, film(duration_ms)
    analyzed = await run("video-understanding", doc, analysts=server.analysts(video=takes_video))
    flashes = [f for f in analyzed.analysis.findings if f.statement == "A flash."]
    assert [(f.location, f.sha256) for f in flashes] == [("seconds:2.5", doc.sha256)] * sent
    assert any(b"video_url" in call.raw for call in server.calls) == sent
