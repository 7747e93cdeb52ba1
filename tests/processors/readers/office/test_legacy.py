"""RTF, and Word and Excel 97-2003. No library writes `.doc`, so LibreOffice saved the samples."""

import io
from datetime import date
from pathlib import Path
from struct import pack, unpack_from
from unittest.mock import patch

import olefile
import pytest
import xlwt

from citestream.processors.readers.office.legacy import compound, xls_book
from citestream.processors.readers.office.legacy.doc_properties import Styles, sprms
from citestream.schemas.errors import CitestreamError
from tests.support.legacy import CELL, ROW, Shape, doc, item, written
from tests.support.reading import outline, read_bytes, read_file, tables, texts

HERE = Path(__file__).parent
DOUBT = ["text_may_be_hidden"]
FONTS = r"{\fonttbl{\f0\fswiss Arial;}{\f1\froman\fcharset2 Symbol;}{\f2\fswiss Segoe UI Symbol;}}"
COLOURS = r"{\colortbl;\red0\green0\blue0;\red255\green255\blue255;}"


def rtf(body):
    return read_bytes(rf"{{\rtf1\ansi\ansicpg1252{FONTS}{COLOURS}\pard\f0 {body}\par}}", "a.rtf")


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r"Rent is \'a3900 {\i each} month", "Rent is £900 each month"),
        (r"Pay in {\deleted 30}{\revised 60} days", "Pay in 60 days"),
        (r"Pay \v secret {\b more}\v0 now", "Pay now"),
        (r"Pay {\cf2 white }now", "Pay now"),
        (r"Pay {\highlight1 redacted }now", "Pay now"),
        (r"\cbpat1 {\cf2 On black}", "On black"),
        (r"\cbpat1 {\cf2 On black}\par\pard {\cf2 white}", "On black"),
        (r"\cf2 {\chcbpat1 On black}{\b white}", "On black"),
        (r"\trowd\clcbpat1\cellx9\cellx99\intbl\cf2 On black\cell white\cell\row", "On black"),
        (r"50 \f1{\b m}\plain g", "50 μg"),
        (r"{\stylesheet{\*\cs1\f1\loch Greek;}}50 {\cs1\f1 m}g", "50 μg"),
        (r"10{\super 6} and 50 {\f1 m}g; {\f2 mg}", "10⁶ and 50 μg; mg"),
        (r'50 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f1}}g', "50 μg"),
        (r"{\stylesheet{\s2\f0 Source Code;}}\s2 Source Code; {\v secret }x", "Source Code; x"),
        (r'{\f1 {\field{\*\fldinst {\b SYMBOL 0x6D }{\\f "Symbol"}}{\fldrslt}}}g', "μg"),
        (r'{\field{\*\fldinst SYMBOL 99999999999 \\f "Symbol"}{\fldrslt}}g', "g"),
        (r"{\b0\*\cs7\f0 Pay} now{\*\bkmkstart a}", "Pay now"),
        (r"Pay{\headerf Old\par}{\footerl Old\par}", "Pay"),
        (r"{\strike 30} C:\\v\\i", r"~~30~~ C:\v\i"),
    ],
)
def test_rtf_reads_as_it_is_shown(body, shown):
    assert texts(rtf(body)) == [shown]


def test_rtf_with_a_letter_that_is_misspelled_is_no_fault_of_ours():
    assert texts(rtf(r"Pay {\super\'zz}"))[0].startswith("Pay")


def test_rtf_has_the_headers_of_first_and_left_pages_where_they_are_in_use():
    decoded = rtf(r"\facingp\titlepg{\headerf First\par}{\footerl Left\par}Pay")
    assert texts(decoded) == ["Pay", "First", "Left"]


def test_white_rtf_that_a_shape_may_lie_behind_is_a_gap():
    decoded = rtf(r"{\shp{\*\shpinst}}Pay {\cf2 white }now")
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == (["Pay now"], DOUBT)


def test_a_doc_has_no_deleted_words_in_its_notes_and_no_invented_heading():
    decoded = read_file(HERE / "noted.doc")
    assert [(block.kind, block.text) for block in decoded.blocks] == [
        ("paragraph", "see the note"),
        ("footnote", "Pay in 60 days"),
    ]


def test_a_docs_styles_and_shading_decide_what_it_shows():
    """White text on a shaded paragraph, run, cell and style, and on none; Symbol by two styles."""
    decoded = read_file(HERE / "styled.doc")
    assert texts(decoded) == [
        *("Shaded banner", "Marked on navy", "Item", "Tea | 12", "Styled banner"),
        *("Give 50 μg daily.", "α + β in all"),
    ]
    assert [gap.code for gap in decoded.gaps] == DOUBT
    assert decoded.notes == ["Hidden text was left out, at paragraph:1, paragraph:4."]


def test_the_cells_of_a_table_in_an_rtf_header_stay_apart():
    cells = r"\trowd\cellx9\cellx99\pard\intbl 12\cell 30\cell\row\pard"
    assert texts(rtf(rf"\headery720{{\header{cells}}}{cells}")) == ["12 | 30", "12\n30"]


def test_an_rtf_heading_is_known_by_its_styles_name():
    decoded = rtf(r"{\stylesheet{\s2\b Heading 2;}}\s2 Term\par\pard It lasts.")
    assert outline(decoded) == [("Term", 2, None), ("It lasts.", None, "Term")]


def test_rtfs_comments_footnotes_and_headers_are_kept_apart():
    decoded = rtf(r"{\header Draft\par}Pay{\footnote In euros.} now{\*\annotation Why?}")
    assert [(block.kind, block.text) for block in decoded.blocks] == [
        ("paragraph", "Pay now"),
        ("footnote", "In euros."),
        ("comment", "Why?"),
        ("header", "Draft"),
    ]


def test_a_doc_has_its_changes_accepted_its_tables_and_its_pictures():
    decoded = read_file(HERE / "lease.doc")
    assert ("Pay in 60 days", None, "Lease") in outline(decoded)
    assert tables(decoded) == [([["Region", "Q1"], ["Budget", "Actual"]], [["North", "1", "2"]])]
    assert {"Approved budget 184,000", "A comment", "Running head"} <= set(texts(decoded))
    assert "HIDDEN" not in str(texts(decoded)) and "WHITE" not in str(texts(decoded))


def test_a_doc_has_the_numbers_that_word_shows():
    items = [b.text for b in read_file(HERE / "clauses.doc").blocks if b.kind == "list-item"]
    assert items == ["3. Three", "3.1 Three one", "3.2 Three two", "(a) Letter a", "4. Four"]


def test_a_docs_letters_in_the_symbol_font_are_those_shown():
    decoded = read_file(HERE / "dose.doc")
    assert (texts(decoded), decoded.gaps) == (["Give 50 μg daily.", "Plain."], [])


@pytest.mark.parametrize(("letter", "shown"), [("m", "μ"), ("W", "Ω")])
def test_a_symbol_stored_in_one_byte_is_shown(letter, shown):
    """Word stores Western text at a byte a character. The sample has two, so it is rewritten."""
    file = io.BytesIO((HERE / "dose.doc").read_bytes())
    with olefile.OleFileIO(file) as container:
        text, table = (container.openstream(name).read() for name in ("WordDocument", "1Table"))
        words = "Give 50 mg daily.\rPlain.\r"
        start = text.index(words.encode("utf-16-le"))
        piece = unpack_from("<I", text, 0x1A2)[0] + 15
        narrow = words.replace("m", letter).encode().ljust(2 * len(words), b"\0")
        rest = text[start + len(narrow) :]
        for place in range(1, len(words) + 1):
            rest = rest.replace(pack("<I", start + 2 * place), pack("<I", start + place))
        container.write_stream("WordDocument", text[:start] + narrow + rest)
        place = pack("<I", 2 * start | 1 << 30)
        container.write_stream("1Table", table[:piece] + place + table[piece + 4 :])
        decoded = read_bytes(file.getvalue(), "a.doc")
    assert (texts(decoded), decoded.gaps) == ([f"Give 50 {shown}g daily.", "Plain."], [])


def test_an_xls_reads_as_its_cells_show():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Q3")
    sheet.write_merge(0, 0, 0, 2, "Fees")
    for column, text in enumerate(["Item", "Share", "Due", "secret"]):
        sheet.write(1, column, text)
    sheet.write(2, 0, "Tea")
    sheet.write(2, 1, 0.125, xlwt.easyxf(num_format_str="0.0%"))
    sheet.write(2, 2, date(2025, 3, 4), xlwt.easyxf(num_format_str="d/m/yy"))
    sheet.write(3, 0, "secret", xlwt.easyxf("font: colour white"))
    sheet.write(4, 0, "secret")
    sheet.col(3).hidden = sheet.row(4).hidden = True
    old = book.add_sheet("Old")
    old.write(0, 0, "secret")
    old.visibility = 1
    book.save(data := io.BytesIO())
    decoded = read_bytes(data.getvalue(), "a", media_type="application/vnd.ms-excel")
    assert texts(decoded) == ["Fees", "Item | Share | Due", "Tea | 12.5% | 2025-03-04"]
    assert (decoded.blocks[2].location, len(decoded.notes), decoded.gaps) == ("sheet:Q3!3", 4, [])


@pytest.mark.parametrize("unseen", [r"\deleted\i 30 ", r"\v 3\i 0 \i0 or so "])
def test_italics_do_not_bring_back_hidden_or_deleted_rtf(unseen):
    assert texts(rtf(rf"Pay in {{{unseen}}}{{\i 60}} days")) == ["Pay in 60 days"]


def test_rtf_that_is_cut_short_is_refused():
    with pytest.raises(CitestreamError, match="cut short"):
        read_bytes(r"{\rtf1 Pay {\b now}", "a.rtf")


@pytest.mark.parametrize(
    ("head", "body", "shown", "gaps"),
    [
        (rb"\ansicpg1252", "Zoë pays €30 or 三十 😀".encode(), "Zoë pays €30 or 三十 😀", []),
        (b"", r"\u233 é, \'a3 and é".encode(), "é, £ and é", []),
        (rb"\ansicpg65001", rb"Zo\'c3\'ab, C:\\'c3", r"Zoë, C:\'c3", []),
        (rb"\ansicpg1252", "Zoë pays £30".encode("cp1252"), "Zoë pays £30", []),
        (rb"\ansicpg1251", "Цена договора".encode("cp1251"), "Цена договора", []),
        (rb"\ansicpg936", "联通 合同价款三十元".encode("gbk"), "联通 合同价款三十元", []),
        (b"", "Zoë, Köln: ".encode() + b"\xa330", "Zoë, Köln: £30", ["encoding_unknown"]),
        (b"", "Zoë".encode() + b"{\\*\\blob\\bin3 \xff}\xff}", "Zoë", []),
    ],
)
def test_rtf_that_holds_utf_8_is_read_as_that(head, body, shown, gaps):
    decoded = read_bytes(rb"{\rtf1\ansi%s %s\par}" % (head, body), "a.rtf")
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == ([shown], gaps)


def test_a_docs_items_in_a_table_count_towards_the_next_number():
    cell = [("Inside\7", item(0) + CELL), ("\7", ROW)]
    data = doc([("First\r", item(0)), *cell, ("Last\r", item(0))])
    assert texts(read_bytes(data, "a.doc")) == ["3. First", "4. Inside", "5. Last"]


def test_a_docs_notes_headers_and_text_boxes_count_their_own_items():
    box = Shape(202, (0, 40, 200, 90), words="Boxed", looks=item(0))
    apart = {name: [(f"{name}\r", item(0))] * 2 for name in ("note", "header")}
    data = doc([("First\2\b\r", item(0)), ("Last\r", item(0))], [box], **apart)
    assert [(block.location[-1], block.text) for block in read_bytes(data, "a.doc").blocks] == [
        *(("1", "3. First"), ("1", "3. note"), ("1", "4. note"), ("2", "3. Boxed")),
        *(("3", "4. Last"), ("4", "3. header"), ("5", "4. header")),
    ]


def test_a_docs_paragraph_whose_end_is_deleted_runs_into_the_next():
    lines = [(f"{text}\r", item(0)) for text in ("Pay 1 not", "00 now", "Next")]
    assert texts(read_bytes(doc(lines, deleted=" not\r"), "a.doc")) == ["3. Pay 100 now", "4. Next"]


def test_a_fast_save_may_delete_a_paragraphs_end_and_not_its_words():
    data = doc([("Pay 1\r", b""), ("00\r", b"")])
    pieces = pack("<4I" + "2xIH" * 3, 0, 5, 6, 10, 1024, 0, 1034, 0x182, 1036, 0)
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        text, table = (container.openstream(name).read() for name in ("WordDocument", "1Table"))
    text = text[:0x1A2] + pack("<2I", len(table), 45) + text[0x1AA:]
    data = written({"WordDocument": text, "1Table": table + pack("<BI", 2, 40) + pieces})
    assert texts(read_bytes(data, "a.doc")) == ["Pay 100"]


def test_a_note_goes_with_the_deleted_words_that_it_hangs_on():
    data = doc([("Pay late\2.\r", b"")], note=[("Never.\r", b"")], deleted=" late\2")
    assert texts(read_bytes(data, "a.doc")) == ["Pay."]


def test_a_docs_nested_table_stays_in_its_cell():
    cell = CELL + pack("<HIHB", 0x6649, 2, 0x244B, 1)
    row = cell + pack("<HB", 0x244C, 1)
    inner = [(f"{text}\r", cell if text else row) for text in ("2024", "100", "", "2025", "9", "")]
    outer = [("Rent\7", CELL), *inner, ("\7", CELL), ("\7", ROW)]
    data = doc([*outer, ("Fee\7", CELL), ("30\7", CELL), ("\7", ROW), ("\r", b"")])
    assert tables(read_bytes(data, "a.doc")) == [
        ([], [["Rent", "2024 | 100; 2025 | 9"], ["Fee", "30"]])
    ]


def test_a_docs_tick_boxes_and_drop_down_lists_show_their_values():
    assert texts(read_file(HERE / "form.doc")) == ["Pick ☒", "Pick ☐", "Pick Blue"]


def test_a_docs_field_that_is_never_closed_is_a_gap():
    decoded = read_bytes(doc([("Pay\x13 REF\r", b""), ("More\r", b"")]), "a.doc")
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == (["Pay"], DOUBT)


def test_a_docs_item_is_numbered_by_its_style_alone():
    data = doc([("Rent\r", b""), ("Rent is due.\r", b""), ("Rent is owed.\r", item(0))])
    assert texts(read_bytes(data, "a.doc")) == ["Rent", "Rent is due.", "3. Rent is owed."]
    with patch.object(Styles, "of", lambda *_: dict(sprms(item(0)))):
        blocks = read_bytes(data, "a.doc").blocks
    assert [(one.kind, one.text[:2]) for one in blocks[1:]] == [
        ("list-item", "4."),
        ("list-item", "5."),
    ]


def test_a_docs_items_keep_their_own_numbers():
    field = '\x13 IF \x13 REF a \x14b\x15 = "a long condition" \x14Pay\x15'
    lines = ["3.5 million", "3.5 million or more", field, "Pay\x0enow"]
    data = doc([(f"{line}\r", item(0)) for line in lines])
    shown = ["3. 3.5 million", "4. 3.5 million or more", "5. Pay", "6. Pay\nnow"]
    assert texts(read_bytes(data, "a.doc")) == shown


LISTS = (
    r"{\*\listtable{\list{\listlevel\levelnfc0\levelstartat1{\leveltext\'02\'00.;}}"
    r"{\listlevel\levelnfc4{\leveltext\leveltemplateid9\'04\'00(\'01);}}\listid7}}"
    r"{\*\listoverridetable{\listoverride\listid7\ls1}"
    r"{\listoverride\listid7{\lfolevel\listoverridestartat\levelstartat8}\ls2}}"
)


def test_rtf_items_in_a_table_have_their_numbers_and_count_towards_the_next():
    one, two, dot, three = (rf"{{\listtext\plain {n}\tab}}\ls1 " for n in ("1.", "2.", "o", "3."))
    row = rf"\trowd\cellx9\cellx99\pard\intbl{two}Two\cell{dot}Dot\cell\row\pard"
    decoded = rtf(rf"{LISTS}{one}One\par{row}{three}Three")
    assert texts(decoded) == ["1. One", "2. Two | Dot", "3. Three"]


@pytest.mark.parametrize(
    ("between", "shown"),
    [
        (r"\trowd\cellx9\cellx99\intbl B\cell\ilvl1 C\cell\row", ["2. B | 2(a) C", "3. Z"]),
        (r"\par ", ["3. Z"]),
        (r"{\deleted B\par}", ["2. Z"]),
        (r"\ls2 B\par", ["8. B", "9. Z"]),
        (r"B{\shp{\*\shpinst\shpwr2{\shptxt\ls2 C\par}}}\par", ["2. B", "8. C", "9. Z"]),
        (r"{\listtext 5.\tab}\ls9\pard B\par", ["B", "2. Z"]),
    ],
    ids=["table", "empty", "deleted", "restarted", "text box", "stray"],
)
def test_rtf_that_was_saved_without_its_numbers_has_those_that_word_shows(between, shown):
    assert texts(rtf(rf"{LISTS}\ls1 A\par{between}\pard\ls1 Z")) == ["1. A", *shown]


def test_an_rtf_paragraph_whose_end_is_deleted_runs_into_the_next():
    assert texts(rtf(r"Pay 1{\deleted 5\par}\pard 00 now")) == ["Pay 100 now"]


def test_the_number_of_an_item_in_an_rtf_note_stays_there():
    decoded = rtf(r"Pay{\footnote{\listtext 1.\tab}\ls1 In euros.} now")
    assert [text.split() for text in texts(decoded)] == [["Pay", "now"], ["1.", "In", "euros."]]


@pytest.mark.parametrize(
    ("start", "code"),
    [
        (b"\xdc\xa5", "unsupported_type"),
        (b"\xec\xa5" + bytes(9) + b"\1", "password_protected"),
        (b"??", "corrupt_source"),
    ],
)
def test_a_doc_that_cannot_be_read_says_why(start, code):
    with pytest.raises(CitestreamError) as refusal:
        read_bytes(written({"WordDocument": start}), "a.doc")
    assert refusal.value.code == code


def test_a_doc_that_lacks_some_of_its_text_is_refused():
    data = doc([("Whole\r", b"")])
    with pytest.raises(CitestreamError, match="text is missing"):
        read_bytes(data.replace(pack("<2I", 6, 0) + bytes(24), pack("<I28x", 9), 1), "a.doc")


def test_a_long_doc_from_libreoffice_keeps_its_formats():
    data = doc([("First\r", item(0))], padding=2**25)
    assert texts(read_bytes(data, "a.doc")) == ["3. First"]


def one_cell():
    book = xlwt.Workbook()
    book.add_sheet("Pay").write_merge(0, 0, 0, 1, "Fees")
    return book.get_biff_data()


@pytest.mark.parametrize(
    ("record", "at"),
    [(b"\xe0\0\x14\0", 4), (b"\xfd\0\x0a\0", 8), (b"\xe5\0\x0a\0\1", 4)],
    ids=["font", "format", "merges"],
)
def test_a_damaged_xls_is_the_files_fault(record, at):
    stream = bytearray(one_cell())
    stream[stream.rindex(record) + at] = 0 if record[0] == 0xE5 else 0x7F
    with pytest.raises(CitestreamError) as refusal:
        read_bytes(written({"Workbook": bytes(stream)}), "a.xls")
    assert refusal.value.code == "corrupt_source"


def test_our_mistake_while_xlrd_reads_is_not(monkeypatch):
    monkeypatch.setattr(compound, "_MOST_HELD", 4096)
    monkeypatch.setattr(xls_book._Strings, "__getitem__", lambda self, number: self.missing)
    with pytest.raises(CitestreamError) as refusal:
        read_bytes(written({"Workbook": one_cell().ljust(9000)}), "a.xls")
    assert refusal.value.code == "internal_error"
