"""Folders and files below a tool's root, opened by descriptor so that no symlink is followed."""

import errno
import os
import secrets
import stat
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ....schemas.errors import CitestreamError, Outage, RetryableError
from ..kind import MAX_FILE_BYTES


@contextmanager
def opened(root: Path, *names: str, create: bool = False) -> Generator[int]:
    """The descriptor of the folder `root/names...`."""
    with ExitStack() as stack:
        try:
            folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            message = f"The tool's `root` cannot be opened: {error.strerror}."
            raise Outage("receiver_unavailable", message) from None
        stack.callback(os.close, folder)
        try:
            for name in names:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                stack.callback(os.close, folder)
            yield folder
        except FileNotFoundError:
            raise CitestreamError("file_not_found", "The workspace has no such file.") from None
        except OSError as error:
            if error.errno in {errno.ELOOP, errno.ENOTDIR}:
                raise _escapes() from None
            raise RetryableError("tool_failed", f"In the workspace: {error.strerror}.") from None


def read(folder: int, name: str) -> bytes:
    # Without O_NONBLOCK, opening a pipe would wait for ever.
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    with ExitStack() as stack:
        stack.callback(os.close, descriptor)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise _escapes()
        check_size(name, status.st_size)
        return stack.enter_context(os.fdopen(descriptor, "rb", closefd=False)).read()


def write_once(folder: int, name: str, content: bytes) -> None:
    """The file appears whole or not at all, and one that exists is never replaced."""
    draft = f".{secrets.token_hex(8)}"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444, dir_fd=folder)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.link(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        os.fsync(folder)
    except FileExistsError:
        if read(folder, name) != content:
            raise CitestreamError(
                "output_exists", f"{name} is already written, and an output never changes."
            ) from None
    finally:
        os.unlink(draft, dir_fd=folder)


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise CitestreamError("response_too_large", f"{name} is over {MAX_FILE_BYTES >> 20} MiB.")


def _escapes() -> CitestreamError:
    return CitestreamError(
        "path_escapes", "The workspace has a symlink or a special file there. Remove it."
    )
