import asyncio
import json
import os
import shutil
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.operations import Site, perform, raises, tool


@pytest.fixture(params=["bubblewrap", "docker"])
def python(request):
    if request.param == "bubblewrap":
        if not shutil.which("bwrap"):
            pytest.skip("needs bubblewrap")
        return lambda **limits: tool("code", **limits)
    if not (image := os.environ.get("CITESTREAM_TEST_IMAGE")):
        pytest.skip("needs a Docker engine, and a pulled Python image in CITESTREAM_TEST_IMAGE")
    return lambda **limits: tool("code", image=image, **limits)


async def test_code_gets_its_data_and_returns_what_it_prints(python):
    code = "import statistics; print(statistics.mean(data['totals']), data['unit'])"
    done = await perform(python(), code=code, data={"totals": [1, 2, 6], "unit": "€"})
    assert done.result == {"stdout": "3 €\n", "stderr": ""}


LOOK_AROUND = """
import json, os, socket
def works(action):
    try:
        action()
    except OSError:
        return False
    return True
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(json.dumps({
    "root": os.getuid() == 0,
    "capabilities": int(status["CapEff"], 16) | int(status["CapBnd"], 16),
    "environment": "SHOP_TOKEN" in os.environ,
    "host file": works(lambda: open(data["file"]).read()),
    "network": works(lambda: socket.create_connection(("127.0.0.1", data["port"]), 1)),
    "writable root": works(lambda: open("/new", "w")),
    "no scratch": not works(lambda: open("new", "w")),
}))
"""


async def test_code_has_nothing_of_the_host(python, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "tok-123")
    with Site() as site, tempfile.NamedTemporaryFile() as file:
        Path(file.name).chmod(0o644)
        done = await perform(
            python(), code=LOOK_AROUND, data={"file": file.name, "port": site.port}
        )
    found = json.loads(done.result["stdout"])
    assert len(found) == 7 and not any(found.values()), found


FORK = """
import os, time
for _ in range(40):
    if not os.fork():
        time.sleep(30)
"""


@pytest.mark.parametrize(
    ("code", "error", "cause"),
    [
        ("1 / 0", "code_failed", "ZeroDivisionError"),
        ("def (", "code_failed", "SyntaxError"),
        ("x = bytearray(2**29)", "code_failed", "MemoryError"),
        (FORK, "code_failed", "BlockingIOError"),
        ("open('big', 'wb').write(bytes(2**26))", "code_failed", "OSError"),
        ("while True: pass", "code_failed", "CPU"),
        ("while True: print('x' * 999)", "response_too_large", "64 KiB"),
    ],
    ids=["raises", "syntax", "memory", "processes", "disk", "cpu", "output"],
)
async def test_code_that_fails_or_passes_a_limit_is_a_plain_failure(python, code, error, cause):
    with raises(error) as caught:
        await perform(python(cpu_seconds=1, timeout=60), code=code)
    assert cause in caught.value.message


async def test_endless_code_is_stopped_and_leaves_nothing_running(python):
    running = asyncio.create_task(perform(python(timeout=2), code="import time; time.sleep(99)"))
    seen = set()
    while not running.done():
        seen |= set(psutil.Process().children(recursive=True))
        await asyncio.sleep(0.1)
    with raises("code_timeout"):
        await running
    await asyncio.sleep(0.5)
    left = [each for each in seen if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
    assert seen and not [each for each in left if "<code>" in " ".join(each.cmdline())]


@pytest.mark.parametrize("settings", [{}, {"image": "python:3.12-slim"}])
async def test_with_no_sandbox_nothing_runs(tmp_path, monkeypatch, settings):
    monkeypatch.setenv("PATH", str(tmp_path))
    with raises("sandbox_unavailable"):
        await perform(tool("code", **settings), code=f"open('{tmp_path}/ran', 'w')")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("ending", ["1 / 0", "import os; os._exit(3)", "while True: pass"])
async def test_what_was_printed_before_a_failure_is_kept(python, ending):
    with raises("code_failed") as caught:
        await perform(python(cpu_seconds=1, timeout=60), code=f"print(6 * 7, 'rows')\n{ending}")
    assert "42 rows" in caught.value.message


THREADS = """
import threading
end, started = threading.Event(), 0
try:
    while True:
        threading.Thread(target=lambda: (bytes(9999), end.wait())).start()
        started += 1
except RuntimeError:
    end.set()
print(started)
"""


async def test_code_gets_as_many_threads_as_its_setting_says(python):
    assert (await perform(python(timeout=60), code=THREADS)).result["stdout"] == "16\n"
