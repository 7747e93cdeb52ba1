import asyncio
import os

import pytest

from citestream.schemas.errors import Outage
from tests.support.operations import ask, perform, raises, tool


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "root/acme/task-1").mkdir(parents=True)
    return tmp_path / "root/acme/task-1"


@pytest.fixture
def read(folder):
    return tool("files", root=str(folder.parents[1]), names=["notes.md"])


@pytest.fixture
def write(read):
    return read.model_copy(update={"writes": True})


async def test_an_output_is_written_once_and_never_changes(folder, read, write):
    note = {"name": "notes.md", "content": "Grüße"}
    assert await ask(write, "k1", **note) is None
    done = await perform(write, **note)
    assert await ask(write, "k1", **note) == await perform(write, **note) == done
    with raises("output_exists"):
        await perform(write, name="notes.md", content="Other")
    assert (await perform(read, name="notes.md")).result["text"] == "Grüße"
    assert [path.name for path in folder.iterdir()] == ["notes.md"]


async def test_of_rival_writers_one_wins(folder, write):
    writers = [perform(write, name="notes.md", content=str(n) * 9999) for n in range(8)]
    [winner] = [
        done
        for done in await asyncio.gather(*writers, return_exceptions=True)
        if not isinstance(done, Exception)
    ]
    assert (folder / "notes.md").read_bytes() == winner.files["notes.md"]


@pytest.mark.parametrize("name", ["../notes.md", "other.md", "notes.md/", "./notes.md"])
async def test_only_the_fixed_names_are_reached(write, name):
    with raises("path_escapes"):
        await perform(write, name=name, content="x")


@pytest.mark.parametrize("trap", ["linked file", "linked folder", "pipe", "folder"])
async def test_no_symlink_or_special_file_is_followed(tmp_path, folder, read, write, trap):
    outside = tmp_path / "notes.md"
    outside.write_text("private")
    match trap:
        case "linked file":
            (folder / "notes.md").symlink_to(outside)
        case "linked folder":
            folder.rmdir()
            folder.symlink_to(tmp_path)
        case "pipe":
            os.mkfifo(folder / "notes.md")
        case "folder":
            (folder / "notes.md").mkdir()
    with raises("path_escapes"):
        await perform(read, name="notes.md")
    with raises("path_escapes"):
        await perform(write, name="notes.md", content="x")
    assert outside.read_text() == "private"


async def test_a_file_that_is_not_text_comes_as_evidence_alone(folder, read):
    (folder / "notes.md").write_bytes(b"\xff\xfe\x00")
    done = await perform(read, name="notes.md")
    assert (done.result["text"], done.files) == (None, {"notes.md": b"\xff\xfe\x00"})


async def test_a_missing_file_fails_and_a_missing_root_is_an_outage(folder, read):
    with raises("file_not_found"):
        await perform(read, name="notes.md")
    with raises("receiver_unavailable", Outage):
        await perform(read.model_copy(update={"root": folder / "unmounted"}), name="notes.md")
