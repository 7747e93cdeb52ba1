import os
import shutil
import subprocess
import sys

import huggingface_hub
import pytest
from huggingface_hub.utils.tqdm import tqdm

from citestream.processors.inference import hub, reranker
from citestream.schemas.errors import CitestreamError

MODEL = hub.Model(reranker.ENGLISH.repository, reranker.ENGLISH.revision, ("tokenizer.json",))


@pytest.fixture(autouse=True)
def empty_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("CITESTREAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


def go_offline(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


@pytest.mark.parametrize("lost", ["hub", "cache"])
def test_a_copy_of_either_folder_serves_a_machine_with_no_network(tmp_path, monkeypatch, lost):
    content = (hub.folder(MODEL) / "tokenizer.json").read_bytes()
    shutil.rmtree(tmp_path / lost)
    go_offline(monkeypatch)

    assert (hub.folder(MODEL) / "tokenizer.json").read_bytes() == content


def test_other_processes_can_see_how_far_a_download_is(monkeypatch):
    seen = []
    monkeypatch.setattr(tqdm, "update", lambda *_: seen.append(hub.downloads()))

    size = (hub.folder(MODEL) / "tokenizer.json").stat().st_size

    assert seen[-1] == [hub.Download(MODEL.repository, size, size)]
    assert hub.downloads() == []


def test_a_failed_download_names_its_remedy_and_is_not_tried_again_at_once(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(CitestreamError) as first:
        go_offline(patch)
        hub.folder(MODEL)
    with pytest.raises(CitestreamError, match="CITESTREAM_CACHE"):
        hub.folder(MODEL)

    assert first.value.code == "local_model_unavailable"


def test_a_conversion_that_breaks_off_leaves_no_model():
    def half(files, target):
        (target / "half").touch()
        raise MemoryError

    with pytest.raises(MemoryError):
        hub.folder(MODEL, half)

    assert [path.name for path in hub.folder(MODEL).iterdir()] == ["tokenizer.json"]


def test_onnx_runtime_leaves_no_telemetry_behind(tmp_path):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    program = "import citestream.processors.inference.onnx_session"

    subprocess.run([sys.executable, "-c", program], env=environment, check=True)

    assert list(tmp_path.rglob("*")) == []
