"""Text in the colour of a picture behind it, in each format that can have one."""

import io
import zipfile
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.shared import Pt, RGBColor
from openpyxl.styles import Font, PatternFill
from PIL import Image
from pptx.dml.color import RGBColor as SlideColour

from tests.support.office import NAMESPACES, open_document, rewritten, saved
from tests.support.reading import read_bytes, texts

DOUBT = "text_may_be_hidden"
NAVY = "000080"


def picture(ground, patch=None):
    image = Image.new("RGB", (300, 300), ground)
    if patch:
        image.paste(patch, (0, 0, 300, 20) if patch == "black" else (100, 100, 200, 200))
    image.save(data := io.BytesIO(), "PNG")
    return data


def read(data, name):
    decoded = read_bytes(data, name)
    return texts(decoded), DOUBT in {gap.code for gap in decoded.gaps}


def with_members(data, **members):
    with zipfile.ZipFile(file := io.BytesIO(data), "a") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def float_in(paragraph, image, size, origin="paragraph", is_behind=True):
    inline = paragraph.add_run().add_picture(image, *map(Pt, size))._inline
    inline.tag = inline.tag.replace("inline", "anchor")
    flags = ("simplePos", "relativeHeight", "locked", "layoutInCell", "allowOverlap")
    inline.attrib.update(dict.fromkeys(flags, "0") | {"behindDoc": str(int(is_behind))})
    space = f'xmlns="{inline.nsmap["wp"]}"'
    inline.insert(1, parse_xml(f"<wrapNone {space}/>"))
    for axis, start in ("V", origin), ("H", origin.replace("paragraph", "column")):
        at = f'{space} relativeFrom="{start}"><posOffset>0</posOffset>'
        inline.insert(0, parse_xml(f"<position{axis} {at}</position{axis}>"))


def letter(image, ink=None, **placing):
    document = docx.Document()
    for text in ("Before", "Secret", "After"):
        run = (paragraph := document.add_paragraph()).add_run(text)
        if text == "Secret":
            run.font.color.rgb = ink and RGBColor.from_string(ink)
            float_in(paragraph, image, (200, 10), **placing)
    return saved(document)


@pytest.mark.parametrize(
    ("ground", "ink", "is_behind", "is_seen"),
    [
        ("navy", NAVY, True, False),
        ("black", None, True, False),
        ("yellow", NAVY, True, True),
        ("yellow", None, True, True),
        ("yellow", None, False, False),
    ],
)
def test_word_text_is_left_out_where_a_picture_hides_it(ground, ink, is_behind, is_seen):
    found = read(letter(picture(ground), ink, is_behind=is_behind), "a.docx")
    assert found == (["Before", *["Secret"] * is_seen, "After"], not is_seen)


@pytest.mark.parametrize(("patch", "is_doubted"), [("navy", True), ("black", False)])
def test_a_letterhead_is_a_gap_only_if_it_has_the_inks_colour_where_text_runs(patch, is_doubted):
    document = docx.Document()
    document.add_paragraph("Dear Ann")
    document.add_paragraph().add_run("Fees").font.color.rgb = RGBColor.from_string(NAVY)
    float_in(document.sections[0].header.paragraphs[0], picture("white", patch), (612, 792), "page")
    assert read(saved(document), "a.docx") == (["Dear Ann", "Fees"], is_doubted)


def test_a_cover_picture_reaches_no_further_than_its_page():
    document = docx.Document()
    float_in(document.add_paragraph("Secret"), picture("black"), (612, 792), "page")
    document.add_page_break()
    document.add_paragraph("Terms")
    assert read(saved(document), "a.docx") == (["Terms"], True)


def test_a_bar_that_was_drawn_over_words_hides_them():
    shape = (
        f"<wps:wsp {NAMESPACES}><wps:spPr><a:prstGeom prst='rect'/><a:solidFill>"
        "<a:srgbClr val='C00000'/></a:solidFill></wps:spPr></wps:wsp>"
    )
    document = docx.Document(io.BytesIO(letter(picture("red"), is_behind=False)))
    document.element.xpath("//a:graphicData")[0][:] = [parse_xml(shape)]
    assert read(saved(document), "a.docx") == (["Before", "After"], True)


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (picture("navy"), (["Black | White | Filled"], False)),
        (picture("white"), (["Black | Navy | Filled"], False)),
        (picture("yellow", "navy"), (["Black | Navy | White | Filled"], True)),
    ],
)
def test_cells_are_held_against_their_sheets_picture(image, expected):
    book = openpyxl.Workbook()
    inks = {"Black": "000000", "Navy": NAVY, "White": "FFFFFF", "Filled": NAVY}
    for column, (text, ink) in enumerate(inks.items(), 1):
        book.active.cell(1, column, text).font = Font(color=ink)
    book.active["D1"].fill = PatternFill("solid", fgColor="FFFF00")
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="p" Type="{kind}/image" Target="../a.png"/>'
    data = rewritten(
        saved(book), b"</worksheet>", f'<picture xmlns:r="{kind}" r:id="p"/></worksheet>'.encode()
    )
    members = {
        "xl/a.png": image.getvalue(),
        "xl/worksheets/_rels/sheet1.xml.rels": f"<Relationships>{link}</Relationships>",
    }
    assert read(with_members(data, **members), "a.xlsx") == expected


def slide(image, ink, corner, outline="rect"):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(image, 0, 0, Pt(500), Pt(500))._element.spPr[1].set("prst", outline)
    box = shapes.add_textbox(Pt(corner), Pt(corner), Pt(60), Pt(30))
    box.text = "Word"
    if ink:
        box.text_frame.paragraphs[0].runs[0].font.color.rgb = SlideColour.from_string(ink)
    return read(saved(deck), "a.pptx")


@pytest.mark.parametrize(
    ("ink", "corner", "expected"),
    [
        ("FFFFFF", 200, (["Word"], False)),
        (NAVY, 200, ([], False)),
        ("FFFFFF", 0, (["Word"], True)),
        (NAVY, 0, ([], True)),
    ],
)
def test_an_oval_picture_may_not_lie_under_text_at_its_corner(ink, corner, expected):
    assert slide(picture("navy"), ink, corner, "ellipse") == expected


def test_slide_text_with_no_colour_of_its_own_is_hidden_by_a_black_picture():
    assert slide(picture("black"), None, 200) == ([], False)


@pytest.mark.parametrize(("ground", "is_doubted"), [("black", True), ("yellow", False)])
@pytest.mark.parametrize("kind", ["text", "presentation"])
def test_opendocument_text_in_a_pictures_colour_is_a_gap(kind, ground, is_doubted):
    style = (
        '<style:style style:name="g" style:family="graphic">'
        '<style:graphic-properties style:wrap="run-through"/></style:style>'
    )
    frame = '<draw:frame draw:style-name="g"><draw:image xlink:href="a.png"/></draw:frame>'
    box = "<draw:frame><draw:text-box><text:p>Word</text:p></draw:text-box></draw:frame>"
    body = (
        f"<text:p>Word{frame}</text:p>"
        if kind == "text"
        else f"<draw:page>{frame}{box}</draw:page>"
    )
    data = with_members(open_document(kind, body, style), **{"a.png": picture(ground).getvalue()})
    assert read(data, "a.odt" if kind == "text" else "a.odp") == (["Word"], is_doubted)


def test_a_picture_behind_the_text_of_an_older_file_is_a_gap():
    shape = (
        rf"{{\shp{{\*\shpinst\shpfblwtxt1{{\pict\pngblip {picture('black').getvalue().hex()}}}}}}}"
    )
    assert read(rf"{{\rtf1 Word{shape}\par}}".encode(), "a.rtf")[1]


@pytest.mark.parametrize(("fill", "expected"), [(0, ["After"]), (0xFFFF, ["Secret", "After"])])
def test_an_older_files_text_is_left_out_where_it_has_the_colour_of_a_bar_behind_it(fill, expected):
    looks = rf"{{\sp{{\sn shapeType}}{{\sv 1}}}}{{\sp{{\sn fillColor}}{{\sv {fill}}}}}"
    shape = rf"{{\shp{{\*\shpinst\shpright900\shpbottom240\shpwr3\shpfblwtxt1{looks}}}}}"
    assert read(rf"{{\rtf1 Secret{shape}\par After\par}}".encode(), "a.rtf")[0] == expected


def test_a_black_picture_behind_the_text_of_a_doc_file_hides_it():
    data = (Path(__file__).parents[1] / "office/backdrop.doc").read_bytes()
    assert read(data, "a.doc") == (["Before", "After"], True)


@pytest.mark.parametrize(
    "page",
    [
        '<p style="background: url(a.png)">Word</p>',
        "<style>p {background-image: URL(a.png)}</style><p>Word</p>",
        '<body background="a.png">Word</body>',
    ],
)
def test_a_web_pages_background_picture_is_a_gap(page):
    assert read(page.encode(), "a.html") == (["Word"], True)
