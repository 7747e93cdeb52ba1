"""What a caller of `citestream serve` may reach, and what it is never told."""

import secrets

import httpx

from tests.support.model_server import Reply
from tests.support.pipeline import NOTE, request
from tests.support.serving import TOKENS, anonymous, post, refusal

REFUSED = Reply(status=401, body={"error": {"message": "The key sk-abc is wrong."}})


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
