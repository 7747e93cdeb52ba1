"""How a check says that a folder is not as it was written, or that it cannot tell."""

from typing import NamedTuple

from ....schemas.errors import CitestreamError


class Note(NamedTuple):
    """A check that could not be made in full."""

    text: str
    is_doubt: bool = False
    """Whether an untouched folder would seldom have this note, so that a person should look."""


def altered(file: str, how: str) -> CitestreamError:
    return CitestreamError(
        "report_altered",
        f"{file} was altered: {how}. Get a fresh copy with `citestream show ID --out DIR`.",
    )
