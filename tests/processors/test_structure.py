from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers.common.rows import GridCell, join_row
from citestream.processors.structure import Structure
from tests.support.analysis import document


def row(number, *cells, header=False):
    text, placed = join_row(GridCell(*cell) for cell in cells)
    fields = {"kind": "table-row", "table": 1, "row": number, "header": header, "parent": 1}
    return fields | {"text": text, "cells": placed}


BLOCKS = document(
    {"text": "Results", "kind": "heading", "level": 1},
    {"text": "Sales by town", "kind": "caption", "parent": 0},
    row(1, ("Region", 1, 1, 2), ("Town", 2, 1, 2), ("2024", 3, 2), header=True),
    row(2, ("Plan", 3), ("Actual", 4), header=True),
    row(3, ("North", 1, 1, 2), ("Leeds", 2), ("10", 3), ("12", 4)),
    row(4, ("York", 2), ("", 3), ("7", 4)),
).blocks


def test_a_cell_is_named_by_every_header_row_above_it():
    headers = Structure(BLOCKS).column_headers(BLOCKS[5], 4)
    assert [cell.text for cell in headers] == ["2024", "Actual"]


def test_a_cell_merged_down_is_known_in_each_of_its_rows():
    assert BLOCKS[5].text == "| York |  | 7"
    assert [cell.text for cell in Structure(BLOCKS).cells(BLOCKS[5])] == ["North", "York", "", "7"]


def test_a_caption_is_an_ancestor_but_no_heading():
    structure = Structure(BLOCKS)
    assert [block.index for block in structure.ancestors(BLOCKS[4])] == [1, 0]
    assert structure.headings(BLOCKS[4]) == [BLOCKS[0]]


@given(st.dictionaries(st.integers(1, 8), st.text("a| \n", max_size=6)))
def test_offsets_give_back_each_cell_whatever_it_holds(texts):
    text, cells = join_row(GridCell(one, column) for column, one in texts.items())
    found = {cell.column: text[cell.start : cell.end] for cell in cells if cell.end > cell.start}
    assert found == {column: " ".join(one.split()) for column, one in texts.items() if one.strip()}
