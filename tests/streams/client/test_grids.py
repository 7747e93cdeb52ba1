"""A grid over a folder, from the client and from the command line."""

import csv
import json
import os
import secrets
import signal
import subprocess
import threading

import pytest

from citestream.schemas import Outcome
from citestream.schemas.errors import CitestreamError
from citestream.streams import Client
from tests.support.pipeline import CLI, EXAMPLES
from tests.support.services import wait_until

LAW, NOTICE, RENT = "Which law governs?", "How much notice ends it?", "What is the rent?"


def contract(path, law):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"This Agreement is governed by the laws of {law}.\n\n"
        f"Either party may end it with 30 days of notice.\n\nReference {secrets.token_hex(4)}."
    )


@pytest.fixture
def deal(tmp_path):
    contract(tmp_path / "deal/north/supply.txt", "Norway")
    contract(tmp_path / "deal/south/supply.txt", "Spain")
    return tmp_path / "deal"


def table(folder):
    with (folder / "grid.csv").open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_each_file_is_a_row_and_one_that_fails_says_why(pipeline, deal):
    (deal / "torn.pdf").write_bytes(b"%PDF-1.7\nand no more")
    (deal / "gone.pdf").symlink_to("nowhere")
    (deal / "loop").symlink_to(deal)
    os.mkfifo(deal / "pipe")
    (deal / "questions.txt").write_text(f"{LAW}\n{RENT}\n")
    out = deal / "review"
    for _ in range(2):
        done = pipeline.cli("analyze", deal, "--questions", deal / "questions.txt", "--out", out)
    assert done.returncode == 1
    assert "[6/6]" in done.stderr
    assert "2 of 6" in done.stdout

    header, *lines = table(out)
    rows = {name: cells for name, *cells in lines}
    assert header == ["File", LAW, RENT, "Notes"]
    assert "Norway" in rows.pop("north/supply.txt")[0]
    assert rows.pop("south/supply.txt")[1:] == ["not found", ""]
    assert [*rows] == ["gone.pdf", "loop", "pipe", "torn.pdf"]
    assert all(first == "not reviewed" and why for first, _, why in rows.values())
    assert str(deal) not in (out / "grid.html").read_text()


def test_named_files_are_rows_too_unless_a_mode_is_named(pipeline, deal, tmp_path):
    (tmp_path / "q.txt").write_text(LAW)
    command = ["analyze", *sorted(deal.glob("*/*.txt")), "--questions", tmp_path / "q.txt"]
    printed = pipeline.cli(*command).stdout
    assert printed.index("Norway") < printed.index("south/supply.txt") < printed.index("Spain")
    together = pipeline.cli(*command, "--mode", "question", "--json").stdout
    assert len(Outcome.model_validate_json(together).sources) == 2


async def test_running_again_does_only_the_new_work(client, deal, tmp_path):
    seen = set()

    async def new_work(*questions):
        outcomes = []
        out = tmp_path / "review"
        grid = await client.grid(deal, questions=questions, out=out, on_outcome=outcomes.append)
        assert grid.columns == list(questions)
        assert "Spain" in grid.rows[1].cells[questions.index(LAW)].text
        new = [one for one in outcomes if (one.task_id, one.created_at) not in seen]
        seen.update((one.task_id, one.created_at) for one in new)
        return [[asked.text for asked in one.questions] for one in new]

    assert await new_work(LAW, NOTICE) == [[LAW, NOTICE]] * 2
    assert await new_work(RENT, NOTICE, LAW) == [[RENT]] * 2
    contract(deal / "west.txt", "Wales")
    assert await new_work(RENT, NOTICE, LAW) == [[RENT, NOTICE, LAW]]
    assert await new_work(LAW) == []
    contract(deal / "north/supply.txt", "Sweden")
    assert await new_work(LAW, RENT) == [[LAW, RENT]]


async def test_a_forgotten_answer_is_not_served_again(client, deal, tmp_path):
    before, after, out = [], [], tmp_path / "review"
    await client.grid(deal / "north", questions=[LAW], out=out, on_outcome=before.append)
    await client.forget(task_id=before[0].task_id, tenant="default", hard=True)
    grid = await client.grid(deal / "north", questions=[LAW], out=out, on_outcome=after.append)
    assert after[0].task_id != before[0].task_id
    assert not grid.rows[0].failed
    assert "Norway" not in (out / ".grid.json").read_text()


async def test_rules_and_a_schema_are_columns_too(client, deal):
    rules = json.loads((EXAMPLES / "rules.json").read_text())[:3]
    schema = {"properties": {"governingLaw": {"type": "string"}}}
    grid = await client.grid(deal, rules=rules, schema=schema)
    assert grid.columns == [*(rule["text"] for rule in rules), "governingLaw"]
    assert [cell.text for cell in grid.rows[0].cells[:2]] == ["passed", "passed"]
    assert "Norway" in grid.rows[0].cells[3].text


async def test_a_changed_schema_extracts_only_its_new_and_changed_fields(client, deal, tmp_path):
    seen = set()

    async def new_work(**properties):
        outcomes, schema = [], {"properties": properties, "required": [*properties]}
        grid = await client.grid(
            deal, schema=schema, out=tmp_path / "o", on_outcome=outcomes.append
        )
        assert grid.columns == [*properties]
        assert "Spain" in grid.rows[1].cells[grid.columns.index("governingLaw")].text
        new = [one for one in outcomes if one.task_id not in seen]
        seen.update(one.task_id for one in new)
        return [[*one.analysis.data["value"]] for one in new]

    text, number = {"type": "string"}, {"type": "integer"}
    assert await new_work(governingLaw=text) == [["governingLaw"]] * 2
    assert await new_work(noticeDays=text, governingLaw=text) == [["noticeDays"]] * 2
    assert await new_work(noticeDays=number, governingLaw=text) == [["noticeDays"]] * 2
    assert await new_work(governingLaw=text) == []


def test_ctrl_c_keeps_the_finished_rows(pipeline, deal, tmp_path):
    server, release, log = pipeline.model_server, threading.Event(), tmp_path / "log"

    def hold_one_file(call):
        if "Spain" in call.text:
            release.wait(200)

    server.script = hold_one_file
    (tmp_path / "q.txt").write_text(f"{LAW}\n{NOTICE}")
    command = ["analyze", deal, "--questions", tmp_path / "q.txt", "--model", "scripted"]
    command += ["--out", tmp_path / "review"]
    with log.open("w") as file:
        process = subprocess.Popen([*CLI, *command], env=pipeline.environment(), stderr=file)
    try:
        wait_until(lambda: "[1/2]" in log.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    finally:
        process.kill()
        release.set()
    asked = [call.text for call in server.calls if "Norway" in call.text]
    assert LAW in asked[0] and NOTICE in asked[0]

    server.calls.clear()
    assert pipeline.cli(*command).returncode == 0
    assert not any("Norway" in call.text for call in server.calls)
    assert len(table(tmp_path / "review")) == 3


async def test_a_file_too_large_for_its_format_is_a_row_and_is_not_copied(pipeline, deal):
    (deal / "long.md").write_text("word " * 200)
    outcomes = []
    async with Client(pipeline.settings.model_copy(update={"max_unpacked_bytes": 500})) as client:
        grid = await client.grid(deal, questions=[LAW], on_outcome=outcomes.append)
    assert ["max_unpacked_bytes" in row.note for row in grid.rows] == [True, False, False]
    assert [one.status for one in outcomes] == ["completed"] * 2


async def test_a_workbook_that_was_edited_is_kept(client, deal):
    await client.grid(deal, questions=[LAW], out=deal)
    (deal / "grid.xlsx").write_text("My notes")
    grid = await client.grid(deal, questions=[LAW], out=deal)
    assert [path.read_text() for path in deal.glob("*edited*")] == ["My notes"]
    assert len(grid.rows) == 2


@pytest.mark.parametrize(
    "asked",
    [{}, {"questions": [LAW], "id": "a"}, {"rules": [{"id": "a"}]}, {"schema": {"type": 3}}],
)
async def test_a_bad_request_is_refused_before_any_work(client, deal, tmp_path, asked):
    with pytest.raises(CitestreamError):
        await client.grid(deal, out=tmp_path / "review", **asked)
    assert not (tmp_path / "review").exists()
