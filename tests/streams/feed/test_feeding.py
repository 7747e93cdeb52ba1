import asyncio
import json
import math
import secrets
from contextlib import asynccontextmanager
from datetime import timedelta
from unittest.mock import AsyncMock

import pytest
import s3fs

from citestream.schemas import CitestreamError
from citestream.streams import Client, Selection
from citestream.streams.feed import feeding
from citestream.streams.feed.feeding import Feed
from citestream.streams.feed.places import Folder, place_at, survey
from citestream.streams.retention import freed
from citestream.streams.runtime.retry import OutageRetry
from citestream.streams.runtime.services import Pools, open_services
from citestream.streams.runtime.state.identity import establish
from tests.support.pipeline import EXAMPLES, NOTE, eventually
from tests.support.services import S3

BROKEN = b"%PDF-1.7\0broken\n%%EOF"


@pytest.fixture
def tenant():
    return f"t-{secrets.token_hex(4)}"


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


class Fed:
    """Each `once` and `watching` is a new start, that knows nothing of the last."""

    def __init__(self, client, place, tenant):
        self.client, self.place, self.tenant = client, place, tenant
        self.outcomes, self.notices = [], []

    def start(self):
        options = {"tenant": self.tenant, "mode": "ingest", "scope": {"user": "ana"}}
        self.outcomes = outcomes = []
        hear = lambda _, outcome: outcomes.append(outcome)  # noqa: E731
        return Feed(self.client, self.place, "inbox", options, hear, self.notices.append)

    @property
    def versions(self):
        assert all(one.status == "completed" for one in self.outcomes)
        return sorted((one.metadata["path"], one.metadata["version"]) for one in self.outcomes)

    async def once(self):
        await self.start().run(0.05, once=True)
        return self.versions

    @asynccontextmanager
    async def watching(self):
        running = asyncio.create_task(self.start().run(0.05))
        try:
            yield
        finally:
            running.cancel()
            with pytest.raises(asyncio.CancelledError):
                await running

    async def recalled(self, query):
        found = await self.client.recall(query, user="ana", tenant=self.tenant)
        return [(one.citation.name, one.citation.quote) for one in found.observations]


@pytest.fixture
def fed(client, inbox, tenant):
    return Fed(client, Folder(inbox), tenant)


async def test_documents_are_sent_once_and_nothing_else_is(fed, inbox, tmp_path):
    clutter = ["~$a.docx", ".a.txt.swp", ".~lock.a.odt#", "a.txt~", "#a.txt#", "~WRL0001.tmp"]
    clutter += ["b.pdf.crdownload", "b.pdf.part", ".git/config", "Thumbs.db"]
    for name in ["a.txt", "sub/a.txt", *clutter]:
        (inbox / name).parent.mkdir(exist_ok=True)
        (inbox / name).write_text("The fee is 100 euros.")
    (inbox / "empty.txt").touch()
    (tmp_path / "private.txt").write_text("The salary is 90,000.")
    (inbox / "link.txt").symlink_to(tmp_path / "private.txt")

    assert await fed.once() == [("a.txt", 1), ("sub/a.txt", 1)]
    skipped, link = fed.notices
    assert skipped.endswith(": #a.txt#, a.txt~, b.pdf.crdownload, b.pdf.part, ~WRL0001.tmp.")
    assert "link.txt" in link
    (inbox / "a.txt").touch()
    assert await fed.once() == []


async def test_a_watched_folders_skipped_file_is_told_of_once(fed, inbox):
    (inbox / "a.txt.bak").write_text("The fee is 100 euros.")
    async with fed.watching():
        await eventually(lambda: fed.notices)
        (inbox / "b.txt").write_text("The fee is 200 euros.")
        await eventually(lambda: fed.outcomes)
    assert fed.notices == ["Skipped as hidden, temporary or a backup: a.txt.bak."]


async def test_a_restart_reads_no_file_that_is_untouched(fed, inbox, monkeypatch):
    (inbox / "a.txt").write_text("The fee is 100 euros.")
    assert await fed.once()
    monkeypatch.setattr(fed.place, "open", pytest.fail)
    assert await fed.once() == []


async def test_a_change_a_change_back_and_a_rename_each_replace_the_last_version(fed, inbox):
    file, replaced = inbox / "fees.txt", None
    async with fed.watching():
        for number, fee in enumerate([100, 200, 100], 1):
            # As editors save: a new file takes the old one's place.
            (inbox / "fees.tmp").write_text(f"The fee is {fee} euros.")
            (inbox / "fees.tmp").replace(file)
            await eventually(lambda number=number: len(fed.outcomes) == number)
            outcome = fed.outcomes[-1]
            [evidence] = await fed.client.evidence(outcome)
            assert outcome.sources[0].replaces == evidence.replaces == replaced
            assert await fed.recalled("fee") == [("fees.txt", f"The fee is {fee} euros.")]
            replaced = f"{outcome.task_id}/file"
    file = file.rename(inbox / "prices.txt")
    assert await fed.once() == [("prices.txt", 4)]
    assert await fed.recalled("fee") == [("prices.txt", "The fee is 100 euros.")]
    file.write_text("The fee is 300 euros.")
    assert await fed.once() == [("prices.txt", 5)]
    answer = await fed.client.ask("What is the fee?", user="ana", tenant=fed.tenant)
    assert "300" in answer.analysis.data["answer"]


async def test_a_version_that_cannot_be_read_leaves_the_last_good_one_current(fed, inbox):
    for content, fee in (b"The fee is 100.", 100), (BROKEN, 100), (b"The fee is 300.", 300):
        (inbox / "fees.txt").write_bytes(content)
        await fed.start().run(0.05, once=True)
        assert len(fed.outcomes) == 1
        assert await fed.recalled("fee") == [("fees.txt", f"The fee is {fee}.")]


async def test_a_file_that_is_too_large_for_its_format_is_no_version(pipeline, inbox, tenant):
    settings = pipeline.settings.model_copy(update={"max_unpacked_bytes": 100})
    async with Client(settings) as client:
        fed = Fed(client, Folder(inbox), tenant)
        async with fed.watching():
            for number, text in enumerate(["The fee is 100.", "word " * 99, "The fee is 300."], 1):
                (inbox / "fees.tmp").write_text(text)
                (inbox / "fees.tmp").replace(inbox / "fees.txt")
                await eventually(lambda n=number: len(fed.outcomes) + len(fed.notices) == n)
        assert fed.versions == [("fees.txt", 1), ("fees.txt", 2)]
        assert await fed.recalled("fee") == [("fees.txt", "The fee is 300.")]


async def test_a_copy_whose_writer_cannot_be_seen_is_not_sent_without_its_end(fed, inbox):
    whole = (EXAMPLES / "nda.pdf").read_bytes()
    (inbox / "nda.pdf").write_bytes(whole[: len(whole) // 2])
    async with fed.watching():
        await eventually(lambda: fed.notices)
        (inbox / "nda.pdf").write_bytes(whole)
        await eventually(lambda: fed.outcomes)
    assert "end is missing" in fed.notices[0]
    assert fed.versions == [("nda.pdf", 1)]


async def test_text_that_breaks_off_is_given_the_time_to_go_on(fed, inbox, monkeypatch):
    monkeypatch.setattr(feeding, "_LONG_REST", 10**6)
    (inbox / "a.txt").write_text("The fee is 10")
    async with fed.watching():
        await eventually(lambda: fed.notices)
        (inbox / "a.txt").write_text("The fee is 100 euros.")
        await eventually(lambda: fed.outcomes)
    assert "in case a.txt is not finished" in fed.notices[0]
    assert fed.versions == [("a.txt", 1)]


async def test_the_finished_file_replaces_a_part_that_rested_for_long_enough(fed, inbox):
    (inbox / "a.txt").write_text("The fee is 10")
    assert await fed.once() == [("a.txt", 1)]
    with (inbox / "a.txt").open("a") as file:
        file.write("0 euros")
    assert await fed.once() == [("a.txt", 2)]
    assert await fed.recalled("fee") == [("a.txt", "The fee is 100 euros")]


async def test_a_copy_that_has_stalled_is_not_sent_until_it_ends(fed, inbox):
    async with fed.watching():
        with (inbox / "slow.txt").open("w") as file:
            print("The fee is", end="", file=file, flush=True)
            await eventually(lambda: fed.notices)
            file.write(" 100 euros.")
        await eventually(lambda: fed.outcomes)
    assert "open for writing" in fed.notices[0]
    assert fed.versions == [("slow.txt", 1)]
    assert await fed.recalled("fee") == [("slow.txt", "The fee is 100 euros.")]


async def test_a_file_that_grows_while_it_is_read_is_read_again(fed, inbox, monkeypatch):
    (file := inbox / "a.txt").write_text("The fee is")
    stamp = fed.place.stamp

    def grown(name):
        monkeypatch.undo()
        file.write_text("The fee is 100 euros.")
        return stamp(name)

    monkeypatch.setattr(fed.place, "stamp", grown)
    assert await fed.once() == [("a.txt", 1)]
    assert await fed.recalled("fee") == [("a.txt", "The fee is 100 euros.")]


async def test_a_forgotten_file_stays_so_through_restarts_and_renames(pipeline, fed, inbox):
    (file := inbox / "a.txt").write_text("The salary is 90,000.")
    await fed.once()
    await fed.client.forget(task_id=fed.outcomes[0].task_id, hard=True, tenant=fed.tenant)
    file.touch()
    assert await fed.once() == []
    file.rename(inbox / "b.txt")
    assert await fed.once() == []
    stored = [one for one in (pipeline.blobs / fed.tenant).rglob("*") if one.is_file()]
    assert not [one for one in stored if b"salary" in one.read_bytes()]


async def test_an_expired_file_stays_so_through_restarts_and_renames(
    pipeline, fed, inbox, monkeypatch
):
    (file := inbox / "a.txt").write_text("The salary is 90,000.")
    await fed.once()
    assert (await fed.client.expire(timedelta(0), tenant=fed.tenant)).tasks == 1
    # As when `requests` has been trimmed, and the marks of other expired tasks go.
    monkeypatch.setattr(freed, "_oldest_request", AsyncMock(return_value=math.inf))
    settings = pipeline.settings
    async with open_services(settings, OutageRetry(60), Pools.of(settings)) as services:
        await freed.drop_marks(services)
    file.touch()
    assert await fed.once() == []
    file = file.rename(inbox / "b.txt")
    assert await fed.once() == []
    file.write_text("The salary is 95,000.")
    assert await fed.once() == [("b.txt", 1)]


async def test_a_folder_that_goes_away_is_waited_for(fed, inbox):
    away = inbox.rename(inbox.with_name("away"))
    (away / "a.txt").write_text("The fee is 100 euros.")
    async with fed.watching():
        await eventually(lambda: fed.notices)
        away.rename(inbox)
        await eventually(lambda: fed.outcomes)
    assert fed.versions == [("a.txt", 1)]


async def test_a_new_start_knows_of_requests_that_no_worker_has_read(deploy, inbox, tenant):
    deployment = deploy()
    async with deployment.client() as client:
        await establish(deployment.settings, client._kafka, client._blobs, OutageRetry(60))
        for number, fee in enumerate([100, 200], 1):

            async def is_sent(count=number):
                return len(await deployment.records("requests")) >= count

            (inbox / "a.txt").write_text(f"The fee is {fee} euros.")
            async with Fed(client, Folder(inbox), tenant).watching():
                await eventually(is_sent)
    first, second = (json.loads(one.value) for one in await deployment.records("requests", tenant))
    assert second["sources"][0]["replaces"] == f"{first['id']}/file"


async def test_bad_files_are_named_and_hold_up_no_others(pipeline, client, inbox, tenant):
    (inbox / "good.txt").write_text(NOTE)
    (inbox / "broken.pdf").write_bytes(BROKEN)
    (inbox / "large.txt").write_text("word " * 1000)
    question = "--instruction", "How long does the agreement last?"
    options = "--once", "--json", "--every", "0.05", "--tenant", tenant
    result = pipeline.cli("feed", inbox, *options, *question, max_file_bytes=1000)
    outcomes = map(json.loads, result.stdout.splitlines())
    by_name = {one["metadata"]["path"]: one for one in outcomes}
    assert "two years" in by_name.pop("good.txt")["analysis"]["data"]["answer"]
    assert {name: one["status"] for name, one in by_name.items()} == {"broken.pdf": "failed"}
    assert result.returncode == 1 and "Not sent: large.txt" in result.stderr
    assert len(await client.select(Selection(tenant=tenant))) == 2


async def test_a_buckets_objects_are_sent_once_and_replaced(client, tenant, tmp_path, monkeypatch):
    with S3(tmp_path / "s3") as s3:
        for name, value in s3.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(s3fs.S3FileSystem, "cachable", False)  # Each test has its own server.
        files, inbox = s3.filesystem(), f"{s3.url}/inbox"
        for key in "inbox/a b.txt", "inbox/.hidden/c.txt", "inbox/d.part", "inbox-2/e.txt":
            files.pipe_file(f"{s3.bucket}/{key}", b"The fee is 100 euros.")
        fed = Fed(client, place_at(inbox, client.settings), tenant)
        assert await fed.once() == [("a b.txt", 1)]
        assert fed.notices == ["Skipped as hidden, temporary or a backup: .hidden/c.txt, d.part."]
        assert place_at(f"{inbox}/", client.settings).address == fed.place.address

        files.pipe_file(f"{s3.bucket}/inbox/a b.txt", b"The fee is 200 euros.")
        assert await fed.once() == [("a b.txt", 2)]
        assert await fed.recalled("fee") == [("a b.txt", "The fee is 200 euros.")]
        assert await fed.once() == []
        with pytest.raises(CitestreamError, match="Cannot read"):
            survey(place_at("s3://no-such-bucket/inbox", client.settings))
