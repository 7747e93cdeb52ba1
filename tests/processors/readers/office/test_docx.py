import io

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from citestream.processors import readers
from tests.support.office import paragraph, read_word, rewritten, run, saved, word
from tests.support.reading import job_for, read_bytes, texts

DELETED_MARK = "<w:rPr><w:del/></w:rPr>"


def cell(content, settings=""):
    content = content if content.startswith("<") else paragraph(content)
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{content}</w:tc>"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"


def control(content):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def field(kind, data=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{data}</w:fldChar></w:r>'


def level(depth, text, style="decimal", start=1, more=""):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/>{more}</w:lvl>'
    )


def lists(*levels):
    """Lists 1 and 2 share these levels; list 3 starts them again."""
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    nums = "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{restart * (n == 3)}</w:num>'
        for n in (1, 2, 3)
    )
    return f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>{nums}'


def item(depth, num=1, content="x", more=""):
    return paragraph(
        content, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{num}"/></w:numPr>{more}'
    )


def numbers(body, *levels, **parts):
    return [
        text.removesuffix(" x")
        for text in texts(read_word(body, numbering=lists(*levels), **parts))
    ]


def test_a_document_from_python_docx_has_kinds_and_locations():
    document = docx.Document()
    document.add_heading("Terms")
    document.add_paragraph()
    clause = document.add_paragraph("Pay soon.", style="List Number")
    document.add_comment(clause.runs, "Too vague.", author="Ann")
    document.add_table(1, 2).rows[0].cells[0].text = "Fee"
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.add_section()
    blocks = read_bytes(saved(document), "a.docx").blocks
    assert [(b.location, b.kind, b.speaker, b.text) for b in blocks] == [
        ("paragraph:1", "heading", None, "Terms"),
        ("paragraph:2", "list-item", None, "1. Pay soon."),
        ("paragraph:2", "comment", "Ann", "Too vague."),
        ("paragraph:3", "table-row", None, "Fee"),
        ("paragraph:4", "header", None, "Draft"),
    ]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["ins", "del", "moveTo", "moveFrom", "hyperlink"]),
            st.text("ab1", min_size=1),
        ),
        min_size=1,
    )
)
def test_tracked_changes_read_as_accepted(edits):
    body = paragraph("".join(f"<w:{tag}>{run(text)}</w:{tag}>" for tag, text in edits))
    kept = "".join(text for tag, text in edits if tag not in ("del", "moveFrom"))
    assert "".join(texts(read_word(body))) == kept


def test_a_deleted_paragraph_mark_joins_paragraphs_and_a_deleted_row_goes():
    body = paragraph("Pay in ", DELETED_MARK) + paragraph("60 days.")
    body += table("<w:trPr><w:del/></w:trPr>" + cell("old"), cell("new"))
    assert texts(read_word(body)) == ["Pay in 60 days.", "new"]


def test_a_list_that_starts_at_three_numbers_its_children():
    body = item(0) + item(1) + item(1) + item(0) + item(1)
    assert numbers(body, level(0, "%1.", start=3), level(1, "%1.%2")) == [
        "3.",
        "3.1",
        "3.2",
        "4.",
        "4.1",
    ]


def test_lists_of_one_family_go_on_unless_restarted():
    body = item(0) + item(0, num=2) + item(0, num=3) + item(0, num=3) + item(0, num=0)
    assert numbers(body, level(0, "%1)")) == ["1)", "2)", "1)", "2)", "x"]


def test_a_deleted_clause_takes_no_number():
    deleted = item(0, content=f"<w:del>{run('gone')}</w:del>", more=DELETED_MARK)
    assert numbers(item(0) + deleted + item(0), level(0, "%1.")) == ["1.", "2."]


def test_legal_numbering_and_levels_that_never_restart():
    article = level(0, "Article %1", "upperRoman", start=4)
    section = level(1, "%1.%2", "decimalZero", more='<w:isLgl/><w:lvlRestart w:val="0"/>')
    body = item(0) + item(1) + item(0) + item(1)
    assert numbers(body, article, section) == ["Article IV", "4.01", "Article V", "5.02"]


@pytest.mark.parametrize(
    ("style", "start", "shown"),
    [
        ("lowerLetter", 28, "bb"),
        ("lowerRoman", 49, "xlix"),
        ("ordinal", 22, "22nd"),
        ("ordinalText", 3, "Third"),
        ("chineseCounting", 21, "二十一"),
        ("bullet", 1, "x"),
    ],
)
def test_number_styles(style, start, shown):
    assert numbers(item(0), level(0, "%1", style, start)) == [shown]


def test_a_number_can_come_from_an_inherited_style():
    styles = (
        '<w:style w:styleId="A"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
        '<w:style w:styleId="B"><w:basedOn w:val="A"/></w:style>'
    )
    body = "".join(paragraph("x", f'<w:pStyle w:val="{style}"/>') for style in "ABB")
    child = level(1, "%1.%2", more='<w:pStyle w:val="B"/>')
    assert numbers(body, level(0, "%1"), child, styles=styles) == ["1", "1.1", "1.2"]


def test_merged_nested_and_controlled_cells_are_read_once_in_their_place():
    body = table(
        cell("Quarter", '<w:gridSpan w:val="3"/>') + cell("Total"),
        cell("a", '<w:vMerge w:val="restart"/>') + control(cell("b")) + cell("c") + cell("d"),
        cell("a", "<w:vMerge/>")
        + cell("e")
        + cell(control(paragraph("f")))
        + cell(table(cell("g"))),
    )
    assert texts(read_word(body)) == ["Quarter |  |  | Total", "a | b | c | d", "| e | f | g"]


def test_a_text_box_is_read_once_after_its_anchor():
    box = f"<w:txbxContent>{paragraph('Boxed clause.')}</w:txbxContent>"
    drawing = (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing>{box}</w:drawing>'
        f"</mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )
    body = paragraph(run("Be") + drawing + run("fore.")) + paragraph("After.")
    assert texts(read_word(body)) == ["Before.", "Boxed clause.", "After."]


def test_a_footnote_follows_its_paragraph_and_a_deleted_one_goes():
    def mark(number):
        return f'<w:r><w:footnoteReference w:id="{number}"/></w:r>'

    notes = "".join(f'<w:footnote w:id="{n}">{paragraph(f"Note {n}")}</w:footnote>' for n in (1, 2))
    body = paragraph(run("Fee.") + mark(1) + f"<w:del>{mark(2)}</w:del>") + paragraph("Next.")
    assert [(b.location, b.kind, b.text) for b in read_word(body, footnotes=notes).blocks] == [
        ("paragraph:1", "paragraph", "Fee."),
        ("paragraph:1", "footnote", "Note 1"),
        ("paragraph:2", "paragraph", "Next."),
    ]


@pytest.mark.parametrize(
    "look",
    ["<w:vanish/>", '<w:rStyle w:val="Secret"/>', '<w:color w:val="FFFFFF"/>', '<w:sz w:val="2"/>'],
)
def test_hidden_text_is_not_citable_and_is_noted(look):
    styles = '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    decoded = read_word(paragraph(run("Pay ") + run("never ", look) + run("soon")), styles=styles)
    assert texts(decoded) == ["Pay soon"]
    assert decoded.notes == ["Hidden text was left out, at paragraph:1."]


WHITE = '<w:color w:val="FFFFFF"/>'
NAVY, CLEAR = (f'<w:shd w:val="clear" w:fill="{fill}"/>' for fill in ("000080", "auto"))
PALE = paragraph(run("Word", WHITE))


def shape(behind):
    return paragraph(f'<w:r><w:drawing><a:anchor behindDoc="{behind}"/></w:drawing></w:r>')


def in_style(name):
    settings = f'<w:tbl><w:tblPr><w:tblStyle w:val="{name}"/></w:tblPr>'
    return table(cell(PALE)).replace("<w:tbl>", settings)


@pytest.mark.parametrize(
    ("body", "is_seen"),
    [
        (paragraph(run("Word", WHITE + CLEAR), NAVY), True),
        (paragraph(run("Word", WHITE + '<w:shd w:val="clear" w:fill="FFFFFF"/>'), NAVY), False),
        (paragraph(run("Word", WHITE + "<w:outline/>")), True),
        (paragraph(run("Word", '<w:vanish w:val="0"/>')), True),
        (paragraph(run("Word", '<w:highlight w:val="black"/>')), False),
        (paragraph(run("Word", '<w:highlight w:val="yellow"/>')), True),
        (table(cell(PALE, NAVY)), True),
        (table(cell(table(cell(PALE, CLEAR)), NAVY)), True),
        (table(cell(PALE, CLEAR)), False),
        (in_style("Banded"), True),
        (in_style("Grid"), False),
        (shape(behind=0) + PALE, False),
    ],
    ids=range(12),
)
def test_text_is_seen_unless_it_has_the_colour_behind_it(body, is_seen):
    styles = (
        '<w:style w:type="table" w:styleId="Grid"/><w:style w:type="table" w:styleId="Banded">'
        f"<w:tblStylePr><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr></w:style>"
    )
    decoded = read_word(body, styles=styles)
    assert texts(decoded) == ["Word"] * is_seen
    assert bool(decoded.notes) != is_seen


def test_figures_and_nested_rows_in_one_cell_stay_apart():
    nested = table(cell("a") + cell("1"), cell("b") + cell("2"))
    body = table(cell(paragraph("30") + paragraph("600") + paragraph("each")) + cell(nested))
    assert texts(read_word(body)) == ["30; 600 each | a | 1; b | 2"]


@pytest.mark.parametrize(
    ("number", "style", "expected"),
    [
        (12, "cardinalText", "Twelve"),
        (21, "ordinalText", "Twenty-first"),
        (30, "ordinalText", "Thirtieth"),
        (0, "ordinal", "0th"),
        (0, "decimalZero", "00"),
        (12, "001, 002, 003, ...", "012"),
        (2, "α, β, γ, ...", "β"),
    ],
)
def test_list_numbers_have_the_format_of_their_level(number, style, expected):
    form = f'w:val="custom" w:format="{style}"' if "," in style else f'w:val="{style}"'
    level = f'<w:start w:val="{number}"/><w:numFmt {form}/><w:lvlText w:val="%1"/>'
    lists = f'<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0">{level}</w:lvl></w:abstractNum>'
    lists += '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
    item = paragraph("Pay", '<w:numPr><w:numId w:val="1"/></w:numPr>')
    assert texts(read_word(item, numbering=lists)) == [f"{expected} Pay"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            field("begin")
            + field("begin")
            + field("separate")
            + run("inner")
            + field("end")
            + field("separate")
            + run("Result")
            + field("end"),
            "Result",
        ),
        (
            field("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>")
            + field("end"),
            "☒",
        ),
        (
            field(
                "begin",
                '<w:ffData><w:ddList><w:result w:val="1"/>'
                '<w:listEntry w:val="a"/><w:listEntry w:val="b"/></w:ddList></w:ffData>',
            )
            + field("end"),
            "b",
        ),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("5"), "≥5"),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10⁶"),
        (run("3", "<w:strike/>") + run("0", "<w:strike/>") + run(" 60"), "~~30~~ 60"),
        (
            "<m:oMath><m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num>"
            "<m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>",
            "(a+b)/2",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_fields_symbols_and_equations_read_as_shown(content, expected):
    assert texts(read_word(paragraph(content))) == [expected]


def test_a_field_that_is_never_closed_hides_nothing():
    assert texts(read_word(paragraph(field("begin")) + paragraph("Words"))) == ["Words"]


def test_what_is_not_read_is_a_gap():
    picture = "<w:r><w:drawing><pic:pic/></w:drawing></w:r>"
    decoded = read_word(paragraph(run("See:") + picture) + '<w:altChunk r:id="x"/>')
    assert [(gap.location, gap.code) for gap in decoded.gaps] == [
        ("paragraph:1", "picture_not_read"),
        ("paragraph:1", "embedded_file_not_read"),
    ]


def test_a_header_that_no_page_shows_is_not_read():
    body = '<w:sectPr><w:headerReference w:type="first" r:id="header"/></w:sectPr>'
    assert texts(read_word(body, header=paragraph("Old"))) == []


def test_a_teams_transcript_has_speakers():
    def said(name, words):
        return paragraph(
            f"<w:r><w:br/></w:r>{run(name)}{run('   0:03')}<w:r><w:br/></w:r>{run(words)}"
        )

    blocks = read_word(said("Ann Lee", "We ship.") + said("Bob", "Agreed.")).blocks
    assert [block.speaker for block in blocks] == ["Ann Lee", "Bob"]


def test_a_strict_file_reads_like_any_other():
    strict = rewritten(
        word(paragraph("Words")),
        b"schemas.openxmlformats.org/wordprocessingml/2006",
        b"purl.oclc.org/ooxml/wordprocessingml",
    )
    assert texts(read_bytes(strict, "a.docx")) == ["Words"]


def text_box(fill, size='cx="900000" cy="900000"'):
    return paragraph(
        f"<w:r><w:drawing><a:anchor><a:extent {size}/><a:graphic><a:graphicData><wps:wsp>"
        f"<wps:spPr>{fill}</wps:spPr><wps:txbx><w:txbxContent>{PALE}</w:txbxContent></wps:txbx>"
        "</wps:wsp></a:graphicData></a:graphic></a:anchor></w:drawing></w:r>"
    )


def solid(colour):
    return f'<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>'


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        (text_box(solid("FFFFFF")), 0),
        (text_box("<a:noFill/>"), 0),
        (text_box(solid("000080"), 'cx="900000" cy="1"'), 0),
        (text_box(solid("000080")), 1),
        (text_box("<a:gradFill/>"), 1),
    ],
    ids=["white", "clear", "thin", "navy", "gradient"],
)
def test_white_text_in_a_box_is_read_only_if_something_lies_behind_it(body, seen):
    assert texts(read_word(body)) == ["Word"] * seen


@pytest.mark.parametrize(
    "body",
    [
        shape(behind=1) + PALE,
        text_box("<a:gradFill/>").replace("Word", "") + text_box("<a:noFill/>"),
    ],
)
def test_white_text_that_a_shape_may_lie_behind_is_a_gap(body):
    decoded = read_word(body)
    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == ([], ["text_may_be_hidden"])


def test_symbol_fonts_show_their_own_characters():
    symbol = '<w:rFonts w:ascii="Symbol"/>'
    body = run("50 ") + run("m", symbol) + run("g, 4 ") + run("\uf0b4 1.5", symbol)
    assert texts(read_word(paragraph(body))) == ["50 μg, 4 × 1.5"]


def test_a_small_picture_in_a_paragraph_is_read(tmp_path):
    document, picture = docx.Document(), io.BytesIO()
    Image.new("RGB", (40, 20)).save(picture, "PNG")
    document.add_paragraph("Pay in ").add_run().add_picture(picture, width=200_000)
    document.save(path := tmp_path / "a.docx")
    assert len(readers.read(job_for(path), None).enclosures) == 1


def test_a_drop_cap_belongs_to_its_word():
    body = paragraph("N", '<w:framePr w:dropCap="drop"/>') + paragraph("one will close.")
    assert texts(read_word(body)) == ["None will close."]
