import asyncio
import gzip
import json
import logging
import threading
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.operations.arguments import check_path, fill_path
from citestream.schemas.errors import CitestreamError, Outage, RetryableError
from tests.support.operations import TEXT, Site, Tickets, ask, perform, raises, tool


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def tickets(tmp_path):
    with Tickets(tmp_path / "tickets.db") as tickets:
        yield tickets


async def test_arguments_stay_text_in_the_path_and_the_query(site):
    site.routes["/orders/a%3Fb%23c"] = 200, {"state": "shipped"}
    parameters = {"order": TEXT, "note": TEXT}
    orders = tool("http", origin=site.origin, path="/orders/{order}", parameters=parameters)
    done = await perform(orders, order="a?b#c", note="x&admin=1")
    assert done.result == {"status": 200, "body": {"state": "shipped"}}
    assert site.seen[0][1] == "/orders/a%3Fb%23c?note=x%26admin%3D1"


async def test_a_post_carries_json_and_the_key(site):
    site.routes["/"] = 201, "Créé"
    hook = tool("http", origin=site.origin, method="POST", parameters={"text": TEXT})
    assert (await perform(hook, "k1", text="Grüße")).result == {"status": 201, "body": "Créé"}
    [(_, _, headers, body)] = site.seen
    assert (headers["Idempotency-Key"], json.loads(body)) == ("k1", {"text": "Grüße"})


@pytest.mark.parametrize("order", ["..", ".", "", "../admin", "%2e%2e", "a\\b", "..;x"])
async def test_a_path_that_escapes_is_refused(site, order):
    orders = tool("http", origin=site.origin, path="/orders/{order}", parameters={"order": TEXT})
    with raises("path_escapes"):
        await perform(orders, order=order)
    assert not site.seen


@given(st.text(st.sampled_from("./\\%2eEfF?#{}x é"), max_size=8))
def test_an_accepted_value_is_exactly_one_segment(value):
    try:
        check_path("/a/{x}/b", {"x": value})
    except CitestreamError:
        return
    _, first, middle, last = unquote(fill_path("/a/{x}/b", {"x": value})).split("/")
    assert (first, middle, last) == ("a", value, "b") and middle not in ("", ".", "..")


@pytest.mark.parametrize(("method", "kind"), [("GET", CitestreamError), ("POST", RetryableError)])
async def test_a_redirect_is_not_followed(site, method, kind):
    with Site() as other:
        site.routes["/"] = 307, "", {"Location": other.origin}
        with raises("redirect_refused", kind):
            await perform(tool("http", origin=site.origin, method=method))
        assert not other.seen


async def test_a_long_reply_fails_a_read_but_not_an_effect(site):
    site.routes["/"] = 200, "x" * 65536
    assert len((await perform(tool("http", origin=site.origin))).result["body"]) == 65536
    site.routes["/"] = 200, "x" * 65537
    with raises("response_too_large"):
        await perform(tool("http", origin=site.origin))
    assert (await perform(tool("http", origin=site.origin, method="POST"))).result["bodyTooLarge"]


@pytest.mark.parametrize(
    ("answer", "code", "kind"),
    [
        ((422, "No"), "receiver_refused", CitestreamError),
        ((429, "Later"), "receiver_unavailable", Outage),
        ((503, "Upstream reset"), "ambiguous_reply", RetryableError),
        (None, "ambiguous_reply", RetryableError),
    ],
)
async def test_a_failure_says_whether_it_can_have_had_an_effect(site, answer, code, kind):
    site.routes["/"] = answer
    with raises(code, kind):
        await perform(tool("http", origin=site.origin, method="POST"))


async def test_silence_is_unclear_and_a_closed_port_is_not(site):
    release = threading.Event()
    site.routes["/"] = lambda _: release.wait() and None
    with raises("tool_timeout", RetryableError):
        await perform(tool("http", origin=site.origin, method="POST", timeout=1))
    release.set()
    site.stop()
    with raises("receiver_unavailable", Outage):
        await perform(tool("http", origin=site.origin, method="POST"))


async def test_secrets_that_a_receiver_repeats_are_blanked(site, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("SHOP_TOKEN", "Bearer tok-123")
    hook = tool(
        "http",
        origin=site.origin,
        path="/{hook}",
        secrets={"hook": "hook-456"},
        headers={"Authorization": {"env": "SHOP_TOKEN"}},
        public_headers={"X-Shop": "north"},
    )
    site.routes["/hook-456"] = lambda sent: (200, [sent["Authorization"][7:], sent["X-Shop"]])
    assert (await perform(hook)).result["body"] == ["[secret]", "north"]
    site.routes["/hook-456"] = 401, "tok-123 may not use /hook-456"
    with raises("receiver_refused") as caught:
        await perform(hook)
    assert caught.value.message.endswith("[secret] may not use /[secret]")
    assert "hook-456" not in caplog.text + repr(hook)


async def test_a_secret_that_json_escapes_is_blanked_in_an_error(site):
    site.routes["/"] = lambda sent: (401, {"bad": sent["X-Key"]})
    with raises("receiver_refused") as caught:
        await perform(tool("http", origin=site.origin, headers={"X-Key": 'tok"12\\3'}))
    assert caught.value.message.endswith('{"bad": "[secret]"}')


@pytest.mark.parametrize("answer", [(404, "Not found"), (404, {"detail": "?"}), (200, "<html>")])
async def test_a_mistyped_status_path_is_not_taken_for_an_answer(site, answer):
    site.routes["/seen/k1"] = answer
    with pytest.raises(CitestreamError):
        await ask(tool("http", origin=site.origin, method="POST", status="/seen/{key}"), "k1")


async def test_an_update_is_checked_and_can_be_asked_about(tickets):
    update, change = tool(**tickets.table()), {"record": "T-42", "status": "closed"}
    assert await ask(update, "k1", **change) is None
    done = await perform(update, "k1", **change)
    assert done.result == {"id": "T-42", "status": "closed", "notes": "", "version": 2}
    assert await ask(update, "k1", **change) == await perform(update, "k1", **change) == done


@pytest.mark.parametrize(
    "body", [{"ok": True}, {"id": "T-7", "status": "closed"}, {"id": "T-42", "status": "open"}]
)
async def test_a_yes_that_does_not_show_the_update_is_not_believed(tickets, body):
    tickets.faults = [lambda _: (200, body)]
    with raises("receipt_mismatch", RetryableError):
        await perform(tool(**tickets.table()), record="T-42", status="closed")


async def test_a_record_may_lie_deeper_in_the_reply(tickets):
    tickets.faults = [lambda _: (200, {"ticket": {"id": 7, "notes": "Hi"}})]
    done = await perform(tool(**tickets.table(record_at=["ticket"])), record="7", notes="Hi")
    assert done.result["ticket"]["id"] == 7


@pytest.mark.parametrize("change", [{}, {"owner": "eve"}, {"status": "deleted"}])
async def test_only_configured_fields_and_values_are_sent(tickets, change):
    with raises("bad_arguments"):
        await perform(tool(**tickets.table()), record="T-42", **change)
    assert not tickets.patches


async def fetched(header, body, **settings):
    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(f"HTTP/1.0 200 OK\r\n{header}\r\n\r\n".encode() + body)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        origin = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        return await perform(tool("http", origin=origin, **settings))


async def test_a_body_that_is_not_text_comes_whole_as_a_file_unless_it_holds_a_secret():
    pdf, secret = b"%PDF-1.7\n\xe2\xe3\x00\xff", {"X-Key": "tok-123"}
    done = await fetched("Content-Type: application/pdf", pdf, headers=secret)
    assert done.result == {"status": 200, "body": None, "file": "response.pdf"}
    assert done.files == {"response.pdf": pdf}
    done = await fetched("Content-Type: application/pdf", pdf + b"tok-123", headers=secret)
    assert (done.result["withheld"], done.files) == (["response.pdf"], {})


async def test_a_body_that_was_compressed_unasked_is_inflated_up_to_the_cap():
    done = await fetched("Content-Encoding: gzip", gzip.compress(b'{"state": "shipped"}'))
    assert done.result["body"] == {"state": "shipped"}
    with raises("response_too_large"):
        await fetched("Content-Encoding: gzip", gzip.compress(bytes(2**24)))


async def test_a_figure_that_a_float_cannot_hold_is_kept_as_text(site):
    site.routes["/"] = 200, "[12345678901234567.89, 19.90, 1e999, 123456789012345678901]"
    body = (await perform(tool("http", origin=site.origin))).result["body"]
    assert body == ["12345678901234567.89", 19.9, "1e999", 123456789012345678901]
