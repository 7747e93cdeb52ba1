"""The blob store waits only for what can mend, and says "deleted" only of what is gone."""

import asyncio
import errno
import os
import subprocess
import sys
import tempfile
import threading

import pytest

from citestream.schemas.errors import CitestreamError, Outage
from citestream.streams.runtime.blobs import durable
from citestream.streams.runtime.blobs.copies import Copies
from citestream.streams.runtime.blobs.layout import closing
from citestream.streams.runtime.blobs.store import Blobs
from citestream.streams.runtime.retry import OutageRetry
from tests.support.memory import quotes, rare_word, refusal, someone
from tests.support.pipeline import eventually, request
from tests.support.services import S3, free_port


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(seaweed, monkeypatch):
    for name, value in seaweed.environment.items():
        monkeypatch.setenv(name, value)
    return seaweed


def store(url, wait=None):
    import s3fs

    s3fs.S3FileSystem.clear_instance_cache()  # An instance keeps the credentials that it first saw.
    return Blobs(str(url), OutageRetry(wait))


def versions(files, bucket):
    page = files.call_s3("list_object_versions", Bucket=bucket)
    return [one["Key"] for one in page.get("Versions", []) + page.get("DeleteMarkers", [])]


@pytest.mark.parametrize(
    ("error", "raised", "code"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), Outage, "blobs_unavailable"),
        (OSError(errno.EIO, "Input/output error"), Outage, "blobs_unavailable"),
        (OSError(errno.EROFS, "Read-only file system"), CitestreamError, "blobs_refused"),
        (TypeError("ours"), TypeError, None),
    ],
)
async def test_only_an_outage_is_waited_for(tmp_path, monkeypatch, error, raised, code):
    def fail(*_):
        raise error

    monkeypatch.setattr(durable, "create", fail)
    with pytest.raises(raised, match=error.args[-1]) as caught:
        await store(tmp_path, 0 if raised is Outage else None).put("acme", b"text")
    assert getattr(caught.value, "code", None) == code


async def test_a_write_that_is_cancelled_cannot_land_later(monkeypatch):
    blobs, began, go = store(f"memory://{rare_word()}"), threading.Event(), threading.Event()
    upload = blobs._backend._upload
    monkeypatch.setattr(blobs._backend, "_upload", lambda *a: (began.set(), go.wait(), upload(*a)))
    writing = asyncio.create_task(blobs.write({"acme/a": b"text"}))
    await asyncio.to_thread(began.wait)
    writing.cancel()
    ended, _ = await asyncio.wait([writing], timeout=0.01)
    go.set()
    await asyncio.wait([writing])
    assert not ended and writing.cancelled()
    assert await blobs.find("acme/a") == b"text"


def test_local_copies_are_private_and_go_once_their_process_is_dead(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    killed = (
        f"import os; from {Copies.__module__} import Copies; "
        "(own := Copies()).folder.joinpath('evidence').touch(); os._exit(0)"
    )
    live = Copies()
    subprocess.run([sys.executable, "-c", killed], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert len(list(tmp_path.rglob("evidence"))) == 1
    later = Copies()
    assert set(tmp_path.iterdir()) == {live.folder, later.folder}
    assert later.folder.stat().st_mode & 0o077 == 0


async def test_a_path_that_is_refused_fails_its_task_and_stops_no_worker(tmp_path):
    blobs = store(tmp_path)
    await blobs.bind_to_log("log")
    (tmp_path / "acme").write_text("A file, where a folder should be.")
    stopping = blobs.watch_for_refusal()
    assert await refusal(blobs.put("acme/tasks/t", b"text")) == "blobs_refused"
    assert not stopping.done()


@pytest.mark.parametrize(
    ("url", "environment"),
    [
        ("s3://citestream/blobs", {"AWS_SECRET_ACCESS_KEY": "wrong"}),
        ("s3://no-such-bucket/blobs", {}),
        ("s3://not a bucket/blobs", {}),
        ("s3://citestream/blobs", {"AWS_ENDPOINT_URL": "not a url"}),
    ],
)
async def test_s3_that_refuses_us_fails_at_once(s3, monkeypatch, url, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert await refusal(store(url).find("acme/x")) == "blobs_refused"


async def test_s3_that_is_down_is_an_outage(s3, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    assert await refusal(store(s3.url, 0).find("acme/x")) == "blobs_unavailable"


async def test_deleting_takes_every_version_and_no_neighbour(s3):
    files = s3.filesystem()
    files.mkdir(bucket := rare_word())
    files.make_bucket_versioned(bucket)
    blobs = store(f"s3://{bucket}")
    for content in (b"first", b"second"):
        await blobs.write(dict.fromkeys(["t-1/a", "t-1/b/c", "t-10/a", "m-1", "m-10"], content))
    files.rm_file(f"{bucket}/t-1/a")
    await blobs.delete("t-1/")
    await blobs.delete("m-1")
    assert set(versions(files, bucket)) == {"t-10/a", "m-10"}


async def test_deletes_that_s3_refuses_are_reported_hold_up_nothing_and_can_be_made_good(
    s3, deploy
):
    files, ana, ben, text = s3.filesystem(), someone(), someone(), f"Apple {rare_word()}."
    files.call_s3("create_bucket", Bucket=(bucket := rare_word()), ObjectLockEnabledForBucket=True)
    deployment = deploy(blobs=f"s3://{bucket}/blobs")
    deployment.worker()
    store(s3.url)

    def hold(status):
        for one in held:
            place = {"Bucket": bucket, "Key": one["Key"], "VersionId": one["VersionId"]}
            files.call_s3("put_object_legal_hold", **place, LegalHold={"Status": status})

    async with deployment.client() as client:
        digest = (await client.remember(text=text, **ana)).sources[0].sha256
        files.pipe_file(f"{bucket}/blobs/{closing('acme', digest)}", b"")
        listed = files.call_s3("list_object_versions", Bucket=bucket, Prefix="blobs/acme/sources/")
        held = listed["Versions"]
        hold("ON")
        for _ in range(2):
            assert await refusal(client.forget(all=True, hard=True, **ana)) == "not_erased"
        assert quotes(await client.recall("apple", **ana)) == []
        await client.remember(text=text, **ben)

        hold("OFF")
        for one in (ana, ben):
            assert (await client.forget(all=True, hard=True, **one)).tasks == 1
    assert [key for key in versions(files, bucket) if "/acme/" in key] == []


async def test_a_worker_that_the_whole_store_refuses_stops_and_loses_nothing(deploy, tmp_path):
    deployment = deploy()
    worker, away = deployment.worker(drain_seconds=0.1), tmp_path / "away"
    deployment.blobs.rename(away)
    deployment.blobs.write_text("A file, where the store should be.")
    run = await deployment.produce(request())
    assert await eventually(worker.process.poll) == 1
    assert "blobs_refused" in worker.log.read_text()

    deployment.blobs.unlink()
    away.rename(deployment.blobs)
    deployment.worker()
    assert (await deployment.answer(run)).status == "completed"
