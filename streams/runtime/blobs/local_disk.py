"""Files on a local disk, written atomically and durably, which fsspec's are not.

Every system call hands the GIL to another thread, so this makes no more of them than it must.
"""

# ruff: noqa: PTH105, PTH108, PTH120

import os
import secrets
from contextlib import suppress


def partial_in(folder: str) -> str:
    return f"{folder}/.partial-{secrets.token_hex(8)}"


def write(path: str, data: bytes, replace: bool) -> None:
    """Readers see all of the file or none. Its name is durable once its folder is flushed."""
    partial = partial_in(os.path.dirname(path)) if data or not replace else path
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    if partial == path:  # An empty file cannot be half written.
        return os.close(descriptor)
    try:
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        if replace:
            return os.replace(partial, path)
        os.link(partial, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(partial)
        raise
    return os.unlink(partial)


def flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
