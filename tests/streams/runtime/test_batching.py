"""Records at work together share their calls, and one's failure is not another's."""

import asyncio
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citestream.streams.runtime import batching
from citestream.streams.runtime.batching import Batcher, Beat, on_the_beat
from citestream.streams.runtime.blobs import durable
from citestream.streams.runtime.blobs.backend import Conflict, Write
from citestream.streams.runtime.slots import Share
from tests.support.pipeline import eventually


async def test_a_crowd_shares_one_call_and_another_tenant_waits_for_no_beat(monkeypatch):
    monkeypatch.setattr(batching, "_PAUSE_PER_RECORD", 1e-9)
    beat, calls, release = Beat(), [], asyncio.Event()

    async def echo(questions):
        calls.append(questions)
        return questions

    ask = Batcher(echo)

    async def record(tenant):
        with beat.joined(Share(tenant)):
            await release.wait()
            await on_the_beat()
            return await ask(tenant)

    records = [asyncio.create_task(record(tenant)) for tenant in ["bulk"] * 40 + ["lone"]]
    await asyncio.sleep(0)
    release.set()
    assert await asyncio.gather(*records) == ["bulk"] * 40 + ["lone"]
    assert "lone" in calls[0]
    assert calls[1:] == [["bulk"] * 33]


NAMES = st.sampled_from(["a/one", "a/two", "b/c/one", "top"])
FILES = st.dictionaries(NAMES, st.sampled_from([b"", b"x", b"yy"]), min_size=1, max_size=1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(FILES, st.booleans()), max_size=12))
def test_a_batch_leaves_what_its_writes_would_one_by_one(tmp_path_factory, writes):
    root, expected, conflicts = tmp_path_factory.mktemp("disk"), {}, []
    for files, replace in writes:
        [(name, data)] = files.items()
        conflicts.append(not replace and expected.get(name, data) != data)
        expected[name] = expected[name] if conflicts[-1] else data

    batch = [Write({f"{root}/{k}": v for k, v in files.items()}, mode) for files, mode in writes]
    errors = durable.write_together(batch, lambda: None)
    assert [isinstance(error, Conflict) for error in errors] == conflicts
    left = {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}
    assert left == expected


@pytest.mark.parametrize("count", [2, 20])
def test_bytes_are_flushed_before_they_are_named_and_names_before_the_end(
    tmp_path, monkeypatch, count
):
    named_at_flush = []

    def flush(_descriptor):
        named_at_flush.append(len(list(tmp_path.glob("*/file"))))

    monkeypatch.setattr(os, "fsync", flush)
    monkeypatch.setattr(durable, "_syncfs", flush)
    (tmp_path / "blocked").write_text("A file, where a folder should be.")
    names = ["blocked", *map(str, range(count))]
    batch = [Write({f"{tmp_path}/{name}/file": b"text"}) for name in names]
    refused, *others = durable.write_together(batch, lambda: None)
    assert isinstance(refused, NotADirectoryError)
    assert not any(others)
    assert named_at_flush == ([0, 0, 2, 2] if count == 2 else [0, 20])


async def test_what_is_posted_goes_with_the_next_question_or_else_alone():
    calls = []

    async def echo(questions):
        calls.append(questions)
        return questions

    ask = Batcher(echo)
    ask.post("release")
    await ask("take")
    ask.post("last")
    await eventually(lambda: calls[1:])
    assert calls == [["release", "take"], ["last"]]
