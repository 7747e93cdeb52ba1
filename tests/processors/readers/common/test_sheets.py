"""The tables on a sheet, whichever format it comes in."""

import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.structure import Structure
from tests.support.reading import outline, read_bytes, tables

BUDGET = "Region,Budget,Actual\nNorth,410,395\nSouth,280,301\n"
VANS = "Vehicle,Mileage,Seats\nAlder,48200,3\nBirch,12950,2\n"


def as_workbook(text, finish=lambda book, sheet: None):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(text.splitlines()):
            sheet.write_row(number, 0, line.split(","))
        finish(book, sheet)
    return read_bytes(data.getvalue(), "a.xlsx")


@pytest.fixture(params=[lambda text: read_bytes(text, "a.csv"), as_workbook], ids=["csv", "xlsx"])
def read(request):
    return request.param


def shapes(decoded):
    """Each table's header rows, and how many other rows it has."""
    return [([",".join(row) for row in head], len(body)) for head, body in tables(decoded)]


def named(decoded, value):
    """The headers over the cell that holds a value."""
    structure = Structure(decoded.blocks)
    [cell] = [c for row in decoded.blocks for c in structure.cells(row) if c.text == value]
    return [one.text for one in structure.column_headers(cell.block, cell.cell.column)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{BUDGET}\n{VANS}", [(["Region,Budget,Actual"], 2), (["Vehicle,Mileage,Seats"], 2)]),
        (f"{BUDGET}{VANS}", [(["Region,Budget,Actual"], 2), (["Vehicle,Mileage,Seats"], 2)]),
        (
            "Name,Pay,,Shop,Owed\nOda,52,,Kettle,910\nPim,47,,Quill,15\nTess,61",
            [(["Name,Pay"], 3), (["Shop,Owed"], 2)],
        ),
        (
            "Year,Sales,,Year,Cost\n2023,5,,2021,9\n2024,6,,2022,8",
            [(["Year,Sales"], 2), (["Year,Cost"], 2)],
        ),
        (f"Account,12345\nPeriod,March\n{BUDGET}", [([], 2), (["Region,Budget,Actual"], 2)]),
        (
            "Name,Role,Site\nOda,Lead,Hull\nPim,Clerk,York\n\nTool,Owner\nSaw,Oda\nAxe,Pim",
            [(["Name,Role,Site"], 2), (["Tool,Owner"], 2)],
        ),
        (
            "Name,Role\nOda,Lead\nPim,Clerk\n\nTool,Owner\nSaw,o@x.org\nAxe,p@x.org",
            [(["Name,Role"], 2), (["Tool,Owner"], 2)],
        ),
    ],
    ids=["stacked", "touching", "beside", "beside-years", "particulars", "words", "same-width"],
)
def test_each_table_has_its_own_header(read, text, expected):
    assert shapes(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (BUDGET.replace("\n", "\n\n"), 2),
        (f"{BUDGET}\nTotal,690,696", 3),
        (f"{BUDGET}\nOverseas\nEast,2000,1950\nWest,3,4", 5),
        (f"{BUDGET}East,n/a,n/a\nWest,3,4", 4),
        (f"{BUDGET}East,TBD,pending\nWest,3,4", 4),
        (BUDGET.replace(",", ",,"), 2),
    ],
    ids=["spaced", "total", "section", "blanks", "placeholders", "spacer-columns"],
)
def test_empty_rows_and_columns_within_a_table_do_not_part_it(read, text, rows):
    assert shapes(read(text)) == [(["Region,Budget,Actual"], rows)]


def test_titles_are_the_parents_of_their_table_and_notes_are_no_rows(read):
    decoded = read(f"Plan\n(in thousands)\n\n{BUDGET}\nSource: accounts\n\nVans\n{VANS}")
    parents = {text: parent for text, _, parent in outline(decoded)}
    assert parents["North | 410 | 395"] == "(in thousands)"
    assert parents["(in thousands)"] == "Plan"
    assert parents["Birch | 12950 | 2"] == "Vans"
    assert [len(body) for _, body in tables(decoded)] == [2, 2]


@pytest.mark.parametrize("top", ["Region,Q1,,Q2,", "Region,Q1,Q1,Q2,Q2", ",Q1,,Q2,"])
def test_both_rows_of_a_header_name_a_column(read, top):
    decoded = read(f"{top}\n,Plan,Actual,Plan,Actual\nNorth,410,395,430,452\nSouth,1,2,3,4")
    assert named(decoded, "452") == ["Q2", "Actual"]


def test_years_head_columns_but_figures_do_not(read):
    assert named(read(",2024,2023\nRevenue,120,100\nCost,80,70"), "120") == ["2024"]
    assert shapes(read("2025-01-03,Tea,3.5\n2025-01-04,Jam,2")) == [([], 2)]


def test_merged_cells_span_and_hide_what_they_cover():
    def merge(book, sheet):
        sheet.merge_range("B1:C1", "Q1")
        sheet.merge_range("A3:A4", "North")
        sheet.write("A4", "left over")

    decoded = as_workbook("Region\n,Plan,Actual\n,1,2\n,3,4", merge)
    assert named(decoded, "4") == ["Q1", "Actual"]
    assert [c.text for c in Structure(decoded.blocks).cells(decoded.blocks[-1])] == [
        "North",
        "3",
        "4",
    ]


def test_tables_that_the_workbook_defines_are_kept_apart():
    def define(book, sheet):
        sheet.add_table("A1:B3", {"columns": [{"header": "Id"}, {"header": "Pay"}]})
        sheet.add_table("C1:D3", {"columns": [{"header": "No"}, {"header": "Owed"}]})

    assert shapes(as_workbook("\n1,2,3,4\n5,6,7,8", define)) == [(["Id,Pay"], 2), (["No,Owed"], 2)]


def test_a_bar_in_a_value_is_no_cell_border():
    [(_, [row])] = tables(read_bytes('sku,name,price\nA1,"Bolt | zinc",10', "a.csv"))
    assert row == ["A1", "Bolt | zinc", "10"]


@given(st.lists(st.lists(st.sampled_from(["", "", "ab", "7", "2024"]), max_size=7), max_size=9))
def test_every_value_is_kept_once_however_the_sheet_is_cut(rows):
    decoded = read_bytes("sep=,\n" + "\n".join(map(",".join, rows)), "a.csv")
    kept = [
        (int(block.location[5:]), text)
        for block in decoded.blocks
        for text in (
            [block.text[c.start : c.end] for c in block.cells] if block.cells else [block.text]
        )
    ]
    assert sorted(kept) == sorted(
        (n, text) for n, row in enumerate(rows, 2) for text in row if text
    )


def test_a_hidden_column_does_not_part_a_table():
    def hide(book, sheet):
        sheet.set_column("C:C", options={"hidden": True})

    decoded = as_workbook("Name,Age,Pay,City,Desk\nOda,30,1,Hull,4\nPim,40,2,York,5", hide)
    assert shapes(decoded) == [(["Name,Age,City,Desk"], 2)]


def test_a_long_table_is_not_parted_by_a_column_with_nothing_in_it(read):
    assert shapes(read("Name,Age,,City,Desk" + "\nOda,30,,Hull,4" * 30)) == [
        (["Name,Age,City,Desk"], 30)
    ]
