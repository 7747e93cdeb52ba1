from functools import cache

import pytest

from tests.support import browsers
from tests.support.sample_reports import SAMPLES


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The report of this name, rendered once."""
    return cache(lambda name: SAMPLES[name](tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp(request.param)) as tab:
        yield tab
