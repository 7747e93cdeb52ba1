import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from citestream.processors.operations.planning import offered, propose
from citestream.processors.operations.registry import KINDS, load_tools
from citestream.processors.operations.rules import approve, key_of
from citestream.schemas.analysis import Analysis
from citestream.schemas.errors import CitestreamError, RetryableError
from citestream.schemas.operations import Call, Operation
from tests.support.model_server import ModelServer, Reply
from tests.support.operations import TEAM, TEXT, raises, tool, tool_calls

ORIGIN = "http://127.0.0.1:1"
MAIL = {"host": "127.0.0.1", "sender": "a@example.com", "recipients": ["*@example.com"]}
CLOSE = "UPDATE t SET note = :note WHERE tenant = :tenant AND id = :id"
SQL = {"url": "sqlite:///a.db", "statement": CLOSE, "parameters": {"note": TEXT, "id": TEXT}}
TOOLS = {
    "mail": tool("mail", **MAIL, username="me", password="hunter22", effects=[]),
    "look": tool("http", origin=ORIGIN),
    "trigger": tool("http", origin=ORIGIN, effects=["starts a build"]),
    "refund": tool("http", origin=ORIGIN, method="POST", parameters={"n": {}}, must_pin=["n"]),
    "close": tool("sql", **SQL, writes=True),
    "python": tool("code"),
}
NOTE = {"subject": "Hi", "body": "Hello"}


def operation(*tools, **fields):
    return Operation(id="op", tools=tools, **{"authorized": True, "instruction": "Go"} | fields)


@pytest.mark.parametrize("name", ["mail", "trigger", "refund", "close", "python"])
def test_effects_need_authorization_whatever_the_tool_declares(name):
    with raises("not_authorized"):
        approve(operation(name, authorized=False), TOOLS, Call(tool=name))
    assert approve(operation("look", authorized=False), TOOLS, Call(tool="look")).effects == []


@given(
    st.dictionaries(st.sampled_from(["to", "To", "cc"]), st.sampled_from([TEAM, "e@example.com"]))
)
def test_no_approved_call_differs_from_its_pins(proposed):
    pinned = operation("mail", pinned={"to": TEAM})
    try:
        plan = approve(pinned, TOOLS, Call(tool="mail", arguments=NOTE | proposed))
    except CitestreamError:
        assert proposed not in ({}, {"to": TEAM})
    else:
        assert plan.call.arguments == NOTE | {"to": TEAM}


def test_a_mistyped_pin_is_refused_rather_than_ignored():
    with raises("bad_arguments"):
        offered(operation("mail", pinned={"recipient": TEAM}), TOOLS)


@pytest.mark.parametrize(("name", "pin"), [("mail", "to"), ("close", "id"), ("python", "code")])
def test_a_model_that_reads_a_source_chooses_no_destination_and_writes_no_code(name, pin):
    assert offered(operation(name), TOOLS)
    with raises("pin_required"):
        offered(operation(name, task="t"), TOOLS)
    assert offered(operation(name, task="t", pinned={pin: "x"}), TOOLS)


def test_an_operator_can_close_any_argument_to_models():
    with raises("pin_required"):
        offered(operation("refund"), TOOLS)


def test_the_key_belongs_to_one_operation_however_it_is_sent():
    assert key_of(operation("a")) == key_of(operation("a", stop_after="plan", proof="x"))
    assert key_of(operation("a")) != key_of(operation("a", tenant="other"))


@pytest.mark.parametrize(
    "field",
    ['"authorized": "true"', '"pinned": {"a": NaN}', f'"pinned": {{"a": {"[" * 99 + "]" * 99}}}'],
)
def test_a_doubtful_operation_is_invalid(field):
    with pytest.raises(ValidationError):
        Operation.model_validate_json(f'{{"id": "a", "tools": [], "instruction": "Go", {field}}}')


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"kind": "shell"}, "must be one of: browser, code"),
        ({"kind": "http", "origin": "https://me:hunter22@example.com"}, "scheme, host and port"),
        ({"kind": "http", "origin": ORIGIN, "path": "/{order}"}, "{order} is in neither"),
        ({"kind": "http", "origin": ORIGIN, "headers": {"A": {"env": "UNSET_1"}}}, "is not set"),
        ({"kind": "http", "origin": ORIGIN, "headers": {"A": "hunter22\n"}}, "one line"),
        ({"kind": "http", "origin": ORIGIN, "parameters": {"a": {"type": "text"}}}, "invalid"),
        ({"kind": "http", "origin": ORIGIN, "must_pin": ["a"]}, "not one of its parameters"),
        ({"kind": "sql", **SQL, "statement": "SELECT :id, :note -- :tenant"}, "must use :tenant"),
        ({"kind": "sql", **SQL, "url": "mysql://me:hunter22@db"}, "must start with"),
        ({"kind": "files", "root": "w", "names": ["../a"]}, "names"),
        ({"kind": "mail", **MAIL, "pasword": "hunter22"}, "pasword"),
        ({"kind": "mail", **MAIL, "username": "me"}, "both or neither"),
    ],
)
def test_a_faulty_tool_is_named_with_its_fault_and_without_its_secrets(table, cause):
    with raises("bad_settings") as caught:
        load_tools({"acme": {"mine": table}})
    message = caught.value.message
    assert cause in message and "acme.mine" in message and "hunter22" not in message


def test_the_manual_configures_every_kind(monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/tools.md").read_text()
    text = "\n".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL))
    for name in re.findall(r'env = "(\w+)"', text):
        monkeypatch.setenv(name, "postgresql://db/shop")
    tools = load_tools(tomllib.loads(text)["tools"])["acme"]
    assert {each.kind for each in tools.values()} == set(KINDS.names())


def test_importing_the_tools_loads_no_heavy_library_and_starts_nothing():
    program = f"""
import sys, threading
started = []
watched = ("socket.", "subprocess.")
sys.addaudithook(lambda event, _: event.startswith(watched) and started.append(event))
for kind in {KINDS.names()}: __import__("citestream.processors.operations.tools." + kind)
heavy = {{"playwright", "sqlalchemy", "psycopg", "aiosmtplib", "jsonschema"}} & set(sys.modules)
print(started, sorted(heavy), threading.active_count())"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[] [] 1\n"


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


async def test_the_model_sees_the_open_arguments_and_no_secret(model):
    model.script = lambda _: tool_calls(("mail", json.dumps(NOTE)))
    asked = operation("mail", "look", pinned={"to": TEAM})
    data = {"actions": [{"task": "Ship", "citations": ["x"]}]}
    context = Analysis(summary="Pilot", data=data)
    call = await propose(model.endpoint(), asked, offered(asked, TOOLS), context)
    assert call == Call(tool="mail", arguments=NOTE)
    sent = model.calls[-1]
    mail, look = (each["function"] for each in sent.body["tools"])
    assert (list(mail["parameters"]["properties"]), look["name"]) == (["subject", "body"], "look")
    assert '{"actions": [{"task": "Ship"}]}' in sent.text
    assert not re.search(rb"hunter22|127\.0\.0\.1", sent.raw)


@pytest.mark.parametrize(
    ("reply", "code", "kind"),
    [
        (Reply("No tool fits."), "no_tool_call", CitestreamError),
        (tool_calls(("look", "{}"), ("look", "{}")), "model_bad_answer", RetryableError),
        (tool_calls(("look", '{"a":')), "model_bad_answer", RetryableError),
        (tool_calls(("look", "[1]")), "model_bad_answer", RetryableError),
        (tool_calls(("look", "{}"), finish="length"), "model_bad_answer", RetryableError),
        (Reply(body={"choices": []}), "model_bad_answer", RetryableError),
    ],
)
async def test_only_one_whole_call_counts(model, reply, code, kind):
    model.script = lambda _: reply
    with raises(code, kind):
        await propose(model.endpoint(), operation("look"), {"look": TOOLS["look"]}, None)


async def test_a_context_is_never_cut_to_fit(model):
    long = Analysis(summary="word " * 5000)
    model.script, model.cuts_at = None, 2048
    for context in (4096, 32_768):
        with raises("context_too_small"):
            await propose(model.endpoint(context=context), operation("look"), {}, long)
