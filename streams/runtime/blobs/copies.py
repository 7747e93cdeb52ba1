"""Where a process keeps its local copies of a remote store's blobs."""

import fcntl
import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

_HELD, _NEW = "citestream-copies-", "citestream-new-"


class Copies:
    """A private folder. No forget would reach a killed process's, so the next one removes that."""

    def __init__(self) -> None:
        for other in Path(tempfile.gettempdir()).glob(f"{_HELD}*"):
            with suppress(OSError):  # It is in use, or another account's.
                _remove(other, _locked(other))
        made = Path(tempfile.mkdtemp(prefix=_NEW))
        lock = _locked(made)
        self.folder = made.rename(made.with_name(made.name.replace(_NEW, _HELD)))
        weakref.finalize(self, _remove, self.folder, lock)


def _locked(folder: Path) -> int:
    """The kernel frees the lock however its holder dies."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _remove(folder: Path, lock: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.close(lock)
