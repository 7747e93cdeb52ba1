from datetime import UTC, datetime

import pytest

from citestream.processors.memory.consolidating import consolidate, material
from citestream.processors.memory.view import Memory
from citestream.schemas.commands import Consolidate
from citestream.schemas.errors import CitestreamError
from citestream.schemas.memory import Asset, Observed, owner_of
from tests.support.analysis import LocalRuntime
from tests.support.memory import SCOPE, indexed, noted


async def test_only_confirmed_facts_become_claims(server):
    said = [
        "The launch will take place in Lisbon.",
        "The launch is not in Lisbon.",
        "The launch is in Lisbon, because the hotels there are cheap.",
    ]
    facts = [{"statement": statement, "subject": "launch", "cites": [1]} for statement in said]
    server.script = lambda call: dict.fromkeys(call.fields) if call.is_repair else {"facts": facts}
    records = noted("t", "The launch is in Lisbon.")
    [asset] = [record for record in records if isinstance(record, Asset)]
    found = [(asset, [record for record in records if isinstance(record, Observed)])]
    command = Consolidate(id="c", tenant="acme", scope=SCOPE)
    claims, rejected = await consolidate(
        command, found, server.endpoint(), LocalRuntime(), datetime.now(UTC)
    )
    assert [claim.statement for claim in claims] == said[:1]
    assert [refusal.statement for refusal in rejected] == said[1:]


def test_more_than_can_be_held_is_refused():
    memory = Memory(indexed(noted("t", "The launch is in Lisbon.")), owner_of("acme", SCOPE))
    command = Consolidate(id="c", tenant="acme", scope=SCOPE)
    assert len(material(memory, command, 1000)) == 1
    with pytest.raises(CitestreamError, match="Name fewer"):
        material(memory, command, 100)
