"""A file that is read a stretch at a time gives what it would if it were read whole."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citestream.processors import paging
from citestream.processors.readers.common import encoding, stretches
from citestream.schemas.config import Limits
from tests.support.office import open_document, paragraph, run, word
from tests.support.reading import peak_of_reading, read_bytes, texts

#: Text comes in stretches of 1,100 characters, and XML in those of 3,100 bytes.
SMALL = Limits(max_reader_memory=1_000_000)
SENTENCE = "The goods are weighed on the quay before they are paid for."
WHITE = '<w:color w:val="FFFFFF"/>'

PARTS = {
    "a.txt": [
        f"{SENTENCE}\n\n",
        "PAYMENT\n\n",
        "Terms\r\n=====\r\n\r\n",
        "1. The goods are weighed on the quay before the\nbuyer pays for them.\n\n",
        "Zoë pays £30.\r\r\n\r\r\n",
    ],
    "a.md": [
        f"{SENTENCE}\n\n",
        "## Payment\n\n",
        "1. one\n1. two\n\n   more\n\nAfter.\n\n",
        "```\ncode\n\n# no heading\n```\n\n",
        "| a | b |\n| - | - |\n| 1 | 2 |\n\n",
        "See [the terms][t], Zoë.[^n]\n\n",
        "<!-- unseen\n\nwords -->\n\n",
    ],
    "a.html": [
        f"<p>{SENTENCE}</p>",
        "<h2>Payment</h2>",
        "<div class=off><p>Unseen.</p><p>Unseen too.</p></div>",
        "<blockquote><s><p>Gone.</p><p>Gone too.</p></s></blockquote>",
        "<ol start=3><li>one<li><p>two</ol>",
        "<table><tr><th>a<th>b<tr><td><div>1</div><td><p>2</table>",
        "<script>write('<p>unseen</p>')</script><!-- <div>unseen</div> -->",
        "<nav><div>Home</div><div>Help</div></nav>",
        "<ul><li>one<ul><li>deeper</ul><li>two</ul>",
    ],
    "a.srt": [
        f"1\n00:00:01,000 --> 00:00:02,000\n{SENTENCE}\n\n",
        "2\r\n00:00:05,000 --> 00:00:06,000\r\nTwo\r\nlines\r\n\r\n",
        "3\n00:00:xx --> 00:00:09,000\nLost\n\n",
    ],
    "a.docx": [
        paragraph(SENTENCE),
        paragraph(run("Payment", "<w:b/>")),
        paragraph(run("Unseen", WHITE)),
        paragraph("Runs on, ", "<w:rPr><w:del/></w:rPr>"),
        f"<w:sdt><w:sdtPr/><w:sdtContent>{paragraph('One') * 30}</w:sdtContent></w:sdt>",
        f"<w:tbl>{f'<w:tr><w:tc>{paragraph(SENTENCE)}</w:tc></w:tr>' * 9}</w:tbl>",
    ],
    "a.odt": [
        f"<text:p>{SENTENCE * 3}</text:p>",
        '<text:h text:outline-level="2">Payment</text:h>',
        f"<text:section>{f'<text:p>{SENTENCE}</text:p>' * 9}</text:section>",
        f'<text:section text:display="none">{"<text:p>Unseen</text:p>" * 30}</text:section>',
        "<table:table>{}</table:table>".format(
            "<table:table-row><table:table-cell><text:p>1</text:p></table:table-cell>"
            "</table:table-row>" * 9
        ),
    ],
    "a.ods": [
        f"<table:table-row{how}>{'<table:table-cell><text:p>12</text:p></table:table-cell>' * n}"
        "</table:table-row>"
        for how, n in [("", 3), ("", 4), ("", 0), (' table:visibility="collapse"', 3)]
    ]
    + ['</table:table><table:table table:name="Next">'],
}


def saved(name, body):
    match name:
        case "a.md":
            return f"{body}[t]: https://example.com/\n\n[^n]: A note.\n"
        case "a.html":
            return (
                f"<!doctype html><div><main>{body}</main></div><style>.off{{display:none}}</style>"
            )
        case "a.docx":
            return word(body)
        case "a.odt":
            return open_document("text", body)
        case "a.ods":
            sheet = f'<table:table table:name="First">{body}</table:table>'
            return open_document("spreadsheet", sheet)
    return body


def both_ways(data, name):
    whole = read_bytes(data, name)
    with patch.object(stretches, "STRETCH_WEIGHT", 3000):
        parted = read_bytes(data, name, limits=SMALL)
    return [one.model_dump(exclude={"recipe"}) for one in (parted, whole)]


@pytest.mark.parametrize("name", PARTS)
@settings(max_examples=8)
@given(st.data())
def test_stretches_give_what_the_whole_does(name, data):
    parts = data.draw(st.lists(st.sampled_from(PARTS[name]), min_size=12, max_size=20))
    parted, whole = both_ways(saved(name, PARTS[name][0] + "".join(parts) * 9), name)
    assert parted == whole


@pytest.mark.parametrize(
    ("name", "turn"),
    [
        ("a.txt", "{name}: {words}\n"),
        ("a.txt", "{name}  0:{second:02}\n{words}\n\n{words}\n\n"),
        ("a.html", "<p>[{name}] 10:00:{second:02}</p><p>{words}</p><p>{words}</p>"),
        (
            "a.srt",
            "1\n00:01,000 --> 00:02,000\n{name}: Yes.\n\n"
            + "2\n00:05,000 --> 00:06,000\n{words}\n\n" * 3,
        ),
    ],
)
def test_a_speaker_carries_over_from_one_stretch_to_the_next(name, turn):
    turns = (
        turn.format(name=("Ann Lee", "Bob Roy")[n % 2], second=n, words=SENTENCE) for n in range(60)
    )
    parted, whole = both_ways("".join(turns), name)
    assert parted == whole
    assert {block["speaker"] for block in parted["blocks"]} == {"Ann Lee", "Bob Roy"}


def test_wrapped_text_with_no_blank_line_loses_no_word():
    text = "the goods are weighed on the quay before they are paid for and\n" * 200
    assert " ".join(texts(read_bytes(text, "a.txt", limits=SMALL))).split() == text.split()


@pytest.mark.parametrize("name", PARTS)
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr(paging, "PAGE_WEIGHT", 2**10)
    monkeypatch.setattr(encoding, "_STRETCH_BYTES", 2**11)
    monkeypatch.setattr(stretches, "STRETCH_WEIGHT", 2**14)

    files = (saved(name, PARTS[name][0] * count) for count in (100, 400, 1200))
    _, small, large = (peak_of_reading(tmp_path / name, data, SMALL) for data in files)
    # A block that is held takes over 1,000 bytes.
    assert (large - small) / 800 < 400
