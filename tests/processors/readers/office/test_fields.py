"""The fields that Word draws from their instructions, in each of its formats."""

from xml.sax.saxutils import escape

import pytest

from tests.support.legacy import doc
from tests.support.office import paragraph, read_word, run
from tests.support.reading import read_bytes, texts

SHOWN = {
    r'EQ \* jc2 \* "Font:MS Mincho" \* hps10 \o\ad(\s\up 9(おおさか),大阪)': "大阪",
    r"eq \o\ac(○,1)": "1",
    r"EQ \f(3,4)": "3/4",
    r"EQ \r(3,x)": r"\r(3,x)",
    r'SYMBOL 109 \f "Symbol" \s 12': "μ",
    "MACROBUTTON NoMacro [Your name]": "[Your name]",
    r"MACROBUTTON Place \* MERGEFORMAT (1.2)": "(1.2)",
    r"SYMBOL 163 \f Symbol": "≤",
    r'SYMBOL 128 \f "Arial"': "€",
    'XE "Equity"': "",
}


def in_docx(parts):
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "end"))
    words = "".join(f"<w:r><w:instrText>{escape(part)}</w:instrText></w:r>" for part in parts)
    return read_word(paragraph(run("(") + begin + words + end + run(")")))


def in_doc(parts):
    return read_bytes(doc([(f"(\x13{''.join(parts)}\x15)\r", b"")]), "a.doc")


def spelled(part):
    return "".join(c if c.isascii() else rf"\u{ord(c)}?" for c in part.replace("\\", r"\\"))


def in_rtf(parts):
    words = "".join(rf"{{\f0 {spelled(part)}}}" for part in parts)
    return read_bytes(rf"{{\rtf1 ({{\field{{\*\fldinst{words}}}{{\fldrslt}}}})\par}}", "a.rtf")


@pytest.mark.parametrize("read", [in_docx, in_doc, in_rtf])
def test_a_field_with_no_result_shows_what_its_instruction_says(read):
    found = {typed: texts(read([f" {typed[:12]}", f"{typed[12:]} "])) for typed in SHOWN}
    assert found == {typed: [f"({shown})"] for typed, shown in SHOWN.items()}


def test_deleted_and_hidden_words_of_an_instruction_are_left_out():
    typed = "\x13MACROBUTTON No Pay secret now\x15\r"
    rich = r"{\rtf1{\field{\*\fldinst MACROBUTTON No Pay {\v secret }now}{\fldrslt}}\par}"
    assert texts(read_bytes(doc([(typed, b"")], deleted="secret "), "a.doc")) == ["Pay now"]
    assert texts(read_bytes(rich, "a.rtf")) == ["Pay now"]


def test_a_button_shows_the_result_of_a_field_inside_it():
    typed = "See \x13GOTOBUTTON Z1 \x13REF Z1\x14(1.2)\x15\x15\r"
    assert texts(read_bytes(doc([(typed, b"")]), "a.doc")) == ["See (1.2)"]


def test_a_stored_result_is_kept():
    rich = r"{\rtf1{\field{\*\fldinst MACROBUTTON No}{\fldrslt Shown}}\par}"
    assert texts(read_bytes(rich, "a.rtf")) == ["Shown"]


def test_white_words_of_an_instruction_are_left_out():
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "end"))
    words = "<w:r><w:instrText>MACROBUTTON No Pay</w:instrText></w:r>"
    white = '<w:r><w:rPr><w:color w:val="FFFFFF"/></w:rPr><w:instrText> later</w:instrText></w:r>'
    assert texts(read_word(paragraph(begin + words + white + end))) == ["Pay"]


def test_a_field_inside_another_ones_instruction_shows_nothing():
    typed = "\x13IF \x13EQ \\f(1,2)\x15 = 1\x14Yes\x15\r"
    assert texts(read_bytes(doc([(typed, b"")]), "a.doc")) == ["Yes"]


@pytest.mark.parametrize(
    ("name", "settings", "shown"),
    [
        ("FORMDROPDOWN", r"\fftype2\ffres1\ffdefres0{\*\ffl Net 30}{\*\ffl Net 60}", "Net 60"),
        ("FORMDROPDOWN", r"\fftype2\ffres25\ffdefres0{\*\ffl Caf\'e9}{\*\ffl Bar}", "Café"),
        (r"\v FORMDROPDOWN", r"\fftype2\ffres0{\*\ffl Secret}", ""),
        ("FORMCHECKBOX", r"\fftype1\ffres25\ffdefres1", "☒"),
        ("FORMCHECKBOX", r"\fftype1\ffres0\ffdefres1", "☐"),
    ],
)
def test_a_form_in_rtf_shows_what_is_chosen(name, settings, shown):
    field = rf"{{\field{{\*\fldinst{{{name} }}{{\*\formfield{{{settings}}}}}}}{{\fldrslt}}}}"
    assert texts(read_bytes(rf"{{\rtf1\ansi ({field})\par}}", "a.rtf")) == [f"({shown})"]


def test_struck_words_of_an_instruction_are_struck():
    rich = r"{\rtf1 Pay {\strike{\field{\*\fldinst MACROBUTTON No now}{\fldrslt}}}\par}"
    assert texts(read_bytes(rich, "a.rtf")) == ["Pay ~~now~~"]


def test_the_old_marks_for_todays_date_are_a_gap():
    rich = read_bytes(r"{\rtf1 Until \chdate  only\par}", "a.rtf")
    plain = read_word(paragraph(run("Until ") + "<w:r><w:dayLong/></w:r>" + run(" only")))
    assert [gap.code for gap in (*rich.gaps, *plain.gaps)] == ["field_not_calculated"] * 2
