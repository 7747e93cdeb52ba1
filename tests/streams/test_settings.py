import sys

import pytest

from citestream.schemas import CitestreamError
from citestream.streams import Settings

MODEL = {"model": "m", "model_url": "http://127.0.0.1:1/v1", "api_key": "sk-secret"}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"kafka": "127.0.0.1:1"}, "CITESTREAM_REDIS and CITESTREAM_BLOBS"),
        ({"sources": "/data"}, "{tenant}"),
        ({"model": "m", "api_key": "sk-secret"}, "CITESTREAM_MODEL_URL"),
        ({"model_url": "http://127.0.0.1:1"}, "CITESTREAM_MODEL"),
        ({"vision_model": "v"}, "CITESTREAM_VISION_URL"),
        ({"max_page": 5}, "max_page"),
    ],
)
def test_half_a_configuration_is_refused_with_what_is_missing(fields, named):
    with pytest.raises(CitestreamError) as refusal:
        Settings.load(**fields)
    assert named in refusal.value.message
    assert "sk-secret" not in refusal.value.message


def test_the_environment_overrides_the_file(tmp_path, monkeypatch):
    (tmp_path / "citestream.toml").write_text("max_pages = 7\nmax_frames = 8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CITESTREAM_MAX_PAGES", "9")
    limits = Settings.load().limits
    assert (limits.max_pages, limits.max_frames) == (9, 8)


def test_a_key_goes_to_its_own_server_only():
    same = Settings.load(**MODEL, vision_model="v").analysts().vision
    other = (
        Settings.load(**MODEL, vision_model="v", vision_url="http://127.0.0.1:2").analysts().vision
    )
    assert (same.api_key.get_secret_value(), other.api_key) == ("sk-secret", None)


def test_a_child_gets_the_same_settings_whatever_its_environment(monkeypatch):
    settings = Settings.load(**MODEL)
    monkeypatch.setenv("CITESTREAM_MODELS", '{"x": {"url": "http://127.0.0.1:3", "model": "x"}}')
    assert Settings.from_json(settings.to_json_with_secrets()) == settings
    assert "sk-secret" not in repr(settings)


def test_the_file_is_read_as_windows_saves_it_or_refused_by_its_encoding(tmp_path, monkeypatch):
    (tmp_path / "citestream.toml").write_text("max_pages = 7\r\n", "utf-8-sig")
    monkeypatch.chdir(tmp_path)
    assert Settings.load().max_pages == 7
    (tmp_path / "citestream.toml").write_text("max_pages = 7\r\n", "utf-16")
    with pytest.raises(CitestreamError, match="UTF-8"):
        Settings.load()


def test_a_variable_that_is_not_json_is_named(monkeypatch):
    monkeypatch.setenv("CITESTREAM_MODELS", "{oops")
    with pytest.raises(CitestreamError, match="models"):
        Settings.load()


def test_a_kubernetes_service_link_is_not_taken_for_a_port(monkeypatch):
    monkeypatch.setenv("CITESTREAM_KAFKA_PORT", "tcp://127.0.0.1:9092")
    assert Settings.load().kafka_port is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has control groups")
@pytest.mark.parametrize(("quota", "processes"), [("250000 100000", 3), ("max 100000", 16)])
def test_a_containers_cpu_quota_bounds_the_processes(monkeypatch, tmp_path, quota, processes):
    (file := tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr("citestream.processors.concurrency.CPU_QUOTA", file)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(16)))
    assert Settings.load().processes == processes
