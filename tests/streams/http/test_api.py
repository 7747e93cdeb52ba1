"""`citestream serve`, through a real HTTP client."""

import asyncio
import hashlib
import json
import secrets
import threading
from contextlib import AsyncExitStack
from typing import get_args

import httpx
import pytest

from citestream.schemas import Outcome, Request
from citestream.schemas.commands import ScopeCommand
from citestream.streams import Client
from citestream.streams.client import following
from citestream.streams.http import server
from citestream.streams.http.memory import COMMANDS
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.state.identity import establish
from tests.support.model_server import Reply
from tests.support.pipeline import EXAMPLES, NOTE, eventually, request
from tests.support.services import free_port
from tests.support.serving import TOKENS, calling, serving, serving_here

LIMIT = 3_000_000
REFUSED = Reply(status=401, body={"error": {"message": "The key sk-abc is wrong."}})


@pytest.fixture(scope="module")
def url(shared_pipeline):
    with serving(shared_pipeline, max_file_bytes=LIMIT) as address:
        yield address


@pytest.fixture
async def acme(url):
    async with calling(url, "acme") as client:
        yield client


@pytest.fixture
async def globex(url):
    async with calling(url, "globex") as client:
        yield client


@pytest.fixture
def scope():
    return {"user": f"u-{secrets.token_hex(4)}"}


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def anonymous(**fields):
    return {name: value for name, value in request(**fields).items() if name != "tenant"}


async def post(client, path, **body):
    return (await client.post(path, json=body)).raise_for_status().json()


async def events(client, path, **params):
    async with client.stream("GET", path, params=params) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        async for line in response.aiter_lines():
            field, _, value = line.partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)


async def test_a_file_is_analysed_in_one_call_as_the_client_would(acme, client):
    asked = {"name": "nda.pdf", "instruction": "Which law governs it?"}
    response = await acme.post(
        "/analyze", params=asked, content=(EXAMPLES / "nda.pdf").read_bytes()
    )
    outcome = Outcome.model_validate_json(response.content)
    assert "England" in outcome.analysis.data["answer"]
    same = await client.analyze(
        EXAMPLES / "nda.pdf", instruction=asked["instruction"], tenant="acme"
    )
    assert (same.task_id, same.analysis) == (outcome.task_id, outcome.analysis)
    assert (await acme.get(f"/tasks/{outcome.task_id}")).json() == response.json()


async def test_a_report_is_a_download_in_which_no_script_runs(acme):
    outcome = await post(acme, "/tasks", **anonymous())
    assert "report.html" in [one["file"] for one in outcome["artifacts"]]
    for artifact in outcome["artifacts"]:
        response = await acme.get(artifact["uri"])
        assert hashlib.sha256(response.content).hexdigest() == artifact["sha256"]
        assert response.headers["content-disposition"] == "attachment"
        assert response.headers["content-security-policy"] == "sandbox; default-src 'none'"
        assert response.headers["x-content-type-options"] == "nosniff"
    files = f"/tasks/{outcome['taskId']}/files"
    assert refusal(await acme.get(f"{files}/other.txt")) == (404, "artifact_not_found")
    assert (await acme.get(f"{files}/..%2Freport%2Freport.html")).status_code == 404


async def test_progress_comes_as_events_and_a_cancelled_task_resumes(pipeline, acme):
    release = threading.Event()
    pipeline.model_server.script = lambda call: release.wait(120) and None
    asked = anonymous(model="scripted")
    accepted = await acme.post("/tasks?wait=false", json=asked)
    task = f"/tasks/{asked['id']}"
    assert (accepted.status_code, (await acme.get(task)).status_code) == (202, 202)
    assert refusal(await acme.get(f"{task}/files/report.html")) == (409, "task_running")

    seen = []
    async for name, data in events(acme, f"{task}/events"):
        if name == "progress" and data["stage"] == "understand":
            assert await post(acme, f"{task}/cancel") == {"result": "cancelled"}
        seen.append(name)
    assert (set(seen[:-1]), seen[-1], data["status"]) == ({"progress"}, "outcome", "cancelled")

    again = await acme.post("/tasks?wait=false", json=asked)
    run = again.json()["run"]
    assert (await acme.get(again.headers["location"])).status_code == 202
    release.set()
    *_, (name, data) = [one async for one in events(acme, f"{task}/events", run=run)]
    assert (name, data["status"]) == ("outcome", "completed")


@pytest.mark.parametrize("wait", ["true", "false"])
async def test_a_rejected_request_is_an_error_at_once(acme, wait):
    first = await post(acme, "/tasks", **anonymous())
    other = await acme.post(f"/tasks?wait={wait}", json=anonymous(id=first["taskId"]))
    assert refusal(other) == (409, "id_conflict")
    unknown = await acme.post(f"/tasks?wait={wait}", json=anonymous(mode="divination"))
    assert refusal(unknown) == (422, "invalid_request")


async def test_a_rejected_run_is_not_answered_with_the_other_requests_outcome(acme, client):
    task = (await post(acme, "/tasks", **anonymous()))["taskId"]
    run = (await client.run(request(id=task))).run
    assert refusal(await acme.get(f"/tasks/{task}?run={run}")) == (409, "id_conflict")


async def test_a_forgotten_file_is_analysed_afresh_without_waiting(acme):
    sent = {"url": "/analyze?name=a.txt&wait=false", "content": f"{NOTE} {secrets.token_hex(4)}"}
    tasks = []
    for _ in range(2):
        tasks.append((await acme.post(**sent)).json()["taskId"])
        *_, (_, outcome) = [one async for one in events(acme, f"/tasks/{tasks[-1]}/events")]
        assert outcome["status"] == "completed"
        await post(acme, "/memory/forget", taskId=tasks[-1], hard=True)
    assert tasks[1] == f"{tasks[0]}-2"


async def test_the_task_list_comes_in_pages(acme):
    prefix = secrets.token_hex(4)
    names = [f"{prefix}-{number}" for number in range(3)]
    await asyncio.gather(*(post(acme, "/tasks", **anonymous(id=name)) for name in names))
    first = await acme.get("/tasks", params={"id": f"{prefix}-*", "limit": 2})
    second = await acme.get(first.links["next"]["url"])
    assert (len(first.json()), second.links) == (2, {})
    assert sorted(one["taskId"] for one in first.json() + second.json()) == names


async def test_no_result_names_the_servers_folders_or_its_models_address(pipeline, acme, scope):
    task = (await post(acme, "/memory/remember", scope=scope, text=NOTE))["taskId"]
    claim = await post(acme, "/memory/propose", scope=scope, statement=NOTE, evidence=[task])
    recalled = await post(acme, "/memory/recall", scope=scope, query="agreement")
    assert claim["citations"] and recalled["observations"]

    pipeline.model_server.script = lambda call: REFUSED
    failed = await post(acme, "/tasks", **anonymous(model="scripted"))
    [listed] = (await acme.get("/tasks", params={"id": failed["taskId"]})).json()
    assert failed["error"]["code"] == listed["error"]["code"] == "model_unauthorized"
    drawn = await acme.post("/memory/consolidate", json={"scope": scope, "model": "scripted"})
    assert refusal(drawn) == (500, "model_unauthorized")

    shown = str([claim, recalled, failed, listed, drawn.text])
    assert not [one for one in (str(pipeline.blobs), "127.0.0.1", "sk-abc") if one in shown]


async def test_no_route_answers_without_a_token(url, acme):
    paths = (await acme.get("/openapi.json")).json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    token = TOKENS["acme"]
    async with httpx.AsyncClient(base_url=url, cookies={"token": token}, trust_env=False) as nobody:
        for method, path in [*routes, ("get", "/openapi.json"), ("get", "/docs")]:
            for headers in {}, {"Authorization": f"Bearer {token}0"}:
                response = await nobody.request(
                    method, path, headers=headers, params={"access_token": token}, content=b"{"
                )
                assert refusal(response) == (401, "unauthorized")
                assert response.headers["www-authenticate"] == "Bearer"


async def test_the_openapi_document_has_the_contracts_models_and_no_operations(acme):
    document = (await acme.get("/openapi.json")).json()
    for model in Request, Outcome:
        fields = document["components"]["schemas"][model.__name__]["properties"]
        assert fields.keys() == model.model_json_schema()["properties"].keys()
        assert "default" not in fields["tenant"]
    assert all(one["security"] for path in document["paths"].values() for one in path.values())
    assert not [path for path in document["paths"] if "operat" in path]
    assert {shape for shape, *_ in COMMANDS.values()} == set(get_args(ScopeCommand))
    assert refusal(await acme.post("/memory/forget", json={"operationId": "op-1"}))[0] == 403
    assert (await acme.get("/docs")).status_code == 404


async def test_a_token_reaches_no_other_tenants_task_report_or_list(acme, globex):
    asked = anonymous()
    task = f"/tasks/{(await post(acme, '/tasks', **asked))['taskId']}"
    for path in task, f"{task}/events", f"{task}/files/report.html":
        assert refusal(await globex.get(path, params={"tenant": "acme"})) == (404, "task_not_found")
    assert await post(globex, f"{task}/cancel") == {"result": "unknown"}
    await globex.post("/memory/forget", json={"taskId": asked["id"], "hard": True})

    chosen = {"id": asked["id"], "tenant": "acme", "since": "2020-01-01T00:00:00Z"}
    assert (await globex.get("/tasks", params=chosen)).json() == []
    [listed] = (await acme.get("/tasks", params=chosen)).json()
    assert (listed["tenant"], listed["status"]) == ("acme", "completed")
    assert (await acme.get("/tasks", params=chosen | {"status": "failed"})).json() == []
    assert (await acme.get("/tasks?since=0001-01-01T00:00:00")).status_code == 422
    assert (await acme.get(f"{task}/files/report.html")).status_code == 200


async def test_a_hash_names_only_the_tenants_own_upload(acme, globex):
    text = f"{NOTE} {secrets.token_hex(4)}"
    uploaded = await acme.post("/uploads", params={"name": "Übersicht 1.txt"}, content=text)
    assert uploaded.status_code == 201
    own = await post(acme, "/tasks", **anonymous(sources=[uploaded.json()]))
    assert (own["status"], own["sources"][0]["name"]) == ("completed", "Übersicht 1.txt")
    other = await post(globex, "/tasks", **anonymous(sources=[uploaded.json()]))
    assert (other["status"], other["error"]["code"]) == ("failed", "source_not_found")


async def test_a_call_names_no_other_tenant_and_no_file_of_the_server(pipeline, globex, scope):
    pipeline.source("own.txt", NOTE, tenant="globex")
    by_path = anonymous(sources=[{"id": "s", "path": "own.txt"}])
    assert refusal(await globex.post("/tasks", json=by_path)) == (403, "path_not_allowed")
    assert refusal(await globex.post("/tasks", json=request())) == (403, "forbidden")
    assert (await post(globex, "/tasks", **request(tenant="globex")))["status"] == "completed"
    other = {"tenant": "acme", "scope": scope}
    assert refusal(await globex.post("/memory/episodes", json=other)) == (403, "forbidden")
    for path, body in [
        ("/memory/remember", other | {"text": "x"}),
        ("/memory/ask", other | {"question": "x"}),
        ("/memory/episodes", {"scope": scope | {"tenant": "acme"}}),
        ("/memory/episodes", {"scope": scope | {"namespace": "../../acme"}}),
        ("/analyze?name=a.txt&tenant=acme", {}),
    ]:
        assert refusal(await globex.post(path, json=body)) == (422, "invalid_request")


async def test_memory_is_served_to_its_own_tenant_alone(acme, globex, scope):
    text, question = "The launch is on 3 March.", "When is the launch?"
    task = (await post(acme, "/memory/remember", scope=scope, text=text))["taskId"]
    claim = await post(acme, "/memory/propose", scope=scope, statement=text, evidence=[task])
    decision = {"type": "approve", "scope": scope, "claimId": claim["id"]}

    assert refusal(await globex.post("/memory/decide", json=decision)) == (404, "claim_not_found")
    assert (await post(globex, "/memory/recall", scope=scope, query="launch"))["coverage"] == "none"
    assert await post(globex, "/memory/episodes", scope=scope) == []
    assert "March" not in str(await post(globex, "/memory/ask", scope=scope, question=question))
    await post(globex, "/memory/forget", scope=scope, all=True)

    assert (await post(acme, "/memory/decide", **decision))["status"] == "approved"
    assert text in (await post(acme, "/memory/recall", scope=scope, query="launch"))["markdown"]
    answer = await post(acme, "/memory/ask", scope=scope, question=question)
    assert "3 March" in answer["analysis"]["data"]["answer"]
    await post(acme, "/memory/forget", scope=scope, all=True)
    assert refusal(await acme.get(f"/tasks/{task}/files/report.html")) == (404, "task_not_found")


async def test_a_caller_does_not_choose_the_id_that_a_reply_is_known_by(pipeline, acme, scope):
    await post(acme, "/memory/episodes", id="chosen", scope=scope)
    assert not await pipeline.records("replies", "chosen")


async def test_an_upload_is_written_as_it_comes_and_refused_past_the_limit(pipeline, acme):
    def partial_bytes():
        return sum(file.stat().st_size for file in (pipeline.blobs / "acme/uploads").glob(".*"))

    async def body():
        yield bytes(LIMIT)
        await eventually(lambda: partial_bytes() > LIMIT / 2)
        yield b"!"

    for content in body(), bytes(LIMIT + 1):
        response = await acme.post("/uploads?name=big.txt", content=content)
        assert refusal(response) == (413, "limit_exceeded")
        assert "CITESTREAM_MAX_FILE_BYTES" in response.text
    assert partial_bytes() == 0
    assert (await acme.post("/uploads?name=big.txt", content=bytes(LIMIT))).status_code == 201


async def test_an_upload_too_large_for_its_format_is_refused_as_it_comes(pipeline):
    async def body():
        yield b"word " * 200

    settings = pipeline.settings.model_copy(update={"max_unpacked_bytes": 500})
    async with (
        Client(settings) as client,
        serving_here(client) as url,
        calling(url, "acme") as acme,
    ):
        for content in body(), b"word " * 200:
            response = await acme.post("/analyze?name=long.md", content=content)
            assert refusal(response) == (413, "limit_exceeded")
            assert "max_unpacked_bytes" in response.text


async def test_an_upload_that_breaks_off_leaves_nothing(pipeline, acme):
    def partials():
        return list((pipeline.blobs / "acme/uploads").glob(".*"))

    async def body():
        yield b"Half of a"
        await eventually(partials)
        raise InterruptedError

    with pytest.raises((InterruptedError, httpx.TransportError)):
        await acme.post("/uploads?name=half.txt", content=body())
    await eventually(lambda: not partials())
    assert not list(pipeline.blobs.glob(f"acme/sources/{hashlib.sha256(b'Half of a').hexdigest()}"))


JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("path", "sent", "status", "told"),
    [
        ("/uploads", {"content": "x"}, 422, "name"),
        ("/uploads?name=../x.txt", {"content": "x"}, 422, "no folder"),
        ("/uploads?name=x.txt", {"files": {"file": b"x"}}, 422, "--data-binary"),
        ("/analyze?name=x.txt&instructoin=x", {"content": "x"}, 422, "instructoin"),
        ("/analyze?name=x.txt&mode=question", {"content": "x"}, 422, "instruction"),
        ("/tasks", {"content": "{}"}, 422, "Content-Type"),
        ("/tasks", {"content": "{", "headers": JSON}, 422, "JSON"),
        ("/tasks", {"json": anonymous(colour="red")}, 422, "colour"),
        (
            "/tasks",
            {"content": json.dumps(anonymous(instruction="\ud800")), "headers": JSON},
            422,
            "surrogate",
        ),
        ("/tasks", {"json": anonymous(instruction="x" * 10**6)}, 413, "Upload"),
    ],
)
async def test_a_mistake_is_named(acme, path, sent, status, told):
    response = await acme.post(path, **sent)
    assert response.status_code == status
    assert told in json.dumps(response.json()["error"])


async def test_an_outage_is_503_and_names_no_address(deploy, caplog):
    away = f"127.0.0.1:{free_port()}"
    async with (
        deploy(kafka=away).client(patience=0) as client,
        serving_here(client) as url,
        calling(url, "acme") as acme,
    ):
        response = await acme.post("/tasks", json=anonymous())
    assert refusal(response) == (503, "kafka_unavailable")
    assert away not in response.text
    assert f"Kafka at {away}" in caplog.text


async def test_a_request_that_no_worker_has_read_is_running(deploy, monkeypatch):
    monkeypatch.setattr(following, "_ADMISSION_SECONDS", 0)
    deployment = deploy()
    async with (
        deployment.client() as client,
        serving_here(client) as url,
        calling(url, "acme") as acme,
        calling(url, "globex") as globex,
    ):
        await establish(deployment.settings, client._kafka, client._blobs, OutageRetry(60))
        first = anonymous()
        bodies = first, anonymous(id=first["id"]), anonymous()
        places = [
            (await acme.post("/tasks?wait=false", json=body)).headers["location"] for body in bodies
        ]
        task, run = f"/tasks/{first['id']}", places[0].partition("=")[2]
        for place in task, *places:
            assert (await acme.get(place)).status_code == 202
            assert refusal(await globex.get(place)) == (404, "task_not_found")
        for place in "/tasks/other", f"/tasks/other?run={run}":
            assert refusal(await acme.get(place)) == (404, "task_not_found")
        too_large = anonymous(metadata={"note": "x" * 2**16})
        assert refusal(await acme.post("/tasks?wait=false", json=too_large))[0] == 413

        deployment.worker("restore", wait=False)

        async def rejection():
            response = await acme.get(places[1])
            return response.status_code != 202 and refusal(response)

        assert await eventually(rejection) == (409, "id_conflict")
        assert (await acme.get(places[0])).status_code == 202


async def test_stopping_cuts_waiting_calls_short_and_loses_no_task(pipeline, client, monkeypatch):
    monkeypatch.setattr(server, "_DRAIN_SECONDS", 0.1)
    release, asked = threading.Event(), anonymous(model="scripted")
    pipeline.model_server.script = lambda call: release.wait(120) and None
    async with AsyncExitStack() as exits:
        async with serving_here(client) as url:
            acme = await exits.enter_async_context(calling(url, "acme"))
            waiting = asyncio.create_task(acme.post("/tasks", json=asked))
            await eventually(lambda: pipeline.model_server.calls)
            await exits.enter_async_context(acme.stream("GET", f"/tasks/{asked['id']}/events"))
        assert refusal(await waiting) == (503, "server_stopping")
    release.set()
    *_, outcome = [one async for one in client.follow(asked["id"], tenant="acme")]
    assert outcome.status == "completed"
