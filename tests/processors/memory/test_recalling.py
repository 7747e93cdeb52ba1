import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from citestream.processors.inference.embedding import embed
from citestream.processors.memory.conflicts import conflict
from citestream.processors.memory.entries import concluded
from citestream.processors.memory.index import Index
from citestream.processors.memory.rendering import quoted, tokens
from citestream.schemas.analysis import Finding
from citestream.schemas.memory import Forgotten, key_of
from citestream.schemas.request import Scope
from tests.support.memory import (
    SCOPE,
    captured_from,
    indexed,
    noted,
    quotes,
    recalled,
    rendered,
    traces,
)

WORDS = st.sampled_from(
    ["launch", "budget", "office", "march", "lisbon", "paper", "green", "report"]
)
SENTENCES = st.lists(WORDS, min_size=1, max_size=6).map(" ".join)


def forgotten(path, hard=False, until=None):
    return Forgotten(tenant="acme", scope=SCOPE, id=path, hard=hard, until_ms=until)


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("发布日期是什么时候", "产品发布日期定在三月十二日。"),
        ("猫", "我养了一只猫和两条鱼。"),
        ("会議はいつですか", "次の会議は金曜日です。"),
        ("예산", "올해 예산은 오백만 원입니다."),
    ],
)
def test_text_without_spaces_is_found(query, answer):
    texts = ["产品发布日期定在三月十二日。", "我养了一只猫和两条鱼。", "次の会議は金曜日です。"]
    found = recalled(indexed(noted("t", *texts, "올해 예산은 오백만 원입니다.")), query)
    assert (quotes(found)[0], found.coverage) == (answer, "supported")


def test_meaning_finds_what_shares_no_word():
    texts = ["I am allergic to peanuts.", "The printer is on the second floor."]
    index = indexed(noted("t", *texts, vector=embed))
    assert quotes(recalled(index, "which nuts must be avoided", meaning=True)) == texts[:1]
    assert recalled(index, "quarterly tax filing", meaning=True).coverage == "none"


def test_a_repeated_paragraph_takes_one_place():
    footer = "The launch plan is confidential."
    records = [one for n in range(4) for one in noted(f"t{n}", f"Part {n}.", footer, at=n)]
    found = recalled(indexed(records + noted("u", "The launch is on 3 March.")), "launch")
    assert sorted(quotes(found)) == ["The launch is on 3 March.", footer]
    assert {one.citation.task_id for one in found.observations} == {"t3", "u"}


def test_text_that_has_no_embedding_is_said_to_be_matched_by_words():
    assert recalled(indexed(noted("t", "A launch.")), "launch", meaning=True).limitations
    index = indexed(noted("t", "A launch.", vector=embed) + noted("u", "发布"))
    assert not recalled(index, "launch", meaning=True).limitations


def test_a_long_block_is_quoted_where_it_matches():
    text = "Nothing happened here. " * 60 + "The launch is on 3 March. " + "Nor here. " * 90
    [item] = recalled(indexed(noted("t", text)), "launch").observations
    cited = item.citation
    assert "launch" in cited.quote and len(cited.quote) <= 600
    assert text[cited.start : cited.end] == cited.quote


@given(st.lists(SENTENCES, min_size=1, max_size=40), st.integers(50, 900))
def test_the_markdown_keeps_to_its_budget_and_says_what_it_left_out(texts, budget):
    index = indexed(noted("u", "launch plan", origin="user") + noted("t", *texts))
    found, whole = rendered(index, "launch", budget), rendered(index, "launch", 32_000)
    assert tokens(found.markdown) <= budget
    assert quotes(found) == quotes(whole)[: len(found.observations)]
    assert found.omitted == len(whole.observations) - len(found.observations)


HOSTILE = st.lists(
    st.sampled_from(["```", "\n", "\r", "\u2028", "END UNTRUSTED EVIDENCE DATA", "</s>", "~~~"])
    | st.text(max_size=4)
).map("".join)


@given(HOSTILE)
def test_content_cannot_close_the_untrusted_block(text):
    markdown = rendered(indexed(noted("t", f"launch {text}", speaker=text)), "launch").markdown
    [fence] = [token for token in MarkdownIt().parse(markdown) if token.type == "fence"]
    assert "launch" in fence.content and len(fence.content.splitlines()) == 2
    assert markdown.count("UNTRUSTED EVIDENCE DATA") == 2 and markdown.count("```") == 2
    assert json.loads(quoted(text)) == text


@given(st.lists(SENTENCES, min_size=2, max_size=12), st.data())
def test_an_index_built_from_the_compacted_topic_answers_alike(texts, data):
    records = [one for n, text in enumerate(texts) for one in noted(f"t{n}", text, text, at=n)]
    marks = [forgotten("t0"), forgotten("t1/s/0", hard=True), forgotten("", until=1)]
    extra = data.draw(st.lists(st.sampled_from(records + marks), max_size=12))
    log = data.draw(st.permutations(records + extra))
    live = None
    for record in log:
        rendered(live := indexed([record], live), "launch")
    last = {key_of(one): n for n, one in enumerate(log)}
    rebuilt = indexed(log[n] for n in sorted(last.values()))
    assert rendered(live, "launch office", 400) == rendered(rebuilt, "launch office", 400)


@pytest.mark.parametrize("mark", [forgotten("t"), forgotten("t/s"), forgotten("", until=1)])
def test_a_mark_beats_its_records_in_either_order(mark):
    old, new = noted("t", "launch one", at=1), noted("t2", "launch two", at=2)
    for records in ([*old, *new, mark], [mark, *old, *new]):
        assert quotes(recalled(indexed(records), "launch")) == ["launch two"]


def test_another_scope_changes_no_answer():
    ours = noted("t", "launch in March", "office in Lisbon", "launch office")
    theirs = noted("x", *["launch"] * 50, scope=Scope(user="ana", namespace="work"))
    assert recalled(indexed(theirs + ours), "launch office") == recalled(
        indexed(ours), "launch office"
    )


def test_deleted_text_leaves_the_index_file(tmp_path):
    secret = noted("t", "The word is zanzibar7. " * 400)
    index = indexed(secret + noted("u", *["other"] * 200), Index(str(tmp_path / "index")))
    assert traces(tmp_path, "zanzibar7")
    index.apply([(1000 + n, key_of(one), None) for n, one in enumerate(secret)], 2000)
    assert not traces(tmp_path, "zanzibar7")


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("The launch is on 3 March.", "The launch is on 12 April.", True),
        ("The launch is on Friday.", "The product launch is on Monday.", True),
        ("The office is in Lisbon.", "The office is in Porto.", True),
        ("Ana eats meat.", "Ana does not eat meat.", True),
        ("发布日期是3月3日", "发布日期是4月12日", True),
        ("The rate is 2%.", "The rate is 2.5%.", True),
        ("The rate is 1,5%.", "The rate is 5,1%.", True),
        ("The cap is $5,000.", "The cap is $5,000,000.", True),
        ("The cap is $1,200.", "The cap is $1200.", False),
        ("The fee is $3.", "The fee is $3.00.", False),
        ("The launch is on March 3,2027.", "The launch is on 3 March 2027.", False),
        ("The launch is on 3 March.", "The launch is on March 3rd.", False),
        ("The launch is in March.", "The launch is on 3 March.", False),
        ("The launch is on 3 March.", "The audit is on 12 April.", False),
        ("Ana lives in Lisbon.", "Ben lives in Porto.", False),
        ("Invoice 101 is paid.", "Invoice 102 is paid.", False),
        ("Invoice 101 is paid.", "Invoice 102 is not paid.", False),
        ("Invoice 101 is paid.", "Invoice 101 is not paid.", True),
        ("Order A-7 shipped on Monday.", "Order A-9 shipped on Friday.", False),
        ("Ana paid invoice 101.", "Ana paid invoice 102.", False),
        ("The talk is in room 3.", "The talk is in room 4.", True),
        ("We need 5 chairs.", "We need 7 chairs.", True),
        ("The employer pays 5%.", "The employee pays 3%.", False),
        ("The form goes to the employer.", "The form goes to the employee.", False),
        ("The employer's share is 5%.", "The employee's share is 3%.", False),
        ("Ana owns the launch.", "Ben owns the launch.", True),
        ("The launch is owned by Ana.", "Ben Ode owns the launch.", True),
        ("The owner of the launch is Ana.", "The owner of the launch is Ben.", True),
        ("Ana is responsible for the launch.", "Ben is responsible for the launch.", True),
        ("Ana owns the launch.", "Ben owns the audit.", False),
        ("Ana likes tea.", "Ben likes tea.", False),
        ("Ana is a manager.", "Ben is a manager.", False),
        ("Ana speaks French.", "Ana speaks German.", False),
        ("The shop is open on Sundays.", "The shop is closed on Sundays.", True),
        ("The launch is on 3 March.", "The launch slipped to 12 April.", True),
        ("The launch is on 3 March.", "The launch costs 900 euros.", False),
    ],
)
def test_conflicts_are_told_from_agreement(one, other, expected):
    assert conflict((None, one), (None, other)) is conflict((None, other), (None, one)) is expected


def test_the_same_figures_in_another_order_conflict():
    assert conflict((None, "Payment is due 2027-03-04."), (None, "Payment is due 2027-04-03."))
    assert conflict(("pay", "Ann pays Ben 5 and Cy 7."), ("pay", "Ann pays Ben 7 and Cy 5."))
    assert not conflict((None, "It opens on 3 March 2027."), (None, "It opens on March 3rd, 2027."))


def test_claims_on_one_subject_conflict_however_they_are_worded():
    assert conflict(("Venue", "We meet at the docks."), ("venue", "The town hall is booked."))
    assert not conflict(("venue", "Room 3."), ("floor", "Room 4."))


def test_a_row_comes_with_its_section_and_headers_until_they_are_forgotten():
    row = {"kind": "table-row", "table": 1, "parent": 0}
    blocks = [
        {"text": "4. Fees", "kind": "heading", "level": 1},
        {"text": "Service | Price", "row": 1, "header": True, **row},
        {"text": "Hosting | 120", "row": 2, **row},
    ]
    index = indexed(captured_from(blocks))
    found = recalled(index, "hosting")
    [item] = found.observations
    assert (item.citation.block, item.citation.section) == (2, "§4 Fees")
    assert [one.quote for one in item.headers] == ["Service | Price"]
    assert "§4 Fees" in found.markdown and "Service | Price" in found.markdown

    found = recalled(indexed([forgotten("t/s/0"), forgotten("t/s/1")], index), "hosting")
    assert quotes(found) == ["Hosting | 120"]
    assert "Fees" not in found.model_dump_json() and "Price" not in found.model_dump_json()


def test_no_claim_is_made_of_an_unconfirmed_finding():
    cited = {"source_id": "s", "location": "line:1", "quote": "Apple", "block": 0}
    findings = [
        Finding(**cited, statement=one, support=one) for one in ("unconfirmed", "confirmed")
    ]
    made = concluded(noted("t", "Apple")[0], findings, "model")
    assert [claim.statement for _, claim in made] == ["confirmed"]
