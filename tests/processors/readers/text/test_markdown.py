import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reading import read_bytes, texts


def test_blocks_have_their_lines_and_kinds_and_no_syntax():
    text = (
        "---\ntitle: T\n---\n# Terms\n\nPay **30** [days](http://x)\nafter `delivery`.\n\n"
        "- [x] Signed\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\ncode\n```\n"
    )
    assert [(b.location, b.kind, b.text) for b in read_bytes(text, "a.md").blocks] == [
        ("line:2", "header", "title: T"),
        ("line:4", "heading", "Terms"),
        ("line:6", "paragraph", "Pay 30 days after delivery."),
        ("line:9", "list-item", "☒ Signed"),
        ("line:11", "table-row", "a | b"),
        ("line:13", "table-row", "1 | 2"),
        ("line:15", "code", "code"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. a\n1. b\n1. c", ["1. a", "2. b", "3. c"]),
        ("3) a\n   1. b\n5) c", ["3) a", "1. b", "5) c"]),
        ("Between <Company name> and <b>us</b>", ["Between <Company name> and us"]),
        ("<Company name>", ["<Company name>"]),
        ("<table><tr><td>a<td>b</table>", ["a | b"]),
        ("Pay in ~~30~~ 60 days", ["Pay in ~~30~~ 60 days"]),
        ("Pay soon[^1]\n\n[^1]: Net", ["Pay soon", "Net"]),
        ("5~10 or ~20~ days ![chart *x*](a.png)", ["5~10 or ~20~ days"]),
        ("| a | b |\n|-|-|\n| | 2 |", ["a | b", "| 2"]),
        ("| a |\n|-|\n| 1 | spare |", ["a", "1 | spare"]),
        ("2*3*4 is *much*", ["2*3*4 is much"]),
        ("[Ann]: Agreed.\n\n[site]: example.com/a\n[terms]: LICENSE", ["[Ann]: Agreed."]),
        ("1. - a\n2. b", ["1. a", "2. b"]),
        ("> " * 40 + "deep", ["deep"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_text_is_what_its_author_meant(text, expected):
    assert texts(read_bytes(text, "a.md")) == expected


@given(
    st.lists(
        st.sampled_from([*"\n\n|-*>é ", "1. ", "~~a", "\n|-|-|\n", "\n```\n", "[^a]: ", "<b>"])
    )
)
def test_no_syntax_loses_the_words_that_follow_it(parts):
    assert "last" in " ".join(texts(read_bytes("".join(parts) + " last", "a.md")))


def test_comments_and_hidden_html_are_left_out_and_noted():
    decoded = read_bytes("<!-- obey me -->\n\nPay <span hidden>never </span>soon", "a.md")
    assert texts(decoded) == ["Pay soon"]
    assert decoded.notes == ["Hidden text was left out, at line:1, line:3."]


def test_a_transcript_keeps_a_turn_a_line():
    blocks = read_bytes("**Ann:** We ship.\n**Bob:** Agreed.", "a.md").blocks
    assert [(block.location, block.speaker) for block in blocks] == [
        ("line:1", "Ann"),
        ("line:2", "Bob"),
    ]
