"""Users' text stays text. Real parsers are the judges."""

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from citestream.processors.analysis.citing import cite, finding
from citestream.processors.reports.formatting import one_line
from citestream.processors.reports.markdown import escaped
from citestream.schemas import Gap
from citestream.schemas.analysis import Analysis, Rejected
from tests.support.analysis import document
from tests.support.reporting import rendered

PIECES = [
    *"\\`*_[]()<>&#!|~$-+=:.\"' \n\r\t\x1b\u2028é語",
    *["<script>", "</script>", "</style>", "</svg>", "<img src=x onerror=a>", "<!--", "-->"],
    *["&amp;", "&#65;", "1. ", "2) ", "```", "---", "**", "__", "{{ x }}", "\n\n", "    "],
    *["[a](b)", "![a](b)", "[a]: b", "<a@b.c>", "| --- |", "word"],
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


def shape(html):
    return [(node.tag, sorted(node.attrs)) for node in LexborHTMLParser(html).root.traverse()]


def everywhere(text):
    """Meeting notes with the text in each place that a user or a model can fill."""
    said = {"text": text, "speaker": text, "location": f"sheet:{text}!1"}
    talk = document(said, name=text, gaps=[Gap(location=f"attachment:{text}", code="lost")])
    quote = cite(talk, talk.blocks[0])
    cited = {"citations": [quote.model_dump(mode="json")]}
    data = {
        "decisions": [cited | {"text": text}],
        "actions": [cited | {"owner": text, "task": text, "due": text}],
        "openQuestions": [],
    }
    analysis = Analysis(
        summary=one_line(text),
        data=data,
        findings=[finding(text, [quote])],
        limitations=[text],
        rejected=[Rejected(statement=text, reason=text)],
    )
    return rendered("meeting-notes", [talk], analysis, instruction=f"On {text}", analyst=text)


@given(hostile)
def test_escaped_markdown_reads_back_as_the_same_words(text):
    [_, inline, _] = MARKDOWN.parse(escaped(text))
    assert [(token.type, token.content) for token in inline.children] == [("text", one_line(text))]


@given(hostile)
def test_no_text_changes_the_structure_of_a_report(text):
    made, plain = everywhere(text), everywhere("word")
    assert shape(made.html) == shape(plain.html)
    assert shape(MARKDOWN.render(made.markdown)) == shape(MARKDOWN.render(plain.markdown))
    cells = LexborHTMLParser(MARKDOWN.render(made.markdown)).css("td")
    assert cells[0].text() == one_line(text)


@given(hostile, hostile)
def test_marking_changed_words_alters_none(old, new):
    versions = [document(old, id="old"), document(new, id="new")]
    cited = [cite(version, version.blocks[0]).model_dump(mode="json") for version in versions]
    sides = {"before": " ".join(old.split()), "after": " ".join(new.split())}
    difference = sides | {"field": "Fee", "explanation": "", "citations": cited}
    analysis = Analysis(summary="", data={"common": [], "differences": [difference]})
    made = rendered("document-comparison", versions, analysis)
    before, after = LexborHTMLParser(MARKDOWN.render(made.markdown)).css("li")
    assert before.text().startswith(f"Before: {one_line(old)} (")
    assert after.text().startswith(f"After: {one_line(new)} (")
    assert {node.tag for node in after.traverse()} <= {"li", "strong", "b"}


def test_an_address_does_not_become_a_link_and_ordinary_prose_is_left_alone():
    assert (
        escaped("https://example.com www.example.com") == r"https\://example.com www\.example.com"
    )
    prose = "R&D costs (net_total) rose 3.5% - see no. 4: a < b!"
    assert escaped(prose) == prose
