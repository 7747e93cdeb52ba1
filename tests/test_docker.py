"""What can be checked of the Docker files without a Docker engine."""

import json
import os
import stat
import subprocess
import tomllib
from pathlib import Path

import pytest

from citestream.streams.embedded.downloads import Package, program
from citestream.streams.embedded.jars import KAFKA_VERSION
from citestream.streams.settings import Settings
from tests.support.services import CACHE, say

ROOT = Path(__file__).parent.parent
# The build on conda-forge calls its version "dev".
COMPOSE = Package("Docker Compose", "docker-compose", 0, "docker-compose >=2", "version")


@pytest.fixture(scope="module")
def compose():
    command = [program(COMPOSE, CACHE, say).path, "--env-file", os.devnull]
    printed = subprocess.check_output(
        [*command, "config", "--format", "json"], cwd=ROOT, env={"PATH": os.environ["PATH"]}
    )
    return json.loads(printed)["services"]


def prepare(folder):
    folder.mkdir(exist_ok=True)
    owner = f"{os.getuid()}:{os.getgid()}"
    environment = os.environ | {"OWNER": owner, "KAFKA_PORT": "19092", "REDIS_PORT": "16379"}
    subprocess.run(["sh", ROOT / "docker/prepare.sh", folder], env=environment, check=True)
    return (folder / "config/password").read_text()


def test_every_server_has_a_health_check_and_publishes_on_loopback_only(compose):
    for name in ("kafka", "redis", "worker"):
        assert compose[name]["healthcheck"]["test"]
        assert {port["host_ip"] for port in compose[name]["ports"]} == {"127.0.0.1"}


def test_workers_can_scale_and_are_not_root(compose):
    worker = compose["worker"]
    assert "container_name" not in worker
    assert not any(port.get("published") for port in worker["ports"])
    assert worker["user"] == "1000:1000"


def test_kafka_is_the_tested_version_and_keeps_its_data_in_a_volume(compose):
    kafka = compose["kafka"]
    assert kafka["image"] == f"apache/kafka:{KAFKA_VERSION}"
    assert kafka["environment"]["KAFKA_LOG_DIRS"] in [mount["target"] for mount in kafka["volumes"]]


def test_a_workers_environment_is_a_whole_configuration(compose, tmp_path, monkeypatch):
    password = prepare(tmp_path)
    for name, value in compose["worker"]["environment"].items():
        assert name == "CITESTREAM_CONFIG" or name[11:].lower() in Settings.model_fields
        monkeypatch.setenv(name, value or "")
    monkeypatch.setenv("CITESTREAM_CONFIG", str(tmp_path / "config/worker.toml"))
    settings = Settings.load()
    assert settings.model == "extractive"
    assert settings.redis.get_secret_value() == f"redis://:{password}@redis:6379/0"


def test_the_password_is_private_made_once_and_different_for_each_checkout(tmp_path):
    password = prepare(tmp_path / "one")
    assert prepare(tmp_path / "one") == password != prepare(tmp_path / "two")
    assert f"requirepass {password}\n" in (tmp_path / "one/config/redis.conf").read_text()
    assert stat.S_IMODE((tmp_path / "one").stat().st_mode) == 0o700


def test_the_hosts_settings_name_the_published_ports_and_the_shared_blobs(tmp_path):
    password = prepare(tmp_path / "docker-data")
    show = '. docker-data/host.env; echo "$CITESTREAM_KAFKA $CITESTREAM_REDIS $CITESTREAM_BLOBS"'
    assert subprocess.check_output(["sh", "-c", show], cwd=tmp_path, text=True).split() == [
        "127.0.0.1:19092",
        f"redis://:{password}@127.0.0.1:16379/0",
        str(tmp_path / "docker-data/blobs"),
    ]


def test_the_build_context_holds_every_folder_of_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = project["tool"]["setuptools"]["package-dir"].values()
    assert {f"!{folder}" for folder in folders} <= set((ROOT / ".dockerignore").read_text().split())
