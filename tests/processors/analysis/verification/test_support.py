"""Columns, rounding and formulas: the checks of values that need more than a quote's words."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.analysis.citing import cite
from citestream.processors.analysis.verification.support import SupportChecker
from tests.support.analysis import document, table

YEARS = table(["", "FY2024", "FY2023", "Change"], ["Revenue", "$120", "$100", "20"])
QUARTERS = table(
    ["", "2024", "2024", "2023"], ["", "Q1", "Q2", "Q1"], ["Units", "7", "8", "9"], headers=2
)
PRICES = table(["Item", "Net price", "Gross price"], ["Ladder", "85", "102"])


def checking(*blocks):
    """A checker, and a citation of the last block."""
    source = document(*blocks)
    return SupportChecker([source], None, None), [cite(source, source.blocks[-1])]


def lacking(statement, *blocks, formula=None):
    checker, cited = checking(*blocks)
    return checker.lacking([statement], cited, formula=formula)


@pytest.mark.parametrize(
    ("rows", "right", "wrong"),
    [
        (YEARS, "Revenue in 2024 was $120.", "Revenue in 2023 was $120."),
        (
            YEARS,
            "It went from $100 in 2023 to $120 in 2024.",
            "It went from $120 in 2023 to $100 in 2024.",
        ),
        (YEARS, "In 2024 it was $120, and in 2023 $100.", "In 2023 it was $120, and in 2024 $100."),
        (YEARS, "2024 revenue rose from $100 in 2023 to $120.", "2024 revenue was $100."),
        (YEARS, "In 2024 it rose by 20, from $100.", "In 2025 it rose by 20."),
        (YEARS, "In 2024 it rose by 20.", "In 2023 it was $120."),
        (QUARTERS, "Q1 2024 had 7 units.", "Q1 2024 had 9 units."),
        (QUARTERS, "Q2 had 8 units.", "Q2 had 7 units."),
        (PRICES, "Its price is 102.", "Its net price is 102."),
    ],
)
def test_a_figure_is_supported_only_by_the_column_that_is_named(rows, right, wrong):
    assert lacking(right, *rows) == []
    assert lacking(wrong, *rows) != []


@given(st.lists(st.integers(1, 999), min_size=2, max_size=5, unique=True), st.data())
def test_each_year_has_its_own_cell_and_no_other(values, data):
    years = [str(2020 + n) for n in range(len(values))]
    year, value = data.draw(st.sampled_from(years)), data.draw(st.sampled_from(values))
    rows = table(["", *years], ["Sales", *map(str, values)])
    is_right = years.index(year) == values.index(value)
    assert (lacking(f"Sales in {year} were {value}.", *rows) == []) == is_right


def test_a_caption_scales_the_cells_under_it():
    caption = {"text": "Results (in millions)", "kind": "caption"}
    rows = [row | {"parent": 0} for row in YEARS]
    assert lacking("Revenue in 2024 was $120 million.", caption, *rows) == []
    assert lacking("Revenue in 2023 was $120 million.", caption, *rows) != []


def test_a_clauses_number_may_be_named_but_is_no_figure():
    blocks = {"text": "7. Fees for 2025", "kind": "heading"}, {"text": "A copy is $3.", "parent": 0}
    assert lacking("Under clause 7, a copy is $3 in 2025.", *blocks) == []
    assert lacking("There are 7 fees.", *blocks) == ["7"]


@pytest.mark.parametrize(
    ("source", "honest", "dishonest"),
    [
        ("It is 1,234,567.", "It is about 1.2 million.", "It is about 1.3 million."),
        ("It is $1,234,567.", "It is $1.23 million.", "It is $1,200,000."),
        ("It is $1,234,567.", "It is over $1.2 million.", "It is nearly $1.2 million."),
        ("It is $1,234,567.", "It is roughly $1,200,000.", "It is roughly €1,200,000."),
        ("It is 1,234,567.", "It is ~1.2 million.", "It is about 1 million."),
        ("It is 49.6%.", "It is almost 50%.", "It is 50%."),
        ("It takes 29 days.", "It takes under 30 days.", "It takes not under 30 days."),
        ("It opened in 2024.", "It opened around 2024.", "It opened around 2020."),
        ("It takes 31 days.", "It takes about 30 days.", "It takes 30 days."),
    ],
)
def test_only_honest_rounding_passes(source, honest, dishonest):
    assert lacking(honest, source) == []
    assert lacking(dishonest, source) != []


@given(st.integers(1_000_000, 999_000_000))
def test_millions_may_be_given_to_one_decimal(number):
    rounded = (Decimal(number) / 10**6).quantize(Decimal("0.1"), "ROUND_HALF_UP")
    assert lacking(f"It is about {rounded} million.", f"It is {number:,}.") == []


@pytest.mark.parametrize(
    ("formula", "right", "wrong"),
    [
        ("(120 - 100) / 100 * 100", "It grew by 20%.", "It grew by 25%."),
        ("(120 - 100) / 120 * 100", "That is 16.7% of it.", "That is 16.6% of it."),
        ("(120 + 100) / 2", "The mean is $110.", "The mean is $111."),
    ],
)
def test_a_formula_supports_its_result_and_no_other(formula, right, wrong):
    checker, cited = checking(*YEARS)
    assert checker.formula_fault(formula, cited) is None
    assert lacking(right, *YEARS, formula=formula) == []
    assert lacking(wrong, *YEARS, formula=formula) != []


@pytest.mark.parametrize("formula", ["120 + 35", "12 * 12", "120 / 0", "120 ** 100", "len('a')"])
def test_a_formula_is_plain_arithmetic_over_cited_figures(formula):
    checker, cited = checking(*YEARS)
    assert checker.formula_fault(formula, cited)
