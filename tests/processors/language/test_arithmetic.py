from decimal import Decimal

import pytest

from citestream.processors.language.arithmetic import evaluate


def test_a_formula_is_worked_out_in_decimals_and_names_its_numbers():
    assert evaluate("(0.1 + 0.2) * -10") == (-3, [Decimal("0.1"), Decimal("0.2"), 10])


@pytest.mark.parametrize(
    "formula",
    ["", "1 / 0", "2 ** 9", "1,200 - 5", "abs(3)", "1 +", "1e999", "()", "1+" * 300 + "1"],
)
def test_anything_but_plain_arithmetic_has_no_result(formula):
    assert evaluate(formula) is None
