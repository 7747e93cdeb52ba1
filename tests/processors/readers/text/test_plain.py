import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers import charset_of
from citestream.processors.readers.common.encoding import decode
from citestream.schemas.errors import CitestreamError
from tests.support.reading import read_bytes, read_file, texts

PROSE = (
    "The Supplier shall deliver the Goods to Acme Holdings within 30 days of the Order. The Buyer "
    "shall pay 1,200 euros on receipt, unless Northern Freight Limited reports damage in transit. "
    "Either party may end this Agreement by giving 90 days of notice."
)


def located(text):
    return [(block.location, block.text) for block in read_bytes(text, "a.txt").blocks]


def words(text):
    return re.findall(r"[^\W_]+", text)


def speakers(text):
    return [block.speaker for block in read_bytes(text, "a.txt").blocks]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
def test_any_usual_encoding_and_line_end_gives_the_same_result(encoding, line_end):
    text = "Müller’s café owes €30.\n\nJosé pays “soon”.\n".replace("\n", line_end)
    assert located(text.encode(encoding)) == [
        ("line:1", "Müller’s café owes €30."),
        ("line:3", "José pays “soon”."),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Price: £30", "cp1252"),
        ("Name;Betrag\nA;30 €\n", "cp1252"),
        ("Договор действует два года.", "cp1251"),
        ("Zapłata nastąpi do piątku, zgodnie z umową.", "cp1250"),
        ("契約期間は二年間とする。", "shift_jis"),
        ("本合同有效期为两年。", "gbk"),
    ],
)
def test_regional_encodings_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@given(
    st.text(
        st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n+-~{}"), min_size=1
    )
)
def test_valid_utf8_is_never_misread(text):
    assert decode(text.encode()) == text


def test_utf8_with_a_stray_byte_is_refused_by_its_line():
    with pytest.raises(CitestreamError, match="line 2 has bytes in another encoding"):
        decode("Müller pays €30.\r\nIt".encode() + b"\x92s final.")


def test_a_page_with_no_ending_is_not_read_as_plain_text():
    assert texts(read_bytes("<!DOCTYPE html><script>a</script><p>Pay", "download")) == ["Pay"]


def test_what_an_editor_would_not_show_is_dropped():
    assert located("\x1b[32mPay\x1b[0m\xa030 euros\0 by the end of this month.\x1a") == [
        ("line:1", "Pay 30 euros by the end of this month.")
    ]


@given(st.integers(40, 120))
def test_a_wrapped_paragraph_is_one_block(width):
    text = f"TERMS\n\n{textwrap.fill(PROSE, width)}\n\nSigned"
    assert located(text)[:2] == [("line:1", "TERMS"), ("line:3", PROSE)]


def test_wrapped_clauses_stay_apart():
    clauses = [f"{number}. {PROSE}" for number in (1, 2)]
    text = "\n".join(textwrap.fill(c, 70, subsequent_indent="   ") for c in clauses)
    assert [clause for _, clause in located(text)] == clauses


def test_unspaced_text_and_hyphens_are_joined_without_a_space():
    assert located("本契約の有効期間は締結の日から起算して\n二年間とする。")[0][1].count(" ") == 0
    assert (
        "non-disclosure" in located("Both of the parties accept the non-\ndisclosure terms.")[0][1]
    )


@pytest.mark.parametrize(
    "lines",
    [
        [PROSE, "Definitions", PROSE],
        ["The term of this agreement is two years.", "The notice period for it is thirty days."],
        ["Invoice number: 2025-0042 of the March run", "Customer name: Acme Holdings Limited"],
        ["Review the budget for the third quarter", "Send the slides to the marketing group"],
        ["Widgets and other small parts      30", "gadgets and other large parts      45"],
        ["milk", "eggs", "bread"],
    ],
)
def test_lines_that_stand_alone_are_a_block_each(lines):
    assert located("\n".join(lines)) == [(f"line:{n}", line) for n, line in enumerate(lines, 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann Lee: so we ship on the\nBob: yes\nAnn Lee: friday\nBob: ok", ["Ann Lee", "Bob"] * 2),
        ("Date: 3 March\nAnn: We ship.\nBob: Agreed.", [None, "Ann", "Bob"]),
        ("[00:01:02] Ann: We ship.\nBob (00:01:09): Agreed.", ["Ann", "Bob"]),
        ("Ann Lee  0:03\nWe ship.\n\nBob  0:09\nAgreed.", ["Ann Lee", "Bob"]),
        ("Ann: We ship.\nOn Friday.\nBob: Agreed.", ["Ann", "Ann", "Bob"]),
        ("田中：金曜日に出荷します。\n佐藤：了解です。", ["田中", "佐藤"]),
        ("Customer: Acme\nAmount: 30\nCurrency: EUR", [None] * 3),
        ("It was agreed as follows: we ship.\nThe reasons for this are: time.", [None] * 2),
    ],
)
def test_speakers_are_named_only_in_transcripts(text, expected):
    assert speakers(text) == expected


def test_corpus_meetings_keep_a_turn_a_line_and_contracts_have_no_speakers(corpus):
    for path in (corpus / "meeting").glob("*.txt"):
        names = [line.partition(":")[0] for line in path.read_text().splitlines()]
        assert [block.speaker for block in read_file(path).blocks] == names
    for path in (corpus / "contract").glob("*.txt"):
        decoded = read_file(path)
        assert not any(block.speaker for block in decoded.blocks)
        assert words(" ".join(texts(decoded))) == words(path.read_text())


def test_one_accent_and_one_stray_byte_are_not_taken_for_a_code_page():
    with pytest.raises(CitestreamError, match="another encoding"):
        decode("Müller says it".encode() + b"\x92s final.")


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.md", "a.html"])
def test_an_encoding_that_was_only_assumed_is_a_gap_if_letters_depend_on_it(name):
    def gaps(text, encoding):
        return [(gap.location, gap.code) for gap in read_bytes(text.encode(encoding), name).gaps]

    assert gaps("Name,City\nAnn,Łódź\n", "cp1250") == [("line:2", "encoding_unknown")]
    assert gaps("Price: £30", "cp1252") == gaps("Müller;Köln;30 €", "cp1252") == []
    assert gaps("Договор действует два года.", "cp1251") == []


def test_a_mail_that_names_no_charset_has_that_gap_too():
    mail = "Subject: Trip\n\nŁódź;30 zł\n".encode("cp1250")
    assert [gap.code for gap in read_bytes(mail, "a.eml").gaps] == ["encoding_unknown"]


@pytest.mark.parametrize("encoding", ["cp1250", "iso8859-2"])
@pytest.mark.parametrize(
    "text",
    [
        "Dłużnik zapłaci świadczenie w ciągu trzydziestu dni.",
        "Dlužník zaplatí všechny částky do třiceti dnů, což může být ještě dříve.",
    ],
)
def test_the_two_central_european_encodings_are_told_apart(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_declared_charset_is_honoured():
    charset = charset_of('text/plain; charset="Windows-1250"')
    assert texts(read_bytes("Ł30".encode("cp1250"), "a.txt", charset=charset)) == ["Ł30"]
