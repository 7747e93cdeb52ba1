"""Conditional formatting withholds the cells that it hides, and with a gap those that it may."""

import io
from struct import pack

import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers.common.sheets import Area
from citestream.processors.readers.office.cell_rules import Rule, Rules
from tests.support.legacy import written
from tests.support.office import open_document, rewritten
from tests.support.reading import read_bytes, texts

#: In B2 to B6.
VALUES = [0, 5, -3.5, "Top secret", "#N/A"]
ALL = "23456"
WHITE, BLACK = {"font_color": "white"}, {"bg_color": "black"}
NOTE = "Hidden text was left out"


def outcome(data, name):
    """The rows whose value is withheld, and those that have a gap."""
    decoded = read_bytes(data, name)
    gone = "".join(b.location[-1] for b in decoded.blocks if b.text == "Item")
    doubted = "".join(gap.location[-1] for gap in decoded.gaps)
    assert len(decoded.blocks) == 6
    assert bool(set(gone) - set(doubted)) == any(NOTE in note for note in decoded.notes)
    assert all(gap.code == "text_may_be_hidden" for gap in decoded.gaps)
    return gone, doubted


def xlsx(*rules, cells=None):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Name", "Value"])
        sheet.write_column("A2", ["Item"] * 5)
        sheet.write_column("B2", VALUES, book.add_format(cells))
        sheet.write_formula("B6", "=NA()", book.add_format(cells), "#N/A")
        for rule, look in rules:
            sheet.conditional_format("B2:B6", rule | {"format": book.add_format(look)})
    return data.getvalue()


def cell(criteria, value):
    return {"type": "cell", "criteria": criteria, "value": value}


def formula(text):
    return {"type": "formula", "criteria": text}


def words(criteria, value):
    return {"type": "text", "criteria": criteria, "value": value}


@pytest.mark.parametrize(
    ("rule", "gone"),
    [
        (formula("TRUE"), ALL),
        (cell("==", 0), "2"),
        (cell("<", 0), "4"),
        (cell(">", 1), "35"),  # Excel puts text after every number.
        (cell("==", '"top SECRET"'), "5"),
        ({"type": "cell", "criteria": "between", "minimum": -4, "maximum": 0}, "24"),
        ({"type": "cell", "criteria": "not between", "minimum": -4, "maximum": 0}, "35"),
        (formula("$B2 = 5"), "3"),
        (formula("ISNA(B2)"), "6"),
        (formula("MOD(ROW(),2)=1"), "35"),
        (words("containing", "secret"), "5"),
        (words("not containing", "secret"), "2346"),
        (words("begins with", "top"), "5"),
        (words("ends with", "top"), ""),
        ({"type": "errors"}, "6"),
        ({"type": "no_errors"}, "2345"),
        ({"type": "blanks"}, ""),
    ],
)
def test_a_simple_rule_withholds_only_the_cells_that_it_hides(rule, gone):
    assert outcome(xlsx((rule, WHITE)), "a.xlsx") == (gone, "")


@pytest.mark.parametrize(
    "rule", [formula('$A2="x"'), formula("B3=0"), formula("B$2=0"), {"type": "duplicate"}]
)
def test_any_other_rule_is_a_gap_only_if_it_could_hide_text(rule):
    assert outcome(xlsx((rule, WHITE)), "a.xlsx") == (ALL, ALL)
    assert outcome(xlsx((rule, WHITE | BLACK)), "a.xlsx") == ("", "")


@pytest.mark.parametrize(
    ("rules", "gone"),
    [
        ([(formula("TRUE"), BLACK)], ALL),
        ([(formula("TRUE"), {"num_format": ";;;"})], "2345"),
        ([(formula("TRUE"), {"num_format": "0;-0;"})], "2"),
        ([({"type": "data_bar", "bar_only": True}, {})], "234"),
        ([({"type": "data_bar"}, {}), ({"type": "3_color_scale"}, {})], ""),
        ([(cell("<", 0), {"font_color": "red"}), (cell("<", 1), WHITE)], "2"),
        ([(cell("<", 0) | {"stop_if_true": True}, {"bold": True}), (cell("<", 1), WHITE)], "2"),
        ([(cell("<", 1), WHITE), (cell("<", 0), BLACK)], "2"),
        ([(formula("MOD(ROW(),2)"), {"bg_color": "#eeeeee"}), (cell("==", 0), WHITE)], "2"),
    ],
)
def test_fills_and_number_formats_hide_too_and_the_first_rule_decides(rules, gone):
    assert outcome(xlsx(*rules), "a.xlsx") == (gone, "")


def heat(low, high):
    return {"type": "2_color_scale", "min_color": low, "max_color": high}, {}


def red_on_red(ink, paper):
    return [(formula(ink), {"font_color": "red"}), (formula(paper), {"bg_color": "red"})]


LATE, LOST = formula('$A2="late"'), formula('$A2="lost"')


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([(LATE, {"font_color": "red"}), (LOST, {"bg_color": "red"})], ("", "")),
        ([(LATE, {"bg_color": "white"}), (LOST, WHITE | BLACK)], ("", "")),
        ([(LATE, WHITE), (LATE, BLACK)], ("", "")),
        (red_on_red('$A2="late"', '$D$1="client"'), ("", ALL)),
        (red_on_red("$A2>10", "$A2>20"), ("", ALL)),
        (red_on_red("$A2<11", "$A2>10"), ("", ALL)),
        (red_on_red("$B2>$C2", "$B2<=$C2"), ("", ALL)),
        (red_on_red("$A2<=10", "AND($A2>10, $A2<20)"), ("", "")),
        (red_on_red('$A2="late"', '$A2<>"LATE"'), ("", "")),
        ([(LATE, {"font_color": "red"}), (LATE, {"bg_color": "red"})], (ALL, ALL)),
        ([(cell("==", 5), WHITE), heat("#ddebf7", "navy")], ("", "")),
        ([(cell(">", 1), WHITE), heat("white", "navy")], ("5", "")),  # A scale leaves text alone.
        ([(cell("<", 0), WHITE), heat("white", "navy")], ("", "4")),
        ([(cell("==", 0), WHITE), heat("white", "navy")], ("", "2")),
        ([heat("white", "black")], ("", "234")),
        ([(cell(">", 1), WHITE), ({"type": "data_bar"}, {})], ("35", "3")),
    ],
)
def test_rules_that_work_together_are_a_gap_only_where_they_may_hide(rules, expected):
    assert outcome(xlsx(*rules), "a.xlsx") == expected


def test_white_text_can_be_seen_on_a_cells_own_fill():
    data = xlsx((formula("TRUE"), WHITE), cells={"bg_color": "navy"})
    assert outcome(data, "a.xlsx") == ("", "")


def test_a_rule_of_the_2010_extension_has_its_own_format():
    rule = (
        b'<extLst><ext xmlns:x="x14" xmlns:m="xm"><x:conditionalFormatting>'
        b'<x:cfRule type="expression" priority="1"><m:f>Other!A1</m:f>'
        b'<x:dxf><font><color theme="0"/></font></x:dxf></x:cfRule><m:sqref>B3</m:sqref>'
        b"</x:conditionalFormatting></ext></extLst></worksheet>"
    )
    assert outcome(rewritten(xlsx(), b"</worksheet>", rule), "a.xlsx") == ("3", "3")


ink = '<style:text-properties fo:color="{}"/>'.format
fill = '<style:table-cell-properties fo:background-color="{}"/>'.format


def applied(style, condition):
    return (
        f'<calcext:condition calcext:apply-style-name="{style}" calcext:value="{condition}" '
        "calcext:base-cell-address=\"'Q 3'.B2\"/>"
    )


def ods(maps="", rules="", row_3="", own=None):
    def row(value):
        kind = "error" if value == "#N/A" else "string" if isinstance(value, str) else "float"
        return (
            f"<table:table-row {row_3 * (value == 5)}><table:table-cell><text:p>Item</text:p>"
            f'</table:table-cell><table:table-cell table:style-name="own" '
            f'calcext:value-type="{kind}" '
            + f'office:value="{value}"' * (kind == "float")
            + f"><text:p>{value}</text:p></table:table-cell></table:table-row>"
        )

    def style(name, inside="", more=""):
        head = f'style:name="{name}" style:family="table-cell" {more}'
        return f"<style:style {head}>{inside}</style:style>"

    styles = (
        style("own", own or ink("#000000") + maps)
        + style("Default", ink("#000000"))
        + style("plain", fill("#ffffff") + ink("#000000"), 'style:parent-style-name="Default"')
        + style("heir", more='style:parent-style-name="plain"')
        + style("dark", fill("#000000"), 'style:parent-style-name="Default"')
        + style("w_5f_1", ink("#ffffff"), 'style:display-name="w_1"')
        + style("red", ink("#ff0000"))
        + style("black", fill("#000000"))
        + style("blank", more='style:data-style-name="N"')
        + '<number:text-style style:name="N"><number:text/></number:text-style>'
    )
    rules = rules and (
        "<calcext:conditional-formats><calcext:conditional-format calcext:target-range-address="
        f"\"'Q 3'.B2:'Q 3'.B6\">{rules}</calcext:conditional-format></calcext:conditional-formats>"
    )
    rows = "".join(map(row, VALUES))
    head = row("Value").replace("Item", "Name").replace("own", "none")
    body = f'<table:table table:name="Q 3">{head}{rows}{rules}</table:table>'
    return open_document("spreadsheet", body, styles)


@pytest.mark.parametrize(
    ("condition", "style", "expected"),
    [
        ("=0", "w_1", ("2", "")),
        ("between(-4,0)", "black", ("24", "")),
        ("formula-is([.$B2]=5)", "blank", ("3", "")),
        ("contains-text(&quot;secret&quot;)", "w_1", ("5", "")),
        ("is-error", "w_1", ("6", "")),
        ("duplicate", "w_1", (ALL, ALL)),
        ("duplicate", "red", ("", "")),
    ],
)
def test_libreoffices_rules(condition, style, expected):
    assert outcome(ods(rules=applied(style, condition)), "a.ods") == expected


def test_libreoffice_draws_scales_and_bars_whichever_condition_holds():
    stops = map('<calcext:color-scale-entry calcext:color="{}"/>'.format, ("#ffffff", "#002060"))
    scale, white = (
        f"<calcext:color-scale>{''.join(stops)}</calcext:color-scale>",
        applied("w_1", ">1"),
    )
    assert outcome(ods(rules=white + scale), "a.ods") == ("5", "")
    assert outcome(ods(rules=white + "<calcext:data-bar/>"), "a.ods") == ("35", "3")


@pytest.mark.parametrize("style", ["plain", "heir", "dark"])
def test_an_applied_style_sets_what_it_names_even_if_the_default_has_the_same(style):
    data = ods(rules=applied(style, "=5"), own=fill("#002060") + ink("#ffffff"))
    assert outcome(data, "a.ods") == ("", "")


def test_the_rules_of_an_opendocument_style():
    own = '<style:map style:condition="cell-content()=5" style:apply-style-name="w_5f_1"/>'
    assert outcome(ods(maps=own), "a.ods") == ("3", "")


def xls(*records, is_folded=False):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Q3")
    for row, value in enumerate(["Value", *VALUES[:-1]]):
        sheet.write(row, 1, value)
    sheet.row(5).set_cell_error(1, "#N/A!")
    for row in range(6):
        sheet.write(row, 0, "Item" if row else "Name")
    sheet.row(2).hidden = sheet.row(2).level = int(is_folded)
    stream = book.get_biff_data()
    added = b"".join(pack("<HH", kind, len(body)) + body for kind, body in records)
    return written({"Workbook": stream[:-4] + added + stream[-4:]})


CELLS = pack("<HH8xH4H", 1, 2, 1, 1, 5, 1, 1)
WHITE_FONT = pack("<IH80xi34x", 0x043FFFFF, 0, 9)
BLACK_FILL = pack("<IHHH", 0x203BFFFF, 0, 0, 8 << 7)
NO_FORMAT = pack("<IHHHB3s", 0x0237FFFF, 1, 8, 3, 0, b";;;")
SELF, BESIDE, ZERO = b"\x4c\0\0\0\xc0", b"\x4c\0\0\xff\xc0", b"\x1e\0\0"
CONTAINS = b"\x17\x06\0secret" + SELF + b"\x42\x02\x52\0\x41\x03\0\x41\x26\0"


@pytest.mark.parametrize("is_new", [False, True])
@pytest.mark.parametrize(
    ("operator", "tokens", "look", "expected"),
    [
        (3, ZERO, WHITE_FONT, ("2", "")),
        (3, b"\x1f" + pack("<d", 3.5) + b"\x13", NO_FORMAT, ("4", "")),
        (0, b"\x1d\x01", BLACK_FILL, (ALL, "")),
        (0, SELF + b"\x41\x03\0", WHITE_FONT, ("6", "")),
        (0, CONTAINS, WHITE_FONT, ("5", "")),
        (0, BESIDE + ZERO + b"\x0b", WHITE_FONT, (ALL, ALL)),
        (3, ZERO, WHITE_FONT[:20], ("2345", "2345")),
    ],
    ids=range(7),
)
def test_the_rules_of_an_old_workbook(operator, tokens, look, expected, is_new):
    head = pack("<BBHH", 1 if operator else 2, operator, len(tokens), 0)
    records = [(0x1B0, CELLS), (0x1B1, head + look + tokens)]
    if is_new:
        rule = head + pack("<I", len(look)) + look + tokens
        records = [(0x879, bytes(12) + CELLS), (0x87A, bytes(12) + rule)]
    assert outcome(xls(*records), "a.xls") == expected


@pytest.mark.parametrize("kind", [3, 4])
def test_white_text_on_an_old_workbooks_scale_or_bar_is_a_gap(kind):
    white = (0x1B0, CELLS), (0x1B1, pack("<BBHH", 1, 3, 3, 0) + WHITE_FONT + ZERO)
    drawn = (0x879, bytes(12) + CELLS), (0x87A, bytes(12) + bytes([kind]) + bytes(20))
    assert outcome(xls(*white, *drawn), "a.xls") == ("2", "2")


def test_rows_that_are_out_of_view_are_marked_in_the_other_formats_too():
    for data, name in (
        (xls(is_folded=True), "a.xls"),
        (ods(row_3='table:visibility="filter"'), "a.ods"),
    ):
        decoded = read_bytes(data, name)
        assert [b.text for b in decoded.blocks if b.folded] == texts(decoded)[2:3] == ["Item | 5"]
        assert any("folded away was read" in note for note in decoded.notes)


SPANS = st.builds(lambda a, n: range(a, a + n), st.integers(1, 40), st.integers(0, 40))


AREAS = st.builds(Area, SPANS, SPANS | st.just(range(1, 81)))


@given(
    st.lists(st.tuples(AREAS, st.sampled_from("123").map(Rule))),
    st.lists(st.tuples(*[st.integers(1, 80)] * 2)),
)
def test_a_cells_rules_are_found_in_their_order_whatever_the_order_of_asking(placed, places):
    rules = Rules(placed)
    for row, column in places:
        own = [rule for area, rule in placed if row in area.rows and column in area.columns]
        assert rules.at(row, column) == tuple(dict.fromkeys(own))


@pytest.mark.parametrize("text", ["@>5", "B{}>5", 'AND($A{}="B7",B$1>LOG10(2))'])
def test_overlapping_copies_of_a_rule_are_one_rule(text):
    rules = Rules(
        (Area(range(row, 200), range(2, 3)), Rule(text.format(row), (row, 2)))
        for row in range(2, 200)
    )
    assert [rule.formula for rule in rules.at(199, 2)] == [text.format(1)]
