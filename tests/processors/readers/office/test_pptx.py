import pytest
from PIL import Image, ImageDraw
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches

from citestream.processors import readers
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from tests.support.office import rewritten, saved
from tests.support.reading import job_for, read_bytes, texts

PLACE = (Inches(1), Inches(3), Inches(4), Inches(3))


@pytest.fixture
def deck():
    return Presentation()


def add_slide(deck, title):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    return slide


def read(deck, **fields):
    return read_bytes(saved(deck), "a.pptx", **fields)


def test_a_slide_gives_its_title_groups_and_notes_with_boxes(deck):
    add_slide(deck, "First")
    slide = add_slide(deck, "Plan")
    slide.shapes.add_group_shape().shapes.add_textbox(*PLACE).text = "Ship it"
    slide.shapes.title.element.getparent().append(slide.shapes.title.element)
    slide.notes_slide.notes_text_frame.text = "Say why"
    blocks = read(deck).blocks[1:]
    assert [(b.location, b.kind, b.text) for b in blocks] == [
        ("slide:2", "heading", "Plan"),
        ("slide:2", "paragraph", "Ship it"),
        ("slide:2", "note", "Say why"),
    ]
    assert blocks[1].box == (0.1, 0.4, 0.5, 0.8)


def test_tables_and_charts_are_rows(deck):
    shapes = add_slide(deck, "").shapes
    table = shapes.add_table(2, 2, *PLACE).table
    table.cell(0, 0).merge(table.cell(0, 1))
    for place, text in {(0, 0): "Both", (1, 0): "a", (1, 1): "b"}.items():
        table.cell(*place).text = text
    data = CategoryChartData(number_format="0%")
    data.categories = ["Q1", "Q2"]
    data.add_series("Share", [0.25, 0.4])
    chart = shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data).chart
    chart.series[0].points[1].data_label.text_frame.text = "Forecast"
    assert texts(read(deck)) == ["Both", "a | b", "Forecast", "| Share", "Q1 | 25%", "Q2 | 40%"]


def test_what_an_audience_does_not_see_is_noted(deck):
    add_slide(deck, "Secret").element.set("show", "0")
    shapes = add_slide(deck, "Shown").shapes
    shapes.add_textbox(Inches(20), 0, Inches(1), Inches(1)).text = "Parked"
    decoded = read(deck)
    assert texts(decoded) == ["Shown"]
    assert decoded.notes == [
        "A hidden slide was left out, at slide:1.",
        "Content beside a slide was left out, at slide:2.",
    ]


def test_a_slide_show_is_read_like_a_presentation(deck):
    add_slide(deck, "Plan")
    show = rewritten(saved(deck), b"presentation.main", b"slideshow.main")
    assert texts(read_bytes(show, "a.ppsx")) == ["Plan"]


def test_a_strict_presentation_is_read_like_any_other(deck):
    add_slide(deck, "Plan")
    data = saved(deck)
    for name in (b"presentationml", b"drawingml", b"officeDocument"):
        usual = b"schemas.openxmlformats.org/%s/2006/" % name
        data = rewritten(data, usual, b"purl.oclc.org/ooxml/%s/" % name)
    [title] = read_bytes(data, "a.pptx").blocks
    assert (title.text, title.box) == ("Plan", (0.05, 0.04, 0.95, 0.2067))


@pytest.mark.parametrize("backdrop", ["none", "elsewhere", "slide", "master", "fill", "shape"])
def test_white_text_is_read_only_where_something_lies_behind_it(deck, backdrop):
    slide = add_slide(deck, "")
    if backdrop in ("shape", "elsewhere"):
        slide.shapes.add_shape(1, *(PLACE if backdrop == "shape" else (0, 0, 99, 99)))
    box = slide.shapes.add_textbox(*PLACE)
    box.text = "Pale"
    box.text_frame.paragraphs[0].runs[0].font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    fills = {"slide": slide.background, "master": deck.slide_master.background, "fill": box}
    if backdrop in fills:
        fills[backdrop].fill.solid()
        fills[backdrop].fill.fore_color.rgb = RGBColor(0, 0, 128)
    decoded = read(deck)
    is_seen = backdrop not in ("none", "elsewhere")
    assert texts(decoded) == ["Pale"] * is_seen
    assert bool(decoded.notes) != is_seen


@pytest.mark.parametrize(("is_white", "gaps"), [(True, []), (False, ["text_may_be_hidden"])])
def test_white_text_on_a_white_shape_or_at_the_edge_of_one_is_left_out(deck, is_white, gaps):
    slide = add_slide(deck, "")
    shape = slide.shapes.add_shape(
        1, *(PLACE if is_white else (*PLACE[:2], PLACE[2] // 4, PLACE[3]))
    )
    shape.fill.solid()
    shape.fill.fore_color.rgb = RGBColor(255, 255, 255) if is_white else RGBColor(0, 0, 128)
    box = slide.shapes.add_textbox(*PLACE)
    box.text = "Pale"
    box.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)
    decoded = read(deck)
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == ([], gaps)


@pytest.mark.parametrize(("left", "is_seen"), [(0, False), (3, True), (6, True)])
@pytest.mark.parametrize("on_layout", [False, True])
def test_text_in_the_colour_of_the_picture_under_it_is_left_out(
    deck, tmp_path, on_layout, left, is_seen
):
    picture = Image.new("RGB", (200, 100), "navy")
    picture.paste("white", (0, 0, 100, 100))
    picture.save(tmp_path / "a.png")
    slide = add_slide(deck, "")
    added = slide.shapes.add_picture(str(tmp_path / "a.png"), 0, Inches(3), Inches(10), Inches(3))
    if on_layout:
        layout = slide.slide_layout
        _, added._element.blipFill[0].rEmbed = layout.part.get_or_add_image_part(
            str(tmp_path / "a.png")
        )
        layout.shapes._spTree.append(added._element)
    box = slide.shapes.add_textbox(Inches(left), *PLACE[1:])
    box.text = "Pale"
    box.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)
    assert texts(read(deck)) == ["Pale"] * is_seen


@pytest.mark.parametrize(("ground", "is_seen"), [("navy", True), ("white", False)])
@pytest.mark.parametrize("how", ["flipped", "tiled"])
def test_any_part_of_a_flipped_or_tiled_picture_may_show_text(deck, tmp_path, how, ground, is_seen):
    picture = Image.new("RGB", (200, 100), ground)
    picture.paste("white", (0, 0, 100, 100))
    picture.save(tmp_path / "a.png")
    slide = add_slide(deck, "")
    added = slide.shapes.add_picture(str(tmp_path / "a.png"), 0, Inches(3), Inches(10), Inches(3))
    if how == "flipped":
        added._element.flipH = True
    else:
        stretch = added._element.blipFill[-1]
        stretch.tag = stretch.tag.replace("stretch", "tile")
    box = slide.shapes.add_textbox(0, *PLACE[1:])
    box.text = "Pale"
    box.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)
    assert texts(read(deck)) == ["Pale"] * is_seen


@pytest.mark.parametrize(("shade", "is_seen"), [(252, False), (90, True)])
def test_a_gradient_of_one_colour_hides_text_in_that_colour(deck, shade, is_seen):
    box = add_slide(deck, "").shapes.add_textbox(*PLACE)
    box.text = "Pale"
    box.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)
    box.fill.gradient()
    for stop, grey in zip(box.fill.gradient_stops, (255, shade), strict=True):
        stop.color.rgb = RGBColor(grey, grey, grey)
    assert texts(read(deck)) == ["Pale"] * is_seen


@pytest.mark.parametrize(
    ("cover", "is_read", "is_doubted"),
    [
        ("bar", False, True),
        ("grouped bar", False, True),
        ("picture", False, True),
        ("corner", True, False),
        ("edge", True, False),
        ("frame", True, False),
        ("beside", True, False),
    ],
)
def test_text_under_a_shape_is_left_out_or_doubted(deck, tmp_path, cover, is_read, is_doubted):
    shapes = add_slide(deck, "").shapes
    shapes = shapes.add_group_shape().shapes if cover == "grouped bar" else shapes
    shapes.add_textbox(*map(Inches, (1, 3, 6, 2))).text = "Ann earns 90,000"
    Image.linear_gradient("L").save(tmp_path / "a.png")
    places = {"picture": (1, 3, 6, 2), "corner": (6, 4, 3, 3), "edge": (4, 4.5, 3, 3)}
    if place := places.get(cover):
        shapes.add_picture(str(tmp_path / "a.png"), *map(Inches, place))
    else:
        fill = shapes.add_shape(1, *map(Inches, (8 if cover == "beside" else 2, 3, 1, 0.4))).fill
        fill.background() if cover == "frame" else fill.solid()
        if cover != "frame":
            fill.fore_color.rgb = RGBColor(200, 0, 0)
    decoded = read(deck)
    assert texts(decoded) == ["Ann earns 90,000"] * is_read
    assert {gap.code for gap in decoded.gaps} == ({"text_may_be_hidden"} if is_doubted else set())


@pytest.mark.parametrize(
    ("outline", "shown", "gaps"),
    [(MSO_SHAPE.OVAL, ["Approved"], []), (MSO_SHAPE.STAR_5_POINT, [], ["picture_not_read"])],
)
def test_what_a_pictures_outline_cuts_away_is_not_read(deck, tmp_path, outline, shown, gaps):
    picture = Image.new("RGB", (600, 600), "white")
    ImageDraw.Draw(picture).text((4, 4), "Secret", "black", font_size=28)
    ImageDraw.Draw(picture).text((230, 280), "Approved", "black", font_size=28)
    picture.save(tmp_path / "a.png")
    add_slide(deck, "").shapes.add_picture(str(tmp_path / "a.png"), 0, 0).auto_shape_type = outline
    decoded = read(deck)
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == (shown, gaps)


def test_an_icon_sized_picture_is_read(deck, tmp_path):
    Image.new("RGB", (40, 20)).save(tmp_path / "a.png")
    add_slide(deck, "Fees").shapes.add_picture(str(tmp_path / "a.png"), 0, 0, 200_000)
    deck.save(tmp_path / "a.pptx")
    assert len(readers.read(job_for(tmp_path / "a.pptx"), None).enclosures) == 1


def test_too_many_slides_are_refused(deck):
    add_slide(deck, "a"), add_slide(deck, "b")
    with pytest.raises(CitestreamError, match="2 slides"):
        read(deck, limits=Limits(max_pages=1))


def test_a_layouts_own_text_is_read_once(deck):
    first = add_slide(deck, "One")
    add_slide(deck, "Two")
    box = first.shapes.add_textbox(*PLACE)
    box.text = "Prices exclude tax."
    first.slide_layout.shapes.element.append(box.element)
    assert [(b.kind, b.text) for b in read(deck).blocks] == [
        ("heading", "One"),
        ("footer", "Prices exclude tax."),
        ("heading", "Two"),
    ]


def solid(fill, colour, brightness=0):
    fill.solid()
    fill.fore_color.theme_color, fill.fore_color.brightness = colour, brightness


@pytest.mark.parametrize("holder", ["placeholder", "table", "group"])
@pytest.mark.parametrize("marker", ["000000", "FFFF00"])
def test_a_black_highlight_hides_text_of_an_inherited_colour(deck, holder, marker):
    shapes = add_slide(deck, "").shapes
    frame = {
        "placeholder": lambda: shapes.title,
        "table": lambda: shapes.add_table(2, 1, *PLACE).table.cell(1, 0),
        "group": lambda: shapes.add_group_shape().shapes.add_textbox(*PLACE),
    }[holder]().text_frame
    frame.text = "Pay is "
    (run := frame.paragraphs[0].add_run()).text = "90000"
    marked = f'<a:highlight {nsdecls("a")}><a:srgbClr val="{marker}"/></a:highlight>'
    run._r.get_or_add_rPr().append(parse_xml(marked))
    decoded = read(deck)
    assert texts(decoded) == ["Pay is" if marker == "000000" else "Pay is 90000"]
    assert bool(decoded.notes or decoded.gaps) == (marker == "000000")


@pytest.mark.parametrize(("fill", "shown"), [("TEXT_1", []), ("BACKGROUND_1", ["Plan"])])
def test_a_title_on_a_fill_of_its_masters_ink_is_left_out(deck, fill, shown):
    solid(add_slide(deck, "Plan").shapes.title.fill, MSO_THEME_COLOR[fill])
    assert texts(read(deck)) == shown


@pytest.mark.parametrize(("ink", "shown"), [(0.4, []), (-0.25, ["Plan"])])
def test_text_in_the_same_tint_as_its_box_is_left_out(deck, ink, shown):
    title = add_slide(deck, "Plan").shapes.title
    solid(title.fill, MSO_THEME_COLOR.ACCENT_1, 0.4)
    solid(title.text_frame.paragraphs[0].runs[0].font.fill, MSO_THEME_COLOR.ACCENT_1, ink)
    assert texts(read(deck)) == shown


def test_a_picture_on_a_layout_is_read_once(deck, tmp_path):
    picture = Image.new("RGB", (400, 100), "white")
    ImageDraw.Draw(picture).text((20, 30), "Prices exclude tax", "black", font_size=36)
    picture.save(file := tmp_path / "terms.png")
    slide = add_slide(deck, "First")
    placed = slide.shapes.add_picture(str(file), Inches(1), Inches(5)).element
    placed.blipFill[0].rEmbed = slide.slide_layout.part.get_or_add_image_part(str(file))[1]
    slide.slide_layout.shapes.element.append(placed)
    add_slide(deck, "Second")
    assert texts(read(deck)) == ["First", "Prices exclude tax", "Second"]


def paint(sheet, slide, colour, height, turn=0):
    """A band across the top of a layout or a master."""
    band = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, 0, 0, Inches(10), Inches(height))
    solid(band.fill, MSO_THEME_COLOR[colour])
    band.rotation = turn
    sheet.shapes.element.append(band.element)


@pytest.mark.parametrize("design", ["band on a card", "turned band", "card switched off"])
def test_a_white_title_is_read_on_its_templates_dark_ground(deck, design):
    slide, master = add_slide(deck, "Plan"), deck.slide_master
    master.element.find(".//{*}titleStyle//{*}defRPr//{*}schemeClr").set("val", "bg1")
    paint(master, slide, "BACKGROUND_1", 7)
    if design == "card switched off":
        slide.slide_layout.element.set("showMasterSp", "0")
        solid(slide.background.fill, MSO_THEME_COLOR.TEXT_1)
    else:
        paint(master, slide, "TEXT_1", 2, 180 * (design == "turned band"))
    decoded = read(deck)
    assert (texts(decoded), decoded.gaps, decoded.notes) == (["Plan"], [], [])


def test_a_tight_table_with_a_merged_cell_fits_its_slide(deck):
    frame = add_slide(deck, "").shapes.add_table(30, 2, 0, Inches(1), Inches(4), Inches(6))
    for number, cell in enumerate(frame.table.iter_cells()):
        cell.text, cell.margin_top, cell.margin_bottom = f"Item {number}", 0, 0
        cell.text_frame.paragraphs[0].runs[0].font.size = Inches(0.14)
    frame.table.cell(1, 0)._tc.rowSpan = 12
    frame.table.cell(1, 0).text = "Several\nlines\nof\nlarge\ntype"
    decoded = read(deck)
    assert (texts(decoded)[-1], decoded.gaps) == ("Item 58 | Item 59", [])
