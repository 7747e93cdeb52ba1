"""Loaded into a pool's processes: the text `POISON` hangs the decoder, or crashes it.

It crashes once the file that `PARSER_FAULT` names exists.
"""

import os
import signal
import time
from pathlib import Path

from citestream.processors import readers

read = readers.read


def faulty_read(job, piece):
    if job.path.read_bytes() == b"POISON":
        while not Path(os.environ["PARSER_FAULT"]).exists():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGKILL)
    return read(job, piece)


readers.read = faulty_read
