"""More evidence than an analyst holds gives the result that all of it would."""

import tracemalloc
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citestream.processors import jobs, paging
from citestream.processors.analysis import verify
from citestream.processors.analysis.answers import long_tables
from citestream.processors.analysis.mode import mode_named
from citestream.processors.analysis.prompting.session import SIFTED
from citestream.processors.reports import composing, tracked
from citestream.schemas.analysis import Analyzed
from citestream.schemas.config import Analysts
from citestream.schemas.errors import CitestreamError
from citestream.schemas.outcome import Report
from tests.support.long_texts import among, asking, filler, packed

MOST = 40_000
TRANSCRIPTION = "audio-transcription"
RULES = [
    {"id": "law", "text": "It names a law.", "required": "English law"},
    {"id": "cap", "text": "It has a cap.", "forbidden": "unlimited liability"},
    {
        "id": "notice",
        "text": "Notice is written, and short.",
        "required": "in writing",
        "bound": {"near": "notice", "max": 30, "unit": "days"},
    },
]
CLAUSES = [
    "It is governed by English law.",
    "The buyer has unlimited liability.",
    "Everything is agreed in writing.",
    "The notice is 20 days.",
    "The notice is 90 days.",
    "The notice is 10 days or more.",
    "Either side may give notice.",
    "NOTICE",
    "PAYMENT",
    "The time allowed is 45 days.",
]


def analysed(sources, most=MOST, **fields):
    asked = asking(sources, **fields)
    stored = jobs.analyze_locally(asked, sources, Analysts(), most)
    analysis = Analyzed.model_validate_json(stored).analysis
    verify(asked.mode, [one.unpack() for one in sources], analysis, asked.instruction, asked.rules)
    assert (SIFTED in analysis.limitations) == (sum(one.size for one in sources) > most)
    return analysis


def rendered(sources, spills=None, **fields):
    asked = asking(sources, **fields)
    report = Report(
        tenant="t",
        task_id="t",
        mode=asked.mode,
        rules=asked.rules,
        status="completed",
        created_at=datetime.now(UTC),
    )
    analyzed = jobs.analyze_locally(asked, sources, Analysts(), 150_000)
    return jobs.render(report, sources, analyzed, {}, spills)[1]


def placed(clauses):
    return st.dictionaries(st.integers(0, 300), st.sampled_from(clauses), max_size=6)


@settings(max_examples=25)
@given(placed(CLAUSES))
def test_a_review_gives_the_verdicts_that_it_would_on_the_whole(inserted):
    sources = packed(among(inserted))
    sifted, whole = (
        analysed(sources, most, mode="document-review", rules=RULES).data for most in (MOST, 2**30)
    )
    assert [(one["rule"], one["type"]) for one in sifted["issues"]] == [
        (one["rule"], one["type"]) for one in whole["issues"]
    ]


@pytest.mark.parametrize(
    "inserted",
    [
        dict.fromkeys(range(21, 43), "Notice goes by post.")
        | {48: "Either side may leave without notice.", 290: "The notice is 20 days."},
        {40: "NOTICE", 41: "The time allowed is 45 days.", 42: "PAYMENT", 290: CLAUSES[3]},
    ],
    ids=["a waiver after many mentions", "a figure under the heading"],
)
def test_a_bound_is_in_doubt_when_distant_stretches_disagree(inserted):
    sources = packed(among(inserted | {5: CLAUSES[2]}))
    for most in (MOST, 2**30):
        review = analysed(sources, most, mode="document-review", rules=RULES[2:]).data
        assert [one["type"] for one in review["issues"]] == ["needs-review"]


@settings(max_examples=15)
@given(placed(CLAUSES[:7]), placed(CLAUSES[:7]))
def test_a_comparison_lists_the_differences_that_it_would_on_the_whole(before, after):
    sources = packed(among(before), among(after))
    sifted, whole = (
        analysed(sources, most, mode="document-comparison").data for most in (2 * MOST, 2**30)
    )
    assert sifted["differences"] == whole["differences"]


def test_a_duty_that_comes_under_another_heading_is_a_difference():
    duty = {200: "It pays for the insurance."}
    versions = ({100: "SUPPLIER", at: "CUSTOMER"} | duty for at in (204, 196))
    sources = packed(*(among(version, 900) for version in versions))
    found = analysed(sources, 5 * MOST, mode="document-comparison").data["differences"]
    assert any(duty[200] in (one["after"] or "") for one in found)


def test_versions_that_differ_in_more_than_can_be_held_are_refused():
    sources = packed(among({}), among({}).replace("quay", "dock"))
    with pytest.raises(CitestreamError, match=r"bears on this task.*MAX_CONTEXT_BYTES"):
        analysed(sources, mode="document-comparison")


def test_a_question_a_field_and_a_claim_are_settled_from_any_stretch():
    sources = packed(among({}), among({210: "The harbour master is Joan Reed."}), among({}))
    most, said = 3 * MOST, "Joan Reed is the harbour master."
    answer = analysed(sources, most, mode="question", instruction="Who is the harbour master?")
    assert (answer.data["value"], answer.findings[0].block) == ("Joan Reed", 210)
    schema = {"type": "object", "properties": {"harbour_master": {"type": "string"}}}
    filled = analysed(sources, most, mode="extraction", schema=schema)
    assert filled.data["value"] == {"harbour_master": "Joan Reed"}
    checked = analysed(sources, most, mode="claim-check", claims=[said])
    assert checked.data["claims"][0]["verdict"] == "supported"


def test_a_claim_may_rest_on_two_stretches():
    said = {40: "The harbour master is Joan Reed.", 260: "The lighthouse was built in 1902."}
    claim = "The harbour master is Joan Reed and the lighthouse was built in 1902."
    checked = analysed(packed(among(said)), mode="claim-check", claims=[claim])
    assert checked.data["claims"][0]["verdict"] == "supported"


def test_a_rule_in_plain_words_finds_its_clause():
    clause = "This Agreement is governed by the laws of England and Wales."
    rule = "The agreement must state its governing law."
    review = analysed(packed(among({250: clause})), mode="document-review", instruction=rule)
    assert [one["citations"][0]["quote"] for one in review.data["passed"]] == [clause]


def test_a_decision_that_a_later_stretch_reverses_does_not_stand():
    turns = [f"{('Ann', 'Bob')[number % 2]}: {line}" for number, line in enumerate(filler(600))]
    turns[40] = "Ann: We decided to move the launch to Friday."
    turns[560] = "Ann: Actually, scrap that, we will not move the launch to Friday."
    sources = packed("\n\n".join(turns))
    sifted, whole = (analysed(sources, most, mode="meeting-notes") for most in (2 * MOST, 2**30))
    assert sifted.data["superseded"] == whole.data["superseded"] != []


def test_a_column_is_never_summed_over_only_the_rows_that_were_kept(monkeypatch):
    monkeypatch.setattr(long_tables, "LONG", 20)
    rows = "\n".join(f"| Shed {number} | 10 |" for number in range(200))
    sources = packed(f"{among({})}\n\n| Site | Cost |\n| --- | --- |\n{rows}", name="a.md")
    answer = analysed(sources, mode="question", instruction="What is the total cost?")
    assert answer.data["value"] is None
    assert any("over 20 rows" in line for line in answer.limitations)


def test_topics_run_from_the_start_of_a_transcript_to_its_end():
    places = [
        one.block for one in analysed(packed(among({}, 600)), 3 * MOST, mode=TRANSCRIPTION).findings
    ]
    assert places[0] < 100 and places[-1] > 400


@pytest.mark.parametrize(("later", "names"), [("Ann Lee", ["Ann Lee"]), ("Ruth Bell", [])])
def test_a_name_that_a_later_stretch_contradicts_is_not_given(later, names):
    turns = [f"Speaker {1 + number % 2}: {line}" for number, line in enumerate(filler(600))]
    turns[40], turns[560] = (f"Speaker 1: My name is {name}." for name in ("Ann Lee", later))
    found = analysed(packed("\n\n".join(turns)), 4 * MOST, mode=TRANSCRIPTION)
    assert [one["name"] for one in found.data.get("speakers", [])] == names


@pytest.mark.parametrize("against", ["Speaker 2: Ann had lunch.", "Ann: It rained.", None])
def test_a_name_is_doubted_for_what_an_earlier_stretch_holds(against):
    turns = [f"Speaker {1 + number % 2}: {line}" for number, line in enumerate(filler(600))]
    turns[101] = against or turns[101]
    turns[500:502] = "Speaker 1: Ann, what do you think?", "Speaker 2: It looks fine to me."
    found = analysed(packed("\n\n".join(turns)), 4 * MOST, mode=TRANSCRIPTION)
    assert [one["name"] for one in found.data.get("speakers", [])] == ["Ann"] * (not against)


def test_a_mode_that_cannot_sift_refuses(monkeypatch):
    monkeypatch.setattr(jobs, "mode_named", lambda name: replace(mode_named(name), sift=None))
    with pytest.raises(CitestreamError, match=r"audio-transcription.*MAX_CONTEXT_BYTES"):
        analysed(packed(among({})), mode=TRANSCRIPTION)


def test_a_report_says_what_was_too_long_for_it(monkeypatch):
    monkeypatch.setattr(tracked, "_HEAVIEST", 1000)
    monkeypatch.setattr(composing, "_LONGEST_SHOWN", 1000)
    sources = packed(among({}, 20), among({5: CLAUSES[0]}, 20))
    compared = rendered(sources, mode="document-comparison")
    assert "redline.docx" not in compared and b"no redline.docx" in compared["report.md"]
    transcribed = rendered(sources[:1], mode=TRANSCRIPTION)
    assert transcribed["transcript.txt"].decode().splitlines() == filler(20)
    assert b"too long to show" in transcribed["report.html"]


@pytest.mark.parametrize(
    ("copies", "fields"),
    [
        (1, {"mode": "document-parsing"}),
        (1, {"mode": "document-review", "rules": RULES}),
        (2, {"mode": "document-comparison"}),
        (1, {"mode": TRANSCRIPTION}),
    ],
    ids=["summary", "review", "comparison", "transcription"],
)
def test_memory_does_not_grow_with_prose(tmp_path, monkeypatch, copies, fields):
    monkeypatch.setattr(paging, "PAGE_WEIGHT", 2**12)
    monkeypatch.setattr(tracked, "_HEAVIEST", MOST)
    monkeypatch.setattr(composing, "_LONGEST_SHOWN", MOST)

    def peak(count):
        sources = []
        for one in packed(*(among({5: CLAUSES[n]}, count) for n in range(copies))):
            (tmp_path / one.id).write_bytes(one.decoded)
            sources.append(jobs.Packed(one.id, one.name, one.sha256, tmp_path / one.id))
        tracemalloc.start()
        rendered(sources, tmp_path, **fields)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    _, small, large = map(peak, (1000, 1000, 2500))
    # A paragraph that is held takes over 2,000 bytes.
    assert (large - small) / 1500 < 500
