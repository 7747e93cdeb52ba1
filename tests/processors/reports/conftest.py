from functools import cache

import pytest

from tests.support.sample_reports import SAMPLES


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The report of this name, rendered once."""
    return cache(lambda name: SAMPLES[name](tmp_path_factory.mktemp(name)))
