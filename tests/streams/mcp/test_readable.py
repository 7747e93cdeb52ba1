import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.schemas.errors import CitestreamError
from citestream.streams.mcp.readable import open_readable


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("readable").resolve()
    for name in "docs/a.txt", "docs/sub/b.txt", "more/c.txt":
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("open")
    (root / "docs-private").mkdir()
    (root / "docs/sub/home").mkdir()
    for name in "secret.txt", "docs-private/a.txt", "docs/.env", "docs/sub/home/key":
        (root / name).write_text("closed")
    links = {"out": "../secret.txt", "up": "..", "env": ".env", "in": "sub/b.txt", "loop": "loop"}
    for name, target in links.items():
        (root / "docs" / name).symlink_to(target)
    os.mkfifo(root / "docs/pipe")
    return root


def read(root, name):
    folders, closed = [root / "docs", root / "more"], [root / "docs/sub/home"]
    try:
        with open_readable(folders, name.format(root), closed) as file:
            return file.read().decode()
    except CitestreamError as error:
        return error.code


@pytest.mark.parametrize("name", ["a.txt", "c.txt", "sub/../a.txt", "in", "{}/docs/sub/b.txt"])
def test_a_file_in_any_readable_folder_opens(root, name):
    assert read(root, name) == "open"


def test_a_name_may_begin_with_its_folders_and_still_cannot_leave_it(root):
    assert read(root, "docs/sub/b.txt") == read(root, "more/c.txt") == "open"
    assert read(root, "docs/../secret.txt") == read(root, "docs/out") == "source_not_found"


@pytest.mark.parametrize(
    "name",
    [
        "../secret.txt",
        "../absent.txt",
        "{}/secret.txt",
        "{}/docs-private/a.txt",
        "{}/docs/out",
        "{}/docs/up/secret.txt",
        "{}/docs/.env",
        "{}/docs/env",
        "{}/docs/sub/home/key",
        "{}/docs/sub/home",
        "a\0.txt",
    ],
)
def test_a_file_outside_or_hidden_is_refused_whether_it_exists_or_not(root, name):
    assert read(root, name) == "path_not_allowed"


@pytest.mark.parametrize("name", ["absent.txt", "pipe", "a.txt/x"])
def test_what_is_no_file_is_not_found(root, name):
    assert read(root, name) == "source_not_found"


def test_naming_a_folder_tells_what_is_in_it(root):
    with pytest.raises(CitestreamError, match=r"Name its files: sub/b\.txt$"):
        open_readable([root / "docs"], "sub", [root / "docs/sub/home"])


PARTS = ["..", ".", "", "docs", "sub", "up", "out", "env", "loop", "secret.txt", "docs-private"]


@given(st.lists(st.sampled_from([*PARTS, "a.txt", ".env"]), max_size=6))
def test_no_path_leads_to_a_closed_file(root, parts):
    assert read(root, "{}/docs/" + "/".join(parts)) != "closed"


def test_a_link_made_after_the_check_leads_nowhere(root, monkeypatch):
    monkeypatch.setattr(os.path, "realpath", str)
    assert read(root, "up/secret.txt") == "path_not_allowed"
