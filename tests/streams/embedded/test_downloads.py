import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from citestream.schemas.errors import CitestreamError
from citestream.streams.embedded import downloads
from citestream.streams.embedded.downloads import JAVA, kafka_jars, program
from citestream.streams.embedded.jars import JARS
from tests.support.services import CACHE, say

SMALL_JAR = "org.slf4j:slf4j-simple:1.7.36"


@pytest.fixture
def one_jar(monkeypatch):
    monkeypatch.setattr(downloads, "JARS", {SMALL_JAR: JARS[SMALL_JAR]})


def test_two_commands_at_once_download_once_and_show_progress(tmp_path, one_jar):
    said = []
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: kafka_jars(tmp_path, said.append), range(2))
    assert first == second
    assert first[0].read_bytes().startswith(b"PK")
    assert len([line for line in said if line.endswith("1 of 1 files")]) == 1


def test_half_a_file_from_an_interrupted_download_is_not_used(tmp_path, one_jar):
    [jar] = kafka_jars(tmp_path, say)
    whole = jar.read_bytes()
    half = jar.parent / "partial/org/slf4j/slf4j-simple/1.7.36" / jar.name
    half.parent.mkdir(parents=True)
    jar.replace(half).write_bytes(whole[:1000])
    assert kafka_jars(tmp_path, say)[0].read_bytes() == whole


def test_a_jar_with_another_checksum_is_refused_and_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "JARS", {SMALL_JAR: "0" * 64})
    with pytest.raises(CitestreamError, match="pinned SHA-256") as refusal:
        kafka_jars(tmp_path, say)
    assert refusal.value.code == "download_failed"
    assert not list(tmp_path.rglob("*.jar"))


@pytest.mark.parametrize(
    ("script", "used"),
    [
        ("echo 'openjdk 21.0.4 2024-07-16 LTS'", "path"),
        ("echo 'openjdk 17 2021-09-14'", "path"),
        ("echo 'openjdk 11.0.24 2024-07-16'", "cache"),
        ("echo 'Unrecognized option: --version' >&2; exit 1", "cache"),
    ],
)
def test_java_on_path_is_used_only_if_it_is_new_enough(tmp_path, monkeypatch, script, used):
    on_path, cached = tmp_path / "bin/java", tmp_path / "programs/java/bin/java"
    for folder in (on_path.parent, cached.parent):
        folder.mkdir(parents=True)
    cached.symlink_to(program(JAVA, CACHE, say).path)
    (cached.parent.parent / ".complete").touch()
    on_path.write_text(f"#!{shutil.which('sh')}\n{script}\n")
    on_path.chmod(0o755)
    monkeypatch.setenv("PATH", str(on_path.parent))
    assert program(JAVA, tmp_path, say).path == str({"path": on_path, "cache": cached}[used])
