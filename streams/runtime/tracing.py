"""W3C trace context, carried from each record to those that are written for it."""

import re
from collections.abc import Mapping
from contextvars import ContextVar

_FORMS = {
    "traceparent": re.compile(rb"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}"),
    "tracestate": re.compile(rb"[ -~]{1,512}"),
}

#: Headers, set by the lane for each record.
current_trace: ContextVar[tuple[tuple[str, bytes], ...]] = ContextVar("current_trace", default=())


def trace_in(headers: Mapping[str, bytes | None]) -> tuple[tuple[str, bytes], ...]:
    """A `tracestate` means nothing without a valid `traceparent`."""
    found = {name: headers.get(name) or b"" for name in _FORMS}
    valid = {name: value for name, value in found.items() if _FORMS[name].fullmatch(value)}
    return tuple(valid.items()) if "traceparent" in valid else ()
