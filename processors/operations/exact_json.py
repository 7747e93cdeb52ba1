"""JSON from a receiver, read so that no figure in it is rounded."""

import json
from decimal import Decimal

from pydantic import JsonValue
from pydantic_core import from_json


def loads(text: str | bytes) -> JsonValue:
    """A number that a float cannot hold becomes text. What is not JSON is a `ValueError`."""
    # This parser is the stricter: it refuses NaN, half a surrogate pair and endless nesting.
    from_json(text, allow_inf_nan=False)
    return json.loads(text, parse_float=_exact)


def _exact(digits: str) -> float | str:
    try:
        return float(digits) if Decimal(repr(float(digits))) == Decimal(digits) else digits
    except ArithmeticError:
        return digits
