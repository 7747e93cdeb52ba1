"""Whose fault it is when a reader fails: the file's, the machine's or the reader's own."""

import errno
import traceback
from collections.abc import Generator
from contextlib import contextmanager

from pydantic import ValidationError

from ...schemas.errors import CitestreamError, unexpected
from .registry import format_of, reader_of

_MACHINE = (errno.ENOENT, errno.EACCES, errno.ENOSPC, errno.EMFILE, errno.ENOMEM, errno.EIO)
#: Wherever these are raised, they come of calling something wrongly.
MISTAKES = (TypeError, AttributeError, NameError, AssertionError, ValidationError)


@contextmanager
def blamed(media_type: str) -> Generator[None]:
    """Only what a decoder complains of is damage."""
    try:
        yield
    except (CitestreamError, MemoryError, ImportError):
        raise
    except RecursionError as error:
        raise CitestreamError(
            "limit_exceeded", "The file's content is nested too deeply. Send it as a PDF."
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _MACHINE:
            raise
        if _is_a_bug(error, media_type):
            raise unexpected(error) from error
        # The library's own message can hold the worker's paths, so only its type is passed on.
        raise damaged(media_type, type(error).__name__) from error


def damaged(media_type: str, cause: str) -> CitestreamError:
    return CitestreamError(
        "corrupt_source",
        f"The file is damaged: it cannot be read as {format_of(media_type).label} ({cause}). "
        "Save or copy it again.",
    )


def raiser(error: Exception) -> str:
    """The package whose code raised it."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return frame.f_globals.get("__name__", "").partition(".")[0]


def _is_a_bug(error: Exception, media_type: str) -> bool:
    """A decoder that is written in C has no frame of its own, but has its own types of error."""
    ours = (name.partition(".")[0] for name in (__name__, reader_of(media_type).read.__module__))
    is_builtin = type(error).__module__ == "builtins"
    return isinstance(error, MISTAKES) or (is_builtin and raiser(error) in ours)
