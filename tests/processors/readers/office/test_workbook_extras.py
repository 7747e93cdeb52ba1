"""What a workbook has beside its cells: margins, charts, embedded files, controls and settings."""

import io
from struct import pack
from zipfile import ZipFile

import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers.office.cell_formats import shown
from citestream.processors.readers.office.xlsx.margins import coded_margin
from citestream.schemas.errors import CitestreamError
from tests.support.legacy import Shape, written, xls
from tests.support.office import open_document
from tests.support.reading import read_bytes, tables, texts

ROWS = [["Name", "Pay"], ["Ann", 10], ["Bob", 20]]
END = pack("<HH", 0x0A, 0)


def record(kind, body=b""):
    return pack("<HH", kind, len(body)) + body


def drawn_object(kind, *parts):
    return record(0x5D, record(0x15, pack("<H16x", kind)) + b"".join(parts) + record(0))


def text_object(letters):
    text = record(0x3C, b"\0" + b"a" * letters) if letters else b""
    return record(0x1B6, pack("<10xH6x", letters)) + text


def string(text):
    return pack("<HB", len(text), 1) + text.encode("utf-16-le")


def old_stream(change=lambda sheet: None, more=b""):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Pay")
    for row, cells in enumerate(ROWS):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    change(sheet)
    return book.get_biff_data()[:-4] + more + END


def read_old(*args, **named):
    return read_bytes(written({"Workbook": old_stream(*args, **named)}), "a.xls")


def read_new(change, edits=()):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet("Pay")
        for row, cells in enumerate(ROWS):
            sheet.write_row(row, 0, cells)
        change(book, sheet)
    return read_bytes(edited(data.getvalue(), edits), "a.xlsx")


def edited(data, edits):
    with ZipFile(io.BytesIO(data)) as source, ZipFile(out := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            for old, new in edits:
                content = content.replace(old.encode(), new.encode())
            copy.writestr(name, content)
    return out.getvalue()


def margins(decoded):
    return [(b.kind, b.text) for b in decoded.blocks if b.kind in ("header", "footer")]


def gaps(decoded):
    return [(gap.location, gap.code) for gap in decoded.gaps]


def with_margins(ending, header, footer=""):
    def old(sheet):
        sheet.header_str, sheet.footer_str = header.encode(), footer.encode()

    if ending == "xls":
        return read_old(old)
    return read_new(lambda _, sheet: (sheet.set_header(header), sheet.set_footer(footer)))


@pytest.mark.parametrize("ending", ["xls", "xlsx"])
def test_headers_and_footers_are_read_and_leave_the_table_alone(ending):
    decoded = with_margins(ending, '&L&"Arial,Bold"&14R&&D&C&A', "&CInternal - Page &P of &N&R&D")
    assert margins(decoded) == [("header", "R&D"), ("footer", "Internal")]
    assert decoded.blocks[:3] == with_margins(ending, "").blocks[:]
    assert not decoded.gaps and not decoded.notes


@pytest.mark.parametrize(
    "coded",
    [
        "&A",
        "Page &P",
        "Page &[PAGE]",
        "&CSeite &P von &N",
        "&L&Z&F&R&D &T",
        "- &P -",
        "第 &P 页，共 &N 页",
    ],
)
def test_a_ready_made_margin_is_left_out(coded):
    assert list(coded_margin(coded, "footer")) == []


@pytest.mark.parametrize("ending", ["xls", "xlsx"])
@pytest.mark.parametrize(
    ("coded", "expected"),
    [
        ("Valid from &D at &T only", "Valid from [date] at [time] only"),
        ("Figures on &A are final, Page &P", "Figures on [sheet name] are final"),
        ("Page &P | Sign page &N in ink", "Sign page [number] in ink"),
        ("Continued on page &P+1", "Continued on page [number]"),
    ],
)
def test_a_field_among_a_margins_words_is_named(coded, expected, ending):
    assert margins(with_margins(ending, f"&C{coded}")) == [("header", expected)]


@given(st.text("abPD&17 ", min_size=1).map(str.split).filter(lambda w: "a" in "".join(w)))
def test_a_margins_own_words_are_kept(words):
    [passage] = coded_margin("&C&B" + " ".join(words).replace("&", "&&"), "header")
    assert passage.text.split() == words


@pytest.mark.parametrize("code", ["&KFFFFFF", "&K00+000", "&1"])
def test_a_header_that_cannot_be_seen_is_withheld(code):
    decoded = with_margins("xlsx", f"&L{code}Secret&RDraft &Sone&S two")
    assert margins(decoded) == [("header", "Draft ~~one~~ two")]
    assert decoded.notes == ["Hidden text was left out, at sheet:Pay!1."]


def test_a_picture_in_a_header_is_a_gap():
    assert gaps(with_margins("xls", "&C&G")) == [("sheet:Pay!1", "picture_not_read")]


def test_only_the_margins_that_are_in_use_are_read():
    own = "<evenHeader>Even</evenHeader><firstFooter>First</firstFooter></headerFooter>"
    view = "<customSheetView><headerFooter><oddHeader>View</oddHeader></headerFooter>"
    view = f"<customSheetViews>{view}</customSheetView></customSheetViews>"
    edit = "</sheetData>", f"</sheetData>{view}<headerFooter differentFirst='1'>{own}"
    assert margins(read_new(lambda *_: None, [edit])) == [("footer", "First")]
    own = record(0x89C, pack("<28x5H", 2, 4, 0, 0, 5) + string("Even") + string("First"))
    view = record(0x1AA, bytes(64)) + record(0x14, string("View")) + record(0x1AB, bytes(2))
    assert margins(read_old(more=own + view)) == [("footer", "First")]


def test_an_open_document_sheet_has_the_margins_of_its_own_page():
    style = "<style:style style:name='{0}' style:family='table' style:master-page-name='{0}'/>"
    cell = "<table:table-row><table:table-cell><text:p>Ann</text:p></table:table-cell>"
    sheet = "<table:table table:name='{0}' table:style-name='{0}'>" + cell
    sheet += "</table:table-row></table:table>"
    page = (
        "<style:master-page style:name='Own'><style:header><style:region-left><text:p>Internal"
        " until <text:date>00/00</text:date> only"
        "</text:p></style:region-left><style:region-right><text:p><text:date>00/00</text:date>, "
        "Page <text:page-number>1</text:page-number> / <text:page-count>99</text:page-count>"
        "</text:p></style:region-right></style:header><style:footer style:display='false'>"
        "<text:p>Off</text:p></style:footer></style:master-page></office:master-styles>"
    )
    body, styles = ("".join(map(one.format, ("Default", "Own"))) for one in (sheet, style))
    data = edited(open_document("spreadsheet", body, styles), [("</office:master-styles>", page)])
    assert [(b.location, b.kind, b.text) for b in read_bytes(data, "a.ods").blocks[2:]] == [
        ("sheet:Own!1", "header", "Internal until [date] only")
    ]


@pytest.mark.parametrize(
    ("more", "codes"),
    [
        (drawn_object(5) + record(0x809, pack("<HH12x", 0x600, 0x20)) + END, ["chart_not_read"]),
        (drawn_object(8, record(7, bytes(2)), record(9, bytes(4))), ["embedded_file_not_read"]),
        (drawn_object(6) + text_object(4), ["text_box_not_read"]),
        (drawn_object(6) + text_object(0), []),
        (record(0xE9, bytes(8)), ["picture_not_read"]),
    ],
    ids=["chart", "embedded file", "text box", "empty box", "background"],
)
def test_what_is_not_read_of_an_old_sheet_is_a_gap(more, codes):
    decoded = read_old(more=more)
    assert gaps(decoded) == [("sheet:Pay", code) for code in codes]
    assert len(decoded.blocks) == len(ROWS)


def test_an_old_sheet_that_is_one_chart_is_a_gap():
    stream = old_stream().replace(b"\0\0\3\0Pay", b"\0\2\3\0Pay")
    decoded = read_bytes(written({"Workbook": stream}), "a.xls")
    assert gaps(decoded) == [("sheet:Pay", "chart_not_read")]


@pytest.mark.parametrize(("kind", "is_cover"), [(0x19, False), (2, True)])
def test_an_open_comment_covers_nothing(kind, is_cover):
    data = xls([["Open"], ["Under"]], Shape(202, (0, 14, 200, 60)))
    end, more = data.rindex(END + bytes(64)), drawn_object(kind) + END
    decoded = read_bytes(data[:end] + more + data[end + len(more) :], "a.xls")
    assert ("Under" not in texts(decoded), bool(decoded.gaps)) == (is_cover, is_cover)


def stand_in(text, vml=()):
    """A comment lends its VML, whose shape is hidden."""

    def change(_, sheet):
        sheet.insert_textbox("E9", text)
        sheet.write_comment("A1", "")

    marks = 'hidden="1"><a:extLst><a:ext><compatExt spid="_x0000_s1025"/></a:ext></a:extLst>'
    return read_new(change, [('name="TextBox 1"/>', f"{marks}</xdr:cNvPr>"), *vml])


def test_an_embedded_files_stand_in_is_not_hidden_text():
    assert stand_in("").notes == []


@pytest.mark.parametrize(("state", "box"), [("<x:Checked>1</x:Checked>", "☒"), ("", "☐")])
def test_a_tick_box_is_read_unless_it_is_hidden(state, box):
    kind = 'ObjectType="Note">', f'ObjectType="Checkbox">{state}'
    decoded = stand_in("Agreed", [kind, ("visibility:hidden", "")])
    assert (texts(decoded)[3:], decoded.notes) == ([f"{box} Agreed"], [])
    decoded = stand_in("Agreed", [kind])
    assert (texts(decoded)[3:], len(decoded.notes)) == ([], 1)


@pytest.mark.parametrize("has_formula", [True, False])
@pytest.mark.parametrize("on_save", [True, False])
@pytest.mark.parametrize("is_manual", [True, False])
def test_formulas_that_may_be_out_of_date_are_noted(is_manual, on_save, has_formula):
    def old(sheet):
        sheet.calc_mode, sheet.save_recalc = int(not is_manual), on_save
        sheet.write(3, 1, xlwt.Formula("B2+B3") if has_formula else 30)

    def new(_, sheet):
        sheet.write(3, 1, *(("=B2+B3", None, 30) if has_formula else (30,)))

    settings = f'calcMode="{"manual" if is_manual else "auto"}" calcOnSave="{on_save:d}"'
    for decoded in read_old(old), read_new(new, [("<calcPr ", f"<calcPr {settings} ")]):
        noted = ["manual calculation" in note for note in decoded.notes]
        assert noted == [True] * (is_manual and has_formula and not on_save)


@pytest.mark.parametrize(
    ("is_automatic", "formula", "is_noted"),
    [
        ("false", "table:formula='of:=1+2'", True),
        ("false", "", False),
        ("true", "table:formula='of:=3'", False),
    ],
)
def test_so_are_those_of_an_open_document(is_automatic, formula, is_noted):
    cell = f"<table:table-cell {formula}><text:p>3</text:p></table:table-cell>"
    body = f"<table:table><table:table-row>{cell}</table:table-row></table:table>"
    setting = 'config:name="AutoCalculate" config:type="boolean">'
    data = edited(open_document("spreadsheet", body), [(f"{setting}true", setting + is_automatic)])
    noted = ["manual calculation" in note for note in read_bytes(data, "a.ods").notes]
    assert noted == [True] * is_noted


def test_a_workbook_is_read_whatever_wraps_its_stream():
    for data in written({"WORKBOOK": old_stream()}), old_stream():
        assert tables(read_bytes(data, "a.xls")) == tables(read_old()) != []


def test_a_graph_chart_is_refused_by_name():
    with pytest.raises(CitestreamError, match="Microsoft Graph"):
        read_bytes(written({"Workbook": record(0x809, pack("<HH12x", 0x680, 5)) + END}), "a.xls")


def excel_4(kind, has_formats=True):
    font = record(0x231, pack("<HHH", 200, 0, 0x7FFF) + b"\5Arial")
    cell = record(0x204, pack("<4H", 0, 0, 0, 3) + b"Ann")
    formats = record(0x41E, b"\0\0\7General") + record(0x443, bytes(12))
    formats += record(0x443, b"\x09" + bytes(11))  # Its font is missing, but no cell uses it.
    start = record(0x409, pack("<3H", 0, kind, 0))
    return start + (font + formats) * has_formats + record(0x14, b"\5Draft") + cell + END


def test_an_excel_4_sheet_is_read_and_a_bundle_of_them_is_refused_by_name():
    for has_formats in True, False:
        assert texts(read_bytes(excel_4(0x10, has_formats), "a.xls")) == ["Ann", "Draft"]
    with pytest.raises(CitestreamError, match="before Excel 5") as refusal:
        read_bytes(excel_4(0x100), "a.xls")
    assert refusal.value.code == "unsupported_type"


@pytest.mark.parametrize(
    ("stored", "code", "expected"),
    [
        ("19.99", r'0\ "dollars and"\ .00\ "cents"', "19 dollars and .99 cents"),
        ("1234567.5", '#,##0" and ".00', "1,234,567 and .50"),
        ("12345", r'0\.0,"万"', "1.2万"),
        ("12.5", "#'##0.00", "12.5"),
        ("612345678", "00.00.00.00.00", "612345678"),
        ("2.5", "# ?/8", "2.5"),
        ("2.5", r'#\ ??/16" in"', "2.5 in"),
        ("2.5", "# ??/100", "2.5"),
        ("2.5", "0 ?/32", "2.5"),
        ("1203", '00"/"00', "12/03"),
    ],
)
def test_words_and_fractions_in_a_format_do_not_change_the_value(stored, code, expected):
    assert shown(stored, code) == expected
