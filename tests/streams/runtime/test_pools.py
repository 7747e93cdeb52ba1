import asyncio
import os
import sys
import time
from functools import partial

import pytest

from citestream.schemas import CitestreamError
from citestream.streams import Settings
from citestream.streams.runtime.services import Pools


async def in_pool(call, **settings):
    pool = Pools.of(Settings(**settings)).slow
    try:
        return await pool.run(call)
    finally:
        await pool.close()


async def test_a_process_that_opens_files_gets_no_key_but_those_it_is_given(monkeypatch):
    keys = ["CITESTREAM_API_KEY", "OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "HF_TOKEN", "MY_OCR"]
    for name in keys:
        monkeypatch.setenv(name, "secret")
    call = partial(os.path.expandvars, " ".join(f"${name}" for name in keys))
    assert (await in_pool(call, pool_environment=["MY_OCR"])).count("secret") == 1


@pytest.mark.parametrize("debug", [False, True])
async def test_an_exceptions_message_reaches_the_log_only_when_debugging(capfd, debug):
    with pytest.raises(CitestreamError) as raised:
        await in_pool(partial(int, "a confidential sentence"), debug=debug)
    assert "ValueError" in raised.value.message
    assert "confidential" not in raised.value.message
    assert ("confidential" in capfd.readouterr().err) is debug


async def test_a_process_that_has_grown_is_replaced(monkeypatch):
    monkeypatch.setattr("citestream.streams.runtime.processes.pool._GROWN_BYTES", 0)
    monkeypatch.setattr("citestream.streams.runtime.processes.pool._MEASURE_EVERY", 0)
    pool, pid = Pools.of(Settings()).slow, partial(os.getpid)
    try:
        first, second = [await pool.run(pid) for _ in range(2)]
        await pool.run(partial(exec, "import sys; sys.leaked = b'x' * 2**27", {}))
        assert first == second != await pool.run(pid)
    finally:
        await pool.close()


@pytest.mark.parametrize(
    ("bad", "code"), [(partial(int, "x"), "internal_error"), (partial(os._exit, 1), "process_died")]
)
async def test_brief_calls_go_together_and_one_that_fails_takes_no_other(bad, code):
    pool = Pools.of(Settings(processes=2)).slow

    def together(*calls):
        running = (pool.run(call, is_brief=True) for call in calls)
        return asyncio.gather(*running, return_exceptions=True)

    try:
        assert len(set(await together(*[partial(os.getpid)] * 4))) == 1
        first, failure, last = await together(partial(abs, -1), bad, partial(abs, -2))
        assert (first, failure.code, last) == (1, code, 2)
    finally:
        await pool.close()


async def test_a_brief_call_that_hangs_holds_up_no_other():
    pool = Pools.of(Settings(processes=2)).slow
    hung = asyncio.create_task(pool.run(partial(time.sleep, 3600), is_brief=True))
    try:
        for number in (1, 2):
            assert await pool.run(partial(abs, -number), is_brief=True) == number
        assert not hung.done()
    finally:
        hung.cancel()
        await pool.close()


async def test_a_call_takes_the_process_that_is_free_first():
    pool, pid = Pools.of(Settings(processes=2)).slow, partial(os.getpid)
    try:
        warm = await pool.run(pid)
        pool._command = [sys.executable, "-c", "import time; time.sleep(3600)"]
        assert await asyncio.gather(pool.run(pid), pool.run(pid)) == [warm, warm]
    finally:
        await pool.close()


async def test_a_process_that_cannot_start_fails_the_call():
    pool = Pools.of(Settings()).slow
    pool._command = [sys.executable, "-c", "pass"]
    with pytest.raises(CitestreamError) as raised:
        await pool.run(partial(os.getpid))
    assert raised.value.code == "process_died"
