import html
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from tests.support.pdfs import encoded
from tests.support.reading import read_bytes, texts


def read(markup):
    return read_bytes(markup, "a.html")


def test_blocks_have_their_kinds_and_inline_elements_stay_in_their_sentence():
    decoded = read(
        "<title>Tab</title><script>var a</script><nav><li>Home</nav><h1>Terms</h1>"
        "<p>Pay <a href=x>th<b>irty</b></a>\n days<!-- or 90 --><ul><li>One<ul><li>Two</ul></ul>"
        "<pre>a\n  b</pre><footer>Imprint</footer>"
    )
    assert [(block.kind, block.text) for block in decoded.blocks] == [
        ("header", "Home"),
        ("heading", "Terms"),
        ("paragraph", "Pay thirty days"),
        ("list-item", "One"),
        ("list-item", "Two"),
        ("code", "a\n  b"),
        ("footer", "Imprint"),
    ]
    assert decoded.blocks[2].location == "paragraph:3"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<ol start=3><li><p>a<ol type=a><li>b</ol><li value=7>c</ol>", ["3. a", "a. b", "7. c"]),
        (
            "<table><tr><th colspan=2>H<th>I<tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e",
            ["H |  | I", "a | b | c", "| d | e"],
        ),
        ("<table><tr><td><p>One<p>Two</table>", ["One", "Two"]),
        ("<style>ol{list-style:upper-roman}</style><ol start=4><li>a", ["IV. a"]),
        ('<ol><li style="list-style-type:lower-alpha">b', ["a. b"]),
        ('<i style="text-decoration:line-through">3<b>0</b></i>60', ["~~30~~60"]),
        ("<style>.x{text-decoration:line-through}</style><div class=x><p>a</div>b", ["~~a~~", "b"]),
        ('30<span style="display:block">60</span>90', ["30 60 90"]),
        ("<table><tr><td>a<td hidden>x<td>b<tr><td>1<td>2", ["a | b", "1 | 2"]),
        ("a<br>b<br><br>c", ["a\nb", "c"]),
        ("10<sup>6</sup> in <del>30</del> 60 days", ["10⁶ in ~~30~~ 60 days"]),
        (
            "<input type=checkbox checked>Yes <input value=Ann><input type=hidden value=x>",
            ["☒ Yes Ann"],
        ),
        ("<div>" * 3000 + "deep", ["deep"]),
        ('<div style="font-size:0"><p style="font-size:9pt">Seen', ["Seen"]),
        ("<style>@media print{p{display:none}}</style><p>Seen", ["Seen"]),
        (
            "<style>p{display:none} p.on{display:block} a:::{display:none}</style><p class=on>Seen",
            ["Seen"],
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_text_is_what_a_browser_shows(markup, expected):
    assert texts(read(markup)) == expected


@pytest.mark.parametrize(
    "hiding",
    [
        "hidden",
        'style="display: none"',
        'style="font-size:0px"',
        "class=off",
        'style="color:#FFF"',
        'style="color:black;background:rgb(0, 0, 0)"',
    ],
)
def test_hidden_text_is_left_out_and_noted(hiding):
    sheet = "<!-- /* a */ .off {display:none} i {background:transparent} -->"
    decoded = read(f"<style>{sheet}</style>Pay <i {hiding}>never </i>soon")
    assert texts(decoded) == ["Pay soon"]
    assert decoded.notes == ["Hidden text was left out, at paragraph:1."]


@pytest.mark.parametrize(
    "around",
    [
        '<div style="background:navy">',
        '<div style="background:url(a.png)">',
        '<div style="position:absolute">',
        "<table bgcolor=navy><td>",
        "<style>div{background-color:navy}</style><div>",
        "<style>b{color:black}</style>",
    ],
)
def test_white_text_is_kept_where_it_could_be_seen(around):
    assert texts(read(f"{around}<font color=white><b>Seen")) == ["Seen"]


@pytest.mark.parametrize(
    ("around", "gaps"),
    [
        ("<style>div{background:#fff}</style><div>", 0),
        ("<style>div{background:navy} .a{background:white}</style><div class=a>", 1),
        ("<link rel=stylesheet href=a.css>", 1),
    ],
)
def test_white_text_is_left_out_where_a_sheet_may_put_it_on_white(around, gaps):
    decoded = read(f"{around}<font color=white><b>Unseen")
    assert (texts(decoded), [g.code for g in decoded.gaps]) == ([], ["text_may_be_hidden"] * gaps)


@given(st.text("<>&;\"'/abé", min_size=1))
def test_escaped_text_stays_text(text):
    assert texts(read(f"<p>{html.escape(text)}")) == [text]


@pytest.mark.parametrize("encoding", ["iso-8859-2", "utf-8"])
def test_a_pages_own_charset_is_honoured_unless_it_was_saved_again_as_utf8(encoding):
    assert texts(read_bytes('<meta charset="latin2">Ł30 ś'.encode(encoding), "a.html")) == ["Ł30 ś"]


def test_symbol_fonts_and_drop_caps_read_as_they_are_shown():
    page = '<span style="display:block">N</span>one is 5 <font face="Symbol">m</font>g'
    assert texts(read_bytes(page, "a.html")) == ["None is 5 μg"]


@pytest.mark.parametrize("size", ["", "width=48 height=16"])
def test_a_linked_picture_is_a_gap_unless_no_word_fits_in_it(size):
    decoded = read_bytes(f"<p>A<img src=x.png width=1 height=1><p>B<img src=y {size}>", "a.html")
    assert [(g.location, g.code) for g in decoded.gaps] == [("paragraph:2", "linked_file_not_read")]


def test_a_word_in_a_picture_of_few_bytes_is_read_or_a_gap():
    word = Image.new("1", (70, 30), 1)
    ImageDraw.Draw(word).text((4, 2), "VOID", font_size=22)
    drawing = "data:image/svg+xml,<svg><text>Draft</text></svg>"
    page = f'<img src="data:image/png;base64,{b64encode(encoded(word)).decode()}">'
    decoded = read_bytes(f'{page}<img src="{drawing}">', "a.html")
    assert len(page) < 600
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == (["VOID"], ["picture_not_read"])


@pytest.mark.parametrize(
    ("rule", "gaps"),
    [
        ('p::after { content: " It renews each year." }', ["style_text_not_read"]),
        ("td:before { content: 'not ' }", ["style_text_not_read"]),
        ('h1::after { content: "Nothing matches this" }', []),
        ('p:hover::after { content: "A tip" }', []),
        (r'p::before { content: "\f101\a0 · " }', []),
        ('p::before { content: url("tick.png") }', []),
    ],
)
def test_words_that_a_style_adds_are_a_gap(rule, gaps):
    decoded = read(f"<style>{rule}</style><p>The term is a year.</p><table><td>Paid</table>")
    assert [gap.code for gap in decoded.gaps] == gaps
