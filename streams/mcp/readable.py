"""Opening a file that an agent names, if it lies in a folder that the agent was given."""

import os
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ...schemas.errors import CitestreamError
from ..client.folders import walk
from ..runtime.blobs.sources import open_beneath

_MOST_LISTED = 200


def open_readable(folders: Sequence[Path], name: str, closed: Collection[Path]) -> BinaryIO:
    """`folders` and `closed` are resolved. A relative name is looked for in each folder in turn."""
    given = Path(os.path.expanduser(name.replace("\0", "")))  # noqa: PTH111
    # People also name a file as they see it from outside: `examples/nda.pdf`.
    roots = [*folders, *(one.parent for one in folders if given.parts[:1] == (one.name,))]
    places = [] if "\0" in name else [root / given for root in roots]
    inside = [
        (folder, real.relative_to(folder).parts)
        for real in map(Path, map(os.path.realpath, places))
        for folder in folders
        if real.is_relative_to(folder) and not any(map(real.is_relative_to, closed))
    ]
    # Keys and passwords lie in hidden files, and documents do not.
    visible = [one for one in inside if not any(part.startswith(".") for part in one[1])]
    if not visible:
        where = ", ".join(map(str, folders)) or "none, since `citestream mcp` was given none"
        message = f"{name} is hidden, or is outside the readable folders: {where}."
        raise CitestreamError("path_not_allowed", message)
    for folder, parts in visible:
        try:
            if (path := folder.joinpath(*parts)).is_dir():
                raise _listing(folder, path, closed)
            # Through no link, so that one made since the check above leads nowhere.
            return open_beneath(str(folder), list(parts))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise CitestreamError("source_unreadable", f"{name}: {error.strerror}.") from None
    raise CitestreamError("source_not_found", f"There is no {name} in the readable folders.")


def _listing(folder: Path, path: Path, closed: Collection[Path]) -> CitestreamError:
    """An agent may have no other way to learn what is there."""
    names = [str(one.relative_to(folder)) for one in islice(walk(path, closed), _MOST_LISTED + 1)]
    listed = "; ".join(names[:_MOST_LISTED]) + "; and more" * (len(names) > _MOST_LISTED)
    return CitestreamError("invalid_request", f"{path} is a folder. Name its files: {listed}")
