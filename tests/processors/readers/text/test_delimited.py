import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.schemas.errors import CitestreamError
from tests.support.reading import read_bytes, texts

WORDS = st.text("abé01", min_size=1, max_size=4)
VALUES = st.tuples(WORDS, st.sampled_from(["", ",", ";", '"']), WORDS).map("".join)


@given(
    st.lists(WORDS, min_size=3, max_size=3),
    st.lists(st.lists(VALUES, min_size=3, max_size=3), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_usual_separator_gives_the_same_rows(header, rows, separator, quoting):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([header, *rows])
    assert texts(read_bytes(file.getvalue(), "a.csv")) == [" | ".join(r) for r in [header, *rows]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Sales, March\nitem;price\ntea;1,50\nmilk;0,99",
            ["Sales, March", "item | price", "tea | 1,50", "milk | 0,99"],
        ),
        ("sep=;\na;b,c", ["a | b,c"]),
        (",a,,b,\n,,,2,\n,,,,", ["a | b", "| 2"]),
        ('a, "b, c"', ["a | b, c"]),
        ("id,code\n007,=1+1", ["id | code", "007 | =1+1"]),
    ],
)
def test_rows_read_as_a_spreadsheet_shows_them(text, expected):
    assert texts(read_bytes(text, "a.csv")) == expected


def test_a_row_is_located_by_its_first_line():
    blocks = read_bytes('a,b\n"two\nlines",1\n\nc,2', "a.csv").blocks
    assert [(b.location, b.kind) for b in blocks] == [(f"line:{n}", "table-row") for n in (1, 2, 5)]


def test_a_very_long_value_is_read():
    assert sum(map(len, texts(read_bytes("x" * 200_000, "a.csv")))) == 200_000


def test_a_quotation_mark_that_never_closes_is_refused_by_its_line():
    with pytest.raises(CitestreamError, match="line 2 opens a quotation mark"):
        read_bytes('a,b\n"5 pipe,2\nc,3\n', "a.csv")
