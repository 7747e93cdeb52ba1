"""report.html holds nothing from another flow of text, and says what it does hold."""

import base64
import io

import openpyxl
import pymupdf
import pytest
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from citestream.processors.reports import verify_folder
from citestream.processors.reports.grid.page import page
from citestream.processors.reports.grid.table import Grid
from citestream.schemas.evidence import Gap
from tests.support import grids
from tests.support.analysis import document
from tests.support.recordings import write_video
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
        ({}, {"folded": True}),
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


@pytest.mark.parametrize("why", ["folded", "doubted"])
def test_a_row_that_is_out_of_view_is_shown_only_if_it_is_cited(why, tmp_path):
    book = openpyxl.Workbook()
    for cells in [("Item", "Price"), ("Ladder", 120), ("Okafor", 182000), ("Bucket", 8)]:
        book.active.append(cells)
    if why == "folded":
        book.active.row_dimensions.group(3, hidden=True)
    else:
        rule = FormulaRule(["$Z$1>1"], font=Font(color="FFFFFF"))
        book.active.conditional_formatting.add("B3", rule)
    book.save(tmp_path / "a.xlsx")
    read, _ = source(tmp_path / "a.xlsx")
    made, beside = quoting([read], blocks=read.blocks[1:2]), grids.answer(read, 1, "120", 0.9)
    grid = page(Grid("deal", ["How much?"], [grids.row("a.xlsx", read, beside)])).decode()
    assert "Bucket" in made.html and "Bucket" in grid
    assert "182000" not in made.html + made.markdown + grid
    cited = quoting([read], blocks=read.blocks[2:3]).html
    assert "Okafor" in cited and ("182000" in cited) == (why == "folded")


def test_prose_where_text_may_be_hidden_is_no_ones_context():
    gaps = [Gap(location="paragraph:2", code="text_may_be_hidden")]
    read = document("Quoted.", "Secret.", "Plain.", gaps=gaps)
    made = quoting([read], blocks=read.blocks[:1])
    assert "Plain." in made.html and "Secret" not in made.html


def test_prose_goes_on_past_a_comment_and_in_whole_paragraphs():
    long = "It goes on " + "and on " * 150 + "to its end."
    read = document("Quoted.", {"text": "Secret.", "kind": "comment"}, long, "Far away.")
    made = quoting([read], blocks=read.blocks[:1])
    assert long in made.html and "Secret" not in made.html and "Far away" not in made.html
    assert held(made) == ["Text: paragraph 1; paragraph 3."]


def test_the_page_names_the_neighbouring_page_and_the_sound_that_it_holds(tmp_path, sample):
    assert held(contract(tmp_path)) == [
        "Cited pages, as pictures and text: 1.",
        "Neighbouring pages, with only the text or table that runs on there: 2.",
    ]
    assert [line.partition(":")[0] for line in held(sample("meeting"))] == ["Text", "Sound"]


RED = 1, 0, 0


def pay_table(page, top, colour=RED):
    for n, row in enumerate([("Name", "Pay"), ("Okafor", "182000"), ("Lind", "95000")]):
        for column, text in enumerate(row):
            left, upper = 72 + column * 150, top + n * 20
            page.draw_rect((left, upper, left + 150, upper + 20))
            page.insert_text((left + 4, upper + 14), text, color=colour)


def inks(made):
    """For each page that the report holds, whether it has any red, and any black."""
    for image in LexborHTMLParser(made.html).css("image"):
        drawn = Image.open(io.BytesIO(base64.b64decode(image.attrs["href"].partition(",")[2])))
        colours = [colour for _, colour in drawn.convert("RGB").getcolors(2**24)]
        yield any(r > g + 60 for r, g, _ in colours), any(max(one) < 90 for one in colours)


@pytest.mark.parametrize("rotation", [0, 90])
def test_pages_hold_no_comment_no_hidden_text_and_no_uncited_table(tmp_path, rotation):
    with pymupdf.open() as pdf:
        pay_table(pdf.new_page(), 200)
        for text in ("The fee is due in May.", "Interest runs from then."):
            page = pdf.new_page()
            page.insert_text((72, 150), text)
            page.insert_text((72, 300), "Invisible words.", color=(1, 1, 1))
            page.add_freetext_annot((400, 600, 560, 640), "We would take half.", text_color=RED)
            page.add_ink_annot([[(450, 200), (480, 240), (510, 200)]])
            page.add_stamp_annot((400, 40, 560, 90))
            pay_table(page, 400)
        page.draw_circle((200, 650), 40, fill=RED)
        for page in pdf:
            page.set_rotation(rotation)
        pdf.save(tmp_path / "a.pdf")
    read, paths = source(tmp_path / "a.pdf")
    made = quoting([read], paths, [block for block in read.blocks if "fee" in block.text])
    assert not any(secret in made.html for secret in ("Okafor", "Invisible", "take half"))
    assert "Interest runs" in made.html and list(inks(made)) == [(False, True)] * 2
    assert [line.rpartition(" ")[2] for line in held(made)] == ["2.", "2.", "3."]


@pytest.mark.parametrize(("line", "pages"), [(0, ["2.", "1."]), (1, ["2."]), (2, ["2.", "3."])])
def test_a_page_is_drawn_beside_a_quote_only_at_the_edge_that_they_share(tmp_path, line, pages):
    with pymupdf.open() as pdf:
        for things in ("Fees Rents Taxes", "Loans Wages Fines", "Tolls Bonds Tips"):
            page = pdf.new_page()
            for n, thing in enumerate(things.split()):
                page.insert_text((72, 200 + 100 * n), f"{thing} fall due in May.")
        pdf.save(tmp_path / "a.pdf")
    read, paths = source(tmp_path / "a.pdf")
    made = quoting([read], paths, [read.blocks[3 + line]])
    assert [one.rpartition(" ")[2] for one in held(made) if "pages" in one] == pages


def test_the_page_of_a_cited_row_keeps_its_title_and_no_other_prose(tmp_path):
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 150), "Pay in May", fontsize=20, fontname="hebo")
        pay_table(page, 200, (0, 0, 0))
        page.insert_text((72, 400), "We mean to dismiss two of them this year.", color=RED)
        pdf.save(tmp_path / "a.pdf")
    read, paths = source(tmp_path / "a.pdf")
    made = quoting([read], paths, [block for block in read.blocks if "Lind" in block.text])
    assert "dismiss" not in made.html and list(inks(made)) == [(False, True)]
    assert "Pay in May" in LexborHTMLParser(made.html).css_first("template").html


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.mp4"])
def test_a_scan_or_frame_holds_no_uncited_table_and_still_verifies(tmp_path, name):
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=480, height=240)
        page.insert_text((72, 50), "The fee is due in May, and interest runs from then.")
        pay_table(page, 120)
        scan = page.get_pixmap(dpi=144).pil_image()
    path = tmp_path / name
    if name == "a.mp4":
        write_video(path, [(0, scan), (1, scan)])
    else:
        scan.save(path)
    read, paths = source(path)
    made = quoting([read], paths, [block for block in read.blocks if "fee" in block.text])
    assert "Okafor" in made.files["evidence.jsonl"].decode() and "Okafor" not in made.html
    assert list(inks(made)) == [(False, True)]
    assert held(made)[0].startswith("Pictures, with uncited tables or text painted over: ")
    assert verify_folder(made.save(tmp_path / "out"), [path]).citations == 1


def test_words_that_a_comment_is_about_stay_readable(tmp_path):
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 150), "The fee is due in May.")
        page.add_highlight_annot(page.search_for("due in May")).set_info(content="Too soon.")
        pdf.save(tmp_path / "a.pdf")
    read, paths = source(tmp_path / "a.pdf")
    made = quoting([read], paths, read.blocks[:1])
    assert read.blocks[1].text == "Too soon." and "Too soon" not in made.html
    assert held(made) == ["Cited pages, as pictures and text: 1."]
