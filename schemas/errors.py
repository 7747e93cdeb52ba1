"""The three kinds of error. Each has a stable code and a message with cause and remedy."""

import logging
import traceback
from pathlib import Path

from pydantic import ValidationError

#: Silent unless `CITESTREAM_DEBUG` is set, because what it is told may quote a source.
debug_log = logging.getLogger("citestream.debug")


class CitestreamError(Exception):
    """The task's own error, such as bad input or a wrong key. Trying again cannot help."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Outage(CitestreamError):
    """A service is away or busy. Work waits for it, and no try is counted."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message)
        self.retry_after = retry_after


class RetryableError(CitestreamError):
    """A failure that may or may not be the task's own, such as a dead parser: three tries."""


def explain(error: ValidationError) -> str:
    """Name each bad field and its fault, without repeating what the user put there."""
    faults = [
        ": ".join(filter(None, [".".join(map(str, fault["loc"]))[:200], fault["msg"]]))
        for fault in error.errors(include_input=False, include_url=False)[:10]
    ]
    return "; ".join(faults).replace("Value error, ", "")


def unexpected(error: Exception) -> RetryableError:
    """A bug, by its type and place. Its message is left out, because it may quote a source."""
    debug_log.info("unexpected", exc_info=error)
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[::-1])
    return RetryableError("internal_error", f"Citestream met a {type(error).__name__} at {places}.")


def as_known(error: Exception) -> CitestreamError:
    return error if isinstance(error, CitestreamError) else unexpected(error)
