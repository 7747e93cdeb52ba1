"""The browser and desktop tools, which take the same steps."""

import asyncio
import subprocess

import pytest

from citestream.schemas.errors import Outage, RetryableError
from tests.support.operations import (
    NOTES,
    Site,
    needs,
    notes_app,
    notes_site,
    perform,
    raises,
    tool,
    x_display,
)

pytestmark = needs("chromium")
GO = {"do": "goto", "value": "/"}
PNG = b"\x89PNG"


@pytest.fixture
def sites():
    with Site() as site, Site() as other:
        yield site, other


async def test_a_page_reaches_no_other_origin_and_gets_no_service_worker(sites):
    site, other = sites
    page = f"""<title>Shop</title><img src="{other.origin}/a"><img src="/hop">
        <iframe src="{other.origin}/b"></iframe><input type="password"><script>
        const socket = new WebSocket("ws://127.0.0.1:{other.port}/c");
        Promise.allSettled([
          fetch("{other.origin}/d", {{mode: "no-cors"}}), fetch("/hop", {{mode: "no-cors"}}),
          navigator.serviceWorker.register("/worker.js"), new Promise(end => socket.onclose = end),
        ]).then(() => document.body.insertAdjacentHTML("beforeend", "<p>Tried pass-123</p>"));
        </script>"""
    site.routes = {"/": (200, page), "/hop": (302, "", {"Location": f"{other.origin}/e"})}
    steps = [GO, {"do": "fill", "on": "input", "value": "{password}"}]
    steps.append({"do": "read", "on": "p", "value": "said"})
    shop = tool("browser", origin=site.origin, steps=steps, secrets={"password": "pass-123"})
    done = await perform(shop)
    assert done.result == {"title": "Shop", "read": {"said": "Tried [secret]"}}
    assert done.files["screenshot.png"].startswith(PNG)
    assert not other.seen
    assert "/worker.js" not in [path for _, path, *_ in site.seen]


async def test_a_click_that_is_redirected_away_is_blocked_and_unclear(sites):
    site, other = sites
    site.routes["/"] = 200, '<form method="post" action="/pay"><button>Pay</button></form>'
    site.routes["/pay"] = 303, "", {"Location": other.origin}
    steps = [GO, {"do": "click", "on": "button"}]
    with raises("navigation_blocked", RetryableError):
        await perform(tool("browser", origin=site.origin, steps=steps))
    assert not other.seen


async def test_a_step_that_finds_nothing_has_done_nothing(sites):
    sites[0].routes["/"] = 200, "<p>Closed</p>"
    steps = [GO, {"do": "click", "on": "button"}]
    with raises("step_failed") as caught:
        await perform(tool("browser", origin=sites[0].origin, steps=steps, step_timeout=0.3))
    assert caught.value.message.startswith("Step 2 (click)")


async def test_a_field_reads_as_what_it_shows(sites):
    sites[0].routes["/"] = (
        200,
        """<input id="a"><textarea id="b">Old</textarea>
        <select id="c"><option>Open<option selected value="2">Paid</select>
        <input id="d" type="checkbox" checked>""",
    )
    steps = [GO, *({"do": "fill", "on": on, "value": "A-17"} for on in ("#a", "#b"))]
    steps += [{"do": "read", "on": f"#{name}", "value": name} for name in "abcd"]
    done = await perform(tool("browser", origin=sites[0].origin, steps=steps))
    assert done.result["read"] == {"a": "A-17", "b": "A-17", "c": "Paid", "d": True}


async def test_a_dialog_is_accepted_only_if_the_step_expects_it_and_else_fails_it(sites):
    click = "if (confirm('Delete order 7?')) { alert('Gone'); document.title = 'Deleted' }"
    sites[0].routes["/"] = 200, f'<button onclick="{click}">Delete</button>'

    def deleting(**step):
        steps = [GO, {"do": "click", "on": "button", **step}]
        return perform(tool("browser", origin=sites[0].origin, steps=steps))

    done = await deleting(accept="Delete order")
    assert done.result == {"title": "Deleted", "read": {}, "alerts": ["Gone"]}
    with raises("step_failed", RetryableError) as caught:
        await deleting()
    assert "Delete order 7?" in caught.value.message


async def test_a_site_that_is_down_is_an_outage(sites):
    sites[0].stop()
    with raises("receiver_unavailable", Outage):
        await perform(tool(**notes_site(sites[0].origin)), title="A", text="B")


@pytest.fixture(scope="module")
def display():
    with x_display() as display:
        yield display


@needs("bwrap", "Xvfb", "xwininfo")
async def test_the_app_has_a_visible_window_and_saves_in_the_workspace(tmp_path, display):
    app = tool(**notes_app(tmp_path, display))
    saving = asyncio.create_task(perform(app, "k1", title="Pilot {text}", text="<b>Sheffield"))
    visible = False
    while not (visible or saving.done()):
        look = ["xwininfo", "-display", display, "-name", "Notes"]
        visible = b"IsViewable" in subprocess.run(look, capture_output=True).stdout
        await asyncio.sleep(0.02)
    done = await saving
    assert visible
    assert done.result["read"] == {"status": "Saved Pilot {text}"}
    saved = {file.name: file.read_bytes() for file in (tmp_path / "acme/task-1/k1").iterdir()}
    assert saved == done.files
    assert saved["note.txt"] == b"Pilot {text}\n\n<b>Sheffield\n"
    assert saved["screenshot.png"].startswith(PNG)


@needs("bwrap", "Xvfb")
async def test_the_app_neither_navigates_nor_writes_outside(tmp_path, display, sites):
    page, outside = tmp_path / "app/index.html", tmp_path / "outside"
    page.parent.mkdir()
    page.write_text(f'<a href="{sites[1].origin}">Help</a>{NOTES.read_text()}')
    (tmp_path / "root").mkdir()
    script = f'touch {outside} {page}.bak mine; exec chromium --app={page.as_uri()} "$@"'
    table = notes_app(tmp_path / "root", display, page) | {
        "command": ["sh", "-c", script, "app"],
        "origin": sites[0].origin,
        "parameters": {},
        "steps": [{"do": "click", "on": "a"}],
    }
    with raises("navigation_blocked", RetryableError):
        await perform(tool(**table), "k1")
    assert not sites[1].seen
    assert not outside.exists() and list(page.parent.iterdir()) == [page]
    assert (tmp_path / "root/acme/task-1/k1/mine").exists()


@needs("bwrap")
async def test_an_app_that_opens_no_window_is_an_outage(tmp_path):
    with raises("receiver_unavailable", Outage):
        table = notes_app(tmp_path, ":9999") | {"command": ["false"]}
        await perform(tool(**table), title="A", text="B")
