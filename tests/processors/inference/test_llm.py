"""How OpenAI-compatible servers differ, and how they fail."""

import asyncio
import gzip
import json

import pytest

from citestream.processors.analysis import check_endpoint
from citestream.processors.analysis.mode import MODES
from citestream.processors.inference import llm as http
from citestream.schemas.config import Endpoint
from citestream.schemas.errors import CitestreamError, Outage, RetryableError
from tests.support.analysis import LocalRuntime, document, picture, run
from tests.support.model_server import ModelServer, Reply, default_answer

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
DOC = document("Notice is 30 days.")


def error(message, **fields):
    return {"error": {"message": message, **fields}}


GEMINI_BUSY = [
    error(
        "You exceeded your current quota, please check your plan and billing details.",
        details=[{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "17s"}],
    )
]


@pytest.mark.parametrize(
    ("status", "body", "kind", "code"),
    [
        (401, error("Bad key"), CitestreamError, "model_unauthorized"),
        (400, [error("API key not valid")], CitestreamError, "model_unauthorized"),
        (404, error("model 'x' not found"), CitestreamError, "model_not_found"),
        (400, error("x is not a valid model ID"), CitestreamError, "model_not_found"),
        (429, error("Spent", code="insufficient_quota"), CitestreamError, "model_quota"),
        (402, error("Payment required"), CitestreamError, "model_quota"),
        (400, error("Your credit balance is too low"), CitestreamError, "model_quota"),
        (429, error("Rate limit. Add a payment method at /billing"), Outage, "model_busy"),
        (429, GEMINI_BUSY, Outage, "model_busy"),
        (429, error("Too many tokens, please wait before trying again"), Outage, "model_busy"),
        (503, error("Loading model"), Outage, "model_busy"),
        (503, [error("The model is overloaded. Please try again later.")], Outage, "model_busy"),
        (200, error("Overloaded", type="overloaded_error"), Outage, "model_busy"),
        (500, error("Oops"), RetryableError, "model_error"),
        (200, error("Provider failed", code=502), RetryableError, "model_error"),
        (200, error("Slow down", code=429), Outage, "model_busy"),
        (500, error("image input is not supported - hint: provide the mmproj"),
         CitestreamError, "vision_model_required"),
        (400, error("Big", type="exceed_context_size_error"), http.TooLong, "context_too_small"),
        (400, error("Unknown parameter"), CitestreamError, "model_request_refused"),
    ],
)  # fmt: skip
async def test_a_failure_is_of_the_right_kind_and_quotes_the_server(
    server, status, body, kind, code
):
    server.script = lambda call: Reply(status=status, body=body)
    with pytest.raises(CitestreamError) as raised:
        await http.chat(server.endpoint(), HELLO)
    assert (type(raised.value), raised.value.code) == (kind, code)
    said = (body[0] if isinstance(body, list) else body)["error"]["message"]
    assert said.rstrip(".") in raised.value.message


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (Reply(status=429, headers={"retry-after": "7"}), 7),
        (Reply(status=503, headers={"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (Reply(status=429, body=GEMINI_BUSY), 17),
    ],
)
async def test_the_servers_delay_is_passed_on(server, reply, seconds):
    server.script = lambda call: reply
    with pytest.raises(Outage) as raised:
        await http.chat(server.endpoint(), HELLO)
    assert raised.value.retry_after == seconds


async def test_a_server_that_is_down_is_an_outage_until_it_returns(server):
    await http.chat(server.endpoint(), HELLO)
    server.stop()
    with pytest.raises(Outage):
        await http.chat(server.endpoint(), HELLO)
    server.start()
    assert await http.chat(server.endpoint(), HELLO)


async def test_a_gateway_with_nothing_behind_it_is_an_outage(server):
    server.script = lambda call: Reply(status=502, body=b"<html>Bad gateway</html>")
    server.models, server.models_status = None, 502
    with pytest.raises(Outage):
        await http.chat(server.endpoint(), HELLO)


@pytest.mark.parametrize("is_compressed", [False, True])
async def test_a_reply_past_the_cap_is_refused(server, is_compressed):
    body = b" " * (http.MAX_REPLY_BYTES + 1)
    packed = Reply(body=gzip.compress(body, 1), headers={"content-encoding": "gzip"})
    server.script = lambda call: packed if is_compressed else Reply(body=body)
    with pytest.raises(CitestreamError) as raised:
        await http.chat(server.endpoint(), HELLO)
    assert raised.value.code == "model_reply_too_large"


async def test_a_token_cap_over_the_servers_whole_context_shrinks_the_parts(server):
    def vllm(call):
        if (cap := call.body["max_tokens"]) > 4096:
            said = f"max_tokens={cap} cannot be greater than max_model_len=max_total_tokens=4096."
            return Reply(status=400, body=error(said))
        answered.append(call)
        return None

    server.script, answered = vllm, []
    long = document(*(f"Crate {n} holds spare bolts for the harbour crane." for n in range(600)))
    await run("document-parsing", long, analysts=server.analysts())
    assert all(call.tokens + call.body["max_tokens"] <= 4096 for call in answered)
    assert (
        len({line for call in answered for line in call.lines.values() if "Crate" in line}) >= 600
    )


async def test_a_call_that_hangs_times_out(server):
    server.delay = 5
    with pytest.raises(RetryableError, match="CITESTREAM_MODEL_TIMEOUT"):
        await http.chat(server.endpoint(timeout=0.05), HELLO)


async def test_waiting_behind_our_other_calls_is_no_timeout():
    with ModelServer(serial=True, delay=0.15) as server:
        endpoint = server.endpoint(timeout=1.5)
        assert all(await asyncio.gather(*(http.chat(endpoint, HELLO) for _ in range(12))))


async def test_connections_are_reused(server):
    for _ in range(4):
        await asyncio.gather(*(http.chat(server.endpoint(), HELLO) for _ in range(5)))
    assert len({call.port for call in server.calls}) == 5


async def test_a_wrong_key_is_not_repeated_in_the_message(server):
    server.key = "right"
    with pytest.raises(CitestreamError) as raised:
        await check_endpoint(server.endpoint(api_key="sk-wrong"))
    assert raised.value.code == "model_unauthorized"
    assert "sk-wrong" not in raised.value.message


async def test_checking_a_listed_model_spends_no_completion(server):
    await check_endpoint(server.endpoint())
    assert server.calls == []


async def test_checking_an_unlisted_model_asks_the_server(server):
    await check_endpoint(server.endpoint(model="alias"))
    server.script = lambda call: Reply(status=404)
    with pytest.raises(CitestreamError, match="lists: scripted, scripted-vision"):
        await check_endpoint(server.endpoint(model="typo"))


@pytest.mark.parametrize("url", ["localhost:1/v1", "", "http://"])
async def test_a_malformed_url_is_named(url):
    with pytest.raises(CitestreamError) as raised:
        await check_endpoint(Endpoint(url=url, model="m"))
    assert raised.value.code == "model_bad_url"


async def test_one_token_cap_is_sent_and_no_temperature(server):
    await run("document-parsing", DOC, analysts=server.analysts())
    chosen = server.analysts(token_field="max_completion_tokens", temperature=0.2)
    await run("document-parsing", DOC, analysts=chosen)
    optional = {"max_tokens", "max_completion_tokens", "temperature", "provider"}
    assert [optional & set(call.body) for call in server.calls] == [
        {"max_tokens"},
        {"max_completion_tokens", "temperature"},
    ]


@pytest.fixture
def hosted(server, monkeypatch):
    """Requests for any URL go to the scripted server."""
    send = http._send
    monkeypatch.setattr(http, "_send", lambda _, *a, **k: send(server.endpoint(), *a, **k))
    return server


async def test_openai_gets_its_own_token_field(hosted):
    await http.chat(hosted.endpoint(url="https://api.openai.com/v1"), HELLO, 10)
    assert set(hosted.calls[0].body) == {"model", "messages", "max_completion_tokens"}


async def test_openrouter_gets_privacy_routing_on_every_try(hosted):
    hosted.script = lambda call: Reply(status=500) if call.number == 1 else None
    await run("document-parsing", DOC, analysts=hosted.analysts(url="https://openrouter.ai/api/v1"))
    routing = {"zdr": True, "data_collection": "deny", "require_parameters": True}
    assert [call.body["provider"] for call in hosted.calls] == [routing, routing]


@pytest.mark.parametrize("mode", sorted(set(MODES.names()) - {"ingest"}))
async def test_every_mode_sends_a_schema_that_all_servers_take(server, mode):
    other = document("Notice is 60 days.", id="other")
    schema = {"properties": {"days": {"type": "integer", "maximum": 99}}}
    asked = {"instruction": "Notice must be given.", "schema": schema}
    # Only a claim that the local check cannot read is sure to reach a model.
    asked |= (
        {"claims": ["Die Frist für die Kündigung ist 30 Tage."]} if mode == "claim-check" else {}
    )
    analyzed = await run(mode, DOC, other, analysts=server.analysts(), **asked)

    def check(node):
        allowed = {"type", "enum", "description", "items", "anyOf"}
        if node.get("type") == "object":
            assert node["additionalProperties"] is False
            assert node["required"] == list(node["properties"])
            assert all(f'"{name}"' in call.text for name in node["properties"])
        else:
            assert set(node) <= allowed
        children = [*node.get("properties", {}).values(), *node.get("anyOf", ())]
        for child in children + ([node["items"]] if "items" in node else []):
            check(child)

    calls = server.calls + server.judged
    for call in calls:
        assert call.body["response_format"]["json_schema"]["strict"] is True
        check(call.schema)
    assert analyzed.usage[0].calls == len(calls) > 0
    assert analyzed.usage[0].prompt_tokens == sum(call.tokens for call in calls)


NOT_ANSWERS = [
    Reply(""),
    Reply("Sure! Here you are."),
    Reply({"unasked": 1}),
    Reply(finish="length"),
    Reply(finish=None),
    Reply(body={"choices": []}),
    Reply(body={"choices": [{"message": {"content": None}, "finish_reason": "stop"}]}),
    Reply(body={"choices": [{"error": {"message": "Provider failed", "code": 502}}]}),
    Reply(body=b"<html>"),
    Reply(hang_up=True),
]


@pytest.mark.parametrize("reply", NOT_ANSWERS)
async def test_a_200_that_is_no_answer_is_tried_three_times_and_never_kept(server, reply):
    server.script, runtime = lambda call: reply, LocalRuntime()
    with pytest.raises(RetryableError):
        await run("document-parsing", DOC, analysts=server.analysts(), runtime=runtime)
    assert (len(server.calls), runtime.results) == (3, {})


@pytest.mark.parametrize(
    "reply",
    [Reply(finish="content_filter"), Reply(body={"choices": [{"message": {"refusal": "No."}}]})],
)
async def test_a_refusal_fails_at_once(server, reply):
    server.script = lambda call: reply
    with pytest.raises(CitestreamError) as raised:
        await run("document-parsing", DOC, analysts=server.analysts())
    assert (raised.value.code, len(server.calls)) == ("model_declined", 1)


@pytest.mark.parametrize("wrapping", ["```json\n%s\n```", "<think>{hm}</think>\n%s"])
async def test_an_answer_is_taken_out_of_its_wrapping(server, wrapping):
    server.script = lambda call: wrapping % json.dumps(default_answer(call))
    analyzed = await run("document-parsing", DOC, analysts=server.analysts())
    assert analyzed.analysis.findings[0].quote == "Notice is 30 days."


async def test_a_picture_goes_as_a_data_url_after_its_name_and_place(server):
    photo = document(name="dock.png", media_type="image/png", pictures=[picture()])
    runtime = LocalRuntime({photo.pictures[0].sha256: b"pixels"})
    await run("image-understanding", photo, analysts=server.analysts(), runtime=runtime)
    [call] = server.calls
    label, image = call.parts[1:3]
    assert label["text"].endswith("[1] Picture at image:1 of dock.png:")
    assert image["image_url"]["url"] == "data:image/png;base64,cGl4ZWxz"
    assert call.body["model"] == "scripted-vision"
