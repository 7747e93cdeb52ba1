"""The documents in a folder, as a person sees them in a file manager."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from fsspec.core import strip_protocol

from ...schemas.errors import CitestreamError
from ..settings import Settings

#: Locks, and what systems and programs leave behind.
_CLUTTER = re.compile(
    r".*\.(?:sw[op]|lock|lck)|~\$.*|\.~lock\..*|\.#.*|\._.*|\.ds_store|\.localized|\.directory"
    r"|\.git(?:ignore|attributes|keep|modules)?|\.keep|\.svn|\.hg|\.grid\.json"
    r"|\.trash(?:es|-\d+)?|\.spotlight-v100|\.fseventsd|\.temporaryitems|\.appledouble"
    r"|(?:eh)?thumbs\.db|desktop\.ini|icon\r|__macosx|@eadir"
    r"|\$recycle\.bin|system volume information|lost\+found",
    re.IGNORECASE,
)
#: Hidden files, backups and unfinished downloads. Any may be a document, so people are told.
_SET_ASIDE = re.compile(
    r".*\.(?:tmp|temp|bak|part|partial|filepart|crdownload|download)|\..*|.*~|#.*#", re.IGNORECASE
)
_MOST_NAMED = 5

#: Marks a folder that a grid was written to.
LEDGER = ".grid.json"
_WRITTEN = re.compile(r"grid(?:-edited-\d+)?\.(?:xlsx|csv|html)")


def files_in(
    paths: Iterable[Path],
    leave_out: Collection[Path] = (),
    on_notice: Callable[[str], None] = lambda _: None,
) -> list[Path]:
    """Each file once, in order. A folder that cannot be entered stands for itself, and so fails."""
    paths, skipped = list(paths), list[Path]()
    left_out = {path.resolve() for path in leave_out}
    found = (file for path in paths for file in walk(path, left_out, skipped.append))
    files, named = list(dict.fromkeys(map(absolute, found))), set(map(absolute, paths))
    if unnamed := {str(path) for path in skipped if absolute(path) not in named}:
        on_notice(skipped_notice(unnamed))
    if files:
        return files
    raise CitestreamError("invalid_request", "There is no file to analyse in that folder.")


def counts(name: str, on_skip: Callable[[], None]) -> bool:
    """Whether a file or folder of this name is taken. `on_skip` is not called for clutter."""
    if _CLUTTER.fullmatch(name):
        return False
    if is_set_aside := _SET_ASIDE.fullmatch(name):
        on_skip()
    return not is_set_aside


def skipped_notice(names: Collection[str]) -> str:
    more = len(names) - _MOST_NAMED
    listed = ", ".join(sorted(names)[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
    return f"Skipped as hidden, temporary or a backup: {listed}."


def own_folders(settings: Settings) -> list[Path]:
    """Where Citestream itself writes: every tenant's data, and its services' passwords."""
    places = filter(None, [settings.home, settings.cache, settings.blobs])
    return [Path(strip_protocol(str(one))).resolve() for one in places]


def absolute(path: Path) -> Path:
    """With no `..`. A link keeps its own name, which `resolve` would replace."""
    return Path(os.path.normpath(path.absolute()))


def walk(
    path: Path, left_out: Collection[Path], on_skip: Callable[[Path], None] = lambda _: None
) -> Iterator[Path]:
    """`left_out` holds resolved paths."""
    try:
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: _natural(entry.name))
    except OSError:
        yield path
        return
    holds_grid = any(entry.name == LEDGER for entry in entries)
    inside = path.resolve()
    for entry in entries:
        is_ours = inside / entry.name in left_out or (holds_grid and _WRITTEN.fullmatch(entry.name))
        if not is_ours and counts(entry.name, partial(on_skip, Path(entry))):
            is_folder = entry.is_dir(follow_symlinks=False)
            yield from walk(Path(entry), left_out, on_skip) if is_folder else [Path(entry)]


def _natural(name: str) -> tuple[list[str | int], str]:
    """So that `lease 2` comes before `Lease 10`."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], name
