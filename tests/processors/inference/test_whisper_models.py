import os
import socket
import subprocess
import sys

import pytest
from platformdirs import user_cache_path

from citestream.processors.inference import whisper_models
from citestream.schemas.config import Speech
from citestream.schemas.errors import CitestreamError
from tests.support.reading import read_file, texts
from tests.support.recordings import said, write_sound

FIND = """
import sys
from citestream.processors.inference import hub
from citestream.processors.inference.whisper_files import *
hub._LISTING_SECONDS = 0.5
try:
    print(folder(Speech(model=sys.argv[2], cache=sys.argv[1])))
except CitestreamError as error:
    print(error.code)
"""


def find(cache, model="tiny", **environment):
    command = [sys.executable, "-c", FIND, cache, model]
    return subprocess.Popen(command, env=os.environ | environment, stdout=-1, text=True)


@pytest.fixture
def no_hub():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{mute.getsockname()[1]}"}


def test_two_processes_share_one_conversion_and_then_need_no_network(tmp_path, no_hub):
    cache = tmp_path / "cache"

    (folder,) = {process.communicate()[0].strip() for process in [find(cache), find(cache)]}

    assert [str(path) for path in (cache / "speech").iterdir() if path.is_dir()] == [folder]
    assert find(cache, **no_hub).communicate()[0].strip() == folder
    path = write_sound(tmp_path / "a.wav", said("Who"))
    decoded = read_file(path, speech=Speech(model=folder, cache=tmp_path))
    assert texts(decoded) == ["Who will pay for the extra testing?"]
    assert str(tmp_path) not in decoded.blocks[0].producer


def test_a_hub_that_never_answers_is_a_clear_error(tmp_path, no_hub):
    said, _ = find(tmp_path, "someone/whisper", **no_hub).communicate()

    assert said.strip() == "speech_model_unavailable"


@pytest.mark.parametrize("model", ["{}/missing", "{}", "not a name"])
def test_a_model_that_is_none_is_a_clear_error(tmp_path, model):
    (tmp_path / "model.bin").write_bytes(b"\6\0\0\0")

    with pytest.raises(CitestreamError) as refusal:
        whisper_models.load(Speech(model=model.format(tmp_path), cache=tmp_path))

    assert refusal.value.code == "speech_model_unavailable"
    assert str(tmp_path) not in refusal.value.message


def test_asking_for_a_missing_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    with pytest.raises(CitestreamError, match="CITESTREAM_SPEECH_DEVICE=cpu"):
        whisper_models.load(Speech(device="cuda", cache=user_cache_path("citestream")))
