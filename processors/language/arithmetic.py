"""Formulas over figures, such as `(44.1 - 56.7) / 56.7 * 100`."""

import ast
import operator
from collections.abc import Callable
from decimal import Decimal

LONGEST = 400

_OPERATORS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def evaluate(formula: str) -> tuple[Decimal, list[Decimal]] | None:
    """A formula's result, and the numbers in it without their signs.

    It may hold plain numbers, `+ - * /` and brackets. Anything else gives None, as does a
    division by zero.
    """
    numbers: list[Decimal] = []

    def value(node: ast.expr) -> Decimal:
        match node:
            case ast.Constant(int() | float()):
                numbers.append(Decimal(ast.get_source_segment(formula, node) or ""))
                return numbers[-1]
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](value(left), value(right))
            case _:
                raise ValueError(formula)

    formula = formula.strip()
    if len(formula) > LONGEST or formula.strip("0123456789.+-*/() "):
        return None
    try:
        return value(ast.parse(formula, mode="eval").body), numbers
    except (SyntaxError, ValueError, ArithmeticError):
        return None
