"""Files on a local disk, written atomically and durably, which fsspec's are not.

Every system call hands the GIL to another thread, so this makes no more of them than it must.
"""

# ruff: noqa: PTH102, PTH103, PTH105, PTH108, PTH110, PTH116, PTH120

import ctypes
import filecmp
import os
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from .backend import Conflict, Write

#: More files are flushed with their whole file system, which takes a tenth of the time for each.
_FEW = 6

_syncfs = getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None)  # Only Linux has it.


def partial_in(folder: str) -> str:
    return f"{folder}/.partial-{secrets.token_hex(8)}"


def write_together(writes: list[Write], check_store: Callable[[], None]) -> list[Exception | None]:
    """Each write's error, if any. All share two flushes, and readers see all of a file or none."""
    errors: list[Exception | None] = [None] * len(writes)
    staged: dict[str, tuple[int, str]] = {}
    try:
        for number, write in enumerate(writes):
            try:
                for path, content in write.files.items():
                    if isinstance(content, Path):
                        make_folder(os.path.dirname(path), check_store)
                        # A try that failed later on may have moved it.
                        if content.exists() or not os.path.exists(path):
                            staged[str(content)] = number, path
                    else:
                        staged[partial := partial_in(os.path.dirname(path))] = number, path
                        create(partial, content, check_store)
            except Exception as error:
                errors[number] = error
        _flush([partial for partial, (number, _) in staged.items() if not errors[number]])
        for partial, (number, path) in list(staged.items()):
            try:
                if not errors[number]:
                    _publish(partial, path, writes[number].replace)
                    del staged[partial]
            except (OSError, Conflict) as error:
                errors[number] = error
        done = (write for write, error in zip(writes, errors, strict=True) if not error)
        _flush({os.path.dirname(path) for write in done for path in write.files})
    finally:
        for partial, (number, path) in staged.items():
            if isinstance(writes[number].files[path], bytes):
                with suppress(OSError):
                    os.unlink(partial)
    return errors


def create(path: str, data: bytes, check_store: Callable[[], None]) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    try:
        descriptor = os.open(path, flags, 0o666)
    except FileNotFoundError:
        make_folder(os.path.dirname(path), check_store)
        descriptor = os.open(path, flags, 0o666)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def read_up_to(path: str, limit: int) -> bytes | None:
    """None if the file is larger."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        size = os.fstat(descriptor).st_size
        data = os.read(descriptor, size) if size <= limit else b""
        return data if len(data) == size else None
    finally:
        os.close(descriptor)


def make_folder(folder: str, check_store: Callable[[], None]) -> None:
    check_store()  # Nothing may be made where a volume should be mounted.
    try:
        os.mkdir(folder)
    except (FileNotFoundError, FileExistsError):
        os.makedirs(folder, exist_ok=True)


def _publish(partial: str, path: str, replace: bool) -> None:
    if replace:
        return os.replace(partial, path)
    try:
        os.link(partial, path)
    except FileExistsError:
        if not filecmp.cmp(partial, path, shallow=False):
            raise Conflict(path) from None
    return os.unlink(partial)


def _flush(paths: Collection[str]) -> None:
    flushed: set[int] = set()
    for path in paths:
        with suppress(FileNotFoundError):  # It was erased meanwhile, which fails no other write.
            if len(paths) <= _FEW or not _syncfs:
                _sync(path, os.fsync)
            elif (device := os.stat(path).st_dev) not in flushed:
                _sync(path, _syncfs)
                flushed.add(device)


def _sync(path: str, call: Callable[[int], int | None]) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if call(descriptor):
            raise OSError(code := ctypes.get_errno(), os.strerror(code))
    finally:
        os.close(descriptor)
