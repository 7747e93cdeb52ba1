"""Anything opaque in front of text, in each format that places shapes."""

import io

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.shared import Pt
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from citestream.processors import readers
from tests.support.covers import (
    DOUBTED,
    KINDS,
    LOOKS,
    MAKERS,
    SECRET,
    SEEN,
    WITHHELD,
    box_of,
    hang,
    letter,
    opened,
    outcome,
    picture,
    slide_with,
    workbook,
)
from tests.support.legacy import Shape, doc
from tests.support.office import (
    NAMESPACES,
    open_document,
    paragraph,
    picture_of,
    read_word,
    rewritten,
    run,
    saved,
    word,
)
from tests.support.reading import job_for, read_bytes, texts


@pytest.mark.parametrize("ending", MAKERS)
def test_text_is_withheld_or_doubted_by_what_lies_on_it(ending, tmp_path):
    def under(kind, x):
        return outcome(MAKERS[ending](kind, box_of(kind, x, 0)), ending, tmp_path)

    assert {kind: under(kind, 0) for kind in KINDS} == KINDS
    assert [under(kind, 280) for kind in ("logo", "label", "star")] == [SEEN] * 3


@pytest.mark.parametrize("ending", MAKERS)
@pytest.mark.parametrize(("top", "expected"), [(-30, WITHHELD), (0, DOUBTED)])
def test_a_star_hides_what_its_middle_lies_on(top, expected, ending, tmp_path):
    assert outcome(MAKERS[ending]("star", (0, top, 130, 80)), ending, tmp_path) == expected


@pytest.mark.parametrize(
    ("placing", "expected"),
    [
        ({"wrap": "wrapSquare"}, SEEN),
        ({"behindDoc": "1"}, SEEN),
        ({"origin": "page"}, SEEN),
        ({"origin": "margin"}, WITHHELD),
    ],
    ids=["wrapped", "behind", "in the top margin", "on the first line"],
)
def test_a_logo_hides_only_text_that_runs_under_it(placing, expected, tmp_path):
    assert outcome(letter("logo", (0, 0, 130, 32), **placing), "docx", tmp_path) == expected


def test_a_scanned_signature_on_the_lines_left_for_it_hides_nothing(tmp_path):
    document = docx.Document()
    lines = [document.add_paragraph(text) for text in ("Yours", "", "", SECRET)]
    hang(lines[1], "logo", (0, 0, 130, 45))
    assert outcome(saved(document), "docx", tmp_path) == SEEN


def test_a_logo_on_a_page_whose_start_is_not_known_is_a_gap(tmp_path):
    document = docx.Document()
    lines = [document.add_paragraph(SECRET) for _ in range(40)]
    hang(lines[-1], "logo", (0, 600, 130, 32), origin="page")
    assert outcome(saved(document), "docx", tmp_path) == DOUBTED


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('<v:rect style="{}" fillcolor="red"><v:textbox>{}</v:textbox></v:rect>', WITHHELD),
        ('<v:line style="{}" from="0,8pt" to="90pt,8pt" strokeweight="14pt"/>', WITHHELD),
        ('<v:shape style="{}" path="m0,0l9,0,5,9xe"/>', DOUBTED),
        ('<v:rect style="{}" filled="f"><v:textbox>{}</v:textbox></v:rect>', SEEN),
    ],
)
def test_words_older_shapes_hide_text_too(shape, expected, tmp_path):
    words = "<w:txbxContent><w:p><w:r><w:t>Draft</w:t></w:r></w:p></w:txbxContent>"
    shape = shape.format("position:absolute;width:90pt;height:20pt;z-index:3", words)
    drawn = f'<w:pict {NAMESPACES} xmlns:v="urn:schemas-microsoft-com:vml">{shape}</w:pict>'
    document = docx.Document()
    document.add_paragraph(SECRET).add_run()._r.append(parse_xml(drawn))
    assert outcome(saved(document), "docx", tmp_path) == expected


@pytest.mark.parametrize(("brush", "expected"), [("copyPen", DOUBTED), ("maskPen", SEEN)])
def test_ink_may_hide_text_unless_it_is_a_highlighters(brush, expected, tmp_path):
    def inked(shapes):
        shapes.add_textbox(0, 0, Pt(600), Pt(200)).text = SECRET
        ink = f'<ink><brush><brushProperty name="rasterOp" value="{brush}"/></brush></ink>'
        part = Part(
            PackURI("/ppt/ink.xml"), "application/inkml+xml", shapes.part.package, ink.encode()
        )
        link = shapes.part.relate_to(part, "customXml")
        place = f'<xfrm><a:off x="0" y="0"/><a:ext cx="{Pt(90)}" cy="{Pt(30)}"/></xfrm>'
        shapes._spTree.append(
            parse_xml(f'<contentPart {NAMESPACES} r:id="{link}">{place}</contentPart>')
        )
        return True

    assert outcome(slide_with("star", (300, 300, 9, 9), inked), "pptx", tmp_path) == expected


def test_a_shape_in_a_scaled_group_hides_what_it_is_drawn_on(tmp_path):
    def grouped(shapes):
        shapes.add_textbox(0, 0, Pt(600), Pt(200)).text = SECRET
        group = shapes.add_group_shape()
        group.shapes.add_shape(1, *map(Pt, (400, 400, 10, 5))).text = "Draft"
        group.left, group.top, group.width, group.height = map(Pt, (0, 0, 130, 32))
        return True

    assert outcome(slide_with("star", (300, 300, 9, 9), grouped), "pptx", tmp_path) == WITHHELD


@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        (lambda book, sheet: sheet.write("A1", SECRET), WITHHELD),
        (lambda book, sheet: sheet.write("A1", SECRET, book.add_format({"text_wrap": 1})), SEEN),
        (lambda book, sheet: sheet.merge_range("A1:F1", SECRET, book.add_format()), WITHHELD),
        (lambda book, sheet: sheet.insert_textbox("A1", SECRET), WITHHELD),
    ],
    ids=["running on", "wrapped", "merged", "in a text box"],
)
def test_a_logo_on_the_next_cell_hides_text_that_reaches_there(fill, expected, tmp_path):
    assert outcome(workbook("logo", (52, 0, 90, 30), fill), "xlsx", tmp_path) == expected


def test_a_row_that_is_folded_away_under_a_shape_is_withheld(tmp_path):
    def folded(book, sheet):
        sheet.write("A2", SECRET)
        sheet.set_row(1, options={"hidden": True, "level": 1})

    assert outcome(workbook("label", (0, 0, 130, 40), folded), "xlsx", tmp_path) == WITHHELD


@pytest.mark.parametrize(
    ("kind", "box", "expected"),
    [
        ("bar", (50, 50, 90, 20), WITHHELD),
        ("logo", (-9, -9, 320, 220), WITHHELD),
        ("label", (50, 50, 90, 20), SEEN),
        ("bar", (350, 50, 90, 20), SEEN),
    ],
    ids=["bar", "all of it", "remark", "beside"],
)
def test_a_charts_figures_are_withheld_under_a_bar(kind, box, expected, tmp_path):
    def charted(shapes):
        (data := CategoryChartData()).categories = [SECRET]
        data.add_series("Pay", [1])
        return shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, Pt(300), Pt(200), data)

    assert outcome(slide_with(kind, box, charted), "pptx", tmp_path) == expected


@pytest.mark.parametrize(("below", "is_read"), [(0, True), (500, False)])
def test_a_bar_that_hangs_below_its_paragraph_may_lie_on_a_footnote(below, is_read):
    last = docx.Document().add_paragraph("The end.")
    hang(last, "bar", (0, below, 130, 14))
    noted = paragraph(run("Fee.") + '<w:r><w:footnoteReference w:id="1"/></w:r>')
    note = f'<w:footnote w:id="1">{paragraph(SECRET)}</w:footnote>'
    body = noted + paragraph("More.") * 9 + last._p.xml
    assert (SECRET in texts(read_word(body, footnotes=note))) == is_read


@pytest.mark.parametrize(("cell", "expected"), [("A1", DOUBTED), ("D1", SEEN)])
def test_a_chart_may_hide_the_cells_under_it(cell, expected, tmp_path):
    def charted(book, sheet):
        sheet.write("A1", SECRET)
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Sheet1!B5:B6"})
        sheet.insert_chart(cell, chart)

    assert outcome(workbook("logo", (0, 400, 9, 9), charted), "xlsx", tmp_path) == expected


@pytest.mark.parametrize(
    ("kind", "top", "expected"),
    [
        ("label", 100, (["Open", "Draft"], [])),
        ("star", 60, (["Open", "Secret"], ["text_may_be_hidden"])),
        ("star", 200, (["Open", "Secret"], [])),
    ],
    ids=["a callout on words", "a star's arm on words", "a star on none"],
)
def test_a_picture_is_read_but_for_what_is_covered(kind, top, expected):
    def pictured(shapes):
        stored = io.BytesIO(picture_of("Open", "Secret", ""))
        return shapes.add_picture(stored, 0, 0, Pt(700), Pt(300))

    decoded = read_bytes(slide_with(kind, (0, top, 300, 100), pictured), "a.pptx")
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == expected


def test_a_picture_in_a_cell_is_not_read_under_a_bar_that_hangs_on_another():
    frame = '<draw:frame svg:width="300pt" svg:height="60pt"><draw:image xlink:href="b.png"/>'
    barred = opened(
        "spreadsheet",
        "thick line",
        (0, 15, 200, 0),
        f"{frame}</draw:frame>",
        b=picture_of("Secret"),
    )
    assert "Secret" not in " ".join(texts(read_bytes(barred, "a.ods")))


def lined(*widths, size=18, is_themed=False):
    """Words on a slide, under lines of these widths that lie side by side."""
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    words = shapes.add_textbox(0, 0, Pt(600), Pt(200)).text_frame.paragraphs[0].add_run()
    words.text, words.font.size = SECRET, Pt(size)
    for number, width in enumerate(widths):
        y = Pt(3.6 + 0.6 * size + (number - len(widths) // 2) * width)
        line = shapes.add_connector(1, 0, y, Pt(200), y).line
        if not is_themed:
            line.width = Pt(width)
    return rewritten(saved(deck), b'<a:ln w="25400"', b'<a:ln w="%d"' % Pt(widths[0]))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (lambda: lined(2), SEEN),
        (lambda: lined(2, 2, 2, 2, 2), DOUBTED),
        (lambda: lined(3.5), SEEN),
        (lambda: lined(3.5, size=7), DOUBTED),
        (lambda: lined(2, is_themed=True), SEEN),
        (lambda: lined(20, is_themed=True), WITHHELD),
    ],
    ids=["one", "five", "on large type", "on small type", "thin by theme", "thick by theme"],
)
def test_lines_hide_as_much_as_they_ink(data, expected, tmp_path):
    assert outcome(data(), "pptx", tmp_path) == expected


@pytest.mark.parametrize(("count", "expected"), [(1, SEEN), (2, DOUBTED), (3, WITHHELD)])
def test_translucent_shapes_add_up(count, expected, tmp_path):
    document = docx.Document()
    line = document.add_paragraph(SECRET)
    for _ in range(count):
        hang(line, "veil", box_of("veil", 0, 0))
    assert outcome(saved(document), "docx", tmp_path) == expected


@pytest.mark.parametrize(("top", "expected"), [(750, WITHHELD), (400, SEEN)])
def test_any_shape_at_the_foot_of_the_page_hides_a_footnote(top, expected, tmp_path):
    last = docx.Document().add_paragraph("The end.")
    hang(last, "label", (0, top, 130, 40), origin="page")
    body = paragraph(run("Fee.") + '<w:r><w:footnoteReference w:id="1"/></w:r>') + last._p.xml
    data = word(body, footnotes=f'<w:footnote w:id="1">{paragraph(SECRET)}</w:footnote>')
    note = f"<text:note><text:note-body><text:h>{SECRET}</text:h></text:note-body></text:note>"
    text = opened("text", "label", (0, top - 57, 130, 40), f"<text:p>Fee.{note}</text:p>")
    assert outcome(data, "docx", tmp_path) == outcome(text, "odt", tmp_path) == expected


@pytest.mark.parametrize(("left", "expected"), [(0, DOUBTED), (280, SEEN)])
def test_a_table_may_not_flow_round_a_picture(left, expected, tmp_path):
    document = docx.Document()
    hang(document.add_paragraph(), "logo", (left, 0, 130, 90), wrap="wrapSquare")
    document.add_table(1, 1).cell(0, 0).text = SECRET
    assert outcome(saved(document), "docx", tmp_path) == expected


@pytest.mark.parametrize("before", [0, 150, 290])
def test_a_long_document_is_set_only_near_its_shapes(before, tmp_path):
    last = docx.Document().add_paragraph(SECRET)
    hang(last, "label", box_of("label", 0, 0))
    body = paragraph("") * before + last._p.xml + paragraph("") * 250
    assert outcome(word(body), "docx", tmp_path) == WITHHELD


def test_a_picture_that_fills_a_shape_with_text_is_read_but_for_what_is_covered():
    def filled(shapes):
        shape = shapes.add_shape(1, 0, 0, Pt(700), Pt(300))
        shape.text = "Caption"
        _, link = shapes.part.get_or_add_image_part(io.BytesIO(picture_of("Secret", "", "Open")))
        fill = f'<a:blipFill {NAMESPACES}><a:blip r:embed="{link}"/></a:blipFill>'
        shape._element.spPr.append(parse_xml(fill))
        return True

    decoded = read_bytes(slide_with("label", (0, 0, 300, 100), filled), "a.pptx")
    assert set(texts(decoded)) == {"Caption", "Open", "Draft"}


def test_a_picture_that_fills_a_shape_in_a_document_is_read_too(tmp_path):
    document = docx.Document()
    hang(line := document.add_paragraph(), "logo", (0, 0, 99, 99))
    link = line._p.xpath(".//a:blip/@r:embed")[0]
    fill = f'<wps:spPr><a:blipFill><a:blip r:embed="{link}"/></a:blipFill></wps:spPr>'
    line._p.find(".//{*}graphicData")[:] = [parse_xml(f"<wps:wsp {NAMESPACES}>{fill}</wps:wsp>")]
    looks = '<style:graphic-properties draw:fill="bitmap" draw:fill-image-name="f"/>'
    styles = f'<style:style style:name="g" style:family="graphic">{looks}</style:style>'
    styles += '<draw:fill-image draw:name="f" xlink:href="mimetype"/>'
    text = open_document("text", '<text:p><draw:rect draw:style-name="g"/></text:p>', styles)
    for name, data in {"a.docx": saved(document), "a.odt": text}.items():
        (tmp_path / name).write_bytes(data)
        job = job_for(tmp_path / name)
        assert len(readers.reader_of(job.media_type).read(job, None).enclosures) == 1


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('<draw:rect text:anchor-type="page" text:anchor-page-number="2" {}/>', WITHHELD),
        (
            '<text:p><draw:frame text:anchor-type="char" {}><draw:text-box/></draw:frame></text:p>',
            DOUBTED,
        ),
    ],
    ids=["a bar on a page that is not marked", "a frame that is not said to be clear"],
)
def test_opendocument_may_leave_unsaid_what_a_shape_hides(shape, expected, tmp_path):
    placed = shape.format('svg:x="0pt" svg:y="0pt" svg:width="200pt" svg:height="70pt"')
    data = open_document("text", f"{placed}<text:p>{SECRET}</text:p>")
    assert outcome(data, "odt", tmp_path) == expected


@pytest.mark.parametrize(("top", "expected"), [(12, WITHHELD), (200, SEEN)])
def test_an_endnote_follows_the_text_and_may_lie_under_a_shape(top, expected, tmp_path):
    last = docx.Document().add_paragraph("The end.")
    hang(last, "label", (0, top, 130, 40))
    body = paragraph(run("Fee.") + '<w:r><w:endnoteReference w:id="1"/></w:r>') + last._p.xml
    data = word(body, endnotes=f'<w:endnote w:id="1">{paragraph(SECRET)}</w:endnote>')
    shape = Shape(1, (0, top, 130, top + 40), words="Draft")
    rich = rf"{{\rtf1 Fee.{{\footnote\ftnalt {SECRET}}}\par The end.{shape.rtf()}\par}}".encode()
    lines, note = [("Fee.\2\r", b""), ("The end.\b\r", b"")], [(f"{SECRET}\r", b"")]
    assert outcome(doc(lines, [shape], note=note, is_endnote=True), "doc", tmp_path) == expected
    assert outcome(data, "docx", tmp_path) == outcome(rich, "rtf", tmp_path) == expected


@pytest.mark.parametrize(
    ("ink", "shade", "expected"),
    [("F4F4F4", "auto", DOUBTED), ("C0C0C0", "auto", SEEN), ("F4F4F4", "000080", SEEN)],
)
def test_a_translucent_shape_may_hide_very_pale_text(ink, shade, expected, tmp_path):
    hang(line := docx.Document().add_paragraph(), "veil", box_of("veil", 0, 0))
    pale = run(SECRET, f'<w:color w:val="{ink}"/><w:shd w:fill="{shade}"/>')
    data = word(line._p.xml.replace("</w:p>", f"{pale}</w:p>"))
    assert outcome(data, "docx", tmp_path) == expected


def test_very_pale_text_under_a_translucent_shape_is_a_gap_in_other_documents_too(tmp_path):
    veil = Shape(1, (0, -4, 130, 28), {"fillOpacity": 40_000}).rtf()
    rich = rf"{{\rtf1{{\colortbl;\red248\green248\blue244;}}{veil}\cf1 {SECRET}\par}}".encode()
    rect = '<draw:rect draw:style-name="g" svg:width="130pt" svg:height="32pt"/>'
    styles = f"""<style:style style:name="g" style:family="graphic">
        <style:graphic-properties {LOOKS["veil"][1]}/></style:style>
        <style:style style:name="p" style:family="paragraph">
        <style:text-properties fo:color="#f8f8f4"/></style:style>"""
    text = open_document("text", f'<text:p text:style-name="p">{SECRET}{rect}</text:p>', styles)
    assert outcome(rich, "rtf", tmp_path) == outcome(text, "odt", tmp_path) == DOUBTED


@pytest.mark.parametrize(("kind", "count"), [("frame", 1), ("pattern", 0)])
def test_a_picture_that_fills_one_of_words_older_shapes_is_read(kind, count, tmp_path):
    document = docx.Document()
    link, _ = document.part.get_or_add_image(io.BytesIO(picture("logo")))
    shape = f'<v:rect style="width:90pt;height:90pt"><v:fill type="{kind}" r:id="{link}"/></v:rect>'
    drawn = f'<w:pict {NAMESPACES} xmlns:v="urn:schemas-microsoft-com:vml">{shape}</w:pict>'
    document.add_paragraph().add_run()._r.append(parse_xml(drawn))
    document.save(tmp_path / "a.docx")
    job = job_for(tmp_path / "a.docx")
    assert len(readers.reader_of(job.media_type).read(job, None).enclosures) == count


@pytest.mark.parametrize(("top", "is_doubted"), [(0, True), (200, False)])
def test_a_shape_of_a_boxs_ink_hides_its_words_only_if_it_is_behind_them(top, is_doubted, tmp_path):
    line = docx.Document().add_paragraph()
    hang(line, "bar", (0, top, 200, 60), behindDoc="1")
    hang(line, "bar", (0, 0, 200, 60), wrap="wrapSquare")
    words = paragraph(run(SECRET, '<w:color w:val="C00000"/>'))
    box = f"<wps:spPr><a:noFill/></wps:spPr><wps:txbx><w:txbxContent>{words}</w:txbxContent>"
    shape = parse_xml(f"<wps:wsp {NAMESPACES}>{box}</wps:txbx></wps:wsp>")
    line._p.findall(".//{*}graphicData")[1][:] = [shape]
    data = rewritten(word(line._p.xml), b"a:spPr", b"wps:spPr")
    assert outcome(data, "docx", tmp_path) == (not is_doubted, is_doubted)


@pytest.mark.parametrize(("own", "top"), [(0, 50), (1, 0)])
def test_the_spaces_between_two_paragraphs_may_overlap(own, top, tmp_path):
    document = docx.Document()
    first, second = map(document.add_paragraph, ("One", SECRET))
    first.paragraph_format.space_after = second.paragraph_format.space_before = Pt(40)
    hang((first, second)[own], "logo", (0, top, 130, 20))
    assert outcome(saved(document), "docx", tmp_path) == DOUBTED
