import io
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.datetime import to_excel

from citestream.processors.readers.office.cell_formats import shown
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from tests.support.office import rewritten, saved
from tests.support.reading import read_bytes, texts

ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'


def workbook(fill, options=None):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, options) as book:
        fill(book, book.add_worksheet("Q3"))
    return data.getvalue()


def read(fill, options=None, **fields):
    return read_bytes(workbook(fill, options), "a.xlsx", **fields)


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_a_row_reads_as_its_cells_show(options):
    def fill(book, sheet):
        sheet.write_row("C7", ["Fee\r", True, 30])
        sheet.write("F7", 0.125, book.add_format({"num_format": "0.0%"}))
        sheet.write("G7", datetime(2025, 3, 4), book.add_format({"num_format": 14}))
        sheet.write_formula("H7", "=E7*2", None, 60)
        sheet.write_rich_string("I7", "ri", book.add_format({"bold": True}), "ch")

    [block] = read(fill, options).blocks
    assert (block.location, block.kind) == ("sheet:Q3!7", "table-row")
    assert block.text == "Fee | TRUE | 30 | 12.5% | 2025-03-04 | 60 | rich"


def test_hidden_sheets_rows_and_columns_are_left_out_and_noted():
    def fill(book, sheet):
        sheet.write_row("A1", ["seen", "secret"])
        sheet.write("A2", "secret")
        sheet.set_column("B:B", options={"hidden": True})
        sheet.set_row(1, options={"hidden": True})
        other = book.add_worksheet("Old")
        other.write("A1", "secret")
        other.hide()

    decoded = read(fill)
    assert texts(decoded) == ["seen"]
    assert decoded.notes == [
        "A hidden column was left out, at sheet:Q3!1.",
        "A hidden row was left out, at sheet:Q3!2.",
        "A hidden sheet was left out, at sheet:Old.",
    ]


@pytest.mark.parametrize("by", ["filter", "table", "group"])
def test_rows_that_are_filtered_out_or_folded_are_still_data(by):
    def fill(book, sheet):
        sheet.write_column("A1", ["Region", "East", "West", "secret"])
        sheet.set_row(1, options={"hidden": True, "level": int(by == "group")})
        sheet.set_row(3, options={"hidden": True})
        if by == "filter":
            sheet.autofilter("A1:A3")
            sheet.filter_column_list("A", ["West"])
        elif by == "table":
            sheet.add_table("A1:A3", {"columns": [{"header": "Region"}]})

    in_use = b'"A1:A3"><filterColumn colId="0"><filters/></filterColumn></autoFilter>'
    data = rewritten(workbook(fill), b'<autoFilter ref="A1:A3"/>', b"<autoFilter ref=" + in_use)
    decoded = read_bytes(data, "a.xlsx")
    assert texts(decoded) == ["Region", "East", "West"]
    assert [block.folded for block in decoded.blocks] == [None, True, None]
    assert "A row that is filtered out or folded away was read, at sheet:Q3!2." in decoded.notes


def test_a_folded_column_is_left_out_since_a_quoted_row_would_show_it():
    def fill(book, sheet):
        sheet.write_row("A1", ["Ladder", "secret", "90"])
        sheet.set_column("B:B", options={"hidden": True, "level": 1})

    decoded = read(fill)
    assert texts(decoded) == ["Ladder | 90"]
    assert "hidden column" in decoded.notes[0]


def test_a_crossed_out_cell_is_marked():
    def fill(book, sheet):
        sheet.write("A1", 30, book.add_format({"font_strikeout": True}))
        sheet.write("B1", 60)

    assert texts(read(fill)) == ["~~30~~ | 60"]


def test_comments_and_text_boxes_follow_their_rows():
    def fill(book, sheet):
        sheet.write_column("A1", ["a", "b"])
        sheet.write_comment("A1", "Check", {"author": "Ann"})
        sheet.insert_textbox("C2", "Boxed")

    assert [(b.location, b.speaker, b.text) for b in read(fill).blocks] == [
        ("sheet:Q3!1", None, "a"),
        ("sheet:Q3!1", "Ann", "Check"),
        ("sheet:Q3!2", None, "b"),
        ("sheet:Q3!2", None, "Boxed"),
    ]


def test_a_formula_that_was_never_calculated_is_a_gap():
    book = openpyxl.Workbook()
    book.active.append([2, "=A1*2"])
    decoded = read_bytes(saved(book), "a.xlsx")
    assert [(g.location, g.code) for g in decoded.gaps] == [
        ("sheet:Sheet!1", "formula_not_calculated")
    ]


def test_a_far_corner_costs_nothing():
    def fill(book, sheet):
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "z")

    assert texts(read(fill)) == ["a", "| z"]


def test_a_string_repeated_past_the_limit_is_refused():
    with pytest.raises(CitestreamError) as caught:
        read(
            lambda _, sheet: sheet.write_row("A1", ["x" * 9000] * 50),
            limits=Limits(max_unpacked_bytes=99_000),
        )
    assert caught.value.code == "limit_exceeded"


@pytest.mark.parametrize(
    ("stored", "code", "expected"),
    [
        ("0.30000000000000004", "General", "0.3"),
        ("1E-3", "General", "0.001"),
        ("1200", "@", "1200"),
        ("2.5", "0", "3"),
        ("1.005", "0.00", "1.01"),
        ("1.5", "0.##", "1.5"),
        ("-1234.5", "#,##0.00", "-1,234.50"),
        ("-5", "0;[Red]0", "-5"),
        ("1234.5", ACCOUNTING, "$1,234.50"),
        ("-1234.5", ACCOUNTING, "$(1,234.50)"),
        ("0", ACCOUNTING, "$-"),
        ("30", "#,##0.00\\ [$€-407]", "30.00 €"),
        ("30", '0 "days"', "30 days"),
        ("30", "0.00 EUR", "30.00 EUR"),
        ("30", "0 USD", "30 USD"),
        ("2500000", '0.0,,"M"', "2.5M"),
        ("-0.001", "0.00", "0.00"),
        ("1234567.891", "#\\ ##0.00", "1 234 567.89"),
        ("7", "00000", "00007"),
        ("5551234", "000-0000", "555-1234"),
        ("12345", "0.00E+00", "12345"),
        ("45720.75", "d/m/yy h:mm AM/PM", "2025-03-04 18:00"),
        ("45720", "[$-409]mmm-yy;@", "2025-03"),
        ("0.5", "hh:mm:ss", "12:00:00"),
        ("1.5", "[h]:mm", "36:00"),
        ("1E+99", "yyyy-mm-dd", "1E+99"),
    ],
)
def test_number_formats(stored, code, expected):
    assert shown(stored, code) == expected


@given(st.dates(date(1900, 1, 1)))
def test_every_date_is_the_one_that_was_stored(day):
    assert shown(str(to_excel(day)), "dd/mm/yyyy") == day.isoformat()


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300))
def test_a_general_number_keeps_its_value(number):
    assert float(shown(repr(number), "General")) == pytest.approx(number, rel=1e-14)


@pytest.mark.parametrize(
    ("look", "is_seen"),
    [
        ({"font_color": "white"}, False),
        ({"bg_color": "black"}, False),
        ({"font_color": "#336699", "bg_color": "#336699"}, False),
        ({"font_size": 1}, False),
        ({"num_format": ";;;"}, False),
        ({"font_color": "white", "bg_color": "navy"}, True),
        ({"font_color": "#cccccc"}, True),
    ],
)
@pytest.mark.parametrize("value", ["Word", -7])
def test_a_cell_that_cannot_be_seen_is_left_out_and_noted(look, is_seen, value):
    decoded = read(lambda book, sheet: sheet.write("A1", value, book.add_format(look)))
    assert texts(decoded) == [str(value)] * is_seen
    assert decoded.notes == ["Hidden text was left out, at sheet:Q3!1."] * (not is_seen)


def test_white_words_within_a_cell_or_a_text_box_are_left_out():
    def fill(book, sheet):
        sheet.write_rich_string(
            "A1", "Pay ", book.add_format({"font_color": "white"}), "not ", "now"
        )
        sheet.insert_textbox(
            "C2", "secret", {"font": {"color": "white"}, "fill": {"color": "white"}}
        )

    assert texts(read(fill)) == ["Pay now"]


def test_white_text_is_read_in_a_tables_header_and_is_a_gap_under_a_rule():
    def fill(book, sheet):
        white = book.add_format({"font_color": "white"})
        sheet.add_table("A1:A2", {"columns": [{"header": "Head", "header_format": white}]})
        sheet.write_column("A2", ["secret", "Ruled"], white)
        sheet.conditional_format("A3", {"type": "no_blanks", "format": book.add_format()})

    decoded = read(fill)
    assert texts(decoded) == ["Head"]
    assert [(g.location, g.code) for g in decoded.gaps] == [("sheet:Q3!3", "text_may_be_hidden")]


def test_hidden_rows_are_noted_as_a_range_and_their_comments_go_with_them():
    def fill(book, sheet):
        sheet.write_column("A1", range(70))
        sheet.write_comment("A5", "secret")
        for number in range(2, 69):
            sheet.set_row(number, options={"hidden": True})

    decoded = read(fill)
    assert texts(decoded) == ["0", "1", "69"]
    assert "A hidden row was left out, at sheet:Q3!3-69." in decoded.notes


def test_a_charts_title_is_no_tables_parent():
    def fill(book, sheet):
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Q3!B5:B6"})
        chart.set_title({"name": "Sales"})
        sheet.insert_chart("A1", chart)
        for page in (sheet, book.add_worksheet()):
            page.write_row("A5", ["Item", "Price"])

    assert [block.parent for block in read(fill).blocks] == [None] * 3


def test_the_names_of_parts_ignore_case():
    data = workbook(lambda book, sheet: sheet.write(0, 0, "Rent"))
    renamed = rewritten(data, b"sharedStrings.xml", b"SharedStrings.xml")
    assert texts(read_bytes(renamed, "a.xlsx")) == ["Rent"]
