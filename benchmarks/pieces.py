"""Read a file's pieces side by side, a process to a core, as a worker does."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from citestream.processors import readers
from citestream.streams.runtime.processes.child import prepare


def processes(count=None):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), prepare)


def read_in(pool, job):
    def collect(started):
        reading = started.result()
        further = [pool.submit(readers.read, job, piece) for piece in reading.more]
        return [reading, *(each for future in further for each in collect(future))]

    return readers.assemble(job, collect(pool.submit(readers.read, job, None)))
