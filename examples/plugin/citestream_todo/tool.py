"""Counts the working days from one date up to another."""

from datetime import date

from citestream.processors.operations.kind import TEXT, Done, Invocation, Kind, Signature
from citestream.schemas import CitestreamError
from citestream.schemas.tools import Tool


class Workdays(Tool):
    holidays: list[date] = []


def signature(tool: Workdays) -> Signature:
    return Signature("Counts the working days between ISO dates.", {"start": TEXT, "end": TEXT})


async def perform(tool: Workdays, invocation: Invocation) -> Done:
    import numpy

    try:
        start, end = (date.fromisoformat(str(invocation.arguments[n])) for n in ("start", "end"))
    except ValueError:
        raise CitestreamError("bad_date", "Write `start` and `end` as 2027-03-09.") from None
    return Done({"days": int(numpy.busday_count(start, end, holidays=tool.holidays))})


KIND = Kind(Workdays, signature, perform)
