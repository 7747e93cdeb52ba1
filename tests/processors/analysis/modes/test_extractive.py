"""Whatever the text, an extractive analysis passes the verification that delivery applies."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.analysis import document, run

PIECES = [
    *["I will send", "Bob will pay", "We agreed", "Could you check", "by Friday", "notice", "the"],
    *["30", "000", "days", "3", "March", "2025", "one", "hundred", "$", "%", "-", "1.5", "million"],
    *[
        "(a)",
        "7.",
        "Total",
        "|",
        ":",
        ".",
        "?",
        ",",
        ";",
        "\n",
        "三十",
        "天。",
        "é",
        "Ann:",
        "TERM",
    ],
]
BLOCKS = st.fixed_dictionaries(
    {
        "text": st.lists(st.sampled_from(PIECES), min_size=1, max_size=9).map(" ".join),
        "kind": st.sampled_from(["paragraph"] * 3 + ["heading", "table-row", "speech", "footer"]),
        "speaker": st.sampled_from([None, None, "Ann", "Speaker 2"]),
    }
)
TEXTS = st.lists(BLOCKS, max_size=8)
RULES = [
    {"id": "1", "text": "Notice is needed.", "required": "30 days", "forbidden": "million"},
    {
        "id": "r-2",
        "text": "Notice is long.",
        "bound": {"near": "notice", "unit": "days", "min": 45},
    },
    {"id": "r3", "text": "The total is small.", "bound": {"near": "the", "max": 2.5}},
    {"id": "r4", "text": "Bob pays."},
]


@pytest.mark.parametrize(
    ("mode", "fields"),
    [
        ("document-parsing", {}),
        ("document-comparison", {}),
        ("document-review", {"rules": RULES}),
        ("meeting-notes", {}),
        ("audio-transcription", {}),
    ],
)
@given(first=TEXTS, second=TEXTS)
def test_any_text_gives_an_analysis_that_verifies(mode, fields, first, second):
    sources = document(*first, id="a"), document(*second, id="b")
    analysis = asyncio.run(run(mode, *sources, **fields)).analysis
    assert analysis.summary
    for found in analysis.findings:
        block = sources["ab".index(found.source_id)].blocks[found.block]
        assert found.quote == block.text[found.start : found.end] != ""
