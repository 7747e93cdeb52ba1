import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from citestream.processors import export
from citestream.schemas.evidence import Block
from tests.support.reading import read_bytes

DOCUMENT = """\
# Lease

## Rent

3. Pay:
   - monthly
4. Insure

| Item | Price |
| --- | --- |
| Tea \\| jam | 3 |

```
a < b
```
"""
MERGED = "<table><tr><th>Area<th>Sum<tr><td rowspan=2>R&amp;D<td>1<tr><td>2</table>"


def blocks(text, name):
    return read_bytes(text, name).blocks


def test_markdown_comes_back_as_it_went_in():
    assert export.markdown(blocks(DOCUMENT, "a.md")) == DOCUMENT


def test_a_table_whose_cells_span_is_html():
    assert export.markdown(blocks(MERGED, "a.html")).split("\n")[1:4] == [
        "<tr><th>Area</th><th>Sum</th></tr>",
        '<tr><td rowspan="2">R&amp;D</td><td>1</td></tr>',
        "<tr><td>2</td></tr>",
    ]


def test_numbers_that_markdown_would_change_stay_as_typed():
    page = MarkdownIt().render(export.markdown(blocks("1. Pay it.\n\n7. Sign it.", "a.txt")))
    assert "7. Sign it." in page


@pytest.mark.parametrize("kind", ["paragraph", "heading"])
@given(st.lists(st.sampled_from([*"*_`<>[]()!#&;\\|-+=:1. \na", "<b>", "&lt;", "[a](b)", "---"])))
def test_a_documents_words_stay_words(kind, parts):
    text = "".join(parts).strip() or "a"
    written = export.markdown([Block(location="line:1", text=text, kind=kind, producer="t")])
    [shown] = LexborHTMLParser(MarkdownIt().enable("table").render(written)).css("body *")
    assert shown.text().split() == text.split()


def test_a_chunk_has_its_headings_blocks_and_location():
    first, table, _ = export.chunks(blocks(DOCUMENT, "a.md"))
    assert (first.headings, first.blocks, first.location) == (["Lease", "Rent"], (0, 4), "line:1")
    assert (table.headings, table.blocks, table.location) == (["Lease", "Rent"], (5, 6), "line:9")


def test_a_table_is_cut_between_rows_and_repeats_its_title_and_header():
    rows = [f"item{n},{n}" for n in range(30)]
    found = list(export.chunks(blocks("\n".join(["Fees", "name,price", *rows]), "a.csv"), size=80))
    assert len(found) > 2
    assert all(
        chunk.text.startswith("Fees\n\n| name | price |\n| --- | --- |\n") for chunk in found
    )
    lines = [line for chunk in found for line in chunk.text.split("\n")[4:]]
    assert lines == [f"| item{n} | {n} |" for n in range(30)]


def test_a_cell_that_is_merged_down_is_repeated_in_the_next_chunk():
    assert list(export.chunks(blocks(MERGED, "a.html"), size=5))[-1].text.endswith("| R&D | 2 |")


def test_long_prose_is_cut_between_sentences_and_loses_nothing():
    text = " ".join(f"This is sentence {n}." for n in range(300))
    found = [chunk.text for chunk in export.chunks(blocks(text, "a.txt"))]
    assert " ".join(found) == text
    assert all(len(part) <= 2000 and part.endswith(".") for part in found)


def test_running_headers_are_repeats_only_if_they_differ_in_the_page_number():
    heads = ["Invoice 4471, page 1", "Invoice 4471, page 2", "Invoice 4472, page 3"]
    running = [
        Block(index=n, location=f"page:{n + 1}", text=text, kind="header", producer="test")
        for n, text in enumerate(heads)
    ]
    [chunk] = export.chunks(running)
    assert chunk.text.split("\n\n") == heads[::2]
