import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.services", "tests.support.pipeline"]

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Tests of speakers name their own folder; the rest must not depend on what the hub serves.
os.environ.setdefault("CITESTREAM_SPEAKER_MODEL", "off")

# The tests fill every core, so more threads only spin. And a worker's slow pool lowers its own
# priority: beside tests at the usual one, it would starve.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.nice(14)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def folder_in(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name its folder")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def corpus():
    return folder_in("CITESTREAM_CORPUS")


@pytest.fixture(scope="session")
def labelled():
    return folder_in("CITESTREAM_BENCHMARKS")


@pytest.fixture(scope="session")
def cases():
    return folder_in("CITESTREAM_CASES")


@pytest.fixture(autouse=True)
def ordinary_scheduling():
    """Run as root, the AV1 encoder makes its thread real-time, which later children inherit."""
    yield
    if hasattr(os, "sched_setscheduler") and os.sched_getscheduler(0) == os.SCHED_FIFO:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
