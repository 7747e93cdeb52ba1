"""A full disk and a killed supervisor are named, and the stack comes back from both."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from citestream.streams import Settings
from citestream.streams.client.status import pipeline_status
from citestream.streams.embedded import running_stack, servers
from citestream.streams.embedded.child import Child, Launch
from citestream.streams.embedded.home import KAFKA, Home
from tests.support.pipeline import EXAMPLES
from tests.support.services import wait_until
from tests.support.stack import Up


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder]).returncode:
        pytest.skip("a small disk cannot be mounted")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    with (disk / "filler").open("wb", buffering=0) as filler, suppress(OSError):
        for _ in range(65):
            filler.write(bytes(2**20))
    try:
        yield
    finally:
        (disk / "filler").unlink()


@pytest.fixture(scope="module")
def up(disk, tmp_path_factory):
    with Up(disk / "home", tmp_path_factory.mktemp("up") / "up.log") as running:
        yield running


def test_a_cold_start_on_a_full_disk_names_the_disk(disk):
    with filled(disk):
        result = Up(disk / "cold", None).cli("analyze", EXAMPLES / "nda.pdf")
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "No space" in line
    assert line.endswith("(disk_full)")


def test_kafka_is_not_called_ready_on_a_full_disk_and_is_restarted_once_there_is_room(up, disk):
    joined = running_stack(Settings(home=up.home))
    with filled(disk):
        # Its own checkpoints end it within seconds.
        up.says("The embedded Kafka has stopped. No space")
        assert Home.at(up.home).roster().phase(KAFKA) != "ready"
        status = up.cli("status")
        assert status.returncode == 1
        assert "No space" in status.stdout
        assert "No space" in asyncio.run(pipeline_status(joined)).problem
        assert "(disk_full)" in up.cli("analyze", EXAMPLES / "nda.pdf").stderr
    up.says("Citestream is ready again.")
    assert up.cli("analyze", EXAMPLES / "nda.pdf").returncode == 0


def test_up_says_that_its_supervisor_was_killed_and_starts_the_stack_again(up):
    before, variables = Home.at(up.home).roster(), up.variables()
    os.kill(before.supervisor.pid, signal.SIGKILL)
    up.says("supervisor was stopped or killed")
    up.says("Ctrl-C stops it.", times=2)
    assert not any(status.process.alive for status in before.servers.values())
    assert up.variables() == variables
    assert up.cli("status").returncode == 0


@pytest.mark.parametrize(
    "line",
    [
        "java.io.IOException: No space left on device",
        "java.lang.InternalError: a fault occurred in a recent unsafe memory access operation",
        "12:00 [LogDirFailureHandler] WARN kafka.server.ReplicaManager - Stopping serving replicas",
    ],
)
def test_a_server_that_outlives_a_failed_write_is_ended(line, tmp_path):
    script = f"import signal; print('up'); print({line!r}, flush=True); signal.pause()"
    command, log = [sys.executable, "-c", script], str(tmp_path / "log")
    child = Child(Launch(KAFKA, command, str(tmp_path), log, "up", failed=servers.FAILED))
    wait_until(lambda: not child.alive)
    assert child.stop() == line
