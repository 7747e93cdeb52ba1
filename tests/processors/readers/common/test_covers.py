"""Text that somebody drew a shape or a picture over."""

import io
import re
from pathlib import Path
from struct import pack
from zipfile import ZipFile

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from openpyxl.drawing.image import Image as SheetPicture
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from PIL import Image, ImageDraw

from citestream.processors import readers
from tests.support.office import NAMESPACES, open_document, saved
from tests.support.reading import job_for, read_bytes, texts

FILES = Path(__file__).parent / "covers"
ALL = "Ann 90000 Bob 80000 Cem 70000"
BAR = "<a:prstGeom prst='rect'/><a:solidFill><a:srgbClr val='000000'/></a:solidFill>"


def read(data, name):
    decoded = read_bytes(data, name)
    words = " ".join(texts(decoded)).replace("|", " ").split()
    return " ".join(words), "text_may_be_hidden" in {gap.code for gap in decoded.gaps}


def workbook(start, end, looks=None):
    """With a picture between two corners, or else a shape with these looks."""
    book = openpyxl.Workbook()
    for row in ("Ann", 90000), ("Bob", 80000), ("Cem", 70000):
        book.active.append(row)
    Image.linear_gradient("L").save(picture := io.BytesIO(), "PNG")
    anchor = TwoCellAnchor(_from=AnchorMarker(*start), to=AnchorMarker(*end))
    book.active.add_image(SheetPicture(picture), anchor)
    with ZipFile(io.BytesIO(saved(book))) as old, ZipFile(made := io.BytesIO(), "w") as new:
        shape = f"<sp {NAMESPACES}><spPr>{looks}</spPr></sp>".encode()
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, re.sub(rb"<pic>.*</pic>", shape, data) if looks else data)
    return made.getvalue()


B2 = (0, 590_000, 0, 180_000), (2, 10_000, 2, 20_000)


@pytest.mark.parametrize(
    ("corners", "looks", "expected"),
    [
        (B2, BAR, ("Ann 90000 Bob Cem 70000", True)),
        (B2, "<a:prstGeom prst='rect'/><a:noFill/>", (ALL, False)),
        (((0, 0, 1, 0), (2, 0, 1, 20_000)), BAR, (ALL, False)),
        (B2, None, ("Ann 90000 Bob Cem 70000", True)),
        (((0, 0, 0, 0), (3, 0, 3, 0)), None, ("", True)),
        (((2, 0, 0, 0), (6, 0, 9, 0)), None, (ALL, False)),
    ],
    ids=["bar", "frame", "rule", "small picture", "large picture", "picture beside"],
)
def test_a_covered_cell_is_left_out_or_doubted(corners, looks, expected):
    assert read(workbook(*corners, looks), "a.xlsx") == expected


@pytest.mark.parametrize("fill", ["solid", "none"])
@pytest.mark.parametrize("kind", ["text", "spreadsheet", "presentation"])
def test_opendocument_text_under_a_bar_is_left_out(kind, fill):
    style = (
        '<style:style style:name="g" style:family="graphic">'
        f'<style:graphic-properties draw:fill="{fill}"/></style:style>'
    )
    size = 'svg:x="1cm" svg:width="5cm" svg:height="1cm"'
    top = 0.45 if kind == "spreadsheet" else 3
    bar = f'<draw:rect draw:style-name="g" svg:y="{top}cm" {size}/>'
    lines = ["<text:p>Open</text:p>", "<text:p>Secret</text:p>"]
    if kind == "text":
        body = f"{lines[0]}<text:p>Secret{bar}</text:p>"
    elif kind == "spreadsheet":
        row = "<table:table-row><table:table-cell>{}</table:table-cell></table:table-row>"
        rows = "".join(map(row.format, [lines[0], bar, lines[1]]))
        body = f'<table:table table:name="S">{rows}</table:table>'
    else:
        box = '<draw:frame svg:y="{}cm" {}><draw:text-box>{}</draw:text-box></draw:frame>'
        boxes = box.format(1, size, lines[0]) + box.format(3, size, lines[1])
        body = f"<draw:page>{boxes}{bar}</draw:page>"
    found = read(open_document(kind, body, style), f"a.od{kind[0]}")
    assert found == (("Open", True) if fill == "solid" else ("Open Secret", False))


@pytest.mark.parametrize(("wrapping", "is_doubted"), [(3, True), (2, False)])
def test_a_shape_on_the_text_of_an_older_file_is_a_gap(wrapping, is_doubted):
    shape = rf"{{\shp{{\*\shpinst\shpwr{wrapping}\shpz0{{\sp{{\sn shapeType}}{{\sv 1}}}}}}}}"
    assert read(rf"{{\rtf1 Word{shape}\par}}".encode(), "a.rtf")[1] == is_doubted
    behind = (Path(__file__).parents[1] / "office/backdrop.doc").read_bytes()
    in_front = behind.replace(pack("<iH", 199, 0x4074), pack("<iH", 199, 0x14 | wrapping << 5))
    assert read(in_front, "a.doc")[1] == is_doubted


@pytest.mark.parametrize("ending", ["doc", "rtf", "docx", "odt", "xls", "xlsx", "ods"])
def test_only_what_lies_under_a_bar_is_withheld(ending):
    """LibreOffice wrote these. Each word names what is drawn on or beside it.

    The secrets lie under a red bar, a black picture and a black box with a label. In the documents
    others lie below a bar's paragraph, in the cell beside its own, and in a text box.
    """
    words, is_doubted = read((FILES / f"text.{ending}").read_bytes(), f"a.{ending}")
    kept = {"Ruled", "Marked", "Beside", "End"}
    kept |= {"Second", "Framed"} if "s" in ending else {"Boxed", "Open", "Bob", "Cem"}
    assert is_doubted
    assert "Secret" not in words
    assert kept <= set(words.split())


def test_the_panels_and_bands_of_a_cover_page_hide_none_of_its_text(corpus):
    path = next(corpus.rglob("kitchen-sink.docx"))
    job = job_for(path)
    found = {block.text for block in readers.reader_of(job.media_type).read(job, None).blocks}
    assert {"This is an engaging title page", "My Document Title", "My Document Subtitle"} <= found


def barred_picture(ending):
    """It says "Secret", under a bar."""
    picture = Image.new("L", (300, 60), "white")
    ImageDraw.Draw(picture).text((10, 8), "Secret", "black", font_size=40)
    picture.save(stored := io.BytesIO(), "PNG")
    if ending == "rtf":
        bar = r"{\shp{\*\shpinst\shpright900\shpbottom400\shpwr3{\sp{\sn shapeType}{\sv 1}}}}"
        return rf"{{\rtf1 {bar}{{\pict\pngblip {stored.getvalue().hex()}}}\par}}".encode()
    if ending == "pptx":
        deck = pptx.Presentation()
        shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
        shapes.add_picture(stored, 0, 0)
        shapes.add_shape(1, 0, 0, 2_000_000, 700_000)
        return saved(deck)
    if ending == "odp":
        place = 'svg:x="1cm" svg:y="1cm" svg:width="5cm" svg:height="1cm"'
        frame = f'<draw:frame {place}><draw:image xlink:href="a.png"/></draw:frame>'
        page = f"<draw:page>{frame}<draw:rect {place}/></draw:page>"
        with ZipFile(file := io.BytesIO(open_document("presentation", page)), "a") as archive:
            archive.writestr("a.png", stored.getvalue())
        return file.getvalue()
    return (FILES / f"picture.{ending}").read_bytes()  # From LibreOffice.


@pytest.mark.parametrize("ending", ["doc", "rtf", "docx", "odt", "xlsx", "ods", "pptx", "odp"])
def test_a_picture_with_a_bar_on_it_is_not_read(ending):
    decoded = read_bytes(barred_picture(ending), f"a.{ending}")
    assert "Secret" not in " ".join(texts(decoded))
    assert "picture_not_read" in {gap.code for gap in decoded.gaps}


WORDS = ["Before", "Secret", "Anchor", "Next"]


@pytest.mark.parametrize(
    ("left", "top", "expected"),
    [(100, 80, "Next"), (10, 80, " ".join(WORDS)), (100, 20, " ".join(WORDS))],
    ids=["on the text", "beside it", "above it"],
)
def test_a_bar_that_is_placed_on_the_page_withholds_all_that_it_may_reach(left, top, expected):
    edges = {"left": left, "top": top, "right": left + 40, "bottom": top + 12}
    place = "".join(rf"\shp{side}{20 * points}" for side, points in edges.items())
    kind = r"{\sp{\sn shapeType}{\sv 1}}"
    shape = rf"{{\shp{{\*\shpinst{place}\shpbxpage\shpbypage\shpwr3{kind}}}}}"
    rtf = rf"{{\rtf1 Before\par Secret\par {shape}Anchor\par\pagebb Next\par}}"
    assert read(rtf.encode(), "a.rtf")[0] == expected

    document = docx.Document()
    anchor = [document.add_paragraph(word) for word in WORDS][2]
    origins = ";".join(f"mso-position-{axis}-relative:page" for axis in ("horizontal", "vertical"))
    style = f"position:absolute;margin-left:{left}pt;margin-top:{top}pt;width:40pt;height:12pt"
    drawn = f'<rect xmlns="urn:schemas-microsoft-com:vml" style="{style};{origins}"/>'
    anchor.add_run()._r.append(parse_xml(f"<w:pict {NAMESPACES}>{drawn}</w:pict>"))
    document.paragraphs[-1].paragraph_format.page_break_before = True
    assert read(saved(document), "a.docx")[0] == expected
