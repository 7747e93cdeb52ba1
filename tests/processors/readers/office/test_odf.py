import pytest

from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from tests.support.office import open_document, rewritten
from tests.support.reading import outline, read_bytes, tables, texts


def style(name, family, settings):
    return (
        f'<style:style style:name="{name}" style:family="{family}">'
        f"<style:{family}-properties {settings}/></style:style>"
    )


def p(text):
    return f"<text:p>{text}</text:p>"


def row(*values, settings=""):
    cells = (
        v if v.startswith("<") else f"<table:table-cell>{p(v)}</table:table-cell>" for v in values
    )
    return f"<table:table-row {settings}>{''.join(cells)}</table:table-row>"


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ('text:display="none"', "10"),
        ('fo:color="#ffffff"', "10"),
        ('fo:color="#ffffff" fo:background-color="#000080"', "106"),
        ('style:text-position="super 58%"', "10⁶"),
        ('style:text-line-through-style="solid"', "10~~6~~"),
    ],
)
def test_text_reads_as_it_is_shown(settings, shown):
    body = p('10<text:span text:style-name="T">6</text:span>')
    assert texts(read_bytes(open_document("text", body, style("T", "text", settings)), "a")) == [
        shown
    ]


def test_a_bold_line_above_a_sentence_is_a_heading():
    bold = '<text:span text:style-name="T">Term</text:span>'
    body = p(bold) + p("It lasts.") + p(f"{bold} Two") + p("It ends.")
    styles = style("T", "text", 'fo:font-weight="bold"')
    kinds = [block.kind for block in read_bytes(open_document("text", body, styles), "a").blocks]
    assert kinds == ["heading", *["paragraph"] * 3]


def test_deletions_are_gone_and_a_comment_stands_beside_its_paragraph():
    body = f"<text:tracked-changes>{p('30')}</text:tracked-changes>" + p(
        f"Pay in 60<office:annotation><dc:creator>Ann</dc:creator>"
        f"{p('Why?')}</office:annotation> days"
    )
    blocks = read_bytes(open_document("text", body), "a.odt").blocks
    assert [(b.location, b.kind, b.speaker, b.text) for b in blocks] == [
        ("paragraph:1", "paragraph", None, "Pay in 60 days"),
        ("paragraph:1", "comment", "Ann", "Why?"),
    ]


def test_a_list_that_is_interrupted_goes_on_with_its_numbers():
    def listed(content, settings=""):
        return f"<text:list {settings}><text:list-item>{content}</text:list-item></text:list>"

    levels = "".join(
        f'<text:list-level-style-number text:level="{n}" text:display-levels="{n}" '
        f'style:num-format="1" text:start-value="{start}"/>'
        for n, start in ((1, 3), (2, 1))
    )
    named = 'text:style-name="L"'
    body = listed(p("Rent") + listed(p("Pay")), named) + p("So.")
    body += listed(listed(p("Late")), f'{named} text:continue-numbering="true"')
    data = open_document(
        "text", body, f'<text:list-style style:name="L">{levels}</text:list-style>'
    )
    assert outline(read_bytes(data, "a.odt")) == [
        ("3 Rent", 1, None),
        ("3.1 Pay", 2, "3 Rent"),
        ("So.", None, None),
        ("3.2 Late", 2, "3 Rent"),
    ]


def test_a_spreadsheet_has_its_row_numbers_and_nothing_hidden():
    date = f'<table:table-cell office:date-value="2025-03-04">{p("3/4/25")}</table:table-cell>'
    rows = (
        row("<table:table-cell/>", settings='table:number-rows-repeated="4"')
        + row("Item", "Due", "secret")
        + row("Tea", date)
        + row("secret", settings='table:visibility="collapse"')
    )
    columns = '<table:table-column table:number-columns-repeated="2"/>'
    body = (
        f'<table:table table:name="Q3">{columns}<table:table-column table:visibility="collapse"/>'
        f'{rows}</table:table><table:table table:name="Old" table:style-name="H">{row("secret")}'
        "</table:table>"
    )
    data = open_document("spreadsheet", body, style("H", "table", 'table:display="false"'))
    decoded = read_bytes(data, "a.ods")
    assert tables(decoded) == [([["Item", "Due"]], [["Tea", "2025-03-04"]])]
    assert (decoded.blocks[0].location, len(decoded.notes)) == ("sheet:Q3!5", 3)


def test_a_row_repeated_past_the_limit_is_refused():
    rows = row("x", settings='table:number-rows-repeated="1000000"')
    data = open_document("spreadsheet", f'<table:table table:name="A">{rows}</table:table>')
    with pytest.raises(CitestreamError, match="limit"):
        read_bytes(data, "a.ods", limits=Limits(max_unpacked_bytes=10**6))


def test_slides_keep_their_numbers_past_a_hidden_one():
    def frame(kind, text):
        box = f"<draw:text-box>{p(text)}</draw:text-box>"
        return f'<draw:frame presentation:class="{kind}">{box}</draw:frame>'

    body = (
        f'<draw:page draw:style-name="H">{frame("title", "Secret")}</draw:page>'
        f"<draw:page>{frame('outline', 'Hire')}{frame('title', 'Plan')}</draw:page>"
    )
    hidden = style("H", "drawing-page", 'presentation:visibility="hidden"')
    blocks = read_bytes(open_document("presentation", body, hidden), "a.odp").blocks
    assert [(b.location, b.kind, b.text) for b in blocks] == [
        ("slide:2", "heading", "Plan"),
        ("slide:2", "paragraph", "Hire"),
    ]


@pytest.mark.parametrize(
    ("shows", "footers"), [("true", ["Draft", "Internal"]), ("false", ["Draft"])]
)
def test_a_masters_text_and_the_footer_are_read_once(shows, footers):
    def frame(content, kind=""):
        box = f"<draw:text-box><text:p>{content}</text:p></draw:text-box>"
        return f'<draw:frame presentation:class="{kind}">{box}</draw:frame>'

    shapes = (
        frame("Draft") + frame("Click here", "title") + frame("<presentation:footer/>", "footer")
    )
    master = f'<style:master-page style:name="M">{shapes}</style:master-page>'
    named = 'draw:style-name="S" draw:master-page-name="M" presentation:use-footer-name="F"'
    body = '<presentation:footer-decl presentation:name="F">Internal</presentation:footer-decl>'
    look = style("S", "drawing-page", f'presentation:display-footer="{shows}"')
    data = open_document("presentation", body + f"<draw:page {named}/>" * 2, look)
    data = rewritten(data, b"</office:master-styles>", f"{master}</office:master-styles>".encode())
    assert texts(read_bytes(data, "a.odp")) == footers
