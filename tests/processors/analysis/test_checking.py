import asyncio
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from citestream.processors.analysis import citations, map_citations, verify
from citestream.processors.analysis.mode import MODES
from citestream.schemas import Analysis, CitestreamError
from tests.support.analysis import document, picture, run
from tests.support.model_server import ModelServer

SPOKEN = {"speaker": "Ann", "start_ms": 1000, "end_ms": 4000, "location": "seconds:1-4"}
BEFORE = document(
    "Notice is 30 days. The fee is $1,500.",
    {"text": "I will send it by Friday. 合同期限为三十天。", **SPOKEN},
    id="before",
)
AFTER = document("Notice is 45 days. The fee is $1,500.", id="after")
FILM = document(id="film", media_type="video/mp4", pictures=[picture(0), picture(2000)])
ASKED = {
    "instruction": "What notice is due?",
    "claims": ["Notice is 30 days.", "Fees are due soon."],
    "rules": [{"id": "notice", "text": "Notice must be given."}],
    "schema": {
        "properties": {"days": {"type": "integer"}, "names": {"items": {"type": "string"}}},
    },
}
#: No source holds these values, so none may be delivered in a statement about text.
INVENTED = ["It is 977 days.", "Due on 9 June 1977.", "977"]
WORDS = ["Notice is 30 days.", "A fee is due.", "Ann", "Friday", "", "notice", "/days", "/names/4"]


def answers(node, name=""):
    """Any answer that fits a schema, right or wrong, with citations of its own making."""
    if "anyOf" in node:
        return st.one_of([answers(option, name) for option in node["anyOf"]])
    if "enum" in node:
        return st.sampled_from(node["enum"])
    if node["type"] == "object":
        fields = {key: answers(child, key) for key, child in node["properties"].items()}
        forged = [{"sourceId": "before", "location": "page:9", "quote": "forged", "block": 0}]
        return st.fixed_dictionaries(fields, optional={"citations": st.just(forged)})
    if node["type"] == "array":
        return st.lists(answers(node["items"]), min_size=name != "cites", max_size=3)
    return {
        "string": st.sampled_from(WORDS + INVENTED) | st.text(max_size=8),
        "integer": st.integers(1, 3) | st.sampled_from([-1, 0, 4, 5, 30, 977, 2**70]),
        "number": st.sampled_from([30, 1500, 977]) | st.floats(),
        "boolean": st.booleans(),
        "null": st.none(),
    }[node["type"]]


@pytest.mark.parametrize("mode", sorted(set(MODES.names()) - {"ingest"}))
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_no_answer_gets_an_unverifiable_citation_or_figure_delivered(monkeypatch, mode, data):
    async def chat(endpoint, body, max_tokens):
        answer = data.draw(answers(body["response_format"]["json_schema"]["schema"]))
        return {"choices": [{"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}]}

    # In this thread, so that Hypothesis can draw each answer to fit the schema that was sent.
    monkeypatch.setattr("citestream.processors.inference.llm.chat", chat)
    visual = mode.endswith("understanding")
    documents = [BEFORE, FILM if visual else AFTER]
    analysts = ModelServer().analysts(concurrency=1)
    try:
        analysis = asyncio.run(run(mode, *documents, analysts=analysts, **ASKED)).analysis
    except CitestreamError as error:
        assert error.code in ("findings_unsupported", "model_bad_answer"), error
        return
    for citation in citations(analysis):
        [source] = [each for each in documents if each.id == citation.source_id]
        if citation.sha256:
            assert citation.sha256 in [shown.sha256 for shown in source.pictures]
        else:
            block = source.blocks[citation.block]
            assert block.text[citation.start : citation.end] == citation.quote != ""
            assert block.location == citation.location
    if not visual:
        standing = [found for found in analysis.findings if found.support != "unconfirmed"]
        delivered = [analysis.summary, analysis.data, *(found.statement for found in standing)]
        assert "977" not in str(delivered)


@pytest.fixture
async def analysis(server):
    def script(call):
        said = [("Ann will send it by Friday.", [3]), ("The fee is 1500 dollars.", [2, 1])]
        listed = [{"statement": statement, "cites": cites} for statement, cites in said]
        return {"points": listed, "subject": "A fee", "summary": "The fee is 1500.00 dollars."}

    server.script = script
    return (await run("document-parsing", BEFORE, analysts=server.analysts())).analysis


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"quote":"The fee is $1,500."', '"quote":"The fee is $2,500."'),
        ('"quote":"Notice is 30 days."', '"quote":"Notice is 30 days"'),
        ('"start":19', '"start":-18'),
        ('"end":37', '"end":99'),
        ('"block":1', '"block":-1'),
        ('"location":"paragraph:1"', '"location":"paragraph:2"'),
        ('"sourceId":"before"', '"sourceId":"after"'),
        ('"startMs":1000', '"startMs":2000'),
        ('"statement":"The fee is 1500', '"statement":"The fee is 2500'),
        ('"statement":"Ann', '"statement":"Bob'),
        ('"text":"The fee is 1500', '"text":"The fee is 2500'),
        ("1500.00", "1600.00"),
        ('"subject":"A fee"', '"subject":"A fee of 99"'),
        ('"citations":[', '"citations":[7,'),
    ],
)
def test_an_altered_analysis_fails(analysis, old, new):
    stored = analysis.model_dump_json()
    assert old in stored
    altered = Analysis.model_validate_json(stored.replace(old, new, 1))
    with pytest.raises(CitestreamError) as raised:
        verify("document-parsing", [BEFORE], altered)
    assert raised.value.code == "verification_failed"


def test_boxes_may_be_narrowed_everywhere(analysis):
    boxes = [(0.1, 0.1, 0.2, 0.2)]
    narrowed = map_citations(analysis, lambda c: c.model_copy(update={"boxes": boxes}))
    verify("document-parsing", [BEFORE], narrowed)
    assert [citation.boxes for citation in citations(narrowed)] == [boxes] * 6
