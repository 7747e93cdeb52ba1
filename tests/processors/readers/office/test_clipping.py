"""Text that its own box or row cuts off."""

import docx
import pytest
from docx.oxml import parse_xml
from docx.shared import Pt

from tests.support.covers import (
    DOUBTED,
    SECRET,
    SEEN,
    WITHHELD,
    hang,
    outcome,
    slide_with,
    workbook,
)
from tests.support.office import (
    NAMESPACES,
    open_document,
    paragraph,
    rewritten,
    word,
)


def boxed(height, fitting="", content=None):
    """A Word text box of three lines."""
    line = docx.Document().add_paragraph()
    hang(line, "bar", (0, 0, 200, height), wrap="wrapSquare")
    lines = content or paragraph("One") + paragraph("Two") + paragraph(SECRET)
    words = f"<wps:txbx><w:txbxContent>{lines}</w:txbxContent></wps:txbx>"
    shape = f"<wps:wsp {NAMESPACES}>{words}<wps:bodyPr>{fitting}</wps:bodyPr></wps:wsp>"
    line._p.find(".//{*}graphicData")[:] = [parse_xml(shape)]
    return word(line._p.xml)


def framed(size):
    lines = f"<text:p>One</text:p><text:p>Two</text:p><text:p>{SECRET}</text:p>"
    frame = f'<draw:frame text:anchor-type="paragraph" svg:width="200pt" {size}>{lines}'
    return open_document("text", f"<text:p>{frame}</draw:text-box></draw:frame></text:p>")


def rowed(rule, look=""):
    cell = f"<w:tc><w:tcPr>{look}</w:tcPr>{paragraph('One')}{paragraph(SECRET)}</w:tc>"
    height = f'<w:trPr><w:trHeight w:val="240" w:hRule="{rule}"/></w:trPr>'
    return word(f"<w:tbl><w:tr>{height}{cell}</w:tr></w:tbl>")


def rowed_in_text(name):
    style = '<style:style style:name="r" style:family="table-row">'
    style += f'<style:table-row-properties style:{name}="12pt"/>'
    cell = f"<table:table-cell><text:p>One</text:p><text:p>{SECRET}</text:p></table:table-cell>"
    row = f'<table:table-column/><table:table-row table:style-name="r">{cell}</table:table-row>'
    return open_document("text", f"<table:table>{row}</table:table>", f"{style}</style:style>")


CUT = {
    "low box": (lambda: boxed(20), "docx", WITHHELD),
    "high box": (lambda: boxed(60), "docx", SEEN),
    "spaced out": (lambda: boxed(20, content=paragraph(f"A{' ' * 30}{SECRET}")), "docx", SEEN),
    "growing box": (lambda: boxed(20, "<a:spAutoFit/>"), "docx", SEEN),
    "long paragraph": (lambda: boxed(20, content=paragraph(SECRET * 9)), "docx", DOUBTED),
    "low frame": (lambda: framed('svg:height="20pt"><draw:text-box'), "odt", WITHHELD),
    "growing frame": (lambda: framed('><draw:text-box fo:min-height="20pt"'), "odt", SEEN),
    "exact row": (lambda: rowed("exact"), "docx", WITHHELD),
    "growing row": (lambda: rowed("atLeast"), "docx", SEEN),
    "merged cell": (lambda: rowed("exact", '<w:vMerge w:val="restart"/>'), "docx", SEEN),
    "exact text row": (lambda: rowed_in_text("row-height"), "odt", WITHHELD),
    "growing text row": (lambda: rowed_in_text("min-row-height"), "odt", SEEN),
}


@pytest.mark.parametrize("name", CUT)
def test_a_documents_box_or_row_cuts_off_what_does_not_fit(name, tmp_path):
    data, ending, expected = CUT[name]
    assert outcome(data(), ending, tmp_path) == expected


def test_text_that_overflows_a_slides_box_or_a_sheets_cell_is_read(tmp_path):
    def low(shapes):
        shapes.add_textbox(0, 0, Pt(600), Pt(9)).text = f"One\nTwo\n{SECRET}"
        return True

    data = workbook("logo", (0, 400, 9, 9), lambda _, sheet: sheet.write_row("A1", [SECRET, "B"]))
    assert outcome(data, "xlsx", tmp_path) == SEEN
    assert outcome(slide_with("star", (300, 300, 9, 9), low), "pptx", tmp_path) == SEEN


@pytest.mark.parametrize(
    ("height", "old", "new", "expected"),
    [
        (20, "<wps:bodyPr", "<wps:spPr><a:xfrm rot='1800000'/></wps:spPr><wps:bodyPr", DOUBTED),
        (60, "<wps:bodyPr", "<wps:spPr><a:xfrm rot='5400000'/></wps:spPr><wps:bodyPr", SEEN),
        (150, "<wps:bodyPr", "<wps:bodyPr vert='vert270'", SEEN),
        (150, f'cx="{Pt(200)}"', f'cx="{Pt(30)}"', DOUBTED),
    ],
    ids=["rotated and low", "rotated", "vertical", "vertical and narrow"],
)
def test_a_turned_box_may_cut_its_text_off(height, old, new, expected, tmp_path):
    data = rewritten(boxed(height), old.encode(), new.encode())
    if "cx" in old:
        data = rewritten(data, b"<wps:bodyPr", b"<wps:bodyPr vert='vert'")
    assert outcome(data, "docx", tmp_path) == expected
