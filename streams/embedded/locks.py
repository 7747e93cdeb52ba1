"""Locks between processes. The kernel releases them however their holder dies."""

import fcntl
import os
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Self


class Lock:
    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        os.close(self._file)

    def try_alone(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def share(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_SH)

    def release(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_UN)

    @contextmanager
    def alone(self, waiting: Callable[[], None] = lambda: None) -> Generator[None]:
        """Hold the lock, and call `waiting` if it takes long enough for a person to wonder."""
        retry = time.monotonic() + 0.5
        while not self.try_alone():
            if time.monotonic() > retry:
                waiting()
                fcntl.flock(self._file, fcntl.LOCK_EX)
                break
            time.sleep(0.005)
        try:
            yield
        finally:
            self.release()
