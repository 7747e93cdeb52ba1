"""Loaded into a pool's processes: the text `POISON` crashes or hangs the decoder."""

import os
import signal
import time

from citestream.processors import readers

read = readers.read


def faulty_read(job, piece):
    if job.path.read_bytes() == b"POISON":
        if os.environ["PARSER_FAULT"] == "hang":
            time.sleep(3600)
        os.kill(os.getpid(), signal.SIGKILL)
    return read(job, piece)


readers.read = faulty_read
