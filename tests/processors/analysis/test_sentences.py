import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.analysis.citing import cite
from citestream.processors.analysis.sentences import sentences
from citestream.processors.language.sentences import LONGEST, split
from tests.support.analysis import document


def pieces(text, kind="paragraph"):
    return [text[start:end] for start, end in split(text, kind)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It rains.", "Does it?", "Yes!"],
        ["Dr. Smith met Mr. J. Jones at Acme Inc. on Jan. 5.", "They left."],
        ["It is sold by Acme, Inc.", "The buyer pays."],
        ["The U.S. Government pays $1.50, e.g. by card.", "See Fig. 2 and No. 5."],
        ["3.1. The term is one year.", "3.2. It renews."],
        ["Section 4. Payment is due."],
        ["See Exhibit A.", "Payment is due."],
        ['He said "Stop."', "Then he left."],
        ["Vaswani et al. (2017) showed it.", "We agree."],
        ["Die Frist endet am 3. März 2024.", "Danach gilt z.B. Absatz 2."],
        ["It is no goose.[⁵]", "It ended.¹²", "So say some.[3][12]", "Others differ."],
        ["A line that is\nwrapped goes on.", "Next."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    assert pieces(" ".join(expected)) == expected


def test_unspaced_text_is_split_and_cited_exactly():
    doc = document("😀契約は一年です。「更新できますか？」はい！合同期限为三十天。")
    cited = [sentence.cite() for sentence in sentences(doc)]
    expected = ["😀契約は一年です。", "「更新できますか？」", "はい！", "合同期限为三十天。"]
    assert [c.quote for c in cited] == expected
    assert [doc.blocks[0].text[c.start : c.end] for c in cited] == expected


def test_a_table_row_stays_whole():
    assert pieces("Pens. Blue | 4 | $2.", "table-row") == ["Pens. Blue | 4 | $2."]


def test_an_overlong_sentence_is_cut_at_its_clauses():
    clauses = [f"({letter}) keep {'all the records ' * 18}safe;" for letter in "abc"]
    assert pieces(" ".join(clauses)) == clauses


@given(st.text(alphabet='aB1 .!;,\n。（)"', max_size=60), st.integers(1, 40))
def test_no_text_is_lost_repeated_or_overlong(text, times):
    found = pieces(text * times)
    assert "".join("".join(found).split()) == "".join((text * times).split())
    assert all(piece == piece.strip() and 0 < len(piece) <= LONGEST for piece in found)


def test_a_citation_of_speech_has_the_times_of_its_words():
    words = [(0, 3, 1000, 1200), (4, 8, 5000, 5300), (9, 13, 5300, 5900)]
    doc = document({"text": "Hi. Send now.", "start_ms": 1000, "end_ms": 5900, "words": words})
    citation = cite(doc, doc.blocks[0], 4, 13)
    assert (citation.start_ms, citation.end_ms) == (5000, 5900)


def test_the_last_letter_of_a_contraction_is_no_initial():
    assert len(split("I can't. Bob can.")) == 2


def test_a_long_sentence_is_not_cut_at_a_names_initials():
    text = "It is made " + "and made " * 50 + "by R. C. Marsh Ltd, " + "and made " * 20
    assert any("R. C. Marsh" in text[start:end] for start, end in split(text))
