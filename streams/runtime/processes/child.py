"""A pool's process: runs the calls that arrive on standard input, one at a time."""

import ctypes
import gc
import logging
import os
import pickle
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

from ....schemas.errors import CitestreamError, as_known, debug_log
from ..batching import each

T = TypeVar("T")

_PR_SET_PDEATHSIG = 1


def prepare(*modules: str) -> None:
    # Evidence is many small objects and no cycles, so frequent collections are all cost.
    gc.set_threshold(100_000, 10, 10)
    for module in modules:
        import_module(module)
    gc.freeze()


def run_each(calls: list[Callable[[], T]]) -> list[T | Exception]:
    return [_reported(one) if isinstance(one, Exception) else one for one in each(calls)]


def _reported(error: Exception) -> CitestreamError:
    if isinstance(error, CitestreamError) and error.__cause__:
        debug_log.info(error.code, exc_info=error.__cause__)
    return as_known(error)


def serve(niceness: int, *modules: str) -> None:
    if sys.platform == "linux":
        # Elsewhere, an orphan ends when it finds its input closed.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # The worker decides when we end, so that it can drain after a signal to the whole group.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(niceness)
    # There is a process for each core already.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Decoders print what they read. It goes where our errors go: nowhere, unless debugging.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if os.environ.get("CITESTREAM_DEBUG"):
        logging.basicConfig(level=logging.INFO)
    prepare(*modules)

    while calls.peek(1):
        try:
            work, args, kwargs = pickle.load(calls)
            answer = pickle.dumps((work(*args, **kwargs), None))
        except Exception as error:
            answer = pickle.dumps((None, _reported(error)))
        answers.write(len(answer).to_bytes(8) + answer)
        answers.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]), *sys.argv[2:])
