import csv
import io
import zipfile

import openpyxl
from hypothesis import given, settings
from hypothesis import strategies as st

from citestream.processors.reports.grid.sheets import values_csv, workbook
from citestream.processors.reports.grid.table import NOT_REVIEWED, Cell, Grid, Row
from tests.support.analysis import document
from tests.support.grids import answer, row


def everywhere(text):
    return Grid(text, [text], [Row(text, [Cell(text, "found", text)], text)])


def opened(grid):
    return openpyxl.load_workbook(io.BytesIO(workbook(grid)))


def lines(grid):
    return list(csv.reader(io.StringIO(values_csv(grid).decode("utf-8-sig"))))


def test_the_workbook_has_the_values_and_then_the_quotes():
    lease = document("Preamble.", "It lasts two years.")
    rows = [
        row("a.pdf", lease, answer(lease, 1, "two years", 0.7), None),
        Row("b.pdf", [NOT_REVIEWED] * 2, "It is damaged."),
    ]
    grid = Grid("deal", ["How long?", "Who?"], rows)
    values = [
        ["File", "How long?", "Who?", "Notes"],
        ["a.pdf", "two years", "not found", ""],
        ["b.pdf", "not reviewed", "not reviewed", "It is damaged."],
    ]
    answers, quotes, _ = opened(grid)
    assert [[text or "" for text in line] for line in answers.values] == values
    values[1][1] += " (?)"  # A CSV file has no colour to show doubt with.
    assert lines(grid) == values
    assert ["?" in answers[name].number_format for name in ("B2", "C2")] == [True, False]
    assert list(quotes.values)[1:] == [
        ("a.pdf", "How long?", "two years", "It lasts two years.", "paragraph 2", "70%", None)
    ]


def test_no_text_becomes_a_formula_an_error_or_a_number():
    for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1+1"):
        assert lines(everywhere(text))[1] == [f"'{text.strip()}"] * 3
    assert lines(everywhere("-1,200.50"))[1][1] == "-1,200.50"
    for text in ("=1+1", "#N/A", "007"):
        grid = everywhere(text)
        assert {(cell.value, cell.data_type) for cell in opened(grid)["Grid"][2]} == {(text, "s")}
        with zipfile.ZipFile(io.BytesIO(workbook(grid))) as archive:
            assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


@settings(max_examples=15)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from('\0\n",\ud800\uffff')))
def test_any_text_gives_files_that_open(text):
    assert opened(everywhere(f"a{text}"))["Grid"]["B2"].value.startswith("a")
    assert [len(line) for line in lines(everywhere(text))] == [3, 3]
