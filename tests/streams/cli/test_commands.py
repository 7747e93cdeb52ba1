"""The command line, as a person uses it."""

import json
import re
import shutil
import signal
import subprocess
import sys
import threading
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from citestream.schemas import Evidence, Outcome
from citestream.streams.cli import app
from tests.support.pipeline import CLI, EXAMPLES, clean_environment, eventually, request
from tests.support.services import free_port, wait_until


def test_help_loads_nothing_heavy():
    probe = "import sys, citestream.streams.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", probe], text=True).split()
    assert not {"pydantic", "aiokafka", "faust", "redis", "asyncio"} & set(loaded)


def test_with_no_configuration_it_starts_a_stack_answers_and_stops_it(tmp_path, corpus):
    def cli(*arguments):
        environment = clean_environment() | {"CITESTREAM_HOME": str(tmp_path / "home")}
        return subprocess.run([*CLI, *arguments], env=environment, capture_output=True, text=True)

    result = cli("analyze", corpus / "pdf/two-column-paper.pdf")
    printed = " ".join(result.stdout.split())
    assert result.returncode == 0, result.stderr
    assert "retrieval can be practically implemented using dense representations alone" in printed
    assert "two-column-paper.pdf, page 1" in printed
    assert "mode document-parsing" in result.stderr

    status = cli("status", "--json")
    assert (status.returncode, json.loads(status.stdout)["ready"]) == (1, False)


def test_the_demo_shows_each_example(pipeline):
    result = pipeline.cli("demo")
    assert (result.returncode, result.stdout.count("completed ")) == (0, 4)


def test_a_saved_report_verifies_until_it_is_altered(pipeline, tmp_path):
    result = pipeline.cli("analyze", EXAMPLES / "nda.pdf", "--json", "--out", tmp_path / "a")
    outcome = Outcome.model_validate_json(result.stdout)
    shown = pipeline.cli("show", outcome.task_id, "--out", tmp_path / "b")
    assert shown.returncode == 0
    assert all("holds the whole originals" in one.stderr for one in (result, shown))
    assert (tmp_path / "b/outcome.json").read_text() == result.stdout.strip()
    assert "verified" in pipeline.cli("verify", tmp_path / "a").stdout

    (tmp_path / "a/report.md").write_text("The term is ten years.")
    altered = pipeline.cli("verify", tmp_path / "a")
    assert altered.returncode == 1
    assert "report.md" in altered.stderr


def test_out_does_not_write_over_a_users_own_file(pipeline, tmp_path):
    (tmp_path / "report.md").write_text("My own notes")
    assert pipeline.cli("analyze", EXAMPLES / "nda.pdf", "--out", tmp_path).returncode == 1
    assert (tmp_path / "report.md").read_text() == "My own notes"


def test_parse_prints_the_good_files_evidence_and_names_the_bad_one(pipeline, tmp_path):
    (tmp_path / "empty.txt").touch()
    shutil.copy(EXAMPLES / "nda.pdf", tmp_path / "Vertrag (März) 契約.pdf")
    result = pipeline.cli("parse", *sorted(tmp_path.iterdir(), reverse=True), "--json")
    (part,) = map(Evidence.model_validate_json, result.stdout.splitlines())
    assert (result.returncode, part.blocks[0].location) == (1, "page:1")
    assert "empty.txt is empty" in result.stderr


def test_a_sources_text_stays_text_on_a_terminal(pipeline, tmp_path):
    file = tmp_path / "[red]note.txt"
    file.write_text("The [bold]fee[/bold] is \x9b31m100 euros, and [/oops] it is due on Monday.")
    printed = pipeline.cli("analyze", file).stdout
    assert "[bold]fee[/bold]" in printed
    assert "[red]note.txt" in printed
    assert "\x9b" not in printed


def test_a_terminal_that_is_not_utf_8_still_gets_the_result(pipeline):
    environment = pipeline.environment() | {"PYTHONIOENCODING": "ascii"}
    printed = subprocess.check_output([*CLI, "analyze", EXAMPLES / "nda.pdf"], env=environment)
    assert rb"\xa3250,000" in printed


def test_a_wrong_model_url_is_refused_before_anything_is_sent(pipeline):
    wrong = {"model": "m", "model_url": f"http://127.0.0.1:{free_port()}/v1"}
    result = pipeline.cli("analyze", EXAMPLES / "nda.pdf", "--id", "never-sent", **wrong)
    assert (result.returncode, result.stdout) == (1, "")
    assert "task_not_found" in pipeline.cli("show", "never-sent").stderr


def test_a_model_that_only_one_side_knows_is_never_swapped_for_another(pipeline):
    theirs = pipeline.cli(
        "analyze", EXAMPLES / "nda.pdf", "--model", "scripted", "--json", models=None
    )
    assert Outcome.model_validate_json(theirs.stdout).analyst == "scripted"

    ours = {"mine": {"url": pipeline.model_server.url, "model": "scripted"}}
    assert (
        "unknown_model"
        in pipeline.cli("analyze", EXAMPLES / "nda.pdf", model="mine", models=ours).stderr
    )


def test_submit_watch_replay_and_status(pipeline):
    asked = request(tenant="cli")
    submitted = pipeline.cli("submit", "-", "--json", input=json.dumps(asked))
    command = [*CLI, "watch", "--tenant", "cli", "--from-start", "--json"]
    with subprocess.Popen(command, env=pipeline.environment(), stdout=subprocess.PIPE) as watch:
        seen = Outcome.model_validate_json(watch.stdout.readline())
        watch.terminate()
    assert (seen.task_id, seen.run) == (asked["id"], json.loads(submitted.stdout)["run"])

    assert asked["id"] in pipeline.cli("replay", "--tenant", "cli", "--dry-run").stdout
    replayed = pipeline.cli("replay", "--tenant", "cli", "--label", "b", "--model", "scripted")
    assert (replayed.returncode, len(pipeline.model_server.calls)) == (0, 1)
    assert pipeline.cli("cancel", "--label", "b").returncode == 0
    assert "replay_not_found" in pipeline.cli("cancel", "--label", "never-used").stderr
    assert "had completed" in pipeline.cli("cancel", asked["id"], "--tenant", "cli").stdout

    status = pipeline.cli("status", "--json")
    assert json.loads(status.stdout)["ready"]
    assert json.loads(status.stdout)["kafka"] == pipeline.settings.kafka
    assert "@" not in status.stdout


def test_ctrl_c_cancels_and_the_same_command_resumes(pipeline, tmp_path):
    server, release = pipeline.model_server, threading.Event()
    server.script = lambda call: release.wait(60) and None
    (file := tmp_path / "slow.txt").write_text("The model takes its time over this sentence.")
    arguments = ["analyze", file, "--model", "scripted", "--id", "interrupted"]
    with subprocess.Popen([*CLI, *arguments], env=pipeline.environment()) as command:
        wait_until(lambda: server.calls)
        command.send_signal(signal.SIGINT)
    assert command.returncode == 130
    wait_until(lambda: pipeline.events("cancelled", task="interrupted"))

    release.set()
    assert pipeline.cli(*arguments).returncode == 0
    assert pipeline.parses("interrupted") == 1


async def test_ctrl_c_on_one_of_two_identical_commands_leaves_the_other_running(pipeline, tmp_path):
    server, release = pipeline.model_server, threading.Event()
    server.script = lambda call: release.wait(120) and None
    (file := tmp_path / "twice.txt").write_text("Two people wait for this one sentence.")
    command = [*CLI, "analyze", file, "--model", "scripted", "--id", "twice"]
    kept = subprocess.Popen(command, env=pipeline.environment())
    await eventually(lambda: server.calls)
    stopped = subprocess.Popen(command, env=pipeline.environment())

    async def both_arrived():
        return len(await pipeline.records("lane.understand-model", "default/twice")) == 2

    await eventually(both_arrived)
    stopped.send_signal(signal.SIGINT)
    assert stopped.wait(120) == 130
    release.set()
    assert kept.wait(120) == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["analyze", "--instruction", "Who?", EXAMPLES / "nda.pdf", "--instruction=When?"],
        ["operate", "show", "op-1", "--tenant", "acme", "--tenant", "globex"],
    ],
)
def test_an_option_given_twice_is_refused(arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert (result.exit_code, "given 2 times" in result.output) == (2, True)


def test_the_version_is_printed():
    assert CliRunner().invoke(app, ["--version"]).output == f"citestream {version('citestream')}\n"


def test_check_gives_each_statement_of_a_draft_its_verdict(pipeline, tmp_path):
    (draft := tmp_path / "draft.md").write_text(
        "# Summary\n\n- The agreement remains in force for two years.\n- We have a canteen.\n"
    )
    result = pipeline.cli("check", EXAMPLES / "nda.pdf", "--claims", draft, "--json")
    claims = json.loads(result.stdout)["analysis"]["data"]["claims"]
    assert [claim["verdict"] for claim in claims] == ["supported", "unsupported"]


def test_an_answer_is_printed_once_with_its_value_and_confidence(pipeline):
    asked = "--instruction", "Which law governs it?"
    printed = pipeline.cli("analyze", EXAMPLES / "nda.pdf", *asked)
    _, answer, *_ = printed.stdout.split("\n\n")
    assert re.match(r"England and Wales  confidence [01]\.\d\d\n +“", answer)
    assert printed.stdout.count("“") == 1
