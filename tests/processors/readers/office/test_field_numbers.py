"""The numbers that Word works out for fields, in each of its formats.

A line's fields stand in braces, after a `#` for each level of a heading.
"""

import re
from struct import pack

import pytest

from tests.support.legacy import Shape, doc, item
from tests.support.office import paragraph, read_word, run
from tests.support.reading import read_bytes, texts

BEGIN, SEPARATE, END = (
    f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
)


def parted(lines):
    for line in lines:
        yield line.count("#"), re.split("[{}]", line.lstrip("#"))


def runs(parts, end=END):
    return "".join(
        f"{BEGIN}<w:r><w:instrText> {part} </w:instrText></w:r>{end}" if at % 2 else run(part)
        for at, part in enumerate(parts)
    )


def in_docx(lines, end=END):
    outline = '<w:outlineLvl w:val="{}"/>'.format
    return read_word(
        "".join(paragraph(runs(p, end), outline((n - 1) % 10)) for n, p in parted(lines))
    )


def with_empty_results(lines):
    return in_docx(lines, SEPARATE + END)


def marked(parts):
    return "".join(f"\x13 {part} \x15" if at % 2 else part for at, part in enumerate(parts)) + "\r"


def in_doc(lines):
    paragraphs = [(marked(p), pack("<HB", 0x2640, (n - 1) % 10)) for n, p in parted(lines)]
    return read_bytes(doc(paragraphs), "a.doc")


def field(instruction):
    return r"{\field{\*\fldinst " + instruction.replace("\\", r"\\") + r"}{\fldrslt}}"


def in_rtf(lines):
    body = "".join(
        r"\pard "
        + rf"\outlinelevel{level - 1} " * bool(level)
        + "".join(field(part) if at % 2 else part for at, part in enumerate(parts))
        + r"\par "
        for level, parts in parted(lines)
    )
    return read_bytes(rf"{{\rtf1 {body}}}", "a.rtf")


def shown(decoded):
    """A `?` follows each paragraph that has the gap."""
    gaps = {gap.location for gap in decoded.gaps if gap.code == "field_not_calculated"}
    return [block.text + "?" * (block.location in gaps) for block in decoded.blocks]


CASES = {
    "plain": {"{AUTONUM} a": "1. a", "#b": "b", r"{autonum \* MERGEFORMAT} c": "2. c"},
    "switches": {
        r"{AUTONUM \* Arabic \s :} a": "1: a",
        r'{AUTONUM \* alphabetic \s " "}b': "b b",
        r"{AUTONUM \* ROMAN} c": "III. c",
        r"{AUTONUM \* Hex} d": "d?",
    },
    "under headings": {
        "#{AUTONUM} a": "1. a",
        "{AUTONUM} b": "1. b",
        "{AUTONUM} c": "2. c",
        "#{AUTONUM} d": "2. d",
        "{AUTONUM} e": "1. e",
    },
    "legal": {
        "#{AUTONUMLGL} a": "1. a",
        "##{AUTONUMLGL} b": "1.1. b",
        r"{AUTONUMLGL \e} c": "1.1.1 c",
        "##{AUTONUMLGL} d": "1.2. d",
        "#{AUTONUMLGL} e": "2. e",
    },
    "outline": {
        "#{AUTONUMOUT} a": "I. a",
        "##{AUTONUMOUT} b": "A. b",
        "#{AUTONUMOUT} c": "II. c",
        "{AUTONUMOUT} d": "d?",
    },
    "listed": {
        r"If {LISTNUM NumberDefault \l 6} a and {LISTNUM} b": "If (i) a and (ii) b",
        r"{LISTNUM LegalDefault \s 4} c": "4. c",
        r'{LISTNUM "LegalDefault" \l 2} d': "4.1. d",
        "{LISTNUM LegalDefault} e": "5. e",
    },
    "a list of its own": {r"{LISTNUM Terms \l 1} a": "a?", "{LISTNUM LegalDefault} b": "b?"},
    "no such level": {r"{LISTNUM LegalDefault \l 0} a": "a?"},
    "a level is skipped": {"##{AUTONUMLGL} a": "a?", "#{AUTONUMLGL} b": "b?"},
    "text before a heading": {"{AUTONUM} a": "1. a", "#{AUTONUM} b": "b?"},
    "two kinds": {"{AUTONUM} a": "1. a", "{AUTONUMLGL} b": "b?", "{AUTONUM} c": "c?"},
    "two in a paragraph": {"{AUTONUM} a{AUTONUM}": "1. a?"},
    "others": {"On {DATE}": "On?", "Table {SEQ T}": "Table?", "{AUTONUM} a": "1. a"},
    "no loss": {r"Page{PAGE}{SEQ T \h}{TITLE}{DATES}": "Page"},
}


@pytest.mark.parametrize("read", [in_docx, with_empty_results, in_doc, in_rtf])
def test_a_number_is_given_where_it_is_sure_and_is_a_gap_elsewhere(read):
    found = {name: shown(read(lines)) for name, lines in CASES.items()}
    assert found == {name: list(lines.values()) for name, lines in CASES.items()}


def test_a_field_takes_its_number_from_the_list_of_its_paragraph():
    lines = [(["", "LISTNUM", " a, ", "LISTNUM", " b"], 0), (["c"], 1)]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (start, text) in enumerate([(3, "%1."), (1, "%1.%2")])
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    listed = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'.format
    body = "".join(paragraph(runs(parts), listed(depth)) for parts, depth in lines)
    old = read_bytes(doc([(marked(parts), item(depth)) for parts, depth in lines]), "a.doc")
    expected = ["3. 3.1 a, 3.2 b", "3.3 c"]
    assert shown(read_word(body, numbering=numbering)) == shown(old) == expected


def test_a_number_in_a_note_is_a_gap_and_is_not_counted_with_the_body():
    line = ["", "AUTONUM", " a"]
    body = paragraph(runs(line) + '<w:r><w:footnoteReference w:id="1"/></w:r>')
    note = f'<w:footnote w:id="1">{paragraph(runs(line))}</w:footnote>'
    old = doc([("\2" + marked(line), b""), (marked(line), b"")], note=[(marked(line), b"")])
    one = f"{field('AUTONUM')} a"
    for decoded in (
        read_word(body + paragraph(runs(line)), footnotes=note),
        read_bytes(old, "a.doc"),
        read_bytes(rf"{{\rtf1 {one}{{\footnote {one}}}\par {one}\par}}", "a.rtf"),
    ):
        assert shown(decoded) == ["1. a?", "a?", "2. a"]


def test_the_numbers_after_one_that_is_not_seen_are_gaps():
    line, bar, one = ["", "AUTONUM", " a"], Shape(1, (0, 0, 200, 12)), f"{field('AUTONUM')} a"
    hidden = paragraph(
        re.sub("<w:r>(<w:rPr></w:rPr>)?", "<w:r><w:rPr><w:vanish/></w:rPr>", runs(line))
    )
    old = doc([("\b" + marked(line), b""), ("\r", b""), (marked(line), b"")], [bar])
    for decoded in (
        read_word(hidden + paragraph(runs(line))),
        read_bytes(old, "a.doc"),
        read_bytes(rf"{{\rtf1 {{\v {one}}}\par {one}\par}}", "a.rtf"),
        read_bytes(rf"{{\rtf1 {bar.rtf()}{one}\par\par {one}\par}}", "a.rtf"),
    ):
        assert shown(decoded) == ["a?"]


def test_a_simple_field_is_counted_and_a_stored_result_is_kept():
    simple = '<w:fldSimple w:instr="AUTONUM"><w:r><w:rPr/></w:r></w:fldSimple>'
    dated = runs(["", "DATE"], SEPARATE + run("1 May") + END)
    assert texts(decoded := read_word(paragraph(simple + run(" ") + dated))) == ["1. 1 May"]
    assert not decoded.gaps
