"""The browser and desktop tools, which take the same steps."""

import asyncio
import io
import subprocess
import threading

import pytest
from PIL import Image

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


async def test_a_screenshot_shows_no_secret_wherever_the_page_repeats_it(sites):
    page = """<body style="height: 2000px"><p style="margin-top: 900px; color: #00f">Welcome</p>
        <style>#css::after { content: attr(title) } .red * { color: red }</style>
        <div class="red"><p>You typed pass-123.</p><p><b>pass</b>-<i>123</i></p>
        <p style="width: 9px; white-space: nowrap; text-transform: uppercase">pass-123</p>
        <p id="css" title="pass-123"></p><input value="pass-123"><input placeholder="pass-123">
        <textarea>pass-123</textarea><select><option>pass-123</select>
        <p id="host"></p><svg height="20"><text y="15" fill="red">pass-123</text></svg>
        <iframe srcdoc="<p style='color: red'>pass-123"></iframe>
        <iframe sandbox srcdoc="<p style='color: red'>pass-123"></iframe></div>
        <style>::placeholder { color: red }</style>
        <script>host.attachShadow({mode: "closed"}).append("pass-123"); scrollTo(0, 850)</script>"""
    sites[0].routes["/"] = 200, page
    shop = tool("browser", origin=sites[0].origin, steps=[GO], secrets={"password": "pass-123"})
    shot = Image.open(io.BytesIO((await perform(shop)).files["screenshot.png"])).convert("RGB")
    colours = [colour for _, colour in shot.getcolors(2**24)]
    assert not [(r, g, b) for r, g, b in colours if r > 240 and max(g, b) < 60]
    assert [(r, g, b) for r, g, b in colours if b > 240 and max(r, g) < 60]


async def test_a_download_that_holds_a_secret_is_withheld(sites):
    links = '<a id="a" href="/a" download>A</a><a id="b" href="/b" download>B</a>'
    sites[0].routes = {"/": (200, links), "/a": (200, "key,pass-123"), "/b": (200, "total,7")}
    steps = [GO, *({"do": "download", "on": f"#{one}", "value": f"{one}.csv"} for one in "ab")]
    secrets = {"password": "pass-123"}
    done = await perform(tool("browser", origin=sites[0].origin, steps=steps, secrets=secrets))
    assert done.result["withheld"] == ["a.csv"]
    assert done.files.keys() == {"b.csv", "screenshot.png"}


def paying(site, *then, **settings):
    click = "fetch('/token').then(() => fetch('/pay', {method: 'POST'})); this.innerText = 'Sent'"
    site.routes["/"] = 200, f'<button onclick="{click}">Pay</button>'
    steps = [GO, {"do": "click", "on": "button"}, *then]
    return perform(tool("browser", origin=site.origin, steps=steps, **settings))


async def test_the_browser_stays_open_for_the_last_clicks_requests(sites):
    site, slow = sites[0], threading.Event()
    site.routes = {"/token": lambda _: slow.wait(1.5) or (200, {}), "/pay": (200, {})}
    await paying(site)
    assert ("POST", "/pay") in [seen[:2] for seen in site.seen]


SAVE = "() => fetch('/save', {method: 'POST'})"
LATE_SAVES = {
    "debounced": (f"field.oninput = () => setTimeout({SAVE}, 1600)", []),
    "periodic": (f"let n = 0; setInterval(() => field.value && ++n == 8 && ({SAVE})(), 200)", []),
    "shown first": (
        f"field.oninput = () => {{ fetch('/log', {{method: 'POST'}}); said.append('Saved');"
        f"setTimeout({SAVE}, 900) }}",
        [{"do": "expect", "on": "p", "value": "Saved"}],
    ),
}


@pytest.mark.parametrize("saving", LATE_SAVES)
async def test_the_browser_stays_open_for_a_page_that_saves_on_a_timer(sites, saving):
    site, (script, then) = sites[0], LATE_SAVES[saving]
    lazy = '<iframe src="/map" loading=lazy style="margin-top: 9000px"></iframe>'
    page = f"<input id=field><p id=said></p>{lazy}<script>{script}</script>"
    site.routes = {"/": (200, page), "/save": (200, {})}
    steps = [GO, {"do": "fill", "on": "input", "value": "Paid"}, *then]
    await perform(tool("browser", origin=site.origin, steps=steps, step_timeout=3))
    assert ("POST", "/save") in [seen[:2] for seen in site.seen]


@pytest.mark.parametrize("answer", [None, (500, {}), "never"], ids=["cut", "500", "never"])
async def test_a_last_click_whose_request_does_not_succeed_is_unclear(sites, answer):
    site, release = sites[0], threading.Event()
    site.routes["/pay"] = (lambda _: release.wait() and None) if answer == "never" else answer
    try:
        with raises("ambiguous_reply", RetryableError):
            await paying(site, step_timeout=3)
    finally:
        release.set()


async def test_an_expect_after_the_last_click_decides_whether_it_worked(sites):
    done = await paying(sites[0], {"do": "expect", "on": "button", "value": "Sent"})
    assert done.result == {"title": "", "read": {}}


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
async def test_a_secret_that_the_app_draws_or_exports_is_kept_nowhere(tmp_path, display):
    (page := tmp_path / "app/index.html").parent.mkdir()
    page.write_text("""<a href="data:,pass-7Kq2vX" download>Export</a><canvas id="own"></canvas>
        <script>const pen = own.getContext("2d"); pen.font = "20px sans-serif";
        pen.fillText("Key pass-7Kq2vX", 9, 40)</script>""")
    (root := tmp_path / "root").mkdir()
    steps = [{"do": "download", "on": "a", "value": "key.txt"}]
    table = {"parameters": {}, "steps": steps, "secrets": {"password": "pass-7Kq2vX"}}
    done = await perform(tool(**notes_app(root, display, page) | table), "k1")
    assert done.result["withheld"] == ["key.txt", "screenshot.png"]
    assert not list((root / "acme/task-1/k1").iterdir())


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
        "step_timeout": 3,
    }
    with raises("navigation_blocked", RetryableError):
        await perform(tool(**table), "k1")
    assert not sites[1].seen
    assert not outside.exists() and list(page.parent.iterdir()) == [page]
    assert (tmp_path / "root/acme/task-1/k1/mine").exists()


@needs("bwrap", "Xvfb", "xwininfo", "bash")
async def test_the_app_gets_its_own_display_and_no_network_but_its_origin(
    tmp_path, display, sites, monkeypatch
):
    site, other = sites
    monkeypatch.setenv("DISPLAY", display)
    site.routes["/"] = 200, "<p onclick='this.innerText = navigator.onLine'>Ask</p>"
    # As an Electron main process might.
    script = f"""(echo 'GET / HTTP/1.0\n' > /dev/tcp/127.0.0.1/{other.port}) && touch network
        exec chromium --app={site.origin} "$@" """
    steps = [{"do": "click", "on": "p"}, {"do": "read", "on": "p", "value": "online"}]
    table = {"command": ["bash", "-c", script, "app"], "root": str(tmp_path), "steps": steps}
    table["step_timeout"] = 3
    reading = asyncio.create_task(perform(tool("desktop", origin=site.origin, **table), "k1"))
    windows = set()
    while not reading.done():
        look = ["xwininfo", "-display", display, "-root", "-children"]
        windows.add(b" 0 children" not in subprocess.check_output(look))
        await asyncio.sleep(0.1)
    assert (await reading).result["read"] == {"online": "true"}
    reached = (tmp_path / "acme/task-1/k1/network").exists()
    assert (reached, windows) == (False, {False})


@needs("bwrap")
async def test_an_app_that_opens_no_window_is_an_outage(tmp_path):
    with raises("receiver_unavailable", Outage):
        table = notes_app(tmp_path, ":9999") | {"command": ["false"]}
        await perform(tool(**table), title="A", text="B")
