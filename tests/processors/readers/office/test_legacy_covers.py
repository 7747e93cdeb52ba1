"""Text in RTF, `.doc` and `.xls` files that lies under a picture, or a shape that is no bar."""

from struct import pack

import pytest
from PIL import Image

from tests.support.legacy import CELL, ROW, Shape, doc, png, xls
from tests.support.reading import read_bytes, texts

PHOTO = png(Image.linear_gradient("L").resize((16, 16)))
SIGNATURE = png(Image.new("LA", (16, 16)))
LINE = "Secret terms of the lease, which nobody is meant to read"
OVER = 0, 0, 200, 14
RED, THICK = {"fillColor": 255}, {"lineWidth": 14 * 12_700}

COVERING = {
    "picture": Shape(75, OVER, picture=PHOTO),
    "hexagon": Shape(9, OVER, RED),
    "outline": Shape(2, (0, 7, 200, 90), THICK | {"fillOpacity": 0}),
    "thick line": Shape(20, (0, 7, 200, 7), THICK),
    "slanting line": Shape(20, (0, 5, 200, 9), THICK),
    "labelled box": Shape(202, OVER, RED, "Label"),
}
HARMLESS = {
    "signature": Shape(75, OVER, picture=SIGNATURE),
    "rule": Shape(20, (0, 7, 200, 7)),
    "marker pen": Shape(13, OVER, {"fillOpacity": 2**15}),
    "hollow WordArt": Shape(136, OVER, {"fillOpacity": 0}),
    "thick frame": Shape(2, (-30, -40, 470, 70), THICK | {"fillOpacity": 0}),
    "logo beside": Shape(75, (330, -14, 430, 0), picture=PHOTO),
    "logo in the margin": Shape(75, (72, 10, 200, 60), picture=PHOTO, is_on_page=True),
    "aligned logo": Shape(75, (0, -14, 100, 0), {"posh": 3}, picture=PHOTO),
    "wrapped picture": Shape(75, OVER, picture=PHOTO, is_wrapped=True),
    "watermark": Shape(136, (0, 0, 400, 400), RED, is_behind=True),
}


def shown(data, name):
    decoded = read_bytes(data, name)
    words = {word for text in texts(decoded) for word in text.split()}
    is_doubted = "text_may_be_hidden" in {gap.code for gap in decoded.gaps}
    return words & {"Open", "Secret", "End"}, is_doubted


def in_rtf(drawn, line=LINE):
    return shown(rf"{{\rtf1 Open\par {drawn}{line}\par End\par}}", "a.rtf")


def in_doc(*shapes, line=LINE):
    closely = pack("<HHHI", 0xA414, 0, 0x6412, 0x100F0)
    lines = ["Open\r", "\b" * len(shapes) + f"{line}\r", "End\r"]
    return shown(doc([(text, closely) for text in lines], shapes), "a.doc")


def in_xls(shape):
    box = tuple(edge + 15 * (side % 2) for side, edge in enumerate(shape.box))
    return shown(xls([["", "Open"], ["", "Secret"], ["", "End"]], shape._replace(box=box)), "a.xls")


READERS = {"rtf": lambda shape: in_rtf(shape.rtf()), "doc": in_doc, "xls": in_xls}
ALL, REST = {"Open", "Secret", "End"}, {"Open", "End"}


@pytest.mark.parametrize("ending", READERS)
@pytest.mark.parametrize("name", COVERING)
def test_text_that_is_surely_covered_is_withheld(name, ending):
    assert READERS[ending](COVERING[name]) == (REST, True)


@pytest.mark.parametrize("ending", READERS)
@pytest.mark.parametrize(
    "shape",
    [
        *(Shape(23, OVER, RED), Shape(75, OVER), Shape(19, OVER, THICK), Shape(136, OVER, RED)),
        *(Shape(13, OVER, RED), Shape(1, OVER, {"fillOpacity": 52_000})),
        *(Shape(20, (0, 7, 200, 7), {"lineWidth": 55_000}),),
    ],
    ids=["ring", "drawing", "arc", "WordArt", "arrow", "murky", "line"],
)
def test_text_that_may_be_covered_is_kept_beside_a_gap(shape, ending):
    assert READERS[ending](shape) == (ALL, True)


@pytest.mark.parametrize("name", HARMLESS)
def test_an_ordinary_document_loses_nothing(name):
    assert in_rtf(HARMLESS[name].rtf()) == in_doc(HARMLESS[name]) == (ALL, False)


@pytest.mark.parametrize("name", ["signature", "rule", "marker pen", "hollow WordArt"])
def test_nor_does_an_ordinary_workbook(name):
    assert in_xls(HARMLESS[name]) == (ALL, False)


def test_a_chart_may_hide_cells_and_a_filters_button_does_not():
    assert in_xls(Shape(201, (0, 0, 300, 200))) == (ALL, True)
    assert in_xls(Shape(201, (48, 0, 96, 15))) == (ALL, False)


def test_a_logo_hides_nothing_of_an_address_at_the_other_side():
    assert in_rtf(COVERING["picture"].rtf(), r"\qr Secret") == (ALL, False)


def test_where_tabs_put_the_words_is_a_doubt():
    assert in_rtf(COVERING["picture"].rtf(), r"\tab Secret") == (ALL, True)
    assert in_doc(COVERING["picture"], line="\tSecret") == (ALL, True)


def test_a_picture_that_is_placed_on_the_page_is_measured_from_where_that_begins():
    shape = Shape(75, (90, 86, 300, 100), picture=PHOTO, is_on_page=True)
    assert in_rtf(shape.rtf()) == in_doc(shape) == (REST, True)
    assert in_rtf(r"Words\par " * 90 + shape.rtf()) == (ALL, True)


def test_a_picture_hides_a_text_box_under_it_but_not_one_on_it():
    box, picture = (
        Shape(202, (300, 0, 400, 14), words="Secret"),
        Shape(75, (290, 0, 410, 14), picture=PHOTO),
    )
    assert in_rtf(box.rtf() + picture.rtf(), "") == in_doc(box, picture, line="") == (REST, True)
    assert in_rtf(picture.rtf() + box.rtf(), "")[0] == in_doc(picture, box, line="")[0] == ALL


@pytest.mark.parametrize(("top", "expected"), [(700, REST), (400, ALL)])
def test_a_picture_at_the_foot_of_the_page_hides_a_footnote(top, expected):
    shape = Shape(75, (90, top, 300, top + 24), picture=PHOTO, is_on_page=True)
    data = doc([("Open\2\b\r", b""), ("End\r", b"")], [shape], note=[("Secret\r", b"")])
    in_both = expected, expected == REST
    assert in_rtf(rf"{{\footnote Secret}}{shape.rtf()}", "") == shown(data, "a.doc") == in_both


@pytest.mark.parametrize(
    ("height", "properties", "expected"),
    [(20, {}, (REST, True)), (99, {}, (ALL, False)), (20, {"hspNext": 2}, (ALL, False))],
    ids=["too low", "high enough", "linked"],
)
def test_a_text_box_cuts_off_what_does_not_fit(height, properties, expected):
    box = Shape(202, (300, 0, 400, height), properties, "One\rTwo\rSecret")
    assert in_rtf(box.rtf().replace("\r", r"\par "), "") == in_doc(box, line="") == expected


@pytest.mark.parametrize(("height", "expected"), [(-280, (REST, True)), (280, (ALL, False))])
def test_a_row_of_an_exact_height_does_too(height, expected):
    rtf = rf"\trowd\trrh{height}\cellx2000\intbl Open\par Secret\cell\row\pard "
    row = [("Open\r", CELL), ("Secret\7", CELL), ("\7", ROW + pack("<Hh", 0x9407, height))]
    assert in_rtf(rtf, "") == shown(doc([*row, ("End\r", b"")]), "a.doc") == expected


def test_a_freeform_hides_what_its_outline_holds():
    points = {"geoRight": 9, "geoBottom": 9, "pVerticies": "8;4;(0,1);(9,0);(9,9);(0,9)"}
    assert in_rtf(Shape(0, OVER, points).rtf()) == (REST, True)


def in_margin(name, shape, line):
    spelled = line.replace("\t", r"\tab ").replace("\v", r"\line ")
    rtf = shown(rf"{{\rtf1{{\{name} {shape.rtf()}{spelled}\par}}Open\par End\par}}", "a.rtf")
    data = doc([("Open\r", b""), ("End\r", b"")], [shape], **{name: [(f"\b{line}\r", b"")]})
    assert shown(data, "a.doc") == rtf
    return rtf


LEFT, RIGHT = (Shape(75, (x, 0, x + 100, 30), picture=PHOTO) for x in (0, 330))
TOP, FOOT = (LEFT._replace(box=(90, y, 190, y + 36), is_on_page=True) for y in (30, 725))


@pytest.mark.parametrize(
    ("name", "shape", "line", "expected"),
    [
        ("header", LEFT, "Secret\t\tPage 1", (REST, True)),
        ("header", LEFT, "\t\tSecret", (ALL, False)),
        ("header", RIGHT, "\t\tSecret", (REST, True)),
        ("header", RIGHT, "Secret\tDraft", (ALL, True)),
        ("header", RIGHT, "Secret\v12 Quay Street, Leith\vEdinburgh", (ALL, False)),
        ("header", RIGHT._replace(is_behind=True), "Secret", (ALL, False)),
        ("header", LEFT._replace(is_behind=True), "Secret", (ALL, True)),
        ("header", TOP, "Secret", (REST, True)),
        ("header", TOP._replace(box=(90, 0, 190, 34)), "Secret", (ALL, False)),
        ("footer", FOOT, "Secret", (REST, True)),
        ("footer", TOP, "Secret", (ALL, False)),
    ],
)
def test_a_letterhead_loses_only_the_words_that_its_logo_meets(name, shape, line, expected):
    assert in_margin(name, shape, line) == expected


def test_a_logo_in_a_docs_header_does_not_reach_its_footer():
    margins = {"header": [("\b\r", b"")], "footer": [("Secret\r", b"")]}
    data = doc([("Open End\r", b"")], [LEFT._replace(box=(0, 0, 100, 79))], **margins)
    assert shown(data, "a.doc") == (ALL, False)


PLACE, BLACK = (
    r"\dpx0\dpy0\dpxsize4000\dpysize280",
    r"\dpfillbgcr0\dpfillbgcg0\dpfillbgcb0\dpfillpat1",
)


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        (rf"8192\dprect{PLACE}{BLACK}", (REST, True)),
        (rf"8192\dpellipse{PLACE}\dpfillpat1", (REST, True)),
        (rf"8192\dppolygon\dppolycount3{PLACE}{BLACK}", (ALL, True)),
        (rf"8192\dptxbx{{\dptxbxtext Label\par}}{PLACE}\dpfillpat1", (REST, True)),
        (r"8192\dpline\dpx0\dpy140\dpxsize4000\dpysize0\dplinew280", (REST, True)),
        (rf"8192\dpgroup\dpcount2{PLACE}\dprect\dpx9{BLACK}\dpendgroup", (REST, True)),
        (rf"0\dprect{PLACE}\dpfillbggray200\dpfillpat1", (REST, True)),
        (rf"0\dprect{PLACE}\dpfillbggray20\dpfillpat1", (ALL, False)),
        (rf"8192\dprect{PLACE}\dpfillpat0", (ALL, False)),
        (r"8192\dpline\dpx0\dpy140\dpxsize4000\dpysize0\dplinew15", (ALL, False)),
    ],
    ids=["bar", "oval", "polygon", "label", "line", "group", "behind", "shading", "frame", "rule"],
)
def test_word_6_drawings_hide_what_newer_shapes_do(drawing, expected):
    assert in_rtf(rf"{{\*\do\dobxcolumn\dobypara\dodhgt{drawing}}}") == expected


def test_a_word_6_text_box_is_read_unless_it_repeats_a_newer_one():
    old = rf"{{\*\do\dptxbx{{\dptxbxtext Boxed\par}}{PLACE}}}"
    both = rf"{{\shp{{\*\shpinst{{\shptxt Boxed\par}}}}{{\shprslt{old}}}}}"
    for drawn in (old, both):
        assert texts(read_bytes(rf"{{\rtf1 {drawn}End\par}}", "a.rtf")) == ["End", "Boxed"]


@pytest.mark.parametrize(
    ("boxed", "expected"),
    [
        (r"One\par Two", ["Pay 100.", "One", "Two"]),
        (r"\trowd\cellx99\cellx199\intbl a\cell b\cell\row\pard", ["Pay 1", "a | b", "00."]),
    ],
    ids=["words", "table"],
)
def test_a_text_box_does_not_run_into_the_sentence_that_it_hangs_on(boxed, expected):
    box = Shape(202, (0, 60, 200, 90), words=boxed, is_wrapped=True).rtf()
    assert texts(read_bytes(rf"{{\rtf1 Pay 1{box}00.\par}}", "a.rtf")) == expected


@pytest.mark.parametrize(("top", "is_doubted"), [(16, False), (40, True)])
def test_a_bar_in_a_header_may_hang_down_behind_the_body(top, is_doubted):
    bar = Shape(1, (0, top, 200, top + 14), {"fillColor": 0})
    assert in_margin("header", bar, "") == (REST, is_doubted)
