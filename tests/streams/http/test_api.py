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
from tests.support.pipeline import EXAMPLES, NOTE, eventually, request
from tests.support.services import free_port
from tests.support.serving import (
    UPLOAD_LIMIT,
    anonymous,
    calling,
    post,
    refusal,
    serving_here,
)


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


async def test_an_upload_is_written_as_it_comes_and_refused_past_the_limit(pipeline, acme):
    def partial_bytes():
        return sum(file.stat().st_size for file in (pipeline.blobs / "acme/uploads").glob(".*"))

    async def body():
        yield bytes(UPLOAD_LIMIT)
        await eventually(lambda: partial_bytes() > UPLOAD_LIMIT / 2)
        yield b"!"

    for content in body(), bytes(UPLOAD_LIMIT + 1):
        response = await acme.post("/uploads?name=big.txt", content=content)
        assert refusal(response) == (413, "limit_exceeded")
        assert "CITESTREAM_MAX_FILE_BYTES" in response.text
    assert partial_bytes() == 0
    assert (
        await acme.post("/uploads?name=big.txt", content=bytes(UPLOAD_LIMIT))
    ).status_code == 201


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
