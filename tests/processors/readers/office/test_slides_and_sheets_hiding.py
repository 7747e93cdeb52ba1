"""What a slide's shapes and edges hide, and what shapes hide in sheets and of notes."""

import io
from unittest.mock import patch

import pptx
import pytest
import xlsxwriter
import xlwt
from docx.oxml import parse_xml
from pptx.dml.color import RGBColor
from pptx.util import Pt

from tests.support.legacy import Shape, xls
from tests.support.office import NAMESPACES, open_document, rewritten, saved
from tests.support.reading import read_bytes

SECRET = "Secret pay is 90000"
OVER, ASIDE = (0, 0, 300, 100), (0, 300, 300, 100)


def found(data, ending):
    """Where the secret is quoted, where there is a gap, and how many notes there are."""
    decoded = read_bytes(data, f"a.{ending}")
    quoted = [block.location for block in decoded.blocks if SECRET in block.text]
    assert {gap.code for gap in decoded.gaps} <= {"text_may_be_hidden"}
    return quoted, [gap.location for gap in decoded.gaps], len(decoded.notes)


def add_words(shapes, text=SECRET, x=0, y=0, ink="000000"):
    box = shapes.add_textbox(Pt(x), Pt(y), Pt(300), Pt(30))
    box.text, box.text_frame.word_wrap = text, True
    for paragraph in box.text_frame.paragraphs:
        paragraph.runs[0].font.color.rgb = RGBColor.from_string(ink)
    return box.element


def fill(opacity):
    colour = f"<a:srgbClr val='C00000'><a:alpha val='{opacity}000'/></a:srgbClr>"
    return f"<a:solidFill {NAMESPACES}>{colour}</a:solidFill>"


def add_panel(shapes, box, opacity=100):
    panel = shapes.add_shape(1, *map(Pt, box)).element
    panel.spPr.append(parse_xml(fill(opacity)))
    return panel


def deck_of(count):
    deck = pptx.Presentation()
    return deck, [deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(count)]


def powerpoint(panels, opacity=100, on_master=False, **words):
    """A slide for each panel. The words are on the first, or on their master."""
    deck, slides = deck_of(len(panels))
    holder = deck.slide_master if on_master else slides[0]
    holder.shapes.element.append(add_words(slides[0].shapes, **words))
    for slide, box in zip(slides, panels, strict=True):
        add_panel(slide.shapes, box, opacity)
    return saved(deck)


def placed(box):
    return 'svg:x="{}pt" svg:y="{}pt" svg:width="{}pt" svg:height="{}pt"'.format(*box)


def rect(box, anchor=""):
    return (
        f'<draw:rect draw:style-name="g" {anchor} {placed(box)}><text:p>Draft</text:p></draw:rect>'
    )


def looks(opacity=100, ink="000000"):
    return f"""<style:style style:name="g" style:family="graphic"><style:graphic-properties
        draw:fill="solid" draw:fill-color="#c00000" draw:opacity="{opacity}%"
        style:wrap="run-through" style:run-through="foreground"/></style:style>
        <style:style style:name="p" style:family="paragraph">
        <style:text-properties fo:color="#{ink}"/></style:style>"""


def impress(panels, opacity=100, on_master=False, text=SECRET, x=0, y=0, ink="000000"):
    lines = "".join(f'<text:p text:style-name="p">{line}</text:p>' for line in text.split("\n"))
    words = f"<draw:frame {placed((x, y, 300, 30))}><draw:text-box>{lines}</draw:text-box>"
    words += "</draw:frame>"
    body = "".join(
        f'<draw:page draw:master-page-name="M">{words * (not (n or on_master))}{rect(box)}'
        "</draw:page>"
        for n, box in enumerate(panels)
    )
    size = '<style:page-layout-properties fo:page-width="720pt" fo:page-height="540pt"/>'
    master = f"""<office:automatic-styles>{looks(opacity, ink)}<style:page-layout style:name="L">
        {size}</style:page-layout></office:automatic-styles><office:master-styles>
        <style:master-page style:name="M" style:page-layout-name="L">{words * on_master}
        </style:master-page>"""
    data = open_document("presentation", body, looks(opacity, ink))
    return rewritten(data, b"<office:master-styles>", master.encode())


DECKS = {"pptx": powerpoint, "odp": impress}


@pytest.mark.parametrize("ending", DECKS)
@pytest.mark.parametrize(
    ("panels", "expected"),
    [
        ([OVER, OVER], ([], ["slide:1"], 0)),
        ([OVER, ASIDE, ASIDE], (["slide:2"], [], 0)),
        ([ASIDE, OVER], (["slide:1"], [], 0)),
    ],
    ids=["always covered", "covered at first", "covered later"],
)
def test_a_masters_text_is_read_on_the_first_slide_that_shows_it(panels, expected, ending):
    assert found(DECKS[ending](panels, on_master=True), ending) == expected


@pytest.mark.parametrize("ending", DECKS)
def test_a_masters_text_that_may_be_covered_is_quoted_beside_a_gap(ending):
    data = DECKS[ending]([OVER, ASIDE], 85, on_master=True)
    assert found(data, ending) == (["slide:1"], ["slide:1"], 0)


def test_a_layouts_shape_hides_its_masters_text():
    deck, [slide] = deck_of(1)
    deck.slide_master.shapes.element.append(add_words(slide.shapes))
    slide.slide_layout.shapes.element.append(add_panel(slide.shapes, OVER))
    assert found(saved(deck), "pptx") == ([], ["slide:1"], 0)


@pytest.mark.parametrize(("shade", "expected"), [(255, ([], [], 1)), (0, (["slide:1"], [], 0))])
def test_a_masters_white_text_is_noted_unless_the_slide_is_dark(shade, expected):
    deck, [slide] = deck_of(1)
    deck.slide_master.shapes.element.append(add_words(slide.shapes, ink="FFFFFF"))
    slide.background.fill.solid()
    slide.background.fill.fore_color.rgb = RGBColor(shade, shade, shade)
    assert found(saved(deck), "pptx") == expected


@pytest.mark.parametrize("ending", DECKS)
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ({"y": 510}, (["slide:1"], [], 0)),
        ({"y": 510, "text": f"One\nTwo\n{SECRET}"}, (["slide:1"], ["slide:1"], 0)),
        ({"y": 510, "text": f"{SECRET} " * 5}, (["slide:1"], ["slide:1"], 0)),
        ({"x": 650}, (["slide:1"], ["slide:1"], 0)),
        ({"x": 500}, (["slide:1"], [], 0)),
        ({"x": 730}, ([], [], 1)),
    ],
    ids=["at the foot", "below", "partly below", "past the side", "only its box is", "beside"],
)
def test_text_past_a_slides_edge_is_kept_beside_a_gap(words, expected, ending):
    assert found(DECKS[ending]([ASIDE], **words), ending) == expected


def test_text_that_is_shrunk_to_fit_stays_on_its_slide():
    lines = {"y": 500, "text": f"One\nTwo\n{SECRET}"}
    fitted = b'<a:normAutofit fontScale="70000" lnSpcReduction="20000"/>'
    data = rewritten(powerpoint([ASIDE], **lines), b"<a:spAutoFit/>", fitted)
    assert found(data, "pptx") == (["slide:1"], [], 0)
    data = rewritten(impress([ASIDE], **lines), b"frame svg:", b'frame draw:style-name="g" svg:')
    data = rewritten(data, b"draw:opacity=", b'style:shrink-to-fit="true" draw:opacity=')
    assert found(data, "odp") == (["slide:1"], [], 0)


def test_an_outlines_deeper_levels_have_their_own_size_of_type():
    style = """<style:style style:name="M-outline{}" style:family="presentation">
        <style:text-properties fo:font-size="{}pt"/></style:style>"""
    listed = "<text:list><text:list-item>{}</text:list-item></text:list>".format
    box = f"<draw:text-box>{listed(listed(f'<text:p>{SECRET}</text:p>' * 9))}</draw:text-box>"
    frame = f'<draw:frame presentation:style-name="M-outline1" {placed((0, 400, 600, 150))}>'
    body = f"<draw:page>{frame}{box}</draw:frame></draw:page>"
    data = open_document("presentation", body, style.format(1, 32) + style.format(2, 12))
    assert found(data, "odp") == (["slide:1"] * 9, [], 0)


def excel(ink, write=lambda sheet, look: sheet.write("A1", SECRET, look)):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        write(sheet := book.add_worksheet(), book.add_format({"font_color": f"#{ink}"}))
        sheet.insert_textbox("A1", "Draft", {"fill": {"color": "#C00000"}})
    colour = b'<a:srgbClr val="C00000"'
    return rewritten(
        data.getvalue(), colour + b"/>", colour + b'><a:alpha val="60000"/></a:srgbClr>'
    )


def excel_box(ink):
    font = {"font": {"color": f"#{ink}"}}
    return excel(ink, lambda sheet, _: sheet.insert_textbox("A1", SECRET, font))


def excel_run(ink):
    return excel(ink, lambda sheet, look: sheet.write_rich_string("A1", "A ", look, SECRET))


def calc(ink):
    cell = f'<table:table-cell><text:p text:style-name="p">{SECRET}</text:p>{rect(OVER)}'
    table = f"<table:table><table:table-row>{cell}</table:table-cell></table:table-row>"
    return open_document("spreadsheet", f"{table}</table:table>", looks(60, ink))


def old_excel(ink):
    """Its text has the eighth colour of the palette, which the file may choose."""
    (book := xlwt.Workbook()).set_colour_RGB(8, *bytes.fromhex(ink))
    with patch("xlwt.Workbook", return_value=book):
        data = xls([[SECRET]], Shape(1, OVER, {"fillOpacity": 40_000}))
    return data.replace(b"\xc8\0\0\0\xff\x7f", b"\xc8\0\0\0\x08\0")


VEILED = {
    "a.pptx": lambda ink: powerpoint([OVER], 60, ink=ink),
    "a.odp": lambda ink: impress([OVER], 60, ink=ink),
    "cell.xlsx": excel,
    "run.xlsx": excel_run,
    "box.xlsx": excel_box,
    "a.ods": calc,
    "a.xls": old_excel,
}


@pytest.mark.parametrize("name", VEILED)
@pytest.mark.parametrize(("ink", "gaps"), [("F4F4F4", 1), ("C0C0C0", 0)])
def test_very_pale_text_under_a_translucent_shape_is_a_gap(ink, gaps, name):
    quoted, doubted, notes = found(VEILED[name](ink), name)
    assert (len(quoted), len(doubted), notes) == (1, gaps, 0)


def writer(kind, shape, inside=""):
    note = f'<text:note text:note-class="{kind}"><text:note-citation>i</text:note-citation>'
    note += f"<text:note-body><text:p>{inside}{SECRET}</text:p></text:note-body></text:note>"
    on_page, on_line = (shape, "") if "page" in shape else ("", shape)
    return open_document("text", f"{on_page}<text:p>Fee.{note}{on_line}</text:p>", looks())


ON_PAGE = 'text:anchor-type="page" text:anchor-page-number="{}"'
ON_LINE = 'text:anchor-type="paragraph"'
NOTES = {
    "endnote's page": (("endnote", rect((40, 40, 300, 100), ON_PAGE.format(2))), False),
    "low on endnote's page": (("endnote", rect((40, 400, 300, 100), ON_PAGE.format(2))), True),
    "below the text": (("endnote", rect((0, 20, 300, 100), ON_LINE)), True),
    "in an endnote": (("endnote", "", rect((0, -5, 300, 100), ON_LINE)), False),
    "in a footnote": (("footnote", "", rect((0, -5, 300, 100), ON_LINE)), False),
    "foot of the page": (("footnote", rect((40, 700, 300, 100), ON_PAGE.format(1))), False),
}


@pytest.mark.parametrize("name", NOTES)
def test_a_note_is_withheld_under_a_shape(name):
    given, is_seen = NOTES[name]
    quoted, doubted, _ = found(writer(*given), "odt")
    assert (bool(quoted), bool(doubted)) == (is_seen, not is_seen)


def test_an_endnote_may_be_set_to_follow_the_text():
    data = writer(*NOTES["below the text"][0])
    setting = b'"ContinuousEndnotes" config:type="boolean">'
    data = rewritten(data, setting + b"false", setting + b"true")
    assert found(data, "odt") == ([], ["paragraph:1"], 0)
