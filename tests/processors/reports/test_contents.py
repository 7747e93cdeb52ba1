"""report.html holds nothing from another flow of text, and says what it does hold."""

import base64
import io

import pymupdf
import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from tests.support.analysis import document
from tests.support.reporting import quoting, source
from tests.support.sample_reports import contract, prices


def held(made):
    return [line.text() for line in LexborHTMLParser(made.html).css(".held")]


def test_a_cell_is_shown_without_other_sheets_or_its_comment(tmp_path):
    made = prices(tmp_path)
    for secret in ("Okafor", "182000", "Salaries", "go down"):
        assert secret in made.files["evidence.jsonl"].decode()
        assert secret not in made.html + made.markdown
    assert held(made) == ["Text: Sheet, row 1 to 3."]


@pytest.mark.parametrize(
    ("cited", "other"),
    [
        *(({}, {"kind": kind}) for kind in ("comment", "note", "footnote", "header", "field")),
        ({"kind": "comment"}, {"kind": "comment"}),
        ({}, {"kind": "table-row"}),
        ({}, {"quoted": True}),
        ({}, {"location": "paragraph:2 > image:1", "kind": "ocr"}),
        ({"location": "slide:1"}, {"location": "slide:2"}),
        ({"location": "sheet:Q1!9"}, {"location": "sheet:Q2!1"}),
        ({"location": "attachment:a.pdf > page:1"}, {"location": "attachment:b.pdf > page:1"}),
        ({"location": "file:1 > line:1"}, {"location": "file:2 > line:1"}),
        ({"kind": "table-row", "table": 1}, {"kind": "table-row", "table": 2}),
    ],
)
def test_context_comes_only_from_the_quotes_own_flow(cited, other):
    secret = other | {"text": "Secret."}
    read = document(secret, cited | {"text": "Quoted."}, secret)
    made = quoting([read], blocks=read.blocks[1:2])
    assert "<mark>Quoted.</mark>" in made.html and "Secret" not in made.html


def test_prose_goes_on_past_a_comment_and_in_whole_paragraphs():
    long = "It goes on " + "and on " * 150 + "to its end."
    read = document("Quoted.", {"text": "Secret.", "kind": "comment"}, long, "Far away.")
    made = quoting([read], blocks=read.blocks[:1])
    assert long in made.html and "Secret" not in made.html and "Far away" not in made.html
    assert held(made) == ["Text: paragraph 1; paragraph 3."]


def test_the_page_names_the_neighbouring_page_and_the_sound_that_it_holds(tmp_path, sample):
    assert held(contract(tmp_path)) == ["Whole pages, as pictures and text: 1–2."]
    assert [line.partition(":")[0] for line in held(sample("meeting"))] == ["Text", "Sound"]


def test_pages_hold_no_comment_no_hidden_text_and_no_uncited_table(tmp_path):
    def pay_table(page, top):
        for n, row in enumerate([("Name", "Pay"), ("Okafor", "182000"), ("Lind", "95000")]):
            for column, text in enumerate(row):
                cell = pymupdf.Rect(
                    72 + column * 150, top + n * 20, 222 + column * 150, top + n * 20 + 20
                )
                page.draw_rect(cell)
                page.insert_text((cell.x0 + 4, cell.y1 - 6), text, color=(1, 0, 0))

    with pymupdf.open() as pdf:
        pay_table(pdf.new_page(), 200)
        cited = pdf.new_page()
        cited.insert_text((72, 200), "The fee is due in May.")
        cited.insert_text((72, 300), "Invisible words.", color=(1, 1, 1))
        cited.add_freetext_annot((400, 400, 560, 440), "We would take half.", text_color=(1, 0, 0))
        following = pdf.new_page()
        following.insert_text((72, 150), "Interest runs from then.")
        pay_table(following, 400)
        pdf.save(tmp_path / "a.pdf")
    read, paths = source(tmp_path / "a.pdf")
    made = quoting([read], paths, [block for block in read.blocks if "fee" in block.text])
    assert not any(secret in made.html for secret in ("Okafor", "Invisible", "take half"))
    assert held(made) == [
        "Whole pages, as pictures and text: 2–3.",
        "Of those, with comments or other tables painted over: 2–3.",
    ]
    for image in LexborHTMLParser(made.html).css("image"):
        drawn = Image.open(io.BytesIO(base64.b64decode(image.attrs["href"].partition(",")[2])))
        assert not any(red > green + 60 for _, (red, green, _) in drawn.getcolors(2**24))
