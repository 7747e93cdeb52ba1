"""Telling a store that is away from one that refuses us, and both from a bug of ours."""

import errno
import ssl
from collections.abc import Iterator
from typing import Any, Literal

from ....schemas.errors import CitestreamError

Kind = Literal["away", "refused", "bug"]

#: What a disk answers each time, until someone changes it. A full one may be freed.
_LASTING = {
    errno.EACCES,
    errno.EPERM,
    errno.EROFS,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.EFBIG,
    errno.EINVAL,
    errno.ENOTSUP,
}

#: A timeout, a rival write, and "slow down". All else below 500 is an answer, as is 501.
_PASSING = {408, 409, 429}

#: botocore's errors from before a request is sent. By name, since it may not be installed.
_MISCONFIGURED = {
    "NoCredentialsError",
    "PartialCredentialsError",
    "ProfileNotFound",
    "ParamValidationError",
    "NoRegionError",
    "InvalidRegionError",
}


class Refusal(CitestreamError):
    def __init__(self, error: Exception) -> None:
        super().__init__(
            "blobs_refused",
            f"The blob store refuses: {cause_of(error)}. "
            "Check CITESTREAM_BLOBS, the credentials and their permissions.",
        )


class NotDeleted(CitestreamError):
    def __init__(self, path: str, error: Exception) -> None:
        super().__init__(
            "not_erased", f"The blob store would not delete {path}: {cause_of(error)}."
        )


def kind_of(error: Exception) -> Kind:
    chain = list(_chain(error))
    if any(isinstance(one, ssl.SSLCertVerificationError) for one in chain):
        return "refused"
    if isinstance(error, TimeoutError | ConnectionError):
        return "away"
    for status in filter(None, map(_status, chain)):
        return "away" if status in _PASSING or (status >= 500 and status != 501) else "refused"
    if isinstance(error, OSError):
        return "refused" if error.errno in _LASTING or type(error) is PermissionError else "away"
    # A ValueError is how fsspec and its libraries refuse a URL.
    if type(error) is ValueError or type(error).__name__ in _MISCONFIGURED:
        return "refused"
    # Each backend has errors of its own for a connection that broke.
    return "bug" if type(error).__module__ == "builtins" else "away"


def is_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def cause_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".") or type(error).__name__


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _status(error: Any) -> int | None:
    """The HTTP status in an error of botocore, aiohttp, Azure or gcsfs."""
    match getattr(error, "response", None):
        case {"ResponseMetadata": {"HTTPStatusCode": int(status)}}:
            return status
        case _:
            found = (getattr(error, name, None) for name in ("status", "status_code", "code"))
            return next((one for one in found if isinstance(one, int) and one >= 300), None)
