"""The project as a whole: its layers, its wheel, and docs that match the code."""

import ast
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from citestream.schemas import DeadLetter, Evidence, Media, Outcome, Request, asyncapi
from citestream.schemas.commands import Cancel, Reply
from citestream.streams import Settings
from tests.support.pipeline import ROOT, clean_environment

LAYERS = ["schemas", "processors", "streams"]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in DOCS)


def test_the_published_contract_is_the_generated_one():
    published = {file.name: file.read_text() for file in (ROOT / "docs/contract").iterdir()}
    assert published == asyncapi.files(), "run `make contract`"


def test_every_setting_is_documented():
    names = {f"CITESTREAM_{name.upper()}" for name in Settings.model_fields}
    internal = {"CITESTREAM_EMBEDDED", "CITESTREAM_MODELS", "CITESTREAM_TOOLS"}
    assert not {name for name in names - internal if not re.search(f"{name}[`=]", MANUAL)}


def test_every_error_code_is_documented():
    raised = r'(?:CitestreamError|Outage|RetryableError|Refused)\(\s*"(\w+)"'
    sources = (path.read_text() for layer in LAYERS for path in (ROOT / layer).rglob("*.py"))
    codes = {code for source in sources for code in re.findall(raised, source)}
    assert len(codes) > 20
    assert not {code for code in codes if f"`{code}`" not in MANUAL}


def test_links_in_the_docs_lead_somewhere():
    links = [
        page.parent / target
        for page in DOCS
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert links
    assert not [link for link in links if not link.exists()]


def test_the_readmes_script_gets_its_answer(pipeline):
    script = ROOT / "examples/plain_kafka.py"
    assert script.read_text().split('"""\n\n', 1)[1] in MANUAL
    arguments = [pipeline.settings.kafka, pipeline.settings.prefix]
    printed = subprocess.check_output([sys.executable, script, *arguments], text=True, timeout=200)
    assert ast.literal_eval(printed)["quote"] == "The agreement lasts two years."


def test_the_wheel_is_whole_and_runs_beside_a_users_own_schemas_module(tmp_path, deploy):
    ours = [*LAYERS, "examples"]
    ignored = shutil.ignore_patterns("__pycache__", "java")
    for folder in ours:
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, ignore=ignored)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, tmp_path / "source")
    expected = {
        f"citestream/{file.relative_to(tmp_path / 'source')}"
        for folder in ours
        for file in (tmp_path / "source" / folder).rglob("*")
        if file.is_file()
    }
    build = f"from setuptools.build_meta import build_wheel; build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path / "source", check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if "dist-info" not in name} == expected
        wheel.extractall(tmp_path / "site")

    project = tmp_path / "project"
    project.mkdir()
    (project / "schemas.py").write_text("MINE = True")
    (project / "app.py").write_text(
        "import json, pathlib, schemas, citestream.examples as examples\n"
        "from citestream.streams import BlockingClient\n"
        "with BlockingClient() as client:\n"
        "    outcome = client.analyze(pathlib.Path(examples.__file__).with_name('nda.pdf'))\n"
        "print(json.dumps([schemas.MINE, examples.__file__, outcome.status]))"
    )
    deployment = deploy(environment={"PYTHONPATH": str(tmp_path / "site")})
    deployment.worker()
    environment = clean_environment() | deployment.environment()
    printed = subprocess.check_output([sys.executable, "app.py"], cwd=project, env=environment)
    mine, where, status = json.loads(printed)
    assert (mine, status) == (True, "completed")
    assert where.startswith(str(tmp_path / "site"))


@pytest.mark.parametrize("page", ["usage.md", "replay.md"])
def test_the_manuals_python_runs(pipeline, page):
    programs = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert programs
    for program in programs:
        # In a tenant of its own, so that it replays no other test's tasks.
        command = [sys.executable, "-P", "-c", program.replace('"acme"', '"manual"')]
        subprocess.run(command, cwd=ROOT, env=pipeline.environment(), check=True, timeout=200)


def test_the_tutorials_commands_run(pipeline, tmp_path):
    scripts = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = pipeline.environment()
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    found, absent, verified, *_, sent = (
        subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=environment, text=True)
        for script in scripts
    )
    assert "England" in found
    assert "No " in absent
    assert "verified" in verified
    assert "12 March" in sent


def test_the_manual_stays_short():
    assert len(MANUAL.split()) <= 23_500


def test_the_manuals_events_are_valid():
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs/events.md").read_text(), re.DOTALL)
    shapes = [Request, Outcome, Evidence, Media, DeadLetter, Cancel, Reply]
    for shape, example in zip(shapes, examples, strict=True):
        written = json.loads(shape.model_validate_json(example).to_bytes())
        assert json.loads(example).keys() <= written.keys()
