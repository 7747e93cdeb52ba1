"""Tables and outlines in documents, whichever format they come in."""

import docx
import pptx
import pytest
from pptx.util import Inches

from citestream.processors.structure import Structure
from tests.support.office import saved
from tests.support.reading import outline, read_bytes, tables

ROWS = [["Region", "Q1", ""], ["", "Plan", "Actual"], ["North", "1", "2"], ["", "3", "4"]]


def filled(table):
    for number, row in enumerate(ROWS):
        for column, text in enumerate(row):
            table.cell(number, column).text = text
    for first, last in [((0, 1), (0, 2)), ((0, 0), (1, 0)), ((2, 0), (3, 0))]:
        table.cell(*first).merge(table.cell(*last))


def in_word():
    document = docx.Document()
    filled(document.add_table(4, 3))
    return read_bytes(saved(document), "a.docx")


def on_a_slide():
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    filled(shapes.add_table(4, 3, 0, 0, Inches(4), Inches(2)).table)
    return read_bytes(saved(deck), "a.pptx")


def on_a_page():
    rows = (
        "<td rowspan=2>Region<td colspan=2>Q1",
        "<td>Plan<td>Actual",
        "<td rowspan=2>North<td>1<td>2",
    )
    return read_bytes(f"<table><tr>{'<tr>'.join(rows)}<tr><td>3<td>4", "a.html")


@pytest.mark.parametrize("read", [in_word, on_a_slide, on_a_page])
def test_merged_cells_and_two_header_rows(read):
    blocks = read().blocks
    structure = Structure(blocks)
    assert [(b.table, b.row, b.header) for b in blocks] == [(1, n, n < 3) for n in (1, 2, 3, 4)]
    assert [cell.text for cell in structure.cells(blocks[3])] == ["North", "3", "4"]
    assert [cell.text for cell in structure.column_headers(blocks[3], 3)] == ["Q1", "Actual"]


def test_a_title_merged_over_a_table_is_its_caption():
    page = "<table><tr><td colspan=2>Fees<tr><th>Item<th>Price<tr><td>Tea<td>3</table>"
    assert outline(read_bytes(page, "a.html")) == [
        ("Fees", None, None),
        ("Item | Price", None, "Fees"),
        ("Tea | 3", None, "Fees"),
    ]


def test_names_beside_their_values_are_no_header():
    page = "<table><tr><td>Landlord<td>Acme<tr><td>Tenant<td>Oda Lind<tr><td>Rent<td>900</table>"
    [(headers, _)] = tables(read_bytes(page, "a.html"))
    assert headers == []


def test_markdown_tables_are_numbered_and_an_empty_header_is_none():
    decoded = read_bytes("|a|b|\n|-|-|\n|1|x \\| y|\n\n| | |\n|-|-|\n|3|4|\n", "a.md")
    assert tables(decoded) == [([["a", "b"]], [["1", "x | y"]]), ([], [["3", "4"]])]


def outlined_in_word():
    document = docx.Document()
    document.add_heading("Lease", 1)
    document.add_heading("Rent", 2)
    document.add_paragraph("Pay:", "List Bullet")
    document.add_paragraph("monthly.", "List Bullet 2")
    document.add_heading("Term", 2)
    document.add_paragraph("Two years.")
    return saved(document)


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (outlined_in_word(), "a.docx"),
        ("# Lease\n## Rent\n- Pay:\n  - monthly.\n## Term\nTwo years.", "a.md"),
        (
            "<h1>Lease</h1><h2>Rent</h2><ul><li>Pay:<ul><li>monthly.</ul></ul>"
            "<h2>Term</h2>Two years.",
            "a.html",
        ),
    ],
    ids=["docx", "md", "html"],
)
def test_headings_and_list_items_have_levels_and_parents(data, name):
    assert outline(read_bytes(data, name)) == [
        ("Lease", 1, None),
        ("Rent", 2, "Lease"),
        ("Pay:", 1, "Rent"),
        ("monthly.", 2, "Pay:"),
        ("Term", 2, "Lease"),
        ("Two years.", None, "Term"),
    ]


def test_typed_clauses_stand_under_their_titles():
    text = (
        "12. Term\n\n12.1 It lasts until:\n\n(a) May.\n\n13. Goods\n\nThey are:\n\n1. Tea\n2. Jam"
    )
    decoded = read_bytes(text, "a.txt")
    assert [b.text for b in decoded.blocks if b.is_heading] == ["12. Term", "13. Goods"]
    assert outline(decoded)[2] == ("(a) May.", 2, "12.1 It lasts until:")


def test_a_bold_line_above_a_sentence_is_a_heading():
    document = docx.Document()
    for text, is_bold in [("Notice", True), ("Give a month.", False), ("Never pay cash.", True)]:
        document.add_paragraph().add_run(text).bold = is_bold
    kinds = [block.kind for block in read_bytes(saved(document), "a.docx").blocks]
    assert kinds == ["heading", "paragraph", "paragraph"]


def test_a_slides_bullets_stand_under_its_own_title_only():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plan", "Hire\nA cook"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(
        0, 0, 10**6, 10**6
    ).text = "Thanks"
    assert outline(read_bytes(saved(deck), "a.pptx")) == [
        ("Plan", 1, None),
        ("Hire", 1, "Plan"),
        ("A cook", 2, "Hire"),
        ("Thanks", None, None),
    ]
