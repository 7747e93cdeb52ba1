"""The readers that installed packages offer, and the formats that they take."""

from functools import cache
from typing import NamedTuple

from ...schemas.errors import CitestreamError
from ..plugins import Registry
from .contract import Format, Reader

READERS = Registry("readers", Reader)


class Catalogue(NamedTuple):
    readers: dict[Format, Reader]
    by_type: dict[str, Format]
    by_ending: dict[str, Format]


@cache
def catalogue() -> Catalogue:
    found = Catalogue({}, {}, {})
    for name in sorted(READERS.names(), key=lambda name: READERS[name].replaces):
        for form in READERS[name].formats:
            _claim(name, form, found.by_type, [form.media_type, *form.aliases.split()])
            _claim(name, form, found.by_ending, form.endings.split())
            found.readers[form] = READERS[name]
    return found


def _claim(reader: str, form: Format, claimed: dict[str, Format], names: list[str]) -> None:
    if (taken := claimed.keys() & names) and not READERS[reader].replaces:
        raise CitestreamError(
            "bad_plugin",
            f"The reader `{reader}` and another both take `{min(taken)}`. "
            "Uninstall one, or have one say `replaces=True`.",
        )
    claimed.update(dict.fromkeys(names, form))


def format_of(media_type: str) -> Format:
    if (form := catalogue().by_type.get(media_type)) is None:
        raise CitestreamError(
            "unsupported_type",
            f"No reader that is installed here takes {media_type}. Install its plugin.",
        )
    return form


def reader_of(media_type: str) -> Reader:
    return catalogue().readers[format_of(media_type)]


def names_text(name: str) -> bool:
    """Whether a file's name has the ending of a text format."""
    form = catalogue().by_ending.get(name.rpartition(".")[2].lower())
    return form is not None and form.is_text
